import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { toStandardJsonSchema } from "@valibot/to-json-schema";
import { type } from "arktype";
import { Private, Standin, read, write } from "standin";
import * as v from "valibot";
import { z } from "zod";

import { PROJECT, ROOT, commits, errorOf } from "./harness.js";

const valueOf = async (options, code) => (await new Standin(options).run(code)).value.expose();
const returning = (value, output = z.any()) =>
  new Standin({ api: { give: read({ output, run: () => value }) } }).run("return await api.give();");

const PEOPLE = {
  zod: z.object({ name: z.string().min(2), age: z.number().optional() }),
  ArkType: type({ name: "string >= 2", "age?": "number" }),
  Valibot: toStandardJsonSchema(v.object({ name: v.pipe(v.string(), v.minLength(2)), age: v.optional(v.number()) })),
};

for (const [library, person] of Object.entries(PEOPLE)) {
  test(`a schema of ${library} types a function and guards it`, async () => {
    const client = new Standin({ api: { echo: read({ input: person, output: person, run: (it) => it }) } });
    assert.match(await client.types(), /age\?: number/);
    assert.deepEqual((await client.run('return await api.echo({ name: "Al" });')).value.expose(), { name: "Al" });
    assert.equal((await client.check("await api.echo({ name: 1 });"))[0].severity, "error");
    assert.equal((await errorOf(client.run('await api.echo({ name: "A" });'))).kind, "argument");
  });
}

test("defaults, transforms, refinements and dates apply", async () => {
  const input = z.object({
    after: z.coerce.date().default(new Date(0)),
    tags: z.string().refine((it) => it !== "x", "no x").transform((it) => it.split(",")).optional(),
  });
  const output = z.object({ next: z.date(), tags: z.array(z.string()).optional() });
  const api = { find: read({ input, output, run: ({ after, tags }) => ({ next: new Date(+after + 1), tags, password: "x" }) }) };
  assert.deepEqual(await valueOf({ api }, "return await api.find();"), { next: "1970-01-01T00:00:00.001Z" });
  const code = 'return await api.find({ after: "2025-01-02T00:00:00Z", tags: "a,b" });';
  assert.deepEqual(await valueOf({ api }, code), { next: "2025-01-02T00:00:00.001Z", tags: ["a", "b"] });
  assert.match((await errorOf(valueOf({ api }, 'await api.find({ tags: "x" });'))).details.expose(), /input\.tags: no x/);
});

test("a schema can refer to itself, and have a field that is named like a keyword", async () => {
  const Node = z.object({ default: z.object({ type: z.string() }), type: z.string(), get children() { return z.array(Node); } });
  const client = new Standin({ api: { tree: read({ output: Node, run: () => {} }) } });
  assert.deepEqual(await client.check("return (await api.tree()).children[0].default.type;"), []);
  assert.equal((await client.check("return (await api.tree()).children[0].other;")).length, 1);
});

test("any JSON value crosses both ways unchanged", async () => {
  let seed = 7;
  const below = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
  const text = () => Array.from({ length: below(5) }, () => ["a", '"', "\\", "\n", "\u2028", "😀", "\0", "__proto__"][below(8)]).join("");
  const many = (make) => Array.from({ length: below(4) }, make);
  const sample = (depth) =>
    [text, () => below(2 ** 30) / 7, () => null, () => below(2) === 0, () => many(() => sample(depth + 1)), () => Object.fromEntries(many(() => [text(), sample(depth + 1)]))][below(depth < 3 ? 6 : 4)]();
  const client = new Standin({ api: { echo: read({ input: z.any(), output: z.any(), run: (it) => it }) } });
  for (let round = 0; round < 200; round++) {
    const value = [sample(0)];
    assert.deepEqual((await client.call("return await api.echo(input);", value)).expose(), value);
  }
  const long = "😀".repeat(300_000);
  assert.equal((await returning(long)).value.expose(), long);
  assert.deepEqual((await returning([new Map([["a", 1n]]), new Set([2])])).value.expose(), [{ a: 1 }, [2]]);
});

test("a result that JSON would change is an error", async () => {
  const circle = [];
  circle.push(circle);
  const cases = [
    [[{ a: NaN }], /NaN or infinite at \[0\]\.a/],
    [2n ** 60n, /too large/],
    [Buffer.from("x"), /bytes/],
    [new Date("never"), /invalid Date/],
    [[Promise.resolve(1)], /Promise/],
    [circle, /a circle/],
    [new Map([[1, 1], ["1", 2]]), /two keys/],
    [new (class Money { get cents() { return 1; } })(), /Money/],
    ["\ud800", /cannot be read/],
    [new Private(1), /expose/],
  ];
  for (const [value, words] of cases) {
    const error = await errorOf(returning(value));
    assert.equal(error.kind, "value");
    assert.match(error.details.expose(), words);
  }
});

test("a result that breaks its schema is an error, and never crosses unparsed", async () => {
  const row = z.object({ euros: z.number().transform((it) => it / 100).pipe(z.number()), name: z.string().refine((it) => it) });
  assert.deepEqual((await returning([{ euros: 150, name: "a" }], z.array(row))).value.expose(), [{ euros: 1.5, name: "a" }]);
  const error = await errorOf(returning([{ euros: 150, name: "a" }, { euros: 1, name: "" }], z.array(row)));
  assert.equal(error.kind, "value");
  assert.match(error.details.expose(), /result\.1\.name/);
});

test("a run with a warning says so", async () => {
  const [[warning], run] = await Promise.all([once(process, "warning"), new Standin().run("return 0 / 0;")]);
  assert.equal(warning.name, "StandinWarning");
  assert.match(run.warnings.expose()[0], /NaN/);
});

test("the model is told what a schema's values, keys and defaults mean", async () => {
  const state = z.enum(["open", "solved"]);
  const input = z.object({
    state: state.default("open"),
    currency: z.string().default("EUR"),
    priority: z.enum({ Urgent: 1, Low: 2, 1: "Urgent", 2: "Low" }),
    after: z.iso.datetime(),
  });
  const output = z.object({ counts: z.record(state, z.int()), at: z.iso.datetime() }).optional();
  const client = new Standin({ api: { count: read({ input, output, run: () => undefined }) } });
  const types = await client.types();
  for (const part of ['default "open"', "a default applies", "1 is Urgent, 2 is Low", "solved: number", "| null>"]) assert(types.includes(part), types);
  assert.doesNotMatch(types, /EUR|9007199/);
  const call = (zone) => `return await api.count({ priority: 1, after: "2025-01-02T03:04:05${zone}" });`;
  assert.equal((await errorOf(client.test(call("+01:00")))).kind, "argument");
  assert(output.nullable().safeParse((await client.test(call("Z"))).value).success);
  const run = await client.run(call("Z"));
  assert.deepEqual([run.value.expose(), run.warnings.expose()], [null, []]);
});

test("a schema that JSON could never fit is refused with the way out", async () => {
  const declare = (fields) => new Standin({ api: { it: write({ run: () => {}, ...fields }) } });
  assert.throws(() => declare({ input: z.object({ at: z.date() }) }), /z\.coerce\.date/);
  assert.throws(() => declare({ input: type({ at: "Date" }) }), /no JSON Schema/);
  assert.throws(() => declare({ output: z.set(z.string()) }), /z\.array/);
  assert.throws(() => declare({ output: z.number().transform(String) }), /\.pipe\(\)/);
  const text = v.pipe(v.string(), v.trim(), v.check((it) => it !== "x"));
  const valibot = { input: toStandardJsonSchema(text), output: toStandardJsonSchema(v.object({ at: v.date() })) };
  assert.match(await declare(valibot).types(), /input: string.*at: string/s);
  assert.match(await declare({ input: z.preprocess(String, z.string()), output: type({ at: "Date" }) }).types(), /at: string/);
});

test("a wrong declaration or option is named", async () => {
  const run = () => {};
  assert.throws(() => new Standin({ api: { pay: run } }), /api\.pay must be read/);
  assert.throws(() => new Standin({ api: { pay: write({ run, aproval: true }) } }), /`aproval`/);
  assert.throws(() => new Standin({ api: { pay: write({ run, input: v.string() }) } }), /toStandardJsonSchema/);
  assert.match((await errorOf(new Standin({ maxCall: 1 }).ready())).message, /did you mean `maxCalls`/);
  assert.match((await errorOf(new Standin({ api: { "pay now": write({ run }) } }).ready())).message, /name it payNow/);
  await assert.rejects(new Standin().run("return 1;", { dry_run: true }), /dry_run/);
});

test("the typed options are the command's flags", () => {
  const help = execFileSync(join(PROJECT, "node_modules/.bin/standin"), ["ask", "--help"], { encoding: "utf8" });
  const typed = readFileSync(join(ROOT, "packages/npm/src/options.ts"), "utf8");
  const flags = Array.from(help.slice(help.indexOf("Sources:")).matchAll(/^ +--([a-z-]+)/gm), (it) => it[1]);
  assert(flags.length > 50);
  for (const flag of flags) assert.match(typed, new RegExp(` ${flag.replace(/-(.)/g, (_, it) => it.toUpperCase())}\\?:`));
});

test("each test has a mock of its own", async () => {
  const api = { next: read({ output: z.number(), run: () => 0 }) };
  const mock = (count = 0) => ({ next: async () => ++count });
  const client = new Standin({ api, mock });
  for (const _ of [1, 2]) assert.deepEqual((await client.test("return [await api.next(), await api.next()];")).value, [1, 2]);
});

test("functions, files, rows and an MCP server are one API", async () => {
  writeFileSync("sales.csv", "country,total\nDE,10\n");
  writeFileSync("server.cjs", `require("readline").createInterface(process.stdin).on("line", (line) => {
    const { id, method, params } = JSON.parse(line);
    const outputSchema = { type: "object", properties: { fee: { type: "number" } }, required: ["fee"] };
    const result = {
      initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "fees", version: "1" } },
      "tools/list": { tools: [{ name: "fee", inputSchema: { type: "object" }, outputSchema, annotations: { readOnlyHint: true } }] },
      "tools/call": { content: [], structuredContent: { fee: 5 } },
    }[method];
    if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result, error: result ? undefined : { code: -32601, message: "no" } }));
  });`);
  const client = new Standin({
    api: { rate: read({ input: z.string(), output: z.number(), run: (country) => ({ DE: 2 })[country] }) },
    data: { sales: "sales.csv", extra: [{ n: 100 }] },
    mcp: "node server.cjs",
    model: commits(`let sum = (await api.fee()).fee;
      for (const it of await api.sales()) sum += it.total * await api.rate(it.country);
      for (const it of await api.extra()) sum += it.n;
      return sum;`),
  });
  assert.equal((await client.ask("Add it all up")).value.expose(), 125);
  await client.close();
});
