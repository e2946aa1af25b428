// Runs a second: each reads once and writes once. The queue is filled before any worker starts.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { file, payments, run, settings, start, until } from "./cluster-parts.js";

const RUNS = 400;
const script = file("pay.ts", "await api.account(); await api.pay({ body: { to: String(input) } });");
const inputs = file("inputs.jsonl", Array.from({ length: RUNS }, (_, n) => n).join("\n"));
/** The machine's busy and idle ticks. */
const ticks = () => ((all) => [all[0] + all[2] + all[6], all[3] + all[4]])(readFileSync("/proc/stat", "utf8").match(/\d+/g).map(Number));
const ticksOf = async (name) => (await run("pgrep", "-x", name)).split("\n").filter(Boolean).reduce((sum, id) => {
  const fields = readFileSync(`/proc/${id}/stat`, "utf8").split(" ");
  return sum + Number(fields[13]) + Number(fields[14]);
}, 0);

console.log("| Workers | `--runs` | Runs a second | Cores busy | Temporal's share of that |\n|---|---|---|---|---|");
for (const [count, runs] of [[1, 2], [2, 2], [1, 16], [2, 16]]) {
  payments.length = 0;
  await run(process.env.STANDIN, "batch", script, inputs, "--yes");
  const workers = await Promise.all(Array.from({ length: count }, () => start(["worker", "--config", settings, "--runs", String(runs)])));
  await until("a payment", () => payments.length > 0);
  const [first, begun, before, temporal] = [payments.length, performance.now(), ticks(), await ticksOf("temporal")];
  await until("every payment", () => payments.length === RUNS);
  const [rate, [busy, idle]] = [((RUNS - first) * 1000) / (performance.now() - begun), ticks().map((it, at) => it - before[at])];
  const percent = (share) => `${Math.round(share * 100)}%`;
  console.log(`| ${count} | ${runs} | ${rate.toFixed(0)} | ${percent(busy / (busy + idle))} | ${percent(((await ticksOf("temporal")) - temporal) / busy)} |`);
  await sleep(1000);
  await Promise.all(workers.map((it) => (it.kill(), once(it, "exit"))));
}
process.exit();
