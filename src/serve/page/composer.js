// Where a question is typed, with the settings that go with it.
import { box, checkField, field, folded, line, make, row, select } from "./dom.js";
import { hasWrites, site } from "./site.js";

/** They stay from one conversation to the next. */
const chosen = { model: "", isCareful: false };

/** @type {() => import("./question.js").Settings} */
export function settings() {
  const model = site.models.some((it) => it.name === chosen.model) ? chosen.model : undefined;
  return { body: { model, dry_run: site.allows_writes && chosen.isCareful }, query: { plan_first: !chosen.isCareful } };
}

/**
 * @param {(request: string, hide: string[]) => Promise<boolean>} ask gives whether the question was taken
 * @returns {{ element: HTMLElement, type: (text: string) => void, focus: () => void }}
 */
export function composer(ask) {
  // Neither a reload nor signing in again loses what is being typed.
  const input = make("textarea", { rows: 1, ariaLabel: "Your question", placeholder: "Ask about your data", value: sessionStorage.getItem("draft") ?? "" });
  /** @type {(text: string) => void} */
  const type = (text) => sessionStorage.setItem("draft", (input.value = text));
  input.oninput = () => sessionStorage.setItem("draft", input.value);
  const hide = make("input", { placeholder: "Such as a name" });
  const careful = make("input", { type: "checkbox", checked: chosen.isCareful, onchange: () => void (chosen.isCareful = careful.checked) });
  const models = select(site.models.map(({ name, remote }) => [name, remote ? name : `${name} (on this machine)`]), chosen.model);
  models.onchange = () => void (chosen.model = models.value);
  const submit = make("button", { className: "primary" }, "Ask");

  const options = folded("Options", () => [
    row(
      field("Keep from the model", hide, "Names or other words that you will type, with commas between."),
      site.models.length > 1 && field("Model", models),
    ),
    hasWrites() && checkField(site.allows_writes ? "Show me the writes before they are made" : "Approve writes one by one", careful),
  ]);
  const element = make("form", { className: "composer" }, box("entry", input, submit), options);
  element.onsubmit = async (event) => {
    event.preventDefault();
    const request = input.value.trim();
    if (!request || submit.ariaDisabled) return;
    submit.ariaDisabled = "true";
    type("");
    const wasTaken = await ask(request, hide.value.split(",").map((it) => it.trim()).filter(Boolean));
    submit.ariaDisabled = null;
    if (!wasTaken && !input.value) type(request);
  };
  input.onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    element.requestSubmit();
  };
  const noModel = line("warning", "standin has no model to ask. Set OPENAI_API_KEY or ANTHROPIC_API_KEY and start it again, or start it with --model local.");
  return { element: site.models.length > 0 ? element : noModel, type, focus: () => input.focus({ preventScroll: true }) };
}
