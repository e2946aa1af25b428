//! Several files as one table.

use serde_json::{Value, json};
use standin::source::Data;
use standin::{Remedy, Runner, Script};

use super::{Folder, column_of, refusal, rows, run, types};

fn stack(folder: &Folder, files: &[(&str, &str)]) -> Data {
    for (name, text) in files {
        folder.data(&format!("in [1]/{name}"), text);
    }
    Data::table("rows", folder.path("in [1]/m-*"))
}

#[tokio::test]
async fn files_are_stacked_by_name_whatever_their_formats_and_conventions() {
    let folder = Folder::new();
    let data = stack(
        &folder,
        &[
            ("m-2.csv", "paid;item;rebate\n2,5;ink;\n"),
            ("m-1.csv", "item,paid,rebate\npen,1.5,1\n"),
            ("m-3.jsonl", r#"{"item":"pad","paid":3,"rebate":null}"#),
            ("m-4.csv", "item,paid,rebate\n"),
            ("other.csv", "item,paid\nnib,9\n"),
        ],
    );
    let expected = json!([
        { "item": "pen", "paid": 1.5, "rebate": 1, "sourceFile": "m-1.csv" },
        { "item": "ink", "paid": 2.5, "rebate": null, "sourceFile": "m-2.csv" },
        { "item": "pad", "paid": 3, "rebate": null, "sourceFile": "m-3.jsonl" },
    ]);
    assert_eq!(rows(data.clone()).await, (expected, String::new()));
    let shown = types(data).await;
    assert!(
        shown.contains("paid: number;")
            && shown.contains("rebate: number | null;")
            && !shown.contains("m-1"),
        "{shown}"
    );
}

#[tokio::test]
async fn one_files_cells_settle_what_anothers_leave_open() {
    let folder = Folder::new();
    let data = stack(
        &folder,
        &[("m-1.csv", "day,zip\n03/04/2024,80331\n"), ("m-2.csv", "day,zip\n25/04/2024,01067\n")],
    );
    assert_eq!(
        column_of(data.clone(), "day").await,
        (json!(["2024-04-03", "2024-04-25"]), String::new())
    );
    let (zips, warnings) = column_of(data, "zip").await;
    assert!(zips == json!(["80331", "01067"]) && warnings.contains("m-2.csv"), "{zips} {warnings}");
}

#[tokio::test]
async fn a_file_that_differs_repeats_another_or_is_broken_is_named() {
    let folder = Folder::new();
    let usual = "item,paid\npen,1\n";
    let data = stack(
        &folder,
        &[("m-1.csv", usual), ("m-1 (1).csv", usual), ("m-2.csv", "item,amount\nink,2\n")],
    );
    let (paid, warnings) = column_of(data.clone(), "paid").await;
    assert_eq!(paid, json!([1, 1, null]));
    assert!(
        warnings.contains("is a copy of")
            && warnings.lines().any(|it| it.contains("[\"paid\"]") && it.contains("m-2.csv")),
        "{warnings}"
    );
    assert!(refusal(stack(&folder, &[("m-3.csv", "item,paid\n\"open")])).await.contains("m-3.csv"));
    assert!(refusal(Data::table("rows", folder.path("none-*.csv"))).await.contains("no file fits"));
    assert!(
        data.includes(folder.path("in [1]/m-9.xlsx"))
            && !data.includes(folder.path("in [1]/report.csv"))
    );
}

#[tokio::test]
async fn any_query_gives_what_it_gives_on_one_file_with_the_same_rows() {
    let mut rng = fastrand::Rng::with_seed(8);
    let folder = Folder::new();
    let mut whole = String::from("level,score,sourceFile\n");
    for file in 0..4 {
        let mut text = String::from(if file == 2 { "level\n" } else { "level,score\n" });
        for _ in 0..rng.usize(2..30) {
            let (level, score) =
                (rng.u8(0..4), if file == 2 { String::new() } else { rng.u8(0..9).to_string() });
            text += &format!("{level},{score}\n").replace(",\n", "\n");
            whole += &format!("{level},{score},m-{file}.csv\n");
        }
        folder.data(&format!("m-{file}.csv"), text);
    }
    let stacked = Data::table("rows", folder.path("m-*.csv")).open().await.unwrap();
    let single = folder.data("rows.csv", whole).open().await.unwrap();
    let filters = [
        json!({}),
        json!({ "level": 1 }),
        json!({ "score": null }),
        json!({ "score": { "gt": 3 }, "sourceFile": { "ne": "m-1.csv" } }),
    ];
    let orders = [
        json!([]),
        json!({ "score": "desc" }),
        json!([{ "sourceFile": "desc" }, { "level": "asc" }]),
    ];
    let mut queries: Vec<Value> = Vec::new();
    for (filter, order) in
        filters.iter().flat_map(|filter| orders.iter().map(move |order| (filter, order)))
    {
        queries.extend([
            json!({ "where": filter, "orderBy": order }),
            json!({ "where": filter, "orderBy": order, "limit": rng.u8(0..40) }),
        ]);
    }
    let code = format!(
        "return Promise.all(({} as any[]).map((query) => api.rows(query)));",
        json!(queries)
    );
    assert_eq!(run(&stacked, &code).await.0, run(&single, &code).await.0);
}

#[tokio::test]
async fn stacking_is_suggested_for_a_folder_and_a_name_for_a_missing_table() {
    let folder = Folder::new();
    folder.data("in/orders-2025-11.csv", "item,paid\npen,1\n");
    folder.data("in/orders-2025-12.csv", "item,paid\nink,2\n");
    folder.data("in/staff.csv", "name,age\nLi,30\n");
    folder.data("in/orders-2026-01.txt", "item,paid\npad,3\n");
    let live = Data::new(folder.path("in")).open().await.unwrap();
    let warnings =
        run(&live, "return [await api.orders202511(), await api.orders202512()];").await.1;
    assert!(
        warnings.matches("in/orders-*.csv").count() == 1 && warnings.contains("2026-01.txt"),
        "{warnings}"
    );
    let remedy = async |code| {
        Runner::new(live.clone()).run(&Script::new(code)).await.unwrap_err().remedy().cloned()
    };
    let fitting = Remedy::NameTable { name: "orders202510".into(), table: "orders202512".into() };
    assert_eq!(
        remedy("return (await api.orders202510()).map((it) => it.paid);").await,
        Some(fitting)
    );
    assert_eq!(remedy("return (await api.orders202510()).map((it) => it.colour);").await, None);
}

#[tokio::test]
async fn a_value_means_the_same_in_every_file_or_the_difference_is_named() {
    for (first, second, values, warning) in [
        ("item;cell\npen;1,50\n", "item,cell\nink,\"1,234\"\n", json!([1.5, 1234]), "--decimal"),
        ("item,cell\npen,$10.50\n", "item,cell\nink,€2.50\n", json!([10.5, 2.5]), "amounts in €"),
        ("item,cell\npen,12%\n", "item,cell\nink,12\n", json!([0.12, 12]), "divided by 100"),
        (
            "item,cell\npen,99:00:00\n",
            "item,cell\nink,108:00:00\n",
            json!(["099:00:00", "108:00:00"]),
            "",
        ),
        (
            "item,cell\npen,2025-01-31\n",
            "item,cell\nink,2025-02-01 09:30\n",
            json!(["2025-01-31T00:00:00", "2025-02-01T09:30:00"]),
            "",
        ),
        (
            "item,cell\npen,2025-01-31T08:00:00Z\n",
            "item,cell\nink,2025-02-01T09:30:00\n",
            json!(["2025-01-31T08:00:00Z", "2025-02-01T09:30:00"]),
            "times with no zone",
        ),
    ] {
        let folder = Folder::new();
        let data = stack(&folder, &[("m-1.csv", first), ("m-2.csv", second)]);
        let (found, warnings) = column_of(data, "cell").await;
        assert_eq!(found, values);
        assert!(
            warnings.contains(warning) && warnings.is_empty() == warning.is_empty(),
            "{warnings}"
        );
    }
}

#[tokio::test]
async fn a_header_that_one_file_proves_is_a_header_in_all() {
    let folder = Folder::new();
    let short = "Genus,Biotope\nBufo,Pond\n";
    let data = stack(&folder, &[("m-1.csv", short)]);
    assert!(rows(data).await.1.contains("--header-row rows=1"));
    let long = "Genus,Biotope\nRana,Pond\nRana,Wood\nHyla,Pond\nHyla,Wood\n";
    let (found, warnings) = column_of(stack(&folder, &[("m-2.csv", long)]), "Genus").await;
    assert_eq!((found, &*warnings), (json!(["Bufo", "Rana", "Rana", "Hyla", "Hyla"]), ""));
}
