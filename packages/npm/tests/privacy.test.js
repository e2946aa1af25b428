import assert from "node:assert/strict";
import { test } from "node:test";
import { inspect } from "node:util";

import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";
import { ApiError, Standin, fromAnthropic, fromOpenAI, read } from "standin";
import { fromAiSdk } from "standin/ai";
import { z } from "zod";

import { errorOf, scriptedModel } from "./harness.js";

const SECRET = "zq-planted-secret";
const fails = (error) => read({ output: z.number(), run: () => Promise.reject(error) });
const api = {
  secrets: read({
    input: z.object({ token: z.string().default(`${SECRET}-default`), more: z.array(z.string()).default([SECRET]), any: z.any().default({ key: SECRET }) }),
    output: z.array(z.string()),
    run: () => [`${SECRET}-result`],
  }),
  refuses: fails(new ApiError("no", `${SECRET}-refusal`)),
  breaks: fails(new RangeError(`${SECRET}-exception`)),
};
const MODELS = {
  "the engine's own": [8, () => undefined],
  chat: [8, () => fromOpenAI(new OpenAI(), "m")],
  responses: [8, () => fromOpenAI(new OpenAI(), "m", { api: "responses" })],
  anthropic: [8, () => fromAnthropic(new Anthropic(), "m")],
  "AI SDK": [4, () => fromAiSdk(createOpenAICompatible({ name: "it", baseURL: process.env.OPENAI_BASE_URL })("m"))],
};

for (const [name, [requests, model]] of Object.entries(MODELS)) {
  test(`no planted secret is in any request to the model: ${name}`, async (t) => {
    const sent = await scriptedModel(t);
    const talk = new Standin({ api, model: model(), repair: 1 }).conversation();
    const answer = await talk.say("Look at everything");
    assert.deepEqual(answer.value.expose(), [`${SECRET}-result`]);
    assert.match(answer.logs.expose()[1], /secret-refusal/);
    assert.match((await errorOf(talk.say("Look until it fails"))).details.expose(), /secret-exception/);
    await talk.say("Look at everything");
    assert.equal((await sent()).length, requests);
    assert(!JSON.stringify([await sent(), talk.history]).includes(SECRET));
  });
}

test("shared results do reach the model", async (t) => {
  const sent = await scriptedModel(t);
  const talk = new Standin({ api, shareResults: true }).conversation();
  await talk.say("Look at everything");
  await talk.say("Look at everything");
  assert.match((await sent()).at(-1), /secret-result/);
});

test("nothing real is printed until it is exposed", async () => {
  const client = new Standin({ api });
  const run = await client.run("const it = await api.secrets(); console.log(it); return it;");
  const error = await errorOf(client.run("await api.breaks();"));
  const shown = [run, error].flatMap((it) => [inspect(it, { depth: 9, showHidden: true }), JSON.stringify(it)]);
  assert(!`${shown}${run.value}${error.stack}`.includes(SECRET));
  assert(error.thrown.expose() instanceof RangeError);
  assert.throws(() => run.value > 1, /expose/);
});

test("a real function is refused as a mock", () => {
  assert.throws(() => new Standin({ api, mock: { breaks: api.secrets.run } }), /real function/);
  assert.throws(() => new Standin({ api, mock: api }), /must be a function/);
});

test("a failure of the model's client is the cause of the error", async () => {
  const cause = new Error("no route");
  const error = await errorOf(new Standin({ api, model: () => Promise.reject(cause) }).ask("Anything"));
  assert.deepEqual([error.kind, error.cause], ["model", cause]);
});
