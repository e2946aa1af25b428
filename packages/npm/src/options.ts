// The options of a client and of a request. The engine checks their values.

import type { Api } from "./functions.js";
import type { Mock } from "./mocks.js";
import type { Model, TextModel } from "./models.js";
import type { Approval, Event, Script, Unmatched } from "./results.js";
import type { Schema } from "./schema.js";

type Texts = string | readonly string[];
type ByName<T> = Readonly<Record<string, T>>;

/** `true` makes the calls, "all" their methods' later calls too, `false` ends the run, and "later" pauses it. */
export type Decision = boolean | "all" | "later";
/** The stored values that a term stands for, `[]` if there are none, or `undefined` if unsure. */
export type Meaning = Texts | undefined;

export interface Listening {
  /** Cancels the request. */
  signal?: AbortSignal;
  onEvent?: (event: Event) => unknown;
}

/** Give them to the client for all its requests, or to one request. */
export interface RunOptions extends Listening {
  allowWrites?: boolean;
  dryRun?: boolean;
  onApproval?: (approval: Approval) => Decision | PromiseLike<Decision>;
  onUnmatched?: (unmatched: Unmatched) => Meaning | PromiseLike<Meaning>;
  /** Whose run it is. Only a request for the same user can approve, resume or undo it. */
  user?: string;
  /** Who the audit trail names as the approver. */
  by?: string;
}

/** The types of a script's `input` and of its value. */
export interface Signature<Value = unknown> {
  inputSchema?: Schema;
  outputSchema?: Schema<unknown, Value>;
}

export interface AskOptions<Value = unknown> extends RunOptions, Signature<Value> {
  /** The script gets it as `input`. The model sees only its type. */
  input?: unknown;
}

export interface CallOptions<Value = unknown> extends RunOptions {
  outputSchema?: Schema<unknown, Value>;
}

export interface Brief extends Signature {
  /** Made-up inputs, each with the value that it must give. Of one that is held out, the model is told only that it fails. */
  examples?: readonly { input: unknown; output: unknown; heldOut?: boolean }[];
  revise?: Script | string;
}

export const LISTENING = ["signal", "onEvent"];
export const RUN_OPTIONS = [...LISTENING, "allowWrites", "dryRun", "onApproval", "onUnmatched", "user", "by"];
export const SIGNATURE = ["inputSchema", "outputSchema"];
export const BRIEF = [...SIGNATURE, "examples", "revise"];

/** A misspelt `dryRun` must not be ignored. */
export function expectOnly(options: object, names: string[]): void {
  const unknown = Object.keys(options).find((name) => !names.includes(name));
  if (unknown) throw new TypeError(`there is no option "${unknown}" here; there are ${names.join(", ")}`);
}

/** All but the first three and the last three are the command's flags, which `standin ask --help` describes. */
export interface Options<A extends Api = Api> extends Omit<RunOptions, "signal"> {
  api?: A;
  /** As a function, it is called for each test, so that none sees what another wrote. */
  mock?: NoInfer<Mock<A> | (() => Mock<A>)>;
  /** By default it comes from the environment. */
  model?: string | Model | TextModel;

  /** Paths, or an object from a table's name to its path or its rows. */
  data?: Texts | ByName<string | readonly object[]>;
  reveal?: Texts;
  openapi?: string;
  baseUrl?: string;
  mcp?: Texts;
  mcpEnv?: Texts | ByName<string>;
  header?: ByName<string>;
  include?: Texts;
  exclude?: Texts;
  readOnly?: boolean;
  reads?: Texts;
  shapes?: string;
  spec?: Texts;
  guide?: Texts;
  skills?: Texts;
  functions?: Texts;
  context?: Texts;
  helpers?: Texts;
  apiName?: string;
  config?: string;
  encoding?: string | ByName<string>;
  delimiter?: string | ByName<string>;
  decimal?: string | ByName<string>;
  dates?: string | ByName<string>;
  headerRow?: number | ByName<number>;

  maxTurns?: number;
  agreement?: number;
  modelOptions?: ByName<unknown>;
  modelHeader?: ByName<string>;
  modelApi?: "chat" | "responses";
  modelTimeout?: number;
  modelRetries?: number;
  noTools?: boolean;
  contextBudget?: number;
  typesBudget?: number;
  prices?: string;
  hide?: Texts;
  sendIdentifiers?: boolean;
  hideMockOutput?: boolean;
  prompts?: string;
  showPrompts?: string;
  shareResults?: boolean;
  inWords?: boolean;
  repair?: number;

  /** In seconds. */
  timeout?: number;
  memory?: number;
  maxCalls?: number;
  concurrency?: number;
  maxInFlight?: number;
  stack?: number;
  maxScript?: number;
  maxDepth?: number;
  maxLogs?: number;
  maxResult?: number;
  timezone?: string;
  isolation?: "thread" | "process";
  worker?: string;
  workerEnv?: Texts;
  strict?: boolean;
  checker?: "builtin" | "tsc";
  cacheReads?: boolean;
  means?: ByName<Texts>;
  glossary?: string;

  journal?: string;
  identity?: string;
  allowRepeats?: boolean;
}
