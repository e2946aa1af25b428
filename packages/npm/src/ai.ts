// The adapter for the Vercel AI SDK, which is imported as "standin/ai".

import { type LanguageModel, type ToolSet, generateText, jsonSchema, tool } from "ai";

import type { TextModel } from "./models.js";
import type { Tools } from "./tools.js";

/** standin's tools, as `generateText`, `streamText` and agents take them. */
export function aiTools(tools: Tools): ToolSet {
  const adapted: ToolSet = {};
  for (const { name, description, parameters } of tools.definitions) {
    adapted[name] = tool({
      description,
      inputSchema: jsonSchema(parameters),
      strict: false,
      execute: (input, { abortSignal }) => tools.call(name, input, { signal: abortSignal }),
    });
  }
  return adapted;
}

type Settings = Pick<
  Parameters<typeof generateText>[0],
  "temperature" | "maxOutputTokens" | "maxRetries" | "headers" | "providerOptions"
>;

/** A model of the AI SDK as the author of scripts. */
export function fromAiSdk(model: LanguageModel, settings: Settings = {}): TextModel {
  return async (all, abortSignal) => {
    const system = all.filter((it) => it.role === "system").map((it) => it.content);
    const messages = all.filter((it) => it.role !== "system");
    const reply = await generateText({ ...settings, model, system: system.join("\n\n"), messages, abortSignal });
    if (reply.finishReason === "content-filter") throw new Error("a content filter stopped the model");
    return reply.text;
  };
}
