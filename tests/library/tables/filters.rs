//! What `where` makes of values that are missing, of another kind, or dates.

use serde_json::json;
use standin::{ErrorKind, Live, Runner, Sandbox, Script};

use super::{Folder, run};

/// The same rows in SQLite and in JSON.
async fn both(folder: &Folder, columns: &str, values: &str) -> [Live; 2] {
    let sql = format!("CREATE TABLE rows ({columns}); INSERT INTO rows VALUES {values}");
    let sqlite = folder.sqlite(&sql).open().await.unwrap();
    let json = run(&sqlite, "return api.rows();").await.0.to_string();
    [sqlite, folder.data("rows.json", json).open().await.unwrap()]
}

async fn assert_ids(live: &Live, query: &str, expected: &[u8]) {
    let code = format!("return (await api.rows({{ {query} }})).map((row) => row.id);");
    assert_eq!(run(live, &code).await.0, json!(expected), "{query}");
}

#[tokio::test]
async fn undefined_in_a_filter_is_an_error() {
    let folder = Folder::new();
    let runner = Runner::new(folder.data("rows.csv", "id\n1\n").open().await.unwrap());
    for test in ["none", "{ gte: none }", "{ gte: 1, lt: none }", "{ in: none }"] {
        let code =
            format!("const none: any = [][0]; return api.rows({{ where: {{ id: {test} }} }});");
        let error = runner.run(&Script::new(code)).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Argument, "{test}");
        assert!(error.message().expose().contains("undefined"));
    }
}

#[tokio::test]
async fn rows_keep_the_query_that_they_were_asked_with() {
    let folder = Folder::new();
    let live = folder.data("rows.csv", "id\n1\n2\n").open().await.unwrap();
    let code = "const ids = [1], rows = api.rows({ where: { id: { in: ids } }, limit: undefined });
        const first = await Array.fromAsync(rows);
        ids[0] = 2;
        return [first, await Array.fromAsync(rows)];";
    assert_eq!(run(&live, code).await.0, json!([[{ "id": 1 }], [{ "id": 1 }]]));
}

#[tokio::test]
async fn a_test_passes_only_values_of_its_own_kind() {
    let folder = Folder::new();
    for live in both(&folder, "id, size INT", "(1, 5), (2, 'big'), (3, 20), (4, NULL)").await {
        assert_ids(&live, "where: { size: { gt: 10 } }", &[3]).await;
        assert_ids(&live, "where: { size: { lt: 'c' } }", &[2]).await;
        assert_ids(&live, "where: { size: { in: ['5', 20, 'big'] } }", &[2, 3]).await;
        assert_ids(&live, "where: { size: { ne: '5' } }", &[1, 2, 3, 4]).await;
    }
}

pub const TIMES: &str = "\
    (1, '2024-01-14', '2024-01-14 23:00:00', '2024-01-15T12:30:00+05:00'), \
    (2, '2024-01-15', '2024-01-15 09:00:00', '2024-01-15T09:00:00Z'), \
    (3, '2024-01-16', '2024-01-15 18:00:00', '2024-01-15T08:00:00-03:00'), \
    (4, '2024-02-01', '2024-01-16 00:00:00', NULL)";

pub async fn assert_dates_are_right(live: &Live) {
    for (query, expected) in [
        ("where: { day: { gte: new Date('2024-01-15') } }", &[2, 3, 4][..]),
        ("where: { day: { lte: '2024-01' } }", &[1, 2, 3]),
        ("where: { seen: { lte: '2024-01-15' } }", &[1, 2, 3]),
        ("where: { seen: { gt: '2024-01-15' } }", &[4]),
        ("where: { seen: '2024-01-15' }", &[2, 3]),
        ("where: { seen: { ne: '2024-01-15' } }, limit: 2", &[1, 4]),
        ("where: { seen: { gte: '2024-01-15T09:00:00' } }, limit: 2", &[2, 3]),
        ("where: { seen: { lt: new Date('2024-01-15T10:00:00Z') } }", &[1, 2]),
        ("where: { sent: { gt: '2024-01-15T08:00:00Z' } }", &[2, 3]),
        ("where: { sent: { in: ['2024-01-15T12:00:00+01:00', null] } }", &[3, 4]),
        ("orderBy: { sent: 'desc' }", &[3, 2, 1, 4]),
    ] {
        assert_ids(live, query, expected).await;
    }
    let code = "const on = async (day: any) => (await api.rows({ where: { day } }))[0].id;
        const late = await api.rows({ where: { seen: { gte: new Date(2024, 0, 15, 18) } } });
        return [await on(new Date(2024, 0, 15)), await on(new Date('2024-01-15')), late.map((row) => row.id)];";
    let runner =
        Runner::new(live.clone()).sandbox(Sandbox::new().timezone("America/Lima").unwrap());
    let value = runner.run(&Script::new(code)).await.unwrap().into_value().expose();
    assert_eq!(value, json!([2, 2, [3, 4]]));
    assert_eq!(run(live, "return api.rows({ where: { seen: '2024-01-15' } });").await.1, "");
}

#[tokio::test]
async fn dates_are_compared_as_dates() {
    let folder = Folder::new();
    for live in both(&folder, "id, day DATE, seen DATETIME, sent TEXT", TIMES).await {
        assert_dates_are_right(&live).await;
    }
}

#[tokio::test]
async fn a_bound_that_is_no_iso_date_is_refused_for_dates_and_not_for_text() {
    let folder = Folder::new();
    let live = folder.data("rows.csv", "day,name\n15.01.2024,Ada\n").open().await.unwrap();
    let code = |column: &str, bound: &str| {
        format!("return api.rows({{ where: {{ {column}: {{ gte: '{bound}' }} }} }}).length;")
    };
    for bound in ["01.06.2024", "2024-6-1", "2024/06/01", "June 2024"] {
        let script = standin::Script::new(code("day", bound));
        let error = standin::Runner::new(live.clone()).run(&script).await.unwrap_err();
        assert!(error.message().expose().contains("needs a date such as"), "{bound}");
        run(&live, &code("name", bound)).await;
    }
    for bound in ["", "2024", "2023-02-31", "2024-01-14 10:00", "2024-01-15T00:00:00.000Z"] {
        assert_eq!(run(&live, &code("day", bound)).await.0, 1, "{bound}");
    }
}
