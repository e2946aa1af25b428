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
  fill(element, ...children);
  return element;
}

/** @type {(element: Element, ...children: Child[]) => void} */
export const fill = (element, ...children) =>
  element.replaceChildren(...children.flatMap((child) => (child ? [child] : [])));

/** @type {(id: string) => any} */
export const find = (id) => document.getElementById(id);

/** @type {(className: string, text: string) => HTMLElement} */
export const line = (className, text) => make("p", { className }, text);

/** @type {(...children: Child[]) => HTMLElement} */
export const row = (...children) => make("div", { className: "row" }, ...children);

/** @type {(label: string, ...children: Child[]) => HTMLElement} */
export const scroller = (label, ...children) =>
  make("div", { className: "scroll", tabIndex: 0, role: "region", ariaLabel: label }, ...children);

/**
 * A button that cannot be pressed again while its work is under way.
 * @type {(label: string, work: () => unknown, className?: string) => HTMLButtonElement}
 */
export function button(label, work, className = "") {
  let busy = false;
  const onclick = async () => {
    if (busy) return;
    busy = true;
    try {
      await work();
    } finally {
      busy = false;
    }
  };
  return make("button", { type: "button", className, onclick }, label);
}

/**
 * Buttons of which one is pressed at a time. The first starts so.
 * @type {(choices: [string, () => unknown][]) => HTMLButtonElement[]}
 */
export function switcher(choices) {
  const buttons = choices.map(([label, show], index) =>
    button(label, () => {
      buttons.forEach((other, at) => (other.ariaPressed = String(at === index)));
      return show();
    }),
  );
  buttons[0]?.click();
  return buttons;
}
