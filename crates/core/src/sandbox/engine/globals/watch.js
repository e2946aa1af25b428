// On the mock, a result's objects get a prototype that hears every read of a field that they lack.

/** @param {Host} host */
export default function (host) {
  /** @type {Map<string, object>} */
  const prototypes = new Map();
  /** Names that are reported already, or that the script sets itself. */
  const settled = new Set(["then", "toJSON"]);

  /** @param {string[]} declared */
  const listener = (declared) =>
    new Proxy(
      {},
      {
        get(target, key, receiver) {
          const unknown = typeof key === "string" && !(key in target) && !declared.includes(key);
          if (unknown && !settled.has(key) && host.stray(key, declared)) settled.add(key);
          return Reflect.get(target, key, receiver);
        },
        set(target, key, value, receiver) {
          if (typeof key === "string") {
            settled.add(key);
            host.forgive(key);
          }
          return Reflect.set(target, key, value, receiver);
        },
      },
    );

  /** @param {string} declared a JSON list of names */
  return (declared) => {
    if (!prototypes.has(declared)) prototypes.set(declared, listener(JSON.parse(declared)));
    return prototypes.get(declared);
  };
}
