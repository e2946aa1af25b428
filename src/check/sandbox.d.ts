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
