// One engine. Each of its messages is handed to the request that it is for.

import { setTimeout } from "node:timers/promises";

import { ApiError } from "./errors.js";
import { WrongArgument, callWith } from "./functions.js";
import { PATIENCE, Process, lineOf } from "./process.js";
import { OPENING_ID, type Setup } from "./setup.js";
import { Unsendable, type Wire, encode } from "./values.js";

/** What a request does for the engine while it is under way. */
export interface Server {
  serve(method: string, params: Wire, signal: AbortSignal): Promise<unknown>;
  tell(event: Wire): void;
}

interface Exchange {
  server: Server;
  respond: (response: Wire) => void;
  /** Once it is, none of the user's code is started for it. */
  isStopping: boolean;
  run?: string;
}

class NotCalled extends Error {}

function failure(error: unknown): object {
  const fail = (kind: string, text: string, code?: string) => {
    // Half a surrogate pair is no JSON that the engine can read.
    const message = Buffer.from(text.slice(0, 100_000)).toString();
    return { code: -32000, message, data: { kind, code } };
  };
  if (error instanceof Unsendable) return fail("value", error.describe());
  if (error instanceof WrongArgument) return fail("argument", error.message);
  if (error instanceof ApiError) return fail("refused", error.message, String(error.code));
  if (error instanceof NotCalled) return fail("not_sent", "it was not called");
  const isText = error instanceof Error || typeof error !== "object";
  return fail("failed", isText ? String(error) : "it threw something that is no Error");
}

export class Connection {
  readonly process: Process;
  readonly #setup: Setup;
  readonly #exchanges = new Map<number, Exchange>();
  readonly #jobs = new Map<number, AbortController>();
  #lastId = OPENING_ID;
  /** Why no more requests are answered. */
  #ending: Wire;
  #closesWhenIdle = false;

  constructor(setup: Setup) {
    this.#setup = setup;
    this.process = new Process(setup.folder, (message) => this.#take(message));
    void this.process.ended.then((how) => this.#end(how));
    this.process.send(setup.opening);
    this.process.holdProgram(false);
  }

  get isUsable(): boolean {
    return !this.#ending && this.process.isAlive;
  }

  /** Gives the whole response, which has a `result` or an `error`. */
  async request(method: string, params: unknown, server: Server, signal?: AbortSignal): Promise<Wire> {
    const id = ++this.#lastId;
    const line = lineOf({ id, method, params });
    const cancel = () => this.#cancel(id);
    signal?.addEventListener("abort", cancel);
    this.process.holdProgram(true);
    const response = await new Promise((respond) => {
      this.#exchanges.set(id, { server, respond, isStopping: false });
      this.process.send(line);
    });
    signal?.removeEventListener("abort", cancel);
    this.process.holdProgram(this.#exchanges.size > 0);
    if (this.#closesWhenIdle) this.closeWhenIdle();
    return response;
  }

  async close(): Promise<void> {
    this.#ending ??= { message: "the client was closed", data: { kind: "cancelled" } };
    for (const id of this.#exchanges.keys()) this.#cancel(id);
    // Once the input is closed, a write that is under way can no longer be answered.
    const deadline = Date.now() + PATIENCE;
    while ([...this.#exchanges.values()].some((it) => it.run) && Date.now() < deadline) await setTimeout(10);
    await this.process.stop();
  }

  closeWhenIdle(): void {
    this.#closesWhenIdle = true;
    if (this.#exchanges.size === 0 && this.isUsable) void this.close();
  }

  #cancel(id: number): void {
    const exchange = this.#exchanges.get(id);
    if (exchange) exchange.isStopping = true;
    this.process.send(lineOf({ method: "$/cancelRequest", params: { id } }));
  }

  #end(how: string): void {
    this.#ending ??= { message: `standin's process ${how}`, data: { kind: "crashed" } };
    const { message, data } = this.#ending;
    for (const { respond, run } of this.#exchanges.values()) {
      const more = run ? `. The run had begun to write, and record("${run}") shows how far it got` : "";
      respond({ error: { message: message + more, data: { ...data, run } } });
    }
    this.#exchanges.clear();
  }

  #take(message: Wire): void {
    const { id, method, params } = message;
    const exchange = this.#exchanges.get(method ? params.request : id);
    if (!method && id === OPENING_ID) {
      this.#ending ??= message.error;
    } else if (!method) {
      this.#exchanges.delete(id);
      exchange?.respond(message);
    } else if (method === "$/cancelRequest") {
      this.#jobs.get(params.id)?.abort();
    } else if (method === "mock_ended") {
      this.#setup.mocks.end(params.instance);
    } else if (method === "event" && exchange) {
      exchange.run = params.event.run ?? exchange.run;
      exchange.server.tell(params.event);
    } else if (id !== undefined) {
      void this.#answer(message, exchange);
    }
  }

  async #answer({ id, method, params }: Wire, exchange: Exchange | undefined): Promise<void> {
    const job = new AbortController();
    this.#jobs.set(id, job);
    try {
      const result = await this.#work(method, params, exchange, job.signal);
      this.process.send(lineOf({ id, result: encode(result) }));
    } catch (error) {
      this.process.send(lineOf({ id, error: failure(error) }));
    }
    this.#jobs.delete(id);
  }

  #work(method: string, params: Wire, exchange: Exchange | undefined, signal: AbortSignal): Promise<unknown> {
    if (method === "mock") {
      const { api, mocks } = this.#setup;
      const standIn = mocks.of(params.instance, params.name);
      return callWith(api[params.name]!, standIn, params.arguments.input, { idempotencyKey: undefined, user: undefined, signal });
    }
    if (!exchange || exchange.isStopping || !this.isUsable) throw new NotCalled();
    return exchange.server.serve(method, params, signal);
  }
}
