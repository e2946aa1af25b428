//! `means`, the watch on a script's own tests, and the glossary.

mod watch;
mod writes;

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use standin::{Glossary, Live, Meant, Mock, Run, Runner, Script, Why};

use crate::tables::Folder;

const ACCOUNTS: &str = "owner,status,country,state,paid,seats
García,A,DE,CA,Y,1
Quill,A,de,NY,N,2
garcia ,I,FR,TX,Y,3
Okoro,A,GB,CA,Y,4
Quill,P,DE,NY,N,5
Okoro,,United Kingdom,,N,6
";

/// The folder holds the file for as long as it lives.
async fn accounts() -> (Live, Folder) {
    let folder = Folder::new();
    (folder.data("accounts.csv", ACCOUNTS).open().await.unwrap(), folder)
}

async fn asked(runner: &Runner, request: &str, code: &str) -> Run {
    let text = format!(
        "// standin script, format 1\n// request: {request}\n\nconst rows = await api.accounts();\n{code}"
    );
    let done = runner.run(&Script::parse(&text).unwrap()).await;
    done.unwrap_or_else(|error| panic!("{code}: {}", error.message().expose()))
}

fn unmatched(run: &Run) -> Vec<String> {
    run.unmatched().expose().iter().map(|it| it.term.to_lowercase()).collect()
}

#[tokio::test]
async fn means_gives_the_same_in_a_script_and_in_where_on_files_and_databases() {
    let (file, folder) = accounts().await;
    let rows: Vec<String> =
        ACCOUNTS.lines().skip(1).map(|line| format!("('{}')", line.replace(',', "','"))).collect();
    let sql = format!(
        "CREATE TABLE accounts (owner, status, country, state, paid, seats); INSERT INTO accounts VALUES {}",
        rows.join(",")
    );
    for live in [file, folder.sqlite(&sql).open().await.unwrap()] {
        let runner = Runner::new(live).glossary(Glossary::new().means("Active", ["a", "P"]));
        for (column, term, count) in [
            ("owner", "GARCIA", 2),
            ("country", "Germany", 3),
            ("country", "UK", 2),
            ("state", "California", 2),
            ("paid", "yes", 3),
            ("status", "active", 4),
            ("owner", "Garcias", 0),
        ] {
            let code = format!(
                "return [rows.filter((it) => means(it.{column}, '{term}')).length, (await api.accounts({{ where: {{ {column}: {{ means: '{term}' }} }} }})).length];"
            );
            let run = asked(&runner, term, &code).await;
            assert_eq!(*run.value().expose(), json!([count, count]), "{term}");
            assert_eq!(unmatched(&run).len(), usize::from(count == 0), "{term}");
        }
    }
}

#[tokio::test]
async fn where_takes_its_order_and_limit_after_means() {
    let (live, _folder) = accounts().await;
    let code = "return (await api.accounts({ where: { country: { means: 'Germany' }, seats: { gt: 1 } }, orderBy: { seats: 'asc' }, limit: 2 })).map((it) => it.seats);";
    assert_eq!(*asked(&Runner::new(live), "Germany", code).await.value().expose(), json!([2, 5]));
}

#[tokio::test]
async fn an_answer_is_remembered_and_the_script_runs_again() {
    let (live, _folder) = accounts().await;
    let questions = Arc::new(Mutex::new(Vec::new()));
    let kept = questions.clone();
    let runner = Runner::new(live).on_unmatched(move |it| {
        kept.lock().unwrap().push(json!([it.term, it.values, it.counts]));
        std::future::ready(match &*it.term {
            "active" => Meant::Values(vec!["A".into()]),
            "closed" => Meant::Nothing,
            _ => Meant::Unsure,
        })
    });
    let code = "return ['active', 'closed', 'frozen'].map((term) => rows.filter((it) => means(it.status, term)).length);";
    for _ in 0..2 {
        let run = asked(&runner, "active, closed and frozen", code).await;
        assert_eq!(*run.value().expose(), json!([3, 0, 0]));
        assert_eq!(unmatched(&run), ["frozen"]);
    }
    let questions = questions.lock().unwrap();
    assert_eq!(questions[0], json!(["active", ["A", "I", "P"], [3, 1, 1]]));
    let terms: Vec<&Value> = questions.iter().map(|it| &it[0]).collect();
    assert_eq!(terms, ["active", "closed", "frozen", "frozen"]);
}

#[tokio::test]
async fn a_run_says_what_it_read_and_why_each_value_matched() {
    let (live, _folder) = accounts().await;
    let run = asked(
        &Runner::new(live),
        "the UK",
        "return rows.filter((it) => means(it.country, 'united kingdom')).length;",
    )
    .await;
    let evidence = run.evidence().expose();
    assert_eq!(json!(evidence.reads), json!([{ "method": "accounts", "calls": 1, "rows": 6 }]));
    assert_eq!(evidence.terms[0].column.as_ref().unwrap().name, "country");
    assert_eq!(
        evidence.terms[0].values,
        [("GB".into(), 1, Why::CodeList), ("United Kingdom".into(), 1, Why::Spelling)]
    );
    assert!(!format!("{run:?} {evidence:?}").contains("GB"));
}

#[tokio::test]
async fn the_mock_holds_what_means_looks_for() {
    let (live, _folder) = accounts().await;
    let mock = Mock::generated(live.spec().clone());
    for code in [
        "return (await api.accounts()).some((it) => means(it.status, 'dormant'));",
        "return (await api.accounts({ where: { status: { means: 'dormant' } } })).length > 0;",
    ] {
        let rehearsal = mock.test(&Script::new(code)).await.unwrap();
        assert_eq!((rehearsal.value(), rehearsal.warnings().len()), (&json!(true), 0), "{code}");
    }
}

#[tokio::test]
async fn a_script_may_have_a_means_of_its_own() {
    let (live, _folder) = accounts().await;
    let run = asked(
        &Runner::new(live),
        "means",
        "const means = rows.map((it) => it.seats / 2);\nreturn means[1];",
    )
    .await;
    assert_eq!(*run.value().expose(), 1);
}

#[tokio::test]
async fn a_readers_warning_comes_only_with_its_table_and_column() {
    let folder = Folder::new();
    let data = folder.data("rows.csv", "day,share,units\n03/04/2024,5%,1\n05/06/2024,7%,2\n");
    folder.data("other.csv", "size\n1\n");
    let live = data.and(folder.path("other.csv")).open().await.unwrap();
    for (code, of_day, of_share) in [
        ("return api.other();", false, false),
        ("return (await api.rows()).map((it) => it.units);", false, false),
        ("return (await api.rows()).filter((it) => it.day > '2024').length;", true, false),
        ("return (await api.rows()).map(({ share }) => share);", false, true),
        ("return (await api.rows())[0];", true, true),
        ("return JSON.stringify(await api.rows());", true, true),
    ] {
        let warnings = crate::tables::run(&live, code).await.1;
        assert_eq!(
            (warnings.contains("\"day\""), warnings.contains("\"share\"")),
            (of_day, of_share),
            "{code}"
        );
    }
}
