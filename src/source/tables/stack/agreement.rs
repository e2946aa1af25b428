//! What the files of a stack must agree on, so that a value means the same in each.

use std::collections::HashMap;

use indexmap::IndexMap;

use super::typed_columns;
use crate::schema::{Field, Kind, Schema};
use crate::source::Reading;
use crate::source::tables::table::{Spelling, Table, unanimous};

/// What one file is told of the others. Its own cells and its settings count for more.
#[derive(Default)]
pub(in crate::source::tables) struct Agreed {
    /// Rows that some file shows to be a header.
    pub headers: Vec<Vec<String>>,
    /// What the cells prove in the files of each delimiter. Another program may have written the rest.
    pub proven: HashMap<Option<u8>, Reading>,
    /// The fullest spelling that each column has.
    pub spellings: HashMap<String, Spelling>,
    /// Columns that are text in some of the files.
    pub text_columns: Vec<String>,
    /// Whether they are together too much to keep in memory.
    pub are_large: bool,
}

pub(super) fn headers(parts: &[Table]) -> Vec<Vec<String>> {
    let all = parts.iter().filter_map(|it| it.conventions.header.as_ref().ok());
    all.cloned().collect::<indexmap::IndexSet<_>>().into_iter().collect()
}

impl Agreed {
    /// Gives the columns that cannot be made to agree, each with a warning.
    pub(super) fn settle_columns(&mut self, parts: &[Table]) -> Vec<(String, String)> {
        let all = || parts.iter().map(|it| &it.conventions);
        for own in all() {
            let alike = || all().filter(|it| it.delimiter == own.delimiter).map(|it| &it.proven);
            self.proven.entry(own.delimiter).or_insert_with(|| Reading {
                decimal: unanimous(alike().filter_map(|it| it.decimal)),
                dates: unanimous(alike().filter_map(|it| it.dates)),
                ..Reading::default()
            });
            for (column, spelling) in &own.spellings {
                let fullest = self.spellings.entry(column.clone()).or_default();
                fullest.hour_digits = fullest.hour_digits.max(spelling.hour_digits);
                fullest.has_times = fullest.has_times.max(spelling.has_times);
            }
        }
        let clashes = differences(parts, |_, _, field| kind_of(&field.schema).map(str::to_owned));
        self.text_columns = clashes.keys().cloned().collect();
        warnings(clashes, "so its cells stay as they are written")
    }

    /// Whether a file must be read again, now that this is known.
    pub(super) fn would_change(&self, part: &Table) -> bool {
        let own = &part.conventions;
        let is_shorter = |(column, spelling): (&String, &Spelling)| {
            self.spellings.get(column).is_some_and(|fullest| spelling.is_shorter_than(fullest))
        };
        own.header.as_ref().is_err_and(|row| self.headers.contains(row))
            || own.has_doubts && self.proven.contains_key(&own.delimiter)
            || own.spellings.iter().any(is_shorter)
            || !self.text_columns.is_empty()
    }
}

/// The columns whose values are of one type and still cannot be compared, each with a warning.
pub(super) fn remaining_differences(parts: &[Table]) -> Vec<(String, String)> {
    let unit = |part: &Table, column: &str| part.conventions.spellings.get(column)?.unit.clone();
    let currencies = differences(parts, |part, column, _| {
        unit(part, column).filter(|it| it != "%").map(|it| format!("amounts in {it}"))
    });
    let percentages = differences(parts, |part, column, field| {
        let is_percentage = unit(part, column).is_some_and(|it| it == "%");
        let words = if is_percentage { "percentages" } else { "other numbers" };
        (kind_of(&field.schema) == Some("numbers")).then(|| words.into())
    });
    let dates = differences(parts, |_, _, field| {
        let words = match field.schema.members().iter().find_map(Schema::format)? {
            "date" => "days",
            "date-time" => "times with a zone",
            "partial-date-time" => "times with no zone",
            "sql-date-time" => "times with a space in them",
            _ => return None,
        };
        Some(words.into())
    });
    [
        warnings(currencies, "and its numbers do not say which"),
        warnings(percentages, "and only the percentages were divided by 100"),
        warnings(dates, "so it is text of more than one form"),
    ]
    .concat()
}

fn kind_of(schema: &Schema) -> Option<&'static str> {
    schema.members().iter().find_map(|member| match member.kind {
        Kind::Number | Kind::Integer => Some("numbers"),
        Kind::Boolean => Some("true and false"),
        Kind::String if member.format().is_some_and(|it| it.contains("date")) => Some("dates"),
        Kind::String => Some("text"),
        _ => None,
    })
}

/// The columns of which `describe` says one thing in one file and another in the next, each with both.
fn differences(
    parts: &[Table],
    describe: impl Fn(&Table, &str, &Field) -> Option<String>,
) -> IndexMap<String, String> {
    let mut first = HashMap::new();
    let mut found = IndexMap::new();
    for part in parts {
        for (column, field) in typed_columns(part) {
            let Some(own) = describe(part, column, field) else { continue };
            let (usual, origin) = first.entry(column).or_insert((own.clone(), &part.origin));
            if own != *usual {
                let both = format!("{usual} in {origin} and {own} in {}", part.origin);
                found.entry(column.clone()).or_insert(both);
            }
        }
    }
    found
}

fn warnings(differences: IndexMap<String, String>, outcome: &str) -> Vec<(String, String)> {
    let worded = |(column, both): (String, String)| {
        let warning = format!("column {column:?} has {both}, {outcome}");
        (column, warning)
    };
    differences.into_iter().map(worded).collect()
}
