// Saves a script as a function.
import { dialog } from "./dialog.js";
import { field, line, make, notify } from "./dom.js";
import { errorText } from "./format.js";
import { send } from "./server.js";

/** "Sales by region" as `salesByRegion`. @type {(words: string) => string} */
export function functionName(words) {
  const parts = words.replaceAll("ß", "ss").normalize("NFD").replace(/(?![A-Za-z])[\p{L}\p{M}]/gu, "").match(/[A-Z]+(?![a-z])|[A-Z]?[a-z]+\d*|\d+/g) ?? [];
  return parts.map((part, at) => (at === 0 ? "" : part[0].toUpperCase()) + part.slice(at === 0 ? 0 : 1).toLowerCase()).join("");
}

/** @type {(name: string, description: string) => { fields: HTMLElement[], name: () => string, description: () => string }} */
export function nameAndDescription(name, description) {
  const nameInput = make("input", { value: name, required: true, pattern: String.raw`\s*\p{L}.*`, maxLength: 64 });
  const words = make("textarea", { value: description, required: true, rows: 3 });
  return {
    fields: [field("Name", nameInput, "Such as “sales by region”."), field("What it does", words, "The model reads this, to choose it for later questions.")],
    name: () => (name && nameInput.value === name ? name : functionName(nameInput.value) || "_"),
    description: () => words.value,
  };
}

/**
 * Gives the name that it was saved under, or nothing if it was not.
 * @param {{ code: string, description: string, hide?: string[], isEdited?: boolean }} script
 * @returns {Promise<string | undefined>}
 */
export async function saveAsFunction({ code, description, hide = [], isEdited = false }) {
  // After an edit the question may no longer say what it does.
  const given = nameAndDescription("", isEdited ? "" : description);
  /** @type {(replace?: boolean) => Promise<string | undefined>} */
  const submit = async (replace = false) => {
    const name = given.name();
    const { error } = await send(`PUT api/functions/${name}`, { code, description: given.description(), hide, replace });
    if (error?.reason !== "conflict") return error && errorText(error);
    if (replace) return `${name} belongs to a source, or to a function that was not saved here. Choose another name.`;
    const agrees = await dialog({ title: `Replace ${name}?`, action: "Replace", isRisky: true }, line("", "That name is taken. The function that has it will be lost."));
    return agrees ? submit(true) : "";
  };
  const note = isEdited && line("quiet", "You have edited the script, so say what it does now.");
  if (!(await dialog({ title: "Save as a function", action: "Save", submit }, note, ...given.fields))) return undefined;
  notify(`Saved as ${given.name()}. It is under Functions.`);
  return given.name();
}
