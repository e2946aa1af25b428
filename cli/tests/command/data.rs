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

#[cfg(unix)]
#[test]
fn a_database_in_wal_mode_is_read_from_a_read_only_folder() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    use std::os::unix::process::CommandExt;

    let folder = Folder::new();
    let place = |name: &str| folder.0.path().join(name);
    let set_mode = |name: &str, mode| {
        std::fs::set_permissions(place(name), PermissionsExt::from_mode(mode)).unwrap()
    };
    let copy = |files: &[&str], to: &str| {
        std::fs::create_dir(place(to)).unwrap();
        for file in files {
            std::fs::copy(place(file), place(to).join(file)).unwrap();
            set_mode(&format!("{to}/{file}"), 0o444);
        }
        set_mode(to, 0o555);
    };
    let database = rusqlite::Connection::open(place("a.db")).unwrap();
    database.execute_batch("PRAGMA journal_mode = WAL; CREATE TABLE rows (n); INSERT INTO rows VALUES (1); PRAGMA wal_checkpoint; INSERT INTO rows VALUES (2)").unwrap();
    copy(&["a.db", "a.db-wal"], "with its log");
    copy(&["a.db", "a.db-wal", "a.db-shm"], "open");
    drop(database);
    copy(&["a.db"], "closed? 100%");
    set_mode("", 0o755);
    // The build's own folder may be closed to other users.
    std::fs::copy(env!("CARGO_BIN_EXE_standin"), place("standin")).unwrap();
    folder.file("count.ts", "return (await api.rows()).length;");
    for name in ["with its log", "open", "closed? 100%"] {
        let mut command = std::process::Command::new(place("standin"));
        command
            .args(["run", "count.ts", "--data", &format!("{name}/a.db")])
            .current_dir(place(""))
            .env("STANDIN_HOME", place("home"));
        // No folder is read-only to root.
        if place("").metadata().unwrap().uid() == 0 {
            command.uid(65534).gid(65534);
        }
        let output = command.output().unwrap();
        set_mode(name, 0o755);
        assert_eq!(output.stdout, b"2\n", "{name}: {}", String::from_utf8_lossy(&output.stderr));
    }
}

#[test]
fn the_next_command_finds_the_shape_that_the_last_one_kept() {
    let folder = Folder::new();
    folder.file("rows.csv", format!("id,place\n{}", "1,Zanzibar\n".repeat(100_000)));
    let file =
        std::fs::File::options().append(true).open(folder.0.path().join("rows.csv")).unwrap();
    file.set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(1_700_000_000))
        .unwrap();
    let home = folder.0.path().join("home");
    let kept_after_a_command = || {
        let mut command = folder.command(&["types", "--data", "rows.csv"]);
        assert!(command.env("STANDIN_HOME", &home).output().unwrap().status.success());
        let files = std::fs::read_dir(home.join("tables")).unwrap().map(|it| it.unwrap().path());
        let about = |path: std::path::PathBuf| {
            (path.metadata().unwrap().modified().unwrap(), std::fs::read_to_string(path).unwrap())
        };
        files.map(about).collect::<std::collections::BTreeSet<_>>()
    };
    let first = kept_after_a_command();
    assert!(!first.is_empty() && first.iter().all(|(_, text)| !text.contains("Zanzibar")));
    assert_eq!(kept_after_a_command(), first);
}
