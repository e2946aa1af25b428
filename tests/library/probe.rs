//! An API that shows what the host gets, and misbehaves on request.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use serde_json::{Value, json};
use standin::{ApiError, Limits, Live, Run, Runner, Sandbox, Script};

#[standin::data]
pub struct Reading {
    id: u64,
    level: Option<f64>,
}

#[standin::data]
#[serde(tag = "kind")]
pub enum Shape {
    Dot,
    Circle { radius: u32 },
}

#[standin::api]
pub trait Probe {
    #[read]
    fn echo(&self, value: Value) -> Value {
        value
    }

    #[read]
    fn digits(&self, whole: u64) -> String {
        whole.to_string()
    }

    #[read]
    async fn readings(&self, id: String, level: String) -> Result<Vec<Reading>, ApiError> {
        Ok(vec![Reading { id: id.parse()?, level: Some(level.parse()?) }])
    }

    #[read]
    fn grow(&self, shape: Shape) -> Shape {
        match shape {
            Shape::Dot => Shape::Circle { radius: 1 },
            Shape::Circle { radius } => Shape::Circle { radius: radius + 1 },
        }
    }

    #[read]
    fn nest(&self, depth: u8) -> Value {
        (0..depth).fold(json!(1), |inner, _| json!([inner]))
    }

    #[read]
    async fn panic(&self, later: bool) -> u8 {
        if later {
            tokio::task::yield_now().await;
        }
        std::panic::resume_unwind(Box::new("oh no"))
    }

    #[read(timeout = "20ms")]
    async fn hang(&self) {
        std::future::pending().await
    }

    #[read]
    async fn nap(&self, ms: u64) -> u64;

    #[write]
    async fn save(&self, ms: u64);
}

#[derive(Default)]
pub struct Counts {
    pub started: AtomicUsize,
    pub finished: AtomicUsize,
    pub most_at_once: AtomicUsize,
}

impl Probe for Arc<Counts> {
    async fn nap(&self, ms: u64) -> u64 {
        let at_once = self.started.fetch_add(1, SeqCst) + 1 - self.finished.load(SeqCst);
        self.most_at_once.fetch_max(at_once, SeqCst);
        tokio::time::sleep(Duration::from_millis(ms)).await;
        self.finished.fetch_add(1, SeqCst);
        ms
    }

    async fn save(&self, ms: u64) {
        self.nap(ms).await;
    }
}

pub fn runner(change: impl FnOnce(&mut Limits)) -> (Runner, Arc<Counts>) {
    let (mut limits, counts) = (Limits::default(), Arc::new(Counts::default()));
    change(&mut limits);
    (
        Runner::new(Live::new(ProbeApi, counts.clone()))
            .allow_writes()
            .sandbox(Sandbox::new().limits(limits)),
        counts,
    )
}

pub async fn run(code: &str) -> standin::Result<Run> {
    runner(|_| {}).0.run(&Script::new(code)).await
}
