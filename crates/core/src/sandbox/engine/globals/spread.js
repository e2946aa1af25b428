// Calls a built-in method with more arguments than the engine can pass at once.

/** Arguments in one call. */
const PART = 16_384;

/**
 * @param {any[]} list
 * @returns {any[][]}
 */
const parts = (list) => Array.from({ length: Math.ceil(list.length / PART) }, (_, index) => list.slice(index * PART, (index + 1) * PART));

/**
 * @param {any[]} array
 * @param {any[]} list the arguments of `splice`
 */
function splice(array, [start, count, ...items]) {
  const tail = array.splice(start);
  const removed = tail.splice(0, count);
  for (const part of parts(items.concat(tail))) array.push(...part);
  return removed;
}

/**
 * @param {any} method
 * @param {any} receiver
 * @param {any} given
 */
function apply(method, receiver, given) {
  if (!(given?.length > PART)) return method.apply(receiver, given);
  const list = Array.from(given);
  /** @param {any[]} part */
  const callWith = (part) => method.apply(receiver, part);
  switch (method) {
    case Math.max:
    case Math.min:
    case Math.hypot:
      return callWith(parts(list).map(callWith));
    case String.fromCharCode:
    case String.fromCodePoint:
      return parts(list).map(callWith).join("");
    case Array.prototype.push:
      return parts(list).map(callWith).pop();
    case Array.prototype.unshift:
      return parts(list).reverse().map(callWith).pop();
    case Array.prototype.splice:
      return splice(receiver, list);
    case Array.prototype.concat:
    case String.prototype.concat:
      return parts(list).reduce((joined, part) => method.apply(joined, part), receiver);
    case Object.assign:
      return parts(list.slice(1)).reduce((target, part) => Object.assign(target, ...part), list[0]);
    default:
      return callWith(list);
  }
}

export default function () {
  return {
    apply,
    /**
     * An object with that one method, which takes its arguments as a list.
     * @param {any} receiver
     * @param {string} name
     */
    on(receiver, name) {
      if (receiver === null || receiver === undefined) return receiver;
      const method = receiver[name];
      return { [name]: typeof method === "function" ? (/** @type {any[]} */ list) => apply(method, receiver, list) : method };
    },
  };
}
