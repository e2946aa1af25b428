//! Notices earlier answers in a user's message. Chat front ends paste them there, to have a title or
//! follow-up questions written.
//!
//! A name that a person has read in an answer, and types into a sentence, is their own request and is sent.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::Result;
use crate::serve::request::RequestContext;

/// For each token.
const MAX_ANSWERS: u32 = 500;
/// So many words in a row are a copy.
const PHRASE: usize = 6;
/// Of a longer answer, this many phrases and lines are kept, evenly spread.
const MAX_MARKS: usize = 256;
/// A front end asks for a title within so many seconds of the answer.
const JUST_NOW: i64 = 60;

/// Hashes of those parts of an answer that the model does not know.
#[derive(Serialize, Deserialize)]
pub(super) struct AnswerMarks {
    phrases: Vec<u64>,
    lines: Vec<u64>,
    time: i64,
}

#[derive(Default)]
pub(super) struct EarlierAnswers {
    phrases: HashSet<u64>,
    lines: HashSet<u64>,
    latest_lines: HashSet<u64>,
}

/// In lower case. A front end may have escaped the text as JSON.
pub(super) fn words(text: &str) -> Vec<String> {
    let text = text.replace("\\n", "\n").to_lowercase();
    text.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty()).map(Into::into).collect()
}

fn mark(words: &[String]) -> u64 {
    let mut hasher = DefaultHasher::new();
    words.hash(&mut hasher);
    hasher.finish()
}

fn spread(marks: Vec<u64>) -> Vec<u64> {
    let step = marks.len().div_ceil(MAX_MARKS).max(1);
    marks.iter().step_by(step).chain(marks.last()).copied().collect()
}

impl AnswerMarks {
    /// `known` is what the model has seen: the request and the script.
    pub fn of(answer: &str, known: &str) -> Self {
        let known: HashSet<String> = words(known).into_iter().collect();
        let private =
            |words: &[String]| words.iter().any(|it| !known.contains(it)).then(|| mark(words));
        Self {
            phrases: spread(words(answer).windows(PHRASE).filter_map(private).collect()),
            lines: spread(answer.lines().filter_map(|line| private(&words(line))).collect()),
            time: jiff::Timestamp::now().as_second(),
        }
    }

    pub async fn save(self, context: &RequestContext) -> Result<()> {
        let namespace = context.namespace("answers");
        let key = format!("{:016x}", fastrand::u64(..));
        let text = json!(self).to_string();
        context.state.with_store(move |store| store.put(&namespace, &key, &text, MAX_ANSWERS)).await
    }
}

impl EarlierAnswers {
    pub async fn load(context: &RequestContext) -> Result<Self> {
        let namespace = context.namespace("answers");
        let load = move |store: &dyn crate::serve::KeyValueStore| {
            let mut all = Self::default();
            for text in store.values(&namespace)? {
                if let Ok(marks) = serde_json::from_str(&text) {
                    all.add(marks);
                }
            }
            Ok(all)
        };
        context.state.with_store(load).await
    }

    fn add(&mut self, answer: AnswerMarks) {
        if jiff::Timestamp::now().as_second() - answer.time <= JUST_NOW {
            self.latest_lines.extend(&answer.lines);
        }
        self.phrases.extend(answer.phrases);
        self.lines.extend(answer.lines);
    }

    /// Whether a text has a transcript, a phrase of an answer, or a line of one among its own lines.
    pub fn are_in(&self, text: &str) -> bool {
        let is_copied_line = |line: &str| {
            let after_label = line.split_once(':').map_or(line, |(_, rest)| rest);
            [line, after_label].iter().any(|it| self.lines.contains(&mark(&words(it))))
        };
        is_transcript(text)
            || words(text).windows(PHRASE).any(|it| self.phrases.contains(&mark(it)))
            || text.trim().lines().nth(1).is_some() && text.lines().any(is_copied_line)
    }

    /// A front end's own requests begin a chat, just after the answer. There, a quoted line counts too.
    pub fn are_in_request(&self, text: &str, begins_chat: bool) -> bool {
        let quotes_a_line = || {
            let text = text.replace("\\n", "\n");
            let mut parts = text.split(['\n', ':', '"', '“', '”', '`', '<', '>']).skip(1);
            parts.any(|it| self.latest_lines.contains(&mark(&words(it))))
        };
        self.are_in(text) || begins_chat && quotes_a_line()
    }
}

/// Whether it has both sides of a chat under their roles. This needs no memory of the answers.
fn is_transcript(text: &str) -> bool {
    let text = text.replace("\\n", "\n").to_lowercase();
    let has_turn_of = |roles: &[&str]| {
        let is_role =
            |label: &str| roles.contains(&label.trim_matches(|c: char| !c.is_alphanumeric()));
        let is_labelled =
            |line: &str| line.split_once(':').is_some_and(|(label, _)| is_role(label));
        let is_tagged = |role: &&str| {
            text.contains(&format!("<{role}>")) || text.contains(&format!("[{role}]"))
        };
        let is_json_role = |pair: &[String]| pair[0] == "role" && is_role(&pair[1]);
        text.lines().any(is_labelled)
            || roles.iter().any(is_tagged)
            || words(&text).windows(2).any(is_json_role) && text.contains("\"role")
    };
    has_turn_of(&["user", "human"]) && has_turn_of(&["assistant", "ai", "bot", "response"])
}
