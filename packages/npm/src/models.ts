// The user's own client of a model, as the author of scripts.

type Body = Record<string, unknown>;

/** `send` gets the body of each request in that `format`, and gives the body of the reply. */
export interface Model {
  name: string;
  format: "chat" | "responses" | "anthropic" | "text";
  send: (body: Body, signal: AbortSignal) => unknown;
}

export interface TextMessage {
  role: "system" | "user" | "assistant";
  content: string;
}

/** Any model, as a function from a conversation to the text of its reply. */
export type TextModel = (messages: TextMessage[], signal: AbortSignal) => string | PromiseLike<string>;

interface Endpoint {
  create(body: never, options: { signal: AbortSignal }): unknown;
}

function through(endpoint: Endpoint, options: Body): Model["send"] {
  return (body, signal) => endpoint.create({ ...body, ...options } as never, { signal });
}

/**
 * A model behind a client of OpenAI's SDK. The options other than `api` go into each request.
 *
 * By default OpenAI's own host gets the Responses API, and any other gets Chat Completions.
 */
export function fromOpenAI(
  client: { baseURL: string; responses: Endpoint; chat: { completions: Endpoint } },
  model: string,
  { api, ...options }: Body & { api?: "chat" | "responses" } = {},
): Model {
  const format = api ?? (new URL(client.baseURL).host === "api.openai.com" ? "responses" : "chat");
  const endpoint = format === "responses" ? client.responses : client.chat.completions;
  return { name: model, format, send: through(endpoint, options) };
}

/** A model behind a client of Anthropic's SDK. The options go into each request. */
export function fromAnthropic(client: { messages: Endpoint }, model: string, options: Body = {}): Model {
  return { name: model, format: "anthropic", send: through(client.messages, options) };
}

export function fromFunction(reply: TextModel): Model {
  return { name: "custom", format: "text", send: (body, signal) => reply(body.messages as TextMessage[], signal) };
}
