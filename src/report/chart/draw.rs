//! Where everything goes on the picture.

use super::ChartKind;
use super::axis::{self, Range, Tick, extent};
use super::choice::{Choice, list};
use super::columns::Role;
use super::series::Plot;
use super::svg::{DARK, LIGHT, Svg, clipped, text_width};
use super::time::{DAY, Grain};

const MARGIN: f64 = 12.0;
const GAP: f64 = 6.0;
const LINE: f64 = 16.0;
const PHONE_WIDTH: f64 = 480.0;
const MAX_UPRIGHT_CATEGORIES: usize = 12;
const MAX_BARS_WITH_VALUES: usize = 30;
/// How much wider bold text is.
const BOLD: f64 = 1.15;

type ValueStyle = fn(f64) -> String;

/// Turns a place on an axis into pixels.
#[derive(Clone, Copy)]
struct Scale {
    places: Range,
    pixels: Range,
}

impl Scale {
    fn over(ticks: &[Tick], pixels: Range) -> Self {
        Self { places: extent(ticks.iter().map(|it| it.place)), pixels }
    }

    fn at(self, place: f64) -> f64 {
        let share = (place - self.places.0) / (self.places.1 - self.places.0);
        self.pixels.0 + share * (self.pixels.1 - self.pixels.0)
    }
}

struct Drawing<'a> {
    svg: Svg,
    choice: &'a Choice<'a>,
    plot: &'a Plot,
}

pub fn draw<'a>(choice: &'a Choice<'a>, plot: &'a Plot, width: f64, dark: bool) -> String {
    let svg = Svg::new(if dark { &DARK } else { &LIGHT }, width);
    let mut drawing = Drawing { svg, choice, plot };
    let top = drawing.legend();
    let bottom = if drawing.is_sideways() { drawing.sideways(top) } else { drawing.upright(top) };
    drawing.svg.finish(bottom + MARGIN, &plot.description)
}

impl Drawing<'_> {
    fn room(&self) -> f64 {
        self.svg.width - 2.0 * MARGIN
    }

    fn widest_category(&self) -> f64 {
        self.plot.categories.iter().map(|it| text_width(it)).fold(0.0, f64::max)
    }

    fn is_sideways(&self) -> bool {
        let count = self.plot.categories.len();
        let is_crowded = count > MAX_UPRIGHT_CATEGORIES
            || self.svg.width < PHONE_WIDTH
            || (self.widest_category() + 2.0 * GAP) * count as f64 > self.room() - 80.0;
        self.choice.kind == ChartKind::Bar && count > 0 && is_crowded
    }

    /// Returns the height at which the rest starts.
    fn legend(&mut self) -> f64 {
        if self.plot.series.len() == 1 && self.choice.split.is_none() {
            return MARGIN;
        }
        let (mut x, mut y) = (MARGIN, MARGIN + LINE / 2.0);
        if let Some(split) = self.choice.split {
            let name = clipped(&split.name, self.room() / 2.0) + ":";
            self.svg.text((x, y), "start", &name);
            x += text_width(&name) + GAP;
        }
        for (series, colour) in self.plot.series.iter().zip(self.svg.theme.series) {
            let name = clipped(&series.name, self.room().min(360.0) - LINE);
            let width = LINE + text_width(&name);
            if x + width > self.svg.width - MARGIN && x > MARGIN {
                (x, y) = (MARGIN, y + LINE + 2.0);
            }
            self.svg.bar((x, y - 5.0), (x + 10.0, y + 5.0), colour);
            self.svg.text((x + LINE, y), "start", &name);
            x += width + 2.0 * GAP;
        }
        y + LINE
    }

    fn side_title(&mut self, top: f64, title: &str) {
        let title = clipped(title, self.room() / BOLD);
        self.svg.title((MARGIN, top + LINE / 2.0), "start", &title);
    }

    /// Draws the labels and title under the plot, and returns the height at which they end.
    fn bottom_axis(&mut self, scale: Scale, ticks: &[Tick], top: f64, title: &str) -> f64 {
        let mut y = top + GAP + LINE / 2.0;
        for tick in ticks {
            let x = scale.at(tick.place);
            self.svg.rule((x, top), (x, top + 4.0), self.svg.theme.axis);
            for (text, y) in [(&tick.label, y), (&tick.context, y + LINE)] {
                if !text.is_empty() {
                    self.svg.text((self.inside(x, text_width(text)), y), "middle", text);
                }
            }
        }
        y += if ticks.iter().all(|it| it.context.is_empty()) { LINE } else { 2.0 * LINE } + GAP;
        let title = clipped(title, self.room() / BOLD);
        let middle = (scale.pixels.0 + scale.pixels.1) / 2.0;
        self.svg.title((self.inside(middle, text_width(&title) * BOLD), y), "middle", &title);
        y + LINE / 2.0
    }

    /// Moves the middle of a label so that the edge of the picture does not cut it.
    fn inside(&self, x: f64, width: f64) -> f64 {
        x.max(2.0 + width / 2.0).min(self.svg.width - 2.0 - width / 2.0)
    }

    fn are_apart(&self, scale: Scale, ticks: &[Tick]) -> bool {
        let is_clear = |text: fn(&Tick) -> &str| {
            let mut end = f64::NEG_INFINITY;
            ticks.iter().filter(|it| !text(it).is_empty()).all(|tick| {
                let width = text_width(text(tick));
                let start = self.inside(scale.at(tick.place), width) - width / 2.0;
                start >= std::mem::replace(&mut end, start + width) + 1.5 * GAP
            })
        };
        is_clear(|it| &it.label) && is_clear(|it| &it.context)
    }

    /// The finest of the sets whose labels stay apart, or else one label alone.
    fn fitting(&self, scale: Scale, sets: impl IntoIterator<Item = Vec<Tick>>) -> Vec<Tick> {
        let mut last = Vec::new();
        for ticks in sets.into_iter().filter(|it| !it.is_empty()) {
            if self.are_apart(scale, &ticks) {
                return ticks;
            }
            last = ticks;
        }
        last.truncate(1);
        last
    }

    /// Round values that span the plot's, in at most so many steps.
    fn value_ticks(&self, steps: f64) -> Vec<Tick> {
        let (low, high) = extent(self.plot.values());
        let is_near_zero = high - low >= low.abs().min(high.abs());
        let has_zero = match self.choice.kind {
            ChartKind::Bar => true,
            ChartKind::Line => is_near_zero || low == high,
            ChartKind::Scatter => low == high,
        };
        let range =
            axis::widened(if has_zero { (low.min(0.0), high.max(0.0)) } else { (low, high) });
        let mut sets = axis::number_ticks(range, self.plot.values().all(|it| it.fract() == 0.0));
        sets.find(|it| it.len() as f64 <= steps.max(2.0) + 1.0).unwrap_or_default()
    }

    fn x_axis(&self, pixels: Range, places: &[f64], gap: f64) -> (Scale, Vec<Tick>) {
        let categories = &self.plot.categories;
        if !categories.is_empty() {
            let count = categories.len();
            let scale = Scale { places: (-0.5, count as f64 - 0.5), pixels };
            let room = (scale.at(1.0) - scale.at(0.0) - 2.0 * GAP).max(90.0);
            let tick = |index: usize| Tick::new(index as f64, clipped(&categories[index], room));
            let sets = (1..=count).map(|step| (0..count).step_by(step).map(tick).collect());
            return (scale, self.fitting(scale, sets));
        }
        let (first, last) = extent(places.iter().copied());
        let is_bar = self.choice.kind == ChartKind::Bar;
        let pad = if is_bar || first == last { gap / 2.0 } else { (last - first) / 60.0 };
        let scale = Scale { places: (first - pad, last + pad), pixels };
        if let Role::Time(grain) = self.choice.x.role {
            let are_dates = grain != Grain::Clock && places.iter().all(|it| it % DAY == 0.0);
            let mut sets = axis::time_ticks((first, last), grain, are_dates);
            sets.retain(|it| it.len() > 1);
            let step = if are_dates { DAY } else { 1.0 };
            sets.push(axis::labelled([first, last].into_iter(), grain, step));
            return (scale, self.fitting(scale, sets));
        }
        let scale = Scale { places: axis::widened(scale.places), pixels };
        (scale, self.ticks_within(scale, places.iter().all(|it| it.fract() == 0.0)))
    }

    fn ticks_within(&self, scale: Scale, are_whole: bool) -> Vec<Tick> {
        let sets = axis::number_ticks(scale.places, are_whole).map(|mut ticks| {
            ticks.retain(|it| (scale.places.0..=scale.places.1).contains(&it.place));
            ticks
        });
        self.fitting(scale, sets)
    }

    fn upright(&mut self, top: f64) -> f64 {
        self.side_title(top, &list(&self.choice.y));
        let top = top + 2.0 * LINE + GAP;
        let height = (self.svg.width * 0.4).clamp(190.0, 560.0).round();
        let is_bar = self.choice.kind == ChartKind::Bar;
        let has_bars_below = is_bar && self.plot.values().any(|it| it < 0.0);
        let bottom = top + height + if has_bars_below { LINE } else { 0.0 };

        let ticks = self.value_ticks((height / 32.0).min(8.0));
        let y = Scale::over(&ticks, (top + height, top));
        let left = MARGIN + GAP + ticks.iter().map(|it| text_width(&it.label)).fold(0.0, f64::max);
        let right = self.svg.width - MARGIN;
        for tick in &ticks {
            let at = y.at(tick.place);
            self.value_rule((left, at), (right, at), tick);
            self.svg.text((left - GAP, at), "end", &tick.label);
        }
        self.svg.rule((left, bottom), (right, bottom), self.svg.theme.axis);

        let places = self.plot.places();
        let gap = places.windows(2).map(|it| it[1] - it[0]).reduce(f64::min);
        let gap = gap.filter(|_| self.plot.categories.is_empty()).unwrap_or(1.0);
        let (x, ticks) = self.x_axis((left, right), &places, gap);
        match is_bar {
            true => self.upright_bars(x, y, x.at(places[0] + gap) - x.at(places[0])),
            false => self.points(x, y),
        }
        self.bottom_axis(x, &ticks, bottom, &self.choice.x.name)
    }

    fn value_rule(&mut self, from: (f64, f64), to: (f64, f64), tick: &Tick) {
        let theme = self.svg.theme;
        self.svg.rule(from, to, if tick.place == 0.0 { theme.axis } else { theme.grid });
    }

    fn points(&mut self, x: Scale, y: Scale) {
        let is_dense = self.plot.values().count() > 500;
        for (series, colour) in self.plot.series.iter().zip(self.svg.theme.series) {
            let is_sparse = series.points.len() as f64 * 10.0 < self.svg.width;
            for run in series.points.split(|it| it.1.is_none()).filter(|it| !it.is_empty()) {
                let run: Vec<_> =
                    run.iter().filter_map(|it| Some((x.at(it.0), y.at(it.1?)))).collect();
                if self.choice.kind == ChartKind::Scatter {
                    let (radius, opacity) = if is_dense { (2.0, 0.45) } else { (3.5, 0.75) };
                    self.svg.dots(&run, radius, opacity, colour);
                    continue;
                }
                if run.len() > 1 {
                    self.svg.line(&run, if is_dense { 1.25 } else { 2.0 }, colour);
                }
                if is_sparse || run.len() == 1 {
                    self.svg.dots(&run, if is_sparse { 2.75 } else { 1.5 }, 1.0, colour);
                }
            }
        }
    }

    /// How to write the value at each bar, with the width of the widest. None if they do not fit.
    fn value_style(&self, room: f64) -> Option<(ValueStyle, f64)> {
        if self.plot.values().count() > MAX_BARS_WITH_VALUES {
            return None;
        }
        let widest = |style: ValueStyle| {
            self.plot.values().map(|it| text_width(&style(it))).fold(0.0, f64::max)
        };
        [axis::full, axis::brief].into_iter().map(|it| (it, widest(it))).find(|it| it.1 <= room)
    }

    fn upright_bars(&mut self, x: Scale, y: Scale, band: f64) {
        let count = self.plot.series.len() as f64;
        let slot = (band * 0.8 / count).clamp(1.0, 80.0);
        let width = if slot > 6.0 { slot - 2.0 } else { slot };
        let style = self.value_style(if count == 1.0 { band - 4.0 } else { slot });
        for (index, series) in self.plot.series.iter().enumerate() {
            for (place, value) in series.points.iter().filter_map(|it| Some((it.0, it.1?))) {
                let middle = x.at(place) + (index as f64 - (count - 1.0) / 2.0) * slot;
                let (end, colour) = (y.at(value), self.svg.theme.series[index]);
                self.svg.bar(
                    (middle - width / 2.0, y.at(0.0)),
                    (middle + width / 2.0, end),
                    colour,
                );
                if let Some((style, _)) = style {
                    let at = if value < 0.0 { end + 9.0 } else { end - 9.0 };
                    self.svg.text((middle, at), "middle", &style(value));
                }
            }
        }
    }

    fn sideways(&mut self, top: f64) -> f64 {
        self.side_title(top, &self.choice.x.name);
        let top = top + LINE + GAP;
        // Long labels get a line of their own above their bars.
        let are_above = self.widest_category() > self.room() * 0.36;
        let left = MARGIN + if are_above { 0.0 } else { self.widest_category() + GAP };
        let right = self.svg.width - MARGIN;
        let style = self.value_style((right - left) / 3.0);
        let room_if = |is_needed: bool| style.filter(|_| is_needed).map_or(0.0, |it| it.1 + GAP);
        let (low, high) = extent(self.plot.values());
        let pixels = (left + room_if(low < 0.0), right - room_if(high >= 0.0));
        let x = Scale { places: axis::widened((low.min(0.0), high.max(0.0))), pixels };
        let ticks = self.ticks_within(x, self.plot.values().all(|it| it.fract() == 0.0));

        let slot = if self.plot.series.len() == 1 {
            18.0
        } else if style.is_some() {
            15.0
        } else {
            9.0
        };
        let bars = slot * self.plot.series.len() as f64;
        let lead = if are_above { LINE + 4.0 } else { 4.0 };
        let band = lead + bars + 4.0;
        let bottom = top + band * self.plot.categories.len() as f64;
        for (index, label) in self.plot.categories.iter().enumerate() {
            let start = top + band * index as f64;
            let rules = if are_above {
                (start + lead - 1.0, start + band - 3.0)
            } else {
                (start, start + band)
            };
            for tick in &ticks {
                self.value_rule((x.at(tick.place), rules.0), (x.at(tick.place), rules.1), tick);
            }
            match are_above {
                true => self.svg.text((left, start + 10.0), "start", &clipped(label, self.room())),
                false => self.svg.text((left - GAP, start + band / 2.0), "end", label),
            }
        }
        for (index, series) in self.plot.series.iter().enumerate() {
            for (place, value) in series.points.iter().filter_map(|it| Some((it.0, it.1?))) {
                let y = top + band * place + lead + slot * index as f64;
                let (end, colour) = (x.at(value), self.svg.theme.series[index]);
                self.svg.bar((x.at(0.0), y + 0.5), (end, y + slot - 0.5), colour);
                if let Some((style, _)) = style {
                    let (at, anchor) =
                        if value < 0.0 { (end - 4.0, "end") } else { (end + 4.0, "start") };
                    self.svg.text((at, y + slot / 2.0), anchor, &style(value));
                }
            }
        }
        self.svg.rule((left, bottom), (right, bottom), self.svg.theme.axis);
        self.bottom_axis(x, &ticks, bottom, &list(&self.choice.y))
    }
}
