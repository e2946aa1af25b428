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

fn is_telling(table: &Value) -> bool {
    Chart::is_telling(&Grid::of(table))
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
    quick_xml::escape::unescape(element.split_once('>').unwrap().1).unwrap().into()
}

fn texts(chart: &Chart) -> Vec<String> {
    elements(&chart.svg, "text").into_iter().map(content).collect()
}

fn bars(chart: &Chart) -> Vec<[f64; 4]> {
    let sides = |it: &&str| ["x", "y", "width", "height"].map(|name| number(it, name));
    elements(&chart.svg, "rect")[1..].iter().map(sides).collect()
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

/// The SVG is well formed, and no text leaves the picture or runs into other text.
fn assert_sound(svg: &str) {
    let mut reader = quick_xml::Reader::from_str(svg);
    while reader.read_event().unwrap() != Event::Eof {}
    assert!(!svg.trim_end().contains(|it: char| it.is_control() || it == '\u{ffff}'));
    for tag in svg.split('<').filter_map(|it| Some(it.split_once('>')?.0)) {
        assert!(!tag.contains("NaN") && !tag.contains("inf"), "{tag}");
    }
    let mut boxes: Vec<(f64, f64, f64)> = Vec::new();
    for text in elements(svg, "text") {
        let width = svg::text_width(&content(text));
        let anchor =
            ["start", "middle", "end"].iter().position(|it| *it == attribute(text, "text-anchor"));
        let start = number(text, "x") - width * anchor.unwrap() as f64 / 2.0;
        let (end, y) = (start + width, number(text, "y"));
        let is_inside = start >= 0.0 && end <= number(svg, "width") && y < number(svg, "height");
        assert!(is_inside, "{text} is cut off in {svg}");
        let is_clear = |it: &(f64, f64, f64)| {
            it.1 <= start + 0.2 || end <= it.0 + 0.2 || (it.2 - y).abs() >= 11.0
        };
        assert!(boxes.iter().all(is_clear), "{text} overlaps in {svg}");
        boxes.push((start, end, y));
    }
}

#[test]
fn months_are_one_line_in_time_order() {
    let table = rows(48, |it| json!({"month": month(47 - it), "revenue": 47 - it}));
    let chart = chart(&table);
    assert_eq!(
        chart.description,
        "Line chart of revenue by month, 48 points from 2021-01 to 2024-12."
    );
    let [line] = elements(&chart.svg, "polyline")[..] else { panic!() };
    let heights = attribute(line, "points").split([' ', ',']).skip(1).step_by(2);
    let heights: Vec<f64> = heights.map(|it| it.parse().unwrap()).collect();
    assert!(heights.len() == 48 && heights.is_sorted_by(|a, b| a > b));
    assert!(chart.notes.is_empty() && is_telling(&table));
}

#[test]
fn times_go_on_x_in_their_own_order() {
    for (name, times) in [
        ("year", json!([2024, 2019, 2021])),
        ("season", json!([2023, 2021, 2022])),
        ("key", json!(["2024", "2019", "2021"])),
        ("when", json!(["2024-Q1", "2023-Q3", "Q4 2023"])),
        ("when", json!(["2024-W10", "2023-W52", "2024-W02"])),
        ("when", json!(["Feb 2024", "December 2023", "Jan 2024"])),
        ("when", json!(["2024-03-01", "2023-12-31", "2024/01/15"])),
        ("when", json!(["2024-03-01T10:00:00Z", "2024-03-01T10:00:00+02:00", "2024-03-01 09:00"])),
        ("when", json!(["17:30", "08:00", "12:15"])),
        ("when", json!(["October", "Feb", "may"])),
        ("hourOfDay", json!(["23", "00", "09"])),
        ("month", json!([202403, 202311, 202401])),
        ("date", json!([20240301, 20231105, 20240131])),
        ("created_at", json!([1700000900000u64, 1700000000000u64, 1700000060000u64])),
    ] {
        let chart = chart(&rows(3, |it| json!({"count": 2000 + it * 7, name: times[it]})));
        assert_choice(&chart, Line, name, &["count"], None);
        let [first, last] = [1, 0].map(|it| super::super::grid::plain(&times[it]));
        assert!(chart.description.ends_with(&format!("from {first} to {last}.")), "{times}");
    }
}

#[test]
fn a_year_and_a_month_are_joined_unless_one_is_chosen() {
    for first in [0, 1] {
        let table =
            rows(24, |it| json!({"year": 2023 + it / 12, "month": it % 12 + first, "sum": it}));
        assert_choice(&chart(&table), Line, "year and month", &["sum"], None);
        assert!(chart(&table).description.ends_with("24 points from 2023-01 to 2024-12."));
        assert_choice(
            &chart_with(&table, json!({"x": "month"})),
            Line,
            "month",
            &["sum"],
            Some("year"),
        );
        assert!(is_telling(&table));
    }
}

#[test]
fn amounts_that_resemble_times_stay_measures() {
    let table =
        rows(3, |it| json!({"shop": format!("s{it}"), "total": 2000 + it, "ordersLastMonth": it}));
    assert_choice(&chart(&table), Bar, "shop", &["total"], None);
}

#[test]
fn weeks_that_are_not_iso_weeks_get_a_line_for_each_year() {
    let table = rows(12, |it| json!({"year": 2023 + it / 6, "week": it % 6, "sum": it}));
    assert_choice(&chart(&table), Line, "week", &["sum"], Some("year"));
}

#[test]
fn a_week_keeps_its_first_day_and_a_jumbled_one_is_sorted() {
    assert_shows(&chart(&json!({"Sun": 1, "Mon": 2, "Tue": 3})), &["Sun", "Mon", "Tue"]);
    assert_shows(&chart(&json!({"Fri": 1, "Mon": 2, "Wed": 3})), &["Mon", "Wed", "Fri"]);
}

#[test]
fn codes_and_ranks_are_no_default_measures() {
    let table = rows(
        3,
        |it| json!({"rank": it + 1, "storeId": it + 4, "zip": 90210 + it, "name": format!("s{it}"), "paid": it}),
    );
    assert_choice(&chart(&table), Bar, "name", &["paid"], None);
    assert_eq!(chart_with(&table, json!({"y": ["rank"]})).y, ["rank"]);
}

#[test]
fn decimal_text_is_a_number_unless_it_has_a_leading_zero() {
    let chart = chart(&json!([{"agent": "007", "fee": "12.50"}, {"agent": "112", "fee": "-0.25"}]));
    assert_eq!(chart.y_columns, ["fee"]);
    assert_shows(&chart, &["12.5", "-0.25", "007", "112"]);
}

#[test]
fn bars_keep_the_order_of_the_table_and_start_at_zero() {
    let chart = chart(&json!([["b", 100], [null, -50], ["a", 200]]));
    assert_choice(&chart, Bar, "column 1", &["column 2"], None);
    assert_shows(&chart, &["b", "(empty)", "a"]);
    let [b, empty, a] = bars(&chart)[..] else { panic!() };
    assert!((a[3] - 2.0 * b[3]).abs() < 0.3 && (b[3] - 2.0 * empty[3]).abs() < 0.3);
    assert!((b[1] + b[3] - empty[1]).abs() < 0.3);
}

#[test]
fn bars_lie_sideways_for_long_or_many_labels_and_on_a_phone() {
    let is_sideways = |count, label: &str, width: u32| {
        let table = rows(count, |it| json!([format!("{label}{it}"), it + 1]));
        let bars = bars(&chart_with(&table, json!({"width": width})));
        bars[0][0] == bars[1][0]
    };
    assert!(!is_sideways(4, "a", 800));
    assert!(is_sideways(4, "a", 340) && is_sideways(20, "a", 800));
    assert!(is_sideways(4, &"long ".repeat(9), 800));
}

#[test]
fn only_measures_of_like_size_share_an_axis() {
    let chart =
        chart(&rows(3, |it| json!({"month": month(it), "count": 3, "sales": 900, "cost": 700})));
    assert_eq!(chart.y, ["sales", "cost"]);
    assert_eq!(chart.notes, ["Not drawn, but can be chosen for y: count."]);
}

#[test]
fn long_form_rows_are_split_or_else_summed_with_a_note() {
    let table =
        rows(6, |it| json!({"region": (["N", "S"][it % 2]), "year": 2020 + it / 2, "sales": 5}));
    assert_choice(&chart(&table), Line, "year", &["sales"], Some("region"));
    assert!(is_telling(&table));
    let summed = chart_with(&table, json!({"split_by": "", "kind": "bar"}));
    assert_eq!(summed.notes, ["Rows with the same year are summed."]);
    assert_eq!(texts(&summed).iter().filter(|it| *it == "10").count(), 4);
}

#[test]
fn averages_are_not_summed_by_default() {
    assert_eq!(chart(&rows(8, |it| json!({"month": month(it / 2), "avgPrice": it}))).kind, Scatter);
}

#[test]
fn two_measures_are_a_scatter_unless_a_few_labels_name_the_rows() {
    let table = |count, kinds| {
        rows(count, |it| json!({"name": format!("n{}", it % kinds), "a": it, "b": it}))
    };
    assert_choice(&chart(&rows(9, |it| json!({"a": it, "b": it}))), Scatter, "a", &["b"], None);
    assert_choice(&chart(&table(200, 200)), Scatter, "a", &["b"], None);
    assert_choice(&chart(&table(200, 3)), Scatter, "a", &["b"], Some("name"));
    assert_choice(&chart(&table(5, 5)), Bar, "name", &["a", "b"], None);
}

#[test]
fn a_count_for_each_number_is_bars() {
    assert_choice(
        &chart(&rows(5, |it| json!({"count": 9, "stars": it}))),
        Bar,
        "stars",
        &["count"],
        None,
    );
}

#[test]
fn a_list_of_numbers_is_drawn_by_row() {
    assert_choice(&chart(&json!([3, 1, 4])), Bar, "row", &["value"], None);
}

#[test]
fn a_null_is_a_gap() {
    let chart = chart(&rows(5, |it| json!({"month": month(it), "sum": (it != 2).then_some(it)})));
    assert_eq!(elements(&chart.svg, "polyline").len(), 2);
    assert_eq!(chart.notes, ["Not drawn: 1 row where sum is empty."]);
}

#[test]
fn stray_cells_are_left_out_with_a_note() {
    let mut table = rows(10, |it| json!({"month": month(it), "sum": it}));
    table[3]["sum"] = "n/a".into();
    table[9]["month"] = "Total".into();
    assert_eq!(
        chart(&table).notes,
        [
            "Left out: 1 row with no usable month.",
            "Not drawn: 1 row where sum is no usable number."
        ]
    );
}

#[test]
fn dates_sit_at_their_true_time() {
    let chart = chart(&json!({"2024-01-01": 1, "2024-01-02": 2, "2024-01-11": 3}));
    let x: Vec<_> = elements(&chart.svg, "circle").iter().map(|it| number(it, "cx")).collect();
    assert!(((x[2] - x[0]) / (x[1] - x[0]) - 10.0).abs() < 0.05);
}

#[test]
fn huge_tiny_and_close_numbers_are_labelled_rightly() {
    for (low, high, labels) in [
        (1_000_000_002.0, 1_000_000_008.0, ["1,000,000,002", "1,000,000,008"]),
        (1010.0, 1045.0, ["1,010", "1,045"]),
        (-2.5e6, 3e6, ["-3M", "3M"]),
        (0.001, 0.004, ["0.0010", "0.0040"]),
        (1e-12, 3e-12, ["5e-13", "2.5e-12"]),
        (1e20, 3e20, ["5e19", "3e20"]),
    ] {
        assert_shows(&chart(&json!({"2020": low, "2021": high, "2022": high})), &labels);
    }
    assert_eq!([axis::full(-1234567.891), axis::brief(1234567.0)], ["-1,234,567.89", "1.23M"]);
}

#[test]
fn passing_a_limit_is_noted() {
    let labels = rows(70, |it| json!({"name": format!("n{it}"), "sum": it}));
    assert_eq!(chart(&labels).notes, ["Only the 50 largest of 70 entries for name are drawn."]);
    assert_shows(&chart(&labels), &["n20", "n69"]);
    let teams =
        rows(36, |it| json!({"month": month(it % 3), "team": format!("t{}", it / 3), "sum": it}));
    assert_eq!(chart(&teams).notes, ["Only the 8 largest of 12 series are drawn."]);
}

#[test]
fn a_large_table_gives_a_small_picture_that_keeps_its_peak() {
    let table = rows(
        42_000,
        |it| json!({"ts": 1_700_000_000 + it * 60, "load": if it == 777 { 9000 } else { it % 97 }}),
    );
    for (kind, note) in [("line", "highest and lowest"), ("scatter", "sample"), ("bar", "last 400")]
    {
        let chart = chart_with(&table, json!({"kind": kind}));
        assert!(chart.svg.len() < 600_000 && chart.notes[0].contains(note));
        assert_eq!(texts(&chart).contains(&"8k".into()), kind != "bar");
    }
}

#[test]
fn labels_stay_text() {
    let labels = ["<script>", "a & b", "{c}", "\"'", "]]>", "東京都"];
    let chart = chart(&rows(6, |it| json!({"<x>": labels[it], "&y\0": it})));
    assert_shows(&chart, &labels);
    assert!(!chart.svg.contains("<script") && !format!("{chart:?}").contains('<'));
}

#[test]
fn listings_and_single_values_are_not_telling() {
    assert!(is_telling(&rows(
        9,
        |it| json!({"user_id": it, "name": format!("n{it}"), "spent": it})
    )));
    for table in [
        json!({"total": 5}),
        json!([3, 1, 4]),
        rows(31, |it| json!({"name": format!("n{it}"), "sum": it})),
        rows(9, |it| json!({"id": it, "name": format!("n{it}"), "age": it})),
        rows(9, |it| json!({"order_id": it, "day": format!("{}-05", month(it)), "paid": it})),
        rows(
            9,
            |it| json!({"at": format!("2024-01-01T10:0{it}:{:02}Z", it * it % 60), "paid": it}),
        ),
        rows(9, |it| json!({"city": (["a", "b"][it % 2]), "paid": it})),
    ] {
        assert!(Chart::is_possible(&Grid::of(&table)) && !is_telling(&table), "{table}");
    }
}

#[test]
fn errors_name_the_cause_and_the_way_out() {
    let table = json!([{"city": "a", "sum": 1}]);
    for (table, options, message) in [
        (&json!([]), json!({}), "no rows"),
        (&json!(["a"]), json!({}), "no numbers"),
        (&table, json!({"x": "town"}), "no column \"town\"; for x, choose from: city, sum"),
        (&table, json!({"y": ["city"]}), "holds no amounts; for y, choose from: sum"),
    ] {
        let error = try_chart(table, options).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

fn random_cell(rng: &mut fastrand::Rng, kind: usize) -> Value {
    let odd = json!([
        null,
        true,
        [1],
        {},
        "",
        "<&>\0\u{ffff}",
        "007",
        "-",
        "0000-01-01",
        "9999-12-31",
        "2024-W99",
        "東京".repeat(99),
        1e308,
        -1e289,
        5e-324,
        -0.0,
        u64::MAX
    ]);
    match kind {
        0 => rng.i64(-5..30).into(),
        1 => ((rng.f64() - 0.3) * 10f64.powi(rng.i32(-20..20))).into(),
        2 => (1e12 + rng.f64()).into(),
        3 => rng.i64(2019..2025).into(),
        4 => month(rng.usize(..99)).into(),
        5 => format!("{}-1{}", month(rng.usize(..3)), rng.u8(..9)).into(),
        6 => format!("2024-01-01T00:00:0{}.{}Z", rng.u8(..2), rng.u8(..)).into(),
        7 => ["Jan", "May", "Dec"][rng.usize(..3)].into(),
        8 => "Wm ".repeat(rng.usize(..20)).into(),
        9 => rng.i64(..).to_string().into(),
        _ => rng.choice(odd.as_array().unwrap()).unwrap().clone(),
    }
}

#[test]
fn any_table_gives_a_sound_picture_or_an_error() {
    let names = ["year", "month", "id", "key", "count", "avg", "row", "", "<b>"];
    for seed in 0..1000 {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let name = |rng: &mut fastrand::Rng| names[rng.usize(..names.len())].to_string();
        let kinds: Vec<_> = (0..rng.usize(..5)).map(|_| rng.usize(..12)).collect();
        let mut grid =
            Grid { header: kinds.iter().map(|_| name(rng).into()).collect(), rows: vec![] };
        for _ in 0..[0, 1, 2, 3, 7, 20, 70][rng.usize(..7)] {
            let length = if rng.u8(..30) == 0 { rng.usize(..6) } else { kinds.len() };
            let cell = |index| {
                let kind = kinds.get(index).filter(|_| rng.u8(..20) > 0);
                random_cell(rng, kind.copied().unwrap_or(10))
            };
            grid.rows.push((0..length).map(cell).collect());
        }
        let default = Chart::of(&grid, &ChartOptions::default());
        assert!(default.is_ok() || !Chart::is_telling(&grid), "seed {seed}");
        let Ok(default) = default else { continue };
        assert!(Chart::is_possible(&grid), "seed {seed}");
        assert_sound(&default.svg);
        let options = ChartOptions {
            kind: [None, Some(Line), Some(Bar), Some(Scatter)][rng.usize(..4)],
            x: rng.choice(default.x_columns).filter(|_| rng.bool()),
            y: Some(default.y_columns.into_iter().filter(|_| rng.bool()).collect()),
            split_by: rng.choice(default.split_columns).filter(|_| rng.bool()),
            width: Some([0, 340, 800, u32::MAX][rng.usize(..4)]),
            dark: rng.bool(),
        };
        if let Ok(chart) = Chart::of(&grid, &options) {
            assert_sound(&chart.svg);
        }
    }
}
