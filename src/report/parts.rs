//! Takes a value apart into what a person expects to see: figures, text and tables.

use std::collections::HashSet;

use serde::Serialize;
use serde_json::{Map, Value};

use super::cells::{is_decimal, leading_number, readable};
use super::grid::{are_records, denoised, flattened};
use super::{Chart, Grid};

/// An object with more numbers and nothing else is keyed by data, such as a total for each region.
const MAX_FIGURES: usize = 4;
/// An object with more values, or more tables, is one table.
const MAX_ENTRIES: usize = 12;
/// Objects inside so many others are not taken apart.
const MAX_DEPTH: usize = 3;

/// How a [`Part`] is best shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum PartKind {
    /// The script returned no value.
    Nothing,
    /// A list that is empty.
    NoRows,
    /// One number, or yes or no.
    Figure,
    /// One text.
    Text,
    /// A few values, each with its name: a grid of one row.
    Facts,
    /// Rows.
    Table,
}

/// One thing in an answer. No cell of its grid is a list or an object.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Part {
    /// The field that it came from.
    pub title: Option<String>,
    /// How it is best shown.
    pub kind: PartKind,
    /// Its values.
    pub grid: Grid,
}

impl Part {
    /// The parts of a value, in its order, and without the noise of binary arithmetic. There is at least one.
    pub fn all_of(value: &Value) -> Vec<Self> {
        // Models often return `JSON.stringify(rows)`.
        let json = value.as_str().filter(|it| it.starts_with(['[', '{']));
        let parsed: Option<Value> = json.and_then(|it| serde_json::from_str(it).ok());
        let mut parts = Vec::new();
        add(&mut parts, None, &denoised(parsed.as_ref().unwrap_or(value)), 0);
        parts
    }

    /// Whether a chart of it says enough to be shown unasked.
    pub fn leads_with_a_chart(&self) -> bool {
        self.kind == PartKind::Table && Chart::is_worth_showing(&self.grid)
    }

    fn new(title: Option<&str>, kind: PartKind, mut grid: Grid) -> Self {
        let width = grid.lines().map(Vec::len).max().unwrap_or(0);
        let unnamed = grid.header.len() + 1..=width;
        grid.header.extend(unnamed.map(|number| format!("column {number}").into()));
        for row in &mut grid.rows {
            row.resize(width, Value::Null);
            for cell in row.iter_mut().filter(|it| !is_single(it)) {
                *cell = readable(cell).into();
            }
        }
        Self { title: title.map(Into::into), kind, grid }
    }
}

fn is_single(value: &Value) -> bool {
    !value.is_array() && !value.is_object()
}

fn is_number(value: &Value) -> bool {
    value.is_number() || value.as_str().is_some_and(is_decimal)
}

fn add(parts: &mut Vec<Part>, title: Option<&str>, value: &Value, depth: usize) {
    let (kind, grid) = match value {
        Value::Null => (PartKind::Nothing, Grid::of(value)),
        Value::String(text) if !is_decimal(text) => (PartKind::Text, Grid::of(value)),
        Value::Array(rows) if rows.is_empty() => (PartKind::NoRows, Grid::of(value)),
        Value::Object(fields) if fields.is_empty() => (PartKind::NoRows, Grid::of(value)),
        Value::Array(rows) => (PartKind::Table, grid_of_list(rows)),
        Value::Object(fields) => match grid_by_key(fields, depth) {
            Some(grid) => (PartKind::Table, grid),
            None => return add_fields(parts, title, fields, depth),
        },
        _ => (PartKind::Figure, Grid::of(value)),
    };
    parts.push(Part::new(title, kind, grid));
}

/// The single values together, and then each of the others.
fn add_fields(
    parts: &mut Vec<Part>,
    title: Option<&str>,
    fields: &Map<String, Value>,
    depth: usize,
) {
    let side_by_side = grid_of_columns(fields);
    let singles = fields.iter().filter(|(_, value)| is_single(value));
    let (header, row): (Vec<Value>, Vec<Value>) =
        singles.map(|(name, value)| (name.as_str().into(), value.clone())).unzip();
    if !row.is_empty() {
        parts.push(Part::new(title, PartKind::Facts, Grid { header, rows: vec![row] }));
    }
    let has_joined_lists = side_by_side.is_some();
    parts.extend(side_by_side.map(|grid| Part::new(title, PartKind::Table, grid)));
    for (name, value) in fields.iter().filter(|(_, value)| !is_single(value) && !has_joined_lists) {
        let path = title.map_or(name.clone(), |title| format!("{title} › {name}"));
        add(parts, Some(&path), value, depth + 1);
    }
}

/// Lists of one length, such as `{ labels, values }`, of which all but the first have numbers.
fn grid_of_columns(fields: &Map<String, Value>) -> Option<Grid> {
    let nested = fields.iter().filter(|(_, value)| !is_single(value));
    let lists: Vec<(&String, &Vec<Value>)> =
        nested.map(|(name, it)| Some((name, it.as_array()?))).collect::<Option<_>>()?;
    let [(_, first), others @ ..] = &lists[..] else { return None };
    let fits = |(_, list): &(_, &Vec<Value>)| {
        list.len() == first.len() && list.iter().all(|it| is_number(it) || it.is_null())
    };
    let row = |index: usize| lists.iter().map(|(_, list)| list[index].clone()).collect();
    (first.len() > 1
        && first.iter().all(is_single)
        && !others.is_empty()
        && others.iter().all(fits))
    .then(|| Grid {
        header: lists.iter().map(|(name, _)| name.as_str().into()).collect(),
        rows: (0..first.len()).map(row).collect(),
    })
}

fn grid_of_list(rows: &[Value]) -> Grid {
    // A lookup that found nothing leaves a null among the records.
    if are_records(rows.iter().filter(|it| !it.is_null()).collect::<Vec<_>>().into_iter()) {
        let records: Value = rows.iter().filter(|it| !it.is_null()).cloned().collect();
        let mut grid = Grid::of(&flattened(&records));
        let mut filled = std::mem::take(&mut grid.rows).into_iter();
        let next = |row: &Value| if row.is_null() { Some(Vec::new()) } else { filled.next() };
        grid.rows = rows.iter().filter_map(next).collect();
        return without_stubs(grid);
    }
    if let Some(entries) = entries_of(rows) {
        return keyed(entries.into_iter());
    }
    let mut grid = Grid::of(&rows.into());
    if let [first, second, ..] = &grid.rows[..]
        && grid.header.is_empty()
        && first.iter().all(|it| it.is_string() && !is_number(it))
        && second.iter().any(Value::is_number)
    {
        grid.header = grid.rows.remove(0);
    }
    grid
}

/// Where `customer` is null in some rows, `customer.name` and the like say all that there is.
fn without_stubs(mut grid: Grid) -> Grid {
    for column in (0..grid.header.len()).rev() {
        let start = format!("{}.", grid.header[column].as_str().unwrap_or_default());
        let is_spread =
            grid.header.iter().filter_map(Value::as_str).any(|it| it.starts_with(&start));
        if is_spread && grid.rows.iter().all(|row| row.get(column).is_none_or(Value::is_null)) {
            grid.header.remove(column);
            grid.rows
                .iter_mut()
                .filter(|row| row.len() > column)
                .for_each(|row| _ = row.remove(column));
        }
    }
    grid
}

/// What `Object.entries` gives: pairs of a key and a value.
fn entries_of(rows: &[Value]) -> Option<Vec<(&Value, &Value)>> {
    let pairs = rows.iter().map(|row| match row.as_array()?.as_slice() {
        [key, value] if is_single(key) => Some((key, value)),
        _ => None,
    });
    let pairs: Vec<_> = pairs.collect::<Option<_>>()?;
    let has_header = pairs[0].1.is_string() && pairs.get(1).is_some_and(|it| it.1.is_number());
    (!has_header).then_some(pairs)
}

/// A row for each record under a key, or else for the key's value.
fn keyed<'v>(entries: impl Iterator<Item = (impl std::borrow::Borrow<Value>, &'v Value)>) -> Grid {
    let mut keys = Vec::new();
    let mut records = Vec::new();
    for (key, value) in entries {
        let own = match value {
            Value::Array(rows) if are_records(rows.iter()) => rows.clone(),
            Value::Object(fields) if !fields.is_empty() => vec![value.clone()],
            _ if *value == Value::Array(Vec::new()) || value.is_object() => vec![Value::Null],
            _ => vec![serde_json::json!({ "value": value })],
        };
        keys.extend(std::iter::repeat_n(key.borrow().clone(), own.len()));
        records.extend(own);
    }
    let mut grid = grid_of_list(&records);
    let is_taken = grid.header.iter().any(|it| it == "key");
    grid.header.insert(0, if is_taken { "(key)" } else { "key" }.into());
    grid.rows.iter_mut().zip(keys).for_each(|(row, key)| row.insert(0, key));
    grid
}

/// The table of an object whose keys are data. None if they are the names of different things.
fn grid_by_key(fields: &Map<String, Value>, depth: usize) -> Option<Grid> {
    let values = || fields.values();
    let are_periods = fields.keys().all(|key| key.starts_with(|c: char| c.is_ascii_digit()));
    // A script's author names fields as variables are named, and data seldom is.
    let are_labels = fields.keys().all(|key| !key.starts_with(|c: char| c.is_ascii_lowercase()));
    let nested = values().filter(|it| !is_single(it)).count();
    let is_table = if nested == 0 {
        let are_numbers = values().all(|it| is_number(it) || it.is_null());
        fields.len() > MAX_ENTRIES
            || are_numbers && (fields.len() > MAX_FIGURES || fields.len() > 1 && are_labels)
    } else {
        nested > MAX_ENTRIES
            || depth >= MAX_DEPTH
            || are_labels && fields.len() > 1 && are_alike_tables(fields)
            || are_records(values()) && fields.len() > 1 && (are_periods || are_alike(fields))
    };
    if !is_table {
        return None;
    }
    let mut entries: Vec<(&String, &Value)> = fields.iter().collect();
    // JavaScript puts whole numbers first and the rest as they came, so their order says nothing unless it is a ranking.
    let is_ranking =
        values().all(Value::is_number) && values().map(Value::as_f64).is_sorted_by(|a, b| a >= b);
    if !is_ranking
        && fields.keys().all(|key| {
            leading_number(key).is_some() && !key.contains('/') && key.matches('.').count() < 2
        })
    {
        let start = |key: &str| leading_number(key).unwrap_or_default();
        entries.sort_by(|a, b| {
            start(a.0).total_cmp(&start(b.0)).then(a.0.len().cmp(&b.0.len())).then(a.0.cmp(b.0))
        });
    }
    Some(keyed(entries.into_iter().map(|(key, value)| (Value::from(key.as_str()), value))))
}

/// Whether each is a list of records, and all have the same columns.
fn are_alike_tables(lists: &Map<String, Value>) -> bool {
    let columns = |list: &Value| {
        let rows = list.as_array().filter(|it| are_records(it.iter()))?;
        Some(rows[0].as_object()?.keys().cloned().collect::<Vec<_>>())
    };
    let all: HashSet<_> = lists.values().map(columns).collect();
    all.len() == 1 && !all.contains(&None)
}

/// Whether objects fill most of one table, and have no tables of their own.
fn are_alike(objects: &Map<String, Value>) -> bool {
    let fields = || objects.values().filter_map(Value::as_object).flatten();
    let names: HashSet<&String> = fields().map(|(name, _)| name).collect();
    let has_table = |value: &Value| value.as_array().is_some_and(|it| are_records(it.iter()));
    fields().count() * 2 > names.len() * objects.len()
        && !fields().any(|(_, value)| has_table(value))
}
