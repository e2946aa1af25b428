// Files that are dropped onto the page, or chosen in it.
import { dialog } from "./dialog.js";
import { box, button, find, line, make, notify } from "./dom.js";
import { errorText } from "./format.js";
import { send } from "./server.js";
import { loadSite, site } from "./site.js";

const IS_LOCAL = ["localhost", "127.0.0.1", "[::1]"].includes(location.hostname);

/** @type {(name: string) => string} */
const routeOf = (name) => `api/files/${encodeURIComponent(name)}`;

/** @type {(files: File[]) => Promise<void>} */
async function addFiles(files) {
  for (const file of files) {
    const warning = line("", "Later answers will come from the new one. Any of its columns that you revealed are hidden again.");
    const replaces = site.workspace?.files.includes(file.name);
    if (replaces && !(await dialog({ title: `Replace ${file.name}?`, action: "Replace" }, warning))) continue;
    const close = notify(`Reading ${file.name}…`, "busy");
    const { error } = await send(`PUT ${routeOf(file.name)}`, file);
    close();
    if (error) notify(`${file.name} was not loaded. ${errorText(error)}`, "error");
    else notify(`${file.name} is loaded.`);
    await loadSite();
    if (!error && replaces && location.hash.startsWith("#/c/")) dispatchEvent(new Event("hashchange"));
  }
}

/** @type {(name: string) => HTMLElement} */
export function removeButton(name) {
  const submit = async () => {
    const { error } = await send(`DELETE ${routeOf(name)}`);
    return error && errorText(error);
  };
  const remove = async () => {
    const warning = line("", "standin deletes its own copy. The file that you dropped in is not touched.");
    if (await dialog({ title: `Remove ${name}?`, action: "Remove", isRisky: true, submit }, warning)) await loadSite();
  };
  return button("Remove", remove, "link", `Remove ${name}`);
}

/** @type {(isLarge: boolean) => HTMLElement | false} */
export function dropZone(isLarge) {
  if (!site.workspace) return false;
  const picker = make("input", { type: "file", multiple: true, hidden: true });
  picker.onchange = async () => {
    await addFiles([...(picker.files ?? [])]);
    picker.value = "";
  };
  const where = IS_LOCAL ? "They stay on this machine." : `They go to the server at ${location.host}, and to no model.`;
  const words = box("", line("", make("strong", {}, "Drop files anywhere on this page")), line("quiet small", `CSV, Excel, JSON, Parquet or SQLite. ${where}`));
  return box(isLarge ? "drop large" : "drop", words, button("Choose files", () => picker.click(), isLarge ? "primary" : ""), picker);
}

/** @type {(isSignedIn: () => boolean) => void} */
export function acceptDrops(isSignedIn) {
  const cover = find("dropping");
  /** @type {(event: DragEvent) => boolean} */
  const hasFiles = (event) => event.dataTransfer?.types.includes("Files") ?? false;
  // Otherwise the browser would leave the page, and open the file itself.
  addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    cover.hidden = !isSignedIn() || !site.workspace;
  });
  addEventListener("dragleave", (event) => void (event.relatedTarget || (cover.hidden = true)));
  addEventListener("drop", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    cover.hidden = true;
    if (!isSignedIn()) return;
    const hasFolder = [...(event.dataTransfer?.items ?? [])].some((item) => item.webkitGetAsEntry()?.isDirectory);
    if (!site.workspace) notify("Files cannot be added here. Whoever runs this server chooses its data.", "error");
    else if (hasFolder) notify("That is a folder. Open it, and drop the files that are in it.", "error");
    else void addFiles([...(event.dataTransfer?.files ?? [])]);
  });
}
