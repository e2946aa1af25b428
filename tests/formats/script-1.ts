// standin script, format 1
// request: The first order's total,
// request: "  in euros"
// uses: orders(search?: Search | null): Promise<Order[]>
// doubt: on a mock with empty lists: TypeError: cannot read property 'total' of undefined

return (await api.orders())[0].total;
