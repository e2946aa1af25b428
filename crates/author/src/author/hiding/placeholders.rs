//! The placeholders of one request: real text out, and real text back in.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use indexmap::{IndexMap, IndexSet};
use regex::{Captures, Regex};
use serde_json::Value;

use super::{Kind, search};
use crate::script::Literal;
use crate::{Error, ErrorKind, Result};

/// Texts that one request and its conversation can hide.
const MAX_TEXTS: usize = 10_000;

/// A whole placeholder, in any case, and with its domain escaped as in a pattern.
static WHOLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?i-u)hidden_([0-9]{1,6})_(?:text|phone|card|iban|ssn|email\\*@hidden\\*\.example)",
    )
    .expect("it is tested")
});
/// What is left of one that was cut or tidied.
static BROKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i-u)hidden_[0-9]|hidden[ _.-]*[0-9]+[ _.-]*(?:text|phone|card|iban|ssn|email)|hidden\\*\.example").expect("it is tested")
});
static COMMENT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"//[^\n]*|/\*(?s:.*?)\*/").expect("it is tested"));

#[derive(Clone, Default)]
pub struct Placeholders {
    /// What is hidden wherever it stands, by its key.
    kinds: IndexMap<String, Kind>,
    finder: Option<AhoCorasick>,
    /// The spellings that have been replaced. The first is number 1.
    replaced: IndexMap<String, Kind>,
}

/// A stretch of a script.
enum Part<'l> {
    Literal(&'l Literal),
    Comment,
    Code,
}

fn parts<'l>(code: &str, literals: &'l [Literal]) -> Vec<(Range<usize>, Part<'l>)> {
    let mut parts = Vec::new();
    let mut start = 0;
    for literal in literals.iter().map(Some).chain([None]) {
        let end = literal.map_or(code.len(), |it| it.span.start).max(start);
        let gap = start;
        for comment in COMMENT.find_iter(&code[gap..end]) {
            parts.push((start..gap + comment.start(), Part::Code));
            start = gap + comment.end();
            parts.push((gap + comment.start()..start, Part::Comment));
        }
        parts.push((start..end, Part::Code));
        start = literal.map_or(end, |it| it.span.end).max(end);
        parts.extend(literal.map(|it| (end..start, Part::Literal(it))));
    }
    parts
}

impl Placeholders {
    pub(super) fn add(&mut self, found: Vec<(String, Kind)>) -> Result<()> {
        for (text, kind) in found {
            self.kinds.entry(search::key(&text)).or_insert(kind);
        }
        self.kinds.shift_remove("");
        let finder = (1..=MAX_TEXTS)
            .contains(&self.kinds.len())
            .then(|| AhoCorasick::new(self.kinds.keys()));
        self.finder = finder.and_then(Result::ok);
        if self.finder.is_none() && !self.kinds.is_empty() {
            let message = "the request has over 10,000 texts to hide, so nothing was sent; give such a list as data or as the script's input";
            return Err(Error::new(ErrorKind::Config, message));
        }
        Ok(())
    }

    /// Whether any text has been replaced.
    pub fn are_used(&self) -> bool {
        !self.replaced.is_empty()
    }

    fn find(&self, text: &str) -> Vec<search::Found> {
        self.finder.iter().flat_map(|finder| search::find(finder, text)).collect()
    }

    /// The hidden texts that `text` has.
    pub fn texts_in(&self, text: &str) -> Vec<String> {
        let texts: IndexSet<&str> = self.find(text).into_iter().map(|it| &text[it.span]).collect();
        texts.into_iter().map(str::to_owned).collect()
    }

    fn name(index: usize, kind: Kind) -> String {
        let domain = if kind == Kind::Email { "@hidden.example" } else { "" };
        format!("Hidden_{}_{kind:?}{domain}", index + 1)
    }

    /// `is_escaped` in code and JSON, where the text may also have been put into one case.
    fn placeholder(&mut self, spelling: String, key: usize, is_escaped: bool) -> String {
        if is_escaped && !self.replaced.contains_key(&spelling) {
            for (index, (known, kind)) in self.replaced.iter().enumerate() {
                if known.to_lowercase() == spelling {
                    return Self::name(index, *kind).to_lowercase();
                } else if known.to_uppercase() == spelling {
                    return Self::name(index, *kind).to_uppercase();
                }
            }
        }
        let entry = self.replaced.entry(spelling);
        let index = entry.index();
        Self::name(index, *entry.or_insert(self.kinds[key]))
    }

    fn hide(&mut self, text: &str, is_escaped: bool) -> String {
        self.replace(text, self.find(text), is_escaped)
    }

    fn replace(&mut self, text: &str, all: Vec<search::Found>, is_escaped: bool) -> String {
        let mut hidden = String::new();
        let mut done = 0;
        for found in all {
            hidden += &text[done..found.span.start];
            done = found.span.end;
            let spelling =
                if is_escaped { found.unescaped(text) } else { text[found.span].to_owned() };
            hidden += &self.placeholder(spelling, found.key, is_escaped);
        }
        hidden + &text[done..]
    }

    pub fn hide_in_words(&mut self, text: &str) -> String {
        self.hide(text, false)
    }

    pub fn hide_in_value(&mut self, value: &Value) -> Value {
        let text = self.hide(&value.to_string(), true);
        // A number that is hidden leaves no JSON.
        serde_json::from_str(&text).unwrap_or(text.into())
    }

    /// Names stay, or `Math.max` would give away a hidden Max. Code that does not parse has no `literals`.
    pub fn hide_in_code(&mut self, code: &str, literals: Option<&[Literal]>) -> String {
        let Some(literals) = literals else { return self.hide(code, true) };
        let hide = |(span, part): (Range<usize>, Part)| match part {
            Part::Code => {
                let text = &code[span];
                let mut numbers = self.find(text);
                numbers
                    .retain(|it| text[it.span.clone()].bytes().all(|byte| byte.is_ascii_digit()));
                self.replace(text, numbers, true)
            }
            _ => self.hide(&code[span], true),
        };
        parts(code, literals).into_iter().map(hide).collect()
    }

    /// In the case that the model gave the placeholder.
    fn real(&self, found: &Captures) -> Option<String> {
        let index = found[1].parse::<usize>().ok()?.checked_sub(1)?;
        let (text, _) = self.replaced.get_index(index)?;
        Some(match &found[0][..2] {
            "hi" => text.to_lowercase(),
            "HI" => text.to_uppercase(),
            _ => text.clone(),
        })
    }

    /// The same in a literal. After a backslash, the text's first letter would become an escape.
    fn real_in_literal(&self, text: &str, found: &Captures) -> Option<String> {
        let before = &text[..found.get(0)?.start()];
        let backslashes = before.len() - before.trim_end_matches('\\').len();
        self.real(found).filter(|_| backslashes.is_multiple_of(2))
    }

    fn restore(&self, text: &str, real: impl Fn(&Captures) -> Option<String>) -> String {
        if !self.are_used() {
            return text.into();
        }
        WHOLE
            .replace_all(text, |found: &Captures| real(found).unwrap_or(found[0].to_owned()))
            .into_owned()
    }

    pub fn restore_in_words(&self, text: &str) -> String {
        self.restore(text, |found| self.real(found))
    }

    /// Whether any of the texts would mean something else in a regular expression. A dot only matches more.
    pub fn has_pattern_signs(&self) -> bool {
        self.replaced.keys().any(|text| text.contains(|it| r"\^$*+?()[]{}|".contains(it)))
    }

    /// Comments keep their placeholders, since no escape would keep a text from ending one.
    pub fn restore_in_code(&self, code: &str, literals: &[Literal]) -> String {
        let restore = |(span, part): (Range<usize>, Part)| match part {
            Part::Literal(literal) => {
                let text = &code[span];
                self.restore(text, |found| {
                    Some(literal.escaped(&self.real_in_literal(text, found)?))
                })
            }
            _ => code[span].to_owned(),
        };
        parts(code, literals).into_iter().map(restore).collect()
    }

    /// Where the code has a placeholder that no real text could take the place of.
    pub fn misused(&self, code: &str, literals: &[Literal]) -> Option<usize> {
        if !self.are_used() {
            return None;
        }
        parts(code, literals).into_iter().find_map(|(span, part)| {
            let text = &code[span.clone()];
            let at = match part {
                Part::Literal(_) => {
                    let blank = |found: &Captures| {
                        self.real_in_literal(text, found).map(|_| "#".repeat(found[0].len()))
                    };
                    BROKEN.find(&self.restore(text, blank))?.start()
                }
                Part::Code => WHOLE.find(text)?.start(),
                Part::Comment => return None,
            };
            Some(span.start + at)
        })
    }
}
