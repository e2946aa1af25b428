// Getting the server's token: from the address, from a tab that the server opens, or by hand.
import { box, button, field, fill, folded, line, make } from "./dom.js";
import { errorText } from "./format.js";
import { TOKEN, send } from "./server.js";

/** A fragment never leaves the browser, and is taken out of its history at once. @type {() => Promise<boolean>} */
export async function takeFromAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  if (!given.has("token") && !given.has("code")) return false;
  history.replaceState(null, "", `#${given.get("place") || "/"}`);
  const token = given.get("token") ?? (await send("POST sign-in", { code: given.get("code") })).token;
  if (token) localStorage.setItem(TOKEN, token);
  return true;
}

/** @type {(enter: () => Promise<Failure | undefined>) => Promise<HTMLElement>} */
export async function signInView(enter) {
  const said = make("div", { role: "alert" });
  const token = make("input", { type: "password", autocomplete: "off", required: true, pattern: String.raw`\s*[!-~]+\s*` });
  const form = make("form", {}, field("The server's token", token, "standin prints it when it starts, unless STANDIN_TOKEN sets it."), make("button", { className: "primary" }, "Sign in"));
  form.onsubmit = async (event) => {
    event.preventDefault();
    localStorage.setItem(TOKEN, token.value.trim());
    const failure = await enter();
    if (failure) fill(said, line("error", failure.is_lost ? failure.message : "That is not the token."));
  };
  const open = async () => {
    const { error } = await send("POST sign-in/open", { place: location.hash.slice(1) });
    fill(said, error ? line("error", errorText(error)) : line("quiet", "standin has opened a tab that is signed in."));
  };
  const why = localStorage.getItem(TOKEN) ? "Your sign-in has run out, perhaps since standin was started again. Nothing is lost." : "This page shows private data.";
  const canOpen = (await send("GET sign-in")).can_open;
  const ways = canOpen
    ? [line("", "If this is your computer, standin can sign you in by opening your browser itself."), button("Sign in on this computer", open, "primary"), folded("Use a token", () => [form])]
    : [form];
  return box("view", box("card sign-in", make("h1", {}, "Sign in to standin"), line("quiet", why), ...ways, said));
}
