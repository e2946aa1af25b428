// A script with colours and line numbers, which can be edited.
import { box, button, fill, line, make, row } from "./dom.js";
import { send } from "./server.js";

const KEYWORDS = "async await break const continue default else export for function if in interface let new null of return throw try catch type while";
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

/**
 * @typedef {object} Editor
 * @property {HTMLElement} element
 * @property {() => string} code
 * @property {(code: string, faultyLine?: number) => void} load
 * @property {() => boolean} isEdited whether it differs from what was loaded
 */

/**
 * @param {{ onEdit?: () => void, header?: string }} settings `header` stands unseen before the code, and counts among its lines
 * @param {...HTMLElement} actions
 * @returns {Editor}
 */
export function editor({ onEdit, header = "" }, ...actions) {
  const firstLine = header.split("\n").length;
  let [loaded, shown] = ["", ""];
  /** @type {number[]} */
  let faulty = [];
  // The text area is see-through, and lies on the coloured copy.
  const copy = make("div", { ariaHidden: "true" });
  const numbers = make("div", { className: "numbers", ariaHidden: "true" });
  const found = make("div", { role: "status" });
  const area = make("textarea", { spellcheck: false, ariaLabel: "Script", wrap: "off", autocapitalize: "off" });
  const draw = () => {
    fill(copy, highlighted(`${area.value} `));
    const lines = area.value.split("\n").map((_, at) => at + firstLine);
    fill(numbers, ...lines.map((number) => box(faulty.includes(number) ? "faulty" : "", String(number))));
  };
  area.oninput = () => {
    faulty = [];
    draw();
    onEdit?.();
  };
  const check = async () => {
    const { error, diagnostics = [] } = await send("POST api/check", { code: header + area.value });
    /** @type {{ line: number, severity: string, message: string }[]} */
    const all = diagnostics;
    faulty = all.map((it) => it.line);
    draw();
    const lines = all.map((it) => line(it.severity, `Line ${it.line}: ${it.message}`));
    fill(found, ...lines, error ? line("error", error.message) : all.length === 0 && line("quiet", "No problem was found."));
  };
  // A text area changes line ends, and that is no edit.
  const isEdited = () => area.value !== shown;
  return {
    element: box("", box("editor", numbers, box("stack", copy, area)), found, row(...actions, button("Check", check))),
    code: () => header + (isEdited() ? area.value : loaded),
    isEdited,
    load(code, faultyLine) {
      area.value = loaded = code;
      shown = area.value;
      faulty = faultyLine ? [faultyLine] : [];
      fill(found);
      draw();
      onEdit?.();
    },
  };
}
