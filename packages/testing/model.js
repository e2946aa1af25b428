// A scripted model on loopback, for the clients' tests. It speaks OpenAI's two APIs and Anthropic's.
// It prints its address, and ends with its input. GET /requests gives the body of each request so far.
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

/** The script for each request. */
const SCRIPTS = {
  "How many sales are there?": "return (await api.sales()).length;",
  "What is the highest salary?": "return Math.max(0, ...(await api.salaries()));",
  "Who spent most in 2025?": `const totals = new Map<string, number>();
for (const it of await api.orders(YEAR)) totals.set(it.customer, (totals.get(it.customer) ?? 0) + it.total);
return [...totals].sort((a, b) => b[1] - a[1])[0]?.[0] ?? null;`,
  "And how many orders were there?": "return (await api.orders(YEAR)).length;",
  "Refund each order of 2025 that is over 40 euros": `for (const it of await api.orders(YEAR)) if (it.total > 40) await api.refund(ORDER);
return "done";`,
  "Shipping is 4.90, and free from 50 euros": "return input.total >= 50 ? 0 : 4.9;",
  "How many members are active?": 'return (await api.members()).filter((it) => means(it.status, "active")).length;',
  "Look at everything": `const found = await api.secrets();
console.log(found);
try { await api.refuses(); } catch (error) { console.log(String(error)); }
return found;`,
  "Look until it fails": "const found = await api.secrets();\nawait api.breaks();\nreturn found;",
};

/** The script for the latest request that a body has. @param {string} body */
function scriptFor(body) {
  const [request, code] = Object.entries(SCRIPTS).sort(([a], [b]) => body.lastIndexOf(b) - body.lastIndexOf(a))[0];
  if (!body.includes(request)) throw new Error("the scripted model has no script for this request");
  // A function of the TypeScript client takes one object.
  const takesObjects = body.includes("orders(input");
  return code.replace("YEAR", takesObjects ? "{ year: 2025 }" : "2025").replace("ORDER", takesObjects ? "{ order: it.id }" : "it.id");
}

/** It tests its script, and then commits it. @param {string} path @param {string} body */
function reply(path, body) {
  const code = scriptFor(body);
  const { tools, messages, input } = JSON.parse(body);
  const answers = JSON.stringify(messages ?? input).match(/"(tool_call_id|function_call_output|tool_result)"/g) ?? [];
  const name = answers.length === 0 ? "test" : "commit";
  const id = `call_${answers.length}`;
  const call = { name, arguments: JSON.stringify({ code }) };
  if (path.endsWith("/responses")) {
    return { id, object: "response", status: "completed", output: [{ type: "function_call", id, call_id: id, ...call }] };
  }
  if (path.endsWith("/messages")) {
    const content = [{ type: "tool_use", id, name, input: { code } }];
    return { id, type: "message", role: "assistant", stop_reason: "tool_use", content, usage: { input_tokens: 1, output_tokens: 1 } };
  }
  const said = tools ? { content: null, tool_calls: [{ id, type: "function", function: call }] } : { content: `\`\`\`ts\n${code}\n\`\`\`` };
  return { id, choices: [{ index: 0, finish_reason: tools ? "tool_calls" : "stop", message: { role: "assistant", ...said } }] };
}

/** @type {string[]} */
const requests = [];
const server = createServer(async (request, response) => {
  response.setHeader("content-type", "application/json");
  if (request.url === "/requests") return void response.end(JSON.stringify(requests));
  const body = await text(request);
  requests.push(body);
  try {
    response.end(JSON.stringify(reply(request.url ?? "", body)));
  } catch (error) {
    response.writeHead(400).end(JSON.stringify({ error: { message: String(error) } }));
  }
});
server.listen(0, "127.0.0.1", () => {
  console.log(`http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (server.address()).port}`);
});
process.stdin.on("end", () => process.exit()).resume();
