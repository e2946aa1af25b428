//! `summarize`, beside the same figures from plain JavaScript.

use serde_json::{Value, json};
use standin::{ErrorKind, Limits, Live, Mock, Runner, Sandbox, Script, Severity};

use super::{Folder, run, sample};

/// Seeded summaries, each by the table, by an array and by a loop. Returns how many had rows, and those that differ.
const COMPARE: &str = r#"
let seed = 7;
const pick = (list: any[]) => list[(seed = (seed * 48271) % 2147483647) % list.length];
const some = (list: any[]) => list.filter(() => pick([true, false, false]));
const columns = ["city", "size", "units", "day", "time", "paid"];
const queries: any[] = [
  {}, {}, { where: { units: { gte: 1 } } }, { where: { city: { in: ["Oslo", null] }, paid: true } }, { where: { id: -1 } },
  { where: { day: "2023" } }, { where: { day: { gt: "2022-02", lte: "2024-01-27" } } }, { where: { time: { ne: "2023-02" } } },
  { where: { time: { in: ["2022-01-27", "2024", null] } } }, { where: { time: { gte: "2023-02-27T23:00:00", lt: "2024" } } },
  { where: { day: { lt: new Date("2023-02-28") } } }, { where: { day: { gte: "2023-01-27T05:00:00Z", lte: "2024-02-27T01:00:00+03:00" } } },
  { where: { time: { gt: "2022-02-27T23:30:00+01:00", lte: new Date("2024-01-28T22:30:00Z") } } }, { where: { city: { means: "OSLO" }, size: { lt: 30 } } },
  { orderBy: { id: "desc" }, limit: 9 }, { where: { city: { means: "bern" } }, orderBy: { id: "asc" }, limit: 4 },
];
const order = (a, b) => a === b ? 0 : a === null ? 1 : b === null ? -1 : a < b ? -1 : 1;
const total = (values) => values.reduce((sum, it) => sum + it, 0);
const figures: any = {
  sum: total,
  mean: (values) => values.length ? total(values) / values.length : null,
  min: (values) => values.toSorted(order)[0] ?? null,
  max: (values) => values.toSorted(order).at(-1) ?? null,
  distinct: (values) => new Set(values).size,
};
function byLoop(rows: any[], options: any) {
  const keysOf = (row) => options.by.map((key) => {
    if (typeof key === "string") return [key, row[key]];
    const [part, column]: any = Object.entries(key)[0];
    const text = row[column]?.slice(0, { year: 4, month: 7, day: 10 }[part]) ?? null;
    return [part, part === "year" && text !== null ? Number(text) : text];
  });
  const groups: any[] = options.by.length ? [...Map.groupBy(rows, (row) => JSON.stringify(keysOf(row)))] : [["[]", rows]];
  const sorted = groups.map(([keys, own]) => [JSON.parse(keys), own])
    .sort(([a], [b]) => a.map((key, at) => order(key[1], b[at][1])).find((it) => it) ?? 0);
  return sorted.map(([keys, own]) => {
    const group: any = { ...Object.fromEntries(keys), count: own.length };
    for (const name in figures) {
      const figure = (column) => [column, figures[name](own.map((row) => row[column]).filter((it) => it !== null))];
      if (options[name].length) group[name] = Object.fromEntries(options[name].map(figure));
    }
    return group;
  });
}
const isSame = (a, b) => typeof a === "number" ? typeof b === "number" && Math.abs(a - b) <= 1e-9 * (1 + Math.abs(a))
  : typeof a !== "object" || a === null || b === null ? a === b
  : String(Object.keys(a)) === String(Object.keys(b)) && Object.keys(a).every((key) => isSame(a[key], b[key]));
const wrong = [];
let filled = 0;
for (let round = 0; round < ROUNDS; round++) {
  const query = queries[round % queries.length];
  const by = some(["city", "units", "paid", { year: pick(["day", "time"]) }, { month: pick(["day", "time"]) }, pick(["day", "time", { day: "time" }])]);
  const options: any = { by, count: true, sum: some(["size", "units"]), mean: some(["size", "units"]), min: some(columns), max: some(columns), distinct: some(columns) };
  const rows: any[] = await api.rows(query);
  const expected = byLoop(rows, options);
  if (rows.length) filled++;
  for (const found of [await api.rows(query).summarize(options), rows.summarize(options)]) {
    if (!isSame(expected, found)) wrong.push({ query, options, expected: expected.slice(0, 3), found: found.slice(0, 3) });
  }
}
return { hadRows: filled > ROUNDS / 2, wrong: wrong.slice(0, 1) };"#;

fn comparison(rounds: usize) -> String {
    COMPARE.replace("ROUNDS", &rounds.to_string())
}

pub async fn assert_summaries_are_right(name: &str, live: &Live, rounds: usize) {
    let (found, _) = run(live, &comparison(rounds)).await;
    assert_eq!(found, json!({ "hadRows": true, "wrong": [] }), "{name}");
}

async fn small_table(folder: &Folder) -> Live {
    folder.data("rows.csv", sample::csv(&sample::rows(200))).open().await.unwrap()
}

#[tokio::test]
async fn a_summary_is_what_a_loop_gives_in_every_format() {
    let folder = Folder::new();
    for (name, data) in sample::in_each_file_format(&folder, &sample::rows(150)) {
        assert_summaries_are_right(name, &data.open().await.unwrap(), 140).await;
    }
}

#[tokio::test]
async fn a_summary_is_what_a_loop_gives_on_the_mock() {
    let folder = Folder::new();
    let spec = small_table(&folder).await.spec().clone();
    // The mock adds rows for a query to find, and keeps them.
    let code = comparison(70).replace(
        "const wrong = [];",
        "for (const it of queries) await api.rows(it);\nconst wrong = [];",
    );
    for seed in 0..3 {
        let test =
            Mock::generated(spec.clone()).seed(seed).test(&Script::new(&code)).await.unwrap();
        assert_eq!(*test.value(), json!({ "hadRows": true, "wrong": [] }));
    }
}

#[tokio::test]
async fn the_parts_of_a_long_file_are_joined_to_one_summary() {
    let folder = Folder::new();
    let rows = sample::rows(14_000);
    // With no room to keep its rows, the file is folded a block at a time.
    let mut limits = Limits::default();
    limits.memory = 1 << 20;
    let code = "return api.rows().summarize({ by: ['city', { year: 'day' }], count: true, sum: ['size'], mean: ['units'], min: ['time'], distinct: ['size'] });";
    let expected =
        run(&folder.data("rows.json", json!(rows).to_string()).open().await.unwrap(), code).await.0;
    assert_eq!(
        expected.as_array().unwrap().iter().map(|it| it["count"].as_u64().unwrap()).sum::<u64>(),
        14_000
    );
    for (name, data) in sample::in_each_file_format(&folder, &rows) {
        let live = data.limits(&limits).open().await.unwrap();
        assert!(live.spec().typescript().contains("AsyncIterable<Row> & Summarizable<Row>"));
        assert!(standin_core::json::similar(&run(&live, code).await.0, &expected), "{name}");
    }
}

#[tokio::test]
async fn a_term_in_a_summary_is_watched_with_the_counts_of_its_rows() {
    let folder = Folder::new();
    let live =
        folder.data("rows.csv", "land,n\nDE,1\nDE,2\nFR,4\nFR,8\nFR,16\n").open().await.unwrap();
    let code = |term: &str| {
        format!(
            "return api.rows({{ where: {{ land: {{ means: '{term}' }} }} }}).summarize({{ sum: ['n'] }});"
        )
    };
    assert_eq!(run(&live, &code("Germany")).await, (json!([{ "sum": { "n": 3 } }]), String::new()));
    let done = Runner::new(live.clone()).run(&Script::new(code("France"))).await.unwrap();
    assert_eq!(done.evidence().expose().terms[0].values[0].1, 3);
    let by_land = Script::new(code("France").replace("sum:", "by: ['land'], sum:"));
    let done = Runner::new(live.clone()).run(&by_land).await.unwrap();
    let evidence = done.evidence().expose();
    assert_eq!((evidence.terms[0].values[0].1, evidence.reads[0].rows), (3, 5));
    let (value, warnings) = run(&live, &code("Atlantis")).await;
    assert_eq!(value, json!([{ "sum": { "n": 0 } }]));
    assert!(warnings.contains("Atlantis") && warnings.contains("\"FR\" (3)"), "{warnings}");
    let (_, warnings) =
        run(&live, "return api.rows({ where: { land: 'Spain' } }).summarize({ count: true });")
            .await;
    assert!(warnings.contains("Spain"), "{warnings}");
}

#[tokio::test]
async fn a_summary_is_of_the_rows_that_a_hook_lets_through() {
    let folder = Folder::new();
    let data = folder.sqlite("CREATE TABLE rows (name TEXT, pay INT); INSERT INTO rows VALUES ('Ada', 5), ('Bo', 7), ('Cy', 1)");
    let live = data.open().await.unwrap().after_call(|_, rows| {
        let rows = rows.as_array_mut().unwrap();
        rows.retain(|row| row["name"] != "Bo");
        rows.iter_mut().for_each(|row| row["name"] = "hidden".into());
        Ok(())
    });
    let (found, _) =
        run(&live, "return api.rows().summarize({ by: ['name'], max: ['pay'] });").await;
    assert_eq!(found, json!([{ "name": "hidden", "max": { "pay": 5 } }]));
    assert_eq!(run(&live, "return api.rows().map((row) => row.pay);").await.0, json!([5, 1]));
}

#[tokio::test]
async fn cells_that_do_not_fit_a_figure_are_an_error_and_never_left_out() {
    let folder = Folder::new();
    let sqlite = folder.sqlite("CREATE TABLE rows (n, day TEXT); INSERT INTO rows VALUES (1, '2024-01-15'), ('two', '15.1.2024')");
    let lines = folder.data(
        "rows.jsonl",
        "{\"n\":1,\"day\":\"2024-01-15\"}\n{\"n\":\"two\",\"day\":\"15.1.2024\"}",
    );
    for data in [sqlite, lines] {
        let runner = Runner::new(data.open().await.unwrap());
        for rows in ["api.rows()", "(await api.rows())"] {
            for (options, words) in
                [("{ sum: ['n'] }", "needs numbers"), ("{ by: [{ year: 'day' }] }", "needs dates")]
            {
                let error = runner
                    .run(&Script::new(format!("return {rows}.summarize({options});")))
                    .await
                    .unwrap_err();
                assert_eq!(error.kind(), ErrorKind::Value);
                assert!(error.message().expose().contains(words), "{}", error.message().expose());
            }
        }
    }
}

#[tokio::test]
async fn the_checker_knows_the_options_and_the_groups() {
    let folder = Folder::new();
    let live = small_table(&folder).await;
    let errors = async |code: &str| {
        let found = Sandbox::new().check(live.spec(), code).await;
        found
            .iter()
            .filter(|it| it.severity == Severity::Error)
            .map(|it| it.message.clone())
            .collect::<String>()
    };
    let group = "(await api.rows().summarize({ by: ['city', { year: 'day' }], count: true, sum: ['size'], max: 'time' }))[0]";
    assert_eq!(errors(&format!("const it = {group}; return [it.city?.length, it.year?.toFixed(), it.count + it.sum.size, it.max.time?.trim()];")).await, "");
    assert_eq!(errors("const by = ['city', 'paid'].slice(1); return api.rows().summarize({ by, count: true })[0].paid;").await, "");
    assert_eq!(
        errors(
            "const by: string = 'city'; return api.rows().summarize({ by: [by.trim()] })[0].city;"
        )
        .await,
        ""
    );
    for (code, words) in [
        (format!("{group}.size"), "has no field `size`"),
        (format!("{group}.sum.units"), "has no field `units`"),
        (format!("{group}.sum.size.trim()"), "it is a number already"),
        ("api.rows().summarize({ by: ['citi'] })".into(), "did you mean `city`"),
        ("api.rows().summarize({ sum: ['city'] })".into(), "needs numbers"),
        ("api.rows().summarize({ by: [{ month: 'size' }] })".into(), "needs dates"),
        ("api.rows().summarize({ by: [{ week: 'day' }] })".into(), "`year`, `month` or `day`"),
        ("api.rows().summarize({ avg: ['size'] })".into(), "no option `avg`"),
        ("api.rows().summarize({ count: ['city'] })".into(), "`distinct` counts"),
        ("api.rows().summarize()".into(), "needs an object"),
        ("api.rows().summarize({ count: true }).then((it) => it)".into(), "no promise"),
        ("api.rows().summarize({ by: 'city', count: false })[0].count".into(), "no field `count`"),
        (
            "[{ price: new Decimal(1) }].summarize({ max: ['price'] })".into(),
            "compute with `Decimal`",
        ),
    ] {
        let found = errors(&format!("return {code};")).await;
        assert!(found.contains(words), "{code}: {found}");
    }
}

#[tokio::test]
async fn options_that_the_checker_cannot_see_are_refused_when_they_are_used() {
    let folder = Folder::new();
    let runner = Runner::new(small_table(&folder).await);
    for rows in ["api.rows()", "(await api.rows())"] {
        for (options, words) in [
            (json!({ "by": [{ "year": "day" }, { "year": "time" }] }), "two fields named `year`"),
            (json!({ "where": {} }), "no option `where`"),
            (json!({}), "needs an object"),
            (Value::Null, "needs an object"),
        ] {
            let code = format!("return {rows}.summarize(JSON.parse('{options}'));");
            let error = runner.run(&Script::new(code)).await.unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Argument);
            assert!(error.message().expose().contains(words), "{}", error.message().expose());
        }
    }
}

#[tokio::test]
async fn a_column_that_a_table_lacks_is_an_error_and_one_that_an_array_lacks_a_warning() {
    let folder = Folder::new();
    let live = small_table(&folder).await;
    let options = "JSON.parse('{\"sum\":\"sizes\"}')";
    let code = format!("return api.rows().summarize({options});");
    let error = Runner::new(live.clone()).run(&Script::new(code)).await.unwrap_err();
    assert!(error.message().expose().contains("did you mean `size`"));
    let (_, warnings) =
        run(&live, &format!("return (await api.rows()).summarize({options});")).await;
    assert!(warnings.contains("did you mean `size`"), "{warnings}");
}

#[tokio::test]
async fn in_an_array_a_date_is_in_its_local_month_and_a_decimal_is_never_compared_as_text() {
    let folder = Folder::new();
    let runner = Runner::new(small_table(&folder).await)
        .sandbox(Sandbox::new().timezone("Europe/Berlin").unwrap());
    let dates =
        Script::new("return [{ at: new Date(2024, 1, 1) }].summarize({ by: [{ month: 'at' }] });");
    assert_eq!(
        *runner.run(&dates).await.unwrap().value().expose(),
        json!([{ "month": "2024-02" }])
    );
    let decimals = Script::new(
        "return ([99, 100].map((it) => ({ price: new Decimal(it) })) as any).summarize({ max: ['price'] });",
    );
    assert!(runner.run(&decimals).await.unwrap_err().message().expose().contains("`Decimal`"));
}

#[tokio::test]
async fn the_last_rows_of_a_large_sqlite_table_may_have_other_forms_of_time() {
    let folder = Folder::new();
    let mut limits = Limits::default();
    limits.memory = 1 << 20;
    let data = folder.sqlite(
        "CREATE TABLE rows (at TEXT);
        WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c LIMIT 9000) INSERT INTO rows SELECT '2024-01-01T10:00:00' FROM c;
        INSERT INTO rows VALUES ('2024-06-01T23:00:00-05:00'), ('2024-06-02T01:00:00Z'), ('2024-06-?')",
    );
    let code =
        "return api.rows({ where: { at: '2024-06' } }).summarize({ count: true, max: ['at'] });";
    let (found, _) = run(&data.limits(&limits).open().await.unwrap(), code).await;
    assert_eq!(found, json!([{ "count": 2, "max": { "at": "2024-06-01T23:00:00-05:00" } }]));
}

#[tokio::test]
async fn groups_that_would_fill_the_hosts_memory_are_refused() {
    let folder = Folder::new();
    let sql = "CREATE TABLE rows (id INT, text TEXT);
        WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c LIMIT 800) INSERT INTO rows SELECT n, n || hex(zeroblob(25000)) FROM c";
    let mut limits = Limits::default();
    limits.memory = 8 << 20;
    let runner = Runner::new(folder.sqlite(sql).limits(&limits).open().await.unwrap())
        .sandbox(Sandbox::new().limits(limits));
    // With a limit, the rows are folded.
    for query in ["{}", "{ limit: 900 }"] {
        let code = format!("return api.rows({query}).summarize({{ by: ['text'] }}).length;");
        let error = runner.run(&Script::new(code)).await.unwrap_err();
        assert!(
            error.message().expose().contains("`summarize` needs more than 64 MB"),
            "{}",
            error.message().expose()
        );
    }
}

#[tokio::test]
async fn one_item_of_by_may_have_several_parts_of_a_date() {
    let folder = Folder::new();
    let live = folder.data("rows.csv", "day,size\n15.01.2024,1\n").open().await.unwrap();
    let (found, _) =
        run(&live, "return api.rows().summarize({ by: [{ year: 'day', month: 'day' }] });").await;
    assert_eq!(found, json!([{ "year": 2024, "month": "2024-01" }]));
}
