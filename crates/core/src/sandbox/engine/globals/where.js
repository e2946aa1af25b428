// The part of a table's `where` that no source can answer: `means`, and terms that the glossary gives values for.

/** The most rows that a large table sorts. */
const MAX_SORTED = 1_000_000;

/** @param {Host} host */
export default function (host) {
  const { means, equals, countAgain } = host.load("meaning");

  /** A long list is made of data, and is no guess. @type {(values: unknown[]) => string} */
  const listed = (values) => JSON.stringify(values.length > 32 ? [] : values.filter((it) => typeof it === "string" || typeof it === "number"));

  /**
   * Takes those tests out of a query, which then asks its source for more rows than are wanted.
   * Gives what makes a filter for one reading of those rows, or nothing if the source does all.
   * @param {number} method
   * @param {boolean} large
   * @param {any} query
   * @returns {(() => Sieve) | undefined}
   */
  return (method, large, query) => {
    /** @type {((row: any) => boolean)[]} */
    const tests = [];
    /** @type {string[]} */
    const columns = [];
    /** Those of `means`, each with its column. @type {[string, string][]} */
    const terms = [];
    for (const [column, given] of Object.entries(query.where)) {
      const wanted = typeof given === "object" && given !== null ? given : { in: [given] };
      const before = tests.length;
      const { means: term, in: choices, ne: unwanted } = wanted;
      if (typeof term === "string") {
        // A term counts as tried even if no row comes.
        means(null, term);
        tests.push((row) => means(row[column], term));
        terms.push([column, term]);
        delete wanted.means;
      }
      if (Array.isArray(choices) && choices.length <= 32 && choices.some((choice) => host.isInGlossary(choice))) {
        tests.push((row) => choices.filter((choice) => equals(row[column], choice)).length > 0);
        delete wanted.in;
      } else if (Array.isArray(choices)) host.select(method, column, listed(choices));
      if (host.isInGlossary(unwanted)) tests.push((row) => !equals(row[column], unwanted));
      else if (unwanted !== undefined) host.select(method, column, listed([unwanted]));
      if (tests.length === before) continue;
      columns.push(column);
      // A test stays, so that the source still refuses a column that it does not have.
      if (Object.keys(wanted).length > 0) query.where[column] = wanted;
      else if (typeof term === "string" || !choices.includes(null)) query.where[column] = { ne: null };
      else delete query.where[column];
    }
    if (tests.length === 0) return undefined;
    const hasLimit = Number.isInteger(query.limit) && query.limit >= 0;
    const limit = hasLimit ? query.limit : Infinity;
    const isSorted = large && hasLimit && query.orderBy !== undefined;
    if (isSorted) query.limit = MAX_SORTED;
    else if (hasLimit) delete query.limit;
    return () => {
      let left = limit;
      let read = 0;
      return {
        columns,
        hasLimit,
        countAgain: (row, times) => terms.forEach(([column, term]) => countAgain(row[column], term, times)),
        isDone: () => left === 0,
        keep(rows) {
          // Each test sees every row, so that all unmatched terms are found in one run.
          const passes = tests.length === 1 ? tests[0] : (/** @type {unknown} */ row) => !tests.map((test) => test(row)).includes(false);
          const kept = rows.filter((row) => passes(row)).slice(0, left);
          left -= kept.length;
          read += rows.length;
          if (isSorted && left > 0 && read >= MAX_SORTED) {
            throw new RangeError("`means` with `orderBy` looks at the first 1,000,000 rows, and too few of them match; read the rows with `for await`, and keep the best");
          }
          return kept;
        },
      };
    };
  };
}
