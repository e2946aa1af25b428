// The `Intl` object. The work of each class is loaded when its first instance is made.

/** @param {Host} host */
export default function (host) {
  /** @type {(object: object, fields: Record<PropertyKey, unknown>) => any} */
  function hidden(object, fields) {
    for (const key of Reflect.ownKeys(fields)) {
      Object.defineProperty(object, key, { value: fields[key], writable: true, configurable: true });
    }
    return object;
  }

  /** @type {(name: string, module: string, bound: string) => Function} */
  function service(name, module, bound) {
    /** @type {WeakMap<object, any>} */
    const workers = new WeakMap();
    /** @param {object} instance */
    function worker(instance) {
      if (workers.has(instance)) return workers.get(instance);
      throw new TypeError(`a method of Intl.${name} was called on something else`);
    }
    /** @type {(locales: unknown, options: unknown) => object} */
    function Service(locales, options) {
      const instance = Object.create((new.target ?? Service).prototype);
      workers.set(instance, host.load(module).remembered(locales, options));
      return instance;
    }
    Object.defineProperty(Service.prototype, bound, {
      get() {
        return worker(this)[bound];
      },
      configurable: true,
    });
    hidden(Service.prototype, {
      [Symbol.toStringTag]: `Intl.${name}`,
      resolvedOptions() {
        return Object.fromEntries(Object.entries(worker(this).resolved).filter(([, value]) => value !== undefined));
      },
    });
    if (bound === "format") {
      hidden(Service.prototype, {
        /** @param {unknown} value */
        formatToParts(value) {
          return worker(this).formatToParts(value);
        },
      });
    }
    const supportedLocalesOf = (/** @type {unknown} */ locales) => host.load("intl/options").supported(locales);
    return hidden(Service, { name, supportedLocalesOf });
  }

  const Intl = {
    [Symbol.toStringTag]: "Intl",
    Collator: service("Collator", "intl/collator", "compare"),
    DateTimeFormat: service("DateTimeFormat", "intl/date-time", "format"),
    NumberFormat: service("NumberFormat", "intl/number", "format"),
  };
  return { Intl: hidden({}, Intl) };
}
