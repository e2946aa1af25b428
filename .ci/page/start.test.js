import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ACCOUNTS, SALES, newTab, open } from "./harness.js";

async function drop(page, name, text) {
  const dataTransfer = await page.evaluateHandle(([fileName, content]) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([content], fileName));
    return transfer;
  }, [name, text]);
  await page.dispatchEvent("body", "drop", { dataTransfer });
}

test("with no source, a dropped file is previewed, suggests a question, and is there after a restart", async (t) => {
  const site = await open(t, [], { scripts: { "total revenue": "return (await api.sales()).length;" } });
  await site.sees("They stay on this machine.");
  await site.inspect("empty");
  await drop(site.page, "sales.csv", readFileSync(SALES, "utf8"));
  await site.sees(/\d+ rows · 6 columns/);
  await site.named("cell", "Blender").waitFor();
  await site.inspect("loaded");
  await site.press("What is the total revenue by region?");
  assert.equal(await site.page.locator(".figure").innerText(), String(readFileSync(SALES, "utf8").trim().split("\n").length - 1));
  assert.doesNotMatch(site.model.bodies.join(), /Blender|North/);

  await site.page.goto(await site.restart());
  await site.named("heading", "sales.csv").waitFor();
  await site.press("Remove sales.csv");
  await site.press("Remove");
  await site.sees("Bring your data");
  assert.doesNotMatch(site.stored(), /Blender/);
});

test("a file that cannot be read is refused by its name, and the one that it would replace stays", async (t) => {
  const site = await open(t, [SALES]);
  await site.page.locator("input[type=file]").setInputFiles(site.write("staff.json", '[{"name":"<img src=x onerror=alert(1)>"}]'));
  await site.named("cell", "<img src=x onerror=alert(1)>").waitFor();
  await drop(site.page, "staff.json", "{ broken");
  await site.press("Replace");
  await site.sees(/staff.json was not loaded.*staff.json/);
  await drop(site.page, "sales.tsv", "a\tb\n1\t2\n");
  await site.sees(/sales.tsv was not loaded. It has a table named sales, and so has sales.csv/);
  await site.page.reload();
  await site.named("cell", "<img src=x onerror=alert(1)>").waitFor();
  assert.equal(await site.page.locator("main img").count(), 0);
});

test("a column's description and its revealed values reach the model, and no others", async (t) => {
  const site = await open(t, [ACCOUNTS], { scripts: { Count: "return (await api.accounts()).length;" } });
  await site.go("Data");
  await site.press("Describe revenue");
  await site.page.getByLabel("What it holds").fill("In euros, after tax");
  await site.press("Save");
  await site.named("cell", /In euros, after tax/).waitFor();
  assert.match(readFileSync(join(site.folder, "standin.toml"), "utf8"), /accounts\.revenue.*In euros/);
  await site.press("Reveal country");
  await site.sees("DE", site.page.getByRole("dialog"));
  await site.inspect("reveal");
  await site.press("Reveal");
  await site.named("button", "Hide country").waitFor();
  await site.inspect("data");

  const sent = async () => {
    await site.go("New conversation");
    await site.sees("What would you like to know?");
    await site.ask("Count");
    await site.page.locator(".figure").waitFor();
    return site.model.bodies.at(-1);
  };
  await site.page.goto(await site.restart());
  assert.match(await sent(), /In euros, after tax/);
  assert.match(site.model.bodies.at(-1), /\\"de\\"/);
  assert.doesNotMatch(site.model.bodies.at(-1), /Alder/);
  await site.press("What was sent");
  await site.sees(/the values of accounts.country and your descriptions went to/);
  await site.go("Data");
  await site.press("Hide country");
  await site.named("button", "Reveal country").waitFor();
  assert.doesNotMatch(await sent(), /\\"de\\"/);
});

test("the address that the browser is sent to works once", async (t) => {
  const site = await open(t, [SALES]);
  assert.doesNotMatch(site.page.url(), /code|token/);
  const other = await newTab(t);
  await other.page.goto(site.address);
  await other.sees("Sign in to standin");
  await other.inspect("sign-in");
});

test("a file that takes another's place has none of its columns revealed, and outdates its answers", async (t) => {
  const site = await open(t, [], { scripts: { Count: "return (await api.export()).length;" } });
  await site.go("Data");
  await drop(site.page, "export.csv", "name,size\nkettle,1\n");
  await site.press("Reveal name");
  await site.press("Reveal");
  await site.named("button", "Hide name").waitFor();
  await drop(site.page, "export.csv", "name,size\nIlse Quill,1\n");
  await site.press("Replace");
  await site.named("button", "Reveal name").waitFor();
  await drop(site.page, "shop.json", '{"shop":{"town":"Ayr"},"items":[{"sku":"k-1"},{"sku":"k-2"}]}');
  await site.named("cell", "k-2").waitFor();
  await site.page.goto(await site.restart());
  await site.ask("Count");
  await site.page.locator(".figure").waitFor();
  assert.doesNotMatch(site.model.bodies.join(), /Ilse/);

  await drop(site.page, "export.csv", "name,size\na,1\nb,2\n");
  await site.press("Replace");
  await site.sees("A file has been replaced or removed since");
  await site.press("Run again");
  await site.sees(/^2$/, site.card());
});
