//! Parquet, xls, ods and gzip. pyarrow wrote the Parquet files, and xlwt wrote `shifts.xls`.

use std::io::{Cursor, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::json;
use standin::source::Data;

use super::{Folder, column_of, refusal, rows, run, types};

const PARQUET: &[u8] = include_bytes!("../../cases/tables/types.parquet");
const XLS: &[u8] = include_bytes!("../../cases/tables/shifts.xls");

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn ods(rows: &str) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let content = format!(
        r#"<office:document-content><office:body><office:spreadsheet><table:table table:name="Shifts">{rows}</table:table></office:spreadsheet></office:body></office:document-content>"#
    );
    let parts = [
        ("mimetype", "application/vnd.oasis.opendocument.spreadsheet"),
        ("META-INF/manifest.xml", "<manifest:manifest/>"),
        ("content.xml", &content),
    ];
    for (name, text) in parts {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// A row of an ods file, from each cell's attributes and text.
fn ods_row(cells: &[(&str, &str)]) -> String {
    let cell = |(attributes, text): &(&str, &str)| {
        format!("<table:table-cell {attributes}><text:p>{text}</text:p></table:table-cell>")
    };
    format!("<table:table-row>{}</table:table-row>", cells.iter().map(cell).collect::<String>())
}

fn shifts_as_ods() -> Vec<u8> {
    let text = r#"office:value-type="string""#;
    let typed = |kind: &str, name: &str, value: &str| {
        format!(r#"office:value-type="{kind}" office:{name}="{value}""#)
    };
    let paid = |value, currency| {
        format!(r#"{} office:currency="{currency}""#, typed("currency", "value", value))
    };
    let rows = [
        ods_row(&["team", "day", "hours", "paid", "zip"].map(|it| (text, it))),
        ods_row(&[
            (&format!(r#"{text} table:number-rows-spanned="2""#), "North"),
            (&typed("date", "date-value", "2024-02-03"), ""),
            (&typed("time", "time-value", "PT108H00M00S"), ""),
            (&paid("1.234", "EUR"), ""),
            (&typed("float", "value", "501"), "00501"),
        ]),
        ods_row(&[
            ("", ""),
            (&typed("date", "date-value", "2024-02-04T00:00:00"), ""),
            (&typed("time", "time-value", "PT06H00M00S"), ""),
            (&paid("2", "USD"), ""),
            (&typed("float", "value", "10115"), "10115"),
        ]),
    ];
    ods(&rows.concat())
}

#[tokio::test]
async fn parquet_gives_each_type_its_value() {
    let folder = Folder::new();
    let expected = json!({
        "id": [1, 2, 3],
        "name": ["Zoë", null, "Li"],
        "long": ["9007199254740993", "1", "-2"],
        "unsigned": ["18446744073709551615", "0", "1"],
        "single": [0.1, null, 2],
        "price": [12.5, -0.05, 0],
        "count": [7, -8, 0],
        "day": ["2024-01-15", "1969-12-31", null],
        "local": ["2024-01-15T13:02:03.123456789", "1970-01-01T00:00:00", null],
        "instant": ["2024-01-15T13:02:03Z", "1970-01-01T00:00:00Z", null],
        "clock": ["09:05:00", "23:59:59", null],
        "tags": [["a", "b"], [], null],
        "place": [{ "city": "Oslo", "since": "2020-02-29" }, null, { "city": null, "since": null }],
        "stock": [{ "Okoro": 2 }, {}, null],
        "blob": ["aGk=", "", null],
        "done": [true, false, true],
    });
    let code = "const rows: any[] = await api.rows();
        return Object.fromEntries(Object.keys(rows[0]).map((name) => [name, rows.map((row) => row[name])]));";
    for data in [
        folder.data("rows.parquet", PARQUET),
        Data::table_in("rows", PARQUET),
        Data::table_in("rows", gzip(PARQUET)),
    ] {
        assert_eq!(run(&data.open().await.unwrap(), code).await.0, expected);
    }
    let shown = types(folder.data("rows.parquet", PARQUET).reveal("rows.name")).await;
    for line in ["id: number;", "long: string;", "single: number | null;", "\"Li\" | \"Zoë\""] {
        assert!(shown.contains(line) && !shown.contains("Okoro"), "{line} in {shown}");
    }
}

#[tokio::test]
async fn parquet_from_pandas_keeps_its_zones_and_units_and_hides_a_dictionarys_keys() {
    let data = Data::table_in("rows", include_bytes!("../../cases/tables/pandas.parquet"));
    for (column, values, warning) in [
        ("placed", json!(["2025-11-01T00:30:00+01:00", "2025-07-01T12:00:00+02:00"]), ""),
        ("took", json!([3600, 1.5]), ""),
        ("laps", json!([[120], []]), ""),
        ("month", json!(["2025-10", "1969-12"]), ""),
        ("day", json!(["2025-10-02", "1969-12-31"]), ""),
        ("week", json!([2, 3]), "pandas periods"),
        ("ratio", json!([null, 1]), "infinite"),
        ("owed", json!([{ "Okoro": 1, "Li": null }, { "Okoro": null, "Li": 2 }]), "keys"),
    ] {
        let (found, warnings) = column_of(data.clone(), column).await;
        assert_eq!(found, values);
        assert!(warnings.contains(warning), "{column}: {warnings}");
    }
    let shown = types(data).await;
    assert!(
        shown.contains("in seconds") && shown.contains("x: number") && !shown.contains("Okoro"),
        "{shown}"
    );
}

#[tokio::test]
async fn an_older_workbook_beside_an_xlsx_file_does_not_take_its_name() {
    let folder = Folder::new();
    folder.data("in/rows.xls", XLS);
    let mut book = rust_xlsxwriter::Workbook::new();
    book.add_worksheet().write_column(0, 0, ["size", "7"]).unwrap();
    folder.data("in/rows.xlsx", book.save_to_buffer().unwrap());
    assert_eq!(rows(Data::new(folder.path("in"))).await.0, json!([{ "size": 7 }]));
}

#[tokio::test]
async fn a_parquet_file_that_is_not_kept_in_memory_is_filtered_group_by_group() {
    let folder = Folder::new();
    folder.data("in/a.parquet", PARQUET);
    // Together they are too large to keep.
    folder.data("in/b.json", format!("[]{}", " ".repeat(33 << 20)));
    let live = Data::table("rows", folder.path("in")).open().await.unwrap();
    let code = "return Promise.all([2, 3, 4].map(async (id) => (await api.rows({ where: { id } })).map((it) => it.price)));";
    assert_eq!(run(&live, code).await.0, json!([[-0.05], [0], []]));
}

#[tokio::test]
async fn xls_and_ods_cells_mean_what_they_show() {
    let folder = Folder::new();
    let mut expected = json!([
        { "team": "North", "day": "2024-02-03", "hours": "108:00:00", "paid": 1.234 },
        { "team": "North", "day": "2024-02-04", "hours": "006:00:00", "paid": 2 },
    ]);
    assert_eq!(rows(folder.data("rows.xls", XLS)).await.0, expected);
    (expected[0]["zip"], expected[1]["zip"]) = ("00501".into(), "10115".into());
    let (found, warnings) = rows(folder.data("rows.ods", shifts_as_ods())).await;
    assert_eq!(found, expected);
    assert!(warnings.contains("currencies"), "{warnings}");
}

#[tokio::test]
async fn a_gzipped_file_is_read_as_the_plain_one() {
    let folder = Folder::new();
    for (name, bytes) in [
        ("rows.csv", &b"item;paid\nth\xe9 vert;1,5\n"[..]),
        ("rows.jsonl", b"{\"paid\":1}\n{\"paid\":2}"),
        ("rows.xls", XLS),
    ] {
        // `cat a.gz b.gz` is a gzip file too.
        let packed = [gzip(&bytes[..9]), gzip(&bytes[9..])].concat();
        assert_eq!(
            rows(folder.data(&format!("{name}.gz"), &packed)).await.0,
            rows(folder.data(name, bytes)).await.0
        );
        assert!(
            refusal(folder.data(&format!("{name}.gz"), &packed[..packed.len() - 5]))
                .await
                .contains("cut short")
        );
    }
}

#[tokio::test]
async fn a_file_that_expands_out_of_proportion_is_refused() {
    let folder = Folder::new();
    let megabyte = gzip("1,2\n".repeat(1 << 18).as_bytes());
    assert!(
        refusal(folder.data("rows.csv.gz", megabyte.repeat(4000)))
            .await
            .contains("expands to over 256 MB")
    );
    let cell = r#"<table:table-cell office:value-type="float" office:value="1" table:number-columns-repeated="16000"/>"#;
    let repeated = ods(&format!(
        r#"<table:table-row table:number-rows-repeated="5000">{cell}</table:table-row>"#
    ));
    assert!(refusal(folder.data("rows.ods", repeated)).await.contains("20 million cells"));
    for cell in [
        r#"<table:table-cell office:value="1" table:number-columns-repeated="100"/>"#,
        r#"<table:table-cell office:value-type="string"><text:p><text:s text:c="9000"/></text:p></table:table-cell>"#,
    ] {
        let row = format!(
            r#"<table:table-row table:number-rows-repeated="100000">{cell}</table:table-row>"#
        );
        assert!(refusal(folder.data("rows.ods", ods(&row))).await.contains("expands to"), "{cell}");
    }
    let list = Data::table_in("rows", include_bytes!("../../cases/tables/long_list.parquet"));
    assert!(refusal(list).await.contains("expands to"));
}

#[tokio::test]
async fn a_damaged_file_is_read_or_refused() {
    let mut rng = fastrand::Rng::with_seed(4);
    for whole in [PARQUET.to_vec(), XLS.to_vec(), shifts_as_ods()] {
        for _ in 0..40 {
            let mut bytes = whole.clone();
            bytes[rng.usize(8..whole.len())] = rng.u8(..);
            let outcome = match Data::table_in("rows", bytes).open().await {
                Ok(live) => standin::Runner::new(live)
                    .run(&standin::Script::new("return api.rows();"))
                    .await
                    .err(),
                Err(error) => Some(error),
            };
            assert!(outcome.is_none_or(|error| !error.to_string().contains("crashed")));
        }
    }
}
