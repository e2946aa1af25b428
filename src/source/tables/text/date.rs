//! Dates as people write them.

use jiff::civil::{Date, Time};

use crate::source::DateOrder;

/// In English, German, French and Spanish. The first three or more letters stand for a name.
const MONTHS: [&str; 12] = [
    "january januar janvier enero",
    "february februar février febrero",
    "march märz mrz mars marzo",
    "april avril abril",
    "may mai mayo",
    "june juni juin junio",
    "july juli juillet julio",
    "august août agosto",
    "september septembre septiembre",
    "october oktober octobre octubre",
    "november novembre noviembre",
    "december dezember décembre diciembre",
];
const WEEKDAYS: &str = "monday tuesday wednesday thursday friday saturday sunday";

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Moment {
    pub date: Date,
    pub time: Option<Time>,
    /// `Z`, `+01:00`, or nothing.
    pub zone: String,
    /// Whether its century had to be supplied.
    pub short_year: bool,
}

impl Moment {
    /// Moves it a century back, if its own had to be supplied and is after `latest`.
    pub fn not_after(mut self, latest: Option<Date>) -> Self {
        if self.short_year && latest.is_some_and(|latest| self.date > latest) {
            self.date = self.date.saturating_sub(jiff::Span::new().years(100));
        }
        self
    }

    pub fn iso(&self, with_time: bool) -> String {
        match with_time {
            true => format!("{}T{}{}", self.date, self.time.unwrap_or(Time::midnight()), self.zone),
            false => self.date.to_string(),
        }
    }
}

/// The commonest form, which is worth a short cut.
#[inline]
pub(super) fn iso(cell: &str) -> Option<Date> {
    let &[a, b, c, d, b'-', e, f, b'-', g, h] = cell.as_bytes() else { return None };
    let pair = |high: u8, low: u8| {
        (high.is_ascii_digit() && low.is_ascii_digit())
            .then(|| ((high - b'0') * 10 + (low - b'0')) as i8)
    };
    Date::new(i16::from(pair(a, b)?) * 100 + i16::from(pair(c, d)?), pair(e, f)?, pair(g, h)?).ok()
}

pub(super) fn parse(cell: &str, order: DateOrder) -> Option<Moment> {
    if let Some(date) = iso(cell) {
        return Some(Moment { date, time: None, zone: String::new(), short_year: false });
    }
    if !(6..=80).contains(&cell.len()) {
        return None;
    }
    let (day, clock) = match cell.find(':') {
        Some(colon) => {
            cell.split_at(cell[..colon].trim_end_matches(|c: char| c.is_ascii_digit()).len())
        }
        None => (cell, ""),
    };
    let (time, zone) = match clock {
        "" => (None, String::new()),
        _ => time(clock).map(|(time, zone)| (Some(time), zone))?,
    };
    let day = if time.is_some() { day.trim_end_matches(['T', ' ', ',']) } else { day };
    let (date, short_year) = numeric(day, order).or_else(|| spelt(day))?;
    let zone = super::zone::parse(&zone, date.to_datetime(time.unwrap_or_default()))?;
    Some(Moment { date, time, zone, short_year })
}

/// Whether a date is written as a sort code or a version is: `20-11-45`, `10.12.20`.
pub(super) fn is_like_code(cell: &str) -> bool {
    let only = |mark: u8| cell.bytes().all(|byte| byte.is_ascii_digit() || byte == mark);
    let short = |mark: char| cell.split(mark).all(|part| part.len() <= 2);
    let padded = || cell.split('.').any(|part| part.starts_with('0'));
    cell.len() <= 8 && (only(b'-') && short('-') || only(b'.') && short('.') && !padded())
}

/// Spreadsheets count days, and from March 1900 on they agree.
pub(super) fn of_serial(cell: &str) -> Option<Date> {
    let days = cell.parse::<i32>().ok().filter(|&days| days > 60)?;
    jiff::civil::date(1899, 12, 30).checked_add(jiff::Span::new().try_days(days).ok()?).ok()
}

fn whole(text: &str, lengths: std::ops::RangeInclusive<usize>) -> Option<i16> {
    let fits = lengths.contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_digit());
    text.parse().ok().filter(|_| fits)
}

/// Two digits are a year from 1969 to 2068, as in POSIX.
fn date(year: &str, month: i16, day: &str) -> Option<(Date, bool)> {
    let short = whole(year, 2..=2).map(|year| year + if year < 69 { 2000 } else { 1900 });
    let year = short.or_else(|| whole(year, 4..=4))?;
    Some((Date::new(year, month as i8, whole(day, 1..=2)? as i8).ok()?, short.is_some()))
}

fn numeric(text: &str, order: DateOrder) -> Option<(Date, bool)> {
    if let Some((year, rest)) = text.split_once(['年', '년']) {
        let (month, day) = rest.strip_suffix(['日', '일'])?.split_once(['月', '월'])?;
        return date(year, whole(month.trim(), 1..=2)?, day.trim());
    }
    // Korea and Hungary write `2024. 01. 15.`
    let text = text.strip_suffix('.').unwrap_or(text);
    let separator = text.chars().find(|c| matches!(c, '-' | '/' | '.'))?;
    let mut parts = text.split(separator).map(str::trim_start);
    let first = parts.next()?;
    let second = parts.next()?;
    let third = parts.next()?;
    let (year, month, day) = match (separator, order) {
        _ if parts.next().is_some() => return None,
        _ if first.len() == 4 => (first, second, third),
        // `1.2.10` is a version, and `1-2-10` a score.
        ('.' | '-', _) if text.len() < 8 => return None,
        (_, DateOrder::Ymd) if first.len() == 2 && third.len() <= 2 => (first, second, third),
        // No country puts the month first between dots.
        ('.', _) | (_, DateOrder::Dmy | DateOrder::Ymd) => (third, second, first),
        _ => (third, first, second),
    };
    date(year, whole(month, 1..=2)?, day)
}

fn spelt(text: &str) -> Option<(Date, bool)> {
    let text = text.to_lowercase();
    let names = |list: &str, word: &str| {
        word.len() >= 3 && list.split(' ').any(|name| name.starts_with(word))
    };
    let mut month = None;
    let mut numbers = Vec::new();
    for word in text
        .split([' ', ',', '-', '.', '/'])
        .filter(|word| !matches!(*word, "" | "de" | "of" | "at"))
    {
        if word.starts_with(|c: char| c.is_ascii_digit()) {
            let ordinal = ["st", "nd", "rd", "th"].iter().find_map(|end| word.strip_suffix(end));
            numbers.push(ordinal.unwrap_or(word));
        } else if let Some(index) = MONTHS.iter().position(|list| names(list, word)) {
            month = month.is_none().then_some(Some(index as i16 + 1))?;
        } else if !names(WEEKDAYS, word) {
            return None;
        }
    }
    match numbers.as_slice() {
        [year, day] if year.len() == 4 => date(year, month?, day),
        [day, year] => date(year, month?, day),
        _ => None,
    }
}

/// With the text after it.
fn time(text: &str) -> Option<(Time, String)> {
    let end = text.find(|c: char| !c.is_ascii_digit() && !matches!(c, ':' | '.' | ','));
    let (clock, rest) = text.split_at(end.unwrap_or(text.len()));
    let (hour, minutes) = clock.split_once(':')?;
    let rest = rest.trim().to_uppercase();
    let (hour, zone) = match (whole(hour, 1..=2)?, rest.get(..2)) {
        (hour @ 1..=12, Some("AM")) => (hour % 12, &rest[2..]),
        (hour @ 1..=12, Some("PM")) => (hour % 12 + 12, &rest[2..]),
        (hour, _) => (hour, &*rest),
    };
    Some((format!("{hour:02}:{minutes}").parse().ok()?, zone.into()))
}
