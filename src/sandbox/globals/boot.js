// Runs before every script, so it only sets traps: each global is built at its first use.

/** The module that gives each global. */
const LAZY = {
  console: "console",
  setTimeout: "timers",
  setInterval: "timers",
  clearTimeout: "timers",
  clearInterval: "timers",
  structuredClone: "clone",
  URL: "url",
  URLSearchParams: "url",
  TextEncoder: "encoding",
  TextDecoder: "encoding",
  atob: "encoding",
  btoa: "encoding",
  crypto: "ambient",
  performance: "ambient",
};

/** @param {Host} host */
export default function (host) {
  const { defineProperty } = Object;
  /** @type {Record<string, unknown>} */
  const globals = globalThis;
  for (const [name, module] of Object.entries(LAZY)) {
    /** @param {unknown} value */
    const set = (value) => {
      defineProperty(globals, name, { value, writable: true, configurable: true });
    };
    const get = () => (set(host.load(module)[name]), globals[name]);
    defineProperty(globals, name, { get, set, configurable: true });
  }
  Math.random = host.random;
  delete globals.eval;
  delete globals.Atomics;
  delete globals.SharedArrayBuffer;
}
