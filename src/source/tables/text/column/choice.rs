//! Which of the readings that a column's cells allow is taken, and what its user is told of that.

use heck::ToSnakeCase;

use super::{Column, SAMPLE, is_number_or_date};
use crate::schema::{Kind, Schema};
use crate::source::tables::pin::Pinned;
use crate::source::tables::table::{self, Spelling};
use crate::source::tables::text::reader::Reader;
use crate::source::tables::text::{number, zone};
use crate::source::{DateOrder, Decimal};
use crate::text::clip;

/// The words of a column's name that say it holds codes.
const CODE_WORDS: &str = "code codes id no nr num number account acct konto compte cuenta section \
    clause chapter article item pos position wbs icd sku ref key step level release";
const PIN: &str = "a spec file can pin its type";

/// What to do where a column could be read either way, and whether that is more than a guess.
#[derive(Clone, Copy)]
pub(in crate::source::tables::text) struct Habit<T>(pub T, pub bool);

/// What a table's settings and its other columns say.
#[derive(Clone, Copy)]
pub(in crate::source::tables::text) struct Habits {
    pub decimal: Habit<Decimal>,
    pub dates: Habit<DateOrder>,
    pub is_order_given: bool,
    /// There if the file is of a kind in which `1.234` is usually a fraction: whether no column says otherwise.
    pub expects_points: Option<bool>,
}

/// How to read a column, and what its user should know about that.
type Choice = (Reader, Option<String>);

pub(super) fn today() -> jiff::civil::Date {
    jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::now()).date()
}

impl Column {
    pub fn choose(&self, name: &str, pinned: Option<Pinned>, habits: Habits) -> Choice {
        let words = name.to_snake_case();
        let has =
            |any_of: &str| words.split('_').any(|word| any_of.split(' ').any(|it| it == word));
        let is_phone = has("phone telephone tel fax telefon") && self.bytes >= self.values * 7;
        let dated = has("date day datum fecha at on due dob") || words.ends_with("ed");
        let born = has("dob born bday naissance nacimiento geboren")
            || ["birth", "geburt"].iter().any(|it| words.contains(it));
        let timely = dated || born || ["date", "datum", "tag"].iter().any(|it| words.ends_with(it));
        let is_version = self.dotted && !timely && has("version ver firmware");
        let is_code = !timely && (has("code sortcode version ver id") || !habits.is_order_given);
        // `Account` may hold codes, and `Account balance` does not.
        let last_word = words.rsplit('_').next().unwrap_or_default();
        let names_codes = CODE_WORDS.split(' ').any(|it| it == last_word);
        let text = |why: &str| (Reader::Text, Some(format!("stays text, since {why}")));
        match pinned {
            Some(Pinned::Text) => (Reader::Text, None),
            Some(Pinned::Boolean) => (Reader::Boolean, None),
            Some(Pinned::Date) if self.values > 0 && self.numbers.possible() => {
                (Reader::Serial, None)
            }
            Some(Pinned::Date) => self.as_dates(habits, born),
            Some(Pinned::Number) if self.numbers.possible() => self.as_numbers(habits),
            Some(Pinned::Number) => (Reader::Digits, None),
            None if self.values == 0 => (Reader::Text, None),
            None if !self.not_boolean => (Reader::Boolean, None),
            None if is_version => (Reader::Text, None),
            None if self.may_be_dates() && !self.plain_date && is_code => {
                match has("code sortcode") {
                    true => (Reader::Text, None),
                    false => text(
                        "its cells could be codes or dates; if they are dates, set --dates or pin it",
                    ),
                }
            }
            None if self.may_be_dates() => self.as_dates(habits, born),
            None if self.currencies => text(&format!("it mixes currencies; {PIN}")),
            None if self.percent && !self.currency.is_empty() => {
                text(&format!("it mixes money and percentages; {PIN}"))
            }
            None if !self.numbers.possible() || is_phone => self.as_text(),
            None if self.sides[1] && (!self.sides[0] || self.sides[2]) => text(&format!(
                "some of its amounts are marked CR, and their sign is not certain; {PIN}"
            )),
            None if names_codes
                && (self.codes.twin.is_some() || self.has_last_zero_of_a_code()) =>
            {
                text(&format!("it has codes like 1.10, which as a number is 1.1; {PIN}"))
            }
            None => {
                let (reader, doubt) = self.as_numbers(habits);
                let twin = self.codes.twin.as_ref().map(|cell| {
                    format!("has {cell}, and the same number with other zeros at its end; if they are two codes, pin it as text in a spec file")
                });
                let serial =
                    "may be a spreadsheet's day numbers; if so, pin it as a date in a spec file";
                let serial = (dated && !self.not_serial).then(|| serial.into());
                let shortened = self.shortened.as_ref().filter(|_| names_codes).map(|cell| {
                    format!("has {cell}, a long code whose last digits a spreadsheet has dropped; export it again, as text")
                });
                (reader, doubt.or(twin).or(shortened).or(serial))
            }
        }
    }

    /// `12.500` may be a count of thousands.
    fn has_last_zero_of_a_code(&self) -> bool {
        self.codes.has_last_zero && self.numbers.settled() == Some(0) && self.currency.is_empty()
    }

    fn as_text(&self) -> Choice {
        if let Some(doubt) = self.clocks.doubt() {
            return (Reader::Text, Some(doubt.into()));
        }
        if let Some(digits) = self.clocks.digits() {
            return (Reader::Clock(digits), None);
        }
        let is_code = |cell: &str| cell.bytes().all(|byte| byte.is_ascii_digit());
        let mostly = self.typed * 2 >= self.values.min(SAMPLE);
        let spoiler = self.spoiler.as_ref().map(|it| (it.line, clip(number::shown(it), 40)));
        let spoiler = spoiler.filter(|(_, cell)| mostly && !is_code(cell));
        let warning = |(line, cell): (u64, String)| {
            let what = if is_number_or_date(&cell) {
                "is unlike the other cells"
            } else {
                "is no number or date that can be read"
            };
            format!(
                "is text, since {cell:?} on line {line} {what}; mend such cells to have numbers or dates"
            )
        };
        (Reader::Text, spoiler.map(warning))
    }

    fn as_numbers(&self, habits: Habits) -> Choice {
        let doubtful = self.numbers.differs.as_ref().filter(|_| self.numbers.settled().is_none());
        let has_points = doubtful.is_some_and(|cell| cell.contains('.'));
        let is_money = !self.currency.is_empty();
        let Habit(mark, sure) = match habits.decimal {
            // Money seldom has three decimals, and then seldom a 0 as the last of each.
            Habit(_, false) if has_points && is_money && !self.thousands[1] => {
                Habit(Decimal::Comma, false)
            }
            Habit(_, false) if !has_points && matches!(self.currency, "$" | "£") => {
                Habit(Decimal::Point, true)
            }
            Habit(mark, sure) => match habits.expects_points.filter(|_| has_points) {
                // Whatever writes 15 as `15.000` would not write `900`.
                Some(true) => {
                    Habit(mark, sure || !(is_money || self.thousands[0] && self.has_bare_whole))
                }
                Some(false) => Habit(mark, false),
                None => Habit(mark, sure),
            },
        };
        let index = self.numbers.settled().unwrap_or(usize::from(mark == Decimal::Comma));
        let reader = Reader::Number(b".,"[index]);
        let doubt = doubtful.filter(|_| !sure).map(|cell| {
            let value = reader.value(cell);
            format!(
                "has {cell}, which was read as {value}; settle that with --decimal point or comma"
            )
        });
        let sides =
            self.sides[0].then(|| "has amounts marked DR, which were read as negative".into());
        let percent = self
            .percent
            .then(|| "has percentages, which were read as fractions: 12% is 0.12".into());
        let may_be_lists =
            habits.expects_points.is_some() && (1..self.values / 10).contains(&self.commas);
        let lists = may_be_lists.then(|| {
            "has a few cells with a comma, which was read as a decimal mark; --decimal comma confirms that, and if they are lists a spec file can pin it as text".into()
        });
        (reader, doubt.or(sides).or(percent).or(lists))
    }

    fn as_dates(&self, habits: Habits, born: bool) -> Choice {
        let Habit(usual, sure) = habits.dates;
        let settled = self.dates.settled().map(|index| [DateOrder::Mdy, DateOrder::Dmy][index]);
        let may_lead = self.year_first.is_possible();
        let leads = match habits.is_order_given {
            _ if !self.dates.possible() => may_lead,
            true => may_lead && usual == DateOrder::Ymd,
            false => self.year_first.is_likely,
        };
        // That years come first says nothing of dates in which they come last.
        let (usual, sure) =
            if usual == DateOrder::Ymd { (DateOrder::Dmy, false) } else { (usual, sure) };
        let order = if leads { DateOrder::Ymd } else { settled.unwrap_or(usual) };
        let reader = Reader::Date { order, with_time: self.timed, latest: born.then(today) };
        let doubtful = self.dates.differs.as_ref().filter(|_| settled.is_none() && !sure && !leads);
        let either = doubtful.map(|cell| {
            format!("has dates that could be either way round, and {cell} was read as {}; settle that with --dates dmy or mdy", reader.value(cell))
        });
        let span = if born { "the last hundred years" } else { "1969 to 2068" };
        let place = match leads {
            _ if habits.is_order_given || !may_lead || !self.dates.possible() => "",
            true => ", and as standing first; settle that with --dates ymd, dmy or mdy",
            false => ", and as standing last; if they stand first, set --dates ymd",
        };
        let century = self
            .short_year
            .then(|| format!("has years of two digits, which were read as {span}{place}"));
        let zone = self
            .shared_zone
            .as_deref()
            .and_then(zone::shared)
            .map(|(name, zone)| format!("has times in {name}, which was read as {zone}"));
        (
            reader,
            [either, century, zone]
                .into_iter()
                .flatten()
                .reduce(|a, b| format!("{a}; it also {b}")),
        )
    }

    /// What a model must know of how its cells became values. It names no cell, and not even the currency.
    pub fn conversion(&self, reader: Reader, shows_percent: bool) -> Option<&'static str> {
        match reader {
            Reader::Number(_) if self.percent || shows_percent => {
                Some("Percentages, read as fractions: 100% is 1.")
            }
            Reader::Number(_) if self.sides[0] => Some("Amounts, in which a debit is negative."),
            Reader::Number(_) if !self.currency.is_empty() => {
                Some("Money, read without its currency sign.")
            }
            Reader::Digits => Some("Read without leading zeros."),
            Reader::Text | Reader::Clock(_) => self.clocks.description(),
            _ => None,
        }
    }

    /// `shown` is the unit that a sheet's format gives its numbers.
    pub fn spelling(&self, reader: Reader, shown: Option<&String>) -> Spelling {
        let written = if self.percent { "%" } else { self.currency };
        let unit = shown.cloned().or(Some(written.into())).filter(|it| !it.is_empty());
        match reader {
            Reader::Number(_) => Spelling { unit, ..Spelling::default() },
            Reader::Date { with_time, .. } => {
                Spelling { has_times: Some(with_time), ..Spelling::default() }
            }
            _ => Spelling { hour_digits: self.clocks.most_digits(), ..Spelling::default() },
        }
    }

    pub fn schema(&self, reader: Reader, rows: u64) -> Schema {
        let (kind, format) = match reader {
            Reader::Text | Reader::Clock(_) => (Kind::String, None),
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
