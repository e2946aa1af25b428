mod choosing;
mod drawing;
mod random;

use quick_xml::events::Event;
use serde_json::{Value, json};

use super::ChartKind::{Bar, Line, Scatter};
use super::*;

fn try_chart(table: &Value, options: Value) -> Result<Chart> {
    Chart::of(&Grid::of(table), &serde_json::from_value(options).unwrap())
}

fn chart_with(table: &Value, options: Value) -> Chart {
    let chart = try_chart(table, options).unwrap();
    assert_sound(&chart.svg);
    chart
}

fn chart(table: &Value) -> Chart {
    chart_with(table, json!({}))
}

fn rows(count: usize, row: impl Fn(usize) -> Value) -> Value {
    (0..count).map(row).collect()
}

fn is_worth_showing(table: &Value) -> bool {
    Chart::is_worth_showing(&Grid::of(table))
}

fn month(index: usize) -> String {
    format!("{}-{:02}", 2021 + index / 12, index % 12 + 1)
}

/// What follows the name of each such element, up to the next tag.
fn elements<'a>(svg: &'a str, name: &str) -> Vec<&'a str> {
    svg.split('<').filter_map(|it| it.strip_prefix(name)).collect()
}

fn attribute<'a>(element: &'a str, name: &str) -> &'a str {
    element.split(&format!(" {name}=\"")).nth(1).unwrap().split('"').next().unwrap()
}

fn number(element: &str, name: &str) -> f64 {
    attribute(element, name).parse().unwrap()
}

fn content(element: &str) -> String {
    quick_xml::escape::unescape(element.split_once('>').unwrap().1.trim_matches('\n'))
        .unwrap()
        .into()
}

fn texts(chart: &Chart) -> Vec<String> {
    elements(&chart.svg, "text").into_iter().map(content).collect()
}

fn bars(chart: &Chart) -> Vec<[f64; 4]> {
    let sides = |it: &&str| ["x", "y", "width", "height"].map(|name| number(it, name));
    elements(&chart.svg, "rect")[1..].iter().map(sides).collect()
}

/// The lines of the first series. Axes are polylines too.
fn lines(chart: &Chart) -> Vec<&str> {
    elements(&chart.svg, "polyline").into_iter().filter(|it| it.contains("#2F6FDE")).collect()
}

#[track_caller]
fn assert_shows(chart: &Chart, wanted: &[&str]) {
    let mut shown = texts(chart);
    shown.retain(|it| wanted.contains(&it.as_str()));
    shown.dedup();
    assert_eq!(shown, wanted, "{:?}", texts(chart));
}

#[track_caller]
fn assert_choice(chart: &Chart, kind: ChartKind, x: &str, y: &[&str], split_by: Option<&str>) {
    assert_eq!((chart.kind, chart.x.as_str(), chart.split_by.as_deref()), (kind, x, split_by));
    assert_eq!(chart.y, y);
}

/// The left, top, right and bottom of a text.
fn text_box(text: &str) -> [f64; 4] {
    let bold = if text.contains(" font-weight=") { layout::BOLD } else { 1.0 };
    let width = text::text_width(&content(text)) * bold;
    let share = |name, values: [&str; 3]| {
        values.iter().position(|it| *it == attribute(text, name)).unwrap() as f64 / 2.0
    };
    let left = -width * share("text-anchor", ["start", "middle", "end"]);
    let top = -11.0 * share("dy", ["0.76em", "0.5ex", "-0.5ex"]);
    let (x, y) = (number(text, "x"), number(text, "y"));
    match text.contains(" transform=\"rotate(270") {
        true => [x + top, y - left - width, x + top + 11.0, y - left],
        false => [x + left, y + top, x + left + width, y + top + 11.0],
    }
}

/// The SVG is well formed, and no text leaves the picture or runs into other text.
fn assert_sound(svg: &str) {
    let mut reader = quick_xml::Reader::from_str(svg);
    while reader.read_event().unwrap() != Event::Eof {}
    assert!(svg.starts_with("<svg ") && attribute(svg, "viewBox").starts_with("0 0 "));
    assert!(!svg.contains(|it: char| it.is_control() && it != '\n' || it == '\u{ffff}'));
    for tag in svg.split('<').filter_map(|it| Some(it.split_once('>')?.0)) {
        assert!(!tag.contains("NaN") && !tag.contains("inf") && !tag.contains("h=\"-"), "{tag}");
    }
    let (width, height) = (number(svg, "width"), number(svg, "height"));
    let mut boxes: Vec<[f64; 4]> = Vec::new();
    for text in elements(svg, "text").into_iter().filter(|it| !content(it).is_empty()) {
        assert!(attribute(text, "font-family").ends_with("sans-serif"));
        let [left, top, right, bottom] = text_box(text);
        let is_inside = left >= 0.0 && top >= 0.0 && right <= width && bottom <= height;
        assert!(is_inside, "{text} is cut off in {svg}");
        let is_clear = |it: &[f64; 4]| {
            it[2] <= left + 0.2 || right <= it[0] + 0.2 || it[3] <= top || bottom <= it[1]
        };
        assert!(boxes.iter().all(is_clear), "{text} overlaps in {svg}");
        boxes.push([left, top, right, bottom]);
    }
}
