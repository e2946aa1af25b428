// "Query each region, find the top five, send a report": one script beside plain tool calls.
// Every reply is scripted and right at the first try. Tokens are those of the JSON, in o200k_base.
import { deepEqual } from "node:assert/strict";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { object } from "./command.js";
import { calling, file, head, row, run, scripted, serve, STANDIN } from "./measure.js";

const REQUEST = "Query every region's sales, find the top five by revenue, and send a report.";
const CODE = `const sales = await Promise.all((await api.listRegions()).map((region) => api.regionSales({ region })));
const top = sales.sort((a, b) => b.revenue - a.revenue).slice(0, 5);
await api.sendReport({ body: { regions: top.map((it) => it.region) } });`;
const [text, number] = [{ type: "string" }, { type: "number" }];
const texts = { type: "array", items: text };
/** @param {object} schema */
const json = (schema) => ({ description: "", content: { "application/json": { schema } } });
const paths = {
  "/regions": { get: { operationId: "listRegions", responses: { 200: json(texts) } } },
  "/sales/{region}": {
    get: { operationId: "regionSales", parameters: [{ name: "region", in: "path", required: true, schema: text }], responses: { 200: json(object({ region: text, revenue: number, orders: number })) } },
  },
  "/report": { post: { operationId: "sendReport", requestBody: json(object({ regions: texts })), responses: { 200: json({}) } } },
};
const tools = Object.entries({ listRegions: object({}), regionSales: object({ region: text }), sendReport: object({ regions: texts }) })
  .map(([name, parameters]) => ({ type: "function", function: { name, parameters } }));

/** @param {string} region */
const sales = (region) => ({ region, revenue: (Number(region.slice(1)) * 7919) % 100_003, orders: 120 });
/** @param {object} message */
const tokens = (message) => countTokens(JSON.stringify(message));
/** @type {(requests: number, read: number, written: number) => string} */
const cost = (requests, read, written) => [requests, read, written].map((it) => it.toLocaleString("en")).join(" / ");

/** Each turn is a list of calls with their results. @param {[string, object, unknown][][]} turns */
function plain(turns) {
  let [context, read, written] = [tokens({ tools, messages: [{ role: "user", content: REQUEST }] }), 0, 0];
  for (const turn of turns) {
    const reply = tokens(calling(turn.map(([name, args]) => [name, args])));
    [read, written] = [read + context, written + reply];
    context += turn.reduce((sum, [, , result], at) => sum + tokens({ role: "tool", tool_call_id: `call_${at}`, content: JSON.stringify(result) }), reply);
  }
  return cost(turns.length, read, written);
}

export async function regions() {
  head("Regions", "standin: requests / tokens in / out", "All tool calls at once", "One call at a time");
  for (const length of [5, 50, 500]) {
    const [names, requests, reports] = [Array.from({ length }, (_, n) => `R${n}`), /** @type {string[]} */ ([]), /** @type {unknown[]} */ ([])];
    const url = await serve((path, body) => (path === "/regions" ? names : path === "/report" ? reports.push(JSON.parse(body)) : sales(path.slice(7))));
    const document = file("regions.json", JSON.stringify({ openapi: "3.0.0", servers: [{ url }], paths }));
    await run(STANDIN, ["ask", REQUEST, "--openapi", document, "--yes"], await scripted(CODE, requests));
    const report = { regions: names.toSorted((a, b) => sales(b).revenue - sales(a).revenue).slice(0, 5) };
    deepEqual(reports, [report]);
    /** @type {[string, object, unknown][][]} */
    const steps = [[["listRegions", {}, names]], names.map((region) => ["regionSales", { region }, sales(region)]), [["sendReport", report, {}]]];
    const ours = cost(requests.length, countTokens(requests.join("")), tokens(calling([["commit", { code: CODE }]])));
    row(length, ours, plain(steps), plain(steps.flat().map((call) => [call])));
  }
}
