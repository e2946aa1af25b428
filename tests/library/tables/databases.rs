use serde_json::json;
use standin::source::Data;
use standin::{ErrorKind, Limits, Runner, Script};

use super::filters::{TIMES, assert_dates_are_right};
use super::pruning::assert_pruning_changes_nothing;
use super::query::{VALUES, assert_queries_are_right};
use super::summaries::assert_summaries_are_right;
use super::{Folder, refusal, run, sample};

#[tokio::test]
async fn sqlite_columns_are_typed_by_what_they_hold_and_the_file_is_untouched() {
    let folder = Folder::new();
    let data = folder.sqlite(
        r#"CREATE TABLE "Odd ""names" (id INTEGER PRIMARY KEY AUTOINCREMENT, "a""b" INT, done BOOLEAN NOT NULL, photo BLOB, mixed);
        INSERT INTO "Odd ""names" VALUES (1, 9007199254740993, 1, x'00ff', 5), (2, 4, 0, NULL, 'five');
        CREATE VIEW chosen AS SELECT id FROM "Odd ""names" WHERE mixed != 'Okoro';
        CREATE VIEW broken AS SELECT * FROM gone;
        CREATE VIEW endless AS WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c) SELECT n FROM c;"#,
    );
    let (before, mut limits) = (std::fs::read(folder.path("shop.db")).unwrap(), Limits::default());
    limits.memory = 8 << 20;
    let live = data.limits(&limits).open().await.unwrap();
    let types = live.spec().typescript();
    assert!(
        types.contains("mixed: number | string | null;")
            && types.contains("AsyncIterable<Endless>")
    );
    assert!(!types.contains("Okoro") && !types.contains("sqlite"));
    let code = r#"for await (const row of api.endless()) if (row.n! > 5000) break;
        return api.oddNames({ where: { 'a"b': "9007199254740993", done: true } });"#;
    let (found, warnings) = run(&live, code).await;
    assert_eq!(
        found,
        json!([{ "id": 1, "a\"b": "9007199254740993", "done": true, "photo": "AP8=", "mixed": 5 }])
    );
    assert!(warnings.contains("\"broken\" is left out"));
    assert_eq!(std::fs::read(folder.path("shop.db")).unwrap(), before);
    assert!(refusal(folder.data("cut.db", &before[..600])).await.contains("cut.db"));
}

#[tokio::test]
async fn a_views_expressions_stay_out_of_its_type() {
    let folder = Folder::new();
    let data = folder.sqlite(
        r#"CREATE TABLE people ("full name" TEXT, pay INT); INSERT INTO people VALUES ('Okoro', 5);
        CREATE VIEW rows AS SELECT "full name", "full name" = 'Okoro', 'Okoro', 7741, pay + 1 AS "next pay", pay AS column2 FROM people;
        CREATE VIEW again AS SELECT * FROM rows;
        CREATE VIEW loose AS SELECT "Okoro" FROM people;"#,
    );
    let live = data.open().await.unwrap();
    let types = live.spec().typescript();
    assert!(!types.contains("Okoro") && !types.contains("7741"), "{types}");
    let (found, warnings) = run(&live, "return api.again({ where: { column4: 7741 } });").await;
    let row = json!({ "full name": "Okoro", "column2_2": 1, "column3": "Okoro", "column4": 7741, "next pay": 6, "column2": 5 });
    assert_eq!(found, json!([row]));
    assert!(warnings.contains("no alias"));
}

#[tokio::test]
async fn no_error_repeats_a_password() {
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    for url in [
        format!("postgres://u:hunter2@{closed}/d"),
        format!("postgres://u:hunter2@{closed}/d?x=hunter2"),
        format!("mysql://u:hunter2@{closed}"),
    ] {
        let data = Data::new(url);
        assert!(!format!("{data:?} {}", refusal(data.clone()).await).contains("hunter2"));
    }
}

/// A fresh database with this in it.
async fn postgres(name: &str, sql: &str) -> String {
    let server =
        std::env::var("STANDIN_TEST_POSTGRES").expect("a server's URL, as .ci/postgres prints it");
    for (database, sql) in [
        ("postgres", &*format!("DROP DATABASE IF EXISTS {name}")),
        ("postgres", &format!("CREATE DATABASE {name}")),
        (name, sql),
    ] {
        let url = format!("{server}/{database}");
        let (client, connection) =
            tokio_postgres::connect(&url, tokio_postgres::NoTls).await.unwrap();
        tokio::spawn(connection);
        client.batch_execute(sql).await.unwrap();
    }
    format!("{server}/{name}")
}

#[tokio::test]
#[ignore = "needs a Postgres server"]
async fn a_query_means_the_same_in_postgres_with_tls_or_without() {
    let table = r#"CREATE TABLE "rows" (id int PRIMARY KEY, size real, word text COLLATE "en-x-icu", day date)"#;
    let url =
        postgres("standin_queries", &format!("{table}; INSERT INTO \"rows\" VALUES {VALUES}"))
            .await;
    assert_queries_are_right(&Data::new(&url).open().await.unwrap()).await;
    let authority = std::env::var("STANDIN_TEST_POSTGRES_CA").unwrap();
    let trusted = Data::new(format!("{url}?sslmode=verify-full&sslrootcert={authority}"));
    assert_eq!(run(&trusted.open().await.unwrap(), "return (await api.rows()).length;").await.0, 6);
    assert!(refusal(Data::new(format!("{url}?sslmode=verify-full"))).await.contains("sslrootcert"));
}

#[tokio::test]
#[ignore = "needs a Postgres server"]
async fn summaries_and_pruned_rows_in_postgres_are_what_plain_javascript_gives() {
    for columns in [
        r#"city text COLLATE "en-x-icu", size real, units int, day date, time timestamp"#,
        "city varchar(20), size numeric(8, 2), units bigint, day date, time timestamptz",
        "city city, size float8, units smallint, day text, time text",
    ] {
        let sql = format!(
            "CREATE TYPE city AS ENUM ('oslo', 'Oslo', 'Bern', 'Århus', 'St. Gallen', 'Rome, Italy', 'O''Fallon');
            CREATE TABLE \"rows\" (id int PRIMARY KEY, {columns}, paid boolean); {}; {}",
            sample::insert(&sample::rows(150)), sample::INDEXES
        );
        let name = format!("standin_summaries_{}", columns.len());
        let live = Data::new(postgres(&name, &sql).await).open().await.unwrap();
        assert_summaries_are_right(columns, &live, 140).await;
        assert_pruning_changes_nothing(columns, &live, 70).await;
    }
}

#[tokio::test]
#[ignore = "needs a Postgres server"]
async fn postgres_keys_are_in_the_types() {
    let sql = "CREATE SCHEMA old; CREATE TABLE old.ports (land text, tag text, PRIMARY KEY (land, tag));
        CREATE TABLE trips (id int PRIMARY KEY, next int REFERENCES trips, a text, b text, FOREIGN KEY (a, b) REFERENCES old.ports);";
    let live = Data::new(postgres("standin_keys", sql).await).open().await.unwrap();
    let types = live.spec().typescript();
    for words in
        ["primary key */\n  id", "refers to trips.id */\n  next", "refers to oldPorts.tag */\n  b"]
    {
        assert!(types.contains(words), "{types}");
    }
}

#[tokio::test]
#[ignore = "needs a Postgres server"]
async fn postgres_types_cross_unharmed_and_nothing_can_write() {
    let sql = "CREATE TYPE illness AS ENUM ('gout'); CREATE SCHEMA old;
        CREATE TABLE things (id bigint NOT NULL, price numeric, at timestamptz, tags text[], extra jsonb,
            key uuid, photo bytea, what illness, done boolean, cost money, span interval);
        INSERT INTO things VALUES (9007199254740993, 1.50, '2024-01-15 12:00+01', '{a,b}', '{\"k\":1}',
            'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '\\x00ff', 'gout', true, 2.5, '1 day');
        CREATE TABLE old.many AS SELECT generate_series(1, 100000) AS n;
        CREATE FUNCTION wipe() RETURNS int AS 'DELETE FROM things RETURNING 1' LANGUAGE sql;
        CREATE VIEW trap AS SELECT wipe();";
    let mut limits = Limits::default();
    limits.memory = 8 << 20;
    let live =
        Data::new(postgres("standin_types", sql).await).limits(&limits).open().await.unwrap();
    let types = live.spec().typescript();
    assert!(types.contains("AsyncIterable<OldMany>") && !types.contains("gout"));
    assert!(types.contains("/** decimal */\n  price") && types.contains("/** decimal */\n  cost"));
    let code = "let sum = 0;
        for await (const row of api.oldMany()) if (row.n! > 10) break;
        for await (const row of api.oldMany()) sum += row.n!;
        return [sum, await api.things({ where: { id: '9007199254740993', price: 1.5, at: { gte: '2024-01-15' },
            key: 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', what: 'gout', done: true, cost: { lt: 3 } } })];";
    let thing = json!({
        "id": "9007199254740993", "price": 1.5, "at": "2024-01-15T11:00:00+00:00", "tags": ["a", "b"], "extra": { "k": 1 },
        "key": "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "photo": "AP8=", "what": "gout", "done": true, "cost": 2.5, "span": "P1D",
    });
    let (found, warnings) = run(&live, code).await;
    assert_eq!(found, json!([5_000_050_000_u64, [thing]]));
    assert!(
        warnings.contains("\"trap\" is left out") && warnings.contains("read-only"),
        "{warnings}"
    );
    let error = Runner::new(live).run(&Script::new("return api.trap();")).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Type);
}

#[tokio::test]
#[ignore = "needs a Postgres server"]
async fn dates_are_compared_as_dates_in_postgres() {
    let table = r#"CREATE TABLE "rows" (id int, day date, seen timestamp, sent timestamptz)"#;
    let url =
        postgres("standin_dates", &format!("{table}; INSERT INTO \"rows\" VALUES {TIMES}")).await;
    assert_dates_are_right(&Data::new(url).open().await.unwrap()).await;
}

#[tokio::test]
async fn text_in_the_place_of_a_missing_number_is_null() {
    let folder = Folder::new();
    let sql = "CREATE TABLE rows (weight REAL, size REAL); INSERT INTO rows VALUES (40, 1), ('', 'big'), (60, 2), ('NA', 3)";
    let live = folder.sqlite(sql).open().await.unwrap();
    let weights = |query| format!("return (await api.rows({query})).map((it) => it.weight);");
    let (sorted, warnings) = run(&live, &weights("{ orderBy: { weight: 'desc' } }")).await;
    assert!(
        sorted == json!([60, 40, null, null]) && warnings.contains("read as null"),
        "{sorted} {warnings}"
    );
    assert_eq!(run(&live, &weights("{ where: { weight: null } }")).await.0, json!([null, null]));
    assert!(
        run(&live, "return (await api.rows())[0].size;").await.1.contains("both numbers and text")
    );
}
