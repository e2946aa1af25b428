//! Toolkits from `standin.toml`.

use serde_json::json;

use crate::harness::{Folder, SALES};
use crate::server::{Server, tool_call};

#[test]
fn the_settings_turn_toolkits_on_with_names_and_rules() {
    let folder = Folder::new();
    let settings = "[[source]]\nname = 'work'\nfiles = '.'\ndeny = 'remove'\n[[source]]\ndocs = '.'\nnotes = 'notes.json'";
    folder.file("standin.toml", settings).file("a.md", "# Fees\nA return costs nothing.");
    let run =
        |code: &str, more: &[&str]| folder.piping(code, &[&["run", "-", "--json"], more].concat());
    assert_eq!(
        run("api.notes.set('hit', (await api.docs.search('returns'))[0].section);", &[]).code,
        0
    );
    let write = "await api.work.write('b.txt', api.notes.get('hit'));";
    assert_eq!(
        folder.piping("return api.notes.keys();", &["test", "-", "--json"]).json()["value"],
        json!([])
    );
    assert_eq!(
        (run(write, &[]).code, run(write, &["--yes"]).code, folder.read("b.txt")),
        (3, 0, "Fees".into())
    );
    run("await api.work.remove('b.txt');", &["--yes"]).assert_failed(1, "denied", "a rule");
    folder.file("standin.toml", "[[source]]\nweb = 'tavily'");
    run("1", &[]).assert_failed(2, "config", "api_key");
}

#[test]
fn a_run_warns_if_its_files_hold_the_settings() {
    let folder = Folder::new();
    std::fs::create_dir(folder.0.path().join("work")).unwrap();
    for (files, warns) in [(".", true), ("work", false)] {
        folder.file("standin.toml", format!("[[source]]\nfiles = '{files}'"));
        let done = folder.piping("return 1;", &["run", "-"]);
        assert_eq!(done.err.contains("settings file"), warns, "{done:?}");
    }
}

#[test]
fn notes_last_as_long_as_a_history_and_stay_out_of_it() {
    let folder = Folder::new();
    std::fs::create_dir(folder.0.path().join("work")).unwrap();
    folder
        .file("standin.toml", "[[source]]\nnotes = true\nfiles = 'work'")
        .file("work/a.txt", "zanzibar");
    let say = |history: &str, code: &str| {
        let server = Server::start(vec![tool_call("commit", code)]);
        let done =
            folder.model(&server.url).piping("Go on\n", &["chat", "--history", history, "--json"]);
        assert!(server.requests().iter().all(|(_, body)| !body.contains("zanzibar")));
        done.json()
    };
    let get = "return api.notes.get('a');";
    let set = say("talk.json", "api.notes.set('a', await api.files.read('a.txt'));");
    assert!(!folder.read("talk.json").contains("zanzibar"));
    std::fs::rename(folder.0.path().join("talk.json"), folder.0.path().join("moved.json")).unwrap();
    assert_eq!(say("moved.json", get)["value"], "zanzibar");
    assert_eq!(say("talk.json", get)["value"], json!(null));

    let waiting = say("moved.json", &format!("await api.files.write('b.txt', ''); {get}"));
    let approved = folder.standin(&["approve", waiting["run"].as_str().unwrap(), "--json"]);
    assert_eq!(approved.json()["value"], "zanzibar");
    assert_eq!(folder.standin(&["undo", set["run"].as_str().unwrap()]).code, 0);
    assert_eq!(say("moved.json", get)["value"], json!(null));
}

#[test]
fn search_finds_skills_and_what_they_link() {
    let folder = Folder::new();
    folder.file("SKILL.md", "---\nname: vat\ndescription: Taxes\n---\nSee [the rates](rates.md).");
    folder.file("rates.md", "Books pay seven.");
    let search = |query| folder.standin(&["search", query, "--skills", "."]).out;
    assert!(
        search("books").contains("Books pay seven.") && search("taxes").contains("See [the rates]")
    );
    let both = folder
        .standin(&["search", "sales books", "--skills", ".", "--data", SALES, "--json"])
        .json();
    assert!(
        both["types"].as_str().unwrap().contains("sales(")
            && both["skills"].as_str().unwrap().contains("seven")
    );
}

#[test]
#[ignore = "downloads and runs the embedded model"]
fn the_embedded_model_is_held_to_labels_that_begin_alike() {
    let folder = Folder::new();
    let code = "return api.ai.classify('No hurry at all, answer whenever you like.', ['urgent', 'not', 'not urgent']);";
    folder.file("standin.toml", "[[source]]\nai = 'local'");
    assert_eq!(
        folder.piping(code, &["run", "-", "--timeout", "900", "--json"]).json()["value"],
        "not urgent"
    );
}
