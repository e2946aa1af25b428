// Functions that a small model may call. Those that a script uses are copied to its end.
// They pass over missing values, and refuse to treat text as a number.
// oxlint-disable no-unused-vars

function numbers<T>(rows: T[], pick: (row: T) => any): number[] {
  const values = rows.map((row) => pick(row)).filter((value) => value !== null && value !== undefined);
  if (values.some((value) => typeof value !== "number")) throw new TypeError("expected numbers");
  return values;
}

function sumBy<T>(rows: T[], pick: (row: T) => any): number {
  return numbers(rows, pick).reduce((sum, value) => sum + value, 0);
}

function meanBy<T>(rows: T[], pick: (row: T) => any): number {
  return sumBy(rows, pick) / numbers(rows, pick).length;
}

function medianBy<T>(rows: T[], pick: (row: T) => any): number {
  const sorted = numbers(rows, pick).sort((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

function ranked<T>(rows: T[], pick: (row: T) => any, sign: number): T[] {
  const pairs = rows.map((row) => ({ row, value: pick(row) }));
  const known = pairs.filter(({ value }) => value !== null && value !== undefined && !Number.isNaN(value));
  if (known.some(({ value }) => typeof value === "string" && !/^\d/.test(value))) throw new TypeError("expected numbers or dates");
  return known.sort((a, b) => (a.value < b.value ? -sign : a.value > b.value ? sign : 0)).map(({ row }) => row);
}

function topBy<T>(rows: T[], pick: (row: T) => any, count: number): T[] {
  return ranked(rows, pick, -1).slice(0, count);
}

function bottomBy<T>(rows: T[], pick: (row: T) => any, count: number): T[] {
  return ranked(rows, pick, 1).slice(0, count);
}

function maxBy<T>(rows: T[], pick: (row: T) => any): T {
  return ranked(rows, pick, -1)[0];
}

function minBy<T>(rows: T[], pick: (row: T) => any): T {
  return ranked(rows, pick, 1)[0];
}

function groupBy<T, K>(rows: T[], pick: (row: T) => K): { key: K; rows: T[] }[] {
  return [...Map.groupBy(rows, (row) => pick(row))].map(([key, members]) => ({ key, rows: members }));
}

function countBy<T>(rows: T[], pick: (row: T) => any): Record<string, number> {
  return Object.fromEntries(groupBy(rows, pick).map((group) => [group.key, group.rows.length]));
}

function unique<T>(values: T[]): T[] {
  return [...new Set(values)].filter((value) => value !== null && value !== undefined);
}
