//! A user's words on what a method or a column is.

use std::collections::HashSet;

use super::{Kind, Schema, Spec, names};
use crate::{Error, ErrorKind, Remedy, Result};

impl Spec {
    /// The same API with words on `METHOD`, or on `METHOD.COLUMN` of what it gives. **A model sees them.**
    ///
    /// They come before what is said of it already.
    pub fn with_description(&self, subject: &str, words: &str) -> Result<Spec> {
        let refuse =
            |why: &str| Error::new(ErrorKind::Config, format!("cannot describe {subject}: {why}"));
        let describe = |doc: &mut Option<String>| match doc {
            Some(known) if known.contains(words.trim()) => {}
            Some(known) => *known = format!("{}\n{known}", words.trim()),
            None => *doc = Some(words.trim().into()),
        };
        if let Some(index) = self.methods().position(|method| method.name() == subject) {
            return Ok(self.changed(|parts| describe(&mut parts.methods[index].doc)));
        }
        let named = self.methods().enumerate().find_map(|(index, method)| {
            Some((index, subject.strip_prefix(method.name())?.strip_prefix('.')?))
        });
        let Some((index, column)) = named else {
            return Err(refuse("write METHOD or METHOD.COLUMN").with_remedy(Remedy::ShowTypes));
        };
        let mut known = Vec::new();
        let described = self.changed(|parts| {
            let mut visit = |name: &str, schema: &mut Schema| {
                known.push(name.to_owned());
                if name == column {
                    describe(&mut schema.doc);
                }
            };
            let mut named_types = Vec::new();
            each_field(&mut parts.methods[index].result, &mut named_types, &mut visit);
            let mut seen = HashSet::new();
            while let Some(name) = named_types.pop() {
                if let Some(mut schema) =
                    parts.types.get(&name).filter(|_| seen.insert(name.clone())).cloned()
                {
                    each_field(&mut schema, &mut named_types, &mut visit);
                    parts.types.set(&name, schema);
                }
            }
        });
        if known.iter().any(|name| name == column) {
            return Ok(described);
        }
        Err(match names::nearest(column, known.iter().map(String::as_str)) {
            Some(nearest) => refuse(&format!("there is no such column; did you mean {nearest:?}?")),
            None => refuse("there is no such column").with_remedy(Remedy::ShowTypes),
        })
    }

    /// The same with the words that `other` has on the tables and columns of the same names.
    pub(crate) fn described_like(mut self, other: &Spec) -> Spec {
        for method in other.methods() {
            let mut said = vec![(method.name().to_owned(), method.doc())];
            for (column, schema) in other.columns_of(method).unwrap_or_default() {
                said.push((format!("{}.{column}", method.name()), schema.doc.as_deref()));
            }
            for (subject, words) in said {
                for line in words.unwrap_or_default().lines().rev() {
                    self = self.with_description(&subject, line).unwrap_or(self);
                }
            }
        }
        self
    }
}

fn each_field(
    schema: &mut Schema,
    named_types: &mut Vec<String>,
    visit: &mut impl FnMut(&str, &mut Schema),
) {
    match &mut schema.kind {
        Kind::Ref(name) => named_types.push(name.clone()),
        Kind::Object(object) => {
            object.fields.iter_mut().for_each(|(name, field)| visit(name, &mut field.schema))
        }
        _ => {}
    }
    schema.parts_mut().for_each(|part| each_field(part, named_types, visit));
}
