// standin's tools in the Vercel AI SDK, at the server of OPENAI_BASE_URL: tsx ai-sdk.ts MODEL
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { generateText, stepCountIs } from "ai";
import { Standin } from "standin";
import { aiTools } from "standin/ai";

import { orders } from "./shop.js";

const request = "Who spent most in 2025?";
const baseURL = process.env.OPENAI_BASE_URL ?? "https://api.openai.com/v1";
const provider = createOpenAICompatible({ name: "openai", baseURL, apiKey: process.env.OPENAI_API_KEY });
const shop = new Standin({ api: { orders } });
const tools = await shop.tools(request);

await generateText({
  model: provider(process.argv[2]!),
  system: tools.instructions,
  prompt: request,
  tools: aiTools(tools),
  stopWhen: [stepCountIs(10), () => tools.script !== undefined],
});

if (!tools.script) throw new Error("The model committed no script.");
console.log((await shop.run(tools.script)).value.expose());
