//! Signing in to real peers: a FastAPI app, and a server of the official Python MCP SDK. `.ci/run` installs them.

use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::harness::{Done, Folder};
use crate::peers::{Peer, TOOLS};
use crate::server::{Server, tool_call};

fn python(program: &str, more: &[&str]) -> Peer {
    Peer::start(|port| {
        let mut python = Command::new(
            std::env::var("STANDIN_TEST_PYTHON").expect("a Python with .ci/peers/requirements.txt"),
        );
        python.arg(format!("{TOOLS}/peers/{program}")).arg(port.to_string()).args(more);
        python
    })
}

fn run(folder: &Folder, code: &str) -> Done {
    folder.piping(code, &["run", "-", "--yes", "--json"])
}

fn shop_settings(folder: &Folder, app: &Peer, credentials: &str) {
    folder.file(
        "standin.toml",
        format!("[[source]]\nopenapi = '{}/openapi.json'\n{credentials}", app.1),
    );
}

const CLIENT: &str =
    "oauth = { client_id = 'reports', client_secret = '${SECRET:-open+sesame/1}' }";

#[test]
#[ignore = "needs FastAPI"]
fn every_page_comes_though_tokens_expire_between_them() {
    let (app, folder) = (python("shop.py", &[]), Folder::new());
    shop_settings(&folder, &app, CLIENT);
    let code = "const all = { allPages: true };
        const lists = [await api.fromOne(all), await api.fromZero(all), await api.byOffset(all), (await api.byCursor(all)).items];
        return lists.map((orders) => orders.map((it) => it.id));";
    let done = run(&folder, code).json();
    let ids: Vec<u32> = (1..=25).collect();
    assert_eq!(
        (&done["value"], &done["warnings"]),
        (&json!([ids, ids, ids, ids]), &json!([])),
        "{done}"
    );
    let first = run(&folder, "return (await api.byCursor()).items.length;").json();
    assert!(first["warnings"][0].as_str().unwrap().contains("allPages"), "{first}");
}

#[test]
#[ignore = "needs FastAPI"]
fn long_ids_files_and_charsets_cross_and_tokens_do_not() {
    let (app, folder) = (python("shop.py", &[]), Folder::new());
    shop_settings(&folder, &app, CLIENT);
    let code = "const order = await api.newest();
        let times = 0;
        for (let n = 0; n < 5; n++) times = await api.pay({ body: order });
        const photo = await api.addPhoto({ body: { photo: btoa('\\x89PNG\\r\\n\\x1a\\n') } });
        const named = await api.addPhoto({ body: { photo: { content: btoa('a,b'), name: 'list.csv' } } });
        return [order.id, times, photo, named, await api.cities(), await api.me()];";
    let done = run(&folder, code).json();
    let expected = json!([
        "725653563933458433",
        5,
        ["photo.png", "image/png", 8],
        ["list.csv", "text/csv", 3],
        ["東京"],
        "Bearer [secret]"
    ]);
    assert_eq!(done["value"], expected, "{done}");
    assert!(!done["warnings"].to_string().contains("schema"), "{done}");
    let record = folder.standin(&["runs", "last", "--json"]).out;
    assert!(
        record.contains("725653563933458433")
            && !record.contains("token-")
            && !record.contains("sesame")
    );
}

#[test]
#[ignore = "needs FastAPI"]
fn missing_and_wrong_credentials_are_reported_before_a_model_is_asked() {
    let (app, folder) = (python("shop.py", &[]), Folder::new());
    let model = Server::start(vec![tool_call("commit", "return await api.me();")]);
    let ask = |credentials: &str| {
        shop_settings(folder.model(&model.url), &app, credentials);
        folder.standin(&["ask", "Who am I?", "--json"])
    };
    ask("").assert_failed(2, "config", "needs an OAuth client");
    let refused = ask("oauth = { client_id = 'reports', client_secret = 'not-this-one' }");
    refused.assert_failed(2, "source", "Unknown client");
    assert!(model.requests().is_empty() && !refused.out.contains("not-this-one"));
    assert_eq!(ask(CLIENT).json()["value"], "Bearer [secret]");
    assert!(
        model
            .requests()
            .iter()
            .all(|(_, body)| !body.contains("token-") && !body.contains("sesame"))
    );
}

/// Does what a person would with the address that `login` prints.
fn log_in(folder: &Folder) {
    let mut login = folder.command(&["login"]);
    let mut login =
        login.env("BROWSER", "true").stderr(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    let mut lines = BufReader::new(login.stderr.take().unwrap()).lines().map(Result::unwrap);
    let address = lines.find(|line| line.starts_with("  http")).unwrap();
    assert!(address.contains("code_challenge_method=S256"), "{address}");
    let page =
        Command::new("curl").args(["-sL", "--noproxy", "*", address.trim()]).output().unwrap();
    assert!(String::from_utf8_lossy(&page.stdout).contains("close this tab"));
    assert!(login.wait().unwrap().success(), "{:?}", lines.collect::<Vec<_>>());
}

fn token_file(folder: &Folder) -> PathBuf {
    let files =
        folder.0.path().join("home/tokens").read_dir().unwrap().map(|it| it.unwrap().path());
    files.into_iter().find(|it| it.extension().unwrap() == "json").unwrap()
}

#[test]
#[ignore = "needs the Python MCP SDK"]
fn an_mcp_server_is_signed_in_to_once_and_its_tokens_are_renewed() {
    for transport in ["mcp", "sse"] {
        let (server, folder) = (python("notes.py", &[transport]), Folder::new());
        folder.file("standin.toml", format!("[[source]]\nmcp = '{}/{transport}'", server.1));
        run(&folder, "return 1;").assert_failed(2, "source", "standin login");
        log_in(&folder);
        let mode = |path: &std::path::Path| path.metadata().unwrap().permissions().mode() & 0o777;
        let file = token_file(&folder);
        assert_eq!((mode(&file), mode(file.parent().unwrap())), (0o600, 0o700));

        let code = "const before = await api.ownToken();\nawait api.endTokens();
            return [before.result, (await api.listNotes({ allPages: true })).notes.length, (await api.ownToken()).result];";
        // The second run has only the refresh token that the first has stored.
        for _ in 0..2 {
            let done = run(&folder, code).json();
            assert_eq!(done["value"], json!(["[secret]", 25, "[secret]"]), "{transport}: {done}");
        }
        let mut stored: Value = serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
        stored["received_at"] = 0.into();
        std::fs::write(&file, stored.to_string()).unwrap();
        let first = run(&folder, "return (await api.listNotes()).notes.length;").json();
        assert!(first["warnings"][0].as_str().unwrap().contains("allPages"), "{first}");
        assert!(
            !std::fs::read_to_string(&file)
                .unwrap()
                .contains(stored["access_token"].as_str().unwrap())
        );

        // A run that its sign-in fails half-way is carried on, and no write is made twice.
        for (next, added) in [("", 2), ("await api.listNotes();", 4)] {
            let code = format!(
                "await api.addNote({{ then_sign_out: true }});{next}\nreturn (await api.addNote()).result;"
            );
            let stopped = run(&folder, &code);
            stopped.assert_failed(2, "source", "standin login");
            log_in(&folder);
            let resumed = folder.standin(&[
                "resume",
                stopped.json()["run"].as_str().unwrap(),
                "--yes",
                "--json",
            ]);
            assert_eq!(resumed.json()["value"], added, "{resumed:?}");
        }
        assert!(folder.standin(&["logout"]).out.starts_with("removed") && !file.exists());
        run(&folder, "return 1;").assert_failed(2, "source", "standin login");
    }
}
