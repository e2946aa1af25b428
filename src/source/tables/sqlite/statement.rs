//! Queries and summaries in SQLite's dialect.

use rusqlite::types::Value as Sql;
use serde_json::Value;
use standin_core::source::{Key, Measure, Summary};

use super::{Cast, Stored};
use crate::source::Query;
use crate::source::tables::sql::{self, Dialect, quoted};

/// A query, with its parameters.
pub(super) struct Select {
    pub sql: String,
    pub values: Vec<Sql>,
    /// The values of a row that are wanted: the place of each, its column, and how it is handed over.
    pub cells: Vec<(usize, String, Cast)>,
}

struct Statement<'a>(&'a Stored, Vec<Sql>);

impl Stored {
    /// The query for the columns in these places. It selects all: with fewer, SQLite may read an index instead, in another order.
    pub(super) fn rows_query(&self, query: &Query, places: &[usize]) -> Select {
        let mut parts = Statement(self, Vec::new());
        let all = self.columns.iter().enumerate().filter(|(place, _)| places.contains(place));
        let cells = all.map(|(place, (name, column))| (place, name.clone(), column.cast)).collect();
        let list: Vec<String> = self.columns.keys().map(|name| parts.column(name)).collect();
        let clauses = sql::clauses(query, &mut parts);
        let sql = format!("SELECT {} FROM ({}) AS t{clauses}", list.join(", "), self.select);
        Select { sql, values: parts.1, cells }
    }

    /// None if SQLite would not give exactly what a fold of the rows does.
    pub(super) fn groups_query(&self, query: &Query, summary: &Summary) -> Option<Select> {
        let mut parts = Statement(self, Vec::new());
        let mut list = Vec::new();
        let mut cells = Vec::new();
        for key in &summary.keys {
            list.push(parts.key(key));
            cells.push((key.column.clone(), self.columns.get(&key.column)?.cast));
        }
        list.push("count(*)".into());
        cells.push(("count".into(), Cast::AsStored));
        for (measure, name) in &summary.measures {
            let column = self.columns.get(name)?;
            let is_extreme = matches!(measure, Measure::Min | Measure::Max);
            // The survey of a large table has not seen all of its times.
            if is_extreme && (column.uneven || column.has_dates && self.is_large) {
                return None;
            }
            list.push(parts.measure(*measure, name));
            cells.push((name.clone(), if is_extreme { column.cast } else { Cast::AsStored }));
        }
        let clauses = sql::exact_clause(query, &mut parts)? + &sql::grouping(summary);
        let (list, most) = (list.join(", "), sql::MOST_GROUPS);
        let sql = format!("SELECT {list} FROM ({}) AS t{clauses} LIMIT {most}", self.select);
        let cells = (0..).zip(cells).map(|(place, (name, cast))| (place, name, cast)).collect();
        Some(Select { sql, values: parts.1, cells })
    }
}

impl Statement<'_> {
    fn bind(&mut self, value: &Value) -> &'static str {
        self.1.push(match value {
            Value::Bool(flag) => Sql::Integer((*flag).into()),
            Value::Number(number) => number
                .as_i64()
                .map_or_else(|| Sql::Real(number.as_f64().unwrap_or(0.0)), Sql::Integer),
            other => other.as_str().map_or(Sql::Null, |text| Sql::Text(text.into())),
        });
        "?"
    }

    fn column(&self, name: &str) -> String {
        match self.0.columns.get(name).map(|column| column.cast) {
            Some(Cast::Text) => format!("CAST(t.{} AS TEXT)", quoted(name)),
            _ => format!("t.{}", quoted(name)),
        }
    }

    fn exact(&self, name: &str) -> String {
        format!("{} COLLATE BINARY", self.column(name))
    }

    /// The same, with one value for all that are true.
    fn grouped(&self, name: &str) -> String {
        match self.0.columns.get(name).map(|column| column.cast) {
            Some(Cast::Boolean) => format!("({} != 0)", self.column(name)),
            _ => self.exact(name),
        }
    }

    /// What is no date stays as it is, for the host to refuse.
    fn key(&self, Key { column, part }: &Key) -> String {
        let Some(part) = part else { return self.grouped(column) };
        let own = self.column(column);
        let pattern = part.pattern().replace('0', "[0-9]");
        let date = format!("substr({own}, 1, {}) || '-01'", part.length());
        format!("CASE WHEN {own} GLOB '{pattern}*' THEN {date} ELSE nullif({own}, '') END")
    }

    fn measure(&self, measure: Measure, column: &str) -> String {
        let own = self.grouped(column);
        // SQLite would count a text as 0. It sorts after all numbers.
        let of_numbers = |function: &str| {
            format!(
                "CASE WHEN typeof(max({own})) IN ('text', 'blob') THEN '' ELSE {function}({own}) END"
            )
        };
        match measure {
            Measure::Sum => of_numbers("total"),
            Measure::Mean => of_numbers("avg"),
            Measure::Min => format!("min({own})"),
            Measure::Max => format!("max({own})"),
            Measure::Distinct => format!("count(DISTINCT {own})"),
        }
    }

    /// SQLite turns text into numbers and back to compare them, and puts all text above all numbers.
    fn same_kind(&self, name: &str, value: &Value) -> String {
        let kinds = if value.is_string() { "'text'" } else { "'integer', 'real'" };
        format!("typeof({}) IN ({kinds})", self.column(name))
    }
}

impl Dialect for Statement<'_> {
    fn one_of(&mut self, column: &str, values: &[Value]) -> String {
        let listed = |values: &[Value]| {
            let marks: Vec<&str> = values.iter().map(|value| self.bind(value)).collect();
            let kind = self.same_kind(column, &values[0]);
            format!("{kind} AND {} IN ({})", self.exact(column), marks.join(", "))
        };
        let kinds = values.chunk_by(|a, b| a.is_string() == b.is_string());
        kinds.map(listed).collect::<Vec<_>>().join(" OR ")
    }

    fn beyond(&mut self, column: &str, operator: &str, value: &Value) -> String {
        // Beside a DATE column, SQLite would turn "2024" into a number. A plus sign stops that.
        let numeral = value.as_str().is_some_and(|text| text.trim().parse::<f64>().is_ok());
        let plus = if numeral { "+" } else { "" };
        let kind = self.same_kind(column, value);
        format!("{kind} AND {plus}{} {operator} {}", self.exact(column), self.bind(value))
    }

    fn has_dates(&self, column: &str) -> bool {
        self.0.columns.get(column).is_some_and(|it| it.has_dates)
    }

    fn sorted(&self, column: &str) -> String {
        if !self.0.columns.get(column).is_some_and(|it| it.uneven) {
            return self.exact(column);
        }
        let own = self.column(column);
        let utc = format!("strftime('%Y-%m-%dT%H:%M:%f', {own})");
        format!(
            "coalesce(CASE WHEN {own} GLOB '????-??-???*' THEN {utc} END, {own}) COLLATE BINARY"
        )
    }
}
