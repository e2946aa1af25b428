// The official client libraries against a standin server. Usage: node clients.js URL TOKEN
import assert from "node:assert/strict";
import Anthropic from "@anthropic-ai/sdk";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import OpenAI from "openai";

const [url, apiKey] = process.argv.slice(2);
const question = { role: "user", content: "What sold first?" };

const openai = new OpenAI({ baseURL: `${url}/v1`, apiKey });
const { message } = (await openai.chat.completions.create({ model: "standin", messages: [question] })).choices[0];
const answer = message.content;
assert.match(answer, /^[A-Z][a-z]+$/);
const chunks = openai.chat.completions.stream({ model: "standin", messages: [question, message, question], stream_options: { include_usage: true } });
const whole = await chunks.finalChatCompletion();
assert.deepEqual([whole.choices[0].message.content, whole.usage.prompt_tokens], [answer, 100]);
assert.equal((await openai.models.list()).data[1].id, "scripted");
await assert.rejects(new OpenAI({ baseURL: `${url}/v1`, apiKey: "wrong" }).models.list(), OpenAI.AuthenticationError);

const anthropic = new Anthropic({ baseURL: url, apiKey });
const request = { model: "standin", max_tokens: 100, messages: [question, { role: "assistant", content: answer }, question] };
assert.equal((await anthropic.messages.create(request)).content[0].text, answer);
assert.equal((await anthropic.messages.stream(request).finalMessage()).content[0].text, answer);

const mcp = new Client({ name: "test", version: "1" });
await mcp.connect(new StreamableHTTPClientTransport(new URL(`${url}/mcp`), { requestInit: { headers: { authorization: `Bearer ${apiKey}` } } }));
assert.deepEqual((await mcp.listTools()).tools.map((tool) => tool.name), ["types", "check", "test", "commit", "search", "ask"]);
/** @type {(name: string, values: object) => Promise<string>} */
const call = async (name, values) => (await mcp.callTool({ name, arguments: values })).content[0].text;
assert.match(await call("types", {}), /sales\(/);
assert.match(await call("check", { code: "api.sale()" }), /`sales`/);
// Receipts differ only in the random id of the run that they link to.
const receipts = [await call("commit", { code: "return api.sales();" }), await call("ask", { request: "What sold first?" })];
const [first, second] = receipts.map((receipt) => receipt.split(`${url}/#/runs/`));
assert.equal(first[0], second[0]);
for (const [, id] of [first, second]) assert.match(id, /^[0-9a-f]{16}$/);
await mcp.close();
