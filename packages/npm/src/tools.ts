import type { Requests } from "./requests.js";
import { Script } from "./results.js";
import type { Wire } from "./values.js";

export interface ToolDefinition {
  name: string;
  description: string;
  parameters: { type: "object"; [keyword: string]: unknown };
}

/** The model's tools for one request. They reach only the mock. */
export class Tools {
  /** The system prompt: the API's types, and the rules. */
  readonly instructions: string;
  readonly definitions: ToolDefinition[];
  readonly #requests: Requests;
  readonly #brief: object;
  readonly #reported = new Set<string>();
  #script: Script | undefined;

  constructor(requests: Requests, brief: object, given: Wire) {
    this.instructions = given.instructions;
    this.definitions = given.tools;
    this.#requests = requests;
    this.#brief = brief;
  }

  /** What the model has committed. Nothing has run it. */
  get script(): Script | undefined {
    return this.#script;
  }

  /** The definitions as OpenAI's Responses API takes them. */
  forOpenAI(): (ToolDefinition & { type: "function"; strict: false })[] {
    return this.definitions.map((it) => ({ type: "function", ...it, strict: false }));
  }

  /** The definitions as Chat Completions takes them. */
  forOpenAIChat(): { type: "function"; function: ToolDefinition }[] {
    return this.definitions.map((it) => ({ type: "function", function: it }));
  }

  /** The definitions as Anthropic's Messages API takes them. */
  forAnthropic(): { name: string; description: string; input_schema: ToolDefinition["parameters"] }[] {
    return this.definitions.map(({ name, description, parameters }) => ({ name, description, input_schema: parameters }));
  }

  /** Answers a tool call, whose arguments are an object or JSON. Give the text to the model. */
  async call(name: string, args: unknown, { signal }: { signal?: AbortSignal } = {}): Promise<string> {
    const params = { ...this.#brief, tool: name, arguments: args, reported: this.#reported };
    const { text, script, reported } = await this.#requests.send("tool", params, { signal });
    for (const doubt of reported) this.#reported.add(doubt);
    if (script) this.#script = new Script(script);
    return text;
  }
}
