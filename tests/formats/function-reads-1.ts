// Checked by the billing team.
// standin script, format 1
// request: The first order's total
// uses: orders(search?: Search | null): Promise<Order[]>
// Totals are in euros.
// reads: orders {"result[].total":"number"}

return (await api.orders())[0].total;
