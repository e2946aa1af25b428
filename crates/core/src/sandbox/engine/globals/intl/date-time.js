// Dates and times as text.

/** @typedef {(fields: number[], time: number) => string} Writer of one part, from `Clock.fields` */

const [YEAR, MONTH, DAY, WEEKDAY, HOUR, MINUTE, SECOND, MILLISECOND] = [0, 1, 2, 3, 4, 5, 6, 7];
/** A list of day periods has one for each hour, then this. */
const NOON = 24;
const COMPONENTS = ["weekday", "era", "year", "month", "day", "dayPeriod", "hour", "minute", "second"];
const NAMED = ["weekday", "era", "month", "dayPeriod"];

/** @type {Record<string, (hour: number) => number>} */
const CYCLES = { h11: (hour) => hour % 12, h12: (hour) => hour % 12 || 12, h23: (hour) => hour, h24: (hour) => hour || 24 };

/** @type {(value: number, padded: string) => string} */
const digits = (value, padded) => (padded && value < 10 ? `0${value}` : `${value}`);

/** Node's `format` has a plain space where its `formatToParts` has a narrow one. */
const widened = (/** @type {string} */ text) => text.replaceAll("\u202f", " ");

/** @param {Host} host */
export default function (host) {
  /** @type {DateNatives} */
  const natives = host.load("date/natives");
  /** @type {ReturnType<typeof import("./options.js").default>} */
  const { bag, choice, locale, remembering, uncovered } = host.load("intl/options");
  /** @type {ReturnType<typeof import("./data.js").default>} */
  const { read } = host.load("intl/data");
  /** @type {ReturnType<typeof import("./date-pattern.js").default>} */
  const pattern = host.load("intl/date-pattern");
  /** @type {Map<string, Clock | undefined>} */
  const clocks = new Map();

  /** @type {(name: string) => [ZoneNames, Clock]} */
  function findZone(name) {
    const zone = natives.names(name);
    if (zone && !clocks.has(zone.id)) clocks.set(zone.id, natives.zone(zone.id));
    const clock = zone && clocks.get(zone.id);
    if (clock) return [zone, clock];
    throw uncovered(`timeZone: ${JSON.stringify(name)}`, 'use an IANA name, such as "America/New_York" or "UTC"');
  }

  /** @param {unknown} date */
  function timeOf(date) {
    const time = date === undefined ? Math.floor(host.now()) : Math.trunc(/** @type {number} */ (date));
    if (Math.abs(time) <= 8.64e15) return time;
    throw new RangeError("Invalid time value");
  }

  /** @type {(locales: unknown, given: unknown, method: string) => { write: (time: number) => string, format: (date: unknown) => string, formatToParts: (date: unknown) => Part[], resolved: object }} */
  function create(locales, given, method) {
    const [{ tag, id }, options] = [locale(locales), bag(given)];
    const calendar = choice(options, "calendar", ["gregory"]) ?? "gregory";
    const numberingSystem = choice(options, "numberingSystem", ["latn"]) ?? "latn";
    choice(options, "formatMatcher", ["best fit", "basic"]);
    const [zone, clock] = findZone(options.timeZone === undefined ? natives.name : `${options.timeZone}`);
    const data = read(`${id} calendar`);
    const { asked, parts } = pattern(id, options, method);
    const shown = (/** @type {string} */ type) => parts.find((part) => part.type === type);

    /** @type {(part: Part) => Writer} */
    function writer({ type, value }) {
      const list = NAMED.includes(type) ? data.names[value].list : [];
      switch (type) {
        case "era":
          return (fields) => list[Number(fields[YEAR] > 0)];
        case "year":
          return (fields) => {
            const year = fields[YEAR] > 0 ? fields[YEAR] : 1 - fields[YEAR];
            return digits(value ? year % 100 : year, value);
          };
        case "month":
          return (fields) => list[fields[MONTH]];
        case "weekday":
          return (fields) => list[fields[WEEKDAY]];
        case "day":
          return (fields) => digits(fields[DAY], value);
        case "dayPeriod": {
          const finer = [shown("minute") && MINUTE, shown("second") && SECOND];
          const isNoon = (/** @type {number[]} */ fields) => fields[HOUR] === 12 && !finer.some((it) => it && fields[it]);
          return (fields) => list[isNoon(fields) ? NOON : fields[HOUR]];
        }
        case "hour":
          return (fields) => digits(CYCLES[asked.hourCycle](fields[HOUR]), value);
        case "minute":
          return (fields) => digits(fields[MINUTE], value);
        case "second":
          return (fields) => digits(fields[SECOND], value);
        case "fractionalSecond":
          return (fields) => `${1000 + fields[MILLISECOND]}`.slice(1, 1 + asked.fractionalSecondDigits);
        case "timeZoneName": {
          const name = host.load("intl/zone-name")(id, zone, clock, value || asked.timeZoneName);
          return (_, time) => name(time);
        }
        default:
          return () => value;
      }
    }
    const writers = parts.map(writer);

    /** @param {number} time */
    function write(time) {
      const fields = clock.fields(time);
      let text = "";
      for (let index = 0; index < writers.length; index++) text += writers[index](fields, time);
      return widened(text);
    }

    /** @param {unknown} date */
    function formatToParts(date) {
      const time = timeOf(date);
      const fields = clock.fields(time);
      return parts.map(({ type }, index) => ({ type, value: writers[index](fields, time) }));
    }

    /** @param {string} type */
    function width(type) {
      const part = shown(type);
      if (!part || asked.dateStyle || asked.timeStyle) return undefined;
      return NAMED.includes(type) ? data.names[part.value].width : part.value ? "2-digit" : "numeric";
    }

    const { hourCycle, fractionalSecondDigits, timeZoneName, dateStyle, timeStyle } = asked;
    const resolved = {
      locale: tag,
      calendar,
      numberingSystem,
      timeZone: zone.id,
      ...((asked.hour || timeStyle) && { hourCycle, hour12: hourCycle < "h23" }),
      ...Object.fromEntries(COMPONENTS.map((type) => [type, width(type)])),
      fractionalSecondDigits,
      timeZoneName,
      dateStyle,
      timeStyle,
    };
    return { write, format: (date) => write(timeOf(date)), formatToParts, resolved };
  }

  /** @param {string} method */
  const remembered = (method) => remembering((locales, options) => create(locales, options, method));

  /** @type {(name: string) => (time: number, locales: unknown, options: unknown) => string} */
  function dateMethod(name) {
    const find = remembered(name);
    return (time, locales, options) => find(locales, options).write(time);
  }

  return {
    remembered: remembered("format"),
    toLocaleString: dateMethod("toLocaleString"),
    toLocaleDateString: dateMethod("toLocaleDateString"),
    toLocaleTimeString: dateMethod("toLocaleTimeString"),
  };
}
