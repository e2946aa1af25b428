//! A sheet's cell as text.

use calamine::DataRef;

use crate::source::tables::text::{NATIVE, is_currency};

/// `format` is the cell's number format.
pub(super) fn text(cell: &DataRef, format: &str) -> String {
    let text = written(cell);
    match cell {
        DataRef::String(_) | DataRef::SharedString(_) => text.replace(NATIVE, ""),
        DataRef::Int(_) | DataRef::Float(_) if !text.contains('.') => {
            padded(&text, format).unwrap_or(text)
        }
        _ if text.parse::<f64>().is_ok() => format!("{NATIVE}{text}"),
        _ => text,
    }
}

/// What a number's format shows beside it: `%` or a currency.
pub(super) fn unit<'f>(cell: &DataRef, format: &'f str) -> Option<&'f str> {
    if !matches!(cell, DataRef::Int(_) | DataRef::Float(_)) || matches!(format, "" | "General") {
        return None;
    }
    // A `%` in quotes or after a backslash is only shown, and does not scale the number.
    if format.contains('%')
        && format.replace("\\%", "").split('"').step_by(2).any(|it| it.contains('%'))
    {
        return Some("%");
    }
    // `[$€-407]` has a currency and a locale.
    if let Some((_, rest)) = format.split_once("[$") {
        return rest.split(['-', ']']).next().filter(|it| !it.is_empty());
    }
    let mut shown = format.split(|c: char| c.is_ascii() && !c.is_ascii_alphabetic() && c != '$');
    shown.find(|it| is_currency(it))
}

fn clock(seconds: f64) -> String {
    let sign = if seconds < 0.0 { "-" } else { "" };
    let millis = (seconds.abs() * 1000.0).round() as u64;
    let (seconds, fraction) = (millis / 1000, millis % 1000);
    let fraction = if fraction == 0 { String::new() } else { format!(".{fraction:03}") };
    format!("{sign}{:02}:{:02}:{:02}{fraction}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}

/// Postcodes and their like are numbers with a format such as `00000` or `00000-0000`.
fn padded(digits: &str, format: &str) -> Option<String> {
    if !format.starts_with("00")
        || format.len() > 64
        || !digits.bytes().all(|it| it.is_ascii_digit())
    {
        return None;
    }
    let mut digits = digits.chars().rev();
    let mut backwards = Vec::new();
    for mark in format.chars().rev() {
        match mark {
            '0' => backwards.push(digits.next().unwrap_or('0')),
            '-' => backwards.push(mark),
            '\\' | '"' => {}
            _ => return None,
        }
    }
    Some(digits.rev().chain(backwards.into_iter().rev()).collect())
}

fn written(cell: &DataRef) -> String {
    match cell {
        DataRef::Empty => String::new(),
        DataRef::Int(number) => number.to_string(),
        // Written out, these would pass for ids.
        DataRef::Float(number) if number.abs() >= 9e15 => format!("{number:.16e}"),
        DataRef::Float(number) if *number != 0.0 && number.abs() < 1e-20 => format!("{number:e}"),
        DataRef::Float(number) => number.to_string(),
        DataRef::Bool(flag) => flag.to_string(),
        DataRef::String(text) => text.clone(),
        DataRef::DateTimeIso(text) => text.trim_end_matches("T00:00:00").into(),
        DataRef::DurationIso(text) => {
            let days = jiff::SpanRelativeTo::days_are_24_hours();
            let length = text.parse::<jiff::Span>().and_then(|span| span.to_duration(days));
            length.map_or_else(|_| text.clone(), |it| clock(it.as_secs_f64()))
        }
        DataRef::DateTime(moment) if moment.is_duration() => clock(moment.as_f64() * 86_400.0),
        DataRef::SharedString(text) => (*text).into(),
        DataRef::Error(_) => "#N/A".into(),
        DataRef::DateTime(moment) if !(0.0..2_958_466.0).contains(&moment.as_f64()) => {
            moment.as_f64().to_string()
        }
        DataRef::DateTime(moment) if moment.as_f64() < 1.0 => clock(moment.as_f64() * 86_400.0),
        DataRef::DateTime(moment) => match moment.to_ymd_hms_milli() {
            (year, month, day, 0, 0, 0, 0) => format!("{year:04}-{month:02}-{day:02}"),
            (year, month, day, hour, minute, second, milli) => {
                format!(
                    "{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}.{milli:03}"
                )
            }
        },
    }
}
