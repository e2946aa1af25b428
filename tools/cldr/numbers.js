// A locale's number patterns, read off Node's output. The levels are in `intl/number.js`'s order.

import { Table, range } from "./table.js";

/** Every plural rule of the covered languages is a union of these classes. */
const PLURALS = ["0", "0.5", "1", "1.0", "1.5", "2"];
const SIGNS = ["", "-", "+"];
const MAGNITUDES = range(21);
const NOTATIONS = [{}, { notation: "compact" }, { notation: "compact", compactDisplay: "long" }];
const DIGITS = new Set(["integer", "group", "decimal", "fraction", "nan", "infinity"]);

const letters = range(26).map((index) => String.fromCharCode(65 + index));
const known = new Intl.DisplayNames("en", { type: "currency", fallback: "none" });
const CURRENCIES = letters
  .flatMap((a) => letters.flatMap((b) => letters.map((c) => a + b + c)))
  .filter((code) => known.of(code));
/** Stands for every code that CLDR has no symbol for. */
const UNKNOWN = "QQQ";

/** @type {Map<string, Intl.NumberFormat>} */
const formats = new Map();

/** @type {(locale: string, options: object, value: string) => Intl.NumberFormatPart[]} */
function parts(locale, options, value) {
  const places = value.split(".")[1]?.length ?? 0;
  const signDisplay = value.startsWith("+") ? "always" : "auto";
  const all = { ...options, signDisplay, minimumFractionDigits: places, maximumFractionDigits: places };
  const key = JSON.stringify([locale, all]);
  if (formats.size > 500) formats.clear();
  const format = formats.get(key) ?? new Intl.NumberFormat(locale, /** @type {any} */ (all));
  formats.set(key, format);
  return format.formatToParts(/** @type {any} */ (value + (all.style === "percent" && /\d/.test(value) ? "e-2" : "")));
}

/** @type {(found: Intl.NumberFormatPart[], type: string) => string[]} */
const all = (found, type) => found.filter((part) => part.type === type).map((part) => part.value);

/** @param {Intl.NumberFormatPart[]} found */
function pattern(found) {
  const pieces = found.map(({ type, value }) => {
    if (DIGITS.has(type)) return "{number}";
    return type === "literal" ? value : type === "currency" ? "{currency}" : `{${type}:${value}}`;
  });
  return pieces.join("").replace(/(\{number\})+/, "{number}");
}

/** @type {(locale: string, options: object) => object} */
function separators(locale, options) {
  const long = parts(locale, { ...options, useGrouping: "auto" }, "1".repeat(40));
  const short = parts(locale, { ...options, notation: "standard", useGrouping: "auto" }, "1000.5");
  return {
    group: all(long, "group")[0],
    decimal: all(parts(locale, options, "2.5"), "decimal")[0],
    size: all(long, "integer").at(-2)?.length,
    least: all(short, "group").length ? 1 : 2,
  };
}

/** @type {(table: Table, locale: string, options: any) => number} */
function notation(table, locale, options) {
  const compact = options.notation === "compact";
  const shifts = (compact ? MAGNITUDES : [0]).map(
    (magnitude) => magnitude + 1 - all(parts(locale, options, 2 + "0".repeat(magnitude)), "integer").join("").length,
  );
  const levels = { sign: SIGNS, magnitude: range(shifts.length), plural: PLURALS };
  const finite = table.tree(levels, ({ sign, magnitude, plural }) => {
    if (magnitude === 0) return pattern(parts(locale, options, sign + plural));
    const [whole, fraction = ""] = (shifts[magnitude] === magnitude && plural >= 1 ? plural : "2").split(".");
    const value = whole + fraction.padEnd(magnitude, "0") + (fraction && ".0");
    return pattern(parts(locale, options, sign + value));
  });
  const infinite = table.tree({ sign: SIGNS }, ({ sign }) => pattern(parts(locale, options, sign + "Infinity")));
  return table.add({ ...separators(locale, options), shifts, finite, infinite });
}

/** @type {(table: Table, locale: string, options: any) => number} */
function style(table, locale, options) {
  const notations = options.currencyDisplay === "name" ? NOTATIONS.slice(0, 1) : NOTATIONS;
  const signed = (/** @type {string} */ currencySign) =>
    table.node(notations.map((it) => notation(table, locale, { ...options, ...it, currencySign })));
  return table.node(["standard", "accounting"].map(signed));
}

/** @param {string} locale */
export function numbers(locale) {
  const table = new Table();
  /** @type {Map<string, number>} */
  const styles = new Map();
  /** @type {(currency: string, currencyDisplay: string) => [string, number]} */
  const display = (currency, currencyDisplay) => {
    const options = { style: "currency", currency, currencyDisplay };
    const found = parts(locale, options, "-1234567.5");
    const [symbol] = all(found, "currency");
    // Whether a symbol ends in a sign or a letter decides the space beside it.
    const ends = [/^\p{S}/u.test(symbol), /\p{S}$/u.test(symbol)];
    const likeness = JSON.stringify([pattern(found), all(found, "group"), all(found, "decimal"), ends]);
    const root = styles.get(likeness) ?? style(table, locale, options);
    styles.set(likeness, root);
    return [symbol, root];
  };
  const [, code] = display(UNKNOWN, "code");
  const currencies = (/** @type {string} */ kind) =>
    Object.fromEntries(
      CURRENCIES.map((currency) => [currency, display(currency, kind)]).filter(
        ([currency, [symbol, root]]) => symbol !== currency || root !== code,
      ),
    );
  return {
    nan: new Intl.NumberFormat(locale).format(NaN),
    decimal: style(table, locale, {}),
    percent: style(table, locale, { style: "percent" }),
    named: style(table, locale, { style: "currency", currency: "USD", currencyDisplay: "name" }),
    coded: code,
    symbol: currencies("symbol"),
    narrowSymbol: currencies("narrowSymbol"),
    code: currencies("code"),
    nodes: table.values,
  };
}

/**
 * The currencies in use, each as its plural and, if that differs, its singular.
 * @param {string} locale
 */
export function currencyNames(locale) {
  /** @type {(currency: string, value: string) => string} */
  const name = (currency, value) =>
    all(parts(locale, { style: "currency", currency, currencyDisplay: "name" }, value), "currency")[0];
  const names = Intl.supportedValuesOf("currency").map((code) => [code, [...new Set([name(code, "2"), name(code, "1")])]]);
  const rules = (/** @type {string} */ value) =>
    new Intl.PluralRules(locale, { minimumFractionDigits: value.includes(".") ? 1 : 0 });
  return { singular: PLURALS.map((value) => rules(value).select(Number(value)) === "one"), names: Object.fromEntries(names) };
}

/** The currencies that do not have two decimal places. */
export function currencyDigits() {
  const digits = (/** @type {string} */ currency) =>
    new Intl.NumberFormat("en", { style: "currency", currency }).resolvedOptions().maximumFractionDigits;
  return Object.fromEntries(CURRENCIES.map((code) => [code, digits(code)]).filter(([, count]) => count !== 2));
}
