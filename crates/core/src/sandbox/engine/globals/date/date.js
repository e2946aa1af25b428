// `Date` on the run's clock and in the run's time zone. The engine's own follows the host's.

/** In the order of `Clock.fields`. */
const FIELDS = ["FullYear", "Month", "Date", "Day", "Hours", "Minutes", "Seconds", "Milliseconds"];

/** @param {Host} host */
export default function (host) {
  /** @type {DateNatives} */
  const natives = host.load("date/natives");
  const Native = host.Date;
  /** @type {any} */
  const prototype = Native.prototype;
  const { getTime, setTime } = prototype;
  const clock = natives.name === "UTC" ? undefined : natives.zone(natives.name);
  const now = () => Math.floor(host.now());

  /** @param {any} value */
  function fromObject(value) {
    if (value instanceof Native) return getTime.call(value);
    if (value[Symbol.toPrimitive]) return value[Symbol.toPrimitive]("default");
    const primitive = value.valueOf?.() ?? value;
    return Object(primitive) === primitive ? value.toString() : primitive;
  }

  /** @param {any[]} values */
  function Date(...values) {
    if (!new.target) return prototype.toString.call(new Native(now()));
    let time = values[0];
    if (values.length === 1) {
      if (typeof time === "object" ? time !== null : typeof time === "function") time = fromObject(time);
      time = typeof time === "string" ? natives.parse(time) : +time;
    } else if (values.length === 0) {
      time = now();
    } else {
      time = Native.UTC(.../** @type {[number]} */ (values));
      if (clock) time = clock.instant(time);
    }
    return new.target === Date ? new Native(time) : Reflect.construct(Native, [time], new.target);
  }

  /** @type {(object: object, name: string, value: unknown) => void} */
  const define = (object, name, value) => {
    Object.defineProperty(object, name, { value, writable: true, configurable: true });
  };
  Date.prototype = prototype;
  prototype.constructor = Date;
  define(Date, "now", now);
  define(Date, "parse", (/** @type {unknown} */ text) => natives.parse(`${text}`));
  define(Date, "UTC", Native.UTC);

  for (const [index, name] of FIELDS.entries()) {
    const [get, set] = [prototype[`getUTC${name}`], prototype[`setUTC${name}`]];
    prototype[`get${name}`] = clock ? getter(clock, index) : get;
    if (set) prototype[`set${name}`] = clock ? setter(clock, set) : set;
  }

  /** @type {(zone: Clock, index: number) => (this: object) => number} */
  function getter({ field }, index) {
    return function () {
      return field(getTime.call(this), index);
    };
  }

  /** @type {(zone: Clock, set: Function) => (this: object, ...values: unknown[]) => number} */
  function setter({ offset, instant }, set) {
    return function (...values) {
      const time = getTime.call(this);
      return setTime.call(this, instant(set.apply(new Native(time + offset(time)), values)));
    };
  }

  const { getFullYear, setFullYear } = prototype;
  prototype.getYear = function () {
    return getFullYear.call(this) - 1900;
  };
  prototype.setYear = function (/** @type {number} */ given) {
    const year = Math.trunc(given);
    return setFullYear.call(this, year >= 0 && year < 100 ? year + 1900 : year);
  };
  prototype.getTimezoneOffset = function () {
    const time = getTime.call(this);
    return Number.isNaN(time) ? NaN : clock ? (-clock.offset(time) / 60_000) | 0 : 0;
  };

  /** @type {(module: string, names: string[]) => void} */
  const lazily = (module, names) => {
    for (const name of names) {
      /** @type {Function | undefined} */
      let write;
      prototype[name] = function (/** @type {unknown} */ locales, /** @type {unknown} */ options) {
        const time = getTime.call(this);
        return Number.isNaN(time) ? "Invalid Date" : (write ??= host.load(module)[name])(time, locales, options);
      };
    }
  };
  lazily("date/text", ["toString", "toDateString", "toTimeString"]);
  lazily("intl/date-time", ["toLocaleString", "toLocaleDateString", "toLocaleTimeString"]);
  return { Date };
}
