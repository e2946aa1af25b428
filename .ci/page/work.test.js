import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { SALES, open, until } from "./harness.js";

const FIRST = "return (await api.sales())[0]?.product ?? 'none';";
const never = () => new Promise(() => {});

test("Stop ends the request to the model, even after a reload, and the question can be asked again", async (t) => {
  const replies = [never, () => FIRST];
  const site = await open(t, [SALES], { scripts: { Slow: () => replies.shift()() } });
  await site.ask("Slow");
  await site.sees("The model is writing a script");
  await site.sees(/^[1-9] s$/);
  await site.inspect("progress");
  await site.page.reload();
  await site.sees("The model is writing a script");
  await site.press("Stop");
  await site.sees("Stopped");
  await until(() => site.model.dropped === 1);
  await site.press("Ask again");
  await site.sees("Blender");
  assert.equal(await site.page.getByRole("article").count(), 1);
});

test("Stop ends a script that never would, and frees its worker", async (t) => {
  const site = await open(t, [SALES, "--timeout", "600", "--memory", "256", "--memory-budget", "256"], { scripts: { First: FIRST } });
  await site.ask("First");
  await site.press("Script");
  await site.page.getByLabel("Script").fill("while (true) {}");
  await site.press("Run this script");
  await site.sees("Running it on your data");
  await site.press("Stop");
  await site.sees("Stopped");
  await site.ask("First again");
  await site.sees("Blender", site.card());
});

test("conversations have addresses, outlast a restart with no answer on disk, and can be deleted", async (t) => {
  const site = await open(t, [SALES], { scripts: { First: FIRST, Second: "return 42;" } });
  await site.ask("First product?");
  await site.sees("Blender");
  const first = site.page.url();
  await site.go("New conversation");
  await site.sees("What would you like to know?");
  await site.ask("Second thing?");
  await site.sees("42");
  await site.page.goBack();
  await site.page.goBack();
  await site.named("heading", "First product?").waitFor();
  await site.page.reload();
  await site.sees("Blender");
  assert.match(site.stored(), /First product/);
  assert.doesNotMatch(site.stored(), /Blender/);

  await site.page.getByLabel("Your question").fill("Second, half typed");
  const address = await site.restart();
  await site.sees("Your sign-in has run out");
  await site.page.goto(address);
  await site.go("First product?");
  await site.sees("Worked out again");
  await site.sees("Blender");
  assert.equal(site.page.url(), first);
  assert.equal(site.model.bodies.length, 2);
  assert.equal(await site.page.getByLabel("Your question").inputValue(), "Second, half typed");
  await site.ask("Second now?");
  await site.sees("42");
  assert.match(site.model.bodies.at(-1), /First product/);
  await site.press("What is kept");
  await site.inspect("kept");
  await site.page.keyboard.press("Escape");

  await site.press("Delete the conversation First product?");
  await site.press("Delete");
  await site.sees("What would you like to know?");
  assert.doesNotMatch(site.stored(), /First product/);
  await site.page.goto(first);
  await site.sees("That conversation is no longer there");
});

test("a draft that never passed is mended in the editor, and the edit is not sent to the model", async (t) => {
  const scripts = { Broken: "const all = await api.sales();\nreturn all[0].produce;", Next: "return 7;" };
  const site = await open(t, [SALES, "--max-turns", "1"], { scripts });
  await site.ask("Broken");
  await site.sees("The model's last draft");
  assert.deepEqual(await site.page.locator(".numbers div").allInnerTexts(), ["1", "2"]);
  await site.press("Check");
  await site.sees(/^Line 2: .*produce/);
  assert.equal(await site.page.locator(".faulty").innerText(), "2");
  await site.inspect("draft");
  await site.page.getByLabel("Script").fill("return (await api.sales()).find((it) => it.product === 'Kettle')?.region;");
  await site.press("Run this script");
  await site.sees("North");
  await site.page.reload();
  await site.sees("script edited");
  await site.ask("Next");
  await site.sees("7", site.card());
  assert.doesNotMatch(site.model.bodies.join(), /Kettle/);
});

test("a function is saved, described, renamed, replaced, run with a form and deleted", async (t) => {
  const scripts = { First: FIRST, "units of one region": "return (await api.sales()).filter((it) => it.region === input.region && it.units >= input.least).length;" };
  const site = await open(t, [SALES], { scripts });
  const saved = (name) => readFileSync(join(site.folder, "home/functions", `${name}.ts`), "utf8");
  await site.ask("First product?");
  await site.press("Script");
  await site.page.getByLabel("Script").fill("return 6 * 7;");
  await site.press("Save as function");
  assert.equal(await site.page.getByLabel("What it does").inputValue(), "");
  await site.named("textbox", /^Name/).fill("The answer");
  await site.page.getByLabel("What it does").fill("Six times seven");
  await site.press("Save");
  await site.sees("Saved as theAnswer");
  assert.match(saved("theAnswer"), /request: Six times seven/);
  assert.doesNotMatch(saved("theAnswer"), /First/);

  await site.go("Functions");
  await site.press("Rename or describe theAnswer");
  await site.named("textbox", /^Name/).fill("product");
  await site.page.getByLabel("What it does").fill("A <b>product</b>");
  await site.press("Save");
  await site.named("heading", "product").waitFor();
  await site.sees("A <b>product</b>");
  assert.throws(() => saved("theAnswer"));
  await site.unfold("Script");
  await site.named("textbox", "Script").fill("return 6 * 8;");
  await site.press("Replace the function");
  await site.press("Replace");
  await site.sees("product is replaced");
  await until(() => site.page.locator(".editor").count().then((it) => it === 0));
  await site.press("Run product");
  await site.sees("48");

  await site.press("New function");
  await site.page.getByLabel("What should it work out?").fill("The units of one region");
  for (const [name, kind] of [["region", "Text"], ["least", "Number"]]) {
    await site.press("Add an input");
    await site.page.keyboard.type(name);
    await site.named("combobox", "Kind").selectOption(kind);
  }
  await site.press("Write it");
  await site.named("textbox", /^Name Such/).fill("sold");
  await site.press("Save");
  const card = site.named("region", "sold");
  await card.getByLabel("Region").fill("North");
  await card.getByLabel("Least").fill("3");
  await site.page.keyboard.press("Enter");
  const rows = readFileSync(SALES, "utf8").split("\n").map((it) => it.split(","));
  assert.equal(await card.locator(".figure").innerText(), String(rows.filter((it) => it[2] === "North" && it[4] >= 3).length));
  await site.inspect("functions");
  await site.press("Delete sold");
  await site.press("Delete");
  await card.waitFor({ state: "detached" });
  assert.throws(() => saved("sold"));
});

test("Tab alone reaches the question, the answer's controls and the places", async (t) => {
  const site = await open(t, [SALES], { scripts: { Regions: "return [...new Set((await api.sales()).map((it) => it.region))];" } });
  const { keyboard } = site.page;
  const tabTo = async (text, key) => {
    for (let presses = 0; presses < 40; presses++) {
      await keyboard.press(key);
      if (await site.page.evaluate((wanted) => document.activeElement.textContent.trim() === wanted, text)) return keyboard.press("Enter");
    }
    assert.fail(`${text} was not reached`);
  };
  await keyboard.type("Regions\n");
  await site.sees("4 rows");
  await tabTo("Script", "Shift+Tab");
  await site.page.getByLabel("Script").waitFor();
  await site.page.setViewportSize({ width: 375, height: 700 });
  await tabTo("Menu 0 waiting", "Shift+Tab");
  await tabTo("Functions", "Tab");
  await site.sees("There are none yet");
});
