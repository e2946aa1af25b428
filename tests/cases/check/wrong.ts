// Each marked line, and no other, must get a diagnostic that has the words after the mark.

// case: names
const orders = await api.order(); // error: did you mean `orders`
await api.listInvoices(); // error: its methods are orders, customer
const total = 1;
console.log(totl); // error: did you mean `total`
await customer(1); // error: `api.customer()`
await fetch("/"); // error: no network
count = 1; // error: `let count`
total++; // error: constant
early; // error: before its declaration
const early = 1;
const total = 2; // error: already declared
console.print(1); // error: console has no field `print`
Math.sum([1]); // error: Math has no field `sum`

// case: imports
import _ from "lodash"; // error: import
await import("fs"); // error: import

// case: fields
const [order] = await api.orders();
order.amount; // error: its fields are id, customerId, status, total
order["origin state"]; // error: did you mean `Origin state`
order.items[0].price; // error: Item has no field `price`
const { customerID } = order; // error: `customerId`
({ ...order, units: 1 }).unit; // error: `units`
(await api.customer(1)).referrer?.referrer?.nmae; // error: `name`
(order as { amount: number }).amount; // error: Order has no field `amount`
const key = "totals";
order[key]; // error: `total`

// case: types follow
const orders = await api.orders();
const last = <T,>(list: T[]) => list[list.length - 1];
last(orders).sum; // error: `sum`
let best = null;
for (const order of orders) if (!best || order.total > best.totl) best = order; // error: `total`
const big = [];
big.push(orders[0]);
big[0].price; // error: `price`
const byId = {};
for (const order of orders) byId[order.id] = order;
Object.values(byId)[0].price; // error: `price`
new Map(orders.map((order) => [order.id, order])).get(1)?.price; // error: `price`
class Box { constructor(readonly order: Order) {} id() { return this.order.key; } } // error: `key`
new Box(orders[0]).ids(); // error: `ids`
function cheapest() { return orders[0]; }
cheapest().cost; // error: `cost`
return 1;

// case: lists and objects
const orders = await api.orders();
orders.total; // error: its elements do
orders.sum(); // error: reduce
orders.length(); // error: not a function
api.stock().filter(Boolean); // error: Object.values
api.stock().length; // error: Object.values
for (const item of api.stock()) item; // error: not an array
for (const item of orders[0]) item; // error: the field `items`
(await api.customer(1))[0]; // error: not an array
new Set([1]).length; // error: `.size`
new Map().keys().sort(); // error: spread it
orders[0].total.trim(); // error: a number already
orders[0]["Origin state"].getFullYear(); // error: new Date
Math.max([1, 2]); // error: spread it
orders > 5; // error: `.length`
Map(); // error: `new`

// case: arguments
await api.customer(); // error: needs the argument `id`
await api.customer("1"); // error: must be number, not string
await api.customer(1, 2); // error: too many
await api.customer({ id: 1 }); // error: must be number
await api.customer(null); // error: not null
await api.orders({
  limit: 5,
  page: 2, // error: no field `page`
});
await api.orders({ status: "Open" }); // error: did you mean "open"
await api.place(1, [{ quantity: 1 }]); // error: add `sku: string`
await api.place(1, [{}]); // error: add `sku: string`
await api.place(1, { sku: "a" }); // error: must be ItemInput[]
(await api.orders()).map("total"); // error: must be a function
const sumOf = <T, K extends keyof T>(rows: T[], key: K) => rows.length;
sumOf(await api.orders(), "Total"); // error: did you mean "total"

// case: a model's own types that the API does not have
interface Sale { id: number; amount: number }
const sales: Sale[] = await api.orders(); // error: no field `amount`
const id: string = (await api.customer(1)).id; // warning: must be string
(await api.orders()).map((sale: Sale) => sale.amount); // error: no field `amount`

// case: enums
const [order] = await api.orders();
order.status === "sent"; // error: it is "open" | "cancelled" | "shipped"
"canceled" != order.status; // error: did you mean "cancelled"
["open", "paid"].includes(order.status); // error: "paid"
switch (order.status) { case "closed": } // error: "closed"
order.total === "10"; // warning: is number

// case: promises
api.orders().length; // error: `await`
await api.customer(1).name; // error: `await`
for (const order of api.orders()) order; // error: `await`
const { name } = api.customer(1); // error: `await`
`${api.customer(1)}`; // error: `await`
if (api.customer(1)) 1; // error: `await`
await api.customer(api.place(1, [])); // error: `await`
Object.keys(api.customer(1)); // error: `await`
const rows: Order[] = api.orders(); // error: `await`
[1].filter(async (id) => await api.customer(id)); // error: cannot wait
[1].map((id) => api.customer(id))[0].name; // error: `await`

// case: warnings
const orders = await api.orders();
orders[0].coupon.length; // warning: may be null
orders.find((order) => order.id > 5).total; // warning: may be undefined
await api.refund(1, orders[1].coupon); // warning: may be null
api.refund(1, "broken"); // warning: `await`
orders.map((order) => api.customer(order.id)); // warning: Promise.all
orders.forEach(async (order) => await api.customer(order.id)); // warning: does not wait
await api.customer(1).catch(() => null); // warning: hides a failure
return { all: api.orders() }; // warning: holds a promise

// case: comments switch nothing off
// @ts-nocheck
// @ts-ignore
api.nope(); // error: `api.nope`

// case: syntax
const a = 1;
this is not code; // error: syntax

// case: fields behind a conditional spread
const [order] = await api.orders();
const row = { ...order, ...(order.coupon ? { discounted: true } : {}) };
row.discount; // error: did you mean `discounted`
row.totl; // error: did you mean `total`
const other = { id: order.id, ...(order.total > 5 && { large: true }), ...({ note: "" } ?? {}) };
other.big; // error: no field `big`
(await api.orders()).map((it) => ({ ...(it.coupon === null ? {} : { code: it.coupon }), id: it.id }))[0].coupon; // error: no field `coupon`

// case: fields of a union that a test has narrowed
type Outcome = { kind: "paid"; amount: number } | { kind: "refused"; reason: string } | { kind: "waiting"; since: string };
function describe(outcome: Outcome, size: string | number) {
  if (outcome.kind === "paid") return outcome.reason === "late"; // error: no field `reason`
  const text = outcome.kind === "refused" ? outcome.reason : outcome.amount; // error: no field `amount`
  switch (outcome.kind) {
    case "waiting":
      return outcome.reason; // error: no field `reason`
  }
  if ("since" in outcome) return outcome.reason + text; // error: no field `reason`
  if (typeof size === "number") return size.toUpperCase(); // error: no `toUpperCase`
  return size.toFixed(1); // error: no `toFixed`
}
const refusal = (it: Extract<Outcome, { kind: "refused" }>) => it.amount; // error: no field `amount`
const settled = (it: Exclude<Outcome, { kind: "waiting" }>) => it.since; // error: no field `since`
for (const found of (await api.orders()).map((it) => (it.coupon ? { ok: true, code: it.coupon } : { ok: false, why: "none" }))) {
  if (!found.ok) continue;
  found.why; // error: no field `why`
}
type Result<T> = { ok: true; value: T } | { ok: false; problem: string };
const unwrap = (it: Result<number>) => (it.ok ? 0 : it.value); // error: no field `value`
return [describe, refusal, settled, unwrap].length;

// case: fields of derived types
type Filled<T> = { [K in keyof T]-?: NonNullable<T[K]> };
type Loose<T> = { [K in keyof T]?: T[K] };
type ElementOf<T> = T extends (infer Each)[] ? Each : never;
const orders = await api.orders();
const filled = (it: Filled<Order>) => it.copon; // error: did you mean `coupon`
const typed = (it: Filled<Order>) => it.total.toUpperCase(); // error: no `toUpperCase`
const loose = (it: Loose<Order>) => it.price; // error: no field `price`
const each = (it: ElementOf<typeof orders>) => it.price; // error: no field `price`
const asked = (it: NonNullable<Parameters<typeof api.orders>[0]>) => it.state; // error: no field `state`
const both = (it: (Order | Customer) & { rank: number }) => it.rang; // error: did you mean `rank`
return [filled, typed, loose, each, asked, both].length;
