//! Which lines of a text table are its header and its records.

use serde_json::{Value, json};
use standin::source::Reading;

use super::{Folder, refusal, rows, types};

async fn read(text: &str) -> (Value, String) {
    rows(Folder::new().data("rows.csv", text)).await
}

/// Asserts each file's column names and number of rows.
async fn assert_layouts(cases: &[(&str, &str, usize)]) {
    let mut wrong = Vec::new();
    for &(text, names, count) in cases {
        let found = read(text).await.0;
        let keys: Vec<&str> =
            found[0].as_object().into_iter().flatten().map(|it| &**it.0).collect();
        if (&*keys.join(","), found.as_array().unwrap().len()) != (names, count) {
            wrong.push(format!("{text:?} gave {found}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[tokio::test]
async fn a_title_of_several_cells_gives_way_to_the_header() {
    assert_layouts(&[
        ("Patient,Ada\nWard,X\nDate,Weight\n2024-01-15,70\n2024-01-16,71\n", "Date,Weight", 2),
        ("Patient,Ada\nAge,41\nDatum,Gewicht\n2024-01-15,70\n", "Datum,Gewicht", 1),
        ("Patient,Ada,\nWard,X,\nDrug,Dose,Route\naspirin,5,oral\n", "Drug,Dose,Route", 1),
        ("Patient,Ada\nWard,X\nitem,price\npen,5\nink,6\n", "item,price", 2),
        (
            "Patient,Ada\nAge,41\nWeight,70\n\nday,pulse,note\n2024-01-15,61,ok\n",
            "day,pulse,note",
            1,
        ),
        ("Report for,Ada,,\nname,city,role,hobby\nLi,Oslo,cook,golf\n", "name,city,role,hobby", 1),
        (
            "Name,Ada,Ward,X\nDate,Weight,Pulse,Note\n2024-01-15,1,2,ok\n",
            "Date,Weight,Pulse,Note",
            1,
        ),
        ("Client,Ada\n\nname,city\nLi,Oslo\nJo,Rome\n", "name,city", 2),
        ("Client,Ada\nname,city,role\nLi,Oslo,cook\n", "name,city,role", 1),
        ("Staff,,\nname,city,hobby\nLi,Oslo,golf\n", "name,city,hobby", 1),
    ])
    .await;
}

#[tokio::test]
async fn a_header_is_not_taken_for_a_title() {
    assert_layouts(&[
        ("# of visits,name\nmany,Ada\nfew,Li\n", "# of visits,name", 2),
        ("# of visits,name\n3,Ada\n4,Li\n", "# of visits,name", 2),
        ("# of visits\nmany\nfew\n", "# of visits", 2),
        ("name,,\nAda,Oslo,cook\nLi,Rome,vet\n", "name,column2,column3", 2),
        ("name,,\nAda,1,2\nLi,3,4\n", "name,column2,column3", 2),
        ("name,city\n\nAda,Oslo\nLi,Rome\n", "name,city", 2),
        ("kunde,alter\nAda,offen\nLi,3\nJo,4\n", "kunde,alter", 3),
        ("kunde,alter\n\nAda,offen\n\nLi,3\n\nJo,4\n", "kunde,alter", 3),
        ("name,age,\nAda,unknown,new\nLi,3,\n", "name,age,column3", 2),
        ("\"Vor\nname\",Ort\nAda,Oslo\nLi,Rome\n", "Vor\nname,Ort", 2),
    ])
    .await;
}

#[tokio::test]
async fn of_two_rows_that_could_be_the_header_neither_is_shown() {
    for text in [
        "Vorname,,\nOkoro,Oslo,cook\nLi,Rome,vet\n",
        "Bericht für,Okoro,,\nVorname,Ort,Beruf,Verein\nLi,Oslo,Koch,HSV\n",
        "Kunde,Okoro\n\nVorname,Ort\nLi,Oslo\n",
        "Patient,Okoro\nWard,X\nDrug,Dose\naspirin,5\n",
        "# Okoro, Ada\n5,6\n7,8\n",
    ] {
        assert!(!types(Folder::new().data("rows.csv", text)).await.contains("Okoro"), "{text}");
        assert!(read(text).await.1.contains("--header-row"), "{text}");
    }
}

#[tokio::test]
async fn a_first_row_that_is_built_like_the_rest_is_a_record() {
    assert_layouts(&[
        ("ORD-1001,Ada\nORD-1002,Li\n", "column1,column2", 2),
        ("ORD-1001,open\nORD-1002,5\n", "column1,column2", 2),
        ("a3f9c2,Ada\n7be01d,Li\n", "column1,column2", 2),
        ("Ada,true\nLi,false\n", "column1,column2", 2),
        ("Ada,Yes\nLi,No\n", "column1,column2", 2),
        ("Q1,size\nA4,5\nA5,6\n", "Q1,size", 2),
        ("address1,name\nflat2,Li\n", "address1,name", 1),
    ])
    .await;
}

#[tokio::test]
async fn only_units_make_a_row_of_units() {
    assert_layouts(&[
        ("code,price,note\nA17,TBD,\n18,5,x\n19,6,y\n", "code,price,note", 3),
        ("item,weight\n,kg\npen,1\nitem,weight\nink,2\n", "item,weight", 2),
        ("zeit,tempo\ns,m/s\n1,2\n", "zeit,tempo", 1),
        ("who,heat,mass\n,°C,[kg]\nLi,1,2\n", "who,heat,mass", 1),
    ])
    .await;
}

#[tokio::test]
async fn of_two_tables_the_first_is_read_and_the_second_pointed_out() {
    let text = "land,qty,price\nPeru,1,2\nChad,3,4\n\nStaff\nwho,age,pay,tax\nLi,5,6,7\n";
    let (found, warnings) = read(text).await;
    assert_eq!(
        found,
        json!([{ "land": "Peru", "qty": 1, "price": 2 }, { "land": "Chad", "qty": 3, "price": 4 }])
    );
    assert!(warnings.contains("--header-row 6"), "{warnings}");
    let mut reading = Reading::default();
    reading.header_row = Some(6);
    let second = rows(Folder::new().data("rows.csv", text).reading(reading)).await.0;
    assert_eq!(second, json!([{ "who": "Li", "age": 5, "pay": 6, "tax": 7 }]));
    assert_layouts(&[
        ("region,sales\nNorth,1\nSouth,2\n\nproduct,price\npen,3\n", "region,sales", 2),
        ("a,b\n1,2\n3,4\n\nc,d,e\n5,6,7\n", "a,b", 2),
        ("name,age\nLi,1\nJo,2\n\nAda,unknown\nBo,3\n", "name,age", 4),
    ])
    .await;
}

#[tokio::test]
async fn a_total_is_left_out_or_pointed_out() {
    for (rest, count, warning) in [
        ("Total revenue,30,7\n", 2, "line 4 was left out as a total"),
        (",30,7\n", 3, "line 4 looks like a total"),
        ("Subtotal,30,7\nink,5,1\n", 4, "line 4 looks like a total"),
        ("North total,30,7\nink,5,1\nnib,6,1\nSouth total,11,2\n", 6, "with 1 more"),
        ("Subtotal,30,7\nink,5,1\nTotal,35,8\n", 4, "line 6 was left out as a total"),
        ("ink,5,1\nCelkem,35,8\n", 3, "line 5 was left out as a total"),
        ("ink,5,1\nKokku,35,8\n", 4, "line 5 looks like a total"),
        ("All,30,7\n", 3, "line 4 looks like a total"),
        ("Total Recall,9,1\nink,39,2\n", 4, ""),
    ] {
        let (found, warnings) = read(&format!("item,paid,qty\npen,10,3\npad,20,4\n{rest}")).await;
        assert_eq!(found.as_array().unwrap().len(), count, "{rest}");
        assert!(
            warnings.contains(warning) && warnings.is_empty() == warning.is_empty(),
            "{rest}: {warnings}"
        );
    }
}

#[tokio::test]
async fn a_total_above_its_rows_is_left_out_or_pointed_out() {
    for (first, count, warning) in [
        (",600,Grand total", 3, "line 2 was left out"),
        (",600", 3, "line 2 was left out"),
        ("All,600", 4, "line 2 looks like a total"),
        (",601", 4, ""),
    ] {
        let (found, warnings) =
            read(&format!("item,paid\n{first}\npen,400\npad,150\nink,50\n")).await;
        assert_eq!(found.as_array().unwrap().len(), count, "{first}");
        assert!(
            warnings.contains(warning) && warnings.is_empty() == warning.is_empty(),
            "{first}: {warnings}"
        );
    }
    assert!(read("page,views\n,35\n/a,10\n/b,20\n/c,5\n").await.1.contains("like a total"));
    let groups =
        "region,shop,paid\nNorth,,205\nNorth,Leeds,120\nNorth,York,85\nSouth,,7\nSouth,Bath,7\n";
    assert!(read(groups).await.1.contains("line 2 looks like a total"));
}

#[tokio::test]
async fn two_rows_make_one_header_where_each_names_what_the_other_leaves_open() {
    assert_layouts(&[
        (
            "Region,Sales,,Returns,\n,Units,Value,Units,Value\nNorth,1,2,3,4\n",
            "Region,Sales Units,Sales Value,Returns Units,Returns Value",
            1,
        ),
        (
            ",2023,,2024,\nRegion,H1,H2,H1,H2\nNorth,1,2,3,4\n",
            "Region,2023 H1,2023 H2,2024 H1,2024 H2",
            1,
        ),
        ("Id,Team,Rate us\n,Response,Response\n101,Sales,5\n102,Ops,3\n", "Id,Team,Rate us", 2),
        ("Id,Score\nWho are you?,How was it?\n101,5\n102,3\n", "Id,Score", 2),
        (
            "Id,Sent,Rate us\n,,Response\n101,2025-01-15,Good\n102,2025-01-16,Poor\n",
            "Id,Sent,Rate us",
            2,
        ),
        (
            "Progress,Q1\nProgress,How was it?\n\"{\"\"id\"\":1}\",\"{\"\"id\"\":2}\"\n100,4\n50,5\n",
            "Progress,Q1",
            2,
        ),
        ("id,day,name\n,,Okoro\n2,2025-01-15,Li\n3,2025-01-16,Jo\n", "id,day,name", 3),
        ("id,name,age\n,Ada,unknown\n2,Li,3\n3,Jo,4\n", "id,name,age", 3),
    ])
    .await;
}

#[tokio::test]
async fn a_table_from_r_keeps_its_row_names_and_its_quotes() {
    let expected = json!([
        { "column1": 1, "said": "a \"b\", c", "size": 5 },
        { "column1": 2, "said": "5\"", "size": 6 },
    ]);
    for mark in [",", "\t"] {
        let text = r#""said"|"size"/"1"|"a \"b\", c"|5/"2"|"5\""|6/"#;
        let (found, warnings) = read(&text.replace('|', mark).replace('/', "\n")).await;
        assert_eq!(found, expected);
        assert!(warnings.contains("column1") && warnings.contains("backslash"), "{warnings}");
    }
    let mut reading = Reading::default();
    reading.header_row = Some(1);
    let named =
        rows(Folder::new().data("rows.csv", "\"mpg\"\n\"Fiat\",3\n\"Kia\",4\n").reading(reading))
            .await;
    assert_eq!(named.0[0], json!({ "column1": "Fiat", "mpg": 3 }));
    let stray = Folder::new();
    assert!(refusal(stray.data("rows.csv", "id,price\n1,1,5\n2,2,5\n")).await.contains("3 cells"));
}

#[tokio::test]
async fn years_in_order_are_names_beside_a_label_and_over_other_numbers() {
    assert_layouts(&[
        ("Cost centre,2022,2023\nStores,5,6\nKitchen,7,8\n", "2022,2023,Cost centre", 2),
        ("Sales,2000,2050\nCosts,5,6\n", "column1,column2,column3", 2),
        ("Total,1984,2021\nStores,1990,2020\n", "column1,column2,column3", 2),
        ("Sales,2022,2019,2023\nStores,5,6,7\n", "column1,column2,column3,column4", 2),
    ])
    .await;
}
