// Saved functions: scripts that run again with no model.
import { settings } from "./composer.js";
import { dialog } from "./dialog.js";
import { box, button, field, fill, folded, line, make, notify, row, select } from "./dom.js";
import { editor } from "./editor.js";
import { errorText, listed } from "./format.js";
import { inputForm } from "./input-form.js";
import { progress } from "./progress.js";
import { Result } from "./result.js";
import { functionName, nameAndDescription, saveAsFunction } from "./save.js";
import { newId, send } from "./server.js";
import { site } from "./site.js";

/** The model is told only the type of each. @type {Record<string, unknown>} */
const SAMPLES = { Text: "text", Number: 1.5, Date: "2024-01-15", "Yes or no": true };

/** @type {(saved: SavedFunction, reload: () => Promise<void>) => HTMLElement[]} */
function actions({ name, request, used_by: usedBy }, reload) {
  /** @type {(method: string, body?: object) => Promise<string | undefined>} */
  const change = async (method, body) => {
    const { error } = await send(`${method} api/functions/${name}`, body);
    return error?.reason === "conflict" && usedBy.length === 0 ? "That name is taken." : error && errorText(error);
  };
  const amend = async () => {
    const given = nameAndDescription(name, request ?? "");
    const submit = () => change("PATCH", { name: given.name(), description: given.description() });
    if (await dialog({ title: `Rename or describe ${name}`, action: "Save", submit }, ...given.fields)) await reload();
  };
  const remove = async () => {
    const warning = line("", usedBy.length > 0 ? `${listed(usedBy)} will stop working without it.` : "This cannot be undone.");
    if (await dialog({ title: `Delete ${name}?`, action: "Delete", isRisky: true, submit: () => change("DELETE") }, warning)) await reload();
  };
  return [button("Rename or describe", amend, "link", `Rename or describe ${name}`), button("Delete", remove, "link", `Delete ${name}`)];
}

/** @type {(saved: SavedFunction, reload: () => Promise<void>) => HTMLElement} */
function functionCard(saved, reload) {
  const { name, request, input, code, body, is_saved_here: isSavedHere } = saved;
  const inputs = input && inputForm(input);
  let lastInput = "";
  const run = () => {
    const value = inputs?.read();
    // The same call again must not leave two plans waiting, or repeat its writes unasked.
    const replaces = lastInput === JSON.stringify([value]) ? result.outcome?.run : undefined;
    lastInput = JSON.stringify([value]);
    const { body: given, query } = settings();
    return result.perform(`POST api/functions/${name}/call`, { input: value, replaces, dry_run: given.dry_run }, query);
  };
  const result = new Result(run);
  const form = make("form", {}, inputs?.element, make("button", { className: "primary", ariaLabel: `Run ${name}` }, "Run"));
  form.onsubmit = (event) => {
    event.preventDefault();
    void run();
  };
  const replace = async () => {
    const words = make("textarea", { value: request ?? "", rows: 3, required: true });
    const submit = async () => {
      const { error } = await send(`PUT api/functions/${name}`, { code: edited.code(), description: words.value, replace: true });
      return error && errorText(error);
    };
    const question = field("What it does", words, "Check that this is still true of the new script.");
    if (!(await dialog({ title: `Replace ${name}?`, action: "Replace", submit }, question))) return;
    notify(`${name} is replaced.`);
    await reload();
  };
  const header = code.slice(0, code.length - body.length);
  const edited = editor({ header, onEdit: () => result.setEdited(edited.isEdited()) }, ...(isSavedHere ? [button("Replace the function", replace, "primary")] : []));
  edited.load(body);
  const title = box("row spread", make("h2", {}, name), isSavedHere && row(...actions(saved, reload)));
  return make("section", { className: "card", ariaLabel: name }, title, request && line("", request), form, result.element, folded("Script", () => [edited.element]));
}

/** @type {() => Promise<boolean>} */
async function writeFunction() {
  const request = make("textarea", { rows: 3, required: true, placeholder: "The revenue of one region, by month" });
  /** @type {[HTMLInputElement, HTMLSelectElement][]} */
  const inputs = [];
  const [place, working] = [box(""), box("")];
  const add = () => {
    const [name, kind] = [make("input"), select(Object.keys(SAMPLES).map((it) => [it, it]))];
    inputs.push([name, kind]);
    place.append(row(field("Name of the input", name), field("Kind", kind)));
    name.focus();
  };
  const id = newId();
  let code = "";
  const submit = async () => {
    const named = inputs.filter(([name]) => functionName(name.value)).map(([name, kind]) => [functionName(name.value), SAMPLES[kind.value]]);
    const { element, onStep } = progress(id);
    fill(working, element);
    const body = { request: request.value, model: settings().body.model, input: named.length > 0 ? Object.fromEntries(named) : undefined };
    const { error, script = "", text } = await send("POST api/write", body, { id }, onStep);
    fill(working);
    code = script;
    return error && (text ?? errorText(error));
  };
  const content = [field("What should it work out?", request), place, button("Add an input", add, "small"), working];
  if (await dialog({ title: "New function", action: "Write it", submit }, ...content)) return !!(await saveAsFunction({ code, description: request.value }));
  if (working.hasChildNodes()) await send(`POST api/requests/${id}/stop`);
  return false;
}

/** @type {() => Promise<HTMLElement>} */
export async function functionsView() {
  const list = make("div", { tabIndex: -1 });
  const draw = async () => {
    const { error, functions = [] } = await send("GET api/functions");
    const none = functions.length === 0 && line("empty", "There are none yet. Press “Save as function” under an answer.");
    fill(list, error ? line("error", errorText(error)) : none, ...functions.map((/** @type {SavedFunction} */ it) => functionCard(it, reload)));
  };
  const reload = async () => {
    await draw();
    list.focus({ preventScroll: true });
  };
  await draw();
  const create = site.models.length > 0 && button("New function", async () => (await writeFunction()) && reload());
  return box("view", box("row spread", make("h1", {}, "Functions"), create), line("quiet", "A function is a saved script. It runs again on today's data, with no model."), list);
}
