//! The placeholders of one request: real text out, and real text back in.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use indexmap::IndexMap;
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

    /// The hidden texts that `text` has.
    pub fn texts_in(&self, text: &str) -> Vec<String> {
        let spans = self.finder.iter().flat_map(|finder| search::spans(finder, text));
        let texts: indexmap::IndexSet<String> =
            spans.map(|(span, _)| text[span].to_owned()).collect();
        texts.into_iter().collect()
    }

    fn name(index: usize, kind: Kind) -> String {
        let domain = if kind == Kind::Email { "@hidden.example" } else { "" };
        format!("Hidden_{}_{kind:?}{domain}", index + 1)
    }

    /// `is_escaped` in code and JSON, where the text may also have been put into one case.
    fn placeholder(&mut self, written: &str, key: usize, is_escaped: bool) -> String {
        let spelling = if is_escaped { search::unescaped(written) } else { written.to_owned() };
        if is_escaped && !self.replaced.contains_key(&spelling) {
            for (index, (known, kind)) in self.replaced.iter().enumerate() {
                let known = search::unescaped(known);
                if known == spelling {
                    return Self::name(index, *kind);
                } else if known.to_lowercase() == spelling {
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
        let Some(finder) = &self.finder else { return text.into() };
        let mut hidden = String::new();
        let mut done = 0;
        for (span, key) in search::spans(finder, text) {
            hidden += &text[done..span.start];
            done = span.end;
            hidden += &self.placeholder(&text[span], key, is_escaped);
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

    /// Names and numbers stay, or `Math.max` would give away a hidden Max. Code that does not parse has no `literals`.
    pub fn hide_in_code(&mut self, code: &str, literals: Option<&[Literal]>) -> String {
        let Some(literals) = literals else { return self.hide(code, true) };
        let hide = |(span, part): (Range<usize>, Part)| match part {
            Part::Code => code[span].to_owned(),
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

    fn restore(&self, text: &str, escaped: impl Fn(&str) -> String) -> String {
        if !self.are_used() {
            return text.into();
        }
        let restored =
            |found: &Captures| self.real(found).map_or(found[0].to_owned(), |real| escaped(&real));
        WHOLE.replace_all(text, restored).into_owned()
    }

    pub fn restore_in_words(&self, text: &str) -> String {
        self.restore(text, str::to_owned)
    }

    /// Comments keep their placeholders, since no escape would keep a text from ending one.
    pub fn restore_in_code(&self, code: &str, literals: &[Literal]) -> String {
        let restore = |(span, part): (Range<usize>, Part)| match part {
            Part::Literal(literal) => self.restore(&code[span], |real| literal.escaped(real)),
            _ => code[span].to_owned(),
        };
        parts(code, literals).into_iter().map(restore).collect()
    }

    /// Where the code has a placeholder that no real text could take the place of.
    pub fn misused(&self, code: &str, literals: &[Literal]) -> Option<usize> {
        if !self.are_used() {
            return None;
        }
        let blanked = |found: &Captures| {
            self.real(found).map_or(found[0].to_owned(), |_| "#".repeat(found[0].len()))
        };
        parts(code, literals).into_iter().find_map(|(span, part)| {
            let text = &code[span.clone()];
            let at = match part {
                Part::Literal(_) => BROKEN.find(&WHOLE.replace_all(text, blanked))?.start(),
                Part::Code => WHOLE.find(text)?.start(),
                Part::Comment => return None,
            };
            Some(span.start + at)
        })
    }
}
