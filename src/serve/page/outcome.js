// What came of a run, in the order in which it matters: doubts, the answer or the error, and the writes.
import { modelsWords, prose, showAnswer } from "./answer.js";
import { box, button, folded, line, link, make, row, scroller } from "./dom.js";
import { counted, errorText, sentence, when } from "./format.js";
import { site } from "./site.js";
import { termQuestion } from "./terms.js";
import { callTables, repeatWarnings } from "./writes.js";

/** @typedef {import("./dom.js").Child} Child */
/** @typedef {(verb: string, body?: object) => unknown} Decide */

/** Why a value counted as a term. @type {Record<string, string>} */
const REASONS = { spelling: " by spelling", code_list: " by a code list", glossary: " as you said" };

/** A user knows an added file by its name, and not by where its copy is. @type {(text: string) => HTMLElement} */
export const warningLine = (text) => line("warning", sentence(site.workspace ? text.replaceAll(`${site.workspace.folder}/`, "") : text));

/** @type {(outcome: Outcome) => Child} */
function headline({ status, error, summary, progress, is_half_way: isHalfWay }) {
  if (status === "running") return line("quiet", error ? "It is stopping, once the write that is under way has been answered." : "It is running.");
  if (status === "queued") return line("quiet", "It waits for a worker.");
  const undone = summary?.writes_undone ? ` ${summary.writes_undone} of them ${summary.writes_undone === 1 ? "was" : "were"} undone.` : "";
  const howFar = summary?.writes_made ? `${progress}.${undone}` : "";
  if (status === "unknown_outcome") return box("failure", make("h3", {}, "It is not known whether a write happened"), error && line("", errorText(error)), howFar && line("", howFar));
  const stopped = error?.reason === "stopped";
  if (stopped || status === "interrupted") return box("halted", make("h3", {}, stopped ? "Stopped" : "It was cut off"), line("", howFar || "This run changed nothing."));
  if (summary?.denied) return box("halted", make("h3", {}, "Denied"), line("", `${error?.message ?? ""}. ${howFar || "This run changed nothing."}`));
  if (error) return box("failure", make("h3", {}, isHalfWay ? `It stopped half-way: ${progress}` : "That did not work"), line("", errorText(error)));
  if (status === "ok" && howFar) return box(isHalfWay ? "halted" : "done", make("h3", {}, howFar));
  return false;
}

/** @type {(outcome: Outcome, decide: Decide) => Child[]} */
function pastWrites({ status, made, unmade, unknown = [], is_half_way: isHalfWay }, decide) {
  /** @type {(call: number, applied: boolean) => (event: MouseEvent) => unknown} */
  const resolve = (call, applied) => (event) => event.detail <= 1 && decide("resolve", { call, applied });
  const questions = unknown.map(({ call, write }) =>
    box(
      "approval",
      make("h3", {}, "Did this write happen?"),
      line("quiet", "It was sent, and no clear answer came. Look in the other system, and then say which."),
      ...callTables(write),
      row(button("It happened", resolve(call, true)), button("It did not happen", resolve(call, false))),
    ),
  );
  return [
    ...(status === "unknown_outcome" ? questions : []),
    !!made?.count && folded(`Made: ${counted(made.count, "write")}`, () => callTables(made), !["paused", "planned"].includes(status)),
    !!unmade?.count && folded(`Not made: ${counted(unmade.count, "write")}`, () => callTables(unmade), isHalfWay),
  ];
}

/** A meaning holds for every file, so its user is told wherever it has counted. @type {(outcome: Outcome) => Child[]} */
function remembered({ evidence }) {
  return (evidence?.terms ?? []).map(({ term, column, values }) => {
    const said = values.filter(([, , why]) => why === "glossary").map(([value]) => `“${value}”`);
    return said.length > 0 && line("quiet small", `“${term}” was taken to mean ${said.join(", ")}${column ? ` in ${column.name}` : ""}, as you have said.`);
  });
}

/** @type {(outcome: Outcome) => Child[]} */
export function details({ evidence, logs = [], run }) {
  const lines = evidence?.reads.map(({ method, rows }) => `${method} gave ${counted(rows, "row")}.`) ?? [];
  for (const { term, column, values, has_more: hasMore } of evidence?.terms ?? []) {
    const matched = values.map(([value, count, why]) => `“${value}” (${count.toLocaleString()})${REASONS[why] ?? ""}`);
    lines.push(`“${term}” matched ${matched.join(", ")}${hasMore ? " and others" : ""}${column ? ` in ${column.name}` : ""}.`);
  }
  return [
    lines.length > 0 ? make("ul", {}, ...lines.map((text) => make("li", {}, text))) : line("quiet", "No reads are noted for it."),
    logs.length > 0 && scroller("What the script logged", make("pre", {}, logs.join("\n"))),
    run && line("", link(`#/runs/${run}`, "Open its run")),
  ];
}

/**
 * @param {Outcome} outcome
 * @param {{ decide: Decide, rerun: () => unknown, approval?: HTMLElement }} actions
 * @returns {Child[]}
 */
export function showOutcome(outcome, { decide, rerun, approval }) {
  const { answer, text, error, logs = [], warnings = [], unmatched = [], made, summary, refreshed, undone_by: undoneBy = [] } = outcome;
  // To ask would be to run it again, with its writes.
  const terms = made?.count || summary?.denied ? [] : unmatched;
  const hasNoValue = answer?.parts[0].kind === "nothing";
  return [
    ...terms.map((term) => termQuestion(term, rerun)),
    text && modelsWords(text),
    !(text && error?.kind === "model") && headline(outcome),
    answer && !summary?.reverses && !(hasNoValue && (made?.count || logs.length > 0)) && showAnswer(answer),
    hasNoValue && logs.length > 0 && prose(logs.join("\n")),
    answer && outcome.is_stale && line("warning", "A file has been replaced or removed since this was worked out."),
    ...remembered(outcome),
    ...warnings.filter((it) => terms.every((term) => term.warning !== it)).map(warningLine),
    ...(approval ? [approval] : repeatWarnings(outcome)),
    ...pastWrites(outcome, decide),
    (outcome.can_resume || outcome.can_undo || undoneBy.length > 0) &&
      row(
        outcome.can_resume && button("Carry on", () => decide("resume"), "primary"),
        outcome.status === "interrupted" && button("End it", () => decide("deny")),
        outcome.can_undo && button("Undo its writes", () => decide("undo")),
        undoneBy.length > 0 && link(`#/runs/${undoneBy.at(-1)}`, "See the undo"),
      ),
    refreshed && line("quiet small", `Worked out again on ${when(refreshed)}, from the data that was loaded at that time. Answers are not stored.`),
  ];
}
