//! The type of all the values at one place in some JSON.

use indexmap::IndexMap;
use serde_json::{Map, Value};
use standin_core::source::{Container, Piece};

use super::keys::{self, Position};
use crate::schema::{Field, Kind, Rest, Schema};
use crate::source::tables::Size;
use crate::source::tables::table::{self, Format};

/// An object with more keys than this is keyed by data.
const MAX_KEYS: usize = 1000;
/// As in serde_json.
const MAX_DEPTH: usize = 128;

#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
pub(super) struct Shape {
    count: u64,
    null: bool,
    boolean: bool,
    number: bool,
    text: Format,
    pub(super) items: Option<Box<Shape>>,
    pub(super) objects: u64,
    pub(super) fields: IndexMap<String, Shape>,
    /// The values under all keys, once there are too many to tell apart.
    pooled: Option<Box<Shape>>,
}

impl Shape {
    pub fn count(&self) -> u64 {
        self.count
    }

    pub fn see(&mut self, value: &Value, size: &mut Size) {
        self.count += 1;
        size.cells += 1;
        match value {
            Value::Null => self.null = true,
            Value::Bool(_) => self.boolean = true,
            Value::Number(_) => self.number = true,
            Value::String(text) => {
                size.texts += 1;
                size.text_bytes += text.len() as u64;
                self.text.see(text);
            }
            Value::Array(items) => {
                size.rows += 1;
                let each = self.items.get_or_insert_default();
                items.iter().for_each(|item| each.see(item, size));
            }
            Value::Object(fields) => {
                size.rows += 1;
                self.objects += 1;
                fields.iter().for_each(|(key, value)| self.under(key).see(value, size));
            }
        }
    }

    /// The same for a large array or object.
    pub fn see_container(
        &mut self,
        container: Container,
        size: &mut Size,
        depth: usize,
    ) -> serde_json::Result<()> {
        if depth >= MAX_DEPTH {
            return Err(serde::de::Error::custom("recursion limit exceeded"));
        }
        let empty = if container.is_array() { Value::Array(Vec::new()) } else { Map::new().into() };
        self.see(&empty, size);
        for piece in container.pieces()? {
            match piece? {
                Piece::Items(items) => {
                    let each = self.items.get_or_insert_default();
                    items.iter().for_each(|item| each.see(item, size));
                }
                Piece::Fields(fields) => {
                    fields.iter().for_each(|(key, value)| self.under(key).see(value, size));
                }
                Piece::Large(Some(key), inner) => {
                    self.under(&key).see_container(inner, size, depth + 1)?
                }
                Piece::Large(None, inner) => {
                    self.items.get_or_insert_default().see_container(inner, size, depth + 1)?;
                }
            }
        }
        Ok(())
    }

    fn under(&mut self, key: &str) -> &mut Shape {
        if self.fields.len() > MAX_KEYS {
            self.pool();
        }
        match (&mut self.pooled, self.fields.get_index_of(key)) {
            (Some(pooled), _) => pooled,
            (None, Some(index)) => &mut self.fields[index],
            (None, None) => self.fields.entry(key.to_owned()).or_default(),
        }
    }

    fn pool(&mut self) {
        let pooled = self.pooled.get_or_insert_default();
        self.fields.drain(..).for_each(|(_, field)| pooled.join(&field));
    }

    pub fn join(&mut self, other: &Shape) {
        self.count += other.count;
        self.objects += other.objects;
        self.null |= other.null;
        self.boolean |= other.boolean;
        self.number |= other.number;
        self.text.join(other.text);
        if let Some(items) = &other.items {
            self.items.get_or_insert_default().join(items);
        }
        if let Some(pooled) = &other.pooled {
            self.pool();
            self.under("").join(pooled);
        }
        other.fields.iter().for_each(|(key, field)| self.under(key).join(field));
    }

    /// Which of boolean, number, text, array and object it has been.
    pub fn kinds(&self) -> [bool; 5] {
        let text = self.text != Format::Unseen;
        [self.boolean, self.number, text, self.items.is_some(), self.objects > 0]
    }

    /// Sets `doubt` if it leaves out a key that may be a field's name.
    pub fn schema(&self, position: Position, doubt: &mut bool) -> Schema {
        let scalars = [Kind::Boolean, Kind::Number, Kind::String].into_iter().zip(self.kinds());
        let mut kinds: Vec<Kind> =
            scalars.filter(|(_, seen)| *seen).map(|(kind, _)| kind).collect();
        kinds.extend(
            self.items.iter().map(|it| Kind::Array(Box::new(it.schema(Position::Element, doubt)))),
        );
        kinds.extend((self.objects > 0).then(|| self.object(position, doubt).kind));
        match kinds.is_empty() {
            true if self.null => table::column(vec![Kind::String], None, true),
            true => Schema::default(),
            false => table::column(kinds, self.text.name(), self.null),
        }
    }

    fn object(&self, position: Position, doubt: &mut bool) -> Schema {
        let mut fields = IndexMap::new();
        let mut rest = self.pooled.as_deref().cloned();
        for ((key, field), hidden) in self.fields.iter().zip(keys::hidden(self, position)) {
            if hidden {
                *doubt |= keys::may_be_name(key);
                rest.get_or_insert_default().join(field);
            } else {
                let schema = field.schema(Position::Member, doubt);
                let optional = field.count < self.objects;
                fields.insert(key.clone(), Field { schema, optional });
            }
        }
        let rest = match rest {
            Some(rest) => {
                Rest::Of(Box::new(covering(rest.schema(Position::Entry, doubt), &fields)))
            }
            None if fields.is_empty() => Rest::Of(Box::default()),
            None => Rest::Closed,
        };
        Schema::object(fields, rest)
    }
}

/// `[key: string]` speaks of the named fields too, so its type must allow theirs.
fn covering(entry: Schema, fields: &IndexMap<String, Field>) -> Schema {
    let mut members = entry.members().to_vec();
    for member in fields.values().flat_map(|field| field.schema.members()) {
        // Written out in full, nested types would double at every level.
        let outline = match &member.kind {
            _ if members.contains(member) => continue,
            Kind::Array(_) => Schema::array(Schema::default()),
            Kind::Object(_) => Schema::object(IndexMap::new(), Rest::Of(Box::default())),
            kind => kind.clone().into(),
        };
        match members.iter_mut().find(|known| known.kind == outline.kind) {
            Some(known) => *known = outline,
            None => members.push(outline),
        }
    }
    Schema::union(members)
}
