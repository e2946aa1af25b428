//! A query whose names have all been looked up.

use serde_json::Value;

use super::tables::{Column, Type};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Query {
    Select(Box<Select>),
    Combined(Combination, Box<Query>, Box<Query>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Combination {
    Union,
    UnionAll,
    Intersect,
    Except,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Select {
    pub is_distinct: bool,
    pub outputs: Vec<Output>,
    pub sources: Vec<Source>,
    pub filter: Option<Expr>,
    pub keys: Vec<Expr>,
    pub having: Option<Expr>,
    /// Each with whether it descends.
    pub order: Vec<(Expr, bool)>,
    pub limit: Option<usize>,
    pub offset: usize,
    /// Whether it reads a row of a query around it.
    pub is_correlated: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Output {
    pub name: String,
    /// Whether the query gave it that name, and can use it.
    pub is_named: bool,
    pub expr: Expr,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Source {
    /// What the query calls it.
    pub name: String,
    /// What the script calls one of its rows.
    pub row: String,
    pub origin: Origin,
    pub columns: Vec<Column>,
    /// What its method is called with.
    pub arguments: Vec<Value>,
    /// None for the first.
    pub join: Option<Join>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Origin {
    Table(usize),
    Query(Query),
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Join {
    /// A column of an earlier source, and the one of this source that must equal it.
    pub earlier: Expr,
    pub own: Expr,
    pub condition: Option<Expr>,
    pub is_left: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Expr {
    Null,
    Number(f64),
    Text(String),
    Boolean(bool),
    /// The [`Source::row`] that it is read from, and the column.
    Column(String, Box<Column>),
    /// What an aggregate function gives. `COUNT(*)` has no argument.
    Aggregate {
        function: Aggregate,
        is_distinct: bool,
        argument: Option<Box<Expr>>,
    },
    Query(Query),
    Exists(Query),
    InQuery(Box<Expr>, Query),
    Call(Function, Vec<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Aggregate {
    Count,
    Sum,
    Mean,
    Median,
    Min,
    Max,
}

/// Operators and scalar functions.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Function {
    And,
    Or,
    Not,
    IsNull,
    Equals,
    /// `<`, `<=`, `>` or `>=`.
    Compare(&'static str),
    Like(String),
    /// `+`, `-`, `*`, `/` or `%`.
    Arithmetic(&'static str),
    Concatenate,
    /// Conditions and results in turn, then the result for all else.
    Case,
    Coalesce,
    NullIf,
    Abs,
    Round,
    Length,
    Lower,
    Upper,
    Trim,
    Substring,
    Replace,
    ToNumber,
    ToInteger,
    ToText,
    /// A date in this format of `strftime`.
    FormatDate(String),
    /// A date, moved by so many of this unit, or to its start.
    MoveDate(Option<i32>, &'static str),
    /// A date as a number of days.
    Days,
}

impl Function {
    pub fn of<const N: usize>(self, arguments: [Expr; N]) -> Expr {
        Expr::Call(self, arguments.into())
    }
}

impl Expr {
    pub fn kind(&self) -> Type {
        use Function::*;
        let common = |parts: &mut dyn Iterator<Item = &Expr>| {
            let mut kinds = parts.filter(|it| **it != Expr::Null).map(Expr::kind);
            kinds.next().filter(|first| kinds.all(|it| it == *first)).unwrap_or_default()
        };
        match self {
            Self::Null => Type::Unknown,
            Self::Number(_) => Type::Number,
            Self::Text(_) => Type::Text,
            Self::Boolean(_) | Self::Exists(_) | Self::InQuery(..) => Type::Boolean,
            Self::Column(_, column) => column.kind,
            Self::Aggregate {
                function: Aggregate::Min | Aggregate::Max,
                argument: Some(it),
                ..
            } => it.kind(),
            Self::Aggregate { .. } => Type::Number,
            Self::Query(query) => query.outputs()[0].expr.kind(),
            Self::Call(function, parts) => match function {
                And | Or | Not | IsNull | Equals | Compare(_) | Like(_) => Type::Boolean,
                Arithmetic(_) | Abs | Round | Length | ToNumber | ToInteger | Days => Type::Number,
                FormatDate(format) if ["%Y-%m", "%Y-%m-%d"].contains(&&**format) => Type::Date,
                Concatenate | Lower | Upper | Trim | Substring | Replace | ToText
                | FormatDate(_) => Type::Text,
                MoveDate(..) => Type::Date,
                Case => common(&mut parts.iter().skip(1).step_by(2).chain(parts.last())),
                Coalesce | NullIf => common(&mut parts.iter()),
            },
        }
    }

    /// Itself and all that is in it, but for what is in an inner query.
    pub fn parts(&self) -> Vec<&Expr> {
        let inner: &[Expr] = match self {
            Self::Aggregate { argument: Some(it), .. } | Self::InQuery(it, _) => {
                std::slice::from_ref(it)
            }
            Self::Call(_, parts) => parts,
            _ => &[],
        };
        [self].into_iter().chain(inner.iter().flat_map(Self::parts)).collect()
    }

    pub fn aggregates(&self) -> impl Iterator<Item = &Expr> {
        self.parts().into_iter().filter(|it| matches!(it, Self::Aggregate { .. }))
    }

    /// Whether it reads a column outside any aggregate and any of `keys`.
    pub fn reads_one_row(&self, keys: &[Expr]) -> bool {
        match self {
            _ if keys.contains(self) => false,
            Self::Column(..) => true,
            Self::InQuery(it, _) => it.reads_one_row(keys),
            Self::Call(_, parts) => parts.iter().any(|it| it.reads_one_row(keys)),
            _ => false,
        }
    }

    /// The conditions that `AND` joins in it.
    pub fn conditions(&self) -> Vec<&Expr> {
        match self {
            Self::Call(Function::And, parts) => parts.iter().flat_map(Self::conditions).collect(),
            _ => vec![self],
        }
    }
}

impl Select {
    /// What is worked out for each group, or for each row if there are none.
    pub fn results(&self) -> impl Iterator<Item = &Expr> {
        let outputs = self.outputs.iter().map(|it| &it.expr);
        outputs.chain(&self.having).chain(self.order.iter().map(|(it, _)| it))
    }

    /// Whether all its rows make one group.
    pub fn is_total(&self) -> bool {
        self.keys.is_empty() && self.outputs.iter().any(|it| it.expr.aggregates().next().is_some())
    }

    /// If it has just one `MIN` or `MAX`: its argument, and whether it is `MAX`.
    /// As in SQLite, a group's plain columns are then those of the row that has that value.
    pub fn extreme(&self) -> Option<(&Expr, bool)> {
        let mut extremes = self.results().flat_map(Expr::aggregates).filter_map(|it| match it {
            Expr::Aggregate {
                function: function @ (Aggregate::Min | Aggregate::Max),
                argument,
                ..
            } => Some((argument.as_deref()?, *function == Aggregate::Max)),
            _ => None,
        });
        let first = extremes.next()?;
        extremes.all(|it| it == first).then_some(first)
    }
}

impl Query {
    pub fn outputs(&self) -> &[Output] {
        match self {
            Self::Select(select) => &select.outputs,
            Self::Combined(_, first, _) => first.outputs(),
        }
    }

    pub fn is_total(&self) -> bool {
        matches!(self, Self::Select(select) if select.is_total())
    }

    pub fn has_one_row(&self) -> bool {
        matches!(self, Self::Select(select) if select.is_total() || select.limit == Some(1))
    }

    pub fn is_correlated(&self) -> bool {
        match self {
            Self::Select(select) => select.is_correlated,
            Self::Combined(_, first, second) => first.is_correlated() || second.is_correlated(),
        }
    }
}
