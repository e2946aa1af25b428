//! What a script asks of `summarize`. Files, databases, arrays and the mock all give it this meaning.

mod fold;
mod groups;

use indexmap::IndexSet;
use serde_json::Value;

pub use fold::Fold;
pub use groups::{Group, Groups, MAX_GROUPS};

use crate::Limits;
use crate::spec::{Kind, Rest, Schema, Types, names};

/// The most keys and measures together. Postgres selects no more than 1,664 values.
const MAX_PARTS: usize = 1000;
/// However little memory a script has. Values that `distinct` holds never reach it.
const LEAST_ROOM: usize = 64 << 20;

/// Rows in groups, with some figures for each.
#[derive(Clone, Debug, Default)]
pub struct Summary {
    pub keys: Vec<Key>,
    pub has_count: bool,
    /// Each with its column.
    pub measures: Vec<(Measure, String)>,
    /// About the bytes that its groups may take on the host.
    room: usize,
}

/// What the rows of a group have in common.
#[derive(Clone, Debug)]
pub struct Key {
    pub column: String,
    /// None for the whole cell.
    pub part: Option<DatePart>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DatePart {
    Year,
    Month,
    Day,
}

/// Each passes over nulls.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Measure {
    Sum,
    Mean,
    Min,
    Max,
    /// The number of different values.
    Distinct,
}

impl DatePart {
    pub fn named(name: &str) -> Option<Self> {
        [Self::Year, Self::Month, Self::Day].into_iter().find(|it| it.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Year => "year",
            Self::Month => "month",
            Self::Day => "day",
        }
    }

    /// The characters of an ISO date that it takes.
    pub fn length(self) -> usize {
        match self {
            Self::Year => 4,
            Self::Month => 7,
            Self::Day => 10,
        }
    }

    /// How a text must start to have it, with 0 for any digit. Four digits alone may be anything.
    pub fn pattern(self) -> &'static str {
        if self == Self::Day { "0000-00-00" } else { "0000-00" }
    }

    /// As it is written, whatever offset follows.
    fn of(self, date: &str) -> Option<&str> {
        let pattern = self.pattern().as_bytes();
        let fits = |(wanted, byte): (&u8, &u8)| match wanted {
            b'0' => byte.is_ascii_digit(),
            _ => wanted == byte,
        };
        let start = date.as_bytes().get(..pattern.len())?;
        pattern.iter().zip(start).all(fits).then(|| &date[..self.length()])
    }
}

impl Measure {
    pub fn named(name: &str) -> Option<Self> {
        let all = [Self::Sum, Self::Mean, Self::Min, Self::Max, Self::Distinct];
        all.into_iter().find(|it| it.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Sum => "sum",
            Self::Mean => "mean",
            Self::Min => "min",
            Self::Max => "max",
            Self::Distinct => "distinct",
        }
    }

    pub fn needs_numbers(self) -> bool {
        matches!(self, Self::Sum | Self::Mean)
    }
}

impl Key {
    /// Those of one item of `by`.
    fn read(given: &Value) -> Option<Vec<Self>> {
        let of_date = |(part, column): (&String, &Value)| {
            Some(Self { column: column.as_str()?.into(), part: Some(DatePart::named(part)?) })
        };
        match given {
            Value::String(column) => Some(vec![Self { column: column.clone(), part: None }]),
            Value::Object(parts) if !parts.is_empty() => parts.iter().map(of_date).collect(),
            _ => None,
        }
    }

    /// Its field in a group.
    pub fn name(&self) -> &str {
        self.part.map_or(&self.column, |part| part.name())
    }
}

/// One item will do for a list of one.
fn listed(given: &Value) -> &[Value] {
    given.as_array().map_or(std::slice::from_ref(given), Vec::as_slice)
}

impl Summary {
    pub const OPTIONS: [&str; 7] = ["by", "count", "sum", "mean", "min", "max", "distinct"];
    pub const EXAMPLE: &str = r#"{ by: ["country"], count: true, sum: ["total"] }"#;

    /// The argument of `summarize`. An error says what to write.
    pub fn read(given: &Value, limits: &Limits) -> Result<Self, String> {
        let mut summary = Self { room: limits.memory.max(LEAST_ROOM), ..Self::default() };
        for (option, value) in given.as_object().into_iter().flatten() {
            summary.add(option, value)?;
        }
        if summary.keys.len() + summary.measures.len() > MAX_PARTS {
            return Err(format!("`summarize` takes at most {MAX_PARTS} columns"));
        }
        let names = summary.names();
        if names.is_empty() {
            return Err(format!("`summarize` needs an object such as {}", Self::EXAMPLE));
        }
        let mut seen = IndexSet::new();
        match names.into_iter().find(|name| !seen.insert(*name)) {
            Some(twice) => Err(format!(
                "the groups of `summarize` would have two fields named `{twice}`; leave one out, or group the rows in a loop"
            )),
            None => Ok(summary),
        }
    }

    fn add(&mut self, option: &str, value: &Value) -> Result<(), String> {
        match (option, Measure::named(option)) {
            ("by", _) => {
                for key in listed(value) {
                    self.keys.extend(Key::read(key).ok_or(
                        r#"`by` takes names of columns, and parts of dates such as { month: "created" }: `year`, `month` or `day`"#,
                    )?);
                }
            }
            ("count", _) => {
                self.has_count = value.as_bool().ok_or(
                    "`count` is `true`, and counts rows; `distinct` counts a column's different values",
                )?;
            }
            (_, Some(measure)) => {
                for column in IndexSet::<&Value>::from_iter(listed(value)) {
                    let column = column.as_str().ok_or_else(|| {
                        format!(r#"`{option}` takes names of columns, such as ["total"]"#)
                    })?;
                    self.measures.push((measure, column.into()));
                }
            }
            _ => {
                return Err(format!(
                    "`summarize` has no option `{}`; its options are {}. `where` goes in the table's own call, and the groups are an array to filter and sort",
                    crate::text::clip(option, 60),
                    Self::OPTIONS.join(", ")
                ));
            }
        }
        Ok(())
    }

    /// The measures that it has, each once.
    fn kinds(&self) -> impl Iterator<Item = Measure> {
        self.measures.chunk_by(|a, b| a.0 == b.0).map(|same| same[0].0)
    }

    /// The fields of a group.
    fn names(&self) -> Vec<&str> {
        let keys = self.keys.iter().map(Key::name);
        let measures = self.kinds().map(|it| it.name());
        keys.chain(self.has_count.then_some("count")).chain(measures).collect()
    }

    /// Those that it reads, each once.
    pub fn columns(&self) -> Vec<String> {
        let keys = self.keys.iter().map(|key| &key.column);
        let all: IndexSet<&String> = keys.chain(self.measures.iter().map(|it| &it.1)).collect();
        all.into_iter().cloned().collect()
    }

    /// A measure that adds up this column's values, or puts them in order.
    pub(crate) fn comparing(&self, column: &str) -> Option<Measure> {
        let own = self.measures.iter().filter(|(_, name)| name == column);
        own.map(|(measure, _)| *measure).find(|it| *it != Measure::Distinct)
    }

    /// Refuses what no rows of this type could answer.
    pub fn expect_fit(&self, row: &Schema, types: &Types) -> Result<(), String> {
        let Kind::Object(row) = &types.resolve(row).kind else { return Ok(()) };
        let keys = self.keys.iter().map(|key| (&key.column, key.part, None));
        let measures = self.measures.iter().map(|(measure, column)| (column, None, Some(*measure)));
        for (column, part, measure) in keys.chain(measures) {
            let Some(field) = row.fields.get(column) else {
                if matches!(row.rest, Rest::Of(_)) {
                    continue;
                }
                return Err(no_column(column, row.fields.keys().map(String::as_str)));
            };
            let kinds = types.alternatives(&field.schema);
            let can_be = |test: fn(&Kind) -> bool| {
                kinds.iter().any(|it| it.kind == Kind::Any || test(&it.kind))
            };
            if !can_be(|it| !matches!(it, Kind::Null | Kind::Array(_) | Kind::Object(_))) {
                return Err(not_plain(column));
            }
            if let Some(part) = part
                && !can_be(|it| matches!(it, Kind::String | Kind::Const(Value::String(_))))
            {
                return Err(no_date(part, column));
            }
            let Some(measure) = measure.filter(|it| *it != Measure::Distinct) else { continue };
            if types.is_decimal_text(&field.schema) {
                return Err(decimal_text(measure, column));
            }
            if measure.needs_numbers()
                && !can_be(|it| {
                    matches!(it, Kind::Number | Kind::Integer | Kind::Const(Value::Number(_)))
                })
            {
                return Err(no_number(measure, column));
            }
        }
        Ok(())
    }
}

pub(crate) fn no_column<'n>(column: &str, known: impl IntoIterator<Item = &'n str>) -> String {
    let advice = names::nearest(column, known).map(|it| format!("; did you mean `{it}`?"));
    let column = crate::text::clip(column, 120);
    format!("the rows have no column `{column}` to summarize{}", advice.unwrap_or_default())
}

pub(crate) fn not_plain(column: &str) -> String {
    format!(
        "`{column}` holds lists or objects, which `summarize` does not take; `map` or `flatMap` the rows to plain values first"
    )
}

pub(crate) fn no_date(part: DatePart, column: &str) -> String {
    format!(
        "`{}` needs dates such as 2024-01-15, and `{column}` holds something else; group by the column itself, or work the key out in a loop",
        part.name()
    )
}

pub(crate) fn no_number(measure: Measure, column: &str) -> String {
    format!(
        "`{}` needs numbers, and `{column}` holds something else; convert its cells in a loop, or `count` the rows by it",
        measure.name()
    )
}

pub(crate) fn decimal_text(measure: Measure, column: &str) -> String {
    format!(
        "`{}` would take the decimals of `{column}` for text; read the rows, and compute with `Decimal`",
        measure.name()
    )
}
