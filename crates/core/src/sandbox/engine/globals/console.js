/**
 * Rows of cells in a box.
 * @param {string[][]} rows
 */
function box([head, ...body]) {
  const widths = head.map((title, column) =>
    body.reduce((most, row) => Math.max(most, row[column].length), title.length),
  );
  /** @param {string} marks */
  const rule = (marks) => marks[0] + widths.map((width) => "─".repeat(width + 2)).join(marks[1]) + marks[2];
  /** @param {string[]} row */
  const line = (row) => `│ ${row.map((cell, column) => cell.padEnd(widths[column])).join(" │ ")} │`;
  return [rule("┌┬┐"), line(head), rule("├┼┤"), ...body.map(line), rule("└┴┘")].join("\n");
}

/** @param {Host} host */
export default function (host) {
  let indent = "";
  /** @type {Map<string, number>} */
  const counts = new Map();
  /** @type {Map<string, number>} */
  const starts = new Map();

  /** @type {(value: unknown) => string} */
  const inspect = (value) => host.load("inspect")(value);
  /** @param {unknown} value */
  const plain = (value) => (typeof value === "string" ? value : inspect(value));

  /** @type {Record<string, (value: any) => string>} */
  const placeholders = {
    s: plain,
    d: (value) => inspect(typeof value === "bigint" ? value : Number(value)),
    i: (value) => inspect(parseInt(value)),
    f: (value) => inspect(parseFloat(value)),
    j: (value) => JSON.stringify(value),
    o: inspect,
    O: inspect,
    c: () => "",
  };

  /** @param {unknown[]} values */
  function log(...values) {
    const [first, ...rest] = values;
    if (typeof first === "string" && rest.length) {
      const filled = first.replace(/%([sdifjoOc%])/g, (whole, letter) =>
        letter === "%" ? "%" : rest.length ? placeholders[letter](rest.shift()) : whole,
      );
      values = [filled, ...rest];
    }
    const text = values.map(plain).join(" ");
    host.log((indent ? text.replace(/^/gm, indent) : text).toWellFormed());
  }

  /** @type {(data: any, only?: string[]) => void} */
  function table(data, only) {
    if (typeof data !== "object" || data === null) return log(data);
    /** @type {[unknown, any][]} */
    const entries = data instanceof Map ? [...data] : Object.entries(data instanceof Set ? [...data] : data);
    /** @type {(row: unknown) => boolean} */
    const hasFields = (row) => typeof row === "object" && row !== null;
    const columns = only ?? [...new Set(entries.flatMap(([, row]) => (hasFields(row) ? Object.keys(row) : [])))];
    const bare = entries.some(([, row]) => !hasFields(row));
    const rows = entries.map(([key, row]) => [
      plain(key),
      ...columns.map((name) => (hasFields(row) && Object.hasOwn(row, name) ? inspect(row[name]) : "")),
      ...(bare ? [hasFields(row) ? "" : inspect(row)] : []),
    ]);
    log(box([["(index)", ...columns, ...(bare ? ["Values"] : [])], ...rows]));
  }

  /** @param {unknown[]} title */
  function group(...title) {
    if (title.length) log(...title);
    indent += "  ";
  }

  const timeLog = (label = "default") => log(`${label}: ${Math.round(host.now() - (starts.get(label) ?? NaN))}ms`);

  const console = {
    log,
    info: log,
    warn: log,
    error: log,
    debug: log,
    trace: log,
    table,
    group,
    groupCollapsed: group,
    groupEnd: () => void (indent = indent.slice(2)),
    dir: (/** @type {unknown} */ value) => log(inspect(value)),
    /** @type {(holds: unknown, ...values: unknown[]) => void} */
    assert(holds, ...values) {
      if (!holds) log(values.length ? "Assertion failed:" : "Assertion failed", ...values);
    },
    count(label = "default") {
      counts.set(label, (counts.get(label) ?? 0) + 1);
      log(`${label}: ${counts.get(label)}`);
    },
    countReset: (label = "default") => void counts.delete(label),
    time: (label = "default") => void starts.set(label, host.now()),
    timeLog,
    timeEnd: timeLog,
  };
  return { console };
}
