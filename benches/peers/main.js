// Runs the named benchmarks, and prints Markdown tables. `benches/run` starts it.
import { cpus } from "node:os";
import { ask, check, model, openapi, tables } from "./command.js";
import { serve } from "./load.js";
import { head } from "./measure.js";
import { regions } from "./regions.js";
import { sandbox } from "./sandbox.js";

const [rows, tablesOfTheirOwn] = [{ sandbox, check, openapi, tables, ask, model }, { regions, serve }];
const names = process.argv.length > 2 ? process.argv.slice(2) : ["sandbox", "check", "tables", "ask", "regions"];
const all = Object.entries({ ...rows, ...tablesOfTheirOwn });
if (names.some((name) => all.every(([own]) => own !== name))) throw new Error(`the benchmarks are ${all.map(([name]) => name).join(", ")}`);

console.log(`${cpus().length} cores of ${cpus()[0].model}, Node ${process.version}`);
if (names.some((name) => name in rows)) head("Work", "standin", "Peer", "Times the peer's speed", "Floor");
for (const [name, work] of all) if (names.includes(name)) await work();
