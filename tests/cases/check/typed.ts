// Right scripts that tsc accepts too. The comparison with tsc mutates these.

// case: totals by status
const orders = await api.orders({ limit: 50 });
const totals = orders.reduce<Record<string, number>>((all, order) => {
  all[order.status] = (all[order.status] ?? 0) + order.total;
  return all;
}, {});
return Object.entries(totals).sort((a, b) => b[1] - a[1]).map(([status, total]) => `${status.toUpperCase()} ${total.toFixed(2)}`);

// case: a join through a map
const orders = await api.orders();
const ids = [...new Set(orders.map((order) => order.customerId))];
const customers = await Promise.all(ids.map((id) => api.customer(id)));
const byId = new Map(customers.map((customer) => [customer.id, customer] as const));
return orders.map((order) => ({ id: order.id, email: byId.get(order.customerId)?.email.toLowerCase() }));

// case: generic helpers
function groupBy<T, K>(rows: T[], key: (row: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const row of rows) groups.set(key(row), [...(groups.get(key(row)) ?? []), row]);
  return groups;
}
const sum = <T,>(rows: T[], of: (row: T) => number) => rows.reduce((total, row) => total + of(row), 0);
const groups = groupBy(await api.orders(), (order) => order["Origin state"]);
return [...groups].map(([origin, rows]) => ({ origin: origin.trim(), total: sum(rows, (row) => row.total) }));

// case: a class with fields, getters and statics
class Tally<T> {
  private readonly counts = new Map<T, number>();
  constructor(public label: string) {}
  add(key: T, by = 1): this {
    this.counts.set(key, (this.counts.get(key) ?? 0) + by);
    return this;
  }
  get size() {
    return this.counts.size;
  }
  top() {
    return [...this.counts].map(([key, count]) => ({ key, count })).sort((a, b) => b.count - a.count);
  }
  static of(items: Item[]) {
    const tally = new Tally<string>("skus");
    items.forEach((item) => tally.add(item.sku, item.quantity));
    return tally;
  }
}
const tally = Tally.of((await api.orders()).flatMap((order) => order.items));
return [tally.label.length, tally.size, tally.top().map((entry) => entry.key.length)];

// case: destructuring, rest and spread
const [orders, { name, referrer }] = await Promise.all([api.orders({ status: "open" }), api.customer(1)]);
const rows = orders.map(({ items, coupon, ...rest }) => ({ ...rest, units: items.length, coupon: coupon ?? "none" }));
return rows.filter((row) => row.units > 0 && row.coupon.length > 0).map((row) => row.total + name.length + (referrer?.id ?? 0));

// case: loops, switch and a running best
let best: Order | null = null;
let open = 0;
for (const order of await api.orders()) {
  switch (order.status) {
    case "open":
      open += 1;
      break;
    case "shipped":
      if (best === null || order.total > best.total) best = order;
  }
}
return { open, best: best ? best.customerId : null };

// case: a dictionary from the API
const stock = api.stock();
const low = Object.entries(stock).filter(([, item]) => item.quantity < 50).map(([sku]) => sku.padEnd(8));
let units = 0;
for (const sku in stock) units += stock[sku].quantity;
return { low: low.join(","), units: Math.round(units), kinds: Object.values(stock).length };

// case: dates, text and patterns
const start = new Date(Date.UTC(2024, 0, 31));
start.setUTCDate(start.getUTCDate() + 1);
const { email } = await api.customer(2);
const [user, host] = email.split("@");
const digits = user.match(/\d+/)?.[0] ?? "0";
return [start.toISOString().slice(0, 10), host.endsWith(".org"), Number.parseInt(digits).toFixed(1), JSON.stringify(user).length];

// case: own types over the API's
interface Line { sku: string; quantity: number }
type Summary = Pick<Order, "id" | "total"> & { lines: Line[] };
const summarise = (order: Order): Summary => ({ id: order.id, total: order.total, lines: order.items });
const summaries: Summary[] = (await api.orders()).map(summarise);
return summaries.map((summary) => summary.lines.map((line) => line.quantity * summary.total));

// case: a write with its arguments
async function reorder(order: Order) {
  const items = order.items.map((item) => ({ sku: item.sku, quantity: Math.min(item.quantity, 5) }));
  return { from: order.id, id: await api.place(order.customerId, items) };
}
const cancelled = (await api.orders()).filter((order) => order.status === "cancelled");
const settled = await Promise.allSettled(cancelled.map(reorder));
return settled.flatMap((result) => (result.status === "fulfilled" ? [result.value.id] : []));

// case: generators, enums and a discriminated union
enum Size { Small = "small", Large = "large" }
type Parcel = { size: Size.Small; sku: string } | { size: Size.Large; units: number };
function* parcels(orders: Order[]): Generator<Parcel> {
  for (const { items } of orders) {
    for (const item of items) yield item.quantity > 3 ? { size: Size.Large, units: item.quantity } : { size: Size.Small, sku: item.sku };
  }
}
return Array.from(parcels(await api.orders()), (parcel) => (parcel.size === Size.Large ? parcel.units : parcel.sku.length));

// case: promise chains and recursion
const depth = (customer: Customer): number => (customer.referrer ? 1 + depth(customer.referrer) : 0);
return api
  .orders()
  .then((orders) => orders.toSorted((a, b) => a.total - b.total).slice(0, 2))
  .then((orders) => Promise.all(orders.map((order) => api.customer(order.customerId))))
  .then((customers) => customers.map((customer) => depth(customer) + customer.name.length));
