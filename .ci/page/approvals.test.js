import assert from "node:assert/strict";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { newTab, open, until, workplace } from "./harness.js";

const PAY = `for (const [to, amount] of [["ann", 1200.1], ["<b>bo</b>", 0.2], ["cy", 300]] as [string, number][]) await api.pay({ body: { to, amount } });`;
const withBank = (t, args = []) => open(t, args, { scripts: { Pay: PAY }, hasBank: true });

async function oneByOne(site) {
  await site.unfold("Options");
  await site.page.getByLabel("Approve writes one by one").press("Space");
}

test("writes wait as one table with a count and a total, under a badge, and can be undone", async (t) => {
  const site = await withBank(t);
  await site.ask("Pay them");
  await site.sees("3 writes wait for your approval");
  await site.sees("Total amount: 1,500.3");
  await site.named("cell", "<b>bo</b>").waitFor();
  assert.doesNotMatch(await site.card().innerText(), /[{}"]/);
  await site.named("link", "Runs 1 waiting").waitFor();
  await site.inspect("approval");
  assert.deepEqual(site.bank.paid, []);
  await site.press("Approve 3 writes");
  await site.sees("3 of 3 writes were made");
  assert.deepEqual(site.bank.paid, ["ann", "<b>bo</b>", "cy"]);
  await site.named("link", "Runs").waitFor();

  await site.press("Undo its writes");
  await site.named("heading", "Undo: Pay them").waitFor();
  await site.press("Approve 3 writes");
  await until(() => site.bank.cancelled.length === 3);
  await site.go("Runs");
  await site.named("link", /^Pay them Asked by robin.* Undone$/).press("Enter");
  await site.sees("3 of them were undone");
  assert.equal(await site.page.getByRole("cell", { name: /^undone; approved by robin/ }).count(), 3);
});

test("a double click, a burst of clicks and a held key each approve one payment", async (t) => {
  const site = await withBank(t);
  await oneByOne(site);
  await site.ask("Pay them");
  const approve = site.named("button", "Approve 1 write");
  await approve.dblclick({ delay: 150 });
  await site.named("cell", "<b>bo</b>").waitFor();
  await until(() => approve.isEnabled());
  await approve.click({ clickCount: 1, trial: true });
  // A slow second click of the same gesture finds the next button armed.
  await approve.evaluate((it) => it.dispatchEvent(new MouseEvent("click", { detail: 2 })));
  await site.sees("1 write made so far");
  assert.deepEqual(site.bank.paid, ["ann"]);

  await approve.focus();
  for (let presses = 0; presses < 40; presses++) await site.page.keyboard.down("Enter").then(() => site.page.waitForTimeout(50));
  await site.page.keyboard.up("Enter");
  await site.named("cell", "cy").waitFor();
  assert.deepEqual(site.bank.paid, ["ann", "<b>bo</b>"]);
  await site.press("Deny");
  await site.sees("2 of at least 3 writes were made");
  await site.go("Runs");
  await site.named("link", /^Pay them .* Denied$/).waitFor();
  await site.inspect("runs");
});

test("after an edit the old writes cannot be approved, and running it ends their run", async (t) => {
  const site = await withBank(t);
  await site.ask("Pay them");
  await until(() => site.named("button", "Approve 3 writes").isEnabled());
  await site.press("Script");
  await site.page.getByLabel("Script").fill(PAY.replace("300", "3"));
  await site.sees("You have changed the script");
  assert.ok(await site.named("button", "Approve 3 writes").isDisabled());
  await site.press("Run this script");
  await site.sees("Total amount: 1,203.3");
  const { runs } = await site.command("runs");
  assert.deepEqual(runs.map((it) => [it.status, it.denied]), [["planned", false], ["failed", true]]);
});

test("a card follows a run that is approved elsewhere, where a dropped file that it does not use is not needed", async (t) => {
  const site = await withBank(t);
  await site.ask("Pay them");
  await site.sees("3 writes wait");
  await site.command("approve", (await site.command("runs")).runs[0].id);
  await site.sees("3 of 3 writes were made");
  assert.equal(await site.page.getByRole("button", { name: /^Approve/ }).count(), 0);

  await site.go("Data");
  await site.page.locator("input[type=file]").setInputFiles(site.write("a.csv", "name,size\nx,1\n"));
  await site.sees("a.csv is loaded");
  await site.page.goBack();
  await site.ask("Pay again");
  await site.sees("3 writes wait");
  await site.command("approve", (await site.command("runs")).runs[0].id);
  assert.equal(site.bank.paid.length, 6);
});

test("a run that stopped half-way says how far it came, and running it again takes two warnings", async (t) => {
  const site = await withBank(t);
  site.bank.refuses = ({ amount }) => amount === 0.2 && 422;
  await site.ask("Pay them");
  await site.press("Approve 3 writes");
  await site.sees("It stopped half-way: 1 of 3 writes was made");
  await site.sees("Not made: 2 writes");
  await site.inspect("half-way");
  await site.press("Ask again");
  await site.sees("Last time, 1 of 3 writes was made");
  await site.page.keyboard.press("Enter");
  await site.sees("It stopped half-way");
  await site.press("Ask again");
  await site.press("Run it again");
  await site.press("Deny");
  await site.sees("This run changed nothing");
  await site.page.reload();
  await site.sees("An earlier run of this question made writes");

  // Another conversation knows nothing of the first, but its writes are the same.
  await site.go("New conversation");
  await site.sees("What would you like to know?");
  await site.ask("Pay them, please");
  await site.sees(/1 of these writes repeats what an earlier run made/);
  await site.named("row", "1 ann 1200.1 made before").waitFor();
  await site.page.waitForTimeout(1500);
  assert.ok(await site.named("button", "Approve 3 writes").isDisabled());
  await site.inspect("repeat");
  assert.deepEqual(site.bank.paid, ["ann"]);
  await site.page.getByLabel("Make those a second time").press("Space");
  await site.press("Approve 3 writes");
  await until(() => site.bank.paid.length === 2);
});

test("Stop lets the write under way finish, sends no other, and the run can be carried on", async (t) => {
  const site = await withBank(t);
  let release;
  site.bank.hold = ({ to }) => to === "ann" && new Promise((go) => (release = go));
  await site.ask("Pay them");
  await site.press("Approve 3 writes");
  await until(() => release);
  await site.press("Stop");
  await site.sees("Stopping");
  release();
  await site.sees("1 of 3 writes was made");
  await site.sees("Not made: 2 writes");
  assert.deepEqual(site.bank.paid, ["ann"]);
  await site.press("Carry on");
  await site.sees("3 of 3 writes were made");
  assert.deepEqual(site.bank.paid, ["ann", "<b>bo</b>", "cy"]);
});

test("a write with no answer is put to the user, and is not sent again", async (t) => {
  const site = await withBank(t);
  site.bank.refuses = ({ to }) => to === "ann" && 500;
  await site.ask("Pay them");
  await site.press("Approve 3 writes");
  await site.sees("Did this write happen?");
  await site.inspect("unknown");
  await site.press("It happened");
  await site.press("Carry on");
  await site.sees("3 of 3 writes were made");
  assert.deepEqual(site.bank.paid, ["<b>bo</b>", "cy"]);
});

test("a file write shows its path, its size and its first lines", async (t) => {
  const code = "await api.files.write('notes/report.md', Array.from({ length: 30 }, (_, n) => `line ${n + 1}`).join('\\n'));";
  const place = await workplace(t, { scripts: { Write: code } });
  mkdirSync(join(place.folder, "out"));
  place.write("standin.toml", '[[source]]\nfiles = "out"\n');
  place.spawn("open", "--listen", "127.0.0.1:0");
  const tab = await newTab(t);
  await tab.page.goto(await place.opened());
  await tab.ask("Write it");
  await tab.named("cell", "notes/report.md").waitFor();
  await tab.sees("230 bytes, 30 lines");
  assert.match(await tab.card().innerText(), /line 5\n(?!line 6)/);
  await tab.inspect("file");
  await tab.press("Show all");
  assert.match(await tab.card().innerText(), /line 30/);
});

test("a question that a crash cut off after a write still knows its run, and is not repeated unwarned", async (t) => {
  const site = await open(t, ["--yes"], { scripts: { Pay: PAY, Other: "return 7;" }, hasBank: true });
  let isHeld = false;
  site.bank.hold = ({ to }) => to === "cy" && (isHeld = true) && new Promise(() => {});
  await site.ask("Pay them");
  await until(() => isHeld);
  await site.page.goto(await site.restart());
  await site.go("Pay them");
  await site.sees("It is not known whether a write happened");
  await site.ask("Other");
  await site.sees("7", site.card());
  await site.page.reload();
  await site.press("It did not happen");
  await site.sees("2 of at least 3 writes were made");
  await site.press("Ask again");
  await site.sees("Run it a second time?");
  assert.equal(site.bank.paid.length, 2);
});

test("a function that is run twice leaves one plan, and saved from its run it keeps hidden text from the model", async (t) => {
  const site = await open(t, [], { scripts: { Pay: "await api.pay({ body: { to: 'Hidden_1_Text', amount: 1 } });", Other: "return 7;" }, hasBank: true });
  await site.unfold("Options");
  await site.page.getByLabel("Keep from the model").fill("Ilse Quill");
  await site.ask("Pay Ilse Quill");
  await site.press("Deny");
  await site.press("Details");
  await site.named("link", "Open its run").press("Enter");
  await site.unfold("Script");
  await site.press("Save as function");
  await site.named("textbox", /^Name/).fill("bonus");
  await site.press("Save");
  await site.sees("Saved as bonus");
  await site.go("Functions");
  for (const count of [2, 3]) {
    await site.press("Run bonus");
    await until(async () => (await site.command("runs")).runs.length === count);
    await site.named("cell", "Ilse Quill").waitFor();
  }
  assert.deepEqual((await site.command("runs")).runs.map((it) => it.status), ["planned", "failed", "failed"]);
  await site.go("New conversation");
  await site.sees("What would you like to know?");
  await site.ask("Other");
  await site.sees("7", site.card());
  assert.match(site.model.bodies.at(-1), /bonus/);
  assert.doesNotMatch(site.model.bodies.join(), /Ilse/);
});
