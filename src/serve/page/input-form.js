// A form for a function's input, from its JSON Schema.
import { box, button, checkField, field, make, row, select } from "./dom.js";
import { heading } from "./format.js";

/** `read` gives undefined for what was left empty. @typedef {{ element: HTMLElement, read: () => unknown }} Control */

/** What lies deeper is typed as JSON, so that a type which holds itself has an end. */
const MAX_DEPTH = 4;

/** A schema without its reference, and without null among its types. @type {(schema: any, root: any) => { own: any, isNullable: boolean }} */
function resolved(schema, root) {
  const name = schema?.$ref?.split("/").at(-1);
  const whole = { ...(name && (root.$defs ?? root.definitions)?.[name]), ...schema, $ref: undefined };
  const members = whole.anyOf ?? whole.oneOf ?? (Array.isArray(whole.type) ? whole.type.map((/** @type {string} */ type) => ({ ...whole, type })) : [whole]);
  const real = members.filter((/** @type {any} */ it) => it.type !== "null" && it.const !== null);
  const isNullable = real.length < members.length;
  if (real.length > 0 && real.every((/** @type {any} */ it) => "const" in it)) return { own: { ...whole, enum: real.map((/** @type {any} */ it) => it.const) }, isNullable };
  if (real.length !== 1) return { own: { description: whole.description }, isNullable };
  const only = real[0].$ref ? (root.$defs ?? root.definitions)?.[real[0].$ref.split("/").at(-1)] : real[0];
  return { own: { description: whole.description, ...only }, isNullable };
}

/** @type {(schema: any, required: boolean) => { input: HTMLElement, read: () => unknown }} */
function single(schema, required) {
  /** @type {unknown[] | undefined} */
  const options = schema.enum ?? (schema.type === "boolean" ? [true, false] : undefined);
  if (options) {
    const labels = options.map((it) => (typeof it === "boolean" ? (it ? "Yes" : "No") : String(it)));
    const menu = Object.assign(select([["", ""], ...labels.map((it, at) => /** @type {[string, string]} */ ([String(at), it]))]), { required });
    return { input: menu, read: () => (menu.value ? options[Number(menu.value)] : undefined) };
  }
  if (schema.type === "number" || schema.type === "integer") {
    const input = make("input", { type: "number", required, step: schema.type === "integer" ? "1" : "any", min: schema.minimum ?? "", max: schema.maximum ?? "" });
    return { input, read: () => (input.value ? input.valueAsNumber : undefined) };
  }
  if (schema.type === "string") {
    const input = make("input", { type: schema.format === "date" ? "date" : "text", required });
    return { input, read: () => input.value || undefined };
  }
  const input = make("textarea", { rows: 2, required, placeholder: "JSON" });
  input.oninput = () => {
    try {
      input.setCustomValidity("");
      JSON.parse(input.value || "null");
    } catch {
      input.setCustomValidity("This is not JSON. Put text in double quotes.");
    }
  };
  return { input, read: () => (input.value ? JSON.parse(input.value) : undefined) };
}

/** @type {(label: string, schema: any, root: any, depth: number) => Control} */
function list(label, schema, root, depth) {
  /** @type {Set<Control>} */
  const items = new Set();
  const place = box("");
  const add = () => {
    const item = control("Item", schema.items ?? {}, root, true, depth + 1);
    const entry = row(item.element, button("Remove", () => (items.delete(item), entry.remove(), more.focus()), "link"));
    items.add(item);
    place.append(entry);
    entry.querySelector("input")?.focus();
  };
  const more = button("Add one", add, "small", `Add one to ${label}`);
  return { element: make("fieldset", {}, make("legend", {}, label), place, more), read: () => [...items].map((it) => it.read()) };
}

/** @type {(label: string, schema: any, root: any, depth: number) => Control} */
function record(label, schema, root, depth) {
  const fields = Object.entries(schema.properties).map(([name, inner]) => ({ name, ...control(heading(name), inner, root, schema.required?.includes(name) ?? false, depth + 1) }));
  const inputs = box("row controls", ...fields.map((it) => it.element));
  return {
    element: depth === 0 ? inputs : make("fieldset", {}, make("legend", {}, label), inputs),
    read: () => Object.fromEntries(fields.map((it) => [it.name, it.read()])),
  };
}

/** A list or a record that may be left out as a whole. @type {(label: string, whole: Control) => Control} */
function optional(label, whole) {
  const part = make("fieldset", { hidden: true, disabled: true }, whole.element);
  const given = make("input", { type: "checkbox", onchange: () => void (part.hidden = part.disabled = !given.checked) });
  return { element: box("", checkField(label, given), part), read: () => (given.checked ? whole.read() : undefined) };
}

/** @type {(label: string, schema: any, root: any, isRequired: boolean, depth: number) => Control} */
function control(label, schema, root, isRequired, depth) {
  const { own, isNullable } = resolved(schema, root);
  const mustBeFilled = isRequired && !isNullable;
  const build = depth <= MAX_DEPTH && (own.type === "array" && !own.prefixItems ? list : own.properties && record);
  /** @type {Control} */
  let made;
  if (build) {
    made = mustBeFilled ? build(label, own, root, depth) : optional(label, build(label, own, root, depth));
  } else {
    const { input, read } = single(own, mustBeFilled);
    made = { element: field(mustBeFilled ? label : `${label} (optional)`, input, own.description), read };
  }
  return { element: made.element, read: () => made.read() ?? (isRequired && isNullable ? null : undefined) };
}

/** @type {(schema: any) => Control} */
export const inputForm = (schema) => control("Input", schema, schema, true, 0);
