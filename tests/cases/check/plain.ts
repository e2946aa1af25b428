// JavaScript that works, though tsc refuses much of it. None may get any diagnostic.

// case: accumulators
const byStatus = {};
const stats = { seen: 0 };
for (const order of await api.orders()) {
  (byStatus[order.status] ??= []).push(order);
  stats[order.status] = (stats[order.status] || 0) + 1;
}
return [byStatus.open.length, stats.open, Object.values(byStatus).map((list) => list[0].total)];

// case: a best that starts as null, and is read before it is assigned
let best = null, previous;
for (const order of await api.orders()) {
  if (previous && previous.total > 1e9) break;
  if (!best || order.total > best.total) best = order;
  previous = order;
}
return best.id;

// case: a placeholder of another shape
let top = { total: -1 };
for (const order of await api.orders()) {
  if (top.status === "cancelled" || order.total > top.total) top = order;
}
return (await api.orders()).reduce((a, b) => (a.id && a.total > b.total ? a : b), { total: top.total }).status;

// case: fields added later, and changed in type
const orders = await api.orders();
function show(order: Order) { return order.label; }
orders.forEach((order) => { order.label = `#${order.id}`; order.total = order.total.toFixed(2); });
const result = { count: orders.length };
result.first = show(orders[0]).trim() + orders[0].total.padStart(9);
return result.first.length;

// case: keys written by an untyped helper
function bump(counts, key) { counts[key] = (counts[key] || 0) + 1; }
const counts = { all: 0 };
(await api.orders()).forEach((order) => bump(counts, order.status));
return counts.open;

// case: keys written in a reduce, and by Object.assign
const made = (await api.orders()).reduce((all, order) => { all[order.status] = order; return all; }, { none: null });
const options = { a: 1 };
Object.assign(options, { b: 2 });
return [made.open.id, options.b];

// case: dates and loose arithmetic
const days = (new Date("2024-02-01") - new Date("2024-01-01")) / 864e5;
return [days, "5" * 2, +new Date(0), parseFloat(4.5), isNaN("x"), [3, 1].sort((a, b) => a > b), 1 + null, new Date(0) < new Date(5)];

// case: arguments left out and added
function label(order, prefix) { return (prefix || "") + order.id + arguments.length; }
return (await api.orders()).map(label).concat(label({ id: 1 }), label({ id: 2 }, "x", "y"));

// case: lists that change type
const mixed = [1];
mixed.push("a");
const out = [];
out.push({ a: 1 });
out.push({ b: 2 });
const pair = [null, 0];
pair[0] = { name: "x" };
const grid = Array(2).fill(0).map(() => []);
grid[0].push({ x: 1 });
return [mixed[1].toUpperCase(), out[1].b, pair[0].name, grid[0][0].x];

// case: narrowing by hand
class Missing extends Error { constructor(public id: number) { super("missing"); this.name = "Missing"; } }
const describe = (value: string | number | string[]) => (typeof value === "string" ? value.trim() : Array.isArray(value) ? value.join() : value.toFixed());
const [order] = await api.orders();
try { throw new Missing(1); } catch (error) {
  return [error instanceof Missing && error.id, "note" in order ? 1 : 0, describe(["a"])];
}

// case: nulls that are handled
const orders = await api.orders();
const customer = await api.customer(1);
if (!customer.referrer) return 0;
const first = orders.find((order) => order.coupon != null);
if (first === undefined) throw new Error("none");
const sizes = orders.map((order) => order.coupon).filter(Boolean).map((text) => text.length);
return [customer.referrer.name, orders.filter((it) => it.coupon).map((it) => it.coupon.length), first.id, sizes];

// case: a map of lists
const groups = new Map();
for (const order of await api.orders()) {
  if (!groups.has(order.status)) groups.set(order.status, []);
  groups.get(order.status).push(order.total);
}
return Object.fromEntries([...groups.entries()].map(([status, totals]) => [status, Math.max(...totals)]));

// case: a cache of promises
const cache = new Map<number, Promise<Customer>>();
const lookup = (id: number) => {
  const known = cache.get(id);
  if (known) return known;
  const fresh = api.customer(id);
  cache.set(id, fresh);
  return fresh;
};
const pending = [];
for (const id of [1, 1]) pending.push(lookup(id));
return (await Promise.all(pending)).map((customer) => customer.name);

// case: hoisting, var and closures over later names
const total = () => base + later();
var base = 1;
var base = 2;
for (var i = 0; i < 2; i++) var last = i;
function later() { return limit + last + i; }
const limit = 3;
return total();

// case: constructor functions and this
function Stack() { this.items = []; }
Stack.prototype.add = function (item) { this.items.push(item); return this; };
Stack.made = 0;
const counter = { n: 0, up() { this.n++; this.last = this.n; return this; } };
counter.up();
return [new Stack().add(1).items.length, counter.last, Stack.made];

// case: classes without annotations, and inheritance
class Base {
  constructor(rows) { this.rows = rows; }
  report() { return this.title() + this.rows.length; }
}
class Orders extends Base {
  #prefix = "orders: ";
  title() { return this.#prefix; }
  static async load() { return new this(await api.orders()); }
}
class List extends Array { sum() { return this.reduce((a, b) => a + b, 0); } }
return [(await Orders.load()).report(), new Orders([]).rows, List.from([1, 2]).length, new List().sum()];

// case: types that the checker does not work out
type Deep<T> = T extends object ? { [K in keyof T]: Deep<T[K]> } : T;
type Json = string | number | Json[] | { [key: string]: Json };
function first(list: string[]): string;
function first(list: number[]): number;
function first(list: any[]) { return list[0]; }
const order = (await api.orders())[0] as Deep<Order>;
const tree: Json = { a: [1, { b: "c" }] };
namespace Units { export const kilo = 1000; }
return [order.items[0].sku, first([1]).toFixed(), tree, Units.kilo];

// case: arguments that are built in steps
const search = {};
search.status = "open";
let status = "";
status = "shipped";
const more = { limit: 5 };
const { orders } = api;
return [(await api.orders(search)).length, (await orders({ ...more, status })).length, (await api.orders(undefined)).length];

// case: a model's own declarations
declare const api: { orders(): Promise<any> };
interface Order { id: string; total: number }
const orders = (await api.orders()) as Order[];
return orders[0].customerId;

// case: typeof, labels, tags and iterables
const range = { *[Symbol.iterator]() { yield 1; yield 2; } };
async function* pages() { yield await api.orders(); }
outer: for await (const page of pages()) for (const order of page) if (order.id) break outer;
const [a, b = 5] = "x";
return [typeof window, [...range], String.raw`\n${a}${b}`, Array.from({ length: 2 }, (_, index) => index), [[1], [2]].flat().at(-1)];

// case: a catch that throws again
return await api.customer(1).catch((error) => { throw new Error(`lookup: ${error.message}`); });

// case: a narrowed union keeps what it may still be
type Shape = { kind: "dot" } | { kind: "ring" | "disc"; radius: number } | { kind: "box"; side: number };
const shapes: Shape[] = [{ kind: "dot" }, { kind: "disc", radius: 2 }, { kind: "box", side: 1 }];
let sum = 0;
for (const shape of shapes) {
  switch (shape.kind) {
    case "dot":
      break;
    case "ring":
    case "disc":
      sum += shape.radius;
      break;
    default:
      sum += shape.side;
  }
  if (shape.kind !== "ring" && shape.kind !== "dot") sum += "radius" in shape ? shape.radius : shape.side;
  if (shape.kind === "box" || shape.kind === "disc") sum += shape.kind === "box" ? shape.side : shape.radius;
}
for (const shape of shapes) sum += shape.kind === "box" ? shape.side : (shape.side ?? 0);
let moving = shapes[0];
if (moving.kind === "dot") {
  moving = shapes[2];
  sum += moving.side;
}
const first = shapes[1];
if (first.kind === "box") sum += size();
function size() {
  return first.kind === "disc" ? first.radius : 0;
}
type Result = { ok: true; value: number } | { ok: false; problem?: string };
const judged = (ok: boolean, value: number): Result => ({ ok, value });
const results: Result[] = [judged(sum > 1, 1), { ok: !sum, value: 2 }, { ok: false }];
for (const result of results) if (result.ok === true) sum += result.value;
const row = { sum, ...(sum > 1 ? { large: true } : {}), ...(sum && { some: 1 }) };
return [row.large, row.some];
