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

type Letters = Vec<(char, Range<usize>)>;

/// The times that a text may have been escaped: once for a string, and once more for a pattern in it.
const MAX_ESCAPES: usize = 2;

/// Each letter with its place, after `escapes` rounds of taking backslashes off.
fn letters_of(source: &str, escapes: usize) -> Letters {
    let letters = source.char_indices().map(|(at, letter)| (letter, at..at + letter.len_utf8()));
    (0..escapes).fold(letters.collect(), |letters, _| unescape(&letters))
}

fn unescape(mut rest: &[(char, Range<usize>)]) -> Letters {
    let mut letters = Vec::new();
    while let [(first, span), later @ ..] = rest {
        let coded = || {
            let code: String = later.get(1..5)?.iter().map(|(digit, _)| digit).collect();
            char::from_u32(u32::from_str_radix(&code, 16).ok()?)
        };
        let (letter, length) = match later.first().filter(|_| *first == '\\') {
            None => (*first, 1),
            Some(('u', _)) => coded().map_or(('u', 2), |letter| (letter, 6)),
            Some(('n', _)) => ('\n', 2),
            Some(('r' | 't' | 's' | 'b', _)) => (' ', 2),
            Some((other, _)) => (*other, 2),
        };
        letters.push((letter, span.start..rest[length - 1].1.end));
        rest = &rest[length..];
    }
    letters
}

impl Searchable {
    fn new(source: &str, escapes: usize) -> Self {
        let mut own = Self { text: String::new(), origins: Vec::new() };
        for (letter, span) in letters_of(source, escapes) {
            let letters = if letter.is_whitespace() || matches!(letter, '_' | '.' | '-') {
                " ".into()
            } else {
                plain(&letter.to_string())
            };
            if letters.is_empty() || letters == " " && own.text.ends_with(' ') {
                // An accent belongs to the letter before it.
                own.origins.last_mut().into_iter().for_each(|last| last.end = span.end);
            } else {
                own.text += &letters;
                own.origins.resize(own.text.len(), span);
            }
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

/// A hidden text where it stands.
pub(super) struct Found {
    pub span: Range<usize>,
    /// The index of the key that starts there.
    pub key: usize,
    escapes: usize,
}

impl Found {
    /// The text that it stands for, if `source` is code.
    pub fn unescaped(&self, source: &str) -> String {
        letters_of(&source[self.span.clone()], self.escapes).into_iter().map(|(it, _)| it).collect()
    }
}

/// What all spellings of a text share.
pub(super) fn key(text: &str) -> String {
    Searchable::new(text, 0).text.trim().to_owned()
}

/// Where `keys` are in `source`, in order. Those that overlap are one.
pub(super) fn find(keys: &AhoCorasick, source: &str) -> Vec<Found> {
    let mut all = Vec::new();
    for escapes in 0..=if source.contains('\\') { MAX_ESCAPES } else { 0 } {
        let searchable = Searchable::new(source, escapes);
        let matches = keys.find_overlapping_iter(&searchable.text);
        all.extend(matches.filter(|it| searchable.stands_apart(it.range())).map(|it| Found {
            span: searchable.origins[it.start()].start..searchable.origins[it.end() - 1].end,
            key: it.pattern().as_usize(),
            escapes,
        }));
    }
    all.sort_by_key(|it| (it.span.start, std::cmp::Reverse(it.span.end)));
    all.dedup_by(|later, earlier| {
        let overlaps = later.span.start < earlier.span.end;
        if overlaps {
            earlier.span.end = earlier.span.end.max(later.span.end);
        }
        overlaps
    });
    all
}
