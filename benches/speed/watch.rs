//! What the watch adds to a filter over 1,000,000 rows, from reading them to the count.
//!
//! Each script runs in two ways. A term that comes from the data is no guess, so that run is not watched.

use std::time::Instant;

use standin::source::Data;
use standin::{Runner, Script};

/// A name, the column, the test of its `cell`, its term, and the same term taken from the `first` cell.
const FILTERS: [[&str; 5]; 7] = [
    ["equality", "region", "cell === TERM", "'region 7'", "first"],
    ["means", "region", "TERM", "means(cell, 'region 7')", "cell === first"],
    ["a helper", "product", "has(cell, TERM)", "'product 77'", "first"],
    ["a pattern", "region", "TERM.test(cell)", "/region 7/", "pattern"],
    ["a pattern in a variable", "region", "TERM.test(cell)", "own", "pattern"],
    ["a list", "region", "[TERM].includes(cell)", "'region 7', 'region 8'", "first, first"],
    ["100,000 values", "customer", "cell === TERM", "'customer 7777'", "first"],
];

/// Pairs of runs. The machine's speed drifts, so only neighbours are compared, and they take turns to go first.
const PAIRS: usize = 11;

pub async fn run() {
    let folder = tempfile::tempdir().expect("a scratch folder");
    let path = folder.path().join("sales.csv");
    crate::tables::write(&path, 1_000_000).expect("room for the file");
    let runner = Runner::new(Data::new(&path).open().await.expect("a table"));
    let seconds = async |column: &str, test: &str, is_watched: bool| {
        let test = test.replace("cell", &format!("sale.{column}"));
        let script = Script::new(format!(
            "const has = (text: string, part: string) => text.toLowerCase().includes(part);
            const sales = await api.sales();
            const first = sales[0].{column};
            const pattern = new RegExp(first);
            const own = /region 7/;
            return sales.filter((sale) => {test}).length;"
        ));
        let start = Instant::now();
        let run = runner.run(&script).await.expect("a run within the limits");
        assert_eq!(!run.evidence().expose().terms.is_empty(), is_watched, "{test}");
        start.elapsed().as_secs_f64()
    };
    for [name, column, test, own, of_data] in FILTERS {
        let (watched, plain) = (test.replace("TERM", own), test.replace("TERM", of_data));
        let mut pairs = Vec::new();
        for pair in 0..PAIRS {
            let (without, with) = (seconds(column, &plain, false), seconds(column, &watched, true));
            pairs.push(if pair % 2 == 0 {
                (without.await, with.await)
            } else {
                let with = with.await;
                (without.await, with)
            });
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
