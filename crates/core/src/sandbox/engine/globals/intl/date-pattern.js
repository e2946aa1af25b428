// From the options of `Intl.DateTimeFormat` to a pattern, in the order of `tools/cldr/dates.js`.

const NUMERIC = [undefined, "numeric", "2-digit"];
const TEXT = [undefined, "narrow", "short", "long"];
const STYLES = [undefined, "full", "long", "medium", "short"];

/** @type {Record<string, (string | undefined)[]>} */
const CHOICES = {
  weekday: TEXT,
  era: TEXT,
  year: NUMERIC,
  month: [...NUMERIC, ...TEXT.slice(1)],
  day: NUMERIC,
  dayPeriod: TEXT,
  hour: NUMERIC,
  minute: NUMERIC,
  second: NUMERIC,
  timeZoneName: [undefined, "short", "long", "shortOffset", "longOffset"],
  dateStyle: STYLES,
  timeStyle: STYLES,
  hourCycle: ["h11", "h12", "h23", "h24"],
};
/** @type {Record<string, string>} */
const TYPES = {
  G: "era",
  y: "year",
  M: "month",
  d: "day",
  E: "weekday",
  a: "dayPeriod",
  h: "hour",
  m: "minute",
  s: "second",
  S: "fractionalSecond",
  z: "timeZoneName",
};
const DATE = ["weekday", "year", "month", "day"];
const TIME = ["dayPeriod", "hour", "minute", "second", "fractionalSecondDigits"];

/** @param {Host} host */
export default function (host) {
  /** @type {ReturnType<typeof import("./options.js").default>} */
  const { choice, count, uncovered } = host.load("intl/options");
  /** @type {ReturnType<typeof import("./data.js").default>} */
  const { pick, read, split } = host.load("intl/data");
  const parts = (/** @type {string} */ pattern) => split(pattern).map(({ type, value }) => ({ type: TYPES[type] ?? type, value }));

  /**
   * @param {string} locale
   * @param {any} options
   * @param {string} method the one that asks, which decides the defaults
   */
  return (locale, options, method) => {
    const { cycles } = read(`${locale} calendar`);
    /** @type {Record<string, any>} */
    const asked = { fractionalSecondDigits: count(options, "fractionalSecondDigits", 1, 3) };
    for (const [name, covered] of Object.entries(CHOICES)) asked[name] = choice(options, name, covered);
    if (options.hour12 !== undefined) asked.hourCycle = cycles[`${Boolean(options.hour12)}`];
    asked.hourCycle ??= cycles.undefined;
    /** @param {string[]} names */
    const first = (...names) => names.find((name) => asked[name]);
    /** @param {string[]} names */
    const path = (...names) => names.map((name) => CHOICES[name].indexOf(asked[name]));
    const [dateOnly, timeOnly] = [method === "toLocaleDateString", method === "toLocaleTimeString"];

    /** @type {(tree: string, steps: number[]) => string} */
    function find(tree, steps) {
      const { nodes, root } = read(`${locale} ${tree}`);
      const pattern = pick(nodes, root, steps);
      if (pattern !== null) return pattern;
      const names = ["era", ...DATE, ...TIME, "timeZoneName"].filter((name) => asked[name]);
      const advice = "leave no gap between the fields (a weekday needs a day, an era a numeric year), or format them apart";
      throw uncovered(`the combination of ${names.join(", ")}`, advice);
    }

    const style = first("dateStyle", "timeStyle");
    if (style) {
      const component = first(...DATE, ...TIME, "era", "timeZoneName");
      if (component) throw new TypeError(`${style} cannot be used with ${component}`);
      const misplaced = dateOnly ? first("timeStyle") : timeOnly && first("dateStyle");
      if (misplaced) throw new TypeError(`${method} cannot take ${misplaced}; use toLocaleString`);
      return { asked, parts: parts(find("styles", path("dateStyle", "timeStyle", "hourCycle"))) };
    }

    if (!first(...(timeOnly ? [] : DATE), ...(dateOnly ? [] : TIME))) {
      if (!timeOnly) asked.year = asked.month = asked.day = "numeric";
      if (timeOnly || method === "toLocaleString") asked.hour = asked.minute = asked.second = "numeric";
    }
    const date = path("weekday", "era", "year", "month", "day");
    if (!first(...TIME, "timeZoneName")) return { asked, parts: parts(find("dates", date)) };
    const fraction = asked.fractionalSecondDigits ? 1 : 0;
    const time = [...path("dayPeriod", "hour", "hourCycle", "minute", "second"), fraction, ...path("timeZoneName")];
    if (first("era", "year", "month", "day")) {
      return { asked, parts: parts(find("joined", date).replace("{}", find("times", time))) };
    }
    return { asked, parts: parts(asked.weekday ? find("weekdays", [date[0], ...time]) : find("times", time)) };
  };
}
