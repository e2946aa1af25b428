//! `types`, `docs`, `check`, `test` and `run`.

use serde_json::json;

use crate::harness::{Folder, SALES};

#[test]
fn types_and_docs_name_the_columns_and_no_value() {
    for verb in ["types", "docs"] {
        let text = Folder::new().standin(&[verb, "--data", SALES]).out;
        assert!(text.contains("revenue") && !text.contains("Kettle"), "{text}");
    }
}

#[test]
fn check_marks_the_place_for_people_and_numbers_it_for_programs() {
    let folder = Folder::new();
    folder
        .file("a.ts", "const é = await api.sales();\nreturn é[0].revenu;")
        .file("b.ts", "return 1;");
    let shown = folder.standin(&["check", "a.ts", "b.ts", "--data", SALES]);
    assert!(
        shown.code == 1 && shown.err.contains("a.ts:2:13") && shown.err.contains("^^^^^^"),
        "{shown:?}"
    );
    let message = "Sale has no field `revenu`; did you mean `revenue`?";
    let found = json!([{ "file": "a.ts", "line": 2, "column": 13, "severity": "error", "message": message }]);
    assert_eq!(
        folder.standin(&["check", "a.ts", "b.ts", "--data", SALES, "--json"]).json()["diagnostics"],
        found
    );
}

#[test]
fn a_shape_can_be_tested_and_not_run() {
    let folder = Folder::new();
    let tool = json!({ "name": "count", "outputSchema": { "type": "integer", "minimum": 4, "maximum": 4 } });
    folder
        .file("tools.json", json!([tool]).to_string())
        .file("a.ts", "console.log('hi');\napi.count()");
    let tested = folder.standin(&["test", "a.ts", "--spec", "tools.json", "--json"]);
    assert_eq!(
        tested.json(),
        json!({ "status": "ok", "value": 4, "logs": ["hi"], "warnings": [], "calls": [{ "method": "count", "effect": "write", "args": [] }], "unreached": [] })
    );
    folder.standin(&["run", "a.ts", "--spec", "tools.json", "--json"]).assert_failed(
        2,
        "config",
        "no real data",
    );
}

#[test]
fn text_from_a_script_cannot_steer_the_terminal() {
    let done = Folder::new()
        .file("a.ts", r"console.log('\x1b[2J');\nthrow new Error('\x1b]0;x');".replace(r"\n", "\n"))
        .standin(&["run", "a.ts", "--data", SALES]);
    assert!(
        done.code == 1 && done.err.contains("a.ts:2:") && !done.err.contains('\x1b'),
        "{done:?}"
    );
}

#[test]
fn a_mock_file_says_what_a_method_returns_by_flag_or_in_the_settings() {
    let row = json!({ "id": 1, "date": "2025-01-01", "region": "A", "product": "B", "units": 2, "revenue": 3.5 });
    let folder = Folder::new();
    folder
        .file("sum.ts", "return api.sales().reduce((sum, it) => sum + it.revenue, 0);")
        .file("two.json", format!("\u{feff}{}", json!({ "sales": [row, row] })))
        .file("one.json", json!({ "sales": [row] }).to_string())
        .file("wrong.json", json!({ "sales": [{ "id": 1 }] }).to_string())
        .file("standin.toml", "mock = \"two.json\"");
    let test = |more: &[&str]| {
        folder.standin(&[&["test", "sum.ts", "--data", SALES, "--json"], more].concat())
    };
    assert_eq!(test(&[]).json()["value"], 7);
    assert_eq!(test(&["--mock", "one.json"]).json()["value"], 3.5);
    test(&["--mock", "wrong.json"]).assert_failed(
        2,
        "config",
        "wrong.json: the mock data does not fit",
    );
    let real = folder.standin(&["run", "sum.ts", "--data", SALES, "--json"]).json();
    assert!(real["value"].as_f64().unwrap() > 100.0, "{real}");
}
