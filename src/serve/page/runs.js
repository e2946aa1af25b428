// The recorded runs: those that wrote or waited, and those of an MCP client.
import { settings } from "./composer.js";
import { box, button, fill, folded, line, link, make, row } from "./dom.js";
import { editor } from "./editor.js";
import { errorText, when } from "./format.js";
import { details } from "./outcome.js";
import { Result } from "./result.js";
import { saveAsFunction } from "./save.js";
import { send } from "./server.js";
import { loadRuns, needsSomebody, runs, watch } from "./site.js";

/** @type {Record<string, [label: string, look: string]>} */
const STATUSES = {
  paused: ["Waits for approval", "waits"],
  planned: ["Waits for approval", "waits"],
  unknown_outcome: ["Outcome unknown", "bad"],
  interrupted: ["Cut off", "waits"],
  running: ["Running", ""],
  queued: ["Queued", ""],
  ok: ["Done", "good"],
  failed: ["Failed", "bad"],
};

/** @type {(run: RunSummary, isHalfWay?: boolean) => HTMLElement} */
function statusTag({ status, denied, writes_made: made, writes_undone: undone }, isHalfWay) {
  let [label, look] = STATUSES[status] ?? [status, ""];
  if (undone > 0) [label, look] = [undone >= made ? "Undone" : `${undone} of ${made} undone`, ""];
  else if (denied) [label, look] = ["Denied", ""];
  else if (isHalfWay && ["ok", "failed"].includes(status)) [label, look] = ["Stopped half-way", "bad"];
  return make("span", { className: `tag ${look}` }, label);
}

/** @type {(run: RunSummary) => string} */
function titleOf({ request, reverses }) {
  const original = runs.find((it) => it.id === reverses)?.request;
  return original ? `Undo: ${original}` : request || "A script with no question";
}

/** @type {(run: RunSummary) => string} */
function byline({ asked_by: askedBy, owner, started }) {
  const who = askedBy ?? owner;
  return `${who ? `Asked by ${who} · ` : ""}${when(started)}`;
}

/** @type {(title: string, some: RunSummary[]) => HTMLElement | false} */
function group(title, some) {
  const items = some.map((run) => {
    const about = [byline(run), run.writes_made > 0 && run.progress].filter(Boolean).join(" · ");
    const entry = link(`#/runs/${run.id}`, box("", make("strong", {}, titleOf(run)), line("quiet small", about)), statusTag(run, run.is_half_way));
    return make("li", {}, entry);
  });
  return some.length > 0 && make("section", {}, make("h2", {}, title), make("ul", { className: "card list" }, ...items));
}

/** @type {() => Promise<HTMLElement>} */
export async function runsView() {
  await loadRuns();
  const list = make("div");
  let drawn = "";
  const draw = () => {
    if (drawn === JSON.stringify(runs)) return;
    drawn = JSON.stringify(runs);
    const none = runs.length === 0 && line("empty", "No runs are recorded. A question that only reads leaves none.");
    fill(list, group("Waiting for you", runs.filter(needsSomebody)), group("Earlier", runs.filter((it) => !needsSomebody(it))), none);
  };
  draw();
  watch("runs", list, draw);
  return box("view", make("h1", {}, "Runs"), line("quiet", "Every run that changed something or waited for approval, and every run of an MCP client."), list);
}

/** @type {(id: string) => Promise<HTMLElement>} */
export async function runView(id) {
  const first = await send(`GET api/runs/${id}`);
  const back = line("", link("#/runs", "All runs"));
  const { summary, script = "" } = first;
  if (!summary) return box("view", back, make("h1", {}, "Run"), line("error", errorText(first.error ?? { message: "It cannot be read." })));

  /** @type {(code?: string) => Promise<void>} */
  const rerun = async (code) => {
    const { body, query } = settings();
    const outcome = await result.perform(`POST api/runs/${id}/rerun`, { code, dry_run: body.dry_run }, query);
    if (outcome?.run && outcome.run !== id && result.element.isConnected) location.hash = `#/runs/${outcome.run}`;
  };
  const about = row();
  const result = new Result(rerun, () => {
    const now = result.outcome?.summary ?? summary;
    fill(about, statusTag(now, result.outcome?.is_half_way), make("span", { className: "quiet" }, byline(now)), now.reverses && link(`#/runs/${now.reverses}`, "The run that it undoes"));
  });
  const save = () => saveAsFunction({ code: edited.code(), description: summary.request ?? "", hide: first.hidden, isEdited: edited.isEdited() || !!summary.request?.endsWith("(script edited)") });
  const edited = editor({ onEdit: () => result.setEdited(edited.isEdited()) }, button("Run this script", () => rerun(edited.code()), "primary"), button("Save as function", save));
  edited.load(script, first.error?.line);
  result.show(first);
  const behind = summary.reverses ? [] : [folded("Script", () => [edited.element]), folded("Details", () => details({ ...(result.outcome ?? first), run: undefined }))];
  return box("view", back, make("h1", {}, titleOf(summary)), about, box("card", result.element), ...behind);
}
