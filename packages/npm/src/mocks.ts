// The user's own stand-ins for their functions. The model sees what these give.

import type { Api, ApiFunction } from "./functions.js";

/** A stand-in for some of an API's functions. The others get a generated one. */
export type Mock<A extends Api> = { [Name in keyof A]?: A[Name]["run"] };

type StandIns = Map<string, ApiFunction["run"]>;

export class Mocks {
  readonly names: Set<string>;
  readonly #api: Api;
  readonly #make: () => Mock<Api>;
  readonly #tests = new Map<number, StandIns>();

  constructor(api: Api, mock: Mock<Api> | (() => Mock<Api>) = {}) {
    this.#api = api;
    this.#make = typeof mock === "function" ? mock : () => mock;
    this.names = new Set(this.#standIns().keys());
  }

  /** Each test has its own stand-ins, until the engine says that it is over. */
  of(test: number, name: string): ApiFunction["run"] {
    if (!this.#tests.has(test)) this.#tests.set(test, this.#standIns());
    return this.#tests.get(test)!.get(name)!;
  }

  end(test: number): void {
    this.#tests.delete(test);
  }

  #standIns(): StandIns {
    const made = this.#make();
    if (Object.getPrototypeOf(made ?? 0) !== Object.prototype) {
      throw new TypeError("`mock` must be a plain object of functions, or a function that gives one at once");
    }
    const standIns: StandIns = new Map();
    for (const [name, standIn] of Object.entries(made)) {
      if (!Object.hasOwn(this.#api, name)) {
        throw new TypeError(`the mock has "${name}", which is none of the API's functions`);
      }
      if (typeof standIn !== "function") throw new TypeError(`the mock's ${name} must be a function`);
      if (Object.values(this.#api).some((real) => real.run === standIn)) {
        throw new TypeError(
          `the mock's ${name} is a real function, whose results the model would see; leave it out, and it gets a generated mock`,
        );
      }
      standIns.set(name, standIn.bind(made));
    }
    return standIns;
  }
}
