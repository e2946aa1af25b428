// A conversation, and the start of a new one.
import { composer, settings } from "./composer.js";
import { sourceCards } from "./data.js";
import { box, button, fill, line, make, notify, row } from "./dom.js";
import { dropZone } from "./files.js";
import { errorText } from "./format.js";
import { QuestionCard } from "./question.js";
import { send } from "./server.js";
import { announce, site, tables, watch } from "./site.js";
import { suggestions } from "./suggest.js";

/** @type {() => string} */
function promise() {
  const [model] = site.models;
  if (model && site.models.every((it) => !it.remote)) return "The model runs on this machine, and writes a script that works out the answer here.";
  const reveals = tables().some((table) => table.columns.some((it) => it.is_revealed));
  const things = reveals ? "your question, your column names and the values of revealed columns" : "your question and your column names";
  const stays = site.shares_results ? "Answers are shared with it." : "It sees neither your rows nor the answer.";
  return `The model${site.models.length === 1 ? ` at ${model.host ?? model.name}` : ""} gets ${things}, and writes a script that runs here. ${stays}`;
}

function startAfresh() {
  notify("That conversation is no longer there, so this is a new one.");
  location.replace("#/");
}

/** @type {(id?: string) => Promise<HTMLElement>} */
export async function conversationView(id) {
  let session = id;
  const title = make("h1", { className: "unseen" }, "Conversation");
  const [intro, hints, loaded, cards] = [box("intro"), box("hints"), box("loaded"), box("cards")];
  const view = box("view talk");

  /** @type {(request: string, hide: string[]) => Promise<boolean>} */
  const ask = async (request, hide) => {
    if (site.sources.length === 0) {
      notify("Add a file first, so that there is something to ask about.");
      return false;
    }
    if (!session) {
      const started = await send("POST api/sessions");
      if (started.error) return !notify(errorText(started.error), "error");
      session = String(started.session);
      history.pushState(null, "", `#/c/${session}`);
      layOut();
    }
    const card = new QuestionCard(session, { id: "", request, hidden: hide }, settings);
    cards.append(card.element);
    card.element.scrollIntoView({ block: "start" });
    setTimeout(() => announce("conversations"), 500);
    const outcome = await card.ask();
    announce("conversations");
    if (outcome?.question || outcome?.error?.is_lost) {
      if (card.element.isConnected) card.element.scrollIntoView({ block: "start" });
      return true;
    }
    // The server did not take it, so it goes back to where it was typed.
    card.element.remove();
    if (outcome?.error?.reason === "not_found") {
      input.type(request);
      startAfresh();
    } else if (outcome?.error && view.isConnected) notify(errorText(outcome.error), "error");
    return false;
  };
  const input = composer(ask);

  const drawStart = () => {
    const isEmpty = site.sources.length === 0;
    /** @type {(text: string) => HTMLElement} */
    const hint = (text) => button(text, () => (input.type(text), input.element instanceof HTMLFormElement && input.element.requestSubmit()), "chip");
    fill(intro, make("h1", {}, isEmpty ? "Bring your data, and ask" : "What would you like to know?"), line("quiet", promise(), site.other_model && " A script can also pass data to a second model, which is set up here."), isEmpty && dropZone(true));
    fill(hints, site.models.length > 0 && row(...suggestions(tables()).map(hint)));
    fill(loaded, ...sourceCards(false), !isEmpty && dropZone(false));
  };
  const layOut = () => {
    view.classList.toggle("begun", !!session);
    if (session) fill(view, title, cards, input.element);
    else fill(view, intro, input.element, hints, loaded);
    input.focus();
  };

  if (session) {
    const { error, questions } = await send(`GET api/sessions/${session}`);
    if (error?.reason === "not_found") startAfresh();
    if (error) return box("view", title, line("error", errorText(error)));
    for (const question of questions) {
      const card = new QuestionCard(session, question, settings);
      cards.append(card.element);
      card.restore();
    }
  } else {
    drawStart();
    watch("sources", loaded, drawStart);
  }
  layOut();
  requestAnimationFrame(() => cards.lastElementChild?.scrollIntoView({ block: "start" }));
  return view;
}
