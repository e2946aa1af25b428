//! A large JSON value that stays text, and is parsed a piece at a time. Parsed whole, it would take many times the room.

use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Result, Value};

/// About the bytes of one piece.
const PIECE: usize = 64 << 10;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Document(Arc<Box<RawValue>>);

/// An array or an object, in a document.
#[derive(Clone, Copy)]
pub struct Container<'t>(&'t RawValue);

/// Some members of a container.
pub enum Piece<'t> {
    Items(Vec<Value>),
    Fields(Map<String, Value>),
    /// One that is too large itself, with its key if it has one.
    Large(Option<String>, Container<'t>),
}

impl Document {
    pub fn new(text: Box<RawValue>) -> Self {
        Self(Arc::new(text))
    }

    pub fn text(&self) -> &str {
        self.0.get()
    }

    pub fn parse(&self) -> Result<Value> {
        serde_json::from_str(self.text())
    }

    /// None if it is best parsed whole.
    pub fn container(&self) -> Option<Container<'_>> {
        Container::of(&self.0)
    }
}

impl<'t> Container<'t> {
    fn of(text: &'t RawValue) -> Option<Self> {
        (text.get().len() > PIECE && text.get().starts_with(['[', '{'])).then_some(Self(text))
    }

    pub fn is_array(self) -> bool {
        self.0.get().starts_with('[')
    }

    /// Its members, in their order.
    pub fn pieces(self) -> Result<Box<dyn Iterator<Item = Result<Piece<'t>>> + 't>> {
        if self.is_array() {
            let items: Vec<&RawValue> = serde_json::from_str(self.0.get())?;
            return Ok(Box::new(in_pieces(items.into_iter().map(|item| (None, item)))));
        }
        let fields: IndexMap<String, &RawValue> = serde_json::from_str(self.0.get())?;
        Ok(Box::new(in_pieces(fields.into_iter().map(|(key, field)| (Some(key), field)))))
    }
}

fn in_pieces<'t>(
    members: impl Iterator<Item = (Option<String>, &'t RawValue)>,
) -> impl Iterator<Item = Result<Piece<'t>>> {
    let mut members = members.peekable();
    std::iter::from_fn(move || {
        if let Some(large) = Container::of(members.peek()?.1) {
            return Some(Ok(Piece::Large(members.next()?.0, large)));
        }
        let mut items = Vec::new();
        let mut fields = Map::new();
        let mut bytes = 0;
        while bytes < PIECE
            && let Some((key, text)) = members.next_if(|(_, text)| Container::of(text).is_none())
        {
            bytes += text.get().len();
            match (key, serde_json::from_str(text.get())) {
                (_, Err(error)) => return Some(Err(error)),
                (Some(key), Ok(value)) => _ = fields.insert(key, value),
                (None, Ok(value)) => items.push(value),
            }
        }
        Some(Ok(if items.is_empty() { Piece::Fields(fields) } else { Piece::Items(items) }))
    })
}
