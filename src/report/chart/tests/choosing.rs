use super::*;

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
        let [first, last] = [1, 0].map(|it| super::super::super::grid::plain(&times[it]));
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
        assert!(is_worth_showing(&table));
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
    assert_shows(&chart, &["007", "112", "12.5", "-0.25"]);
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
    assert!(is_worth_showing(&table));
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
fn passing_a_limit_is_noted() {
    let labels = rows(70, |it| json!({"name": format!("n{it}"), "sum": it}));
    assert_eq!(chart(&labels).notes, ["Only the 50 largest of 70 entries for name are drawn."]);
    assert_shows(&chart(&labels), &["n20", "n69"]);
    let teams =
        rows(36, |it| json!({"month": month(it % 3), "team": format!("t{}", it / 3), "sum": it}));
    assert_eq!(chart(&teams).notes, ["Only the 8 largest of 12 series are drawn."]);
}

#[test]
fn listings_and_single_values_are_not_telling() {
    assert!(is_worth_showing(&rows(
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
        assert!(Chart::is_possible(&Grid::of(&table)) && !is_worth_showing(&table), "{table}");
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

#[test]
fn a_ranking_is_bars_of_what_it_is_sorted_by_in_its_own_order() {
    let day = |it: usize| format!("2024-{:02}-15", it * 5 % 12 + 1);
    let wettest =
        chart(&rows(8, |it| json!({ "date": day(it), "wind": it * 7 % 5, "rain": 60 - it })));
    assert_eq!(
        (wettest.kind, &*wettest.x, &wettest.y[..]),
        (Bar, "date", &["rain".to_owned()][..])
    );
    assert!(wettest.description.ends_with(&format!("from {} to {}.", day(0), day(7))));
    let counties = chart(&rows(8, |it| json!({ "county": 6025 + it * 37 % 11, "rate": 30 - it })));
    assert_eq!((counties.kind, &*counties.x), (Bar, "county"));
}

#[test]
fn ranges_are_put_in_order() {
    let bins = json!([{ "mass": "20-29", "n": 4 }, { "mass": "100+", "n": 1 }, { "mass": "<10", "n": 2 }, { "mass": "10-19", "n": 9 }]);
    assert!(chart(&bins).description.ends_with("from <10 to 100+."));
}

#[test]
fn a_rate_leads_its_tallies_and_written_amounts_are_numbers() {
    let late = rows(
        3,
        |it| json!({ "shipper": format!("s{it}"), "shipped": 200 + it, "lateRate": format!("{it}.5%") }),
    );
    assert_eq!(chart(&late).y, ["lateRate"]);
    let sales = chart(&rows(
        3,
        |it| json!({ "who": format!("s{it}"), "sales": format!("$10{it},639.30") }),
    ));
    assert!(texts(&sales).contains(&"102,639.3".to_owned()), "{:?}", texts(&sales));
}

#[test]
fn rows_can_be_averaged_and_a_line_breaks_where_only_others_have_a_row() {
    let table = rows(6, |it| json!({ "kind": if it < 3 { "a" } else { "b" }, "mass": 10 * it }));
    let averaged = chart_with(&table, json!({ "averages": true }));
    assert!(averaged.combines_rows && averaged.notes[0].ends_with("are averaged."));
    assert!(
        texts(&averaged).contains(&"40".to_owned())
            && !texts(&averaged).contains(&"120".to_owned())
    );

    let rain = (0..6).map(|it| json!({ "month": month(it), "kind": "rain", "mm": it }));
    let snow = [0, 1, 4, 5].map(|it| json!({ "month": month(it), "kind": "snow", "mm": 9 }));
    let lines = |table: Value| elements(&chart(&table).svg, "polyline").len();
    let whole = [0, 1, 2, 3, 4, 5].map(|it| json!({ "month": month(it), "kind": "snow", "mm": 9 }));
    assert_eq!(lines(rain.clone().chain(snow).collect()), lines(rain.chain(whole).collect()) + 1);
}
