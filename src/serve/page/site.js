// What all views share: the sources, and the runs as they change.
import { notify } from "./dom.js";
import { send } from "./server.js";

const POLL_MS = 2000;
const NEEDS_SOMEBODY = ["paused", "planned", "unknown_outcome", "interrupted"];

/** @type {Site} */
export let site;

/** @type {RunSummary[]} */
export let runs = [];

/** @typedef {"sources" | "runs" | "conversations"} Topic */
/** @type {Set<{ topic: Topic, element: Element, listener: () => unknown }>} */
const watchers = new Set();

/** Calls `listener` at each change, for as long as `element` is in the page. @type {(topic: Topic, element: Element, listener: () => unknown) => void} */
export const watch = (topic, element, listener) => void watchers.add({ topic, element, listener });

/** @type {(topic: Topic) => void} */
export function announce(topic) {
  for (const watcher of new Set(watchers)) {
    if (!watcher.element.isConnected) watchers.delete(watcher);
    else if (watcher.topic === topic) watcher.listener();
  }
}

/** @type {() => Promise<Failure | undefined>} */
export async function loadSite() {
  const reply = await send("GET api/sources");
  if (reply.error) return reply.error;
  site = /** @type {any} */ (reply);
  announce("sources");
  return undefined;
}

/** @type {() => (Method & { columns: TableColumn[] })[]} */
export const tables = () => site.sources.flatMap((source) => source.methods).flatMap((it) => (it.columns ? [{ ...it, columns: it.columns }] : []));

/** @type {() => boolean} */
export const hasWrites = () => site.sources.some((source) => source.methods.some((method) => method.effect !== "read"));

/** @type {(run: RunSummary) => boolean} */
export const needsSomebody = (run) => NEEDS_SOMEBODY.includes(run.status);

/** @type {(() => void) | undefined} */
let closeOutage;

export async function loadRuns() {
  const reply = await send("GET api/runs");
  if (reply.error?.is_lost) {
    closeOutage ??= notify(reply.error.message, "busy");
    return;
  }
  closeOutage?.();
  closeOutage = undefined;
  if (reply.error) return;
  runs = reply.runs;
  announce("runs");
}

/** @type {(isWanted: () => boolean) => void} */
export function pollRuns(isWanted) {
  const poll = async () => {
    if (isWanted() && !document.hidden) await loadRuns();
    setTimeout(poll, POLL_MS);
  };
  setTimeout(poll, POLL_MS);
  document.addEventListener("visibilitychange", () => isWanted() && !document.hidden && loadRuns());
}
