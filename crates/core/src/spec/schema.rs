//! The one form that every JSON Schema is turned into.

use indexmap::IndexMap;
use serde_json::{Map, Value, json};

pub(super) const PRIMARY_KEY: &str = "x-primary-key";
pub(super) const REFERENCES: &str = "x-references";

/// A type, with what is said about it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Schema {
    /// What sort of value it is.
    pub kind: Kind,
    /// Its description, for the model.
    pub doc: Option<String>,
    /// JSON Schema keywords that narrow the type without changing it, and `default`, `examples` and keys.
    pub rules: Map<String, Value>,
}

/// A sort of value.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Kind {
    /// Any value.
    #[default]
    Any,
    /// No value at all.
    Never,
    /// Null.
    Null,
    /// True or false.
    Boolean,
    /// A whole number.
    Integer,
    /// Any number.
    Number,
    /// Text.
    String,
    /// Exactly this value.
    Const(Value),
    /// A list of these.
    Array(Box<Schema>),
    /// A list of exactly these, in this order.
    Tuple(Vec<Schema>),
    /// An object.
    Object(Object),
    /// Any of these. Make it with [`Schema::union`].
    Union(Vec<Schema>),
    /// One of the spec's named types.
    Ref(String),
}

/// An object's fields.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Object {
    /// Its named fields, in their order.
    pub fields: IndexMap<String, Field>,
    /// What else it holds.
    pub rest: Rest,
}

/// A field of an object, or an argument of a method.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    /// Its type.
    pub schema: Schema,
    /// Whether it may be left out.
    pub optional: bool,
}

/// What an object holds besides its named fields.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Rest {
    /// Nothing that a script should use, though a call that passes more is not refused.
    #[default]
    Unsaid,
    /// Nothing.
    Closed,
    /// Any number of these.
    Of(Box<Schema>),
}

impl From<Kind> for Schema {
    fn from(kind: Kind) -> Self {
        Self { kind, ..Self::default() }
    }
}

impl Schema {
    /// A list of `item`s.
    pub fn array(item: Schema) -> Self {
        Kind::Array(Box::new(item)).into()
    }

    /// An object.
    pub fn object(fields: IndexMap<String, Field>, rest: Rest) -> Self {
        Kind::Object(Object { fields, rest }).into()
    }

    /// Any of `members`, flattened and without repeats.
    pub fn union(members: impl IntoIterator<Item = Schema>) -> Self {
        let mut flat: Vec<Schema> = Vec::new();
        for member in members {
            let parts = match member.kind {
                Kind::Any => return Self::default(),
                Kind::Never => continue,
                Kind::Union(parts) => parts,
                _ => vec![member],
            };
            let before = flat.len();
            for part in parts {
                if matches!(part.kind, Kind::Const(_)) && before > 64
                    || !flat[..before].contains(&part)
                {
                    flat.push(part);
                }
            }
        }
        match flat.len() {
            0 => Kind::Never.into(),
            1 => flat.remove(0),
            _ => Kind::Union(flat).into(),
        }
    }

    pub(crate) fn number_rule(&self, keyword: &str) -> Option<f64> {
        self.rules.get(keyword)?.as_f64()
    }

    /// Its `format`, such as `date`.
    pub fn format(&self) -> Option<&str> {
        self.rules.get("format")?.as_str()
    }

    /// Whether it is a column of its table's primary key.
    pub fn is_primary_key(&self) -> bool {
        self.rules.get(PRIMARY_KEY) == Some(&Value::Bool(true))
    }

    /// Declares it a column of its table's primary key.
    pub fn set_primary_key(&mut self) {
        self.rules.insert(PRIMARY_KEY.into(), true.into());
    }

    /// If it is a foreign key: the method that gives the other table, and the column there.
    pub fn references(&self) -> Option<(&str, &str)> {
        let target = self.rules.get(REFERENCES)?;
        Some((target["method"].as_str()?, target["field"].as_str()?))
    }

    /// Declares it a foreign key.
    pub fn set_references(&mut self, method: &str, field: &str) {
        self.rules.insert(REFERENCES.into(), json!({ "method": method, "field": field }));
    }

    /// Makes it no foreign key, and says what it referred to.
    pub fn take_references(&mut self) -> Option<(String, String)> {
        let (method, field) = self.references()?;
        let target = (method.to_owned(), field.to_owned());
        self.rules.shift_remove(REFERENCES);
        Some(target)
    }

    pub(crate) fn examples(&self) -> &[Value] {
        self.rules.get("examples").and_then(Value::as_array).map_or(&[], Vec::as_slice)
    }

    /// A union's members, or the schema itself.
    pub fn members(&self) -> &[Schema] {
        match &self.kind {
            Kind::Union(members) => members,
            _ => std::slice::from_ref(self),
        }
    }

    /// Calls `visit` with every type name in it, without following them.
    pub(crate) fn each_ref<'a>(&'a self, visit: &mut impl FnMut(&'a str)) {
        match &self.kind {
            Kind::Ref(name) => visit(name),
            Kind::Array(item) => item.each_ref(visit),
            Kind::Tuple(parts) | Kind::Union(parts) => {
                parts.iter().for_each(|part| part.each_ref(visit));
            }
            Kind::Object(object) => {
                object.fields.values().for_each(|field| field.schema.each_ref(visit));
                if let Rest::Of(rest) = &object.rest {
                    rest.each_ref(visit);
                }
            }
            _ => {}
        }
    }

    /// The schemas directly inside it.
    pub fn parts(&self) -> Box<dyn Iterator<Item = &Schema> + '_> {
        match &self.kind {
            Kind::Array(item) => Box::new(std::iter::once(&**item)),
            Kind::Tuple(parts) | Kind::Union(parts) => Box::new(parts.iter()),
            Kind::Object(Object { fields, rest }) => {
                let rest = if let Rest::Of(rest) = rest { Some(&**rest) } else { None };
                Box::new(fields.values().map(|field| &field.schema).chain(rest))
            }
            _ => Box::new(std::iter::empty()),
        }
    }

    /// The same, to change them.
    pub fn parts_mut(&mut self) -> Box<dyn Iterator<Item = &mut Schema> + '_> {
        match &mut self.kind {
            Kind::Array(item) => Box::new(std::iter::once(&mut **item)),
            Kind::Tuple(parts) | Kind::Union(parts) => Box::new(parts.iter_mut()),
            Kind::Object(Object { fields, rest }) => {
                let rest = if let Rest::Of(rest) = rest { Some(&mut **rest) } else { None };
                Box::new(fields.values_mut().map(|field| &mut field.schema).chain(rest))
            }
            _ => Box::new(std::iter::empty()),
        }
    }

    /// Gives the type names in it their new names.
    pub fn rename(&mut self, names: &IndexMap<String, String>) {
        if let Kind::Ref(name) = &mut self.kind
            && let Some(new) = names.get(name)
        {
            name.clone_from(new);
        }
        self.parts_mut().for_each(|part| part.rename(names));
    }

    /// As JSON Schema 2020-12, with named types under `#/$defs`.
    pub fn to_json(&self) -> Value {
        let all = |parts: &[Schema]| parts.iter().map(Self::to_json).collect::<Vec<_>>();
        let mut json = match &self.kind {
            Kind::Any => json!({}),
            Kind::Never => json!({ "not": {} }),
            Kind::Null => json!({ "type": "null" }),
            Kind::Boolean => json!({ "type": "boolean" }),
            Kind::Integer => json!({ "type": "integer" }),
            Kind::Number => json!({ "type": "number" }),
            Kind::String => json!({ "type": "string" }),
            Kind::Const(value) => json!({ "const": value }),
            Kind::Array(item) => json!({ "type": "array", "items": item.to_json() }),
            Kind::Tuple(parts) => json!({
                "type": "array", "prefixItems": all(parts), "minItems": parts.len(), "items": false
            }),
            Kind::Object(object) => object.to_json(),
            Kind::Union(members) => match bare_constants(members) {
                Some(values) => json!({ "enum": values }),
                None => json!({ "anyOf": all(members) }),
            },
            Kind::Ref(name) => json!({ "$ref": format!("#/$defs/{name}") }),
        };
        if let Some(doc) = &self.doc {
            json["description"] = doc.as_str().into();
        }
        for (keyword, value) in &self.rules {
            json[keyword] = value.clone();
        }
        json
    }
}

fn bare_constants(members: &[Schema]) -> Option<Vec<Value>> {
    let constant = |member: &Schema| match &member.kind {
        Kind::Const(value) if member.doc.is_none() => Some(value.clone()),
        Kind::Null => Some(Value::Null),
        _ => None,
    };
    members.iter().map(constant).collect()
}

impl Object {
    pub(crate) fn to_json(&self) -> Value {
        let properties: Map<_, _> = self
            .fields
            .iter()
            .map(|(name, field)| (name.clone(), field.schema.to_json()))
            .collect();
        let required: Vec<_> =
            self.fields.iter().filter(|(_, field)| !field.optional).map(|(name, _)| name).collect();
        let mut json = json!({ "type": "object", "properties": properties, "required": required });
        match &self.rest {
            Rest::Unsaid => {}
            Rest::Closed => json["additionalProperties"] = false.into(),
            Rest::Of(rest) => json["additionalProperties"] = rest.to_json(),
        }
        json
    }
}
