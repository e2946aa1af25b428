// The user's functions: marking them, and declaring them to the engine.

import { type Given, type Schema, type Taken, jsonSchemaOf, parse } from "./schema.js";
import { Unsendable } from "./values.js";

export interface CallContext {
  /** In a write: a key that is this write's alone, and is the same if it is sent again. */
  readonly idempotencyKey: string | undefined;
  /** The `user` whose run it is. */
  readonly user: string | undefined;
  /** Aborted when nobody waits for a read any more. */
  readonly signal: AbortSignal;
}

type InputOf<I> = I extends Schema ? Given<I> : undefined;
type Frozen<T> = unknown extends T ? unknown : T extends Date ? T : { readonly [Key in keyof T]: Frozen<T[Key]> };
type ResultOf<O> = O extends Schema ? Frozen<Taken<O>> : unknown;

/** `R` is inferred by itself, or else the "S" of `() => "S"` would be any string, and fit no enum. */
export interface ReadDefinition<I extends Schema | undefined, O extends Schema | undefined, R> {
  /** What the model is told about it. */
  description?: string;
  /** Its one argument. Leave it out if there is none. */
  input?: I;
  output: O;
  /** Says that it sends its argument to another party, such as a search engine. */
  remote?: boolean;
  run: (input: InputOf<I>, context: CallContext) => R | PromiseLike<R>;
}

export interface WriteDefinition<I extends Schema | undefined, O extends Schema | undefined, R>
  extends Omit<ReadDefinition<I, O, R>, "output"> {
  /** Without it, the script gets nothing back. */
  output?: O;
  /** Has it wait even under `allowWrites`. */
  approval?: boolean;
  /** TypeScript that reverses a call, over `api`, the call's `args` and its `result`. */
  undo?: string;
}

export interface ApiFunction<I extends Schema | undefined = any, O extends Schema | undefined = any>
  extends WriteDefinition<I, O, ResultOf<O>> {
  readonly effect: "read" | "write";
}

export type Api = Record<string, ApiFunction>;

/** A function that changes nothing. */
export function read<O extends Schema, const R extends ResultOf<O>, I extends Schema | undefined = undefined>(
  definition: ReadDefinition<I, O, R>,
): ApiFunction<I, O> {
  return { ...definition, effect: "read" };
}

/** A function that changes something. */
export function write<
  I extends Schema | undefined = undefined,
  O extends Schema | undefined = undefined,
  const R extends ResultOf<O> = ResultOf<O>,
>(definition: WriteDefinition<I, O, R>): ApiFunction<I, O> {
  return { ...definition, effect: "write" };
}

const READ_FIELDS = ["effect", "description", "input", "output", "remote", "run"];
const FIELDS = { read: READ_FIELDS, write: [...READ_FIELDS, "approval", "undo"] };

export function declaration(name: string, declared: ApiFunction, hasMock: boolean): object {
  const { effect, description, input, output, remote, approval, undo, run } = declared ?? {};
  if (!FIELDS[effect] || typeof run !== "function") {
    throw new TypeError(`api.${name} must be read({ output, run }) or write({ input, run })`);
  }
  // A misspelt `approval` would protect nothing.
  const unknown = Object.keys(declared).find((field) => !FIELDS[effect].includes(field));
  if (unknown) throw new TypeError(`api.${name} has \`${unknown}\`, which a ${effect} cannot have`);
  const givesNothing = !output && effect === "write";
  const schema = input && jsonSchemaOf(input, "input", `the \`input\` of api.${name}`);
  return {
    name,
    doc: description,
    effect: approval ? "write_with_approval" : effect,
    params: schema ? [{ name: "input", schema, optional: mayBeLeftOut(input, schema) }] : [],
    result: givesNothing ? { type: "null" } : resultOf(output, `the \`output\` of api.${name}`),
    undo,
    remote,
    has_mock: hasMock,
  };
}

/** JSON Schema cannot say that a whole value is optional. `undefined` crosses as null. */
function resultOf(output: Schema, owner: string): object {
  const json = jsonSchemaOf(output, "output", owner);
  return takesUndefined(output) && !("default" in json) ? { ...json, nullable: true } : json;
}

/** As an optional value can, or an object that needs no field. */
function mayBeLeftOut(input: Schema, json: Record<string, unknown>): boolean {
  return takesUndefined(input) || (json.type === "object" && !(json.required as unknown[] | undefined)?.length);
}

function takesUndefined(schema: Schema): boolean {
  const validated = schema["~standard"].validate(undefined);
  if (validated instanceof Promise) validated.catch(() => {});
  return !(validated instanceof Promise) && !validated.issues;
}

export class WrongArgument extends Error {}

/** `run` is the function's own, or its mock's. */
export async function callWith(
  { input, output }: ApiFunction,
  run: ApiFunction["run"],
  argument: unknown,
  context: CallContext,
): Promise<unknown> {
  let parsed = input && (await parse(input, argument, "input"));
  if (parsed?.problem && argument === undefined) parsed = await parse(input, {}, "input");
  if (parsed?.problem) throw new WrongArgument(parsed.problem);
  const result = await run(parsed?.value, context);
  if (!output) return null;
  const given = await parse(output, result, "result");
  // As it is, it would lack the schema's transforms, and have the fields that the schema strips.
  if (given.problem !== undefined) throw new Unsendable(`breaks its schema: ${given.problem}`);
  return given.value;
}
