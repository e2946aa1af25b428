// Reads locales and options. What is not covered throws, since a near miss would go unnoticed.

/** The most formats that a `toLocale…` method keeps. */
const KEPT = 32;

/** @type {(what: string, covered: string) => RangeError} */
const uncovered = (what, covered) => new RangeError(`${what} is not covered in this sandbox; ${covered}`);

/** @param {readonly unknown[]} values */
const use = (values) => `use ${values.length > 1 ? "one of " : ""}${values.map((it) => JSON.stringify(it)).join(", ")}`;

/** @type {(options: any, name: string, covered: readonly (string | undefined)[]) => string | undefined} */
function choice(options, name, covered) {
  const given = options[name];
  if (given === undefined) return undefined;
  const value = `${given}`;
  if (covered.includes(value)) return value;
  throw uncovered(`${name}: ${JSON.stringify(value)}`, use(covered.filter(Boolean)));
}

/** @type {(options: any, name: string, least: number, most: number) => number | undefined} */
function count(options, name, least, most) {
  const given = options[name];
  if (given === undefined) return undefined;
  const value = +given;
  if (value >= least && value <= most) return Math.floor(value);
  throw uncovered(`${name}: ${value}`, least === most ? use([least]) : `use ${least} to ${most}`);
}

/** @param {unknown} given */
function bag(given) {
  if (given === null) throw new TypeError("options must be an object, not null");
  const options = given ?? Object.create(null);
  choice(options, "localeMatcher", ["best fit", "lookup"]);
  return options;
}

/**
 * Remembers what `make` gave by the options' contents, since a loop writes them afresh on each turn.
 * @template T
 * @param {(locales: any, options: any) => T} make
 * @returns {(locales: any, options: any) => T}
 */
function remembering(make) {
  /** @type {{ locales: unknown, names: string[], values: unknown[], made: T }[]} */
  const kept = [];
  /** @type {T | undefined} */
  let usual;
  return (locales, options) => {
    if (options === undefined && locales === undefined) return (usual ??= make(locales, options));
    if (typeof locales === "object") {
      if (!Array.isArray(locales) || locales.length > 1 || typeof (locales[0] ?? "") !== "string") return make(locales, options);
      locales = locales[0];
    }
    if (options !== undefined && (!options || Object.getPrototypeOf(options) !== Object.prototype)) {
      return make(locales, options);
    }
    const names = options ? Object.getOwnPropertyNames(options) : [];
    const { length } = names;
    for (let index = kept.length - 1; index >= 0; index--) {
      const entry = kept[index];
      if (entry.locales !== locales || entry.names.length !== length) continue;
      let same = 0;
      while (same < length && entry.names[same] === names[same] && entry.values[same] === options[names[same]]) same++;
      if (same === length) return entry.made;
    }
    const [values, made] = [names.map((name) => options[name]), make(locales, options)];
    if (values.every((value) => Object(value) !== value) && kept.push({ locales, names, values, made }) > KEPT) kept.shift();
    return made;
  };
}

/** @param {Host} host */
export default function (host) {
  /** @type {string[]} */
  const covered = host.load("intl/data").read("locales");

  /**
   * The tag as `resolvedOptions` gives it, and the locale whose data it has.
   * @param {unknown} given
   */
  function find(given) {
    if (typeof given !== "string") throw new TypeError('a locale must be a string, such as "en-US"');
    const [language, ...region] = given.split("-");
    const tag = [language.toLowerCase(), ...region.map((part) => part.toUpperCase())].join("-");
    // Scripts often write "default", which works in Node because no language has that name.
    if (tag === "default") return { tag: covered[0], id: covered[0] };
    const id = covered.find((it) => it === tag || it.startsWith(`${tag}-`));
    if (id) return { tag, id };
    throw uncovered(`the locale ${JSON.stringify(given)}`, `${use(covered)}, or the language alone`);
  }

  /** @param {any} locales */
  function listed(locales) {
    if (locales === null) throw new TypeError("a locale cannot be null; write undefined for the default");
    return typeof locales === "string" ? [locales] : Array.from(locales ?? []);
  }

  /** @param {unknown} locales */
  function locale(locales) {
    const tags = listed(locales);
    return find(tags.find((tag) => tag !== "default") ?? covered[0]);
  }

  /** @param {unknown} locales */
  const supported = (locales) => [...new Set(listed(locales).flatMap((tag) => (tag === "default" ? [] : find(tag).tag)))];

  return { bag, choice, count, locale, remembering, supported, uncovered };
}
