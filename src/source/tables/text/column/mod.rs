//! What a column holds. Every reading is tried on every cell, and the last row can rule one out.

mod choice;
mod settled;

use serde::{Deserialize, Serialize};

use super::clock::Clocks;
use super::codes::Codes;
use super::quoted::Quoted;
use super::{date, number, zone};
use crate::source::DateOrder;
pub(super) use choice::{Habit, Habits};

const SAMPLE: u64 = 100;

/// Where a column is otherwise not text, these mean "no value".
#[inline]
pub(in crate::source::tables) fn is_null_marker(cell: &str) -> bool {
    const WORDS: [&str; 9] = ["NA", "N/A", "N.A.", "null", "NaN", "None", "nil", "NaT", "<NA>"];
    if cell.len() > 8 {
        return false;
    }
    matches!(cell, "-" | "--" | "–" | "—" | "." | "?" | "\\N" | "#N/A" | "#NAME?")
        || cell.starts_with('#') && cell.ends_with('!')
        || cell.len() <= 4 && WORDS.iter().any(|word| word.eq_ignore_ascii_case(cell))
}

pub(super) fn is_number_or_date(cell: &str) -> bool {
    [b'.', b','].into_iter().any(|mark| number::parse(cell, mark).is_some())
        || [DateOrder::Dmy, DateOrder::Mdy].into_iter().any(|it| date::parse(cell, it).is_some())
}

fn is_nearly_a_value(cell: &str) -> bool {
    let is_timed = |start: &str| start.contains(':') && is_number_or_date(start);
    is_number_or_date(cell)
        || number::is_lettered(cell)
        || cell.rsplit_once(' ').is_some_and(|(start, _zone)| is_timed(start))
}

pub(super) fn boolean(cell: &str) -> Option<bool> {
    let is = |word: &str| cell.eq_ignore_ascii_case(word);
    (is("true") || is("false")).then(|| is("true"))
}

/// Two readings of which at most one is right.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Either {
    /// Whether a cell has ruled each out.
    failed: [bool; 2],
    /// The first cell that they read differently.
    differs: Option<Quoted>,
}

impl Either {
    fn see<T: PartialEq>(
        &mut self,
        cell: &str,
        line: u64,
        read: impl Fn(usize) -> Option<T>,
    ) -> Option<T> {
        let first = if self.failed[0] { None } else { read(0) };
        let second = if self.failed[1] { None } else { read(1) };
        self.failed = [first.is_none(), second.is_none()];
        if self.differs.is_none() && first.is_some() && second.is_some() && first != second {
            self.differs = Some(Quoted::new(line, cell));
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

/// The reading of `24/01/15` as a date in 2024.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct YearFirst {
    failed: bool,
    /// Whether it reads any cell in a way of its own.
    differs: bool,
    /// Whether it gives a few recent years, where the other readings scatter the rows over many. It is set at the end.
    is_likely: bool,
    /// The first and the last of the years that it gives.
    #[serde(skip)]
    years: Option<(i16, i16)>,
    /// The same for the readings with the year last.
    #[serde(skip)]
    other_years: Option<(i16, i16)>,
}

impl YearFirst {
    fn see(&mut self, cell: &str, other: Option<&date::Moment>) -> Option<date::Moment> {
        if self.failed || other.is_some_and(|it| !it.short_year) {
            return None;
        }
        let own = date::parse(cell, DateOrder::Ymd);
        self.failed = own.is_none();
        if own.as_ref() != other {
            self.differs |= own.is_some();
            for (years, moment) in [(&mut self.years, own.as_ref()), (&mut self.other_years, other)]
            {
                let Some(year) = moment.map(|it| it.date.year()) else { continue };
                *years = Some(
                    years.map_or((year, year), |(first, last)| (year.min(first), year.max(last))),
                );
            }
        }
        own
    }

    fn is_possible(&self) -> bool {
        !self.failed && self.differs
    }

    fn finish(&mut self, this_year: i16) {
        let Some(((first, last), other)) = self.years.zip(self.other_years) else { return };
        self.is_likely = !self.failed
            && first > 2015
            && last <= this_year + 1
            && other.1 - other.0 > last - first + 1;
    }
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Column {
    /// Cells that are neither empty nor a marker of no value.
    pub values: u64,
    markers: u64,
    pub bytes: u64,
    /// With a decimal point, and with a decimal comma.
    pub numbers: Either,
    /// Month first, and day first.
    dates: Either,
    year_first: YearFirst,
    clocks: Clocks,
    codes: Codes,
    not_boolean: bool,
    /// Whether a number is marked `DR`, one `CR`, and one that is not 0 neither.
    sides: [bool; 3],
    /// How many of its numbers have a comma.
    commas: u64,
    /// The first number that a spreadsheet has shortened, such as `5.12346E+12`.
    shortened: Option<Quoted>,
    /// Whether a number has no mark in it.
    has_bare_whole: bool,
    /// Whether a number has three digits after its point, and the last is 0; and whether it is not.
    thousands: [bool; 2],
    /// The first time in a zone whose name stands for several.
    shared_zone: Option<Quoted>,
    /// The first line with a character that could not be decoded.
    pub damaged: Option<u64>,
    #[serde(deserialize_with = "number::stored_unit")]
    currency: number::Unit,
    currencies: bool,
    percent: bool,
    timed: bool,
    unzoned: bool,
    short_year: bool,
    /// Whether a cell is a date that could be no code.
    plain_date: bool,
    dotted: bool,
    /// The start of the cell that made it text.
    spoiler: Option<Quoted>,
    /// How many of its first values are numbers or dates, perhaps with a word beside them.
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
        if !cell.as_bytes()[0].is_ascii_digit() && is_null_marker(cell) {
            self.markers += 1;
            return None;
        }
        self.values += 1;
        self.typed += u64::from(self.values <= SAMPLE && is_nearly_a_value(cell));
        self.clocks.see(cell);
        let mut number = None;
        if self.spoiler.is_none() {
            self.dotted = self.dotted || cell.bytes().any(|byte| byte == b'.');
            self.not_boolean = self.not_boolean || boolean(cell).is_none();
            if self.numbers.possible() {
                number = self.see_number(cell, line);
            }
            if self.dates.possible() || !self.year_first.failed {
                self.see_date(cell, line);
            }
            if self.not_boolean && !self.numbers.possible() && !self.may_be_dates() {
                self.spoiler = Some(Quoted::new(line, &cell[..cell.floor_char_boundary(100)]));
            }
        }
        if number.is_none() && !cell.is_ascii() && cell.contains('\u{fffd}') {
            self.damaged.get_or_insert(line);
        }
        number
    }

    fn see_number(&mut self, cell: &str, line: u64) -> Option<f64> {
        // Either decimal mark reads digits alone the same.
        let number = number::bare_whole(cell)
            .or_else(|| self.numbers.see(cell, line, |index| number::parse(cell, b".,"[index])))?;
        self.not_serial |= !(32_874.0..51_502.0).contains(&number.value);
        self.see_spelling(cell, line, number.value);
        self.percent |= number.unit == "%";
        if !matches!(number.unit, "" | "%") {
            self.currencies |= !self.currency.is_empty() && self.currency != number.unit;
            self.currency = number.unit;
        }
        Some(number.value)
    }

    fn see_date(&mut self, cell: &str, line: u64) {
        let orders = [DateOrder::Mdy, DateOrder::Dmy];
        let moment = self.dates.see(cell, line, |index| date::parse(cell, orders[index]));
        let Some(moment) = self.year_first.see(cell, moment.as_ref()).or(moment) else { return };
        if !moment.zone.is_empty() && self.shared_zone.is_none() {
            self.shared_zone = zone::shared(cell).map(|_| Quoted::new(line, cell));
        }
        self.timed |= moment.time.is_some();
        self.unzoned |= moment.zone.is_empty();
        self.short_year |= moment.short_year;
        self.plain_date = self.plain_date || !date::is_like_code(cell);
    }

    fn see_spelling(&mut self, cell: &str, line: u64, value: f64) {
        self.codes.see(cell, line);
        self.commas += u64::from(self.numbers.failed[0] && cell.contains(','));
        if value >= 1e11 && self.shortened.is_none() && cell.contains("E+") {
            self.shortened = Some(Quoted::new(line, cell));
        }
        match number::side(cell) {
            Some((_, is_debit)) => self.sides[usize::from(!is_debit)] = true,
            None => self.sides[2] |= value != 0.0,
        }
        if self.numbers.failed != [false; 2] {
            return;
        }
        match cell.trim_end_matches(|c: char| !c.is_ascii_digit()).rsplit_once('.') {
            Some((_, last)) if last.len() == 3 => {
                self.thousands[usize::from(!last.ends_with('0'))] = true
            }
            Some(_) => {}
            None => self.has_bare_whole |= value != 0.0,
        }
    }

    /// Itself without its counts, for a block to be skimmed from. Only its first values are told apart by their number.
    pub fn outset(&self) -> Self {
        let values = self.values.min(SAMPLE);
        Self { values, markers: 0, bytes: 0, commas: 0, codes: self.codes.outset(), ..self.clone() }
    }

    /// Takes what a block that was skimmed from its outset has made of it.
    pub fn go_on_to(&mut self, mut later: Self) {
        later.values += self.values.saturating_sub(SAMPLE);
        later.markers += self.markers;
        later.bytes += self.bytes;
        later.commas += self.commas;
        self.codes.go_on_to(std::mem::take(&mut later.codes));
        *self = Self { codes: std::mem::take(&mut self.codes), ..later };
    }

    pub fn finish(&mut self) {
        self.year_first.finish(choice::today().year());
    }

    pub fn quoted_cells(&mut self) -> impl Iterator<Item = &mut Quoted> {
        let Self { numbers, dates, codes, shortened, shared_zone, spoiler, .. } = self;
        let all = [
            &mut numbers.differs,
            &mut dates.differs,
            &mut codes.twin,
            shortened,
            shared_zone,
            spoiler,
        ];
        all.into_iter().flatten()
    }

    fn may_be_dates(&self) -> bool {
        self.dates.possible() || self.year_first.is_possible()
    }

    /// The order that its cells prove.
    pub fn proven_order(&self) -> Option<DateOrder> {
        let settled =
            self.dates.settled().filter(|_| self.plain_date && !self.year_first.is_possible());
        settled.map(|index| [DateOrder::Mdy, DateOrder::Dmy][index])
    }

    /// Whether its numbers or its dates could be read in more than one way.
    pub fn has_doubts(&self) -> bool {
        [&self.numbers, &self.dates]
            .iter()
            .any(|it| it.failed == [false; 2] && it.differs.is_some())
    }

    /// Whether it holds numbers, dates or booleans so far.
    pub fn is_typed(&self) -> bool {
        self.values > 0 && self.spoiler.is_none()
    }
}
