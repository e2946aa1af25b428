// The work of speed/function.rs in GoRules ZEN, as a decision with one JavaScript node.
import { equal } from "node:assert/strict";
import { ZenEngine } from "@gorules/zen-engine";
import { compare, median, own } from "./measure.js";

const BATCH = 4000;
const AT_ONCE = 16;
const ORDER = { cents: 5000, country: "DE" };
const FEE = 'export const handler = async (input) => ({ fee: Math.max(30, Math.round(input.cents * (input.country === "DE" ? 0.02 : 0.03))) });';
const EXACT_FEE = `import Big from "big.js";
export const handler = async (input) => ({ fee: Math.max(30, new Big(input.cents).times(input.country === "DE" ? "0.02" : "0.03").round().toNumber()) });`;

/** @param {string} source */
function decision(source) {
  const position = { x: 0, y: 0 };
  const made = new ZenEngine().createDecision({
    nodes: [
      { id: "in", type: "inputNode", name: "in", position },
      { id: "fee", type: "functionNode", name: "fee", position, content: { source } },
      { id: "out", type: "outputNode", name: "out", position },
    ],
    edges: [
      { id: "a", sourceId: "in", targetId: "fee" },
      { id: "b", sourceId: "fee", targetId: "out" },
    ],
  });
  return async () => equal((await made.evaluate(ORDER)).result.fee, 100);
}

export async function functions() {
  const ours = await own("function");
  for (const [name, source] of [["function", FEE], ["function with Decimal", EXACT_FEE]]) {
    const call = decision(source);
    compare(`${name}: one call`, ours[`${name}: one call`], ["ZEN", await median(call)]);
    const start = performance.now();
    const inTurn = async () => {
      for (let done = 0; done < BATCH / AT_ONCE; done++) await call();
    };
    await Promise.all(Array.from({ length: AT_ONCE }, inTurn));
    const each = (performance.now() - start) / 1000 / BATCH;
    compare(`${name}: each call of a batch`, ours[`${name}: each call of a batch`], ["ZEN", each]);
  }
  for (const name of ["function: one read of a shared API", "function: one read of each user's own API"]) compare(name, ours[name]);
}
