//! A summary as SQL. An inner query groups the values in their own types, and an outer one turns its few rows into text.

use standin_core::source::{DatePart, Measure, Summary};

use super::column::{Column, Statement, Type};
use super::{Relation, Select};
use crate::source::Query;
use crate::source::tables::sql::{self, quoted};

/// An expression of the inner query, with its type.
type Part = (String, Column);

fn of_type(name: &str) -> Column {
    Column::new(name, None, false)
}

/// The column in a type whose values are equal, and in order, as the script's are. None if there is none.
fn comparable(name: &str, column: &Column) -> Option<Part> {
    let own = format!("t.{}", quoted(name));
    match column.kind {
        _ if column.list => None,
        Type::Json => None,
        Type::Text | Type::Uuid | Type::Bytes => {
            Some((format!("{} COLLATE \"C\"", column.selected(name)), of_type("text")))
        }
        Type::Number("money") => Some((format!("{own}::numeric"), of_type("numeric"))),
        _ => Some((own, *column)),
    }
}

/// What is no date stays as it is, for the host to refuse.
fn date_key(part: DatePart, (own, column): Part) -> Part {
    if column.is_date() {
        return (format!("date_trunc('{}', {own}::timestamp)", part.name()), of_type("timestamp"));
    }
    let pattern = part.pattern().replace('0', "[0-9]");
    let date = format!("left({own}, {}) || '-01'", part.length());
    (format!("CASE WHEN {own} ~ '^{pattern}' THEN {date} ELSE nullif({own}, '') END"), column)
}

fn figure(measure: Measure, (own, column): Part) -> Option<Part> {
    let function = match (measure, column.kind) {
        (Measure::Distinct, _) => return Some((format!("count(DISTINCT {own})"), of_type("int8"))),
        (Measure::Min, Type::Boolean) => "bool_and",
        (Measure::Max, Type::Boolean) => "bool_or",
        (Measure::Min, _) => "min",
        (Measure::Max, _) => "max",
        (Measure::Sum, Type::Number(_)) => "sum",
        (Measure::Mean, Type::Number(_)) => "avg",
        _ => return None,
    };
    if !measure.needs_numbers() {
        return Some((format!("{function}({own})"), column));
    }
    // A script gets 0.1 for the `real` that is nearest to it, and Postgres would add with six digits.
    let cast = if column.kind == Type::Number("float4") { "::text::float8" } else { "" };
    Some((format!("{function}({own}{cast})"), of_type("numeric")))
}

impl Relation {
    /// None if Postgres would not give what a fold of the rows does.
    pub(super) fn groups_query(&self, query: &Query, summary: &Summary) -> Option<Select> {
        let column = |name: &String| comparable(name, self.columns.get(name)?);
        let mut parts = Vec::new();
        for key in &summary.keys {
            let own = column(&key.column)?;
            parts.push((&*key.column, key.part.map_or(own.clone(), |part| date_key(part, own))));
        }
        parts.push(("count", ("count(*)".into(), of_type("int8"))));
        for (measure, name) in &summary.measures {
            parts.push((name, figure(*measure, column(name)?)?));
        }
        let mut inner = Vec::new();
        let mut outer = Vec::new();
        for (index, (_, (expression, column))) in parts.iter().enumerate() {
            inner.push(format!("{expression} AS c{index}"));
            outer.push(column.selected(&format!("c{index}")));
        }
        let mut statement = Statement { columns: &self.columns, values: Vec::new() };
        let clauses = sql::exact_clause(query, &mut statement)? + &sql::grouping(summary);
        let sql = format!(
            "SELECT {} FROM (SELECT {} FROM {} AS t{clauses}) AS t LIMIT {}",
            outer.join(", "),
            inner.join(", "),
            self.path,
            sql::MOST_GROUPS
        );
        let cells = (0..)
            .zip(parts)
            .map(|(place, (name, (_, column)))| (place, name.into(), column))
            .collect();
        Some(Select { sql, values: statement.values, cells })
    }
}
