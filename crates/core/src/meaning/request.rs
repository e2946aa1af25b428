//! Whether a script's term is one of the request's.

use super::codes;
use super::fold::{letters, plain, words};

/// The words of a request that are looked up in the code lists.
const MAX_WORDS: usize = 2000;

pub(super) struct Request<'t> {
    /// As they are written.
    written: Vec<&'t str>,
    words: Vec<String>,
    letters: String,
    plain: String,
}

/// Whether two words are forms of one, as `cancelled` and `cancellations` are.
pub(super) fn share_a_stem(one: &str, other: &str) -> bool {
    let shared = one.chars().zip(other.chars()).take_while(|(a, b)| a == b).count();
    let shorter = one.chars().count().min(other.chars().count());
    let is_plural = |long: &str, short: &str| long.strip_suffix('s') == Some(short);
    let is_a_word = one.starts_with(char::is_alphabetic);
    one == other
        || is_a_word && shorter >= 3 && (is_plural(one, other) || is_plural(other, one))
        || is_a_word && shared >= 4 && shared + 3 > shorter
}

impl<'t> Request<'t> {
    pub fn new(text: &'t str) -> Self {
        let written = text.split(|it: char| !it.is_alphanumeric()).filter(|it| !it.is_empty());
        Self {
            written: written.take(MAX_WORDS).collect(),
            words: words(text),
            letters: letters(text),
            plain: plain(text),
        }
    }

    pub fn has(&self, term: &str) -> bool {
        let bare = letters(term);
        // `a` and `in` are words of any request, and codes only in capitals.
        if bare.len() <= 2 && bare.chars().all(|it| it.is_ascii_alphabetic()) {
            let is_code = |word: &&str| **word == bare.to_uppercase();
            return self.written.iter().skip(1).any(is_code) || self.names_the_same(term);
        }
        let has_word = |word: &String| self.words.iter().any(|own| share_a_stem(own, word));
        // Some scripts leave no space between words.
        let is_spelt = (bare.len() >= 6 || !bare.is_ascii()) && self.letters.contains(&bare);
        is_spelt || words(term).iter().all(has_word) || self.names_the_same(term)
    }

    /// Whether it says `credit card` where the script tries `credit` and `card`.
    pub fn has_side_by_side(&self, one: &str, other: &str) -> bool {
        let (one, other) = (plain(one), plain(other));
        self.plain.contains(&format!("{one} {other}"))
            || self.plain.contains(&format!("{other} {one}"))
    }

    /// Whether it says `Germany` where the script says `DE`.
    fn names_the_same(&self, term: &str) -> bool {
        let phrases = (1..=3).flat_map(|length| self.written.windows(length));
        // `no` and `may` are seldom meant as a list has them.
        let mut names = phrases.filter(|phrase| phrase[0].starts_with(char::is_uppercase));
        names.any(|phrase| codes::is_one_of(term, &codes::named_by(&phrase.join(" "))))
    }
}
