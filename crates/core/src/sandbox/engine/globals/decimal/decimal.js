// `Decimal`: exact arithmetic, under the names that decimal.js has for it.

/** In the order of their numbers. */
const MODES = [
  "ROUND_UP", "ROUND_DOWN", "ROUND_CEIL", "ROUND_FLOOR",
  "ROUND_HALF_UP", "ROUND_HALF_DOWN", "ROUND_HALF_EVEN", "ROUND_HALF_CEIL", "ROUND_HALF_FLOOR",
];
const DOWN = 1;
const CEIL = 2;
const FLOOR = 3;
const HALF_UP = 4;
const MAX_PRECISION = 200;
const MAX_PLACES = 500;

/** Second names of methods. */
const ALIASES = {
  add: "plus", sub: "minus", mul: "times", dividedBy: "div", dividedToIntegerBy: "divToInt", modulo: "mod",
  toPower: "pow", squareRoot: "sqrt", naturalExponential: "exp", naturalLogarithm: "ln", logarithm: "log",
  absoluteValue: "abs", negated: "neg", truncated: "trunc", clampedTo: "clamp", comparedTo: "cmp",
  equals: "eq", greaterThan: "gt", greaterThanOrEqualTo: "gte", lessThan: "lt", lessThanOrEqualTo: "lte",
  isInt: "isInteger", isNeg: "isNegative", isPos: "isPositive", dp: "decimalPlaces", sd: "precision",
  toDP: "toDecimalPlaces", toSD: "toSignificantDigits", valueOf: "toString",
};

/** Methods that the class has too, with the value as their first argument. */
const STATIC = ["abs", "add", "ceil", "clamp", "div", "exp", "floor", "ln", "log", "mod", "mul", "pow", "round", "sqrt", "sub", "trunc"];

/**
 * @param {unknown} value
 * @param {number} least
 * @param {number} most
 * @param {string} what
 * @returns {number}
 */
function wholeNumber(value, least, most, what) {
  if (typeof value === "number" && Number.isInteger(value) && value >= least && value <= most) return value;
  throw new RangeError(`${what} of a Decimal must be a whole number from ${least} to ${most}`);
}

/**
 * Scripts write an open bound so. It can be compared and added to, and nothing else.
 * @param {string} text
 */
const isInfinite = (text) => text === "Infinity" || text === "-Infinity";

/** @param {unknown} mode */
const roundingMode = (mode) => wholeNumber(mode, 0, MODES.length - 1, "the rounding mode, such as Decimal.ROUND_HALF_EVEN,");

/** @param {Host} host */
export default function (host) {
  /** Passed with a text that needs no reading. */
  const READY = {};

  /** What the classes that `Decimal.clone` makes have in common. */
  class Exact {
    #text;
    #settings;

    /**
     * @param {DecimalSettings} settings
     * @param {unknown} value
     * @param {unknown} [mark]
     */
    constructor(settings, value, mark) {
      this.#settings = settings;
      this.#text = mark === READY ? String(value) : Exact.#read(value);
    }

    /**
     * @param {unknown} value
     * @returns {string}
     */
    static #read(value) {
      if (typeof value === "object" && value !== null && #text in value) return value.#text;
      const isPlain = typeof value === "string" || typeof value === "number" || typeof value === "bigint";
      if (isPlain && isInfinite(String(value))) return String(value);
      const text = isPlain ? host.readDecimal(String(value)) : undefined;
      if (text !== undefined) return text;
      const shown = typeof value === "string" ? JSON.stringify(value.slice(0, 40)) : Object(value) === value ? "an object" : String(value);
      throw new TypeError(`${shown} is no decimal number; a Decimal needs a number, or text such as "1200.50"`);
    }

    /** @param {string} text */
    #of(text) {
      return new Exact(this.#settings, text, READY);
    }

    /**
     * @param {DecimalOperation} operation
     * @param {unknown} other
     * @param {number} [digits]
     * @param {unknown} [mode]
     */
    #calculate(operation, other, digits = this.#settings.precision, mode = this.#settings.rounding) {
      const right = Exact.#read(other);
      if (!isInfinite(this.#text) && !isInfinite(right)) {
        return this.#of(host.calculate(operation, this.#text, right, digits, roundingMode(mode)));
      }
      const [first, second] = [this.#text, right].map((text) => (isInfinite(text) ? Number(text) : 0));
      const sum = operation === "plus" ? first + second : first - second;
      if (operation === "compare") return this.#of(String(Math.sign(sum) || 0));
      if ((operation === "plus" || operation === "minus") && !Number.isNaN(sum)) return this.#of(String(sum));
      throw new RangeError("an infinite Decimal can only be compared, added to or subtracted from");
    }

    /** @param {unknown} other */
    plus(other) { return this.#calculate("plus", other); }
    /** @param {unknown} other */
    minus(other) { return this.#calculate("minus", other); }
    /** @param {unknown} other */
    times(other) { return this.#calculate("times", other); }
    /** @param {unknown} other */
    div(other) { return this.#calculate("divide", other); }
    /** @param {unknown} other */
    divToInt(other) { return this.#calculate("divideToWhole", other); }
    /** @param {unknown} other */
    mod(other) { return this.#calculate("remainder", other); }
    /** @param {unknown} exponent */
    pow(exponent) { return this.#calculate("power", exponent); }
    sqrt() { return this.#calculate("squareRoot", this); }
    exp() { return this.#calculate("exponential", this); }
    ln() { return this.#calculate("logarithm", this); }
    /** @param {unknown} [base] */
    log(base = 10) {
      // The last digits of a quotient of two logarithms are noise, which must not tip a mode such as ROUND_DOWN.
      const digits = this.#settings.precision + 8;
      const fine = (/** @type {Exact} */ value) => value.#calculate("logarithm", value, digits, HALF_UP);
      const quotient = fine(this).#calculate("divide", fine(this.#of(Exact.#read(base))), digits - 4, HALF_UP);
      return quotient.toSignificantDigits();
    }
    neg() { return this.times(-1); }
    abs() { return this.isNegative() ? this.neg() : this; }
    /**
     * @param {unknown} least
     * @param {unknown} most
     */
    clamp(least, most) {
      const low = this.#of(Exact.#read(least));
      if (low.gt(most)) throw new RangeError("a Decimal cannot be clamped to a minimum above the maximum");
      return this.lt(low) ? low : this.gt(most) ? this.#of(Exact.#read(most)) : this;
    }

    /** @param {unknown} other */
    cmp(other) { return Number(this.#calculate("compare", other).#text); }
    /** @param {unknown} other */
    eq(other) { return this.#text === Exact.#read(other); }
    /** @param {unknown} other */
    gt(other) { return this.cmp(other) > 0; }
    /** @param {unknown} other */
    gte(other) { return this.cmp(other) >= 0; }
    /** @param {unknown} other */
    lt(other) { return this.cmp(other) < 0; }
    /** @param {unknown} other */
    lte(other) { return this.cmp(other) <= 0; }
    isZero() { return this.#text === "0"; }
    isNegative() { return this.#text[0] === "-"; }
    /** As in decimal.js, zero is. */
    isPositive() { return !this.isNegative(); }
    isInteger() { return this.isFinite() && !this.#text.includes("."); }
    isFinite() { return !isInfinite(this.#text); }
    isNaN() { return false; }
    decimalPlaces() { return this.#text.split(".")[1]?.length ?? 0; }
    /** @param {boolean} [withZeros] */
    precision(withZeros) {
      return this.#text.replace(".", "").replace(withZeros ? /^[-0]+/ : /^[-0]+|0+$/g, "").length || 1;
    }

    /**
     * @param {unknown} [places]
     * @param {unknown} [mode]
     */
    toDecimalPlaces(places, mode) {
      return places === undefined ? this : this.#calculate("toPlaces", this, wholeNumber(places, 0, MAX_PLACES, "the decimal places"), mode);
    }
    /**
     * @param {unknown} [digits]
     * @param {unknown} [mode]
     */
    toSignificantDigits(digits = this.#settings.precision, mode = undefined) {
      return this.#calculate("toPrecision", this, wholeNumber(digits, 1, MAX_PLACES, "the significant digits"), mode);
    }
    /**
     * @param {unknown} [step]
     * @param {unknown} [mode]
     */
    toNearest(step = 1, mode = undefined) {
      if (Exact.#read(step) === "0") return this.#of("0");
      return this.#calculate("divide", step, MAX_PLACES).toDecimalPlaces(0, mode).times(step);
    }
    /**
     * Other libraries take the places here, and ignoring them would lose the cents.
     * @param {unknown} places
     * @param {number} [mode]
     */
    #toWhole(places, mode) {
      if (places) throw new RangeError("this rounds a Decimal to a whole number; for places, write toDecimalPlaces(2, mode)");
      return this.toDecimalPlaces(0, mode);
    }
    /**
     * @param {unknown} [places]
     * @param {number} [mode]
     */
    round(places, mode) { return this.#toWhole(places, mode); }
    /** @param {unknown} [places] */
    ceil(places) { return this.#toWhole(places, CEIL); }
    /** @param {unknown} [places] */
    floor(places) { return this.#toWhole(places, FLOOR); }
    /** @param {unknown} [places] */
    trunc(places) { return this.#toWhole(places, DOWN); }

    /**
     * @param {number} [places]
     * @param {unknown} [mode]
     */
    toFixed(places, mode) {
      const text = this.toDecimalPlaces(places, mode).#text;
      if (!places) return text;
      const [whole, fraction = ""] = text.split(".");
      return `${whole}.${fraction.padEnd(places, "0")}`;
    }
    /**
     * @param {number} [digits]
     * @param {unknown} [mode]
     */
    toPrecision(digits, mode) {
      if (digits === undefined) return this.#text;
      const rounded = this.toSignificantDigits(digits, mode);
      return rounded.toFixed(rounded.decimalPlaces() + Math.max(0, digits - rounded.precision(true)));
    }
    toNumber() { return Number(this.#text); }
    toString() { return this.#text; }
    /** An infinite one leaves the sandbox as a number would, with a warning or an error. */
    toJSON() { return this.isFinite() ? this.#text : Number(this.#text); }
    /**
     * @param {string} [locale]
     * @param {Intl.NumberFormatOptions} [options]
     */
    toLocaleString(locale, options) {
      return new (host.load("intl/intl").Intl.NumberFormat)(locale, options).format(this.#text);
    }
    /**
     * With text, `<` would put 100 before 90.
     * @param {string} hint
     */
    [Symbol.toPrimitive](hint) { return hint === "number" ? Number(this.#text) : this.#text; }
    get [Symbol.toStringTag]() { return "Decimal"; }
  }

  /** @type {Record<string, any>} */
  const methods = Exact.prototype;
  for (const [alias, name] of Object.entries(ALIASES)) {
    Object.defineProperty(methods, alias, { value: methods[name], writable: true, configurable: true });
  }

  /**
   * @param {DecimalSettings} settings
   * @returns {any}
   */
  function makeClass(settings) {
    /**
     * It works with `new` and without.
     * @type {any}
     */
    const Decimal = function (/** @type {unknown} */ value) {
      return new Exact(settings, value);
    };
    Decimal.prototype = methods;
    MODES.forEach((name, number) => (Decimal[name] = number));
    for (const name of STATIC) {
      Decimal[name] = (/** @type {unknown} */ value, /** @type {unknown[]} */ ...rest) => Decimal(value)[name](...rest);
    }
    /** @param {(best: Exact, next: Exact) => Exact} choose */
    const folding = (choose) => (/** @type {unknown[]} */ ...values) => {
      if (values.length === 0) throw new RangeError("Decimal.min and Decimal.max need at least one value");
      return values.map((value) => new Exact(settings, value)).reduce(choose);
    };
    Decimal.max = folding((best, next) => (next.gt(best) ? next : best));
    Decimal.min = folding((best, next) => (next.lt(best) ? next : best));
    Decimal.sum = (/** @type {unknown[]} */ ...values) => values.reduce((/** @type {Exact} */ sum, next) => sum.plus(next), Decimal(0));
    Decimal.sign = (/** @type {unknown} */ value) => Decimal(value).cmp(0);
    Decimal.isDecimal = (/** @type {unknown} */ value) => value instanceof Exact;
    Decimal.set = Decimal.config = (/** @type {Record<string, unknown>} */ given) => {
      for (const [name, value] of Object.entries(given)) {
        if (name === "precision") settings.precision = wholeNumber(value, 1, MAX_PRECISION, "the precision");
        else if (name === "rounding") settings.rounding = roundingMode(value);
        // These two choose when text gets an exponent, and here it never does.
        else if (name !== "toExpNeg" && name !== "toExpPos") throw new RangeError(`Decimal has no setting \`${name}\`; it has \`precision\` and \`rounding\``);
      }
      return Decimal;
    };
    Decimal.clone = (given = {}) => makeClass({ ...settings }).set(given);
    for (const name of /** @type {const} */ (["precision", "rounding"])) {
      Object.defineProperty(Decimal, name, {
        get: () => settings[name],
        set(value) {
          Decimal.set({ [name]: value });
        },
      });
    }
    return Decimal;
  }

  const Decimal = makeClass({ precision: 28, rounding: HALF_UP });
  methods.constructor = Decimal;
  return { Decimal };
}
