// What each schema library must be told, so that its JSON Schema is true of the values that cross.

export type JsonSchema = Record<string, unknown>;
/** A schema's input comes from JSON, and its output goes to JSON. */
export type Side = "input" | "output";

const DATE = { type: "string", format: "date-time" };

interface ZodVisit {
  zodSchema: { _zod: { def: { type: string; coerce?: boolean; entries?: Record<string, unknown> } } };
  jsonSchema: JsonSchema;
}

const ZOD_REFUSALS: Record<string, string> = {
  map: "use z.record() in place of z.map()",
  set: "use z.array() in place of z.set()",
  transform: "the type of a transform's result is not known; add .pipe() with its schema",
};

function mendZod({ zodSchema, jsonSchema }: ZodVisit, side: Side): void {
  const { type, coerce, entries } = zodSchema._zod.def;
  if (ZOD_REFUSALS[type]) throw new Error(ZOD_REFUSALS[type]);
  if (type === "date" || type === "bigint") {
    if (side === "input" && !coerce) throw new Error(`JSON has no ${type}; use z.coerce.${type}()`);
    Object.assign(jsonSchema, type === "date" ? DATE : { type: "integer" });
  }
  if (entries && !jsonSchema.description) {
    // A numeric enum of TypeScript also maps each number back to its name.
    const named = Object.entries(entries).filter(([, value]) => (jsonSchema.enum as unknown[])?.includes(value));
    if (named.some(([name, value]) => name.toLowerCase() !== String(value).toLowerCase())) {
      jsonSchema.description = named.map(([name, value]) => `${JSON.stringify(value)} is ${name}`).join(", ");
    }
  }
  shorten(jsonSchema);
}

/** zod's bounds of an integer, and its long patterns for formats, would fill the prompt. */
function shorten(schema: JsonSchema): void {
  if (schema.minimum === Number.MIN_SAFE_INTEGER) delete schema.minimum;
  if (schema.maximum === Number.MAX_SAFE_INTEGER) delete schema.maximum;
  if (typeof schema.pattern !== "string") return;
  if (schema.format === "date-time") {
    const pattern = new RegExp(schema.pattern);
    const takes = (zone: string) => ["00", "00:00", "00:00.000"].some((it) => pattern.test(`2025-01-02T03:${it}${zone}`));
    delete schema.pattern;
    if (takes("")) schema.format = "partial-date-time";
    else if (!takes("+01:00")) schema.pattern = "Z$";
  } else if (["date", "email", "uuid"].includes(String(schema.format))) {
    delete schema.pattern;
  }
}

interface ValibotVisit {
  valibotSchema?: { type: string };
  valibotAction?: { kind: string; type: string };
  jsonSchema: JsonSchema;
}

function keepsItsType({ valibotAction, jsonSchema }: ValibotVisit): JsonSchema | undefined {
  const isTidying = /^(trim|to_(lower|upper)_case|normalize|brand|readonly)/.test(valibotAction?.type ?? "");
  return valibotAction?.kind === "validation" || isTidying ? jsonSchema : undefined;
}

function refuseDate(): never {
  throw new Error('JSON has no Date; use "string.date.iso.parse"');
}

export function libraryOptions(vendor: string, side: Side): Record<string, unknown> | undefined {
  const date = side === "output" ? () => DATE : undefined;
  switch (vendor) {
    case "zod":
      return { unrepresentable: "any", override: (visit: ZodVisit) => mendZod(visit, side) };
    case "arktype":
      return { fallback: { predicate: ({ base }: { base: unknown }) => base, date: date ?? refuseDate } };
    case "valibot":
      return {
        overrideSchema: ({ valibotSchema }: ValibotVisit) => (valibotSchema?.type === "date" ? date?.() : undefined),
        overrideAction: keepsItsType,
      };
    default:
      return undefined;
  }
}
