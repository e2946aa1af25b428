// The parts of Standard Schema and Standard JSON Schema that standin uses.

import { type JsonSchema, type Side, libraryOptions } from "./libraries.js";

interface Converting {
  readonly target: "draft-2020-12";
  readonly libraryOptions?: Record<string, unknown> | undefined;
}

interface Issue {
  readonly message: string;
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined;
}

type Validated<T> = { readonly value: T; readonly issues?: undefined } | { readonly issues: readonly Issue[] };

/** A schema of zod, ArkType, Valibot or any other library that yields JSON Schema. */
export interface Schema<Input = unknown, Output = Input> {
  readonly "~standard": {
    readonly vendor: string;
    readonly types?: { readonly input: Input; readonly output: Output } | undefined;
    readonly validate: (value: unknown) => Validated<Output> | Promise<Validated<Output>>;
    readonly jsonSchema: {
      readonly input: (options: Converting) => JsonSchema;
      readonly output: (options: Converting) => JsonSchema;
    };
  };
}

/** What a schema takes. */
export type Taken<S extends Schema> = NonNullable<S["~standard"]["types"]>["input"];
/** What it gives. */
export type Given<S extends Schema> = NonNullable<S["~standard"]["types"]>["output"];

/** `owner` names it in an error. */
export function jsonSchemaOf(schema: Schema, side: Side, owner: string): JsonSchema {
  const standard = schema?.["~standard"];
  if (!standard?.jsonSchema) {
    throw new TypeError(
      `${owner} is no schema that yields JSON Schema. Use zod 4.2 or later, ArkType, or Valibot's toStandardJsonSchema`,
    );
  }
  try {
    return standard.jsonSchema[side]({ target: "draft-2020-12", libraryOptions: libraryOptions(standard.vendor, side) });
  } catch (error) {
    throw new TypeError(`${owner} has no JSON Schema: ${(error as Error).message}`, { cause: error });
  }
}

export type Parsed = { value: unknown; problem?: undefined } | { problem: string };

/** `name` starts each path in the problem. */
export async function parse(schema: Schema, value: unknown, name: string): Promise<Parsed> {
  const validated = await schema["~standard"].validate(value);
  if (!validated.issues) return { value: validated.value };
  const worded = Array.from(validated.issues, ({ path = [], message }) => {
    const keys = Array.from(path, (step) => String(typeof step === "object" ? step.key : step));
    return `${[name, ...keys].join(".")}: ${message}`;
  });
  return { problem: worded.slice(0, 5).join("; ") };
}
