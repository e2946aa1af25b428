//! `SELECT` and its clauses.

use super::super::tables::Type;
use super::super::tree::{Aggregate, Combination, Expr, Function, Output, Query, Select};
use super::condition::can_join;
use super::cursor::{Parsed, Stop, require};
use super::{MAX_QUERY_DEPTH, Parser, Scope};
use crate::spec::names;

pub(super) const MAX_NAME: usize = 40;
/// A name for a table that comes with no `AS`, or is used before it is given, is as short as `T1`.
pub(super) const MAX_SHORT_NAME: usize = 3;

const COMBINATIONS: [(&str, Combination); 4] = [
    ("UNION ALL", Combination::UnionAll),
    ("UNION", Combination::Union),
    ("INTERSECT", Combination::Intersect),
    ("EXCEPT", Combination::Except),
];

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
        if !self.is_in_open_scope() {
            self.find_arguments(select.filter.as_ref())?;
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
        let mut outputs: Vec<Output> = Vec::new();
        self.scope().allows_aggregates = true;
        loop {
            if width.is_none() && self.cursor.take("*")? {
                let sources = self.scope().sources.iter();
                let columns =
                    sources.flat_map(|source| source.columns.iter().map(|it| source.read(it)));
                outputs.extend(columns.map(|expr| Output {
                    name: label(&expr),
                    is_named: false,
                    expr,
                }));
            } else {
                let expr = self.expression()?;
                let is_named = self.cursor.take("AS")?;
                let name = match is_named {
                    true => self.cursor.new_name(MAX_NAME)?.ok_or(Stop::Wrong)?.into(),
                    false => label(&expr),
                };
                outputs.push(Output { name, is_named, expr });
            }
            if width == Some(outputs.len()) || !self.cursor.take(",")? {
                break;
            }
        }
        self.scope().allows_aggregates = false;
        require(width.is_none_or(|width| width == outputs.len()))?;
        for index in 1..outputs.len() {
            let is_used = |name: &str| outputs[..index].iter().any(|it| it.name == name);
            outputs[index].name = names::unique(&outputs[index].name, is_used);
        }
        Ok(outputs)
    }
}

/// False for a column that is used with no aggregate, though nothing says that a group has one value of it.
fn is_of_the_group(expr: &Expr, select: &Select) -> bool {
    let follows_from_a_key = |part: &&Expr| {
        let Expr::Column(row, column) = part else { return false };
        select.keys.iter().any(|key| match key {
            // An amount of another table is most often one of many that should have been added up.
            Expr::Column(own, key) if key.is_primary => own == row || column.kind != Type::Number,
            Expr::Column(_, key) => key.key_of.is_some(),
            _ => false,
        })
    };
    let outputs = select.outputs.iter().map(|it| &it.expr);
    let implied = expr.parts().into_iter().filter(follows_from_a_key);
    let known: Vec<Expr> = select.keys.iter().chain(outputs).chain(implied).cloned().collect();
    !expr.reads_one_row(&known)
}

/// What a result with no `AS` is called in the answer. A column has its real name back.
fn label(expr: &Expr) -> String {
    match expr {
        Expr::Column(_, column) if let [field] = &column.path[..] => field.clone(),
        Expr::Column(_, column) => column.name.clone(),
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
