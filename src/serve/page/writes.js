// Writes as tables, and the buttons that decide on them.
import { box, button, checkField, fill, line, link, make, row, scroller } from "./dom.js";
import { capitalised, counted, exactly, inWords } from "./format.js";
import { framed, pager } from "./table.js";

const PAGE_ROWS = 50;
/** Approve cannot be pressed so soon after it appears, since that click was meant for what was there before. */
const ARMING_MS = 1200;

/** @type {(cell: CallCell | null) => HTMLElement} */
function callCell(cell) {
  if (!cell?.size) return make("td", { className: cell?.is_number ? "number" : "" }, cell?.text);
  const text = make("pre", {}, cell.start ?? cell.text);
  const showAll = button("Show all", () => (fill(text, cell.text), showAll.remove()), "link");
  return make("td", {}, line("quiet small", cell.size, cell.start !== null && ". It begins:"), scroller("The text", text), cell.start !== null && showAll);
}

/** @type {(table: CallTable, notes: string[], waits: boolean) => HTMLElement} */
function callTable({ method, route, only_reads: onlyReads, count, columns, rows, totals }, notes, waits) {
  const hasNotes = rows.some(({ call }) => notes[call]);
  const isNumber = columns.map((_, at) => rows.every(({ cells }) => cells[at]?.is_number ?? true));
  /** @type {(name: string, isRight?: boolean) => HTMLElement} */
  const head = (name, isRight) => make("th", { scope: "col", className: isRight ? "number" : "" }, name);
  // Only what waits is in the order of the whole run.
  const heads = [...(waits ? [head("#")] : []), ...columns.map((name, at) => head(name, isNumber[at])), ...(hasNotes ? [head("Note")] : [])];
  const body = make("tbody");
  /** @type {(offset: number) => void} */
  const draw = (offset) => {
    const shown = rows.slice(offset, offset + PAGE_ROWS).map(({ call, cells }) => {
      const note = hasNotes && make("td", { className: waits && notes[call] ? "repeat" : "quiet" }, notes[call]);
      return make("tr", {}, waits && make("td", { className: "quiet" }, String(call + 1)), ...cells.map(callCell), note);
    });
    fill(body, ...shown);
    body.closest(".scroll")?.scrollTo({ top: 0 });
    pages.update(offset, rows.length, "row");
  };
  const pages = pager(PAGE_ROWS, draw);
  draw(0);
  const name = capitalised(method.split(".").map(inWords).join(" › "));
  const about = [counted(count, onlyReads ? "call" : "write"), route, onlyReads && "it only reads, but would send this away"].filter(Boolean);
  const sums = totals.map(({ column, sum, unit }) => line("total", `Total ${column}${unit ? ` (${unit})` : ""}: `, make("strong", {}, exactly(sum))));
  const title = line("", make("strong", {}, name), make("span", { className: "quiet" }, ` · ${about.join(" · ")}`));
  return box("calls", title, framed(name, heads, body), rows.length > PAGE_ROWS && pages.element, ...sums);
}

/** @type {(list: CallList, waits?: boolean) => HTMLElement[]} */
export const callTables = ({ tables, notes }, waits = false) => tables.map((table) => callTable(table, notes, waits));

/** @type {(outcome: Outcome) => HTMLElement[]} */
export const repeatWarnings = ({ repeats = [] }) =>
  repeats.map(({ run, warning }) => line("warning", `${warning.replace(`run ${run}`, "an earlier run")}. `, link(`#/runs/${run}`, "See that run")));

/**
 * @param {Outcome & { waiting: CallList }} outcome
 * @param {(verb: string, body?: object) => unknown} decide
 * @returns {{ element: HTMLElement, setEdited: (isEdited: boolean) => void }}
 */
export function approval(outcome, decide) {
  const { waiting, revision, repeats = [], status } = outcome;
  const what = counted(waiting.count, waiting.tables.some((it) => it.only_reads) ? "call" : "write");
  let [isArmed, isEdited] = [false, false];
  const again = make("input", { type: "checkbox", onchange: () => update() });
  const approve = button(`Approve ${what}`, (event) => event.detail <= 1 && decide("approve", { revision }), "primary");
  const deny = button("Deny", (event) => event.detail <= 1 && decide("deny"));
  const stale = line("warning", "You have changed the script, and these are the writes of the old one. Run it to see the new ones.");
  const update = () => {
    approve.disabled = !isArmed || isEdited || (repeats.length > 0 && !again.checked);
    stale.hidden = !isEdited;
  };
  setTimeout(() => ((isArmed = true), update()), ARMING_MS);
  update();
  const soFar = outcome.made?.count ? `${counted(outcome.made.count, "write")} made so far.` : "This run has changed nothing yet.";
  const element = box(
    "approval",
    make("h3", {}, `${what} ${waiting.count === 1 ? "waits" : "wait"} for your approval`),
    line("quiet", soFar, status === "paused" && " The script may ask for more after this."),
    ...callTables(waiting, true),
    ...repeatWarnings(outcome),
    repeats.length > 0 && checkField("Make those a second time", again),
    stale,
    row(approve, deny),
  );
  return { element, setEdited: (edited) => ((isEdited = edited), update()) };
}
