// What came of a run: its value or its error, and the writes that it waits to make.
import { button, fill, line, make, row, scroller } from "./dom.js";
import { showValue } from "./value.js";

/** @typedef {import("./server.js").Call} Call */
/** @typedef {import("./server.js").Outcome} Outcome */

/** Marks of direction could make a call read as another, so they are spelt out. @type {(call: Call) => string} */
export function callText({ method, args }) {
  const spread = JSON.stringify(args).length > 80 ? 2 : undefined;
  const text = `api.${method}(${args.map((value) => JSON.stringify(value, null, spread)).join(", ")})`;
  return text.replace(/[\u202a-\u202e\u2066-\u2069]/g, (mark) => `\\u${mark.charCodeAt(0).toString(16)}`);
}

/** What this page offers for a remedy. The others need whoever runs the server. @type {Record<string, string>} */
const REMEDIES = {
  raise_and_resume: "running it again would repeat its writes, so have this server's limit raised, and press Resume under Runs",
  list_runs: "Runs lists them",
  show_run: "open it under Runs",
  decide: "press Approve or Deny",
  resume: "press Resume under Runs",
  resolve: "then say so under Runs",
  show_types: "Sources lists them",
};

/** @type {(error: NonNullable<Outcome["error"]>) => string} */
function errorText({ message, problem = message, remedy, line: number }) {
  const advice = remedy && REMEDIES[remedy.action];
  const text = advice ? `${problem}; ${advice}` : message;
  return number ? `Line ${number}: ${text}` : text;
}

/** Why a value counted as a term. @type {Record<string, string>} */
const REASONS = { spelling: " by spelling", code_list: " by a code list", glossary: " by the glossary" };

/** @type {(evidence: import("./server.js").Evidence) => HTMLElement} */
function showEvidence({ reads, terms }) {
  const lines = reads.map(({ method, rows }) => `api.${method} gave ${rows} row(s).`);
  for (const { term, column, values, has_more: hasMore } of terms) {
    const listed = values.map(([value, count, why]) => `${JSON.stringify(value)} (${count})${REASONS[why] ?? ""}`);
    lines.push(`${JSON.stringify(term)} matched ${listed.join(", ")}${hasMore ? " and others" : ""}${column ? ` in ${column.name}` : ""}.`);
  }
  return make("details", {}, make("summary", {}, "What it rests on"), ...lines.map((text) => line("quiet", text)));
}

/**
 * @param {HTMLElement} place
 * @param {Outcome} outcome
 * @param {(route: string, body?: object) => unknown} act sends a request whose outcome replaces this one
 */
export function showOutcome(place, { status, value, text, error, logs = [], warnings = [], writes = [], made = [], evidence, run, revision }, act) {
  const unfinished = made.length > 0 && (error !== undefined && error !== null || writes.length > 0);
  const waiting = make(
    "div",
    { className: "waiting" },
    line("warning", `${status === "planned" ? "A dry run. It would make" : "It waits to make"} ${writes.length} call(s):`),
    scroller("Waiting calls", ...writes.map((call) => make("pre", {}, callText(call)))),
    row(
      button("Approve", () => act(`POST api/runs/${run}/approve`, { revision }), "primary"),
      button("Deny", () => act(`POST api/runs/${run}/deny`)),
    ),
  );
  fill(
    place,
    error && line("error", errorText(error)),
    unfinished && line("warning", `It has made ${made.length} write(s):`),
    unfinished && scroller("Writes made", ...made.map((call) => make("pre", {}, callText(call)))),
    writes.length > 0 && waiting,
    status === "planned" && writes.length === 0 && line("quiet", "A dry run. It would write nothing."),
    !error && writes.length === 0 && (text === undefined ? showValue(value) : line("answer", text)),
    logs.length > 0 && scroller("Logs", make("pre", {}, logs.join("\n"))),
    ...warnings.map((warning) => line("warning", warning)),
    evidence && evidence.reads.length > 0 && showEvidence(evidence),
  );
}
