// Talks to the JSON API.

/** @typedef {{ method: string, args: unknown[] }} Call */
/** @typedef {{ name: string, ms: number, [field: string]: any }} Step */
/** @typedef {{ term: string, column: { method: string, name: string } | null, values: [string, number, string][], has_more: boolean }} MatchedTerm */
/** @typedef {{ reads: { method: string, rows: number }[], terms: MatchedTerm[] }} Evidence */
/**
 * @typedef {object} Outcome
 * @property {"ok" | "failed" | "paused" | "planned"} status
 * @property {unknown} [value]
 * @property {string} [text]
 * @property {string} [script]
 * @property {{ code: string, problem: string }} [draft]
 * @property {string[]} [logs]
 * @property {string[]} [warnings]
 * @property {Evidence} [evidence]
 * @property {string} [run]
 * @property {number} [revision]
 * @property {Call[]} [writes]
 * @property {Call[]} [made]
 * @property {number} [bytes_read]
 * @property {{ type?: string, message: string, problem?: string, remedy?: { action: string }, line?: number }} [error]
 */

/** @type {(token: string) => void} */
export const setToken = (token) => sessionStorage.setItem("token", token);

/**
 * Never throws: a lost connection is a failed outcome too.
 * @param {string} route such as "GET api/runs"
 * @param {object} [body]
 * @param {(step: Step) => void} [onStep] hears of each step as it happens
 * @returns {Promise<Outcome & Record<string, any>>}
 */
export async function send(route, body, onStep) {
  const [method, path] = route.split(" ");
  const headers = {
    authorization: `Bearer ${sessionStorage.getItem("token")}`,
    accept: onStep ? "text/event-stream" : "application/json",
  };
  try {
    const response = await fetch(path, { method, headers, body: body && JSON.stringify(body) });
    if (!onStep || !response.ok || !response.body) return await response.json();
    return await follow(response.body, onStep);
  } catch (error) {
    return { status: "failed", error: { message: `The server did not answer: ${error}` } };
  }
}

/** @type {(body: ReadableStream<any>, onStep: (step: Step) => void) => Promise<Outcome>} */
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
  throw new Error("the connection was lost; look under Runs before you try again");
}
