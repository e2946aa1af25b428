use rust_xlsxwriter::{ExcelDateTime, Format, Formula, Workbook};
use serde_json::json;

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
