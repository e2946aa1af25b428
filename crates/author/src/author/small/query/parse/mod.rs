//! Reads a query in a part of SQLite's dialect.
//!
//! The same parser judges each unfinished query as it is written. So a model can write only
//! what parses, names what exists, and compares like with like.

mod column;
mod condition;
mod cursor;
mod select;
mod sources;
mod value;

pub(super) use cursor::Stop;
use cursor::{Cursor, Parsed, require};

use super::tables::Tables;
use super::tree::{Output, Query, Source};

/// Queries inside queries. Each level doubles the parser's work.
const MAX_QUERY_DEPTH: usize = 4;
/// Brackets, calls and operators inside each other.
const MAX_DEPTH: usize = 40;
const MAX_BYTES: usize = 1000;

const KEYWORDS: &str = "ALL AND AS ASC BETWEEN BY CASE CAST CROSS DESC DISTINCT ELSE END EXCEPT \
    EXISTS FALSE FROM FULL GROUP HAVING IN INNER INTERSECT IS JOIN LEFT LIKE LIMIT NOT NULL OFFSET \
    ON OR ORDER OUTER OVER RIGHT SELECT THEN TRUE UNION USING WHEN WHERE WITH";

pub(super) fn is_keyword(word: &str) -> bool {
    KEYWORDS.split(' ').any(|it| it == word)
}

/// What can be named in one `SELECT`.
#[derive(Default)]
struct Scope {
    sources: Vec<Source>,
    /// Until `FROM` has been read, a column of any table will do.
    is_open: bool,
    /// The tables and columns that were named while it was open.
    awaited: Vec<(String, String)>,
    /// Whether it named a column that only an inner query can have.
    awaits_a_query: bool,
    /// Its results, once they can be named.
    outputs: Vec<Output>,
    allows_aggregates: bool,
    /// In a call or a bracket, a column wins over a result of the same name.
    is_in_brackets: bool,
    is_correlated: bool,
}

struct Parser<'t> {
    cursor: Cursor<'t>,
    tables: &'t Tables,
    /// The innermost is last. It is never empty while an expression is read.
    scopes: Vec<Scope>,
    depth: usize,
    /// How many `IN`, `LIKE` and `BETWEEN` have been read.
    copying_tests: usize,
}

/// A query that ends with a semicolon.
pub(super) fn query(text: &str, tables: &Tables) -> Parsed<Query> {
    require(text.len() <= MAX_BYTES)?;
    let mut parser =
        Parser { cursor: Cursor(text), tables, scopes: Vec::new(), depth: 0, copying_tests: 0 };
    let query = parser.query(None)?;
    parser.cursor.expect(";")?;
    require(parser.cursor.0.trim().is_empty())?;
    Ok(query)
}

impl Parser<'_> {
    fn scope(&mut self) -> &mut Scope {
        self.scopes.last_mut().expect("an expression is read inside a SELECT")
    }

    fn is_in_open_scope(&self) -> bool {
        self.scopes.iter().any(|it| it.is_open)
    }

    /// One or more things with commas between.
    fn several<T>(&mut self, mut one: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut all = vec![one(self)?];
        while self.cursor.take(",")? {
            all.push(one(self)?);
        }
        Ok(all)
    }

    fn deeper<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.depth += 1;
        require(self.depth <= MAX_DEPTH)?;
        let result = read(self);
        self.depth -= 1;
        result
    }
}
