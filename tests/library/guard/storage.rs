//! The journal never holds up the runtime, and loses nothing in silence.

use std::sync::{Arc, Condvar, Mutex};
use std::thread::ThreadId;
use std::time::Duration;

use indexmap::IndexMap;
use standin::{Error, ErrorKind, Journal, JournalStore, Result, RunStatus, Runner};

use crate::writes::{World, paused, run, value};

const PAY: &str = "return await api.pay('a', 1);";
const DAY: Duration = Duration::from_secs(24 * 3600);

/// A store in memory that can be watched, edited and broken.
#[derive(Clone, Default)]
pub struct Memory(pub Arc<Mutex<Contents>>, Arc<Condvar>);

#[derive(Default)]
pub struct Contents {
    /// Each run's entries and summary.
    runs: IndexMap<String, (Vec<String>, String)>,
    threads: Vec<ThreadId>,
    /// After so many more appends, all fail: its process has crashed.
    pub appends_left: Option<usize>,
    holds_removals: bool,
}

impl Memory {
    fn contents(&self) -> std::sync::MutexGuard<'_, Contents> {
        let mut contents = self.0.lock().unwrap();
        contents.threads.push(std::thread::current().id());
        contents
    }

    /// Moves the times of a run's first entries a century back.
    fn age(&self, run: &str, entries: usize) {
        let mut contents = self.0.lock().unwrap();
        let (all, summary) = &mut contents.runs[run];
        let is_whole = entries >= all.len();
        for entry in all.iter_mut().take(entries) {
            *entry = entry.replace(r#""time":"20"#, r#""time":"19"#);
        }
        *summary = summary.replace(r#""started":"20"#, r#""started":"19"#);
        if is_whole {
            *summary = summary.replace(r#""updated":"20"#, r#""updated":"19"#);
        }
    }
}

impl JournalStore for Memory {
    fn append(&self, run: &str, after: usize, entries: &[String], summary: &str) -> Result<bool> {
        let mut contents = self.contents();
        if let Some(left) = &mut contents.appends_left {
            *left = left.checked_sub(1).ok_or_else(|| Error::new(ErrorKind::Source, "crashed"))?;
        }
        let (all, own_summary) = contents.runs.entry(run.into()).or_default();
        let fits = all.len() == after;
        if fits {
            all.extend_from_slice(entries);
            *own_summary = summary.into();
        }
        Ok(fits)
    }

    fn entries(&self, run: &str) -> Result<Vec<String>> {
        Ok(self.contents().runs.get(run).map(|it| it.0.clone()).unwrap_or_default())
    }

    fn summaries(&self) -> Result<Vec<String>> {
        Ok(self.contents().runs.values().rev().map(|it| it.1.clone()).collect())
    }

    fn remove(&self, run: &str) -> Result<()> {
        self.1.wait_while(self.contents(), |it| it.holds_removals).unwrap().runs.shift_remove(run);
        Ok(())
    }

    fn claim(&self, _: &str) -> Result<Option<Box<dyn Send>>> {
        drop(self.contents());
        Ok(Some(Box::new(())))
    }
}

fn runner(world: &World, store: &Memory) -> Runner {
    Runner::new(world.live()).journal(Journal::new(store.clone()))
}

#[tokio::test]
async fn no_store_is_called_on_the_runtimes_thread() {
    let (world, store) = (World::new(), Memory::default());
    let (id, _) = paused(run(&runner(&world, &store), PAY).await);
    let runner = runner(&world, &store).allow_writes();
    value(runner.resume(&id).await);
    value(runner.undo(&id, "Ada").await);
    let threads = &store.0.lock().unwrap().threads;
    assert!(threads.len() > 10 && !threads.contains(&std::thread::current().id()));
}

#[tokio::test]
async fn a_run_ends_while_old_runs_are_still_being_removed() {
    let (world, store) = (World::new(), Memory::default());
    let old = run(&runner(&world, &store).allow_writes(), PAY).await.unwrap();
    store.age(old.id().unwrap(), usize::MAX);
    store.0.lock().unwrap().holds_removals = true;
    value(run(&runner(&world, &store).allow_writes(), PAY).await);
    store.0.lock().unwrap().holds_removals = false;
    store.1.notify_all();
    while store.0.lock().unwrap().runs.contains_key(old.id().unwrap()) {
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
}

#[tokio::test]
async fn age_counts_from_the_last_entry_and_a_run_that_waits_never_expires() {
    let (world, store) = (World::new(), Memory::default());
    let runner = runner(&world, &store);
    let mut ids = Vec::new();
    for _ in 0..3 {
        ids.push(paused(run(&runner, PAY).await).0);
    }
    for id in &ids[1..] {
        value(runner.clone().allow_writes().resume(id).await);
    }
    for (id, entries) in ids.iter().zip([usize::MAX, 1, usize::MAX]) {
        store.age(id, entries);
    }
    let journal = Journal::new(store);
    assert_eq!(journal.prune(DAY).unwrap(), 1);
    let left: Vec<_> = journal.runs().unwrap().into_iter().map(|it| (it.id, it.status)).collect();
    assert_eq!(left, [(ids[1].clone(), RunStatus::Ok), (ids[0].clone(), RunStatus::Paused)]);
}

#[tokio::test]
async fn an_export_goes_on_past_a_damaged_run_and_says_so() {
    let (world, store) = (World::new(), Memory::default());
    for _ in 0..4 {
        paused(run(&runner(&world, &store), PAY).await);
    }
    store.0.lock().unwrap().runs[0].0[1] = "{".into();
    store.0.lock().unwrap().runs[2].1.clear();
    let read: Vec<bool> = Journal::new(store).export().unwrap().map(|it| it.is_ok()).collect();
    assert_eq!(read, [false, true, false, true]);
}

#[tokio::test]
async fn an_undo_stays_with_its_run_and_a_half_done_run_stays_until_it_is_denied() {
    let world = World::new();
    let store = Memory::default();
    let runner = runner(&world, &store).allow_writes();
    let journal = Journal::new(store.clone());
    let done = run(&runner, PAY).await.unwrap();
    let undo = runner.undo(done.id().unwrap(), "Ada").await.unwrap();
    store.age(undo.id().unwrap(), usize::MAX);
    assert_eq!(journal.prune(DAY).unwrap(), 0);
    assert_eq!(journal.prune(Duration::ZERO).unwrap(), 2);

    let mut limits = standin::Limits::default();
    limits.calls = 1;
    let limited = runner.sandbox(standin::Sandbox::new().limits(limits));
    let stopped = run(&limited, "for (;;) await api.pay('a', 1);").await.unwrap_err();
    assert_eq!(journal.prune(Duration::ZERO).unwrap(), 0);
    journal.deny(stopped.run().unwrap(), "Ada").unwrap();
    assert_eq!(journal.prune(Duration::ZERO).unwrap(), 1);
}

#[tokio::test]
async fn a_stored_undo_that_marks_its_writes_with_a_log_line_still_goes_on() {
    let world = World::new();
    let store = Memory::default();
    let runner = runner(&world, &store);
    let writer = runner.clone().allow_writes();
    let done = run(&writer, "await api.pay('a', 1);\nawait api.pay('b', 1);").await.unwrap();
    let (undo, _) = paused(runner.undo(done.id().unwrap(), "Ada").await);
    {
        let begin = &mut store.0.lock().unwrap().runs[&undo].0[0];
        let logged = r#"console.log(\"reversing call \" + id);"#;
        *begin = begin.replace("(globalThis as any).standinMark(id);", logged);
        assert!(begin.contains(logged));
    }
    assert!(writer.resume(&undo).await.unwrap().logs().expose().is_empty());
    assert_eq!(value(writer.undo(done.id().unwrap(), "Ada").await), 0);
    assert_eq!(world.writes()[2..], ["back b #2", "back a #1"]);
}
