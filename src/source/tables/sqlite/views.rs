//! The names of a view's columns. SQLite names one that has no alias after its expression, literals and all.

use std::collections::HashSet;

use rusqlite::Connection;

use crate::schema::names;
use crate::source::tables::sql::quoted;

/// The places where someone has chosen a name.
pub(super) struct Chosen {
    columns: HashSet<String>,
    /// Of all views, in lower case.
    definitions: String,
}

impl Chosen {
    pub fn read(connection: &Connection, tables: &[&str]) -> rusqlite::Result<Self> {
        let columns_of = |table: &&str| -> rusqlite::Result<Vec<String>> {
            let mut statement = connection.prepare("SELECT name FROM pragma_table_xinfo(?)")?;
            statement.query_map([table], |row| row.get(0))?.collect()
        };
        let columns = tables.iter().flat_map(columns_of).flatten().collect();
        let all =
            "SELECT coalesce(group_concat(sql, ';'), '') FROM sqlite_master WHERE type = 'view'";
        let definitions = connection.query_row(all, [], |row| {
            Ok(String::from_utf8_lossy(row.get_ref(0)?.as_bytes()?).to_lowercase())
        })?;
        Ok(Self { columns, definitions })
    }

    fn has(&self, name: &str) -> bool {
        // A repeated name is `id:1`.
        let repeated = name.rsplit_once(':').filter(|(_, count)| count.parse::<u32>().is_ok());
        let stem = repeated.map_or(name, |(stem, _)| stem);
        let is_word = !stem.starts_with(|c: char| c.is_ascii_digit())
            && stem.chars().all(|c| c.is_alphanumeric() || c == '_');
        let is_alias = |name: &str| {
            let spellings =
                [quoted(name), format!("[{name}]"), format!("`{name}`"), format!("as '{name}'")];
            // One view can quote another's expression to select it.
            name.matches('\'').count() < 2
                && spellings.iter().any(|it| self.definitions.contains(&it.to_lowercase()))
        };
        is_word || [name, stem].into_iter().any(|it| self.columns.contains(it) || is_alias(it))
    }

    /// What a view's columns are called in its type.
    pub fn names(&self, stored: &[&str]) -> Vec<String> {
        let taken = |name: &str| stored.iter().any(|it| it.eq_ignore_ascii_case(name));
        let shown = |(index, name): (usize, &&str)| match format!("column{}", index + 1) {
            _ if self.has(name) => (*name).to_owned(),
            numbered if taken(&numbered) => {
                names::unique(&format!("{numbered}_"), |name| name.ends_with('_') || taken(name))
            }
            numbered => numbered,
        };
        stored.iter().enumerate().map(shown).collect()
    }
}
