//! Text as the index has it, and a query as FTS5 takes it.

use unicode_normalization::UnicodeNormalization;

const MAX_WORDS: usize = 64;
/// A shorter word is in too many others by chance. One of just this length counts at a word's start or end.
const SHORTEST_PART: usize = 3;
/// A word of so many letters is also found without an ending, which the English stemmer may not know.
const LONG_WORD: usize = 9;
const ENDINGS: [&str; 5] = ["en", "er", "es", "e", "s"];

/// Chinese and Japanese have no spaces, so each character counts as a word.
pub(super) fn stands_alone(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}')
}

/// Words in lower case with a space on each side, whatever their ligatures, soft hyphens and `ß`.
pub(super) fn folded(text: &str) -> String {
    let mut words = String::from(" ");
    for c in text.nfkc().flat_map(char::to_lowercase) {
        match c {
            'ß' => words += "ss",
            '\u{ad}' => {}
            _ if stands_alone(c) => words.extend([' ', c, ' ']),
            _ if c.is_alphanumeric() || unicode_normalization::char::is_combining_mark(c) => {
                words.push(c)
            }
            _ if words.ends_with(' ') => {}
            _ => words.push(' '),
        }
    }
    words + " "
}

/// Each word is quoted, so nothing in a query is FTS5's syntax.
fn any_of(phrases: impl Iterator<Item = String>) -> String {
    let quoted = phrases.map(|phrase| format!("\"{phrase}\""));
    Vec::from_iter(quoted.chain(["\"\"".into()])).join(" OR ")
}

fn words_of(query: &str) -> impl Iterator<Item = String> {
    query.split_whitespace().take(MAX_WORDS).map(|word| folded(word).trim().to_owned())
}

/// For the index of whole words.
pub(super) fn whole(query: &str) -> String {
    // A sentence with no spaces is found by each two characters of it.
    let pairs = |word: &str| {
        let parts: Vec<&str> = word.split_whitespace().take(MAX_WORDS).collect();
        let is_sentence = parts.len() > 2 && word.contains(stands_alone);
        Vec::from_iter(parts.windows(2).filter(|_| is_sentence).map(|pair| pair.join(" ")))
    };
    any_of(words_of(query).flat_map(|word| pairs(&word).into_iter().chain([word])))
}

/// For the index of trigrams, which finds `Kosten` in `Reisekostenabrechnung`.
pub(super) fn parts(query: &str) -> String {
    let phrases = |word: String| match word.chars().count() {
        // No compound has 2024 in it by meaning.
        _ if word.contains(stands_alone) || !word.contains(char::is_alphabetic) => Vec::new(),
        ..SHORTEST_PART => Vec::new(),
        SHORTEST_PART => vec![format!(" {word}"), format!("{word} ")],
        LONG_WORD.. => {
            vec![ENDINGS.iter().find_map(|it| word.strip_suffix(it)).unwrap_or(&word).into()]
        }
        _ => vec![word],
    };
    any_of(words_of(query).flat_map(phrases))
}
