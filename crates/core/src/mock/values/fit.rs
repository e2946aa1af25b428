//! Whether a value fits a schema, and what it becomes where it nearly does.

use std::sync::Arc;

use serde_json::{Map, Value};

use super::number::{bounds, number, numeric_value};
use super::profile::{Class, Profile};
use super::{Maker, Spot, Values};
use crate::lock;
use crate::mock::words::Words;
use crate::spec::{Kind, Object, Rest, Schema};

/// Whether a count lies between two of a schema's rules.
fn is_counted(schema: &Schema, keywords: [&str; 2], count: usize) -> bool {
    let [least, most] = keywords.map(|keyword| schema.number_rule(keyword));
    least.is_none_or(|least| count as f64 >= least) && most.is_none_or(|most| count as f64 <= most)
}

impl Values {
    /// For a schema that is a boolean, a number or a text.
    pub fn fits(&self, schema: &Schema, value: &Value) -> bool {
        let fits_simple_rules = match (&schema.kind, value) {
            (Kind::Boolean, Value::Bool(_)) => true,
            (Kind::Integer | Kind::Number, Value::Number(found)) => {
                let found = found.as_f64().unwrap_or_default();
                let (least, most) = bounds(schema);
                (least..=most).contains(&found)
                    && (schema.kind == Kind::Number || found.fract() == 0.0)
            }
            (Kind::String, Value::String(text)) => {
                is_counted(schema, ["minLength", "maxLength"], text.chars().count())
            }
            _ => false,
        };
        fits_simple_rules && self.fits_other_rules(schema, value)
    }

    fn fits_other_rules(&self, schema: &Schema, value: &Value) -> bool {
        let rules = ["format", "pattern", "multipleOf"].into_iter();
        let rules: Map<String, Value> = rules
            .filter_map(|keyword| Some((keyword.into(), schema.rules.get(keyword)?.clone())))
            .collect();
        if rules.is_empty() {
            return true;
        }
        let key = Value::Object(rules.clone()).to_string();
        let compile = || self.spec.compile(&Schema { rules, ..Schema::default() }).map(Arc::new);
        let validator =
            lock(&self.spec.inferred().validators).entry(key).or_insert_with(compile).clone();
        validator.is_none_or(|validator| validator.is_valid(value))
    }

    /// The value if it fits, or else the same number as text, or the same text as a number.
    pub fn converted(&self, schema: &Schema, value: &Value) -> Option<Value> {
        let converted = match (&schema.kind, value) {
            (Kind::String, Value::Number(number)) => number.to_string().into(),
            (Kind::Integer | Kind::Number, Value::String(_)) => number(numeric_value(value)?),
            (Kind::Boolean, Value::String(text)) => text.parse::<bool>().ok()?.into(),
            _ => value.clone(),
        };
        self.fits(schema, &converted).then_some(converted)
    }

    /// The same, with a number as the field writes its numbers.
    pub(super) fn in_form(
        &self,
        profile: &Profile,
        schema: &Schema,
        value: &Value,
    ) -> Option<Value> {
        match (&profile.class, value.as_f64()) {
            (Class::Number(scale), Some(number)) if schema.kind == Kind::String => {
                let text = scale.text(number);
                let is_exact = text.parse() == Ok(number);
                let written = self.converted(schema, &text.into()).filter(|_| is_exact);
                written.or_else(|| self.converted(schema, value))
            }
            _ => self.converted(schema, value),
        }
    }
}

impl<'v> Maker<'v> {
    /// A value of `schema` that is `given` as nearly as can be. What it lacks is made up.
    /// None if it is another kind of thing.
    pub fn adopt(
        &mut self,
        schema: &'v Schema,
        given: &Value,
        spot: Spot<'_, 'v>,
    ) -> Option<Value> {
        let alternatives = self.values.spec.types().alternatives(schema);
        let is_same_kind = |it: &&Schema| {
            matches!(
                (&it.kind, given),
                (Kind::Any | Kind::Const(_), _)
                    | (Kind::Null, Value::Null)
                    | (Kind::Boolean, Value::Bool(_))
                    | (Kind::Integer | Kind::Number, Value::Number(_))
                    | (Kind::String, Value::String(_))
                    | (Kind::Array(_) | Kind::Tuple(_), Value::Array(_))
                    | (Kind::Object(_), Value::Object(_))
            )
        };
        let (same, others): (Vec<&Schema>, Vec<&Schema>) =
            alternatives.into_iter().partition(is_same_kind);
        same.into_iter().chain(others).find_map(|it| self.adopt_as(it, given, spot))
    }

    fn adopt_as(&mut self, schema: &'v Schema, given: &Value, spot: Spot<'_, 'v>) -> Option<Value> {
        self.steps = self.steps.checked_sub(1)?;
        let deeper = Spot { depth: spot.depth + 1, ..spot };
        match (&schema.kind, given) {
            (Kind::Any, _) | (Kind::Null, Value::Null) => Some(given.clone()),
            (_, Value::Null) => None,
            (Kind::Const(own), _) => {
                let texts = own.as_str().zip(given.as_str());
                (own == given || texts.is_some_and(|(a, b)| a.eq_ignore_ascii_case(b)))
                    .then(|| own.clone())
            }
            (Kind::Array(item), _) => {
                let items = given.as_array().map_or(std::slice::from_ref(given), Vec::as_slice);
                if !given.is_array() && spot.depth > super::SOFT_DEPTH {
                    return None;
                }
                let each =
                    |(index, it)| self.adopt(item, it, Spot { row: spot.row + index, ..deeper });
                let mut items: Vec<Value> =
                    items.iter().enumerate().map(each).collect::<Option<_>>()?;
                if schema.rules.contains_key("uniqueItems") {
                    let mut seen = std::collections::HashSet::new();
                    items.retain(|item| seen.insert(item.to_string()));
                }
                is_counted(schema, ["minItems", "maxItems"], items.len()).then(|| items.into())
            }
            (Kind::Tuple(parts), Value::Array(items)) if parts.len() == items.len() => {
                parts.iter().zip(items).map(|(part, item)| self.adopt(part, item, deeper)).collect()
            }
            (Kind::Object(object), Value::Object(fields)) => {
                let fields = self.adopt_fields(object, fields, deeper)?;
                is_counted(schema, ["minProperties", "maxProperties"], fields.len())
                    .then(|| fields.into())
            }
            (Kind::Object(object), Value::String(_) | Value::Number(_)) => {
                // A label is given as its name, and a user as an id.
                let names =
                    if given.is_string() { "login name key slug title id" } else { "number id" };
                let name = names.split(' ').find(|name| object.fields.contains_key(*name))?;
                let Value::Object(mut whole) = self.value(schema, spot) else { return None };
                let inner = Spot::of_field(name, &object.fields[name].schema, "", deeper);
                whole.insert(name.into(), self.adopt(inner.field, given, inner)?);
                Some(whole.into())
            }
            (Kind::Boolean | Kind::Integer | Kind::Number | Kind::String, _) => {
                self.values.converted(schema, given).or_else(|| {
                    let profile = self.values.profile(schema, spot);
                    let Class::Date(form, _) = &profile.class else { return None };
                    self.values.converted(schema, &form.write(form.read(given)?))
                })
            }
            _ => None,
        }
    }

    fn adopt_fields(
        &mut self,
        object: &'v Object,
        given: &Map<String, Value>,
        spot: Spot<'_, 'v>,
    ) -> Option<Map<String, Value>> {
        let owner = Words::of(spot.name).noun();
        let mut fields = Map::new();
        for (name, field) in &object.fields {
            let inner = Spot::of_field(name, &field.schema, &owner, spot);
            let default = field.schema.rules.get("default");
            let adopted =
                given.get(name).or(default).and_then(|it| self.adopt(&field.schema, it, inner));
            let is_tag = matches!(field.schema.kind, Kind::Const(_));
            match adopted {
                Some(value) => _ = fields.insert(name.clone(), value),
                None if is_tag && given.contains_key(name) => return None,
                None if field.optional => {}
                None => _ = fields.insert(name.clone(), self.value(&field.schema, inner)),
            }
        }
        if let Rest::Of(rest) = &object.rest {
            for (name, value) in given.iter().filter(|(name, _)| !object.fields.contains_key(*name))
            {
                fields.extend(self.adopt(rest, value, spot).map(|value| (name.clone(), value)));
            }
        }
        Some(fields)
    }
}
