//! Parquet's types, and its values as JSON.

use std::mem::discriminant;

use base64::Engine;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, civil};
use parquet::basic::{ConvertedType, LogicalType, Repetition, TimeUnit, Type as Physical};
use parquet::record::Field as Stored;
use parquet::schema::types::Type;
use serde_json::Value;

use crate::schema::{Field, Kind, Rest, Schema};
use crate::source::tables::{labels, table};

const MAX_DEPTH: usize = 32;
/// The largest whole number that JavaScript holds exactly.
pub(super) const MAX_EXACT: u64 = (1 << 53) - 1;

pub(super) enum Shape {
    Boolean,
    /// It may be NaN.
    Float,
    /// Of up to 32 bits.
    Small,
    /// A whole number or a decimal, which may have more digits than JavaScript holds.
    Long,
    Text,
    Bytes,
    Uuid,
    Date,
    /// With the nanoseconds in its unit.
    Time(i128),
    /// The same, and its zone if it is an instant.
    Timestamp(i128, Option<TimeZone>),
    /// With how many of its units make a second.
    Duration(f64),
    /// A count of months since 1970.
    Month,
    /// A count of other spans since then.
    OtherPeriod,
    List(Box<Node>),
    Map(Box<Node>, Box<Node>),
    Group(Vec<(String, Node)>),
}

pub(super) struct Node {
    pub shape: Shape,
    pub is_optional: bool,
    is_decimal: bool,
}

fn nanoseconds(unit: &TimeUnit) -> i128 {
    match unit {
        TimeUnit::MILLIS => 1_000_000,
        TimeUnit::MICROS => 1_000,
        TimeUnit::NANOS => 1,
    }
}

fn primitive(stored: &Type) -> Option<Shape> {
    let about = stored.get_basic_info();
    Some(match (about.logical_type_ref(), about.converted_type(), stored.get_physical_type()) {
        (Some(LogicalType::Timestamp(it)), ..) => Shape::Timestamp(
            nanoseconds(&it.unit),
            it.is_adjusted_to_u_t_c.then_some(TimeZone::UTC),
        ),
        (Some(LogicalType::Time(it)), ..) => Shape::Time(nanoseconds(&it.unit)),
        (Some(LogicalType::Uuid), ..) => Shape::Uuid,
        (Some(LogicalType::Float16), ..) | (.., Physical::FLOAT | Physical::DOUBLE) => Shape::Float,
        (_, ConvertedType::INTERVAL, _) => return None,
        (_, ConvertedType::TIMESTAMP_MILLIS, _) => Shape::Timestamp(1_000_000, Some(TimeZone::UTC)),
        (_, ConvertedType::TIMESTAMP_MICROS, _) => Shape::Timestamp(1_000, Some(TimeZone::UTC)),
        (.., Physical::INT96) => Shape::Timestamp(1_000_000, None),
        (_, ConvertedType::TIME_MILLIS, _) => Shape::Time(1_000_000),
        (_, ConvertedType::TIME_MICROS, _) => Shape::Time(1_000),
        (_, ConvertedType::DATE, _) => Shape::Date,
        (_, ConvertedType::UTF8 | ConvertedType::ENUM | ConvertedType::JSON, _) => Shape::Text,
        (_, ConvertedType::DECIMAL, _) if stored.get_precision() <= 15 => Shape::Small,
        (_, ConvertedType::DECIMAL, _) | (.., Physical::INT64) => Shape::Long,
        (.., Physical::BOOLEAN) => Shape::Boolean,
        (.., Physical::INT32) => Shape::Small,
        (.., Physical::BYTE_ARRAY | Physical::FIXED_LEN_BYTE_ARRAY) => Shape::Bytes,
    })
}

impl Shape {
    /// Dictionaries are written as a group with a field for each key that any of them has.
    pub fn is_keyed_by_data(&self) -> bool {
        let Self::Group(parts) = self else { return false };
        let names: Vec<&str> = parts.iter().map(|(name, _)| &**name).collect();
        let is_proper = |name: &&&str| {
            !labels::is_familiar(name)
                && (name.contains(' ') || !name.starts_with(char::is_lowercase))
        };
        let is_alike = |(_, part): &(String, Node)| {
            discriminant(&part.shape) == discriminant(&parts[0].1.shape)
        };
        names.iter().any(|it| labels::why_no_name(it).is_some())
            || labels::may_be_a_record(&names)
            || parts.iter().all(is_alike)
                && names.iter().filter(is_proper).count() * 2 > names.len()
    }
}

impl Node {
    /// None if the type cannot be read.
    pub fn of(stored: &Type, depth: usize) -> Option<Self> {
        let about = stored.get_basic_info();
        let repetition =
            Some(about).filter(|it| it.has_repetition() && depth < MAX_DEPTH)?.repetition();
        let one = Self {
            shape: Self::shape(stored, depth)?,
            is_optional: repetition == Repetition::OPTIONAL,
            is_decimal: about.converted_type() == ConvertedType::DECIMAL,
        };
        Some(match repetition {
            Repetition::REPEATED => {
                Self { shape: Shape::List(one.into()), is_optional: false, is_decimal: false }
            }
            _ => one,
        })
    }

    fn shape(stored: &Type, depth: usize) -> Option<Shape> {
        if stored.is_primitive() {
            return primitive(stored);
        }
        let inner = |part: &Type| Self::of(part, depth + 1);
        let parts = stored.get_fields();
        let entry = parts.first().filter(|it| it.is_group()).map_or(&[][..], |it| it.get_fields());
        Some(match (stored.get_basic_info().converted_type(), parts, entry) {
            (ConvertedType::LIST, [list], [item])
                if list.name() != "array" && !list.name().ends_with("_tuple") =>
            {
                Shape::List(inner(item)?.into())
            }
            // Older writers repeat the item itself.
            (ConvertedType::LIST, [list], _) => inner(list)?.shape,
            (ConvertedType::MAP | ConvertedType::MAP_KEY_VALUE, [_], [key, value]) => {
                Shape::Map(inner(key)?.into(), inner(value)?.into())
            }
            (ConvertedType::NONE, [_, ..], _) => {
                let named = parts.iter().map(|it| Some((it.name().to_owned(), inner(it)?)));
                Shape::Group(named.collect::<Option<_>>()?)
            }
            _ => return None,
        })
    }

    pub fn has(&self, test: fn(&Shape) -> bool) -> bool {
        test(&self.shape)
            || match &self.shape {
                Shape::List(item) | Shape::Map(_, item) => item.has(test),
                Shape::Group(parts) => parts.iter().any(|(_, part)| part.has(test)),
                _ => false,
            }
    }

    /// With `long_as_text`, its long numbers are text.
    pub fn schema(&self, nullable: bool, long_as_text: bool) -> Schema {
        let inner = |part: &Node| {
            part.schema(part.is_optional || matches!(part.shape, Shape::Float), long_as_text)
        };
        let (kind, format) = match &self.shape {
            Shape::Boolean => (Kind::Boolean, None),
            Shape::Long if long_as_text => (Kind::String, None),
            Shape::Float | Shape::Small | Shape::Long => (Kind::Number, None),
            Shape::Duration(_) | Shape::OtherPeriod => (Kind::Number, None),
            Shape::Text | Shape::Month => (Kind::String, None),
            Shape::Bytes => (Kind::String, Some("byte")),
            Shape::Uuid => (Kind::String, Some("uuid")),
            Shape::Date => (Kind::String, Some("date")),
            Shape::Time(_) => (Kind::String, Some("partial-time")),
            Shape::Timestamp(_, Some(_)) => (Kind::String, Some("date-time")),
            Shape::Timestamp(_, None) => (Kind::String, Some("partial-date-time")),
            Shape::List(item) => (Schema::array(inner(item)).kind, None),
            Shape::Map(_, value) => {
                (Schema::object(Default::default(), Rest::Of(inner(value).into())).kind, None)
            }
            Shape::Group(parts) if self.shape.is_keyed_by_data() => {
                let value = Schema::union(parts.iter().map(|(_, part)| inner(part)));
                (Schema::object(Default::default(), Rest::Of(value.into())).kind, None)
            }
            Shape::Group(parts) => {
                let field = |(name, part): &(String, Node)| {
                    (name.clone(), Field { schema: inner(part), optional: false })
                };
                (Schema::object(parts.iter().map(field).collect(), Rest::Closed).kind, None)
            }
        };
        let doc = match self.shape {
            Shape::Duration(_) => Some("A duration, in seconds.".into()),
            Shape::Month => Some("A month, such as \"2024-01\".".into()),
            _ => None,
        };
        let mut schema = Schema { doc, ..table::column(vec![kind], format, nullable) };
        if self.is_decimal {
            schema.set_decimal();
        }
        schema
    }

    /// None if it is a time that no calendar has, or is not of this type.
    pub fn value(&self, stored: &Stored, long_as_text: bool) -> Option<Value> {
        let inner = |part: &Node, stored: &Stored| part.value(stored, long_as_text);
        let span = |unit: i128| SignedDuration::try_from_nanos_i128(whole(stored)? * unit);
        Some(match (&self.shape, stored) {
            (_, Stored::Null) => Value::Null,
            (_, Stored::Bool(flag)) => (*flag).into(),
            (_, Stored::Str(text)) => text.as_str().into(),
            (_, Stored::Double(number)) => (*number).into(),
            // Through its text, so that 0.1 does not become 0.10000000149011612.
            (_, Stored::Float(number)) => number.to_string().parse::<f64>().ok()?.into(),
            (_, Stored::Float16(number)) => number.to_f64().into(),
            (Shape::Long, _) if long_as_text => digits(stored)?.into(),
            (_, Stored::Decimal(_)) => digits(stored)?.parse::<f64>().ok()?.into(),
            (Shape::Small | Shape::Long | Shape::OtherPeriod, _) => {
                i64::try_from(whole(stored)?).ok()?.into()
            }
            (Shape::Duration(units), _) => (whole(stored)? as f64 / units).into(),
            (Shape::Month, _) => {
                let months = whole(stored)?;
                format!("{}-{:02}", 1970 + months.div_euclid(12), months.rem_euclid(12) + 1).into()
            }
            (Shape::Uuid, Stored::Bytes(bytes)) => {
                let hex = format!("{:032x}", u128::from_be_bytes(bytes.data().try_into().ok()?));
                [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-").into()
            }
            (_, Stored::Bytes(bytes)) => {
                base64::prelude::BASE64_STANDARD.encode(bytes.data()).into()
            }
            (Shape::Date, _) => civil::date(1970, 1, 1)
                .checked_add(span(86_400_000_000_000)?)
                .ok()?
                .to_string()
                .into(),
            (Shape::Time(unit), _) => {
                civil::Time::midnight().checked_add(span(*unit)?).ok()?.to_string().into()
            }
            (Shape::Timestamp(unit, zone), _) => moment(span(*unit)?, zone.as_ref())?.into(),
            (Shape::List(item), Stored::ListInternal(list)) => {
                list.elements().iter().map(|it| inner(item, it)).collect::<Option<_>>()?
            }
            (Shape::Map(key, value), Stored::MapInternal(map)) => {
                let entry = |(own_key, own_value): &(Stored, Stored)| {
                    let key = key.value(own_key, true)?;
                    Some((
                        key.as_str().map_or_else(|| key.to_string(), str::to_owned),
                        inner(value, own_value)?,
                    ))
                };
                Value::Object(map.entries().iter().map(entry).collect::<Option<_>>()?)
            }
            (Shape::Group(parts), Stored::Group(row)) => {
                let fields = parts.iter().zip(row.get_column_iter());
                let fields =
                    fields.map(|((name, part), (_, own))| Some((name.clone(), inner(part, own)?)));
                Value::Object(fields.collect::<Option<_>>()?)
            }
            _ => return None,
        })
    }

    /// Whether it has a number that JavaScript would round.
    pub fn is_too_long(&self, stored: &Stored) -> bool {
        match (&self.shape, stored) {
            (Shape::Long, _) => digits(stored).is_some_and(|text| {
                let whole = text.trim_start_matches('-').split('.').next().unwrap_or_default();
                whole.parse::<u64>().map_or(true, |it| it > MAX_EXACT)
            }),
            (Shape::List(item), Stored::ListInternal(list)) => {
                list.elements().iter().any(|it| item.is_too_long(it))
            }
            (Shape::Map(_, value), Stored::MapInternal(map)) => {
                map.entries().iter().any(|it| value.is_too_long(&it.1))
            }
            (Shape::Group(parts), Stored::Group(row)) => parts
                .iter()
                .zip(row.get_column_iter())
                .any(|((_, part), (_, own))| part.is_too_long(own)),
            _ => false,
        }
    }
}

/// By the clock of its zone, so that it stays in its own day and month.
fn moment(since_1970: SignedDuration, zone: Option<&TimeZone>) -> Option<String> {
    let clock = civil::date(1970, 1, 1).at(0, 0, 0, 0).checked_add(since_1970).ok()?;
    let Some(zone) = zone else { return Some(clock.to_string()) };
    let local = Timestamp::from_duration(since_1970).ok().map(|it| (it, zone.to_offset(it)));
    Some(match local.filter(|(_, offset)| !offset.is_zero() && offset.seconds() % 60 == 0) {
        Some((instant, offset)) => instant.display_with_offset(offset).to_string(),
        None => format!("{clock}Z"),
    })
}

fn whole(stored: &Stored) -> Option<i128> {
    Some(match *stored {
        Stored::Byte(it) => it.into(),
        Stored::Short(it) => it.into(),
        Stored::Int(it) | Stored::Date(it) | Stored::TimeMillis(it) => it.into(),
        Stored::Long(it)
        | Stored::TimeMicros(it)
        | Stored::TimestampMillis(it)
        | Stored::TimestampMicros(it) => it.into(),
        Stored::UByte(it) => it.into(),
        Stored::UShort(it) => it.into(),
        Stored::UInt(it) => it.into(),
        Stored::ULong(it) => it.into(),
        _ => return None,
    })
}

fn digits(stored: &Stored) -> Option<String> {
    match stored {
        Stored::Decimal(_) => Some(stored.to_string().trim_end_matches('.').into()),
        _ => whole(stored).map(|it| it.to_string()),
    }
}
