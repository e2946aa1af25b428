// A script that is highlighted, and can be edited, run again and saved.
import { button, fill, line, make, row } from "./dom.js";
import { send } from "./server.js";

const KEYWORDS = "async await break const continue else export for function if in interface let new null of return throw try catch type while";
const TOKEN = new RegExp(
  String.raw`(\/\/.*|\/\*[^]*?\*\/)|("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\x60[^\x60]*\x60)|(\b\d[\d._]*)|((?<!\.)\b(?:${KEYWORDS.replaceAll(" ", "|")})\b)`,
  "g",
);
const KINDS = ["comment", "string", "digits", "keyword"];

/** @type {(code: string) => HTMLElement} */
export function highlighted(code) {
  const block = make("pre");
  let done = 0;
  for (const match of code.matchAll(TOKEN)) {
    block.append(code.slice(done, match.index), make("span", { className: KINDS[match.slice(1).findIndex(Boolean)] }, match[0]));
    done = match.index + match[0].length;
  }
  block.append(code.slice(done));
  return block;
}

/** @type {(code: string, request: string, run: (code: string) => unknown) => HTMLElement} */
export function editor(code, request, run) {
  // The text area is see-through, and lies on the coloured copy.
  const copy = make("div", { ariaHidden: "true" });
  const draw = () => fill(copy, highlighted(`${area.value} `));
  const area = make("textarea", { value: code, spellcheck: false, ariaLabel: "Script", oninput: draw });
  draw();
  const said = make("div", { role: "status" });
  const name = make("input", { placeholder: "functionName", ariaLabel: "Name of the function", size: 14 });
  const save = async () => {
    if (!name.value) return name.focus();
    const { error } = await send(`PUT api/functions/${encodeURIComponent(name.value)}`, { code: area.value, request });
    fill(said, error ? line("error", error.message) : line("quiet", `Saved. Scripts can call api.${name.value}().`));
  };
  const actions = row(button("Run again", () => run(area.value)), name, button("Save as function", save));
  return make("div", {}, make("div", { className: "editor" }, copy, area), actions, said);
}
