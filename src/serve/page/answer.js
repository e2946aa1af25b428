// An answer, with each of its parts looking like what it is.
import { chartOf } from "./chart.js";
import { box, button, download, fill, line, make, notify, row } from "./dom.js";
import { cellText, errorText, hasDecimalComma, heading, isRounded } from "./format.js";
import { fetchFile } from "./server.js";
import { longText, pagedTable } from "./table.js";

/** A longer text is set as a paragraph, and not as a headline. */
const MAX_HEADLINE = 40;
const MAX_TEXT = 20_000;

/** @type {(label: string, answer: string, kind: "csv" | "xlsx", part?: number) => HTMLElement} */
function downloader(label, answer, kind, part) {
  const save = async () => {
    const file = await fetchFile(`POST api/answers/${answer}/file`, { kind, part, decimal_comma: hasDecimalComma() });
    if (file instanceof Blob) download(file, kind, pressed);
    else notify(errorText(file), "error");
  };
  const pressed = button(label, save, "small");
  return pressed;
}

/** @type {(cell: Cell, column: Column) => import("./dom.js").Child[]} */
function figure(cell, column) {
  const text = cellText(cell, column);
  return [longText(text), isRounded(column) && text !== String(cell) && make("small", {}, `rounded from ${cell}`)];
}

/** @type {(text: string) => HTMLElement} */
export function prose(text) {
  const isLaidOut = text.includes("\n") && /\||\t|\S {2,}\S/.test(text);
  const size = text.length <= MAX_HEADLINE && !text.includes("\n") ? "figure" : "sentence";
  return line(isLaidOut ? "sentence laid-out" : size, longText(text || "(empty text)", MAX_TEXT));
}

/** Models mark words as bold or as code. @type {(text: string) => HTMLElement} */
export function modelsWords(text) {
  const pieces = text.split(/\*\*([^*\n]+)\*\*|`([^`\n]+)`/);
  return line("sentence", ...pieces.map((piece, at) => (at % 3 === 0 ? piece : piece && make(at % 3 === 1 ? "strong" : "code", {}, piece))));
}

/** @type {(part: Part) => HTMLElement} */
function facts({ columns, rows: [cells] }) {
  const tiles = columns.map((column, at) => {
    const isLong = String(cells[at]).length > MAX_HEADLINE;
    return box(isLong ? "long" : "", make("dt", {}, heading(column.name)), make("dd", {}, ...figure(cells[at], column)));
  });
  return make("dl", { className: "facts" }, ...tiles);
}

/** @type {(answer: string, index: number, part: Part) => HTMLElement} */
function table(answer, index, part) {
  const place = make("div");
  const toggle = button("Chart", () => show(!place.hasChildNodes()), "small");
  /** @type {(isShown: boolean) => void} */
  const show = (isShown) => {
    toggle.ariaPressed = String(isShown);
    fill(place, isShown && chartOf(answer, index));
  };
  show(part.leads_with_chart);
  const files = [downloader("Download CSV", answer, "csv", index), downloader("Download Excel", answer, "xlsx", index)];
  return box("", place, pagedTable(answer, index, part, part.can_chart ? [toggle, ...files] : files));
}

/** @type {(answer: string, index: number, part: Part) => HTMLElement} */
function content(answer, index, part) {
  switch (part.kind) {
    case "nothing":
      return line("empty", "No value came back.");
    case "no_rows":
      return line("empty", "No rows.");
    case "figure":
      return line("figure", ...figure(part.rows[0][0], part.columns[0]));
    case "text":
      return prose(String(part.rows[0][0]));
    case "facts":
      return facts(part);
    default:
      return table(answer, index, part);
  }
}

/** @type {(answer: Answer) => HTMLElement} */
export function showAnswer({ id, parts }) {
  const sections = parts.map((part, index) => box("part", part.title !== null && make("h3", {}, heading(part.title)), content(id, index, part)));
  const isWorthAFile = parts.length > 1 || (parts[0].kind === "facts" && parts[0].columns.length > 1);
  return box("answer", ...sections, isWorthAFile && row(downloader("Download all as Excel", id, "xlsx")));
}
