// The parts of Standard Schema and Standard JSON Schema that standin uses.

type JsonSchema = Record<string, unknown>;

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

interface ZodVisit {
  zodSchema: { _zod: { def: { type: string } } };
  jsonSchema: JsonSchema;
}

const DATE = { type: "string", format: "date-time" };
const ZOD_TYPES: Record<string, JsonSchema> = { date: DATE, bigint: { type: "integer" } };

/** JSON Schema has no `Date`, and a `Date` crosses as text. */
const LIBRARY_OPTIONS: Record<string, Record<string, unknown>> = {
  zod: {
    unrepresentable: "any",
    override: ({ zodSchema, jsonSchema }: ZodVisit) => {
      Object.assign(jsonSchema, ZOD_TYPES[zodSchema._zod.def.type]);
    },
  },
  arktype: { fallback: { date: () => DATE, predicate: ({ base }: { base: unknown }) => base } },
};

/** `owner` names it in an error. */
export function jsonSchemaOf(schema: Schema, side: "input" | "output", owner: string): JsonSchema {
  const standard = schema?.["~standard"];
  if (!standard?.jsonSchema) {
    throw new TypeError(
      `${owner} is no schema that yields JSON Schema. Use zod 4.2 or later, ArkType, or Valibot's toStandardJsonSchema`,
    );
  }
  try {
    const libraryOptions = LIBRARY_OPTIONS[standard.vendor];
    const json = standard.jsonSchema[side]({ target: "draft-2020-12", libraryOptions });
    return JSON.parse(JSON.stringify(json, tidied));
  } catch (error) {
    throw new TypeError(`${owner} has no JSON Schema: ${error}`, { cause: error });
  }
}

/** A default that is no number or boolean could be a secret. zod's own bounds and patterns only lengthen the prompt. */
function tidied(this: JsonSchema, keyword: string, value: unknown): unknown {
  const isSchema = ["type", "$ref", "anyOf", "oneOf", "enum"].some(
    (it) => typeof this[it] === "string" || Array.isArray(this[it]),
  );
  const isSecret = keyword === "default" && (typeof value === "string" || (isSchema && typeof value === "object"));
  const isNoBound = /^m..imum$/.test(keyword) && Math.abs(Number(value)) === Number.MAX_SAFE_INTEGER;
  const repeatsFormat = keyword === "pattern" && ["date", "date-time", "email", "uuid"].includes(String(this.format));
  return isSecret || isNoBound || repeatsFormat ? undefined : value;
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
