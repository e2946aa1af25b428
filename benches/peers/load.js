// 200 clients on `standin serve` for a minute. One script in twenty never ends, and each may take a second.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { environment, head, row, STANDIN, time } from "./measure.js";

/** The memory of a process and all below it, with shared pages counted once. @param {number | string} id @returns {number} */
function megabytes(id) {
  try {
    const children = readdirSync(`/proc/${id}/task`).flatMap((task) => readFileSync(`/proc/${id}/task/${task}/children`, "utf8").match(/\d+/g) ?? []);
    return children.reduce((sum, child) => sum + megabytes(child), Number(/Pss: +(\d+)/.exec(readFileSync(`/proc/${id}/smaps_rollup`, "utf8"))?.[1] ?? 0) / 1024);
  } catch {
    return 0; // It has just ended.
  }
}

export async function serve() {
  const [token, data] = ["a-token-for-the-benchmark", join(import.meta.dirname, "../../examples/data/sales.csv")];
  const server = spawn(STANDIN, ["serve", "--listen", "127.0.0.1:0", "--timeout", "1", "--data", data], { env: { ...environment, STANDIN_TOKEN: token } });
  const url = /http:\S+/.exec(String(await once(server.stderr, "data")))?.[0];
  const [end, times, memory] = [performance.now() + 60_000, /** @type {number[]} */ ([]), /** @type {number[]} */ ([])];
  const counts = { sent: 0, refused: 0, stopped: 0, wrong: 0 };
  async function client() {
    while (performance.now() < end) {
      const [endless, start] = [++counts.sent % 20 === 0, performance.now()];
      const body = JSON.stringify({ code: endless ? "for (;;) {}" : "return (await api.sales()).length > 0;" });
      const response = await fetch(`${url}api/run`, { method: "POST", body, headers: { authorization: `Bearer ${token}` } });
      const outcome = /** @type {{ value?: unknown, error?: { kind: string } }} */ (await response.json());
      if (response.status === 429) counts.refused += await sleep(1000, 1);
      else if (endless && outcome.error?.kind === "limit") counts.stopped++;
      else if (!endless && outcome.value === true) times.push((performance.now() - start) / 1000);
      else counts.wrong++;
    }
  }
  const watch = setInterval(() => memory.push(megabytes(server.pid ?? 0)), 1000);
  await Promise.all(Array.from({ length: 200 }, client)).finally(() => (clearInterval(watch), server.kill()));
  times.sort((a, b) => a - b);
  head("Answered", "Told 429", "Loops stopped", "Anything else", "Median", "p99", "Peak MB: first half, second half");
  const peaks = [memory.slice(0, 30), memory.slice(30)].map((half) => Math.max(...half).toFixed(0));
  row(times.length, counts.refused, counts.stopped, counts.wrong, ...[0.5, 0.99].map((share) => time(times[Math.floor(times.length * share)])), peaks.join(", "));
}
