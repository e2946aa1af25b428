//! Values in parts, and calls as tables.

use serde_json::{Value, json};
use standin::report::{CallTable, Chart, CsvStyle, Part, PartKind, csv_file, workbook};
use standin::{ApiCall, Spec};

use crate::fixture::generated;

/// Each part as its title, its kind, and its lines with `|` between cells.
fn shown(value: Value) -> Vec<String> {
    let line = |cells: &Vec<Value>| {
        let texts = cells.iter().map(|it| it.as_str().map_or(it.to_string(), str::to_owned));
        texts.collect::<Vec<_>>().join("|")
    };
    let part = |part: Part| {
        let lines = part.grid.lines().map(line).collect::<Vec<_>>().join(" / ");
        format!("{}{:?}: {lines}", part.title.map(|it| it + " ").unwrap_or_default(), part.kind)
    };
    Part::all_of(&value).into_iter().map(part).collect()
}

#[test]
fn each_shape_that_scripts_return_is_shown_as_what_it_is() {
    for (value, expected) in [
        (json!(4426.000000000008), vec!["Figure: value / 4426"]),
        (json!("12.50"), vec!["Figure: value / 12.50"]),
        (json!("007"), vec!["Text: value / 007"]),
        (json!(r#"[{"a":1},{"a":2}]"#), vec!["Table: a / 1 / 2"]),
        (json!({ "total": 3, "mean": 1.5 }), vec!["Facts: total|mean / 3|1.5"]),
        (json!({ "North": 3, "South": 1 }), vec!["Table: key|value / North|3 / South|1"]),
        (json!([["a", { "n": 1 }], ["b", { "n": 2 }]]), vec!["Table: key|n / a|1 / b|2"]),
        (json!({ "2": 1, "-1": 5, "10-19": 7 }), vec!["Table: key|value / -1|5 / 2|1 / 10-19|7"]),
        (
            json!({ "labels": ["a", "b"], "values": [1, 2] }),
            vec!["Table: labels|values / a|1 / b|2"],
        ),
        (
            json!({ "Peru": [{ "n": 1 }], "Chad": [{ "n": 2 }] }),
            vec!["Table: key|n / Peru|1 / Chad|2"],
        ),
        (json!([["name", "n"], ["a", 1]]), vec!["Table: name|n / a|1"]),
        (
            json!({ "2023": { "a": 1 }, "2024": { "b": 2 } }),
            vec!["Table: key|a|b / 2023|1|null / 2024|null|2"],
        ),
        (
            json!([{ "to": { "id": 1 } }, null, { "to": null }]),
            vec!["Table: to.id / 1 / null / null"],
        ),
        (
            json!([{ "tags": ["a", { "b": [1, 2] }] }, { "tags": [] }]),
            vec!["Table: tags / a; b: (1, 2) / "],
        ),
        (
            json!({ "n": 2, "best": { "name": "a" }, "sales": { "rows": [{ "x": 1 }, { "x": 2 }] } }),
            vec!["Facts: n / 2", "best Facts: name / a", "sales › rows Table: x / 1 / 2"],
        ),
    ] {
        assert_eq!(shown(value), expected);
    }
    let kinds = [json!([]), json!({}), Value::Null].map(|it| Part::all_of(&it)[0].kind);
    assert_eq!(kinds, [PartKind::NoRows, PartKind::NoRows, PartKind::Nothing]);
}

/// Every text in it is unique, and is added to `texts`.
fn random_value(rng: &mut fastrand::Rng, depth: usize, texts: &mut Vec<String>) -> Value {
    let size = if rng.u8(..12) == 0 { 14 } else { rng.usize(..4) };
    match rng.u8(..if depth == 0 { 4 } else { 8 }) {
        0 => Value::Null,
        1 => json!(rng.f64() * 10_f64.powi(rng.i32(-9..20))),
        2 | 3 => {
            texts.push(format!("<t{}>", texts.len()));
            json!(texts.last())
        }
        4 | 5 => (0..size).map(|_| random_value(rng, depth - 1, texts)).collect(),
        _ => {
            let names =
                ["a", "b", "a.b", "key", "value", "", "2024", "body", "c", "d", "e", "f", "g", "h"];
            let names = rng.choose_multiple(names, size);
            names.into_iter().map(|name| (name, random_value(rng, depth - 1, texts))).collect()
        }
    }
}

#[test]
fn no_value_loses_a_text_or_keeps_any_json_in_its_parts() {
    for seed in 0..1500 {
        let mut texts = Vec::new();
        let value = random_value(&mut fastrand::Rng::with_seed(seed), 4, &mut texts);
        let parts = Part::all_of(&value);
        let all = shown(value.clone()).concat();
        assert!(
            texts.iter().all(|it| all.contains(it)) && !all.contains(['{', '[']),
            "{value}\n{all}"
        );
        for Part { grid, .. } in &parts {
            assert!(grid.rows.iter().all(|row| row.len() == grid.header.len()), "{value}");
        }
        if seed % 30 == 0 {
            _ = Chart::of(&parts[0].grid, &Default::default());
            let sheets: Vec<_> = parts.into_iter().map(|it| (it.title, it.grid)).collect();
            assert!(workbook(&sheets).unwrap().starts_with(b"PK"));
            assert!(csv_file(&sheets, CsvStyle::Comma).starts_with("\u{feff}".as_bytes()));
        }
    }
}

fn tables(method: &str, each: impl IntoIterator<Item = Value>, spec: &Spec) -> Vec<CallTable> {
    let call = |args| {
        serde_json::from_value(json!({ "method": method, "effect": "write", "args": args }))
            .unwrap()
    };
    CallTable::all_of(&each.into_iter().map(call).collect::<Vec<ApiCall>>(), spec)
}

fn totals(table: &CallTable) -> Vec<String> {
    let total = |it: &standin::report::Total| {
        format!("{} {} {}", it.column, it.sum, it.unit.as_deref().unwrap_or("-"))
    };
    table.totals.iter().map(total).collect()
}

#[test]
fn totals_are_exact_and_keep_currencies_apart_and_ids_out() {
    let pay = |amount: Value, currency: &str| json!([{ "body": { "accountId": 7, "taxRate": 0.2, "assignee": 9, "quantity": 2, "amount": amount, "currency": currency } }]);
    let calls = [pay(json!(0.1 + 0.2), "EUR"), pay(json!("0.20"), "EUR"), pay(json!(5), "USD")];
    let table = &tables("pay", calls, &Spec::default())[0];
    assert_eq!(
        table.columns,
        ["accountId", "taxRate", "assignee", "quantity", "amount", "currency"]
    );
    assert_eq!(totals(table), ["quantity 6 -", "amount 0.50 EUR", "amount 5 USD"]);
}

#[test]
fn a_list_of_records_gets_a_row_each_under_the_names_of_the_arguments() {
    let items = json!([{ "sku": "a", "quantity": 2 }, { "sku": "b", "quantity": 3 }]);
    let table = &tables("place", [json!([4, items])], generated().spec())[0];
    assert_eq!(table.columns, ["customerId", "items.sku", "items.quantity"]);
    assert_eq!((table.count, table.rows.len()), (1, 2));
    assert_eq!(totals(table), ["items.quantity 5 -"]);
}

#[test]
fn a_file_has_its_size_and_start_and_no_character_is_unseen() {
    let text = "one\n".repeat(9);
    let table = &tables(
        "write",
        [json!([{ "path": "a\u{202e}txt.sh", "content": text }])],
        &Spec::default(),
    )[0];
    let [Some(path), Some(content)] = &table.rows[0].cells[..] else { panic!() };
    assert_eq!(path.text, "a\\u{202e}txt.sh");
    assert_eq!(content.size.as_deref(), Some("36 bytes, 9 lines"));
    assert_eq!((content.start.as_deref(), &content.text), (Some("one\none\none\none\none"), &text));
}

#[test]
fn no_argument_is_left_out_of_a_table() {
    for seed in 0..1500 {
        let (rng, texts) = (&mut fastrand::Rng::with_seed(seed), &mut Vec::new());
        let mut args = || (0..1 + seed % 2).map(|_| random_value(rng, 3, texts)).collect::<Value>();
        let calls = [args(), args()];
        let all = json!(tables("send", calls.clone(), &Spec::default())).to_string();
        assert!(texts.iter().all(|it| all.contains(it)), "{calls:?}\n{all}");
    }
}
