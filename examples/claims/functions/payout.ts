// standin script, format 1
// request: What the plan pays for a bill: the total less the deductible and the member's share, to the cent, and at most the cap.
// input: {"type":"object","properties":{"plan":{"type":"string"},"lines":{"type":"array","items":{"type":"string","format":"decimal"}}},"required":["plan","lines"]}
// output: {"type":"string","format":"decimal"}
// example: {"input":{"plan":"basic","lines":["89.29","247.67"]},"output":"222.39"}
// Half a cent goes to the member.
// example: {"input":{"plan":"plus","lines":["200.10"]},"output":"170.09"}
// example: {"input":{"plan":"basic","lines":["49.99"]},"output":"0.00"}
// example: {"input":{"plan":"plus","lines":["9000"]},"output":"5000.00"}
// uses: plan(name: string): Promise<Plan> #2e6c5d9e
// reads: plan {"arguments.name":"string","result.deductible":"decimal string","result.coinsurance":"decimal string","result.cap":"decimal string"}

export default async function (input: { plan: string; lines: string[] }) {
  const plan = await api.plan(input.plan);
  const covered = Decimal.max(Decimal.sum(...input.lines).minus(plan.deductible), 0);
  return Decimal.min(covered.minus(covered.times(plan.coinsurance)), plan.cap).toFixed(2);
}
