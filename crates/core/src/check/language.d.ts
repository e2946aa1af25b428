// The language's built-ins, as the sandbox's engine has them. A test compares the two.
//
// Only standin's checker reads this file. It is looser than TypeScript's own library wherever the
// engine converts or ignores an argument, and it has operators that TypeScript spells with
// conditional types:
//
//   AwaitedEach<L>, SettledEach<L>   a list of promises, once Promise.all or allSettled has it
//   Element<L>                       what iterating L gives
//   Flat<T>                          the elements of T if it is an array, and else T
//   Narrowed<T, P>                   what the test P lets through: its guard's type, or T less null
//   ValueOf<O>                       the types of O's fields
//
// A base is declared before what extends it, and gets the same type arguments.

interface Object {
  constructor: any;
  __proto__: any;
  hasOwnProperty(key: any): boolean;
  isPrototypeOf(value: any): boolean;
  propertyIsEnumerable(key: any): boolean;
  toLocaleString(locale?: any, options?: any): string;
  toString(radix?: any): string;
  valueOf(): any;
}

interface Function {
  name: string;
  length: number;
  prototype: any;
  apply(...values: any[]): any;
  bind(...values: any[]): any;
  call(...values: any[]): any;
}

interface Boolean {}

interface BigInt {}

interface Symbol {
  description: string;
}

interface Number {
  toExponential(digits?: number): string;
  toFixed(digits?: number): string;
  toPrecision(digits?: number): string;
}

interface String {
  length: number;
  [Symbol.iterator](): Iterator<string>;
  at(index?: number): string;
  charAt(index?: number): string;
  charCodeAt(index?: number): number;
  codePointAt(index?: number): number;
  endsWith(text: string, position?: number): boolean;
  includes(text: string, position?: number): boolean;
  startsWith(text: string, position?: number): boolean;
  indexOf(text: string, position?: number): number;
  lastIndexOf(text: string, position?: number): number;
  padEnd(length: number, fill?: string): string;
  padStart(length: number, fill?: string): string;
  replace(pattern: string | RegExp, replacement: any): string;
  replaceAll(pattern: string | RegExp, replacement: any): string;
  slice(start?: number, end?: number): string;
  substr(start?: number, end?: number): string;
  substring(start?: number, end?: number): string;
  toLocaleLowerCase(locale?: any): string;
  toLocaleUpperCase(locale?: any): string;
  toLowerCase(): string;
  toUpperCase(): string;
  toWellFormed(): string;
  trim(): string;
  trimEnd(): string;
  trimLeft(): string;
  trimRight(): string;
  trimStart(): string;
  concat(...texts: any[]): string;
  isWellFormed(): boolean;
  localeCompare(other: string, locale?: any, options?: any): number;
  match(pattern: string | RegExp): RegExpMatchArray | null;
  matchAll(pattern: string | RegExp): Iterator<RegExpMatchArray>;
  normalize(form?: string): string;
  repeat(count: number): string;
  search(pattern: string | RegExp): number;
  split(separator?: string | RegExp, limit?: number): string[];
}

interface Array<T> {
  length: number;
  at(index: number): T;
  concat<U>(...more: U[]): (T | Flat<U>)[];
  copyWithin(target: number, start?: number, end?: number): T[];
  entries(): Iterator<[number, T]>;
  every(test: (value: T, index: number, list: T[]) => any, self?: any): boolean;
  some(test: (value: T, index: number, list: T[]) => any, self?: any): boolean;
  fill<U>(value: U, start?: number, end?: number): (T | U)[];
  filter<P extends (value: T, index: number, list: T[]) => any>(test: P, self?: any): Narrowed<T, P>[];
  find<P extends (value: T, index: number, list: T[]) => any>(test: P, self?: any): Narrowed<T, P> | undefined;
  findLast<P extends (value: T, index: number, list: T[]) => any>(test: P, self?: any): Narrowed<T, P> | undefined;
  findIndex(test: (value: T, index: number, list: T[]) => any, self?: any): number;
  findLastIndex(test: (value: T, index: number, list: T[]) => any, self?: any): number;
  flat(): Flat<T>[];
  flat(depth: number): any[];
  flatMap<U>(change: (value: T, index: number, list: T[]) => U, self?: any): Flat<U>[];
  forEach(visit: (value: T, index: number, list: T[]) => any, self?: any): void;
  includes(value: any, from?: number): boolean;
  indexOf(value: any, from?: number): number;
  lastIndexOf(value: any, from?: number): number;
  join(separator?: string): string;
  keys(): Iterator<number>;
  map<U>(change: (value: T, index: number, list: T[]) => U, self?: any): U[];
  pop(): T;
  shift(): T;
  push(...values: any[]): number;
  unshift(...values: any[]): number;
  reduce<U>(step: (sofar: T, value: T, index: number, list: T[]) => U): T | U;
  reduce<U>(step: (sofar: U, value: T, index: number, list: T[]) => U, start: U): U;
  reduceRight<U>(step: (sofar: T, value: T, index: number, list: T[]) => U): T | U;
  reduceRight<U>(step: (sofar: U, value: T, index: number, list: T[]) => U, start: U): U;
  reverse(): T[];
  toReversed(): T[];
  slice(start?: number, end?: number): T[];
  sort(compare?: (a: T, b: T) => any): T[];
  toSorted(compare?: (a: T, b: T) => any): T[];
  splice(start?: number, count?: number, ...values: any[]): T[];
  summarize(options: any): any[];
  toSpliced<U>(start?: number, count?: number, ...values: U[]): (T | U)[];
  values(): Iterator<T>;
  with<U>(index: number, value: U): (T | U)[];
  [Symbol.iterator](): Iterator<T>;
}

/** These two may be any object, and have more. */
interface Iterable<T> {
  [Symbol.iterator](): Iterator<T>;
  [name: string]: any;
}

interface ArrayLike<T> {
  length: number;
  [name: string]: any;
}

interface Iterator<T> {
  [Symbol.iterator](): Iterator<T>;
  next(value?: any): { value: T; done: boolean };
  return(value?: any): { value: T; done: boolean };
  throw(value?: any): { value: T; done: boolean };
  drop(count: number): Iterator<T>;
  take(count: number): Iterator<T>;
  every(test: (value: T, index: number) => any): boolean;
  some(test: (value: T, index: number) => any): boolean;
  filter<P extends (value: T, index: number) => any>(test: P): Iterator<Narrowed<T, P>>;
  find(test: (value: T, index: number) => any): T | undefined;
  flatMap<U>(change: (value: T, index: number) => U): Iterator<Element<U>>;
  forEach(visit: (value: T, index: number) => any): void;
  map<U>(change: (value: T, index: number) => U): Iterator<U>;
  reduce<U>(step: (sofar: T, value: T, index: number) => U): T | U;
  reduce<U>(step: (sofar: U, value: T, index: number) => U, start: U): U;
  toArray(): T[];
  chunks(size: number): Iterator<T[]>;
  windows(size: number): Iterator<T[]>;
  includes(value: any): boolean;
  join(separator?: string): string;
}

interface AsyncIterable<T> {
  summarize(options: any): any[];
  [Symbol.asyncIterator](): AsyncIterator<T>;
}

interface AsyncIterator<T> extends AsyncIterable<T> {
  next(value?: any): Promise<{ value: T; done: boolean }>;
  return(value?: any): Promise<{ value: T; done: boolean }>;
  throw(value?: any): Promise<{ value: T; done: boolean }>;
}

interface Promise<T> {
  then<A, B>(onValue?: (value: T) => A, onError?: (error: any) => B): Promise<Awaited<A> | Awaited<B>>;
  catch<B>(onError?: (error: any) => B): Promise<T | Awaited<B>>;
  finally(always?: () => any): Promise<T>;
}

interface PromiseSettledResult<T> {
  status: "fulfilled" | "rejected";
  value: T;
  reason: any;
}

interface Map<K, V> {
  size: number;
  [Symbol.iterator](): Iterator<[K, V]>;
  clear(): void;
  delete(key: any): boolean;
  has(key: any): boolean;
  entries(): Iterator<[K, V]>;
  forEach(visit: (value: V, key: K, map: Map<K, V>) => any, self?: any): void;
  get(key: any): V | undefined;
  getOrInsert(key: any, value: any): any;
  getOrInsertComputed(key: any, make: (key: any) => any): any;
  keys(): Iterator<K>;
  set<A, B>(key: A, value: B): Map<K | A, V | B>;
  values(): Iterator<V>;
}

interface Set<T> {
  size: number;
  [Symbol.iterator](): Iterator<T>;
  add<U>(value: U): Set<T | U>;
  clear(): void;
  delete(value: any): boolean;
  has(value: any): boolean;
  difference(other: any): Set<T>;
  intersection(other: any): Set<T>;
  entries(): Iterator<[T, T]>;
  forEach(visit: (value: T, again: T, set: Set<T>) => any, self?: any): void;
  isDisjointFrom(other: any): boolean;
  isSubsetOf(other: any): boolean;
  isSupersetOf(other: any): boolean;
  keys(): Iterator<T>;
  values(): Iterator<T>;
  symmetricDifference<U>(other: Iterable<U>): Set<T | U>;
  union<U>(other: Iterable<U>): Set<T | U>;
}

interface Date {
  getTime(): number;
  getTimezoneOffset(): number;
  getYear(): number;
  valueOf(): number;
  getFullYear(): number;
  getMonth(): number;
  getDate(): number;
  getDay(): number;
  getHours(): number;
  getMinutes(): number;
  getSeconds(): number;
  getMilliseconds(): number;
  getUTCFullYear(): number;
  getUTCMonth(): number;
  getUTCDate(): number;
  getUTCDay(): number;
  getUTCHours(): number;
  getUTCMinutes(): number;
  getUTCSeconds(): number;
  getUTCMilliseconds(): number;
  setTime(value: number, ...smaller: number[]): number;
  setYear(value: number, ...smaller: number[]): number;
  setFullYear(value: number, ...smaller: number[]): number;
  setMonth(value: number, ...smaller: number[]): number;
  setDate(value: number, ...smaller: number[]): number;
  setHours(value: number, ...smaller: number[]): number;
  setMinutes(value: number, ...smaller: number[]): number;
  setSeconds(value: number, ...smaller: number[]): number;
  setMilliseconds(value: number, ...smaller: number[]): number;
  setUTCFullYear(value: number, ...smaller: number[]): number;
  setUTCMonth(value: number, ...smaller: number[]): number;
  setUTCDate(value: number, ...smaller: number[]): number;
  setUTCHours(value: number, ...smaller: number[]): number;
  setUTCMinutes(value: number, ...smaller: number[]): number;
  setUTCSeconds(value: number, ...smaller: number[]): number;
  setUTCMilliseconds(value: number, ...smaller: number[]): number;
  toDateString(): string;
  toGMTString(): string;
  toISOString(): string;
  toJSON(): string;
  toTimeString(): string;
  toUTCString(): string;
  toLocaleDateString(locale?: any, options?: any): string;
  toLocaleTimeString(locale?: any, options?: any): string;
}

interface RegExp {
  dotAll: boolean;
  global: boolean;
  hasIndices: boolean;
  ignoreCase: boolean;
  multiline: boolean;
  sticky: boolean;
  unicode: boolean;
  unicodeSets: boolean;
  flags: string;
  source: string;
  lastIndex: number;
  exec(text: string): RegExpMatchArray | null;
  test(text: string): boolean;
}

interface RegExpMatchArray<T = string> extends Array<T> {
  [position: number]: string;
  groups: Record<string, string>;
  index: number;
  indices: any;
  input: string;
}

/** Errors carry whatever their thrower adds, such as `code` and `status`. */
interface Error {
  message: string;
  name: string;
  stack: string;
  [name: string]: any;
}

interface TypedArray<T = any> extends Array<T> {
  [position: number]: number;
  buffer: any;
  byteLength: number;
  byteOffset: number;
  set(values: any, offset?: number): void;
  subarray(start?: number, end?: number): TypedArray;
}

declare const NaN: number;
declare const Infinity: number;
declare const globalThis: any;
declare const isFinite: (value: any) => boolean;
declare const isNaN: (value: any) => boolean;
declare const parseFloat: (text: string) => number;
declare const parseInt: (text: string, radix?: any) => number;
declare const decodeURI: (text: string) => string;
declare const decodeURIComponent: (text: string) => string;
declare const encodeURI: (text: string) => string;
declare const encodeURIComponent: (text: string) => string;
declare const escape: (text: string) => string;
declare const unescape: (text: string) => string;
declare const queueMicrotask: (task: () => any) => void;
declare const ArrayBuffer: any;
declare const DataView: any;
declare const Function: any;
declare const Iterator: any;
declare const Proxy: any;
declare const Reflect: any;
declare const WeakMap: any;
declare const WeakSet: any;
declare const DisposableStack: any;
declare const AsyncDisposableStack: any;

declare const Object: {
  (value?: any): any;
  new (value?: any): any;
  assign(target: any, ...sources: any[]): any;
  entries<O>(object: O): [string, ValueOf<O>][];
  freeze<O>(object: O): O;
  preventExtensions<O>(object: O): O;
  seal<O>(object: O): O;
  fromEntries<V>(entries: Iterable<[any, V]>): Record<string, V>;
  groupBy<T>(items: Iterable<T>, key: (value: T, index: number) => any): Record<string, T[]>;
  getOwnPropertyNames(object: any): string[];
  keys(object: any): string[];
  hasOwn(...values: any[]): boolean;
  is(...values: any[]): boolean;
  isExtensible(...values: any[]): boolean;
  isFrozen(...values: any[]): boolean;
  isSealed(...values: any[]): boolean;
  create(...values: any[]): any;
  defineProperties(...values: any[]): any;
  defineProperty(...values: any[]): any;
  getOwnPropertyDescriptor(...values: any[]): any;
  getOwnPropertyDescriptors(...values: any[]): any;
  getOwnPropertySymbols(...values: any[]): any;
  getPrototypeOf(...values: any[]): any;
  setPrototypeOf(...values: any[]): any;
  values<O>(object: O): ValueOf<O>[];
};

declare const Array: {
  <T = any>(...values: any[]): T[];
  new <T = any>(...values: any[]): T[];
  from<T>(items: Iterable<T> | ArrayLike<T>): T[];
  from<T, U>(items: Iterable<T> | ArrayLike<T>, change: (value: T, index: number) => U, self?: any): U[];
  fromAsync<T>(items: Iterable<T> | AsyncIterable<T>): Promise<Awaited<T>[]>;
  fromAsync(items: any, change?: any): Promise<any[]>;
  isArray(value: any): value is never[];
  of<T>(...values: T[]): T[];
};

declare const String: {
  (value?: any): string;
  new (value?: any): any;
  fromCharCode(...codes: number[]): string;
  fromCodePoint(...codes: number[]): string;
  raw(...values: any[]): string;
};

declare const Number: {
  (value?: any): number;
  new (value?: any): any;
  EPSILON: number;
  MAX_SAFE_INTEGER: number;
  MAX_VALUE: number;
  MIN_SAFE_INTEGER: number;
  MIN_VALUE: number;
  NEGATIVE_INFINITY: number;
  NaN: number;
  POSITIVE_INFINITY: number;
  isFinite(value: any): boolean;
  isInteger(value: any): boolean;
  isNaN(value: any): boolean;
  isSafeInteger(value: any): boolean;
  parseFloat(text: string): number;
  parseInt(text: string, radix?: any): number;
};

declare const Boolean: {
  (value?: any): boolean;
  new (value?: any): any;
};

declare const BigInt: {
  (value: any): bigint;
  asIntN(bits: number, value: bigint): bigint;
  asUintN(bits: number, value: bigint): bigint;
};

declare const Symbol: {
  (description?: any): symbol;
  [name: string]: any;
};

declare const Math: {
  E: number;
  LN10: number;
  LN2: number;
  LOG10E: number;
  LOG2E: number;
  PI: number;
  SQRT1_2: number;
  SQRT2: number;
  abs(x: number): number;
  acos(x: number): number;
  acosh(x: number): number;
  asin(x: number): number;
  asinh(x: number): number;
  atan(x: number): number;
  atanh(x: number): number;
  cbrt(x: number): number;
  ceil(x: number): number;
  clz32(x: number): number;
  cos(x: number): number;
  cosh(x: number): number;
  exp(x: number): number;
  expm1(x: number): number;
  f16round(x: number): number;
  floor(x: number): number;
  fround(x: number): number;
  log(x: number): number;
  log10(x: number): number;
  log1p(x: number): number;
  log2(x: number): number;
  round(x: number): number;
  sign(x: number): number;
  sin(x: number): number;
  sinh(x: number): number;
  sqrt(x: number): number;
  tan(x: number): number;
  tanh(x: number): number;
  trunc(x: number): number;
  atan2(x: number, y: number): number;
  imul(x: number, y: number): number;
  pow(x: number, y: number): number;
  hypot(...values: number[]): number;
  max(...values: number[]): number;
  min(...values: number[]): number;
  random(): number;
  sumPrecise(values: Iterable<number>): number;
};

declare const JSON: {
  parse(text: string, revive?: any): any;
  stringify(value: any, replace?: any, indent?: any): string;
  isRawJSON(value: any): any;
  rawJSON(value: any): any;
};

declare const Date: {
  (): string;
  new (...parts: (number | string | Date)[]): Date;
  UTC(...parts: number[]): number;
  now(): number;
  parse(text: string): number;
};

interface IntlCollator {
  compare(left: any, right: any): number;
  resolvedOptions(): any;
}

interface IntlFormat {
  format(value?: any): string;
  formatToParts(value?: any): { type: string; value: string }[];
  resolvedOptions(): any;
}

declare const Intl: {
  Collator: {
    (locale?: any, options?: any): IntlCollator;
    new (locale?: any, options?: any): IntlCollator;
    supportedLocalesOf(locales: any, options?: any): string[];
  };
  DateTimeFormat: {
    (locale?: any, options?: any): IntlFormat;
    new (locale?: any, options?: any): IntlFormat;
    supportedLocalesOf(locales: any, options?: any): string[];
  };
  NumberFormat: {
    (locale?: any, options?: any): IntlFormat;
    new (locale?: any, options?: any): IntlFormat;
    supportedLocalesOf(locales: any, options?: any): string[];
  };
};

declare const RegExp: {
  (pattern?: any, flags?: string): RegExp;
  new (pattern?: any, flags?: string): RegExp;
  escape(text: string): string;
};

declare const Map: {
  new <K, V>(entries?: Iterable<[K, V]>): Map<K, V>;
  groupBy<T, K>(items: Iterable<T>, key: (value: T, index: number) => K): Map<K, T[]>;
};

declare const Set: {
  new <T>(values?: Iterable<T>): Set<T>;
};

declare const Promise: {
  new <T = any>(start: (resolve: (value?: any) => void, reject: (error?: any) => void) => any): Promise<T>;
  all<L extends Iterable<any>>(promises: L): Promise<AwaitedEach<L>>;
  allSettled<L extends Iterable<any>>(promises: L): Promise<SettledEach<L>>;
  any<L extends Iterable<any>>(promises: L): Promise<Awaited<Element<L>>>;
  race<L extends Iterable<any>>(promises: L): Promise<Awaited<Element<L>>>;
  reject(error?: any): Promise<never>;
  resolve<T = any>(value?: T): Promise<Awaited<T>>;
  try(start: any, ...values: any[]): Promise<any>;
  withResolvers(): { promise: Promise<any>; resolve: any; reject: any };
};

interface ErrorClass {
  (...values: any[]): Error;
  new (...values: any[]): Error;
  [name: string]: any;
}

interface TypedArrayClass {
  new (...values: any[]): TypedArray;
  [name: string]: any;
}

declare const Error: ErrorClass;
declare const AggregateError: ErrorClass;
declare const EvalError: ErrorClass;
declare const InternalError: ErrorClass;
declare const RangeError: ErrorClass;
declare const ReferenceError: ErrorClass;
declare const SuppressedError: ErrorClass;
declare const SyntaxError: ErrorClass;
declare const TypeError: ErrorClass;
declare const URIError: ErrorClass;
declare const BigInt64Array: TypedArrayClass;
declare const BigUint64Array: TypedArrayClass;
declare const Float16Array: TypedArrayClass;
declare const Float32Array: TypedArrayClass;
declare const Float64Array: TypedArrayClass;
declare const Int16Array: TypedArrayClass;
declare const Int32Array: TypedArrayClass;
declare const Int8Array: TypedArrayClass;
declare const Uint16Array: TypedArrayClass;
declare const Uint32Array: TypedArrayClass;
declare const Uint8Array: TypedArrayClass;
declare const Uint8ClampedArray: TypedArrayClass;
