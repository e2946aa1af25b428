//! The routes behind the page. `.ci/page` has the page itself in a browser.

use serde_json::{Value, json};
use standin::model::Scripted;
use standin::{Author, RunStatus, Script, Server};

use super::{ORIGIN, PLACE, Site};
use crate::fixture::{SECRET, generated, runner};
use crate::stores::Store;

async fn keeping_conversations(store: &Store) -> Site {
    let server = Server::new(generated(), runner().0.journal(store.journal()));
    let server = server.author(Author::new(Scripted::commits(ORIGIN), generated()));
    Site::start(|_| server.keep_conversations().without_workers().token("owner-key")).await
}

#[tokio::test]
async fn conversations_of_format_1_open_whole_and_one_that_has_gone_unused_expires() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::new(folder.path());
    let text = include_str!("../../formats/conversation-1.json");
    let stored = store.journal().key_value_store().unwrap();
    let samples = [
        ("whole", text.into()),
        ("bare", include_str!("../../formats/history-1.json").into()),
        ("old", text.replace("2999", "2001")),
    ];
    tokio::task::spawn_blocking(move || {
        samples.iter().for_each(|(id, text): &(_, String)| {
            stored.put("sessions of null", id, text, 9).unwrap()
        });
    })
    .await
    .unwrap();
    let site = keeping_conversations(&store).await;
    let get = async |route: &str| site.send("owner", route, json!({})).await.1;
    assert_eq!(get("GET /api/sessions").await["sessions"], json!(["bare", "whole"]));
    let sample: Value = serde_json::from_str(text).unwrap();
    let whole = get("GET /api/sessions/whole").await;
    assert_eq!(
        (&whole["questions"], &whole["history"]["turns"]),
        (&sample["questions"], &sample["turns"])
    );
    let bare = get("GET /api/sessions/bare").await;
    assert_eq!(bare["questions"][0]["request"], bare["history"]["turns"][0]["request"]);
    // An older release reads the same text as a history.
    assert_eq!(serde_json::from_str::<standin::History>(text).unwrap().turns().len(), 1);
}

#[tokio::test]
async fn working_an_answer_out_again_never_writes() {
    let site = Site::start(|it| it).await;
    let history = json!({ "standin_history": 1, "turns": [{ "request": "Where?", "script": ORIGIN }, { "request": "Order", "script": PLACE }] });
    let session =
        site.send("ada", "POST /api/sessions", json!({ "history": history })).await.1["session"]
            .clone();
    let route = format!("/api/sessions/{}", session.as_str().unwrap());
    let questions =
        site.send("ada", &format!("GET {route}"), json!({})).await.1["questions"].clone();
    let refresh = async |index: usize| {
        site.send(
            "ada",
            &format!("POST {route}/refresh"),
            json!({ "question": questions[index]["id"] }),
        )
        .await
        .1
    };
    assert_eq!(refresh(0).await["value"], SECRET);
    assert_eq!(refresh(1).await["error"]["kind"], "type");
    assert_eq!(site.send("ada", "GET /api/runs", json!({})).await.1["runs"], json!([]));
}

#[tokio::test]
async fn a_token_reaches_neither_anothers_answers_and_requests_nor_the_sources() {
    let site = Site::start(|it| it).await;
    let session = site.send("ada", "POST /api/sessions", json!({})).await.1["session"].clone();
    let asked = site
        .send("ada", "POST /api/ask?page=true", json!({ "request": "Where?", "session": session }))
        .await
        .1;
    let rows = format!("POST /api/answers/{}/rows", asked["answer"]["id"].as_str().unwrap());
    let sent = format!("GET /api/sent/{}", asked["question"]["id"].as_str().unwrap());
    for route in [&rows, &sent] {
        assert_eq!(
            (site.send("ada", route, json!({})).await.0, site.send("bo", route, json!({})).await.0),
            (200, 404)
        );
    }
    assert_eq!(
        site.send("ada", &rows, json!({ "offset": usize::MAX, "sort": 99 })).await.1["rows"],
        json!([])
    );
    assert_eq!(site.send("ada", &rows, json!({ "part": 1 })).await.0, 400);
    assert_eq!(
        site.send("ada", "PUT /api/files/a.csv", json!({})).await.1["error"]["reason"],
        "forbidden"
    );

    let slow = site.request("ada", "POST /api/run?id=slow").header("accept", "text/event-stream");
    let slow = slow
        .json(&json!({ "code": "await new Promise((go) => setTimeout(go, 20000));" }))
        .send()
        .await
        .unwrap();
    assert_eq!(site.send("bo", "POST /api/requests/slow/stop", json!({})).await.0, 404);
    assert_eq!(site.send("ada", "POST /api/requests/slow/stop", json!({})).await.0, 200);
    assert!(slow.text().await.unwrap().contains(r#""reason":"stopped""#));
}

#[tokio::test]
async fn what_one_token_says_a_term_means_holds_for_it_alone() {
    let site = Site::start(|it| it).await;
    let code = json!({ "code": "return (await api.orders()).filter((it) => means(it['Origin state'], 'island')).length;", "request": "From the island" });
    let first = site.send("ada", "POST /api/run", code.clone()).await.1;
    site.send(
        "ada",
        "POST /api/meanings",
        json!({ "unmatched": first["unmatched"][0], "values": [SECRET] }),
    )
    .await;
    for (who, count) in [("ada", 3), ("bo", 0)] {
        assert_eq!(site.send(who, "POST /api/run", code.clone()).await.1["value"], count);
    }
}

#[tokio::test]
async fn a_saved_function_tells_no_model_what_its_question_hid() {
    let site = Site::start(|it| it).await;
    let save = json!({ "code": "return 1;", "description": "Orders of Ilse, ada@example.org", "hide": ["Ilse"] });
    site.send("ada", "PUT /api/functions/first", save).await;
    site.send("ada", "PATCH /api/functions/first", json!({ "name": "second" })).await;
    site.send("ada", "PUT /api/functions/third", json!({ "code": "return api.second();" })).await;
    let refused =
        site.send("ada", "PATCH /api/functions/second", json!({ "name": "first" })).await.1;
    assert!(refused["error"]["message"].as_str().unwrap().contains("used by third"));
    site.send("ada", "POST /api/ask", json!({ "request": "Where?" })).await;
    let seen = format!("{:?}", site.model.requests());
    assert!(
        seen.contains("Orders of …") && !seen.contains("Ilse") && !seen.contains("ada@"),
        "{seen}"
    );
}

#[tokio::test]
async fn a_client_that_is_asked_by_reply_to_open_the_run_does_not_run_it_twice() {
    let site = Site::start(|it| it).await;
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": { "name": "Desk", "version": "1" },
        "io.modelcontextprotocol/clientCapabilities": { "elicitation": { "url": {} } },
    });
    let call = async |params: &Value| {
        let request = site
            .request("ada", "POST /mcp")
            .header("accept", "application/json, text/event-stream");
        let request = request
            .header("mcp-protocol-version", "2026-07-28")
            .header("mcp-method", "tools/call")
            .header("mcp-name", "commit");
        let reply = request
            .json(&json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params }))
            .send()
            .await;
        reply.unwrap().json::<Value>().await.unwrap()
    };
    let mut params = json!({ "name": "commit", "arguments": { "code": ORIGIN }, "_meta": meta });
    let asked = call(&params).await;
    let question = &asked["result"]["inputRequests"]["open"]["params"];
    assert_eq!(question["mode"], "url", "{asked}");
    params["requestState"] = asked["result"]["requestState"].clone();
    params["inputResponses"] = json!({ "open": { "action": "accept" } });
    let receipt = call(&params).await["result"]["content"][0]["text"].clone();
    let runs = site.send("ada", "GET /api/runs", json!({})).await.1["runs"].clone();
    let link = format!("{}/#/runs/{}", site.url, runs[0]["id"].as_str().unwrap());
    assert!(question["url"] == link && receipt.as_str().unwrap().ends_with(&link), "{receipt}");
    assert_eq!(
        (runs.as_array().unwrap().len(), runs[0]["asked_by"].as_str()),
        (1, Some("Ada, through the MCP client Desk"))
    );
}

#[tokio::test]
async fn a_sign_in_code_goes_only_to_the_browser_and_works_once() {
    let (opened, addresses) = std::sync::mpsc::channel();
    let site = Site::start(|it| {
        it.browser(move |address| opened.send(address.to_owned()).map_err(std::io::Error::other))
    })
    .await;
    let open = || site.send("nobody", "POST /sign-in/open", json!({ "place": "/runs/a&token=b" }));
    assert_eq!(open().await, (200, json!({ "status": "ok" })));
    assert_eq!(open().await.0, 400);
    let address = addresses.try_recv().unwrap();
    let code = address
        .strip_prefix(&format!("{}/#code=", site.url))
        .unwrap()
        .strip_suffix("&place=")
        .unwrap();
    let redeem = async |code: &str| {
        site.send("nobody", "POST /sign-in", json!({ "code": code })).await.1["token"].clone()
    };
    assert_eq!(
        [redeem("").await, redeem(code).await, redeem(code).await],
        [Value::Null, "owner-key".into(), Value::Null]
    );
}

#[tokio::test]
async fn planning_first_gathers_a_loops_writes_and_leaves_other_runs_as_they_are() {
    let folder = tempfile::tempdir().unwrap();
    let (runner, store) = runner();
    let runner = runner.journal(Store::new(folder.path()).journal()).plan_first();
    let run = async |code: &str| runner.run(&Script::new(code)).await;
    let plan = run("for (const id of [1, 2]) await api.place(id, [{ sku: 'a' }]);").await.unwrap();
    assert_eq!((plan.planned().unwrap().expose().len(), store.calls().len()), (2, 0));

    let chained =
        run("await api.refund(await api.place(1, [{ sku: 'a' }]), 'a mistake');").await.unwrap();
    assert!(
        chained.warnings().expose()[0]
            .contains("an id from the answer of api.place, which is made up")
    );
    assert!(plan.warnings().expose().is_empty());

    let unreached =
        run("if ((await api.orders()).length > 9) await api.place(1, [{ sku: 'a' }]);\nreturn 5;")
            .await
            .unwrap();
    assert!(
        unreached.planned().is_none()
            && unreached.id().is_none()
            && *unreached.value().expose() == 5
    );
    assert_eq!(store.calls(), ["orders"]);

    let fussy =
        run("if ((await api.place(1, [{ sku: 'a' }])) !== 2 ** 31) throw new Error('odd');")
            .await
            .unwrap_err();
    assert_eq!(fussy.kind(), standin::ErrorKind::Paused);
    let allowed = runner.clone().allow_writes().run(&Script::new(PLACE)).await.unwrap();
    assert_eq!(allowed.made().expose().len(), 1);
    let journal = runner.own_journal().unwrap().clone();
    let runs = tokio::task::spawn_blocking(move || journal.runs()).await.unwrap().unwrap();
    assert_eq!(
        runs.iter().map(|it| it.status).collect::<Vec<_>>(),
        [RunStatus::Ok, RunStatus::Paused, RunStatus::Planned, RunStatus::Planned]
    );
}

#[tokio::test]
async fn a_stop_after_a_write_that_no_journal_has_does_not_pass_for_harmless() {
    let (runner, store) = runner();
    let site = Site::start(|_| {
        Server::new(generated(), runner.allow_writes()).without_workers().token("owner-key")
    })
    .await;
    let code =
        "await api.place(1, [{ sku: 'a' }]);\nawait new Promise((go) => setTimeout(go, 20000));";
    let slow = site.request("owner", "POST /api/run?id=slow").header("accept", "text/event-stream");
    let slow = slow.json(&json!({ "code": code })).send().await.unwrap();
    while store.calls().is_empty() {
        tokio::time::sleep(std::time::Duration::from_millis(10)).await;
    }
    site.send("owner", "POST /api/requests/slow/stop", json!({})).await;
    assert!(slow.text().await.unwrap().contains("had begun to write"));
}
