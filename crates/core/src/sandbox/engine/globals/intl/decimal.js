// Rounding in decimal. Like ICU, it starts from a number's shortest digits, so 1.005 rounds up.

/**
 * `0.digits` times ten to the `point`. The digits neither start nor end with 0, so zero has none.
 * @typedef {{ digits: string, point: number }} Decimal
 * @typedef {object} Rounding
 * @property {string} roundingMode
 * @property {string} roundingPriority
 * @property {string} trailingZeroDisplay
 * @property {number} minimumIntegerDigits
 * @property {number} [minimumFractionDigits]
 * @property {number} [maximumFractionDigits]
 * @property {number} [minimumSignificantDigits]
 * @property {number} [maximumSignificantDigits]
 */

/** @type {Decimal} */
const ZERO = { digits: "", point: 1 };

/** @type {(digits: string, point: number) => Decimal} */
function trimmed(digits, point) {
  let start = 0;
  let end = digits.length;
  while (digits[start] === "0") start++;
  if (start === end) return ZERO;
  while (digits[end - 1] === "0") end--;
  return { digits: digits.slice(start, end), point: point - start };
}

/**
 * @param {string} text with no sign, such as `12.5` or `1e+21`
 * @param {number} scale a power of ten to multiply by
 */
function parse(text, scale) {
  const e = text.indexOf("e");
  if (e >= 0) [text, scale] = [text.slice(0, e), scale + Number(text.slice(e + 1))];
  const dot = text.indexOf(".");
  return dot < 0 ? trimmed(text, text.length + scale) : trimmed(text.slice(0, dot) + text.slice(dot + 1), dot + scale);
}

/** @type {(mode: string, negative: boolean, digits: string, kept: number) => boolean} */
function roundsAway(mode, negative, digits, kept) {
  if (mode.startsWith("half") && (digits[kept] !== "5" || kept + 1 < digits.length)) return digits[kept] >= "5";
  if (mode === "halfEven") return Number(digits[kept - 1]) % 2 === 1;
  if (mode === "ceil" || mode === "halfCeil") return !negative;
  if (mode === "floor" || mode === "halfFloor") return negative;
  return mode === "expand" || mode === "halfExpand";
}

/** @type {(value: Decimal, rules: Rounding) => boolean} */
function bySignificance({ point }, { maximumSignificantDigits: significant, maximumFractionDigits: places, roundingPriority }) {
  if (significant === undefined || places === undefined) return places === undefined;
  return significant >= point + places === (roundingPriority === "morePrecision");
}

/** @type {(value: Decimal, negative: boolean, rules: Rounding) => Decimal} */
function round(value, negative, rules) {
  const { digits, point } = value;
  const kept = bySignificance(value, rules) ? (rules.maximumSignificantDigits ?? 0) : point + (rules.maximumFractionDigits ?? 0);
  if (kept >= digits.length || value === ZERO) return value;
  if (!roundsAway(rules.roundingMode, negative, digits, kept)) return kept > 0 ? trimmed(digits.slice(0, kept), point) : ZERO;
  let last = kept - 1;
  while (digits[last] === "9") last--;
  if (last < 0) return { digits: "1", point: point + 1 - Math.min(kept, 0) };
  return { digits: digits.slice(0, last) + (Number(digits[last]) + 1), point };
}

/**
 * The digits of a rounded value, before and after the point.
 * @type {(value: Decimal, unrounded: Decimal, rules: Rounding) => { integer: string, fraction: string }}
 */
function spell(value, unrounded, rules) {
  const { digits, point } = value;
  const integer = point > 0 ? digits.slice(0, point).padEnd(point, "0") : "0";
  const fraction = point >= 0 ? digits.slice(point) : "0".repeat(-point) + digits;
  const places = bySignificance(digits ? value : unrounded, rules) ? (rules.minimumSignificantDigits ?? 0) - point : (rules.minimumFractionDigits ?? 0);
  return {
    integer: integer.padStart(rules.minimumIntegerDigits, "0"),
    fraction: fraction || rules.trailingZeroDisplay === "auto" ? fraction.padEnd(places, "0") : "",
  };
}

export default function () {
  return { parse, round, spell };
}
