// The user's code that one request runs, and what becomes of its errors.

import { AsyncLocalStorage } from "node:async_hooks";

import type { Server } from "./connection.js";
import { StandinError, warn } from "./errors.js";
import { callWith } from "./functions.js";
import type { RunOptions } from "./options.js";
import { calls, unmatched, usage } from "./results.js";
import type { Setup } from "./setup.js";
import type { Wire } from "./values.js";

class WrongAnswer extends TypeError {}

/** Only a plain yes approves. A text such as "no" is truthy. */
function decision(given: unknown): string {
  if (typeof given === "boolean") return given ? "approve" : "deny";
  if (given === "all" || given === "later") return given;
  throw new WrongAnswer('it must return true, false, "all" or "later"');
}

function meaning(given: unknown): unknown {
  const values = typeof given === "string" ? [given] : (given ?? null);
  if (values === null || (Array.isArray(values) && values.every((it) => typeof it === "string"))) return values;
  throw new WrongAnswer("it must return a string, a list of strings, or undefined");
}

export class Callbacks implements Server {
  readonly #setup: Setup;
  readonly #options: RunOptions;
  /** The last error of each kind of job. */
  readonly #errors = new Map<string, unknown>();
  /** Otherwise each request's functions would see the AsyncLocalStorage of the first, such as its tenant. */
  readonly #inContext = AsyncLocalStorage.snapshot();

  constructor(setup: Setup, options: RunOptions) {
    this.#setup = setup;
    this.#options = options;
  }

  params(): object {
    const { allowWrites, dryRun, user, by, onApproval, onUnmatched, onEvent } = this.#options;
    const listens = { on_approval: !!onApproval, on_unmatched: !!onUnmatched, on_event: !!onEvent };
    return { allow_writes: allowWrites, dry_run: dryRun, user, by, ...listens };
  }

  async serve(method: string, params: Wire, signal: AbortSignal): Promise<unknown> {
    try {
      return await this.#inContext(() => this.#work(method, params, signal));
    } catch (error) {
      this.#errors.set(method, error);
      throw error;
    }
  }

  async #work(method: string, params: Wire, signal: AbortSignal): Promise<unknown> {
    if (method === "function") {
      const declared = this.#setup.api[params.name]!;
      const context = { idempotencyKey: params.idempotency_key ?? undefined, user: params.user ?? undefined, signal };
      return callWith(declared, declared.run, params.arguments.input, context);
    }
    if (method === "model") return this.#setup.model?.send(params.body, signal);
    if (method === "unmatched") return meaning(await this.#options.onUnmatched?.(unmatched(params.term)));
    const approval = { calls: calls(params.calls), warnings: params.warnings, text: params.text };
    return decision(await this.#options.onApproval?.(approval));
  }

  /** A listener that fails must not stop a run between two writes. */
  tell(event: Wire): void {
    const listen = async () => this.#options.onEvent?.(event.usage ? { ...event, usage: usage(event.usage) } : event);
    this.#inContext(listen).catch((error: unknown) => warn(`onEvent has failed: ${error}`));
  }

  outcome({ result, error }: Wire): Wire {
    const failed = ["approval", "unmatched"].find((it) => this.#errors.has(it));
    if (!error && (!failed || result.made.length > 0)) return result;
    let message = error?.message;
    const fields = error?.data ?? { ...result, kind: "config" };
    const thrown = this.#errors.get(failed ?? "function");
    if (failed && (!error || fields.kind === "paused")) {
      const why = thrown instanceof WrongAnswer ? thrown.message : "see `thrown`";
      message = `${failed === "approval" ? "onApproval" : "onUnmatched"} has failed${error ? `, so run ${fields.run} waits` : ""}: ${why}`;
    }
    const cause = fields.kind === "cancelled" ? this.#options.signal?.reason : this.#errors.get("model");
    throw new StandinError(message, { ...fields, cause, thrown });
  }
}
