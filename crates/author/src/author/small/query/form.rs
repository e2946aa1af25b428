//! What an answer should look like, which SQL has no way to say.

use super::tree::Query;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Form {
    /// The first cell.
    Value,
    /// The cells of the first column.
    List,
    /// One row as an object, or else an object from the first column to the second.
    Object,
    Objects,
    /// One row as an array.
    Array,
    Arrays,
}

impl Form {
    /// As a model writes it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Value => "one value",
            Self::List => "list of values",
            Self::Object => "object",
            Self::Objects => "table",
            Self::Array => "array",
            Self::Arrays => "list of arrays",
        }
    }

    /// Those that a query's rows can take, the most natural first.
    pub fn all_for(query: &Query) -> Vec<Self> {
        let of_one_column: &[Self] = match query.has_one_row() {
            _ if query.is_total() => &[Self::Value],
            true => &[Self::Value, Self::List],
            false => &[Self::List, Self::Value],
        };
        let of_several: &[Self] = match (query.outputs().len(), query.has_one_row()) {
            (1, _) => &[],
            (_, true) => &[Self::Object, Self::Array, Self::Objects, Self::Arrays],
            (2, false) => &[Self::Objects, Self::Object, Self::Array, Self::Arrays],
            (_, false) => &[Self::Objects, Self::Array, Self::Arrays],
        };
        [of_several, if is_about_one_column(query) { of_one_column } else { &[] }].concat()
    }
}

/// Whether any further columns only show what the rows are ranked by, which models add unasked.
pub(super) fn is_about_one_column(query: &Query) -> bool {
    query.outputs()[1..].iter().all(|output| match query {
        Query::Select(select) => {
            select.limit.is_some() && select.order.iter().any(|(key, _)| *key == output.expr)
        }
        Query::Combined(..) => false,
    })
}
