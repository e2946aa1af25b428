//! The script that is made from a query gives what SQLite gives.

use fastrand::Rng;
use rusqlite::Connection;
use rusqlite::types::ValueRef;
use serde_json::{Value, json};
use standin::eval::Task;
use standin::model::Fit;
use standin::{Limits, Live};

use super::{Constrained, constraint_of, stop};
use crate::tables::Folder;

fn pick<'t>(random: &mut Rng, choices: &[&'t str]) -> &'t str {
    choices[random.usize(..choices.len())]
}

/// With `is_large`, the sales do not fit an array.
async fn shop(folder: &Folder, is_large: bool) -> (Live, Connection) {
    let random = &mut Rng::with_seed(1);
    let mut sql = "BEGIN; CREATE TABLE shop (id INTEGER PRIMARY KEY, city TEXT, staff INTEGER);
        CREATE TABLE sale (id INTEGER PRIMARY KEY, shop INTEGER REFERENCES shop(id), item TEXT, units INTEGER, price REAL, sold DATE);"
        .to_owned();
    for id in 1..=8 {
        let city = pick(random, &["'oslo'", "'rome'", "'bern'", "NULL"]);
        sql += &format!(
            "INSERT INTO shop VALUES ({id}, {city}, {});",
            pick(random, &["1", "2", "5", "NULL"])
        );
    }
    for id in 1..=if is_large { 3000 } else { 60 } {
        let choices: [&[&str]; 5] = [
            &["1", "2", "3", "4", "5", "6", "NULL"],
            &["'tea'", "'green tea'", "'jam'", "NULL"],
            &["0", "1", "2", "5", "NULL"],
            &["0.5", "2.25", "4.0", "-1.5", "NULL"],
            &["'2023-12-31'", "'2024-01-15'", "'2024-01-20'", "'2024-03-01'", "NULL"],
        ];
        sql += &format!(
            "INSERT INTO sale VALUES ({id}, {});",
            choices.map(|it| pick(random, it)).join(", ")
        );
    }
    let mut limits = Limits::default();
    if is_large {
        limits.memory = 1 << 19;
    }
    let live = folder.sqlite(&(sql + "COMMIT;")).limits(&limits).open().await.unwrap();
    assert_eq!(live.spec().get("sale").unwrap().is_large_table(), is_large);
    (live, Connection::open(folder.path("shop.db")).unwrap())
}

fn number(random: &mut Rng, depth: u8) -> String {
    let kind = if depth == 0 { 0 } else { random.u8(..12) };
    let mut inner = || number(random, depth.saturating_sub(1));
    match kind {
        6 => format!("({} - {})", inner(), inner()),
        7 => format!("{} * 1.0 / {}", inner(), inner()),
        8 => format!("COALESCE({}, 3) + ABS({})", inner(), inner()),
        9 => format!("NULLIF({}, 2)", inner()),
        10 => format!("CASE WHEN {} THEN s.units ELSE -1 END", condition(random, depth - 1)),
        11 => pick(
            random,
            &[
                "LENGTH(s.item)",
                "ROUND(s.price, 1)",
                "CAST(s.price AS INTEGER)",
                "((s.units > 1) + 0)",
            ],
        )
        .into(),
        _ => pick(random, &["s.units", "s.price"]).into(),
    }
}

fn condition(random: &mut Rng, depth: u8) -> String {
    let plain = [
        "s.item = 'tea'",
        "s.item != 'jam'",
        "s.item LIKE '%tea'",
        "s.item NOT LIKE 'g%n%'",
        "s.item IN ('jam', 'tea')",
        "s.item > 'h'",
        "s.units = 2",
        "s.units NOT IN (1, 5)",
        "s.price IS NULL",
        "s.price BETWEEN 0.5 AND 2.25",
        "s.sold >= '2024-01-15'",
        "strftime('%Y', s.sold) = '2024'",
        "strftime('%Y', s.sold) - 2022 > s.units",
        "julianday(s.sold) - julianday('2024-01-01') > 15",
        "s.sold < date('2024-02-18', '-1 month')",
        "s.price > (SELECT AVG(price) FROM sale)",
        "s.shop NOT IN (SELECT id FROM shop WHERE staff > 1)",
        "EXISTS (SELECT * FROM shop o WHERE o.id = s.shop AND o.staff >= s.units)",
    ];
    match if depth == 0 { 0 } else { random.u8(..7) } {
        3 => format!(
            "{} AND {}",
            condition(random, depth - 1),
            pick(random, &["s.id > 9", "s.units < 5"])
        ),
        4 => format!("({} OR {})", condition(random, depth - 1), condition(random, depth - 1)),
        5 => format!("NOT ({})", condition(random, depth - 1)),
        6 => format!("{} {} 1", number(random, depth - 1), pick(random, &["<", ">=", "<>"])),
        _ => pick(random, &plain).into(),
    }
}

fn aggregate(random: &mut Rng) -> String {
    match random.u8(..4) {
        0 => pick(random, &["COUNT(*)", "COUNT(s.item)", "COUNT(DISTINCT s.units)", "MAX(s.sold)"])
            .into(),
        _ => format!("{}({})", pick(random, &["SUM", "AVG", "MIN", "MAX"]), number(random, 1)),
    }
}

fn query(random: &mut Rng) -> String {
    let joins = [
        "sale s JOIN shop p ON s.shop = p.id",
        "shop p LEFT JOIN sale s ON s.shop = p.id AND s.units > 0",
    ];
    let mut keys = vec!["s.item", "s.units", "strftime('%Y-%m', s.sold)", "SUBSTR(s.item, 0, 3)"];
    let mut tables = "sale s";
    if random.u8(..3) == 0 {
        tables = pick(random, &joins);
        keys.extend(["p.city", "p.id", "p.city || '/' || UPPER(s.item)"]);
    }
    let from = format!("FROM {tables} WHERE {}", condition(random, 2));
    let key = pick(random, &keys);
    let direction = pick(random, &["ASC", "DESC"]);
    let figure = aggregate(random);
    match random.u8(..7) {
        0 => format!("SELECT {figure}, {} {from};", aggregate(random)),
        1 => format!("SELECT {key}, {figure} {from} GROUP BY {key};"),
        2 => format!(
            "SELECT {key} AS k, {figure} AS f {from} GROUP BY 1 HAVING COUNT(*) > 1 ORDER BY f {direction}, k ASC LIMIT 3;"
        ),
        3 => format!("SELECT DISTINCT {key}, {} {from};", number(random, 2)),
        4 => format!(
            "SELECT s.id, {key} {from} ORDER BY {} {direction}, s.id DESC, 2 ASC LIMIT 4 OFFSET 1;",
            number(random, 1)
        ),
        5 => {
            format!("SELECT MAX(n), COUNT(*) FROM (SELECT {figure} AS n {from} GROUP BY {key}) t;")
        }
        _ => {
            let combination = pick(random, &["UNION", "UNION ALL", "INTERSECT", "EXCEPT"]);
            format!("SELECT s.shop, s.units {from} {combination} SELECT id, staff FROM shop;")
        }
    }
}

/// Here a sum of nothing is 0, and nulls come last in either order.
fn rows_from_sqlite(connection: &Connection, query: &str) -> Value {
    let query = query.replace("SUM(", "TOTAL(").replace(" ASC", " ASC NULLS LAST");
    let mut statement = connection.prepare(&query).unwrap();
    let cell = |value: ValueRef| match value {
        ValueRef::Integer(number) => json!(number),
        ValueRef::Real(number) => json!(number),
        ValueRef::Text(text) => json!(str::from_utf8(text).unwrap()),
        _ => Value::Null,
    };
    let rows =
        statement.query_map([], |row| Ok(json!([cell(row.get_ref(0)?), cell(row.get_ref(1)?)])));
    rows.unwrap().map(Result::unwrap).collect()
}

/// Gives the script.
async fn assert_agrees(live: &Live, connection: &Connection, query: &str) -> String {
    let answer = Constrained::offering(&[(query, 1.0), (" list of arrays.", 1.0)]).ask(live).await;
    let expected = rows_from_sqlite(connection, query);
    let task = json!({ "request": "", "expected": expected, "unordered": !query.contains("ORDER"), "tolerance": 1e-9 });
    let found = answer.run.value().expose();
    let is_right = serde_json::from_value::<Task>(task).unwrap().is_right(found);
    assert!(is_right, "{}\ngives {found}\nand not {expected}", answer.script.code());
    answer.script.code().into()
}

#[tokio::test]
async fn random_queries_give_the_rows_that_sqlite_gives() {
    let folder = Folder::new();
    let (live, connection) = shop(&folder, false).await;
    let seeds = std::env::var("STANDIN_TEST_QUERIES").map_or(60, |it| it.parse().unwrap());
    for seed in 0..seeds {
        assert_agrees(&live, &connection, &query(&mut Rng::with_seed(seed))).await;
    }
}

#[tokio::test]
async fn names_are_looked_up_as_in_sqlite() {
    let folder = Folder::new();
    let (live, connection) = shop(&folder, false).await;
    for query in [
        "SELECT id, ROUND(price) FROM sale ORDER BY price DESC, id ASC LIMIT 9;",
        "SELECT strftime('%Y-%m', sold), SUM(units) FROM sale GROUP BY strftime('%Y-%m', sold);",
        "SELECT item, SUM(units) AS units FROM sale GROUP BY item ORDER BY SUM(units) DESC, item ASC;",
        "SELECT SUM(CASE WHEN item = 'tea' AND units = 2 THEN 1 ELSE 0 END), AVG(price > 1) FROM sale;",
        "SELECT city, (SELECT COUNT(*) FROM sale WHERE sale.shop = shop.id) FROM shop;",
        "SELECT a.id, b.id FROM shop a JOIN shop AS b ON a.city = b.city AND a.id < b.id;",
        "SELECT p.city, COUNT(*) FROM sale s JOIN shop p ON p.id = s.shop GROUP BY p.id;",
        "SELECT item, MAX(id) FROM sale GROUP BY units;",
        "SELECT item, COUNT(*) FROM sale s GROUP BY item HAVING COUNT(*) > (SELECT COUNT(*) * 3 FROM sale WHERE item = s.item AND units = 1);",
    ] {
        assert_agrees(&live, &connection, query).await;
    }
}

#[tokio::test]
async fn a_large_table_is_filtered_and_summarised_by_its_source() {
    let folder = Folder::new();
    let (live, connection) = shop(&folder, true).await;
    for (query, call) in [
        (
            "SELECT COUNT(*), AVG(price) FROM sale WHERE item = 'tea' AND units >= 2;",
            "means: \"tea\"",
        ),
        ("SELECT SUM(units), MIN(price) FROM sale WHERE units > 99;", "summarize"),
        (
            "SELECT item, SUM(units) FROM sale GROUP BY item ORDER BY SUM(units) DESC LIMIT 2;",
            "summarize",
        ),
        (
            "SELECT strftime('%Y', sold), COUNT(DISTINCT units) FROM sale GROUP BY 1;",
            "year: \"sold\"",
        ),
        (
            "SELECT id, item FROM sale WHERE sold >= '2024-01-20' ORDER BY price DESC, id ASC LIMIT 3;",
            "limit: 3",
        ),
        (
            "SELECT city, SUM(units * price) FROM sale JOIN shop ON sale.shop = shop.id WHERE units = 5 GROUP BY city;",
            "in: [5]",
        ),
    ] {
        let script = assert_agrees(&live, &connection, query).await;
        assert!(script.contains(call), "{script}");
    }
    for seed in 100..112 {
        assert_agrees(&live, &connection, &query(&mut Rng::with_seed(seed))).await;
    }
}

#[tokio::test]
async fn no_text_makes_the_constraint_panic_or_allow_more_after_it_has_refused() {
    let folder = Folder::new();
    let constraint = constraint_of(&shop(&folder, false).await.0).await;
    for seed in 0..150 {
        let random = &mut Rng::with_seed(seed);
        let query = query(random);
        let mut words: Vec<&str> = query.split_inclusive([' ', '(', ',']).collect();
        let at = random.usize(..words.len());
        let moved = words[random.usize(..words.len())];
        words[at] = pick(random, &[moved, moved, "", "é", "'", "((", "* ", "1e999 ", "\u{2028}"]);
        let text = words.concat();
        if stop(&constraint, &text).0 == Fit::Wrong {
            assert_eq!(constraint.fit(&text), Fit::Wrong, "{text}");
        }
    }
    for nested in ["(", "NOT ", "ABS(", "(SELECT ", "1 + "] {
        assert_eq!(
            constraint.fit(&format!("SELECT {}", nested.repeat(50))),
            Fit::Wrong,
            "{nested}"
        );
    }
    let copied = format!("SELECT {}units{}", "(".repeat(30), " BETWEEN 0 AND 1)".repeat(30));
    assert_eq!(constraint.fit(&copied), Fit::Wrong);
}
