// What the sandbox adds to the language. Both standin's checker and tsc read this file.

declare const console: {
  assert(...values: any[]): void;
  count(...values: any[]): void;
  countReset(...values: any[]): void;
  debug(...values: any[]): void;
  dir(...values: any[]): void;
  error(...values: any[]): void;
  group(...values: any[]): void;
  groupCollapsed(...values: any[]): void;
  groupEnd(...values: any[]): void;
  info(...values: any[]): void;
  log(...values: any[]): void;
  table(...values: any[]): void;
  time(...values: any[]): void;
  timeEnd(...values: any[]): void;
  timeLog(...values: any[]): void;
  trace(...values: any[]): void;
  warn(...values: any[]): void;
};

declare const setTimeout: (callback: (...values: any[]) => any, delay?: number, ...values: any[]) => number;
declare const setInterval: (callback: (...values: any[]) => any, delay?: number, ...values: any[]) => number;
declare const clearTimeout: (timer?: any) => void;
declare const clearInterval: (timer?: any) => void;

declare const means: (value: unknown, term: string | number | boolean) => boolean;

declare const structuredClone: <T>(value: T, options?: any) => T;
declare const atob: (base64: string) => string;
declare const btoa: (bytes: string) => string;
declare const crypto: { randomUUID(): string };
declare const performance: { now(): number };

interface URLSearchParams {
  [Symbol.iterator](): IterableIterator<[string, string]>;
  size: number;
  append(name: string, value: any): void;
  delete(name: string, value?: any): void;
  entries(): IterableIterator<[string, string]>;
  forEach(visit: (value: string, name: string) => any, self?: any): void;
  get(name: string): string | null;
  getAll(name: string): string[];
  has(name: string, value?: any): boolean;
  keys(): IterableIterator<string>;
  set(name: string, value: any): void;
  sort(): void;
  values(): IterableIterator<string>;
}

interface URL {
  hash: string;
  host: string;
  hostname: string;
  href: string;
  origin: string;
  password: string;
  pathname: string;
  port: string;
  protocol: string;
  search: string;
  searchParams: URLSearchParams;
  username: string;
  toJSON(): string;
}

declare const URLSearchParams: { new (start?: any): URLSearchParams };
declare const URL: {
  new (url: string | URL, base?: string | URL): URL;
  canParse(url: string | URL, base?: string | URL): boolean;
  parse(url: string | URL, base?: string | URL): URL | null;
};

interface TextEncoder {
  encoding: string;
  encode(text?: string): Uint8Array;
}

interface TextDecoder {
  encoding: string;
  fatal: boolean;
  ignoreBOM: boolean;
  decode(bytes?: any, options?: any): string;
}

declare const TextEncoder: { new (): TextEncoder };
declare const TextDecoder: { new (encoding?: string, options?: any): TextDecoder };
