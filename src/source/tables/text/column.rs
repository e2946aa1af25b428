//! What a column holds. Every reading is tried on every cell, and the last row can rule one out.

use heck::ToSnakeCase;
use serde_json::Value;

use super::{date, number};
use crate::schema::{Kind, Schema};
use crate::source::tables::pin::Pinned;
use crate::source::tables::table;
use crate::source::{DateOrder, Decimal};

const SAMPLE: u64 = 100;

/// Where a column is otherwise not text, these mean "no value".
pub(super) fn is_null_marker(cell: &str) -> bool {
    const WORDS: [&str; 9] = ["NA", "N/A", "N.A.", "null", "NaN", "None", "nil", "NaT", "<NA>"];
    matches!(cell, "-" | "--" | "–" | "—" | "." | "?" | "\\N" | "#N/A" | "#NAME?")
        || cell.starts_with('#') && cell.ends_with('!') && cell.len() <= 8
        || cell.len() <= 4 && WORDS.iter().any(|word| word.eq_ignore_ascii_case(cell))
}

pub(super) fn is_number_or_date(cell: &str) -> bool {
    [b'.', b','].into_iter().any(|mark| number::parse(cell, mark).is_some())
        || [DateOrder::Dmy, DateOrder::Mdy].into_iter().any(|it| date::parse(cell, it).is_some())
}

pub(super) fn boolean(cell: &str) -> Option<bool> {
    let is = |word: &str| cell.eq_ignore_ascii_case(word);
    (is("true") || is("false")).then(|| is("true"))
}

/// How a column's cells become values.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reader {
    Text,
    Boolean,
    Number(u8),
    Date {
        order: DateOrder,
        with_time: bool,
        /// Where years of two digits end, if they cannot be in the future.
        latest: Option<jiff::civil::Date>,
    },
    /// Digits with leading zeros, where a pin asks for numbers.
    Digits,
    /// A spreadsheet's day numbers, where a pin asks for dates.
    Serial,
}

impl Reader {
    pub fn value(self, cell: &str) -> Value {
        let number = |value: f64| match value.fract() == 0.0 && value.abs() < 9.007e15 {
            true => Value::from(value as i64),
            false => value.into(),
        };
        let read = match self {
            _ if cell.is_empty() => return Value::Null,
            Self::Text => return number::shown(cell).into(),
            Self::Boolean => boolean(cell).map(Value::from),
            Self::Number(mark) => number::parse(cell, mark).map(|it| number(it.value)),
            Self::Serial => date::of_serial(cell).map(|date| date.to_string().into()),
            Self::Digits => cell.parse::<i64>().ok().map(Value::from),
            Self::Date { with_time: false, .. } if date::iso(cell).is_some() => return cell.into(),
            Self::Date { order, with_time, latest } => {
                date::parse(cell, order).map(|it| it.not_after(latest).iso(with_time).into())
            }
        };
        // What is left can only be in a pinned column, whose check then names it.
        read.unwrap_or_else(|| {
            if is_null_marker(cell) { Value::Null } else { number::shown(cell).into() }
        })
    }
}

/// Two readings of which at most one is right.
#[derive(Clone, Default)]
pub(super) struct Either {
    /// Whether a cell has ruled each out.
    pub failed: [bool; 2],
    /// The first cell that they read differently.
    differs: Option<String>,
}

impl Either {
    fn see<T: PartialEq>(&mut self, cell: &str, read: impl Fn(usize) -> Option<T>) -> Option<T> {
        let first = if self.failed[0] { None } else { read(0) };
        let second = if self.failed[1] { None } else { read(1) };
        self.failed = [first.is_none(), second.is_none()];
        if self.differs.is_none() && first.is_some() && second.is_some() && first != second {
            self.differs = Some(cell.into());
        }
        first.or(second)
    }

    /// The one that is left, if just one is.
    pub fn settled(&self) -> Option<usize> {
        (self.failed[0] != self.failed[1]).then_some(usize::from(self.failed[0]))
    }

    fn possible(&self) -> bool {
        self.failed != [true, true]
    }
}

/// What to do where a column could be read either way, and whether that is more than a guess.
#[derive(Clone, Copy)]
pub(super) struct Habit<T>(pub T, pub bool);

#[derive(Clone, Default)]
pub(super) struct Column {
    /// Cells that are neither empty nor a marker of no value.
    pub values: u64,
    markers: u64,
    pub bytes: u64,
    /// With a decimal point, and with a decimal comma.
    pub numbers: Either,
    /// Month first, and day first.
    pub dates: Either,
    not_boolean: bool,
    currency: &'static str,
    currencies: bool,
    percent: bool,
    timed: bool,
    unzoned: bool,
    short_year: bool,
    /// Whether a cell is a date that could be no code.
    pub plain_date: bool,
    dotted: bool,
    /// The cell that made it text, with its line.
    spoiler: Option<(u64, String)>,
    /// How many of its first values are numbers or dates.
    typed: u64,
    /// Whether a number is no spreadsheet's count of days to a date from 1990 to 2040.
    not_serial: bool,
}

impl Column {
    /// Returns the number in the cell, while the column is one of numbers.
    pub fn see(&mut self, cell: &str, line: u64) -> Option<f64> {
        self.bytes += cell.len() as u64;
        if cell.is_empty() {
            return None;
        }
        if !cell.starts_with(|c: char| c.is_ascii_digit()) && is_null_marker(cell) {
            self.markers += 1;
            return None;
        }
        self.values += 1;
        self.typed += u64::from(self.values <= SAMPLE && is_number_or_date(cell));
        if self.spoiler.is_some() {
            return None;
        }
        self.dotted = self.dotted || cell.contains('.');
        self.not_boolean = self.not_boolean || boolean(cell).is_none();
        let number = self.numbers.see(cell, |index| number::parse(cell, b".,"[index]));
        if let Some(number) = number {
            self.not_serial |= !(32_874.0..51_502.0).contains(&number.value);
            self.percent |= number.unit == "%";
            if !matches!(number.unit, "" | "%") {
                self.currencies |= !self.currency.is_empty() && self.currency != number.unit;
                self.currency = number.unit;
            }
        }
        let orders = [DateOrder::Mdy, DateOrder::Dmy];
        if let Some(moment) = self.dates.see(cell, |index| date::parse(cell, orders[index])) {
            self.timed |= moment.time.is_some();
            self.unzoned |= moment.zone.is_empty();
            self.short_year |= moment.short_year;
            self.plain_date = self.plain_date || !date::is_like_code(cell);
        }
        if self.not_boolean && !self.numbers.possible() && !self.dates.possible() {
            self.spoiler = Some((line, crate::text::clip(number::shown(cell), 40)));
        }
        number.map(|it| it.value)
    }

    /// Whether it holds numbers, dates or booleans so far.
    pub fn is_typed(&self) -> bool {
        self.values > 0 && self.spoiler.is_none()
    }

    /// How to read it, and what its user should know about that.
    pub fn reader(
        &self,
        name: &str,
        pinned: Option<Pinned>,
        decimal: Habit<Decimal>,
        dates: Habit<DateOrder>,
        order_given: bool,
    ) -> (Reader, Option<String>) {
        let words = name.to_snake_case();
        let has = |any_of: &[&str]| words.split('_').any(|word| any_of.contains(&word));
        let is_phone = || {
            has(&["phone", "telephone", "tel", "fax", "telefon"]) && self.bytes >= self.values * 7
        };
        let dated = has(&["date", "day", "datum", "fecha", "at", "on", "due", "dob"])
            || words.ends_with("ed");
        let born = has(&["dob", "born", "bday", "naissance", "nacimiento", "geboren"])
            || ["birth", "geburt"].iter().any(|it| words.contains(it));
        let timely = dated || born || ["date", "datum", "tag"].iter().any(|it| words.ends_with(it));
        let is_version = self.dotted && !timely && has(&["version", "ver", "firmware"]);
        let is_code =
            !timely && (has(&["code", "sortcode", "version", "ver", "id"]) || !order_given);
        let pin = "a spec file can pin its type";
        match pinned {
            Some(Pinned::Text) => (Reader::Text, None),
            Some(Pinned::Boolean) => (Reader::Boolean, None),
            Some(Pinned::Date) if self.values > 0 && self.numbers.possible() => {
                (Reader::Serial, None)
            }
            Some(Pinned::Date) => self.as_dates(dates, born),
            Some(Pinned::Number) if self.numbers.possible() => self.as_numbers(decimal),
            Some(Pinned::Number) => (Reader::Digits, None),
            None if self.values == 0 => (Reader::Text, None),
            None if !self.not_boolean => (Reader::Boolean, None),
            None if is_version => (Reader::Text, None),
            None if self.dates.possible() && !self.plain_date && is_code => {
                let doubt = "stays text, since its cells could be codes or dates; if they are dates, set --dates or pin it";
                (Reader::Text, (!has(&["code", "sortcode"])).then(|| doubt.into()))
            }
            None if self.dates.possible() => self.as_dates(dates, born),
            None if self.currencies => {
                (Reader::Text, Some(format!("stays text, since it mixes currencies; {pin}")))
            }
            None if self.numbers.possible() && !is_phone() => {
                let (reader, doubt) = self.as_numbers(decimal);
                let serial =
                    "may be a spreadsheet's day numbers; if so, pin it as a date in a spec file";
                (reader, doubt.or((dated && !self.not_serial).then(|| serial.into())))
            }
            None => {
                let is_code = |cell: &str| cell.bytes().all(|byte| byte.is_ascii_digit());
                let mostly = self.typed * 2 >= self.values.min(SAMPLE);
                let late = self.spoiler.as_ref().filter(|(_, cell)| mostly && !is_code(cell));
                let warn = |(line, cell): &(u64, String)| {
                    format!(
                        "is text, since {cell:?} on line {line} is unlike the other cells; mend that cell to have numbers or dates"
                    )
                };
                (Reader::Text, late.map(warn))
            }
        }
    }

    fn as_numbers(&self, Habit(usual, sure): Habit<Decimal>) -> (Reader, Option<String>) {
        let dollars = matches!(self.currency, "$" | "£").then_some(0);
        let settled = self.numbers.settled().or(dollars.filter(|_| !sure));
        let reader = Reader::Number(b".,"[settled.unwrap_or(usize::from(usual == Decimal::Comma))]);
        let doubt =
            self.numbers.differs.as_ref().filter(|_| settled.is_none() && !sure).map(|cell| {
                format!(
                    "has {cell}, which was read as {}; settle that with --decimal point or comma",
                    reader.value(cell)
                )
            });
        (reader, doubt.or(self.percent.then(|| "has percentages; 12% was read as 0.12".into())))
    }

    /// Whether its only doubtful numbers are like `1.234`.
    pub fn has_plain_fractions(&self) -> bool {
        self.numbers.differs.as_ref().is_some_and(|cell| cell.contains('.'))
    }

    fn as_dates(
        &self,
        Habit(usual, sure): Habit<DateOrder>,
        born: bool,
    ) -> (Reader, Option<String>) {
        let settled = self.dates.settled().map(|index| [DateOrder::Mdy, DateOrder::Dmy][index]);
        let today = || jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::now()).date();
        let latest = born.then(today);
        let reader =
            Reader::Date { order: settled.unwrap_or(usual), with_time: self.timed, latest };
        let doubt = self.dates.differs.as_ref().filter(|_| settled.is_none() && !sure).map(|cell| {
            format!("has dates that could be either way round, and {cell} was read as {}; settle that with --dates dmy or mdy", reader.value(cell))
        });
        let span = if born { "the last hundred years" } else { "1969 to 2068" };
        let century =
            self.short_year.then(|| format!("has years of two digits, which were read as {span}"));
        (reader, doubt.into_iter().chain(century).reduce(|a, b| format!("{a}; it also {b}")))
    }

    /// What a model must know of how its cells became values. It names no cell, and not even the currency.
    pub fn conversion(&self, reader: Reader, shows_percent: bool) -> Option<&'static str> {
        match reader {
            Reader::Number(_) if self.percent || shows_percent => {
                Some("Percentages, read as fractions: 100% is 1.")
            }
            Reader::Number(_) if !self.currency.is_empty() => {
                Some("Money, read without its currency sign.")
            }
            Reader::Digits => Some("Read without leading zeros."),
            _ => None,
        }
    }

    pub fn schema(&self, reader: Reader, rows: u64) -> Schema {
        let (kind, format) = match reader {
            Reader::Text => (Kind::String, None),
            Reader::Boolean => (Kind::Boolean, None),
            Reader::Number(_) | Reader::Digits => (Kind::Number, None),
            Reader::Date { with_time: false, .. } | Reader::Serial => (Kind::String, Some("date")),
            Reader::Date { .. } if self.unzoned => (Kind::String, Some("partial-date-time")),
            Reader::Date { .. } => (Kind::String, Some("date-time")),
        };
        let present = self.values + if reader == Reader::Text { self.markers } else { 0 };
        table::column(vec![kind], format, present < rows || rows == 0)
    }
}
