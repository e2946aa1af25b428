//! A script's value as text, JSON, CSV, a workbook or a chart.

mod calls;
mod csv;
mod save;
mod table;

use clap::ValueEnum;
use serde_json::Value;
use standin::report::{Grid, are_records, csv_text, denoised, flattened, sections};

pub use calls::show_calls;
pub use save::{Destination, Saving};

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum Format {
    /// Text as it is, a list of rows as a table, and the rest as JSON. On a terminal, an object of tables is tables too
    #[default]
    Text,
    /// JSON
    Json,
    /// A row for each element of a list, or each entry of an object
    Csv,
    /// As `text` on a terminal, with nothing shortened
    Table,
}

/// A script's value, for standard output. Programs read what is piped, so that is never laid out anew.
pub fn show(value: &Value, format: Format) -> String {
    if format == Format::Json {
        return format!("{value:#}");
    }
    let value = &denoised(value);
    let screen = console::Term::stdout().size_checked().filter(|_| format == Format::Text);
    let lay_out = |grid: &Grid| match screen {
        Some((_, width)) => table::fitted(grid, width.into()),
        None => table::whole(grid),
    };
    let is_for_people = screen.is_some() || format == Format::Table;
    match value {
        _ if format == Format::Csv => csv_text(&Grid::of(value)),
        Value::String(text) => text.clone(),
        Value::Array(rows) if are_records(rows.iter()) && is_for_people => {
            lay_out(&Grid::of(&flattened(value)))
        }
        Value::Array(rows) if are_records(rows.iter()) => lay_out(&Grid::of(value)),
        _ => match sections(value).filter(|_| is_for_people) {
            Some(sections) => {
                let section = |(name, grid): &(Option<String>, Grid)| {
                    let rows = if grid.rows.is_empty() { "(none)".into() } else { lay_out(grid) };
                    name.as_ref().map_or(rows.clone(), |name| format!("{name}:\n{rows}"))
                };
                sections.iter().map(section).collect::<Vec<_>>().join("\n\n")
            }
            None => format!("{value:#}"),
        },
    }
}

/// A spec or a text, exactly.
pub fn show_document(content: &Value) -> String {
    content.as_str().map_or_else(|| format!("{content:#}"), str::to_owned)
}
