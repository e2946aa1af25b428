//! The time zone after a time of day.

use jiff::civil::DateTime;

/// Abbreviations, with their offsets.
const NAMED: &str = "HST-10 AKST-9 AKDT-8 PST-8 PDT-7 MST-7 MDT-6 CST-6 CDT-5 EST-5 EDT-4 BRT-3 \
    WET+0 WEST+1 BST+1 CET+1 CEST+2 MEZ+1 MESZ+2 EET+2 EEST+3 SAST+2 MSK+3 IST+5:30 WIB+7 HKT+8 \
    SGT+8 AWST+8 JST+9 KST+9 ACST+9:30 ACDT+10:30 AEST+10 AEDT+11 NZST+12 NZDT+13";
/// Those that stand for more than one zone, with the one that is taken.
const SHARED: [(&str, &str); 3] =
    [("CST", "US Central Time"), ("IST", "India's time"), ("BST", "British Summer Time")];

/// `Z`, an offset such as `+01:00`, or nothing where there is no zone.
pub(super) fn parse(text: &str, at: DateTime) -> Option<String> {
    let text = text.trim();
    let text = text.strip_prefix('(').and_then(|it| it.strip_suffix(')')).unwrap_or(text);
    // JavaScript writes the zone's name after its offset.
    let text = text.split_once(" (").map_or(text, |(offset, _)| offset);
    let named = || NAMED.split(' ').find_map(|it| offset(it.strip_prefix(text)?));
    let located = || {
        Some(
            Some(text)
                .filter(|it| it.contains('/'))
                .and_then(|it| at.in_tz(it).ok())?
                .strftime("%:z")
                .to_string(),
        )
    };
    match text {
        "" => Some(String::new()),
        "Z" | "UTC" | "GMT" => Some("Z".into()),
        _ => offset(text.trim_start_matches("UTC").trim_start_matches("GMT"))
            .or_else(named)
            .or_else(located),
    }
}

fn offset(text: &str) -> Option<String> {
    let digits = text.strip_prefix(['+', '-'])?.replace(':', "");
    if !(1..=4).contains(&digits.len()) || !digits.bytes().all(|it| it.is_ascii_digit()) {
        return None;
    }
    let number: u16 = digits.parse().ok()?;
    let (hours, minutes) =
        if digits.len() > 2 { (number / 100, number % 100) } else { (number, 0) };
    (hours < 24 && minutes < 60).then(|| format!("{}{hours:02}:{minutes:02}", &text[..1]))
}

/// The abbreviation at a cell's end if it stands for more than one zone, and the one that it was taken for.
pub(super) fn shared(cell: &str) -> Option<(&'static str, &'static str)> {
    let last = cell.rsplit([' ', '(']).next()?.trim_end_matches(')');
    SHARED.into_iter().find(|(name, _)| *name == last)
}
