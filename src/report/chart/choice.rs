//! Which columns are drawn and how, where the user has not said.

use std::collections::HashSet;
use std::ptr;

use super::columns::{Column, RANKS, Role};
use super::series::{MAX_CATEGORIES, MAX_SERIES};
use super::time::{self, Grain};
use super::{ChartKind, ChartOptions};
use crate::{Error, Result};

const MAX_TELLING_LABELS: usize = 30;
/// Measures share an axis by default if their largest values differ by no more than this factor.
const MAX_SCALE_RATIO: f64 = 10.0;
const COUNTS: &str = "count n frequency";
const SUMS: &str = "total sum amount revenue sales";
const DERIVED: &str = "avg average mean median rate ratio";
/// Rows that such a column names are each in a unit of their own.
const METRICS: &str = "metric measure statistic stat kpi indicator";
const MAX_TELLING_BARS: usize = 60;
const NOT_ADDITIVE: &str = "avg average mean median min max rate ratio percent percentage pct \
                            share price score rating age temperature latency";

type Pick<'a> = &'a Column<'a>;

pub struct Choice<'a> {
    pub kind: ChartKind,
    pub x: Pick<'a>,
    pub y: Vec<Pick<'a>>,
    pub split: Option<Pick<'a>>,
    pub averages: bool,
    pub notes: Vec<String>,
}

impl<'a> Choice<'a> {
    pub fn of(columns: &'a [Column<'a>], options: &ChartOptions) -> Result<Self> {
        if columns.is_empty() {
            return Err(Error::config("there are no rows to chart; return a list of rows"));
        }
        if !columns.iter().any(Column::can_be_y) {
            return Err(Error::config(
                "there are no numbers to chart; return a column of numbers, such as a count",
            ));
        }
        let x = options.x.as_deref().map(|it| find(columns, it, "x", Column::can_be_x));
        let x = x.transpose()?;
        let split = options.split_by.as_deref().filter(|it| !it.is_empty());
        let split = split.map(|it| find(columns, it, "split_by", Column::can_split)).transpose()?;
        let mut y = Vec::new();
        for name in options.y.iter().flatten() {
            let column = find(columns, name, "y", Column::can_be_y)?;
            if !has(&y, column) {
                y.push(column);
            }
        }

        let taken: Vec<_> = y.iter().copied().chain(x).chain(split).collect();
        let mut free: Vec<_> =
            columns.iter().filter(|it| it.can_be_x() && !has(&taken, it)).collect();
        let mut notes = Vec::new();
        if y.is_empty() && measures(&free).is_empty() {
            let numbers = free.iter().copied().chain(columns);
            let last_resort = numbers.filter(|it| it.can_be_y()).min_by_key(|it| it.is_ordered());
            y.extend(last_resort);
            free.retain(|it| !has(&y, it));
            if y.iter().all(|it| it.role != Role::Measure) {
                notes.push(format!("{} is drawn for want of a measure.", list(&y)));
            }
        }
        let x = x.or_else(|| default_x(&free, split, y.is_empty(), options.kind)).or(split);
        let x = x.ok_or_else(|| Error::config("no column is left for x; choose one for it"))?;
        free.retain(|it| !ptr::eq(*it, x) && !x.parts.contains(&it.name));

        let measures = measures(&free);
        let ranking = measures.iter().find(|it| it.ranks_rows() && !x.is_ordered());
        let lead = y.first().or(ranking).copied().or_else(|| default_lead(&measures));
        let lead = lead.unwrap_or(x);
        let is_cloud =
            x.role == Role::Measure && options.kind.is_none_or(|it| it == ChartKind::Scatter);
        let split = match (&options.split_by, is_cloud) {
            (None, true) if y.len() < 2 => free.iter().copied().find(|it| can_colour(it)),
            (None, false) if y.len() < 2 => default_split(&free, x),
            _ => split,
        };
        let kind = options.kind.unwrap_or_else(|| default_kind(x, lead, split, options.averages));
        if y.is_empty() {
            let is_alone = ranking.is_some() || split.is_some() || kind == ChartKind::Scatter;
            let fits = |it: &Pick| ptr::eq(*it, lead) || !is_alone && shares_scale(lead, it);
            let left_out;
            (y, left_out) = measures.into_iter().partition::<Vec<_>, _>(fits);
            if !left_out.is_empty() {
                notes.push(format!("Not drawn, but can be chosen for y: {}.", list(&left_out)));
            }
        }
        if y.is_empty() {
            y.push(lead);
        }
        Ok(Self { kind, x, y, split, averages: options.averages, notes })
    }

    pub fn is_worth_showing(&self, columns: &[Column]) -> bool {
        let x = self.x;
        let is_shown = |it: &Column| {
            ptr::eq(it, x)
                || x.parts.contains(&it.name)
                || self.split.is_some_and(|split| ptr::eq(it, split))
        };
        // What else a row says about itself. An aggregate says little.
        let details: Vec<_> = (columns.iter())
            .filter(|it| !matches!(it.role, Role::Measure | Role::Row) && !is_shown(it))
            .filter(|it| !it.is_constant() && !it.is_a(RANKS))
            .collect();
        let is_aggregate = match x.role {
            Role::Time(Grain::Date | Grain::Clock) => {
                details.iter().all(|it| matches!(it.role, Role::Step | Role::Cycle(_)))
                    && is_regular(x)
            }
            Role::Time(_) | Role::Step | Role::Cycle(_) => details.len() <= 1,
            Role::Row => false,
            _ => details.len() <= 1 && x.distinct() <= MAX_TELLING_LABELS,
        };
        is_aggregate
            && self.kind != ChartKind::Scatter
            && x.distinct() >= 2
            && !x.is_a(METRICS)
            && (self.kind != ChartKind::Bar || x.cells.len() * self.y.len() <= MAX_TELLING_BARS)
            && self.y.iter().all(|it| it.role == Role::Measure)
            && self.split.is_none_or(|it| it.distinct() <= MAX_SERIES)
            && !columns.iter().any(|it| it.name.eq_ignore_ascii_case("id"))
            && is_key(x, self.split)
    }
}

fn find<'a>(
    columns: &'a [Column<'a>],
    name: &str,
    option: &str,
    fits: fn(&Column<'a>) -> bool,
) -> Result<Pick<'a>> {
    let cause = match (columns.iter().find(|it| it.name == name), option) {
        (Some(column), _) if fits(column) => return Ok(column),
        (Some(_), "x") => format!("the column {name:?} holds no labels, times or numbers"),
        (Some(_), "y") => format!("the column {name:?} holds no amounts"),
        (Some(_), _) => format!("the column {name:?} has too few or too many values to split by"),
        (None, _) => format!("there is no column {name:?}"),
    };
    let fit: Vec<_> = columns.iter().filter(|it| fits(it)).collect();
    Err(Error::config(match fit.is_empty() {
        true => format!("{cause}; leave {option} out"),
        false => format!("{cause}; for {option}, choose from: {}", list(&fit)),
    }))
}

fn default_x<'a>(
    free: &[Pick<'a>],
    split: Option<Pick<'a>>,
    needs_y: bool,
    kind: Option<ChartKind>,
) -> Option<Pick<'a>> {
    let measures = measures(free);
    let spare = measures.iter().copied().min_by_key(|it| it.is_a(COUNTS));
    let spare = spare.filter(|_| measures.len() > usize::from(needs_y));
    if kind == Some(ChartKind::Scatter) && spare.is_some() {
        return spare;
    }
    let varied = || free.iter().copied().filter(|it| !it.is_constant());
    let is_ranking = measures.iter().any(|it| it.ranks_rows());
    let label = varied().filter(|it| matches!(it.role, Role::Label | Role::Code));
    let label = label.min_by_key(|it| {
        let is_many = it.distinct() > MAX_CATEGORIES;
        let is_a_date = is_ranking
            && it.cells.iter().filter_map(|it| it.as_str()).all(|it| time::parse(it).is_some());
        (is_many, it.role == Role::Code, usize::MAX - it.distinct(), is_a_date)
    });
    let times = varied().filter(|it| it.is_ordered());
    if let Some(time) = times.min_by_key(|it| (it.parts.is_empty(), usize::MAX - it.distinct())) {
        let place = |column| free.iter().position(|it| ptr::eq(*it, column));
        // In a short list of named things, a date is only a detail of each.
        let names_rows = |it: &Pick<'a>| {
            let leads = it.role == Role::Label && place(*it) < place(time);
            it.is_unique() && it.distinct() <= MAX_CATEGORIES && (leads || !is_key(time, split))
        };
        return label.filter(names_rows).or(Some(time));
    }
    if let Some(label) = label {
        let has_bar_each = label.distinct() <= MAX_CATEGORIES
            && is_key(label, split.or_else(|| default_split(free, label)));
        return if has_bar_each || kind.is_some() { Some(label) } else { spare.or(Some(label)) };
    }
    let other = free.iter().copied().find(|it| it.role != Role::Measure);
    let is_one_row = other.is_some_and(|it| it.cells.len() == 1);
    if is_one_row { other } else { spare.or(other) }
}

/// Beside mere tallies, a rate or an average is what they were counted for.
fn default_lead<'a>(measures: &[Pick<'a>]) -> Option<Pick<'a>> {
    let first = measures.iter().copied().min_by_key(|it| it.is_a(COUNTS))?;
    let is_a_tally = first.places.iter().flatten().all(|it| it.fract() == 0.0)
        && !first.mentions(SUMS)
        && !first.mentions(NOT_ADDITIVE);
    measures.iter().copied().find(|it| is_a_tally && it.mentions(DERIVED)).or(Some(first))
}

/// The column that tells apart the rows with the same x.
fn default_split<'a>(free: &[Pick<'a>], x: Pick<'a>) -> Option<Pick<'a>> {
    if x.is_unique() {
        return None;
    }
    let fits = |it: &Pick| it.role != Role::Measure && it.can_split() && !it.is_unique();
    let keys = free.iter().copied().filter(|it| fits(it) && is_key(x, Some(it)));
    keys.min_by_key(|it| it.role == Role::Code)
}

fn default_kind(x: &Column, lead: &Column, split: Option<&Column>, averages: bool) -> ChartKind {
    let is_tally = || lead.is_a(COUNTS) && x.distinct() <= MAX_TELLING_LABELS && is_key(x, split);
    match x.role {
        Role::Measure if is_tally() => ChartKind::Bar,
        Role::Measure => ChartKind::Scatter,
        _ if !averages && lead.mentions(NOT_ADDITIVE) && !is_key(x, split) => ChartKind::Scatter,
        Role::Row if x.distinct() > MAX_TELLING_LABELS => ChartKind::Line,
        Role::Time(_) | Role::Step | Role::Cycle(12) if x.distinct() > 2 => ChartKind::Line,
        _ => ChartKind::Bar,
    }
}

fn can_colour(column: &Column) -> bool {
    column.role == Role::Label
        && column.can_split()
        && column.distinct() <= MAX_SERIES
        && !column.is_unique()
}

/// Whether no two rows agree in both columns.
fn is_key(x: &Column, split: Option<&Column>) -> bool {
    let Some(split) = split else { return x.is_unique() };
    let mut seen = HashSet::new();
    x.groups().of_row.iter().zip(&split.groups().of_row).all(|pair| seen.insert(pair))
}

/// Whether the times are those of buckets or readings, and not of single events.
fn is_regular(x: &Column) -> bool {
    let times: Vec<f64> = x.places.iter().flatten().copied().collect();
    times.iter().all(|it| it % 60.0 == 0.0)
        || times.windows(3).all(|it| it[1] - it[0] == it[2] - it[1])
}

fn shares_scale(a: &Column, b: &Column) -> bool {
    let size = |it: &Column| it.places.iter().flatten().fold(0.0, |max, it| it.abs().max(max));
    let (a, b) = (size(a), size(b));
    a.max(b) <= a.min(b) * MAX_SCALE_RATIO
}

fn measures<'a>(columns: &[Pick<'a>]) -> Vec<Pick<'a>> {
    columns.iter().copied().filter(|it| it.role == Role::Measure).collect()
}

fn has(columns: &[Pick], column: &Column) -> bool {
    columns.iter().any(|it| it.name == column.name)
}

pub fn list(columns: &[Pick]) -> String {
    columns.iter().map(|it| it.name.as_str()).collect::<Vec<_>>().join(", ")
}
