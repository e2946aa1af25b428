const REDACTED = "Private(..)";

/** Real data. It prints as `Private(..)`, so it reaches no log or prompt by accident. */
export class Private<T> {
  readonly #value: T;

  constructor(value: T) {
    this.#value = value;
    Object.defineProperty(this, Symbol.for("nodejs.util.inspect.custom"), { value: () => REDACTED });
  }

  /** The value itself. */
  expose(): T {
    return this.#value;
  }

  toString(): string {
    return REDACTED;
  }

  toJSON(): string {
    return REDACTED;
  }

  /** As a number it would be NaN, which makes every comparison false. */
  [Symbol.toPrimitive](hint: string): string {
    if (hint === "number") throw new TypeError("a Private is no number; call .expose() first");
    return REDACTED;
  }
}
