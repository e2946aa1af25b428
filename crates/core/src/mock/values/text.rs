//! Text that suits a field's name or format. The `nth` text of a kind is the same in every field, so tables join.

use fake::locales::{Data, EN};

use super::described::Described;
use crate::mock::words::Words;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::mock) enum TextKind {
    Person,
    FirstName,
    LastName,
    Login,
    Email,
    Phone,
    Company,
    Job,
    Street,
    City,
    State,
    PostalCode,
    Country,
    CountryCode,
    Currency,
    Language,
    Iban,
    TimeZone,
    Colour,
    Url,
    Host,
    Ipv4,
    Ipv6,
    Uuid,
    Base64,
    Duration,
    Pointer,
    FileName,
    Slug,
    Sentence,
    /// Nothing is known: it is named after its field, as in `Category B`.
    Label,
}

/// What tells a domain from a name with a dot in it.
const ENDINGS: [&str; 8] = ["com", "org", "net", "edu", "gov", "io", "co", "uk"];

/// The `nth` of a list, in an order that the seed decides. No two of the first hundreds are the same.
fn among(list: &[&'static str], nth: usize, seed: u64) -> &'static str {
    // A prime that is longer than any of the lists, so that stepping by it visits every entry.
    const STRIDE: usize = 7919;
    list[(seed as usize % list.len() + nth % list.len() * STRIDE) % list.len()]
}

pub(in crate::mock) fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// A to Z, and then AA.
fn letters(nth: usize) -> String {
    let last = char::from(b'A' + (nth % 26) as u8);
    if nth < 26 { last.into() } else { format!("{}{last}", letters(nth / 26 - 1)) }
}

fn as_login(name: &str) -> String {
    let parts = name.split(|c: char| c.is_whitespace() || c == '.');
    let parts = parts.map(crate::mock::words::plain).filter(|part| !part.is_empty());
    parts.collect::<Vec<_>>().join(".")
}

impl TextKind {
    pub fn of_format(format: &str) -> Option<Self> {
        Some(match format {
            "email" | "idn-email" => Self::Email,
            "uri" | "url" | "iri" | "uri-reference" | "iri-reference" | "uri-template" => Self::Url,
            "hostname" | "idn-hostname" => Self::Host,
            "ipv4" | "ip" => Self::Ipv4,
            "ipv6" => Self::Ipv6,
            "uuid" => Self::Uuid,
            "byte" => Self::Base64,
            "duration" => Self::Duration,
            "json-pointer" => Self::Pointer,
            "phone" | "phone-number" => Self::Phone,
            "currency" => Self::Currency,
            _ => return None,
        })
    }

    /// `owner` is the noun of the record that has the field.
    pub fn of_name(words: &Words, owner: &str, described: &Described) -> Self {
        let named = if words.0.len() == 1 { Words(vec![owner.into()]) } else { words.stem() };
        let is_name = words.ends("name");
        let is_code = words.ends("code") || described.says(&["two-letter", "3166", "alpha-2"]);
        let by_ending = [
            ("uuid guid", Self::Uuid),
            ("email mail emailaddress", Self::Email),
            ("url uri link href website homepage", Self::Url),
            ("firstname forename fname", Self::FirstName),
            ("lastname surname lname", Self::LastName),
            ("login username handle", Self::Login),
            ("company employer organization organisation vendor supplier", Self::Company),
            ("job occupation profession", Self::Job),
            ("city town", Self::City),
            ("province", Self::State),
            ("currency", Self::Currency),
            ("locale lang", Self::Language),
            ("iban", Self::Iban),
            ("timezone tz", Self::TimeZone),
            ("color colour", Self::Colour),
            ("host hostname domain", Self::Host),
            ("ip", Self::Ipv4),
            ("filename file path", Self::FileName),
            ("slug", Self::Slug),
            (
                "description body note comment message summary text content bio reason",
                Self::Sentence,
            ),
        ];
        if words.has("email") && words.ends("address") {
            Self::Email
        } else if words.has("phone tel telephone mobile fax") && !words.ends("type") {
            Self::Phone
        } else if words.has("zip zipcode postal postcode") {
            Self::PostalCode
        } else if words.has("country") && is_code {
            Self::CountryCode
        } else if words.ends("country") || is_name && named.ends("country") {
            Self::Country
        } else if words.has("language") && is_code {
            Self::Language
        } else if words.has("currency") && is_code {
            Self::Currency
        } else if let Some((_, kind)) = by_ending.iter().find(|(names, _)| words.ends(names)) {
            *kind
        } else if described.says(&["email address", "e-mail address"]) && !is_name {
            Self::Email
        } else if words.has("ip") && words.ends("address") {
            Self::Ipv4
        } else if words.ends("address street line1") {
            Self::Street
        } else if words.ends("state") && Words::of(owner).ends("address location") {
            Self::State
        } else if is_name && named.ends("first given") {
            Self::FirstName
        } else if is_name && named.ends("last family") {
            Self::LastName
        } else if words.is_person() || is_name && (named.is_person() || named.ends("full")) {
            Self::Person
        } else if is_name && named.ends("company organization organisation vendor supplier") {
            Self::Company
        } else if is_name && named.ends("city town") {
            Self::City
        } else {
            Self::Label
        }
    }

    /// Whether each record has its own, where the field is about the record itself.
    pub fn identifies(self) -> bool {
        use TextKind::*;
        matches!(self, Person | FirstName | LastName | Login | Email | Phone | Street)
            || matches!(self, Url | Uuid | Iban | FileName | Slug | Sentence)
    }

    /// `label` says what the text is, for a kind that has no words of its own.
    pub fn make(self, label: &str, nth: usize, seed: u64) -> String {
        let first = among(EN::NAME_FIRST_NAME, nth, seed);
        let last = among(EN::NAME_LAST_NAME, nth, seed);
        let number = nth + 1;
        let cycle = |list: &[&str]| list[nth % list.len()].to_owned();
        let pick = |list| among(list, nth, seed);
        match self {
            Self::Person => format!("{first} {last}"),
            Self::FirstName => first.into(),
            Self::LastName => last.into(),
            Self::Login => as_login(&format!("{first}{last}")),
            Self::Email => format!("{}@example.com", as_login(&format!("{first} {last}"))),
            Self::Phone => format!("+1202555{:04}", 100 + number),
            Self::Company => format!("{last} {}", pick(EN::COMPANY_SUFFIX)),
            Self::Job => capitalised(pick(EN::COMPANY_PROFESSION)),
            Self::Street => format!("{number} {last} {}", pick(EN::ADDRESS_STREET_SUFFIX)),
            Self::City => format!("{last}{}", pick(EN::ADDRESS_CITY_SUFFIX)),
            Self::State => pick(EN::ADDRESS_STATE).into(),
            Self::PostalCode => format!("{:05}", 10_000 + number),
            Self::Country => pick(EN::ADDRESS_COUNTRY).into(),
            Self::CountryCode => pick(EN::ADDRESS_COUNTRY_CODE).into(),
            Self::Currency => cycle(&["USD", "EUR", "GBP"]),
            Self::Language => cycle(&["en", "de", "fr"]),
            Self::TimeZone => cycle(&["America/New_York", "Europe/Berlin", "Asia/Tokyo"]),
            Self::Iban => format!("DE00{number:018}"),
            Self::Colour => cycle(&["red", "green", "blue"]),
            Self::Url => format!("https://example.com/{number}"),
            Self::Host => format!("host{number}.example.com"),
            Self::Ipv4 => format!("192.0.2.{}", number % 255),
            Self::Ipv6 => format!("2001:db8::{:x}", number % 0xffff),
            Self::Uuid => format!("00000000-0000-4000-8000-{number:012}"),
            Self::Base64 => "c2FtcGxl".into(),
            Self::Duration => format!("PT{number}H"),
            Self::Pointer => format!("/{number}"),
            Self::FileName => format!("{}-{number}.txt", pick(EN::PATH_SEGMENTS)),
            Self::Slug => format!("{}-{number}", label.replace(' ', "-")),
            Self::Sentence => {
                let words =
                    [EN::COMPANY_BS_VERBS, EN::COMPANY_BS_ADJ, EN::COMPANY_BS_NOUNS].map(pick);
                capitalised(&words.join(" ")) + "."
            }
            Self::Label => capitalised(format!("{label} {}", letters(nth)).trim()),
        }
    }

    /// The `nth` text of this kind that holds `term`: an address for a name, or the term itself.
    pub fn holding(self, term: &str, nth: usize, seed: u64) -> String {
        let last = among(EN::NAME_LAST_NAME, nth, seed);
        let own = as_login(&self.make("", nth, seed).replace("@example.com", ""));
        let is_one_word = term.chars().all(char::is_alphabetic);
        match self {
            Self::Email => match term.split_once('@') {
                Some(("", domain)) if domain.contains('.') => format!("{own}{term}"),
                Some(("", domain)) => format!("{own}@{domain}.example"),
                Some((_, "")) => format!("{term}example.com"),
                Some(_) => term.into(),
                None if is_one_word => {
                    format!("{}@example.com", as_login(&format!("{term} {last}")))
                }
                None if term.contains(' ') => format!("{}@example.com", as_login(term)),
                None if term.starts_with('.') => format!("{own}@example{term}"),
                None if term.rsplit_once('.').is_some_and(|(_, end)| ENDINGS.contains(&end)) => {
                    format!("{own}@{term}")
                }
                None => format!("{term}@example.com"),
            },
            Self::Person if is_one_word => format!("{term} {last}"),
            Self::Url if !term.contains("://") => {
                format!("https://example.com/{}", term.replace(' ', "-"))
            }
            _ => term.into(),
        }
    }
}

/// Text of the same shape as an example, with `nth` added to its last digits: `TK-205` for `TK-204`.
/// None if it has no digits.
pub(in crate::mock) fn varied(example: &str, nth: usize) -> Option<String> {
    let mut letters: Vec<char> = example.chars().collect();
    let mut digits = letters.iter_mut().rev().filter(|c| c.is_ascii_digit()).peekable();
    digits.peek()?;
    let mut carry = nth;
    for digit in digits {
        let sum = digit.to_digit(10)? as usize + carry;
        *digit = char::from_digit((sum % 10) as u32, 10)?;
        carry = sum / 10;
    }
    // With too few digits, it grows.
    let more = if carry > 0 { carry.to_string() } else { String::new() };
    let first_digit = letters.iter().position(char::is_ascii_digit)?;
    letters.splice(first_digit..first_digit, more.chars());
    Some(letters.into_iter().collect())
}
