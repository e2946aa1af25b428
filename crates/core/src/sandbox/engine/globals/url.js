/** @param {unknown} value */
const text = (value) => `${value}`.toWellFormed();

/** @param {Host} host */
export default function (host) {
  /** How a URL hears of changes to its parameters. @type {WeakMap<URLSearchParams, () => void>} */
  const listeners = new WeakMap();
  /** @type {(params: URLSearchParams, query: string) => void} */
  let refill;

  /**
   * @param {string} query
   * @returns {[string, string][]}
   */
  function parseQuery(query) {
    const parts = query.replace(/^\?/, "").split("&").filter(Boolean);
    return parts.map((part) => {
      const [name, ...value] = part.split("=");
      return [host.decodeForm(name), host.decodeForm(value.join("="))];
    });
  }

  class URLSearchParams {
    /** @type {[string, string][]} */
    #pairs;

    static {
      refill = (params, query) => void (params.#pairs = parseQuery(query));
    }

    /** @param {any} [start] */
    constructor(start = "") {
      if (Object(start) !== start) {
        this.#pairs = parseQuery(text(start));
        return;
      }
      const pairs = Symbol.iterator in start ? [...start] : Object.entries(start);
      this.#pairs = pairs.map((pair) => {
        if (typeof pair === "string" || pair.length !== 2) throw new TypeError("each entry must be [name, value]");
        return [text(pair[0]), text(pair[1])];
      });
    }

    /** @param {[string, string][]} pairs */
    #become(pairs) {
      this.#pairs = pairs;
      listeners.get(this)?.();
    }

    /** @type {(name: unknown, value?: unknown) => (pair: [string, string]) => boolean} */
    #matches = (name, value) => (pair) => pair[0] === text(name) && (value === undefined || pair[1] === text(value));

    get size() {
      return this.#pairs.length;
    }

    /** @type {(name: unknown, value: unknown) => void} */
    append(name, value) {
      this.#pairs.push([text(name), text(value)]);
      this.#become(this.#pairs);
    }

    /** @type {(name: unknown, value?: unknown) => void} */
    delete(name, value) {
      const matches = this.#matches(name, value);
      this.#become(this.#pairs.filter((pair) => !matches(pair)));
    }

    /** @param {unknown} name */
    get(name) {
      return this.#pairs.find(this.#matches(name))?.[1] ?? null;
    }

    /** @param {unknown} name */
    getAll(name) {
      return this.#pairs.filter(this.#matches(name)).map((pair) => pair[1]);
    }

    /** @type {(name: unknown, value?: unknown) => boolean} */
    has(name, value) {
      return this.#pairs.some(this.#matches(name, value));
    }

    /** @type {(name: unknown, value: unknown) => void} */
    set(name, value) {
      const matches = this.#matches(name);
      const first = this.#pairs.find(matches);
      if (!first) return this.append(name, value);
      first[1] = text(value);
      this.#become(this.#pairs.filter((pair) => pair === first || !matches(pair)));
    }

    sort() {
      this.#become(this.#pairs.toSorted(([a], [b]) => (a < b ? -1 : Number(a > b))));
    }

    /** @type {(visit: Function, self?: unknown) => void} */
    forEach(visit, self) {
      for (const [name, value] of this) visit.call(self, value, name, this);
    }

    entries() {
      return this.#pairs.map(([name, value]) => [name, value]).values();
    }

    keys() {
      return this.entries().map((pair) => pair[0]);
    }

    values() {
      return this.entries().map((pair) => pair[1]);
    }

    [Symbol.iterator]() {
      return this.entries();
    }

    toString() {
      return this.#pairs.map((pair) => pair.map((part) => host.encodeForm(part)).join("=")).join("&");
    }

    get [Symbol.toStringTag]() {
      return "URLSearchParams";
    }
  }

  /** @type {(url: unknown, base?: unknown) => Record<string, string> | undefined} */
  const tryParse = (url, base) => host.parseUrl(text(url), base === undefined ? base : text(base));

  /** @type {(url: unknown, base?: unknown) => Record<string, string>} */
  function parse(url, base) {
    const parts = tryParse(url, base);
    if (parts) return parts;
    throw Object.assign(new TypeError("Invalid URL"), { code: "ERR_INVALID_URL" });
  }

  class URL {
    #parts;
    #params = new URLSearchParams();

    static {
      for (const name of Object.keys(parse("a:"))) {
        /** @this {URL} */
        function get() {
          return this.#parts[name];
        }
        /** @type {(this: URL, value: unknown) => void} */
        function set(value) {
          this.#parts = parse(name === "href" ? value : host.changeUrl(this.#parts.href, name, text(value)));
          refill(this.#params, this.#parts.search);
        }
        Object.defineProperty(this.prototype, name, name === "origin" ? { get } : { get, set });
      }
    }

    /**
     * @param {unknown} url
     * @param {unknown} [base]
     */
    constructor(url, base) {
      this.#parts = parse(url, base);
      refill(this.#params, this.#parts.search);
      listeners.set(this.#params, () => {
        this.#parts = parse(host.changeUrl(this.#parts.href, "search", this.#params.toString()));
      });
    }

    /** @type {(url: unknown, base?: unknown) => boolean} */
    static canParse(url, base) {
      return Boolean(tryParse(url, base));
    }

    /** @type {(url: unknown, base?: unknown) => URL | null} */
    static parse(url, base) {
      return tryParse(url, base) ? new URL(url, base) : null;
    }

    get searchParams() {
      return this.#params;
    }

    toString() {
      return this.#parts.href;
    }

    toJSON() {
      return this.#parts.href;
    }

    get [Symbol.toStringTag]() {
      return "URL";
    }
  }

  return { URL, URLSearchParams };
}
