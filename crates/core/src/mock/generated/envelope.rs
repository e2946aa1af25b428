//! What a reply has around its records.

use serde_json::{Map, Value};

use super::layout::{ENVELOPES, is_error_field, usual_object};
use super::paging::{PageField, PageParam, Pager};
use crate::json::text_of;
use crate::mock::values::{Maker, Spot, Values};
use crate::mock::words::{Words, is_among, plain};
use crate::spec::{Field, Kind, Object, Schema};

const BUDGET: usize = 300;
const MAX_DEPTH: usize = 6;
/// Flags by which a reply says that the call worked.
pub(super) const AFFIRMATIONS: &str = "ok success successful succeeded acknowledged";

/// One page of a list.
pub(super) struct Page<'p> {
    pub pager: &'p Pager<'p>,
    /// How many records come before it, are on it, and there are.
    pub before: usize,
    pub length: usize,
    pub total: usize,
    /// What a script passes to get the next one. The first of them that the reply's field can hold is used.
    pub cursors: Vec<Value>,
}

pub(super) struct Envelope<'e> {
    pub values: &'e Values,
    pub page: Option<&'e Page<'e>>,
}

impl Page<'_> {
    fn has_more(&self) -> bool {
        self.before + self.length < self.total
    }

    fn size(&self) -> usize {
        self.pager.size.max(self.length).max(1)
    }

    fn number(&self) -> usize {
        self.before.div_ceil(self.size()) + self.pager.first_number
    }

    /// The next page, or the one before, as each of the method's arguments would name it.
    fn ways_on(&self, forward: bool) -> Vec<(&str, Value)> {
        let cursor = self.cursors.first().filter(|_| forward).cloned();
        let number = if forward { self.number() + 1 } else { self.number().saturating_sub(1) };
        let offset = if forward {
            self.before + self.length
        } else {
            self.before.saturating_sub(self.size())
        };
        let ways = [
            (PageParam::Cursor, cursor),
            (PageParam::Number, Some(number.into())),
            (PageParam::Offset, Some(offset.into())),
        ];
        ways.into_iter().filter_map(|(role, value)| self.pager.param(role).zip(value)).collect()
    }

    fn link(&self, forward: bool) -> Value {
        let mut query = url::form_urlencoded::Serializer::new(String::new());
        query
            .extend_pairs(self.ways_on(forward).iter().map(|(name, value)| (name, text_of(value))));
        query.extend_pairs(
            self.pager.param(PageParam::Size).map(|name| (name, self.size().to_string())),
        );
        format!("https://example.com/?{}", query.finish()).into()
    }

    /// What a field may say of this page, the likeliest first. With nothing, it is null or absent.
    fn facts(&self, field: PageField, name: &str, siblings: &Object, is_link: bool) -> Vec<Value> {
        let has_total =
            siblings.fields.keys().any(|name| PageField::of(name) == Some(PageField::Total));
        match field {
            PageField::Next | PageField::NextLink if !self.has_more() => Vec::new(),
            PageField::NextLink => vec![self.link(true)],
            PageField::Next if is_link => vec![self.link(true)],
            PageField::Next if self.pager.param(PageParam::Cursor).is_some() => {
                self.cursors.iter().cloned().chain([self.link(true)]).collect()
            }
            PageField::Next => self
                .ways_on(true)
                .into_iter()
                .map(|(_, value)| value)
                .chain([self.link(true)])
                .collect(),
            // Some APIs call their cursor `offset`.
            PageField::Offset if self.pager.param(PageParam::Cursor) == Some(name) => {
                self.facts(PageField::Next, name, siblings, false)
            }
            PageField::HasPrevious => vec![(self.before > 0).into()],
            PageField::Previous if self.before == 0 || self.ways_on(false).is_empty() => Vec::new(),
            PageField::Previous if is_link => vec![self.link(false)],
            PageField::Previous => self
                .ways_on(false)
                .into_iter()
                .map(|(_, value)| value)
                .chain([self.link(false)])
                .collect(),
            PageField::HasMore => vec![self.has_more().into()],
            PageField::IsLast => vec![(!self.has_more()).into()],
            PageField::Count if has_total => vec![self.length.into()],
            PageField::Total | PageField::Count => vec![self.total.into()],
            PageField::Pages => vec![self.total.div_ceil(self.size()).into(), 1.into()],
            PageField::Number => vec![self.number().into()],
            PageField::Size => vec![self.size().into()],
            PageField::Offset => vec![self.before.into()],
        }
    }
}

impl<'e> Envelope<'e> {
    /// A value of `schema` that has `payload` at the end of `path`.
    pub fn wrap(&self, schema: &'e Schema, path: &[String], payload: Value) -> Value {
        match (path.split_first(), usual_object(self.values.spec.types(), schema)) {
            (Some((name, rest)), Some(object)) => {
                let mut fields = self.fields(object, Some(name), "", 0);
                fields.insert(name.clone(), self.wrap(&object.fields[name].schema, rest, payload));
                fields.into()
            }
            _ => payload,
        }
    }

    /// All of an object's fields. `skipped` only gets its place.
    fn fields(
        &self,
        object: &'e Object,
        skipped: Option<&String>,
        owner: &str,
        depth: usize,
    ) -> Map<String, Value> {
        let value = |(name, field): (&String, &'e Field)| match skipped == Some(name) {
            true => Some((name.clone(), Value::Null)),
            false => Some((name.clone(), self.field(name, field, object, owner, depth)?)),
        };
        object.fields.iter().filter_map(value).collect()
    }

    fn field(
        &self,
        name: &str,
        field: &'e Field,
        siblings: &Object,
        owner: &str,
        depth: usize,
    ) -> Option<Value> {
        let types = self.values.spec.types();
        let spot = Spot { depth: 1, ..Spot::top(name, &field.schema) };
        let mut maker = Maker::new(self.values, BUDGET);
        let told = self.page.zip(PageField::of(name));
        let leads_nowhere = told.is_some_and(|(page, it)| {
            it == PageField::Previous || it == PageField::Next && !page.has_more()
        });
        let inner = usual_object(types, &field.schema)
            .filter(|_| is_among(&plain(name), ENVELOPES) && depth < MAX_DEPTH);
        if let Some(inner) = inner.filter(|_| self.page.is_some() && !leads_nowhere) {
            return Some(self.fields(inner, None, name, depth + 1).into());
        }
        let is_href = owner == "next" && is_among(&plain(name), "href url link uri");
        let facts = match (self.page, PageField::of(name)) {
            (Some(page), _) if is_href => vec![page.link(true)],
            (Some(page), Some(kind)) => {
                let is_text = types
                    .alternatives(&field.schema)
                    .iter()
                    .all(|it| !matches!(it.kind, Kind::Integer | Kind::Number));
                let is_link = plain(owner) == "links"
                    || is_among(&plain(name), "next prev previous previouspageuri prevpageurl")
                        && is_text
                        && page.pager.param(PageParam::Cursor).is_none();
                page.facts(kind, name, siblings, is_link)
            }
            _ if is_error_field(name) => Vec::new(),
            _ if Words::of(name).is(AFFIRMATIONS) => vec![true.into()],
            _ => return maker.field(field.optional, spot),
        };
        if facts.is_empty() {
            return nothing(&mut maker, field, spot);
        }
        facts
            .iter()
            .find_map(|fact| maker.adopt(&field.schema, fact, spot))
            .or_else(|| maker.field(field.optional, spot))
    }
}

/// How a field says that there is none: by null, by its absence, or by an empty value.
pub(super) fn nothing<'v>(
    maker: &mut Maker<'v>,
    field: &'v Field,
    spot: Spot<'_, 'v>,
) -> Option<Value> {
    let null = maker.adopt(&field.schema, &Value::Null, spot);
    if null.is_some() || field.optional {
        return null;
    }
    let empties = [Value::Array(Vec::new()), "".into(), 0.into(), Value::Object(Map::new())];
    let empty = empties.iter().find_map(|empty| maker.adopt(&field.schema, empty, spot));
    Some(empty.unwrap_or_else(|| maker.value(&field.schema, spot)))
}
