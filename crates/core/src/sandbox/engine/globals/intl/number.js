// Numbers as text. The paths into the data are in the order of `tools/cldr/numbers.js`.

/**
 * @typedef {import("./decimal.js").Decimal} Decimal
 * @typedef {{ parts: Part[], before: string, after: string | undefined }} Frame what goes around the digits
 * @typedef {{ frame: Frame, integer: string, fraction: string, special?: string }} Layout
 */

const [NO_SIGN, MINUS, PLUS] = [0, 1, 2];
const PLURAL = 5;

/** @type {(display: string, negative: boolean, zero: boolean) => number} */
function signOf(display, negative, zero) {
  if (display === "never" || (zero && (display === "exceptZero" || display === "negative"))) return NO_SIGN;
  return negative ? MINUS : display === "always" || display === "exceptZero" ? PLUS : NO_SIGN;
}

/**
 * Which of 0, 0.5, 1, 1.0, 1.5 and 2 a value is like, in its grammar.
 * @type {(value: Decimal, fraction: string) => number}
 */
function pluralOf({ digits, point }, fraction) {
  if (!digits) return 0;
  if (point < 1) return 1;
  if (point > 1 || digits[0] !== "1") return PLURAL;
  return digits.length > 1 ? 4 : fraction ? 3 : 2;
}

/**
 * A number, or the decimal text of what a number might not hold exactly.
 * @param {any} value
 * @returns {number | string}
 */
function exact(value) {
  if (Object(value) === value) value = value[Symbol.toPrimitive]?.("number") ?? value.valueOf();
  if (typeof value === "bigint") return `${value}`;
  const number = +value;
  if (typeof value !== "string" || !number || !Number.isFinite(number) || /[box]/i.test(value)) return number;
  return value.trim().toLowerCase();
}

/** @param {Host} host */
export default function (host) {
  /** @type {ReturnType<typeof import("./options.js").default>} */
  const { locale, remembering, uncovered } = host.load("intl/options");
  /** @type {ReturnType<typeof import("./data.js").default>} */
  const { pick, read, split } = host.load("intl/data");
  /** @type {ReturnType<typeof import("./decimal.js").default>} */
  const { parse, round, spell } = host.load("intl/decimal");
  /** @type {ReturnType<typeof import("./number-options.js").default>} */
  const resolve = host.load("intl/number-options");

  /**
   * The root of the style's patterns, and the currency's text for a class of plural.
   * @type {(id: string, options: ReturnType<typeof resolve>) => [number, (plural: number) => string]}
   */
  function styled(id, { style, currency, currencyDisplay }) {
    const data = read(`${id} numbers`);
    if (!currency || !currencyDisplay) return [data[style], () => ""];
    if (currencyDisplay !== "name") {
      const [symbol, root] = data[currencyDisplay][currency] ?? [currency, data.coded];
      return [root, () => symbol];
    }
    const { names, singular } = read(`${id} currencies`);
    if (!names[currency]) throw uncovered(`currencyDisplay: "name" for ${currency}`, 'use "symbol" or "code"');
    return [data.named, (plural) => names[currency].at(singular[plural] ? -1 : 0)];
  }

  /** @type {(locales: unknown, given: unknown) => { format: (value: unknown) => string, formatToParts: (value: unknown) => Part[], resolved: object }} */
  function create(locales, given) {
    const { tag, id } = locale(locales);
    const options = resolve(tag, given);
    const { nodes, nan } = read(`${id} numbers`);
    const [root, currency] = styled(id, options);
    const notation = [undefined, "short", "long"].indexOf(options.compactDisplay);
    const { useGrouping, signDisplay } = options;
    const accounting = Number(options.currencySign === "accounting" && signDisplay !== "never");
    const { group, decimal, size, least, shifts, finite, infinite } = pick(nodes, root, [accounting, notation]);
    const groupedFrom = useGrouping ? 3 + ({ always: 1, min2: 2 }[useGrouping] ?? (notation ? 2 : least)) : Infinity;
    const scale = options.style === "percent" ? 2 : 0;
    /** @type {Record<number, Frame>} */
    const frames = {};

    /** @type {(pattern: string, plural: number) => Frame} */
    function framed(pattern, plural) {
      const parts = split(pattern).map((part) => (part.type === "currency" ? { ...part, value: currency(plural) } : part));
      const [before, after] = parts.map((part) => (part.type === "number" ? "\n" : part.value)).join("").split("\n");
      return { parts, before, after };
    }

    /** @param {Decimal} value */
    const magnitudeOf = ({ point }) => Math.max(0, Math.min(point, shifts.length) - 1);

    /** @type {(value: Decimal, shift: number) => Decimal} */
    const shifted = (value, shift) => (value.digits ? { digits: value.digits, point: value.point - shift } : value);

    /** @type {(given: unknown) => Layout} */
    function layout(given) {
      const number = typeof given === "number" ? given : exact(given);
      const isText = typeof number === "string";
      const negative = isText ? number[0] === "-" : number < 0 || 1 / number < 0;
      if (!isText && !Number.isFinite(number)) {
        const isNan = Number.isNaN(number);
        const frame = framed(pick(nodes, infinite, [signOf(signDisplay, negative, isNan)]), PLURAL);
        return { frame, integer: isNan ? nan : "∞", fraction: "", special: isNan ? "nan" : "infinity" };
      }
      let value = parse(isText ? number.replace(/^[+-]/, "") : `${negative ? -number : number}`, scale);
      let magnitude = 0;
      if (notation) {
        // Rounding can carry into the next magnitude: 999,999 is 1M.
        const shift = shifts[magnitudeOf(value)];
        const rounded = shifted(round(shifted(value, shift), negative, options), -shift);
        magnitude = magnitudeOf(rounded);
        value = shifted(shifts[magnitude] === shift ? value : rounded, shifts[magnitude]);
      }
      const unrounded = value;
      value = round(value, negative, options);
      const { integer, fraction } = spell(value, unrounded, options);
      const sign = signOf(signDisplay, negative, !value.digits);
      const plural = pluralOf(value, fraction);
      const key = (magnitude * 3 + sign) * 6 + plural;
      return { frame: (frames[key] ??= framed(pick(nodes, finite, [sign, magnitude, plural]), plural)), integer, fraction };
    }

    /** @type {(integer: string, separator: string) => string} */
    function grouped(integer, separator) {
      if (integer.length < groupedFrom) return integer;
      let end = integer.length - 3;
      let text = integer.slice(end);
      for (; end > size; end -= size) text = integer.slice(end - size, end) + separator + text;
      return integer.slice(0, end) + separator + text;
    }

    /** @param {unknown} value */
    function format(value) {
      const { frame, integer, fraction, special } = layout(value);
      // French has "mille" for a thousand, with no digits.
      if (frame.after === undefined) return frame.before;
      return frame.before + (special ? integer : grouped(integer, group)) + (fraction && decimal + fraction) + frame.after;
    }

    /** @param {unknown} value */
    function formatToParts(value) {
      const { frame, integer, fraction, special } = layout(value);
      const groups = special ? [integer] : grouped(integer, ",").split(",");
      const digits = groups.flatMap((text) => [{ type: "group", value: group }, { type: special ?? "integer", value: text }]).slice(1);
      if (fraction) digits.push({ type: "decimal", value: decimal }, { type: "fraction", value: fraction });
      return frame.parts.flatMap((part) => (part.type === "number" ? digits : { ...part }));
    }

    return { format, formatToParts, resolved: options };
  }

  return { remembered: remembering(create) };
}
