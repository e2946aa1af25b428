// standin script, format 1
// request: Pay a claim what its plan covers.
// input: {"type":"integer"}

export default async function (input: number) {
  const { plan, lines } = await api.claim(input);
  const amount = await api.payout({ plan, lines });
  const payment = new Decimal(amount).isZero() ? null : await api.pay(input, amount);
  return { amount, payment };
}
