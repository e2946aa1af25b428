//! A bound in a table's `where` that is no ISO date would be compared with its dates as text, and pass the wrong rows.

use serde_json::Value;

use crate::spec::{Kind, Schema};
use crate::{Method, Spec};

/// Whether its order as text is that of the dates. `2024-02-31` will do for the end of a month.
fn starts_like_a_date(text: &str) -> bool {
    let is_digits =
        |part: &str, length| part.len() == length && part.bytes().all(|it| it.is_ascii_digit());
    let day = text.split(['T', ' ']).next().unwrap_or_default();
    let mut parts = day.split('-');
    text.is_empty()
        || parts.next().is_some_and(|year| is_digits(year, 4)) && parts.all(|it| is_digits(it, 2))
}

/// What is wrong with the first such bound among a call's arguments.
pub(super) fn misfit(spec: &Spec, method: &Method, arguments: &Value) -> Option<String> {
    let Kind::Object(row) = &spec.types().resolve(method.row()?).kind else { return None };
    let is_date = |it: &&Schema| it.format().is_some_and(|format| format.contains("date"));
    arguments[method.query_name()]["where"].as_object()?.iter().find_map(|(column, tests)| {
        let is_odd = |test: &&str| tests[*test].as_str().is_some_and(|it| !starts_like_a_date(it));
        let test = ["gt", "gte", "lt", "lte"].into_iter().find(is_odd)?;
        spec.types().alternatives(&row.fields.get(column)?.schema).iter().any(is_date).then(|| {
            format!(
                "`{test}` of {column:?} needs a date such as \"2024-06-01\", \"2024-06\" or \"2024\", however the file writes its own"
            )
        })
    })
}
