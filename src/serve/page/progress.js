// Says which step a request is at and how long it has taken, beside a button that stops it.
import { box, button, fill, make } from "./dom.js";
import { send } from "./server.js";

/** @type {Record<string, string>} */
const STEPS = {
  asking: "The model is writing a script",
  replied: "Checking the script on made-up data",
  examined: "Checking the script on made-up data",
  committed: "Running it on your data",
  running: "Running it on your data",
  called: "Running it on your data",
};

/**
 * @param {string} request its id
 * @param {number} [elapsed] milliseconds that it has taken already
 * @returns {{ element: HTMLElement, onStep: (step: import("./server.js").Step) => void }}
 */
export function progress(request, elapsed = 0) {
  const start = performance.now() - elapsed;
  let isStopping = false;
  const step = make("span", { role: "status" }, "Starting");
  const time = make("span", { className: "quiet", role: "timer" });
  const stop = async (/** @type {MouseEvent} */ event) => {
    // It appears where Approve or Ask has just been clicked.
    if (event.detail > 1) return;
    isStopping = !(await send(`POST api/requests/${encodeURIComponent(request)}/stop`)).error;
    if (isStopping) fill(step, "Stopping");
  };
  const element = box("progress", box("spinner"), step, time, button("Stop", stop, "small"));
  const tick = () => fill(time, `${Math.floor((performance.now() - start) / 1000)} s`);
  const clock = setInterval(() => (element.isConnected ? tick() : clearInterval(clock)), 500);
  tick();
  /** @type {(event: import("./server.js").Step) => void} */
  const onStep = ({ name, turn }) => {
    const text = `${STEPS[name] ?? "Working"}${turn > 1 ? ` (reply ${turn})` : ""}`;
    if (!isStopping && step.textContent !== text) fill(step, text);
  };
  return { element, onStep };
}
