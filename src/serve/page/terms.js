// A word of the question that matched nothing, put to the user.
import { box, button, checkField, line, make, notify, row } from "./dom.js";
import { errorText } from "./format.js";
import { send } from "./server.js";

/** @type {(unmatched: Unmatched, rerun: () => unknown) => HTMLElement} */
export function termQuestion(unmatched, rerun) {
  const { term, values, counts, column, has_more: hasMore } = unmatched;
  /** @type {(meant: string[]) => Promise<void>} */
  const answer = async (meant) => {
    const { error, warnings = [] } = await send("POST api/meanings", { unmatched, values: meant });
    for (const problem of error ? [errorText(error)] : warnings) notify(problem, "error");
    if (!error) await rerun();
  };

  const several = make("input", { type: "checkbox" });
  const other = make("input", { placeholder: "Another value", ariaLabel: "Another value" });
  const choices = values.map((value, at) => {
    const pick = () => {
      if (!several.checked) return answer([value]);
      choice.ariaPressed = String(choice.ariaPressed !== "true");
      return undefined;
    };
    const choice = button(value || "(empty)", pick, "chip");
    choice.append(" ", make("span", { className: "quiet" }, `(${counts[at].toLocaleString()})`));
    return choice;
  });
  const useChosen = () => {
    const meant = [...values.filter((_, at) => choices[at].ariaPressed === "true"), ...(other.value ? [other.value] : [])];
    return meant.length > 0 ? answer(meant) : (choices[0] ?? other).focus();
  };
  const use = button("Use these", useChosen, "primary");
  const update = () => {
    use.hidden = !several.checked && !other.value;
    if (!several.checked) choices.forEach((it) => (it.ariaPressed = null));
  };
  several.onchange = other.oninput = update;
  other.onkeydown = (event) => void (event.key === "Enter" && useChosen());
  update();

  return box(
    "term",
    make("h3", {}, `Which value means “${term}”?`),
    line("quiet", `Nothing${column ? ` in ${column.name}` : ""} matched it, so what follows may be wrong. The model does not see your choice.`),
    row(...choices, (hasMore || values.length === 0) && other, button("None of these", () => answer([]), "chip")),
    row(values.length > 1 && checkField("More than one", several), use),
  );
}
