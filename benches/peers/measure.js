// What the benchmarks share.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";

export const STANDIN = process.env.STANDIN ?? "standin";
export const folder = mkdtempSync(join(tmpdir(), "standin-bench-"));
process.on("exit", () => rmSync(folder, { recursive: true }));
export const environment = { PATH: process.env.PATH, HOME: process.env.HOME, STANDIN_HOME: folder };

/** @type {(name: string, content: string) => string} */
export const file = (name, content) => (writeFileSync(join(folder, name), content), join(folder, name));

/** @type {(program: string, args: string[], more?: NodeJS.ProcessEnv) => Promise<string>} */
export const run = async (program, args, more) =>
  (await promisify(execFile)(program, args, { cwd: folder, env: { ...environment, ...more } })).stdout;

/** The median seconds of some work, over about two seconds. @param {() => unknown} work */
export async function median(work) {
  const [start, times] = [performance.now(), /** @type {number[]} */ ([])];
  while (times.length < 5 || performance.now() - start < 2000) {
    const before = performance.now();
    await work();
    times.push((performance.now() - before) / 1000);
  }
  return times.sort((a, b) => a - b)[times.length >> 1];
}

/** The figures of the Rust benchmark. @param {string} name @returns {Promise<Record<string, number>>} */
export async function own(name) {
  const lines = (await run(process.env.SPEED ?? "", [name], process.env)).trim().split("\n");
  return Object.fromEntries(lines.map((line) => line.split("\t")).map(([key, figure]) => [key, Number(figure)]));
}

/** @param {number} seconds */
export function time(seconds) {
  const [scale, unit] = seconds < 1e-4 ? [1e6, "µs"] : seconds < 1 ? [1e3, "ms"] : [1, "s"];
  return `${Number((seconds * scale).toPrecision(3))} ${unit}`;
}

/** @param {unknown[]} cells */
export const row = (...cells) => console.log(`| ${cells.join(" | ")} |`);

/** @param {string[]} titles */
export function head(...titles) {
  console.log();
  row(...titles);
  row(...titles.map(() => "---"));
}

/** @type {(work: string, ours: number, peer?: [string, number], floor?: number) => void} */
export const compare = (work, ours, peer, floor) =>
  row(work, time(ours), peer ? `${peer[0]}: ${time(peer[1])}` : "", peer ? (peer[1] / ours).toFixed(1) : "", floor ? time(floor) : "");

/** Prints the figures of the Rust benchmark. @param {string} name */
export async function alone(name) {
  for (const [work, figure] of Object.entries(await own(name))) {
    if (work.endsWith("MB")) row(work, figure.toFixed(0), "", "", "");
    else compare(work, figure);
  }
}

/** A JSON server on loopback, and its URL. @param {(path: string, body: string) => unknown} answer */
export async function serve(answer) {
  const server = createServer(async (request, response) => {
    const reply = await answer(request.url ?? "", await text(request));
    response.setHeader("content-type", "application/json").end(JSON.stringify(reply));
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (server.address()).port}`;
}

/** A model's message that calls tools. @param {[string, object][]} calls */
export const calling = (calls) => ({
  role: "assistant",
  tool_calls: calls.map(([name, args], at) => ({ id: `call_${at}`, type: "function", function: { name, arguments: JSON.stringify(args) } })),
});

/** The environment of a scripted model that commits some code at once. @param {string} code @param {string[]} requests */
export async function scripted(code, requests = []) {
  const url = await serve((_, body) => (requests.push(body), { choices: [{ message: calling([["commit", { code }]]) }] }));
  return { OPENAI_API_BASE_URL: `${url}/v1`, OPENAI_API_KEY: "unused" };
}
