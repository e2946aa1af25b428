//! `SELECT` and its clauses.

use super::super::tables::Column;
use super::super::tree::{
    Aggregate, Combination, Expr, Function, Join, Origin, Output, Query, Select, Source,
};
use super::condition::{can_join, comparable};
use super::cursor::{Parsed, Stop, require};
use super::{MAX_QUERY_DEPTH, Parser, Scope};
use crate::spec::names;

const MAX_SOURCES: usize = 6;
pub(super) const MAX_NAME: usize = 40;
/// A name for a table that comes with no `AS`, or is used before it is given, is as short as `T1`.
pub(super) const MAX_SHORT_NAME: usize = 3;

const COMBINATIONS: [(&str, Combination); 4] = [
    ("UNION ALL", Combination::UnionAll),
    ("UNION", Combination::Union),
    ("INTERSECT", Combination::Intersect),
    ("EXCEPT", Combination::Except),
];
/// Each with whether it is a left join.
const JOINS: [(&str, bool); 4] =
    [("JOIN", false), ("INNER JOIN", false), ("LEFT JOIN", true), ("LEFT OUTER JOIN", true)];

impl Parser<'_> {
    /// A query, which must have `width` columns if that is given.
    pub(super) fn query(&mut self, width: Option<usize>) -> Parsed<Query> {
        let first = self.select(width)?;
        // In SQL these would hold for the whole combination.
        let is_plain = |select: &Select| select.order.is_empty() && select.limit.is_none();
        let can_combine = is_plain(&first);
        let mut query = Query::Select(first.into());
        while can_combine && let Some(combination) = self.cursor.choice(&COMBINATIONS)? {
            let next = self.select(Some(query.outputs().len()))?;
            let mut pairs = query.outputs().iter().zip(&next.outputs);
            require(is_plain(&next) && pairs.all(|(a, b)| can_join(&a.expr, &b.expr)))?;
            query = Query::Combined(combination, query.into(), Query::Select(next.into()).into());
        }
        Ok(query)
    }

    fn select(&mut self, width: Option<usize>) -> Parsed<Select> {
        self.cursor.expect("SELECT")?;
        require(self.scopes.len() < MAX_QUERY_DEPTH)?;
        self.scopes.push(Scope { is_open: true, ..Scope::default() });
        let mut select = Select { is_distinct: self.cursor.take("DISTINCT")?, ..Select::default() };

        // The results come before the tables that they are from, so they are read twice.
        let results = self.cursor;
        self.outputs(width)?;
        self.cursor.expect("FROM")?;
        require(!self.scope().awaits_a_query || self.cursor.sees("(")?)?;
        self.scope().is_open = false;
        self.sources()?;
        let after_sources = std::mem::replace(&mut self.cursor, results);
        select.outputs = self.outputs(width)?;
        self.cursor = after_sources;

        if self.cursor.take("WHERE")? {
            select.filter = Some(self.condition()?);
        }
        self.scope().outputs = select.outputs.clone();
        if self.cursor.take("GROUP BY")? {
            select.keys = self.several(|parser| {
                let key = parser.result_or_value()?;
                require(key.aggregates().next().is_none() && key.reads_one_row(&[]))?;
                Ok(key)
            })?;
            self.scope().allows_aggregates = true;
            if self.cursor.take("HAVING")? {
                select.having = Some(self.condition()?);
                require(select.having.iter().all(|it| is_of_the_group(it, &select)))?;
            }
        }
        if select.is_total() {
            require(
                select.extreme().is_some() || !select.results().any(|it| it.reads_one_row(&[])),
            )?;
        } else {
            self.order_and_limit(&mut select)?;
        }
        let scope = self.scopes.pop().unwrap_or_default();
        Ok(Select { sources: scope.sources, is_correlated: scope.is_correlated, ..select })
    }

    fn order_and_limit(&mut self, select: &mut Select) -> Parsed<()> {
        if self.cursor.take("ORDER BY")? {
            select.order = self.several(|parser| {
                let key = parser.result_or_value()?;
                require(select.keys.is_empty() || is_of_the_group(&key, select))?;
                Ok((key, parser.cursor.choice(&[("DESC", true), ("ASC", false)])?.unwrap_or(false)))
            })?;
        }
        if self.cursor.take("LIMIT")? {
            select.limit = Some(self.whole_number()?);
            if self.cursor.take("OFFSET")? {
                select.offset = self.whole_number()?;
            }
        }
        Ok(())
    }

    fn whole_number(&mut self) -> Parsed<usize> {
        let number = self.cursor.number()?.filter(|it| it.fract() == 0.0 && *it < 1e9);
        number.map(|it| it as usize).ok_or(Stop::Wrong)
    }

    /// An expression, where a number stands for the result at that place.
    fn result_or_value(&mut self) -> Parsed<Expr> {
        match self.expression()? {
            Expr::Number(place) => {
                let output = self.scope().outputs.get((place as usize).wrapping_sub(1));
                output.map(|it| it.expr.clone()).ok_or(Stop::Wrong)
            }
            other => Ok(other),
        }
    }

    fn outputs(&mut self, width: Option<usize>) -> Parsed<Vec<Output>> {
        let mut named: Vec<(String, Expr)> = Vec::new();
        self.scope().allows_aggregates = true;
        loop {
            if width.is_none() && self.cursor.take("*")? {
                let sources = self.scope().sources.iter();
                named.extend(sources.flat_map(|source| {
                    source.columns.iter().map(|it| (label_of(it), source.read(it)))
                }));
            } else {
                let expr = self.expression()?;
                let name = match self.cursor.take("AS")? {
                    true => self.cursor.new_name(MAX_NAME)?.ok_or(Stop::Wrong)?.into(),
                    false => label(&expr),
                };
                named.push((name, expr));
            }
            if width == Some(named.len()) || !self.cursor.take(",")? {
                break;
            }
        }
        self.scope().allows_aggregates = false;
        require(width.is_none_or(|width| width == named.len()))?;
        let mut outputs: Vec<Output> = Vec::new();
        for (name, expr) in named {
            let name = names::unique(&name, |name| outputs.iter().any(|it| it.name == name));
            outputs.push(Output { name, expr });
        }
        Ok(outputs)
    }

    fn sources(&mut self) -> Parsed<()> {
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
            let condition = self.cursor.take("AND")?.then(|| self.condition()).transpose()?;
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
        scope.sources.push(Source { name, row: row.clone(), origin, columns, join: None });
        Ok(row)
    }
}

/// False for a column that is used with no aggregate, though nothing says that a group has one value of it.
fn is_of_the_group(expr: &Expr, select: &Select) -> bool {
    let is_an_id = |key: &Expr| matches!(key, Expr::Column(_, column) if column.key_of.is_some());
    let outputs = select.outputs.iter().map(|it| &it.expr);
    let known: Vec<Expr> = select.keys.iter().chain(outputs).cloned().collect();
    select.keys.iter().any(is_an_id) || !expr.reads_one_row(&known)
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
    column.name = super::super::super::names::plain(&output.name);
    column.path = vec![output.name.clone()];
    column
}

fn label_of(column: &Column) -> String {
    if let [field] = &column.path[..] { field.clone() } else { column.name.clone() }
}

/// What a result with no `AS` is called in the answer. A column has its real name back.
fn label(expr: &Expr) -> String {
    match expr {
        Expr::Column(_, column) => label_of(column),
        Expr::Aggregate { function: Aggregate::Count, .. } => "count".into(),
        Expr::Aggregate { function, argument: Some(argument), .. } => {
            format!("{} {}", format!("{function:?}").to_lowercase(), label(argument))
        }
        Expr::Call(Function::Round | Function::ToNumber | Function::FormatDate(_), parts) => {
            label(&parts[0])
        }
        _ => "value".into(),
    }
}
