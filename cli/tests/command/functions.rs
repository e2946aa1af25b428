//! Functions and conversations.

use serde_json::json;

use crate::harness::{Folder, SALES};
use crate::server::{Server, completion, tool_call};

#[test]
fn a_function_is_written_checked_revised_and_called_by_another_script() {
    let drafts = ["return input.cents / 50;", "return Math.max(30, input.cents / 50);"];
    let (server, folder) =
        (Server::start(drafts.map(|code| tool_call("commit", code)).into()), Folder::new());
    std::fs::create_dir(folder.0.path().join("rules")).unwrap();
    folder
        .model(&server.url)
        .file("a.jsonl", "{\"input\": {\"cents\": 5000}, \"output\": 100}\r\n");
    folder.file("b.json", r#"[{"input": {"cents": 50}, "output": 30, "held_out": true}]"#);
    assert_eq!(
        folder.standin(&["write", "2%", "--examples", "a.jsonl", "-o", "rules/fee.ts"]).code,
        0
    );
    let revised = folder.standin(&[
        "write",
        "At least 30",
        "--update",
        "rules/fee.ts",
        "--examples",
        "b.json",
    ]);
    assert!(
        revised.out.contains("\n-  return input.cents / 50;\n+  return Math.max("),
        "{revised:?}"
    );
    assert_eq!(folder.standin(&["check", "rules"]).code, 0);
    folder.standin(&["run", "rules/fee.ts", "--json"]).assert_failed(1, "argument", "--input");

    folder
        .file("menu.json", r#"{"tea": 9000}"#)
        .file("use.ts", "await api.sales();\nreturn api.fee({ cents: menu.tea });");
    for isolation in ["thread", "process"] {
        let flags = [
            "--functions",
            "rules",
            "--context",
            "menu.json",
            "--data",
            SALES,
            "--isolation",
            isolation,
        ];
        let done = folder.standin(&[&["test", "use.ts"], &flags[..]].concat());
        assert!(done.out == "180\n" && done.err.contains("api.sales()"), "{done:?}");
    }
    folder.file("rules/fee.ts", folder.read("rules/fee.ts").replace("/ 50", "/ 40"));
    assert_eq!(folder.standin(&["check", "rules", "--json"]).json()["diagnostics"][0]["line"], 5);
}

#[test]
fn a_chat_goes_on_after_a_question_a_failure_and_a_restart() {
    let fails = "if ((await api.sales()).length > 20) throw new Error('many');";
    let replies = vec![
        completion(json!({ "content": "Which region?" })),
        tool_call("commit", fails),
        tool_call("commit", "return 2;"),
    ];
    let (server, folder) = (Server::start(replies), Folder::new());
    let chat = |input| {
        folder
            .model(&server.url)
            .piping(input, &["chat", "--data", SALES, "--history", "h.json", "--json"])
    };
    let lines: Vec<serde_json::Value> =
        chat("Count\n\nNorth\nSouth\n").out.lines().map(|it| it.parse().unwrap()).collect();
    assert_eq!(
        json!([
            lines[0]["text"],
            lines[1]["status"],
            lines[2]["value"],
            lines[2]["usage"]["turns"]
        ]),
        json!(["Which region?", "failed", 2, 1])
    );
    assert_eq!(chat("West").json()["value"], 2);
    assert!(server.requests()[3].1.contains("Which region?"));
}
