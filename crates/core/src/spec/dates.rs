//! What describes jiff's types, which schemars does not know.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

macro_rules! described_as {
    ($($name:ident, $original:literal, $format:literal;)*) => {$(
        #[doc = concat!("Describes a `jiff::", $original, "`: mark its field `#[schemars(with = \"standin::schema::", stringify!($name), "\")]`.")]
        #[derive(Debug)]
        pub enum $name {}

        impl JsonSchema for $name {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!({ "type": "string", "format": $format })
            }
        }
    )*};
}

described_as! {
    Date, "civil::Date", "date";
    Time, "civil::Time", "partial-time";
    DateTime, "civil::DateTime", "partial-date-time";
    Timestamp, "Timestamp", "date-time";
    Zoned, "Zoned", "zoned-date-time";
}
