// What docs/cluster.md promises. `.ci/cluster` starts it.
import { deepEqual, equal, match, ok } from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { file, payments, prompts, run, SECRET, settings, standin, start, until, url } from "./cluster-parts.js";

const spec = file("spec.json", await run(process.env.STANDIN, "spec", "--config", settings));
const replica = () => start(["serve", "--listen", "127.0.0.1:0", "--spec", spec], { OPENAI_API_BASE_URL: `${url}/v1`, OPENAI_API_KEY: "unused" });
const [replicas, workers] = [[await replica(), await replica()], [await start(["worker", "--config", settings]), await start(["worker", "--config", settings])]];
let turn = 0;
/** Each request goes to the other replica. */
async function api(route, body) {
  const [method, path] = route.split(" ");
  const headers = { authorization: `Bearer ${process.env.STANDIN_TOKEN}` };
  return (await fetch(`${replicas[turn++ % 2].url}api/${path}`, { method, headers, body: JSON.stringify(body) })).json();
}

// Replicas with a model and no data; sessions and functions that both have.
const { session } = await api("POST sessions", {});
for (const request of ["Whose is it?", "And now?"]) equal((await api("POST ask", { request, session })).value, `${SECRET}-result`);
ok(prompts[1].includes("Whose is it?") && !prompts.join().includes(SECRET));
const code = `const { owner } = await api.account();
await api.pay({ body: { to: input.to + " first" } });
await api.pay({ body: { to: input.to + " second" } });
return owner; // ${SECRET}-code`;
equal((await api("PUT functions/payTwice", { code, input: { to: "" } })).status, "ok");

// A plan, its approval and its undo; a denial; a failure.
const plan = await api("POST run", { code: "return api.payTwice({ to: 'plan' });", dry_run: true });
deepEqual([plan.status, plan.writes.length, plan.value, payments], ["planned", 2, `${SECRET}-result`, []]);
equal((await api(`POST runs/${plan.run}/approve`, { revision: plan.revision })).status, "ok");
equal((await standin("undo", plan.run, "--spec", spec, "--yes")).value, 2);
deepEqual(payments.splice(0), ["plan first", "plan second", "back plan second", "back plan first"]);
const denied = await api("POST functions/payTwice/call", { input: { to: "nobody" } });
deepEqual([denied.status, (await api(`POST runs/${denied.run}/deny`)).error.kind], ["paused", "denied"]);
const { error } = await standin("run", file("fails.ts", "\nthrow new Error((await api.account()).owner);"));
deepEqual([error.kind, error.line, error.message.includes(SECRET)], ["exception", 2, true]);

// What the caller may not do, no worker does for it; a dry run stays dry wherever it is resumed.
const pay = file("pay.ts", '// standin script, format 1\n// doubt: a doubt\n\nawait api.pay({ body: { to: "nobody" } });');
equal((await standin("run", pay, "--spec", spec, "--read-only", "--yes")).error.kind, "denied");
const strict = (rule) => file("strict.toml", `${readFileSync(settings)}\n${rule}`);
equal((await standin("run", pay, "--config", strict('deny = "pay"'), "--yes")).error.kind, "denied");
match((await standin("run", pay, "--data", file("other.csv", "a\n1"), "--yes")).error.message, /same sources/);
const elsewhere = (queue, ...args) => run("env", `STANDIN_QUEUE=${queue}`, process.env.STANDIN, ...args, "--json").then(JSON.parse);
for (const queue of ["", "bank"]) {
  const astray = await elsewhere("mistyped", "batch", pay, file("one.jsonl", "1"), "--dry-run");
  const resumed = await elsewhere(queue, "resume", astray.run, "--config", settings, "--yes");
  deepEqual([resumed.status, resumed.warnings, payments], ["planned", ["a doubt"], []]);
}
equal((await standin("batch", pay, file("deep.jsonl", "[".repeat(126) + "]".repeat(126)))).error.kind, "limit");

// A worker holds a write that rests on an unmatched term, and uses the caller's glossary.
const outsider = file("outsider.ts", 'const { owner } = await api.account();\nif (!means(owner, "staff")) await api.pay({ body: { to: "outsider" } });');
const held = await standin("run", outsider, "--spec", spec, "--yes");
deepEqual([held.status, held.unmatched.map((it) => it.term), payments], ["paused", ["staff"], []]);
equal((await api(`POST runs/${held.run}/deny`)).error.kind, "denied");
const meant = await standin("run", outsider, "--spec", spec, "--yes", "--means", `staff=${SECRET}-result`);
deepEqual([meant.status, meant.evidence.terms.length, payments], ["ok", 1, []]);

// A schedule.
deepEqual((await standin("schedule", "often", "payTwice", "--cron", "@every 1s", "--input", `{"to":"${SECRET}-timed"}`, "--yes")).schedules, ["often"]);
await until("two firings", () => payments.length >= 4);
const schedule = await run("temporal", "schedule", "describe", "-s", "standin:bank:often", "-o", "json");
match(schedule, /standin-schedule/);
deepEqual((await standin("schedule", "often", "--remove")).schedules, []);

// 200 runs, each of which waits for two approvals.
const inputs = Array.from({ length: 200 }, (_, n) => ({ to: `${SECRET}-input-${n}` }));
const queued = await run(process.env.STANDIN, "batch", "payTwice", file("inputs.jsonl", inputs.map((it) => JSON.stringify(it)).join("\n")));
const [ids, approving] = [new Set(queued.trim().split("\n")), new Set()];
equal(ids.size, 200);
const paid = () => payments.filter((to) => to.includes("input"));
const faults = (async () => {
  await until("100 payments", () => paid().length >= 100);
  workers[0].kill("SIGKILL");
  await until("200 payments", () => paid().length >= 200);
  await run(".ci/postgres", "crash", `${process.env.SCRATCH}/postgres`);
})();
let runs = [];
await until("the end of every run", async () => {
  runs = ((await api("GET runs")).runs ?? []).filter((it) => ids.has(it.id));
  for (const { id } of runs.filter((it) => it.status === "paused" && !approving.has(it.id))) {
    if (approving.size >= 60) break;
    approving.add(id);
    api(`GET runs/${id}`).then((it) => api(`POST runs/${id}/approve`, { revision: it.run?.revision })).finally(() => approving.delete(id));
  }
  return runs.length === 200 && runs.every((it) => ["ok", "failed", "unknown_outcome"].includes(it.status));
});
await faults;
const count = (status) => runs.filter((it) => it.status === status).length;
console.log(`${count("ok")} runs ended well, ${count("failed")} failed, and ${count("unknown_outcome")} wait as unknown_outcome`);
deepEqual([count("failed"), new Set(paid()).size], [0, paid().length]);

// Once a person has looked, each write has been sent exactly once.
for (const { id } of runs.filter((it) => it.status === "unknown_outcome")) {
  const call = (await api(`GET runs/${id}`)).run.calls.find((it) => it.state === "unknown");
  await standin("resolve", id, payments.includes(call.args[0].body.to) ? "--applied" : "--not-applied");
  equal((await standin("resume", id, "--yes")).status, "ok");
}
deepEqual(paid().sort(), inputs.flatMap(({ to }) => [`${to} first`, `${to} second`]).sort());

// Temporal has ids and states only.
const flows = JSON.parse(await run("temporal", "workflow", "list", "--limit", "1000", "-o", "json"));
const histories = [schedule];
await Promise.all([0, 1].map(async () => {
  for (let flow; (flow = flows.pop()); ) histories.push(await run("temporal", "workflow", "show", "-w", flow.execution.workflowId, "-r", flow.execution.runId, "-o", "json"));
}));
const payloads = new Set([...histories.join().matchAll(/"data": *"([^"]*)"/g)].map(([, data]) => atob(data)));
ok(histories.length > 200 && payloads.has('"paused"') && histories.join().includes("carry-on") && !histories.join().includes(SECRET));
deepEqual([...payloads].filter((it) => !/^("([0-9a-f]+|[a-z_]+|standin:bank:often|20[\d:.TZ-]+)"|null|)$/.test(it)), []);

workers[1].kill("SIGTERM");
deepEqual(await once(workers[1], "exit"), [0, null]);
process.exit();
