// The page's start. The address says which view is shown, so Back and a reload work.
import { conversationView } from "./conversation.js";
import { dataView } from "./data.js";
import { box, button, fill, find, line, make } from "./dom.js";
import { acceptDrops } from "./files.js";
import { functionsView } from "./functions.js";
import { runView, runsView } from "./runs.js";
import { TOKEN, access } from "./server.js";
import { listConversations, markPlace, setUpSidebar } from "./sidebar.js";
import { signInView, takeFromAddress } from "./sign-in.js";
import { loadRuns, loadSite, pollRuns } from "./site.js";

/** @type {"starting" | "in" | "out"} */
let state = "starting";
let latest = 0;

/** @type {(building: Promise<HTMLElement> | HTMLElement) => Promise<void>} */
async function show(building) {
  const own = ++latest;
  const view = await building;
  if (own !== latest) return;
  fill(find("main"), view);
  scrollTo(0, 0);
  const first = /** @type {HTMLElement | null} */ (view.querySelector(".composer textarea, .sign-in input, .sign-in button"));
  (first ?? find("main")).focus({ preventScroll: true });
  markPlace();
}

/** @type {() => Promise<HTMLElement> | HTMLElement} */
function addressed() {
  const [, place, id] = /^#\/(\w+)(?:\/(\w+))?/.exec(location.hash) ?? [];
  if (place === "data") return dataView();
  if (place === "functions") return functionsView();
  if (place === "runs") return id ? runView(id) : runsView();
  return conversationView(place === "c" ? id : undefined);
}

/** @type {() => Promise<Failure | undefined>} */
async function enter() {
  const failure = await loadSite();
  if (failure && state === "starting") {
    await show(box("view", make("h1", {}, "standin"), line("error", failure.message), button("Try again", enter, "primary")));
  }
  if (failure) return failure;
  state = "in";
  find("side").hidden = false;
  await Promise.all([loadRuns(), listConversations()]);
  await show(addressed());
  return undefined;
}

access.addEventListener("refused", () => {
  if (state === "out") return;
  state = "out";
  find("side").hidden = true;
  document.querySelectorAll("dialog").forEach((it) => it.close());
  void show(signInView(enter));
});
addEventListener("hashchange", async () => {
  if (await takeFromAddress()) await enter();
  else if (state === "in") await show(addressed());
});
// Another tab has signed in or out.
addEventListener("storage", (event) => void (event.key === TOKEN && (state !== "in" || !event.newValue) && enter()));

setUpSidebar();
acceptDrops(() => state === "in");
pollRuns(() => state === "in");
await takeFromAddress();
await enter();
