//! What is known of a value without running the script.

use std::rc::Rc;

use serde_json::Value;
use swc_core::ecma::ast::{ArrowExpr, Function};
use swc_core::ecma::atoms::Atom;

/// The most of each kind of thing that one value remembers.
const MAX_PARTS: usize = 24;

/// Where a value may have come from. A list is the same as its elements together.
#[derive(Clone, Default)]
pub(super) struct Flow {
    /// Fields of the data.
    pub fields: Vec<Atom>,
    pub constants: Vec<Value>,
    /// The text of regular expressions.
    pub patterns: Vec<String>,
    /// The entries of objects that the script made.
    pub entries: Vec<(Atom, Rc<Flow>)>,
    /// Whether it is made of its fields, as a whole name or a sum is.
    pub is_joined: bool,
    /// The groups of terms that chose its records.
    pub groups: Vec<usize>,
    /// If it says whether some record passes a test: the terms of that test, by their index.
    pub exists: std::ops::Range<usize>,
    pub function: Option<Rc<Callback>>,
    /// `api`, or the path to one of its groups or methods, each step followed by a dot.
    pub api: Option<String>,
    /// If it comes from a read: that call's first argument, if the script spells it out.
    pub origin: Option<String>,
    /// If it is a part of JSON that the script has parsed: how many lists of its own it has put around that.
    pub json_lists: Option<u8>,
}

pub(super) enum Callback {
    Arrow(ArrowExpr),
    Function(Function),
}

fn add_new<T: PartialEq>(known: &mut Vec<T>, more: Vec<T>) {
    for item in more {
        if known.len() < MAX_PARTS && !known.contains(&item) {
            known.push(item);
        }
    }
}

impl Flow {
    pub fn constant(value: impl Into<Value>) -> Self {
        Self { constants: vec![value.into()], ..Self::default() }
    }

    pub fn number(value: f64) -> Self {
        if value.fract() == 0.0 && value.abs() < 9e15 {
            Self::constant(value as i64)
        } else {
            Self::constant(value)
        }
    }

    /// A value that is worked out from these.
    pub fn joined(parts: impl IntoIterator<Item = Self>) -> Self {
        Self { fields: Self::any_of(parts).fields, is_joined: true, ..Self::default() }
    }

    /// A value that is either of the two.
    pub fn or(mut self, other: Self) -> Self {
        add_new(&mut self.fields, other.fields);
        add_new(&mut self.constants, other.constants);
        add_new(&mut self.patterns, other.patterns);
        add_new(&mut self.groups, other.groups);
        if self.exists.is_empty() {
            self.exists = other.exists;
        }
        self.is_joined |= other.is_joined;
        self.entries.extend(other.entries);
        self.entries.truncate(MAX_PARTS);
        self.function = self.function.or(other.function);
        self.api = self.api.or(other.api);
        self.origin = self.origin.or(other.origin);
        self.json_lists = self.json_lists.max(other.json_lists);
        self
    }

    pub fn any_of(flows: impl IntoIterator<Item = Self>) -> Self {
        flows.into_iter().fold(Self::default(), Self::or)
    }

    /// Its one possible value, if the script alone decides that.
    pub fn only_constant(&self) -> Option<&Value> {
        match self.constants.as_slice() {
            [only] if self.fields.is_empty() => Some(only),
            _ => None,
        }
    }

    pub fn member(&self, name: &Atom) -> Self {
        if let Some(path) = &self.api {
            return Self { api: Some(format!("{path}{name}.")), ..Self::default() };
        }
        let mut own = self.entries.iter().filter(|(key, _)| key == name).peekable();
        if own.peek().is_some() {
            Self::any_of(own.map(|(_, value)| Flow::clone(value)))
        } else if matches!(&**name, "length" | "size") {
            Self { groups: self.groups.clone(), ..Self::default() }
        } else {
            Self {
                fields: vec![name.clone()],
                groups: self.groups.clone(),
                origin: self.origin.clone(),
                json_lists: self.json_lists.map(|_| 0),
                ..Self::default()
            }
        }
    }

    /// The keys of its entries, as constants.
    pub fn keys(&self) -> Self {
        Self::any_of(self.entries.iter().map(|(key, _)| Self::constant(key.as_str())))
    }
}
