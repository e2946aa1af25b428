// What went to the model for one question, and what stayed: in a sentence, as messages, and byte for byte.
import { box, fill, folded, line, make, scroller } from "./dom.js";
import { counted, errorText, listed } from "./format.js";
import { send } from "./server.js";

const PLACEHOLDER = /Hidden_\d+_[A-Za-z]+(?:@hidden\.example)?/g;
/** @type {Record<string, string>} */
const ROLES = { system: "Instructions", user: "From you", assistant: "The model's own earlier reply", tool: "What its script did on made-up data" };

/** @type {(text: string, pattern: RegExp, title: string) => (string | HTMLElement)[]} */
function marked(text, pattern, title) {
  /** @type {(string | HTMLElement)[]} */
  const pieces = [];
  let done = 0;
  for (const match of text.matchAll(pattern)) {
    pieces.push(text.slice(done, match.index), make("mark", { title }, match[0]));
    done = match.index + match[0].length;
  }
  return [...pieces, text.slice(done)];
}

/** A question with the texts marked that the model did not get. @type {(question: Question) => (string | HTMLElement)[]} */
export function markedRequest({ request, hidden, sent }) {
  if (hidden.length === 0 || sent?.hides === false) return [request];
  const patterns = hidden.toSorted((a, b) => b.length - a.length).map((text) => text.replace(/[.*+?^${}()|[\]\\]/g, "\\$&"));
  return marked(request, new RegExp(patterns.join("|"), "g"), "Kept from the model");
}

/** @type {(text: string) => HTMLElement} */
const withPlaceholders = (text) => make("pre", {}, ...marked(text, PLACEHOLDER, "Stands for text that was kept from the model"));

/** @type {(sent: Sent) => string} */
function whatWent({ to, is_remote: isRemote, tables, columns, methods, revealed, also, earlier_turns: earlier }) {
  const things = [
    "Your question",
    earlier > 0 && `${counted(earlier, "earlier one")} with ${earlier === 1 ? "its script" : "their scripts"}`,
    tables > 0 && `the names and types of ${counted(columns, "column")}`,
    methods > 0 && `the types of ${counted(methods, "method")}`,
    revealed.length > 0 && `the values of ${revealed.length > 5 ? counted(revealed.length, "column") : listed(revealed)}`,
    ...also.map((it) => `your ${it}`),
  ];
  const all = listed(things.flatMap((it) => (it ? [it] : [])));
  return isRemote ? `${all} went to ${to}.` : `${all} went to the model ${to}, which runs on this machine.`;
}

/** @type {(sent: Sent) => string} */
function whatStayed({ shares_results: shares, repairs, methods, other_model: hasOtherModel }) {
  if (shares) return "Results are shared: the model sees this answer, and earlier ones, as the conversation goes on.";
  return [
    // A method of another system may take rows there.
    methods > 0 ? "Your rows and the answer were not sent to it." : "Your rows and the answer stayed here.",
    hasOtherModel && "But a script can pass data to a second model, and the script shows whether this one did.",
    repairs && "If a run failed, the model was told the kind of error and its line.",
  ].filter(Boolean).join(" ");
}

/** A few words for the foot of a card. @type {(sent: Sent) => string} */
export function inBrief({ is_remote: isRemote, shares_results: shares, revealed, other_model: hasOtherModel }) {
  if (hasOtherModel) return "A script may send rows to a second model";
  if (!isRemote) return "Nothing went to a remote model";
  if (shares) return "The model sees answers";
  return revealed.length > 0 ? `The model saw no rows, only the values of ${counted(revealed.length, "column")}` : "The model saw no rows";
}

/** Each message of any request, once. @type {(requests: { request: any }[]) => HTMLElement[]} */
function messages(requests) {
  const all = requests.flatMap(({ request }) => request.messages);
  return [...new Map(all.map((message) => [JSON.stringify(message), message])).values()].map((message) => {
    const [[role, content]] = Object.entries(message);
    /** @type {(call: any) => string} */
    const called = (call) => `${call.name}:\n${call.arguments?.code ?? JSON.stringify(call.arguments)}`;
    const text = typeof content === "string" ? content : [content.text, ...(content.calls ?? []).map(called)].join("\n").trim();
    return folded(ROLES[role] ?? role, () => [scroller(ROLES[role] ?? role, withPlaceholders(text))], role === "user");
  });
}

/** @type {(question: Question) => HTMLElement} */
export function privacyPane({ id, sent, hidden, is_edited: isEdited }) {
  if (!sent) return line("quiet", "Nothing is noted as sent for this question.");
  const exact = make("div");
  void send(`GET api/sent/${id}`).then(({ error, requests }) => {
    if (error) return fill(exact, line("quiet", `${errorText(error)}.`));
    const bodies = () => requests.map((/** @type {{ body: string }} */ it, /** @type {number} */ at) => scroller(`Request ${at + 1}`, withPlaceholders(it.body)));
    return fill(exact, ...messages(requests), folded(`The exact bytes: ${counted(sent.bytes, "byte")} in ${counted(sent.requests, "request")}`, bodies));
  });
  const kept = hidden.flatMap((text, at) => [at > 0 && ", ", make("mark", {}, text)]);
  return box(
    "privacy",
    line("lead", `${whatWent(sent)} ${whatStayed(sent)}`),
    sent.hides && hidden.length > 0 && line("", "Kept from the model, which got a placeholder for each: ", ...kept),
    isEdited && line("", "Your edit of the script was not sent."),
    exact,
  );
}
