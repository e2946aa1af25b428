// What a table's method gives: rows that are fetched only when the script awaits them, iterates
// them, or uses them as an array.

const TRAPS = /** @type {const} */ ([
  "has", "set", "ownKeys", "getOwnPropertyDescriptor", "defineProperty", "deleteProperty", "preventExtensions",
]);

/** Tables that are read whole at one time. The others wait, so that their rows do not pile up. */
const AT_ONCE = 8;

/** A table with no more is a lookup, whose rows are soon garbage. */
const FEW_ROWS = 10_000;

/** Deeper than any query goes. It ends a cycle. */
const QUERY_DEPTH = 6;

/** @param {Host} host */
export default function (host) {
  let reading = 0;
  /** @type {((value?: unknown) => void)[]} */
  const waiting = [];

  /**
   * A copy that the script's later changes do not reach. What cannot be sent is left for the call to refuse.
   * @param {any} value
   * @param {number} depth
   * @returns {any}
   */
  function snapshot(value, depth = 0) {
    if (typeof value !== "object" || value === null || depth > QUERY_DEPTH) return value;
    if (Array.isArray(value)) return Array.from(value, (item) => snapshot(item, depth + 1));
    const plain = Object.getPrototypeOf(value) === Object.prototype && !("toJSON" in value);
    const date = plain ? undefined : host.load("values").dateWithOffset(value);
    if (date !== undefined) return date;
    const verdict = plain ? { fields: value } : host.load("values").simplify(value);
    if ("value" in verdict) return snapshot(verdict.value, depth + 1);
    if (!verdict.fields) return value;
    return Object.fromEntries(Object.entries(verdict.fields).map(([key, field]) => [key, snapshot(field, depth + 1)]));
  }

  /**
   * JSON would drop an `undefined`, and its filter with it. The host refuses the empty test that stands in for it.
   * @param {any} query
   */
  function markUndefined(query) {
    for (const [column, test] of Object.entries(query?.where ?? {})) {
      if (test === undefined || (typeof test === "object" && Object.values(test ?? {}).includes(undefined))) query.where[column] = {};
    }
    return query;
  }

  /**
   * One reading of a table. Each call gives some more rows, or null at their end.
   * @param {number} method
   * @param {number} cursor
   * @param {string[] | undefined} columns the only ones that the script can read
   * @param {Sieve} [sieve]
   * @returns {Reader}
   */
  function reader(method, cursor, columns, sieve) {
    let untold = columns?.concat(sieve?.columns ?? []);
    /** The host is told the columns once. */
    const told = () => {
      const first = untold;
      untold = undefined;
      return first;
    };
    const next = () => host.nextRows(method, cursor, told());
    const nextNow = () => host.nextRowsNow(method, cursor, told());
    const close = () => (host.closeRows(method, cursor), null);
    if (!sieve) return { cursor, next, nextNow, close };
    const sift = (/** @type {unknown[] | null} */ rows) => rows && sieve.keep(rows);
    return {
      cursor,
      next: async () => (sieve.isDone() ? close() : sift(await next())),
      nextNow: () => (sieve.isDone() ? close() : sift(nextNow())),
      close,
    };
  }

  /** @type {(all: unknown[], batch: unknown[]) => void} */
  function gather(all, batch) {
    if (all.push(...batch) > FEW_ROWS) host.putOffCollection();
  }

  /** @param {Reader} rows */
  async function collect(rows) {
    if (reading < AT_ONCE) reading++;
    else await new Promise((resolve) => waiting.push(resolve));
    try {
      /** @type {unknown[]} */
      const all = [];
      for (let batch; (batch = await rows.next()); ) gather(all, batch);
      return all;
    } finally {
      const next = waiting.shift();
      if (next) next();
      else reading--;
    }
  }

  /** @param {Reader} rows */
  function iterate(rows) {
    /** @type {unknown[] | null} */
    let batch = [];
    let index = 0;
    /** @type {Promise<void> | undefined} */
    let filling;
    const fill = async () => {
      batch = await rows.next();
      index = 0;
      filling = undefined;
    };
    /** @returns {Promise<IteratorResult<unknown>>} */
    const next = () => {
      if (!batch) return Promise.resolve({ value: undefined, done: true });
      if (index < batch.length) return Promise.resolve({ value: batch[index++], done: false });
      return (filling ??= fill()).then(next);
    };
    return {
      next,
      async return() {
        // Its error has gone to whoever asked for the rows.
        await filling?.catch(() => {});
        batch = null;
        rows.close();
        return { value: undefined, done: true };
      },
      [Symbol.asyncIterator]() {
        return this;
      },
    };
  }

  /**
   * @param {number} method
   * @param {boolean} large
   * @param {(...given: unknown[]) => number} call is made again for each further reading
   * @param {unknown[]} given
   * @param {number} queryIndex
   * @param {string[] | undefined} columns
   */
  return (method, large, call, given, queryIndex, columns) => {
    const asked = given.map((argument) => snapshot(argument));
    const query = markUndefined(asked[queryIndex]);
    const hasWhere = typeof query?.where === "object" && query.where !== null;
    /** @type {(() => Sieve) | undefined} */
    const sieve = hasWhere ? host.load("where")(method, large, query) : undefined;
    const open = () => reader(method, call(...asked), columns, sieve?.());
    const unread = [open()];
    const take = () => unread.pop() ?? open();
    /** @type {Table["narrow"]} */
    const narrow = (where) => call(...asked.with(queryIndex, { ...query, where: { ...query.where, ...where } }));
    /** @param {unknown} options */
    const summarize = (options) => host.load("summarize").ofTable({ method, read: take, narrow, sieve }, snapshot(options));
    if (large) return Object.create({ [Symbol.asyncIterator]: () => iterate(take()), summarize });
    /** @type {unknown[]} */
    const all = [];
    let loaded = false;
    /** What awaiting gave. */
    let kept = all;
    /** @type {Promise<unknown[]> | undefined} */
    let promise;
    const promised = () =>
      loaded ? Promise.resolve(all) : (promise ??= collect(take()).then((rows) => (loaded ? all : (kept = rows))));
    const load = () => {
      if (loaded) return all;
      if (kept !== all) for (const row of kept) all.push(row);
      else for (let rows = take(), batch; (batch = rows.nextNow()); ) gather(all, batch);
      loaded = true;
      return all;
    };
    /** @type {ProxyHandler<unknown[]>} */
    const handler = {
      get(_, key) {
        if (key === Symbol.asyncIterator) return loaded ? undefined : () => iterate(take());
        if (key === "summarize" && !loaded && kept === all) return summarize;
        if (key === "then" || key === "catch" || key === "finally") {
          return (/** @type {any} */ first, /** @type {any} */ second) => Reflect.apply(promised()[key], promised(), [first, second]);
        }
        const value = Reflect.get(load(), key);
        return typeof value === "function" && key !== "constructor" ? value.bind(all) : value;
      },
    };
    for (const trap of TRAPS) {
      handler[trap] = (/** @type {unknown[]} */ ...given) => (load(), Reflect.apply(Reflect[trap], undefined, given));
    }
    return new Proxy(all, handler);
  };
}
