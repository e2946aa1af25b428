//! What a reply's type says of pages.

use super::names::{self, is_among, plain};
use crate::schema::{Kind, Schema, Types};

/// The plain names of a type's fields, with those inside its envelopes.
pub struct ReplyType(Vec<String>);

impl ReplyType {
    pub fn of(result: &Schema, types: &Types) -> Self {
        let fields = |schema| {
            let objects = types.alternatives(schema).into_iter().filter_map(|it| match &it.kind {
                Kind::Object(object) => Some(&object.fields),
                _ => None,
            });
            objects.flatten().map(|(key, it)| (plain(key), &it.schema)).collect::<Vec<_>>()
        };
        let mut all = Vec::new();
        for (name, schema) in fields(result) {
            if names::is_envelope(&name) || is_among(&name, names::LISTS) {
                all.extend(fields(schema).into_iter().map(|(inner, _)| inner));
            }
            all.push(name);
        }
        Self(all)
    }

    pub fn has_link(&self) -> bool {
        self.0
            .iter()
            .any(|name| is_among(name, names::NEXT_LINKS) || is_among(name, "next nextpage"))
    }

    /// Whether it is known to have no place for a token.
    pub fn lacks_token(&self) -> bool {
        let may_be_one = |name: &String| {
            names::is_envelope(name)
                || names::is_next_token(name)
                || is_among(name, names::DOUBTFUL_TOKENS)
        };
        !self.0.is_empty() && !self.has_link() && !self.0.iter().any(may_be_one)
    }
}
