import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { before, test } from "node:test";
import { promisify } from "node:util";

import { PROJECT, ROOT, scriptedModel } from "./harness.js";

const run = promisify(execFile);
const examples = join(PROJECT, "examples");
const printed = async (name) => (await run(process.execPath, [join(examples, `${name}.js`), "some-model"])).stdout;

before(async () => {
  cpSync(join(ROOT, "packages/npm/examples"), examples, { recursive: true });
  cpSync(join(import.meta.dirname, "types.ts"), join(examples, "types.ts"));
  for (const [name, page] of [["readme", "README.md"], ["manual", "docs/typescript.md"]]) {
    const blocks = readFileSync(join(ROOT, page), "utf8").matchAll(/```ts\n(.*?)```/gs);
    writeFileSync(join(examples, `${name}.ts`), Array.from(blocks, (it) => it[1]).join("\n"));
  }
  const compilerOptions = { strict: true, module: "nodenext", target: "es2022", types: ["node"], skipLibCheck: true };
  writeFileSync(join(examples, "tsconfig.json"), JSON.stringify({ compilerOptions }));
  await run(join(PROJECT, "node_modules/.bin/tsc"), ["--project", examples]).catch((error) => assert.fail(error.stdout));
});

test("the README's example runs", async (t) => {
  const sent = await scriptedModel(t);
  assert.equal(await printed("readme"), "91000\n");
  assert.doesNotMatch((await sent()).join(), /91000|^$/);
});

test("the manual's examples run", async (t) => {
  await scriptedModel(t);
  assert.match(await printed("manual"), /type: 'finished'/);
});

for (const name of ["openai-loop", "anthropic-loop", "ai-sdk"]) {
  test(`the agent loop of ${name} runs`, async (t) => {
    const sent = await scriptedModel(t);
    assert.equal(await printed(name), "Ada\n");
    assert.equal((await sent()).length, 2);
  });
}

test("CommonJS can require it", async () => {
  const code = 'new (require("standin").Standin)().run("return 7;").then((it) => console.log(it.value.expose()))';
  assert.equal((await run(process.execPath, ["-e", code], { cwd: PROJECT })).stdout, "7\n");
});
