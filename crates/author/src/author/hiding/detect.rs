//! Finds identifiers in a user's words.
//!
//! Hiding a code that is no identifier costs nothing, since the script gets it back. Hiding a date or an
//! amount does, since the model must reckon with it. So each pattern is as wide as dates and amounts allow.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::Kind;

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a test uses every pattern")
}

/// Scripts that are written without spaces are left out, since an address would swallow the words around it.
static EMAIL: LazyLock<Regex> = LazyLock::new(|| {
    let letters = r"0-9\p{Latin}\p{Cyrillic}\p{Greek}\x{300}-\x{36f}";
    pattern(&format!(
        r"[{letters}_][{letters}._%+'’-]*(?:@|＠|%40)[{letters}-]+(?:\.[{letters}-]+)+"
    ))
});
static IBAN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"[A-Za-z]{2}[0-9]{2}(?:[ \x{a0}-]{0,2}[A-Za-z0-9]{4}){2,7}(?:[ \x{a0}-]{0,2}[A-Za-z0-9]{1,3})?(?-u:\b)",
    )
});
/// Digits, with what may stand between those of one number.
static DIGITS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\(?\+?\(?[0-9](?:[ \x{a0}\x{202f}]?[()./\x{2010}-\x{2013}-]?[ \x{a0}\x{202f}]?\(?[0-9])*",
    )
});
static DATE: LazyLock<Regex> = LazyLock::new(|| {
    let with = |mark: &str| {
        format!(
            r"(?:19|20)[0-9]{{2}}{mark}[01]?[0-9](?:{mark}[0-3]?[0-9])?|[0-3]?[0-9]{mark}(?:[0-3]?[0-9]{mark})?(?:19|20)[0-9]{{2}}|[0-3]?[0-9]{mark}[0-3]?[0-9]{mark}[0-9]{{2}}"
        )
    };
    let date = ["-", "/", r"\."].map(with).join("|");
    pattern(&format!(r"^(?:(?:{date})(?: ?- ?| |$))+(?:[0-2]?[0-9])?$"))
});
static SSN: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[0-9]{3}[ .-][0-9]{2}[ .-][0-9]{4}$"));
static CARD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^[0-9]{4}(?:[ .-][0-9]{4}[ .-][0-9]{4}[ .-][0-9]{1,4}(?:[ .-][0-9]{3})?|[ .-][0-9]{6}[ .-][0-9]{4,5})$",
    )
});
static AMERICAN_PHONE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(?:1[ .-]?)?(?:\([0-9]{3}\)[ -]?[0-9]{3}[ .-]?|[0-9]{3}[ ./-][0-9]{3}[ .-])[0-9]{4}$|^\([0-9]{2,4}\) ?[0-9]{3,5}[ -][0-9]{4}$",
    )
});
static THOUSANDS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^\+?[0-9]{1,3}(?:[ .][0-9]{3})*(?:\.[0-9]{1,2})?$"));
/// Words that say what the number after them is.
static LABEL: LazyLock<Regex> = LazyLock::new(|| {
    let ssn = "ssn|ss|social security|social";
    let card = "card|visa|mastercard|amex";
    let phone = "phone|call|telephone|tel|mobile|cell|cellphone|fax|whatsapp|telefon|telefonnummer|handy|téléphone|teléfono|telefono";
    let filler = "numbers?|num|no|nr|is|are|was|of|equals|changed|to|or|and|[0-9][0-9-]{6,}";
    pattern(&format!(
        r#"(?:^|[^a-z])(?:({ssn})|({card})|{phone})s?(?:[ _,:=#."'(]*(?:{filler}))*[ ,:=#."'(]*$"#
    ))
});

/// The identifiers in `text`, each as it is written there.
pub(super) fn identifiers(text: &str) -> Vec<(&str, Kind)> {
    let mut found = Vec::new();
    if text.contains(['@', '＠', '%']) {
        // `lodash@4.17` and `3@2.50` are none.
        let has_domain = |it: &&str| {
            it.rsplit('.').next().is_some_and(|end| end.starts_with(char::is_alphabetic))
        };
        found.extend(
            EMAIL
                .find_iter(text)
                .map(|it| it.as_str())
                .filter(has_domain)
                .map(|it| (it, Kind::Email)),
        );
    }
    if text.bytes().filter(u8::is_ascii_digit).count() >= 7 {
        found.extend(
            IBAN.find_iter(text).filter_map(|it| iban(it.as_str())).map(|it| (it, Kind::Iban)),
        );
        for run in DIGITS.find_iter(text) {
            found.extend(numbers(text, run.range()));
        }
    }
    found
}

/// The pattern may have taken in short words after it.
fn iban(text: &str) -> Option<&str> {
    let ends = text.char_indices().filter(|(_, it)| !it.is_ascii_alphanumeric()).map(|(at, _)| at);
    let is_long = |it: &&str| {
        it.chars().filter(char::is_ascii_alphanumeric).count() >= 15 && digits(it).len() >= 10
    };
    let starts: Vec<&str> =
        ends.chain([text.len()]).map(|end| &text[..end]).filter(is_long).collect();
    let checked = starts.iter().rfind(|it| has_iban_checksum(it));
    // A mistyped one gives away as much. `FY24 2021 2022 2023` is none.
    let mistyped = || {
        starts
            .iter()
            .rfind(|it| it.ends_with(|last: char| last.is_ascii_digit()) && !are_years(&it[4..]))
    };
    checked.or_else(mistyped).copied()
}

fn has_iban_checksum(iban: &str) -> bool {
    let values = iban[4..].chars().chain(iban[..4].chars()).filter_map(|it| it.to_digit(36));
    values.fold(0, |rest, value| (rest * if value < 10 { 10 } else { 100 } + value) % 97) == 1
}

fn digits(text: &str) -> Vec<u32> {
    text.chars().filter_map(|it| it.to_digit(10)).collect()
}

fn has_card_checksum(digits: &[u32]) -> bool {
    let weighed = digits.iter().rev().enumerate().map(|(place, &digit)| match place % 2 {
        0 => digit,
        _ => digit * 2 / 10 + digit * 2 % 10,
    });
    weighed.sum::<u32>() % 10 == 0
}

fn are_years(text: &str) -> bool {
    let mut groups = text.split(|it: char| !it.is_ascii_digit()).filter(|it| !it.is_empty());
    groups.all(|group| group.len() == 4 && (group.starts_with("19") || group.starts_with("20")))
}

/// Groups of digits that one number may have.
const MAX_GROUPS: usize = 8;

/// A run of digits may hold several numbers, with only a space or a slash between them.
fn numbers(text: &str, run: Range<usize>) -> Vec<(&str, Kind)> {
    let mut starts = vec![run.start];
    let mut ends = Vec::new();
    // A slash is inside a number in `030/9018200`, and between two where both are long.
    let are_long = text[run.clone()].split('/').all(|part| digits(part).len() >= 9);
    let is_gap = |letter: char| letter.is_whitespace() || letter == '/' && are_long;
    for (at, space) in text[run.clone()].match_indices(is_gap) {
        ends.push(run.start + at);
        starts.push(run.start + at + space.len());
    }
    ends.push(run.end);
    if THOUSANDS.is_match(&plain(&text[run.clone()])) || DATE.is_match(&plain(&text[run.clone()])) {
        (starts, ends) = (vec![run.start], vec![run.end]);
    }
    let mut found = Vec::new();
    let mut first = 0;
    while first < starts.len() {
        let longest = (first..ends.len().min(first + MAX_GROUPS)).rev().find_map(|last| {
            let mut span = starts[first]..ends[last];
            let count = |bracket| text[span.clone()].matches(bracket).count();
            if text[span.clone()].starts_with('(') && count('(') > count(')') {
                span.start += 1;
            }
            Some((last, kind_of(text, span.clone())?, span))
        });
        first = longest.as_ref().map_or(first, |(last, ..)| *last) + 1;
        found.extend(longest.map(|(_, kind, span)| (&text[span], kind)));
    }
    found
}

/// With the usual space and dash.
fn plain(number: &str) -> String {
    number
        .replace(['\u{a0}', '\u{202f}'], " ")
        .replace("  ", " ")
        .replace(|it| ('\u{2010}'..='\u{2013}').contains(&it), "-")
}

fn kind_of(text: &str, span: Range<usize>) -> Option<Kind> {
    let (before, after) = (&text[..span.start], &text[span.end..]);
    let number = plain(&text[span]);
    let digits = digits(&number);
    let is_money = |it: char| "$€£¥₹%".contains(it);
    let is_amount = before.trim_end().ends_with(is_money)
        || after.trim_start().starts_with(is_money) && THOUSANDS.is_match(&number)
        || before
            .strip_suffix(',')
            .is_some_and(|it| it.ends_with(|last: char| last.is_ascii_digit()))
            && THOUSANDS.is_match(&number);
    let ends_in_digit =
        number.ends_with(|it: char| it.is_ascii_digit()) && !number.starts_with(' ');
    if !(7..=19).contains(&digits.len())
        || !ends_in_digit
        || is_amount
        || DATE.is_match(&number)
        || are_years(&number)
    {
        return None;
    }
    let is_bare = number.len() == digits.len();
    let has_dated_part = number.split(' ').any(|part| part.len() >= 8 && DATE.is_match(part));
    // Times since 1970 start with 1, and `20240115103000` with 20.
    let is_issued = matches!(digits[..], [3..=6, ..] | [2, 2..=7, ..]);
    let is_card = is_bare && digits.len() >= 13 && is_issued && has_card_checksum(&digits);
    // `100 500 1000` is a list of amounts.
    let is_round =
        number.split(' ').count() >= 3 && number.split(' ').all(|group| group.ends_with("00"));
    let bare_start = number.trim_start_matches('(');
    let is_international = bare_start.starts_with('+')
        && (if number.len() == digits.len() + 1 { 10 } else { 8 }..=15).contains(&digits.len())
        && !(THOUSANDS.is_match(&number) && (digits.len() < 10 || number.ends_with("000")))
        && !(number.matches('.').count() == 1 && !number.contains([' ', '-']) && digits.len() < 11);
    let is_in_pairs = number.split(' ').all(|group| group.len() == 2);
    let is_national = bare_start.starts_with('0')
        && bare_start[1..].starts_with(|it: char| it.is_ascii_digit())
        && (9..=if is_in_pairs { 10 } else { 15 }).contains(&digits.len())
        && !is_round;
    let near =
        before[before.floor_char_boundary(before.len().saturating_sub(200))..].to_lowercase();
    match LABEL.captures(&near) {
        _ if has_dated_part => None,
        _ if SSN.is_match(&number) => Some(Kind::Ssn),
        Some(label) if label.get(1).is_some() && digits.len() == 9 => Some(Kind::Ssn),
        _ if is_card || CARD.is_match(&number) && !is_round && !is_national => Some(Kind::Card),
        _ if is_international || is_national || AMERICAN_PHONE.is_match(&number) && !is_round => {
            Some(Kind::Phone)
        }
        Some(label) if label.get(1).is_some() => None,
        Some(label) if label.get(2).is_some() => (digits.len() >= 12).then_some(Kind::Card),
        Some(_) => (digits.len() <= 15).then_some(Kind::Phone),
        None => None,
    }
}

#[cfg(test)]
mod tests {
    use super::{Kind, identifiers};

    const IDENTIFIERS: [(Kind, &[&str]); 5] = [
        (
            Kind::Email,
            &[
                "ilse.v@example.org",
                "o'neil+tag@mail.example.co.uk",
                "jörg@bücher.example",
                "ilse%40example.org",
            ],
        ),
        (Kind::Ssn, &["078-05-1120", "078 05 1120", "078–05–1120"]),
        (
            Kind::Card,
            &[
                "4111 1111 1111 1111",
                "4111111111111111",
                "4111  1111  1111  1111",
                "5500-0000-0000-0004",
                "3782 822463 10005",
                "4111 1111 1111 1112",
                "4111-1111-1111-1100",
            ],
        ),
        (
            Kind::Iban,
            &[
                "DE89 3704 0044 0532 0130 00",
                "GB82WEST12345698765432",
                "be68 5390 0754 7034",
                "DE88 3704 0044 0532 0130 00",
            ],
        ),
        (
            Kind::Phone,
            &[
                "+1 (415) 555-0132",
                "(415) 555-0132",
                "415-555-0132",
                "415.555.0132",
                "+14155550132",
                "+49 30 901820",
                "+34 612 345 678",
                "030/9018200",
                "07700 900123",
                "01 23 45 67 89",
                "01.23.45.67.89",
                "+44 (0)20 7946 0958",
            ],
        ),
    ];

    #[test]
    fn identifiers_are_found_whole_wherever_they_stand() {
        let frames = [
            "{}",
            "Is {} late?",
            "for {}.",
            "({})",
            "\"{}\", then 5 more",
            "请查{}的订单",
            "on 2024-01-15 {} paid $20",
        ];
        for (kind, texts) in IDENTIFIERS {
            for (text, frame) in texts.iter().flat_map(|text| frames.map(|frame| (text, frame))) {
                let request = frame.replace("{}", text);
                let found = identifiers(&request);
                assert_eq!(found.first(), Some(&(*text, kind)), "{request}");
                assert!(found.iter().all(|(part, _)| text.contains(part)), "{request}: {found:?}");
            }
        }
    }

    #[test]
    fn a_label_makes_bare_digits_an_identifier() {
        assert_eq!(identifiers("SSN: 178051120"), [("178051120", Kind::Ssn)]);
        assert_eq!(identifiers("whose phone number is 4155550132?"), [("4155550132", Kind::Phone)]);
        assert_eq!(identifiers("Tel. 555-0132"), [("555-0132", Kind::Phone)]);
        for two in [
            "415-555-0132 415-555-0133",
            "415-555-0132/415-555-0133",
            "SSNs 123456789 and 234567891",
            "phone numbers 4155550132, 4155550133",
        ] {
            assert_eq!(identifiers(two).len(), 2, "{two}");
        }
    }

    #[test]
    fn dates_and_amounts_stay() {
        for text in [
            "from 2024-01-15 to 2024-02-01",
            "2024-01-15 10:30:00",
            "2024-01-15T10:30:00+01:00",
            "01.02.2024 - 05.02.2024",
            "01/02/24-05/02/24",
            "01.02.2024 10:30",
            "01/2024 - 03/2024",
            "in 2021 2022 2023 2024",
            "2019-2024",
            "20240115",
            "20240115103000",
            "after 1700000000000",
            "over 1,200,500.75",
            "1.200.500,75",
            "1 200 500 000",
            "$4155550132",
            "+1 000 000",
            "+12.345.678",
            "+1234567.89",
            "0.123456789",
            "between 1000000-2000000",
            "1000 2000 3000 4000",
            "order 12345678",
            "at 52.520008, -13.404954",
            "FY24 2021 2022 2023",
            "Q1 2024 revenue over 1000000",
            "lodash@4.17.21 for 1000000",
            "192.168.100.200",
            "phone sales in 2023-2024",
            "phone sales over 1000000",
            "buckets 0 100 500 1000 5000",
            "a change of +12500000",
        ] {
            assert_eq!(identifiers(text), [], "{text}");
        }
    }

    #[test]
    fn no_text_makes_it_panic() {
        let parts = [
            "+", "(", ")", " ", "\u{a0}", "–", "-", ".", "/", "@", "0", "41", "555", "2024",
            "DE89", "tel ", "é", "日", "$", ",",
        ];
        let mut rng = fastrand::Rng::with_seed(19);
        for _ in 0..5000 {
            let text: String = (0..rng.usize(..16)).filter_map(|_| rng.choice(parts)).collect();
            assert!(
                identifiers(&text)
                    .iter()
                    .all(|(found, _)| !found.is_empty() && text.contains(found))
            );
        }
    }
}
