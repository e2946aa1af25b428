use serde_json::{Value, json};
use standin::source::Data;
use standin::{ErrorKind, Limits, Live, Mock, Runner, Sandbox, Script};

use super::{Folder, run};

/// Seeded queries, each answered by the table and by plain JavaScript. Returns those that differ.
const COMPARE: &str = r#"
let seed = 1;
const pick = (list: any[]) => list[(seed = (seed * 48271) % 2147483647) % list.length];
const all: any[] = await api.rows({ orderBy: { id: "asc" } });
const tests: any = {
  in: null, ne: (a, b) => a !== b,
  gt: (a, b) => a !== null && a > b, gte: (a, b) => a !== null && a >= b,
  lt: (a, b) => a !== null && a < b, lte: (a, b) => a !== null && a <= b,
};
const extra: any = { size: [2.25, -1], word: ["x' OR '1'='1", "%"], day: ["2024", "2024-02"], id: [2.5] };
const wrong = [];
for (let round = 0; round < 300; round++) {
  const [column, by, way, test] = [pick(Object.keys(extra)), pick(Object.keys(extra)), pick(["asc", "desc"]), pick(Object.keys(tests))];
  const values = [...all.map((row) => row[column]), ...extra[column]];
  const operand = test === "in" ? [pick(values), pick(values)].slice(round % 3) : pick(values.filter((it) => test === "ne" || it !== null));
  const query: any = { where: { [column]: { [test]: operand } }, orderBy: [{ [by]: way }, { id: "asc" }], limit: pick([0, 3, 99, 99]) };
  const order = (a, b) => a[by] === b[by] ? 0 : a[by] === null ? 1 : b[by] === null ? -1 : a[by] < b[by] === (way === "asc") ? -1 : 1;
  const cell = (row, like) => column === "day" && like !== null ? row.day?.slice(0, like.length) ?? null : row[column];
  const passes = (row) => test === "in" ? operand.some((it) => cell(row, it) === it) : tests[test](cell(row, operand), operand);
  const expected = all.filter(passes).sort(order).slice(0, query.limit);
  if (JSON.stringify(await api.rows(query)) !== JSON.stringify(expected)) wrong.push(query);
}
return [all.length, wrong.slice(0, 3)];"#;

pub const VALUES: &str = "(1, 2.5, 'pear', '2024-02-01'), (2, NULL, 'Pear', '2023-12-31'), \
    (3, 10, 'élan', NULL), (4, 2.5, NULL, '2024-02-01'), (5, -3, 'zoo', '2024-10-05'), (6, 0.1, '10', '2024-01-01')";

pub async fn assert_queries_are_right(live: &Live) {
    assert_eq!(run(live, COMPARE).await.0, json!([6, []]));
}

#[tokio::test]
async fn a_query_means_the_same_in_every_format() {
    let folder = Folder::new();
    let table =
        "CREATE TABLE rows (id INTEGER PRIMARY KEY, size REAL, word TEXT COLLATE NOCASE, day DATE)";
    let sqlite =
        folder.sqlite(&format!("{table}; INSERT INTO rows VALUES {VALUES}")).open().await.unwrap();
    assert_queries_are_right(&sqlite).await;
    let csv = VALUES.replace("), (", "\n").replace(['(', ')', '\''], "").replace("NULL", "");
    assert_queries_are_right(
        &folder.data("rows.csv", format!("id,size,word,day\n{csv}")).open().await.unwrap(),
    )
    .await;
    let json = run(&sqlite, "return api.rows();").await.0.to_string();
    assert_queries_are_right(&folder.data("rows.json", json).open().await.unwrap()).await;
}

fn numbers(folder: &Folder) -> Data {
    folder.data(
        "rows.csv",
        format!("n,odd\n{}", (0..20_000).map(|n| format!("{n},{}\n", n % 2)).collect::<String>()),
    )
}

#[tokio::test]
async fn rows_can_be_awaited_iterated_left_early_and_read_again() {
    let folder = Folder::new();
    let code = "const rows = api.rows({ where: { odd: 1 } });
        let sum = 0;
        for await (const row of rows) if (row.n > 5) break;
        for await (const row of rows) sum += row.n;
        const lookups = await Promise.all([...Array(300).keys()].map((n) => api.rows({ where: { n }, limit: 1 })));
        return [sum, (await rows).length, await rows.then((all) => all[0].n), lookups.at(-1)![0].n];";
    let live = numbers(&folder).open().await.unwrap();
    assert_eq!(run(&live, code).await, (json!([100_000_000, 10_000, 1, 299]), String::new()));
    let unawaited = "const pending = api.rows().then((all) => all.length);
        const rows = api.rows({ limit: 3 });
        let keys = '';
        for (const key in rows) keys += key;
        rows.sort((a, b) => b.n - a.n);
        return [keys, rows[0].n, (await rows)[0].n, await pending, { rows: api.rows({ limit: 1 }) }];";
    assert_eq!(
        run(&live, unawaited).await.0,
        json!(["012", 2, 2, 20_000, { "rows": [{ "n": 0, "odd": 0 }] }])
    );
}

#[tokio::test]
async fn a_table_too_large_for_an_array_can_only_be_streamed_on_the_mock_too() {
    let (folder, mut limits) = (Folder::new(), Limits::default());
    limits.memory = 3 << 20;
    let live = numbers(&folder).limits(&limits).open().await.unwrap();
    assert!(live.spec().typescript().contains("AsyncIterable<Row> & Summarizable<Row>;"));
    let mock = Mock::generated(live.spec().clone());
    let error = mock.test(&Script::new("return (await api.rows()).length;")).await.unwrap_err();
    assert!(error.to_string().contains("for await"), "{error}");
    let unbounded =
        Script::new("for await (const row of api.rows({ orderBy: { n: 'desc' } })) return row;");
    assert_eq!(mock.test(&unbounded).await.unwrap_err().kind(), ErrorKind::Argument);

    let runner = Runner::new(live).sandbox(Sandbox::new().limits(limits));
    let code = "let count = 0; for await (const row of api.rows()) count++;
        return [count, await Array.fromAsync(api.rows({ orderBy: { n: 'desc' }, limit: 1 }))];";
    let value: Value = runner.run(&Script::new(code)).await.unwrap().into_value().expose();
    assert_eq!(value, json!([20_000, [{ "n": 19_999, "odd": 1 }]]));
}

#[tokio::test]
async fn the_mock_obeys_a_query_and_finds_what_is_looked_up() {
    let folder = Folder::new();
    let mock = Mock::generated(numbers(&folder).open().await.unwrap().spec().clone());
    let code = "const wanted = 7000 + 77;
        const top = await api.rows({ orderBy: { n: 'desc' }, limit: 2 });
        return [(await api.rows({ where: { n: wanted } })).map((row) => row.n), top.length, top[0].n >= top[1].n];";
    assert_eq!(*mock.test(&Script::new(code)).await.unwrap().value(), json!([[7077], 2, true]));
    for wrong in [
        "{ where: { m: 1 } }",
        "{ where: { n: 'one' } }",
        "{ orderBy: 'n' }",
        "{ where: { n: { like: 1 } } }",
    ] {
        let error =
            mock.test(&Script::new(format!("return api.rows({wrong});"))).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Type, "{wrong}");
    }
}

#[tokio::test]
async fn a_file_whose_columns_move_is_read_by_their_names() {
    let folder = Folder::new();
    let live = folder.data("rows.csv", "a,b\n1,2\n").open().await.unwrap();
    folder.data("rows.csv", "b,a\n1,2\n3,4\n");
    let run = Runner::new(live).run(&Script::new("return api.rows();")).await.unwrap();
    assert_eq!(*run.value().expose(), json!([{ "b": 1, "a": 2 }, { "b": 3, "a": 4 }]));
}
