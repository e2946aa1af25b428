// The command, timed as a whole process.
import { appendFileSync, createReadStream, createWriteStream, readFileSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { alone, compare, file, folder, median, own, row, run, scripted, STANDIN } from "./measure.js";

const here = import.meta.dirname;
const floor = () => median(() => run("true", []));
/** @param {Record<string, object>} properties */
export const object = (properties) => ({ type: "object", properties, required: Object.keys(properties) });

export async function check() {
  const [text, number] = [{ type: "string" }, { type: "number" }];
  const order = object({ id: number, total: number, status: { enum: ["open", "shipped"] }, items: { type: "array", items: object({ sku: text, quantity: number }) } });
  const tools = Array.from({ length: 30 }, (_, n) => ({ name: `orders${n}`, inputSchema: object({ year: number }), outputSchema: { type: "array", items: order } }));
  const [spec, block] = [file("spec.json", JSON.stringify(tools)), readFileSync(join(here, "../block.txt"), "utf8")];
  const code = ["0", "1", "2", "3"].map((n) => block.replaceAll("#", n)).join("");
  const types = file("api.d.ts", `${await run(STANDIN, ["types", "--spec", spec])}\ndeclare const console: { log(it: unknown): void };`);
  // The native program itself, with no Node before it.
  const tsc = join(here, "node_modules/@typescript", `typescript-${process.platform}-${process.arch}`, "lib/tsc");
  const [script, module] = [file("script.ts", code), file("module.mts", code)];
  const theirs = await median(() => run(tsc, ["--noEmit", "--skipLibCheck", "--target", "es2022", "--lib", "es2022", "--types", "", types, module]));
  compare("`standin check`, whole process, 40 lines", await median(() => run(STANDIN, ["check", script, "--spec", spec])), ["tsc 7", theirs], await floor());
  await alone("check");
}

export async function ask() {
  const model = await scripted("return (await api.sales()).filter((it) => it.region === 'North').length;");
  const words = ["ask", "How many sales were in the North?", "--data", join(here, "../../examples/data/sales.csv")];
  compare("one `ask` but for the model's time, whole process", await median(() => run(STANDIN, words, model)), undefined, await floor());
}

export async function commit() {
  await alone("commit");
}

export async function openapi() {
  const words = ["check", file("keys.ts", "return Object.keys(api).length;"), "--openapi", process.env.DOCUMENT ?? ""];
  compare("`standin check` against DOCUMENT, whole process", await median(() => run(STANDIN, words)));
}

/** The cached weights have a tokenizer that llama.cpp does not read, so a copy says that there is none. @param {string} cached */
async function withoutVocabulary(cached) {
  /** @type {(value: number, bytes: number) => Buffer} */
  const whole = (value, bytes) => Buffer.from(BigUint64Array.of(BigInt(value)).buffer, 0, bytes);
  const text = (/** @type {string} */ it) => Buffer.concat([whole(it.length, 8), Buffer.from(it)]);
  const entries = (/** @type {string} */ padding) =>
    Buffer.concat([text("tokenizer.ggml.model"), whole(8, 4), text("none"), text("smollm3.vocab_size"), whole(4, 4), whole(128_256, 4), text("padding"), whole(8, 4), text(padding)]);
  const copy = join(folder, "model.gguf");
  const header = await buffer(createReadStream(cached, { end: 23 }));
  header.writeBigUInt64LE(header.readBigUInt64LE(16) + 3n, 16);
  appendFileSync(copy, Buffer.concat([header, entries(" ".repeat(32 - (entries("").length % 32)))]));
  await pipeline(createReadStream(cached, { start: 24 }), createWriteStream(copy, { flags: "a" }));
  return copy;
}

export async function model() {
  const ours = await own("model");
  const cache = process.env.STANDIN_CACHE ?? join(process.env.HOME ?? "", ".cache/standin");
  const weights = await withoutVocabulary(join(cache, "models/HuggingFaceTB+SmolLM3-3B/model.gguf"));
  const size = String(ours["tokens in"]);
  /** @type {(...args: string[]) => Promise<number>} */
  const theirs = async (...args) => JSON.parse(await run("llama-bench", ["-m", weights, "-r", "2", "-o", "json", ...args]))[0].avg_ts;
  for (const [key, peer] of /** @type {const} */ ([
    ["read", await theirs("-p", size, "-n", "0")],
    ["write", await theirs("-p", "0", "-n", String(ours["tokens out"]), "-d", size)],
  ])) {
    row(`the embedded model, tokens a second: ${key}`, ours[key].toFixed(1), `llama.cpp: ${peer.toFixed(1)}`, (ours[key] / peer).toFixed(2), "");
  }
}
