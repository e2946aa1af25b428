import assert from "node:assert/strict";
import { test } from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { ACCOUNTS, SALES, STANDIN, newTab, until, workplace } from "./harness.js";

async function connect(t, place, args, onElicit) {
  const client = new Client({ name: "Desk", version: "1" }, { capabilities: onElicit ? { elicitation: { url: {} } } : {} });
  if (onElicit) client.setRequestHandler(ElicitRequestSchema, ({ params }) => onElicit(params));
  await client.connect(new StdioClientTransport({ command: STANDIN, args: ["mcp", ...args], cwd: place.folder, env: place.env, stderr: "ignore" }));
  t.after(() => client.close());
  return async (code, request) => (await client.callTool({ name: "commit", arguments: { code, request } })).content[0].text;
}

const linkIn = (receipt) => /http:\/\/127\.0\.0\.1:\d+\/#\/runs\/[0-9a-f]{16}$/.exec(receipt)[0];

test("a receipt links to its run, one press signs in, and the next link needs none", async (t) => {
  const place = await workplace(t, { hasBank: true });
  const commit = await connect(t, place, ["--data", SALES]);
  const receipt = await commit("return (await api.sales())[0]?.product ?? 'none';", "What sold first?");
  assert.doesNotMatch(receipt, /Blender/);
  const run = linkIn(receipt);
  assert.equal((await fetch(run.replace("#", "api"))).status, 401);

  const tab = await newTab(t);
  await tab.page.goto(run);
  await tab.press("Sign in on this computer");
  const opened = await newTab(t, tab.context);
  await opened.page.goto(await place.opened());
  for (const each of [opened, tab]) await each.sees("Blender");
  await tab.sees("Asked by robin, through the MCP client Desk");
  await tab.inspect("mcp");

  const second = await commit("await api.pay({ body: { to: 'ann', amount: 5 } });", "Pay Ann");
  assert.equal(second.replace(linkIn(second), ""), receipt.replace(run, ""));
  const next = await newTab(t, tab.context);
  await next.page.goto(linkIn(second));
  await next.press("Approve 1 write");
  await until(() => place.bank.paid.length === 1);
});

test("a client that offers URL elicitation is asked to open the run, where a term can be answered", async (t) => {
  const place = await workplace(t);
  place.env.STANDIN_TOKEN = "a-token-for-the-tests";
  const asked = [];
  const commit = await connect(t, place, ["--data", ACCOUNTS], (params) => (asked.push(params), { action: "decline" }));
  const receipt = await commit("return (await api.accounts()).some((it) => means(it.status, 'active'));", "Is any active?");
  assert.deepEqual(asked.map((it) => [it.mode, it.url]), [["url", linkIn(receipt)]]);

  const tab = await newTab(t);
  await tab.page.goto(asked[0].url);
  await tab.unfold("Use a token");
  await tab.page.getByLabel("The server's token").fill("wrong");
  await tab.press("Sign in");
  await tab.sees("That is not the token.");
  await tab.page.getByLabel("The server's token").fill(place.env.STANDIN_TOKEN);
  await tab.press("Sign in");
  await tab.press(/^A \(\d+\)$/);
  await tab.sees(/^Yes$/);
});
