//! The points to draw, with a note for whatever is left out or combined.

use super::super::cells::leading_number;
use super::super::grid::plain;
use super::ChartKind;
use super::axis::{extent, full, grouped};
use super::choice::{Choice, list};
use super::columns::{Column, Role, is_empty};
use super::text::clipped;
use super::time::Grain;
use crate::{Error, Result};

pub const MAX_SERIES: usize = 8;
pub const MAX_CATEGORIES: usize = 50;
const MAX_LABELLED_BARS: usize = 200;
const MAX_BARS_OVER_TIME: usize = 400;
const MAX_LABELLED_POINTS: usize = 1000;
const MAX_LINE_POINTS: usize = 3000;
const MAX_SCATTER_POINTS: usize = 10_000;

/// A place on x, and the value there. No value is a gap.
pub type Point = (f64, Option<f64>);

pub struct Series {
    pub name: String,
    pub points: Vec<Point>,
}

#[derive(Default)]
pub struct Plot {
    pub series: Vec<Series>,
    /// The labels at 0, 1, 2 and so on along x. Empty if x is a scale of times or numbers.
    pub categories: Vec<String>,
    pub combines_rows: bool,
    pub description: String,
    pub notes: Vec<String>,
}

impl Plot {
    pub fn of(choice: &Choice) -> Result<Self> {
        let mut plot = Self::default();
        let places = plot.place_rows(choice);
        plot.gather(choice, &places);
        if choice.kind != ChartKind::Scatter {
            plot.combine_repeats(choice);
        }
        plot.limit_series();
        plot.limit_places(choice);
        if plot.values().next().is_none() {
            let (x, y) = (&choice.x.name, list(&choice.y));
            let message = format!("no row has both {x} and {y}; choose other columns for x or y");
            return Err(Error::config(message));
        }
        plot.describe(choice, &places);
        match choice.kind {
            ChartKind::Line => {
                plot.break_at_missing_periods(choice);
                plot.thin_lines();
            }
            ChartKind::Scatter => plot.sample_points(),
            ChartKind::Bar => {}
        }
        Ok(plot)
    }

    pub fn values(&self) -> impl Iterator<Item = f64> {
        self.series.iter().flat_map(|it| &it.points).filter_map(|it| it.1)
    }

    /// The different places on x, in order.
    pub fn places(&self) -> Vec<f64> {
        let mut places: Vec<_> =
            self.series.iter().flat_map(|it| &it.points).map(|it| it.0).collect();
        places.sort_by(f64::total_cmp);
        places.dedup();
        places
    }

    fn place_rows(&mut self, choice: &Choice) -> Vec<Option<f64>> {
        let x = choice.x;
        let is_scale = match x.role {
            Role::Time(_) | Role::Step | Role::Row => true,
            Role::Measure | Role::Code => choice.kind != ChartKind::Bar,
            _ => false,
        };
        if !is_scale {
            let order = label_order(x);
            let mut places = vec![0.0; order.len()];
            for (place, &group) in order.iter().enumerate() {
                places[group] = place as f64;
                self.categories.push(x.groups().labels[group].clone());
            }
            return x.groups().of_row.iter().map(|&group| Some(places[group])).collect();
        }
        let missing = x.places.iter().filter(|it| it.is_none()).count();
        if missing > 0 {
            self.notes.push(format!(
                "Left out: {} with no usable {}.",
                counted(missing, "row"),
                x.name
            ));
        }
        let has_offset = |text: &str| text.get(11..).is_some_and(|it| it.contains(['+', '-']));
        let mut texts = x.cells.iter().filter_map(|it| it.as_str());
        if x.role == Role::Time(Grain::Date) && texts.any(has_offset) {
            self.notes.push("Times are shown in UTC.".into());
        }
        x.places.clone()
    }

    fn gather(&mut self, choice: &Choice, places: &[Option<f64>]) {
        for y in &choice.y {
            let mut points = vec![Vec::new(); choice.split.map_or(1, Column::distinct)];
            for (row, place) in places.iter().enumerate() {
                let group = choice.split.map_or(0, |it| it.groups().of_row[row]);
                points[group].extend(place.map(|place| (place, y.places[row])));
            }
            for group in choice.split.map_or(vec![0], label_order) {
                let name = match choice.split.map(|it| &it.groups().labels[group]) {
                    Some(label) if choice.y.len() > 1 => format!("{label}: {}", y.name),
                    label => label.unwrap_or(&y.name).clone(),
                };
                self.series.push(Series { name, points: std::mem::take(&mut points[group]) });
            }
            let missing = || y.cells.iter().zip(&y.places).filter(|it| it.1.is_none());
            let empty = missing().filter(|it| is_empty(it.0)).count();
            for (count, why) in [(empty, "empty"), (missing().count() - empty, "no usable number")]
            {
                if count > 0 {
                    let rows = counted(count, "row");
                    self.notes.push(format!("Not drawn: {rows} where {} is {why}.", y.name));
                }
            }
        }
    }

    fn combine_repeats(&mut self, choice: &Choice) {
        for series in &mut self.series {
            series.points.sort_by(|a, b| a.0.total_cmp(&b.0));
            let combined = |same: &[Point]| {
                let values: Vec<f64> = same.iter().filter_map(|it| it.1).collect();
                self.combines_rows |= values.len() > 1;
                let divisor = if choice.averages { values.len() as f64 } else { 1.0 };
                (same[0].0, values.into_iter().reduce(|a, b| a + b).map(|sum| sum / divisor))
            };
            series.points = series.points.chunk_by(|a, b| a.0 == b.0).map(combined).collect();
        }
        if self.combines_rows {
            let split = choice.split.map(|it| format!(" and {}", it.name)).unwrap_or_default();
            let how = if choice.averages { "averaged" } else { "summed" };
            self.notes.push(format!("Rows with the same {}{split} are {how}.", choice.x.name));
        }
    }

    /// A line must not pass over a month for which only other lines have a row. Readings at their own times may.
    fn break_at_missing_periods(&mut self, choice: &Choice) {
        if matches!(choice.x.role, Role::Time(Grain::Date | Grain::Clock) | Role::Measure) {
            return;
        }
        let places = self.places();
        for Series { points, .. } in &mut self.series {
            let value =
                |place: &f64| points[points.binary_search_by(|it| it.0.total_cmp(place)).ok()?].1;
            *points = places.iter().map(|place| (*place, value(place))).collect();
        }
    }

    fn limit_series(&mut self) {
        let count = self.series.len();
        if count > MAX_SERIES {
            let size = |it: &Series| it.points.iter().filter_map(|it| it.1).map(f64::abs).sum();
            let kept = largest(self.series.iter().map(size).collect(), MAX_SERIES);
            let all = std::mem::take(&mut self.series).into_iter().enumerate();
            self.series = all.filter(|it| kept.contains(&it.0)).map(|it| it.1).collect();
            self.notes.push(format!("Only the {MAX_SERIES} largest of {count} series are drawn."));
        }
    }

    fn limit_places(&mut self, choice: &Choice) {
        let limit = match (choice.kind, self.categories.is_empty()) {
            (ChartKind::Bar, true) => MAX_BARS_OVER_TIME / self.series.len(),
            (ChartKind::Bar, false) => MAX_CATEGORIES.min(MAX_LABELLED_BARS / self.series.len()),
            (_, false) => MAX_LABELLED_POINTS,
            (_, true) => return,
        };
        let (which, count) = if self.categories.is_empty() {
            let places = self.places();
            let first = places.get(places.len().saturating_sub(limit)).copied().unwrap_or_default();
            self.series.iter_mut().for_each(|it| it.points.retain(|it| it.0 >= first));
            (format!("last {limit}"), places.len())
        } else {
            let mut sizes = vec![0.0; self.categories.len()];
            for (place, value) in self.series.iter().flat_map(|it| &it.points) {
                sizes[*place as usize] += value.unwrap_or_default().abs();
            }
            let count = sizes.len();
            let kept = largest(sizes, limit);
            let moved =
                |it: &Point| Some((kept.binary_search(&(it.0 as usize)).ok()? as f64, it.1));
            for series in &mut self.series {
                series.points = series.points.iter().filter_map(moved).collect();
            }
            self.categories = kept.iter().map(|&it| self.categories[it].clone()).collect();
            (format!("{} largest", grouped(limit)), count)
        };
        if count > limit {
            let (count, x) = (grouped(count), &choice.x.name);
            self.notes.push(format!("Only the {which} of {count} entries for {x} are drawn."));
        }
    }

    fn thin_lines(&mut self) {
        let mut has_thinned = false;
        for series in self.series.iter_mut().filter(|it| it.points.len() > MAX_LINE_POINTS) {
            let stretch = series.points.len().div_ceil(MAX_LINE_POINTS / 3);
            let ends = [series.points[0], series.points[series.points.len() - 1]];
            let mut kept = ends.to_vec();
            for points in series.points.chunks(stretch) {
                kept.extend(extremes(points, |it| it.1));
                kept.extend(points.iter().find(|it| it.1.is_none()));
            }
            kept.sort_by(|a, b| a.0.total_cmp(&b.0));
            kept.dedup();
            series.points = kept;
            has_thinned = true;
        }
        if has_thinned {
            self.notes.push(format!(
                "A line of over {} points is drawn through the highest and lowest of each short stretch.",
                grouped(MAX_LINE_POINTS)
            ));
        }
    }

    fn sample_points(&mut self) {
        self.series.iter_mut().for_each(|it| it.points.retain(|it| it.1.is_some()));
        let count = self.values().count();
        if count <= MAX_SCATTER_POINTS {
            return;
        }
        // Every nth row could fall in step with a pattern in the table.
        let mut rng = fastrand::Rng::with_seed(0);
        for Series { points, .. } in &mut self.series {
            let outermost = [extremes(points, |it| Some(it.0)), extremes(points, |it| it.1)];
            points.retain(|_| rng.usize(..count) < MAX_SCATTER_POINTS);
            points.extend(outermost.concat());
        }
        let (limit, count) = (grouped(MAX_SCATTER_POINTS), grouped(count));
        self.notes.push(format!(
            "A sample of about {limit} of the {count} points is drawn, with the outermost ones."
        ));
    }

    fn describe(&mut self, choice: &Choice, of_row: &[Option<f64>]) {
        let (kind, link, mark) = match choice.kind {
            ChartKind::Line => ("Line", "by", "point"),
            ChartKind::Bar => ("Bar", "by", "bar"),
            ChartKind::Scatter => ("Scatter", "against", "point"),
        };
        let label = |place: f64| {
            if self.categories.is_empty() && choice.x.role == Role::Measure {
                return full(place);
            }
            let label = self.categories.get(place as usize).cloned().or_else(|| {
                let row = of_row.iter().position(|it| *it == Some(place))?;
                Some(plain(&choice.x.cells[row]))
            });
            clipped(&label.unwrap_or_default(), 400.0)
        };
        let points = self.series.iter().flat_map(|it| &it.points);
        let (first, last) = extent(points.filter(|it| it.1.is_some()).map(|it| it.0));
        let range = match first == last {
            true => format!("at {}", label(first)),
            false => format!("from {} to {}", label(first), label(last)),
        };
        let split = choice.split.map(|it| format!(" for each {}", it.name)).unwrap_or_default();
        let (x, y, marks) = (&choice.x.name, list(&choice.y), counted(self.values().count(), mark));
        self.description = format!("{kind} chart of {y} {link} {x}{split}, {marks} {range}.");
    }
}

/// Where the bin of a histogram starts, for a label such as `10-19`, `<5` or `60+`.
fn range_start(label: &str) -> Option<f64> {
    let is_a_range = label.contains(['-', '–', '<', '>', '≤', '≥', '+']) || label.contains(" to ");
    leading_number(label).filter(|_| is_a_range && super::time::parse(label).is_none())
}

/// A column's groups: labels and codes in the table's order unless they are ranges, and the rest in their own.
fn label_order(column: &Column) -> Vec<usize> {
    let mut order: Vec<_> = (0..column.distinct()).collect();
    let starts: Option<Vec<f64>> =
        column.groups().labels.iter().map(|it| range_start(it)).collect();
    if let Some(starts) = starts.filter(|_| column.role == Role::Label) {
        order.sort_by(|&a, &b| starts[a].total_cmp(&starts[b]));
    }
    if matches!(column.role, Role::Label | Role::Code) {
        return order;
    }
    let mut places = vec![f64::INFINITY; order.len()];
    for (&group, place) in column.groups().of_row.iter().zip(&column.places) {
        places[group] = place.unwrap_or(f64::INFINITY);
    }
    // A financial year may start in April, and a week on Sunday.
    let is_in_turn = matches!(column.role, Role::Cycle(length)
        if places.windows(2).all(|it| (it[0] + 1.0) % f64::from(length) == it[1]));
    if !is_in_turn {
        order.sort_by(|&a, &b| places[a].total_cmp(&places[b]));
    }
    order
}

/// The positions of the largest sizes, in order of position.
fn largest(sizes: Vec<f64>, limit: usize) -> Vec<usize> {
    let mut positions: Vec<_> = (0..sizes.len()).collect();
    positions.sort_by(|&a, &b| sizes[b].total_cmp(&sizes[a]));
    positions.truncate(limit);
    positions.sort_unstable();
    positions
}

fn extremes(points: &[Point], key: fn(&Point) -> Option<f64>) -> Vec<Point> {
    let (low, high) = extent(points.iter().filter_map(key));
    let find = |end| points.iter().copied().find(|it| key(it) == Some(end));
    [low, high].into_iter().filter_map(find).collect()
}

fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}
