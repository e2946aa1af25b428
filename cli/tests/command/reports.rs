//! Named tables in, and saved files out.

use serde_json::json;

use crate::harness::Folder;
use crate::server::{Server, tool_call};

const REPORT: &str = include_str!("../../../examples/monthly/report.ts");
const NOVEMBER: &str = include_str!("../../../examples/monthly/orders-2025-11.csv");
const DECEMBER: &str = include_str!("../../../examples/monthly/orders-2025-12.csv");

#[test]
fn a_report_is_written_once_and_saved_as_a_workbook_next_month() {
    let (server, folder) = (Server::start(vec![tool_call("commit", REPORT)]), Folder::new());
    folder.model(&server.url).file("orders-2025-11.csv", NOVEMBER);
    let written = folder.standin(&[
        "write",
        "Revenue by region",
        "--data",
        "orders=orders-2025-11.csv",
        "-o",
        "report.ts",
    ]);
    assert_eq!(written.code, 0, "{written:?}");
    folder
        .file("orders-2025-12.csv", DECEMBER)
        .file("back.ts", "return [await api.regions(), (await api.largest())[0]];");
    let unnamed = folder.standin(&["run", "report.ts", "--data", "orders-2025-12.csv", "--json"]);
    unnamed.assert_failed(1, "drift", "--data orders=FILE");
    for (data, first, amount, day) in [
        ("orders=orders-2025-12.csv", "West", 246.3, "2025-12-01"),
        ("orders=orders-*.csv", "North", 447.4, "2025-11-12"),
    ] {
        assert_eq!(
            folder.standin(&["run", "report.ts", "--data", data, "--save", "report.xlsx"]).code,
            0
        );
        let back = folder.standin(&["run", "back.ts", "--data", "report.xlsx", "--json"]).json();
        assert_eq!(back["value"][0][0], json!({ "region": first, "amount": amount }));
        assert_eq!(back["value"][1]["placed"], day);
    }
    assert_eq!(server.requests().len(), 1);
}

#[test]
fn a_saved_file_keeps_text_as_text_and_numbers_as_numbers() {
    let folder = Folder::new();
    folder.file(
        "a.ts",
        "return [{ name: '=Zoë', zip: '01067', sum: { paid: 0.1 + 0.2 }, day: '2024-01-15' }];",
    );
    let save = |flags: &[&str]| folder.standin(&[&["run", "a.ts", "--save"], flags].concat());
    assert!(save(&["a.csv", "--csv", "comma"]).err.contains("007"));
    assert_eq!(
        folder.read("a.csv"),
        "\u{feff}name,zip,sum.paid,day\r\n'=Zoë,01067,0.3,2024-01-15\r\n"
    );
    save(&["a.csv", "--csv", "semicolon"]);
    assert!(folder.read("a.csv").ends_with("'=Zoë;01067;0,3;2024-01-15\r\n"));
    folder
        .command(&["run", "a.ts", "--save", "b.csv"])
        .env("LC_ALL", "de_DE.UTF-8")
        .output()
        .unwrap();
    assert_eq!(folder.read("b.csv"), folder.read("a.csv"));
    save(&["a.json"]);
    assert!(folder.read("a.json").contains("0.30000000000000004"));
    folder.file("a.ts", "return { count: 2, 'a/b': [{ day: '2024-01-15' }], 'a:b': [] };");
    save(&["a.xlsx"]);
    let sheets = folder.piping(
        "return [await api.summary(), await api.aB()];",
        &["run", "-", "--data", "a.xlsx", "--json"],
    );
    assert_eq!(
        sheets.json()["value"],
        json!([[{ "key": "count", "value": 2 }], [{ "day": "2024-01-15" }]])
    );
    folder.file("a.ts", "return [{ text: 'x'.repeat(40_000) }];");
    let unsaved = save(&["a.xlsx", "--json"]);
    unsaved.assert_failed(2, "config", "32,767");
    assert!(unsaved.json()["value"].is_array());
}

#[test]
fn nothing_is_saved_over_a_source_or_where_the_next_run_would_read_it() {
    let folder = Folder::new();
    folder.file("orders-1.csv", NOVEMBER).file("mock.json", "{}").file("a.ts", "return 1;");
    for (data, file, words) in [
        ("orders-1.csv", "./orders-1.csv", "one of the sources"),
        ("orders=orders-*.csv", "orders-all.csv", "next run"),
        (".", "report.xlsx", "next run"),
        ("orders-1.csv", "mock.json", "one of the sources"),
        ("orders-1.csv", "report.pdf", ".xlsx"),
    ] {
        let done = folder.standin(&[
            "run",
            "a.ts",
            "--data",
            data,
            "--mock",
            "mock.json",
            "--save",
            file,
            "--json",
        ]);
        done.assert_failed(2, "config", words);
    }
    assert_eq!(folder.read("orders-1.csv"), NOVEMBER);
}

#[test]
fn a_table_comes_from_standard_input_or_the_settings_with_its_own_reading() {
    let folder = Folder::new();
    folder.file("a.ts", "return (await api.orders())[0].day;").file("orders=x.csv", "size\n1\n");
    let table = "day,paid\n03/04/2024,1\n";
    assert_eq!(
        folder.piping(table, &["run", "a.ts", "--data", "orders=-", "--dates", "orders=dmy"]).out,
        "2024-04-03\n"
    );
    folder.piping(table, &["run", "-", "--data", "orders=-", "--json"]).assert_failed(
        2,
        "config",
        "standard input",
    );
    let twice = folder.standin(&["types", "--data", "t=a.csv", "--data", "t=b.csv", "--json"]);
    twice.assert_failed(2, "config", "to stack files");
    assert!(folder.standin(&["types", "--data", "orders=x.csv"]).out.contains("ordersX("));
    folder.file("m-1.csv", table).file("m-2.csv", "day,paid\n");
    folder.file(
        "standin.toml",
        "[[source]]\ndata = 'orders=m-*.csv'\nreading.'m-1.csv'.dates = 'dmy'\n",
    );
    assert_eq!(folder.standin(&["run", "a.ts"]).out, "2024-04-03\n");
    assert_eq!(folder.standin(&["run", "a.ts", "--dates", "m-1.csv=mdy"]).out, "2024-03-04\n");
}

#[test]
fn an_object_of_tables_is_tables_for_people_and_json_for_a_pipe() {
    let folder = Folder::new();
    folder.file("a.ts", "return { total: 0.1 + 0.2, top: [{ item: 'pen', sum: { paid: 5 } }] };");
    let tables = "key    value\n-----  -----\ntotal    0.3\n\ntop:\nitem  sum.paid\n----  --------\npen          5\n";
    assert_eq!(folder.standin(&["run", "a.ts", "--format", "table"]).out, tables);
    assert_eq!(folder.standin(&["run", "a.ts"]).json()["total"], 0.3);
    folder.file("a.ts", "return [{ land: 'Peru', 2024: 1, total: 1 }];");
    assert!(
        folder.standin(&["run", "a.ts", "--format", "table"]).out.starts_with("land  2024  total")
    );
}

#[test]
fn a_chat_saves_its_last_answer_and_script_and_sends_no_command() {
    let (server, folder) = (Server::start(vec![tool_call("commit", REPORT)]), Folder::new());
    folder.model(&server.url).file("orders.csv", NOVEMBER);
    let lines = "/help\n/save early.json\nRevenue?\n/script\n/script report.ts\n/save answer.json\nexit\nNever asked\n";
    let done = folder.piping(lines, &["chat", "--data", "orders.csv"]);
    assert!(
        done.out.contains("/reveal")
            && done.out.contains("new Map")
            && done.err.contains("no answer yet"),
        "{done:?}"
    );
    assert_eq!(
        folder.standin(&["run", "report.ts", "--data", "orders.csv", "--format", "json"]).out,
        folder.read("answer.json")
    );
    assert_eq!(server.requests().len(), 1);
}

#[test]
fn a_chat_does_not_save_an_older_answer_for_a_request_that_failed() {
    let failing = "if ((await api.orders()).length === 5) throw new Error('no'); return 1;";
    let server = Server::start(vec![tool_call("commit", REPORT), tool_call("commit", failing)]);
    let folder = Folder::new();
    folder.model(&server.url).file("orders.csv", NOVEMBER);
    let done =
        folder.piping("Revenue?\nCosts?\n/save answer.json\n", &["chat", "--data", "orders.csv"]);
    assert!(done.err.contains("the last request failed"), "{done:?}");
}

#[test]
fn the_last_run_is_shown_whole_or_as_its_value() {
    let folder = Folder::new();
    folder.standin(&["runs", "last", "--json"]).assert_failed(2, "config", "no runs");
    assert_eq!(folder.standin(&["runs", "--format", "json"]).json(), json!([]));
    folder.file("standin.toml", "[[source]]\nfiles = '.'\n");
    for count in [1, 2] {
        folder.file(
            "a.ts",
            format!("await api.files.write('note.txt', 'x');\nreturn [{{ count: {count} }}];"),
        );
        let done = folder.standin(&["run", "a.ts", "--yes"]);
        assert_eq!(done.code, 0, "{done:?}");
    }
    assert!(folder.standin(&["runs", "last"]).out.contains("count: 2"));
    assert_eq!(folder.standin(&["runs", "last", "--format", "csv"]).out, "count\n2\n");
    assert_eq!(folder.standin(&["runs", "last", "--format", "table"]).out, "count\n-----\n    2\n");
}

#[test]
fn a_chart_is_saved_with_the_columns_that_were_chosen_and_says_what_it_left_out() {
    let folder = Folder::new();
    let rows = "[2023, 2024, 2025].map((year) => ({ count: year % 7, year, total: year * 1000 }))";
    folder.file("a.ts", format!("return {{ years: {rows}, kinds: {{ A: 1, B: 2 }} }};"));
    let save = |more: &[&str]| {
        folder.standin(&[&["run", "a.ts", "--save", "a.svg", "--json"], more].concat())
    };
    assert!(
        save(&[]).json()["warnings"][0].as_str().unwrap().contains("of 2 tables, it shows years")
    );
    assert!(folder.read("a.svg").contains("total") && folder.read("a.svg").contains("<polyline"));
    assert_eq!(save(&["--chart", "bar", "--chart-y", "count"]).code, 0);
    assert!(folder.read("a.svg").contains("count") && !folder.read("a.svg").contains("total"));
    save(&["--chart-y", "sum"]).assert_failed(2, "config", "total");
}
