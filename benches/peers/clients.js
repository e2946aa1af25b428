// The Python and TypeScript clients, from their sources, with the binary that `benches/run` has built.
import { execFileSync } from "node:child_process";
import { createRequire } from "node:module";
import { join } from "node:path";
import { STANDIN, folder, head, median, row, run, time } from "./measure.js";

const ROOT = join(import.meta.dirname, "../..");
const CALLS = 1000;
const ONE_CALL = "return await api.double(21);";
const MANY_CALLS = `let sum = 0; for (let n = 0; n < ${CALLS}; n++) sum += await api.double(n); return sum;`;

/** The seconds of one call, and of a warm run. */
async function typescript() {
  const source = join(ROOT, "packages/npm");
  execFileSync("npm", ["ci", "--ignore-scripts", "--no-audit", "--no-fund"], { cwd: source });
  execFileSync("npm", ["exec", "--no", "--", "tsc"], { cwd: source });
  const { Standin, read } = await import(join(source, "lib/index.js"));
  const { z } = createRequire(join(source, "package.json"))("zod");
  const double = read({ input: z.int(), output: z.int(), run: (/** @type {number} */ n) => n * 2 });
  const client = new Standin({ api: { double } });
  return [(await median(() => client.run(MANY_CALLS))) / CALLS, await median(() => client.run(ONE_CALL))];
}

export async function clients() {
  Object.assign(process.env, { STANDIN_BINARY: STANDIN, STANDIN_HOME: folder });
  const args = [join(ROOT, "benches/clients/client.py"), ONE_CALL, MANY_CALLS, String(CALLS)];
  const python = await run("python3", args, { ...process.env, PYTHONPATH: join(ROOT, "packages/python/src") });
  /** @type {Record<string, number[]>} */
  const figures = { ...JSON.parse(python), TypeScript: await typescript() };
  head("Client", "One call", "A warm run");
  for (const [client, times] of Object.entries(figures)) row(client, ...times.map(time));
}
