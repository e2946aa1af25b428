// The promise, made visible: all that the model saw, what stayed here, and each step between.
import { fill, line, make, scroller } from "./dom.js";
import { asText } from "./value.js";

/** @typedef {import("./server.js").Step} Step */
/** @typedef {{ steps: Step[], outcome?: import("./server.js").Outcome, bytes: number }} Turn */

const BYTES_PER_TOKEN = 4;
const MAX_SHOWN = 20_000;

/** @type {(number: number) => string} */
const count = (number) => Math.round(number).toLocaleString();

/** @type {(step: Step) => string} */
export function describe(step) {
  switch (step.name) {
    case "asking":
      return `Turn ${step.turn}: the model is asked`;
    case "replied":
      return `It replies: ${count(step.usage.input_tokens)} tokens in, ${count(step.usage.output_tokens)} out`;
    case "examined":
      return `${step.tool}: ${step.problem ?? "no problem"}`;
    case "committed":
      return "The script is committed";
    case "running":
      return "It runs on the real data";
    default:
      return `api.${step.method} ${step.ok ? "answered" : "failed"} in ${count(step.seconds * 1000)} ms`;
  }
}

/** Each message of any turn's request, once. @type {(steps: Step[]) => HTMLElement[]} */
function messages(steps) {
  const requests = steps.filter((step) => step.name === "asking").map((step) => step.request);
  const all = requests.flatMap(({ messages: list, tools, prefill }) => [
    ...list,
    ...(tools.length > 0 ? [{ tools: JSON.stringify(tools) }] : []),
    ...(prefill ? [{ "start of its reply": prefill }] : []),
  ]);
  return [...new Map(all.map((message) => [JSON.stringify(message), message])).values()].flatMap((message) => {
    const [[role, content]] = Object.entries(message);
    /** @type {(call: any) => string} */
    const called = (call) => `${call.name}: ${asText(call.arguments?.code ?? call.arguments)}`;
    const text = typeof content === "string" ? content : [content.text, ...(content.calls ?? []).map(called)].join("\n").trim();
    return [make("h3", {}, role), make("pre", {}, text)];
  });
}

/** @type {(place: HTMLElement, turn: Turn, shares: boolean) => void} */
export function inspect(place, { steps, outcome, bytes }, shares) {
  /** @type {(field: string) => number} */
  const tokens = (field) => steps.reduce((sum, step) => sum + (step.usage?.[field] ?? 0), 0);
  const sent = make(
    "section",
    { className: "card sent" },
    make("h2", {}, "All that the model saw"),
    line("quiet", `${count(tokens("input_tokens"))} tokens in, ${count(tokens("output_tokens"))} out`),
    scroller("What the model saw", ...messages(steps)),
  );
  const result = outcome && steps.some((step) => step.name === "running") ? (outcome.error?.message ?? asText(outcome.writes ?? outcome.value)) : "";
  const kept = make(
    "section",
    { className: "card kept" },
    make("h2", {}, "What stayed here"),
    line("quiet", `Real data read: about ${count(bytes)} bytes, or ${count(bytes / BYTES_PER_TOKEN)} tokens (an estimate)`),
    shares && line("warning", "Sharing is on: the model sees this result in later turns."),
    result && scroller("What stayed here", make("h3", {}, "result"), make("pre", {}, result.length > MAX_SHOWN ? `${result.slice(0, MAX_SHOWN)}…` : result)),
  );
  const items = steps.map((step) =>
    make(
      "li",
      { className: ["running", "called"].includes(step.name) ? "real" : "" },
      make("span", { className: "number quiet" }, `${count(step.ms)} ms`),
      make("span", {}, describe(step)),
    ),
  );
  const timeline = make("section", { className: "card" }, make("h2", {}, "Timeline"), scroller("Timeline", make("ol", { className: "timeline" }, ...items)));
  fill(place, make("div", { className: "panes" }, sent, kept), timeline);
}
