import { StandinError } from "./errors.js";
import { RUN_OPTIONS, type RunOptions, expectOnly } from "./options.js";
import { type Requests, settled } from "./requests.js";
import { Answer, type Words } from "./results.js";

/** A conversation's requests and scripts, as JSON. */
export type History = Readonly<Record<string, unknown>>;

/** The model remembers the requests and its scripts, and no results. */
export class Conversation {
  readonly #requests: Requests;
  #history: History | undefined;
  #isSpeaking = false;

  constructor(requests: Requests, history: History | undefined) {
    this.#requests = requests;
    this.#history = history;
  }

  /** `conversation(history)` goes on from it. */
  get history(): History | undefined {
    return this.#history;
  }

  /** Takes one turn. */
  async say(request: string, options: RunOptions = {}): Promise<Answer | Words> {
    expectOnly(options, RUN_OPTIONS);
    if (this.#isSpeaking) throw new StandinError("a conversation takes one turn at a time; wait for the last one");
    this.#isSpeaking = true;
    try {
      const result = await this.#requests.send("say", { request, history: this.#history }, options, (fields) => {
        this.#history = fields.history ?? this.#history;
      });
      if (result.script) return new Answer(await settled(result));
      return { type: "words", text: result.words, warnings: result.warnings };
    } finally {
      this.#isSpeaking = false;
    }
  }
}
