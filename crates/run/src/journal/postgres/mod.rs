//! Runs in Postgres.

mod pool;

use std::sync::Arc;

use tokio_postgres::types::Type;

use super::JournalStore;
use super::key_value::{Database, KeyValueStore};
use crate::Result;
use crate::postgres::failed;
use pool::{Argument, Pool};

/// One statement, so all of it happens or none. Sent again after it took effect, it gives no row.
macro_rules! append {
    ($run:literal) => {
        concat!(
            "WITH run AS (", $run, " RETURNING id),
            added AS (INSERT INTO standin_entries SELECT id, $2 + number - 1, entry FROM run, unnest($3) WITH ORDINALITY AS new (entry, number))
            SELECT id FROM run"
        )
    };
}

pub(super) struct Postgres(Arc<Pool>);

/// Postgres has no NUL in text. JSON has none either, so this touches only keys.
fn text(text: &str) -> Argument {
    (Box::new(text.replace('\0', "\u{fffd}")), Type::TEXT)
}

fn number(number: i64) -> Argument {
    (Box::new(number), Type::INT8)
}

impl Postgres {
    pub fn new(url: &str) -> Result<Self> {
        Pool::new(url).map(Self)
    }

    fn texts(&self, sql: &'static str, arguments: &[&str]) -> Result<Vec<String>> {
        let rows = self.0.query(sql, arguments.iter().map(|it| text(it)).collect())?;
        rows.iter().map(|row| row.try_get(0).map_err(|error| failed(&error))).collect()
    }
}

impl JournalStore for Postgres {
    fn append(&self, run: &str, after: usize, entries: &[String], summary: &str) -> Result<bool> {
        let sql = match after {
            0 => append!(
                "INSERT INTO standin_runs (id, length, summary) VALUES ($1, cardinality($3), $4) ON CONFLICT DO NOTHING"
            ),
            _ => append!(
                "UPDATE standin_runs SET length = $2 + cardinality($3), summary = $4 WHERE id = $1 AND length = $2"
            ),
        };
        Ok(!self
            .0
            .query(
                sql,
                vec![
                    text(run),
                    number(after as i64),
                    (Box::new(entries.to_vec()), Type::TEXT_ARRAY),
                    text(summary),
                ],
            )?
            .is_empty())
    }

    fn entries(&self, run: &str) -> Result<Vec<String>> {
        // A run that has lost an entry may have lost a write's intent, so it reads as damaged.
        let sql = "SELECT CASE WHEN length = count(*) OVER () THEN entry ELSE '' END FROM standin_entries JOIN standin_runs ON id = run WHERE run = $1 ORDER BY number";
        self.texts(sql, &[run])
    }

    fn summaries(&self) -> Result<Vec<String>> {
        self.texts("SELECT summary FROM standin_runs ORDER BY serial DESC", &[])
    }

    fn remove(&self, run: &str) -> Result<()> {
        self.texts("DELETE FROM standin_runs WHERE id = $1", &[run]).map(drop)
    }

    fn remove_all(&self, runs: &[String]) -> Result<()> {
        let runs: Argument = (Box::new(runs.to_vec()), Type::TEXT_ARRAY);
        self.0.query("DELETE FROM standin_runs WHERE id = ANY($1)", vec![runs]).map(drop)
    }

    fn claim(&self, run: &str) -> Result<Option<Box<dyn Send>>> {
        self.0.claim(run)
    }
}

impl KeyValueStore for Postgres {
    fn get(&self, namespace: &str, key: &str) -> Result<Option<String>> {
        Ok(self
            .texts(
                "SELECT text FROM standin_shelves WHERE shelf = $1 AND key = $2",
                &[namespace, key],
            )?
            .pop())
    }

    fn put(&self, namespace: &str, key: &str, content: &str, most: u32) -> Result<()> {
        let put = "INSERT INTO standin_shelves (shelf, key, text) VALUES ($1, $2, $3) ON CONFLICT (shelf, key) DO UPDATE SET text = $3, stamp = DEFAULT";
        self.texts(put, &[namespace, key, content])?;
        let oldest = "DELETE FROM standin_shelves WHERE shelf = $1 AND stamp <= (SELECT stamp FROM standin_shelves WHERE shelf = $1 ORDER BY stamp DESC OFFSET $2 LIMIT 1)";
        self.0.query(oldest, vec![text(namespace), number(most.into())]).map(drop)
    }

    fn delete(&self, namespace: &str, key: &str) -> Result<bool> {
        Ok(!self
            .texts(
                "DELETE FROM standin_shelves WHERE shelf = $1 AND key = $2 RETURNING key",
                &[namespace, key],
            )?
            .is_empty())
    }

    fn keys(&self, namespace: &str) -> Result<Vec<(String, i64)>> {
        let rows = self.0.query(
            "SELECT key, stamp FROM standin_shelves WHERE shelf = $1 ORDER BY stamp DESC",
            vec![text(namespace)],
        )?;
        rows.iter()
            .map(|row| Ok((row.try_get(0)?, row.try_get(1)?)))
            .collect::<Result<_, _>>()
            .map_err(|error| failed(&error))
    }

    fn values(&self, namespace: &str) -> Result<Vec<String>> {
        self.texts("SELECT text FROM standin_shelves WHERE shelf = $1", &[namespace])
    }

    fn lock(&self, name: &str) -> Result<Option<Box<dyn Send>>> {
        self.claim(name)
    }
}

impl Database for Postgres {
    fn summary(&self, run: &str) -> Result<Option<String>> {
        Ok(self.texts("SELECT summary FROM standin_runs WHERE id = $1", &[run])?.pop())
    }
}
