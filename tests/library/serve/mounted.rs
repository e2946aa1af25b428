//! The server inside an application that has its own sign-in.

use std::sync::Arc;

use axum::extract::Request;
use serde_json::{Value, json};
use standin::{Effect, Handler, Journal, Live, Mock, Runner, Server, SignedIn};
use tokio::sync::{Notify, mpsc};

struct Site {
    url: String,
    /// Each payment tells of its start, and then waits to be let go.
    started: mpsc::UnboundedReceiver<u32>,
    go: Arc<Notify>,
    _folder: tempfile::TempDir,
}

impl Site {
    async fn start() -> Self {
        let (sender, started) = mpsc::unbounded_channel();
        let go = Arc::new(Notify::new());
        let gate = go.clone();
        let live_of = move |user: String| {
            let (sender, gate) = (sender.clone(), gate.clone());
            let pay = Handler::new("pay", Effect::Write, move |amount: u32| {
                sender.send(amount).unwrap();
                let gate = gate.clone();
                async move {
                    gate.notified().await;
                    Ok(amount)
                }
            });
            let close = Handler::new("close", Effect::WriteWithApproval, async |(): ()| Ok(true));
            let me = Handler::new("me", Effect::Read, move |(): ()| {
                std::future::ready(Ok(user.clone()))
            });
            Live::from_handlers([pay, close, me]).unwrap()
        };
        let folder = tempfile::tempdir().unwrap();
        let runner = Runner::new(Live::default())
            .allow_writes()
            .journal(Journal::sqlite(folder.path().join("runs.db")));
        let server = Server::new(Mock::generated(live_of(String::new()).spec().clone()), runner)
            .without_workers()
            .token("owner");
        let sign_in = move |mut request: Request| {
            if let Some(user) =
                request.headers().get("user").map(|it| it.to_str().unwrap().to_owned())
            {
                let caller = SignedIn::new(&user, live_of(user.clone()));
                request.extensions_mut().insert(if user == "ada" {
                    caller.may_approve()
                } else {
                    caller
                });
            }
            std::future::ready(request)
        };
        let app = axum::Router::new()
            .nest("/{tenant}/scripts", server.router().await.unwrap())
            .layer(axum::middleware::map_request(sign_in));
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/acme/scripts", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, app).into_future());
        Self { url, started, go, _folder: folder }
    }

    fn post(&self, path: &str, body: Value) -> reqwest::RequestBuilder {
        reqwest::Client::builder()
            .no_proxy()
            .build()
            .unwrap()
            .post(format!("{}{path}", self.url))
            .json(&body)
    }

    async fn ask(&self, user: &str, path: &str, body: Value) -> (u16, Value) {
        let response = self
            .post(path, body)
            .header("user", user)
            .header("host", "claims.example")
            .send()
            .await
            .unwrap();
        (response.status().as_u16(), response.json().await.unwrap())
    }
}

#[tokio::test]
async fn each_caller_has_their_own_api_runs_and_rights() {
    let site = Site::start().await;
    let me = json!({ "code": "return api.me();" });
    assert_eq!(
        site.post("/api/run", me.clone()).bearer_auth("owner").send().await.unwrap().status(),
        401
    );
    let foreign = site
        .post("/api/run", me.clone())
        .header("user", "bo")
        .header("origin", "https://other.example");
    assert_eq!(foreign.send().await.unwrap().status(), 403);
    for (user, may_approve) in [("ada", true), ("bo", false)] {
        assert_eq!(site.ask(user, "/api/run", me.clone()).await.1["value"], user);
        let (_, paused) = site
            .ask(user, "/api/run", json!({ "code": "await api.close(); return api.me();" }))
            .await;
        let run = format!("/api/runs/{}", paused["run"].as_str().unwrap());
        assert_eq!(site.ask("cy", &format!("{run}/deny"), json!({})).await.0, 404);
        assert_eq!(site.ask(user, &format!("{run}/resume"), json!({})).await.1["status"], "paused");
        let record = format!("{}{run}", site.url);
        let record =
            reqwest::Client::builder().no_proxy().build().unwrap().get(record).header("user", user);
        let record: Value = record.send().await.unwrap().json().await.unwrap();
        let (status, approved) = site
            .ask(user, &format!("{run}/approve"), json!({ "revision": record["run"]["revision"] }))
            .await;
        assert_eq!(
            (status, approved["value"] == user),
            if may_approve { (200, true) } else { (403, false) }
        );
    }
}

#[tokio::test]
async fn a_client_that_leaves_cuts_no_run_off_between_its_writes() {
    let mut site = Site::start().await;
    let request = site
        .post("/api/run", json!({ "code": "await api.pay(1); await api.pay(2);" }))
        .header("user", "bo");
    let client = tokio::spawn(request.send());
    assert_eq!(site.started.recv().await, Some(1));
    client.abort();
    tokio::time::sleep(std::time::Duration::from_millis(100)).await;
    site.go.notify_one();
    let second = tokio::time::timeout(std::time::Duration::from_secs(20), site.started.recv());
    assert_eq!(second.await, Ok(Some(2)));
    site.go.notify_one();
}
