//! Real servers as sources: the MCP project's reference servers, and a Fastify app. `.ci/run` installs them.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};

use serde_json::json;

use crate::harness::Folder;

pub const TOOLS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../.ci");

pub struct Peer(pub Child, pub String);

impl Peer {
    /// `command` gets a free port, and this waits until it listens there.
    pub fn start(command: impl FnOnce(u16) -> Command) -> Self {
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let mut peer = Self(
            command(address.port()).stdout(Stdio::null()).spawn().unwrap(),
            format!("http://{address}"),
        );
        while TcpStream::connect(address).is_err() {
            assert!(peer.0.try_wait().unwrap().is_none(), "the peer has ended");
            std::thread::sleep(std::time::Duration::from_millis(50));
        }
        peer
    }

    fn node(arguments: &[&str]) -> Self {
        Self::start(|port| {
            let mut node = Command::new("node");
            node.args(arguments)
                .current_dir(TOOLS)
                .env("PORT", port.to_string())
                .stderr(Stdio::null());
            node
        })
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

#[test]
#[ignore = "needs the reference servers"]
fn the_filesystem_server_is_used_from_a_clients_own_file() {
    let folder = Folder::new();
    let server = json!({ "command": format!("{TOOLS}/node_modules/.bin/mcp-server-filesystem"), "args": ["${PLACE:-.}"] });
    folder.file("mcp.json", json!({ "mcpServers": { "my-files": server, "off": { "command": "absent", "disabled": true } } }).to_string());
    let code = "await api.myFiles.writeFile({ path: 'a.txt', content: 'hi' });\nreturn (await api.myFiles.readTextFile({ path: 'a.txt' })).content;";
    let run = |more: &[&str]| {
        folder.piping(code, &[&["run", "-", "--mcp", "mcp.json", "--json"], more].concat())
    };
    run(&["--read-only"]).assert_failed(1, "type", "writeFile");
    assert_eq!(
        (run(&["--yes"]).json()["value"].as_str(), &*folder.read("a.txt")),
        (Some("hi"), "hi")
    );
}

#[test]
#[ignore = "needs the reference servers"]
fn the_everything_server_is_used_over_each_transport_and_a_shape_is_learnt() {
    let (folder, program) = (Folder::new(), "node_modules/.bin/mcp-server-everything");
    let (http, sse) = (Peer::node(&[program, "streamableHttp"]), Peer::node(&[program, "sse"]));
    let stdio = format!("{TOOLS}/{program}");
    for server in [format!("{}/mcp", http.1), format!("{}/sse", sse.1), stdio.clone()] {
        let done = folder.piping(
            "textOf(await api.echo({ message: 'hi' }))",
            &["run", "-", "--mcp", &server, "--reads", "echo"],
        );
        assert_eq!(done.out, "Echo: hi\n", "{done:?}");
    }
    folder.file(".env", "UNSHARED=1\nSHARED=visible");
    let flags = ["--mcp", &stdio, "--mcp-env", "SHARED", "--reads", "getEnv"];
    let seen = folder.piping(
        "const all = await api.getEnv();\n[all.SHARED, 'UNSHARED' in all]",
        &[&["run", "-", "--json"], &flags[..]].concat(),
    );
    assert_eq!(seen.json()["value"], json!(["visible", false]));
    assert_eq!(
        folder
            .standin(
                &[&["learn", "echo", r#"{"message": "Okoro"}"#, "--reads", "echo"], &flags[..]]
                    .concat()
            )
            .code,
        0
    );
    assert!(!folder.read("standin.shapes.json").contains("Okoro"));
    assert_eq!(
        folder
            .piping(
                "(await api.echo({ message: '' })).toFixed()",
                &[&["check", "-"], &flags[..]].concat()
            )
            .code,
        1
    );
}

#[test]
#[ignore = "needs Fastify"]
fn a_frameworks_own_document_is_read_from_its_url() {
    let (app, folder) = (Peer::node(&["notes-app.js"]), Folder::new());
    let settings = format!(
        "[[source]]\nname = 'notes'\nopenapi = '{0}/openapi.json'\napi_key = '${{KEY}}'\nexclude = 'delete*'",
        app.1
    );
    folder.file("standin.toml", settings).file(".env", "KEY=open-sesame");
    let code = "for (const text of 'abcde') await api.notes.addNote({ body: { text } });\n\
        const missing = await api.notes.getNotesById({ id: 99 }).catch((it) => it.status);\n\
        return [(await api.notes.listNotes({ allPages: true })).items.map((it) => it.text).join(''), missing, Object.keys(api.notes).length];";
    let done = folder.piping(code, &["run", "-", "--yes", "--json"]).json();
    assert_eq!(done["value"], json!(["abcde", 404, 3]), "{done}");
    assert!(!done["warnings"].to_string().contains("api."), "{done}");
}

#[cfg(unix)]
#[test]
fn one_server_of_a_file_that_fails_does_not_sink_the_others() {
    let good = crate::server::Server::answering(|_, message| {
        let tool = json!({ "name": "ping", "inputSchema": { "type": "object" } });
        let result = json!({ "protocolVersion": "2025-03-26", "capabilities": {}, "serverInfo": { "name": "a", "version": "1" } });
        let result =
            if message["method"] == "initialize" { result } else { json!({ "tools": [tool] }) };
        (
            200,
            "Content-Type: application/json\r\n",
            json!({ "jsonrpc": "2.0", "id": message["id"], "result": result }).to_string(),
        )
    });
    let folder = Folder::new();
    let run = |servers| {
        folder.file("mcp.jsonc", json!({ "servers": servers }).to_string());
        folder.file("standin.toml", "[[source]]\nmcp = 'mcp.jsonc'\ndeny = 'bad.*'");
        folder.piping("Object.keys(api)", &["run", "-", "--json"])
    };
    let bad = json!({ "command": "sh", "args": ["-c", "echo no $0 $2 >&2", "postgres://u:hunter-22@db", "--api-key", "swordfish"] });
    let done = run(json!({ "bad": bad, "good": { "url": good.url } }));
    assert!(done.err.contains("no postgres://u:[secret]@db [secret]"), "{done:?}");
    let done = done.json();
    assert_eq!(done["value"], json!(["good"]), "{done}");
    assert!(
        done["warnings"][0]
            .as_str()
            .unwrap()
            .ends_with("bad is left out; `standin types` says why"),
        "{done}"
    );
    run(json!({ "bad": bad })).assert_failed(2, "source", "ended at once");
}

#[test]
fn shapes_of_format_1_are_read() {
    let folder = Folder::new();
    folder.file("standin.shapes.json", include_str!("../../../tests/formats/shapes-1.json"));
    folder.file("api.json", r#"{"openapi": "3.0.0", "paths": {"/count": {"get": {}}}}"#);
    assert!(folder.standin(&["types", "--openapi", "api.json"]).out.contains("Promise<number>"));
}
