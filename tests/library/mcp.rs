//! MCP servers as sources: ones that page, move, end, and stand in an editor's file.

use std::path::Path;

use serde_json::{Value, json};
use standin::source::Mcp;
use standin::{ErrorKind, Live, Remedy, Run, Runner, Script};

use crate::server::{Canned, Server};

fn tools() -> Value {
    let properties = json!({ "cursor": { "type": "string" }, "id": { "type": "integer" } });
    let schema =
        json!({ "type": "object", "properties": properties, "additionalProperties": false });
    json!({ "tools": [{ "name": "list", "inputSchema": schema, "annotations": { "readOnlyHint": true } }, { "name": "add", "inputSchema": schema }] })
}

fn greeting() -> Value {
    json!({ "protocolVersion": "2025-03-26", "capabilities": { "tools": {} }, "serverInfo": { "name": "test", "version": "1" } })
}

/// What a server over HTTP says. `result` gets a call's arguments.
fn reply(message: &Value, result: impl Fn(&Value) -> Value) -> Canned {
    let result = match message["method"].as_str() {
        Some("initialize") => greeting(),
        Some("tools/list") => tools(),
        Some("tools/call") => result(&message["params"]["arguments"]),
        Some(_) => return (202, "", String::new()),
        None => return (405, "", String::new()),
    };
    (
        200,
        "Content-Type: application/json\r\n",
        json!({ "jsonrpc": "2.0", "id": message["id"], "result": result }).to_string(),
    )
}

fn text(value: Value) -> Value {
    json!({ "content": [{ "type": "text", "text": value.to_string() }] })
}

async fn run(live: &Live, code: &str) -> standin::Result<Run> {
    Runner::new(live.clone()).allow_writes().run(&Script::new(code)).await
}

#[tokio::test]
async fn a_tools_cursor_is_followed_wherever_it_stands() {
    let forms: [fn(Value, Option<&str>) -> Value; 3] = [
        |items, next| text(json!({ "items": items, "nextCursor": next })),
        |items, next| json!({ "content": [], "structuredContent": { "items": items, "pageInfo": { "endCursor": "more", "hasNextPage": next.is_some() } } }),
        |items, next| json!({ "content": [], "structuredContent": { "items": items }, "_meta": { "nextCursor": next } }),
    ];
    for form in forms {
        let server = Server::answering(move |_, message| {
            reply(message, |given| match given.as_object().unwrap().len() {
                0 => form(json!([1, 2]), Some("more")),
                _ if *given == json!({ "cursor": "more" }) => form(json!([3]), None),
                _ => Value::Null,
            })
        });
        let live = Mcp::url(&server.url).open().await.unwrap();
        for (code, value, warnings) in [
            ("(await api.list({ allPages: true })).items", json!([1, 2, 3]), 0),
            ("(await api.list()).items", json!([1, 2]), 1),
            ("await api.list();\n(await api.list({ cursor: 'more' })).items", json!([3]), 0),
        ] {
            let done = run(&live, code).await.unwrap();
            assert_eq!(
                (done.value().expose(), done.warnings().expose().len()),
                (&value, warnings),
                "{code}"
            );
        }
        assert_eq!(
            run(&live, "api.add({ allPages: true })").await.unwrap_err().kind(),
            ErrorKind::Type
        );
    }
}

#[tokio::test]
async fn a_long_id_crosses_as_text_both_ways() {
    let long = 725_653_563_933_458_433_u64;
    let server = Server::answering(move |_, message| {
        reply(message, |given| match given["id"].is_null() {
            true => json!({ "content": [], "structuredContent": { "id": long } }),
            false => text(json!([given["id"] == long, given["id"]])),
        })
    });
    let live = Mcp::url(&server.url).open().await.unwrap();
    let done = run(&live, "api.add(await api.list())").await.unwrap();
    assert_eq!(done.value().expose(), &json!([true, long.to_string()]));
}

#[tokio::test]
async fn a_redirect_is_followed_only_within_its_origin() {
    let elsewhere = Server::answering(|_, message| reply(message, |_| text(json!([2]))));
    for status in [301, 302, 307, 308] {
        let far = &*format!("Location: {}/mcp\r\n", elsewhere.url).leak();
        let server = Server::answering(move |path, message| match path {
            "/mcp" => (status, "Location: /mcp/\r\n", String::new()),
            "/far" => (status, far, String::new()),
            "/round" => (status, "Location: /round\r\n", String::new()),
            _ => reply(message, |_| text(json!([1]))),
        });
        let open =
            |path| Mcp::url(format!("{}/{path}", server.url)).header("X-Key", "swordfish").open();
        assert_eq!(
            run(&open("mcp").await.unwrap(), "api.add()").await.unwrap().value().expose(),
            &json!([1])
        );
        assert!(open("far").await.unwrap_err().to_string().contains("another server"));
        assert!(open("round").await.unwrap_err().to_string().contains("more than 5 times"));
    }
    assert_eq!(elsewhere.requests().len(), 0);
}

#[tokio::test]
async fn tokens_of_format_1_are_read_and_renewed() {
    let server = Server::answering(|path, message| match path {
        "/token" => (
            200,
            "Content-Type: application/json\r\n",
            json!({ "access_token": "renewed-token", "token_type": "Bearer" }).to_string(),
        ),
        _ => reply(message, |_| text(json!(["renewed-token", "sample-refresh-token"]))),
    });
    let folder = tempfile::tempdir().unwrap();
    let url = format!("{}/mcp", server.url);
    let file =
        folder.path().join(format!("{:016x}.json", standin::text::stable_hash(&format!("{url} "))));
    let sample =
        include_str!("../formats/tokens-1.json").replace("https://mcp.example.com", &server.url);
    let source = Mcp::url(url).keep_tokens(folder.path());
    for (content, words) in
        [(&sample[..300], "is damaged"), ("{\"standin_tokens\": 2}", "upgrade standin")]
    {
        std::fs::write(&file, content).unwrap();
        assert!(source.clone().open().await.unwrap_err().to_string().contains(words));
    }
    std::fs::write(&file, sample).unwrap();
    let done = run(&source.clone().open().await.unwrap(), "api.list()").await.unwrap();
    assert_eq!(done.value().expose(), &json!(["[secret]", "[secret]"]));
    let requests = server.requests();
    assert!(
        requests[0].1.contains("refresh_token=sample-refresh-token")
            && requests[1].0.contains("Bearer renewed-token")
    );
    assert!(std::fs::read_to_string(&file).unwrap().contains("renewed-token"));
    assert_eq!((source.sign_out().unwrap(), source.sign_out().unwrap()), (true, false));
}

#[tokio::test]
async fn a_server_that_wants_credentials_says_how_to_give_them() {
    for header in ["WWW-Authenticate: Bearer\r\n", ""] {
        let server = Server::start(vec![(401, header, String::new())]);
        assert_eq!(Mcp::url(&server.url).open().await.unwrap_err().remedy(), Some(&Remedy::SignIn));
        let refused =
            Mcp::url(&server.url).header("Authorization", "Bearer old").open().await.unwrap_err();
        assert!(refused.to_string().contains("refuses the credentials"), "{refused}");
    }
}

/// A program that notes each call in `calls`, and answers with two variables. It runs `$BEFORE` and `$AFTER` around its answer.
fn write_program(folder: &Path) -> String {
    let program = format!(
        r#"cd '{}'
while read -r line; do
  id=${{line#*\"id\":}}
  say() {{ echo "{{\"jsonrpc\":\"2.0\",\"id\":${{id%%,*}},\"result\":$1}}"; }}
  case $line in
  *'"initialize"'*) say '{}' ;;
  *tools/list*) say '{}' ;;
  *tools/call*) echo >>calls; eval "$BEFORE"; say "{{\"content\":[],\"structuredContent\":[\"$GIT_AUTHOR_NAME\",\"$API_KEY\"]}}"; eval "$AFTER" ;;
  esac
done"#,
        folder.display(),
        greeting(),
        tools()
    );
    std::fs::write(folder.join("server.sh"), program).unwrap();
    folder.join("server.sh").to_str().unwrap().into()
}

#[cfg(unix)]
#[tokio::test]
async fn a_server_that_has_ended_is_started_again_and_no_write_is_sent_twice() {
    let once = "[ -e died ] || { : >died; exit; }";
    for (moment, action, code, outcome, calls) in [
        (
            "AFTER",
            "exit",
            "await api.list(); await api.add(); await api.add({ id: 2 });",
            Ok(()),
            3,
        ),
        // The write is in the pipe by then, and is never read.
        ("AFTER", "sleep 0.2; exit", "await api.list(); await api.add();", Ok(()), 2),
        ("BEFORE", once, "await api.list();", Ok(()), 2),
        ("BEFORE", once, "await api.add().catch(() => 1);", Err(ErrorKind::UnknownOutcome), 1),
        ("BEFORE", "exit", "await api.list();", Err(ErrorKind::Api), 2),
        (
            "AFTER",
            "rm server.sh; exit",
            "await api.list(); await api.add();",
            Err(ErrorKind::Api),
            1,
        ),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let server = Mcp::command(["sh", &write_program(folder.path())]).env(moment, action);
        let done = run(&server.open().await.unwrap(), code).await;
        assert!(done.iter().all(|it| it.warnings().expose()[0].contains("started again")));
        let made = std::fs::read_to_string(folder.path().join("calls")).unwrap().len();
        assert_eq!(
            (done.map(drop).map_err(|it| it.kind()), made),
            (outcome, calls),
            "{action}: {code}"
        );
    }
}

#[cfg(unix)]
#[tokio::test]
async fn a_servers_file_is_read_as_editors_write_it() {
    let folder = tempfile::tempdir().unwrap();
    write_program(folder.path());
    std::fs::write(
        folder.path().join("own.env"),
        "# keys\r\nAPI_KEY=\"swordfish\"\r\nGIT_AUTHOR_NAME=other\r\n",
    )
    .unwrap();
    let start = r#""command": "sh", "args": ["${workspaceFolder}${/}server.sh",]"#;
    let file = format!(
        "\u{feff}// Servers\n{{ \"mcp\": {{ \"servers\": {{ /* see https://example.com */
        \"all\": {{ {start}, \"envFile\": \"own.env\", \"env\": {{ \"GIT_AUTHOR_NAME\": \"Ada Lovelace\", \"PORT\": 1, \"GONE\": null }} }},
        \"less\": {{ {start}, \"disabledTools\": [\"add\"] }},
        \"only\": {{ {start}, \"includeTools\": [\"add\"] }},
        \"off\": {{ \"enabled\": false }},
        \"asks\": {{ {start}, \"env\": {{ \"A\": \"${{input:standin-unset}}\" }} }},
        \"wrong\": {{ {start}, \"disabledTools\": \"add\" }},
        }} }} }}"
    );
    let path = folder.path().join(".vscode/settings.json");
    std::fs::create_dir(path.parent().unwrap()).unwrap();
    std::fs::write(&path, file).unwrap();
    let mut found = Vec::new();
    for (name, server) in Mcp::from_file(&path).unwrap() {
        found.push(match server.open().await {
            Ok(live) if name == "all" => {
                run(&live, "api.list()").await.unwrap().value().expose().to_string()
            }
            Ok(live) => live.spec().methods().map(|it| it.name()).collect(),
            Err(error) => error.to_string(),
        });
    }
    assert_eq!(found[..3], [r#"["Ada Lovelace","[secret]"]"#, "list", "add"]);
    assert!(
        found.len() == 5 && found[3].contains("STANDIN_UNSET") && found[4].contains("wrong type"),
        "{found:?}"
    );
}
