//! Finds hidden texts again, whatever their case, accents, spacing and escapes.

use std::ops::Range;

use aho_corasick::AhoCorasick;

use crate::meaning::plain;

/// From this many letters, a text is also found inside a longer word, as a name with an ending is.
const LONG: usize = 5;

/// Text as it is searched, with where each of its bytes came from.
struct Searchable {
    text: String,
    origins: Vec<Range<usize>>,
}

/// The letter that `text` starts with, and its length there. None for a backslash that escapes another.
fn first_letter(text: &str) -> (Option<char>, usize) {
    let Some(escaped) = text.strip_prefix('\\') else {
        let letter = text.chars().next();
        return (letter, letter.map_or(1, char::len_utf8));
    };
    let code = escaped.strip_prefix('u').and_then(|it| u32::from_str_radix(it.get(..4)?, 16).ok());
    match code.and_then(char::from_u32) {
        Some(letter) => (Some(letter), 6),
        None if escaped.starts_with(['n', 'r', 't', 's', 'b']) => (Some(' '), 2),
        None => (None, 1),
    }
}

impl Searchable {
    fn new(source: &str) -> Self {
        let mut own = Self { text: String::new(), origins: Vec::new() };
        let (mut start, mut at) = (0, 0);
        while at < source.len() {
            let (letter, length) = first_letter(&source[at..]);
            at += length;
            let Some(letter) = letter else { continue };
            let letters =
                if letter.is_whitespace() { " ".into() } else { plain(&letter.to_string()) };
            if letters.is_empty() || letters == " " && own.text.ends_with(' ') {
                // An accent belongs to the letter before it.
                own.origins.last_mut().into_iter().for_each(|last| last.end = at);
            } else {
                own.text += &letters;
                own.origins.resize(own.text.len(), start..at);
            }
            start = at;
        }
        own
    }

    /// Whether it stands by itself, and is no part of a longer number or, if it is short, of another word.
    fn stands_apart(&self, span: Range<usize>) -> bool {
        let found = &self.text[span.clone()];
        let is_short = found.chars().count() < LONG;
        let is_spaced = |it: char| it.is_alphabetic() && it < '\u{900}';
        let joins = |inner: Option<char>, outer: Option<char>| {
            inner.zip(outer).is_some_and(|(inner, outer)| {
                inner.is_ascii_digit() && outer.is_ascii_digit()
                    || is_short && is_spaced(inner) && is_spaced(outer)
            })
        };
        !joins(found.chars().next(), self.text[..span.start].chars().next_back())
            && !joins(found.chars().next_back(), self.text[span.end..].chars().next())
    }
}

/// Without its backslashes.
pub(super) fn unescaped(mut text: &str) -> String {
    let mut letters = String::new();
    while !text.is_empty() {
        let (letter, length) = first_letter(text);
        letters.extend(letter.map(|it| if it.is_whitespace() { ' ' } else { it }));
        text = &text[length..];
    }
    letters
}

/// What all spellings of a text share.
pub(super) fn key(text: &str) -> String {
    Searchable::new(text).text.trim().to_owned()
}

/// Where `keys` are in `source`, in order, each with the key that starts there. Those that overlap are one.
pub(super) fn spans(keys: &AhoCorasick, source: &str) -> Vec<(Range<usize>, usize)> {
    let searchable = Searchable::new(source);
    let mut found: Vec<_> = keys
        .find_overlapping_iter(&searchable.text)
        .filter(|it| searchable.stands_apart(it.range()))
        .map(|it| {
            let span = searchable.origins[it.start()].start..searchable.origins[it.end() - 1].end;
            (span, it.pattern().as_usize())
        })
        .collect();
    found.sort_by_key(|(span, _)| (span.start, std::cmp::Reverse(span.end)));
    found.dedup_by(|(later, _), (earlier, _)| {
        let overlaps = later.start < earlier.end;
        if overlaps {
            earlier.end = earlier.end.max(later.end);
        }
        overlaps
    });
    found
}
