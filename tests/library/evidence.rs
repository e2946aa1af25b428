//! What a function's call can say of how its value came about.

use serde_json::{Value, json};
use standin::{ErrorKind, Function, Journal, Live, Runner, Script};

use crate::fixture::runner;

#[tokio::test]
async fn a_value_that_was_changed_on_its_way_out_is_an_error_unless_the_warning_is_given() {
    let runner = Runner::new(Live::default());
    for code in [
        "return 0 / input;",
        "return { a: [1 / input] };",
        "return [undefined];",
        "return new Date('x');",
    ] {
        let function = Function::<u32, Value>::parse(code).unwrap();
        assert_eq!(
            runner.call(&function, &0).await.unwrap_err().kind(),
            ErrorKind::Value,
            "{code}"
        );
        let called = runner.call_with_evidence(&function, &0).await.unwrap();
        assert!(called.run().warnings().expose()[0].contains("became null"));
        assert_eq!(called.script_hash(), Script::new(code).hash());
    }
    let nothing = Function::<u32, Option<u32>>::parse("return null;").unwrap();
    assert_eq!(runner.call(&nothing, &0).await.unwrap().expose(), None);
}

#[tokio::test]
async fn reads_are_kept_when_asked_for_across_a_pause_and_never_printed() {
    let folder = tempfile::tempdir().unwrap();
    let journal = Journal::sqlite(folder.path().join("runs.db"));
    let plain = runner().0.journal(journal.clone()).record_all();
    let total = Function::<(), f64>::parse("return (await api.orders())[0].total;").unwrap();
    let called = plain.call_with_evidence(&total, &()).await.unwrap();
    assert!(
        called.run().reads().expose().is_empty() && journal.run(called.run().id().unwrap()).is_ok()
    );

    let keeping = plain.keep_reads();
    let code = "const [first] = await api.orders(); await api.place(1, [{ sku: 'a' }]); return first.total;";
    let paused = keeping.run(&Script::new(code)).await.unwrap_err();
    let run = keeping.approve(&journal.run(paused.run().unwrap()).unwrap(), "ada").await.unwrap();
    let reads = run.reads().expose();
    assert_eq!(
        (reads.len(), &*reads[0].call.method, &reads[0].result[0]["total"]),
        (1, "orders", &json!(10.5))
    );
    assert!(!format!("{reads:?}{called:?}").contains("10.5"));
}

#[tokio::test]
async fn a_tables_read_has_its_rows() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("plans.csv");
    std::fs::write(&path, "name,rate\nbasic,0.2\nplus,0.1\n").unwrap();
    let live = standin::source::Data::new(&path).open().await.unwrap();
    let script = Script::new("return api.plans({ where: { name: 'plus' } })[0].rate;");
    let run = Runner::new(live).keep_reads().run(&script).await.unwrap();
    assert_eq!(run.reads().expose()[0].result, json!([{ "name": "plus", "rate": 0.1 }]));
}
