//! What a description says of a value, where it says it in one of the usual ways.

use super::date::DateForm;
use crate::mock::words::Words;

/// Bytes of a description that are read.
const MAX_LENGTH: usize = 1000;
const QUOTES: [char; 5] = ['"', '`', '\'', '“', '”'];

/// A description, and the same in lower case with every byte in its place.
pub(in crate::mock) struct Described<'d> {
    text: &'d str,
    lower: String,
}

fn leading_number(text: &str) -> Option<(f64, &str)> {
    let text = text.trim_start_matches([' ', '`']);
    let is_part =
        |(index, c): &(usize, char)| c.is_ascii_digit() || *c == '.' || *index == 0 && *c == '-';
    let length = text.char_indices().take_while(is_part).count();
    let digits = text[..length].trim_end_matches('.');
    Some((digits.parse().ok()?, text[digits.len()..].trim_start_matches('`')))
}

/// The values at the start of some text: `"a", "b" or "c"`, or the same with no quotes.
fn listed(text: &str) -> Vec<String> {
    let mut rest = text.trim_start_matches([' ', ':', ',']);
    let mut found = Vec::new();
    if !rest.starts_with(QUOTES) {
        let sentence = rest.split([')', ';', '\n']).next().unwrap_or_default();
        // A full stop after a short word with a capital is that of `Dr.` or `St.`.
        let is_short = |word: &str| {
            word.len() < 4
                && word.starts_with(char::is_uppercase)
                && word.ends_with(char::is_lowercase)
        };
        let ends = |at: &usize| !sentence[..*at].rsplit(' ').next().is_some_and(is_short);
        let end =
            sentence.match_indices(". ").map(|(at, _)| at).find(ends).unwrap_or(sentence.len());
        let sentence = sentence[..end].trim_end_matches('.');
        let parts = sentence.split([',', '|']).flat_map(|part| part.split(" or "));
        let parts: Vec<&str> = parts.map(str::trim).filter(|part| !part.is_empty()).collect();
        // Longer phrases are prose, as in "such as when the order is late".
        let is_value = |part: &&str| {
            (part.split(' ').count() <= 2 || part.starts_with(char::is_uppercase))
                && !part.starts_with("the ")
        };
        let values = parts.into_iter().take_while(is_value).filter(|part| *part != "etc");
        return values.map(str::to_owned).collect();
    }
    while let Some((value, after)) = rest.strip_prefix(QUOTES).and_then(|it| it.split_once(QUOTES))
    {
        found.push(value.to_owned());
        rest = after.trim_start_matches([' ', ',', '|', '/']);
        rest = rest.strip_prefix("or ").or(rest.strip_prefix("and ")).unwrap_or(rest);
    }
    found
}

impl<'d> Described<'d> {
    pub fn of(doc: Option<&'d str>) -> Self {
        let text = doc.unwrap_or_default();
        let text = &text[..text.floor_char_boundary(MAX_LENGTH)];
        Self { text, lower: text.to_ascii_lowercase() }
    }

    pub fn says(&self, any_of: &[&str]) -> bool {
        any_of.iter().any(|phrase| self.lower.contains(phrase))
    }

    pub fn words(&self) -> Words {
        Words::of(self.text)
    }

    /// Whether it begins as "User id" or "The ID of the user" does.
    pub fn names_a_key(&self) -> bool {
        self.lower.split([' ', '.', ',']).take(3).any(|word| word == "id")
    }

    /// What follows each place where one of these stands.
    fn after<'s>(&'s self, phrases: &'s [&str]) -> impl Iterator<Item = &'d str> + 's {
        let places = phrases.iter().flat_map(|phrase| self.lower.match_indices(phrase));
        places.map(|(at, phrase)| &self.text[at + phrase.len()..])
    }

    fn number_after(&self, phrases: &[&str]) -> Option<f64> {
        self.after(phrases).find_map(leading_number).map(|(number, _)| number)
    }

    /// The only values that it can have, if they are listed.
    pub fn choices(&self) -> Vec<String> {
        let phrases = ["one of", "either ", "can be ", "values are", "values:"];
        self.after(&phrases).map(listed).find(|values| values.len() > 1).unwrap_or_default()
    }

    pub fn examples(&self) -> Vec<String> {
        let phrases = ["such as", "e.g.", "for example", "example:", "for instance"];
        let quoted = self.after(&["like "]).filter(|rest| {
            rest.starts_with(QUOTES)
                || rest.split(' ').next().is_some_and(|word| word.contains(char::is_numeric))
        });
        self.after(&phrases).chain(quoted).map(listed).find(|it| !it.is_empty()).unwrap_or_default()
    }

    /// The count in "8 digits" or "a 5-digit code".
    pub fn digits(&self) -> Option<usize> {
        let before = self.lower.split_once("digit")?.0.trim_end_matches([' ', '-']);
        let count = &before[before.trim_end_matches(|c: char| c.is_ascii_digit()).len()..];
        count.parse().ok().filter(|count| (1..=32).contains(count))
    }

    /// The ends of "between 1 and 5", "0 to 100" or "(1-5)".
    pub fn range(&self) -> Option<(f64, f64)> {
        let ends = |text: &str| {
            let (low, rest) = leading_number(text)?;
            let rest = rest
                .strip_prefix(" (")
                .and_then(|it| it.split_once(')'))
                .map_or(rest, |(_, rest)| rest);
            let links = [" and ", " to ", "-", "–", " - ", ".."];
            let (high, _) =
                links.iter().find_map(|link| leading_number(rest.strip_prefix(link)?))?;
            (low < high).then_some((low, high))
        };
        let starts = self.after(&["between ", "from ", "range ", "scale of ", "(", ", ", ": "]);
        [self.text].into_iter().chain(starts).find_map(ends)
    }

    /// The count in "returns at most 5".
    pub fn most_results(&self) -> Option<usize> {
        let phrases = ["returns at most ", "return at most ", "returns up to ", "gives at most "];
        self.number_after(&phrases).map(|count| count as usize).filter(|count| *count > 0)
    }

    /// The count in "at most 50" or "max 50".
    pub fn greatest_count(&self) -> Option<usize> {
        let phrases = [
            "at most ",
            "up to ",
            "max ",
            "max. ",
            "max: ",
            "maximum ",
            "maximum is ",
            "maximum of ",
            "maximum: ",
        ];
        let said = self.number_after(&phrases).or(self.range().map(|(_, high)| high));
        said.map(|count| count as usize).filter(|count| *count > 0)
    }

    pub fn default_count(&self) -> Option<usize> {
        let phrases = ["default is ", "defaults to ", "default: ", "default "];
        self.number_after(&phrases).map(|count| count as usize).filter(|count| *count > 0)
    }

    /// A layout such as `YYYY-MM-DD HH:MM:SS`.
    pub fn date_layout(&self) -> Option<DateForm> {
        let starts_word =
            |at: usize| !self.lower[..at].ends_with(|c: char| c.is_ascii_alphabetic());
        let starts = self.lower.match_indices(['y', 'm', 'd', 'h']).map(|(at, _)| at);
        starts.filter(|at| starts_word(*at)).find_map(|at| DateForm::of_layout(&self.lower[at..]))
    }
}
