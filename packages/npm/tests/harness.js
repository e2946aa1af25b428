import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach } from "node:test";
import { setTimeout } from "node:timers/promises";

import { StandinError } from "standin";

/** The tests are copied into a project that has installed the package. */
export const ROOT = process.env.STANDIN_CHECKOUT;
export const PROJECT = join(import.meta.dirname, "..");

let folder;
beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), "standin-test-"));
  process.chdir(folder);
  process.env.STANDIN_HOME = join(folder, "home");
});
afterEach(() => rmSync(folder, { recursive: true, force: true }));

/** Starts the scripted model. It gives a function that lists the requests so far. */
export async function scriptedModel(test) {
  const server = spawn(process.execPath, [join(ROOT, "packages/testing/model.js")]);
  test.after(() => server.stdin.end());
  const url = String(await once(server.stdout, "data")).trim();
  const keys = { OPENAI_API_KEY: "unused", ANTHROPIC_API_KEY: "unused" };
  Object.assign(process.env, keys, { OPENAI_BASE_URL: `${url}/v1`, ANTHROPIC_BASE_URL: url });
  return async () => (await fetch(`${url}/requests`)).json();
}

export const commits = (code) => () => `\`\`\`ts\n${code}\n\`\`\``;

export async function errorOf(request) {
  const error = await request.then(() => undefined, (error) => error);
  assert(error instanceof StandinError, `it gave ${error}`);
  return error;
}

export async function eventually(condition) {
  for (const start = Date.now(); !(await condition()); await setTimeout(10)) assert(Date.now() - start < 20_000);
}

export function isRunning(pid) {
  return /^[^Z]/.test(spawnSync("ps", ["-o", "stat=", "-p", String(pid)], { encoding: "utf8" }).stdout.trim());
}
