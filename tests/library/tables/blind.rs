use fastrand::Rng;
use serde_json::{Value, json};
use standin::model::{Request, Scripted};
use standin::source::Data;
use standin::{Assistant, Author, Glossary, Meant, Mock, Runner, Spec};

use super::{Folder, refusal, rows, run, types};
use crate::fixture::call;

const PEOPLE: &str = "zip,land,paid\n10115,Norway,1.50\n20095,Chile,2\n";

/// Rows whose columns are of these kinds, each nullable or not. Nothing else is alike between calls.
fn invent(columns: &[(u8, bool)], rng: &mut Rng) -> Vec<Vec<Value>> {
    let cell = |(kind, nullable): (u8, bool), row: usize, rng: &mut Rng| match kind {
        _ if nullable && (row == 1 || row > 1 && rng.bool()) => Value::Null,
        0 => rng.i32(..).into(),
        1 => (f64::from(rng.i32(-999..999)) / f64::from(rng.u8(1..3) * 2)).into(),
        2 => format!("{}-{:02}-{:02}", rng.u16(1900..2100), rng.u8(1..13), rng.u8(1..29)).into(),
        3 => rng.bool().into(),
        _ => format!("x{}", (0..rng.usize(1..9)).map(|_| rng.alphanumeric()).collect::<String>())
            .into(),
    };
    (0..rng.usize(2..200))
        .map(|row| columns.iter().map(|&it| cell(it, row, rng)).collect())
        .collect()
}

fn save(folder: &Folder, format: usize, columns: &[(u8, bool)], rng: &mut Rng) -> Data {
    let rows = invent(columns, rng);
    let names: Vec<String> =
        ["weight", "score", "note", "level", "label"].map(String::from)[..columns.len()].into();
    let objects =
        rows.iter().map(|row| Value::Object(names.iter().cloned().zip(row.clone()).collect()));
    let lines = |null| {
        let line = |row: &Vec<Value>| {
            row.iter().map(|it| it.to_string().replace("null", null)).collect::<Vec<_>>().join(",")
        };
        rows.iter().map(line).collect::<Vec<_>>()
    };
    match format {
        0 => folder.data(
            "rows.csv",
            format!("Patient: {}\n{}\n{}", rng.u64(..), names.join(","), lines("").join("\n")),
        ),
        1 => folder.data("rows.jsonl", objects.map(|row| format!("{row}\n")).collect::<String>()),
        2 => {
            let keyed = objects.map(|row| (format!("{}@example.org", rng.u64(..)), row));
            folder.data("rows.json", Value::Object(keyed.collect()).to_string())
        }
        _ => {
            let values = lines("null").join("),(").replace('"', "'");
            folder.sqlite(&format!(
                "CREATE TABLE rows ({}); INSERT INTO rows VALUES ({values})",
                names.join(",")
            ))
        }
    }
}

/// Two turns, in which the hidden texts, the glossary and the user's answers are all made up afresh.
async fn sent(data: Data, rng: &mut Rng) -> Vec<Request> {
    let live = data.open().await.unwrap();
    let dump = "const rows = Object.values(await api.rows()); console.log(rows, Date.now(), Math.random());
        const terms = ['heavy', 'Hidden_1_Text', 'Hidden_2_Email@hidden.example'];
        return terms.map((term) => [[...term], rows.filter((row: any) => means(row.weight, term))]);";
    let mut word = || (0..rng.usize(6..12)).map(|_| rng.lowercase()).collect::<String>();
    let (name, address) = (format!("{} {}", word(), word()), format!("{}@{}.org", word(), word()));
    let glossary = Glossary::new().means("heavy", [word()]).means(&word(), [word()]);
    let answers = rng.bool();
    let model = Scripted::new([
        call("test", dump),
        call("commit", "return api.nope();"),
        call("commit", dump),
        call("commit", dump),
    ]);
    let author = Author::new(
        model.clone(),
        Mock::generated(live.spec().clone()).today("2025-06-01").unwrap(),
    );
    let (asked, questions) = std::sync::mpsc::channel();
    let runner = Runner::new(live).glossary(glossary).on_unmatched(move |term| {
        asked.send(()).unwrap();
        std::future::ready(if answers { Meant::Values(term.values) } else { Meant::Unsure })
    });
    let mut session = Assistant::new(author.hide(&name), runner).session();
    session.say(&format!("Is {name} or {address} heavy?")).await.unwrap();
    session.say("Once more").await.unwrap();
    assert!(questions.try_iter().count() > 0);
    model.requests()
}

#[tokio::test]
async fn two_data_sets_of_one_shape_send_the_same_bytes() {
    let mut rng = Rng::with_seed(11);
    for round in 0..40 {
        let mut columns = vec![(rng.u8(0..3), false), (rng.u8(0..5), false)];
        columns.extend((0..rng.usize(0..4)).map(|_| (rng.u8(0..5), rng.bool())));
        let (here, there) = (Folder::new(), Folder::new());
        let first = sent(save(&here, round % 4, &columns, &mut rng), &mut rng).await;
        assert_eq!(first.len(), 4);
        assert_eq!(
            first,
            sent(save(&there, round % 4, &columns, &mut rng), &mut rng).await,
            "round {round}"
        );
    }
}

#[tokio::test]
async fn a_first_row_or_a_title_that_is_data_is_no_header() {
    for text in [
        "Okoro,41\nLi,35\n",
        "Okoro,ada@example.org\nLi,li@example.org\n",
        "Okoro,+1 (202) 555-0100\nLi,none\n",
        "Okoro,gout\nLi,asthma\nSousa,gout\n",
        "Patient,Okoro,,\nday,pulse,weight,note\n2024-01-15,61,70,ok\n",
        "Patient:,Okoro\nday,pulse\n2024-01-15,61\n",
        "Patient,Okoro\n\nday,pulse\n2024-01-15,61\n",
        "Okoro\n\npulse\n61\n64\n",
    ] {
        assert!(!types(Folder::new().data("rows.csv", text)).await.contains("Okoro"), "{text}");
    }
}

#[tokio::test]
async fn only_a_revealed_column_shows_its_values() {
    let folder = Folder::new();
    let data = folder.data("rows.csv", PEOPLE).name("crm");
    let shown = types(data.clone().reveal("crm.rows.land")).await;
    assert!(shown.contains(r#"land: "Chile" | "Norway";"#) && !shown.contains("10115"));
    assert!(refusal(data.reveal("crm.rows.lands")).await.contains("\"land\""));
    let nested = folder.data("rows.json", r#"{"a@b.c":{"items":[{"state":"new","id":"q7"}]}}"#);
    assert!(types(nested.reveal("rows.state")).await.contains(r#"state: "new";"#));
}

#[tokio::test]
async fn reveal_takes_lists_and_patterns() {
    let data = |folder: &Folder| {
        folder.data("rows.csv", "id,land,\"a,b\",plan\n1,Chile,odd,gold\n2,Peru,even,free\n")
    };
    let folder = Folder::new();
    for (given, shown) in [
        ("rows.land, plan", [true, false, true]),
        ("rows.land,rows.plan", [true, false, true]),
        ("rows.a,b", [false, true, false]),
        ("*.LAND", [true, false, false]),
        ("rows.*lan*", [true, false, true]),
    ] {
        let types = types(data(&folder).reveal(given)).await;
        assert_eq!(["Chile", "odd", "gold"].map(|it| types.contains(it)), shown, "{given}");
    }
    assert!(refusal(data(&folder).reveal("*.size")).await.contains("no column fits"));
    assert!(
        refusal(data(&folder).reveal("*.land").never_reveal("ro*"))
            .await
            .contains("cannot reveal rows.land")
    );
}

#[tokio::test]
async fn the_types_say_what_was_converted_and_what_the_user_wrote() {
    let folder = Folder::new();
    let live =
        folder.data("rows.csv", "share,paid,units\n5%,€3,1\n7%,€4,2\n").open().await.unwrap();
    let spec = live.spec().with_description("rows.share", "Of sales. */").unwrap();
    let types = spec.with_description("rows", "One a month.").unwrap().typescript();
    for part in [
        "Of sales.",
        "fractions: 100% is 1.",
        "without its currency sign. */\n  paid: number;\n  units",
        "One a month.",
    ] {
        assert!(types.contains(part), "{part}: {types}");
    }
    assert!(!types.contains('€') && !types.contains("sales. */"));
    assert!(
        spec.with_description("rows.shares", "")
            .unwrap_err()
            .to_string()
            .contains("did you mean \"share\"")
    );

    let mut workbook = rust_xlsxwriter::Workbook::new();
    let sheet = workbook.add_worksheet();
    sheet.write_row(0, 0, ["share", "points"]).unwrap();
    for (column, format) in [(0, "0.0%"), (1, "0\"%\"")] {
        sheet
            .write_number_with_format(
                1,
                column,
                0.05,
                &rust_xlsxwriter::Format::new().set_num_format(format),
            )
            .unwrap();
    }
    let types = self::types(folder.data("rows.xlsx", workbook.save_to_buffer().unwrap())).await;
    assert!(types.contains("100% is 1. */\n  share: number;\n  points"), "{types}");
}

#[tokio::test]
async fn an_edited_spec_pins_types_and_adds_descriptions() {
    let folder = Folder::new();
    let data = folder.data("rows.csv", PEOPLE);
    let original = data.open().await.unwrap().spec().to_json();
    assert_eq!(Spec::from_json(&original).unwrap().typescript(), types(data.clone()).await);
    let pinned = |column: &str, schema: Value| {
        let mut edited = original.clone();
        edited["$defs"]["Row"]["properties"][column] = schema;
        data.clone().pin(Spec::from_json(&edited).unwrap())
    };
    let as_text = pinned("paid", json!({ "type": "string", "description": "As billed." }));
    assert!(types(as_text.clone()).await.contains("/** As billed. */\n  paid: string;"));
    assert_eq!(rows(as_text).await.0[0]["paid"], "1.50");
    assert_eq!(
        rows(pinned("zip", json!({ "type": "string", "format": "date" }))).await.0[1]["zip"],
        "1955-01-06"
    );
    assert!(refusal(pinned("land", json!({ "type": "number" }))).await.contains("in row 1, land"));
    assert!(
        refusal(pinned("land", json!({ "enum": ["Norway"] }))).await.contains("in row 2, land")
    );
}

#[tokio::test]
async fn the_user_is_told_of_a_value_that_its_column_never_holds() {
    let folder = Folder::new();
    let document = r#"{"a@b.c":{"land":"Norway","zip":10115}}"#;
    let table = folder.data("rows.csv", PEOPLE).open().await.unwrap();
    let keyed = folder.data("rows.json", document).open().await.unwrap();
    for (live, all) in [(&table, "(await api.rows())"), (&keyed, "Object.values(await api.rows())")]
    {
        for (test, nearest) in [
            ("row.land === 'norway'", "are \"Norway\""),
            ("['Norway', 'Norge'].includes(row.land)", ""),
            ("['Sweden', 'Sverige'].includes(row.land)", "is never \"Sweden\""),
            ("row.land.startsWith('Swe')", "never starts with \"Swe\""),
            ("row.zip === 10116", "is never 10116"),
            ("row.land.includes('nor')", "never contains"),
            ("row.land.startsWith('nor')", "never starts with"),
            ("row.land.trim() === 'norway'", "is never"),
            ("row.land.toLowerCase().includes('Nor')", "never contains"),
            ("row.land.toLowerCase().startsWith('nor') || row.land.includes('orw')", ""),
            ("row.land.toUpperCase().slice(0, 3) === 'NOR'", ""),
            ("row.land === 'Norway'", ""),
            ("row.land.toLowerCase() === 'norway' || row.zip > 99999 || row.land === ''", ""),
        ] {
            let warnings = run(live, &format!("return {all}.filter((row) => {test});")).await.1;
            assert!(
                warnings.contains(nearest) && warnings.is_empty() == nearest.is_empty(),
                "{test}: {warnings}"
            );
        }
    }
    assert!(
        run(&table, "return api.rows({ where: { land: 'chile' } });")
            .await
            .1
            .contains("are \"Chile\"")
    );
}
