//! `standin rpc`, with no client. The clients' own tests are in packages/.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::harness::Folder;

struct Engine(Child, BufReader<ChildStdout>);

impl Engine {
    fn open(folder: &Folder) -> Self {
        let mut command = folder.command(&["rpc"]);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(child.stdout.take().unwrap());
        let mut engine = Self(child, output);
        let to = json!({ "name": "to", "schema": { "type": "string" } });
        let pay = json!({ "name": "pay", "effect": "write", "params": [to] });
        let opened = engine.ask("open", json!({ "protocol": 1, "functions": [pay] }));
        assert!(opened["result"]["version"].is_string(), "{opened}");
        engine
    }

    /// Gives the next message that is no event.
    fn send(&mut self, message: Value) -> Value {
        writeln!(self.0.stdin.as_mut().unwrap(), "{message}").unwrap();
        let lines = (&mut self.1).lines();
        let mut messages = lines.map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
        messages.find(|it| it["method"] != "event").unwrap()
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }))
    }

    fn close(mut self) {
        drop(self.0.stdin.take());
        assert!(self.0.wait().unwrap().success());
    }
}

#[test]
fn a_client_that_goes_during_a_write_leaves_a_run_that_is_not_repeated() {
    let folder = Folder::new();
    let run = json!({ "script": "await api.pay('a'); await api.pay('b');", "allow_writes": true });
    let mut engine = Engine::open(&folder);
    let first = engine.ask("run", run.clone());
    let second = engine.send(json!({ "id": first["id"], "result": null }));
    assert_eq!(second["params"]["arguments"], json!({ "to": "b" }));
    engine.close();

    let recorded = &folder.standin(&["runs", "--json"]).json()["runs"][0];
    assert_eq!(
        (&recorded["status"], &recorded["writes_made"]),
        (&json!("unknown_outcome"), &json!(1))
    );
    let mut engine = Engine::open(&folder);
    assert_eq!(engine.ask("run", run)["error"]["data"]["kind"], "denied");
    engine.close();
}

#[test]
fn any_request_is_answered_and_the_engine_goes_on() {
    let folder = Folder::new();
    let mut engine = Engine::open(&folder);
    let mut random = fastrand::Rng::with_seed(1);
    let methods = "types load check test tools tool run call approve resume undo record deny resolve open say";
    let methods: Vec<&str> = methods.split(' ').collect();
    let names = "script input input_schema examples seed run revision applied tool arguments history revise";
    let names: Vec<&str> = names.split(' ').collect();
    let deep = (0..120).fold(json!(1), |inner, _| json!([inner]));
    let values = json!([null, true, -1, 7, "", "return 1;", "commit", [], { "$ref": "#" }, deep]);
    for _ in 0..300 {
        let mut params = json!({});
        for _ in 0..random.usize(..4) {
            params[*random.choice(&names).unwrap()] = values[random.usize(..10)].clone();
        }
        let response = engine.ask(random.choice(&methods).unwrap(), params);
        let message = response["error"]["message"].as_str().unwrap_or_default();
        assert!(response["id"] == 1 && !message.contains("bug"), "{response}");
    }
    assert_eq!(engine.ask("run", json!({ "script": "return 7;" }))["result"]["value"], 7);
    engine.close();
}

#[test]
fn another_protocol_or_no_protocol_is_named() {
    let folder = Folder::new();
    let mut child =
        folder.command(&["rpc"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let open = json!({ "id": 1, "method": "open", "params": { "protocol": 2, "new": true } });
    let mut input = child.stdin.take().unwrap();
    writeln!(input, "{open}").unwrap();
    let said = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
    assert!(said.contains("speaks protocol 2"), "{said}");
    let done = folder.piping("hello\n", &["rpc"]);
    assert!(done.code == 2 && done.err.contains("no JSON-RPC"), "{done:?}");
}
