//! Reads the words of a text that may not be finished yet.

/// Why a text is no whole query.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in super::super) enum Stop {
    /// It ends where more could make it one.
    Unfinished,
    Wrong,
}

pub(in super::super) type Parsed<T> = Result<T, Stop>;

pub(super) fn require(holds: bool) -> Parsed<()> {
    if holds { Ok(()) } else { Err(Stop::Wrong) }
}

fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// Each method stops with [`Stop::Unfinished`] if the text ends in what could become the thing that it seeks.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'t>(pub &'t str);

impl<'t> Cursor<'t> {
    /// Words are one space apart at most, so that no two drafts differ in spacing alone.
    fn rest(self) -> &'t str {
        self.0.strip_prefix(' ').unwrap_or(self.0)
    }

    /// Takes `text` if it comes next, and is not just the start of a longer word.
    pub fn take(&mut self, text: &str) -> Parsed<bool> {
        let is_word = text.ends_with(is_in_word);
        match self.rest().strip_prefix(text) {
            Some("") if is_word => Err(Stop::Unfinished),
            Some(after) if is_word && after.starts_with(is_in_word) => Ok(false),
            Some(after) => {
                self.0 = after;
                Ok(true)
            }
            None if text.starts_with(self.rest()) => Err(Stop::Unfinished),
            None => Ok(false),
        }
    }

    pub fn sees(mut self, text: &str) -> Parsed<bool> {
        self.take(text)
    }

    pub fn expect(&mut self, text: &str) -> Parsed<()> {
        require(self.take(text)?)
    }

    /// Takes the first of these texts that comes next, and gives what stands with it.
    pub fn choice<T: Clone>(&mut self, choices: &[(&str, T)]) -> Parsed<Option<T>> {
        for (text, meaning) in choices {
            if self.take(text)? {
                return Ok(Some(meaning.clone()));
            }
        }
        Ok(None)
    }

    /// The next word, and whether the text ends with it.
    pub fn peek_word(self) -> (&'t str, bool) {
        let rest = self.rest();
        let end = rest.find(|it| !is_in_word(it)).unwrap_or(rest.len());
        (&rest[..end], end == rest.len())
    }

    /// Takes one of these names, in any case, and gives what stands with it.
    pub fn name<'n, T>(
        &mut self,
        names: impl IntoIterator<Item = (&'n str, T)>,
    ) -> Parsed<Option<T>> {
        let (word, is_last) = self.peek_word();
        let wanted = word.to_lowercase();
        for (name, meaning) in names {
            let name = name.to_lowercase();
            if is_last && name.starts_with(&wanted) {
                return Err(Stop::Unfinished);
            } else if name == wanted {
                self.0 = &self.rest()[word.len()..];
                return Ok(Some(meaning));
            }
        }
        Ok(None)
    }

    /// Takes a name of the writer's own, of at most so many letters.
    pub fn new_name(&mut self, letters: usize) -> Parsed<Option<&'t str>> {
        let (word, is_last) = self.peek_word();
        if word.starts_with(char::is_numeric) || word.chars().count() > letters {
            return Ok(None);
        } else if is_last {
            return Err(Stop::Unfinished);
        } else if word.is_empty() || super::is_keyword(word) {
            return Ok(None);
        }
        self.0 = &self.rest()[word.len()..];
        Ok(Some(word))
    }

    pub fn number(&mut self) -> Parsed<Option<f64>> {
        let rest = self.rest();
        let end = rest.find(|it: char| !it.is_ascii_digit() && it != '.').unwrap_or(rest.len());
        if rest.is_empty() {
            return Err(Stop::Unfinished);
        } else if !rest.starts_with(|it: char| it.is_ascii_digit()) {
            return Ok(None);
        }
        let number =
            rest[..end].parse::<f64>().ok().filter(|it| it.is_finite()).ok_or(Stop::Wrong)?;
        if end == rest.len() {
            return Err(Stop::Unfinished);
        }
        self.0 = &rest[end..];
        require(!self.0.starts_with(is_in_word)).map(|()| Some(number))
    }

    /// Takes a text in single quotes, in which a quote is doubled.
    pub fn text(&mut self) -> Parsed<Option<String>> {
        if !self.take("'")? {
            return Ok(None);
        }
        let mut text = String::new();
        loop {
            let (part, after) = self.0.split_once('\'').unwrap_or((self.0, ""));
            // The query stands in a comment of the script, which any line break would end.
            require(
                !part.contains(|it: char| it.is_control() || matches!(it, '\u{2028}' | '\u{2029}')),
            )?;
            text += part;
            match after.strip_prefix('\'') {
                _ if after.is_empty() => return Err(Stop::Unfinished),
                Some(more) => self.0 = more,
                None => {
                    self.0 = after;
                    return Ok(Some(text));
                }
            }
            text.push('\'');
        }
    }
}
