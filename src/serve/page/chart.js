// A chart that the server draws, with a choice of its kind and columns. It is shown as an image, so nothing in it can run.
import { box, button, checkField, download, field, fill, folded, line, make, notify, row, select } from "./dom.js";
import { errorText } from "./format.js";
import { send } from "./server.js";

const DARK = matchMedia("(prefers-color-scheme: dark)");
/** A change of width by less is left to the browser's scaling. */
const WIDTH_STEP = 40;

/** @type {(names: string[]) => [string, string][]} */
const named = (names) => names.map((name) => [name, name]);

/** @type {(chart: Chart, chosen: ChartOptions, choose: (options: ChartOptions) => void) => import("./dom.js").Child[]} */
function controls(chart, chosen, choose) {
  /** @type {(label: string, name: keyof ChartOptions, options: [string, string][], value: string) => HTMLElement} */
  const menu = (label, name, options, value) => {
    const control = select(options, value);
    control.name = name;
    control.onchange = () => choose({ [name]: control.value });
    return field(label, control);
  };
  const boxes = chart.y_columns.map((name) => make("input", { type: "checkbox", name: `y ${name}`, value: name, checked: chart.y.includes(name) }));
  for (const one of boxes) {
    one.onchange = () => {
      one.checked ||= boxes.every((it) => !it.checked);
      choose({ y: boxes.filter((it) => it.checked).map((it) => it.value) });
    };
  }
  const kinds = /** @type {[string, string][]} */ ([["line", "Line"], ["bar", "Bars"], ["scatter", "Scatter"]]);
  const averages = make("input", { type: "checkbox", name: "averages", checked: !!chosen.averages, onchange: () => choose({ averages: averages.checked }) });
  return [
    menu("Kind", "kind", kinds, chart.kind),
    menu("By", "x", named(chart.x_columns), chart.x),
    menu("Split by", "split_by", [["", "Nothing"], ...named(chart.split_columns)], chart.split_by ?? ""),
    make("fieldset", {}, make("legend", {}, "Show"), row(...boxes.map((it) => checkField(it.value, it)))),
    chart.combines_rows && checkField("Average the rows, in place of summing them", averages),
  ];
}

/** @type {(answer: string, part: number) => HTMLElement} */
export function chartOf(answer, part) {
  /** Only what its user has chosen, so that the rest follows. @type {ChartOptions} */
  let chosen = {};
  let [width, latest] = [0, 0];
  const [picture, notes, choices] = [box("picture"), make("div", { role: "status" }), box("row controls")];

  /** @type {(options: object) => ReturnType<typeof send>} */
  const drawn = (options) => send(`POST api/answers/${answer}/chart`, { part, options: { ...chosen, ...options } });
  const draw = async () => {
    const own = ++latest;
    const { error, chart } = await drawn({ width, dark: DARK.matches });
    if (own !== latest) return;
    fill(notes, ...(error ? [line("error", errorText(error))] : chart.notes.map((/** @type {string} */ note) => line("quiet small", note))));
    fill(picture, chart && make("img", { alt: chart.description, src: `data:image/svg+xml,${encodeURIComponent(chart.svg)}` }));
    if (!chart) return;
    const focused = choices.contains(document.activeElement) && document.activeElement?.getAttribute("name");
    fill(choices, ...controls(chart, chosen, choose));
    [...choices.querySelectorAll("select, input")].forEach((it) => it instanceof HTMLElement && it.getAttribute("name") === focused && it.focus());
  };
  /** @type {(options: ChartOptions) => void} */
  const choose = (options) => {
    chosen = { ...chosen, ...options };
    // A column that moves to the bottom leaves its other places.
    if (options.x && chosen.y?.includes(options.x)) delete chosen.y;
    if (options.x && chosen.split_by === options.x) delete chosen.split_by;
    void draw();
  };
  const save = async () => {
    const { error, chart } = await drawn({});
    if (error) notify(errorText(error), "error");
    else download(new Blob([chart.svg], { type: "image/svg+xml" }), "svg", element);
  };

  const element = box("chart", picture, notes, folded("Change or download the chart", () => [choices, button("Download the chart", save, "small")]));
  new ResizeObserver(() => {
    if (element.clientWidth === 0 || Math.abs(element.clientWidth - width) < WIDTH_STEP) return;
    width = element.clientWidth;
    void draw();
  }).observe(element);
  const recolour = () => (element.isConnected ? draw() : DARK.removeEventListener("change", recolour));
  DARK.addEventListener("change", recolour);
  return element;
}
