//! The servers, with workers: an MCP client on stdio, and the official client libraries. `.ci/page` has the page in a browser.

use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::harness::{Folder, SALES};
use crate::peers::{Peer, TOOLS};
use crate::server::{Server, tool_call};

#[test]
fn an_mcp_client_gets_one_receipt_whatever_the_real_run_does() {
    let mut receipts = Vec::new();
    for (rows, status) in [(1, "ok"), (30, "failed")] {
        let folder = Folder::new();
        folder.file("pay.csv", format!("amount\n{}", "7731\n".repeat(rows)));
        let code = "const all = await api.pay();\nif (all.length > 20) throw new Error(`${all[0].amount}`);\nreturn all;";
        let messages = [
            json!({ "id": 1, "method": "initialize", "params": { "protocolVersion": "2025-03-26", "capabilities": {}, "clientInfo": { "name": "t", "version": "1" } } }),
            json!({ "method": "notifications/initialized" }),
            json!({ "id": 2, "method": "tools/call", "params": { "name": "commit", "arguments": { "code": code, "request": "Pay" } } }),
        ];
        let line =
            |mut message: Value| (message["jsonrpc"] = "2.0".into(), format!("{message}\n")).1;
        let said = folder.piping(&messages.map(line).concat(), &["mcp", "--data", "pay.csv"]).out;
        let run = folder.standin(&["runs", "--export"]);
        // Only the link differs: by the folder's port, and by the run's random id.
        let (before, rest) = said.split_once("http://127.0.0.1:").unwrap();
        let link = format!("/#/runs/{}", run.json()["id"].as_str().unwrap());
        let (port, after) = rest.split_once(&link).unwrap();
        assert!(port.parse::<u16>().is_ok(), "{said}");
        receipts.push(format!("{before}{after}"));
        assert!(run.json()["status"] == status && run.out.contains("7731"), "{run:?}");
    }
    assert!(
        receipts[0] == receipts[1]
            && receipts[0].contains("receipt")
            && !receipts[0].contains("7731"),
        "{receipts:?}"
    );
}

#[test]
fn columns_that_were_revealed_in_format_1_are_revealed_again_and_only_for_the_same_sources() {
    let folder = Folder::new();
    folder
        .file("pay.csv", "region,amount\nNorth,1\n")
        .file("other.csv", "region,amount\nNorth,1\n");
    let hello = json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": { "protocolVersion": "2025-03-26", "capabilities": {}, "clientInfo": { "name": "t", "version": "1" } } });
    let told = |file: &str| {
        folder.piping(&format!("{hello}\n"), &["mcp", "--no-page", "--data", file]).out
    };
    assert!(!told("pay.csv").contains("North"));
    let file = folder.0.path().join("pay.csv").canonicalize().unwrap();
    let place =
        format!("home/pages/mcp-{:016x}", standin::text::stable_hash(file.to_str().unwrap()));
    std::fs::create_dir_all(folder.0.path().join(&place)).unwrap();
    folder.file(&format!("{place}/page.json"), include_str!("../../../tests/formats/page-1.json"));
    assert!(told("pay.csv").contains("North") && !told("pay=other.csv").contains("North"));
}

/// Runs one of `.ci`'s programs against a server whose model commits these scripts. Gives what it and the model were sent.
fn visit(program: &str, scripts: &[&str]) -> (Vec<(String, String)>, String) {
    let model = Server::start(scripts.iter().map(|code| tool_call("commit", code)).collect());
    let (bank, folder) =
        (Server::start(vec![(200, "", "{\"receipt\": \"r-1\"}".into())]), Folder::new());
    let paths = json!({ "/bonus": { "post": { "operationId": "payBonus", "requestBody": { "content": { "application/json": {} } } } } });
    folder.model(&model.url).file(
        "bank.json",
        json!({ "openapi": "3.0.0", "servers": [{ "url": bank.url }], "paths": paths }).to_string(),
    );
    let site = Peer::start(|port| {
        let mut command = folder.command(&[
            "serve",
            "--listen",
            &format!("127.0.0.1:{port}"),
            "--data",
            SALES,
            "--openapi",
            "bank.json",
        ]);
        command
            .env("STANDIN_TOKEN", "a-token-for-the-tests")
            .env("OPENAI_API_MODEL", "scripted")
            .stderr(Stdio::null());
        command
    });
    let mut node = Command::new("node");
    assert!(
        node.args([program, &site.1, "a-token-for-the-tests"])
            .current_dir(TOOLS)
            .env("NO_PROXY", "127.0.0.1")
            .status()
            .unwrap()
            .success()
    );
    (bank.requests(), format!("{:?}", model.requests()))
}

#[test]
#[ignore = "needs the official client libraries"]
fn the_openai_anthropic_and_mcp_clients_need_only_its_url() {
    assert!(
        !visit("clients.js", &["return (await api.sales()).find((it) => it.units > 0)?.product;"])
            .1
            .contains("Blender")
    );
}

#[test]
#[ignore = "needs the example, which a plain `cargo test` builds"]
fn a_program_has_the_command_for_its_own_trait_beside_other_sources() {
    let (folder, program) = (
        Folder::new(),
        std::path::Path::new(env!("CARGO_BIN_EXE_standin")).with_file_name("examples/greeter"),
    );
    folder.file("a.ts", "[api.guests()[1], (await api.sales()).length > 8].join()");
    let arguments = ["run", "a.ts", "--data", SALES, "--isolation", "process"];
    assert_eq!(
        Command::new(program).args(arguments).current_dir(&folder.0).output().unwrap().stdout,
        b"Bo,true\n"
    );
}
