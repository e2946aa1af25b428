import { StandinError } from "./errors.js";
import { type Api, declaration } from "./functions.js";
import { Mocks } from "./mocks.js";
import { type Model, fromFunction } from "./models.js";
import { type Options, RUN_OPTIONS, type RunOptions } from "./options.js";
import { lineOf } from "./process.js";
import { Unsendable, encode } from "./values.js";

const PROTOCOL = 1;
export const OPENING_ID = 0;

/** All that a client is made from. An engine can be started from it at any time. */
export class Setup {
  readonly folder = process.cwd();
  readonly api: Api;
  readonly mocks: Mocks;
  readonly model: Model | undefined;
  readonly defaults: RunOptions;
  readonly opening: string;

  constructor({ api = {}, mock, model, data, ...rest }: Options) {
    if (Array.isArray(api)) throw new TypeError("give `api` as an object, whose keys name the functions");
    if (typeof model === "object" && typeof model?.send !== "function") {
      throw new TypeError("give `model` as a name, a function, or fromOpenAI(…), fromAnthropic(…) or fromAiSdk(…)");
    }
    this.api = { ...api };
    this.mocks = new Mocks(this.api, mock);
    this.model = typeof model === "function" ? fromFunction(model) : typeof model === "object" ? model : undefined;
    const isDefault = ([name]: [string, unknown]) => RUN_OPTIONS.includes(name) && name !== "signal";
    this.defaults = Object.fromEntries(Object.entries(rest).filter(isDefault));
    const flags = Object.fromEntries(Object.entries(rest).filter((it) => !isDefault(it)));
    const functions = Object.entries(api).map(([name, it]) => declaration(name, it, this.mocks.names.has(name)));
    try {
      const { paths, tables } = splitData(data);
      const params = {
        protocol: PROTOCOL,
        naming: "camel",
        options: encode({ ...flags, data: paths, model: this.model ? undefined : model }),
        functions,
        tables,
        model: this.model && { name: this.model.name, format: this.model.format },
      };
      this.opening = lineOf({ id: OPENING_ID, method: "open", params });
    } catch (error) {
      if (!(error instanceof Unsendable)) throw error;
      throw new StandinError(`an option ${error.message}`, { details: `an option ${error.describe()}` });
    }
  }
}

/** Paths go to the engine as they are, and rows as the content of a file. */
function splitData(data: Options["data"]): { paths: unknown; tables: Record<string, string> } {
  if (typeof data !== "object" || Array.isArray(data)) {
    if (Array.isArray(data) && data.some((it) => typeof it !== "string")) {
      throw new TypeError("rows need a name: write data: { orders: rows }");
    }
    return { paths: data, tables: {} };
  }
  const paths: string[] = [];
  const tables: Record<string, string> = {};
  for (const [name, given] of Object.entries(data)) {
    if (typeof given === "string") {
      paths.push(`${name}=${given}`);
    } else if (Array.isArray(given) && given.length > 0) {
      tables[name] = Buffer.from(JSON.stringify(encode(given))).toString("base64");
    } else {
      throw new TypeError(
        `table ${name} must be a path, or rows to learn its columns from; if it may be empty, declare it with read()`,
      );
    }
  }
  return { paths, tables };
}
