// A table with a count, search, sorting and pages. The server has the rows, and the page only those that it shows.
import { box, button, fill, line, make, row, scroller } from "./dom.js";
import { cellText, counted, errorText, isRounded } from "./format.js";
import { send } from "./server.js";

/** A longer text is cut until its reader asks for it. */
const MAX_CELL = 300;
/** A shorter table needs no search. */
const FEW_ROWS = 10;

/** @type {(text: string, most?: number) => HTMLElement} */
export function longText(text, most = MAX_CELL) {
  const element = make("span", {}, text.length <= most ? text : `${text.slice(0, most)}… `);
  if (text.length > most) element.append(button("Show all", () => fill(element, text), "link"));
  return element;
}

/** @type {(cells: Cell[], columns: Column[]) => HTMLElement} */
function tableRow(cells, columns) {
  const shown = cells.map((cell, at) => {
    const column = columns[at];
    const className = [column.is_number && !column.is_label && "number", cell === null && "quiet"].filter(Boolean).join(" ");
    return make("td", { className, title: isRounded(column) && cell !== null ? String(cell) : "" }, longText(cellText(cell, column)));
  });
  return make("tr", {}, ...shown);
}

/** @type {(column: Column, ...content: import("./dom.js").Child[]) => HTMLElement} */
const head = (column, ...content) => make("th", { scope: "col", className: column.is_number && !column.is_label ? "number" : "" }, ...content);

/** @type {(label: string, heads: HTMLElement[], ...sections: (HTMLElement | false)[]) => HTMLElement} */
export const framed = (label, heads, ...sections) => scroller(label, make("table", {}, make("thead", {}, make("tr", {}, ...heads)), ...sections));

/** @type {(label: string, part: Part) => HTMLElement} */
export const plainTable = (label, { columns, rows }) =>
  framed(label, columns.map((it) => head(it, longText(it.name, 60))), make("tbody", {}, ...rows.map((cells) => tableRow(cells, columns))));

/**
 * Says which rows are shown, with buttons for the others.
 * @type {(size: number, turn: (offset: number) => unknown) => { element: HTMLElement, update: (offset: number, count: number, noun: string) => void }}
 */
export function pager(size, turn) {
  let [at, all] = [0, 0];
  const last = () => Math.max(0, Math.ceil(all / size) - 1) * size;
  /** @type {[string, () => number][]} */
  const moves = [
    ["First", () => 0],
    ["Previous", () => Math.max(0, at - size)],
    ["Next", () => Math.min(last(), at + size)],
    ["Last", last],
  ];
  const buttons = moves.map(([label, target]) => button(label, () => target() !== at && turn(target()), "small"));
  const said = make("span", { className: "quiet", role: "status" });
  const turners = row(...buttons);
  /** @type {(offset: number, count: number, noun: string) => void} */
  const update = (offset, count, noun) => {
    [at, all] = [offset, count];
    const range = `${(offset + 1).toLocaleString()}–${Math.min(count, offset + size).toLocaleString()} of `;
    fill(said, `${count > size ? range : ""}${counted(count, noun)}`);
    turners.hidden = count <= size;
    // A button that was disabled would lose the keyboard's place.
    buttons.forEach((it, index) => (it.ariaDisabled = String(moves[index][1]() === at)));
  };
  return { element: box("row spread pager", said, turners), update };
}

/** @type {(answer: string, index: number, part: Part, tools: HTMLElement[]) => HTMLElement} */
export function pagedTable(answer, index, part, tools) {
  const { columns } = part;
  /** @type {{ search: string, sort?: number, descending: boolean }} */
  const view = { search: "", descending: false };
  const body = make("tbody");
  const problem = make("div", { role: "alert" });
  let latest = 0;

  /** @type {(rows: Cell[][], offset: number, count: number) => void} */
  const draw = (rows, offset, count) => {
    fill(body, ...rows.map((cells) => tableRow(cells, columns)));
    body.closest(".scroll")?.scrollTo({ top: 0 });
    pages.update(offset, count, view.search.trim() ? "matching row" : "row");
  };
  /** @type {(offset: number) => Promise<void>} */
  const load = async (offset) => {
    const own = ++latest;
    const reply = await send(`POST api/answers/${answer}/rows`, { part: index, offset, ...view });
    if (own !== latest) return;
    fill(problem, reply.error && line("error", errorText(reply.error)));
    if (!reply.error) draw(reply.rows, offset, reply.count);
  };
  /** @type {(column: number) => Promise<void>} */
  const sort = (column) => {
    view.descending = view.sort === column && !view.descending;
    view.sort = column;
    heads.forEach((it, at) => (it.ariaSort = at !== column ? null : view.descending ? "descending" : "ascending"));
    return load(0);
  };
  const heads = columns.map((column, at) => head(column, button(column.name || "(no name)", () => sort(at), "sort")));
  const pages = pager(part.page_size, load);

  let typing = 0;
  const search = make("input", { type: "search", placeholder: "Search", ariaLabel: "Search the rows" });
  search.oninput = () => {
    view.search = search.value;
    clearTimeout(typing);
    typing = setTimeout(() => load(0), 200);
  };
  draw(part.rows, 0, part.count);
  const rounded = columns.some(isRounded) && line("quiet small", "Long decimals are rounded here. The downloads have every digit.");
  const bar = box("row spread tools", part.count > FEW_ROWS ? search : make("span"), row(...tools));
  return box("table", bar, problem, framed(part.title ?? "The answer", heads, body), pages.element, rounded);
}
