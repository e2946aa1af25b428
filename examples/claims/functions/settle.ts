// standin script, format 1
// request: Pay a claim what its plan covers.
// input: {"type":"integer"}
// uses: claim(id: number): Promise<Claim> #6275255c
// uses: payout(input: { plan: string; lines: string[]; }): Promise<string> #811c9dc5
// uses: pay(id: number, amount: string | number): Promise<number> #811c9dc5
// reads: claim {"arguments.id":"integer","result.plan":"string","result.lines[]":"decimal string"}
// reads: payout {"result":"decimal string","arguments.input.plan":"string","arguments.input.lines[]":"decimal string"}
// reads: pay {"result":"integer","arguments.id":"integer","arguments.amount":"decimal string | number","arguments":"id, amount"}

export default async function (input: number) {
  const { plan, lines } = await api.claim(input);
  const amount = await api.payout({ plan, lines });
  const payment = new Decimal(amount).isZero() ? null : await api.pay(input, amount);
  return { amount, payment };
}
