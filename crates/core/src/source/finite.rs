//! Finds NaN and infinities in a Rust value, which JSON would turn into null without a word.

use serde::ser::{self, Error as _, Serialize};
use serde_json::Error;

/// The path of the first such number, and the number.
pub(super) fn check<T: Serialize + ?Sized>(value: &T) -> Result<(), String> {
    serde_path_to_error::serialize(value, Walk).map_err(|error| match error.path().to_string() {
        root if root == "." => format!("is {}", error.inner()),
        path => format!("holds {} at {path}", error.inner()),
    })
}

struct Walk;

macro_rules! leaves {
    ($($name:ident($($kind:ty),*)),*) => {
        $(fn $name(self, $(_: $kind),*) -> Result<(), Error> { Ok(()) })*
    };
}

macro_rules! branches {
    ($($name:ident($($kind:ty),*) -> $state:ident),*) => {$(
        type $state = Self;
        fn $name(self, $(_: $kind),*) -> Result<Self, Error> { Ok(self) }
    )*};
}

macro_rules! wrappers {
    ($receiver:ty; $($name:ident($($kind:ty),*)),*) => {$(
        fn $name<T: Serialize + ?Sized>(self: $receiver, $(_: $kind,)* value: &T) -> Result<(), Error> {
            value.serialize(Walk)
        }
    )*};
}

macro_rules! states {
    ($($state:ident { $($methods:tt)* })*) => {$(
        impl ser::$state for Walk {
            type Ok = ();
            type Error = Error;
            wrappers!(&mut Self; $($methods)*);
            fn end(self) -> Result<(), Error> { Ok(()) }
        }
    )*};
}

type Name = &'static str;

impl ser::Serializer for Walk {
    type Ok = ();
    type Error = Error;

    fn serialize_f64(self, number: f64) -> Result<(), Error> {
        if number.is_finite() { Ok(()) } else { Err(Error::custom(number)) }
    }

    fn serialize_f32(self, number: f32) -> Result<(), Error> {
        self.serialize_f64(number.into())
    }

    leaves! {
        serialize_bool(bool), serialize_char(char), serialize_str(&str), serialize_bytes(&[u8]),
        serialize_i8(i8), serialize_i16(i16), serialize_i32(i32), serialize_i64(i64),
        serialize_u8(u8), serialize_u16(u16), serialize_u32(u32), serialize_u64(u64),
        serialize_i128(i128), serialize_u128(u128), serialize_none(), serialize_unit(),
        serialize_unit_struct(Name), serialize_unit_variant(Name, u32, Name)
    }

    wrappers! {
        Self; serialize_some(), serialize_newtype_struct(Name), serialize_newtype_variant(Name, u32, Name)
    }

    branches! {
        serialize_seq(Option<usize>) -> SerializeSeq,
        serialize_tuple(usize) -> SerializeTuple,
        serialize_tuple_struct(Name, usize) -> SerializeTupleStruct,
        serialize_tuple_variant(Name, u32, Name, usize) -> SerializeTupleVariant,
        serialize_map(Option<usize>) -> SerializeMap,
        serialize_struct(Name, usize) -> SerializeStruct,
        serialize_struct_variant(Name, u32, Name, usize) -> SerializeStructVariant
    }
}

states! {
    SerializeSeq { serialize_element() }
    SerializeTuple { serialize_element() }
    SerializeTupleStruct { serialize_field() }
    SerializeTupleVariant { serialize_field() }
    SerializeMap { serialize_key(), serialize_value() }
    SerializeStruct { serialize_field(Name) }
    SerializeStructVariant { serialize_field(Name) }
}
