//! A text is the name of a column, a sheet or a table only on evidence.

use rust_xlsxwriter::Workbook;
use serde_json::json;
use standin::source::{Data, Reading};

use super::{Folder, refusal, rows, types};

/// Each sheet has a name, and rows with `|` between cells.
fn workbook(sheets: &[(&str, &str)]) -> Vec<u8> {
    let mut book = Workbook::new();
    for (name, text) in sheets {
        let sheet = book.add_worksheet().set_name(*name).unwrap();
        for (line, row) in text.lines().zip(0..) {
            sheet.write_row(row, 0, line.split('|')).unwrap();
        }
    }
    book.save_to_buffer().unwrap()
}

fn header_row(line: u64) -> Reading {
    let mut reading = Reading::default();
    reading.header_row = Some(line);
    reading
}

#[tokio::test]
async fn notes_forms_and_records_give_no_names_and_a_warning_says_how_to_accept_them() {
    for text in [
        "Okoro is on sick leave until May\nOrder toner",
        "Project Okoro\nStrictly confidential\nDraft",
        "Prepared for Okoro",
        "item|amount||Checked by Okoro\npen|5\nink|7",
        "item|amount|ask Mia Okoro before changing this!\npen|5\nink|7",
        "day|dose||Patient|Okoro\nMon|1||Ward|3B\nTue|2",
        "Name|Okoro\nAge|41\nWeight|70",
        "Imię|Okoro\nMiasto|Łódź\nZawód|księgowa",
        "Employee:|Okoro|Team:|Stores\nGrade:|B|Hours:|38",
        "Okoro|gout|NA\nLi|flu|44\nSousa|acne|31",
        "Okoro|sick|sick\nLi|3|4\nSousa|5|6",
        "Mia Okoro|Manager|Sales\nAnna Sousa|Cook|Kitchen",
        "okoro|s3cret!x\nli|Tr0ub&dor\nsousa|pa55word",
        "Okoro|Oslo\nSousa|Rome",
        "Okoro|was away all week with the flu\nSousa|present\nAbe|present",
        "Okoro was diagnosed on Monday and has not been told|Date\nRing the ward about the results of the scan first|2024-01-15\nNo change|2024-01-16",
        "Salary of Mia Okoro while on leave\n3100\n3200",
        "Okoro|2021|2022\nLi|5|6",
        "day|Mia Okoro|Anna Sousa\nMon|8|0\nTue|4|8",
    ] {
        let folder = Folder::new();
        for data in [
            folder.data("rows.csv", text.replace('|', ",")),
            folder.data("rows.xlsx", workbook(&[("A", text)])),
        ] {
            let live = data.open().await.unwrap();
            assert!(!live.spec().typescript().to_lowercase().contains("okoro"), "{text}");
            assert!(live.warnings().expose().join("\n").contains("--header-row"), "{text}");
            assert!(
                types(data.reading(header_row(1))).await.to_lowercase().contains("okoro"),
                "{text}"
            );
        }
    }
}

#[tokio::test]
async fn ordinary_headers_keep_their_names_in_any_language() {
    for text in [
        "Vorname,Wohnort\nAda,Ulm\nLi,Kassel",
        "Prénom,Ville\nAda,Lyon\nLi,Nice",
        "ФИО,Город\nИванова,Тверь\nПетров,Омск",
        "氏名,部署\n田中,営業\n佐藤,経理",
        "이름,도시\n민준,부산\n서연,대구",
        "الاسم,المدينة\nليلى,عمان\nعمر,تونس",
        "Kaupunki\nOulu\nTurku",
        "Orúkọ,Iye\nAdé,5\nBọ́lá,7",
        "ZUTAT,HERKUNFT\nMehl,Ulm\nSalz,Hall",
        "prod_line,wh_loc\nKettles,Leeds\nMugs,York",
        "Scheme,Grant Awarded,Total Hunter Licenses Sold\nRoofs,5,1\nHeat,3,2",
        "Number of days between the first contact and the closing,Region\n5,North\n7,South",
        "Team,How well did Anna Sousa explain it?\nStores,4\nKitchen,5",
        "Product,2024-01-31,2024-02-29\nPens,5,6\nInk,3,4",
        "Metric,Last year\nRevenue,5\nCost,3",
        "Max Speed,Grace Period\n5,3\n7,4",
        "When,Would you recommend Blue Harbour to a friend?\n2024-01-15,Gladly\n2024-01-16,Never",
        "Team,I feel valued in my work.,My manager gives me useful feedback.,I have the tools that I need.\nStores,Agree,Disagree,Agree\nKitchen,Agree,Neutral,Disagree\nStores,Neutral,Disagree,Agree",
        "Posted,Amount,Slip or Voucher No,Bemerkungen\n2024-01-15,5,,\n2024-01-16,7,,",
    ] {
        let (found, warnings) = rows(Folder::new().data("rows.csv", text)).await;
        let names: Vec<&str> = found[0].as_object().unwrap().keys().map(String::as_str).collect();
        assert_eq!((&*names.join(","), &*warnings), (text.lines().next().unwrap(), ""));
    }
    assert!(
        types(Folder::new().data("rows.csv", "placed,region,amount\n")).await.contains("region")
    );
}

#[tokio::test]
async fn a_file_or_a_sheet_whose_name_may_be_data_gets_a_neutral_one() {
    let folder = Folder::new();
    let table = "item,amount\npen,5\n";
    for (name, method) in [
        ("GB29NWBK60161331926819-2025", "table"),
        ("GB29 NWBK 6016 1331 9268 19", "table"),
        ("payroll_8837261", "payroll"),
        ("mia@okoro.example", "table"),
        ("Bloodwork Mia Okoro", "table"),
        ("Invoices Bilal Okoro", "invoices"),
    ] {
        let live = folder.data(&format!("{name}.csv"), table).open().await.unwrap();
        assert!(
            live.spec().get(method).is_some() && live.warnings().expose()[0].contains("NAME="),
            "{name}"
        );
    }
    for (name, method) in [
        ("orders-2025-12", "orders202512"),
        ("export_20250115_103045", "export20250115103045"),
        ("Visa1234 15.01.2025 (2)", "visa1234150120252"),
        ("Cash Flow", "cashFlow"),
        ("Sierra Leone", "sierraLeone"),
    ] {
        assert!(
            folder
                .data(&format!("{name}.csv"), table)
                .open()
                .await
                .unwrap()
                .spec()
                .get(method)
                .is_some(),
            "{name}"
        );
    }
    let book = workbook(&[("Costs", "item|amount\npen|5"), ("Mia Okoro", "item|amount\nink|7")]);
    assert!(!types(folder.data("book.xlsx", book)).await.contains("Okoro"));
    let named = Data::table("rows", folder.path("book.xlsx#Mia Okoro"));
    assert_eq!(rows(named).await, (json!([{ "item": "ink", "amount": 7 }]), String::new()));
    assert!(
        refusal(Data::table("rows", folder.path("book.xlsx"))).await.contains("book.xlsx#Costs")
    );
    assert!(refusal(Data::new(folder.path("book.xlsx#Cost"))).await.contains("\"Costs\""));
    let imported =
        folder.sqlite("CREATE TABLE people (\"Okoro\", \"mia@okoro.example\", \"city\")");
    assert!(!types(imported).await.to_lowercase().contains("okoro"));
    let dated = folder.sqlite("CREATE TABLE visits (\"Okoro\", \"gout\", \"1984-03-02\")");
    assert!(!types(dated).await.contains("Okoro"));
}

#[tokio::test]
async fn a_reading_setting_can_be_for_one_sheet() {
    let folder = Folder::new();
    let book = folder.data(
        "book.xlsx",
        workbook(&[("Notes", "Okoro is ill"), ("By year", "land|2020\nPeru|5")]),
    );
    for target in ["By year", "byYear", "book.xlsx#By year", "by*"] {
        let shown = types(book.clone().reading_for(target, header_row(1))).await;
        assert!(shown.contains("\"2020\": number") && !shown.contains("Okoro"), "{target}");
    }
    assert!(refusal(book.reading_for("By yeer", header_row(1))).await.contains("did you mean"));
}

#[tokio::test]
async fn markup_under_the_name_of_a_workbook_is_refused() {
    for (text, kind) in [
        ("\n<html><table><tr><td>Okoro</td></tr></table>", "HTML"),
        ("<?xml version=\"1.0\"?><Workbook/>", "XML"),
    ] {
        assert!(refusal(Folder::new().data("rows.xls", text)).await.contains(kind));
    }
    assert_eq!(
        rows(Folder::new().data("rows.xls", "<item>\t<price>\npen\t5\n")).await.0,
        json!([{ "<item>": "pen", "<price>": 5 }])
    );
}
