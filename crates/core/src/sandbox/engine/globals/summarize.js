// `summarize`, which the host works out: for a table without handing over its rows, and for an array from its rows.

/** The most values in one `in`. */
const MAX_CHOICES = 30_000;

/** @param {Host} host */
export default function (host) {
  /** @type {(rows: unknown[], options: unknown) => unknown[]} */
  const ofArray = (rows, options) => host.summarizeArray(rows, options, host.load("values").dateWithOffset);

  /** @type {(rows: Reader, options: unknown) => unknown[]} */
  function ofEveryRow(rows, options) {
    const all = [];
    for (let batch; (batch = rows.nextNow()); ) all.push(...batch);
    return ofArray(all, options);
  }

  /** @type {(table: Table, options: unknown) => unknown[]} */
  function ofTable({ method, read, narrow, sieve: newSieve }, options) {
    const sieve = newSieve?.();
    if (!sieve) return host.summarizeRows(method, read().cursor, options);
    if (sieve.hasLimit) return ofEveryRow(read(), options);
    // Only the sandbox can say which values pass, so it is shown each once, and then asks for those.
    const count = !sieve.columns.includes("count");
    const met = host.summarizeRows(method, read().cursor, { by: sieve.columns, count });
    const passing = /** @type {Record<string, unknown>[]} */ (sieve.keep(met));
    if (count) for (const group of passing) sieve.countAgain(group, Number(group.count) - 1);
    const choices = sieve.columns.map((column) => [...new Set(passing.map((group) => group[column]))]);
    if (choices.some((values) => values.length > MAX_CHOICES)) return ofEveryRow(read(), options);
    const where = Object.fromEntries(sieve.columns.map((column, index) => [column, { in: choices[index] }]));
    return host.summarizeRows(method, narrow(where), options, sieve.columns);
  }

  return { ofTable, ofArray };
}
