//! What the watch adds to a filter over 1,000,000 rows, from reading them to the count.
//!
//! Each script runs in two ways. A term that comes from the data is no guess, so that run is not watched.

use std::time::Instant;

use standin::source::Data;
use standin::{Runner, Script};

/// A name, the watched test, and the same with terms from the data.
const FILTERS: [(&str, &str, &str); 6] = [
    ("equality", "sale.region === 'region 7'", "sale.region === region"),
    ("means", "means(sale.region, 'region 7')", "sale.region === region"),
    ("a helper", "has(sale.product, 'product 77')", "has(sale.product, product)"),
    ("a pattern", "own.test(sale.region)", "pattern.test(sale.region)"),
    (
        "a list",
        "['region 7', 'region 8'].includes(sale.region)",
        "[region, product].includes(sale.region)",
    ),
    ("100,000 values", "sale.customer === 'customer 7777'", "sale.customer === customer"),
];

/// Pairs of runs. The machine's speed drifts, so only neighbours are compared.
const PAIRS: usize = 11;

pub async fn run() {
    let folder = tempfile::tempdir().expect("a scratch folder");
    let path = folder.path().join("sales.csv");
    crate::tables::write(&path, 1_000_000).expect("room for the file");
    let runner = Runner::new(Data::new(&path).open().await.expect("a table"));
    let seconds = async |test: &str, is_watched: bool| {
        let script = Script::new(format!(
            "const has = (text: string, part: string) => text.toLowerCase().includes(part);
            const sales = await api.sales();
            const {{ region, product, customer }} = sales[0];
            const pattern = new RegExp(region);
            const own = /region 7/;
            return sales.filter((sale) => {test}).length;"
        ));
        let start = Instant::now();
        let run = runner.run(&script).await.expect("a run within the limits");
        assert_eq!(!run.evidence().expose().terms.is_empty(), is_watched, "{test}");
        start.elapsed().as_secs_f64()
    };
    for (name, watched, plain) in FILTERS {
        let mut pairs = Vec::new();
        for _ in 0..PAIRS {
            pairs.push((seconds(plain, false).await, seconds(watched, true).await));
        }
        let median = |figure: fn(&(f64, f64)) -> f64| {
            let mut figures: Vec<f64> = pairs.iter().map(figure).collect();
            figures.sort_by(f64::total_cmp);
            figures[PAIRS / 2]
        };
        crate::report(&format!("filter by {name}, not watched"), median(|pair| pair.0));
        crate::report(&format!("filter by {name}, times as long"), median(|pair| pair.1 / pair.0));
    }
}
