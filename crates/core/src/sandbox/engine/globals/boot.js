// Sets traps, so that each global is built at its first use. It runs once for many scripts, before `host` has any native.

/** The module that gives each global. */
const LAZY = {
  Date: "date/date",
  Decimal: "decimal/decimal",
  Intl: "intl/intl",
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
  means: "meaning",
};

/** @param {Host} host */
export default function (host) {
  const { defineProperty } = Object;
  /** @type {Record<string, unknown>} */
  const globals = globalThis;
  host.Date = Date;
  for (const [name, module] of Object.entries(LAZY)) {
    /** @param {unknown} value */
    const set = (value) => {
      defineProperty(globals, name, { value, writable: true, configurable: true });
    };
    const get = () => (set(host.load(module)[name]), globals[name]);
    defineProperty(globals, name, { get, set, configurable: true });
  }
  /** The engine's own methods ignore their locale and options. */
  const localised = (/** @type {string} */ name) => {
    /** @type {Function | undefined} */
    let method;
    /** @type {(this: unknown, first?: unknown, second?: unknown, third?: unknown) => any} */
    return function (first, second, third) {
      return (method ??= host.load("intl/methods")[name])(this, first, second, third);
    };
  };
  Number.prototype.toLocaleString = localised("number");
  defineProperty(BigInt.prototype, "toLocaleString", { value: localised("bigint"), writable: true, configurable: true });
  Array.prototype.toLocaleString = Object.getPrototypeOf(Int8Array).prototype.toLocaleString = localised("list");
  String.prototype.localeCompare = localised("compare");
  String.prototype.toLocaleUpperCase = localised("upper");
  String.prototype.toLocaleLowerCase = localised("lower");
  /** A script cannot tell a table's rows from another array. @type {(this: unknown[], options: unknown) => unknown[]} */
  const summarize = function (options) {
    return host.load("summarize").ofArray(this, options);
  };
  // oxlint-disable-next-line no-extend-native
  defineProperty(Array.prototype, "summarize", { value: summarize, writable: true, configurable: true });
  defineProperty(globals, Symbol.for("standin.watch"), {
    value: (/** @type {string} */ vocabulary) => host.load("meaning").watch(vocabulary),
  });
  defineProperty(globals, Symbol.for("standin.spread"), { value: () => host.load("spread") });
  delete globals.eval;
  delete globals.Atomics;
  delete globals.SharedArrayBuffer;
}
