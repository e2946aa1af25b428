const ERRORS = [EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError];

/** @param {string} what */
const uncloneable = (what) => Object.assign(new Error(`${what} could not be cloned.`), { name: "DataCloneError" });

/**
 * @param {any} value
 * @param {Map<object, unknown>} copies
 * @returns {any}
 */
function clone(value, copies) {
  if (typeof value === "function" || typeof value === "symbol") throw uncloneable(`A ${typeof value}`);
  if (typeof value !== "object" || value === null) return value;
  if (copies.has(value)) return copies.get(value);
  /** @type {<T>(copy: T) => T} */
  const keep = (copy) => (copies.set(value, copy), copy);
  const tag = Object.prototype.toString.call(value).slice(8, -1);
  if (tag === "Decimal") return value;
  if (tag === "Date") return keep(new Date(value.getTime()));
  if (tag === "RegExp") return keep(new RegExp(value.source, value.flags));
  if (tag === "ArrayBuffer") return keep(value.slice(0));
  if (["Number", "String", "Boolean", "BigInt"].includes(tag)) return keep(Object(value.valueOf()));
  if (ArrayBuffer.isView(value)) {
    const length = "length" in value ? value.length : value.byteLength;
    return keep(Reflect.construct(value.constructor, [clone(value.buffer, copies), value.byteOffset, length]));
  }
  if (value instanceof Map) {
    const copy = keep(new Map());
    for (const [key, item] of value) copy.set(clone(key, copies), clone(item, copies));
    return copy;
  }
  if (value instanceof Set) {
    const copy = keep(new Set());
    for (const item of value) copy.add(clone(item, copies));
    return copy;
  }
  if (value instanceof Error) {
    const Kind = ERRORS.find(({ name }) => name === value.name) ?? Error;
    const copy = keep(new Kind(value.message));
    return "cause" in value ? Object.defineProperty(copy, "cause", { value: clone(value.cause, copies) }) : copy;
  }
  if (tag !== "Object" && tag !== "Array") throw uncloneable(`A ${tag}`);
  const copy = keep(tag === "Array" ? Object.assign([], { length: value.length }) : {});
  for (const key of Object.keys(value)) {
    const item = clone(value[key], copies);
    Object.defineProperty(copy, key, { value: item, writable: true, enumerable: true, configurable: true });
  }
  return copy;
}

export default function () {
  /** @type {(value: unknown, options?: { transfer?: unknown[] }) => unknown} */
  function structuredClone(value, options) {
    if (options?.transfer?.length) throw new RangeError("structuredClone's `transfer` is not covered; leave it out");
    return clone(value, new Map());
  }
  return { structuredClone };
}
