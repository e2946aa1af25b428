// One question of a conversation: its answer first, and behind that its script and what was sent.
import { box, button, fill, line, link, make, row } from "./dom.js";
import { editor } from "./editor.js";
import { details } from "./outcome.js";
import { inBrief, markedRequest, privacyPane } from "./privacy.js";
import { progress } from "./progress.js";
import { Result } from "./result.js";
import { saveAsFunction } from "./save.js";
import { send } from "./server.js";

/** @typedef {{ body: { model?: string, dry_run: boolean }, query: { plan_first: boolean } }} Settings */

const POLL_MS = 1000;

/** Answers are worked out again one at a time. @type {Promise<unknown>} */
let refreshing = Promise.resolve();

export class QuestionCard {
  #title = make("h2");
  #result = new Result(() => this.#rerun(), () => this.#update());
  #earlier = box("earlier");
  #foot = box("row foot");
  #pane = box("pane");
  #openPane = "";
  #editor = editor({ onEdit: () => this.#result.setEdited(this.#editor.isEdited()) }, button("Run this script", () => this.#rerun(this.#editor.code()), "primary"));
  /** The code that the editor was last given. */
  #loaded = "";
  element = make("article", { className: "card question" }, this.#title, this.#earlier, this.#result.element, this.#foot, this.#pane);
  #session;
  #question;
  #settings;

  /** @param {string} session @param {Question} question @param {() => Settings} settings */
  constructor(session, question, settings) {
    this.#session = session;
    this.#question = question;
    this.#settings = settings;
    this.#update();
  }

  /** Asks it, or asks it again in its own place. @param {string[]} [hide] */
  ask(hide = []) {
    const { body, query } = this.#settings();
    const { id, request } = this.#question;
    return this.#perform("POST api/ask", { ...body, request, hide: [...hide, ...this.#question.hidden], session: this.#session, retry: id || undefined }, query);
  }

  /** @param {string} [code] */
  #rerun(code) {
    const { body, query } = this.#settings();
    return this.#perform(`POST api/sessions/${this.#session}/rerun`, { question: this.#question.id, code, dry_run: body.dry_run }, query);
  }

  /** @param {string} route @param {object} body @param {import("./server.js").Query} query */
  async #perform(route, body, query) {
    if (this.#foot.contains(document.activeElement)) this.#result.element.focus({ preventScroll: true });
    const outcome = await this.#result.perform(route, body, query);
    if (outcome?.question) this.#question = outcome.question;
    if (outcome?.question?.draft) this.#openPane = "Script";
    this.#update();
    return outcome;
  }

  /** Shows it as the server has it. */
  restore() {
    const { outcome, run, working, progress: soFar, words, problem, script, was_stopped: wasStopped, was_cut_off: wasCutOff } = this.#question;
    if (typeof working === "string" && soFar) return this.#await(working, soFar);
    if ((typeof working === "string" || wasCutOff) && !run) {
      return this.#result.show({ status: "failed", error: { message: "The server stopped before this was answered." } });
    }
    if (outcome) this.#result.show(outcome);
    if (run) return void this.#result.follow(run);
    if (outcome) return undefined;
    if (wasStopped) return this.#result.show({ status: "failed", error: { reason: "stopped", message: "" } });
    if (script) return this.#refreshOnceSeen();
    return this.#result.show({ status: problem ? "failed" : "ok", text: words ?? undefined, error: problem ? { kind: "model", message: problem } : undefined });
  }

  /** For work that began before the page was loaded. @param {string} request @param {{ step?: string, ms?: number }} soFar */
  #await(request, soFar) {
    const { element, onStep } = progress(request, soFar.ms);
    this.#result.isBusy = true;
    this.#result.fill(element);
    this.#update();
    onStep({ name: soFar.step ?? "" });
    const poll = async () => {
      if (!this.element.isConnected) return;
      const { questions = [] } = await send(`GET api/sessions/${this.#session}`);
      const now = questions.find((/** @type {Question} */ it) => it.id === this.#question.id);
      if (!now || now.progress) {
        onStep({ name: now?.progress.step ?? "" });
        return void setTimeout(poll, POLL_MS);
      }
      this.#question = now;
      this.#result.isBusy = false;
      this.restore();
    };
    setTimeout(poll, POLL_MS);
  }

  #refreshOnceSeen() {
    this.#result.fill(line("quiet", "Working the answer out again…"));
    const refresh = async () => {
      if (!this.element.isConnected) return;
      const outcome = await send(`POST api/sessions/${this.#session}/refresh`, { question: this.#question.id });
      if (this.#result.isBusy || this.#result.outcome) return;
      if (!["type", "drift", "denied"].includes(outcome.error?.kind ?? "")) return this.#result.show(outcome);
      const why = "Answers are not stored, and this one needs another system, or data that is not loaded now.";
      this.#result.fill(line("quiet", why), row(button("Run it again", () => this.#rerun())));
    };
    const observer = new IntersectionObserver((entries) => {
      if (!entries.some((it) => it.isIntersecting)) return;
      observer.disconnect();
      refreshing = refreshing.then(refresh);
    });
    observer.observe(this.element);
  }

  #update() {
    const question = this.#question;
    const { outcome, isBusy } = this.#result;
    const code = question.script ?? question.draft ?? "";
    fill(this.#title, ...markedRequest(question), question.is_edited && make("span", { className: "tag" }, "script edited"));
    const withWrites = (question.earlier_runs ?? []).map((run) => link(`#/runs/${run}`, "See what it made"));
    fill(this.#earlier, ...withWrites.map((it) => line("warning", "An earlier run of this question made writes. ", it)));
    const faultyLine = isBusy ? undefined : outcome?.error?.line;
    // What is being typed stays, whatever happens to the run meanwhile.
    if (code !== this.#loaded || !this.#editor.isEdited()) this.#editor.load(code, faultyLine);
    this.#loaded = code;

    /** @type {Record<string, (() => import("./dom.js").Child[]) | false>} */
    const panes = {
      Script: code !== "" && (() => [!question.script && line("quiet", "The model's last draft. Mend it here, and run it."), this.#editor.element]),
      "What was sent": !!question.sent && (() => [privacyPane(question)]),
      Details: !!outcome && !!question.script && (() => details(outcome)),
    };
    const draw = () => {
      const build = panes[this.#openPane];
      tabs.forEach((tab) => (tab.ariaExpanded = String(tab.textContent === this.#openPane)));
      this.#pane.hidden = !build;
      const isEditing = this.#openPane === "Script" && this.#pane.contains(this.#editor.element) && !!question.script && this.#pane.childElementCount === 1;
      if (!isEditing) fill(this.#pane, ...(build ? build() : []));
    };
    /** @type {(name: string) => HTMLElement} */
    const tab = (name) => button(name, () => ((this.#openPane = this.#openPane === name ? "" : name), draw()), "tab");
    const tabs = Object.keys(panes).filter((name) => panes[name]).map(tab);
    fill(this.#foot, ...(isBusy ? [] : [this.#retryButton(), ...tabs, !!question.script && button("Save as function", () => this.#save(), "tab")]));
    if (question.sent && !isBusy) this.#foot.append(make("span", { className: "assurance" }, inBrief(question.sent)));
    draw();
  }

  #retryButton() {
    const { outcome } = this.#result;
    // The server may have it, and be running it.
    if (outcome?.error?.is_lost) return button("Look again", () => dispatchEvent(new Event("hashchange")), "primary small");
    if (outcome?.answer && !outcome.run) return button("Run again", () => this.#rerun(), outcome.is_stale ? "primary small" : "tab");
    return ["failed", "interrupted"].includes(outcome?.status ?? "") && button("Ask again", () => this.ask(), "small");
  }

  #save() {
    const { request, hidden, is_edited: wasEdited = false } = this.#question;
    return saveAsFunction({ code: this.#editor.code(), description: request, hide: hidden, isEdited: wasEdited || this.#editor.isEdited() });
  }
}
