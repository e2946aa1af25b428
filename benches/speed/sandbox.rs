//! Starting a sandbox, and crossing its boundary. Each run checks its script too.

use standin::{Live, Runner, Script};

pub const CALLS: u32 = 10_000;

pub fn calls(call: &str) -> String {
    format!("let n = 0; for (let i = 0; i < {CALLS}; i++) n = {call}(n, 1); return n;")
}

#[standin::data]
pub struct Row {
    pub id: u32,
    pub name: String,
    pub region: String,
    pub price: f64,
    pub paid: bool,
}

pub fn rows() -> Vec<Row> {
    let row = |id| Row {
        id,
        name: format!("name {id}"),
        region: format!("region {}", id % 20),
        price: f64::from(id) + 0.5,
        paid: id % 2 == 0,
    };
    (0..10_000).map(row).collect()
}

#[standin::api]
trait Work {
    #[read]
    fn add(&self, #[validate(range(max = 1_000_000))] a: u32, b: u32) -> u32;

    #[read]
    async fn add_later(&self, #[validate(range(max = 1_000_000))] a: u32, b: u32) -> u32;

    #[read]
    fn rows(&self) -> Vec<Row>;
}

impl Work for () {
    fn add(&self, a: u32, b: u32) -> u32 {
        a + b
    }

    async fn add_later(&self, a: u32, b: u32) -> u32 {
        a + b
    }

    fn rows(&self) -> Vec<Row> {
        rows()
    }
}

pub async fn run() {
    let (runner, mut count) = (Runner::new(Live::new(WorkApi, ())), 0);
    for (name, code, times) in [
        ("start", "const n: number = 10000; return n;".into(), 1),
        ("call", calls("api.add"), CALLS),
        ("await", calls("await api.addLater"), CALLS),
        ("rows", "return api.rows().length;".into(), 1),
    ] {
        let time = crate::median(async || {
            // No two scripts are the same, so nothing can be remembered of one.
            count += 1;
            let run = runner.run(&Script::new(format!("{code} // {count}"))).await.expect("a run");
            assert_eq!(*run.value().expose(), 10_000);
        });
        crate::report(name, time.await / f64::from(times));
    }
}
