/** Tests but `means` are exact, and all must hold. A day or month covers all its times. Null passes no range, and sorts last. */
interface Query<T> {
  where?: { [K in keyof T]?: T[K] | null | { means?: string; in?: (T[K] | null)[]; ne?: T[K] | null; gt?: any; gte?: any; lt?: any; lte?: any } };
  orderBy?: { [K in keyof T]?: "asc" | "desc" } | { [K in keyof T]?: "asc" | "desc" }[];
  limit?: number;
}

/** All rows as an array, with `await` or without. `for await` reads them one by one. */
interface Rows<T> extends Array<T>, Promise<T[]>, AsyncIterable<T>, Summarizable<T> {}

interface Summarizable<T> {
  /** `{ by: ["city", { year: "sold" }, { month: "sold" }], count: true, sum: ["total"] }` gives `[{ city, year: 2024, month: "2024-01", count, sum: { total } }]`, in order of `by`. Without `by` there is always one group. Figures skip nulls; `distinct` counts values. */
  summarize(options: { by?: (keyof T | { year?: keyof T; month?: keyof T; day?: keyof T })[]; count?: boolean } & { [M in "sum" | "mean" | "min" | "max" | "distinct"]?: (keyof T)[] }): any[];
}
