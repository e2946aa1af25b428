//! `batch`, `compare`, `--strict` and the journal's key.

use serde_json::{Value, json};

use crate::harness::Folder;

const DOUBLE: &str =
    "// standin script, format 1\n// input: {\"type\":\"number\"}\n\nreturn input * 2;";

#[test]
fn a_batch_gives_each_line_its_outcome_and_refuses_another_kind_of_file() {
    let folder = Folder::new();
    folder.file("f.ts", DOUBLE).file("in.jsonl", "\u{feff}1\r\n\r\n\"x\"\r\n{oops\r\n4\r\n");
    for isolation in ["thread", "process"] {
        let done = folder.standin(&["batch", "f.ts", "in.jsonl", "--isolation", isolation]);
        let short = |it: Value| json!([it["line"], it["value"], it["error"]["kind"]]);
        let lines: Value = done.out.lines().map(|it| short(it.parse().unwrap())).collect();
        assert_eq!(
            lines,
            json!([[1, 2, null], [3, null, "argument"], [4, null, "argument"], [5, 8, null]])
        );
        assert!(done.code == 1 && done.err.contains("4 input(s): 2 ok"), "{done:?}");
    }
    for text in ["[\n1\n]", "[\n1,\n2\n]\n", "a,b\n1,2\n", ""] {
        folder
            .file("in.jsonl", text)
            .standin(&["batch", "f.ts", "in.jsonl", "--json"])
            .assert_failed(2, "source", "nothing was run");
    }
    folder.file("in.jsonl", "1\n2").file("f.ts", "return api.gone();");
    folder.standin(&["batch", "f.ts", "in.jsonl", "--json"]).assert_failed(1, "type", "gone");
}

#[test]
fn a_batch_reads_its_sources_and_can_show_what_it_read() {
    let folder = Folder::new();
    folder.file("plans.csv", "name,rate\nbasic,0.15\n").file("in.jsonl", "200.1");
    folder.file("f.ts", "return new Decimal(input).times(api.plans()[0].rate).toFixed(2);");
    let outcome = folder
        .standin(&["batch", "f.ts", "in.jsonl", "--data", "plans.csv", "--keep-reads"])
        .json();
    assert_eq!(
        (&outcome["value"], &outcome["reads"][0]["result"][0]["rate"]),
        (&json!("30.02"), &json!(0.15))
    );
    assert_eq!(outcome["script_hash"].as_str().unwrap().len(), 64);
}

#[test]
fn compare_lists_where_two_versions_differ() {
    let folder = Folder::new();
    folder.file("old.ts", "return { fee: input * 2, kind: 'a' };").file("in.jsonl", "1\n2\n3\n");
    folder.file(
        "new.ts",
        "if (input > 2) throw new Error('too much'); return { fee: input + 1, kind: 'a' };",
    );
    let done = folder.standin(&["compare", "old.ts", "new.ts", "in.jsonl"]);
    let wanted = "line 2: 2\n  value.fee: 4 -> 3\nline 3: 3\n  {\"fee\":6,\"kind\":\"a\"} -> fails (Error: too much)\n2 of 3 input(s) differ\n";
    assert_eq!((done.code, &*done.out), (1, wanted));
    let same = folder.standin(&["compare", "old.ts", "old.ts", "in.jsonl", "--json"]);
    assert_eq!((same.code, &same.json()["differences"]), (0, &json!([])));
    let broken = folder.file("f.ts", "throw 1;").standin(&["compare", "f.ts", "f.ts", "in.jsonl"]);
    assert!(broken.code == 1 && broken.err.contains("3 input(s) fail alike"), "{broken:?}");
}

#[test]
fn accept_records_the_types_that_strict_then_holds_a_script_to() {
    let folder = Folder::new();
    folder
        .file("plans.csv", "name,rate\nbasic,0.15\n")
        .file("f.ts", "return Number(api.plans()[0].rate);");
    let with = |words: &[&str]| {
        folder.standin(&[words, &["f.ts", "--data", "plans.csv", "--json"]].concat())
    };
    assert_eq!(with(&["check", "--accept"]).code, 0);
    assert_eq!(with(&["run", "--strict"]).json()["value"], 0.15);
    folder.file("plans.csv", "name,rate\nbasic,high\n");
    assert!(
        with(&["run"]).json()["warnings"][0]
            .as_str()
            .unwrap()
            .contains("rate was number, and is now string")
    );
    with(&["run", "--strict"]).assert_failed(1, "drift", "standin check FILE --accept");
    assert_eq!(with(&["check", "--accept"]).json()["diagnostics"], json!([]));
    assert_eq!(with(&["check", "--strict"]).code, 0);
}

#[test]
fn an_empty_or_short_key_is_refused() {
    let folder = Folder::new();
    for key in ["", "short"] {
        folder.file(".env", format!("STANDIN_JOURNAL_KEY={key}\n"));
        folder.standin(&["runs", "--json"]).assert_failed(2, "config", "32 characters");
    }
}

#[test]
fn no_command_has_a_flag_twice() {
    let folder = Folder::new();
    for command in
        ["batch", "compare", "run", "check", "ask", "serve", "worker", "schedule", "eval"]
    {
        let help = folder.standin(&[command, "--help"]).out;
        let lines = help.lines().filter(|it| it.starts_with("      --") || it.starts_with("  -"));
        let flags: Vec<&str> =
            lines.filter_map(|it| it.split(' ').find(|word| word.starts_with("--"))).collect();
        assert!(
            flags.len() > 5 && std::collections::BTreeSet::from_iter(&flags).len() == flags.len(),
            "{command}: {flags:?}"
        );
    }
}
