//! The picture, drawn by plotters.

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::ChartKind;
use super::axis::Axis;
use super::choice::{Choice, list};
use super::layout::{BOLD, GAP, LINE, Layout, MARGIN, RIGHT, widest};
use super::series::{MAX_SERIES, Plot};
use super::text::{FONT_SIZE, label};
use crate::{Error, Result};

const FONTS: &str = "Roboto, Helvetica, Arial, sans-serif";
/// plotters divides a font's size by 1.24 when it writes SVG.
const FONT: f64 = FONT_SIZE * 1.24;
/// How far apart plotters sets the lines of a legend.
const LEGEND_LINE: f64 = FONT * 1.25;

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Axes<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<&'a Axis, &'a Axis>>;
type Drawn = std::result::Result<(), DrawingAreaErrorKind<std::io::Error>>;

struct Theme {
    background: u32,
    text: u32,
    axis: u32,
    grid: u32,
    series: [u32; MAX_SERIES],
}

const LIGHT: Theme = Theme {
    background: 0xffffff,
    text: 0x1c2330,
    axis: 0x8a93a3,
    grid: 0xe6e9ef,
    series: [0x2f6fde, 0xe69f00, 0x009e73, 0xcc79a7, 0x56b4e9, 0xb84a00, 0x3b3568, 0x999999],
};

const DARK: Theme = Theme {
    background: 0x1b2029,
    text: 0xe6e9ef,
    axis: 0x737d8f,
    grid: 0x303846,
    series: [0x7aa7ff, 0xf0b03c, 0x2fbf96, 0xe08fbd, 0xc4ebff, 0xe2703a, 0xf0e87a, 0x8b919c],
};

fn rgb(colour: u32) -> RGBColor {
    let [_, red, green, blue] = colour.to_be_bytes();
    RGBColor(red, green, blue)
}

struct Drawing<'a> {
    choice: &'a Choice<'a>,
    plot: &'a Plot,
    layout: Layout,
    theme: Theme,
    width: f64,
}

pub fn draw<'a>(choice: &'a Choice<'a>, plot: &'a Plot, width: f64, dark: bool) -> Result<String> {
    let (layout, theme) = (Layout::of(choice, plot, width), if dark { DARK } else { LIGHT });
    let mut svg = String::new();
    let drawn = Drawing { choice, plot, layout, theme, width }.picture(&mut svg);
    drawn.map_err(|error| Error::config(format!("the chart cannot be drawn: {error}")))?;
    Ok(svg)
}

impl Drawing<'_> {
    fn font(&self, style: FontStyle) -> TextStyle<'static> {
        (FONTS, FONT, style).into_font().color(&rgb(self.theme.text))
    }

    fn picture(&self, svg: &mut String) -> Drawn {
        let Layout { x, y, width, height, .. } = &self.layout;
        let room = self.width - 2.0 * MARGIN;
        let has_legend = self.plot.series.len() > 1 || self.choice.split.is_some();
        let names = self.plot.series.iter().filter(|_| has_legend);
        let names: Vec<_> = names.map(|it| label(&it.name, room.min(360.0) - 2.0 * LINE)).collect();
        let column = widest(names.iter()) + 2.0 * LINE;
        let rows = names.len().div_ceil(((room / column) as usize).max(1));
        let heading = if self.choice.split.is_some() { LEGEND_LINE } else { 0.0 };
        let top = (MARGIN + heading + rows as f64 * LEGEND_LINE + GAP).ceil();
        let has_context = x.ticks.iter().any(|it| !it.context.is_empty());
        let below = GAP + LINE * if has_context { 3.0 } else { 2.0 } + 4.0;

        let size = (self.width as u32, (top + height + below + MARGIN) as u32);
        let root = SVGBackend::with_string(svg, size).into_drawing_area();
        root.fill(&rgb(self.theme.background))?;
        if let Some(split) = self.choice.split {
            let name = label(&split.name, room - GAP) + ":";
            root.draw_text(&name, &self.font(FontStyle::Normal), (MARGIN as i32, MARGIN as i32))?;
        }
        for (index, names) in names.chunks(rows.max(1)).enumerate() {
            let area = root.margin(MARGIN + heading, 0, MARGIN + column * index as f64, 0);
            self.legend(&area, names, &self.theme.series[index * rows..])?;
        }
        let mut axes = ChartBuilder::on(&root.margin(top, MARGIN, MARGIN, RIGHT))
            .x_label_area_size(below)
            .y_label_area_size(self.width - MARGIN - RIGHT - width)
            .build_cartesian_2d(x, y)?;
        self.mesh(&mut axes, has_context)?;
        match self.choice.kind {
            ChartKind::Bar => self.bars(&mut axes)?,
            _ => self.points(&mut axes)?,
        }
        root.present()
    }

    /// plotters sets a legend in one column over its chart's data, so each column gets an empty chart.
    fn legend(&self, area: &Area, names: &[String], colours: &[u32]) -> Drawn {
        let mut chart = ChartBuilder::on(area).build_cartesian_2d(0..1, 0..1)?;
        for (name, &colour) in names.iter().zip(colours) {
            let mark =
                move |(x, y)| Rectangle::new([(x, y - 6), (x + 10, y + 4)], rgb(colour).filled());
            chart.draw_series(None::<Circle<_, i32>>)?.label(name).legend(mark);
        }
        chart
            .configure_series_labels()
            .position(SeriesLabelPosition::Coordinate(0, 0))
            .margin(0)
            .legend_area_size(LINE)
            .label_font(self.font(FontStyle::Normal))
            .draw()
    }

    fn mesh(&self, axes: &mut Axes, has_context: bool) -> Drawn {
        let Layout { x, y, width, height, is_sideways, .. } = &self.layout;
        let (names, values) = (self.choice.x.name.clone(), list(&self.choice.y));
        let (x_title, y_title) = if *is_sideways { (values, names) } else { (names, values) };
        let (x_label, y_label) =
            (|at: &f64| x.text_at(*at, |it| &it.label), |at: &f64| y.text_at(*at, |it| &it.label));
        let mut mesh = axes.configure_mesh();
        if *is_sideways { mesh.disable_y_mesh() } else { mesh.disable_x_mesh() }
            .light_line_style(TRANSPARENT)
            .bold_line_style(rgb(self.theme.grid))
            .axis_style(rgb(self.theme.axis))
            .set_all_tick_mark_size(GAP / 2.0)
            .label_style(self.font(FontStyle::Normal))
            .x_label_formatter(&x_label)
            .y_label_formatter(&y_label)
            .axis_desc_style(self.font(FontStyle::Bold))
            .x_desc(label(&x_title, (width + RIGHT) / BOLD))
            .y_desc(label(&y_title, (height + RIGHT) / BOLD))
            .draw()?;
        if has_context {
            // A label has one line, and stands twice its tick's length from the axis.
            axes.configure_mesh()
                .disable_mesh()
                .disable_y_axis()
                .axis_style(TRANSPARENT)
                .set_all_tick_mark_size((GAP + LINE) / 2.0)
                .label_style(self.font(FontStyle::Normal))
                .x_label_formatter(&|at| x.text_at(*at, |it| &it.context))
                .draw()?;
        }
        let (across, along) = if *is_sideways { (y.range, x.range) } else { (x.range, y.range) };
        if along.0 < 0.0 && along.1 >= 0.0 {
            let zero = [across.0, across.1].map(|place| self.at(place, 0.0));
            axes.draw_series(LineSeries::new(zero, rgb(self.theme.axis)))?;
        }
        Ok(())
    }

    fn at(&self, place: f64, value: f64) -> (f64, f64) {
        if self.layout.is_sideways { (value, place) } else { (place, value) }
    }

    fn points(&self, axes: &mut Axes) -> Drawn {
        let is_dense = self.plot.values().count() > 500;
        for (series, colour) in self.plot.series.iter().zip(self.theme.series.map(rgb)) {
            let is_sparse = series.points.len() as f64 * 10.0 < self.width;
            for run in series.points.split(|it| it.1.is_none()) {
                let points = run.iter().filter_map(|it| Some((it.0, it.1?)));
                let is_line = self.choice.kind == ChartKind::Line;
                if is_line && run.len() > 1 {
                    let style = colour.stroke_width(if is_dense { 1 } else { 2 });
                    axes.draw_series(LineSeries::new(points.clone(), style))?;
                }
                let (radius, opacity) = match is_line {
                    true if is_sparse => (3, 1.0),
                    true if run.len() == 1 => (2, 1.0),
                    true => continue,
                    false if is_dense => (2, 0.45),
                    false => (4, 0.75),
                };
                let style = colour.mix(opacity).filled();
                axes.draw_series(points.map(|it| Circle::new(it, radius, style)))?;
            }
        }
        Ok(())
    }

    fn bars(&self, axes: &mut Axes) -> Drawn {
        let Layout { x, y, width, height, is_sideways, slot, .. } = &self.layout;
        let pixel = |axis: &Axis, length: f64| (axis.range.1 - axis.range.0).abs() / (length - 1.0);
        let (across, along) = self.at(pixel(x, *width), pixel(y, *height));
        let half = if *slot > 6.0 { slot - 2.0 } else { *slot } / 2.0 * across;
        let count = self.plot.series.len() as f64;
        let text = |text: String, at, offset, anchor| {
            let font = self.font(FontStyle::Normal).pos(Pos::new(anchor, VPos::Center));
            EmptyElement::at(at) + Text::new(text, offset, font)
        };
        for (index, series) in self.plot.series.iter().enumerate() {
            let style = rgb(self.theme.series[index]).filled();
            for (place, value) in series.points.iter().filter_map(|it| Some((it.0, it.1?))) {
                let middle = place + (index as f64 - (count - 1.0) / 2.0) * slot * across;
                // plotters draws on whole pixels, so a shorter bar would vanish.
                let end = if value == 0.0 { 0.0 } else { value.abs().max(along).copysign(value) };
                let corners = [self.at(middle - half, 0.0), self.at(middle + half, end)];
                axes.draw_series([Rectangle::new(corners, style)])?;
                let (offset, anchor) = match (is_sideways, value < 0.0) {
                    (true, true) => ((-4, 0), HPos::Right),
                    (true, false) => ((4, 0), HPos::Left),
                    (false, true) => ((0, 9), HPos::Center),
                    (false, false) => ((0, -9), HPos::Center),
                };
                let written = self.layout.values.map(|style| style(value));
                axes.draw_series(written.map(|it| text(it, self.at(middle, end), offset, anchor)))?;
            }
        }
        if self.layout.has_labels_above {
            let offset = (4, -((slot * count + LINE) / 2.0) as i32);
            axes.draw_series(self.plot.categories.iter().enumerate().map(|(place, name)| {
                text(label(name, width + GAP), (x.range.0, place as f64), offset, HPos::Left)
            }))?;
        }
        Ok(())
    }
}
