//! What a mock that is written by hand may know of a test, so that it can vary as a generated one does.
//!
//! All of it comes from the seed, the script and the request, so it leaks nothing.

use fastrand::Rng;
use indexmap::IndexSet;
use serde_json::Value;

use super::values::{Values, pattern};
use super::{Setup, World, parsed_json};
use crate::Spec;
use crate::script::Wish;
use crate::spec::Importer;

/// Texts that are made for one regular expression, so that its alternatives show.
const TEXTS_OF_A_PATTERN: u64 = 6;

#[derive(Clone)]
pub struct MockContext(pub(super) Setup);

impl MockContext {
    pub fn world(&self) -> World {
        self.0.world
    }

    pub fn seed(&self) -> u64 {
        self.0.seed
    }

    pub fn today(&self) -> jiff::civil::Date {
        self.0.hints.today
    }

    /// A value of a field with this JSON Schema. Some rows have what the script looks for.
    pub fn value(&self, field: &str, schema: &Value, row: usize) -> Value {
        let (schema, types) = Importer::whole(schema);
        let spec = Spec::new(None, Vec::new(), types);
        Values::new(spec, World::Typical, self.0.seed, self.0.hints.clone())
            .in_row(field, &schema, row)
    }

    /// The same for a field that is any text.
    pub fn text(&self, field: &str, row: usize) -> String {
        let value = self.value(field, &serde_json::json!({ "type": "string" }), row);
        value.as_str().unwrap_or_default().into()
    }

    /// The texts that the script compares a field with, or gives as an argument of that name to a read.
    pub fn sought_wholes(&self, field: &str) -> IndexSet<String> {
        let whole = |wish: &Wish| match wish {
            Wish::Equals(Value::String(text)) => Some(text.clone()),
            _ => None,
        };
        self.0.hints.about(field).iter().filter_map(whole).collect()
    }

    /// Texts that the script looks for inside a field.
    pub fn sought_parts(&self, field: &str) -> IndexSet<String> {
        let mut parts = IndexSet::new();
        for wish in self.0.hints.about(field) {
            match wish {
                Wish::Contains(text) => _ = parts.insert(text.clone()),
                Wish::Matches(rule) | Wish::Parses(rule) => {
                    let mut rng = Rng::with_seed(self.0.seed);
                    let texts =
                        (0..TEXTS_OF_A_PATTERN).map(|_| pattern::matching(rule, 0, &mut rng));
                    parts.extend(texts.flatten());
                }
                _ => {}
            }
        }
        parts.retain(|it| it.contains(char::is_alphanumeric));
        parts
    }

    /// The texts that the script gives to writes.
    pub fn written(&self) -> &[String] {
        &self.0.hints.written
    }

    pub fn is_parsed_as_json(&self, field: &str) -> bool {
        self.0.hints.json.texts.iter().any(|it| it.field == field)
    }

    /// JSON for a field's text, with the parts that the script uses. `is_origin` knows the path or
    /// the URL that the text is from, since a script may read several.
    pub fn json(&self, field: &str, is_origin: impl Fn(&str) -> bool, row: usize) -> Option<Value> {
        let texts = || self.0.hints.json.texts.iter().filter(|it| it.field == field);
        let own = texts().find(|it| it.origin.as_deref().is_some_and(&is_origin));
        let parsed = own.or_else(|| texts().find(|it| it.origin.is_none()))?;
        Some(self.value("data", &parsed_json::schema(&self.0.hints, &parsed.root())?, row))
    }

    /// What the script splits a field's lines at.
    pub fn separator(&self, field: &str) -> Option<&str> {
        let all = self.0.hints.separators.iter().filter(|(own, _)| own == field);
        all.map(|(_, separator)| &**separator).find(|it| !it.is_empty() && !it.contains('\n'))
    }

    pub fn is_read_as_number(&self, field: &str) -> bool {
        self.0.hints.about(field).contains(&Wish::Numeric)
    }

    /// Whether the script calls a read of this name.
    pub fn is_read(&self, method: &str) -> bool {
        self.0.hints.is_read(method)
    }
}
