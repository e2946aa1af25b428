// What must compile, and what must not. It is never run.
import { toStandardJsonSchema } from "@valibot/to-json-schema";
import { type } from "arktype";
import { Standin, read, write } from "standin";
import * as v from "valibot";
import { z } from "zod";

const api = {
  zod: read({ input: z.object({ n: z.number().default(1) }), output: z.string(), run: ({ n }) => n.toFixed() }),
  ark: read({ input: type({ n: "number" }), output: type("string"), run: async ({ n }) => n.toFixed() }),
  valibot: write({ input: toStandardJsonSchema(v.object({ n: v.number() })), run: ({ n }) => n.toFixed() }),
  enums: read({ output: z.array(z.object({ size: z.enum(["S", "M"]) })), run: async () => [{ size: "S" }] }),
};
// @ts-expect-error: the result is not the output
read({ output: z.string(), run: () => 1 });
// @ts-expect-error: a read needs an output
read({ run: () => 1 });
// @ts-expect-error: the mock's result is not the output
void new Standin({ api, mock: { zod: () => 1 } });

await using client = new Standin({ api, mock: () => ({ zod: ({ n }) => n.toFixed() }) });
(await client.ask("?", { outputSchema: z.array(z.string()) })).value.expose().join();
// @ts-expect-error: a value with no schema is unknown
(await client.ask("?")).value.expose().join();
