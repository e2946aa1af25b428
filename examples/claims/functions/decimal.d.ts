// Exact arithmetic, which every script has. The names are those of decimal.js.

interface Decimal {
  abs(): Decimal;
  absoluteValue(): Decimal;
  add(other: DecimalValue): Decimal;
  ceil(): Decimal;
  clamp(least: DecimalValue, most: DecimalValue): Decimal;
  clampedTo(least: DecimalValue, most: DecimalValue): Decimal;
  cmp(other: DecimalValue): number;
  comparedTo(other: DecimalValue): number;
  decimalPlaces(): number;
  div(other: DecimalValue): Decimal;
  divToInt(other: DecimalValue): Decimal;
  dividedBy(other: DecimalValue): Decimal;
  dividedToIntegerBy(other: DecimalValue): Decimal;
  dp(): number;
  eq(other: DecimalValue): boolean;
  equals(other: DecimalValue): boolean;
  exp(): Decimal;
  floor(): Decimal;
  greaterThan(other: DecimalValue): boolean;
  greaterThanOrEqualTo(other: DecimalValue): boolean;
  gt(other: DecimalValue): boolean;
  gte(other: DecimalValue): boolean;
  isFinite(): boolean;
  isInt(): boolean;
  isInteger(): boolean;
  isNaN(): boolean;
  isNeg(): boolean;
  isNegative(): boolean;
  isPos(): boolean;
  isPositive(): boolean;
  isZero(): boolean;
  lessThan(other: DecimalValue): boolean;
  lessThanOrEqualTo(other: DecimalValue): boolean;
  ln(): Decimal;
  log(base?: DecimalValue): Decimal;
  logarithm(base?: DecimalValue): Decimal;
  lt(other: DecimalValue): boolean;
  lte(other: DecimalValue): boolean;
  minus(other: DecimalValue): Decimal;
  mod(other: DecimalValue): Decimal;
  modulo(other: DecimalValue): Decimal;
  mul(other: DecimalValue): Decimal;
  naturalExponential(): Decimal;
  naturalLogarithm(): Decimal;
  neg(): Decimal;
  negated(): Decimal;
  plus(other: DecimalValue): Decimal;
  pow(other: DecimalValue): Decimal;
  precision(withZeros?: boolean): number;
  round(): Decimal;
  sd(withZeros?: boolean): number;
  sqrt(): Decimal;
  squareRoot(): Decimal;
  sub(other: DecimalValue): Decimal;
  times(other: DecimalValue): Decimal;
  toDP(places?: number, rounding?: number): Decimal;
  toDecimalPlaces(places?: number, rounding?: number): Decimal;
  toFixed(places?: number, rounding?: number): DecimalText;
  toJSON(): DecimalText;
  toLocaleString(locale?: any, options?: any): string;
  toNearest(step?: DecimalValue, rounding?: number): Decimal;
  toNumber(): number;
  toPower(other: DecimalValue): Decimal;
  toPrecision(digits?: number, rounding?: number): DecimalText;
  toSD(digits?: number, rounding?: number): Decimal;
  toSignificantDigits(digits?: number, rounding?: number): Decimal;
  toString(): DecimalText;
  trunc(): Decimal;
  truncated(): Decimal;
  valueOf(): DecimalText;
}

interface DecimalConstructor {
  new (value: DecimalValue): Decimal;
  (value: DecimalValue): Decimal;
  ROUND_UP: number;
  ROUND_DOWN: number;
  ROUND_CEIL: number;
  ROUND_FLOOR: number;
  ROUND_HALF_UP: number;
  ROUND_HALF_DOWN: number;
  ROUND_HALF_EVEN: number;
  ROUND_HALF_CEIL: number;
  ROUND_HALF_FLOOR: number;
  precision: number;
  rounding: number;
  abs(value: DecimalValue): Decimal;
  ceil(value: DecimalValue): Decimal;
  exp(value: DecimalValue): Decimal;
  floor(value: DecimalValue): Decimal;
  ln(value: DecimalValue): Decimal;
  round(value: DecimalValue): Decimal;
  sqrt(value: DecimalValue): Decimal;
  trunc(value: DecimalValue): Decimal;
  add(value: DecimalValue, other: DecimalValue): Decimal;
  div(value: DecimalValue, other: DecimalValue): Decimal;
  mod(value: DecimalValue, other: DecimalValue): Decimal;
  mul(value: DecimalValue, other: DecimalValue): Decimal;
  pow(value: DecimalValue, other: DecimalValue): Decimal;
  sub(value: DecimalValue, other: DecimalValue): Decimal;
  max(...values: DecimalValue[]): Decimal;
  min(...values: DecimalValue[]): Decimal;
  sum(...values: DecimalValue[]): Decimal;
  clamp(value: DecimalValue, least: DecimalValue, most: DecimalValue): Decimal;
  log(value: DecimalValue, base?: DecimalValue): Decimal;
  sign(value: DecimalValue): number;
  isDecimal(value: unknown): value is Decimal;
  set(settings?: { precision?: number; rounding?: number; toExpNeg?: number; toExpPos?: number }): any;
  config(settings?: { precision?: number; rounding?: number; toExpNeg?: number; toExpPos?: number }): any;
  clone(settings?: { precision?: number; rounding?: number; toExpNeg?: number; toExpPos?: number }): any;
}

declare const Decimal: DecimalConstructor;

// standin's checker knows these two by their names.
type DecimalText = string;
type DecimalValue = Decimal | string | number | bigint;

declare namespace Decimal {
  type Value = DecimalValue;
  type Rounding = number;
}
