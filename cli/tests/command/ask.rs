//! `ask` and `write`.

use crate::harness::{Folder, SALES};
use crate::server::{Server, tool_call};

const NORTH: &str = "return (await api.sales()).filter((sale) => sale.region === 'North').length;";

fn north() -> usize {
    std::fs::read_to_string(SALES).unwrap().matches(",North,").count()
}

#[test]
fn ask_answers_and_saves_a_script_that_runs_with_no_model() {
    let (server, folder) = (Server::start(vec![tool_call("commit", NORTH)]), Folder::new());
    folder.model(&server.url).file("guide.md", "Regions are capitalised.");
    let asked = folder.standin(&[
        "ask",
        "How many in the north?",
        "--data",
        SALES,
        "--guide",
        "guide.md",
        "-o",
        "north.ts",
    ]);
    assert_eq!((asked.code, asked.out), (0, format!("{}\n", north())));
    let ran = folder.standin(&["run", "north.ts", "--data", SALES, "--json"]);
    assert_eq!(ran.json()["value"], north());
    let [(head, body)] = &server.requests()[..] else { panic!("one request is enough") };
    assert!(
        head.contains("k-123")
            && body.contains("Regions are capitalised.")
            && !body.contains("Kettle")
    );
}

#[test]
fn each_way_of_failing_has_its_kind_and_exit_code() {
    let folder = Folder::new();
    let ask = |more: &[&str]| {
        folder.standin(&[&["ask", "How many?", "--json", "--data", SALES], more].concat())
    };
    ask(&[]).assert_failed(2, "config", "local");
    ask(&["--model", "gpt"]).assert_failed(2, "config", "openai:NAME");
    ask(&["--data", "absent.csv"]).assert_failed(2, "source", "absent.csv");
    ask(&["--timeout", "soon"]).assert_failed(2, "config", "seconds");
    ask(&["-o", "no/such/folder.ts"]).assert_failed(2, "config", "folder.ts");

    folder.model(&Server::start(vec![(401, "", "{\"error\":\"Who?\"}".into())]).url);
    ask(&[]).assert_failed(1, "model", "OPENAI_API_KEY");
    folder.model(&Server::start(vec![tool_call("commit", "api.nope()")]).url);
    ask(&["--max-turns", "2"]).assert_failed(1, "model", "api.nope");
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    folder.model(&format!("http://{closed}"));
    ask(&[]).assert_failed(1, "model", "cannot reach");
}

#[test]
#[ignore = "downloads and runs the embedded model"]
fn the_readmes_question_is_answered_by_the_embedded_model() {
    let question = "How many sales were there in the north?";
    assert!(include_str!("../../../README.md").contains(question));
    let done = Folder::new().standin(&["ask", question, "--data", SALES, "--model", "local"]);
    assert_eq!(done.out, format!("{}\n", north()), "{done:?}");
}
