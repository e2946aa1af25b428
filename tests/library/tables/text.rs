use serde_json::{Value, json};
use standin::source::{Data, DateOrder, Decimal, Reading};

use super::{Folder, refusal, rows, run, types};

const PLAIN: &str = "who,paid,day\nRené,2450.75,2023-11-28\nMia,-9,2023-12-30\n";

fn utf16(text: &str, little: bool) -> Vec<u8> {
    text.encode_utf16()
        .flat_map(|it| if little { it.to_le_bytes() } else { it.to_be_bytes() })
        .collect()
}

#[tokio::test]
async fn every_way_of_saving_a_table_gives_its_rows() {
    let clean = json!([
        { "who": "René", "paid": 2450.75, "day": "2023-11-28" },
        { "who": "Mia", "paid": -9, "day": "2023-12-30" },
    ]);
    let cells = |paid: [&str; 2], day: [&str; 2]| {
        format!(
            "who,paid,day\nRené,\"{}\",\"{}\"\nMia,\"{}\",\"{}\"",
            paid[0], day[0], paid[1], day[1]
        )
    };
    let mut texts = vec![
        format!("\u{feff}{}", PLAIN.replace('\n', "\r\n")),
        PLAIN.replace('\n', "\r"),
        PLAIN.replace(',', "|"),
        PLAIN.replace(',', "\t"),
        PLAIN.replace(',', ";").replace('.', ","),
        PLAIN.replace('\n', ",,\n"),
        PLAIN.replace(',', " , "),
        PLAIN.replace('\n', "\n\n"),
        PLAIN.replace("Mia", "who,paid,day\nMia"),
        PLAIN.replace("2450.75", " \"2,450.75\" "),
        PLAIN.lines().map(|line| format!(",{line}\n")).collect(),
        format!("sep=:\n{}", PLAIN.replace(',', ":")),
        format!("Payments\n{PLAIN}"),
        format!("```csv\n{PLAIN}```\n"),
        PLAIN.replace("René", ",(EUR),\nRené"),
        format!("# exported by hand, twice\n{PLAIN}\u{1a}"),
        format!("Payments,,\nPrinted:,2024-01-02,\n,,\n{PLAIN}"),
        format!("Account,Main\nOwner,Mia\n\n{PLAIN}"),
        format!("{PLAIN}Total,2441.75,\n\nSource: the till\n"),
        format!("{PLAIN}Total: till,2441.75,\nTotal: shop,2441.75,\n"),
        PLAIN.replace("René", ",2441.75,\nRené"),
        format!("{}\n(2 rows affected)\n", PLAIN.replace("René", "---,----,---\nRené")),
        format!("{}(2 rows)\n", PLAIN.replace(',', " | ").replace("René", "----+----+---\nRené")),
        "+---+---+---+\n| who | paid | day |\n+---+---+---+\n| René | 2450.75 | 2023-11-28 |\n| Mia | -9 | 2023-12-30 |\n+---+---+---+\n2 rows in set (0.00 sec)\n".into(),
        "who   paid     day\n----- -------- ---\nRené   2450.75 2023-11-28\nMia         -9 2023-12-30\n".into(),
    ];
    let paid = [
        ["$2,450.75", "-$9.00"],
        ["2.450,75 €", "-9,00 €"],
        ["2 450,75", "−9"],
        ["CHF 2'450.75", "CHF -9"],
        ["2,450.75", "(9.00)"],
        ["2.45075E+03", "9-"],
        [" $ 2,450.75 ", " $ (9.00)"],
        ["2,450.75 CR", "9.00 DR"],
        ["Rp2.450,75", "Rp -9,-"],
        ["2,450.75円", "▲9円"],
        ["２４５０．７５", "－９"],
    ];
    texts.extend(paid.map(|paid| cells(paid, ["2023-11-28", "2023-12-30"])));
    let days = [
        ["28.11.2023", "30.12.2023"],
        ["11/28/2023", "12/30/2023"],
        ["28/11/23", "30/12/23"],
        ["2023/11/28", "2023/12/30"],
        ["2023. 11. 28.", "2023년 12월 30일"],
        ["28-Nov-23", "30. Dezember 2023"],
        ["Tuesday, November 28th, 2023", "Dec 30, 2023"],
        ["2023年11月28日", "2023年12月30日"],
    ];
    texts.extend(days.map(|days| cells(["2450.75", "-9"], days)));
    let mut files: Vec<Vec<u8>> = texts.into_iter().map(String::into_bytes).collect();
    files.push(encoding_rs::WINDOWS_1252.encode(PLAIN).0.into());
    files.extend([true, false].map(|little| utf16(&format!("\u{feff}{PLAIN}"), little)));
    for file in files {
        let found = rows(Folder::new().data("rows.csv", &file)).await.0;
        assert_eq!(found, clean, "{}", String::from_utf8_lossy(&file));
    }
}

async fn column(cells: &[&str], reading: Reading) -> (Value, String) {
    let lines: String = cells.iter().map(|cell| format!("x,\"{cell}\"\n")).collect();
    let folder = Folder::new();
    let live =
        folder.data("rows.csv", format!("a,b\n{lines}")).reading(reading).open().await.unwrap();
    run(&live, "return (await api.rows()).map((row) => row.b);").await
}

#[tokio::test]
async fn a_column_gets_the_type_that_all_its_cells_have() {
    let cases: [(&[&str], Value, &str); 16] = [
        (&["1", "NA", "", "#DIV/0!"], json!([1, null, null, null]), ""),
        (&["NA", "ZA", ""], json!(["NA", "ZA", null]), ""),
        (&["12", "007"], json!(["12", "007"]), ""),
        (&["=\"\"007\"\"", "8"], json!(["007", "8"]), ""),
        (&["+4915112345678", "+12025550100"], json!(["+4915112345678", "+12025550100"]), ""),
        (&["9007199254740993", "1"], json!(["9007199254740993", "1"]), ""),
        (&["192.168.100.200", "10.100.100.100"], json!(["192.168.100.200", "10.100.100.100"]), ""),
        (&["1.2.10", "12E3"], json!(["1.2.10", "12E3"]), ""),
        (&["TRUE", "false", ""], json!([true, false, null]), ""),
        (&["1.1%", "50 %"], json!([0.011, 0.5]), "percentages"),
        (&["$5", "€6"], json!(["$5", "€6"]), "currencies"),
        (&["1", "2", "3", "4 kg"], json!(["1", "2", "3", "4 kg"]), "line 5"),
        (&["about 1", "2"], json!(["about 1", "2"]), "line 2"),
        (&["1,234", "2,500"], json!([1234, 2500]), "--decimal"),
        (&["03/04/2024"], json!(["2024-03-04"]), "--dates"),
        (
            &["1/15/2024 3:05 PM", "2024-01-16"],
            json!(["2024-01-15T15:05:00", "2024-01-16T00:00:00"]),
            "",
        ),
    ];
    for (cells, expected, warning) in cases {
        let (found, warnings) = column(cells, Reading::default()).await;
        assert_eq!(found, expected);
        assert!(
            warnings.contains(warning) && warnings.is_empty() == warning.is_empty(),
            "{cells:?}: {warnings}"
        );
    }
}

#[tokio::test]
async fn money_zones_years_and_durations_are_read_or_pointed_out() {
    let cases: [(&[&str], Value, &str); 15] = [
        (&["$15.000", "$900"], json!([15000, 900]), "--decimal"),
        (&["$3.459", "$3.120"], json!([3.459, 3.12]), "--decimal"),
        (&["15.000", "900"], json!([15, 900]), "--decimal"),
        (&["$ 5.00", "$ -"], json!([5, 0]), ""),
        (&["5.00", "9.00 CR"], json!(["5.00", "9.00 CR"]), "marked CR"),
        (&["1.2K", "3.4M"], json!(["1.2K", "3.4M"]), "1.2K"),
        (&["Room 12", "E11.9"], json!(["Room 12", "E11.9"]), ""),
        (&["1.1", "1.10"], json!([1.1, 1.1]), "two codes"),
        (
            &[
                "1/15/2024 1:02 PM PST",
                "2024-07-15 09:00 Europe/Berlin",
                "15 Jan 2024 9:00 GMT+5:30",
            ],
            json!([
                "2024-01-15T13:02:00-08:00",
                "2024-07-15T09:00:00+02:00",
                "2024-01-15T09:00:00+05:30"
            ]),
            "",
        ),
        (&["2024-01-15 09:00 CST"], json!(["2024-01-15T09:00:00-06:00"]), "US Central"),
        (&["2024-01-15 09:00 XYT"], json!(["2024-01-15 09:00 XYT"]), "XYT"),
        (&["24/01/15", "24/02/03"], json!(["2024-01-15", "2024-02-03"]), "--dates ymd"),
        (&["99/12/31"], json!(["1999-12-31"]), "two digits"),
        (&["9:05", "108:00"], json!(["009:05", "108:00"]), ""),
        (&["59:30", "1:02:03"], json!(["59:30", "1:02:03"]), "do not sort"),
    ];
    for (cells, expected, warning) in cases {
        let (found, warnings) = column(cells, Reading::default()).await;
        assert_eq!(found, expected);
        assert!(
            warnings.contains(warning) && warnings.is_empty() == warning.is_empty(),
            "{cells:?}: {warnings}"
        );
    }
    let mut reading = Reading::default();
    reading.dates = Some(DateOrder::Ymd);
    assert_eq!(column(&["12/01/15"], reading).await.0, json!(["2012-01-15"]));
}

#[tokio::test]
async fn any_amount_is_read_back_however_it_is_dressed() {
    let mut rng = fastrand::Rng::with_seed(6);
    for form in ["-$N", "$-N", "$ (N)", "($N)", "(N) EUR", "N- kr", "N DR", "CHF -N", "-N zł"] {
        for [group, mark] in [[",", "."], [".", ","], [" ", ","], ["'", "."]] {
            let amounts: Vec<u32> = (0..8).map(|_| rng.u32(100_000..100_000_000)).collect();
            let written = |cents: &u32| {
                form.replace(
                    'N',
                    &format!(
                        "{}{group}{:03}{mark}{:02}",
                        cents / 100_000,
                        cents / 100 % 1000,
                        cents % 100
                    ),
                )
            };
            let cells: Vec<String> = amounts.iter().map(written).collect();
            let found =
                column(&cells.iter().map(String::as_str).collect::<Vec<_>>(), Reading::default())
                    .await
                    .0;
            let found: Vec<Option<f64>> =
                found.as_array().unwrap().iter().map(Value::as_f64).collect();
            assert_eq!(
                found,
                amounts.iter().map(|it| Some(-f64::from(*it) / 100.0)).collect::<Vec<_>>(),
                "{cells:?}"
            );
        }
    }
}

#[tokio::test]
async fn a_table_and_any_other_text_file_are_decoded_alike() {
    let folder = Folder::new();
    for (encoding, text) in [
        (encoding_rs::SHIFT_JIS, "東京都の売上です"),
        (encoding_rs::WINDOWS_1251, "Привет из Москвы"),
        (encoding_rs::WINDOWS_1252, "Grüße aus Köln"),
        (encoding_rs::UTF_8, &"é".repeat(600_000)),
    ] {
        let content = format!("note\n{text}\n");
        let data = folder.data("rows.csv", encoding.encode(&content).0);
        assert_eq!(standin::text::read(&folder.path("rows.csv")).unwrap(), content);
        assert_eq!(rows(data).await.0[0]["note"], text);
    }
    for (mixed, words) in [
        (&b"note\n\xc3\xa9\n\xe9\n"[..], "is not UTF-8"),
        (b"\xef\xbb\xbfnote\n\xe9\n", "could not be decoded"),
    ] {
        assert!(rows(folder.data("rows.csv", mixed)).await.1.contains(words));
    }
}

#[tokio::test]
async fn a_columns_name_and_its_neighbours_settle_what_its_cells_leave_open() {
    for (text, expected, warning) in [
        ("a,b\n1.234,\"2,5\"\n", json!(1234), "--decimal"),
        ("a,b\n1.234,2\n", json!(1.234), ""),
        ("sort code,b\n12-11-45,1\n", json!("12-11-45"), ""),
        ("a,b\n12-11-45,1\n", json!("12-11-45"), "codes or dates"),
        ("a,b\n10.12.20,1\n", json!("10.12.20"), "codes or dates"),
        ("version,b\n1.10.2024,1\n", json!("1.10.2024"), ""),
        ("version,b\n1.10,1\n", json!("1.10"), ""),
        ("Account,b\n1.10,1\n", json!("1.10"), "codes like"),
        ("Account balance,b\n1.10,1\n", json!(1.1), ""),
        ("a,b\n15.01.24,1\n", json!("2024-01-15"), "two digits"),
        ("due,b\n28-11-23,1\n", json!("2023-11-28"), "two digits"),
        ("birth date,b\n3/4/55,1\n", json!("1955-03-04"), "two digits"),
        ("dob,b\n3/14/05,1\n", json!("2005-03-14"), "two digits"),
    ] {
        let (found, warnings) = rows(Folder::new().data("rows.csv", text)).await;
        assert_eq!(found[0].as_object().unwrap().values().next(), Some(&expected), "{text}");
        assert!(
            warnings.contains(warning) && warnings.is_empty() == warning.is_empty(),
            "{text}: {warnings}"
        );
    }
}

#[tokio::test]
async fn a_setting_settles_what_a_file_leaves_open() {
    let mut reading = Reading::default();
    (reading.decimal, reading.dates) = (Some(Decimal::Comma), Some(DateOrder::Dmy));
    assert_eq!(column(&["1,234"], reading.clone()).await, (json!([1.234]), String::new()));
    assert_eq!(
        column(&["03/04/2024"], reading.clone()).await,
        (json!(["2024-04-03"]), String::new())
    );

    let (folder, years) = (Folder::new(), "land,2020\nPeru,5\n");
    assert!(rows(folder.data("rows.csv", years)).await.1.contains("--header-row"));
    reading.header_row = Some(1);
    let found = rows(folder.data("rows.csv", years).reading(reading.clone())).await;
    assert_eq!(found, (json!([{ "land": "Peru", "2020": 5 }]), String::new()));
    (reading.header_row, reading.encoding) = (Some(0), Some("koi8-r".into()));
    let found = rows(folder.data("rows.csv", b"\xc4\xc1\n").reading(reading)).await;
    assert_eq!(found.0, json!([{ "column1": "да" }]));
}

#[tokio::test]
async fn odd_headers_and_single_columns_lose_nothing() {
    for (text, expected) in [
        ("a,a,,a_2\n1,2,3,4\n", json!([{ "a": 1, "a_3": 2, "column3": 3, "a_2": 4 }])),
        (",size\n0,5\n", json!([{ "column1": 0, "size": 5 }])),
        ("price\n1,5\n2,25\n", json!([{ "price": 1.5 }, { "price": 2.25 }])),
        (
            "note\nlate; paid\nok\nok too\n",
            json!([{ "note": "late; paid" }, { "note": "ok" }, { "note": "ok too" }]),
        ),
        ("a\tb\n\"Big\" Al\t1\n", json!([{ "a": "\"Big\" Al", "b": 1 }])),
        ("a,b\n\"C:\\\",\"x\\\"\"\"\n", json!([{ "a": "C:\\", "b": "x\\\"" }])),
        ("__proto__,b\nx,1\n", json!([{ "__proto__": "x", "b": 1 }])),
        ("a,b\n", json!([])),
    ] {
        assert_eq!(rows(Folder::new().data("rows.csv", text)).await.0, expected, "{text}");
    }
}

#[tokio::test]
async fn what_cannot_be_read_rightly_is_refused_with_its_line() {
    for (content, words) in [
        (&b"a,b\n1,2\n3,4,5\n"[..], "line 3 has 3 cells"),
        (b"a,b\r\n\r\n1,\"open\r\n2,x\r\n", "line 3 is never closed"),
        (b"a,b\n1,\"5\" nails\"\n", "line 2 closes in the middle"),
        (&utf16(PLAIN, true), "--encoding utf-16le"),
        (b"a,b\n1,2\n3,\0\n", "line 3 is not text"),
        (b"\n\n", "empty"),
        (b"\x1f\x8b\x08", "cut short"),
        (b"\x28\xb5\x2f\xfd", "unpack"),
    ] {
        let message = refusal(Folder::new().data("rows.csv", content)).await;
        assert!(message.contains(words) && message.contains("rows.csv"), "{message}");
    }
}

#[tokio::test]
async fn a_folder_gives_a_method_for_each_file_and_never_its_own_name() {
    let folder = Folder::new();
    folder.data("Kowalczyk/blood-tests.csv", PLAIN);
    folder.data("Kowalczyk/old/blood-tests.jsonl", "{\"a\":1}");
    folder.data("Kowalczyk/broken.json", "{");
    folder.data("Kowalczyk/README.md", "# no table");
    let data = Data::new(folder.path("Kowalczyk"));
    assert!(!types(data.clone()).await.contains("Kowalczyk"));
    let (methods, warnings) = run(&data.open().await.unwrap(), "return Object.keys(api);").await;
    assert_eq!(methods, json!(["bloodTests", "bloodTests2"]));
    for words in ["broken.json", "tests.csv is api.bloodTests,", "tests.jsonl is api.bloodTests2"] {
        assert!(warnings.contains(words), "{warnings}");
    }
}

#[tokio::test]
async fn any_text_survives_a_csv_writer_and_no_bytes_cause_a_crash() {
    let (mut rng, folder) = (fastrand::Rng::with_seed(5), Folder::new());
    let pieces = [
        "a", "é", "\"", ",", ";", "\t", "\n", "\r\n", " ", "\\", "1", ".", "-", ":", "/", "%", "年",
    ];
    for _ in 0..150 {
        let mut noise = |most| {
            (0..rng.usize(..most)).map(|_| *rng.choice(&pieces).unwrap()).collect::<String>()
        };
        let table: Vec<[String; 2]> =
            (0..4).map(|_| [0, 1].map(|_| format!("<{}>", noise(8)))).collect();
        let junk = noise(60);
        let delimiter = *rng.choice(b",;\t").unwrap();
        let mut writer = csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::new());
        writer.write_record(["left", "right"]).unwrap();
        table.iter().for_each(|row| writer.write_record(row).unwrap());
        let expected: Value = table.iter().map(|[a, b]| json!({ "left": a, "right": b })).collect();
        assert_eq!(rows(folder.data("rows.csv", writer.into_inner().unwrap())).await.0, expected);
        for name in ["rows.csv", "rows.json"] {
            match folder.data(name, &junk).open().await {
                Ok(live) => _ = run(&live, "return api.rows();").await,
                Err(error) => assert!(!error.to_string().contains("crashed"), "{junk:?}"),
            }
        }
    }
}

#[tokio::test]
async fn numbers_that_may_be_something_else_are_pointed_out() {
    let lists = format!("count,digits\n{}5,\"2,4\"\n", "7,2\n".repeat(20));
    for (text, warning) in [
        (&*lists, "if they are lists"),
        ("item,rebate\npen,10%\nink,$5.00\n", "mixes money and percentages"),
        ("item,order id\npen,5.12346E+12\n", "last digits"),
    ] {
        let warnings = rows(Folder::new().data("rows.csv", text)).await.1;
        assert!(warnings.contains(warning), "{warnings}");
    }
    assert!(!rows(Folder::new().data("rows.csv", &lists)).await.1.contains("\"count\""));
    assert!(types(Folder::new().data("rows.csv", "took\n1:05:00\n")).await.contains("01:30:00"));
}
