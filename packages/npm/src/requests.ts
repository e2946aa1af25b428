// Sends a client's requests, and starts its engine when there is none.

import { Callbacks } from "./callbacks.js";
import { Connection } from "./connection.js";
import { StandinError, warn } from "./errors.js";
import type { AskOptions, Brief, Options, RunOptions } from "./options.js";
import { Script } from "./results.js";
import { type Schema, jsonSchemaOf, parse } from "./schema.js";
import { Setup } from "./setup.js";
import { Unsendable, type Wire, encode } from "./values.js";

/** A client that is dropped without being closed leaves no process. */
const dropped = new FinalizationRegistry<Connection>((connection) => connection.closeWhenIdle());

export class Requests {
  readonly #setup: Setup;
  #connection: Connection | undefined;
  #isClosed = false;

  constructor(options: Options) {
    this.#setup = new Setup(options);
  }

  get pid(): number | undefined {
    return this.#connection?.isUsable ? this.#connection.process.pid : undefined;
  }

  /** With no `options`, those of the client do not apply either. `onResponse` sees errors too. */
  async send(method: string, params: object, options?: RunOptions, onResponse?: (fields: Wire) => void): Promise<Wire> {
    const given = Object.entries(options ?? {}).filter(([, value]) => value !== undefined);
    // Whoever gives one request an approver means it to be asked.
    const defaults = options?.onApproval ? { ...this.#setup.defaults, allowWrites: false } : this.#setup.defaults;
    const callbacks = new Callbacks(this.#setup, options ? { ...defaults, ...Object.fromEntries(given) } : {});
    if (options?.signal?.aborted) {
      throw new StandinError("the request was cancelled", { kind: "cancelled", cause: options.signal.reason });
    }
    let response: Wire;
    try {
      const all = encode({ ...params, ...callbacks.params() });
      response = await this.#connect().request(method, all, callbacks, options?.signal);
    } catch (error) {
      if (!(error instanceof Unsendable)) throw error;
      throw new StandinError(`the request ${error.message}`, { kind: "value", details: `the request ${error.describe()}` });
    }
    onResponse?.(response.error?.data ?? response.result);
    return callbacks.outcome(response);
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#connection?.close();
  }

  /** After a crash it starts another engine. No request is ever sent twice. */
  #connect(): Connection {
    if (this.#isClosed) throw new StandinError("the client is closed; make another");
    if (!this.#connection?.isUsable) {
      dropped.unregister(this);
      this.#connection = new Connection(this.#setup);
      dropped.register(this, this.#connection, this);
    }
    return this.#connection;
  }
}

export function textOf(script: Script | string): string {
  if (script instanceof Script) return script.text;
  if (typeof script === "string") return script;
  throw new TypeError("give a Script or its code; to read a file, await load() first");
}

export function briefOf(request: string, options: AskOptions & Brief): object {
  const { input, inputSchema, outputSchema, examples, revise } = options;
  return {
    request,
    input,
    // The script gets what the first schema gives, and gives what the second takes.
    input_schema: inputSchema && jsonSchemaOf(inputSchema, "output", "`inputSchema`"),
    output_schema: outputSchema && jsonSchemaOf(outputSchema, "input", "`outputSchema`"),
    examples: examples?.map(({ heldOut, ...example }) => ({ ...example, held_out: heldOut })),
    revise: revise && textOf(revise),
  };
}

/** Parses a run's value. A program that reads only that would never learn that it may be wrong, so this warns too. */
export async function settled(result: Wire, schema?: Schema, way = "its .warnings.expose()"): Promise<Wire> {
  const count = result.warnings.length;
  if (count > 0) warn(`the run has ${count} warning(s), so its value may be wrong; read ${way}`);
  if (!schema) return result;
  const parsed = await parse(schema, result.value, "value");
  if (parsed.problem === undefined) return { ...result, value: parsed.value };
  throw new StandinError("the value does not fit `outputSchema`", { ...result, kind: "value", details: parsed.problem });
}
