// A bank whose calls take 50 ms, and the processes around it.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

export const SECRET = "Zanzibar-7731";
export const payments = [];
export const prompts = [];
const children = [];
process.on("exit", () => children.forEach((child) => child.kill("SIGKILL")));
export const file = (name, content) => (writeFileSync(`${process.env.SCRATCH}/${name}`, content), `${process.env.SCRATCH}/${name}`);

const bank = createServer(async (request, response) => {
  const body = await text(request).catch(() => null);
  if (body === null) return;
  let reply = { owner: `${SECRET}-result` };
  if (request.url === "/pay") reply = { receipt: payments.push(JSON.parse(body).to) };
  if (request.url.startsWith("/v1")) reply = (prompts.push(body), { choices: [{ message: { content: "```ts\nreturn (await api.account()).owner;\n```" } }] });
  await sleep(50);
  response.setHeader("content-type", "application/json").end(JSON.stringify(reply));
});
await once(bank.listen(0, "127.0.0.1").unref(), "listening");
export const url = `http://127.0.0.1:${bank.address().port}`;
const json = (properties) => ({ description: "", content: { "application/json": { schema: { type: "object", properties, required: Object.keys(properties) } } } });
const paths = {
  "/account": { get: { operationId: "account", responses: { 200: json({ owner: { type: "string" } }) } } },
  "/pay": { post: { operationId: "pay", requestBody: json({ to: { type: "string" } }), responses: { 200: json({ receipt: { type: "integer" } }) } } },
};
file("bank.json", JSON.stringify({ openapi: "3.0.0", servers: [{ url }], paths }));
export const settings = file("worker.toml", `[[source]]\nopenapi = "bank.json"\nbearer = "${SECRET}-key"\nundo = { pay = "api.pay({ body: { to: 'back ' + args[0].body.to } })" }`);

/** Its standard output, whatever its exit code. */
export const run = (program, ...args) => new Promise((done) => execFile(program, args, { maxBuffer: 1 << 28 }, (_, out, said) => done(out || said)));
export const standin = async (...args) => JSON.parse(await run(process.env.STANDIN, ...args, "--json"));

/** Starts the command, and waits for its first words. */
export async function start(args, more = {}) {
  const child = spawn(process.env.STANDIN, args, { env: { ...process.env, ...more }, stdio: ["ignore", "inherit", "pipe"] });
  children.push(child);
  const said = String(await once(child.stderr, "data"));
  if (!/listening|waiting/.test(said)) throw new Error(said);
  child.stderr.pipe(process.stderr);
  return Object.assign(child, { url: /http:\S+/.exec(said)?.[0] });
}

export async function until(what, holds) {
  for (const end = Date.now() + 180_000; !(await holds()); await sleep(100)) if (Date.now() > end) throw new Error(`never came: ${what}`);
}
