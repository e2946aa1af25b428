//! Sources from flags and settings, and values in each format.

use serde_json::json;

use crate::harness::Folder;
use crate::server::{Server, tool_call};

const PEOPLE: &str = "name;paid\nAda;1,50\n\"=1+1\";12\n";

#[test]
fn rows_print_as_a_table_as_csv_and_as_json() {
    let folder = Folder::new();
    folder.file("people.csv", PEOPLE).file("all.ts", "return api.people();");
    let shown =
        |format| folder.standin(&["run", "all.ts", "--data", "people.csv", "--format", format]);
    assert_eq!(shown("text").out, "name  paid\n----  ----\nAda    1.5\n=1+1    12\n");
    assert_eq!(shown("csv").out, "name,paid\nAda,1.5\n'=1+1,12\n");
    assert_eq!(shown("json").json()[1], json!({ "name": "=1+1", "paid": 12 }));
    folder.file("all.ts", "return { 'a,b': -1 };");
    assert_eq!(shown("csv").out, "key,value\n\"a,b\",-1\n");
}

#[test]
fn settings_give_named_sources_that_combine_with_flags() {
    let folder = Folder::new();
    let settings = "[[source]]\nname = 'crm'\ndata = '${WHO}.csv'\nreveal = 'people.name'\n";
    folder.file("people.csv", PEOPLE).file("standin.toml", settings).file(".env", "WHO=people");
    folder.file("both.ts", "return (await api.crm.people()).length + (await api.people()).length;");
    assert_eq!(folder.standin(&["run", "both.ts", "--data", "people.csv"]).out, "4\n");
    assert!(folder.standin(&["types"]).out.contains("\"Ada\""));
    folder.file("standin.toml", "[[source]]\ndta = 'postgres://u:hunter2@db/x'\n");
    let done = folder.standin(&["types", "--json"]);
    done.assert_failed(2, "config", "line 2: unknown field `dta`");
    assert!(!done.out.contains("hunter2"));
}

#[test]
fn a_spec_carries_the_shape_to_another_machine_and_every_byte_sent_is_on_file() {
    let (here, there) = (Folder::new(), Folder::new());
    let spec = here.file("people.csv", PEOPLE).standin(&["spec", "--data", "people.csv"]).out;
    let code = "return (await api.people({ where: { paid: { gt: 2 } } })).length;";
    let server = Server::start(vec![tool_call("test", code), tool_call("commit", code)]);
    there.model(&server.url).file("spec.json", &spec);
    let script = there
        .standin(&["write", "Count", "--spec", "spec.json", "--show-prompts", "sent.jsonl"])
        .out;
    let sent: String = server.requests().iter().map(|(_, body)| format!("{body}\n")).collect();
    assert_eq!(std::fs::read_to_string(there.0.path().join("sent.jsonl")).unwrap(), sent);
    assert!(sent.lines().count() == 2 && !spec.contains("Ada"));
    here.file("count.ts", script).file("spec.json", &spec);
    assert_eq!(
        here.standin(&["run", "count.ts", "--data", "people.csv", "--spec", "spec.json"]).out,
        "1\n"
    );
    here.standin(&["run", "count.ts", "--spec", "spec.json", "--json"]).assert_failed(
        2,
        "config",
        "api.people",
    );
}

#[test]
fn a_source_whose_name_has_a_space_can_reveal_its_columns() {
    let folder = Folder::new();
    let settings = "[[source]]\nname = 'My Shop'\ndata = 'orders.csv'\nreveal = 'orders.city'\n";
    folder.file("orders.csv", "city,paid\nOslo,5\n").file("standin.toml", settings);
    assert!(folder.standin(&["types"]).out.contains("Oslo"));
}
