//! Writes: approval, plans, the journal and undo.

mod approval;
mod journal;
mod unfinished;

use std::sync::{Arc, Mutex};

use serde_json::Value;
use standin::{ApiError, Error, ErrorKind, Journal, Live, Run, Runner, Script};

use crate::stores::Store;

#[standin::api]
pub trait Bank {
    /// Answers after so many milliseconds.
    #[read]
    async fn balance(&self, ms: u64) -> u32;

    #[write(undo = claw_back, timeout = "5s")]
    async fn pay(&self, to: String, cents: u32) -> Result<u32, ApiError>;

    #[write]
    async fn claw_back(&self, result: u32, to: String) -> Result<(), ApiError>;

    #[write]
    fn note(&self, text: String);
}

#[derive(Default)]
pub struct Books {
    pub balance: u32,
    pub reads: usize,
    pub writes: Vec<String>,
    pub keys: Vec<String>,
    /// Makes the next write fail so.
    pub fault: Option<ApiError>,
}

impl Books {
    fn write(&mut self, text: String) -> Result<u32, ApiError> {
        self.keys.extend(standin::idempotency_key());
        self.fault.take().map_or(Ok(()), Err)?;
        self.writes.push(text);
        Ok(self.writes.len() as u32)
    }
}

impl Bank for Arc<Mutex<Books>> {
    async fn balance(&self, ms: u64) -> u32 {
        tokio::time::sleep(std::time::Duration::from_millis(ms)).await;
        let mut books = self.lock().unwrap();
        books.reads += 1;
        books.balance
    }

    async fn pay(&self, to: String, cents: u32) -> Result<u32, ApiError> {
        self.lock().unwrap().write(format!("{to} {cents}"))
    }

    async fn claw_back(&self, receipt: u32, to: String) -> Result<(), ApiError> {
        self.lock().unwrap().write(format!("back {to} #{receipt}")).map(drop)
    }

    fn note(&self, text: String) {
        self.lock().unwrap().write(text).unwrap();
    }
}

pub struct World {
    pub key: Option<&'static str>,
    pub books: Arc<Mutex<Books>>,
    pub store: Store,
    pub folder: tempfile::TempDir,
}

impl World {
    pub fn new() -> Self {
        Self::with(Store::new)
    }

    pub fn with(store: impl FnOnce(&std::path::Path) -> Store) -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self {
            books: Arc::new(Mutex::new(Books { balance: 5, ..Books::default() })),
            store: store(folder.path()),
            folder,
            key: None,
        }
    }

    pub fn path(&self) -> std::path::PathBuf {
        self.folder.path().join("runs.db")
    }

    pub fn journal(&self) -> Journal {
        self.key.map_or_else(
            || self.store.journal(),
            |key| self.store.journal().encrypted(key).unwrap(),
        )
    }

    pub fn live(&self) -> Live {
        Live::new(BankApi, self.books.clone())
    }

    /// A fresh one each time, as another process would have.
    pub fn runner(&self) -> Runner {
        Runner::new(self.live()).journal(self.journal())
    }

    pub async fn approve(&self, id: &str) -> standin::Result<Run> {
        self.runner().approve(&self.journal().run(id)?, "Ada").await
    }

    pub fn writes(&self) -> Vec<String> {
        self.books.lock().unwrap().writes.clone()
    }
}

pub async fn run(runner: &Runner, code: &str) -> standin::Result<Run> {
    runner.run(&Script::new(code)).await
}

/// A paused run's id, and what it waits for.
#[track_caller]
pub fn paused(done: standin::Result<Run>) -> (String, Vec<String>) {
    let error = failed(done, ErrorKind::Paused);
    (error.run().unwrap().into(), error.waiting().expose().iter().map(|it| it.text()).collect())
}

#[track_caller]
pub fn failed(done: standin::Result<Run>, kind: ErrorKind) -> Error {
    let error = done.unwrap_err();
    assert_eq!(error.kind(), kind, "{}", error.message().expose());
    error
}

#[track_caller]
pub fn value(done: standin::Result<Run>) -> Value {
    match done {
        Ok(run) => run.into_value().expose(),
        Err(error) => panic!("{}", error.message().expose()),
    }
}
