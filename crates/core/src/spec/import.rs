//! JSON Schema, in any of its dialects, to [`Schema`].

use std::collections::HashMap;

use indexmap::IndexMap;
use serde_json::{Map, Value};

use super::schema::{PRIMARY_KEY, REFERENCES};
use super::{Field, Kind, Rest, Schema, Types};

/// Deeper than this, or past the budget, a schema reads as `any`.
const MAX_DEPTH: usize = 48;
/// Schemas read for one root or named type: `allOf` and `anyOf` together can multiply.
const BUDGET: usize = 100_000;

/// The examples that one schema keeps, and the bytes of each.
const MAX_EXAMPLES: usize = 4;
const MAX_EXAMPLE_LENGTH: usize = 200;

const NUMBER_RULES: &[&str] =
    &["minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum", "multipleOf"];
const STRING_RULES: &[&str] = &["format", "minLength", "maxLength", "pattern"];
const ARRAY_RULES: &[&str] = &["minItems", "maxItems", "uniqueItems"];
const OBJECT_RULES: &[&str] = &["minProperties", "maxProperties"];

type Keywords = Map<String, Value>;

/// Reads the schemas of one document, and collects the types that they refer to.
pub struct Importer<'a> {
    document: &'a Value,
    types: Types,
    names: HashMap<String, String>,
    /// Named types not read yet. A queue, since references can chain thousands deep.
    pending: Vec<(String, &'a Value)>,
    budget: usize,
    /// `readOnly` for requests and `writeOnly` for replies: a field with that mark need not be there.
    pub excused: &'static str,
    /// Whether a `$ref` led out of the document, or nowhere.
    pub dangling: bool,
}

impl<'a> Importer<'a> {
    /// `$ref`s are looked up in `document`.
    pub fn new(document: &'a Value) -> Self {
        Self {
            document,
            types: Default::default(),
            names: Default::default(),
            pending: Default::default(),
            budget: BUDGET,
            excused: "",
            dangling: false,
        }
    }

    /// A document that is one schema.
    pub fn whole(document: &'a Value) -> (Schema, Types) {
        let mut importer = Self::new(document);
        (importer.schema(document), importer.finish())
    }

    /// Reads one JSON Schema of the document.
    pub fn schema(&mut self, json: &Value) -> Schema {
        self.budget = BUDGET;
        self.read(json, 0)
    }

    /// The named types that its schemas have referred to.
    pub fn finish(&mut self) -> Types {
        while let Some((name, json)) = self.pending.pop() {
            let schema = self.schema(json);
            self.types.set(&name, schema);
        }
        self.types.break_alias_cycles();
        std::mem::take(&mut self.types)
    }

    fn read(&mut self, json: &Value, depth: usize) -> Schema {
        let keywords = match json {
            Value::Object(keywords) if depth < MAX_DEPTH && self.budget > 0 => keywords,
            Value::Bool(false) => return Kind::Never.into(),
            _ => return Schema::default(),
        };
        self.budget -= 1;
        let mut schema = self.bare(keywords, depth + 1);
        if ["nullable", "x-nullable"].iter().any(|it| keywords.get(*it) == Some(&Value::Bool(true)))
        {
            schema = Schema::union([schema, Kind::Null.into()]);
        }
        if let Some(doc) = keywords.get("description").and_then(Value::as_str) {
            schema.doc = Some(doc.trim().to_owned()).filter(|doc| !doc.is_empty());
        }
        if let Some(default) = keywords.get("default").filter(|value| !value.is_null()) {
            schema.rules.insert("default".into(), default.clone());
        }
        for keyword in [PRIMARY_KEY, REFERENCES] {
            schema.rules.extend(keywords.get(keyword).map(|it| (keyword.into(), it.clone())));
        }
        let listed = keywords.get("examples").and_then(Value::as_array).into_iter().flatten();
        for example in listed.chain(keywords.get("example")) {
            add_example(&mut schema, example);
        }
        schema
    }

    fn bare(&mut self, keywords: &Keywords, depth: usize) -> Schema {
        let list = |keyword| keywords.get(keyword).and_then(Value::as_array);
        if let Some(pointer) = keywords.get("$ref").and_then(Value::as_str) {
            if !narrows(keywords) {
                return self.reference(pointer);
            }
            let whole = self.merged(without(keywords, "$ref"), self.target(pointer), depth);
            return self.read(&whole.into(), depth);
        }
        if let Some(parts) = list("allOf") {
            let own = without(keywords, "allOf");
            return match parts.as_slice() {
                [only] if !narrows(&own) => self.read(only, depth),
                _ => self.read(&self.merged(own, parts, depth).into(), depth),
            };
        }
        for keyword in ["anyOf", "oneOf"] {
            let Some(choices) = list(keyword) else { continue };
            let own = without(keywords, keyword);
            let read = |choice| match narrows(&own) {
                true => self.read(&self.merged(own.clone(), [choice], depth).into(), depth),
                false => self.read(choice, depth),
            };
            return Schema::union(choices.iter().map(read).collect::<Vec<_>>());
        }
        if let Some(value) = keywords.get("const") {
            return constant(value);
        }
        if let Some(values) = list("enum").filter(|values| !values.is_empty()) {
            return Schema::union(values.iter().map(constant));
        }
        match keywords.get("type") {
            Some(Value::String(name)) => self.typed(name, keywords, depth),
            Some(Value::Array(names)) if names.len() < 8 => {
                let names = names.iter().filter_map(Value::as_str);
                Schema::union(
                    names.map(|name| self.typed(name, keywords, depth)).collect::<Vec<_>>(),
                )
            }
            _ if keywords.contains_key("properties") => self.typed("object", keywords, depth),
            _ if keywords.contains_key("items") => self.typed("array", keywords, depth),
            _ if keywords.get("not").is_some_and(|not| *not == Value::Object(Map::new())) => {
                Kind::Never.into()
            }
            _ => Schema::default(),
        }
    }

    fn typed(&mut self, name: &str, keywords: &Keywords, depth: usize) -> Schema {
        let (kind, rules) = match name {
            "null" => (Kind::Null, &[][..]),
            "boolean" => (Kind::Boolean, &[][..]),
            "integer" => (Kind::Integer, NUMBER_RULES),
            "number" => (Kind::Number, NUMBER_RULES),
            "string" | "file" => (Kind::String, STRING_RULES),
            "object" => (self.object(keywords, depth), OBJECT_RULES),
            "array" => match keywords.get("prefixItems").or(keywords.get("items")) {
                Some(Value::Array(parts)) => (
                    Kind::Tuple(parts.iter().map(|part| self.read(part, depth)).collect()),
                    &[][..],
                ),
                item => {
                    let item = item.map(|item| self.read(item, depth)).unwrap_or_default();
                    (Kind::Array(Box::new(item)), ARRAY_RULES)
                }
            },
            _ => (Kind::Any, &[][..]),
        };
        let rules = rules.iter().filter_map(|&keyword| rule(keyword, keywords)).collect();
        let mut schema = Schema { kind, doc: None, rules };
        if super::decimal::is_described(&schema.kind, keywords) {
            schema.set_decimal();
        }
        schema
    }

    fn object(&mut self, keywords: &Keywords, depth: usize) -> Kind {
        let required = keywords.get("required").and_then(Value::as_array);
        let mut fields = IndexMap::new();
        for (name, json) in
            keywords.get("properties").and_then(Value::as_object).into_iter().flatten()
        {
            let optional = !required.is_some_and(|names| names.iter().any(|n| n == name))
                || json[self.excused] == true;
            fields.insert(name.clone(), Field { schema: self.read(json, depth), optional });
        }
        let patterns = keywords.get("patternProperties").and_then(Value::as_object);
        let rest = match (patterns, keywords.get("additionalProperties")) {
            (Some(patterns), _) if !patterns.is_empty() => {
                let values: Vec<_> = patterns.values().map(|json| self.read(json, depth)).collect();
                Rest::Of(Box::new(Schema::union(values)))
            }
            (_, Some(Value::Bool(false))) => Rest::Closed,
            (_, Some(json)) => Rest::Of(Box::new(self.read(json, depth))),
            (_, None) if !keywords.contains_key("properties") => Rest::Of(Box::default()),
            (_, None) => Rest::Unsaid,
        };
        Kind::Object(super::Object { fields, rest })
    }

    /// What a `$ref` points at. Only this document is looked in: nothing is ever fetched.
    pub fn target(&self, pointer: &str) -> Option<&'a Value> {
        Self::target_in(self.document, pointer)
    }

    #[doc(hidden)]
    pub fn target_in<'d>(document: &'d Value, pointer: &str) -> Option<&'d Value> {
        let path = pointer.strip_prefix('#')?;
        document.pointer(path).or_else(|| {
            document.pointer(&percent_encoding::percent_decode_str(path).decode_utf8_lossy())
        })
    }

    fn reference(&mut self, pointer: &str) -> Schema {
        if !self.names.contains_key(pointer) {
            let Some(target) = self.target(pointer) else {
                self.dangling = true;
                return Schema::default();
            };
            let last = pointer.rsplit_once('/').map_or("Root", |(_, last)| last);
            let name = self.types.add(last, Schema::default());
            self.pending.push((name.clone(), target));
            self.names.insert(pointer.to_owned(), name);
        }
        Kind::Ref(self.names[pointer].clone()).into()
    }

    /// One schema that says all that `own` and `parts` say. Of two single values, the first stands.
    fn merged<'j>(
        &self,
        mut own: Keywords,
        parts: impl IntoIterator<Item = &'j Value>,
        depth: usize,
    ) -> Keywords
    where
        'a: 'j,
    {
        let mut pending: std::collections::VecDeque<&Value> = parts.into_iter().collect();
        let mut steps = 0;
        while let Some(part) = pending.pop_front().filter(|_| steps < 256 && depth < MAX_DEPTH) {
            steps += 1;
            for (keyword, value) in part.as_object().into_iter().flatten() {
                match (keyword.as_str(), own.get_mut(keyword), value) {
                    ("$ref", _, Value::String(pointer)) => pending.extend(self.target(pointer)),
                    ("allOf", _, Value::Array(more)) => pending.extend(more),
                    ("properties", Some(Value::Object(known)), Value::Object(more)) => {
                        known.extend(more.clone());
                    }
                    ("required", Some(Value::Array(known)), Value::Array(more)) => {
                        known.extend(more.iter().cloned());
                    }
                    ("$defs" | "definitions", ..) | (_, Some(_), _) => {}
                    _ => _ = own.insert(keyword.clone(), value.clone()),
                }
            }
        }
        own
    }
}

/// An example of a list or an object is kept as examples of its parts, which is where a mock looks.
fn add_example(schema: &mut Schema, example: &Value) {
    match (&mut schema.kind, example) {
        (Kind::Object(object), Value::Object(parts)) => {
            for (name, part) in parts {
                if let Some(field) = object.fields.get_mut(name) {
                    add_example(&mut field.schema, part);
                }
            }
        }
        (Kind::Array(item), Value::Array(parts)) => {
            parts.iter().for_each(|part| add_example(item, part));
        }
        (Kind::Union(members), Value::Object(_) | Value::Array(_)) => {
            members.iter_mut().for_each(|member| add_example(member, example));
        }
        (_, Value::String(text)) if text.len() > MAX_EXAMPLE_LENGTH => {}
        (_, Value::String(_) | Value::Number(_)) => {
            let known = schema.rules.entry("examples").or_insert(Value::Array(Vec::new()));
            if let Value::Array(known) = known
                && known.len() < MAX_EXAMPLES
                && !known.contains(example)
            {
                known.push(example.clone());
            }
        }
        _ => {}
    }
}

/// Whether keywords beside a `$ref` or a choice say more than a description does.
fn narrows(keywords: &Keywords) -> bool {
    [&["properties", "required", "items"], NUMBER_RULES, STRING_RULES, ARRAY_RULES]
        .iter()
        .any(|group| group.iter().any(|&keyword| keywords.contains_key(keyword)))
}

fn without(keywords: &Keywords, dropped: &str) -> Keywords {
    let kept = keywords.iter().filter(|(keyword, _)| {
        let said_once = ["description", "default", "example", "examples", "$defs", "definitions"];
        *keyword != dropped && !said_once.contains(&keyword.as_str())
    });
    kept.map(|(keyword, value)| (keyword.clone(), value.clone())).collect()
}

fn constant(value: &Value) -> Schema {
    if value.is_null() { Kind::Null } else { Kind::Const(value.clone()) }.into()
}

/// A rule in its 2020-12 spelling. One of the wrong type is dropped, as validators would refuse it.
fn rule(keyword: &str, keywords: &Keywords) -> Option<(String, Value)> {
    let exclusive = |flag| keywords.get(flag) == Some(&Value::Bool(true));
    let value = match keyword {
        "minimum" if exclusive("exclusiveMinimum") => return None,
        "maximum" if exclusive("exclusiveMaximum") => return None,
        "exclusiveMinimum" if exclusive(keyword) => keywords.get("minimum")?,
        "exclusiveMaximum" if exclusive(keyword) => keywords.get("maximum")?,
        _ => keywords.get(keyword)?,
    };
    let fits = match keyword {
        "format" | "pattern" => value.is_string(),
        "uniqueItems" => *value == Value::Bool(true),
        "multipleOf" => value.as_f64().is_some_and(|step| step > 0.0),
        _ if NUMBER_RULES.contains(&keyword) => value.is_number(),
        _ => value.is_u64(),
    };
    fits.then(|| (keyword.to_owned(), value.clone()))
}
