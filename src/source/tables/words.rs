//! The words that people name fields and columns with.

use std::collections::HashSet;
use std::sync::LazyLock;

use heck::ToSnakeCase;

static WORDS: LazyLock<HashSet<&str>> =
    LazyLock::new(|| include_str!("words.txt").split_whitespace().collect());

pub(super) fn is_common(key: &str) -> bool {
    let known = |word: &str| {
        let word = word.trim_end_matches(|c: char| c.is_ascii_digit());
        let forms = [word.strip_suffix('s'), word.strip_suffix("es"), Some(word)];
        forms.into_iter().flatten().any(|form| WORDS.contains(form))
            || word.strip_suffix("ies").is_some_and(|stem| WORDS.contains(&*format!("{stem}y")))
    };
    let snake = key.to_snake_case();
    let words: Vec<&str> = snake.split('_').collect();
    // "Ada Price" is a person, and `unit_price` is not.
    let enough = if key.contains(' ') { words.len() } else { words.len().div_ceil(2) };
    key.bytes().filter(u8::is_ascii_digit).count() < 2
        && words.iter().filter(|word| known(word)).count() >= enough
}
