// The views beside the chat: recorded runs, saved functions, and the sources.
import { button, fill, line, make, row, scroller } from "./dom.js";
import { highlighted } from "./editor.js";
import { callText, showOutcome } from "./outcome.js";
import { send } from "./server.js";

/** @type {(title: string, ...children: import("./dom.js").Child[]) => HTMLElement} */
const card = (title, ...children) => make("section", { className: "card" }, make("h2", {}, title), ...children);

/** A function that sends a request, and shows its outcome in `place`. @type {(place: HTMLElement) => (route: string, body?: object) => Promise<void>} */
function actor(place) {
  /** @type {(route: string, body?: object) => Promise<void>} */
  const act = async (route, body) => {
    fill(place, line("quiet", "Running…"));
    showOutcome(place, await send(route, body), act);
  };
  return act;
}

/** @type {(place: HTMLElement, id: string, onLoad: (run: any) => void, problem?: string) => Promise<void>} */
async function showRun(place, id, onLoad, problem) {
  const { error, ...rest } = await send(`GET api/runs/${id}`);
  if (error) return fill(place, line("error", error.message));
  const run = /** @type {any} */ (rest.run);
  onLoad(run);
  const [outcome, undone] = [make("div"), make("div")];
  /** @type {(route: string, body?: object) => Promise<void>} */
  const act = async (route, body) => {
    fill(outcome, line("quiet", "Running…"));
    const refusal = (await send(route, body)).error;
    await showRun(place, id, onLoad, refusal?.type && refusal.message);
  };
  if (["ok", "failed", "paused", "planned"].includes(run.status)) {
    showOutcome(outcome, { ...run, run: id, writes: run.waiting, error: run.error && { message: run.error[1], remedy: run.remedy } }, act);
  }
  /** @type {(call: any) => HTMLElement} */
  const callLine = (call) => {
    /** @type {(applied: boolean) => () => unknown} */
    const resolve = (applied) => () => act(`POST api/runs/${id}/resolve`, { applied, call: call.id });
    return make(
      "div",
      {},
      make("pre", {}, `${callText(call)}\n${call.state}${call.approved ? `, approved by ${call.approved.join(" at ")}` : ""}`),
      call.state === "unknown" && row(button("It happened", resolve(true)), button("It did not happen", resolve(false))),
    );
  };
  const wrote = run.calls.some((/** @type {any} */ call) => call.sent && call.state === "ok");
  fill(
    place,
    problem && line("error", problem),
    outcome,
    highlighted(run.script),
    run.calls.length > 0 && scroller("Calls", ...run.calls.slice(-500).map(callLine)),
    row(
      (run.status === "interrupted" || run.remedy?.action === "raise_and_resume") && button("Resume", () => act(`POST api/runs/${id}/resume`)),
      wrote && run.ended && button("Undo its writes", () => actor(undone)(`POST api/runs/${id}/undo`)),
    ),
    undone,
  );
}

/** @type {() => Promise<HTMLElement[]>} */
export async function runs() {
  const { error, runs: all } = await send("GET api/runs");
  if (error) return [line("error", error.message)];
  if (all.length === 0) return [line("quiet", "No runs are recorded. A run that only reads leaves nothing behind.")];
  return all.map((/** @type {any} */ listed) => {
    const [summary, place] = [make("summary"), make("div")];
    /** @type {(run: any) => void} */
    const title = (run) => fill(summary, `${run.status.replace("_", " ")} · ${run.request ?? run.id} · ${new Date(run.started).toLocaleString()}`);
    title(listed);
    const details = make("details", { className: "card", ontoggle: () => details.open && showRun(place, listed.id, title) }, summary, place);
    details.open = ["paused", "planned", "unknown_outcome"].includes(listed.status);
    return details;
  });
}

/** @type {() => Promise<HTMLElement[]>} */
export async function functions() {
  const { error, functions: all } = await send("GET api/functions");
  if (error) return [line("error", error.message)];
  if (all.length === 0) return [line("quiet", "No functions yet. Save one from a script in the chat.")];
  return all.map((/** @type {any} */ saved) => {
    const place = make("div");
    const input = make("input", { placeholder: "input, as JSON", ariaLabel: `Input of ${saved.name}` });
    const call = async () => {
      try {
        await actor(place)(`POST api/functions/${saved.name}/call`, saved.input ? { input: JSON.parse(input.value) } : {});
      } catch (problem) {
        fill(place, line("error", `The input is not JSON: ${problem}`));
      }
    };
    return card(saved.name, highlighted(saved.code), row(saved.input && input, button("Run", call)), place);
  });
}

/** @type {() => Promise<HTMLElement[]>} */
export async function sources() {
  const { error, sources: all, types, warnings = [] } = await send("GET api/sources");
  if (error) return [line("error", error.message)];
  const cards = all.map((/** @type {any} */ { identity, methods, health }) => {
    const writes = methods.filter((/** @type {any} */ method) => method.effect !== "read").length;
    const state = `${health.calls} call(s), of which ${health.failed} failed. The last one ${health.last_ok ? "worked" : "failed"}.`;
    return card(
      identity || "API",
      line("quiet", `${methods.length} method(s), of which ${writes} write`),
      line(health.last_ok === false ? "error" : "", health.calls > 0 ? state : "Opened, and not called yet."),
    );
  });
  return [...cards, ...warnings.map((warning) => line("warning", warning)), card("Types: all that a model can learn of them", highlighted(types))];
}
