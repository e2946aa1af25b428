import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ACCOUNTS, SALES, open, until } from "./harness.js";

const MONTHS = "return Array.from({ length: 48 }, (_, n) => ({ month: `${2021 + Math.floor(n / 12)}-${String((n % 12) + 1).padStart(2, '0')}`, revenue: 900 + 9.5 * n + (n % 12) * 21 }));";
const grouped = (key, fields) => `Object.values(Object.groupBy(await api.sales(), (it) => ${key})).map((all) => ({ ${fields} }))`;
const sum = (column) => `${column}: all!.reduce((sum, it) => sum + it.${column}, 0)`;
const REGIONS = grouped("it.region", `region: all![0].region, ${sum("revenue")}`);

const drawn = async (site) => decodeURIComponent(await site.card().locator("img").getAttribute("src")).replace("data:image/svg+xml,", "");

test("each kind of answer looks like what it is, and data and the model's words stay text", async (t) => {
  const scripts = {
    "A number": "return 4426.000000000008;",
    "A sentence": "return 'The <b>best</b> month was <script>alert(1)</script> March, by far.';",
    "No rows": "return (await api.sales()).filter((it) => it.units < 0);",
    "In words": { words: "Which <b>year</b> **do** you mean?" },
    "A report": `return { totalRevenue: 0.1 + 0.2, year: 2025, byRegion: ${REGIONS}, odd: [{ '<i>a</i>': ['=1+1', 2], b: { c: null } }] };`,
  };
  const site = await open(t, [SALES], { scripts });
  await site.ask("A number");
  assert.equal(await site.card().locator(".figure").innerText(), "4,426");
  assert.equal(await site.page.getByLabel("Script").count(), 0);
  await site.ask("A sentence");
  await site.sees("The <b>best</b> month was <script>alert(1)</script> March, by far.");
  await site.ask("No rows");
  await site.sees("No rows.", site.card());
  await site.inspect("kinds");
  await site.ask("In words");
  await site.sees("Which <b>year</b> do you mean?");
  assert.equal(await site.card().locator("strong").innerText(), "do");
  await site.ask("A report");
  await site.named("heading", "By region").waitFor();
  assert.deepEqual(await site.card().locator("dt, dd").allInnerTexts(), ["Total revenue", "0.30", "Year", "2025"]);
  assert.equal(await site.card().locator("table").count(), 2);
  assert.doesNotMatch(await site.card().innerText(), /[{}[\]"]/);
  assert.equal(await site.page.locator("main :is(b, i, script, img:not([src^='data:']))").count(), 0);
  await site.inspect("report");
  assert.equal(String(await site.download("Download CSV")), "\ufeff<i>a</i>,b.c\r\n\"'=1+1, 2\",\r\n");
  const book = site.write("answer.xlsx", await site.download("Download all as Excel"));
  const read = await site.command("run", site.write("read.ts", "return (await api.byRegion()).length"), "--data", book);
  assert.equal(read.value, 4);
});

test("42,000 rows are counted, searched, sorted and paged with 25 in the page", async (t) => {
  const scripts = { All: "return Array.from({ length: 42000 }, (_, n) => ({ zip: String(n).padStart(5, '0'), city: `Town ${n} ${'x'.repeat(90)}`, people: n * 3 }));" };
  const site = await open(t, [SALES], { scripts });
  await site.ask("All");
  await site.sees("1–25 of 42,000 rows");
  assert.equal(await site.card().locator("tbody tr").count(), 25);
  await site.press("Last");
  await site.sees("41,976–42,000 of 42,000 rows");
  await site.press("people");
  await site.sees("1–25 of 42,000 rows");
  await site.press("people");
  await site.named("cell", "125,997").waitFor();
  await site.inspect("long");
  await site.page.getByLabel("Search the rows").fill("TOWN 00417");
  await site.sees("1 matching row");
  assert.equal(String(await site.download("Download CSV")).split("\r\n").length, 42002);
});

test("months are a line, a year is no measure, columns can be chosen, and the command saves the same chart", async (t) => {
  const scripts = {
    Months: MONTHS,
    Years: "return [2021, 2022, 2023, 2024].map((year) => ({ count: year % 7, year }));",
    Groups: `return ${grouped("it.region + it.product", `region: all![0].region, product: all![0].product, ${sum("revenue")}, ${sum("units")}`)};`,
  };
  const site = await open(t, [SALES], { scripts });
  await site.ask("Months");
  await site.named("img", /^Line chart of revenue by month, 48 points/).waitFor();
  await site.inspect("months");
  await site.unfold("Change or download the chart");
  const saved = await site.download("Download the chart");
  await site.command("run", site.write("months.ts", MONTHS), "--data", SALES, "--save", "chart.svg");
  assert.equal(readFileSync(join(site.folder, "chart.svg"), "utf8"), String(saved));

  await site.ask("Years");
  await site.named("img", /of count by year/).waitFor();
  await site.ask("Groups");
  await site.named("img", /^Bar chart of revenue by/).waitFor();
  await until(async () => /Kettle[^]*North|North[^]*Kettle/.test(await drawn(site)));
  await site.unfold("Change or download the chart");
  await site.inspect("groups");
  await site.named("combobox", "By").selectOption("units");
  await site.named("combobox", "Kind").selectOption("Scatter");
  await site.named("img", /^Scatter.* of revenue (by|against) units/).waitFor();
});

test("the privacy pane says what went, has the exact bytes, and marks what was hidden", async (t) => {
  const site = await open(t, [ACCOUNTS], { scripts: { Does: "return (await api.accounts())[0]?.account ?? 'none';" } });
  await site.unfold("Options");
  await site.page.getByLabel("Keep from the model").fill("Tomasz Quill");
  await site.ask("Does Tomasz Quill or ines@mail.example own one?");
  await site.sees("Alder Works");
  await site.press("What was sent");
  await site.sees(/^Your question and the names and types of 6 columns went to 127.0.0.1\S*\. Your rows and the answer stayed here\.$/);
  assert.deepEqual(await site.card().locator("h2 mark").allInnerTexts(), ["Tomasz Quill", "ines@mail.example"]);
  await site.sees(/Hidden_\d_Email/);
  await site.inspect("privacy");
  await site.unfold("The exact bytes");
  assert.equal(await site.named("group", "Request 1").textContent(), site.model.bodies[0]);
  assert.doesNotMatch(site.model.bodies[0], /Tomasz|ines@/);
});

test("an unmatched term is a question, and its answer updates the result with no model", async (t) => {
  const site = await open(t, [ACCOUNTS], { scripts: { active: "return (await api.accounts()).filter((it) => means(it.status, 'active')).length;" } });
  await site.ask("How many are active?");
  await site.sees("Which value means “active”?");
  assert.equal(await site.card().locator(".figure").innerText(), "0");
  assert.equal(await site.card().locator(".warning").count(), 0);
  await site.inspect("term");
  const asked = site.model.bodies.length;
  await site.press(/^A \(\d+\)$/);
  const active = readFileSync(ACCOUNTS, "utf8").split(",A,").length - 1;
  await until(async () => (await site.card().locator(".figure").allInnerTexts())[0] === String(active));
  assert.equal(await site.page.locator(".term").count(), 0);
  assert.equal(site.model.bodies.length, asked);
  assert.match(readFileSync(join(site.folder, "standin.glossary.toml"), "utf8"), /active = \["A"\]/);
});

test("totals by group lead with a chart, and a sum has no noise", async (t) => {
  const scripts = { "in all": "return (await api.sales()).reduce((sum, it) => sum + it.revenue, 0);", "each region": `return ${REGIONS}.sort((a, b) => b.revenue - a.revenue);` };
  const site = await open(t, [SALES], { scripts });
  await site.ask("What is the revenue of each region?");
  await site.named("img", /^Bar chart of revenue by region/).waitFor();
  await site.inspect("readme", 960);
  await site.ask("How much did we sell in all?");
  const rows = readFileSync(SALES, "utf8").trim().split("\n").slice(1);
  const cents = rows.reduce((sum, row) => sum + Math.round(100 * row.split(",")[5]), 0);
  assert.equal(await site.card().locator(".figure").innerText(), (cents / 100).toLocaleString("en-US", { minimumFractionDigits: 2 }));
});
