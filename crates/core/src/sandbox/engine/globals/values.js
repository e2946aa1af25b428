// Says what an object that is neither plain nor an array becomes outside the sandbox.

/**
 * @typedef {{ value: unknown } | { fields: object } | { lost: string } | { refuse: string } | { notData: string }} Verdict
 */

/**
 * @param {Map<unknown, unknown>} map
 * @returns {Verdict}
 */
function fromMap(map) {
  const fields = Object.create(null);
  for (const [key, value] of map) {
    const isDate = Object.prototype.toString.call(key) === "[object Date]";
    if (!isDate && (Object(key) === key || typeof key === "symbol")) {
      return { refuse: "is a Map with objects for keys; use [...map] to keep them" };
    }
    const name = isDate ? /** @type {Date} */ (key).toJSON() : String(key);
    if (name in fields) {
      return { refuse: `is a Map with two keys that both read ${JSON.stringify(name)}; use [...map]` };
    }
    fields[name] = value;
  }
  return { fields };
}

/**
 * @param {any} object
 * @returns {Verdict}
 */
function simplify(object) {
  const tag = Object.prototype.toString.call(object).slice(8, -1);
  if (tag === "Date" && Number.isNaN(object.getTime())) return { lost: "is an invalid Date" };
  if (object instanceof Promise) return { notData: "is a promise; await it, or use Promise.all on a list of them" };
  if (typeof object.toJSON === "function") return { value: object.toJSON() };
  if (object instanceof Map) return fromMap(object);
  if (object instanceof Set || Array.isArray(object)) return { value: [...object] };
  if (object instanceof Error) {
    const { name, message, cause } = object;
    return { fields: { ...object, name, message, cause } };
  }
  if (object instanceof ArrayBuffer) return { value: [...new Uint8Array(object)] };
  if (object instanceof DataView) {
    return { value: [...new Uint8Array(object.buffer, object.byteOffset, object.byteLength)] };
  }
  if (ArrayBuffer.isView(object)) return { value: [.../** @type {Uint8Array} */ (object)] };
  if (["Number", "String", "Boolean", "BigInt"].includes(tag)) return { value: object.valueOf() };
  if (tag === "RegExp" || tag === "URLSearchParams") return { value: String(object) };
  if (typeof object.next === "function" && Symbol.iterator in object) {
    return { notData: "is an iterator; spread it into an array with [...it]" };
  }
  if (Symbol.asyncIterator in object) return { refuse: "is a stream; read it with for await" };
  if (tag !== "Object" && Object.keys(object).length === 0) {
    return { refuse: `is a ${tag}, which has no form outside the sandbox` };
  }
  return { fields: object };
}

/** @param {Host} host */
export default function (host) {
  /**
   * With its offset, a date can be compared both with times that have one and with those that do not.
   * Nothing for what is no valid date.
   * @param {any} date
   */
  function dateWithOffset(date) {
    if (Object.prototype.toString.call(date) !== "[object Date]" || Number.isNaN(date.getTime())) return undefined;
    const east = -Math.round(date.getTimezoneOffset());
    if (east === 0) return date.toISOString();
    const iso = (/** @type {number} */ time) => new host.Date(time).toISOString();
    const offset = iso(Math.abs(east) * 60_000).slice(11, 16);
    return iso(date.getTime() + east * 60_000).replace("Z", (east < 0 ? "-" : "+") + offset);
  }

  return { simplify, dateWithOffset, wellFormed: (/** @type {string} */ text) => text.toWellFormed() };
}
