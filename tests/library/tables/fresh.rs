//! Files that change while their source is open.

use serde_json::json;
use standin::source::Data;
use standin::{Effect, ErrorKind, Handler, Live, Rule, Runner, Script};

use super::{Folder, run};

const PAID: &str = "return (await api.shop.rows()).map((it) => it.paid);";

async fn failure(live: &Live, code: &str) -> standin::Error {
    Runner::new(live.clone()).run(&Script::new(code)).await.unwrap_err()
}

#[tokio::test]
async fn each_run_has_the_file_as_it_is_with_its_types_and_warnings() {
    let folder = Folder::new();
    let other = folder.data("other.csv", "size\n1\n").open().await.unwrap();
    let live = folder.data("rows.csv", "item,paid\npen,1\n").open().await.unwrap();
    let live = live.named("shop").merge(other).unwrap();
    assert_eq!(run(&live, PAID).await, (json!([1]), String::new()));
    folder.data("rows.csv", "item,paid\npen,2\n");
    assert_eq!(run(&live, PAID).await.0, json!([2]));
    folder.data("rows.csv", "Till\nitem,paid,tax\npen,3,1\n");
    let (tax, warnings) = run(&live, "return (await api.shop.rows())[0].tax;").await;
    assert!(tax == 1 && warnings.contains("title"), "{warnings}");
    folder.data("rows.csv", "item,amount\npen,4\n");
    assert_eq!(failure(&live, PAID).await.kind(), ErrorKind::Type);
    std::fs::remove_file(folder.path("rows.csv")).unwrap();
    assert_eq!(failure(&live, "return api.shop.rows();").await.kind(), ErrorKind::Source);
    assert_eq!(run(&live, "return api.other();").await.0, json!([{ "size": 1 }]));
    folder.data("rows.csv", "item,paid\npen,5\n");
    assert_eq!(run(&live, PAID).await, (json!([5]), String::new()));
}

#[tokio::test]
async fn a_pattern_takes_new_files_and_a_folder_names_them() {
    let folder = Folder::new();
    folder.data("in/a.csv", "item,paid\npen,1\n");
    let stacked = Data::table("rows", folder.path("in/*.csv")).name("shop").open().await.unwrap();
    let separate = Data::new(folder.path("in")).open().await.unwrap();
    folder.data("in/b.csv", "item,paid\nink,2\n");
    assert_eq!(run(&stacked, PAID).await.0, json!([1, 2]));
    let (methods, warnings) = run(&separate, "return Object.keys(api);").await;
    assert!(methods == json!(["a"]) && warnings.contains("table b has appeared"), "{warnings}");
}

#[tokio::test]
async fn rules_and_hooks_stay_with_their_tables() {
    let folder = Folder::new();
    folder.data("in/a/pay.csv", "item,paid\npen,1\n");
    folder.data("in/b/pay.csv", "name,wage\nLi,900\n");
    folder.data("in/c/rows.csv", "item,paid\nink,2\n");
    let live =
        Data::new(folder.path("in")).open().await.unwrap().rule("pay2", Rule::Deny).after_call(
            |_, rows| {
                rows[0]["item"] = "hidden".into();
                Ok(())
            },
        );
    std::fs::remove_file(folder.path("in/a/pay.csv")).unwrap();
    assert_eq!(failure(&live, "return api.pay2();").await.kind(), ErrorKind::Denied);
    assert_eq!(failure(&live, "return api.pay();").await.kind(), ErrorKind::Type);
    assert_eq!(run(&live, "return api.rows();").await.0, json!([{ "item": "hidden", "paid": 2 }]));
}

#[tokio::test]
async fn a_run_never_mixes_two_versions() {
    let folder = Folder::new();
    folder.data("first.csv", "paid\n1\n");
    let data = folder.data("second.csv", "paid\n1\n").and(folder.path("first.csv"));
    let paths = [folder.path("first.csv"), folder.path("second.csv")];
    let replace = Handler::new("replace", Effect::Read, move |()| {
        paths.iter().for_each(|path| std::fs::write(path, "paid\n22\n").unwrap());
        std::future::ready(Ok::<_, standin::ApiError>(()))
    });
    let live = data.open().await.unwrap().merge(Live::from_handlers([replace]).unwrap()).unwrap();
    let code = |table| {
        format!(
            "const before = await api.first(); await api.replace(); return [before, await api.{table}()];"
        )
    };
    assert_eq!(run(&live, &code("first")).await.0, json!([[{ "paid": 1 }], [{ "paid": 1 }]]));
    assert!(failure(&live, &code("second")).await.message().expose().contains("changed while"));
    assert_eq!(run(&live, "return api.second();").await.0, json!([{ "paid": 22 }]));
}

#[tokio::test]
async fn a_file_that_is_gone_or_no_longer_fits_stops_only_its_own_table() {
    let folder = Folder::new();
    folder.data("gone.csv", "size\n1\n");
    folder.data("many.csv", "code\nA\n");
    let data = folder.data("kept.csv", "size\n2\n").and(folder.path("gone.csv"));
    let live = data.and(folder.path("many.csv")).reveal("many.code").open().await.unwrap();
    std::fs::remove_file(folder.path("gone.csv")).unwrap();
    folder.data("many.csv", (0..600).fold("code\n".to_owned(), |all, it| format!("{all}A{it}\n")));
    assert_eq!(run(&live, "return api.kept();").await.0, json!([{ "size": 2 }]));
    assert!(failure(&live, "return api.gone();").await.message().expose().contains("gone.csv"));
    assert!(failure(&live, "return api.many();").await.message().expose().contains("500"));
}

#[tokio::test]
async fn a_table_keeps_its_name_when_its_sheet_is_renamed() {
    let folder = Folder::new();
    let export = |sheet: &str, size: &str| {
        let mut book = rust_xlsxwriter::Workbook::new();
        book.add_worksheet().set_name(sheet).unwrap().write_column(0, 0, ["size", size]).unwrap();
        folder.data("rows.xlsx", book.save_to_buffer().unwrap())
    };
    let live = export("Nov", "1").open().await.unwrap();
    export("Dec", "2");
    assert_eq!(run(&live, "return api.rows();").await, (json!([{ "size": 2 }]), String::new()));
}

#[tokio::test]
async fn a_cache_gives_nothing_of_an_older_version() {
    let folder = Folder::new();
    let live = folder.data("shop.json", r#"{"name":"Old"}"#).open().await.unwrap();
    let runner = Runner::new(live.cache_reads(std::time::Duration::from_secs(600)));
    let name = async || runner.run(&Script::new("return api.shop();")).await.unwrap();
    assert_eq!(name().await.value().expose()["name"], "Old");
    folder.data("shop.json", r#"{"name":"Newer"}"#);
    assert_eq!(name().await.value().expose()["name"], "Newer");
}

#[tokio::test]
async fn a_change_that_is_only_in_a_databases_log_is_seen() {
    let folder = Folder::new();
    let writer = rusqlite::Connection::open(folder.path("shop.db")).unwrap();
    let first = "PRAGMA journal_mode = WAL; CREATE TABLE rows (id); INSERT INTO rows VALUES (1)";
    writer.execute_batch(first).unwrap();
    let live = Data::new(folder.path("shop.db")).open().await.unwrap();
    assert_eq!(run(&live, "return api.rows();").await, (json!([{ "id": 1 }]), String::new()));
    writer.execute_batch("ALTER TABLE rows RENAME COLUMN id TO size").unwrap();
    assert_eq!(run(&live, "return api.rows();").await.0, json!([{ "size": 1 }]));
}
