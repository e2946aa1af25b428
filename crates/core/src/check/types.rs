//! The types that the checker knows.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use swc_core::common::{BytePos, SyntaxContext};
use swc_core::ecma::atoms::Atom;

/// A union of more members than this is `any`.
const MAX_MEMBERS: usize = 32;

#[derive(Clone, Debug, Default)]
pub(super) enum Type {
    #[default]
    Any,
    /// Nothing so far, as in the elements of `[]`. A value of it reads as `any`.
    Never,
    Null,
    Undefined,
    Boolean,
    Number,
    BigInt,
    String,
    Symbol,
    Literal(Literal, Firmness),
    Array(Arc<Type>),
    Tuple(Arc<[Type]>),
    /// Functions and classes too.
    Object(Arc<Object>),
    Union(Arc<[Type]>),
    Named(Atom, Home, Arc<[Type]>),
    /// `api`, or the group of its methods whose names have this prefix.
    Api(Atom),
    Parameter(Arc<Parameter>),
    /// Waits for a type parameter among its operands.
    Applied(Operator, Arc<[Type]>),
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Literal {
    Text(Atom),
    Number(f64),
    Flag(bool),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Firmness {
    /// A value that happens to be there.
    Seen,
    /// Declared as one of the only values that can be there.
    Declared,
}

/// Where a name is defined.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Home {
    Library,
    Spec,
    Script(SyntaxContext),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Operator {
    Awaited,
    AwaitedEach,
    SettledEach,
    Element,
    Exclude,
    Extract,
    Flat,
    Index,
    KeyOf,
    /// `{ [K in keys]: value }`, of the keys, the value and `K`.
    Mapped,
    Merge,
    Narrowed,
    NonNullable,
    Omit,
    Parameters,
    Partial,
    Pick,
    Record,
    ReturnType,
    ValueOf,
}

#[derive(Debug)]
pub(super) struct Parameter {
    pub name: Atom,
    pub constraint: Type,
    pub default: Option<Type>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Object {
    pub origin: Origin,
    /// What messages call it.
    pub name: Option<Atom>,
    pub fields: IndexMap<Atom, Field, FxBuildHasher>,
    /// The type of every other field.
    pub rest: Option<Type>,
    pub calls: Vec<Signature>,
    pub constructs: Vec<Signature>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) enum Origin {
    /// A view that objects of other types can be seen through.
    #[default]
    Declared,
    Library,
    /// The schema at this address. A closed one refuses other fields when a call is made.
    Spec {
        id: usize,
        closed: bool,
    },
    /// The object literal at this offset. A copied one took fields from another object.
    Literal {
        id: u32,
        copied: bool,
    },
}

#[derive(Clone, Debug)]
pub(super) struct Field {
    pub value: Type,
    pub optional: bool,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Signature {
    pub generics: Vec<Arc<Parameter>>,
    pub params: Vec<(Atom, Field)>,
    /// The type of each further argument.
    pub rest: Option<Type>,
    pub result: Type,
    /// `result` says that the first argument is of this type.
    pub guard: Option<Type>,
    pub author: Author,
    /// Where the script declares it.
    pub start: Option<BytePos>,
}

/// Who declared a function, which decides how strictly its arguments are checked.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Author {
    #[default]
    Script,
    Library,
    Api(usize),
}

impl From<Type> for Field {
    fn from(value: Type) -> Self {
        Self { value, optional: false }
    }
}

impl From<Object> for Type {
    fn from(object: Object) -> Self {
        Self::Object(Arc::new(object))
    }
}

impl From<Signature> for Type {
    fn from(signature: Signature) -> Self {
        Object { calls: vec![signature], ..Object::default() }.into()
    }
}

impl Literal {
    pub fn widened(&self) -> Type {
        match self {
            Self::Text(_) => Type::String,
            Self::Number(_) => Type::Number,
            Self::Flag(_) => Type::Boolean,
        }
    }

    /// The field that it names.
    pub fn key(&self) -> Atom {
        match self {
            Self::Text(text) => text.clone(),
            Self::Number(number) => number.to_string().into(),
            Self::Flag(flag) => flag.to_string().into(),
        }
    }

    pub fn json(&self) -> serde_json::Value {
        match self {
            Self::Text(text) => text.as_str().into(),
            Self::Number(number) if number.fract() == 0.0 && number.abs() < 9e15 => {
                (*number as i64).into()
            }
            Self::Number(number) => (*number).into(),
            Self::Flag(flag) => (*flag).into(),
        }
    }
}

impl Signature {
    pub fn required(&self) -> usize {
        self.params.iter().rposition(|(_, param)| !param.optional).map_or(0, |last| last + 1)
    }

    pub fn param(&self, index: usize) -> Option<&Type> {
        self.params.get(index).map(|(_, param)| &param.value).or(self.rest.as_ref())
    }
}

impl Type {
    pub fn array(element: Type) -> Self {
        Self::Array(Arc::new(element))
    }

    pub fn text(text: impl Into<Atom>, firmness: Firmness) -> Self {
        Self::Literal(Literal::Text(text.into()), firmness)
    }

    /// One of the library's types.
    pub fn builtin(name: &str, arguments: impl Into<Arc<[Type]>>) -> Self {
        Self::Named(name.into(), Home::Library, arguments.into())
    }

    pub fn dictionary(value: Type) -> Self {
        Object { rest: Some(value), ..Object::default() }.into()
    }

    pub fn is_builtin(&self, wanted: &str) -> bool {
        matches!(self, Self::Named(name, Home::Library, _) if name == wanted)
    }

    pub fn is_promise(&self) -> bool {
        self.is_builtin("Promise")
    }

    pub fn is_nullish(&self) -> bool {
        matches!(self, Self::Null | Self::Undefined)
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self, Self::Any | Self::Never)
    }

    pub fn is_primitive(&self) -> bool {
        matches!(
            self,
            Self::Boolean
                | Self::Number
                | Self::BigInt
                | Self::String
                | Self::Symbol
                | Self::Literal(..)
        )
    }

    /// A union's members, or the type itself.
    pub fn parts(&self) -> &[Type] {
        match self {
            Self::Union(members) => members,
            Self::Never => &[],
            _ => std::slice::from_ref(self),
        }
    }

    /// Without null and undefined, unless it is nothing else.
    pub fn present(self) -> Self {
        match &self {
            Self::Union(members) if members.iter().any(Self::is_nullish) => {
                let kept: Vec<_> =
                    members.iter().filter(|member| !member.is_nullish()).cloned().collect();
                if kept.is_empty() { self } else { Self::of_members(kept) }
            }
            _ => self,
        }
    }

    /// A union of members that are known to be distinct.
    pub fn of_members(mut members: Vec<Type>) -> Self {
        match members.len() {
            0 => Self::Never,
            1 => members.remove(0),
            _ => Self::Union(members.into()),
        }
    }

    pub fn or(self, other: Type) -> Self {
        Self::union([self, other])
    }

    pub fn union(types: impl IntoIterator<Item = Type>) -> Self {
        let mut members: Vec<Type> = Vec::new();
        let mut others = 0;
        for whole in types {
            for part in whole.parts() {
                // A declared enum can have thousands of values, and is not searched for repeats.
                let long = members.len() > 4 * MAX_MEMBERS
                    && matches!(part, Self::Literal(_, Firmness::Declared));
                if matches!(part, Self::Any) || others > MAX_MEMBERS || members.len() > 10_000 {
                    return Self::Any;
                } else if long || !members.iter_mut().any(|known| known.absorb(part)) {
                    let crowded = members.len() >= MAX_MEMBERS;
                    others += usize::from(!matches!(part, Self::Literal(..)));
                    members.push(match part {
                        Self::Literal(literal, Firmness::Seen) if crowded => literal.widened(),
                        _ => part.clone(),
                    });
                }
            }
        }
        Self::of_members(members)
    }

    /// Makes `self` stand for `other` too, if one type can say both.
    fn absorb(&mut self, other: &Type) -> bool {
        let both = |left: &[Type], right: &[Type]| -> Arc<[Type]> {
            left.iter().zip(right).map(|(left, right)| left.clone().or(right.clone())).collect()
        };
        match (&*self, other) {
            (Self::Array(left), Self::Array(right)) if Arc::ptr_eq(left, right) => {}
            (Self::Array(left), Self::Array(right)) => {
                *self = Self::array(Type::clone(left).or(Type::clone(right)));
            }
            (Self::Named(name, home, left), Self::Named(other, there, right))
                if name == other && home == there && left.len() == right.len() =>
            {
                // Two nested arguments at each level could take exponential time to join.
                let nested = left
                    .iter()
                    .filter(|it| matches!(it, Self::Named(_, _, inner) if !inner.is_empty()));
                if nested.count() > 1 {
                    return Arc::ptr_eq(left, right);
                }
                *self = Self::Named(name.clone(), *home, both(left, right));
            }
            (Self::Literal(left, firm), Self::Literal(right, as_firm)) => {
                return left == right && firm == as_firm;
            }
            (Self::Object(left), Self::Object(right)) => return Arc::ptr_eq(left, right),
            (Self::Tuple(left), Self::Tuple(right)) => return Arc::ptr_eq(left, right),
            (Self::Parameter(left), Self::Parameter(right)) => return Arc::ptr_eq(left, right),
            (Self::Api(left), Self::Api(right)) => return left == right,
            (Self::Named(..) | Self::Applied(..), _) => return false,
            (wide, Self::Literal(literal, _)) => return wide.same_kind(&literal.widened()),
            (left, right) => return left.same_kind(right),
        }
        true
    }

    pub fn same_kind(&self, other: &Type) -> bool {
        std::mem::discriminant(self) == std::mem::discriminant(other)
    }

    pub fn widened(&self) -> Type {
        match self {
            Self::Literal(literal, _) => literal.widened(),
            other => other.clone(),
        }
    }
}
