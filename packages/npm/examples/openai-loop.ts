// standin's tools in your own loop over OpenAI's SDK: tsx openai-loop.ts MODEL
import OpenAI from "openai";
import { Standin } from "standin";

import { orders } from "./shop.js";

const request = "Who spent most in 2025?";
const openai = new OpenAI();
const shop = new Standin({ api: { orders } });
const tools = await shop.tools(request);
const input: OpenAI.Responses.ResponseInput = [{ role: "user", content: request }];

for (let turn = 0; turn < 10 && !tools.script; turn++) {
  const { output } = await openai.responses.create({
    model: process.argv[2],
    instructions: tools.instructions,
    tools: tools.forOpenAI(),
    input,
  });
  const calls = output.filter((item) => item.type === "function_call");
  if (calls.length === 0) break;
  input.push(...(output as OpenAI.Responses.ResponseInput));
  for (const call of calls) {
    input.push({ type: "function_call_output", call_id: call.call_id, output: await tools.call(call.name, call.arguments) });
  }
}

if (!tools.script) throw new Error("The model committed no script.");
console.log((await shop.run(tools.script)).value.expose());
