//! A table's primary and foreign keys.

use indexmap::IndexMap;
use rusqlite::Connection;

use crate::schema::Field;

/// Each foreign key's column, table and column there. One that names no column means the primary key.
/// Names are given as their own tables spell them, since a declaration may use another case.
const FOREIGN: &str = "
    SELECT k.\"from\", t.name, c.name FROM pragma_foreign_key_list(?) k
    JOIN sqlite_master t ON t.type = 'table' AND t.name = k.\"table\" COLLATE NOCASE
    JOIN pragma_table_info(t.name) c
        ON c.name = k.\"to\" COLLATE NOCASE OR k.\"to\" IS NULL AND c.pk = k.seq + 1";

/// A foreign key names its table as the database does, until the tables have their methods.
pub(super) fn declare(
    connection: &Connection,
    table: &str,
    fields: &mut IndexMap<String, Field>,
) -> rusqlite::Result<()> {
    let mut primary = connection.prepare("SELECT name FROM pragma_table_info(?) WHERE pk")?;
    for column in primary.query_map([table], |row| row.get::<_, String>(0))? {
        if let Some(field) = fields.get_mut(&column?) {
            field.schema.set_primary_key();
        }
    }
    let mut foreign = connection.prepare(FOREIGN)?;
    for key in foreign.query_map([table], |row| <(String, String, String)>::try_from(row))? {
        let (column, other_table, other_column) = key?;
        if let Some(field) = fields.get_mut(&column) {
            field.schema.set_references(&other_table, &other_column);
        }
    }
    Ok(())
}
