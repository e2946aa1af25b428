// Big tables, each as a whole process beside its peer's.
import { equal } from "node:assert/strict";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { alone, compare, file, folder, median, row, run, STANDIN } from "./measure.js";

const here = import.meta.dirname;
const SUMMARY = `const groups = await api.sales().summarize({ by: ["region"], count: true, sum: ["price"] });\nreturn groups.length;`;
/** @param {string} table */
const sql = (table) => `SELECT count(*) FROM (SELECT region, count(*) AS n, sum(price) AS total FROM ${table} GROUP BY region) t WHERE n > 0 AND total > 0`;

/** @param {number} n */
const sale = (n) => ({
  id: n,
  day: `2024-0${1 + (n % 9)}-1${n % 10}`,
  region: `region ${n % 20}`,
  product: `product ${n % 499}`,
  customer: `customer ${(n * 7919) % 100_003}`,
  quantity: 1 + (n % 7),
  price: (n % 65_521) / 100,
  paid: n % 3 === 0,
});

/** @param {number} length */
function salesCsv(length) {
  const lines = Array.from({ length }, (_, n) => Object.values(sale(n)).join());
  return file("sales.csv", `${Object.keys(sale(0)).join()}\n${lines.join("\n")}\n`);
}

/** @type {(expected: string, program: string, ...args: string[]) => Promise<number>} */
const timed = (expected, program, ...args) => median(async () => equal((await run(program, args)).trim(), expected));

/**
 * The times of a script when its file is new to the command, and when the command has its shape.
 * @type {(work: string, expected: string, code: string, data: string, peer?: [string, number]) => Promise<void>}
 */
async function firstAndLater(work, expected, code, data, peer) {
  const words = ["run", file("script.ts", code), "--data", data];
  const first = await median(async () => {
    rmSync(join(folder, "tables"), { recursive: true, force: true });
    equal((await run(STANDIN, words)).trim(), expected);
  });
  compare(`${work}: the first command`, first, peer);
  compare(`${work}: later ones`, await timed(expected, STANDIN, ...words), peer);
}

/** The most megabytes that a process holds, on Linux. @param {string[]} words */
async function peak(...words) {
  const measure = "import os, sys; print(os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)[2].ru_maxrss)";
  const [answer, kilobytes] = (await run("python3", ["-c", measure, ...words])).trim().split("\n");
  equal(answer, "20");
  return `${(Number(kilobytes) / 1024).toFixed(0)} MB`;
}

async function document() {
  const data = file("page.json", JSON.stringify({ data: Array.from({ length: 300_000 }, (_, n) => sale(n)) }));
  const regions = "new Set(data.map((sale) => sale.region)).size";
  const ours = await peak(STANDIN, "run", file("script.ts", `const { data } = api.page();\nreturn ${regions};`), "--data", data);
  const theirs = await peak(process.execPath, "-e", `const { data } = require(${JSON.stringify(data)}); console.log(String(${regions}))`);
  row(`peak memory for a document of ${(readFileSync(data).length / 1e6).toFixed(0)} MB`, ours, `plain Node: ${theirs}`, "", "");
}

export async function tables() {
  const csv = salesCsv(1e6);
  const duckdb = await timed("20", process.env.DUCKDB ?? "duckdb", "-noheader", "-list", "-c", sql(`'${csv}'`));
  await firstAndLater("group 1,000,000 rows of CSV with `summarize`", "20", SUMMARY, csv, ["DuckDB", duckdb]);

  const group = "const totals = {};\nfor (const sale of sales) totals[sale.region] = (totals[sale.region] ?? 0) + sale.quantity * sale.price;\n";
  const reader = readFileSync(join(here, "../csv.txt"), "utf8");
  const node = await timed("20", process.execPath, file("group.cjs", `${reader}${group}console.log(Object.keys(totals).length);`), csv);
  await firstAndLater("the same in plain JavaScript", "20", `const sales = await api.sales();\n${group}return Object.keys(totals).length;`, csv, ["plain Node", node]);

  const lookups = "let found = 0;\nfor (let n = 0; n < 1000; n++) found += (await api.sales({ where: { id: n * 293 } })).length;\nreturn found;";
  await firstAndLater("1,000 lookups in 300,000 rows", "1000", lookups, salesCsv(3e5));
  await document();
  await alone("tables");
}

export async function postgres() {
  const url = `${process.env.STANDIN_TEST_POSTGRES}/postgres`;
  const psql = ["-XAt", "-d", url, "-c"];
  await run("psql", [...psql, `CREATE UNLOGGED TABLE sales AS SELECT n AS id, date '2024-01-01' + n % 270 AS day, 'region ' || n % 20 AS region,
    'product ' || n % 499 AS product, 1 + n % 7 AS quantity, (n % 65521 / 100.0)::numeric(8, 2) AS price FROM generate_series(1, 10000000) n`]);
  await run("psql", [...psql, "VACUUM ANALYZE sales"]);
  const theirs = await timed("20", "psql", ...psql, sql("sales"));
  const ours = await timed("20", STANDIN, "run", file("script.ts", SUMMARY), "--data", url);
  compare("group 10,000,000 rows in Postgres with `summarize`", ours, ["psql", theirs]);
}
