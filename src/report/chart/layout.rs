//! How much room the labels need, and which of them fit. plotters does not work this out.

use super::ChartKind;
use super::axis::{self, Axis, Range, Tick, extent};
use super::choice::Choice;
use super::columns::Role;
use super::series::Plot;
use super::text::{label, text_width};
use super::time::{DAY, Grain};

pub const MARGIN: f64 = 12.0;
/// The right margin also holds half of the last label on x.
pub const RIGHT: f64 = 20.0;
pub const GAP: f64 = 8.0;
pub const LINE: f64 = 16.0;
/// How much wider bold text is.
pub const BOLD: f64 = 1.15;
const PHONE_WIDTH: f64 = 480.0;
const MAX_UPRIGHT_CATEGORIES: usize = 12;
const MAX_BARS_WITH_VALUES: usize = 30;

type ValueStyle = fn(f64) -> String;

/// The plot inside its axes. Sizes are in pixels.
pub struct Layout {
    pub x: Axis,
    pub y: Axis,
    pub width: f64,
    pub height: f64,
    pub is_sideways: bool,
    /// Whether each category is named on a line of its own above its bars.
    pub has_labels_above: bool,
    /// The room across one bar.
    pub slot: f64,
    /// How to write the value at each bar, if the values fit.
    pub values: Option<ValueStyle>,
}

impl Layout {
    pub fn of(choice: &Choice, plot: &Plot, width: f64) -> Self {
        let count = plot.categories.len();
        let label_width = widest(plot.categories.iter());
        let is_crowded = count > MAX_UPRIGHT_CATEGORIES
            || width < PHONE_WIDTH
            || (label_width + 12.0) * count as f64 > width - 120.0;
        match choice.kind == ChartKind::Bar && count > 0 && is_crowded {
            true => Self::sideways(choice, plot, width, label_width),
            false => Self::upright(choice, plot, width),
        }
    }

    fn upright(choice: &Choice, plot: &Plot, full_width: f64) -> Self {
        let is_bar = choice.kind == ChartKind::Bar;
        let height = (full_width * 0.4).clamp(190.0, 560.0).round();
        let ticks = value_ticks(choice.kind, plot, (height / 32.0).min(8.0));
        let width = plot_width(full_width, widest(ticks.iter().map(|it| &it.label)));
        let below = if is_bar && plot.values().any(|it| it < 0.0) { LINE + 4.0 } else { 0.0 };
        let range = padded(extent(ticks.iter().map(|it| it.place)), height, (below, 0.0));

        let places = plot.places();
        let gap = places.windows(2).map(|it| it[1] - it[0]).reduce(f64::min);
        let gap = gap.filter(|_| plot.categories.is_empty()).unwrap_or(1.0);
        let (x_range, sets) = x_ticks(choice, plot, &places, gap, width);
        let band = width * (gap / (x_range.1 - x_range.0));
        let slot = (band * 0.8 / plot.series.len() as f64).clamp(1.0, 80.0);
        let values =
            value_style(plot, if plot.series.len() == 1 { band - 4.0 } else { slot - 2.0 });
        let (x, y) = (fitting(x_range, sets, width, full_width), Axis { range, ticks });
        let values = values.map(|it| it.0);
        Self { x, y, width, height, is_sideways: false, has_labels_above: false, slot, values }
    }

    fn sideways(choice: &Choice, plot: &Plot, full_width: f64, label_width: f64) -> Self {
        let has_labels_above = label_width > full_width * 0.33;
        let width = plot_width(full_width, if has_labels_above { 0.0 } else { label_width });
        let values = value_style(plot, width / 3.0);
        let room_if = |is_needed: bool| values.filter(|_| is_needed).map_or(0.0, |it| it.1 + GAP);
        let (low, high) = extent(plot.values());
        let range = axis::widened((low.min(0.0), high.max(0.0)));
        let range = padded(range, width, (room_if(low < 0.0), room_if(high >= 0.0)));
        let x =
            fitting(range, axis::number_ticks(range, are_whole(plot.values())), width, full_width);

        let slot = match plot.series.len() {
            1 => 18.0,
            _ if values.is_some() => 15.0,
            _ => 9.0,
        };
        let above = if has_labels_above { LINE } else { 0.0 };
        let count = plot.categories.len() as f64;
        let title = (text_width(&choice.x.name) * BOLD + 1.0).min(190.0);
        let band = (above + slot * plot.series.len() as f64 + GAP).max(title / count).ceil();
        let names = plot.categories.iter().enumerate().filter(|_| !has_labels_above);
        let ticks = names.map(|(at, it)| Tick::new(at as f64, label(it, full_width))).collect();
        let top = -0.5 - above / 2.0 / band;
        let y = Axis { range: (top + count, top), ticks };
        let (height, values) = (band * count, values.map(|it| it.0));
        Self { x, y, width, height, is_sideways: true, has_labels_above, slot, values }
    }
}

pub fn widest(texts: impl Iterator<Item = impl AsRef<str>>) -> f64 {
    texts.map(|it| text_width(it.as_ref())).fold(0.0, f64::max)
}

/// What is left beside the title and labels of y.
fn plot_width(full_width: f64, label_width: f64) -> f64 {
    (full_width - MARGIN - LINE - label_width - GAP - RIGHT).floor()
}

fn are_whole(mut numbers: impl Iterator<Item = f64>) -> bool {
    numbers.all(|it| it.fract() == 0.0)
}

/// The range that leaves so many of an axis's pixels free before and after this one.
fn padded((low, high): Range, pixels: f64, (before, after): (f64, f64)) -> Range {
    let pixel = (high - low) / (pixels - before - after);
    (low - before * pixel, high + after * pixel)
}

/// Round values that span the plot's, in about so many steps.
fn value_ticks(kind: ChartKind, plot: &Plot, steps: f64) -> Vec<Tick> {
    let (low, high) = extent(plot.values());
    let is_near_zero = high - low >= low.abs().min(high.abs());
    let has_zero = kind == ChartKind::Bar || low == high || kind == ChartKind::Line && is_near_zero;
    let range = axis::widened(if has_zero { (low.min(0.0), high.max(0.0)) } else { (low, high) });
    let sets = axis::number_ticks(range, are_whole(plot.values()));
    let sets = sets.reduce(|it, next| if it.len() as f64 <= steps + 1.0 { it } else { next });
    sets.unwrap_or_else(|| [range.0, range.1].map(|it| Tick::new(it, axis::full(it))).into())
}

/// The range of x, and sets of ticks for it from fine to coarse.
fn x_ticks(
    choice: &Choice,
    plot: &Plot,
    places: &[f64],
    gap: f64,
    width: f64,
) -> (Range, Vec<Vec<Tick>>) {
    let count = plot.categories.len();
    if count > 0 {
        let room = (width / count as f64 - 12.0).max(90.0);
        let tick = |index: usize| Tick::new(index as f64, label(&plot.categories[index], room));
        let steps = count.div_ceil(width as usize / 16)..=count;
        let sets = steps.map(|step| (0..count).step_by(step).map(tick).collect());
        return ((-0.5, count as f64 - 0.5), sets.collect());
    }
    let (first, last) = extent(places.iter().copied());
    let has_bands = choice.kind == ChartKind::Bar || first == last;
    let pad = ((last - first) / 50.0).max(if has_bands { gap / 2.0 } else { 0.0 });
    let range = (first - pad, last + pad);
    if let Role::Time(grain) = choice.x.role {
        let are_dates = grain != Grain::Clock && places.iter().all(|it| it % DAY == 0.0);
        let mut sets = axis::time_ticks((first, last), grain, are_dates);
        sets.retain(|it| it.len() > 1);
        let ends = [first].into_iter().chain((last > first).then_some(last));
        sets.push(axis::labelled(ends, grain, if are_dates { DAY } else { 1.0 }));
        return (range, sets);
    }
    let range = axis::widened(range);
    (range, axis::number_ticks(range, are_whole(places.iter().copied())).collect())
}

/// An x axis with the finest of the sets whose labels stay apart, or else with one label alone.
fn fitting(
    range: Range,
    sets: impl IntoIterator<Item = Vec<Tick>>,
    width: f64,
    full_width: f64,
) -> Axis {
    let ends = |tick: &Tick, text: &str| {
        let middle = full_width - RIGHT - width * ((range.1 - tick.place) / (range.1 - range.0));
        (middle - text_width(text) / 2.0, middle + text_width(text) / 2.0)
    };
    let is_inside = |(start, end): Range| start >= 2.0 && end <= full_width - 1.0;
    let mut ticks = Vec::new();
    for mut set in sets {
        set.retain(|it| (range.0..=range.1).contains(&it.place));
        set.retain(|it| is_inside(ends(it, &it.label)) && is_inside(ends(it, &it.context)));
        let are_apart = |text: fn(&Tick) -> &str| {
            let shown = set.iter().filter(|it| !text(it).is_empty());
            shown.map(|it| ends(it, text(it))).is_sorted_by(|a, b| a.1 + GAP < b.0)
        };
        if !set.is_empty() && are_apart(|it| &it.label) && are_apart(|it| &it.context) {
            return Axis { range, ticks: set };
        }
        ticks = set.into_iter().chain(ticks).take(1).collect();
    }
    Axis { range, ticks }
}

/// How to write the value at each bar, with the width of the widest. None if they do not fit.
fn value_style(plot: &Plot, room: f64) -> Option<(ValueStyle, f64)> {
    let are_few = plot.values().count() <= MAX_BARS_WITH_VALUES;
    let styles = [axis::full as ValueStyle, axis::brief].into_iter().filter(|_| are_few);
    styles.map(|it| (it, widest(plot.values().map(it)))).find(|it| it.1 <= room)
}
