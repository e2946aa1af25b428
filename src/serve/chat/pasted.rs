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
/// A line with fewer letters and digits, such as `5` or `yes`, is in too many honest messages.
const SHORTEST_LINE: usize = 4;
/// A front end asks for a title within so many seconds of the answer.
const JUST_NOW: i64 = 60;

/// Hashes of those parts of an answer that the model does not know.
#[derive(Serialize, Deserialize)]
pub(super) struct AnswerMarks {
    phrases: Vec<u64>,
    /// Those of several words. One word alone is too often what a person would type.
    lines: Vec<u64>,
    lone_words: Vec<u64>,
    time: i64,
}

#[derive(Default)]
pub(super) struct EarlierAnswers {
    phrases: HashSet<u64>,
    lines: HashSet<u64>,
    latest_lines: HashSet<u64>,
}

/// In lower case. A front end may have escaped the text as JSON.
fn words(text: &str) -> Vec<String> {
    let text = text.replace("\\n", "\n").to_lowercase();
    text.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty()).map(Into::into).collect()
}

fn mark(words: &[String]) -> u64 {
    let mut hasher = DefaultHasher::new();
    words.hash(&mut hasher);
    hasher.finish()
}

/// Clients trim and reflow an answer, so only its words count.
pub(super) fn mark_of(text: &str) -> u64 {
    mark(&words(text))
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
        let is_telling = |line: &Vec<String>| {
            line.concat().chars().count() >= SHORTEST_LINE || !line.concat().is_ascii()
        };
        let (lines, lone_words): (Vec<_>, Vec<_>) =
            answer.lines().map(words).filter(is_telling).partition(|line| line.len() > 1);
        Self {
            phrases: spread(words(answer).windows(PHRASE).filter_map(private).collect()),
            lines: spread(lines.iter().filter_map(|line| private(line)).collect()),
            lone_words: spread(lone_words.iter().filter_map(|line| private(line)).collect()),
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
            self.latest_lines.extend(answer.lines.iter().chain(&answer.lone_words));
        }
        self.phrases.extend(answer.phrases);
        self.lines.extend(answer.lines);
    }

    /// Whether a text has a phrase of an answer, a line of one among its own lines, or a line of
    /// the latest ones after a colon.
    pub fn are_in(&self, text: &str) -> bool {
        let text = text.replace("\\n", "\n");
        let is_among = |lines: &HashSet<u64>, part: &str| lines.contains(&mark_of(part));
        let is_introduced = |line: &str| {
            line.match_indices(':').take(8).any(|(at, _)| is_among(&self.latest_lines, &line[at..]))
        };
        words(&text).windows(PHRASE).any(|it| self.phrases.contains(&mark(it)))
            || text.trim().contains('\n') && text.lines().any(|line| is_among(&self.lines, line))
            || text.lines().any(is_introduced)
    }

    /// A front end's own requests begin a chat, just after the answer. There, a line in quotes or alone counts too.
    pub fn are_in_request(&self, text: &str, begins_chat: bool) -> bool {
        let quotes_a_line = || {
            let mut parts = text.split(['\n', ':', '"', '“', '”', '`', '<', '>']);
            parts.any(|it| self.latest_lines.contains(&mark_of(it)))
        };
        let is_one_question = !text.trim().contains('\n') && text.trim_end().ends_with('?');
        is_transcript(text)
            || self.are_in(text)
            || begins_chat && !is_one_question && quotes_a_line()
    }
}

/// Whether a block quote or a fence has a part of one of these answers, as when a person selects it and presses "Explain".
pub(super) fn quotes_a_selection<'a>(text: &str, answers: impl Iterator<Item = &'a str>) -> bool {
    let spaced = |text: &str| format!(" {} ", words(text).join(" "));
    let block_quotes = text.lines().filter(|line| line.trim_start().starts_with('>'));
    let fenced = text.split("```").skip(1).step_by(2).flat_map(str::lines);
    let is_telling = |quote: &String| quote.trim().chars().count() >= SHORTEST_LINE;
    let quotes: Vec<String> =
        block_quotes.chain(fenced).map(spaced).filter(is_telling).take(MAX_MARKS).collect();
    !quotes.is_empty()
        && answers.map(spaced).any(|answer| quotes.iter().any(|it| answer.contains(it)))
}

/// Whether it has both sides of a chat under their roles. This needs no memory of the answers.
fn is_transcript(text: &str) -> bool {
    let text = text.replace("\\n", "\n").to_lowercase();
    let packed: String = text.split_whitespace().collect::<String>().replace('\\', "");
    let has_turn_of = |role: &&str| {
        let is_label = |line: &str| {
            let (label, rest) = line.split_once(':').unwrap_or_default();
            // Before other text, "response" is as likely the name of a column.
            label.trim_matches(|c: char| !c.is_alphanumeric()) == *role
                && (*role != "response" || rest.trim().is_empty())
        };
        let markups = [format!("<{role}>"), format!("[{role}]"), format!(r#""role":"{role}""#)];
        text.lines().any(is_label) || markups.iter().any(|it| packed.contains(it))
    };
    ["user", "human"].iter().any(has_turn_of)
        && ["assistant", "ai", "bot", "response"].iter().any(has_turn_of)
}
