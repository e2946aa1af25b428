// What is loaded: each table with its first rows, and its columns, which can be described and revealed.
import { dialog } from "./dialog.js";
import { box, button, field, fill, folded, line, make, notify, row, scroller } from "./dom.js";
import { highlighted } from "./editor.js";
import { dropZone, removeButton } from "./files.js";
import { counted, errorText } from "./format.js";
import { warningLine } from "./outcome.js";
import { send } from "./server.js";
import { loadSite, site, tables, watch } from "./site.js";
import { framed, plainTable } from "./table.js";

const MAX_METHODS = 200;

/** What its user has opened or closed, which a change of the sources must not undo. @type {Map<string, boolean>} */
const opened = new Map();

/** @type {(key: string, ...rest: Parameters<typeof folded>) => HTMLElement} */
function remembered(key, summary, build, isOpen) {
  const details = folded(summary, build, opened.get(key) ?? isOpen);
  details.firstElementChild?.addEventListener("click", () => opened.set(key, !details.open));
  return details;
}

/** @type {(table: string, change: object) => Promise<string | undefined>} */
async function annotate(table, change) {
  const { error } = await send(`PATCH api/tables/${encodeURIComponent(table)}`, change);
  return error && errorText(error);
}

/** Draws the sources afresh, and gives the keyboard back to the button that it was on. @type {(key: string) => Promise<void>} */
async function reload(key) {
  await loadSite();
  [...document.querySelectorAll("button")].find((it) => it.name === key)?.focus();
}

/** @type {(table: string, column: string | undefined, current: string | null | undefined) => HTMLElement} */
function describeButton(table, column, current) {
  const key = `describe ${table}.${column}`;
  const describe = async () => {
    const words = make("textarea", { value: current ?? "", rows: 3, maxLength: 2000 });
    const submit = () => annotate(table, { column, description: words.value });
    const input = field("What it holds", words, "Such as “in euros, after tax”. The model reads this.");
    if (await dialog({ title: `Describe ${column ?? table}`, action: "Save", submit }, input)) await reload(key);
  };
  return Object.assign(button(column ? "Describe" : "Describe the table", describe, "link", column && `Describe ${column}`), { name: key });
}

/** @type {(table: string, column: TableColumn) => import("./dom.js").Child[]} */
function revealControl(table, { name: column, is_revealed: isRevealed, can_hide: canHide }) {
  const key = `reveal ${table}.${column}`;
  const reveal = async () => {
    const { error, values } = await send(`POST api/tables/${encodeURIComponent(table)}/values`, { column });
    if (error) return void notify(errorText(error), "error");
    const list = scroller("The values", row(...values.map((/** @type {unknown} */ value) => make("span", { className: "tag" }, String(value)))));
    const warning = line("", `With each question, the model will be sent ${counted(values.length, "value")} of this column, and any that it gains later. It will not learn which row has which.`);
    const submit = () => annotate(table, { column, reveal: true });
    if (await dialog({ title: `Reveal the values of ${column}?`, action: "Reveal", isRisky: true, submit }, warning, list)) await reload(key);
  };
  const hide = async () => {
    const problem = await annotate(table, { column, reveal: false });
    if (problem) notify(problem, "error");
    else notify("It is hidden from new conversations. Scripts in earlier ones may still name its values.");
    await reload(key);
  };
  const control = canHide ? button("Hide", hide, "link", `Hide ${column}`) : !isRevealed && site.workspace && button("Reveal", reveal, "link", `Reveal ${column}`);
  if (control) control.name = key;
  return [make("span", { className: isRevealed ? "tag waits" : "quiet" }, isRevealed ? "Revealed" : "Private"), " ", control];
}

/** @type {(table: Method, columns: TableColumn[]) => HTMLElement} */
function columnList({ name: table }, columns) {
  const rows = columns.map((column) =>
    make(
      "tr",
      {},
      make("th", { scope: "row" }, column.name),
      make("td", { className: "quiet" }, column.type),
      make("td", {}, column.doc && `${column.doc} `, site.workspace && describeButton(table, column.name, column.description)),
      make("td", {}, ...revealControl(table, column)),
    ),
  );
  return framed(`The columns of ${table}`, ["Column", "Type", "Description", "Values"].map((it) => make("th", { scope: "col" }, it)), make("tbody", {}, ...rows));
}

/** @type {(method: string) => HTMLElement} */
function preview(method) {
  const place = box("preview", line("quiet", "Reading…"));
  /** @type {(part: Part) => import("./dom.js").Child[]} */
  const shown = (part) => [part.title && line("small", part.title), part.count > 0 ? plainTable(`The start of ${part.title ?? method}`, part) : line("empty", "No rows.")];
  void send(`GET api/tables/${encodeURIComponent(method)}`).then(({ error, parts }) => {
    fill(place, ...(error ? [line("quiet", `There is no preview. ${errorText(error)}`)] : parts.flatMap(shown)));
  });
  return place;
}

/** @type {(table: Method, columns: TableColumn[], isFirst: boolean, showsColumns: boolean) => HTMLElement} */
function tableSection(table, columns, isFirst, showsColumns) {
  const size = make("span", { className: "quiet" }, counted(columns.length, "column"));
  const build = () => {
    void send(`GET api/tables/${encodeURIComponent(table.name)}/count`).then(({ count }) => {
      if (typeof count === "number") fill(size, `${counted(count, "row")} · ${counted(columns.length, "column")}`);
    });
    const label = site.workspace ? "Columns: describe them, or reveal their values" : "Columns";
    const list = () => [columnList(table, columns), site.workspace && describeButton(table.name, undefined, table.description)];
    return [table.description && line("", table.description), preview(table.name), remembered(`columns ${table.name}`, label, list, showsColumns)];
  };
  return remembered(`table ${table.name}`, make("span", {}, make("strong", {}, table.name), " ", size), build, isFirst);
}

/** @type {(methods: Method[]) => HTMLElement} */
function methodList(methods) {
  const writes = methods.filter((it) => it.effect !== "read").length;
  /** @type {(method: Method) => HTMLElement} */
  const item = ({ name, effect, doc }) =>
    make("li", {}, make("strong", {}, name), " ", effect !== "read" && make("span", { className: "tag waits" }, "writes"), doc && make("span", { className: "quiet" }, ` ${doc}`));
  const more = methods.length > MAX_METHODS && line("quiet", `And ${methods.length - MAX_METHODS} more.`);
  return folded(`${counted(methods.length, "method")}, of which ${writes} can change something`, () => [make("ul", {}, ...methods.slice(0, MAX_METHODS).map(item)), more]);
}

const PATH = /^(\/|[A-Z]:\\|\\\\)/;

/** What is no table there is a JSON document. @type {(source: Source) => boolean} */
const isOfFiles = ({ identity, methods }) => PATH.test(identity) && methods.every((it) => it.can_preview);

/** A path's last part says enough. @type {(source: Source) => string} */
const nameOf = ({ identity, file }) =>
  file ?? (identity.split(", ").map((it) => (PATH.test(it) ? it.split(/[/\\]/).at(-1) : it)).join(", ") || "API");

/** @type {(showsColumns: boolean) => import("./dom.js").Child[]} */
export function sourceCards(showsColumns) {
  const first = tables()[0]?.name;
  const cards = site.sources.map((source) => {
    const others = source.methods.filter((it) => !it.columns);
    const hasFailed = source.health?.last_ok === false && line("warning", `Its last call failed. ${source.health.failed} of ${counted(source.health.calls, "call")} have.`);
    return make(
      "section",
      { className: "card source" },
      box("row spread", make("h2", { title: source.identity }, nameOf(source)), source.file && removeButton(source.file)),
      hasFailed,
      ...source.methods.map((it) => it.columns && tableSection(it, it.columns, it.name === first || !!source.file && it === source.methods[0], showsColumns)),
      ...(isOfFiles(source) ? others.map((it) => folded(make("strong", {}, it.name), () => [preview(it.name)], !!source.file)) : [others.length > 0 && methodList(others)]),
    );
  });
  const unloaded = site.workspace?.files.filter((name) => site.sources.every((it) => it.file !== name)) ?? [];
  const problems = [...(site.workspace?.problems ?? []), ...site.warnings];
  return [
    ...(showsColumns || problems.length < 3 ? problems.map(warningLine) : [folded(`${problems.length} notes on how the files were read`, () => problems.map(warningLine))]),
    ...unloaded.map((name) => row(make("span", {}, name), removeButton(name))),
    ...cards,
  ];
}

/** @type {() => HTMLElement} */
export function dataView() {
  const view = box("view");
  const draw = () =>
    fill(
      view,
      make("h1", {}, "Data"),
      line("quiet", "The model learns the names and types of the columns, and your descriptions. It learns values only where you reveal them."),
      dropZone(site.sources.length === 0),
      ...sourceCards(true),
      site.sources.length > 0 && folded("The types, as the model gets them", () => [scroller("Types", highlighted(site.types))]),
    );
  draw();
  watch("sources", view, draw);
  return view;
}
