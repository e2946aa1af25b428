// Revenue by region, and the three largest orders.
const orders = await api.orders();
const revenue = new Map<string, number>();
for (const order of orders) revenue.set(order.region, (revenue.get(order.region) ?? 0) + order.amount);
return {
  regions: [...revenue].map(([region, amount]) => ({ region, amount })).sort((a, b) => b.amount - a.amount),
  largest: await api.orders({ orderBy: { amount: "desc" }, limit: 3 }),
};
