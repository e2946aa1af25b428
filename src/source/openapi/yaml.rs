//! YAML as JSON.

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use super::document::MAX_BYTES;

pub(super) fn parse(text: &str) -> Result<Value, String> {
    // The parser's frames are large, and it recurses.
    std::thread::scope(|scope| {
        let read = || {
            let mut budget = serde_saphyr::Budget::default();
            budget.max_events = 20_000_000;
            budget.max_nodes = 10_000_000;
            budget.max_total_scalar_bytes = MAX_BYTES;
            budget.max_depth = 100;
            budget.enforce_alias_anchor_ratio = false;
            let mut options = serde_saphyr::Options::default();
            // `NO` is a country, and `on` a word.
            options.strict_booleans = true;
            options.budget = Some(budget);
            options.with_snippet = false;
            options.duplicate_keys = serde_saphyr::DuplicateKeyPolicy::LastWins;
            serde_saphyr::from_str_with_options(text, options)
                .map(|Json(value)| value)
                .map_err(|error| format!("it is neither JSON nor YAML: {error}"))
        };
        let thread = std::thread::Builder::new().stack_size(64 << 20).spawn_scoped(scope, read);
        thread
            .map_err(|error| error.to_string())?
            .join()
            .unwrap_or_else(|_| Err("the YAML parser failed".into()))
    })
}

/// `Value` itself refuses a whole number past 64 bits, and JavaScript writes the greatest `uint64` as one.
struct Json(Value);

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(AnyValue).map(Self)
    }
}

struct AnyValue;

impl<'de> Visitor<'de> for AnyValue {
    type Value = Value;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("any value")
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i128<E>(self, value: i128) -> Result<Value, E> {
        Ok((value as f64).into())
    }

    fn visit_u128<E>(self, value: u128) -> Result<Value, E> {
        Ok((value as f64).into())
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut from: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(Json(item)) = from.next_element()? {
            items.push(item);
        }
        Ok(items.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut from: A) -> Result<Value, A::Error> {
        let mut fields = Map::new();
        while let Some((key, Json(field))) = from.next_entry()? {
            fields.insert(key, field);
        }
        Ok(fields.into())
    }
}
