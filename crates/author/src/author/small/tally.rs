//! Chooses among drafts by their agreement on the mock, and says when the choice is unsure.

use serde_json::Value;

use crate::Script;
use crate::text::clip;

/// An answer is sure if the drafts that give it have this share of the chance of all drafts,
const SURE_SHARE: f64 = 0.7;
/// and the model was at least this likely to write one of them with no constraint.
const SURE_CHANCE: f64 = 0.05;
const SHOWN_BYTES: usize = 300;

/// A draft that passes the gate.
#[derive(Clone)]
pub(super) struct Candidate {
    pub script: Script,
    /// What the model wrote.
    pub written: String,
    /// The code that gave `answers`, on several mocks.
    pub code: String,
    pub answers: Vec<Option<Value>>,
    pub writes: bool,
    pub chance: Option<f64>,
}

impl Candidate {
    fn weight(&self) -> f64 {
        self.chance.unwrap_or(1.0)
    }

    fn agrees_with(&self, other: &Self) -> bool {
        let same = |(a, b): (&Option<Value>, &Option<Value>)| match (a, b) {
            (Some(a), Some(b)) => crate::json::similar(a, b),
            _ => a == b,
        };
        // Answers say nothing of what is written, and nor does it say much if two scripts find nothing.
        let answers_are_evidence =
            !self.writes && !other.writes && self.answers.iter().flatten().any(|it| !is_blank(it));
        self.code == other.code
            || answers_are_evidence && self.answers.iter().zip(&other.answers).all(same)
    }
}

fn is_blank(answer: &Value) -> bool {
    match answer {
        Value::Array(items) => items.iter().all(is_blank),
        Value::Object(fields) => fields.values().all(is_blank),
        other => other.is_null() || *other == 0,
    }
}

#[derive(Default)]
pub(super) struct Tally {
    /// Groups of drafts that agree. The likeliest group is first, and so is the likeliest draft of each.
    groups: Vec<Vec<Candidate>>,
    /// The chance of the drafts that did not pass.
    failed: f64,
}

fn weight(group: &[Candidate]) -> f64 {
    group.iter().map(Candidate::weight).sum()
}

impl Tally {
    pub fn add(&mut self, candidate: Candidate) {
        match self.groups.iter_mut().find(|group| group[0].agrees_with(&candidate)) {
            Some(group) => {
                group.push(candidate);
                group.sort_by(|a, b| b.weight().total_cmp(&a.weight()));
            }
            None => self.groups.push(vec![candidate]),
        }
        self.groups.sort_by(|a, b| weight(b).total_cmp(&weight(a)));
    }

    pub fn add_failure(&mut self, chance: Option<f64>) {
        self.failed += chance.unwrap_or_default();
    }

    /// The best draft of the best answer, if so many drafts give that.
    pub fn winner(&self, agreement: usize) -> Option<Candidate> {
        let best = self.groups.first().filter(|group| group.len() >= agreement)?;
        let mut winner = best[0].clone();
        winner.script.doubts.extend(self.doubt(best));
        Some(winner)
    }

    /// The best draft, though too few others agree with it.
    pub fn unconfirmed(&self) -> Option<Candidate> {
        let mut best = self.groups.first()?[0].clone();
        best.script.doubts.push(unsure("no two of its drafts agree"));
        Some(best)
    }

    fn doubt(&self, best: &[Candidate]) -> Option<String> {
        let all = self.failed + self.groups.iter().map(|group| weight(group)).sum::<f64>();
        let is_split = weight(best) < SURE_SHARE * all;
        match self.groups.get(1) {
            Some(other) if is_split => {
                let words: Vec<&str> = other[0].written.split_whitespace().collect();
                let other = clip(&words.join(" "), SHOWN_BYTES);
                Some(unsure(&format!("its drafts do not agree, and another is `{other}`")))
            }
            _ if is_split || weight(best) < SURE_CHANCE => {
                Some(unsure("it has little confidence in its best draft"))
            }
            _ => None,
        }
    }
}

fn unsure(why: &str) -> String {
    format!(
        "the model is unsure: {why}. Read the script before you trust the answer, or reword the request, or use a stronger model"
    )
}
