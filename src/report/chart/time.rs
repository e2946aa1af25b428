//! Times and periods written as text. Each is placed at its start, in seconds since 1970.

use jiff::civil::{Date, DateTime, ISOWeekDate, Time, Weekday};
use jiff::{Timestamp, tz::Offset};

pub const DAY: f64 = 86_400.0;
const MONTHS: &str =
    "january february march april may june july august september october november december";
const WEEKDAYS: &str = "monday tuesday wednesday thursday friday saturday sunday";

/// How finely a time is given.
#[derive(Clone, Copy, PartialEq)]
pub enum Grain {
    Year,
    Quarter,
    Month,
    Week,
    /// A date, with or without a time of day.
    Date,
    /// A time of day with no date.
    Clock,
}

pub fn seconds(time: impl Into<DateTime>) -> f64 {
    time.into().duration_since(DateTime::constant(1970, 1, 1, 0, 0, 0, 0)).as_secs_f64()
}

pub fn civil(seconds: f64) -> Option<DateTime> {
    let time = Timestamp::from_millisecond((seconds * 1000.0).round() as i64).ok()?;
    Some(Offset::UTC.to_datetime(time))
}

pub fn month_start(year: i16, month: i8) -> Option<f64> {
    Date::new(year, month, 1).ok().map(seconds)
}

pub fn parse(text: &str) -> Option<(Grain, f64)> {
    let text = text.trim();
    match text.as_bytes() {
        [_, _, _, _, b'-' | b'/', _, _, b'-' | b'/', _, _] => {
            Some((Grain::Date, seconds(text.replace('/', "-").parse::<Date>().ok()?)))
        }
        [_, _, _, _, b'-', _, _, b'-', _, _, ..] => match text.parse::<Timestamp>() {
            Ok(time) => Some((Grain::Date, time.as_duration().as_secs_f64())),
            Err(_) => Some((Grain::Date, seconds(text.parse::<DateTime>().ok()?))),
        },
        [_, _, b':', _, _] | [_, _, b':', _, _, b':', _, _] => {
            let time = text.parse::<Time>().ok()?;
            Some((Grain::Clock, time.duration_since(Time::midnight()).as_secs_f64()))
        }
        _ => period(text),
    }
}

/// Reads the likes of `2024-01`, `Jan 2024`, `2024-Q1`, `Q1 2024` and `2024-W05`.
fn period(text: &str) -> Option<(Grain, f64)> {
    let year = |text: &str| text.parse::<i16>().ok().filter(|it| (1000..2300).contains(it));
    let first = text.split_at_checked(4).and_then(|(it, rest)| Some((year(it)?, rest)));
    let (year, rest) = first.or_else(|| {
        let (rest, it) = text.split_at_checked(text.len().checked_sub(4)?)?;
        Some((year(it)?, rest))
    })?;
    let part = rest.trim_matches(['-', '/', ' ']);
    if let Some(quarter) = part.strip_prefix(['Q', 'q']) {
        let quarter = quarter.parse::<i8>().ok().filter(|it| (1..=4).contains(it))?;
        return Some((Grain::Quarter, month_start(year, quarter * 3 - 2)?));
    }
    if let Some(week) = part.strip_prefix(['W', 'w']) {
        let week = ISOWeekDate::new(year, week.parse().ok()?, Weekday::Monday).ok()?;
        return Some((Grain::Week, seconds(week.date())));
    }
    let month = match place_in(MONTHS, part) {
        Some(place) => place as i8 + 1,
        None => part.parse().ok().filter(|_| rest.contains(['-', '/']))?,
    };
    Some((Grain::Month, month_start(year, month)?))
}

/// For the name of a month, weekday or quarter: how many of them there are, and which it is.
pub fn in_cycle(text: &str) -> Option<(u8, f64)> {
    let mut cycles = [(12, MONTHS), (7, WEEKDAYS), (4, "q1 q2 q3 q4")].into_iter();
    cycles.find_map(|(length, names)| Some((length, place_in(names, text)? as f64)))
}

fn place_in(names: &str, text: &str) -> Option<usize> {
    let is_short_for = |name: &str| {
        matches!(text.len(), 3 | 4)
            && name.get(..text.len()).is_some_and(|it| it.eq_ignore_ascii_case(text))
    };
    names.split(' ').position(|name| name.eq_ignore_ascii_case(text) || is_short_for(name))
}
