// Runs the named benchmarks, and prints Markdown tables. `benches/run` starts it.
import { execFileSync } from "node:child_process";
import { cpus } from "node:os";
import { head } from "./measure.js";

/** The module of each. The last three print tables of their own. @type {Record<string, string>} */
const MODULES = { sandbox: "sandbox", functions: "function", check: "command", commit: "command", openapi: "command", tables: "tables", postgres: "tables", ask: "command", model: "command", clients: "clients", regions: "regions", serve: "load" };
const names = process.argv.length > 2 ? process.argv.slice(2) : ["sandbox", "functions", "check", "tables", "postgres", "ask", "clients", "regions"];
if (names.some((name) => !(name in MODULES))) throw new Error(`the benchmarks are ${Object.keys(MODULES).join(", ")}`);

console.log(`${cpus().length} cores of ${cpus()[0].model}, Node ${process.version}`);
if (names.some((name) => !["clients", "regions", "serve"].includes(name))) head("Work", "standin", "Peer", "Times the peer's speed", "Floor");
// Each has a process of its own, since a large one is slow to start others.
for (const [name, module] of Object.entries(MODULES).filter(([name]) => names.includes(name))) {
  execFileSync(process.execPath, ["-e", `import("./${module}.js").then((it) => it.${name}())`], { cwd: import.meta.dirname, stdio: "inherit" });
}
