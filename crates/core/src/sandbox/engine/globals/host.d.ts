/** What Rust gives the modules in this folder. */
interface Host {
  /** What the module of this name gives. It is loaded once. */
  load(name: string): any;
  /** The next of the run's seeded numbers, from 0 up to 1. */
  random(): number;
  /** The run's clock, in milliseconds since 1970. */
  now(): number;
  /** The engine's own, whose local time is the host's. */
  Date: DateConstructor;
  log(line: string): void;
  /** Calls back once the clock reaches `due`, a whole number. */
  schedule(due: number, callback: () => void): number;
  cancel(due: number, ticket: number): void;
  /** On the mock: notes a read of an undeclared field, and says whether the script made it. */
  stray(field: string, declared: string[]): boolean;
  /** On the mock: the script has added this field itself. */
  forgive(field: string): void;
}

/** From `web.rs`, for `url.js` and `encoding.js`. */
interface Host {
  parseUrl(url: string, base: string | undefined): Record<string, string> | undefined;
  changeUrl(url: string, part: string, value: string): string;
  encodeForm(text: string): string;
  decodeForm(text: string): string;
  encodeText(text: string): Uint8Array;
  encodingName(label: string): string | undefined;
  decodeText(bytes: Uint8Array, encoding: string, fatal: boolean): string | undefined;
}

/** For `rows.js`. A cursor is what a call of a table's method gives. */
interface Host {
  nextRows(method: number, cursor: number, columns?: string[]): Promise<unknown[] | null>;
  nextRowsNow(method: number, cursor: number, columns?: string[]): unknown[] | null;
  closeRows(method: number, cursor: number): void;
  /** Has the garbage collector wait while rows are gathered. */
  putOffCollection(): void;
}

/** For `summarize.js`. */
interface Host {
  /** `counted` are columns whose values in these rows the watch has been shown. */
  summarizeRows(method: number, cursor: number, options: unknown, counted?: string[]): Record<string, unknown>[];
  summarizeArray(rows: unknown[], options: unknown, dateText: (value: object) => string | undefined): Record<string, unknown>[];
}

interface Reader {
  cursor: number;
  next(): Promise<unknown[] | null>;
  nextNow(): unknown[] | null;
  close(): null;
}

/** What is left of a `where` for the sandbox to do. */
interface Sieve {
  /** Those that it tests. */
  columns: string[];
  hasLimit: boolean;
  keep(rows: unknown[]): unknown[];
  /** Has the watch count a row that passed for so many more. */
  countAgain(row: any, times: number): void;
  /** Whether the query's `limit` is reached. */
  isDone(): boolean;
}

/** One call of a table's method. */
interface Table {
  method: number;
  /** Starts a reading of its rows. */
  read(): Reader;
  /** Calls it again with more tests, and gives the cursor. */
  narrow(where: Record<string, object>): number;
  sieve?: () => Sieve;
}

type Relation = "equals" | "contains" | "startsWith" | "endsWith" | "pattern" | "means" | "number";

/** One value of a text test. */
interface Tally {
  /** The index of the term that it counts as, or -1. */
  found: number;
  passes: boolean;
  count: number;
}

/** From `meaning.rs`, for `meaning.js` and `where.js`. */
interface Host {
  learn(vocabulary: string): void;
  /** The test's number, and 1 if the host decides it. Nothing if it is not watched. */
  openTest(relation: Relation, terms: string[]): [number, number] | undefined;
  /** Sets the tally's `found`. Says that the value was kept, or which values still would be. */
  meet(test: number, value: string, tally: Tally): "kept" | "hits" | "none";
  warnOfKeys(term: string): void;
  isInGlossary(term: unknown): boolean;
  /** Notes the values, as JSON, that a `where` asks for. */
  select(method: number, column: string, values: string): void;
}

interface DecimalSettings {
  /** The significant digits of a result that cannot be exact. */
  precision: number;
  rounding: number;
}

type DecimalOperation =
  | "plus" | "minus" | "times" | "compare" | "divide" | "divideToWhole" | "remainder"
  | "power" | "squareRoot" | "exponential" | "logarithm" | "toPlaces" | "toPrecision";

/** From `decimal/mod.rs`, for `decimal.js`. */
interface Host {
  /** The same number in its one plain form. Nothing if the text is no number. */
  readDecimal(text: string): string | undefined;
  /** For `toPlaces`, `digits` are decimal places, and otherwise significant ones. */
  calculate(operation: DecimalOperation, left: string, right: string, digits: number, mode: number): string;
}
