//! `FROM` and its joins.

use serde_json::Value;

use super::super::tables::Column;
use super::super::tree::{Expr, Function, Join, Origin, Output, Source};
use super::Parser;
use super::condition::{can_join, comparable, truth};
use super::cursor::{Parsed, Stop, require};
use super::select::{MAX_NAME, MAX_SHORT_NAME};
use crate::author::small::names::{letters, plain};

const MAX_SOURCES: usize = 6;
/// Each with whether it is a left join.
const JOINS: [(&str, bool); 4] =
    [("JOIN", false), ("INNER JOIN", false), ("LEFT JOIN", true), ("LEFT OUTER JOIN", true)];

impl Parser<'_> {
    pub(super) fn sources(&mut self) -> Parsed<()> {
        self.source(false)?;
        while self.scope().sources.len() < MAX_SOURCES
            && let Some(is_left) = self.cursor.choice(&JOINS)?
        {
            let row = self.source(is_left)?;
            self.cursor.expect("ON")?;
            let mut earlier = self.column()?;
            self.cursor.expect("=")?;
            let mut own = self.column()?;
            let is_own = |expr: &Expr| matches!(expr, Expr::Column(from, _) if *from == row);
            if is_own(&earlier) {
                std::mem::swap(&mut earlier, &mut own);
            }
            require(is_own(&own) && !is_own(&earlier) || self.is_in_open_scope())?;
            require(comparable(&earlier, &own) && can_join(&earlier, &own))?;
            let condition =
                self.cursor.take("AND")?.then(|| truth(self.conjunction()?)).transpose()?;
            if let Some(source) = self.scope().sources.last_mut() {
                source.join = Some(Join { earlier, own, condition, is_left });
            }
        }
        Ok(())
    }

    /// Adds a table or a query to the scope, and gives the name of its row.
    fn source(&mut self, may_lack_rows: bool) -> Parsed<String> {
        let (origin, own_name, row, mut columns) = if self.cursor.take("(")? {
            let query = self.query(None)?;
            self.cursor.expect(")")?;
            require(!query.is_correlated())?;
            let columns = query.outputs().iter().map(column_of).collect();
            (Origin::Query(query), "", "row", columns)
        } else {
            let names = self.tables.shown().map(|(index, table)| (&*table.name, index));
            let index = self.cursor.name(names)?.ok_or(Stop::Wrong)?;
            let table = &self.tables.all[index];
            (Origin::Table(index), &*table.name, &*table.row, table.columns.clone())
        };
        columns.iter_mut().for_each(|it| it.is_nullable |= may_lack_rows);
        let name = match self.cursor.take("AS")? {
            true => self.cursor.new_name(MAX_NAME)?.ok_or(Stop::Wrong)?,
            false => self.cursor.new_name(MAX_SHORT_NAME)?.unwrap_or(own_name),
        };
        let name = name.to_lowercase();
        let row = self.tables.free_name(row, |row| {
            let mut sources = self.scopes.iter().flat_map(|it| &it.sources);
            sources.any(|it| it.row == row)
        });
        let scope = self.scope();
        let has = |wanted: &String| columns.iter().any(|it| it.name.to_lowercase() == *wanted);
        require(scope.awaited.iter().all(|(table, column)| *table != name || has(column)))?;
        require(scope.sources.iter().all(|it| it.name != name))?;
        scope.sources.push(Source {
            name,
            row: row.clone(),
            origin,
            columns,
            arguments: Vec::new(),
            join: None,
        });
        Ok(row)
    }

    /// Takes the arguments of each source's method from the filter, which must give them all.
    pub(super) fn find_arguments(&mut self, filter: Option<&Expr>) -> Parsed<()> {
        let tables = self.tables;
        for source in &mut self.scope().sources {
            let Origin::Table(index) = source.origin else { continue };
            for parameter in &tables.all[index].parameters {
                let mut conditions = filter.into_iter().flat_map(Expr::conditions);
                let value = conditions.find_map(|it| argument(it, &source.row, parameter));
                source.arguments.push(value.ok_or(Stop::Wrong)?);
            }
        }
        Ok(())
    }
}

/// The literal that a condition says this parameter equals.
fn argument(condition: &Expr, row: &str, parameter: &Column) -> Option<Value> {
    let Expr::Call(Function::Equals, parts) = condition else { return None };
    match &parts[..] {
        [Expr::Column(from, column), literal] if from == row && column.path == parameter.path => {
            match literal {
                Expr::Number(number) => number.to_string().parse().ok(),
                Expr::Boolean(truth) => Some((*truth).into()),
                Expr::Text(text) => {
                    let declared = parameter.choices.iter().find(|it| letters(it) == letters(text));
                    Some(declared.unwrap_or(text).as_str().into())
                }
                _ => None,
            }
        }
        _ => None,
    }
}

impl Source {
    pub(super) fn read(&self, column: &Column) -> Expr {
        Expr::Column(self.row.clone(), column.clone().into())
    }
}

/// A result of an inner query, as the outer one sees it.
fn column_of(output: &Output) -> Column {
    let mut column = match &output.expr {
        Expr::Column(_, column) => (**column).clone(),
        other => Column { kind: other.kind(), is_nullable: true, ..Column::default() },
    };
    column.name = plain(&output.name);
    column.path = vec![output.name.clone()];
    column
}
