use super::*;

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
        assert!(default.is_ok() || !Chart::is_worth_showing(&grid), "seed {seed}");
        let Ok(default) = default else { continue };
        assert!(Chart::is_possible(&grid), "seed {seed}");
        assert_sound(&default.svg);
        let options = ChartOptions {
            averages: rng.bool(),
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
