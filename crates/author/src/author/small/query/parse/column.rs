//! Looks up the name of a column.

use super::super::tables::Column;
use super::super::tree::Expr;
use super::Parser;
use super::cursor::{Parsed, Stop, require};
use super::select::{MAX_NAME, MAX_SHORT_NAME};

impl Parser<'_> {
    /// A column, with its table or without, or the name of a result.
    pub(super) fn column(&mut self) -> Parsed<Expr> {
        if self.is_in_open_scope() {
            return self.any_column();
        }
        // The innermost scope comes first, and in it the first table that has the column.
        let scopes = self.scopes.iter().enumerate().rev();
        let sources = scopes.flat_map(|(level, it)| it.sources.iter().map(move |it| (level, it)));
        let mut after = self.cursor;
        let table = after.name(sources.clone().map(|(level, it)| (&*it.name, (level, it))))?;
        let sources: Vec<_> = match table {
            Some(table) if after.take(".")? => {
                self.cursor = after;
                vec![table]
            }
            _ => {
                let scope = &self.scopes[self.scopes.len() - 1];
                let mut after = self.cursor;
                let result = after.name(scope.outputs.iter().map(|it| (&*it.name, &it.expr)))?;
                let is_allowed =
                    |it: &&Expr| scope.allows_aggregates || it.aggregates().next().is_none();
                if let Some(result) = result.filter(is_allowed) {
                    self.cursor = after;
                    return Ok(result.clone());
                }
                sources.collect()
            }
        };
        let columns = sources.into_iter().flat_map(|(level, source)| {
            source.columns.iter().map(move |it| (&*it.name, (level, source, it)))
        });
        let (level, source, column) = self.cursor.name(columns)?.ok_or(Stop::Wrong)?;
        let expr = source.read(column);
        self.scopes[level + 1..].iter_mut().for_each(|it| it.is_correlated = true);
        Ok(expr)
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
