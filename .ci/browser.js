// The page in Chromium. Usage: node browser.js URL TOKEN. Screenshots go to the folder that SCREENSHOTS names.
import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { chromium } from "playwright-core";

const [url, token] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium", args: ["--no-proxy-server"] });
try {
  const page = await browser.newPage({ viewport: { width: 1280, height: 760 } });
  /** @type {string[]} */
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("dialog", (dialog) => faults.push(dialog.message()));
  page.on("request", (request) => request.url().startsWith(url) || faults.push(request.url()));
  /** @type {(name: string) => Promise<unknown>} */
  const shoot = async (name) => process.env.SCREENSHOTS && page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}.png` });
  /** @type {(name: string) => Promise<void>} */
  const press = (name) => page.getByRole("button", { name, exact: true }).last().press("Enter");
  /** @type {(text: string) => Promise<void>} */
  const ask = async (text) => {
    await page.getByLabel("Your request").fill(text);
    await page.keyboard.press("Enter");
  };

  await page.goto(url);
  await page.getByLabel("The server's token").fill(token);
  await press("Open");
  await ask("What is the revenue of each region?");
  await press("revenue");
  await press("revenue");
  const revenues = (await page.locator("td.number").allTextContents()).map(Number);
  assert.equal(revenues.length, 4);
  assert.deepEqual(revenues, revenues.toSorted((a, b) => b - a));
  assert.doesNotMatch(await page.locator(".sent").innerText(), /North/);
  assert.match(await page.locator(".kept").innerText(), /an estimate[^]*North/);
  await shoot("table");
  const [download] = await Promise.all([page.waitForEvent("download"), press("Download CSV")]);
  assert.match(await readFile(await download.path(), "utf8"), /^\ufeff"region","revenue"\r\n"/);
  await press("Chart");
  assert.equal(await page.locator(".bar").count(), 4);
  await page.getByLabel("Name of the function").fill("byRegion");
  await press("Save as function");
  await page.getByText("Saved.").waitFor();

  await ask("Pay the bonus");
  await page.getByText("It waits to make 1 call(s)").waitFor();
  await page.emulateMedia({ colorScheme: "dark" });
  await shoot("approval");
  await press("Approve");
  await page.getByRole("cell", { name: "r-1" }).waitFor();
  await page.getByLabel("Script").last().fill("return [{ '<b>a</b>': '<img src=x onerror=alert(1)>', n: (await api.byRegion()).length }];");
  await press("Run again");
  await page.getByRole("cell", { name: "<img src=x" }).waitFor();
  assert.equal(await page.locator("img, b").count(), 0);

  await page.setViewportSize({ width: 375, height: 700 });
  assert.ok(await page.evaluate("document.documentElement.scrollWidth <= 375"));
  await shoot("narrow");
  await press("Runs");
  await page.getByText(/^ok · Pay the bonus/).press("Enter");
  await page.getByText("approved by").waitFor();
  await shoot("runs");
  await press("Functions");
  await page.getByRole("heading", { name: "byRegion" }).waitFor();
  await press("Sources");
  await page.getByText("1 call(s), of which 0 failed").waitFor();
  assert.deepEqual(faults, []);
} finally {
  await browser.close();
}
