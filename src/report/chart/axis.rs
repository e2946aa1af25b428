//! Round places on an axis, and how numbers and times are written there.

use plotters::coord::ranged1d::{DefaultFormatting, KeyPointHint, Ranged};
use plotters::coord::types::{RangedCoordf64, RangedCoordi64};

use super::time::{self, DAY, Grain};

const MAX_TICKS: f64 = 13.0;
const UNITS: [(i32, &str); 4] = [(12, "T"), (9, "B"), (6, "M"), (3, "k")];

pub type Range = (f64, f64);

pub struct Tick {
    pub place: f64,
    pub label: String,
    /// The year or date, written under the label where it changes.
    pub context: String,
}

impl Tick {
    pub fn new(place: f64, label: String) -> Self {
        Self { place, label, context: String::new() }
    }
}

/// A linear axis whose key points are its ticks. plotters' own `with_key_points` cannot be given
/// to a mesh when it holds floats.
pub struct Axis {
    pub range: Range,
    pub ticks: Vec<Tick>,
}

impl Axis {
    pub fn text_at(&self, place: f64, text: fn(&Tick) -> &String) -> String {
        self.ticks.iter().find(|it| it.place == place).map(text).cloned().unwrap_or_default()
    }
}

impl Ranged for &Axis {
    type FormatOption = DefaultFormatting;
    type ValueType = f64;

    fn map(&self, place: &f64, pixels: (i32, i32)) -> i32 {
        RangedCoordf64::from(self.range()).map(place, pixels)
    }

    fn key_points<Hint: KeyPointHint>(&self, _: Hint) -> Vec<f64> {
        self.ticks.iter().map(|it| it.place).collect()
    }

    fn range(&self) -> std::ops::Range<f64> {
        self.range.0..self.range.1
    }
}

pub fn extent(values: impl Iterator<Item = f64>) -> Range {
    values.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), it| (low.min(it), high.max(it)))
}

/// A range that is wide enough to be divided.
pub fn widened((low, high): Range) -> Range {
    let size = low.abs().max(high.abs());
    match size < 1e-280 {
        true => (0.0, 1.0),
        false if high - low > size * 1e-13 => (low, high),
        false => (low - size / 10.0, high + size / 10.0),
    }
}

/// Sets of round numbers, from fine to coarse. Each set reaches to both ends of the range or beyond.
pub fn number_ticks((low, high): Range, are_whole: bool) -> impl Iterator<Item = Vec<Tick>> {
    // plotters' key points for floats fail on a tiny range and can loop on a narrow one far from
    // zero, so it is asked for whole numbers of a small unit.
    let power = (magnitude(high - low) - 2).max(if are_whole { 0 } else { i32::MIN });
    let unit = 10f64.powi(power);
    let (low, high) = ((low / unit + 1e-6).floor() as i64, (high / unit - 1e-6).ceil() as i64);
    (2..=MAX_TICKS as usize).rev().filter_map(move |count| {
        let [first, second, ..] = RangedCoordi64::from(low..high).key_points(count)[..] else {
            return None;
        };
        let step = second - first;
        let (first, last) = (low - low.rem_euclid(step), high + (-high).rem_euclid(step));
        let (size, power) =
            (first.abs().max(last.abs()) as f64 * unit, power + step.ilog10() as i32);
        let places = (first..=last).step_by(step as usize).map(|it| it as f64 * unit);
        Some(places.map(|it| Tick::new(it, tick_label(it, size, power))).collect())
    })
}

/// Writes a number down to the digit at `power`, in the form that suits numbers of this size.
fn tick_label(value: f64, size: f64, power: i32) -> String {
    let size = magnitude(size);
    let decimals = |unit: i32| (unit - power).max(0) as usize;
    if value == 0.0 {
        return "0".into();
    }
    if !(-5..15).contains(&size) {
        let text = format!("{value:.*e}", decimals(magnitude(value)));
        let (digits, exponent) = text.split_once('e').unwrap_or_default();
        return format!("{}e{exponent}", trimmed(digits));
    }
    match UNITS.into_iter().find(|it| size >= it.0.max(4)).filter(|it| decimals(it.0) <= 2) {
        Some((unit, suffix)) => {
            let digits = format!("{:.*}", decimals(unit), value / 10f64.powi(unit));
            format!("{}{suffix}", trimmed(&digits))
        }
        None => grouped(format!("{value:.*}", decimals(0))),
    }
}

/// A value to the cent, or to three digits if that is finer.
pub fn full(value: f64) -> String {
    let size = magnitude(value);
    match (-5..15).contains(&size) {
        true => grouped(trimmed(&format!("{value:.*}", (2 - size).max(2) as usize))),
        false => brief(value),
    }
}

/// A value to three digits.
pub fn brief(value: f64) -> String {
    trimmed(&tick_label(value, value, magnitude(value) - 2)).into()
}

/// A number with commas between its thousands.
pub fn grouped(number: impl ToString) -> String {
    let mut text = number.to_string();
    let mut end = text.find('.').unwrap_or(text.len());
    while end > 3 + usize::from(text.starts_with('-')) {
        end -= 3;
        text.insert(end, ',');
    }
    text
}

fn trimmed(digits: &str) -> &str {
    match digits.contains('.') && !digits.contains('e') {
        true => digits.trim_end_matches('0').trim_end_matches('.'),
        false => digits,
    }
}

fn magnitude(value: f64) -> i32 {
    if value == 0.0 { 0 } else { (value.abs().log10() + 1e-14).floor() as i32 }
}

/// Sets of round times within the range, from fine to coarse.
pub fn time_ticks((low, high): Range, grain: Grain, are_dates: bool) -> Vec<Vec<Tick>> {
    let clock = [1, 5, 15, 30, 60, 300, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200];
    let clock = clock.into_iter().filter(|_| !are_dates).map(f64::from);
    let days = [1.0, 2.0, 7.0, 14.0, 28.0].map(|it| it * DAY);
    let (fixed, least_months) = match grain {
        Grain::Clock => (clock.collect(), i32::MAX),
        Grain::Date => (clock.chain(days).filter(|it| *it < 28.0 * DAY).collect(), 1),
        Grain::Week => (days[2..].to_vec(), 2),
        Grain::Month => (Vec::new(), 1),
        Grain::Quarter => (Vec::new(), 3),
        Grain::Year => (Vec::new(), 12),
    };
    let mut sets = Vec::new();
    for step in fixed.into_iter().filter(|step| (high - low) / step < MAX_TICKS) {
        let monday = 4.0 * DAY;
        let count = |time: f64| (time - monday) / step;
        let counts = count(low).ceil() as i64..=count(high).floor() as i64;
        sets.push(labelled(counts.map(|it| monday + it as f64 * step), grain, step));
    }
    let month = |time| {
        time::civil(time).map_or(0, |it| i32::from(it.year()) * 12 + i32::from(it.month()) - 1)
    };
    let (first, last) = (month(low), month(high));
    let years = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000].map(|it| it * 12);
    for step in [1, 2, 3, 6].into_iter().chain(years) {
        if step >= least_months && f64::from((last - first) / step) < MAX_TICKS {
            let months = (first / step..=last / step).map(|it| it * step);
            let starts =
                months.filter_map(|it| time::month_start((it / 12) as i16, (it % 12 + 1) as i8));
            let starts = starts.filter(|it| (low..=high).contains(it));
            sets.push(labelled(starts, grain, f64::from(step) * 31.0 * DAY));
        }
    }
    sets
}

pub fn labelled(places: impl Iterator<Item = f64>, grain: Grain, step: f64) -> Vec<Tick> {
    let clock = if step < 60.0 { "%H:%M:%S" } else { "%H:%M" };
    let (label, context) = match grain {
        Grain::Clock => (clock, ""),
        _ if grain == Grain::Year || step > 365.0 * DAY => ("%Y", ""),
        Grain::Quarter => ("Q%q", "%Y"),
        _ if grain == Grain::Month || step > 30.0 * DAY => ("%b", "%Y"),
        Grain::Week => ("W%V", "%G"),
        _ if step >= DAY => ("%b %-d", "%Y"),
        _ => (clock, "%Y-%m-%d"),
    };
    let mut last = String::new();
    let tick = |place| {
        let time = time::civil(place)?;
        let context = time.strftime(context).to_string();
        let is_new = std::mem::replace(&mut last, context.clone()) != context;
        let context = if is_new { context } else { String::new() };
        Some(Tick { place, label: time.strftime(label).to_string(), context })
    };
    places.filter_map(tick).collect()
}
