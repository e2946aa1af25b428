// Builds elements. Text only ever becomes a text node, so no data or model can write markup.

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  if (children.length > 0) fill(element, ...children);
  return element;
}

/** @type {(element: Element, ...children: Child[]) => void} */
export const fill = (element, ...children) => element.replaceChildren(...children.flatMap((child) => (child ? [child] : [])));

/** @type {(id: string) => HTMLElement} */
export const find = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {(className: string, ...children: Child[]) => HTMLElement} */
export const box = (className, ...children) => make("div", { className }, ...children);

/** @type {(className: string, ...children: Child[]) => HTMLElement} */
export const line = (className, ...children) => make("p", { className }, ...children);

/** @type {(...children: Child[]) => HTMLElement} */
export const row = (...children) => box("row", ...children);

/** @type {(href: string, ...children: Child[]) => HTMLAnchorElement} */
export const link = (href, ...children) => make("a", { href }, ...children);

/** @type {(label: string, control: HTMLElement, hint?: string) => HTMLElement} */
export const field = (label, control, hint) =>
  make("label", { className: "field" }, make("span", {}, label), control, hint && make("small", {}, hint));

/** @type {(label: Child, control: HTMLInputElement) => HTMLElement} */
export const checkField = (label, control) => make("label", { className: "check" }, control, label);

/** @type {(label: string, ...children: Child[]) => HTMLElement} */
export const scroller = (label, ...children) => make("div", { className: "scroll", tabIndex: 0, role: "group", ariaLabel: label }, ...children);

/** @type {(options: [value: string, label: string][], value?: string) => HTMLSelectElement} */
export const select = (options, value) =>
  make("select", {}, ...options.map(([own, label]) => make("option", { value: own, selected: own === value }, label)));

/**
 * A section that is folded away, and is built when it is first opened.
 * @type {(summary: Child, build: () => Child[], isOpen?: boolean) => HTMLDetailsElement}
 */
export function folded(summary, build, isOpen = false) {
  const details = make("details", { open: isOpen }, make("summary", {}, summary));
  const complete = () => {
    if (details.open && details.children.length === 1) details.append(box("", ...build()));
  };
  details.ontoggle = complete;
  complete();
  return details;
}

/**
 * A button that cannot be pressed again while its work is under way.
 * @type {(label: string, work: (event: MouseEvent) => unknown, className?: string, fullName?: string) => HTMLButtonElement}
 */
export function button(label, work, className = "", fullName = undefined) {
  let isBusy = false;
  /** @type {(event: MouseEvent) => Promise<void>} */
  const onclick = async (event) => {
    if (isBusy) return;
    isBusy = true;
    try {
      await work(event);
    } finally {
      isBusy = false;
    }
  };
  return make("button", { type: "button", className, onclick, ariaLabel: fullName ?? null }, label);
}

/** The file is named after the question or the function that `origin` stands under. @type {(blob: Blob, ending: string, origin: Element) => void} */
export function download(blob, ending, origin) {
  const title = origin.closest(".card")?.querySelector("h2") ?? document.querySelector("h1");
  const words = title?.textContent?.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? ["answer"];
  const name = `${words.slice(0, 10).join("-").slice(0, 80)}.${ending}`;
  const href = URL.createObjectURL(blob);
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/**
 * Says something at the edge of the page. An error stays until it is closed. Gives what removes it.
 * @type {(text: string, kind?: "error" | "busy") => () => void}
 */
export function notify(text, kind) {
  const close = () => notice.remove();
  const notice = box(`notice ${kind ?? ""}`, make("span", {}, text), kind === "error" && button("Close", close, "link"));
  if (!kind) find("notices").querySelector(".notice:not(.error, .busy)")?.remove();
  find("notices").append(notice);
  if (!kind) setTimeout(close, 6000);
  return close;
}
