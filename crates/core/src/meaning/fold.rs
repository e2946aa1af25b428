//! Text without its case, accents and spacing.

use unicode_normalization::UnicodeNormalization;

/// Lower case with no accents.
pub fn plain(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let mut plain = String::with_capacity(text.len());
    for letter in text.nfkd().flat_map(char::to_lowercase) {
        match letter {
            // Marks outside this block make another letter, as in Japanese and Hindi.
            '\u{300}'..='\u{36f}' | '\u{ad}' | '\u{200b}' | '\u{feff}' => {}
            'ß' => plain.push_str("ss"),
            'æ' => plain.push_str("ae"),
            'œ' => plain.push_str("oe"),
            'ø' => plain.push('o'),
            'đ' => plain.push('d'),
            'ł' => plain.push('l'),
            'ı' => plain.push('i'),
            'ς' => plain.push('σ'),
            '‘' | '’' => plain.push('\''),
            '\u{2010}'..='\u{2015}' | '\u{2212}' => plain.push('-'),
            other => plain.push(other),
        }
    }
    plain
}

/// What two texts share if they differ only in case, accents and spacing.
///
/// `_` and `-` between words are spacing. Between digits nothing is, so `1-2` is not `12`.
pub fn fold(text: &str) -> String {
    let plain = plain(text);
    let mut folded = String::with_capacity(plain.len());
    let mut gap = String::new();
    let mut has_gap = false;
    for letter in plain.trim().chars() {
        if letter.is_whitespace() || matches!(letter, '_' | '-') {
            has_gap = true;
            gap.extend(Some(letter).filter(|it| !it.is_whitespace()));
            continue;
        }
        let before = folded.chars().next_back();
        if has_gap && before.is_some_and(char::is_numeric) && letter.is_numeric() {
            folded.push_str(if gap.is_empty() { " " } else { &gap });
        } else if !(before.is_some_and(char::is_alphanumeric) && letter.is_alphanumeric()) {
            folded.push_str(&gap);
        }
        gap.clear();
        has_gap = false;
        folded.push(letter);
    }
    folded + &gap
}

/// Only the letters and digits. Whatever tidying a script gives a cell, this much of it stays.
pub(super) fn letters(text: &str) -> String {
    let mut letters = plain(text);
    letters.retain(char::is_alphanumeric);
    letters
}

/// Each run of letters and digits, plain.
pub(super) fn words(text: &str) -> Vec<String> {
    let plain = plain(text);
    let words = plain.split(|it: char| !it.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::fold;

    #[test]
    fn case_accents_and_spacing_do_not_count() {
        for (one, other) in [
            ("García", " GARCIA "),
            ("In Progress", "in_progress"),
            ("in-progress", "InProgress"),
            ("Straße", "STRASSE"),
            ("Łódź", "lodz"),
            ("O’Neil", "o'neil"),
            ("ＡＢＣ", "abc"),
            ("ΟΔΟΣ", "οδός"),
            ("1 - 2", "1–2"),
        ] {
            assert_eq!(fold(one), fold(other));
        }
    }

    #[test]
    fn signs_and_gaps_between_digits_do() {
        for (one, other) in [
            ("A-", "A"),
            ("A+", "A-"),
            ("C++", "C"),
            ("-5", "5"),
            ("1-2", "12"),
            ("1 2", "12"),
            ("か", "が"),
        ] {
            assert_ne!(fold(one), fold(other));
        }
    }

    #[test]
    fn folding_is_stable_and_blind_to_case_and_padding() {
        let alphabet: Vec<char> = "aZéÖß1 9_-+.\u{a0}日ǅ’".chars().collect();
        let mut rng = fastrand::Rng::with_seed(5);
        for _ in 0..2000 {
            let text: String = (0..rng.usize(..10)).filter_map(|_| rng.choice(&alphabet)).collect();
            let folded = fold(&text);
            assert_eq!(fold(&folded), folded, "{text:?}");
            assert_eq!(fold(&format!(" {}\t", text.to_uppercase())), folded, "{text:?}");
        }
    }
}
