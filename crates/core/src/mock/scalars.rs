//! Plausible numbers and text for a field, going by its name and its rules.

use fastrand::Rng;
use heck::ToSnakeCase;
use jiff::civil::Date;
use serde_json::Value;

use super::pattern;
use crate::spec::{Kind, Schema};

const FIRST: [&str; 8] = ["Ada", "Bruno", "Chloe", "Dev", "Elif", "Femi", "Greta", "Hugo"];
const LAST: [&str; 8] = ["Amsel", "Birch", "Cedar", "Dune", "Elm", "Fjord", "Grove", "Heath"];
const CITIES: [&str; 4] = ["Northport", "Eastham", "Southby", "Westfield"];
const COUNTRIES: [&str; 4] = ["Freedonia", "Sylvania", "Ruritania", "Borduria"];

/// A field's name as lower-case words.
pub(super) struct Words(Vec<String>);

impl Words {
    pub fn of(name: &str) -> Self {
        Self(name.to_snake_case().split('_').map(str::to_owned).collect())
    }

    pub fn has(&self, any_of: &str) -> bool {
        self.0.iter().any(|word| any_of.split(' ').any(|wanted| wanted == word))
    }

    pub fn ends(&self, any_of: &str) -> bool {
        self.0.last().is_some_and(|word| any_of.split(' ').any(|wanted| wanted == word))
    }

    /// The words run together, to compare names across spellings.
    pub fn joined(&self) -> String {
        self.0.concat()
    }

    pub fn is_key(&self) -> bool {
        self.ends("id ids uuid guid sku")
    }

    /// Whether each row has its own, as with a name, and not one of a few, as with a status.
    pub fn is_distinct(&self) -> bool {
        self.is_key()
            || self.ends("name title email mail code key slug login username phone url address")
    }
}

pub(super) fn number(value: f64) -> Value {
    if value.fract() == 0.0 && value.abs() < 9e15 { (value as i64).into() } else { value.into() }
}

/// The `nth` value of its field, from 0. Fields of one name agree, so tables join.
pub(super) fn numeric(
    schema: &Schema,
    words: &Words,
    nth: usize,
    today: Date,
    rng: &mut Rng,
) -> Value {
    let year = f64::from(today.year());
    let (low, high, whole) = if words.is_key() {
        (nth as f64 + 1.0, nth as f64 + 1.0, true)
    } else if words.ends("year") {
        (year - 2.0, year, true)
    } else if words.ends("month") {
        (1.0, 12.0, true)
    } else if words.ends("age") {
        (18.0, 80.0, true)
    } else if words.ends("timestamp time created updated at") {
        (1.7e9, 1.8e9, true)
    } else if words.has("count quantity qty number num day stock units") {
        (1.0, 12.0, true)
    } else if words.has("rate ratio share discount probability fraction") {
        (0.0, 1.0, false)
    } else if words.has("lat latitude lon lng longitude") {
        (-80.0, 80.0, false)
    } else {
        (1.0, 500.0, false)
    };
    let whole = whole || schema.kind == Kind::Integer;
    // Powers of two, so that sums are exact and print briefly.
    let natural = if whole {
        1.0
    } else if high <= 1.0 {
        0.0625
    } else {
        0.25
    };
    let step = schema.number_rule("multipleOf").unwrap_or(natural);
    let (least, most) = bounds(schema);
    let (low, high) = match (low.max(least), high.min(most)) {
        (low, high) if low <= high => (low, high),
        _ if least > high => (least, most.min(least + high)),
        _ => (least.max(most - (high - low)), most),
    };
    let first = (low.min(high) / step).ceil();
    let last = (high / step).floor();
    match first <= last {
        true => number((first + (rng.f64() * (last - first + 1.0)).floor()) * step),
        false if whole || schema.rules.contains_key("multipleOf") => {
            number((least.max(most.min(low) - step) / step).ceil() * step)
        }
        false => number(low.midpoint(high)),
    }
}

/// The least and the greatest number that a schema allows.
fn bounds(schema: &Schema) -> (f64, f64) {
    let rule = |keyword| schema.number_rule(keyword);
    let least =
        rule("exclusiveMinimum").map(|limit| limit.next_up().max(limit + 1e-9)).or(rule("minimum"));
    let most = rule("exclusiveMaximum")
        .map(|limit| limit.next_down().min(limit - 1e-9))
        .or(rule("maximum"));
    (least.unwrap_or(f64::MIN), most.unwrap_or(f64::MAX))
}

pub(super) fn text(
    schema: &Schema,
    words: &Words,
    nth: usize,
    today: Date,
    rng: &mut Rng,
) -> String {
    let length = |keyword| schema.number_rule(keyword).map(|length| length.min(4096.0) as usize);
    let least = length("minLength").unwrap_or(0);
    let most = length("maxLength").unwrap_or(usize::MAX);
    if let Some(rule) = schema.rules.get("pattern").and_then(Value::as_str) {
        let tries = [3, 1, 0, 2, 8, 20, least as u32, (least as u32).saturating_sub(1)].into_iter();
        let mut texts = tries
            .filter_map(|extra| pattern::matching(rule, extra, &mut Rng::with_seed(nth as u64)));
        if let Some(text) = texts.find(|text| (least..=most).contains(&text.chars().count())) {
            return text;
        }
    }
    let text = plausible(schema.format(), words, nth, today, rng);
    text.chars()
        .chain(std::iter::repeat('x'))
        .take(text.chars().count().max(least).min(most))
        .collect()
}

fn plausible(
    format: Option<&str>,
    words: &Words,
    nth: usize,
    today: Date,
    rng: &mut Rng,
) -> String {
    let first = FIRST[nth % 8];
    let last = LAST[(nth + nth / 8) % 8];
    let number = nth + 1;
    let day = today.checked_sub(jiff::Span::new().days(rng.i32(0..700))).unwrap_or(today);
    let time = format!("{:02}:{:02}:00", rng.u8(0..24), rng.u8(0..60));
    let implied = [
        ("uuid guid", "uuid"),
        ("email mail", "email"),
        ("url uri link website", "uri"),
        ("date day birthday", "date"),
        ("at timestamp", "date-time"),
    ];
    let implied =
        implied.into_iter().find(|(names, _)| words.ends(names)).map(|(_, format)| format);
    match format.or(implied).unwrap_or_default() {
        "date" => day.to_string(),
        "date-time" => format!("{day}T{time}Z"),
        "partial-date-time" => format!("{day}T{time}"),
        "sql-date-time" => format!("{day} {time}"),
        "time" => format!("{time}Z"),
        "partial-time" => time,
        "duration" => format!("PT{number}H"),
        "email" | "idn-email" => format!("{first}.{last}@example.com").to_lowercase(),
        "uri" | "url" | "iri" | "uri-reference" | "uri-template" => {
            format!("https://example.com/{number}")
        }
        "hostname" | "idn-hostname" => format!("host{number}.example.com"),
        "ipv4" | "ip" => format!("192.0.2.{}", number % 255),
        "ipv6" => format!("2001:db8::{number:x}"),
        "uuid" => format!("00000000-0000-4000-8000-{number:012}"),
        "byte" => "c2FtcGxl".into(),
        "decimal" => format!("{}.50", rng.u16(1..500)),
        "json-pointer" => format!("/{number}"),
        _ if words.is_key() => format!("id-{number}"),
        _ if words.has("first given") && words.ends("name") => first.into(),
        _ if words.has("last family") && words.ends("name") || words.ends("surname") => last.into(),
        _ if words.ends("name customer author owner user") => format!("{first} {last}"),
        _ if words.ends("city town") => CITIES[nth % 4].into(),
        _ if words.ends("country") => COUNTRIES[nth % 4].into(),
        _ if words.ends("currency") => ["USD", "EUR", "JPY"][nth % 3].into(),
        _ if words.ends("phone tel mobile fax") => format!("+1 555 01{:02}", number % 100),
        _ if words.has("zip postal postcode") => format!("{:05}", 10_000 + number),
        _ if words.ends("address street") => format!("{number} Sample Street"),
        _ => format!("{} {}", words.0.join(" "), char::from(b'A' + (nth % 26) as u8))
            .trim()
            .to_owned(),
    }
}
