use serde_json::json;

use super::{Folder, refusal, rows, run, types};

#[tokio::test]
async fn every_way_of_saving_a_list_gives_a_table() {
    for (name, text) in [
        ("rows.json", "[{\"a\":1},{\"a\":null}]"),
        ("rows.json", "\u{feff}[ // first\r\n {\"a\":1,}, /* \"*/ {\"a\":NaN},\r\n]"),
        ("rows.json", "{\"a\":1}\n{\"a\":null}\n"),
        ("rows.jsonl", "{\"a\":1}\r\n\r\n{\"a\":null}"),
        ("rows.jsonl", "{\"a\":1}\r{\"a\":null}\r"),
        ("rows.jsonl", "[{\"a\":1},\n{\"a\":null}]"),
    ] {
        let folder = Folder::new();
        let live = folder.data(name, text).open().await.unwrap();
        let found =
            run(&live, "return [await api.rows(), await api.rows({ where: { a: null } })];").await;
        assert_eq!(found.0, json!([[{ "a": 1 }, { "a": null }], [{ "a": null }]]), "{text}");
    }
}

#[tokio::test]
async fn a_document_comes_back_as_it_is_and_long_numbers_are_not_rounded() {
    let folder = Folder::new();
    for document in
        [json!({ "url": "a//b,]", "list": [1, [2.5, null]] }), json!([]), json!([1, "a"]), json!(7)]
    {
        assert_eq!(rows(folder.data("rows.json", document.to_string())).await.0, document);
    }
    let (found, warning) =
        rows(folder.data("rows.json", "[123456789012345678901234567890, 9007199254740991]")).await;
    assert_eq!(found, json!(["123456789012345678901234567890", 9007199254740991_u64]));
    assert!(warning.contains("2^53"));
    assert!(refusal(folder.data("rows.jsonl", "{}\n\n{\"a\":\n{}")).await.contains("line 3"));
    assert!(refusal(folder.data("rows.json", "[".repeat(100_000))).await.contains("not JSON"));
}

#[tokio::test]
async fn keys_that_are_data_stay_out_of_the_type() {
    let folder = Folder::new();
    for document in [
        json!({ "okoro": { "age": 3 } }),
        json!({ "okoro": 3, "lindqvist": 4 }),
        json!({ "okoro": 3, "lindqvist": "absent" }),
        json!({ "okoro": ["a"], "lindqvist": [] }),
        json!({ "Okoro Price": 3, "Ada Rose": 4 }),
        json!({ "total": 7, "count": 2, "okoro": 3 }),
        json!({ "version": 1, "okoro": { "age": 3 }, "lindqvist": { "age": 4 } }),
        json!({ "title": "x", "okoro": 3, "lindqvist": 4 }),
        json!({ "title": "x", "okoro@example.org": 1 }),
        json!({ "north": { "okoro": 1, "lindqvist": 2 }, "south": { "okoro": 3, "lindqvist": 4 } }),
        json!([{ "id": 1, "votes": { "okoro": 1, "li": 2 } }, { "id": 2, "votes": { "okoro": 0, "li": 5 } }]),
        json!([{ "okoro": 1 }, { "lindqvist": 2 }, { "li": 3 }]),
        json!({ "data": { "okoro_2024-01-15": 1, "okoro_2024-01-16": 2 } }),
    ] {
        let data = folder.data("rows.json", document.to_string());
        assert!(!types(data.clone()).await.to_lowercase().contains("okoro"), "{document}");
        assert_eq!(rows(data).await.0, document);
    }
}

#[tokio::test]
async fn the_names_of_fields_are_kept() {
    let folder = Folder::new();
    for document in [
        json!([{ "zygosity": "a", "ploidy": "b" }]),
        json!({ "title": "x", "zygosity": 3 }),
        json!({ "users": [{ "zygosity": 1 }, { "zygosity": 2 }], "orders": [] }),
        json!({ "u17": { "name": "x", "zygosity": 1 }, "u18": { "name": "y", "zygosity": 2 } }),
        json!([{ "id": 1 }, { "id": 2 }, { "id": 3, "zygosity": "a" }]),
    ] {
        assert!(
            types(folder.data("rows.json", document.to_string())).await.contains("zygosity"),
            "{document}"
        );
    }
}

#[tokio::test]
async fn the_user_is_told_of_hidden_keys_that_may_be_names() {
    let folder = Folder::new();
    let warnings = async |text: &str| rows(folder.data("rows.json", text)).await.1;
    assert!(warnings(r#"{"kunde":"Li","betrag":5,"ort":"Oslo"}"#).await.contains("spec file"));
    assert_eq!(warnings(r#"{"a@b.c":{"age":5}}"#).await, "");
}

#[tokio::test]
async fn the_type_of_any_key_allows_the_named_fields() {
    let folder = Folder::new();
    let data = folder.data("rows.json", r#"[{"land":"Peru","2020":5},{"land":"Chad","2020":6}]"#);
    assert!(types(data).await.contains("[key: string]: number | string"));
}

#[tokio::test]
async fn half_a_character_is_replaced_and_whole_ones_stay() {
    let mut rng = fastrand::Rng::with_seed(2);
    let pieces: [(&str, &[u16]); 6] = [
        (r"\ud83d", &[0xd83d]),
        (r"\uDE00", &[0xde00]),
        (r"\u00e9", &[0xe9]),
        (r"\\", &[92]),
        (r#"\""#, &[34]),
        ("ud83d", &[117, 100, 56, 51, 100]),
    ];
    let texts: Vec<Vec<_>> = (0..500)
        .map(|_| (0..rng.usize(..6)).map(|_| *rng.choice(&pieces).unwrap()).collect())
        .collect();
    let line = |text: &Vec<(&str, &[u16])>| {
        format!("{{\"text\":\"{}\"}}\n", text.iter().map(|it| it.0).collect::<String>())
    };
    let meant = |text: &Vec<(&str, &[u16])>| json!({ "text": String::from_utf16_lossy(&text.iter().flat_map(|it| it.1).copied().collect::<Vec<_>>()) });
    let (found, warnings) =
        rows(Folder::new().data("rows.jsonl", texts.iter().map(line).collect::<String>())).await;
    assert_eq!(found, texts.iter().map(meant).collect::<serde_json::Value>());
    assert!(warnings.contains("half of a character"));
}
