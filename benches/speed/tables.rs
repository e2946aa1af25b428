//! A group-by over a CSV of 8 columns, from opening the file to the answer, under the default limits.

use std::io::{BufWriter, Write};
use std::path::Path;
use std::time::Instant;

use standin::source::Data;
use standin::{Runner, Script};

pub fn write(path: &Path, rows: u32) -> std::io::Result<()> {
    let (mut file, mut rng) =
        (BufWriter::new(std::fs::File::create(path)?), fastrand::Rng::with_seed(1));
    writeln!(file, "id,day,region,product,customer,quantity,price,paid")?;
    for id in 1..=rows {
        let day = format!("2024-{:02}-{:02}", rng.u8(1..13), rng.u8(1..29));
        let (region, product, customer) = (rng.u8(..20), rng.u16(..500), rng.u32(..100_000));
        let (quantity, price, paid) = (rng.u8(1..10), f64::from(rng.u16(1..)) / 100.0, rng.bool());
        writeln!(
            file,
            "{id},{day},region {region},product {product},customer {customer},{quantity},{price},{paid}"
        )?;
    }
    file.flush()
}

/// The most megabytes that the process has held, as Linux reports it.
fn peak() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kilobytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(kilobytes.trim().strip_suffix(" kB")?.parse::<f64>().ok()? / 1024.0)
}

pub async fn run() {
    let folder = tempfile::tempdir().expect("a scratch folder");
    let path = folder.path().join("sales.csv");
    let (array, stream) =
        ("for (const sale of await api.sales())", "for await (const sale of api.sales())");
    // The streaming form goes first, since the peak never falls.
    for (rows, form, head) in [
        (10_000_000, "streamed", stream),
        (100_000, "as an array", array),
        (1_000_000, "as an array", array),
    ] {
        write(&path, rows).expect("room for the file");
        let code = format!(
            "const totals = {{}};\n{head} totals[sale.region] = (totals[sale.region] ?? 0) + sale.quantity * sale.price;\nreturn Object.keys(totals).length;"
        );
        let start = Instant::now();
        let live = Data::new(&path).open().await.expect("a table");
        let run = Runner::new(live).run(&Script::new(code)).await.expect("a run within the limits");
        assert_eq!(*run.value().expose(), 20);
        crate::report(&format!("group {rows} rows {form}"), start.elapsed().as_secs_f64());
        peak().inspect(|it| crate::report(&format!("group {rows} rows {form}, peak MB"), *it));
    }
}
