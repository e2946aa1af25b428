//! Counts, for Prometheus and for the page. They hold no values and no names of users.

use std::collections::BTreeMap;
use std::sync::Mutex;

use serde_json::{Value, json};

use super::{State, lock};
use crate::model::Usage;
use crate::{Live, RunEvent};

const BUCKETS: [f64; 7] = [0.01, 0.05, 0.25, 1.0, 5.0, 30.0, f64::INFINITY];

#[derive(Default)]
pub(super) struct Metrics {
    /// By name, then by labels.
    counters: Mutex<BTreeMap<(&'static str, String), f64>>,
    durations: Mutex<([u64; BUCKETS.len()], f64)>,
    /// For each source: its calls, those that failed, and whether the last one worked.
    health: Mutex<BTreeMap<String, (u64, u64, bool)>>,
}

impl Metrics {
    fn add(&self, name: &'static str, label: &str, value: &str, amount: f64) {
        *lock(&self.counters).entry((name, format!("{label}=\"{value}\""))).or_default() += amount;
    }

    pub fn of_response(&self, status: u16) {
        self.add("standin_requests_total", "status", &status.to_string(), 1.0);
    }

    pub fn of_reply(&self, usage: Usage) {
        self.add("standin_tokens_total", "direction", "input", usage.input_tokens as f64);
        self.add("standin_tokens_total", "direction", "output", usage.output_tokens as f64);
    }

    pub fn of_run(&self, event: &RunEvent, live: &Live) {
        match event {
            RunEvent::Called { method, ok, .. } => {
                self.add("standin_calls_total", "ok", &ok.to_string(), 1.0);
                let mut health = lock(&self.health);
                let (calls, failed, last) =
                    health.entry(live.identity_of(method).into()).or_default();
                *calls += 1;
                *failed += u64::from(!ok);
                *last = *ok;
            }
            RunEvent::Finished { error, time, .. } => {
                self.add(
                    "standin_runs_total",
                    "outcome",
                    json!(error).as_str().unwrap_or("ok"),
                    1.0,
                );
                let (counts, sum) = &mut *lock(&self.durations);
                counts
                    .iter_mut()
                    .zip(BUCKETS)
                    .filter(|(_, most)| time.as_secs_f64() <= *most)
                    .for_each(|(count, _)| *count += 1);
                *sum += time.as_secs_f64();
            }
            _ => {}
        }
    }

    pub fn health(&self, source: &str) -> Value {
        let known = lock(&self.health).get(source).copied();
        json!({ "calls": known.map_or(0, |it| it.0), "failed": known.map_or(0, |it| it.1), "last_ok": known.map(|it| it.2) })
    }
}

pub(super) fn text(state: &State) -> String {
    let mut out = String::new();
    let mut last = "";
    for ((name, labels), value) in lock(&state.metrics.counters).iter() {
        out.extend(
            (std::mem::replace(&mut last, name) != *name)
                .then(|| format!("# TYPE {name} counter\n")),
        );
        out += &format!("{name}{{{labels}}} {value}\n");
    }
    let (counts, sum) = *lock(&state.metrics.durations);
    out += "# TYPE standin_run_seconds histogram\n";
    for (count, most) in counts.iter().zip(BUCKETS) {
        out += &format!(
            "standin_run_seconds_bucket{{le=\"{}\"}} {count}\n",
            most.to_string().replace("inf", "+Inf")
        );
    }
    let busy = state.server.queue - state.places.available_permits();
    out + &format!(
        "standin_run_seconds_sum {sum}\nstandin_run_seconds_count {}\n# TYPE standin_queue gauge\nstandin_queue {busy}\n",
        counts[BUCKETS.len() - 1]
    )
}
