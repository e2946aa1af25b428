// What the scripts that are made from queries call. Those that a script uses are copied to its end.
// As in SQL, they pass over missing values.
// oxlint-disable no-unused-vars

function present<T>(values: T[]): any[] {
  return values.filter((value) => value !== null && value !== undefined);
}

function toNumber(value: any): any {
  if (value === null || value === undefined || String(value).trim() === "") return null;
  if (Number.isNaN(Number(value))) throw new TypeError("the script calculates with a column that holds text");
  return Number(value);
}

function sum(values: any[]): number {
  return present(values).reduce((total, value) => total + value, 0);
}

function mean(values: any[]): any {
  const numbers = present(values);
  return numbers.length > 0 ? sum(numbers) / numbers.length : null;
}

function median(values: any[]): any {
  const sorted = present(values).sort((a, b) => a - b);
  return sorted.length > 0 ? (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2 : null;
}

function round(value: number, digits = 0): number {
  return (Math.sign(value) * Math.round(Number((Math.abs(value) * 10 ** digits).toPrecision(15)))) / 10 ** digits;
}

function rank(value: any): any {
  if (typeof value !== "string") return value ?? null;
  if (value.trim() === "") return null;
  return Number.isNaN(Number(value)) ? value.toLowerCase() : Number(value);
}

function order(a: any, b: any): number {
  const areNumbers = typeof rank(a) === "number" && typeof rank(b) === "number";
  return areNumbers ? compare(rank(a), rank(b)) : compare(String(a).toLowerCase(), String(b).toLowerCase());
}

function compare(a: any, b: any): number {
  if (typeof a !== typeof b) return typeof a === "number" ? -1 : 1;
  return a < b ? -1 : a > b ? 1 : 0;
}

function ordered<T>(rows: T[], pick: (row: T) => any, direction: "asc" | "desc"): T[] {
  const pairs = rows.map((row) => ({ row, key: rank(pick(row)) }));
  const known = pairs.filter((pair) => pair.key !== null);
  known.sort((a, b) => (direction === "asc" ? compare(a.key, b.key) : compare(b.key, a.key)));
  return [...known, ...pairs.filter((pair) => pair.key === null)].map((pair) => pair.row);
}

function least(values: any[]): any {
  return ordered(values, (value) => value, "asc")[0] ?? null;
}

function greatest(values: any[]): any {
  return ordered(values, (value) => value, "desc")[0] ?? null;
}

function groupsOf<T>(rows: T[], pick: (row: T) => any): T[][] {
  return [...Map.groupBy(rows, (row) => JSON.stringify(pick(row) ?? null)).values()];
}

function distinct<T>(values: T[]): T[] {
  return groupsOf(values, (value) => value).map((same) => same[0]);
}

function keyOf(value: any): string {
  return String(value).trim();
}

function among(values: any[]): Set<string> {
  return new Set(present(values).map((value) => keyOf(value)));
}

function rowKey(row: any): string {
  return JSON.stringify([row].flat().map((cell) => (cell === null ? null : keyOf(cell))));
}

function intersect<T>(rows: T[], others: any[]): T[] {
  const known = new Set(others.map((row) => rowKey(row)));
  return distinct(rows).filter((row) => known.has(rowKey(row)));
}

function except<T>(rows: T[], others: any[]): T[] {
  const known = new Set(others.map((row) => rowKey(row)));
  return distinct(rows).filter((row) => !known.has(rowKey(row)));
}

function identified<T>(rows: T[], pick: (row: T) => any): T[] {
  if (among(rows.map((row) => pick(row))).size < rows.length) throw new Error("the script joins records by an id that some share or lack");
  return rows;
}

function matcher(rows: any[], pick: (row: any) => any): (key: any) => any[] {
  const index = Map.groupBy(rows.filter((row) => (pick(row) ?? null) !== null), (row) => keyOf(pick(row)));
  return (key) => (key === null || key === undefined ? [] : (index.get(keyOf(key)) ?? []));
}

function orBlank(rows: any[]): any[] {
  return rows.length > 0 ? rows : [{}];
}

function oneOrAll<T>(values: T[]): any {
  return distinct(values).length > 1 ? values : (values[0] ?? null);
}

function keyed(pairs: any[][]): Record<string, any> {
  const object = Object.fromEntries(pairs);
  if (Object.keys(object).length < distinct(pairs).length) throw new Error("a key has several values: ask for a list");
  return object;
}

function dateOf(text: string): Date {
  if (!/^\d{4}(-\d\d|$)/.test(text)) throw new TypeError("the script takes a column of text for dates");
  return new Date(text.length > 10 ? `${text.slice(0, 19).replace(" ", "T")}Z` : text);
}

function only(values: any[]): any {
  if (distinct(values).length > 1) throw new Error("the script expects one value where the data has several");
  return values[0] ?? null;
}

function substring(text: string, start: number, length = Infinity): string {
  return [...text].slice(start > 0 ? start - 1 : start).slice(0, Math.max(0, start === 0 ? length - 1 : length)).join("");
}

function moved(text: string, months: number, days: number): string {
  const date = dateOf(text);
  date.setUTCMonth(date.getUTCMonth() + months, date.getUTCDate() + days);
  return date.toISOString().slice(0, 10);
}
