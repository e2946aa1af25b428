//! Looks up the name of a column.

use super::super::tables::Column;
use super::super::tree::{Expr, Source};
use super::Parser;
use super::cursor::{Cursor, Parsed, Stop, require};
use super::select::{MAX_NAME, MAX_SHORT_NAME};

impl<'t> Parser<'t> {
    /// A column, with its table or without, or the name of a result.
    pub(super) fn column(&mut self) -> Parsed<Expr> {
        if self.is_in_open_scope() {
            return self.any_column();
        }
        let scopes = self.scopes.iter().enumerate().rev();
        let sources = scopes.flat_map(|(level, it)| it.sources.iter().map(move |it| (level, it)));
        let mut after = self.cursor;
        let table = after.name(sources.clone().map(|(level, it)| (&*it.name, (level, it))))?;
        let table = if table.is_some() && after.take(".")? { table } else { None };
        let mut result = None;
        let mut candidates: Vec<_> = sources.collect();
        match table {
            Some(table) => {
                self.cursor = after;
                candidates = vec![table];
            }
            None => result = self.named_result()?,
        }
        let columns = candidates.iter().flat_map(|&(level, source)| {
            source.columns.iter().map(move |it| (&*it.name, (level, source, it)))
        });
        // The innermost scope comes first.
        let found = self.cursor.name(columns)?;
        let is_in_brackets = self.scopes.last().is_some_and(|it| it.is_in_brackets);
        if let Some((result, after)) = result.filter(|_| found.is_none() || !is_in_brackets) {
            self.cursor = after;
            return Ok(result);
        }
        let (level, source, column) = found.ok_or(Stop::Wrong)?;
        require(table.is_some() || is_unambiguous(&column.name, &self.scopes[level].sources))?;
        let expr = source.read(column);
        self.scopes[level + 1..].iter_mut().for_each(|it| it.is_correlated = true);
        Ok(expr)
    }

    /// The result that the next word names, and where that word ends.
    fn named_result(&self) -> Parsed<Option<(Expr, Cursor<'t>)>> {
        let Some(scope) = self.scopes.last() else { return Ok(None) };
        let is_allowed = |it: &Expr| scope.allows_aggregates || it.aggregates().next().is_none();
        let results = scope.outputs.iter().filter(|it| it.is_named && is_allowed(&it.expr));
        let mut after = self.cursor;
        let result = after.name(results.map(|it| (&*it.name, &it.expr)))?;
        Ok(result.map(|it| (it.clone(), after)))
    }

    /// A column whose table is still to be named. Its type is not known yet.
    fn any_column(&mut self) -> Parsed<Expr> {
        let mut tables: Vec<_> = self.tables.shown().map(|(_, table)| table).collect();
        let mut after = self.cursor;
        let known = after.name(tables.iter().map(|it| (&*it.name, *it)))?;
        let owner = match known {
            Some(table) => Some(&*table.name),
            None => after.new_name(MAX_SHORT_NAME)?,
        };
        let owner = if owner.is_some() && after.take(".")? { owner } else { None };
        if owner.is_some() {
            self.cursor = after;
            tables.retain(|it| known.is_none_or(|known| known.name == it.name));
        }
        let of_queries = self.scopes.iter().flat_map(|it| &it.sources).flat_map(|it| &it.columns);
        let columns = tables.iter().flat_map(|it| &it.columns).chain(of_queries);
        let name = self.cursor.name(columns.map(|it| (&*it.name, it.name.to_lowercase())))?;
        match name {
            Some(name) => self.scope().awaited.extend(owner.map(|it| (it.to_lowercase(), name))),
            // As in `SELECT AVG(total) FROM (SELECT SUM(price) AS total …)`.
            None => {
                let is_aggregated = self.scope().is_open && !self.scope().allows_aggregates;
                require(
                    owner.is_none() && is_aggregated && self.cursor.new_name(MAX_NAME)?.is_some(),
                )?;
                require(self.cursor.sees(")")?)?;
                self.scope().awaits_a_query = true;
            }
        }
        Ok(Expr::Column(String::new(), Column::default().into()))
    }
}

/// Whether just one table has a column of this name, or each further one is joined on it.
fn is_unambiguous(name: &str, sources: &[Source]) -> bool {
    let is_it = |column: &Column| column.name.eq_ignore_ascii_case(name);
    let reads_it = |expr: &Expr| matches!(expr, Expr::Column(_, column) if is_it(column));
    let mut further = sources.iter().filter(|it| it.columns.iter().any(is_it)).skip(1);
    further.all(|it| it.join.as_ref().is_some_and(|it| reads_it(&it.earlier) && reads_it(&it.own)))
}
