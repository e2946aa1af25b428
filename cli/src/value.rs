//! A script's value as text, JSON or CSV.

use std::collections::HashSet;

use clap::ValueEnum;
use console::{Alignment, measure_text_width, pad_str};
use serde_json::Value;

use crate::output::printable;

/// A longer cell pushes its own row to the right, and not the whole column.
const MAX_PADDING: usize = 60;

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum Format {
    /// Text as it is, a list of rows as a table, and the rest as JSON
    #[default]
    Text,
    /// JSON
    Json,
    /// A row for each element of a list, or each entry of an object
    Csv,
}

pub fn show(value: &Value, format: Format) -> String {
    match (format, value) {
        (Format::Csv, _) => csv(&Grid::of(value)),
        (Format::Text, Value::String(text)) => text.clone(),
        (Format::Text, Value::Array(rows)) if are_records(rows.iter()) => table(&Grid::of(value)),
        _ => format!("{value:#}"),
    }
}

fn are_records<'a>(mut values: impl ExactSizeIterator<Item = &'a Value>) -> bool {
    values.len() > 0 && values.all(|value| value.as_object().is_some_and(|it| !it.is_empty()))
}

struct Grid {
    header: Vec<Value>,
    rows: Vec<Vec<Value>>,
}

impl Grid {
    fn of(value: &Value) -> Self {
        let single = |name: &str, rows| Self { header: vec![name.into()], rows };
        match value {
            Value::Array(rows) if are_records(rows.iter()) => Self::of_records(rows.iter()),
            Value::Array(rows) if rows.iter().all(Value::is_array) => Self {
                header: Vec::new(),
                rows: rows.iter().filter_map(Value::as_array).cloned().collect(),
            },
            Value::Array(items) => {
                single("value", items.iter().map(|it| vec![it.clone()]).collect())
            }
            Value::Object(entries) => {
                let mut grid = match are_records(entries.values()) {
                    true => Self::of_records(entries.values()),
                    false => single("value", entries.values().map(|it| vec![it.clone()]).collect()),
                };
                grid.header.insert(0, "key".into());
                let rows = grid.rows.iter_mut().zip(entries.keys());
                rows.for_each(|(row, key)| row.insert(0, key.as_str().into()));
                grid
            }
            other => single("value", vec![vec![other.clone()]]),
        }
    }

    fn of_records<'a>(records: impl Iterator<Item = &'a Value> + Clone) -> Self {
        let mut seen = HashSet::new();
        let keys = records.clone().filter_map(Value::as_object).flat_map(|record| record.keys());
        let names: Vec<&String> = keys.filter(|name| seen.insert(*name)).collect();
        Self {
            rows: records
                .map(|record| names.iter().map(|name| record[name].clone()).collect())
                .collect(),
            header: names.into_iter().map(|name| name.as_str().into()).collect(),
        }
    }

    fn lines(&self) -> impl Iterator<Item = &Vec<Value>> {
        Some(&self.header).filter(|header| !header.is_empty()).into_iter().chain(&self.rows)
    }
}

fn plain(cell: &Value) -> String {
    match cell {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

fn table(grid: &Grid) -> String {
    let one_line = |cell| printable(&plain(cell)).replace('\n', "\\n").replace('\t', "\\t");
    let mut lines: Vec<Vec<String>> =
        grid.lines().map(|row| row.iter().map(one_line).collect()).collect();
    let layout = |column: usize| {
        let widths = lines.iter().map(|line| measure_text_width(&line[column]).min(MAX_PADDING));
        let numeric = grid.rows.iter().all(|row| row[column].is_number() || row[column].is_null());
        (widths.max().unwrap_or(0), if numeric { Alignment::Right } else { Alignment::Left })
    };
    let columns: Vec<_> = (0..grid.header.len()).map(layout).collect();
    lines.insert(1, columns.iter().map(|(width, _)| "-".repeat(*width)).collect());
    let line = |cells: &Vec<String>| {
        let padded =
            cells.iter().zip(&columns).map(|(it, (width, side))| pad_str(it, *width, *side, None));
        padded.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    lines.iter().map(line).collect::<Vec<_>>().join("\n")
}

fn csv(grid: &Grid) -> String {
    // A spreadsheet would run text that starts like a formula.
    let inert = |cell: &Value| match cell.as_str() {
        Some(text)
            if text.trim_start_matches(' ').starts_with(['=', '+', '-', '@', '\t', '\r']) =>
        {
            format!("'{text}")
        }
        _ => plain(cell),
    };
    let mut writer = csv::WriterBuilder::new().flexible(true).from_writer(Vec::new());
    grid.lines().for_each(|row| _ = writer.write_record(row.iter().map(inert)));
    String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into_owned()
}
