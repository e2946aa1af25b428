// The API of the other examples.
import { read } from "standin";
import { z } from "zod";

export const orders = read({
  description: "The orders of a year.",
  input: z.object({ year: z.int() }),
  output: z.array(z.object({ customer: z.string(), total: z.number() })),
  run: ({ year }) => (year === 2025 ? [{ customer: "Ada", total: 42 }, { customer: "Grace", total: 17.5 }] : []),
});
