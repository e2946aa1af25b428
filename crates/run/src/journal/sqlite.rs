//! Runs in a SQLite file.

use std::fs::{File, TryLockError};
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

use rusqlite::{Connection, TransactionBehavior};

use super::JournalStore;
use super::key_value::{Database, KeyValueStore};
use crate::text::private_file;
use crate::{Error, ErrorKind, Result, lock};

const VERSION: i64 = 1;
const SCHEMA: &str = "
    CREATE TABLE runs (id TEXT PRIMARY KEY, length INTEGER NOT NULL, summary TEXT NOT NULL);
    CREATE TABLE entries (run TEXT NOT NULL, number INTEGER NOT NULL, entry TEXT NOT NULL, PRIMARY KEY (run, number));
    PRAGMA user_version = 1;";
const KEY_VALUE_TABLE: &str = "CREATE TABLE IF NOT EXISTS shelves (stamp INTEGER PRIMARY KEY AUTOINCREMENT, shelf TEXT NOT NULL, key TEXT NOT NULL, text TEXT NOT NULL, UNIQUE (shelf, key))";
/// How long another process's write is waited for.
const BUSY: Duration = Duration::from_secs(5);

type Cause = Box<dyn std::error::Error>;

pub(super) struct Sqlite {
    path: PathBuf,
    connection: Mutex<Option<Connection>>,
}

impl Sqlite {
    pub fn new(path: PathBuf) -> Self {
        Self { path, connection: Mutex::default() }
    }

    fn connect(&self) -> Result<Connection, Cause> {
        // Closing any handle of the file would drop the locks that SQLite has on it.
        if !self.path.exists() {
            private_file(&self.path)?;
        }
        let mut connection = Connection::open(&self.path)?;
        connection.busy_timeout(BUSY)?;
        connection.execute_batch("PRAGMA synchronous = EXTRA; PRAGMA secure_delete = ON;")?;
        let version =
            |it: &Connection| it.query_row("PRAGMA user_version", [], |row| row.get::<_, i64>(0));
        if version(&connection)? == 0 {
            let transaction =
                connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            if version(&transaction)? == 0 {
                transaction.execute_batch(SCHEMA)?;
            }
            transaction.commit()?;
        }
        match version(&connection)? {
            VERSION => Ok(connection.execute_batch(KEY_VALUE_TABLE).map(|()| connection)?),
            other => Err(format!(
                "it has format {other}, and this standin reads format {VERSION}; upgrade standin"
            )
            .into()),
        }
    }

    fn failed(&self, why: Cause) -> Error {
        Error::new(
            ErrorKind::Source,
            format!("cannot use the journal {}: {why}", self.path.display()),
        )
    }

    fn with<T>(&self, work: impl FnOnce(&mut Connection) -> rusqlite::Result<T>) -> Result<T> {
        let mut slot = lock(&self.connection);
        let mut connection =
            slot.take().map_or_else(|| self.connect(), Ok).map_err(|why| self.failed(why))?;
        let done = work(&mut connection).map_err(|why| self.failed(why.into()))?;
        *slot = Some(connection);
        Ok(done)
    }

    /// A cell that holds no text reads as an empty one, so that one damaged row costs no other.
    fn texts(&self, query: &str, arguments: &[&str]) -> Result<Vec<String>> {
        if !self.path.exists() {
            return Ok(Vec::new());
        }
        self.with(|it| {
            it.prepare(query)?
                .query_map(rusqlite::params_from_iter(arguments), |row| {
                    Ok(row.get(0).unwrap_or_default())
                })?
                .collect()
        })
    }

    fn lock_path(&self, run: &str) -> PathBuf {
        self.path
            .with_added_extension("locks")
            .join(run.replace(|c: char| !c.is_ascii_alphanumeric(), "_"))
    }
}

impl JournalStore for Sqlite {
    fn append(&self, run: &str, after: usize, entries: &[String], summary: &str) -> Result<bool> {
        let length = (after + entries.len()) as i64;
        let after = after as i64;
        self.with(|connection| {
            let transaction =
                connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let changed = match after {
                0 => transaction.execute(
                    "INSERT OR IGNORE INTO runs VALUES (?1, ?2, ?3)",
                    (run, length, summary),
                )?,
                _ => transaction.execute(
                    "UPDATE runs SET length = ?2, summary = ?3 WHERE id = ?1 AND length = ?4",
                    (run, length, summary, after),
                )?,
            };
            let mut insert = transaction.prepare("INSERT INTO entries VALUES (?1, ?2, ?3)")?;
            for (entry, number) in entries.iter().zip(after..).filter(|_| changed == 1) {
                insert.execute((run, number, entry))?;
            }
            drop(insert);
            transaction.commit().map(|()| changed == 1)
        })
    }

    fn entries(&self, run: &str) -> Result<Vec<String>> {
        // A run that has lost an entry may have lost a write's intent, so it reads as damaged.
        let query = "SELECT iif(length = count(*) OVER (), entry, '') FROM entries JOIN runs ON id = run WHERE run = ?1 ORDER BY number";
        self.texts(query, &[run])
    }

    fn summaries(&self) -> Result<Vec<String>> {
        self.texts("SELECT summary FROM runs ORDER BY rowid DESC", &[])
    }

    fn remove(&self, run: &str) -> Result<()> {
        self.remove_all(&[run.into()])
    }

    fn remove_all(&self, runs: &[String]) -> Result<()> {
        self.with(|connection| {
            let transaction =
                connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            for run in runs {
                transaction.execute("DELETE FROM entries WHERE run = ?1", [run])?;
                transaction.execute("DELETE FROM runs WHERE id = ?1", [run])?;
            }
            transaction.commit()
        })?;
        for run in runs {
            _ = std::fs::remove_file(self.lock_path(run));
        }
        Ok(())
    }

    fn claim(&self, run: &str) -> Result<Option<Box<dyn Send>>> {
        let file = private_file(&self.lock_path(run)).map_err(|why| self.failed(why.into()))?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Box::new(Claim(file)))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(why)) => Err(self.failed(why.into())),
        }
    }
}

impl KeyValueStore for Sqlite {
    fn get(&self, namespace: &str, key: &str) -> Result<Option<String>> {
        Ok(self
            .texts("SELECT text FROM shelves WHERE shelf = ?1 AND key = ?2", &[namespace, key])?
            .pop())
    }

    fn put(&self, namespace: &str, key: &str, text: &str, most: u32) -> Result<()> {
        self.with(|it| {
            it.execute("REPLACE INTO shelves (shelf, key, text) VALUES (?1, ?2, ?3)", [namespace, key, text])?;
            let oldest = "DELETE FROM shelves WHERE stamp IN (SELECT stamp FROM shelves WHERE shelf = ?1 ORDER BY stamp DESC LIMIT -1 OFFSET ?2)";
            it.execute(oldest, (namespace, most)).map(drop)
        })
    }

    fn delete(&self, namespace: &str, key: &str) -> Result<bool> {
        self.with(|it| {
            Ok(it.execute("DELETE FROM shelves WHERE shelf = ?1 AND key = ?2", [namespace, key])?
                > 0)
        })
    }

    fn keys(&self, namespace: &str) -> Result<Vec<(String, i64)>> {
        self.with(|it| {
            it.prepare("SELECT key, stamp FROM shelves WHERE shelf = ?1 ORDER BY stamp DESC")?
                .query_map([namespace], |row| row.try_into())?
                .collect()
        })
    }

    fn values(&self, namespace: &str) -> Result<Vec<String>> {
        self.texts("SELECT text FROM shelves WHERE shelf = ?1", &[namespace])
    }

    fn lock(&self, name: &str) -> Result<Option<Box<dyn Send>>> {
        self.claim(name)
    }
}

impl Database for Sqlite {
    fn summary(&self, run: &str) -> Result<Option<String>> {
        Ok(self.texts("SELECT summary FROM runs WHERE id = ?1", &[run])?.pop())
    }
}

/// A child that is being started shares the file for a moment, so closing it would not be enough.
struct Claim(File);

impl Drop for Claim {
    fn drop(&mut self) {
        _ = self.0.unlock();
    }
}
