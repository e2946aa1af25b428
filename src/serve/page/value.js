// A script's value as text, a sortable table, a chart and CSV.
import { button, fill, line, make, row, scroller, switcher } from "./dom.js";

/** @typedef {{ columns: string[], rows: unknown[][] }} Grid */

const MAX_ROWS = 1000;
const MAX_BARS = 100;

/** @type {(value: unknown) => value is Record<string, unknown>} */
function isRecord(value) {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** @type {(cell: unknown) => string} */
const plain = (cell) => (typeof cell === "string" ? cell : cell === null || cell === undefined ? "" : JSON.stringify(cell));

/** Without the last digits of a sum of fractions, which are noise. Text and CSV keep them. @type {(cell: unknown) => string} */
const shown = (cell) => plain(typeof cell === "number" && !Number.isInteger(cell) ? Number(cell.toPrecision(13)) : cell);

/** @type {(value: unknown) => string} */
export const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value ?? null, null, 2));

/** @type {(value: unknown) => Grid | undefined} */
function gridOf(value) {
  if (isRecord(value)) {
    const inner = gridOf(Object.values(value));
    const keys = Object.keys(value);
    return inner && { columns: ["key", ...inner.columns], rows: inner.rows.map((cells, at) => [keys[at], ...cells]) };
  }
  if (!Array.isArray(value) || value.length === 0) return undefined;
  const records = value.every(isRecord) || value.every(Array.isArray) ? value : value.map((item) => ({ value: item }));
  const columns = [...new Set(records.flatMap((record) => Object.keys(record)))];
  /** @type {(record: any) => unknown[]} */
  const cells = (record) => columns.map((name) => (Object.hasOwn(record, name) ? record[name] : null));
  return { columns, rows: records.map(cells) };
}

/** @type {(grid: Grid, column: number) => boolean} */
const isNumeric = ({ rows }, column) =>
  rows.some((cells) => cells[column] !== null) && rows.every((cells) => cells[column] === null || typeof cells[column] === "number");

/** @type {(grid: Grid) => HTMLElement} */
function table(grid) {
  const body = make("tbody");
  const classes = grid.columns.map((_, column) => (isNumeric(grid, column) ? "number" : ""));
  /** @type {(cells: unknown[]) => HTMLElement} */
  const tableRow = (cells) => make("tr", {}, ...cells.map((cell, at) => make("td", { className: classes[at] }, shown(cell))));
  const draw = () => fill(body, ...grid.rows.slice(0, MAX_ROWS).map(tableRow));
  const { compare } = new Intl.Collator(undefined, { numeric: true });
  /** @type {(column: number) => void} */
  const sort = (column) => {
    const sign = heads[column].ariaSort === "ascending" ? -1 : 1;
    heads.forEach((head, at) => (head.ariaSort = at !== column ? null : sign > 0 ? "ascending" : "descending"));
    /** @type {(a: unknown, b: unknown) => number} */
    const order = classes[column] ? (a, b) => Number(a) - Number(b) : (a, b) => compare(plain(a), plain(b));
    grid.rows.sort((a, b) => Number(a[column] === null) - Number(b[column] === null) || sign * order(a[column], b[column]));
    draw();
  };
  const heads = grid.columns.map((name, at) => make("th", { scope: "col", className: classes[at] }, button(name, () => sort(at))));
  draw();
  return scroller("Table", make("table", {}, make("thead", {}, make("tr", {}, ...heads)), body), more(grid, MAX_ROWS));
}

/** @type {(grid: Grid, most: number) => HTMLElement | false} */
const more = ({ rows }, most) => rows.length > most && line("quiet", `${most} of ${rows.length} rows are shown; the CSV has all.`);

/** @type {(grid: Grid, column: number) => HTMLElement} */
function chart(grid, column) {
  const rows = grid.rows.slice(0, MAX_BARS);
  const label = grid.columns.findIndex((_, at) => at !== column);
  const values = rows.map((cells) => Number(cells[column]));
  const least = Math.min(0, ...values);
  const span = Math.max(0, ...values) - least || 1;
  const bars = rows.flatMap((cells, at) => {
    const bar = make("div", { className: "bar" });
    bar.style.width = `${(100 * Math.abs(values[at])) / span}%`;
    bar.style.marginLeft = `${(100 * (Math.min(0, values[at]) - least)) / span}%`;
    const name = make("span", {}, label < 0 ? String(at + 1) : plain(cells[label]));
    return [name, make("div", {}, bar), make("span", { className: "number" }, shown(cells[column]))];
  });
  return scroller("Chart", line("quiet", grid.columns[column]), make("div", { className: "chart" }, ...bars), more(grid, MAX_BARS));
}

/** @type {(grid: Grid) => void} */
function download({ columns, rows }) {
  /** A spreadsheet would run text that starts like a formula. @type {(cell: unknown) => string} */
  const inert = (cell) => (typeof cell === "string" && /^ *[=+\-@\t\r]/.test(cell) ? `'${cell}` : plain(cell));
  const lines = [columns, ...rows].map((cells) => cells.map((cell) => `"${inert(cell).replaceAll('"', '""')}"`).join(","));
  const href = URL.createObjectURL(new Blob(["\ufeff", lines.join("\r\n"), "\r\n"], { type: "text/csv" }));
  make("a", { href, download: "answer.csv" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** @type {(value: unknown) => HTMLElement} */
export function showValue(value) {
  const grid = gridOf(value);
  if (!grid) return line("answer", asText(value));
  const place = make("div");
  const measure = grid.columns.findLastIndex((_, column) => isNumeric(grid, column));
  /** @type {[string, () => void][]} */
  const views = [
    ["Table", () => fill(place, table(grid))],
    ["Chart", () => fill(place, chart(grid, measure))],
    ["Text", () => fill(place, scroller("Text", make("pre", {}, asText(value))))],
  ];
  const offered = views.filter(([name]) => name !== "Chart" || measure >= 0);
  return make("div", {}, row(...switcher(offered), button("Download CSV", () => download(grid))), place);
}
