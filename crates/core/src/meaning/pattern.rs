//! The words that a regular expression spells out.

/// One run of literal text.
#[derive(Debug, PartialEq)]
pub(super) struct Word {
    pub text: String,
    /// Whether it stands beside a `|`, and so is one of several things that are looked for.
    pub is_a_branch: bool,
}

/// `/^(cat|guinea\s+pig)s?$/` spells `cat` and `guinea pig`.
pub(super) fn words(source: &str) -> Vec<Word> {
    let mut words = Vec::new();
    let mut text = String::new();
    let mut follows_a_bar = false;
    let mut rest = source.chars().peekable();
    loop {
        let letter = rest.next();
        let mut skip_to = |end: char| {
            while let Some(skipped) = rest.next().filter(|it| *it != end) {
                if skipped == '\\' {
                    rest.next();
                }
            }
        };
        match letter {
            Some('[') => skip_to(']'),
            Some('{') => skip_to('}'),
            Some('\\') => match rest.next() {
                Some('s') => {
                    text.push(' ');
                    continue;
                }
                Some('u') if rest.peek() != Some(&'{') => _ = rest.nth(3),
                Some('x') => _ = rest.nth(1),
                Some(sign @ ('.' | '-' | '/' | '@')) => {
                    text.push(sign);
                    continue;
                }
                _ => {}
            },
            Some('(') if rest.next_if_eq(&'?').is_some() => {
                let has_a_name = rest.next() == Some('<')
                    && rest.next_if(|it| matches!(it, '=' | '!')).is_none();
                if has_a_name {
                    rest.find(|it| *it == '>');
                }
            }
            // An optional letter or gap leaves the word what it is.
            Some('?' | '*' | '+') => continue,
            Some(letter) if letter.is_alphanumeric() || " -_'@&".contains(letter) => {
                text.push(letter);
                continue;
            }
            _ => {}
        }
        let word = text.trim_matches(|it: char| !it.is_alphanumeric());
        if !word.is_empty() {
            words.push(Word {
                text: word.into(),
                is_a_branch: follows_a_bar || letter == Some('|'),
            });
            follows_a_bar = false;
        }
        text.clear();
        follows_a_bar |= letter == Some('|');
        if letter.is_none() {
            return words;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::words;

    #[test]
    fn a_pattern_gives_its_literal_words() {
        for (source, expected) in [
            (r"^active$", &["active"][..]),
            (r"^(cat|guinea\s+pig)s?$", &["cat", "guinea pig", "s"]),
            (r"\bcancell?ed\b", &["cancelled"]),
            (r"(?<year>\d{4})-[a-z\]]+\p{L}\u00e9", &[]),
            (r"(?:shut\s*down)(?<!not)", &["shut down", "not"]),
        ] {
            assert_eq!(words(source).iter().map(|it| &*it.text).collect::<Vec<_>>(), expected);
        }
    }

    #[test]
    fn any_text_gives_only_words() {
        let alphabet: Vec<char> = r"ab1é \sux([{<?|}])>*".chars().collect();
        let mut rng = fastrand::Rng::with_seed(2);
        for _ in 0..5000 {
            let source: String =
                (0..rng.usize(..12)).filter_map(|_| rng.choice(&alphabet)).collect();
            assert!(words(&source).iter().all(|it| it.text.starts_with(char::is_alphanumeric)));
        }
    }
}
