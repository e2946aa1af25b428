// standin script, format 1
// request: The price in cents: 10% off from a customer's fifth order on, rounded; then 490 for shipping if that is under 5000.
// input: {"type":"object","properties":{"customerId":{"type":"integer","format":"uint32","minimum":0},"cents":{"type":"integer","format":"uint32","minimum":0,"description":"Before any discount."}},"required":["customerId","cents"]}
// output: {"type":"integer","format":"uint32","minimum":0}
// example: {"input":{"customerId":1,"cents":1000},"output":1490}
// example: {"input":{"customerId":2,"cents":10000},"output":9000}
// example: {"input":{"customerId":2,"cents":5200},"output":5170,"held_out":true}
// uses: orderCount(customerId: number): Promise<number> #811c9dc5
// reads: orderCount {"result":"integer","arguments.customerId":"integer"}

export default async function (input: { customerId: number; cents: number; }) {
  const isRegular = (await api.orderCount(input.customerId)) >= 4;
  const cents = isRegular ? Math.round(input.cents * 0.9) : input.cents;
  return cents < 5000 ? cents + 490 : cents;
}
