/// <reference lib="esnext.disposable" preserve="true" />

import { resolve } from "node:path";

import { Conversation, type History } from "./conversation.js";
import type { Api } from "./functions.js";
import type { AskOptions, Brief, CallOptions, Listening, Options, RunOptions } from "./options.js";
import { BRIEF, LISTENING, RUN_OPTIONS, SIGNATURE, expectOnly } from "./options.js";
import { Private } from "./private.js";
import { Requests, briefOf, settled, textOf } from "./requests.js";
import { Answer, type Diagnostic, type Rehearsal, Run, Script, calls } from "./results.js";
import { Tools } from "./tools.js";

/** What became of a write whose outcome was unknown. */
export interface Resolution {
  applied: boolean;
  result?: unknown;
  /** Which write, if there are several. */
  call?: number;
  by?: string;
}

/** An API, with the model that writes scripts for it. Its engine starts at the first request. */
export class Standin<A extends Api = Api> {
  readonly #requests: Requests;

  constructor(options: Options<A> = {}) {
    this.#requests = new Requests(options as Options);
  }

  /** The id of the engine's process, while there is one. */
  get pid(): number | undefined {
    return this.#requests.pid;
  }

  /** Opens the sources now, so that a wrong option is found before the first request. */
  async ready(): Promise<void> {
    await this.#requests.send("ping", {});
  }

  /** Ends the engine's process, as the end of the program does too. */
  close(): Promise<void> {
    return this.#requests.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  /** Has the model write a script, and runs it on the real API. */
  async ask<Value = unknown>(request: string, options: AskOptions<Value> = {}): Promise<Answer<Value>> {
    expectOnly(options, [...RUN_OPTIONS, ...SIGNATURE, "input"]);
    const result = await this.#requests.send("ask", briefOf(request, options), options);
    return new Answer(await settled(result, options.outputSchema));
  }

  /** Has the model write a script. Nothing real is called. */
  async write(request: string, options: Brief & Listening = {}): Promise<Script> {
    expectOnly(options, [...BRIEF, ...LISTENING]);
    return new Script(await this.#requests.send("write", briefOf(request, options), options));
  }

  /** Reads a script's file. */
  async load(path: string): Promise<Script> {
    return new Script(await this.#requests.send("load", { file: resolve(path) }));
  }

  /** The API's TypeScript declarations: all that the model learns of it. */
  types(): Promise<string> {
    return this.#requests.send("types", {});
  }

  /** Checks a script's types, and runs its examples on the mock. */
  async check(script: Script | string, options: { input?: unknown } = {}): Promise<Diagnostic[]> {
    expectOnly(options, ["input"]);
    return this.#requests.send("check", { script: textOf(script), ...options });
  }

  /** Runs a script on the mock. */
  async test(script: Script | string, options: { input?: unknown; seed?: number } = {}): Promise<Rehearsal> {
    expectOnly(options, ["input", "seed"]);
    const result = await this.#requests.send("test", { script: textOf(script), ...options });
    return { ...result, calls: calls(result.calls) };
  }

  /** Runs a script on the real API, with no model. */
  async run(script: Script | string, options: RunOptions & { input?: unknown } = {}): Promise<Run> {
    expectOnly(options, [...RUN_OPTIONS, "input"]);
    const params = { script: textOf(script), input: options.input };
    return new Run(await settled(await this.#requests.send("run", params, options)));
  }

  /** Calls a saved function, which is checked only once. */
  async call<Value = unknown>(script: Script | string, input: unknown, options: CallOptions<Value> = {}): Promise<Private<Value>> {
    expectOnly(options, [...RUN_OPTIONS, "outputSchema"]);
    const result = await this.#requests.send("call", { script: textOf(script), input }, options);
    return new Private((await settled(result, options.outputSchema, "them with run() in place of call()")).value);
  }

  /** Starts a conversation, or goes on with one. */
  conversation(history?: History): Conversation {
    return new Conversation(this.#requests, history);
  }

  /** `check`, `test` and `commit`, for an agent loop of your own. */
  async tools(request = "", options: Brief = {}): Promise<Tools> {
    expectOnly(options, BRIEF);
    const brief = briefOf(request, options);
    return new Tools(this.#requests, brief, await this.#requests.send("tools", brief));
  }

  /** Makes the calls that a paused or dry run waits for, if it is still at that revision. */
  approve(run: string, revision: number, options: RunOptions = {}): Promise<Run> {
    return this.#carryOn("approve", { run, revision }, { dryRun: false, ...options });
  }

  /** Carries on a run that was cut off. No write is made twice. */
  resume(run: string, options: RunOptions = {}): Promise<Run> {
    return this.#carryOn("resume", { run }, { dryRun: false, ...options });
  }

  /** Reverses a run's writes, newest first. */
  undo(run: string, options: RunOptions = {}): Promise<Run> {
    return this.#carryOn("undo", { run }, options);
  }

  /** Ends a run that is paused, planned or cut off. */
  async deny(run: string, { by }: { by?: string } = {}): Promise<void> {
    await this.#requests.send("deny", { run }, { by });
  }

  /** Says what became of a write whose outcome is unknown. */
  async resolve(run: string, { by, ...fate }: Resolution): Promise<void> {
    await this.#requests.send("resolve", { run, ...fate }, { by });
  }

  /** The journal's runs, newest first. */
  async runs(): Promise<Private<Record<string, unknown>[]>> {
    return new Private(await this.#requests.send("runs", {}));
  }

  /** All that the journal has of a run. */
  async record(run: string): Promise<Private<Record<string, unknown>>> {
    return new Private(await this.#requests.send("record", { run }));
  }

  async #carryOn(method: string, params: object, options: RunOptions): Promise<Run> {
    expectOnly(options, RUN_OPTIONS);
    return new Run(await settled(await this.#requests.send(method, params, options)));
  }
}
