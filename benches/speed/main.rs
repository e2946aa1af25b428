//! `cargo bench --bench speed [-- NAME…]` prints the figures of `docs/performance.md`.

mod check;
mod function;
mod tables;

use std::time::{Duration, Instant};

/// The median time of `work`, over about a second.
async fn median(mut work: impl AsyncFnMut()) -> Duration {
    let (start, mut times) = (Instant::now(), Vec::new());
    while times.len() < 5 || start.elapsed() < Duration::from_secs(1) {
        let before = Instant::now();
        work().await;
        times.push(before.elapsed());
    }
    times.sort();
    times[times.len() / 2]
}

#[tokio::main]
async fn main() {
    let names: Vec<String> =
        std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let wanted = |name: &str| names.is_empty() || names.iter().any(|given| given == name);
    if wanted("check") {
        check::run().await;
    }
    if wanted("function") {
        function::run().await;
    }
    if wanted("tables") {
        tables::run().await;
    }
}
