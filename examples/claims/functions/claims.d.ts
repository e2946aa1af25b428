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

interface Claim {
  /** integer, at least 0 */
  id: number;
  member: string;
  plan: string;
  /** What each line of the bill costs. (each decimal as text: use Decimal) */
  lines: string[];
}

interface Plan {
  /** What the member pays first, for each claim. (decimal as text: use Decimal) */
  deductible: string;
  /** The member's share of the rest: 0.15 is 15%. (decimal as text: use Decimal) */
  coinsurance: string;
  /** The most that is paid for one claim. (decimal as text: use Decimal) */
  cap: string;
}

/** The claims of the member who is signed in. */
declare const api: {
  /**
   * @throws {code: "not_found"} There is no such claim or plan.
   * @throws {code: "already_paid"} The claim has been paid before.
   * @param id integer, at least 0
   */
  claim(id: number): Promise<Claim>;
  claims(query?: Query<Claim>): Rows<Claim>;
  /**
   * @throws {code: "not_found"} There is no such claim or plan.
   * @throws {code: "already_paid"} The claim has been paid before.
   */
  plan(name: string): Promise<Plan>;
  /**
   * Pays a claim out, and gives the payment's number.
   * @throws {code: "not_found"} There is no such claim or plan.
   * @throws {code: "already_paid"} The claim has been paid before.
   * @param id integer, at least 0
   * @param amount decimal as text: use Decimal
   * @returns integer, at least 0
   * @writes
   */
  pay(id: number, amount: string | number): Promise<number>;
  /**
   * What the plan pays for a bill: the total less the deductible and the member's share, to the cent, and at most the cap.
   * @returns decimal as text: use Decimal
   */
  payout(input: {
    plan: string;
    /** each decimal as text: use Decimal */
    lines: string[];
  }): Promise<string>;
};
