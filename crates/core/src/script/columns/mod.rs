//! Which columns of each table a script can read. The others need not be built.
//!
//! A wrong answer here would change a result in silence, so types are not trusted and nothing is
//! guessed. Whatever may be the same value is one node of a [`Graph`](graph::Graph), as in
//! Steensgaard's analysis. A table stays whole if one of its rows may reach code that is not
//! modelled in `builtins.rs`, and all tables do if the script uses what the graph cannot follow.

mod builtins;
mod graph;
mod walk;

use std::collections::HashMap;

use swc_core::ecma::visit::VisitWith;

use super::Parsed;
use crate::Spec;
use walk::Walker;

/// By method. A table that is left out may be read whole.
pub fn columns_read(parsed: &Parsed, spec: &Spec) -> HashMap<String, Vec<String>> {
    // Helpers have `api` too, and what they do with its rows is not seen.
    if !spec.scope().helpers.is_empty() || spec.methods().all(|it| it.row().is_none()) {
        return HashMap::new();
    }
    let mut walker = Walker::new(spec, parsed.undeclared());
    parsed.module.visit_with(&mut walker);
    let Walker { mut graph, rows, is_lost, .. } = walker;
    if is_lost || rows.is_empty() || !graph.settle() {
        return HashMap::new();
    }
    let read = |(method, row)| Some((spec.method(method).name.clone(), graph.fields_read(row)?));
    rows.into_iter().filter_map(read).collect()
}
