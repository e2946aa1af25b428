// How requests and functions fail.

import { Private } from "./private.js";
import { type Call, type Diagnostic, type Unmatched, calls, unmatched } from "./results.js";
import type { Wire } from "./values.js";

export type ErrorKind =
  | "syntax" | "type" | "exception" | "argument" | "api" | "value" | "limit" | "drift" | "denied"
  | "paused" | "unknown_outcome" | "model" | "source" | "config" | "cancelled" | "crashed";

/** A request has failed. What it prints holds no real data, and `details` has the rest. */
export class StandinError extends Error {
  override readonly name = "StandinError";
  readonly kind: ErrorKind;
  /** The whole message. */
  readonly details: Private<string>;
  /** The last error that one of your functions threw in this request. */
  readonly thrown: Private<unknown>;
  /** That of the `ApiError` which the script did not catch. */
  readonly code: string | undefined;
  readonly reason: string | undefined;
  readonly line: number | undefined;
  readonly diagnostics: Diagnostic[];
  /** The run's id, if it is in the journal. */
  readonly run: string | undefined;
  readonly revision: number | undefined;
  /** The calls that a paused run waits with. */
  readonly waiting: Private<Call[]>;
  /** The writes that the run had made. */
  readonly made: Private<Call[]>;
  readonly logs: Private<string[]>;
  readonly warnings: Private<string[]>;
  readonly unmatched: Private<Unmatched[]>;
  /** What the model said in place of a script, which may be a question. */
  readonly words: Private<string | undefined>;
  /** The last script of a model that committed none. */
  readonly draft: Private<string | undefined>;

  constructor(message: string, given: Wire = {}) {
    super(message, given.cause === undefined ? {} : { cause: given.cause });
    this.kind = given.kind ?? "config";
    this.details = new Private(given.details ?? message);
    this.thrown = new Private(given.thrown);
    this.code = given.code ?? undefined;
    this.reason = given.reason ?? undefined;
    this.line = given.line ?? undefined;
    this.diagnostics = given.diagnostics ?? [];
    this.run = given.run ?? undefined;
    this.revision = given.revision ?? undefined;
    this.waiting = new Private(calls(given.waiting));
    this.made = new Private(calls(given.made));
    this.logs = new Private(given.logs ?? []);
    this.warnings = new Private(given.warnings ?? []);
    this.unmatched = new Private((given.unmatched ?? []).map(unmatched));
    this.words = new Private(given.words ?? undefined);
    this.draft = new Private(given.draft ?? undefined);
  }
}

/**
 * Throw it in a function to refuse a call. The script sees the code and the message.
 *
 * From a write, it says that nothing has changed.
 */
export class ApiError extends Error {
  override readonly name = "ApiError";
  readonly code: string;

  constructor(code: string, message: string) {
    super(message);
    this.code = code;
  }
}

/** The message never quotes real data. */
export function warn(message: string): void {
  process.emitWarning(message, "StandinWarning");
}
