// What the page shows of a table or a document: its start, the count of its rows, or the values of one column.

interface Wanted {
  method: string;
  what: "start" | "rows" | "count" | "values";
  column: string;
  most: number;
}

function start(value: unknown, most: number): unknown {
  if (Array.isArray(value)) return value.slice(0, most).map((item) => start(item, most));
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).slice(0, 4 * most).map(([name, field]) => [name, start(field, most)]));
}

export default async function ({ method, what, column, most }: Wanted): Promise<unknown> {
  const read = method.split(".").reduce((group: any, name: string) => group[name], api);
  if (what === "start") return start(await read(), most);
  if (what === "count") {
    let count = 0;
    for await (const _ of read()) count++;
    return count;
  }
  const found = new Set<unknown>();
  const rows: unknown[] = [];
  for await (const row of read()) {
    if (what === "rows") rows.push(row);
    else for (const value of [row[column] ?? []].flat()) found.add(value);
    if (rows.length + found.size >= most) break;
  }
  return what === "rows" ? rows : [...found];
}
