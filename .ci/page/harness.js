// Starts standin beside a scripted model and a bank, and opens its page in Chromium.
// STANDIN names the program, SCREENSHOTS a folder for pictures, and PATIENCE the milliseconds that a step may take.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const STANDIN = process.env.STANDIN ?? join(ROOT, "target/debug/standin");
export const SALES = join(ROOT, "examples/data/sales.csv");
export const ACCOUNTS = join(ROOT, "examples/data/accounts.csv");
const AXE = readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8");

const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium",
  args: ["--no-proxy-server", "--disable-background-networking"],
});
after(() => browser.close());

export async function until(holds) {
  for (let tries = 0; tries < 600; tries++) {
    const value = await holds();
    if (value) return value;
    await new Promise((go) => setTimeout(go, 50));
  }
  assert.fail(`this never held: ${holds}`);
}

async function listen(t, answer) {
  const server = createServer(async (request, response) => {
    let body = "";
    for await (const piece of request.setEncoding("utf8")) body += piece;
    const [status, reply] = await answer(body, request, response);
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(reply));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => (server.closeAllConnections(), server.close()));
  return `http://127.0.0.1:${server.address().port}`;
}

/** `scripts` has, for a part of each question, the code that the model commits, or a function that gives that or `{ words }`. */
async function scriptedModel(t, scripts) {
  const model = { bodies: [], dropped: 0 };
  model.url = await listen(t, async (body, _, response) => {
    model.bodies.push(body);
    response.on("close", () => response.writableEnded || model.dropped++);
    const asked = JSON.parse(body).messages.filter((it) => it.role === "user").map((it) => it.content).join("\n");
    const [key] = Object.keys(scripts).toSorted((a, b) => asked.lastIndexOf(b) - asked.lastIndexOf(a));
    const code = typeof scripts[key] === "function" ? await scripts[key]() : scripts[key];
    const call = { id: "a", type: "function", function: { name: "commit", arguments: JSON.stringify({ code }) } };
    const message = code.words ? { role: "assistant", content: code.words } : { role: "assistant", tool_calls: [call] };
    return [200, { choices: [{ message, finish_reason: "stop" }], usage: { prompt_tokens: 100, completion_tokens: 10 } }];
  });
  return model;
}

async function startBank(t, folder) {
  const bank = { paid: [], cancelled: [], refuses: () => false, hold: () => {} };
  const url = await listen(t, async (body, request) => {
    const payment = JSON.parse(body);
    if (request.url === "/cancel") return (bank.cancelled.push(payment.id), [200, {}]);
    await bank.hold(payment);
    const status = bank.refuses(payment);
    if (status) return [status, { message: "the account is closed" }];
    return [200, { id: bank.paid.push(payment.to) }];
  });
  const content = (properties) => ({ content: { "application/json": { schema: { type: "object", properties } } } });
  const post = (operationId, properties) => ({ post: { operationId, requestBody: content(properties), responses: { 200: content({ id: { type: "integer" } }) } } });
  const paths = { "/pay": post("pay", { to: { type: "string" }, amount: { type: "number" } }), "/cancel": post("cancel", { id: { type: "integer" } }) };
  writeFileSync(join(folder, "bank.json"), JSON.stringify({ openapi: "3.0.0", servers: [{ url }], paths }));
  writeFileSync(join(folder, "standin.toml"), '[[source]]\nopenapi = "bank.json"\nundo = { pay = "api.cancel({ body: { id: result.id } })" }\n');
  return bank;
}

/** A folder, a model and the settings for standin. Its browser only notes the address that it is given. */
export async function workplace(t, { scripts = {}, hasBank = false } = {}) {
  const folder = mkdtempSync(join(tmpdir(), "standin-page-"));
  const place = { folder, children: [], model: await scriptedModel(t, scripts), bank: hasBank && (await startBank(t, folder)) };
  t.after(async () => {
    for (const child of place.children) if (child.exitCode === null && child.signalCode === null) await (child.kill("SIGKILL"), once(child, "exit"));
    rmSync(folder, { recursive: true, force: true });
  });
  const noted = join(folder, "opened");
  writeFileSync(join(folder, "browser"), `#!/bin/sh\necho "$1" > "${noted}.part" && mv "${noted}.part" "${noted}"\n`, { mode: 0o755 });
  place.env = {
    PATH: process.env.PATH,
    USER: "robin",
    NO_PROXY: "127.0.0.1",
    BROWSER: join(folder, "browser"),
    STANDIN_HOME: join(folder, "home"),
    OPENAI_API_KEY: "key",
    OPENAI_API_MODEL: "scripted",
    OPENAI_API_BASE_URL: `${place.model.url}/v1`,
  };
  place.write = (name, content) => (writeFileSync(join(folder, name), content), join(folder, name));
  place.opened = async () => {
    await until(() => existsSync(noted));
    const address = readFileSync(noted, "utf8").trim();
    rmSync(noted);
    return address;
  };
  place.spawn = (...args) => {
    const child = spawn(STANDIN, args, { cwd: folder, env: place.env, stdio: ["ignore", "pipe", "pipe"] });
    place.children.push(child);
    return child;
  };
  place.command = async (...args) => {
    let out = "";
    for await (const piece of place.spawn(...args, "--json").stdout) out += piece;
    return JSON.parse(out);
  };
  place.stored = () => {
    const files = readdirSync(place.env.STANDIN_HOME, { recursive: true, withFileTypes: true }).filter((it) => it.isFile());
    return files.map((it) => readFileSync(join(it.parentPath, it.name), "latin1")).join("\n");
  };
  return place;
}

/** A tab that is worked by keyboard, and fails its test on an error, an alert or a request to another site. */
export async function newTab(t, context = undefined) {
  context ??= await browser.newContext({ viewport: { width: 1280, height: 860 }, locale: "en-US" });
  const page = await context.newPage();
  page.setDefaultTimeout(Number(process.env.PATIENCE ?? 30_000));
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("dialog", (dialog) => faults.push(dialog.message()));
  page.on("console", (message) => /Content Security/.test(message.text()) && faults.push(message.text()));
  page.on("request", (request) => /^(data:|blob:|http:\/\/127\.0\.0\.1:)/.test(request.url()) || faults.push(request.url()));
  t.after(async () => {
    if (process.env.SCREENSHOTS && !t.passed && !page.isClosed()) await page.screenshot({ path: join(process.env.SCREENSHOTS, "failure.png") });
    await context.close();
    assert.deepEqual(faults, []);
  });
  const named = (role, name, within = page) => within.getByRole(role, { name, exact: typeof name === "string" }).last();
  return {
    page,
    context,
    named,
    card: () => page.getByRole("article").last(),
    sees: (text, within = page) => within.getByText(text).filter({ visible: true }).first().waitFor(),
    async press(name, within = page) {
      await until(() => named("button", name, within).isEnabled());
      await named("button", name, within).press("Enter");
    },
    unfold: (name, within = page) => within.locator("summary", { hasText: name }).last().press("Enter"),
    go: (name) => named("link", name, page.getByRole("navigation")).press("Enter"),
    async ask(question) {
      await until(() => named("button", "Ask").isEnabled());
      await page.getByLabel("Your question").fill(question);
      await page.keyboard.press("Enter");
      await named("heading", question).waitFor();
    },
    async download(name, within = page) {
      const [file] = await Promise.all([page.waitForEvent("download"), this.press(name, within)]);
      return readFileSync(await file.path());
    },
    /** Holds what is shown now to axe: wide and light, and at a phone's width in the dark. */
    async inspect(name, height = 860) {
      for (const [width, colorScheme] of [[375, "dark"], [1280, "light"]]) {
        await page.emulateMedia({ colorScheme });
        await page.setViewportSize({ width, height });
        await page.evaluate(AXE);
        const { violations } = await page.evaluate("axe.run()");
        assert.deepEqual(violations.map((it) => `${it.impact} ${it.id}: ${it.nodes.map((node) => node.html).join(" ")}`), [], `${name} at ${width}`);
        assert.ok(await page.evaluate("document.documentElement.scrollWidth <= innerWidth"), `${name} is wider than ${width}`);
        if (!process.env.SCREENSHOTS) continue;
        await page.waitForTimeout(500);
        await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}-${width}.png`) });
      }
    },
  };
}

/** Runs `standin open`, and goes where it sends the browser. */
export async function open(t, args, settings) {
  const place = await workplace(t, settings);
  const tab = await newTab(t);
  let server = place.spawn("open", "--listen", "127.0.0.1:0", ...args);
  const address = await place.opened();
  await tab.page.goto(address);
  await tab.page.getByLabel("Your question").waitFor();
  /** Gives the address that the new process sends the browser to. */
  const restart = async () => {
    server.kill("SIGKILL");
    await once(server, "exit");
    server = place.spawn("open", "--listen", new URL(address).host, ...args);
    return place.opened();
  };
  return { ...place, ...tab, address, restart };
}
