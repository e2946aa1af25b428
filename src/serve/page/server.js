// Talks to the JSON API.

/** @typedef {Outcome & Record<string, any>} Reply */
/** @typedef {{ name: string, [field: string]: any }} Step */
/** @typedef {Record<string, string | boolean | undefined>} Query */

// Every tab shares it, since each link from an MCP client opens a new one.
export const TOKEN = "standin token";
const LOST = "standin does not answer. Is it still running?";

/** Says "refused" when the token no longer works. */
export const access = new EventTarget();

/** @type {(route: string, body: BodyInit | undefined, query: Query, accept: string) => Promise<Response>} */
async function request(route, body, query, accept) {
  const [method, path] = route.split(" ");
  const given = Object.entries({ page: true, ...query }).filter(([, value]) => value);
  const search = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  const headers = { authorization: `Bearer ${localStorage.getItem(TOKEN) ?? ""}`, accept };
  const response = await fetch(`${path}?${search}`, { method, headers, body });
  if (response.status === 401 && path.startsWith("api/")) access.dispatchEvent(new Event("refused"));
  return response;
}

/** @type {() => Reply} */
const lost = () => ({ status: "failed", error: { message: LOST, is_lost: true } });

/**
 * Never throws: a lost connection is a failed outcome too.
 * @param {string} route such as "GET api/runs"
 * @param {object} [body] JSON, or a file
 * @param {Query} [query]
 * @param {(step: Step) => void} [onStep] hears of each step as it happens
 * @returns {Promise<Reply>}
 */
export async function send(route, body, query = {}, onStep = undefined) {
  try {
    const content = body instanceof Blob ? body : body && JSON.stringify(body);
    const response = await request(route, content, query, onStep ? "text/event-stream" : "application/json");
    if (!onStep || !response.ok || !response.body) return await response.json();
    return await follow(response.body, onStep);
  } catch {
    return lost();
  }
}

/** @type {(route: string, body: object) => Promise<Blob | Failure>} */
export async function fetchFile(route, body) {
  try {
    const response = await request(route, JSON.stringify(body), {}, "*/*");
    const isJson = response.headers.get("content-type")?.includes("json");
    return isJson ? (await response.json()).error : await response.blob();
  } catch {
    return { message: LOST };
  }
}

/** @type {(body: ReadableStream<any>, onStep: (step: Step) => void) => Promise<Reply>} */
async function follow(body, onStep) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let pending = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const events = (pending + chunk.value).split("\n\n");
    pending = events.pop() ?? "";
    for (const event of events) {
      const [, name, data] = /^event: (.*?)\ndata: (.*)$/s.exec(event) ?? [];
      if (name === "result") return JSON.parse(data);
      if (name) onStep({ ...JSON.parse(data), name });
    }
  }
  return lost();
}

/** A name for a request, by which it can be stopped. @type {() => string} */
export const newId = () => crypto.getRandomValues(new Uint32Array(3)).join("-");
