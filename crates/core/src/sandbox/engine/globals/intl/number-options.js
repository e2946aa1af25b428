// The options of `Intl.NumberFormat`, checked and with their defaults filled in.

const MODES = ["ceil", "floor", "expand", "trunc", "halfCeil", "halfFloor", "halfExpand", "halfTrunc", "halfEven"];

/** @param {Host} host */
export default function (host) {
  /** @type {ReturnType<typeof import("./options.js").default>} */
  const { bag, choice, count, uncovered } = host.load("intl/options");
  /** @type {ReturnType<typeof import("./data.js").default>} */
  const { read } = host.load("intl/data");

  /** @type {(options: any, style: string) => { currency?: string, currencyDisplay?: string, currencySign?: string }} */
  function money(options, style) {
    const code = options.currency === undefined ? undefined : `${options.currency}`;
    if (code !== undefined && (code.length !== 3 || /[^A-Za-z]/.test(code))) {
      throw new RangeError(`currency: ${JSON.stringify(code)} is not a code of three letters, such as "USD"`);
    }
    const currencyDisplay = choice(options, "currencyDisplay", ["symbol", "narrowSymbol", "code", "name"]) ?? "symbol";
    const currencySign = choice(options, "currencySign", ["standard", "accounting"]) ?? "standard";
    if (style !== "currency") return {};
    if (code === undefined) throw new TypeError('style: "currency" needs a currency, such as currency: "USD"');
    return { currency: code.toUpperCase(), currencyDisplay, currencySign };
  }

  /** @type {(options: any, name: string, floor: number, least: number, most: number) => number[]} */
  function bounds(options, name, floor, least, most) {
    const low = count(options, `minimum${name}`, floor, floor + 20);
    const high = count(options, `maximum${name}`, floor, floor + 20) ?? Math.max(most, low ?? 0);
    if (low !== undefined && low > high) throw new RangeError(`maximum${name} is less than minimum${name}`);
    return [low ?? Math.min(least, high), high];
  }

  /** @type {(options: any, compact: boolean, least: number, most: number) => [digits: Record<string, number>, priority: string]} */
  function precision(options, compact, least, most) {
    const priority = choice(options, "roundingPriority", ["auto", "morePrecision", "lessPrecision"]) ?? "auto";
    const has = (/** @type {string} */ name) => options[`minimum${name}`] !== undefined || options[`maximum${name}`] !== undefined;
    /** @type {(name: string, found: number[]) => Record<string, number>} */
    const named = (name, [low, high]) => ({ [`minimum${name}`]: low, [`maximum${name}`]: high });
    const significant = () => named("SignificantDigits", bounds(options, "SignificantDigits", 1, 1, 21));
    const fraction = () => named("FractionDigits", bounds(options, "FractionDigits", 0, least, most));
    if (priority !== "auto") return [{ ...significant(), ...fraction() }, priority];
    if (has("SignificantDigits")) return [significant(), priority];
    if (has("FractionDigits") || !compact) return [fraction(), priority];
    return [{ ...named("SignificantDigits", [1, 2]), ...named("FractionDigits", [0, 0]) }, "morePrecision"];
  }

  /** @type {(options: any, usual: string) => string | false} */
  function grouping(options, usual) {
    const given = options.useGrouping;
    if (given === undefined || given === "true" || given === "false") return usual;
    if (given === true) return "always";
    return given ? (choice(options, "useGrouping", ["always", "auto", "min2"]) ?? usual) : false;
  }

  return (/** @type {string} */ locale, /** @type {unknown} */ given) => {
    const options = bag(given);
    const style = choice(options, "style", ["decimal", "currency", "percent"]) ?? "decimal";
    const notation = choice(options, "notation", ["standard", "compact"]) ?? "standard";
    const compactDisplay = choice(options, "compactDisplay", ["short", "long"]) ?? "short";
    const [compact, currency] = [notation === "compact", money(options, style)];
    if (compact && currency.currencyDisplay === "name") {
      throw uncovered('currencyDisplay: "name" with notation: "compact"', 'use "symbol", "narrowSymbol" or "code"');
    }
    const places = currency.currency ? (read("currency digits")[currency.currency] ?? 2) : 0;
    const [digits, roundingPriority] = precision(options, compact, places, style === "decimal" ? 3 : places);
    return {
      locale,
      numberingSystem: choice(options, "numberingSystem", ["latn"]) ?? "latn",
      style,
      ...currency,
      minimumIntegerDigits: count(options, "minimumIntegerDigits", 1, 21) ?? 1,
      ...digits,
      useGrouping: grouping(options, compact ? "min2" : "auto"),
      notation,
      compactDisplay: compact ? compactDisplay : undefined,
      signDisplay: choice(options, "signDisplay", ["auto", "never", "always", "exceptZero", "negative"]) ?? "auto",
      roundingMode: choice(options, "roundingMode", MODES) ?? "halfExpand",
      roundingIncrement: count(options, "roundingIncrement", 1, 1) ?? 1,
      trailingZeroDisplay: choice(options, "trailingZeroDisplay", ["auto", "stripIfInteger"]) ?? "auto",
      roundingPriority,
    };
  };
}
