//! What each column of a table holds.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::HashSet;
use std::ops::RangeInclusive;

use heck::ToSnakeCase;
use indexmap::IndexSet;
use serde_json::Value;

use super::super::cells::written_number;
use super::super::{Grid, grid::plain};
use super::time::{self, Grain};

/// Fewer rows fall into order by chance.
const MIN_RANKED: usize = 5;
const MAX_RANKED: usize = 50;
const MAX_SPLIT_VALUES: usize = 50;
/// Sums and spans of larger numbers could overflow.
const MAX_NUMBER: f64 = 1e290;
const CODES: &str = "id uuid key code zip zipcode postcode sku ean isbn phone status version";
const AMOUNTS: &str = "count n total sum amount value price revenue sales";
/// The words after these only qualify a name, as in `orders_last_month`.
const QUALIFIERS: [&str; 6] = ["of", "per", "by", "in", "this", "last"];
pub const RANKS: &str = "rank ranking position place index idx";

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Measure,
    /// A number that names or ranks its row.
    Code,
    Time(Grain),
    /// A period given by its number, such as an hour of the day.
    Step,
    /// Names of months, weekdays or quarters, with how many there are in all.
    Cycle(u8),
    Label,
    /// The number of the row, for a table that has nothing else to draw against.
    Row,
    /// Lists, objects, or nothing at all.
    Unfit,
}

pub struct Column<'a> {
    pub name: String,
    pub role: Role,
    pub cells: Vec<Cow<'a, Value>>,
    /// Where each cell lies on an axis. Empty for labels.
    pub places: Vec<Option<f64>>,
    /// The columns that this one was put together from.
    pub parts: Vec<String>,
    words: Vec<String>,
    groups: OnceCell<Groups>,
}

/// The different values of a column in the table's order, and which of them each row has.
pub struct Groups {
    pub labels: IndexSet<String>,
    pub of_row: Vec<usize>,
}

/// The table's own columns, and those made from them. None if it has no rows.
pub fn read(grid: &Grid, may_rank: bool) -> Vec<Column<'_>> {
    let mut columns: Vec<_> = given(grid).collect();
    if may_rank && columns.iter().skip(1).any(Column::ranks_rows) {
        columns.iter_mut().enumerate().for_each(|(index, it)| it.name_ranked_rows(index == 0));
    }
    let is_free = |columns: &[Column], name: &str| columns.iter().all(|it| it.name != name);
    if let Some(joined) = joined_date(&columns).filter(|it| is_free(&columns, &it.name)) {
        columns.insert(0, joined);
    }
    let fit: Vec<_> = columns.iter().filter(|it| it.can_be_x()).collect();
    if fit.iter().any(|it| it.can_be_y())
        && (fit.len() == 1 || fit.iter().all(|it| it.role == Role::Measure))
    {
        let name = if is_free(&columns, "row") { "row" } else { "row number" };
        let cells = (1..=grid.rows.len()).map(|it| Cow::Owned(it.into())).collect();
        columns.push(Column { role: Role::Row, ..Column::new(name.into(), cells) });
    }
    columns
}

pub fn given(grid: &Grid) -> impl Iterator<Item = Column<'_>> {
    let count = grid.rows.iter().map(|row| row.len().max(grid.header.len())).max().unwrap_or(0);
    let mut taken = HashSet::new();
    (0..count).map(move |index| {
        let name = grid.header.get(index).map(plain).filter(|it| !it.is_empty());
        let mut name = name.unwrap_or_else(|| format!("column {}", index + 1));
        while !taken.insert(name.clone()) {
            name = format!("{name} ({})", index + 1);
        }
        let cells = grid.rows.iter().map(|row| row.get(index).unwrap_or(&Value::Null));
        Column::new(name, cells.map(Cow::Borrowed).collect())
    })
}

/// One column of times from a year and a month (and day), quarter or week that are given apart.
fn joined_date(columns: &[Column]) -> Option<Column<'static>> {
    let year = columns.iter().find(|it| it.role == Role::Time(Grain::Year))?;
    let numbered = |word| columns.iter().find(|it| it.role == Role::Step && it.is_a(word));
    let named = |length| columns.iter().find(|it| it.role == Role::Cycle(length));
    let month = numbered("month").or(named(12)).map(|it| (it, ""));
    let week = numbered("week").map(|it| (it, "W"));
    let quarter = numbered("quarter").or(named(4)).map(|it| (it, "Q"));
    let (part, mark) = month.or(week).or(quarter)?;
    let day = month.and(numbered("day")).filter(|it| !it.mentions("week year"));
    // Names count from zero, and so do JavaScript's months.
    let has_month_zero = month.is_some() && part.places.contains(&Some(0.0));
    let counts_from_zero = has_month_zero || matches!(part.role, Role::Cycle(_));
    let text = |row: usize| {
        let number = part.places[row]? + f64::from(counts_from_zero);
        let digits = if mark == "Q" { 1 } else { 2 };
        let text = format!("{}-{mark}{number:0digits$}", time::civil(year.places[row]?)?.year());
        day.map_or(Some(text.clone()), |day| Some(format!("{text}-{:02}", day.places[row]?)))
    };
    let parts: Vec<_> = [year, part].into_iter().chain(day).map(|it| it.name.clone()).collect();
    let cells = (0..year.cells.len()).map(|row| Cow::Owned(text(row).into())).collect();
    let joined = Column::new(parts.join(" and "), cells);
    let is_read = |(cell, place): (&Cow<Value>, &Option<f64>)| cell.is_null() || place.is_some();
    let is_whole = joined.is_ordered() && joined.cells.iter().zip(&joined.places).all(is_read);
    is_whole.then_some(Column { parts, ..joined })
}

impl<'a> Column<'a> {
    fn new(name: String, cells: Vec<Cow<'a, Value>>) -> Self {
        let words = name.to_snake_case().split('_').map(String::from).collect();
        let (places, parts, groups) = Default::default();
        let mut column = Self { name, role: Role::Unfit, cells, places, parts, words, groups };
        (column.role, column.places) = column.classify();
        column
    }

    fn classify(&self) -> (Role, Vec<Option<f64>>) {
        if self.cells.iter().all(|it| is_empty(it) || it.is_array() || it.is_object()) {
            return (Role::Unfit, Vec::new());
        }
        if let Some(((), numbers)) = self.read_most(|cell| Some(((), number(cell)?))) {
            return self.classify_numbers(numbers);
        }
        if let Some((_, numbers)) = self.read_most(|cell| written_number(cell.as_str()?)) {
            return (Role::Measure, numbers);
        }
        if let Some((grain, times)) = self.read_most(|cell| time::parse(cell.as_str()?)) {
            return (Role::Time(grain), times);
        }
        match self.read_most(|cell| time::in_cycle(cell.as_str()?)) {
            Some((length, places)) => (Role::Cycle(length), places),
            None => (Role::Label, Vec::new()),
        }
    }

    /// Reads the cells if at least four in five of the filled ones are of one kind.
    fn read_most<K: Copy + PartialEq>(
        &self,
        read: impl Fn(&Value) -> Option<(K, f64)>,
    ) -> Option<(K, Vec<Option<f64>>)> {
        let mut spare = self.cells.iter().filter(|it| !is_empty(it)).count() / 5;
        let mut kind = None;
        let mut places = Vec::with_capacity(self.cells.len());
        for cell in &self.cells {
            let place = read(cell).filter(|it| *kind.get_or_insert(it.0) == it.0);
            if place.is_none() && !is_empty(cell) {
                spare = spare.checked_sub(1)?;
            }
            places.push(place.map(|it| it.1));
        }
        Some((kind?, places))
    }

    fn classify_numbers(&self, numbers: Vec<Option<f64>>) -> (Role, Vec<Option<f64>>) {
        let within = |range: RangeInclusive<f64>| {
            numbers.iter().flatten().all(|it| it.fract() == 0.0 && range.contains(it))
        };
        let times = |grain, place: &dyn Fn(f64) -> Option<f64>| {
            (Role::Time(grain), numbers.iter().map(|it| it.and_then(place)).collect())
        };
        let is_key = self.name == "key" || self.name == "column 1";
        let may_be_years = !self.is_a(CODES) && !self.mentions(AMOUNTS);
        let looks_like_years =
            within(1900.0..=2100.0) && (is_key || may_be_years && is_run(&numbers));
        if looks_like_years || self.is_a("year yr fy decade") && within(1000.0..=2999.0) {
            return times(Grain::Year, &|it| time::month_start(it as i16, 1));
        }
        if self.is_a("month period") && within(190_001.0..=210_012.0) {
            return times(Grain::Month, &|it| {
                time::month_start((it / 100.0) as i16, (it % 100.0) as i8)
            });
        }
        if self.is_a("date day") && within(19_000_101.0..=21_001_231.0) {
            let date = |it: f64| it.to_string().parse::<jiff::civil::Date>().ok();
            return times(Grain::Date, &|it| date(it).map(time::seconds));
        }
        for per_second in [1.0, 1000.0] {
            let is_named = self.is_a("timestamp ts epoch date at") || self.name == "time";
            if is_named && within(1e8 * per_second..=5e9 * per_second) {
                return times(Grain::Date, &|it| Some(it / per_second));
            }
        }
        let steps = [("quarter", 4), ("month", 12), ("week", 53), ("day", 366), ("hour", 24)];
        let mut steps = steps.into_iter().chain([("weekday dow", 7), ("minute", 60)]);
        if steps.any(|(word, last)| self.is_a(word) && within(0.0..=last.into())) {
            return (Role::Step, numbers);
        }
        if self.cells.iter().filter_map(|it| it.as_str()).any(has_leading_zero) {
            return (Role::Label, Vec::new());
        }
        let is_code = self.is_a(CODES) || self.is_a(RANKS) || self.is_numbered();
        let is_code = is_code && (within(0.0..=f64::MAX) || self.name == "key");
        (if is_code { Role::Code } else { Role::Measure }, numbers)
    }

    /// Whether the name's chief word is one of these: `year` in `fiscalYear`, `hour` in `hour_of_day`.
    pub fn is_a(&self, words: &str) -> bool {
        let end = self.words.iter().position(|it| QUALIFIERS.contains(&it.as_str()));
        let end = end.unwrap_or(self.words.len() - usize::from(self.is_numbered()));
        self.words[..end].last().is_some_and(|chief| words.split(' ').any(|it| it == chief))
    }

    /// Whether the table is a short list in falling order of this column, such as a top ten.
    pub fn ranks_rows(&self) -> bool {
        self.role == Role::Measure
            && (MIN_RANKED..=MAX_RANKED).contains(&self.cells.len())
            && self.places.iter().all(Option::is_some)
            && self.places.is_sorted_by(|a, b| a >= b)
            && !self.is_constant()
    }

    /// In a ranking, dates that are out of order only name the rows, and so does a first column of whole numbers.
    fn name_ranked_rows(&mut self, is_first: bool) {
        let is_in_order = self.places.is_sorted() || self.places.is_sorted_by(|a, b| a >= b);
        let are_whole = self.places.iter().flatten().all(|it| it.fract() == 0.0);
        match self.role {
            _ if is_in_order || !self.is_unique() => {}
            Role::Time(Grain::Date) => (self.role, self.places) = (Role::Label, Vec::new()),
            Role::Measure if is_first && are_whole && !self.mentions(AMOUNTS) => {
                self.role = Role::Code
            }
            _ => {}
        }
    }

    pub fn mentions(&self, words: &str) -> bool {
        words.split(' ').any(|word| self.words.iter().any(|it| it == word))
    }

    fn is_numbered(&self) -> bool {
        matches!(&self.words[..], [_, .., last] if ["number", "num", "no"].contains(&last.as_str()))
    }

    pub fn groups(&self) -> &Groups {
        self.groups.get_or_init(|| {
            let mut labels = IndexSet::new();
            let label = |cell: &Value| if is_empty(cell) { "(empty)".into() } else { plain(cell) };
            let of_row = self.cells.iter().map(|it| labels.insert_full(label(it)).0).collect();
            Groups { labels, of_row }
        })
    }

    pub fn distinct(&self) -> usize {
        self.groups().labels.len()
    }

    pub fn is_unique(&self) -> bool {
        self.distinct() == self.cells.len()
    }

    pub fn is_constant(&self) -> bool {
        self.cells.iter().all(|it| *it == self.cells[0])
    }

    pub fn is_ordered(&self) -> bool {
        matches!(self.role, Role::Time(_) | Role::Step | Role::Cycle(_))
    }

    pub fn can_be_x(&self) -> bool {
        self.role != Role::Unfit
    }

    pub fn can_be_y(&self) -> bool {
        matches!(self.role, Role::Measure | Role::Code | Role::Step)
    }

    pub fn can_split(&self) -> bool {
        let mut seen = HashSet::new();
        let is_few = |cell| !seen.insert(cell) || seen.len() <= MAX_SPLIT_VALUES;
        !matches!(self.role, Role::Unfit | Role::Row)
            && !self.is_constant()
            && self.cells.iter().all(is_few)
            && (self.role != Role::Measure || seen.len() * 2 <= self.cells.len())
    }
}

pub fn is_empty(cell: &Value) -> bool {
    cell.is_null() || cell.as_str().is_some_and(|it| it.trim().is_empty())
}

fn number(cell: &Value) -> Option<f64> {
    // Unlike `cells::is_decimal`, this lets in leading zeros, as in the hour `09`.
    let is_digits = |text: &&str| text.bytes().all(|it| matches!(it, b'0'..=b'9' | b'.' | b'-'));
    let number = cell.as_f64().or_else(|| cell.as_str().filter(is_digits)?.parse().ok())?;
    // Adding zero turns -0 into 0, so that the two sort as one.
    (number.abs() <= MAX_NUMBER).then_some(number + 0.0)
}

fn has_leading_zero(text: &str) -> bool {
    matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..])
}

/// Whether these are three or more whole numbers with none missing between them.
fn is_run(numbers: &[Option<f64>]) -> bool {
    let seen: HashSet<i64> = numbers.iter().flatten().map(|it| *it as i64).collect();
    seen.len() >= 3 && seen.iter().filter(|it| !seen.contains(&(*it + 1))).count() == 1
}
