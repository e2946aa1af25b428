// Questions that must be answered before anything else happens.
import { button, fill, line, make, row } from "./dom.js";

/**
 * Gives whether it was accepted. While `submit` gives a problem, it stays open and shows that.
 * @param {{ title: string, action?: string, isRisky?: boolean, submit?: () => Promise<string | undefined> }} about
 * @param {...import("./dom.js").Child} content
 * @returns {Promise<boolean>}
 */
export function dialog({ title, action, isRisky = false, submit }, ...content) {
  const problem = make("div", { role: "alert" });
  const accept = make("button", { className: isRisky ? "danger" : "primary" }, action);
  const cancel = button(action ? "Cancel" : "Close", () => element.close());
  const form = make("form", {}, make("h2", {}, title), ...content, problem, row(action && accept, cancel));
  const element = make("dialog", { ariaLabel: title }, form);
  // The second click of a double click may land on it.
  accept.onclick = (event) => event.detail <= 1;
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (accept.ariaDisabled) return;
    accept.ariaDisabled = "true";
    const refusal = await submit?.();
    accept.ariaDisabled = null;
    if (refusal === undefined) element.close("accepted");
    else fill(problem, refusal && line("error", refusal));
  };
  document.body.append(element);
  element.showModal();
  if (isRisky) cancel.focus();
  return new Promise((resolve) => {
    element.onclose = () => {
      element.remove();
      resolve(element.returnValue === "accepted");
    };
  });
}
