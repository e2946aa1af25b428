// The places of the page, with what waits, and the list of conversations.
import { dialog } from "./dialog.js";
import { button, fill, find, line, link, make } from "./dom.js";
import { errorText, when } from "./format.js";
import { TOKEN, send } from "./server.js";
import { needsSomebody, runs, site, watch } from "./site.js";

export function markPlace() {
  for (const place of find("places").querySelectorAll("a")) {
    const isHere = place.hash === "#/" ? false : location.hash.startsWith(place.hash);
    place.ariaCurrent = isHere ? "page" : null;
  }
}

/** @type {(id: string, title: string) => Promise<void>} */
async function remove(id, title) {
  const submit = async () => {
    const { error } = await send(`DELETE api/sessions/${id}`);
    if (error?.reason === "conflict") return "It is being answered. Stop that first.";
    return error && error.reason !== "not_found" ? errorText(error) : undefined;
  };
  const warning = line("", `“${title}” and its scripts will be deleted. Any runs that it made stay under Runs.`);
  if (!(await dialog({ title: "Delete this conversation?", action: "Delete", isRisky: true, submit }, warning))) return;
  if (location.hash === `#/c/${id}`) location.replace("#/");
  await listConversations();
}

export async function listConversations() {
  const { conversations } = await send("GET api/sessions");
  if (!conversations) return;
  /** @type {{ id: string, title?: string, updated?: string }[]} */
  const all = conversations;
  const items = all.map(({ id, title, updated }) => {
    const name = title ?? "Empty conversation";
    const entry = Object.assign(link(`#/c/${id}`, name), { title: updated ? `${name}\n${when(updated)}` : name });
    return make("li", {}, entry, button("×", () => remove(id, name), "remove", `Delete the conversation ${name}`));
  });
  fill(find("conversations"), ...items, items.length === 0 && make("li", { className: "quiet small" }, "None yet"));
  markPlace();
}

function showWaiting() {
  const count = runs.filter(needsSomebody).length;
  for (const badge of find("side").querySelectorAll("span.badge")) {
    fill(badge, String(count), make("span", { className: "unseen" }, " waiting"));
    badge.toggleAttribute("hidden", count === 0);
  }
  document.title = count > 0 ? `(${count}) standin` : "standin";
}

function showWhatIsKept() {
  const shared = site.shares_results ? " Since results are shared, they also have the start of each answer." : "";
  const kept = [
    site.keeps_conversations
      ? ["Conversations", `Your questions, the scripts and the model's words are on the server's disk, until you delete them or 90 days pass with no use.${shared}`]
      : ["Conversations", "They are in memory, until the server stops."],
    ["Answers", "They are in memory only. After a restart, the scripts work them out again."],
    ["Runs", "A run that writes or waits, or that an MCP client began, is on disk for 90 days, with its answer. If it could write, so is what it read."],
    site.workspace && ["Files", `A copy of each file that you drop in is in ${site.workspace.folder}, until you remove it under Data.`],
    site.workspace && ["Descriptions and meanings", "They are in the settings and the glossary of the folder where standin was started."],
    ["This browser", "It has the token until you sign out, and the question that you are typing."],
  ];
  const entries = kept.flatMap((entry) => (entry ? [make("dt", {}, entry[0]), make("dd", {}, entry[1])] : []));
  return dialog({ title: "What is kept" }, make("dl", { className: "kept" }, ...entries));
}

/** @type {(isOpen: boolean) => void} */
export const showMenu = (isOpen) => void (find("menu").ariaExpanded = String(isOpen));

export function setUpSidebar() {
  watch("runs", find("side"), showWaiting);
  watch("conversations", find("side"), listConversations);
  find("menu").onclick = () => showMenu(find("menu").ariaExpanded !== "true");
  find("places").onclick = (event) => void (event.target instanceof HTMLAnchorElement && showMenu(false));
  find("skip").onclick = () => find("main").focus();
  find("kept").onclick = showWhatIsKept;
  find("leave").onclick = () => {
    localStorage.removeItem(TOKEN);
    sessionStorage.clear();
    location.reload();
  };
}
