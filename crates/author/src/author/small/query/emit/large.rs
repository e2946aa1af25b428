//! Tables too large for an array. The source filters and summarises as much as it can.

use indexmap::IndexMap;

use super::super::tables::{Column, Type};
use super::super::tree::{Aggregate, Expr, Function, Origin, Query, Select, Source};
use super::{Emitter, object, quoted};
use crate::author::small::names::access;

/// The field, if `expr` is a whole one of this source's rows.
fn field<'e>(expr: &'e Expr, source: &Source) -> Option<(&'e str, &'e Column)> {
    match expr {
        Expr::Column(row, column) if *row == source.row && column.path.len() == 1 => {
            Some((&column.path[0], column))
        }
        _ => None,
    }
}

/// A condition as a field, a test of `where`, and that test's value.
fn test_of<'e>(condition: &'e Expr, source: &Source) -> Option<(&'e str, &'static str, String)> {
    let Expr::Call(function, parts) = condition else { return None };
    let (name, column) = field(parts.first()?, source)?;
    let test = match function {
        Function::Compare("<") => "lt",
        Function::Compare("<=") => "lte",
        Function::Compare(">") => "gt",
        Function::Compare(">=") => "gte",
        Function::Equals if column.kind == Type::Text => "means",
        Function::Equals => "in",
        _ => return None,
    };
    let value = match (column.kind, &parts[1]) {
        (Type::Number, Expr::Number(number)) => number.to_string(),
        (Type::Boolean, Expr::Boolean(truth)) if test == "in" => truth.to_string(),
        (Type::Text, Expr::Text(text)) if test == "means" && !text.is_empty() => quoted(text),
        (Type::Date, Expr::Text(text)) if test != "in" && [7, 10].contains(&text.len()) => {
            quoted(text)
        }
        _ => return None,
    };
    Some((name, test, if test == "in" { format!("[{value}]") } else { value }))
}

/// The `where` of a call, and whether it holds all of the filter.
fn pushed_filter(select: &Select, source: &Source) -> (Option<String>, bool) {
    let conditions = select.filter.iter().flat_map(Expr::conditions);
    let mut fields = IndexMap::<&str, IndexMap<&str, String>>::new();
    let mut is_all = true;
    for condition in conditions {
        match test_of(condition, source) {
            Some((name, test, value)) => {
                is_all &= fields.entry(name).or_default().insert(test, value).is_none()
            }
            None => is_all = false,
        }
    }
    let has_tests = !fields.is_empty();
    let tests = fields.into_iter().map(|(name, tests)| (name, object(tests.into_iter())));
    (has_tests.then(|| format!("where: {}", object(tests))), is_all)
}

/// Every expression of a `SELECT` and of the queries in it.
fn expressions(select: &Select) -> Vec<&Expr> {
    fn of_query(query: &Query) -> Vec<&Expr> {
        match query {
            Query::Select(select) => expressions(select),
            Query::Combined(_, first, second) => [of_query(first), of_query(second)].concat(),
        }
    }
    let joins = select.sources.iter().filter_map(|it| it.join.as_ref());
    let of_joins = joins.flat_map(|it| [&it.earlier, &it.own].into_iter().chain(&it.condition));
    let own = select.results().chain(&select.filter).chain(&select.keys).chain(of_joins);
    let with_inner = own.flat_map(Expr::parts).flat_map(|expr| match expr {
        Expr::Query(query) | Expr::Exists(query) | Expr::InQuery(_, query) => of_query(query),
        other => vec![other],
    });
    with_inner.collect()
}

impl Emitter<'_> {
    fn large_call(&self, source: &Source, options: Vec<String>) -> Option<String> {
        let Origin::Table(index) = source.origin else { return None };
        let method = &Some(&self.tables.all[index]).filter(|it| it.is_large)?.method;
        let query = if options.is_empty() {
            String::new()
        } else {
            format!("{{ {} }}", options.join(", "))
        };
        Some(format!("{method}({query})"))
    }

    /// If the source is a large table: an array of only those rows and columns that may be needed.
    pub(super) fn large_rows(&mut self, select: &Select, source: &Source) -> Option<String> {
        let (filter, is_all) = pushed_filter(select, source);
        let mut options = Vec::from_iter(filter);
        let lists_rows = select.sources.len() == 1 && select.keys.is_empty() && !select.is_total();
        let order = select.order.iter().map(|(key, descends)| {
            let (name, _) = field(key, source).filter(|(_, column)| column.kind != Type::Text)?;
            Some(object([(name, quoted(if *descends { "desc" } else { "asc" }))].into_iter()))
        });
        if let (Some(limit), Some(order)) = (select.limit, order.collect::<Option<Vec<_>>>())
            && is_all
            && lists_rows
            && !select.is_distinct
        {
            options.extend((!order.is_empty()).then(|| format!("orderBy: [{}]", order.join(", "))));
            options.push(format!("limit: {}", limit + select.offset));
        }
        let call = self.large_call(source, options)?;
        let fields = expressions(select).into_iter().filter_map(|expr| match expr {
            Expr::Column(row, column) if *row == source.row => Some(&*column.path[0]),
            _ => None,
        });
        let fields: IndexMap<_, _> =
            fields.map(|it| (it, format!("row{}", access(it, false)))).collect();
        let code =
            format!("await Array.fromAsync({call}, (row) => ({}))", object(fields.into_iter()));
        Some(self.constant("fetched", code))
    }

    /// The groups of a large table, if `summarize` can give all that is asked of them.
    /// `group` is the name of one, in the code that becomes [`known`](Self::known).
    pub(super) fn summary(&mut self, select: &Select, group: &str) -> Option<String> {
        let [source] = &select.sources[..] else { return None };
        let (filter, is_all) = pushed_filter(select, source);
        let call = self.large_call(source, Vec::from_iter(filter))?;
        let is_grouped = select.is_total() || !select.keys.is_empty();
        let has_queries = select.results().flat_map(Expr::parts).any(|it| {
            matches!(it, Expr::Query(query) | Expr::Exists(query) | Expr::InQuery(_, query) if query.is_correlated())
        });
        let reads_one_row = select.results().any(|it| it.reads_one_row(&select.keys));
        if !is_all || !is_grouped || has_queries || reads_one_row || self.is_inline {
            return None;
        }
        let mut known = Vec::new();
        let mut options = IndexMap::<&str, Vec<String>>::new();
        for key in &select.keys {
            let (by, code) = group_key(key, source, group)?;
            options.entry("by").or_default().push(by);
            known.push((key.clone(), code));
        }
        for aggregate in select.results().flat_map(Expr::aggregates) {
            let Expr::Aggregate { function, is_distinct, argument: Some(argument) } = aggregate
            else {
                known.push((aggregate.clone(), format!("{group}.count")));
                continue;
            };
            let (name, column) = field(argument, source)?;
            let figure = match (function, is_distinct, column.kind) {
                (Aggregate::Count, false, _) if !column.is_nullable => {
                    known.push((aggregate.clone(), format!("{group}.count")));
                    continue;
                }
                (Aggregate::Count, true, _) => "distinct",
                (Aggregate::Sum, false, Type::Number) => "sum",
                (Aggregate::Mean, false, Type::Number) => "mean",
                (Aggregate::Min, _, Type::Number | Type::Date) => "min",
                (Aggregate::Max, _, Type::Number | Type::Date) => "max",
                _ => return None,
            };
            let columns = options.entry(figure).or_default();
            columns.extend((!columns.contains(&quoted(name))).then(|| quoted(name)));
            known.push((aggregate.clone(), format!("{group}.{figure}{}", access(name, false))));
        }
        self.known = known;
        let lists =
            options.into_iter().map(|(name, list)| (name, format!("[{}]", list.join(", "))));
        Some(format!("{call}.summarize({})", object(lists.chain([("count", "true".into())]))))
    }
}

/// A key as `by` has it, and the code that reads it from a group.
fn group_key(key: &Expr, source: &Source, group: &str) -> Option<(String, String)> {
    let Expr::Call(Function::FormatDate(format), parts) = key else {
        let (name, _) = field(key, source)?;
        let is_free = !["count", "sum", "mean", "min", "max", "distinct"].contains(&name);
        return is_free.then(|| (quoted(name), format!("{group}{}", access(name, false))));
    };
    let (name, _) = field(&parts[0], source).filter(|(_, column)| column.kind == Type::Date)?;
    let (part, code) = match &**format {
        "%Y" => ("year", format!("({group}.year?.toString() ?? null)")),
        "%Y-%m" => ("month", format!("{group}.month")),
        "%Y-%m-%d" => ("day", format!("{group}.day")),
        _ => return None,
    };
    Some((format!("{{ {part}: {} }}", quoted(name)), code))
}
