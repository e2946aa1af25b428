// standin's tools in your own loop over Anthropic's SDK: tsx anthropic-loop.ts MODEL
import Anthropic from "@anthropic-ai/sdk";
import { Standin } from "standin";

import { orders } from "./shop.js";

const request = "Who spent most in 2025?";
const anthropic = new Anthropic();
const shop = new Standin({ api: { orders } });
const tools = await shop.tools(request);
const messages: Anthropic.MessageParam[] = [{ role: "user", content: request }];

for (let turn = 0; turn < 10 && !tools.script; turn++) {
  const { content } = await anthropic.messages.create({
    model: process.argv[2]!,
    max_tokens: 8000,
    system: tools.instructions,
    tools: tools.forAnthropic(),
    messages,
  });
  const results: Anthropic.ToolResultBlockParam[] = [];
  for (const call of content.filter((block) => block.type === "tool_use")) {
    results.push({ type: "tool_result", tool_use_id: call.id, content: await tools.call(call.name, call.input) });
  }
  if (results.length === 0) break;
  messages.push({ role: "assistant", content }, { role: "user", content: results });
}

if (!tools.script) throw new Error("The model committed no script.");
console.log((await shop.run(tools.script)).value.expose());
