//! What the watch adds to a filter over 1,000,000 rows.
//!
//! Each script runs twice. A term that comes from the data is no guess, so that run is not watched.

use std::time::Instant;

use standin::source::Data;
use standin::{Runner, Script};

/// A name, the test, its term, and the same term taken from a row.
const FILTERS: [(&str, &str, &str, &str); 4] = [
    ("equal", "sale.region === term", r#""region 7""#, "first.region"),
    ("a helper", "has(sale.product, term)", r#""product 77""#, "first.product"),
    ("a pattern", "term.test(sale.region)", "/region 7/", "new RegExp(first.region)"),
    ("100,000 values", "sale.customer === term", r#""customer 7777""#, "first.customer"),
];

pub async fn run() {
    let folder = tempfile::tempdir().expect("a scratch folder");
    let path = folder.path().join("sales.csv");
    crate::tables::write(&path, 1_000_000).expect("room for the file");
    let runner = Runner::new(Data::new(&path).open().await.expect("a table"));
    let seconds = async |test: &str, term: &str| {
        let helper =
            "const has = (text: string, part: string) => text.toLowerCase().includes(part);";
        let helper = if test.starts_with("has") { helper } else { "" };
        let script = Script::new(format!(
            "{helper}\nconst sales = await api.sales();\nconst first = sales[0];\nconst term = {term};\nreturn sales.filter((sale) => {test}).length;"
        ));
        let start = Instant::now();
        let run = runner.run(&script).await.expect("a run within the limits");
        (start.elapsed().as_secs_f64(), !run.evidence().expose().terms.is_empty())
    };
    let means = ("means", "means(sale.region, term)", FILTERS[0].2, FILTERS[0].3);
    for (name, test, own, of_data) in FILTERS.into_iter().chain([means]) {
        let plain_test = if name == "means" { FILTERS[0].1 } else { test };
        let (mut plain, mut watched) = (f64::MAX, f64::MAX);
        for _ in 0..5 {
            let (without, with) = (seconds(plain_test, of_data).await, seconds(test, own).await);
            assert!(with.1 && !without.1, "only one of the two is watched");
            plain = plain.min(without.0);
            watched = watched.min(with.0);
        }
        crate::report(&format!("filter by {name}, not watched"), plain);
        crate::report(&format!("filter by {name}, watched"), watched);
    }
}
