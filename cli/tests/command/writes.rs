//! What the command says and asks about writes, and the files that it will not replace.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::json;

use crate::harness::Folder;
use crate::server::{Server, tool_call};

const BANK: [&str; 2] = ["--openapi", "my bank.json"];

pub fn bank() -> (Folder, Server) {
    let bank = Server::start(vec![(200, "", "{}".into())]);
    let body = json!({ "content": { "application/json": {} } });
    let paths = json!({ "/pay": { "post": { "operationId": "pay", "requestBody": body } } });
    let document = json!({ "openapi": "3.0.0", "servers": [{ "url": bank.url }], "paths": paths });
    let folder = Folder::new();
    folder.file(BANK[1], document.to_string());
    folder.file("pay.ts", "for (const to of ['a', 'b', 'c']) await api.pay({ body: { to } });");
    (folder, bank)
}

pub fn with_bank<'a>(words: &[&'a str]) -> Vec<&'a str> {
    [words, &BANK].concat()
}

#[test]
fn a_pause_prints_a_command_that_approves_those_calls_and_no_later_ones() {
    let (folder, bank) = bank();
    let paused = folder.standin(&with_bank(&["run", "pay.ts"]));
    assert!(paused.err.contains("--dry-run"), "{paused:?}");
    let line = paused.err.lines().find(|it| it.starts_with("  standin approve")).unwrap();
    let words = shlex::split(line).unwrap();
    let words: Vec<&str> = words.iter().skip(1).map(String::as_str).collect();
    assert!(folder.standin(&words).err.contains("It has made 1 write(s) so far"));
    folder.standin(&[&words[..], &["--json"]].concat()).assert_failed(2, "config", "moved on");
    assert_eq!(bank.requests().len(), 1);

    assert_eq!(folder.standin(&with_bank(&["approve", words[1]])).code, 3);
    let denied = folder.standin(&["deny", words[1], "--json"]).json();
    assert_eq!((denied["made"].as_array().unwrap().len(), bank.requests().len()), (2, 2));
}

#[test]
fn a_limit_lists_the_writes_and_says_to_resume() {
    let (folder, bank) = bank();
    let stopped = folder.standin(&with_bank(&["run", "pay.ts", "--yes", "--max-calls", "2"]));
    let id = stopped.err.split("`standin resume ").nth(1).unwrap().split('`').next().unwrap();
    assert!(
        stopped.err.contains("a higher --max-calls") && !stopped.err.contains("::"),
        "{stopped:?}"
    );
    assert!(
        stopped.err.contains("pay (POST /pay): 2 writes\n  #  to\n  1  a\n  2  b\n"),
        "{stopped:?}"
    );
    assert_eq!(folder.standin(&with_bank(&["resume", id, "--yes"])).code, 0);
    assert_eq!(bank.requests().len(), 3);
}

#[test]
fn a_plan_is_a_table_and_one_that_repeats_a_half_made_plan_says_so() {
    let (folder, _) = bank();
    let bank =
        Server::answering(|_, body| (if body["to"] == "b" { 422 } else { 200 }, "", "{}".into()));
    folder.file(
        "pay.ts",
        "for (const to of ['a', 'b', 'c']) await api.pay({ body: { to, amount: 0.1 } });",
    );
    let standin =
        |words: &[&str]| folder.standin(&with_bank(&[words, &["--base-url", &bank.url]].concat()));
    let plan = standin(&["run", "pay.ts", "--dry-run"]);
    assert!(plan.err.contains("3 writes\n  #  to  amount\n  1  a      0.1\n"), "{plan:?}");
    assert!(
        plan.err.contains("total amount: 0.3\n") && plan.out.starts_with("api.pay({"),
        "{plan:?}"
    );
    let id =
        folder.standin(&["runs", "--json"]).json()["runs"][0]["id"].as_str().unwrap().to_owned();
    assert!(standin(&["approve", &id]).err.contains("1 of 3 writes was made"));

    let again = standin(&["run", "pay.ts", "--dry-run"]);
    assert!(
        again.err.contains("1 (made before)  a") && !again.err.contains("2 (made before)"),
        "{again:?}"
    );
    assert!(
        again.err.contains(&format!("1 of these writes repeats what run {id} made")),
        "{again:?}"
    );
    let waiting = folder.standin(&["runs", "--json"]).json()["runs"][0]["id"].clone();
    folder.standin(&["deny", waiting.as_str().unwrap()]);
    let listed = folder.standin(&["runs"]).out;
    assert!(listed.contains("denied") && listed.contains("asked by"), "{listed}");
    let unasked = standin(&["run", "pay.ts", "--yes", "--json"]);
    assert!(unasked.err.contains(&format!("stopped half-way as run {id}")), "{unasked:?}");
    assert_eq!(unasked.json()["progress"], "1 of at least 2 writes was made");
}

#[test]
fn no_flag_replaces_a_file_of_another_kind() {
    let model = Server::start(vec![tool_call("commit", "return 1;")]);
    let folder = Folder::new();
    let files = [("v.csv", "id\n1\n"), ("other.json", "[1]"), ("notes", "mine")];
    for (name, content) in files {
        folder.model(&model.url).file(name, content);
        for flags in
            [["ask", "-o"], ["write", "-o"], ["write", "--update"], ["ask", "--show-prompts"]]
        {
            let done =
                folder.standin(&[flags[0], "Count", flags[1], name, "--data", "v.csv", "--json"]);
            done.assert_failed(2, "config", "is there already");
        }
        assert_eq!(folder.read(name), content);
    }
    folder.file("own.ts", "function one() { return 1; }");
    let over_helpers =
        ["write", "Count", "--data", "v.csv", "--helpers", "own.ts", "-o", "./own.ts", "--json"];
    folder.standin(&over_helpers).assert_failed(2, "config", "is there already");
    assert!(model.requests().is_empty());
    for name in ["count.ts", "count.ts", "count", "count"] {
        let done = folder.standin(&[
            "write",
            "Count",
            "-o",
            name,
            "--data",
            "v.csv",
            "--show-prompts",
            "sent.jsonl",
        ]);
        assert_eq!(done.code, 0, "{done:?}");
    }
}

#[test]
fn every_run_with_an_mcp_receipt_is_in_the_journal_when_its_server_is_killed() {
    let folder = Folder::new();
    folder.file("v.csv", "id\n1\n");
    let mut command = folder.command(&["mcp", "--data", "v.csv"]);
    let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut replies = BufReader::new(server.stdout.take().unwrap()).lines();
    let mut send =
        |message: serde_json::Value| writeln!(server.stdin.as_mut().unwrap(), "{message}").unwrap();
    let hello = json!({ "protocolVersion": "2025-03-26", "capabilities": {}, "clientInfo": { "name": "t", "version": "1" } });
    send(json!({ "jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello }));
    replies.next();
    send(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
    let slow = json!({ "name": "commit", "arguments": { "code": "await new Promise((go) => setTimeout(go, 20000));\nreturn 1;" } });
    for id in 1..=3 {
        send(json!({ "jsonrpc": "2.0", "id": id, "method": "tools/call", "params": slow }));
        assert!(replies.next().unwrap().unwrap().contains("receipt"));
    }
    server.kill().unwrap();
    server.wait().unwrap();
    let runs = folder.standin(&["runs", "--json"]).json();
    let statuses: Vec<_> =
        runs["runs"].as_array().unwrap().iter().map(|it| &it["status"]).collect();
    assert_eq!(statuses, ["interrupted"; 3]);
}

#[test]
fn a_hidden_header_must_be_filled_in_before_anything_is_sent() {
    let (folder, bank) = bank();
    let paused = folder.standin(&with_bank(&["run", "pay.ts", "--header", "X-Key: hunter2"]));
    assert!(!paused.err.contains("hunter2") && paused.err.contains("Fill in"), "{paused:?}");
    let words =
        shlex::split(paused.err.lines().find(|it| it.starts_with("  standin")).unwrap()).unwrap();
    let words: Vec<&str> = words.iter().skip(1).map(String::as_str).chain(["--json"]).collect();
    folder.standin(&words).assert_failed(2, "config", "fill that in");
    assert!(bank.requests().is_empty());
}

#[cfg(unix)]
#[test]
fn a_signal_lists_the_writes_and_leaves_a_run_that_can_be_resumed() {
    let (folder, bank) = bank();
    let code = "await api.pay({ body: 1 });\nawait api.pay({ body: 2 });\nawait new Promise((go) => setTimeout(go, 20000));";
    folder.file("slow.ts", code);
    let mut command = folder.command(&with_bank(&["run", "slow.ts", "--yes", "--json"]));
    let child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    while bank.requests().len() < 2 {
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    // SAFETY: it only signals the child, which has not been waited for.
    unsafe { libc::kill(child.id() as i32, libc::SIGTERM) };
    let output = child.wait_with_output().unwrap();
    let said: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(
        (output.status.code(), said["made"].as_array().unwrap().len()),
        (Some(130), 2),
        "{said}"
    );
    assert!(said["error"]["message"].as_str().unwrap().contains("standin resume"), "{said}");
}

#[test]
fn a_denied_table_cannot_be_revealed() {
    let folder = Folder::new();
    let settings = "[[source]]\ndata = 'pay.csv'\ndeny = 'pay'\nreveal = 'pay.name'";
    folder.file("pay.csv", "name,cents\nOkoro,1\n").file("standin.toml", settings);
    folder.standin(&["types", "--json"]).assert_failed(2, "config", "cannot reveal pay.name");
}
