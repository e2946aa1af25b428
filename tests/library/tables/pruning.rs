//! A script is given only the columns that it can read, and never finds that out.

use serde_json::{Value, json};
use standin::{Live, Mock, Runner, Sandbox, Script};

use super::{Folder, sample};

/// Through this a script could reach anything, so it gets whole rows.
const WHOLE: &str = "void globalThis;\n";

/// Each turns the list `it` into another list of rows.
const STEPS: &[&str] = &[
    "it.filter((row) => row.units > 0)",
    "it.filter(Boolean).slice(1, 30)",
    "it.toSorted((a, b) => (a.size ?? 0) - (b.size ?? 0))",
    "it.map((row) => ({ ...row, extra: row.time }))",
    "it.map(({ paid, ...rest }) => rest)",
    "it.map((row) => ({ row })).map(({ row }) => row)",
    "it.map((row) => [row.day, row]).map((pair) => pair[1])",
    "it.map((row) => [row, 1].reverse()).map(([, row]) => row)",
    "it.flatMap((row) => (row.paid ? [row, row] : row))",
    "[it.slice(0, 4), it.slice(9)].flat()",
    "[].concat(it, it[0] ?? [])",
    "[...new Set(it)]",
    "[...new Map(it.map((row) => [row.city, row])).values()]",
    "[...new Map(it.map((row) => [row, row.id])).keys()]",
    "Array.from(new Map(it.map((row) => [row.id, row])), ([, row]) => row)",
    "Object.values(Object.groupBy(it, (row) => String(row.day))).map((rows) => rows[0])",
    "Object.entries(Object.fromEntries(it.map((row) => [row.city, row]))).map((it) => it[1])",
    "[...Map.groupBy(it, (row) => row.units)].flatMap(([, rows]) => rows.slice(0, 2))",
    "it.reduce((all, row) => (all.push(row), all), [])",
    "(() => { const all = [], same = all; it.forEach((row) => same.unshift(row)); return all; })()",
    "(() => { const by = {}; for (const row of it) (by[row.paid] ??= []).push(row); return by.true ?? []; })()",
    "(() => { const all = []; new Set(it).forEach((_, row) => all.push(row)); return all; })()",
    "(() => { const all = []; it.forEach((_, at, list) => all.push(list[at])); return all; })()",
    "(() => { const all = []; for (const [at, row] of it.entries()) all[at] = row; return all; })()",
    "(() => { const [first, ...others] = it; return first ? [...others, first] : []; })()",
    "it.map((row) => { try { throw row; } catch (caught) { return caught; } })",
    "it.map(function (row) { return arguments[0]; })",
    "it.map((row) => ({ get: () => row }).get())",
    "it.map((row) => ((...all) => all[0])(row))",
    "it.map((row) => ((_, own = row) => own)(1))",
    "it.map((row) => row.id && row).map((row) => null ?? row)",
    "await Promise.all(it.map(async (row) => row))",
    "await Promise.resolve(it).then((rows) => rows)",
    "Array.from(it.filter((row) => row.id), undefined)",
    "await Promise.resolve(it.filter((row) => row.id)).then(undefined)",
    "it.map((row) => Object.values(row.id ? { length: row } : [])[0])",
    "structuredClone(it)",
    "it.with(0, it.at(-1))",
];

/// Each turns the list into the script's value.
const ENDS: &[&str] = &[
    "it.length",
    "it.map((row) => row.size)",
    "it.map(({ city, day = 0 }) => `${city} ${day}`)",
    "it.reduce((sum, row) => sum + (row['units'] ?? 0), 0)",
    "it.find((row) => row.paid)?.time ?? null",
    "it.summarize({ by: ['city'], sum: ['size'] })",
    "it.map((row) => 'time' in row)",
    "it.slice(0, 2)",
    "({ first: { of: it[0] ?? null } })",
    "new Map([[1, it.at(-1) ?? null]])",
    "it.map((row) => Object.keys(row).length)",
    "it.map(Object.values)",
    "it.map((row) => row['ci' + 'ty'])",
    "it.map((row) => row.hasOwnProperty('size'))",
    "it.map((row) => Reflect.get(row, 'day'))",
    "it.map((row) => { let count = 0; for (const _ in row) count++; return count; })",
    "it.map((row) => Object.assign({}, row).units)",
    "it.summarize({ by: ['ci' + 'ty'] })",
    "JSON.stringify(it).length",
    "(console.log(it[0]), 1)",
];

const STARTS: &[&str] = &[
    "await api.rows()",
    "await api.rows({ orderBy: { units: 'asc' }, limit: 9 })",
    "api.rows({ where: { day: { gt: '2022' } }, orderBy: [{ time: 'desc' }, { id: 'asc' }], limit: 20 })",
    "await Array.fromAsync(api.rows({ where: { city: { means: 'oslo' } }, orderBy: { id: 'asc' } }))",
];

fn scripts(count: usize) -> Vec<String> {
    let mut random = fastrand::Rng::with_seed(3);
    let script = |number: usize| {
        let mut code = format!("const list0: any = {};\n", STARTS[random.usize(..STARTS.len())]);
        let first = STEPS[number % STEPS.len()];
        let steps = [first, STEPS[random.usize(..STEPS.len())]];
        let steps = &steps[..random.usize(1..=2)];
        let on = |text: &str, at: usize| format!("await (async (it: any) => {text})(list{at})");
        for (at, step) in steps.iter().enumerate() {
            code += &format!("const list{}: any = {};\n", at + 1, on(step, at));
        }
        // The first few ends name what they read.
        let ends = if random.bool() { &ENDS[..7] } else { ENDS };
        code + &format!("return {};", on(ends[random.usize(..ends.len())], steps.len()))
    };
    (0..count).map(script).collect()
}

async fn columns(live: &Live, code: &str) -> Value {
    let prepared = Sandbox::new().load(live.spec(), &Script::new(code)).await.prepared;
    assert!(prepared.program.is_some(), "{code}: {:?}", prepared.diagnostics);
    json!(prepared.columns)
}

pub async fn assert_pruning_changes_nothing(name: &str, live: &Live, count: usize) {
    let runner = Runner::new(live.clone());
    let outcome = async |code: &str| {
        let run = runner.run(&Script::new(code)).await;
        let run =
            run.unwrap_or_else(|error| panic!("{name}: {code}: {}", error.message().expose()));
        (run.value().expose().clone(), run.logs().expose().to_vec())
    };
    let mut pruned = 0;
    for code in scripts(count) {
        if columns(live, &code).await != json!({}) {
            pruned += 1;
            assert_eq!(
                outcome(&code).await,
                outcome(&format!("{WHOLE}{code}")).await,
                "{name}: {code}"
            );
        }
    }
    assert!(pruned > count / 4, "only {pruned} were pruned");
}

#[tokio::test]
async fn a_script_gives_the_same_with_only_its_columns_in_every_format() {
    let folder = Folder::new();
    for (name, data) in sample::in_each_file_format(&folder, &sample::rows(40)) {
        let count = if name == "CSV" { 900 } else { 70 };
        assert_pruning_changes_nothing(name, &data.open().await.unwrap(), count).await;
    }
}

#[tokio::test]
async fn and_on_the_mock() {
    let folder = Folder::new();
    let live = folder.data("rows.csv", sample::csv(&sample::rows(40))).open().await.unwrap();
    let mock = Mock::generated(live.spec().clone());
    let code = "return (await api.rows()).map((row) => [row.city, row.day]);";
    let value = async |code: &str| mock.test(&Script::new(code)).await.unwrap().value().clone();
    assert_eq!(value(code).await, value(&format!("{WHOLE}{code}")).await);
    // A field that the rows lack is still told from one that is not read.
    let stray = Script::new("return (await api.rows() as any).map((row) => row.town);");
    assert!(
        mock.test(&stray).await.unwrap_err().to_string().contains("its fields are id, city, size")
    );
}

#[tokio::test]
async fn ordinary_scripts_are_given_just_what_they_read() {
    let folder = Folder::new();
    folder.data("orders.csv", "id,customer,total,note\n1,1,5,a\n");
    folder.data("customers.csv", "id,name,city\n1,Ada,Oslo\n");
    let live = standin::source::Data::new(folder.path("")).open().await.unwrap();
    let join = "const [orders, customers] = await Promise.all([api.orders(), api.customers()]);
        const byId = new Map(customers.map((it) => [it.id, it]));
        const totals: Record<string, number> = {};
        for (const order of orders) {
          const city = byId.get(order.customer)?.city.trim() ?? 'none';
          totals[city] = (totals[city] ?? 0) + order.total;
        }";
    for (code, expected) in [
        (format!("{join} return totals;"), json!({ "orders": ["customer", "total"], "customers": ["city", "id"] })),
        (format!("{join} return [totals, byId.get(1)];"), json!({ "orders": ["customer", "total"] })),
        ("return (await api.orders()).length;".into(), json!({ "orders": [] })),
        ("let sum = 0; for await (const { total } of api.orders()) sum += total; return sum;".into(), json!({ "orders": ["total"] })),
        ("const all = api.orders(); let sum = 0; for (let at = 0; at < all.length; at++) sum += all[at].total; return sum / all.length;".into(), json!({ "orders": ["total"] })),
        ("const own = api; return own.orders()[0].total + api.orders()[0].id;".into(), json!({})),
    ] {
        assert_eq!(columns(&live, &code).await, expected, "{code}");
    }
}

#[tokio::test]
async fn a_column_that_is_not_read_takes_no_memory() {
    let folder = Folder::new();
    let line = |id| format!("{id},{}{id}\n", "long text ".repeat(100));
    let data =
        folder.data("rows.csv", format!("id,note\n{}", (0..6000).map(line).collect::<String>()));
    let mut limits = standin::Limits::default();
    limits.memory = 4 << 20;
    let runner = Runner::new(data.open().await.unwrap()).sandbox(Sandbox::new().limits(limits));
    let code = "return (await api.rows()).map((row) => row.id).sort((a, b) => b - a)[0];";
    assert_eq!(*runner.run(&Script::new(code)).await.unwrap().value().expose(), 5999);
    let whole = runner.run(&Script::new(format!("{WHOLE}{code}"))).await;
    assert_eq!(whole.unwrap_err().kind(), standin::ErrorKind::Limit);
    let run = runner.sandbox(Sandbox::new()).keep_reads().run(&Script::new(code)).await.unwrap();
    assert!(run.reads().expose()[0].result[0]["note"].is_string());
}
