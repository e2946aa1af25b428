//! The library's own figures and their floors, as lines of a name, a tab and a number. Times are in seconds.
//!
//! `benches/run` puts them beside the peers'. Alone: `cargo bench --bench speed [-- NAME…]`.

mod check;
mod commit;
mod floor;
mod function;
#[cfg(feature = "local")]
mod model;
mod sandbox;
mod tables;
mod watch;

use std::time::{Duration, Instant};

/// The median seconds of `work`, over about a second.
async fn median(mut work: impl AsyncFnMut()) -> f64 {
    let (start, mut times) = (Instant::now(), Vec::new());
    while times.len() < 5 || start.elapsed() < Duration::from_secs(1) {
        let before = Instant::now();
        work().await;
        times.push(before.elapsed());
    }
    times.sort();
    times[times.len() / 2].as_secs_f64()
}

fn report(name: &str, figure: f64) {
    println!("{name}\t{figure}");
}

#[tokio::main]
async fn main() {
    let names: Vec<String> =
        std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let named = |name: &str| names.iter().any(|given| given == name);
    let wanted = |name: &str| names.is_empty() || named(name);
    if wanted("sandbox") {
        sandbox::run().await;
        floor::run().await;
    }
    if wanted("check") {
        check::run().await;
    }
    if wanted("function") {
        function::run().await;
    }
    if wanted("tables") {
        tables::run().await;
    }
    if named("watch") {
        watch::run().await;
    }
    if named("commit") {
        commit::run().await;
    }
    // It downloads 6.2 GB.
    #[cfg(feature = "local")]
    if named("model") {
        model::run().await;
    }
}
