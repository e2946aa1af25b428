// The place of one result. It shows the work while that goes on, then the outcome, and follows its run if that moves on elsewhere.
import { dialog } from "./dialog.js";
import { fill, line, make, notify } from "./dom.js";
import { counted, errorText } from "./format.js";
import { showOutcome } from "./outcome.js";
import { progress } from "./progress.js";
import { newId, send } from "./server.js";
import { loadRuns, runs, watch } from "./site.js";
import { approval } from "./writes.js";

/** @type {(run?: RunSummary) => string} */
const markOf = (run) => `${run?.status} ${run?.updated} ${run?.writes_undone}`;

/** @type {(made: string) => Promise<boolean>} */
function agreesToRepeat(made) {
  const warning = line("", `Last time, ${made}. Running it again starts from the beginning, and would repeat that.`);
  return dialog({ title: "Run it a second time?", action: "Run it again", isRisky: true }, warning);
}

export class Result {
  element = make("div", { className: "result", tabIndex: -1 });
  /** @type {Outcome | undefined} */
  outcome;
  isBusy = false;
  #isEdited = false;
  /** @type {ReturnType<typeof approval> | undefined} */
  #approval;
  /** How its run stood in the last list. */
  #mark = "";
  #rerun;
  #onChange;

  /**
   * @param {() => unknown} rerun runs the same script anew
   * @param {() => void} [onChange]
   */
  constructor(rerun, onChange = () => {}) {
    this.#rerun = rerun;
    this.#onChange = onChange;
    watch("runs", this.element, () => {
      const listed = runs.find((it) => it.id === this.outcome?.run);
      if (!listed || this.isBusy || markOf(listed) === this.#mark) return;
      this.#mark = markOf(listed);
      void this.follow(listed.id);
    });
  }

  /** @param {Outcome} outcome */
  show(outcome) {
    this.outcome = outcome;
    const { waiting, run } = outcome;
    /** @type {(verb: string, body?: object) => unknown} */
    const decide = (verb, body) => this.#decide(verb, body);
    const waits = run && waiting?.count && ["paused", "planned"].includes(outcome.status);
    this.#approval = waits ? approval({ ...outcome, waiting }, decide) : undefined;
    this.#approval?.setEdited(this.#isEdited);
    this.fill(...showOutcome(outcome, { decide, rerun: this.#rerun, approval: this.#approval?.element }));
    this.#onChange();
  }

  /** The button that has the keyboard may be about to go. @param {...import("./dom.js").Child} children */
  fill(...children) {
    if (this.element.contains(document.activeElement)) this.element.focus({ preventScroll: true });
    fill(this.element, ...children);
  }

  /** While the editor has other code than this ran, its writes cannot be approved. @param {boolean} isEdited */
  setEdited(isEdited) {
    this.#isEdited = isEdited;
    this.#approval?.setEdited(isEdited);
  }

  /** Shows a run as the journal has it now, unless that is what is shown. @param {string} run */
  async follow(run) {
    const before = this.outcome;
    const now = await send(`GET api/runs/${run}`);
    if (this.isBusy || this.outcome !== before) return;
    if (!now.summary) return void (before || this.show(now));
    const isSame = before?.revision === now.revision && before?.status === now.status && before?.summary?.writes_undone === now.summary.writes_undone;
    if (!isSame) this.show(now);
  }

  /**
   * Sends a request whose outcome takes the place of this one. Gives that, or nothing if its user thought better of it.
   * @param {string} route
   * @param {object} [body]
   * @param {import("./server.js").Query} [query]
   * @returns {Promise<Outcome | undefined>}
   */
  async perform(route, body, query = {}) {
    if (this.isBusy) return undefined;
    // With no journal, the server does not know what was made.
    const unrecorded = !this.outcome?.run && this.outcome?.made?.count;
    if (unrecorded && !(await agreesToRepeat(`it made ${counted(unrecorded, "write")}`))) return undefined;
    const id = newId();
    const { element, onStep } = progress(id);
    const before = this.outcome;
    this.isBusy = true;
    this.fill(element);
    this.#onChange();
    const outcome = await send(route, body, { ...query, id }, onStep);
    this.isBusy = false;
    void loadRuns();
    if (outcome.would_repeat) {
      if (before) this.show(before);
      else this.fill();
      return (await agreesToRepeat(outcome.would_repeat)) ? this.perform(route, body, { ...query, repeat: true }) : undefined;
    }
    const wasRefused = outcome.error && !outcome.run && !outcome.question && (outcome.error.is_lost || outcome.error.kind === "config");
    if (before?.run && outcome.error && wasRefused) {
      notify(errorText(outcome.error), "error");
      this.show(before);
      await this.follow(before.run);
      return undefined;
    }
    this.show(outcome);
    return outcome;
  }

  /** @param {string} verb @param {object} [body] */
  async #decide(verb, body) {
    const before = this.outcome;
    const route = `POST api/runs/${before?.run}/${verb}`;
    if (verb !== "undo") return void (await this.perform(route, body));
    // An undo is a run of its own, with its own approval.
    const undo = await send(route, body, { plan_first: true });
    if (undo.run) location.hash = `#/runs/${undo.run}`;
    else notify(undo.error ? errorText(undo.error) : (undo.warnings?.join("\n") ?? "") || "Nothing is left to undo.", "error");
  }
}
