//! Terms that the types vouch for.

use super::{Unmatched, fold, spelling};
use crate::Spec;
use crate::spec::{Kind, Schema, Types};

/// Whether a schema has a field of this name, in itself or below, that lists the term among its values.
fn lists(schema: &Schema, field: &str, term: &str, types: &Types) -> bool {
    let is_term = |member: &&Schema| match &member.kind {
        Kind::Const(value) => spelling(value).is_some_and(|value| fold(&value) == term),
        _ => false,
    };
    let has_it = |member: &Schema| match &member.kind {
        Kind::Array(item) => types.alternatives(item).iter().any(is_term),
        _ => is_term(&member),
    };
    let own = if let Kind::Object(object) = &schema.kind { object.fields.get(field) } else { None };
    own.is_some_and(|own| types.alternatives(&own.schema).into_iter().any(has_it))
        || schema.parts().any(|part| lists(part, field, term, types))
}

impl Unmatched {
    /// Whether the type of its field lists the term. Then it is no guess, and finding none is the answer.
    #[doc(hidden)]
    pub fn is_declared_in(&self, spec: &Spec) -> bool {
        let Some(column) = &self.column else { return false };
        let Some(method) = spec.get(&column.method) else { return false };
        let types = spec.types();
        let named = types.reached([&method.result]).into_iter().filter_map(|name| types.get(name));
        let term = fold(&self.term);
        named.chain([&method.result]).any(|schema| lists(schema, &column.name, &term, types))
    }
}
