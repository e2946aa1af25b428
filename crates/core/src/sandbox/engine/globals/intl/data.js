// Reads what `tools/cldr` writes.

/**
 * Follows a path down a tree. A branch ends early where the rest of the path makes no difference.
 * @type {(nodes: any[], root: number, path: number[]) => any}
 */
function pick(nodes, root, path) {
  let node = nodes[root];
  for (const step of path) if (Array.isArray(node)) node = nodes[node[step]];
  return node;
}

/**
 * A pattern is text with fields in it, as `{type}` or `{type:value}`.
 * @param {string} pattern
 * @returns {Part[]}
 */
function split(pattern) {
  const [first, ...rest] = pattern.split("{");
  const parts = first ? [{ type: "literal", value: first }] : [];
  for (const piece of rest) {
    const [field, literal] = piece.split("}");
    const [type, value = ""] = field.split(":");
    parts.push({ type, value });
    if (literal) parts.push({ type: "literal", value: literal });
  }
  return parts;
}

/** @param {Host} host */
export default function (host) {
  /** @type {IntlNatives} */
  const natives = host.load("intl/natives");
  /** @type {Record<string, any>} */
  const parsed = Object.create(null);
  return { pick, split, read: (/** @type {string} */ key) => (parsed[key] ??= natives.data(key)) };
}
