//! What became of a write, and what a run says of its writes.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::json;
use standin::source::OpenApi;
use standin::toolkit::Agent;
use standin::{
    ApiError, Effect, ErrorKind, Handler, Limits, Live, Remedy, Runner, Sandbox, Setting,
    WriteOutcome,
};

use super::texts;
use crate::server::Server;
use crate::writes::{World, failed, paused, run, value};

const THREE: &str = "for (const to of ['a', 'b', 'c']) await api.pay(to, 1);";

fn retrying(call: &str) -> String {
    format!(
        "for (let n = 0; n < 3; n++) {{ try {{ return await {call}; }} catch {{}} }}\nreturn 'gave up';"
    )
}

#[tokio::test]
async fn a_write_is_tried_again_only_after_a_status_that_says_it_was_refused() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("api.json");
    let document =
        json!({ "openapi": "3.0.0", "paths": { "/pay": { "post": { "operationId": "pay" } } } });
    std::fs::write(&file, document.to_string()).unwrap();
    for status in [302, 400, 408, 409, 422, 429, 499, 500, 501, 502, 503, 504, 520, 524, 599] {
        let bank = Server::start(vec![(status, "", "{}".into())]);
        let live = OpenApi::new(file.to_str().unwrap()).base_url(&bank.url).open().await.unwrap();
        let done = run(&Runner::new(live).allow_writes(), &retrying("api.pay()")).await;
        let expected = match status {
            400 | 409 | 422 | 429 => (None, 3),
            _ => (Some(ErrorKind::UnknownOutcome), 1),
        };
        assert_eq!((done.err().map(|it| it.kind()), bank.requests().len()), expected, "{status}");
    }
}

#[tokio::test]
async fn an_error_that_nobody_has_looked_at_leaves_a_write_unknown() {
    for (fault, outcome) in [
        (ApiError::from(std::io::Error::other("connection reset")), WriteOutcome::Unknown),
        (ApiError::new("http", "bad gateway").with_status(502), WriteOutcome::Unknown),
        (ApiError::new("no_funds", "too little"), WriteOutcome::Rejected),
        (ApiError::from("no route").with_outcome(WriteOutcome::NotSent), WriteOutcome::NotSent),
    ] {
        let world = World::new();
        world.books.lock().unwrap().fault = Some(fault);
        let done = run(&world.runner().allow_writes(), &retrying("api.pay('a', 1)")).await;
        let id = done.as_ref().map_or_else(|error| error.run(), |run| run.id()).unwrap();
        assert_eq!(world.journal().run(id).unwrap().calls[0].outcome, Some(outcome));
        assert_eq!(done.is_err(), outcome == WriteOutcome::Unknown);
    }
}

#[tokio::test]
async fn a_write_whose_result_is_refused_is_made_once_and_can_be_undone() {
    let world = World::new();
    let live = world.live().after_call(|call, _| match &*call.method {
        "pay" => Err(ApiError::new("hidden", "not for scripts")),
        _ => Ok(()),
    });
    let runner = Runner::new(live).journal(world.journal()).allow_writes();
    let error = run(&runner, &retrying("api.pay('a', 1)")).await.unwrap_err();
    assert_eq!(texts(error.made()), [r#"api.pay("a", 1)"#]);
    value(runner.undo(error.run().unwrap(), "Ada").await);
    assert_eq!(world.writes(), ["a 1", "back a #1"]);
}

#[tokio::test]
async fn a_write_whose_result_is_nan_is_made_once_and_can_be_undone() {
    let world = World::new();
    let total = Arc::new(Mutex::new(0));
    let add = Handler::new("add", Effect::Write, {
        let total = total.clone();
        move |amount: i32| {
            *total.lock().unwrap() += amount;
            async move { Ok(if amount > 0 { f64::NAN } else { 0.0 }) }
        }
    });
    let live = Live::from_handlers([add]).unwrap().undo("add", "api.add(-args[0])");
    let runner = Runner::new(live).journal(world.journal()).allow_writes();
    let error = failed(run(&runner, &retrying("api.add(5)")).await, ErrorKind::Value);
    assert_eq!((*total.lock().unwrap(), texts(error.made())), (5, vec!["api.add(5)".into()]));
    value(runner.undo(error.run().unwrap(), "Ada").await);
    assert_eq!(*total.lock().unwrap(), 0);
}

#[tokio::test]
async fn a_remote_agents_failure_is_unknown_unless_it_says_that_nothing_was_made() {
    let failure = |kind: &str, made| json!({ "status": "failed", "error": { "kind": kind, "message": "m" }, "made": made });
    for (status, reply, requests) in [
        (200, failure("api", json!(null)), 1),
        (200, failure("api", json!([{ "method": "pay" }])), 1),
        (200, failure("unknown_outcome", json!([])), 1),
        (500, json!({}), 1),
        (200, failure("api", json!([])), 3),
        (200, failure("model", json!(null)), 3),
        (429, json!({}), 3),
    ] {
        let server = Server::start(vec![(status, "", reply.to_string())]);
        let live = Agent::remote(&server.url, "key", "Pays").open().unwrap().live();
        let done = run(&Runner::new(live).allow_writes(), &retrying("api.agent.ask('Pay')")).await;
        assert_eq!((server.requests().len(), done.is_ok()), (requests, requests == 3), "{reply}");
    }
}

#[tokio::test]
async fn a_run_says_which_writes_it_made_however_it_ends() {
    let world = World::new();
    let first = [r#"api.pay("a", 1)"#];
    for runner in [world.runner().allow_writes(), Runner::new(world.live()).allow_writes()] {
        let threw = run(&runner, "await api.pay('a', 1);\nthrow new Error('late');").await;
        assert_eq!(texts(threw.unwrap_err().made()), first);
        assert_eq!(texts(run(&runner, "await api.pay('a', 1);").await.unwrap().made()), first);
    }
    let (id, _) = paused(run(&world.runner(), THREE).await);
    assert_eq!(texts(world.approve(&id).await.unwrap_err().made()), first);
    assert_eq!(world.journal().deny(&id, "Ada").unwrap().made[0].text(), first[0]);
}

#[tokio::test]
async fn a_run_that_met_a_limit_is_resumed_and_pays_nobody_twice() {
    let mut few_calls = Limits::default();
    few_calls.calls = 2;
    let mut little_time = Limits::default();
    little_time.time = Duration::from_millis(1000);
    let slow = "await api.pay('a', 1);\nawait api.pay('b', 1);\nawait api.balance(1500);\nawait api.pay('c', 1);";
    for (limits, setting, code) in
        [(few_calls, Setting::Calls, THREE), (little_time, Setting::Time, slow)]
    {
        let world = World::new();
        let runner = world.runner().allow_writes();
        let limited = runner.clone().sandbox(Sandbox::new().limits(limits));
        let error = failed(run(&limited, code).await, ErrorKind::Limit);
        let id = error.run().unwrap();
        assert_eq!(error.remedy(), Some(&Remedy::RaiseAndResume { setting, run: id.into() }));
        assert_eq!(error.made().expose().len(), 2);
        failed(limited.resume(id).await, ErrorKind::Limit);
        assert_eq!(runner.resume(id).await.unwrap().made().expose().len(), 3);
        assert_eq!(world.writes(), ["a 1", "b 1", "c 1"]);
    }
}

#[tokio::test]
async fn an_mcp_write_is_sent_again_only_if_it_was_never_run() {
    let tool_error =
        json!({ "result": { "content": [{ "type": "text", "text": "504" }], "isError": true } });
    let rpc_error = |code: i32| json!({ "error": { "code": code, "message": "m" } });
    for (answer, code, calls, ends_well) in [
        (tool_error.clone(), retrying("api.pay({})"), 1, false),
        (tool_error, "return api.pay({}).catch(() => 'caught');".into(), 1, true),
        (rpc_error(-32603), retrying("api.pay({})"), 1, false),
        (rpc_error(-32602), retrying("api.pay({})"), 3, true),
    ] {
        let server = Server::answering(move |_, request| {
            let mut reply = match request["method"].as_str() {
                Some("initialize") => {
                    json!({ "result": { "protocolVersion": "2025-03-26", "capabilities": { "tools": {} }, "serverInfo": { "name": "t", "version": "1" } } })
                }
                Some("tools/list") => {
                    json!({ "result": { "tools": [{ "name": "pay", "inputSchema": { "type": "object" } }] } })
                }
                Some("tools/call") => answer.clone(),
                _ if request.get("id").is_some() => {
                    json!({ "error": { "code": -32601, "message": "unknown" } })
                }
                _ => return (202, "", String::new()),
            };
            reply["jsonrpc"] = "2.0".into();
            reply["id"] = request["id"].clone();
            (200, "Content-Type: application/json\r\n", reply.to_string())
        });
        let live = standin::source::Mcp::url(&server.url).open().await.unwrap();
        let done = run(&Runner::new(live).allow_writes(), &code).await;
        let sent = server.requests().iter().filter(|(_, body)| body.contains("tools/call")).count();
        assert_eq!((sent, done.is_ok()), (calls, ends_well), "{code}");
    }
}

#[tokio::test]
async fn a_write_that_outlasts_a_timer_is_not_repeated_in_silence() {
    let sent = Arc::new(Mutex::new(0));
    let count = sent.clone();
    let pay = Handler::new("pay", Effect::Write, move |_: u32| {
        *count.lock().unwrap() += 1;
        async {
            tokio::time::sleep(Duration::from_millis(400)).await;
            Ok(())
        }
    });
    let runner = Runner::new(Live::from_handlers([pay]).unwrap()).allow_writes();
    let gives_up = "const first = api.pay(1);\nawait Promise.race([first, new Promise((go) => setTimeout(go, 1))]);\n";
    let error =
        failed(run(&runner, &format!("{gives_up}await api.pay(1);")).await, ErrorKind::Denied);
    assert_eq!((*sent.lock().unwrap(), error.made().expose().len()), (1, 1));
    let late = run(&runner, &format!("{gives_up}await first;\nawait api.pay(1);")).await.unwrap();
    assert!(late.warnings().expose()[0].contains("happened twice"));
    let meant =
        run(&runner, &format!("{gives_up}await Promise.all([first, api.pay(2), api.pay(2)]);"))
            .await
            .unwrap();
    assert_eq!((meant.made().expose().len(), meant.warnings().expose().len()), (3, 0));
}

#[tokio::test]
async fn an_unknown_write_is_named_and_a_wrong_resolution_can_be_corrected_until_the_resume() {
    let world = World::new();
    world.books.lock().unwrap().fault = Some(ApiError::unknown_outcome("lost"));
    let runner = world.runner().allow_writes();
    let error = run(&runner, THREE).await.unwrap_err();
    assert!(error.message().expose().contains(r#"whether api.pay("a", 1) happened"#));
    assert!(!error.to_string().contains("\"a\""));
    let id = error.run().unwrap();
    let resolve = |found| world.journal().resolve(id, None, found, "Ada");
    resolve(standin::Resolution::Applied(None)).unwrap();
    resolve(standin::Resolution::NotApplied).unwrap();
    value(runner.resume(id).await);
    assert_eq!(world.writes(), ["a 1", "b 1", "c 1"]);
    assert!(resolve(standin::Resolution::NotApplied).is_err());
}
