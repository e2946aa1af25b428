//! The index of a folder of documents, in SQLite's FTS5.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use encoding_rs::Encoding;
use rusqlite::{Connection, TransactionBehavior};

use super::read::{Document, Format};
use super::{Passage, words};
use crate::toolkit::folder::{Folder, Listed, Tree, file_name};
use crate::toolkit::left_out::LeftOut;
use crate::{ApiError, CallContext};

/// The index is only a cache, so another layout takes other names, and drops the tables of the last.
const SCHEMA: &str = "
    PRAGMA secure_delete = ON;
    DROP TABLE IF EXISTS standin_words_1;
    DROP TABLE IF EXISTS standin_passages_1;
    DROP TABLE IF EXISTS standin_files_1;
    CREATE TABLE IF NOT EXISTS standin_files_2 (file TEXT PRIMARY KEY, version TEXT NOT NULL, why_left_out TEXT, doubt TEXT);
    CREATE TABLE IF NOT EXISTS standin_passages_2 (id INTEGER PRIMARY KEY, file TEXT NOT NULL, section TEXT NOT NULL, text TEXT NOT NULL);
    CREATE INDEX IF NOT EXISTS standin_passages_2_file ON standin_passages_2 (file);
    CREATE VIRTUAL TABLE IF NOT EXISTS standin_words_2
        USING fts5(title, text, content = '', contentless_delete = 1, tokenize = 'porter unicode61 remove_diacritics 2');
    CREATE VIRTUAL TABLE IF NOT EXISTS standin_parts_2
        USING fts5(title, text, content = '', contentless_delete = 1, tokenize = 'trigram remove_diacritics 1');";
const TEXT_TABLES: [&str; 2] = ["standin_words_2", "standin_parts_2"];
/// A whole word is in both tables, and so counts for more than a part of one.
const SEARCH: &str = "
    SELECT file, section, text FROM standin_passages_2 JOIN (
        SELECT found, sum(score) AS total FROM (
            SELECT rowid AS found, bm25(standin_words_2, 3, 1) AS score FROM standin_words_2 WHERE standin_words_2 MATCH ?1
            UNION ALL
            SELECT rowid, bm25(standin_parts_2, 3, 1) / 2 FROM standin_parts_2 WHERE standin_parts_2 MATCH ?2
        ) GROUP BY found
    ) ON id = found ORDER BY total, file, id LIMIT ?3";
/// The folder is looked at again after this many times as long as the last look took.
const REST: u32 = 10;
/// Work is stored this often, so that a run which meets its time limit leaves less for the next.
const STORE_EVERY: Duration = Duration::from_secs(1);

pub(super) struct Index {
    folder: Folder,
    encoding: Option<&'static Encoding>,
    file: Option<PathBuf>,
    connection: Option<Connection>,
    fresh_until: Instant,
    /// The files that were not even opened.
    left_out: LeftOut,
}

fn connect(file: Option<&Path>) -> Result<Connection, ApiError> {
    file.filter(|it| !it.exists()).map(crate::text::private_file).transpose()?;
    let connection = file.map_or_else(Connection::open_in_memory, Connection::open)?;
    connection.busy_timeout(Duration::from_secs(30))?;
    connection.execute_batch(SCHEMA)?;
    Ok(connection)
}

fn forget(index: &Connection, file: &str) -> rusqlite::Result<()> {
    for table in TEXT_TABLES {
        let sql = format!(
            "DELETE FROM {table} WHERE rowid IN (SELECT id FROM standin_passages_2 WHERE file = ?1)"
        );
        index.execute(&sql, [file])?;
    }
    index.execute("DELETE FROM standin_passages_2 WHERE file = ?1", [file])?;
    index.execute("DELETE FROM standin_files_2 WHERE file = ?1", [file]).map(drop)
}

fn add(
    index: &Connection,
    file: &str,
    version: &str,
    read: Result<Document, String>,
) -> rusqlite::Result<()> {
    let why_left_out = read.as_ref().err().cloned();
    let Document { passages, doubt } = read.unwrap_or_default();
    for (section, text) in passages {
        index.execute(
            "INSERT INTO standin_passages_2 VALUES (NULL, ?1, ?2, ?3)",
            (file, &section, &text),
        )?;
        let id = index.last_insert_rowid();
        let title = words::folded(&format!("{file} {section}"));
        let text = words::folded(&text);
        for table in TEXT_TABLES {
            let sql = format!("INSERT INTO {table} (rowid, title, text) VALUES (?1, ?2, ?3)");
            index.execute(&sql, (id, &title, &text))?;
        }
    }
    let row = (file, version, why_left_out, doubt);
    index.execute("INSERT INTO standin_files_2 VALUES (?1, ?2, ?3, ?4)", row).map(drop)
}

/// What Word and Windows leave beside documents.
fn is_litter(path: &str) -> bool {
    let name = file_name(path);
    name.starts_with("~$") || ["Thumbs.db", "desktop.ini"].contains(&name)
}

impl Index {
    pub fn new(folder: Folder, encoding: Option<&'static Encoding>, file: Option<PathBuf>) -> Self {
        let left_out = LeftOut::default();
        Self { folder, encoding, file, connection: None, fresh_until: Instant::now(), left_out }
    }

    fn unusable(&self, error: ApiError) -> ApiError {
        let advice = |file: &PathBuf| {
            ApiError::new("failed", "the index cannot be opened")
                .with_cause(format!("delete {}, and it is built again", file.display()))
        };
        self.file.as_ref().map_or(error, advice)
    }

    fn refresh(&mut self, connection: &mut Connection) -> Result<(), ApiError> {
        let start = Instant::now();
        self.left_out = LeftOut::default();
        let files = self.folder.walk("", &mut self.left_out)?;
        let look = start.elapsed();
        let mut index = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let mut stored = Instant::now();
        let mut known: HashMap<String, String> = index
            .prepare("SELECT file, version FROM standin_files_2")?
            .query_map([], |row| row.try_into())?
            .collect::<Result<_, _>>()?;
        for Listed { path, target, facts } in files.into_iter().filter(|it| !is_litter(&it.path)) {
            let format = match Format::of(&path) {
                Ok(format) => format,
                Err(why) => {
                    self.left_out.add(&path, why);
                    continue;
                }
            };
            let encoding = self.encoding.map_or("", Encoding::name);
            let version = format!("{} {} {encoding}", facts.bytes, facts.modified);
            if known.remove(&path).as_ref() == Some(&version) {
                continue;
            }
            forget(&index, &path)?;
            match self.folder.read(target.as_ref().unwrap_or(&path), format.max_bytes()) {
                Ok(bytes) => {
                    add(&index, &path, &version, format.read(&path, bytes, self.encoding))?
                }
                // It is tried again, since its permissions can change when its time does not.
                Err(error) => self.left_out.add(&path, error.message()),
            }
            if stored.elapsed() > STORE_EVERY {
                index.commit()?;
                index = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
                stored = Instant::now();
            }
        }
        known.keys().try_for_each(|gone| forget(&index, gone))?;
        index.commit()?;
        self.fresh_until =
            Instant::now() + if look.as_millis() < 50 { Duration::ZERO } else { look * REST };
        Ok(())
    }

    fn warn(&self, connection: &Connection, context: &CallContext) -> rusqlite::Result<()> {
        let sql = "SELECT file, why_left_out, doubt FROM standin_files_2
            WHERE why_left_out NOT NULL OR doubt NOT NULL ORDER BY file";
        let files: Vec<(String, Option<String>, Option<String>)> = connection
            .prepare(sql)?
            .query_map([], |row| row.try_into())?
            .collect::<Result<_, _>>()?;
        let mut left_out = self.left_out.clone();
        for (file, why, _) in &files {
            why.iter().for_each(|why| left_out.add(file, why));
        }
        left_out.warnings().into_iter().for_each(|it| context.warn(it));
        warn_of_some(files.into_iter().filter_map(|(_, _, doubt)| doubt).collect(), context);
        Ok(())
    }

    pub fn search(
        &mut self,
        query: &str,
        limit: u16,
        context: &CallContext,
    ) -> Result<Vec<Passage>, ApiError> {
        let mut connection = match self.connection.take() {
            Some(connection) => connection,
            None => connect(self.file.as_deref()).map_err(|error| self.unusable(error))?,
        };
        if Instant::now() >= self.fresh_until {
            self.refresh(&mut connection)?;
        }
        self.warn(&connection, context)?;
        let passage = |row: &rusqlite::Row| {
            Ok(Passage { file: row.get(0)?, section: row.get(1)?, text: row.get(2)? })
        };
        let mut search = self.connection.insert(connection).prepare(SEARCH)?;
        let found = search.query_map((words::whole(query), words::parts(query), limit), passage)?;
        Ok(found.collect::<Result<_, _>>()?)
    }
}

/// A run shows only so many warnings, and the rest must not go without a word.
fn warn_of_some(mut doubts: Vec<String>, context: &CallContext) {
    const SHOWN: usize = 8;
    if let more @ 1.. = doubts.len().saturating_sub(SHOWN) {
        doubts.truncate(SHOWN);
        doubts
            .push(format!("{more} more documents have pages that are left out, or are not UTF-8"));
    }
    doubts.into_iter().for_each(|doubt| context.warn(doubt));
}
