//! What a query can say, and what comes of it where the product differs from SQLite.

use serde_json::json;
use standin::model::{Fit, Message};
use standin::source::Data;
use standin::{Effect, Handler, Live};

use super::{Constrained, constraint_of, stop, value_of};
use crate::tables::Folder;

const REPAIRS: &str = "Car Model,Cost Repair,Price ($),Price (€),ORDER,Country,Done
Ka,120,10,9,1,DE,2024-01-05
Polo,80,20,18,2,FR,2024-01-31
Ka,,30,27,3,DE,2024-02-01
";

async fn repairs(folder: &Folder) -> Live {
    folder.data("repairs.csv", REPAIRS).open().await.unwrap()
}

#[tokio::test]
async fn awkward_names_are_shown_plain_and_come_back_in_the_answer() {
    let folder = Folder::new();
    let query =
        "SELECT Car_Model, cost_repair, Price2, ORDER_ FROM repairs WHERE Country = 'France';";
    let model = Constrained::offering(&[(query, 1.0)]);
    let answer = model.ask(&repairs(&folder).await).await;
    let row = json!({ "Car Model": "Polo", "Cost Repair": 80, "Price (€)": 18, "ORDER": 2 });
    assert_eq!(*answer.run.value().expose(), json!([row]));
    let shown =
        "Cost_Repair NUMERIC, Price NUMERIC /* Price ($) */, Price2 NUMERIC /* Price (€) */";
    assert!(model.question().contains(shown), "{}", model.question());
    assert!(!format!("{:?}", model.requests()).contains("120"));
}

#[tokio::test]
async fn an_answer_takes_the_form_that_the_model_names_and_loses_no_row() {
    let folder = Folder::new();
    let live = repairs(&folder).await;
    let counts = "SELECT Car_Model, COUNT(*) FROM repairs GROUP BY Car_Model;";
    let dearest = "SELECT Car_Model, Cost_Repair FROM repairs ORDER BY Cost_Repair DESC LIMIT 1;";
    for (query, form, expected) in [
        (counts, "object", json!({ "Ka": 2, "Polo": 1 })),
        (counts, "list of arrays", json!([["Ka", 2], ["Polo", 1]])),
        (
            counts,
            "one value",
            json!([{ "Car Model": "Ka", "count": 2 }, { "Car Model": "Polo", "count": 1 }]),
        ),
        (dearest, "one value", json!("Ka")),
        (dearest, "list of values", json!(["Ka"])),
        (dearest, "array", json!(["Ka", 120])),
        (dearest, "object", json!({ "Car Model": "Ka", "Cost Repair": 120 })),
        ("SELECT Car_Model FROM repairs WHERE Country = 'Germany';", "one value", json!("Ka")),
        ("SELECT Price FROM repairs WHERE Country = 'Germany';", "one value", json!([10, 30])),
    ] {
        assert_eq!(value_of(&live, query, form).await, expected, "{query} as {form}");
    }
}

#[tokio::test]
async fn a_guess_about_the_data_is_read_as_it_was_meant() {
    let folder = Folder::new();
    let live = repairs(&folder).await;
    for (condition, expected) in [
        ("Done = '2024-01'", 2),
        ("Done <= 2024", 3),
        ("Done BETWEEN '2024-01-05 00:00:00' AND '2024-01-31 23:59:59'", 2),
        ("strftime('%m', Done) = '2'", 1),
        ("Done < date('now', '-1 day', 'start of year')", 3),
        ("julianday('now') - julianday(Done) > 0", 3),
        ("Done > date('2025-01-01', '-1 year', '+10 days')", 2),
        ("Price > '15'", 2),
        ("Price = (SELECT Price FROM repairs WHERE Car_Model = 'ka')", 2),
        ("Price / 20 > 1", 1),
    ] {
        let query = format!("SELECT COUNT(*) FROM repairs WHERE {condition};");
        assert_eq!(value_of(&live, &query, "one value").await, expected, "{condition}");
    }
}

#[tokio::test]
async fn numbers_that_are_stored_as_text_are_added_and_ordered_as_numbers() {
    let folder = Folder::new();
    let sql = "CREATE TABLE plant (output TEXT, season TEXT, mark TEXT);
        INSERT INTO plant VALUES ('9', '2015-16', 'a'), ('10', '2021-22', 'b'), ('', NULL, 'c')";
    let live = folder.sqlite(sql).open().await.unwrap();
    let query = "SELECT SUM(COALESCE(output, 0)), MAX(output), SUM(season >= '2020') FROM plant;";
    assert_eq!(value_of(&live, query, "array").await, json!([19, "10", 1]));
    let model = Constrained::offering(&[("SELECT SUM(mark) FROM plant;", 1.0)]);
    let error = model.assistant(&live).ask("What is it?").await.unwrap_err();
    assert!(error.message().expose().contains("holds text"), "{error:?}");
}

#[tokio::test]
async fn a_term_that_matches_nothing_is_reported_and_any_text_stays_text() {
    let folder = Folder::new();
    let live = repairs(&folder).await;
    let query = r#"SELECT COUNT(*) FROM repairs WHERE Car_Model = 'it''s "); */ ${x} \';"#;
    let run = Constrained::offering(&[(query, 1.0)]).ask(&live).await.run;
    assert_eq!(run.unmatched().expose()[0].term, r#"it's "); */ ${x} \"#);
}

#[tokio::test]
async fn a_model_is_stopped_at_the_first_letter_that_cannot_be_right() {
    let folder = Folder::new();
    let sql = "CREATE TABLE owner (id INTEGER PRIMARY KEY, name TEXT, born DATE);
        CREATE TABLE pet (pet_id INTEGER PRIMARY KEY, owner INTEGER REFERENCES owner(id), name TEXT, age INTEGER);
        INSERT INTO owner VALUES (1, 'Ada', '1990-01-01')";
    let constraint = constraint_of(&folder.sqlite(sql).open().await.unwrap()).await;
    for wrong in [
        "D",
        "SELECT weig",
        "SELECT pet.b",
        "SELECT age FROM c",
        "SELECT born FROM pet WHERE ",
        "SELECT p.born FROM pet p ",
        "SELECT name FROM pet WHERE age = 'old' ",
        "SELECT name FROM owner WHERE born > 'May 1990' ",
        "SELECT name FROM pet WHERE age = 1 AND age = 2;",
        "SELECT name FROM pet WHERE COUN",
        "SELECT name, COUNT(*) FROM pet;",
        "SELECT name FROM pet GROUP BY name ORDER BY age D",
        "SELECT born FROM owner JOIN pet ON owner = id GROUP BY id ORDER BY age D",
        "SELECT age FROM pet JOIN owner ON pet_id = id ",
        "SELECT name FROM pet JOIN owner ON owner = id;",
        "SELECT name FROM pet WHERE name = 'a\n",
    ] {
        let text = format!("{wrong};");
        let (fit, start) = stop(&constraint, &text);
        assert_eq!(fit, Fit::Wrong, "{wrong}");
        assert!(start.len().abs_diff(wrong.len()) <= 2, "{wrong} was stopped at {start}");
    }
}

#[tokio::test]
async fn nested_records_are_tables_and_a_shared_id_is_not_joined_on() {
    let folder = Folder::new();
    let orders = |second_id| {
        json!([
            { "id": 1, "to": { "city": "Oslo" }, "tags": ["vip", "new"], "items": [{ "price": 2 }, { "price": 3 }] },
            { "id": second_id, "to": { "city": "Rome" }, "tags": [], "items": [{ "price": 7 }] },
        ])
    };
    let live = folder.data("orders.json", orders(2).to_string()).open().await.unwrap();
    let query = "SELECT city, SUM(price) FROM orders o JOIN order_items i ON i.order_id = o.id GROUP BY city;";
    assert_eq!(value_of(&live, query, "object").await, json!({ "Oslo": 5, "Rome": 7 }));
    let tagged = "SELECT city, LENGTH(tags) FROM orders WHERE tags = 'vip' AND tags LIKE 'ne%';";
    assert_eq!(value_of(&live, tagged, "array").await, json!(["Oslo", 2]));

    let live = folder.data("orders.json", orders(1).to_string()).open().await.unwrap();
    let error = Constrained::offering(&[(query, 1.0)]).assistant(&live).ask("?").await.unwrap_err();
    assert!(error.message().expose().contains("an id that some share"), "{error:?}");
}

#[tokio::test]
async fn a_methods_argument_is_a_column_that_must_be_given_a_value() {
    #[standin::data]
    struct Sale {
        units: u32,
    }
    #[standin::data]
    struct Period {
        year: u32,
    }
    #[standin::api]
    trait Sales {
        #[read]
        async fn sales(&self, year: u32) -> Vec<Sale>;
    }
    struct Real;
    impl Sales for Real {
        async fn sales(&self, year: u32) -> Vec<Sale> {
            vec![Sale { units: year - 2000 }, Sale { units: 1 }]
        }
    }
    let live = Live::new(SalesApi, Real);
    let query = "SELECT SUM(units) - (SELECT SUM(units) FROM sales WHERE year = 2020) FROM sales WHERE year = '2025';";
    assert_eq!(value_of(&live, query, "one value").await, 5);
    assert_eq!(
        constraint_of(&live).await.fit("SELECT units FROM sales WHERE year > 2020;"),
        Fit::Wrong
    );

    let write = Handler::new("close", Effect::Write, async |_: Period| Ok(true));
    let both = live.merge(Live::from_handlers([write]).unwrap()).unwrap();
    assert_eq!(
        format!("{:?}", constraint_of(&both).await),
        r#"Constraint("a script that checks")"#
    );
}

#[tokio::test]
async fn tables_and_columns_may_have_the_names_of_the_scripts_own() {
    let folder = Folder::new();
    let names = ["sum", "matching", "class", "api", "rows", "groups"];
    for name in names {
        folder.data(&format!("all/{name}.csv"), "length,__proto__\n1,2\n1,3\n");
    }
    let live = Data::new(folder.path("all")).open().await.unwrap();
    for name in names {
        let query = format!(
            "SELECT a.length, SUM(b.length) FROM {name} a JOIN sum b ON a.length = b.length WHERE a.length > 0 GROUP BY 1;"
        );
        assert_eq!(value_of(&live, &query, "list of arrays").await, json!([[1, 4]]), "{name}");
    }
}

#[tokio::test]
async fn of_many_tables_those_like_the_request_are_shown_with_those_that_they_refer_to() {
    let folder = Folder::new();
    let filler: String = (0..200)
        .map(|n| format!("CREATE TABLE t{n} (first_column INT, second_column INT);"))
        .collect();
    let sql = "CREATE TABLE zone (id INTEGER PRIMARY KEY); CREATE TABLE rechnung (betrag REAL, z INT REFERENCES zone(id));";
    let live = folder.sqlite(&(filler + sql)).open().await.unwrap();
    let model = Constrained::offering(&[("SELECT SUM(betrag) FROM rechnung;", 1.0)]);
    model.assistant(&live).ask("Summe aller Rechnungsbeträge?").await.unwrap();
    assert!(model.question().contains("CREATE TABLE zone") && model.question().len() < 3200);
}

#[tokio::test]
async fn a_follow_up_is_shown_the_earlier_query() {
    let folder = Folder::new();
    let query = "SELECT COUNT(*) FROM repairs;";
    let model = Constrained::offering(&[(query, 1.0)]);
    let mut session = model.assistant(&repairs(&folder).await).session();
    session.say("How many?").await.unwrap();
    session.say("And now?").await.unwrap();
    let messages = &model.requests()[1].messages;
    let earlier = &messages[messages.len() - 2];
    assert!(matches!(earlier, Message::Assistant(it) if it.text.contains(query)), "{earlier:?}");
}
