//! Calls as tables, for the person who approves them. Every argument is in a table, exactly as it is sent.

use bigdecimal::BigDecimal;
use heck::ToSnakeCase;
use indexmap::{IndexMap, IndexSet};
use serde::Serialize;
use serde_json::Value;

use super::cells::{is_decimal, mentions, names_an_identifier, names_money, readable, visible};
use super::grid::{are_records, denoised};
use crate::{ApiCall, Effect, Spec};

/// A longer text is a document, of which the start is shown first.
const MAX_SHORT: usize = 200;
const FIRST_LINES: usize = 5;
/// An object with more fields stays in one cell.
const MAX_SPREAD: usize = 40;
const PATHS: [&str; 5] = ["path", "file", "filename", "file_name", "file_path"];
const CONTENTS: [&str; 4] = ["text", "content", "contents", "data"];
/// A column with one of these words in its name says how much there is of something.
const QUANTITIES: &str = "quantity qty count units hours points weight";
/// The sum of a column with one of these means nothing.
const NO_SUMS: &str = "rate pct percent percentage ratio per unit at date time timestamp priority rank level score rating";
const CURRENCIES: &[&str] = &["currency", "currency_code", "ccy"];
const UNITS: &[&str] = &["unit"];

/// The calls of one method. **It holds real data**, which `Debug` leaves out.
#[derive(Clone, Serialize)]
#[non_exhaustive]
pub struct CallTable {
    /// The method's name.
    pub method: String,
    /// Where its calls go, such as `POST /pay`.
    pub route: Option<String>,
    /// Whether it only reads, and waits since it could send data away.
    pub only_reads: bool,
    /// How many calls there are.
    pub count: usize,
    /// The arguments, with a column for each field of an object.
    pub columns: Vec<String>,
    /// One for each call, or for each record of a list that a call passes.
    pub rows: Vec<CallRow>,
    /// The sums of the columns that hold amounts, if there are several rows.
    pub totals: Vec<Total>,
}

/// A row of a [`CallTable`].
#[derive(Clone, Serialize)]
#[non_exhaustive]
pub struct CallRow {
    /// The index of its call among all that were given.
    pub call: usize,
    /// One for each column; none where the call passes nothing.
    pub cells: Vec<Option<CallCell>>,
}

/// An argument, with any invisible character spelt out.
#[derive(Clone, Serialize)]
#[non_exhaustive]
pub struct CallCell {
    /// All of it.
    pub text: String,
    /// Whether it is a number.
    pub is_number: bool,
    /// For a file's content or another long text: its size, as in "2140 bytes, 31 lines".
    pub size: Option<String>,
    /// Its first lines, if that is not all of it.
    pub start: Option<String>,
}

/// The exact sum of a column.
#[derive(Clone, Serialize)]
#[non_exhaustive]
pub struct Total {
    /// The column's name.
    pub column: String,
    /// In decimal digits.
    pub sum: String,
    /// The currency or unit of the rows that it covers, if they name one.
    pub unit: Option<String>,
}

type Fields<'c> = IndexMap<String, &'c Value>;

struct Row<'c> {
    call: usize,
    fields: Fields<'c>,
}

impl CallTable {
    /// A table for each method, in the order of their first calls. `spec` has the names of the arguments.
    pub fn all_of(calls: &[ApiCall], spec: &Spec) -> Vec<Self> {
        let mut groups = IndexMap::<_, Vec<(usize, &ApiCall)>>::new();
        for (index, call) in calls.iter().enumerate() {
            groups.entry((&call.method, &call.route)).or_default().push((index, call));
        }
        groups.values().map(|group| Self::of(group, spec)).collect()
    }

    fn of(calls: &[(usize, &ApiCall)], spec: &Spec) -> Self {
        let first = calls[0].1;
        let method = spec.get(&first.method);
        let names: Vec<&String> = method.iter().flat_map(|it| it.params.fields.keys()).collect();
        let rows: Vec<Row> =
            calls.iter().flat_map(|(index, call)| rows_of(*index, call, &names)).collect();
        let columns: IndexSet<&String> = rows.iter().flat_map(|row| row.fields.keys()).collect();
        let has_path = columns.iter().any(|it| is_one_of(it, &PATHS));
        let shown = |row: &Row| {
            let cell = |column: &&String| {
                Some(CallCell::of(
                    row.fields.get(*column)?,
                    has_path && is_one_of(column, &CONTENTS),
                ))
            };
            CallRow { call: row.call, cells: columns.iter().map(cell).collect() }
        };
        // OpenAPI's `body.` says nothing if the rest of the name stands alone.
        let label = |column: &str| {
            let short =
                column.strip_prefix("body.").filter(|it| !columns.contains(&(*it).to_owned()));
            visible(short.unwrap_or(column))
        };
        let totals = amounts(&rows, &columns).into_iter().flat_map(|column| {
            let total = |(unit, sum): (Option<String>, BigDecimal)| Total {
                column: label(column),
                sum: sum.to_plain_string(),
                unit,
            };
            sums(&rows, column).unwrap_or_default().into_iter().map(total).collect::<Vec<_>>()
        });
        Self {
            method: first.method.clone(),
            route: first.route.clone(),
            only_reads: first.effect == Effect::Read,
            count: calls.len(),
            totals: totals.collect(),
            columns: columns.iter().map(|it| label(it)).collect(),
            rows: rows.iter().map(shown).collect(),
        }
    }
}

fn is_one_of(column: &str, names: &[&str]) -> bool {
    names.contains(&&*column.rsplit('.').next().unwrap_or_default().to_snake_case())
}

/// One row, unless the call passes one list of records. Its other arguments are then in the first row alone.
fn rows_of<'c>(index: usize, call: &'c ApiCall, names: &[&String]) -> Vec<Row<'c>> {
    let mut fields = Fields::new();
    for (position, value) in call.args.iter().enumerate() {
        let name = match names.get(position) {
            _ if call.args.len() == 1
                && value.as_object().is_some_and(|it| it.len() <= MAX_SPREAD) =>
            {
                String::new()
            }
            Some(name) => (*name).clone(),
            None => format!("argument {}", position + 1),
        };
        spread(&mut fields, name, value);
    }
    let mut lists = fields.iter().filter_map(|(name, value)| {
        Some((name.clone(), value.as_array().filter(|it| are_records(it.iter()))?))
    });
    let (Some((name, records)), None) = (lists.next(), lists.next()) else {
        return vec![Row { call: index, fields }];
    };
    fields.shift_remove(&name);
    let row = |record| {
        let mut fields = std::mem::take(&mut fields);
        spread(&mut fields, name.clone(), record);
        Row { call: index, fields }
    };
    records.iter().map(row).collect()
}

fn spread<'c>(fields: &mut Fields<'c>, mut name: String, value: &'c Value) {
    match value {
        Value::Object(inner) if name.is_empty() && inner.is_empty() => {}
        Value::Object(inner) if (1..=MAX_SPREAD).contains(&inner.len()) => {
            for (key, value) in inner {
                let key = if key.is_empty() { "\"\"" } else { key };
                let path = if name.is_empty() { key.to_owned() } else { format!("{name}.{key}") };
                spread(fields, path, value);
            }
        }
        _ => {
            // A field with a dot in its name must not cover another.
            while fields.contains_key(&name) {
                name.push('′');
            }
            fields.insert(name, value);
        }
    }
}

fn amount(value: &Value) -> Option<BigDecimal> {
    match value {
        Value::Number(_) => denoised(value).to_string().parse().ok(),
        Value::String(text) if is_decimal(text) => text.parse().ok(),
        _ => None,
    }
}

/// The columns that are worth a total: those named as amounts, or else the only one with numbers that could be.
fn amounts<'n>(rows: &[Row], columns: &IndexSet<&'n String>) -> Vec<&'n String> {
    let could_be = |it: &&String| {
        rows.len() > 1
            && !names_an_identifier(it)
            && !mentions(it, NO_SUMS)
            && sums(rows, it).is_some_and(|it| !it.is_empty())
    };
    let mut found: Vec<&String> = columns.iter().copied().filter(could_be).collect();
    if found.len() > 1 {
        found.retain(|it| names_money(it) || mentions(it, QUANTITIES));
    }
    found
}

/// A column's sum for each currency or unit. None unless it holds amounts.
fn sums(rows: &[Row], column: &str) -> Option<IndexMap<Option<String>, BigDecimal>> {
    let units = if mentions(column, QUANTITIES) { UNITS } else { CURRENCIES };
    let mut sums = IndexMap::<Option<String>, BigDecimal>::new();
    // What a call says once goes for all its rows.
    let mut of_call: Option<(usize, String)> = None;
    for row in rows {
        let own = row.fields.iter().find(|(name, _)| is_one_of(name, units));
        if let Some((_, unit)) = own {
            of_call = Some((row.call, visible(&readable(unit))));
        }
        let unit = of_call.clone().filter(|(call, _)| *call == row.call).map(|(_, unit)| unit);
        if let Some(value) = row.fields.get(column).filter(|it| !it.is_null()) {
            *sums.entry(unit).or_default() += amount(value)?;
        }
    }
    Some(sums)
}

impl CallCell {
    fn of(value: &Value, is_a_file: bool) -> Self {
        let plural = |count: usize| if count == 1 { "" } else { "s" };
        let whole = readable(value);
        let text = match value {
            Value::Null => "(null)".into(),
            Value::Array(items) if items.is_empty() => "(empty list)".into(),
            Value::Object(fields) if fields.is_empty() => "(no fields)".into(),
            _ if whole.is_empty() => "(empty)".into(),
            Value::Array(items) => {
                format!("({} item{}) {}", items.len(), plural(items.len()), visible(&whole))
            }
            // It must not pass for one of those, nor hide a space at its end.
            Value::String(text)
                if !text.contains('\n') && (text.starts_with('(') || text.trim() != text) =>
            {
                format!("“{}”", visible(text))
            }
            _ => visible(&whole),
        };
        let lines = whole.lines().count();
        let is_long = lines > 1 || whole.len() > MAX_SHORT;
        let size = (value.is_string() && (is_a_file || is_long)).then(|| {
            format!("{} byte{}, {lines} line{}", whole.len(), plural(whole.len()), plural(lines))
        });
        let first = text.lines().take(FIRST_LINES).map(|line| crate::text::clip(line, MAX_SHORT));
        let start = first.collect::<Vec<_>>().join("\n");
        let is_cut = size.is_some() && start != text.trim_end_matches('\n');
        Self { is_number: amount(value).is_some(), size, start: is_cut.then_some(start), text }
    }
}

macro_rules! debug_without_data {
    ($($name:ident),*) => {$(
        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    )*};
}

debug_without_data!(CallTable, CallRow, CallCell, Total);
