//! Whether a text reads like the name of a column, a sheet or a table, or like data.

use std::collections::HashSet;
use std::sync::LazyLock;

use fake::locales::{DE_DE, Data as Locale, EN, FR_FR, IT_IT, NL_NL, PT_BR, TR_TR};
use heck::ToSnakeCase;
use standin_core::meaning::plain;

use super::words::is_common;

/// A survey's questions are the longest names that are real.
const MAX_NAME: usize = 500;
const MAX_LABEL_WORDS: usize = 6;
const MAX_TABLE_WORDS: usize = 10;

static LABELS: LazyLock<HashSet<String>> =
    LazyLock::new(|| include_str!("labels.txt").split_whitespace().map(plain).collect());

static GIVEN_NAMES: LazyLock<HashSet<String>> = LazyLock::new(|| {
    let lists = [
        EN::NAME_FIRST_NAME,
        DE_DE::NAME_FIRST_NAME,
        FR_FR::NAME_FIRST_NAME,
        IT_IT::NAME_FIRST_NAME,
        NL_NL::NAME_FIRST_NAME,
        PT_BR::NAME_FIRST_NAME,
        TR_TR::NAME_FIRST_NAME,
    ];
    let more = include_str!("given_names.txt").split_whitespace();
    let mut names: HashSet<String> =
        lists.into_iter().flatten().copied().chain(more).map(plain).collect();
    names.retain(|name| !SELDOM_PEOPLE.split(' ').any(|it| it == name));
    names
});

/// Given names that in a header are far more often a word, a place or a brand.
const SELDOM_PEOPLE: &str = "abbey alma alpha america arch art asia august autumn baby bell \
    berry blaze brain brown buck can carolina chance charity china clay constant coral crystal \
    dakota dallas december delta diamond dock easter else era ford forest foster gene general \
    genesis golden grant green gust harmony haven hope india israel judge junior justice kenya \
    king lane line loan loyal madison major marine martial mercedes miles miracle nevada nine \
    noble nova ocean octave oral orange paris pearl pink price prince prosper raven river roman \
    royal rusty santa sierra sister sky sole spring sterling stone summer sunny sydney toy trace \
    unique urban van velvet virginia wellington winter";

/// Chinese, Japanese, Korean and Thai join the words of a label without spaces.
fn is_unspaced(letter: char) -> bool {
    matches!(letter, '\u{e00}'..='\u{e7f}' | '\u{3040}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}')
}

/// Whether it is a word that people name columns with, or a compound that has one at an end.
fn is_label_word(word: &str) -> bool {
    let folded = plain(word);
    let (shortest_start, shortest_end) = if word.contains(is_unspaced) { (2, 1) } else { (6, 4) };
    let is_known = |part: &str, shortest| part.chars().count() >= shortest && LABELS.contains(part);
    let mut splits = folded.char_indices().skip(1).take(40).map(|(at, _)| folded.split_at(at));
    let stems = [
        Some(&*folded),
        folded.strip_suffix('s'),
        folded.strip_suffix("es"),
        folded.strip_prefix("ال"),
    ];
    is_common(word)
        || stems.into_iter().flatten().any(|stem| LABELS.contains(stem))
        || splits.any(|(start, end)| is_known(start, shortest_start) || is_known(end, shortest_end))
}

fn words(text: &str) -> Vec<String> {
    let is_break = |c: char| {
        c.is_whitespace() || c.is_ascii() && !c.is_ascii_alphabetic() || "（）／・".contains(c)
    };
    let parts = text.split(is_break).filter(|it| !it.is_empty());
    let split = |part: &str| match part.is_ascii() {
        true => part.to_snake_case().split('_').map(str::to_owned).collect(),
        false => vec![part.to_owned()],
    };
    parts.flat_map(split).collect()
}

/// How many of its words people name columns with, and how many are others. A sentence has none of the first.
fn count_words(text: &str) -> (usize, usize) {
    let is_sentence = text.len() > 120 || text.split_whitespace().count() > MAX_LABEL_WORDS;
    if is_sentence {
        return (0, 1);
    }
    let mut all = words(text);
    // Beside longer words, such as `de` and `of` count for neither side.
    let is_slight = |word: &String| word.len() <= 2 && word != "id";
    if !all.iter().all(is_slight) {
        all.retain(|word| !is_slight(word));
    }
    let known = all.iter().filter(|it| is_label_word(it)).count();
    (known, all.len() - known)
}

/// Whether at least half of it is words that people name columns with, in any of some 30 languages.
pub(super) fn is_familiar(text: &str) -> bool {
    let (known, others) = count_words(text);
    known > 0 && known >= others
}

/// Whether all of it is.
pub(super) fn is_wholly_familiar(text: &str) -> bool {
    matches!(count_words(text), (1.., 0))
}

fn is_capitalised(word: &str) -> bool {
    word.starts_with(char::is_uppercase) && !word.contains(char::is_numeric)
}

fn is_given_name(word: &str) -> bool {
    word.chars().count() > 2 && GIVEN_NAMES.contains(&plain(word)) && !is_label_word(word)
}

/// Whether one of its few words is a given name.
pub(super) fn has_given_name(text: &str) -> bool {
    let words: Vec<&str> =
        text.split([' ', ',', '.']).filter(|it| !it.is_empty()).take(5).collect();
    words.len() < 5 && words.into_iter().any(is_given_name)
}

/// Whether it has a given name and a surname, side by side.
pub(super) fn mentions_a_person(text: &str) -> bool {
    let words: Vec<&str> =
        text.split(|c: char| !c.is_alphabetic()).filter(|it| !it.is_empty()).collect();
    words.windows(2).any(|pair| {
        pair.iter().all(|it| is_capitalised(it))
            && is_given_name(pair[0])
            && pair[1].chars().count() > 2
            && !is_label_word(pair[1])
    })
}

/// Whether it has an e-mail address, or a number that is too long to be a count and is no date.
fn holds_an_identifier(text: &str) -> bool {
    let is_address = |word: &str| {
        word.split_once('@').is_some_and(|(user, host)| {
            !user.is_empty() && host.trim_end_matches('.').contains('.')
        })
    };
    let is_year = |group: &str| group.len() >= 4 && matches!(&group[..2], "19" | "20");
    let is_dated = |group: &&str| match group.len() {
        4 => is_year(group),
        6 | 8 => is_year(group) || is_year(&group[group.len() - 4..]),
        12 | 14 | 17 => is_year(group) && &group[4..6] <= "12" && &group[6..8] <= "31",
        _ => false,
    };
    let is_long = |run: &str| {
        let groups: Vec<&str> =
            run.split(|c: char| !c.is_ascii_digit()).filter(|it| !it.is_empty()).collect();
        // The short groups beside a date are its day and its time, and a count.
        let has_date = groups.iter().any(is_dated);
        let loose =
            groups.iter().filter(|it| !is_dated(it) && it.len() > if has_date { 6 } else { 2 });
        loose.map(|it| it.len()).sum::<usize>() >= 7
    };
    text.split_whitespace().any(is_address) || text.split(char::is_alphabetic).any(is_long)
}

/// Why a text is no name, wherever it stands.
pub(super) fn why_no_name(text: &str) -> Option<&'static str> {
    // A survey may ask about anyone, and a long label in capitals may have a given name by chance.
    let is_vouched_for =
        || text.ends_with('?') || text.split_whitespace().count() > 3 && is_familiar(text);
    if text.chars().count() > MAX_NAME {
        Some("is too long for a name")
    } else if holds_an_identifier(text) {
        Some("has an address or a long number in it")
    } else if mentions_a_person(text) && !is_vouched_for() {
        Some("has a person's name in it")
    } else {
        None
    }
}

/// Whether it is too long for a label, and no question.
pub(super) fn is_sentence(text: &str) -> bool {
    text.split_whitespace().count() > MAX_LABEL_WORDS && !text.contains('?')
}

/// Whether the names that a file declares may be the cells of a record.
#[cfg(any(feature = "parquet", feature = "sqlite"))]
pub(super) fn may_be_a_record(names: &[&str]) -> bool {
    // Counts and years are the names in a pivot table.
    let is_cell =
        |name: &&str| why_no_name(name).is_some() || name.len() > 4 && super::text::is_value(name);
    let (cells, others): (Vec<&str>, Vec<&str>) = names.iter().copied().partition(is_cell);
    !cells.is_empty() && others.iter().filter(|it| is_familiar(it)).count() * 2 <= others.len()
}

/// Whether it is a question, or a few words that name no person.
pub(super) fn reads_like_a_label(text: &str) -> bool {
    let is_short = text.split_whitespace().count() <= MAX_LABEL_WORDS && !text.contains(['!', ';']);
    why_no_name(text).is_none() && !mentions_a_person(text) && (is_short || text.ends_with('?'))
}

/// The same, and with no word that may be a proper name. This is asked of a text with nothing around it to vouch for it.
pub(super) fn is_label_by_itself(text: &str) -> bool {
    let is_proper = |word: &str| is_capitalised(word) && !is_wholly_familiar(word);
    let is_about_someone = text.split_once(' ').is_some_and(|(first, _)| is_given_name(first));
    let is_plain =
        is_familiar(text) || !is_about_someone && !text.split_whitespace().skip(1).any(is_proper);
    reads_like_a_label(text) && (is_plain || text.ends_with('?'))
}

/// Why the name of a file or a sheet is not made the name of a method.
pub(super) fn why_no_table_name(text: &str) -> Option<&'static str> {
    let count = text.split([' ', '_', '-']).filter(|it| it.contains(char::is_alphabetic)).count();
    let doubt = match count > MAX_TABLE_WORDS {
        true => Some("reads like a sentence"),
        false => mentions_a_person(text).then_some("has a person's name in it"),
    };
    why_no_name(text).or(doubt)
}

/// What can be kept of such a name, so that `payroll 8837261` still fits a rule for `payroll*`.
pub(super) fn harmless_part(text: &str) -> String {
    let is_only_numbered = !text.contains('@')
        && why_no_table_name(&text.replace(|c: char| c.is_ascii_digit(), "")).is_none();
    let is_kept = |word: &&str| match is_only_numbered {
        // Capitals alone may be part of an account's number.
        true if word.contains(char::is_lowercase) => !word.contains(char::is_numeric),
        _ => is_wholly_familiar(word) && word.chars().all(char::is_alphabetic),
    };
    let parts = text.split([' ', '_', '-']).filter(|it| !it.contains('@'));
    let words = parts.flat_map(|it| it.split(|c: char| !c.is_alphanumeric()));
    let kept: Vec<&str> = words.filter(is_kept).take(3).collect();
    if kept.is_empty() { "table".into() } else { kept.join(" ") }
}
