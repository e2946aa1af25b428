// JavaScript's values as JSON. Whatever JSON would change is refused.

import { Private } from "./private.js";

const MAX_DEPTH = 100;

/** JSON from the engine, whose form docs/protocol.md gives. */
export type Wire = any;

export class Unsendable extends Error {
  path = "";

  describe(): string {
    return this.path ? `${this.message} at ${this.path.slice(0, 200)}` : this.message;
  }
}

export function encode(value: unknown, depth = 0): unknown {
  switch (typeof value) {
    case "undefined":
      return null;
    case "string":
    case "boolean":
      return value;
    case "number":
      if (!Number.isFinite(value)) throw new Unsendable("has a number that is NaN or infinite");
      return value;
    case "bigint":
      if (!Number.isSafeInteger(Number(value))) {
        throw new Unsendable("has a whole number that is too large to stay exact");
      }
      return Number(value);
    case "object":
      return value && encodeObject(value, depth);
    default:
      throw new Unsendable(`has a ${typeof value}, which JSON cannot hold`);
  }
}

function encodeObject(value: object, depth: number): unknown {
  if (depth > MAX_DEPTH) throw new Unsendable(`has a circle, or more than ${MAX_DEPTH} levels`);
  if (value instanceof Private) throw new Unsendable("has a Private (call .expose() on it)");
  if (value instanceof Date && Number.isNaN(value.getTime())) {
    throw new Unsendable("has an invalid Date");
  }
  if (ArrayBuffer.isView(value)) throw new Unsendable("has bytes, which JSON cannot hold");
  if ("toJSON" in value && typeof value.toJSON === "function") return encode(value.toJSON(), depth + 1);
  if (value instanceof Map) {
    if (new Set(Array.from(value.keys(), String)).size < value.size) throw new Unsendable("has two keys that are the same as text");
    return encodeFields([...value], depth);
  }
  if (Symbol.iterator in value) {
    return Array.from(value as Iterable<unknown>, (item, index) => encodePart(item, index, depth));
  }
  // JSON.stringify makes `{}` of a promise, a stream, an error, or an instance that has only getters.
  const fields = Object.entries(value);
  const prototype = Object.getPrototypeOf(value);
  const isPlain = prototype === null || Object.getPrototypeOf(prototype) === null;
  if (Symbol.asyncIterator in value || value instanceof Promise || (!isPlain && fields.length === 0)) {
    throw new Unsendable(`has a value of type ${value.constructor?.name}, which JSON cannot hold`);
  }
  return encodeFields(fields, depth);
}

function encodeFields(fields: [unknown, unknown][], depth: number): object {
  const given = fields.filter(([, value]) => value !== undefined);
  return Object.fromEntries(
    given.map(([key, value]) => {
      if (typeof key !== "string" && typeof key !== "number") {
        throw new Unsendable("has a key that is neither a text nor a number");
      }
      return [key, encodePart(value, String(key), depth)];
    }),
  );
}

function encodePart(value: unknown, key: string | number, depth: number): unknown {
  try {
    return encode(value, depth + 1);
  } catch (error) {
    if (error instanceof Unsendable) {
      error.path = (typeof key === "number" ? `[${key}]` : `.${key}`) + error.path;
    }
    throw error;
  }
}
