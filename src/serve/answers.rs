//! An answer for the page. The server keeps it, and hands out a page of rows, a chart or a file at a time.

use std::cmp::Ordering;
use std::collections::HashSet;
use std::sync::Arc;

use serde_json::{Value, json};

use super::api::ok;
use super::bodies::{Charting, Downloading, FileKind, Paging};
use super::request::RequestContext;
use super::{blocking, config, new_id};
use crate::report::{
    self, Chart, CsvStyle, Grid, Part, PartKind, is_decimal, names_an_identifier, plain,
    written_number,
};
use crate::{Error, Reason, Result};

const PAGE_ROWS: usize = 25;
/// A column with more decimals is shown rounded. A cell's tip and the files have every digit.
const MAX_DECIMALS: usize = 6;

fn number_in(cell: &Value) -> Option<f64> {
    cell.as_f64().or_else(|| Some(written_number(cell.as_str()?)?.1))
}

/// How the numbers of a column are written, so that they line up.
fn column_json(grid: &Grid, index: usize) -> Value {
    let name = plain(&grid.header[index]);
    let cells = || grid.rows.iter().map(|row| &row[index]).filter(|it| !it.is_null());
    if cells().next().is_none() || !cells().all(|it| number_in(it).is_some()) {
        return json!({ "name": name, "is_number": false });
    }
    if cells().filter_map(Value::as_str).any(|it| !is_decimal(it)) {
        return json!({ "name": name, "is_number": true, "is_written": true });
    }
    let decimals = |cell: &Value| {
        let digits = cell.as_f64().map_or_else(|| plain(cell), |it| it.to_string());
        digits.split_once('.').map_or(0, |(_, fraction)| fraction.len())
    };
    let most = cells().map(decimals).max().unwrap_or(0);
    // Money is written 2,328.60, and never 2,328.6.
    let most = if most == 1 && report::names_money(&name) { 2 } else { most };
    let is_year = |cell: &Value| number_in(cell).is_some_and(|it| (1900.0..=2100.0).contains(&it));
    // A first column with another number in each row, all about as long, is most likely their ids.
    let names_rows = || {
        let digits: HashSet<String> = cells().map(plain).collect();
        let lengths: HashSet<usize> = digits.iter().map(String::len).collect();
        digits.len() == grid.rows.len()
            && digits.len() > 4
            && lengths.len() <= 2
            && !report::names_money(&name)
    };
    // Whole numbers in text were kept from being numbers for a reason.
    let is_label = most == 0
        && (names_an_identifier(&name)
            || index == 0 && grid.header.len() > 1 && names_rows()
            || cells().all(|it| is_year(it) || it.is_string()));
    json!({ "name": name, "is_number": true, "is_label": is_label, "decimals": (most <= MAX_DECIMALS).then_some(most) })
}

/// A part with its first rows.
pub(super) fn describe(part: &Part) -> Value {
    let grid = &part.grid;
    json!({
        "title": part.title,
        "kind": part.kind,
        "columns": (0..grid.header.len()).map(|index| column_json(grid, index)).collect::<Value>(),
        "count": grid.rows.len(),
        "page_size": PAGE_ROWS,
        "rows": grid.rows[..grid.rows.len().min(PAGE_ROWS)],
        "can_chart": part.kind == PartKind::Table && Chart::is_possible(grid),
        "leads_with_chart": part.leads_with_a_chart(),
    })
}

fn bytes_in(parts: &[Part]) -> usize {
    let cells = parts.iter().flat_map(|part| part.grid.lines()).flatten();
    cells.map(|cell| size_of::<Value>() + cell.as_str().map_or(0, str::len)).sum()
}

/// Numbers come before text, and empty cells last either way.
fn sort(rows: &mut Vec<&Vec<Value>>, column: usize, descending: bool) {
    let key = |row: &Vec<Value>| {
        let cell = row.get(column).filter(|it| !it.is_null())?;
        let number = number_in(cell);
        Some((number, if number.is_some() { String::new() } else { plain(cell).to_lowercase() }))
    };
    let mut keyed: Vec<_> = rows.iter().map(|row| (key(row), *row)).collect();
    keyed.sort_by(|(one, _), (other, _)| {
        let (Some(one), Some(other)) = (one, other) else {
            return one.is_none().cmp(&other.is_none());
        };
        let order = match (one.0, other.0) {
            (Some(one), Some(other)) => one.total_cmp(&other),
            (Some(_), None) => Ordering::Less,
            (None, Some(_)) => Ordering::Greater,
            (None, None) => one.1.cmp(&other.1),
        };
        if descending { order.reverse() } else { order }
    });
    *rows = keyed.into_iter().map(|(_, row)| row).collect();
}

fn page_of(grid: &Grid, paging: &Paging) -> Value {
    let search = paging.search.to_lowercase();
    let words: Vec<&str> = search.split_whitespace().collect();
    let has_all = |row: &&Vec<Value>| {
        let text = row.iter().map(plain).collect::<Vec<_>>().join("\n").to_lowercase();
        // A number is shown with commas between its thousands, and may be typed so.
        words.iter().all(|word| {
            text.contains(word)
                || is_decimal(&word.replace(',', "")) && text.contains(&word.replace(',', ""))
        })
    };
    let mut rows: Vec<&Vec<Value>> =
        grid.rows.iter().filter(|row| words.is_empty() || has_all(row)).collect();
    if let Some(column) = paging.sort {
        sort(&mut rows, column, paging.descending);
    }
    let page: Vec<_> = rows.iter().skip(paging.offset).take(PAGE_ROWS).collect();
    json!({ "count": rows.len(), "rows": page })
}

fn part_at(parts: &[Part], index: usize) -> Result<&Part> {
    parts
        .get(index)
        .ok_or_else(|| config(format!("the answer has {} part(s), counted from 0", parts.len())))
}

/// Named values read better down a sheet than across it.
fn sheet_of(part: &Part) -> (Option<String>, Grid) {
    let Part { title, grid, .. } = part.clone();
    if part.kind != PartKind::Facts {
        return (title, grid);
    }
    let pairs = grid.header.into_iter().zip(grid.rows.into_iter().flatten());
    let rows = pairs.map(|(name, value)| vec![name, value]).collect();
    (title, Grid { header: vec!["key".into(), "value".into()], rows })
}

impl RequestContext {
    /// Keeps a value, and gives its id with the start of each of its parts.
    pub async fn keep_answer(&self, id: Option<String>, value: Value) -> Result<Value> {
        let context = self.clone();
        let id = id.unwrap_or_else(new_id);
        blocking(move || {
            let parts = Part::all_of(&value);
            let described =
                json!({ "id": id, "parts": parts.iter().map(describe).collect::<Value>() });
            let bytes = bytes_in(&parts);
            context.state.answers.put(&context.owner, &id, parts, bytes);
            Ok(described)
        })
        .await
    }

    fn answer(&self, id: &str) -> Result<Arc<Vec<Part>>> {
        let gone = || {
            Error::because(
                Reason::NotFound,
                "this answer is no longer in memory; run its script again",
            )
        };
        self.state.answers.get(&self.owner, id).ok_or_else(gone)
    }

    pub async fn rows(&self, id: &str, paging: Paging) -> Result<Value> {
        let parts = self.answer(id)?;
        blocking(move || ok(page_of(&part_at(&parts, paging.part)?.grid, &paging))).await
    }

    pub async fn chart(&self, id: &str, Charting { part, options }: Charting) -> Result<Value> {
        let parts = self.answer(id)?;
        blocking(move || ok(json!({ "chart": Chart::of(&part_at(&parts, part)?.grid, &options)? })))
            .await
    }

    /// Its media type and its bytes.
    pub async fn file(&self, id: &str, wanted: Downloading) -> Result<(&'static str, Vec<u8>)> {
        let parts = self.answer(id)?;
        blocking(move || {
            let sheets = match wanted.part {
                Some(index) => vec![sheet_of(part_at(&parts, index)?)],
                None => parts.iter().map(sheet_of).collect(),
            };
            let style = if wanted.decimal_comma { CsvStyle::Semicolon } else { CsvStyle::Comma };
            Ok(match wanted.kind {
                FileKind::Csv => ("text/csv; charset=utf-8", report::csv_file(&sheets, style)),
                FileKind::Xlsx => (
                    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
                    report::workbook(&sheets)
                        .map_err(|why| config(format!("{why}; take it as CSV")))?,
                ),
            })
        })
        .await
    }
}
