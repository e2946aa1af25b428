//! The HTTP server, on threads. `cli/tests` has it with workers and with real clients.

mod chat;
mod fresh;
mod mounted;
mod page;

use serde_json::{Value, json};
use standin::model::Scripted;
use standin::source::{Mcp, OpenApi};
use standin::{Author, Runner, Script, Server};

use crate::fixture::{SECRET, Store, generated, runner};

const ORIGIN: &str = "return (await api.orders())[0]?.['Origin state'];";
const PLACE: &str = "return api.place(1, [{ sku: 'a' }]);";

struct Site {
    url: String,
    model: Scripted,
    store: Store,
    stop: tokio::sync::oneshot::Sender<()>,
    served: tokio::task::JoinHandle<standin::Result<()>>,
    _folder: tempfile::TempDir,
}

impl Site {
    async fn start(set_up: impl FnOnce(Server) -> Server) -> Self {
        let (folder, model, (runner, store)) =
            (tempfile::tempdir().unwrap(), Scripted::commits(ORIGIN), runner());
        let server = Server::new(
            generated(),
            runner.journal(crate::stores::Store::new(folder.path()).journal()),
        )
        .author(Author::new(model.clone(), generated()))
        .functions(folder.path().join("functions"))
        .without_workers()
        .token("owner-key")
        .named_token("Ada", "ada-key")
        .named_token("Bo", "bo-key");
        let (listener, (stop, stopped)) = (
            tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap(),
            tokio::sync::oneshot::channel(),
        );
        let url = format!("http://{}", listener.local_addr().unwrap());
        Self {
            url,
            model,
            store,
            stop,
            served: tokio::spawn(set_up(server).http(listener, async { _ = stopped.await })),
            _folder: folder,
        }
    }

    fn request(&self, who: &str, route: &str) -> reqwest::RequestBuilder {
        let (method, path) = route.split_once(' ').unwrap();
        let client = reqwest::Client::builder().no_proxy().build().unwrap();
        client
            .request(method.parse().unwrap(), format!("{}{path}", self.url))
            .bearer_auth(format!("{who}-key"))
    }

    async fn send(&self, who: &str, route: &str, body: Value) -> (u16, Value) {
        let response = self.request(who, route).json(&body).send().await.unwrap();
        (response.status().as_u16(), response.json().await.unwrap())
    }
}

#[tokio::test]
async fn tokens_hosts_origins_and_sizes_are_checked() {
    let site = Site::start(|it| it.host("standin.example")).await;
    for (who, header, expected) in [
        ("nobody", ("x", "x"), 401),
        ("nobody", ("x-api-key", "ada-key"), 200),
        ("ada", ("host", "rebound.example"), 403),
        ("ada", ("host", "standin.example:443"), 200),
        ("ada", ("origin", "http://localhost:1"), 403),
        ("ada", ("origin", "null"), 403),
        ("ada", ("origin", &site.url), 200),
    ] {
        for route in ["GET /api/runs", "GET /metrics"] {
            assert_eq!(
                site.request(who, route).header(header.0, header.1).send().await.unwrap().status(),
                expected,
                "{header:?}"
            );
        }
    }
    assert_eq!(site.request("nobody", "POST /mcp").send().await.unwrap().status(), 401);
    assert_eq!(site.request("nobody", "GET /healthz").send().await.unwrap().status(), 200);
    assert_eq!(
        site.request("ada", "POST /api/run")
            .header("content-length", 5 << 20)
            .send()
            .await
            .unwrap()
            .status(),
        413
    );
    assert_eq!(site.send("ada", "POST /api/run", json!({ "cod": "1" })).await.0, 400);
}

#[tokio::test]
async fn a_question_a_draft_and_a_refusal_reach_a_client() {
    use crate::server::{Server as Provider, completion, tool_call};

    let provider = Provider::start(vec![
        completion(json!({ "content": "Which year?" })),
        tool_call("commit", "api.nope()"),
        tool_call("commit", "api.nope()"),
        completion(json!({ "refusal": "Not that." })),
    ]);
    let model = standin::model::Remote::new("openai:m").unwrap().base_url(&provider.url).unwrap();
    let site = Site::start(|it| it.author(Author::new(model, generated()).max_turns(1))).await;
    let ask = || site.send("ada", "POST /api/ask", json!({ "request": "Count", "model": "m" }));
    let chat = json!({ "model": "m", "messages": [{ "role": "user", "content": "Count" }] });
    let chat = || site.send("ada", "POST /v1/chat/completions", chat.clone());
    assert_eq!(ask().await.1["text"], "Which year?");
    assert_eq!(ask().await.1["draft"]["code"], "api.nope()");
    let (status, failed) = chat().await;
    assert!(
        status == 422
            && failed["error"]["message"].as_str().unwrap().ends_with("draft:\n\napi.nope()")
    );
    let (status, refused) = chat().await;
    assert_eq!((status, refused["error"]["kind"].as_str()), (400, Some("model")));
    assert_eq!(site.store.calls(), [""; 0]);
}

#[tokio::test]
async fn each_token_has_its_own_sessions_and_runs() {
    let site = Site::start(|it| it).await;
    let session = site.send("ada", "POST /api/sessions", json!({})).await.1["session"].clone();
    let ask = json!({ "request": "Where?", "session": session });
    assert_eq!(site.send("ada", "POST /api/ask", ask.clone()).await.1["value"], SECRET);
    assert_eq!(site.send("bo", "POST /api/ask", ask).await.0, 404);

    let paused = site.send("ada", "POST /api/run", json!({ "code": PLACE })).await.1;
    let (approve, seen) = (
        format!("POST /api/runs/{}/approve", paused["run"].as_str().unwrap()),
        json!({ "revision": paused["revision"] }),
    );
    for (who, count) in [("ada", 1), ("bo", 0), ("owner", 1)] {
        assert_eq!(
            site.send(who, "GET /api/runs", json!({})).await.1["runs"].as_array().unwrap().len(),
            count
        );
    }
    assert_eq!(
        (
            site.send("bo", &approve, seen.clone()).await.0,
            site.send("ada", &approve, json!({ "revision": 0 })).await.0
        ),
        (404, 400)
    );
    assert_eq!(
        (site.send("ada", &approve, seen).await.1["status"].as_str(), site.store.calls()),
        (Some("ok"), vec!["orders", "place"])
    );
    let metrics = site.request("ada", "GET /metrics").send().await.unwrap().text().await.unwrap();
    assert!(
        metrics.contains("standin_runs_total{outcome=\"ok\"} 2\n")
            && metrics.contains("le=\"+Inf\"} 3\n"),
        "{metrics}"
    );
}

#[tokio::test]
async fn events_come_in_order_and_only_the_result_has_data() {
    let site = Site::start(|it| it).await;
    let request = site
        .request("ada", "POST /api/ask")
        .header("accept", "text/event-stream")
        .json(&json!({ "request": "Where?" }));
    let text = request.send().await.unwrap().text().await.unwrap();
    let names: Vec<&str> = text.lines().filter_map(|line| line.strip_prefix("event: ")).collect();
    assert_eq!(
        names,
        ["asking", "replied", "examined", "committed", "running", "called", "result"]
    );
    assert!(text.find(SECRET) > text.find("event: result"));
}

#[tokio::test]
async fn a_chat_clients_history_gives_the_model_scripts_and_no_answers() {
    let site = Site::start(|it| it).await;
    let mut messages = vec![
        json!({ "role": "system", "content": "Be brief." }),
        json!({ "role": "user", "content": "Where?" }),
    ];
    let first = site
        .send("ada", "POST /v1/chat/completions", json!({ "messages": messages }))
        .await
        .1["choices"][0]["message"]
        .clone();
    assert_eq!(first["content"], SECRET);
    let last =
        json!([{ "type": "tool_result", "content": SECRET }, { "type": "text", "text": "Again" }]);
    messages.extend([
        first,
        json!({ "role": "tool", "content": SECRET }),
        json!({ "role": "user", "content": last }),
    ]);
    assert_eq!(site.send("ada", "POST /v1/messages", json!({ "messages": messages })).await.0, 200);
    let seen = format!("{:?}", site.model.requests()[1]);
    assert!(
        ["Be brief.", "Where?", "[0]?.", "Again"].iter().all(|it| seen.contains(it))
            && !seen.contains(SECRET),
        "{seen}"
    );
}

#[tokio::test]
async fn a_full_queue_answers_429_and_a_shutdown_waits_for_work() {
    let site = Site::start(|it| it.queue(1)).await;
    let slow = site.request("ada", "POST /api/run").header("accept", "text/event-stream");
    let slow = slow
        .json(
            &json!({ "code": "await new Promise((go) => setTimeout(go, 1500));\nreturn 'late';" }),
        )
        .send()
        .await
        .unwrap();
    assert_eq!(site.send("bo", "POST /api/run", json!({ "code": "1" })).await.0, 429);
    site.stop.send(()).unwrap();
    assert!(slow.text().await.unwrap().contains("\"late\""));
    site.served.await.unwrap().unwrap();
}

#[tokio::test]
async fn its_own_document_describes_it_and_a_saved_function_becomes_an_mcp_tool() {
    let site = Site::start(Server::share_results).await;
    let run = async |live, code| {
        Runner::new(live)
            .allow_writes()
            .run(&Script::new(code))
            .await
            .map_err(|it| it.message().expose().to_owned())
            .unwrap()
    };
    let api =
        OpenApi::new(format!("{}/openapi.json", site.url)).bearer("ada-key").open().await.unwrap();
    let code = "const save = (code: string) => api.saveFunction({ id: 'twice', body: { code, input: 1 } });\n\
        return [(await save('input.nope()')).status, (await save('return input * 2;')).status, (await api.callFunction({ id: 'twice', body: { input: 4 } })).value];";
    let done = run(api, code).await;
    assert_eq!(
        (done.value().expose(), done.warnings().expose()),
        (&json!(["failed", "ok", 8]), &[][..])
    );
    let tools = Mcp::url(format!("{}/mcp", site.url))
        .header("Authorization", "Bearer bo-key")
        .open()
        .await
        .unwrap();
    let done = run(
        tools,
        "[(await api.runTwice({ input: 5 })).value, (await api.ask({ request: 'Where?' })).value]",
    )
    .await;
    assert_eq!(*done.value().expose(), json!([10, SECRET]));
}

#[tokio::test]
async fn replicas_share_their_runs_sessions_and_functions() {
    let folder = tempfile::tempdir().unwrap();
    let store = crate::stores::Store::new(folder.path());
    let replica = async || {
        let server = Server::new(generated(), runner().0.journal(store.journal()))
            .author(Author::new(Scripted::commits(ORIGIN), generated()));
        Site::start(|_| {
            server
                .shared()
                .without_workers()
                .named_token("Ada", "ada-key")
                .named_token("Bo", "bo-key")
        })
        .await
    };
    let (one, other, none) = (replica().await, replica().await, json!({}));
    let session = one.send("ada", "POST /api/sessions", none.clone()).await.1["session"].clone();
    for site in [&other, &one] {
        assert_eq!(
            site.send(
                "ada",
                "POST /api/ask",
                json!({ "request": "Where\0 from?", "session": session })
            )
            .await
            .1["value"],
            SECRET
        );
    }
    let route = format!("GET /api/sessions/{}", session.as_str().unwrap());
    assert_eq!(
        other.send("ada", &route, none.clone()).await.1["history"]["turns"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
    assert_eq!(other.send("bo", &route, none.clone()).await.0, 404);

    let save = |code: &str, replace: bool| json!({ "code": code, "replace": replace });
    one.send("ada", "PUT /api/functions/order", save("return 1;", false)).await;
    assert_eq!(other.send("ada", "PUT /api/functions/order", save(PLACE, false)).await.0, 400);
    other.send("ada", "PUT /api/functions/order", save(PLACE, true)).await;
    let waiting = one.send("ada", "POST /api/functions/order/call", none.clone()).await.1;
    let approve = format!("POST /api/runs/{}/approve", waiting["run"].as_str().unwrap());
    assert_eq!(
        other.send("ada", &approve, json!({ "revision": waiting["revision"] })).await.1["status"],
        "ok"
    );
    one.send("ada", "DELETE /api/functions/order", none.clone()).await;
    assert_eq!(other.send("ada", "GET /api/functions", none).await.1["functions"], json!([]));
}

#[tokio::test]
async fn a_connection_is_closed_when_it_is_idle_and_not_while_it_is_answered() {
    use std::io::{Read, Write};

    let site = Site::start(|it| it.idle_timeout(std::time::Duration::from_millis(200))).await;
    for sent in ["", "GET /hea", "GET /healthz HTTP/1.1\r\nhost: localhost\r\n\r\n"] {
        let mut stream = std::net::TcpStream::connect(&site.url[7..]).unwrap();
        stream.set_read_timeout(Some(std::time::Duration::from_secs(20))).unwrap();
        stream.write_all(sent.as_bytes()).unwrap();
        tokio::task::spawn_blocking(move || stream.read_to_end(&mut Vec::new()))
            .await
            .unwrap()
            .unwrap();
    }
    let slow = json!({ "code": "await new Promise((go) => setTimeout(go, 600));\nreturn 1;" });
    assert_eq!(site.send("ada", "POST /api/run", slow).await.1["value"], 1);
}

#[tokio::test]
async fn an_error_has_its_reason_and_a_remedy_in_the_servers_words() {
    let site = Site::start(|it| it).await;
    let (status, reply) = site.send("ada", "GET /api/runs/nope", json!({})).await;
    assert_eq!((status, &reply["error"]["reason"]), (404, &json!("not_found")));
    assert_eq!(reply["error"]["message"], "there is no run \"nope\"; GET /api/runs lists them");
    assert_eq!(reply["error"]["remedy"]["action"], "list_runs");

    let twice = json!({ "code": "await api.place(1, [{ sku: 'a' }]);\nawait api.place(2, [{ sku: 'b' }]);" });
    let paused = site.send("ada", "POST /api/run", twice).await.1;
    let route = |verb: &str| format!("POST /api/runs/{}/{verb}", paused["run"].as_str().unwrap());
    let seen = json!({ "revision": paused["revision"] });
    site.send("ada", &route("approve"), seen.clone()).await;
    assert_eq!(site.send("ada", &route("approve"), seen).await.1["error"]["reason"], "conflict");
    assert_eq!(site.send("ada", &route("deny"), json!({})).await.1["made"][0]["args"][0], 1);
}
