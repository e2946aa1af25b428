import assert from "node:assert/strict";
import { AsyncLocalStorage } from "node:async_hooks";
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { test } from "node:test";

import { Standin, read, write } from "standin";
import { z } from "zod";

import { PROJECT, commits, errorOf, eventually, isRunning } from "./harness.js";

const PAY_THREE = 'for (const to of ["a", "b", "c"]) await api.pay(to); return "done";';

function bank(during = () => {}) {
  const paid = [];
  const pay = write({ input: z.string(), undo: "api.clawBack(args[0])", run: (to, context) => (paid.push(to), during(to, context)) });
  const clawBack = write({ input: z.string(), approval: true, run: (to) => paid.splice(paid.indexOf(to), 1) });
  return { paid, api: { pay, clawBack } };
}

function program(code) {
  const imports = 'import { Standin, write } from "standin"; import { z } from "zod";';
  const options = { cwd: PROJECT, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"], timeout: 60_000 };
  return spawnSync(process.execPath, ["--expose-gc", "--input-type=module", "-e", imports + code], options);
}

test("a write is made once it is approved", async () => {
  const { paid, api } = bank((_, { idempotencyKey }) => assert(idempotencyKey));
  const seen = [];
  const onApproval = async ({ calls, text }) => seen.push([calls, text, [...paid]]) > 0;
  const client = new Standin({ api, model: commits('await api.pay("a"); return "done";') });
  const answer = await client.ask("Pay a", { onApproval, by: "Ada" });
  assert.deepEqual(seen, [[[{ method: "pay", args: ["a"] }], 'api.pay("a")', []]]);
  assert.deepEqual([paid, answer.made.expose()], [["a"], seen[0][0]]);
  assert.equal((await client.record(answer.id)).expose().calls[0].approved[0], "Ada");
});

test("only a plain yes approves", async () => {
  const { paid, api } = bank();
  for (const [answer, kind] of [[false, "denied"], ["later", "paused"], ["no", "paused"], [undefined, "paused"]]) {
    assert.equal((await errorOf(new Standin({ api }).run(PAY_THREE, { onApproval: () => answer }))).kind, kind);
  }
  assert.deepEqual(paid, []);
});

test("a paused run is approved by a later client, and undone", async () => {
  const { paid, api } = bank();
  const paused = await errorOf(new Standin({ api }).run(PAY_THREE));
  const later = new Standin({ api, allowWrites: true });
  assert.equal((await later.approve(paused.run, paused.revision)).value.expose(), "done");
  assert.deepEqual(paid, ["a", "b", "c"]);
  await later.undo(paused.run, { onApproval: () => "all" });
  assert.deepEqual(paid, []);
});

test("a killed engine is a clear error, and repeats no write", async () => {
  const { paid, api } = bank(async (to) => {
    if (to !== "b") return;
    process.kill(client.pid, "SIGKILL");
    await eventually(() => !client.pid);
  });
  const client = new Standin({ api, allowWrites: true });
  const crash = await errorOf(client.run(PAY_THREE));
  assert.equal(crash.kind, "crashed");
  assert.match(crash.message, new RegExp(`SIGKILL.*${crash.run}`));
  assert.equal((await errorOf(client.run(PAY_THREE))).kind, "denied");
  await client.resolve(crash.run, { applied: true });
  assert.equal((await client.resume(crash.run)).value.expose(), "done");
  assert.deepEqual(paid, ["a", "b", "c"]);
});

test("a killed program leaves no process, and repeats no write", async () => {
  const { stdout } = program(`const run = (to) => to === "b" && process.kill(process.pid, "SIGKILL");
    const client = new Standin({ api: { pay: write({ input: z.string(), run }) }, allowWrites: true });
    await client.ready();
    console.log(client.pid);
    await client.run(${JSON.stringify(PAY_THREE)});`);
  await eventually(() => !isRunning(Number(stdout)));
  const { paid, api } = bank();
  const again = await errorOf(new Standin({ api, allowWrites: true }).run(PAY_THREE));
  assert.deepEqual([again.kind, paid], ["denied", []]);
});

test("a cancelled run keeps its write under way, and is resumed", async () => {
  const controller = new AbortController();
  const { paid, api } = bank(() => controller.abort());
  const client = new Standin({ api, allowWrites: true });
  const cancelled = await errorOf(client.run(PAY_THREE, { signal: controller.signal }));
  assert.deepEqual([cancelled.kind, cancelled.made.expose().length, paid], ["cancelled", 1, ["a"]]);
  await client.resume(cancelled.run);
  assert.deepEqual(paid, ["a", "b", "c"]);
});

test("cancelling reaches a read and the model", async () => {
  for (const begin of [(client, options) => client.run("await api.slow();", options), (client, options) => client.ask("Wait", options)]) {
    const controller = new AbortController();
    let hasHeard = false;
    const wait = async (signal) => {
      controller.abort();
      await once(signal, "abort");
      hasHeard = true;
    };
    const client = new Standin({ api: { slow: read({ output: z.any(), run: (_, it) => wait(it.signal) }) }, model: (_, signal) => wait(signal) });
    assert.equal((await errorOf(begin(client, { signal: controller.signal }))).kind, "cancelled");
    await eventually(() => hasHeard);
  }
});

test("requests at once each keep their own context", async () => {
  const tenant = new AsyncLocalStorage();
  const client = new Standin({ api: { tenant: read({ output: z.number(), run: () => tenant.getStore() }) } });
  const numbers = Array.from({ length: 20 }, (_, it) => it);
  const runs = await Promise.all(numbers.map((it) => tenant.run(it, () => client.run("return await api.tenant();"))));
  assert.deepEqual(runs.map((it) => it.value.expose()), numbers);
});

test("a client that is closed, dropped or left open leaves no process", async () => {
  const client = new Standin();
  await client.ready();
  const pid = client.pid;
  await client.close();
  assert(!isRunning(pid));
  assert.match((await errorOf(client.run("return 1;"))).message, /closed/);
  const left = program(`const pidOf = async (client) => (await client.ready(), client.pid);
    const dropped = await pidOf(new Standin());
    const isAlive = () => { try { return process.kill(dropped, 0); } catch { return false; } };
    while (isAlive()) { gc(); await new Promise((resolve) => setTimeout(resolve, 10)); }
    console.log(await pidOf(globalThis.kept = new Standin()));`);
  assert.equal(left.status, 0);
  await eventually(() => !isRunning(Number(left.stdout)));
});

test("a binary that is no engine is a clear error", async (t) => {
  t.after(() => delete process.env.STANDIN_BINARY);
  for (const [binary, words] of [["./missing", /could not be started/], ["echo", /ended with code/]]) {
    process.env.STANDIN_BINARY = binary;
    assert.match((await errorOf(new Standin().ready())).message, words);
  }
});

test("a user's run goes on only as that user", async () => {
  const users = [];
  const client = new Standin({ api: bank((_, { user }) => users.push(user)).api });
  const { run, revision } = await errorOf(client.run('await api.pay("a");', { user: "ada" }));
  await errorOf(client.approve(run, revision, { user: "boss" }));
  await client.approve(run, revision, { user: "ada", by: "boss" });
  assert.deepEqual(users, ["ada"]);
});

test("a request's own approver is asked, and its failure is named", async () => {
  const { paid, api } = bank();
  const failed = await errorOf(new Standin({ api, allowWrites: true }).run(PAY_THREE, { onApproval: () => Promise.reject(7) }));
  assert.match(failed.message, /onApproval has failed, so run \w+ waits/);
  assert.deepEqual([failed.thrown.expose(), paid], [7, []]);
});

test("closing waits for a write that is under way", async () => {
  const { paid, api } = bank(() => (void client.close(), new Promise((resolve) => setTimeout(resolve, 100))));
  const client = new Standin({ api, allowWrites: true });
  const cancelled = await errorOf(client.run(PAY_THREE));
  assert.deepEqual([cancelled.kind, cancelled.made.expose().length, paid], ["cancelled", 1, ["a"]]);
});
