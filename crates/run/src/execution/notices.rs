//! Which warnings about the data concern a run.

use std::collections::HashSet;

use serde_json::Value;

use super::Execution;
use crate::guard::Notice;
use crate::meaning::Report;
use crate::sandbox::Executed;

/// Values of a result that are looked through for the columns in it.
const MAX_LOOKED_AT: usize = 100_000;

/// The names of the fields in a value. None if it is too large to tell.
fn fields_in(value: &Value) -> Option<HashSet<&str>> {
    let mut fields = HashSet::new();
    let mut left = vec![value];
    for _ in 0..MAX_LOOKED_AT {
        match left.pop() {
            None => return Some(fields),
            Some(Value::Array(items)) => {
                left.extend(items.iter().filter(|it| it.is_array() || it.is_object()))
            }
            Some(Value::Object(own)) => {
                fields.extend(own.keys().map(String::as_str));
                left.extend(own.values().filter(|it| it.is_array() || it.is_object()));
            }
            Some(_) => {}
        }
    }
    None
}

impl Execution<'_> {
    /// What the readers noticed in the tables that the script read, and in the columns that it used.
    pub(super) fn warnings_of_readers(&self, executed: &Executed, wrote: bool) -> Vec<String> {
        let named = self
            .loaded
            .prepared
            .fields
            .as_ref()
            .filter(|_| self.loaded.functions.is_empty() && !wrote);
        let returned = std::cell::LazyCell::new(|| {
            executed.result.as_ref().map_or(Some(HashSet::new()), fields_in)
        });
        let is_used = |column: &str| {
            named.is_none_or(|named| named.iter().any(|it| it == column))
                || returned.as_ref().is_none_or(|fields| fields.contains(column))
        };
        let Report { evidence, .. } = &executed.watched;
        let mut warnings = indexmap::IndexSet::new();
        for read in &evidence.reads {
            let all = self.runner.live.warnings_of(&read.method).iter();
            warnings
                .extend(Notice::texts(all.filter(|it| it.column.as_deref().is_none_or(is_used))));
        }
        warnings.into_iter().collect()
    }
}
