//! Values keep to what is said of them.

use serde_json::{Value, json};
use standin::{Mock, Script};

use super::{described, integer, list, mock_of, read, record, text, value};
use crate::tables::Folder;

/// The values of a field, over a list's records, of which a test is false.
async fn misfits(name: &str, schema: Value, test: &str, seed: u64) -> Value {
    let mock = mock_of([read(
        "things",
        json!({}),
        list(record(json!({ "id": integer(), name: schema }))),
    )]);
    // By its place, so that the mock cannot see what is asked of the field.
    let code = format!(
        "return (await api.things()).map((row): any => Object.values(row)[1]).filter((it) => !({test}));"
    );
    value(&mock.seed(seed), &code).await
}

#[tokio::test]
async fn a_value_keeps_to_its_schema_its_examples_its_description_and_its_name() {
    let number = || json!({ "type": "number" });
    let decimal = json!({ "type": "string", "pattern": r"^-?\d+(\.\d+)?([eE]\d+)?$" });
    for (name, schema, test) in [
        (
            "opened",
            described(r#"Format: "YYYY-MM-DD HH:MM:SS"."#),
            r"/^20\d\d-\d\d-\d\d \d\d:\d\d:\d\d$/.test(it)",
        ),
        ("x", described("as dd.mm.yyyy"), r"/^[0-3]\d\.[01]\d\.20\d\d$/.test(it)"),
        ("x", described("Local time, HH:MM"), r"/^\d\d:[03]0$/.test(it)"),
        (
            "x",
            described("An ISO 8601 timestamp."),
            r"/^20\d\d-\d\d-\d\dT\d\d:\d\d:\d\dZ$/.test(it)",
        ),
        ("x", json!({ "type": "integer", "description": "Unix time" }), "it > 1.6e9 && it < 1.8e9"),
        ("x", described("6 digits."), r"/^\d{6}$/.test(it)"),
        ("x", described("One of: low, medium, high."), "['low', 'medium', 'high'].includes(it)"),
        ("x", described("Either `on` or `off`."), "it === 'on' || it === 'off'"),
        ("x", described(r#"Minutes, such as "60"."#), r"/^\d+$/.test(it)"),
        ("x", described("An email address."), r"/^[a-z.]+@example\.com$/.test(it)"),
        (
            "x",
            json!({ "type": "integer", "description": "Between 1 and 5." }),
            "it >= 1 && it <= 5",
        ),
        (
            "x",
            json!({ "type": "number", "minimum": 900, "maximum": 901 }),
            "it >= 900 && it <= 901",
        ),
        ("code", json!({ "type": "string", "example": "AB-998" }), r"/^AB-\d{3,4}$/.test(it)"),
        (
            "plan",
            json!({ "type": "string", "examples": ["free", "pro"] }),
            "it === 'free' || it === 'pro'",
        ),
        ("price", decimal.clone(), r"/^[1-9]\d*\.\d\d$/.test(it)"),
        ("x", decimal, r"/^[1-9]\d*\.\d\d$/.test(it)"),
        ("unitPrice", number(), r"/^[1-9]\d*(\.\d\d?)?$/.test(String(it))"),
        ("birth_date", text(), "it > '1940' && it < '2008'"),
        ("created_at", text(), "it <= '2025-06-01T12:00:00Z' && it > '2023'"),
        ("x", described("An int64, as a string."), r"/^\d+$/.test(it)"),
        ("x", described("With a title, e.g. Dr. Ada Birch. May change."), "it === 'Dr. Ada Birch'"),
        (
            "x",
            json!({ "type": "integer", "description": "7 (low) to 9 (high)" }),
            "it >= 7 && it <= 9",
        ),
        ("phone", text(), r"/^\+\d{11}$/.test(it)"),
    ] {
        for seed in 0..4 {
            assert_eq!(
                misfits(name, schema.clone(), test, seed).await,
                json!([]),
                "{name}: {schema}"
            );
        }
    }
}

#[standin::data]
struct Booking {
    #[schemars(example = &"BK-1041")]
    reference: String,
    starts_at: String,
    ends_at: String,
}

#[standin::api]
trait Hotel {
    #[read]
    fn bookings(&self) -> Vec<Booking>;
}

#[tokio::test]
async fn a_rust_example_is_kept_and_an_end_follows_its_start() {
    let code = "const all = api.bookings();
        return [all[0].reference, new Set(all.map((it) => it.reference)).size, all.every((it) => it.starts_at < it.ends_at)];";
    assert_eq!(value(&Mock::generated(HotelApi::spec()), code).await, json!(["BK-1041", 18, true]));
}

#[tokio::test]
async fn dates_lie_around_those_of_the_request() {
    let mock = mock_of([read("visits", json!({}), list(record(json!({ "date": text() }))))]);
    for (request, month) in [
        ("Visits in March 2011", "2011-03"),
        ("Today is 2016-09-15.", "2016-09"),
        ("Visits", "2025-05"),
    ] {
        let saved = format!(
            "// standin script, format 1\n// request: {request}\n\nreturn (await api.visits())[0].date;"
        );
        let rehearsal = mock.test(&Script::parse(&saved).unwrap()).await.unwrap();
        assert!(rehearsal.value().as_str().unwrap().starts_with(month), "{request}: {rehearsal:?}");
    }
}

#[tokio::test]
async fn a_databases_declared_keys_are_shown_unique_and_joined() {
    let folder = Folder::new();
    let sql = "CREATE TABLE Ports (tag TEXT PRIMARY KEY, depth REAL);
        CREATE TABLE crew (badge INTEGER PRIMARY KEY, boss INTEGER REFERENCES crew);
        CREATE TABLE trips (origin TEXT REFERENCES ports, led INTEGER REFERENCES crew (BADGE), lost TEXT REFERENCES gone (x));";
    let spec = folder.sqlite(sql).open().await.unwrap().spec().clone();
    let types = spec.typescript();
    assert!(
        types.contains("/** refers to ports.tag */\n  origin")
            && types.contains("/** primary key */\n  tag"),
        "{types}"
    );
    let code = "const tags = new Set((await api.ports()).map((it) => it.tag));
        const bosses = new Map((await api.crew()).map((it) => [it.badge, it.boss]));
        for (let badge of bosses.keys()) for (let steps = 0; badge; steps++, badge = bosses.get(badge)) if (steps > 9) throw new Error('a circle');
        return [tags.size, (await api.trips()).every((it) => tags.has(it.origin) && bosses.has(it.led))];";
    for spec in [standin::Spec::from_json(&spec.to_json()).unwrap(), spec] {
        assert_eq!(value(&Mock::generated(spec), code).await, json!([18, true]));
    }
}

#[tokio::test]
async fn records_refer_to_each_other_by_names_roles_and_descriptions() {
    let user = record(
        json!({ "id": { "type": "string", "example": "U100" }, "manager_id": { "type": ["string", "null"] } }),
    );
    let depot = record(json!({ "code": { "type": "string", "example": "D7" } }));
    let job = record(
        json!({ "id": integer(), "assignee_id": text(), "checker_id": described("The user who checks it."), "depot_code": text() }),
    );
    let mock = mock_of(
        [("users", user), ("depots", depot), ("jobs", job)]
            .map(|(name, item)| read(name, json!({}), list(item))),
    );
    let code = "const ids = (await api.users()).map((it) => it.id), codes = (await api.depots()).map((it) => it.code);
        const jobs = (await api.jobs()).every((it) => ids.includes(it.assignee_id) && ids.includes(it.checker_id) && codes.includes(it.depot_code));
        return [jobs, (await api.users()).slice(1).every((it, at) => ids.indexOf(it.manager_id!) <= at && ids.includes(it.manager_id!))];";
    assert_eq!(value(&mock, code).await, json!([true, true]));
}

#[tokio::test]
async fn a_key_follows_its_table_to_a_new_name_and_says_nothing_of_one_that_is_left_out() {
    let folder = Folder::new();
    let sql = "CREATE TABLE layoffs (id INTEGER PRIMARY KEY); CREATE TABLE staff (round INTEGER REFERENCES layoffs);";
    let spec = folder.sqlite(sql).open().await.unwrap().spec().clone();
    assert!(spec.named("hr").typescript().contains("refers to hr.layoffs.id"));
    assert!(!spec.only(|method| method.name() == "staff").typescript().contains("layoffs"));
}
