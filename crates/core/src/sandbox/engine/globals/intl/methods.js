// The `toLocale…` methods of everything but `Date`, and `localeCompare`. Each is given its `this`.

/** @typedef {(self: any, first: any, second: any, third: any) => unknown} Method */

/** @param {Host} host */
export default function (host) {
  /** @type {ReturnType<typeof import("./options.js").default>} */
  const { locale } = host.load("intl/options");
  /** @type {ReturnType<typeof import("./number.js").default> | undefined} */
  let numbers;
  /** @type {ReturnType<typeof import("./collator.js").default> | undefined} */
  let collators;
  /** @type {Set<unknown>} */
  const joining = new Set();

  /** @param {unknown} self */
  function text(self) {
    if (self === undefined || self === null) throw new TypeError(`a string's method was called on ${self}`);
    return `${self}`;
  }

  /** @type {(valueOf: () => number | bigint) => Method} */
  const numeric = (valueOf) => (self, locales, options) =>
    (numbers ??= host.load("intl/number")).remembered(locales, options).format(valueOf.call(self));

  /** @type {Method} */
  function list(self, locales, options) {
    if (joining.has(self)) return "";
    joining.add(self);
    try {
      return Array.from(self, (/** @type {any} */ item) => item?.toLocaleString(locales, options)).join();
    } finally {
      joining.delete(self);
    }
  }

  /** @type {Record<string, Method>} */
  const methods = {
    number: numeric(Number.prototype.valueOf),
    bigint: numeric(BigInt.prototype.valueOf),
    list,
    compare: (self, other, locales, options) =>
      (collators ??= host.load("intl/collator"))
        .remembered(locales, options)
        .compare(typeof self === "string" ? self : text(self), other),
    // No covered language has rules of its own for case.
    upper: (self, locales) => (locales === undefined || locale(locales), text(self).toUpperCase()),
    lower: (self, locales) => (locales === undefined || locale(locales), text(self).toLowerCase()),
  };
  return methods;
}
