use super::*;

#[test]
fn months_are_one_line_in_time_order() {
    let table = rows(48, |it| json!({"month": month(47 - it), "revenue": 47 - it}));
    let chart = chart(&table);
    assert_eq!(
        chart.description,
        "Line chart of revenue by month, 48 points from 2021-01 to 2024-12."
    );
    let [line] = lines(&chart)[..] else { panic!() };
    let heights = attribute(line, "points").split([' ', ',']).skip(1).step_by(2);
    let heights: Vec<f64> = heights.map(|it| it.parse().unwrap()).collect();
    assert!(heights.len() == 48 && heights.is_sorted_by(|a, b| a > b));
    assert!(chart.notes.is_empty() && is_worth_showing(&table));
}

#[test]
fn bars_keep_the_order_of_the_table_and_start_at_zero() {
    let chart = chart(&json!([["b", 100], [null, -50], ["a", 200]]));
    assert_choice(&chart, Bar, "column 1", &["column 2"], None);
    assert_shows(&chart, &["b", "(empty)", "a"]);
    let [b, empty, a] = bars(&chart)[..] else { panic!() };
    // plotters draws on whole pixels.
    assert!((a[3] - 2.0 * b[3]).abs() <= 2.0 && (b[3] - 2.0 * empty[3]).abs() <= 2.0);
    assert_eq!(b[1] + b[3], empty[1]);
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
fn a_null_is_a_gap() {
    let chart = chart(&rows(5, |it| json!({"month": month(it), "sum": (it != 2).then_some(it)})));
    assert_eq!(lines(&chart).len(), 2);
    assert_eq!(chart.notes, ["Not drawn: 1 row where sum is empty."]);
}

#[test]
fn dates_sit_at_their_true_time() {
    let chart = chart(&json!({"2024-01-01": 1, "2024-01-02": 2, "2024-01-11": 3}));
    let x: Vec<_> = elements(&chart.svg, "circle").iter().map(|it| number(it, "cx")).collect();
    assert!(((x[2] - x[0]) / 10.0 - (x[1] - x[0])).abs() <= 1.0);
}

#[test]
fn huge_tiny_and_close_numbers_are_labelled_rightly() {
    for (low, high, labels) in [
        (1_000_000_002.0, 1_000_000_008.0, ["1,000,000,002", "1,000,000,008"]),
        (1000.0, 1050.0, ["1,000", "1,050"]),
        (1010.0, 1045.0, ["1,010", "1,045"]),
        (123_456_789.12, 123_456_789.18, ["123,456,789.12", "123,456,789.18"]),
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
fn a_large_table_gives_a_small_picture_that_keeps_its_peak() {
    let table = rows(
        42_000,
        |it| json!({"ts": 1_700_000_000 + it * 60, "load": if it == 777 { 9000 } else { it % 97 }}),
    );
    for (kind, note) in [("line", "highest and lowest"), ("scatter", "sample"), ("bar", "last 400")]
    {
        let chart = chart_with(&table, json!({"kind": kind}));
        assert!(chart.svg.len() < 1_000_000 && chart.notes[0].contains(note));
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
fn a_legend_names_each_series_above_the_plot() {
    let team = |it: usize| format!("Team {}", it % 8);
    let table = rows(24, |it| json!({"month": month(it / 8), "team": team(it), "sum": it}));
    for width in [340, 800] {
        let chart = chart_with(&table, json!({"width": width}));
        assert_shows(&chart, &["team:", "Team 0", "Team 7"]);
        let names = elements(&chart.svg, "text").into_iter().filter(|it| it.contains("Team"));
        let bottom = names.map(|it| text_box(it)[3]).fold(0.0, f64::max);
        assert!(elements(&chart.svg, "line").iter().all(|it| number(it, "y1") > bottom));
    }
}

#[test]
fn axes_have_titles_and_bars_have_values_in_either_theme() {
    let table = json!([{"shop": "a", "paid": 123456789.12}, {"shop": "b", "paid": 1}]);
    for (width, dark, background) in [(800, false, "#FFFFFF"), (340, true, "#1B2029")] {
        let chart = chart_with(&table, json!({"width": width, "dark": dark}));
        for text in ["shop", "paid", if dark { "123M" } else { "123,456,789.12" }] {
            assert!(texts(&chart).contains(&text.into()), "{text}");
        }
        assert_eq!(attribute(elements(&chart.svg, "rect")[0], "fill"), background);
        assert!(bars(&chart).iter().all(|it| it[2] >= 1.0 && it[3] >= 1.0));
    }
}
