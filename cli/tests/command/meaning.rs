//! The glossary, `describe`, and what a chat can be told on its way.

use serde_json::{Value, json};

use crate::harness::{ACCOUNTS, Folder};
use crate::server::{Server, tool_call};

pub const ACTIVE: &str =
    "return (await api.accounts()).filter((it) => means(it.status, 'active')).length;";

#[test]
fn an_unmatched_term_is_listed_and_a_flag_settles_it_in_a_thread_and_in_a_process() {
    let folder = Folder::new();
    for isolation in ["thread", "process"] {
        let run = |more: &[&str]| {
            folder.piping(
                ACTIVE,
                &[&["run", "-", "--data", ACCOUNTS, "--isolation", isolation], more].concat(),
            )
        };
        let unsettled = run(&["--json"]).json();
        assert_eq!(unsettled["unmatched"][0]["values"], json!(["A", "I", "P"]));
        assert!(run(&[]).err.contains("--means 'active=VALUE'"));
        assert_eq!(run(&["--means", "active="]).err, "");
        let settled = run(&["--means", "active=A", "--means", "Active = p", "--explain"]);
        assert_eq!(settled.out, "4\n");
        assert!(
            settled.err.contains("api.accounts gave 6 row(s)")
                && settled.err.contains("\"A\" (3, by the glossary)")
        );
    }
}

#[test]
fn a_glossary_of_format_1_opens_whole_however_it_was_saved() {
    let frozen = include_str!("../../../tests/formats/glossary-1.toml");
    let code = "const rows = await api.accounts();
        const count = (term: string) => rows.filter((it) => means(it.status, term)).length;
        return [count('active'), count('On Hold'), count('closed'), count('refunded'), rows.filter((it) => means(it.country, 'Norway')).length];";
    let folder = Folder::new();
    let run = ["run", "-", "--data", ACCOUNTS, "--json"];
    for text in [frozen.to_owned(), format!("\u{feff}{}", frozen.replace('\n', "\r\n"))] {
        let done = folder.file("standin.glossary.toml", text).piping(code, &run).json();
        assert_eq!(done["value"], json!([4, 2, 0, 0, 0]));
        let terms: Vec<&Value> =
            done["unmatched"].as_array().unwrap().iter().map(|it| &it["term"]).collect();
        assert_eq!(terms, ["Norway"]);
    }
    for (text, words) in [
        ("standin_glossary = 2\n[new]", "upgrade standin"),
        ("\nactive = 'A'", "line 2: unknown field"),
    ] {
        folder
            .file("standin.glossary.toml", text)
            .piping(code, &run)
            .assert_failed(2, "config", words);
    }
}

#[test]
fn describe_shows_each_column_and_keeps_to_the_rules() {
    let folder = Folder::new();
    folder
        .file("items.csv", "kind,price\nkettle,3\nkettle,9.5\n,1\n")
        .file("pay.csv", "who,paid\nOkoro,1\n");
    folder.file("standin.toml", "[[source]]\ndata = ['items.csv', 'pay.csv']\ndeny = 'pay'\n");
    let columns = &folder.standin(&["describe", "--json"]).json()["columns"];
    assert_eq!((&columns[0]["rows"], &columns[0]["nulls"]), (&json!(3), &json!(1)));
    assert_eq!(columns[0]["commonest"], json!([{ "value": "kettle", "count": 2 }]));
    let done = folder.standin(&["describe"]);
    assert!(done.out.contains("1 to 9.5") && done.err.contains("api.pay was not read"), "{done:?}");
    assert!(!format!("{done:?}").contains("Okoro"));
    assert!(!folder.standin(&["describe", "items.price"]).out.contains("kettle"));
}

#[test]
fn a_description_is_kept_beside_what_the_settings_have_and_drifts_no_script() {
    let folder = Folder::new();
    folder.file(
        "standin.toml",
        "# Ours.\n[descriptions]\naccounts.owner = 'Who sells.'\n'other.size' = 'Elsewhere.'\n",
    );
    let standin = |arguments: &[&str]| folder.standin(&[arguments, &["--data", ACCOUNTS]].concat());
    for (subject, words) in
        [("accounts.revenue", "In \"euros\"."), ("accounts.owner", "Who won it.")]
    {
        assert_eq!(standin(&["describe", subject, words]).code, 0);
    }
    let types = standin(&["types"]).out;
    assert!(
        types.contains("/** In \"euros\". */\n  revenue") && types.contains("/** Who won it. */"),
        "{types}"
    );
    assert!(folder.read("standin.toml").starts_with("# Ours.\n"));
    standin(&["describe", "accounts.revenu", "x", "--json"]).assert_failed(
        2,
        "config",
        "did you mean",
    );

    let server = Server::start(vec![tool_call("commit", ACTIVE)]);
    folder.model(&server.url);
    assert_eq!(standin(&["write", "How many are active?", "-o", "active.ts"]).code, 0);
    assert_eq!(standin(&["describe", "accounts.revenue", ""]).code, 0);
    assert!(!standin(&["types"]).out.contains("euros"));
    let done = standin(&["run", "active.ts", "--means", "active=A"]);
    assert_eq!((&*done.out, &*done.err), ("3\n", ""));
}

#[test]
fn a_chat_can_reveal_and_hide_on_its_way() {
    let by_code = "return (await api.accounts()).filter((it) => it.status === 'A' && it.owner === 'Hidden_1_Text').length;";
    let server =
        Server::start(vec![tool_call("commit", "return 1;"), tool_call("commit", by_code)]);
    let folder = Folder::new();
    let lines = "One?\n/reveal accounts.nope\n/reveal accounts.status,country\n/hide Mei Okoro\nActive ones of Mei Okoro?\n";
    let done = folder.model(&server.url).piping(lines, &["chat", "--data", ACCOUNTS, "--json"]);
    let turns: Vec<Value> =
        done.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(turns[1]["error"]["kind"], "config");
    assert_eq!((&turns[4]["value"], &turns[4]["warnings"]), (&json!(1), &json!([])));
    let sent = server.requests();
    assert!(!sent[0].1.contains("GB") && sent[1].1.contains("GB") && sent[1].1.contains("One?"));
    assert!(!sent[1].1.contains("Okoro"));
}
