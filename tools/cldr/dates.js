// A locale's date patterns, read off Node's output. The levels are in `intl/date-pattern.js`'s order.

import { Table, range } from "./table.js";

const NUMERIC = [undefined, "numeric", "2-digit"];
const TEXT = [undefined, "narrow", "short", "long"];
const STYLES = [undefined, "full", "long", "medium", "short"];
const CYCLES = ["h11", "h12", "h23", "h24"];
const DATE = { weekday: TEXT, era: TEXT, year: NUMERIC, month: [...NUMERIC, ...TEXT.slice(1)], day: NUMERIC };
const TIME = {
  dayPeriod: TEXT,
  hour: NUMERIC,
  hourCycle: CYCLES,
  minute: NUMERIC,
  second: NUMERIC,
  // More digits change no pattern.
  fractionalSecondDigits: [undefined, 1],
  timeZoneName: [undefined, "short", "long", "shortOffset", "longOffset"],
};

/** @type {Record<string, string>} */
const LETTERS = {
  era: "G",
  year: "y",
  month: "M",
  day: "d",
  weekday: "E",
  dayPeriod: "a",
  hour: "h",
  minute: "m",
  second: "s",
  fractionalSecond: "S",
  timeZoneName: "z",
};

/** Each field has one digit, so that padding shows. */
const MOMENT = Date.UTC(2024, 2, 5, 4, 7, 9, 123);
/** @type {Record<string, number[]>} */
const NAMED = {
  era: [Date.UTC(-5, 0), MOMENT],
  month: range(12).map((month) => Date.UTC(2024, month)),
  weekday: range(7).map((day) => Date.UTC(2024, 0, 7 + day)),
  // Half past each hour, then noon itself.
  dayPeriod: [...range(24).map((hour) => Date.UTC(2024, 0, 1, hour, 30, 30)), Date.UTC(2024, 0, 1, 12)],
};

/** Times that a date's pattern must join in one way, or it is left uncovered. */
const JOINED = [
  { hour: "numeric", minute: "2-digit", second: "2-digit", hourCycle: "h23" },
  { hour: "numeric", minute: "2-digit", hourCycle: "h12", timeZoneName: "short" },
  { hour: "2-digit", hourCycle: "h12" },
  { hour: "numeric", hourCycle: "h23", timeZoneName: "long" },
  { minute: "numeric", second: "numeric", fractionalSecondDigits: 3 },
  { dayPeriod: "long" },
  { timeZoneName: "short" },
];

/** @type {(options: any, names: string[]) => boolean} */
const hasAny = (options, names) => names.some((name) => options[name] !== undefined);

/**
 * For fields with a gap between them, ICU has only stopgaps such as "4 AM (second: 9)".
 * @param {any} options
 */
function makesSense({ weekday, era, year, month, day, dayPeriod, hour, minute, second, fractionalSecondDigits }) {
  const date = (era && year !== "numeric") || (year && day && !month) || (weekday && (year || month) && !day);
  const time = (hour && second && !minute) || (fractionalSecondDigits && !second) || (dayPeriod && !hour && (minute || second));
  return !date && !time;
}

/** @param {string} locale */
export function dates(locale) {
  const names = new Table();
  /** @type {Map<string, string>} */
  const patterns = new Map();

  /** @param {any} options */
  function read(options) {
    const format = new Intl.DateTimeFormat(locale, { ...options, timeZone: "UTC" });
    /** @type {any} */
    const resolved = format.resolvedOptions();
    const pieces = format.formatToParts(MOMENT).map(({ type, value }, index) => {
      if (type === "literal") return value;
      const letter = LETTERS[type];
      if (type === "fractionalSecond") return `{${letter}}`;
      if (type === "timeZoneName") return options.timeStyle ? `{${letter}:${value === "UTC" ? "short" : "long"}}` : `{${letter}}`;
      if (!NAMED[type]) return value.length === 2 ? `{${letter}:2}` : `{${letter}}`;
      const list = NAMED[type].map((moment) => format.formatToParts(moment)[index].value);
      return `{${letter}:${names.add({ width: resolved[type], list })}}`;
    });
    return pieces.join("");
  }

  /** @param {any} options */
  function pattern(options) {
    const given = { ...options, hourCycle: hasAny(options, ["hour", "timeStyle"]) ? options.hourCycle : undefined };
    const key = JSON.stringify(given);
    const found = patterns.get(key) ?? read(given);
    patterns.set(key, found);
    return found;
  }

  /** @param {any} options */
  function time(options) {
    const shown = hasAny(options, ["weekday", "dayPeriod", "hour", "minute", "second", "fractionalSecondDigits"]);
    return shown ? pattern(options) : "{z}";
  }

  /** @param {any} options */
  function joined(options) {
    const found = new Set(JOINED.map((clock) => pattern({ ...options, ...clock }).replace(time(clock), "{}")));
    return found.size === 1 ? [...found][0] : null;
  }

  /** @param {boolean} [hour12] */
  const cycle = (hour12) => new Intl.DateTimeFormat(locale, { hour: "numeric", hour12 }).resolvedOptions().hourCycle;
  /** @type {(levels: Record<string, unknown[]>, leaf: (options: any) => unknown) => object} */
  function tree(levels, leaf) {
    const table = new Table();
    const root = table.tree(levels, (options) => (makesSense(options) ? leaf(options) : null));
    return { root, nodes: table.values };
  }
  return {
    styles: tree({ dateStyle: STYLES, timeStyle: STYLES, hourCycle: CYCLES }, pattern),
    dates: tree(DATE, pattern),
    joined: tree(DATE, joined),
    times: tree(TIME, time),
    // A weekday alone has patterns of its own with a time.
    weekdays: tree({ weekday: TEXT, ...TIME }, (options) => (options.weekday ? time(options) : null)),
    calendar: { cycles: { undefined: cycle(), true: cycle(true), false: cycle(false) }, names: names.values },
  };
}
