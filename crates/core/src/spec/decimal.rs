//! Which values are decimals: amounts that binary floating point would get wrong.

use std::collections::HashMap;

use serde_json::{Map, Value, json};

use super::{Kind, Schema, Spec, Types};

const FORMAT: &str = "decimal";

/// Whether some keywords describe a decimal. Generators each have their own way to say so.
pub(super) fn is_described(kind: &Kind, keywords: &Map<String, Value>) -> bool {
    let text = |keyword| keywords.get(keyword).and_then(Value::as_str);
    let format = text("format").map(|it| it.to_lowercase().replace(['-', '_'], ""));
    match (kind, format.as_deref()) {
        (
            Kind::String | Kind::Number,
            Some("decimal" | "decimal128" | "bigdecimal" | "numeric"),
        ) => true,
        (Kind::String, None) => text("pattern").is_some_and(takes_only_decimals),
        _ => false,
    }
}

fn takes_only_decimals(pattern: &str) -> bool {
    // Few patterns have a decimal point, and compiling each of a large API's would take long.
    if !pattern.contains(r"\.") && !pattern.contains("[.]") {
        return false;
    }
    jsonschema::draft202012::new(&json!({ "pattern": pattern })).is_ok_and(|validator| {
        let takes = |text: &&str| validator.is_valid(&json!(text));
        ["1.25", "12.50"].iter().all(takes)
            && !["", "a", "12.50a", "1.2.3", "12-50", "1,200.50", "$1.50", "1.50%"]
                .iter()
                .any(takes)
    })
}

/// What validation takes for one.
pub(super) fn is_decimal_text(text: &str) -> bool {
    text.parse::<f64>().is_ok() && !text.contains(['i', 'I', 'n', 'N'])
}

impl Schema {
    /// Whether it is a decimal, as text or as a number. In JSON Schema, that is `"format": "decimal"`.
    pub fn is_decimal(&self) -> bool {
        self.format() == Some(FORMAT)
    }

    /// Marks the texts and numbers among its members as decimals.
    pub fn set_decimal(&mut self) {
        match &mut self.kind {
            Kind::Union(members) => members.iter_mut().for_each(Self::set_decimal),
            Kind::String | Kind::Number => _ = self.rules.insert("format".into(), FORMAT.into()),
            _ => {}
        }
    }
}

impl Types {
    pub(crate) fn is_decimal_text(&self, schema: &Schema) -> bool {
        self.alternatives(schema).iter().any(|it| it.kind == Kind::String && it.is_decimal())
    }
}

/// What a spec has of decimals.
#[derive(Clone, Debug, Default)]
pub(super) struct Decimals {
    has_any: bool,
    /// For each name of a field: whether all fields of that name are decimals as text.
    fields: HashMap<String, bool>,
}

impl Decimals {
    fn note(&mut self, schema: &Schema, types: &Types) {
        self.has_any |= schema.is_decimal();
        if let Kind::Object(object) = &schema.kind {
            for (name, field) in &object.fields {
                *self.fields.entry(name.clone()).or_insert(true) &=
                    types.is_decimal_text(&field.schema);
            }
        }
        schema.parts().for_each(|part| self.note(part, types));
    }
}

impl Spec {
    fn decimals(&self) -> &Decimals {
        self.0.decimals.get_or_init(|| {
            let results = self.methods().map(|method| &method.result);
            let own: Vec<&Schema> = results.chain(self.input()).chain(self.output()).collect();
            let named = self.types().reached(own.iter().copied());
            let mut decimals = Decimals::default();
            for schema in named.iter().filter_map(|name| self.types().get(name)).chain(own) {
                decimals.note(schema, self.types());
            }
            decimals.into()
        })
    }

    /// Whether a script gets or gives any.
    #[doc(hidden)]
    pub fn has_decimals(&self) -> bool {
        self.decimals().has_any
    }

    pub(crate) fn is_decimal_text_field(&self, name: &str) -> bool {
        self.decimals().fields.get(name) == Some(&true)
    }
}
