//! Where the records are in a method's result.

use super::paging::PageField;
use crate::mock::words::{Words, is_among, plain};
use crate::spec::{Kind, Object, Schema, Types};

/// Names of a field that holds the result itself, and say nothing of what that is.
pub(super) const PAYLOADS: &str = "data items results result records value values rows list entries content hits nodes edges objects response payload";
const ERRORS: &str = "error errors warnings errorcode errormessage";
/// Objects beside the result, in which an API says where its pages are.
pub(super) const ENVELOPES: &str =
    "meta metadata responsemetadata pagination paging pageinfo page links cursors next";
const WRAPPING: &str = "ok success status message object kind url uri requestid etag included";

#[derive(Clone, Debug)]
pub(super) struct Layout {
    /// The fields that lead from the result to the record, or to the list of them.
    pub path: Vec<String>,
    pub is_list: bool,
}

pub(super) fn is_error_field(name: &str) -> bool {
    is_among(&plain(name), ERRORS)
}

fn is_wrapping(name: &str) -> bool {
    let name = plain(name);
    [ERRORS, ENVELOPES, WRAPPING].iter().any(|names| is_among(&name, names))
        || PageField::of(&name).is_some()
}

/// The member of a union that a call which succeeds gives, with its name if it has one.
pub(super) fn usual_member<'s>(
    types: &'s Types,
    schema: &'s Schema,
) -> Option<(&'s Schema, Option<&'s str>)> {
    let is_failure = |it: &Schema| match &it.kind {
        Kind::Object(object) => {
            object.fields.iter().any(|(name, field)| !field.optional && is_error_field(name))
        }
        _ => false,
    };
    let mut members = types.alternatives(schema);
    members.retain(|it| !matches!(it.kind, Kind::Null | Kind::Never));
    let usual = *members.iter().find(|it| !is_failure(it)).or(members.first())?;
    let name = schema.members().iter().find_map(|member| match &member.kind {
        Kind::Ref(name) if types.alternatives(member).iter().any(|it| std::ptr::eq(*it, usual)) => {
            Some(name.as_str())
        }
        _ => None,
    });
    Some((usual, name))
}

pub(super) fn usual_object<'s>(types: &'s Types, schema: &'s Schema) -> Option<&'s Object> {
    match &usual_member(types, schema)?.0.kind {
        Kind::Object(object) if !object.fields.is_empty() => Some(object),
        _ => None,
    }
}

/// A list that must have items cannot be filtered or emptied, so it is no list of records.
fn is_list(types: &Types, schema: &Schema) -> bool {
    usual_member(types, schema).is_some_and(|(it, _)| {
        matches!(it.kind, Kind::Array(_))
            && it.number_rule("minItems").is_none_or(|least| least == 0.0)
    })
}

/// The field that identifies an object: the last of its primary key, `id`, one named after it, or a
/// key that stands first. `is_other` says whether a noun is that of other records.
pub(in crate::mock) fn own_key<'o>(
    object: &'o Object,
    noun: &str,
    is_other: impl Fn(&str) -> bool,
) -> Option<&'o String> {
    let names = || object.fields.keys();
    let declared = object.fields.iter().rfind(|(_, field)| field.schema.is_primary_key());
    let bare = || {
        ["id", "sid", "uuid", "guid", "uid"].iter().find_map(|key| {
            names().find(|name| name.trim_start_matches('_').eq_ignore_ascii_case(key))
        })
    };
    let named =
        || names().find(|name| plain(name).strip_suffix("id").is_some_and(|stem| stem == noun));
    let first = || {
        let (name, field) = object.fields.first()?;
        let words = Words::of(name);
        let is_foreign = field.schema.references().is_some() || is_other(&words.stem().noun());
        (words.is_key() && !words.ends("ids") && !is_foreign).then_some(name)
    };
    declared.map(|(name, _)| name).or_else(bare).or_else(named).or_else(first)
}

impl Layout {
    /// None if nothing is known of the result, or there is none. `lists` says that the method's
    /// name or arguments are those of one that gives a list.
    pub fn of(types: &Types, result: &Schema, lists: bool) -> Option<Self> {
        let mut schema = result;
        let mut path = Vec::new();
        if usual_member(types, schema)?.0.kind == Kind::Any {
            return None;
        }
        while let Some((name, inner)) =
            usual_object(types, schema).and_then(|it| payload(types, it, lists))
        {
            if path.len() == 3 {
                break;
            }
            path.push(name.clone());
            schema = inner;
        }
        Some(Self { path, is_list: is_list(types, schema) })
    }

    /// The schema of the list, or of the one record.
    pub fn payload<'s>(&self, types: &'s Types, result: &'s Schema) -> Option<&'s Schema> {
        self.path.iter().try_fold(result, |schema, name| {
            Some(&usual_object(types, schema)?.fields.get(name)?.schema)
        })
    }

    pub fn record<'s>(&self, types: &'s Types, result: &'s Schema) -> Option<&'s Schema> {
        let payload = self.payload(types, result)?;
        match &usual_member(types, payload)?.0.kind {
            Kind::Array(item) if self.is_list => Some(item),
            _ => Some(payload),
        }
    }

    /// The name of the field that has the records, if that says what they are.
    pub fn telling_name(&self) -> Option<&str> {
        self.path.last().map(String::as_str).filter(|name| !is_among(&plain(name), PAYLOADS))
    }
}

/// The field that an object only wraps. None if it is a record itself.
fn payload<'s>(
    types: &'s Types,
    object: &'s Object,
    lists: bool,
) -> Option<(&'s String, &'s Schema)> {
    if object.fields.contains_key("id") {
        return None;
    }
    let own = object.fields.iter().filter(|(name, _)| !is_wrapping(name));
    let own: Vec<(&String, &Schema)> = own.map(|(name, field)| (name, &field.schema)).collect();
    // Beside a list, a `total` with a fraction is a sum of money.
    let has_sum = object
        .fields
        .get("total")
        .is_some_and(|it| types.resolve(&it.schema).kind != Kind::Integer);
    if let [(name, schema)] = own[..] {
        let wraps =
            is_list(types, schema) && (lists || !has_sum) || usual_object(types, schema).is_some();
        return wraps.then_some((name, schema));
    }
    let candidates = own.into_iter().filter(|(_, schema)| lists && is_list(types, schema));
    let rank = |(name, schema): &(&String, &Schema)| {
        let has_records = Layout { path: Vec::new(), is_list: true }
            .record(types, schema)
            .and_then(|it| usual_object(types, it));
        (!is_among(&plain(name), PAYLOADS), has_records.is_none())
    };
    candidates.min_by_key(rank)
}
