// A small app whose OpenAPI document its framework generates. The tests call it through standin.
import swagger from "@fastify/swagger";
import Fastify from "fastify";

const app = Fastify();
const securitySchemes = { key: { type: "apiKey", in: "header", name: "x-key" } };
await app.register(swagger, { openapi: { components: { securitySchemes } } });

/** @type {{ id: number, text: string }[]} */
const notes = [];
const note = { type: "object", required: ["id", "text"], properties: { id: { type: "integer", readOnly: true }, text: { type: "string" } } };
const page = { type: "object", required: ["items"], properties: { items: { type: "array", items: note }, next_cursor: { type: "string", nullable: true } } };
const params = { type: "object", properties: { id: { type: "integer" } } };

app.addHook("onRequest", async (request, reply) => {
  if (request.url !== "/openapi.json" && request.headers["x-key"] !== "open-sesame") await reply.code(401).send({});
});
app.get("/openapi.json", { schema: { hide: true } }, () => app.swagger());
app.get("/notes", { schema: { operationId: "listNotes", querystring: { type: "object", properties: { cursor: { type: "string" } } }, response: { 200: page } } }, (request) => {
  const start = Number(request.query.cursor ?? 0);
  return { items: notes.slice(start, start + 2), next_cursor: start + 2 < notes.length ? String(start + 2) : null };
});
app.post("/notes", { schema: { operationId: "addNote", body: { ...note, required: ["text"] }, response: { 200: note } } }, (request) => {
  notes.push({ id: notes.length, text: request.body.text });
  return notes.at(-1);
});
app.get("/notes/:id", { schema: { params, response: { 200: note } } }, (request, reply) => notes[request.params.id] ?? reply.code(404).send({}));
app.delete("/notes/:id", { schema: { params } }, (request) => notes.splice(request.params.id, 1));
await app.listen({ host: "127.0.0.1", port: Number(process.env.PORT) });
