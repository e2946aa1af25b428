//! The methods of an API that give a list of records.

use heck::ToLowerCamelCase;

use crate::spec::{Kind, Method, Rest, Schema, names};
use crate::{Effect, Spec};

pub(super) struct List<'s> {
    pub method: &'s Method,
    pub record: &'s Schema,
    /// What one record is called, as a type.
    pub noun: String,
    /// The awaited call, with the field of its result that holds the records.
    pub call: String,
    /// Whether the records are the values of an object, and not an array.
    pub is_keyed: bool,
}

impl<'s> List<'s> {
    /// Those that need no arguments.
    pub fn all(spec: &'s Spec) -> Vec<Self> {
        spec.methods()
            .filter(|it| it.required_arguments() == 0)
            .filter_map(|method| Self::of(spec, method))
            .collect()
    }

    pub fn of(spec: &'s Spec, method: &'s Method) -> Option<Self> {
        let types = spec.types();
        let mut call = format!("await {}.{}()", spec.scope().api_name(), method.name);
        let mut is_keyed = false;
        let is_record = |schema: &Schema| matches!(types.resolve(schema).kind, Kind::Object(_));
        let record = match &types.resolve(&method.result).kind {
            _ if method.effect != Effect::Read => return None,
            Kind::Array(item) => item,
            Kind::Object(object) => match &object.rest {
                Rest::Of(entry) if object.fields.is_empty() => {
                    is_keyed = true;
                    entry
                }
                _ => {
                    let mut lists = object.fields.iter().filter_map(|(name, field)| {
                        let Kind::Array(item) = &field.schema.kind else { return None };
                        (is_record(item) && names::is_identifier(name)).then_some((name, item))
                    });
                    let (name, item) = lists.next().filter(|_| lists.next().is_none())?;
                    call = format!("({call}).{name}");
                    item
                }
            },
            _ => return None,
        };
        let noun = match &record.kind {
            Kind::Ref(name) => name.clone(),
            _ => names::type_name(&names::singular(method.name.rsplit('.').next()?)),
        };
        let list = Self { method, record: types.resolve(record), noun, call, is_keyed };
        is_record(record).then_some(list)
    }

    /// The expression that gives the array.
    pub fn fetch(&self) -> String {
        if self.is_keyed { format!("Object.values({})", self.call) } else { self.call.clone() }
    }

    /// A name for that array.
    pub fn variable(&self) -> String {
        plural(&self.noun.to_lower_camel_case())
    }
}

/// A wrong guess only looks odd.
pub(super) fn plural(name: &str) -> String {
    match name.strip_suffix('y').filter(|rest| !rest.ends_with(['a', 'e', 'o'])) {
        Some(rest) => format!("{rest}ies"),
        None if name.ends_with('s') => format!("{name}List"),
        None => format!("{name}s"),
    }
}
