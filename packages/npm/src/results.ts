// What requests give, and what callbacks are given.

import { randomUUID } from "node:crypto";
import { chmod, realpath, rename, rm, stat, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";

import { Private } from "./private.js";
import type { Wire } from "./values.js";

/** A script, with its request and the types that it was written for. */
export class Script {
  readonly code: string;
  readonly hash: string;
  /** What looked wrong on the mock, and the model committed all the same. */
  readonly doubts: string[];
  readonly #given: Wire;

  constructor(given: Wire) {
    this.code = given.code;
    this.hash = given.hash;
    this.doubts = given.doubts;
    this.#given = given;
  }

  /** The whole file, which may have text that was hidden from the model. */
  get text(): string {
    return this.#given.text;
  }

  get request(): string | undefined {
    return this.#given.request ?? undefined;
  }

  /** Writes the file that `load` and `standin run` read, whole or not at all. */
  async save(path: string): Promise<void> {
    const old = await stat(path).catch(() => undefined);
    const target = old ? await realpath(path) : path;
    const draft = join(dirname(target), `.${randomUUID()}.tmp`);
    try {
      await writeFile(draft, this.text);
      if (old) await chmod(draft, old.mode);
      await rename(draft, target);
    } finally {
      await rm(draft, { force: true });
    }
  }
}

/** A call of one of the API's methods. */
export interface Call {
  method: string;
  args: unknown[];
}

export function calls(given: Wire): Call[] {
  return (given ?? []).map(({ method, args }: Call) => ({ method, args }));
}

/** Something that the checker found. An error stops the script, and a warning does not. */
export interface Diagnostic {
  severity: "error" | "warning";
  kind: string;
  message: string;
  line: number;
  column: number;
}

/** A word that a script looked for, and that the data does not have. */
export interface Unmatched {
  term: string;
  column: string | undefined;
  /** Up to 20 of the real values that it was compared with. */
  values: string[];
  counts: number[];
  hasMore: boolean;
}

export function unmatched({ term, column, values, counts, has_more }: Wire): Unmatched {
  return { term, column: column ? `${column.method}.${column.name}` : undefined, values, counts, hasMore: has_more };
}

/** Calls that wait for a decision. */
export interface Approval {
  calls: Call[];
  /** Says so if a run that failed half-way has made some of them already. */
  warnings: string[];
  /** Both, ready to be shown to a person. */
  text: string;
}

export interface Usage {
  turns: number;
  inputTokens: number;
  cachedTokens: number;
  outputTokens: number;
  seconds: number;
  cost: number | undefined;
}

export function usage({ turns, input_tokens, cached_tokens, output_tokens, seconds, cost }: Wire): Usage {
  const tokens = { inputTokens: input_tokens, cachedTokens: cached_tokens, outputTokens: output_tokens };
  return { turns, ...tokens, seconds, cost: cost ?? undefined };
}

/** A step of a request. It holds no real values. */
export type Event =
  | { type: "asking"; turn: number }
  | { type: "replied" }
  | { type: "examined"; tool: string; ok: boolean }
  | { type: "written"; usage: Usage }
  | { type: "started" }
  | { type: "recorded"; run: string }
  | { type: "calling"; method: string }
  | { type: "called"; method: string; ok: boolean; seconds: number }
  | { type: "finished"; ok: boolean; seconds: number };

/** A run on the mock. All of it is made up. */
export interface Rehearsal {
  value: unknown;
  logs: string[];
  warnings: string[];
  calls: Call[];
}

/** What a script gave on the real API. */
export class Run<Value = unknown> {
  readonly value: Private<Value>;
  readonly logs: Private<string[]>;
  /** Reasons to doubt the value. */
  readonly warnings: Private<string[]>;
  /** Its id in the journal. A run that only reads has none. */
  readonly id: string | undefined;
  readonly revision: number | undefined;
  /** The writes that it made. */
  readonly made: Private<Call[]>;
  /** In a dry run, the writes that it would have made. */
  readonly planned: Private<Call[]>;
  readonly unmatched: Private<Unmatched[]>;
  /** The rows that were read, and how each word was matched. */
  readonly evidence: Private<Record<string, unknown>>;

  constructor(given: Wire) {
    this.value = new Private(given.value);
    this.logs = new Private(given.logs);
    this.warnings = new Private(given.warnings);
    this.id = given.run ?? undefined;
    this.revision = given.revision ?? undefined;
    this.made = new Private(calls(given.made));
    this.planned = new Private(calls(given.planned));
    this.unmatched = new Private(given.unmatched.map(unmatched));
    this.evidence = new Private(given.evidence);
  }
}

/** A run, with the script that the model wrote for it. */
export class Answer<Value = unknown> extends Run<Value> {
  readonly type = "answer";
  readonly script: Script;
  readonly usage: Usage;
  /** With `inWords`, the value as the model has put it. */
  readonly words: Private<string | undefined>;

  constructor(given: Wire) {
    super(given);
    this.script = new Script(given.script);
    this.usage = usage(given.usage);
    this.words = new Private(given.words ?? undefined);
  }
}

/** A turn of a conversation in which the model spoke, and nothing was run. */
export interface Words {
  type: "words";
  text: string;
  warnings: string[];
}
