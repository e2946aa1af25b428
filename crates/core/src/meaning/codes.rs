//! Public code lists: countries, US states, currencies, months, and yes and no.

use std::sync::LazyLock;

use iso_currency::{Currency, IntoEnumIterator};
use keshvar::{Alpha2, CountryIterator};
use rustc_hash::FxHashMap;

use super::fold::fold;

/// One thing of a list, such as Germany.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Entry(usize);

/// What a spelling can stand for.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Name,
    /// As a term it counts only in capitals, since `can`, `no` and `it` are words too.
    Code,
    /// It counts only in the data: `Y` is yes, and the term `Y` is just that letter.
    Stored,
}

#[derive(Default)]
struct Lists {
    spellings: FxHashMap<String, Vec<(Entry, Role)>>,
    entries: usize,
}

static LISTS: LazyLock<Lists> = LazyLock::new(|| {
    let mut lists = Lists::default();
    lists.add_countries();
    lists.add_currencies();
    lists.add_months();
    for (names, stored) in [(["yes", "true"], ["y", "t", "1"]), (["no", "false"], ["n", "f", "0"])]
    {
        let entry = lists.new_entry();
        lists.add(entry, Role::Name, names);
        lists.add(entry, Role::Stored, stored);
    }
    lists
});

/// `U.S.A.` is `USA`.
fn key(text: &str) -> String {
    let folded = fold(text);
    if folded.contains(char::is_numeric) { folded } else { folded.replace('.', "") }
}

impl Lists {
    fn new_entry(&mut self) -> Entry {
        self.entries += 1;
        Entry(self.entries)
    }

    fn add(&mut self, entry: Entry, role: Role, texts: impl IntoIterator<Item = impl AsRef<str>>) {
        for text in texts {
            self.spellings.entry(key(text.as_ref())).or_default().push((entry, role));
        }
    }

    fn add_countries(&mut self) {
        for country in CountryIterator::new() {
            let entry = self.new_entry();
            self.add(
                entry,
                Role::Code,
                [country.alpha2().to_string(), country.alpha3().to_string()],
            );
            let long_name = country.iso_long_name().trim_start_matches("The ");
            self.add(entry, Role::Name, [country.iso_short_name(), long_name]);
            for &name in country.unofficial_name_list() {
                // England lies in GB, and GB is not England.
                let is_a_part = country.subdivisions().values().any(|part| {
                    part.name().split(" [").next() == Some(name) && country.alpha2() == Alpha2::GB
                });
                self.add(entry, if is_a_part { Role::Stored } else { Role::Name }, [name]);
            }
        }
        for (code, state) in Alpha2::US.to_country().subdivisions() {
            let entry = self.new_entry();
            self.add(entry, Role::Code, [code.to_string(), format!("US-{code}")]);
            self.add(entry, Role::Name, [state.name()]);
        }
    }

    fn add_currencies(&mut self) {
        let symbols: Vec<String> = Currency::iter().map(|it| it.symbol().symbol).collect();
        for (currency, symbol) in Currency::iter().zip(&symbols) {
            let entry = self.new_entry();
            let name = currency.name();
            self.add(entry, Role::Code, [currency.code()]);
            for name in [name.to_owned(), name.replace("United States", "US")] {
                self.add(entry, Role::Name, [format!("{name}s"), name]);
            }
            let is_its_own = symbols.iter().filter(|other| *other == symbol).count() == 1;
            if is_its_own && !symbol.contains(char::is_alphabetic) {
                self.add(entry, Role::Name, [symbol]);
            }
        }
    }

    fn add_months(&mut self) {
        for month in 1..=12 {
            let entry = self.new_entry();
            let name = jiff::civil::date(2000, month, 1).strftime("%B").to_string();
            self.add(entry, Role::Name, [&name]);
            self.add(entry, Role::Stored, [month.to_string(), format!("{month:02}")]);
            self.add(entry, Role::Name, [&name[..3]]);
            self.add(entry, Role::Name, (month == 9).then_some("Sept"));
        }
    }
}

fn listed(text: &str) -> impl Iterator<Item = (Entry, Role)> + use<> {
    let found = (text.len() <= 80).then(|| LISTS.spellings.get(&key(text))).flatten();
    found.into_iter().flatten().copied()
}

/// What a term names.
pub(super) fn named_by(term: &str) -> Vec<Entry> {
    let is_in_capitals = !term.contains(char::is_lowercase);
    let counts = |role: Role| role == Role::Name || role == Role::Code && is_in_capitals;
    listed(term).filter(|(_, role)| counts(*role)).map(|(entry, _)| entry).collect()
}

/// Whether a stored value is one of these entries.
pub(super) fn is_one_of(value: &str, entries: &[Entry]) -> bool {
    !entries.is_empty() && listed(value).any(|(entry, _)| entries.contains(&entry))
}

/// Whether two texts are one entry of a list, with at least one of them as a term would name it.
pub(super) fn are_one(one: &str, other: &str) -> bool {
    is_one_of(one, &named_by(other)) || is_one_of(other, &named_by(one))
}

#[cfg(test)]
mod tests {
    use super::{is_one_of, named_by};

    #[test]
    fn a_term_finds_the_other_spellings_of_its_entry() {
        for (term, values) in [
            ("Germany", &["DE", "deu", "Deutschland"][..]),
            ("UK", &["GB", "GBR", "United Kingdom", "England"]),
            ("United States", &["US", "U.S.A.", "United States of America"]),
            ("South Korea", &["KR"]),
            ("Texas", &["TX", "US-TX"]),
            ("NY", &["New York"]),
            ("euros", &["EUR", "€"]),
            ("US dollar", &["usd"]),
            ("September", &["Sep", "sept.", "9", "09"]),
            ("yes", &["Y", "TRUE", "1"]),
        ] {
            for value in values {
                assert!(is_one_of(value, &named_by(term)), "{term} {value}");
            }
        }
    }

    #[test]
    fn and_nothing_else() {
        for (term, value) in [
            ("England", "GB"),
            ("Austria", "AU"),
            ("can", "Canada"),
            ("no", "Norway"),
            ("F", "false"),
            ("1", "January"),
            ("October", "1.0"),
            ("US dollar", "$"),
            ("active", "A"),
        ] {
            assert!(!is_one_of(value, &named_by(term)), "{term} {value}");
        }
    }
}
