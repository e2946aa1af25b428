//! A journal with a key.

use standin::{Journal, RunStatus, Script};

use crate::fixture::{SECRET, runner};
use crate::stores::Store;

const PAUSES: &str = "// standin script, format 1\n// request: Reorder for Quill\n\nconst all = await api.orders(); await api.place(1, [{ sku: 'a' }]); return all.length;";

fn key(word: &str) -> String {
    word.repeat(32)
}

async fn pause(journal: &Journal) -> String {
    let paused = runner().0.journal(journal.clone()).run(&Script::parse(PAUSES).unwrap()).await;
    paused.unwrap_err().run().unwrap().into()
}

async fn approve(journal: &Journal, id: &str) {
    let run = runner().0.journal(journal.clone()).approve(&journal.run(id).unwrap(), "ada").await;
    assert_eq!(run.unwrap().made().expose().len(), 1);
}

#[tokio::test]
async fn nothing_that_was_read_or_asked_is_on_disk_in_clear_text() {
    for is_encrypted in [false, true] {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::sqlite(folder.path());
        let journal = if is_encrypted {
            store.journal().encrypted(&key("a")).unwrap()
        } else {
            store.journal()
        };
        approve(&journal, &pause(&journal).await).await;
        journal.save_function("reorder", &Script::parse(PAUSES).unwrap()).unwrap();
        assert!(journal.function("reorder").unwrap().is_some());
        assert_eq!(journal.runs().unwrap()[0].request.as_deref(), Some("Reorder for Quill"));
        let bytes = String::from_utf8_lossy(&std::fs::read(&store.0).unwrap()).into_owned();
        assert_eq!([SECRET, "Quill", "sku"].map(|it| bytes.contains(it)), [!is_encrypted; 3]);
    }
}

#[tokio::test]
async fn older_runs_and_older_keys_still_open_and_a_missing_key_is_named_and_loses_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::new(folder.path());
    let with = |keys: &str| store.journal().encrypted(keys).unwrap();
    let clear = pause(&store.journal()).await;
    let first = pause(&with(&key("a"))).await;
    let both = with(&format!("{}, {}", key("b"), key("a")));
    approve(&both, &clear).await;
    approve(&both, &first).await;
    for (journal, words) in
        [(store.journal(), "has no key; set STANDIN_JOURNAL_KEY"), (with(&key("a")), "another key")]
    {
        assert!(journal.run(&first).unwrap_err().to_string().contains(words));
        assert_eq!(
            journal.runs().unwrap().iter().map(|it| it.status).collect::<Vec<_>>(),
            [RunStatus::Ok; 2]
        );
        assert_eq!(journal.prune(std::time::Duration::ZERO).unwrap(), 0);
    }
    assert_eq!(both.prune(std::time::Duration::ZERO).unwrap(), 2);
    let short = store.journal().encrypted("hunter2").unwrap_err().to_string();
    assert!(short.contains("32 characters") && !short.contains("hunter2"));
}

#[tokio::test]
async fn an_entry_that_was_changed_or_moved_is_refused() {
    for change in [
        "entry = substr(entry, 1, 40) || 'AAAA' || substr(entry, 45)",
        r#"entry = '{"approved":{"call":1,"by":"boss","time":"","planned":null}}'"#,
        "entry = (SELECT entry FROM entries WHERE number = 2)",
    ] {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::sqlite(folder.path());
        let journal = store.journal().encrypted(&key("a")).unwrap();
        let id = pause(&journal).await;
        let database = rusqlite::Connection::open(&store.0).unwrap();
        database.execute(&format!("UPDATE entries SET {change} WHERE number = 1"), []).unwrap();
        assert!(journal.run(&id).unwrap_err().to_string().contains("damaged"));
    }
}
