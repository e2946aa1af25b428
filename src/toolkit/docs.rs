//! Full-text search of a folder of documents, with SQLite's FTS5.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use rusqlite::{Connection, TransactionBehavior};

use super::folder::{Folder, modified};
use super::{Toolkit, blocking, html, warn_of};
use crate::sections;
use crate::{ApiError, CallContext, Live, Result};

/// The index is only a cache, so another layout takes other names.
const SCHEMA: &str = "
    PRAGMA secure_delete = ON;
    CREATE TABLE IF NOT EXISTS standin_files_1 (file TEXT PRIMARY KEY, version TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS standin_passages_1 (id INTEGER PRIMARY KEY, file TEXT NOT NULL, section TEXT NOT NULL, text TEXT NOT NULL);
    CREATE INDEX IF NOT EXISTS standin_passages_1_file ON standin_passages_1 (file);
    CREATE VIRTUAL TABLE IF NOT EXISTS standin_words_1
        USING fts5(title, text, content = '', contentless_delete = 1, tokenize = 'porter unicode61 remove_diacritics 2');";
const SEARCH: &str = "SELECT file, section, standin_passages_1.text FROM standin_words_1 JOIN standin_passages_1 ON id = standin_words_1.rowid
    WHERE standin_words_1 MATCH ?1 ORDER BY bm25(standin_words_1, 3, 1), file, id LIMIT ?2";
const MAX_WORDS: usize = 64;
/// The folder is looked at again after this many times as long as the last look took.
const REST: u32 = 10;

/// `api.docs`: searches a folder of Markdown, text and HTML by section. The passages are real data.
#[derive(Clone, Debug)]
pub struct Docs {
    folder: PathBuf,
    index: Option<PathBuf>,
}

impl Docs {
    /// The `.md`, `.txt` and `.html` files below this folder, apart from hidden ones.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), index: None }
    }

    /// Keeps the index in this file, so that a later process reads only the files that have changed. **It holds their text.**
    pub fn index(self, file: impl Into<PathBuf>) -> Self {
        Self { index: Some(file.into()), ..self }
    }

    /// Opens the folder. Its files are read at the first search.
    pub fn open(self) -> Result<Toolkit> {
        let index = Index {
            folder: Folder::open(&self.folder)?,
            file: self.index,
            connection: None,
            fresh_until: Instant::now(),
            skipped: Vec::new(),
        };
        let identity = format!("the documents in {}", index.folder.path.display());
        Ok(Toolkit::new(
            "docs",
            Live::new(LibraryApi, Real(Arc::new(index.into()))).identity(&identity),
        ))
    }
}

#[standin::data]
struct Passage {
    file: String,
    /// The headings above it, such as `Returns > Deadlines`.
    section: String,
    text: String,
}

#[standin::api]
trait Library {
    /// The passages of the documents that fit some words, best first: 10, unless `limit` says otherwise.
    #[read]
    async fn search(
        &self,
        #[context] context: &CallContext,
        query: String,
        #[validate(range(min = 1, max = 1000))] limit: Option<u16>,
    ) -> Result<Vec<Passage>, ApiError>;
}

struct Real(Arc<Mutex<Index>>);

struct Index {
    folder: Folder,
    file: Option<PathBuf>,
    connection: Option<Connection>,
    fresh_until: Instant,
    skipped: Vec<String>,
}

/// Chinese and Japanese have no spaces, so each character counts as a word.
fn spaced(text: &str) -> String {
    let stands_alone = |c: char| matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}');
    text.chars()
        .flat_map(|c| {
            if stands_alone(c) { [Some(' '), Some(c), Some(' ')] } else { [Some(c), None, None] }
        })
        .flatten()
        .collect()
}

/// Each word is quoted, so nothing in a query is FTS5's syntax.
fn any_of(query: &str) -> String {
    let words = query
        .split(|c: char| c.is_whitespace() || c.is_control() || c == '"')
        .filter(|it| !it.is_empty());
    Vec::from_iter(
        words.take(MAX_WORDS).map(|word| format!("\"{}\"", spaced(word))).chain(["\"\"".into()]),
    )
    .join(" OR ")
}

fn connect(file: Option<&Path>) -> Result<Connection, ApiError> {
    file.filter(|it| !it.exists()).map(crate::text::private_file).transpose()?;
    let connection = file.map_or_else(Connection::open_in_memory, Connection::open)?;
    connection.busy_timeout(Duration::from_secs(30))?;
    connection.execute_batch(SCHEMA)?;
    Ok(connection)
}

fn forget(index: &Connection, file: &str) -> rusqlite::Result<usize> {
    index.execute("DELETE FROM standin_words_1 WHERE rowid IN (SELECT id FROM standin_passages_1 WHERE file = ?1)", [file])?;
    index.execute("DELETE FROM standin_passages_1 WHERE file = ?1", [file])?;
    index.execute("DELETE FROM standin_files_1 WHERE file = ?1", [file])
}

fn add(
    index: &Connection,
    file: &str,
    version: &str,
    passages: Vec<sections::Passage>,
) -> rusqlite::Result<()> {
    for sections::Passage { section, text } in passages {
        index.execute(
            "INSERT INTO standin_passages_1 VALUES (NULL, ?1, ?2, ?3)",
            (file, &section, text),
        )?;
        let words = (index.last_insert_rowid(), spaced(&format!("{file} {section}")), spaced(text));
        index.execute(
            "INSERT INTO standin_words_1 (rowid, title, text) VALUES (?1, ?2, ?3)",
            words,
        )?;
    }
    index.execute("INSERT INTO standin_files_1 VALUES (?1, ?2)", (file, version)).map(drop)
}

impl Index {
    fn unusable(&self, error: ApiError) -> ApiError {
        let advice = |file: &PathBuf| {
            ApiError::new("failed", "the index cannot be opened")
                .with_cause(format!("delete {}, and it is built again", file.display()))
        };
        self.file.as_ref().map_or(error, advice)
    }

    fn refresh(&mut self, connection: &mut Connection) -> Result<(), ApiError> {
        let start = Instant::now();
        self.skipped.clear();
        let files = self.folder.walk("", &mut self.skipped)?;
        let look = start.elapsed();
        let index = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let mut known: HashMap<String, String> = index
            .prepare("SELECT file, version FROM standin_files_1")?
            .query_map([], |row| row.try_into())?
            .collect::<Result<_, _>>()?;
        for (file, about) in files {
            let kind = file.rsplit('.').next().unwrap_or_default().to_lowercase();
            let version = format!("{} {}", about.len(), modified(&about));
            if !matches!(&*kind, "md" | "markdown" | "mdx" | "txt" | "html" | "htm")
                || known.remove(&file).as_ref() == Some(&version)
            {
                continue;
            }
            forget(&index, &file)?;
            let convert = |text: String| match kind.starts_with('h') {
                true => html::to_markdown(&text, None)
                    .map_err(|error| super::too_much(format!("{file:?}: {error}"))),
                false => Ok(text),
            };
            match self.folder.text(&file).and_then(convert) {
                Ok(text) if kind == "txt" => {
                    add(&index, &file, &version, sections::of_text("", &text))?
                }
                Ok(text) => add(&index, &file, &version, sections::of_markdown(&text))?,
                Err(error) => self.skipped.push(format!("a document: {}", error.message())),
            }
        }
        known.keys().try_for_each(|gone| forget(&index, gone).map(drop))?;
        index.commit()?;
        self.fresh_until =
            Instant::now() + if look.as_millis() < 50 { Duration::ZERO } else { look * REST };
        Ok(())
    }

    fn search(&mut self, query: &str, limit: u16) -> Result<Vec<Passage>, ApiError> {
        let mut connection = self.connection.take().map_or_else(
            || connect(self.file.as_deref()).map_err(|error| self.unusable(error)),
            Ok,
        )?;
        if Instant::now() >= self.fresh_until {
            self.refresh(&mut connection)?;
        }
        let passage = |row: &rusqlite::Row| {
            Ok(Passage { file: row.get(0)?, section: row.get(1)?, text: row.get(2)? })
        };
        Ok(self
            .connection
            .insert(connection)
            .prepare(SEARCH)?
            .query_map((any_of(query), limit), passage)?
            .collect::<Result<_, _>>()?)
    }
}

impl Library for Real {
    async fn search(
        &self,
        context: &CallContext,
        query: String,
        limit: Option<u16>,
    ) -> Result<Vec<Passage>, ApiError> {
        let index = self.0.clone();
        let (found, skipped) = blocking(move || {
            let mut index = index.lock().unwrap_or_else(PoisonError::into_inner);
            Ok((index.search(&query, limit.unwrap_or(10))?, index.skipped.clone()))
        })
        .await?;
        warn_of(skipped, context);
        Ok(found)
    }
}
