// What the page shows of one table: its first rows, their count, or the values of one column.

interface Wanted {
  method: string;
  what: "rows" | "count" | "values";
  column: string;
  most: number;
}

export default async function ({ method, what, column, most }: Wanted): Promise<unknown> {
  const read = method.split(".").reduce((group: any, name: string) => group[name], api);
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
