//! Dates: the forms that they are written in, and where in time a field's values lie.

use fastrand::Rng;
use jiff::ToSpan;
use jiff::civil::{Date, DateTime};
use jiff::fmt::strtime;
use serde_json::Value;

use crate::mock::words::Words;

const DAY: &str = "%Y-%m-%d";
const INSTANT: &str = "%Y-%m-%dT%H:%M:%SZ";
const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);

/// The forms of a `format`, which are also those that an example is recognised in.
const FORMATS: [(&str, &str); 7] = [
    ("date-time", INSTANT),
    ("partial-date-time", "%Y-%m-%dT%H:%M:%S"),
    ("sql-date-time", "%Y-%m-%d %H:%M:%S"),
    ("date", DAY),
    ("date-time-rfc-2822", "%a, %d %b %Y %H:%M:%S +0000"),
    ("time", "%H:%M:%SZ"),
    ("partial-time", "%H:%M:%S"),
];

#[derive(Clone, Debug, PartialEq)]
pub(in crate::mock) enum DateForm {
    /// A `strftime` layout.
    Text(String),
    /// Since 1970.
    Seconds,
    Milliseconds,
}

/// A date, a month or a year in ISO 8601, with a time or without. Its offset is passed over.
pub(in crate::mock) fn iso_moment(text: &str) -> Option<DateTime> {
    let whole = match text.len() {
        4 => format!("{text}-01-01"),
        7 => format!("{text}-01"),
        _ => text.trim_end_matches('Z').to_owned(),
    };
    let is_shaped = whole.as_bytes().get(4) == Some(&b'-');
    whole.parse().ok().filter(|it: &DateTime| is_shaped && (1000..9000).contains(&it.year()))
}

impl DateForm {
    pub fn day() -> Self {
        Self::Text(DAY.into())
    }

    pub fn instant() -> Self {
        Self::Text(INSTANT.into())
    }

    pub fn of_format(format: &str) -> Option<Self> {
        let known = FORMATS.iter().find(|(name, _)| *name == format);
        known.map(|(_, layout)| Self::Text((*layout).into()))
    }

    pub fn of_example(example: &str) -> Option<Self> {
        let mut layouts = FORMATS.iter().map(|(_, layout)| *layout);
        let exact = layouts.find(|layout| strtime::parse(layout, example).is_ok());
        let is_iso = example.len() > 10 && iso_moment(example).is_some();
        exact.or(is_iso.then_some(INSTANT)).map(|layout| Self::Text(layout.into()))
    }

    /// The layout at the start of lower-case text, such as `dd/mm/yyyy`.
    pub fn of_layout(mut text: &str) -> Option<Self> {
        const PARTS: [(&str, &str); 9] = [
            ("yyyy", "%Y"),
            ("yy", "%y"),
            ("mmm", "%b"),
            ("mm", "%m"),
            ("dd", "%d"),
            ("hh", "%H"),
            ("sss", "000"),
            ("ss", "%S"),
            ("mi", "%M"),
        ];
        let mut layout = String::new();
        let mut count = 0;
        loop {
            let rest = text.trim_start_matches(['-', '/', '.', ':', ' ', 't', '\'']);
            let Some((letters, part)) = PARTS.iter().find(|(it, _)| rest.starts_with(it)) else {
                break;
            };
            layout += &text[..text.len() - rest.len()].replace('\'', "").to_uppercase();
            layout += if *part == "%m" && layout.contains("%H") { "%M" } else { part };
            text = &rest[letters.len()..];
            count += 1;
        }
        if layout.contains("%H") && text.trim_start_matches('\'').starts_with('z') {
            layout.push('Z');
        }
        (count > 1).then_some(Self::Text(layout))
    }

    pub fn has_time(&self) -> bool {
        match self {
            Self::Text(layout) => layout.contains("%H"),
            Self::Seconds | Self::Milliseconds => true,
        }
    }

    pub fn write(&self, moment: DateTime) -> Value {
        let seconds = moment.duration_since(EPOCH).as_secs();
        match self {
            Self::Text(layout) => strtime::format(layout, moment).unwrap_or_default().into(),
            Self::Seconds => seconds.into(),
            Self::Milliseconds => (seconds * 1000).into(),
        }
    }

    /// A value in this form, or in ISO 8601.
    pub fn read(&self, value: &Value) -> Option<DateTime> {
        match (self, value) {
            (_, Value::Number(number)) => {
                // No date of interest has as many seconds.
                let count = number.as_f64().filter(|count| (1e8..1e14).contains(count))?;
                let seconds = if count > 1e11 { count / 1000.0 } else { count };
                EPOCH.checked_add(jiff::SignedDuration::from_secs(seconds as i64)).ok()
            }
            (Self::Text(layout), Value::String(text)) => {
                let own = strtime::parse(layout, text).and_then(|parts| parts.to_datetime());
                own.ok().or_else(|| iso_moment(text))
            }
            (_, Value::String(text)) => iso_moment(text),
            _ => None,
        }
    }
}

/// Where a date lies beside the others of its record.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::mock) enum Timing {
    Birth,
    /// When the record came to be.
    Origin,
    /// What has happened to it since.
    Since,
    Start,
    End,
    Due,
}

fn moved(day: Date, days: i32) -> Date {
    day.checked_add(days.days()).unwrap_or(day)
}

impl Timing {
    pub fn of(words: &Words) -> Self {
        const ORIGINS: &str = "created creation opened placed ordered order issued issue hired hire joined \
            registered submitted posted sent received booked added occurred event transaction invoice";
        if words.has("birth birthday birthdate born dob") {
            Self::Birth
        } else if words.has("end ends ended until checkout departure out") {
            Self::End
        } else if words.has("start starts begin begins scheduled checkin arrival") {
            Self::Start
        } else if words.has("due deadline expires expiry expiration next renewal")
            || words.ends("by")
        {
            Self::Due
        } else if words.has(ORIGINS)
            || words.without("date time datetime timestamp at on of day").0.is_empty()
        {
            Self::Origin
        } else {
            Self::Since
        }
    }

    /// A moment of a record that dates from about `day`. All of one record's get the same `rng`.
    pub fn moment(self, day: Date, today: Date, has_time: bool, rng: &mut Rng) -> DateTime {
        let hour = rng.i8(9..16);
        let minute = 30 * rng.i8(0..2);
        // What would be in the future is as far in the past.
        let ahead = (day - today).get_days().max(0);
        let origin = moved(day, -2 * ahead);
        // The mock's clock starts at noon, and what has happened is before that.
        let past =
            |day: Date, later: i8| (day, if day == today { 9 + later } else { hour + later });
        let (day, hour) = match self {
            Self::Birth => (moved(origin, -rng.i32(19 * 366..75 * 365)), hour),
            Self::Origin => past(origin, 0),
            Self::Since => past(moved(origin, rng.i32(1..6)).min(today), 1),
            Self::Start => (moved(day, 1), hour),
            Self::End if has_time => (moved(day, 1), hour + 1),
            Self::End => (moved(day, rng.i32(2..9)), hour),
            Self::Due => (moved(day, rng.i32(2..15)), hour),
        };
        day.at(hour, minute, 0, 0)
    }
}

/// The day that a row dates from. The first rows lie within days of `anchor`, and the last within two years.
pub(in crate::mock) fn day_of_row(anchor: Date, row: usize, rng: &mut Rng) -> Date {
    let offset = match row % 12 {
        0 => -1,
        1 => 0,
        2..=5 => rng.i32(-7..=5),
        6..=8 => rng.i32(-45..=20),
        _ => -rng.i32(45..700),
    };
    moved(anchor, offset)
}
