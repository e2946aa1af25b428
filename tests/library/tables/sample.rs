//! One seeded table with nulls and dates, in each format.

use serde_json::{Value, json};
use standin::source::Data;

use super::Folder;

pub const COLUMNS: [&str; 7] = ["id", "city", "size", "units", "day", "time", "paid"];

/// A database could answer a query for few columns from these alone, and so in another order.
pub const INDEXES: &str =
    "CREATE INDEX by_size ON \"rows\" (size); CREATE INDEX by_city ON \"rows\" (city, day)";

pub fn rows(count: usize) -> Vec<Value> {
    let mut random = fastrand::Rng::with_seed(25);
    let row = |id| {
        let cities = ["Oslo", "oslo", "Bern", "Århus", "St. Gallen", "Rome, Italy", "O'Fallon"];
        let day =
            format!("{}-{:02}-{:02}", random.u16(2022..2025), random.u8(1..4), random.u8(27..29));
        let time = format!("{day}T{:02}:30:00", random.u8(22..24));
        let mut row = json!({
            "id": id,
            "city": cities[random.usize(..cities.len())],
            "size": f64::from(random.i32(-500..5000)) / 100.0,
            "units": random.i32(-1..4),
            "day": day,
            "time": time,
            "paid": random.bool(),
        });
        for column in COLUMNS[1..].iter().filter(|_| random.u8(..8) == 0) {
            row[column] = Value::Null;
        }
        row
    };
    (1..=count).map(row).collect()
}

pub fn csv(rows: &[Value]) -> String {
    let cell = |value: &Value| match value {
        Value::Null => String::new(),
        Value::String(text) if !text.contains(',') => text.clone(),
        other => other.to_string(),
    };
    let line = |row: &Value| COLUMNS.map(|column| cell(&row[column])).join(",") + "\n";
    COLUMNS.join(",") + "\n" + &rows.iter().map(line).collect::<String>()
}

pub fn json_lines(rows: &[Value]) -> String {
    rows.iter().map(|row| format!("{row}\n")).collect()
}

pub fn insert(rows: &[Value]) -> String {
    let cell = |value: &Value| match value {
        Value::String(text) => format!("'{}'", text.replace('\'', "''")),
        other => other.to_string(),
    };
    let tuple = |row: &Value| format!("({})", COLUMNS.map(|column| cell(&row[column])).join(", "));
    format!("INSERT INTO \"rows\" VALUES {}", rows.iter().map(tuple).collect::<Vec<_>>().join(", "))
}

/// Each is `api.rows()`.
pub fn in_each_file_format(folder: &Folder, rows: &[Value]) -> [(&'static str, Data); 5] {
    let (first, second) = rows.split_at(rows.len() / 3);
    folder.data("months/1.csv", csv(first));
    folder.data("months/2.csv", csv(second));
    let table = "CREATE TABLE rows (id INTEGER PRIMARY KEY, city TEXT COLLATE NOCASE, size REAL, units INT, day DATE, time TEXT, paid BOOLEAN)";
    [
        ("CSV", folder.data("rows.csv", csv(rows))),
        ("JSON Lines", folder.data("rows.jsonl", json_lines(rows))),
        ("JSON", folder.data("rows.json", json!(rows).to_string())),
        ("a stack", Data::table("rows", folder.path("months"))),
        ("SQLite", folder.sqlite(&format!("{table}; {}; {INDEXES}", insert(rows)))),
    ]
}
