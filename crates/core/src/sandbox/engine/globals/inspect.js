// A value as one readable line, much as Node writes it.

const MAX_DEPTH = 6;
const MAX_ITEMS = 100;
const MAX_TEXT = 10_000;
/** Values shown in all, since a small graph can unfold into a vast tree. */
const MAX_VALUES = 5000;

/** @param {string} text */
function quote(text) {
  const body = JSON.stringify(text.slice(0, MAX_TEXT)).slice(1, -1);
  const more = text.length > MAX_TEXT ? `... ${text.length - MAX_TEXT} more characters` : "";
  return (text.includes("'") ? `"${body}"` : `'${body.replaceAll('\\"', '"')}'`) + more;
}

/**
 * @param {any} value
 * @param {object[]} ancestors
 * @param {{ left: number }} budget
 * @returns {string}
 */
function show(value, ancestors, budget) {
  budget.left--;
  if (typeof value === "string") return quote(value);
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value === "function") return `[Function${value.name ? `: ${value.name}` : " (anonymous)"}]`;
  if (Object.is(value, -0)) return "-0";
  if (typeof value !== "object" || value === null) return String(value);
  if (ancestors.includes(value)) return "[Circular]";
  const tag = Object.prototype.toString.call(value).slice(8, -1);
  if (tag === "Date") return Number.isNaN(value.getTime()) ? "Invalid Date" : value.toISOString();
  if (tag === "RegExp" || tag === "URL" || tag === "Decimal") return String(value);
  if (value instanceof Promise) return "Promise { <await it to see its value> }";
  if (ancestors.length > MAX_DEPTH || budget.left < 0) return Array.isArray(value) ? "[Array]" : "[Object]";

  const path = [...ancestors, value];
  /** @param {unknown} item */
  const inner = (item) => show(item, path, budget);
  /** @type {(items: Iterable<any>, size: number, each: (item: any) => string, ends?: string) => string} */
  const list = (items, size, each, ends = "{}") => {
    const parts = [];
    for (const item of items) {
      if (parts.length === MAX_ITEMS) break;
      parts.push(each(item));
    }
    if (size > MAX_ITEMS) parts.push(`... ${size - MAX_ITEMS} more items`);
    return parts.length ? `${ends[0]} ${parts.join(", ")} ${ends[1]}` : ends;
  };
  /** @param {string} key */
  const field = (key) => {
    const getter = Object.getOwnPropertyDescriptor(value, key)?.get;
    return `${/^[A-Za-z_][\w]*$/.test(key) ? key : quote(key)}: ${getter ? "[Getter]" : inner(value[key])}`;
  };

  if (Array.isArray(value)) return list(value, value.length, inner, "[]");
  if (value instanceof Set) return `Set(${value.size}) ${list(value, value.size, inner)}`;
  if (value instanceof Map || tag === "URLSearchParams") {
    const pairs = list(value, value.size, ([key, item]) => `${inner(key)} => ${inner(item)}`);
    return `${tag === "Map" ? `Map(${value.size})` : tag} ${pairs}`;
  }
  if (ArrayBuffer.isView(value) && "length" in value) {
    const items = /** @type {Uint8Array} */ (value);
    return `${tag}(${items.length}) ${list(items, items.length, inner, "[]")}`;
  }
  const keys = Object.keys(value);
  if (value instanceof Error) {
    const extra = keys.filter((key) => key !== "name" && key !== "message");
    return extra.length ? `${value} ${list(extra, extra.length, field)}` : String(value);
  }
  const name = tag === "Object" ? Object.getPrototypeOf(value)?.constructor?.name : tag;
  return (name && name !== "Object" ? `${name} ` : "") + list(keys, keys.length, field);
}

export default function () {
  /** @param {unknown} value */
  return (value) => show(value, [], { left: MAX_VALUES });
}
