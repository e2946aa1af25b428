// `summarize`, which the host works out: for a table without handing over its rows, and for an array from its rows.

/** The most values in one `in`. */
const MAX_CHOICES = 30_000;

/** @param {Host} host */
export default function (host) {
  /** @type {(rows: Reader, options: unknown) => unknown[]} */
  function ofEveryRow(rows, options) {
    const all = [];
    for (let batch; (batch = rows.nextNow()); ) all.push(...batch);
    return host.summarizeArray(all, options);
  }

  /** @type {(table: Table, options: unknown) => unknown[]} */
  function ofTable({ method, read, narrow, sieve: newSieve }, options) {
    const sieve = newSieve?.();
    if (!sieve) return host.summarizeRows(method, read().cursor, options);
    if (sieve.hasLimit) return ofEveryRow(read(), options);
    // Only the sandbox can say which values pass, so it is shown each once, and then asks for those.
    const met = host.summarizeRows(method, read().cursor, { by: sieve.columns });
    const passing = /** @type {Record<string, unknown>[]} */ (sieve.keep(met));
    const choices = sieve.columns.map((column) => [...new Set(passing.map((group) => group[column]))]);
    if (choices.some((values) => values.length > MAX_CHOICES)) return ofEveryRow(read(), options);
    const where = Object.fromEntries(sieve.columns.map((column, index) => [column, { in: choices[index] }]));
    return host.summarizeRows(method, narrow(where), options);
  }

  return { ofTable, ofArray: (/** @type {unknown[]} */ rows, /** @type {unknown} */ options) => host.summarizeArray(rows, options) };
}
