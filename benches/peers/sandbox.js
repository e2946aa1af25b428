// The work of speed/sandbox.rs in aimyapi, which neither checks types nor validates arguments.
import { equal } from "node:assert/strict";
import { getQuickJS } from "quickjs-emscripten";
import { compare, median, own } from "./measure.js";

const CALLS = 10_000;
const rows = () => Array.from({ length: 10_000 }, (_, id) => ({ id, name: `name ${id}`, region: `region ${id % 20}`, price: id + 0.5, paid: id % 2 === 0 }));
/** @type {(a: number, b: number) => number} */
const add = (a, b) => a + b;
/** @type {(a: number, b: number) => Promise<number>} */
const addLater = async (a, b) => a + b;
/** @param {string} call */
const calls = (call) => `let n = 0; for (let i = 0; i < ${CALLS}; i++) n = ${call}(n, 1); api.done(n);`;

export async function sandbox() {
  // It makes a model's client when it is loaded, and nothing here uses that.
  process.env.OPENAI_API_KEY = "unused";
  const [{ AIMyAPI }, engine, ours] = [await import("aimyapi"), await getQuickJS(), await own("sandbox")];
  /** Its own `runCode` looks for the end only every 100 ms, so the script says when it is done. @param {string} code */
  async function evaluate(code) {
    /** @type {(value: unknown) => void} */
    let done = () => {};
    const value = new Promise((resolve) => (done = resolve));
    const api = { add, addLater, rows, done };
    const { vm, runCode } = await /** @type {Function} */ (AIMyAPI.createSandbox)(engine, {}, { api: { value: api, whitelist: Object.keys(api) } });
    runCode(`(async () => { ${code} })();`);
    equal(await value, 10_000);
    await new Promise(setImmediate);
    vm.dispose();
  }
  for (const [key, work, code, times] of /** @type {const} */ ([
    ["start", "start a sandbox and run a trivial script", "const n: number = 10000; api.done(n);", 1],
    ["call", "one validated synchronous call", calls("api.add"), CALLS],
    ["await", "one validated awaited call", calls("await api.addLater"), CALLS],
    ["rows", "return 10,000 rows", "api.done(api.rows().length);", 1],
  ])) {
    compare(work, ours[key], ["aimyapi", (await median(() => evaluate(code))) / times], ours[`${key} floor`]);
  }
}
