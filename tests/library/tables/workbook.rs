use rust_xlsxwriter::{ExcelDateTime, Format, Formula, Workbook};
use serde_json::json;
use standin::source::{Decimal, Reading};

use super::{Folder, refusal, rows, run};

fn workbook(more_sheets: bool) -> Vec<u8> {
    let mut book = Workbook::new();
    let sheet = book.add_worksheet().set_name("Q1 payments").unwrap();
    sheet.merge_range(0, 1, 0, 4, "Payments of Mia Okoro", &Format::new()).unwrap();
    sheet.write_row(2, 1, ["zip", "paid", "day", "done"]).unwrap();
    let date = Format::new().set_num_format("dd/mm/yyyy");
    for (row, zip, day) in [(3, "01067", 3), (5, "80331", 4)] {
        sheet.write(row, 1, zip).unwrap().write(row, 4, row == 3).unwrap();
        sheet
            .write_with_format(row, 3, ExcelDateTime::from_ymd(2024, 2, day).unwrap(), &date)
            .unwrap();
    }
    sheet.write(3, 2, 1.234).unwrap().write(5, 2, Formula::new("1+1").set_result("2")).unwrap();
    book.add_worksheet();
    if more_sheets {
        book.add_worksheet().set_name("Far").unwrap().write(1_048_575, 16_383, 7).unwrap();
        book.add_worksheet().set_name("Secret").unwrap().set_hidden(true).write(0, 0, "x").unwrap();
    }
    book.save_to_buffer().unwrap()
}

#[tokio::test]
async fn a_lone_sheet_takes_the_files_name_and_keeps_its_types() {
    let expected = json!([
        { "zip": "01067", "paid": 1.234, "day": "2024-02-03", "done": true },
        { "zip": "80331", "paid": 2, "day": "2024-02-04", "done": false },
    ]);
    assert_eq!(rows(Folder::new().data("rows.xlsx", workbook(false))).await.0, expected);
}

#[tokio::test]
async fn each_visible_sheet_is_a_method_and_damage_is_refused() {
    let (folder, bytes) = (Folder::new(), workbook(true));
    let live = folder.data("rows.xlsx", &bytes).open().await.unwrap();
    let (found, warnings) = run(&live, "return [Object.keys(api), await api.far()];").await;
    assert_eq!(found, json!([["q1Payments", "far"], [{ "column16384": 7 }]]));
    assert!(warnings.contains("hidden") && !live.spec().typescript().contains("Okoro"));
    assert!(refusal(folder.data("rows.xlsx", &bytes[..bytes.len() / 2])).await.contains("damaged"));
}

#[tokio::test]
async fn a_sheets_cells_mean_what_they_show() {
    let mut book = Workbook::new();
    let sheet = book.add_worksheet();
    sheet.write_row(0, 0, ["region", "zip", "part", "paid", "twice"]).unwrap();
    sheet.merge_range(1, 0, 2, 0, "North", &Format::new()).unwrap();
    for (row, zip, part) in [(1, 501, "1.1"), (2, 10115, "1.10")] {
        sheet.write_with_format(row, 1, zip, &Format::new().set_num_format("00000")).unwrap();
        sheet.write(row, 2, part).unwrap().write(row, 4, Formula::new("D2*2")).unwrap();
    }
    sheet.write(1, 3, 1.234).unwrap().write(2, 3, "2,5").unwrap();
    let (folder, mut reading) = (Folder::new(), Reading::default());
    let data = folder.data("rows.xlsx", book.save_to_buffer().unwrap());
    for decimal in [None, Some(Decimal::Comma)] {
        reading.decimal = decimal;
        let (found, warnings) = rows(data.clone().reading(reading.clone())).await;
        let expected = json!([
            { "region": "North", "zip": "00501", "part": "1.1", "paid": 1.234, "twice": 0 },
            { "region": "North", "zip": "10115", "part": "1.10", "paid": 2.5, "twice": 0 },
        ]);
        assert_eq!(found, expected);
        assert!(warnings.contains("calculated") && warnings.contains("merged"), "{warnings}");
    }
}

#[tokio::test]
async fn durations_sort_by_length_and_mixed_currencies_are_pointed_out() {
    let mut book = Workbook::new();
    let sheet = book.add_worksheet();
    sheet.write_row(0, 0, ["time", "paid"]).unwrap();
    for (row, days, money) in [(1, 4.5, "[$€-407]#,##0.00"), (2, 83.456 / 86_400.0, "\"$\"#,##0")]
    {
        sheet
            .write_with_format(row, 0, days, &Format::new().set_num_format("[h]:mm:ss.000"))
            .unwrap();
        sheet.write_with_format(row, 1, 5, &Format::new().set_num_format(money)).unwrap();
    }
    let (found, warnings) =
        rows(Folder::new().data("rows.xlsx", book.save_to_buffer().unwrap())).await;
    assert_eq!(
        found,
        json!([{ "time": "108:00:00", "paid": 5 }, { "time": "000:01:23.456", "paid": 5 }])
    );
    assert!(warnings.contains(r#"currencies ["€", "$"]"#), "{warnings}");
}
