//! A sheet's cell as text.

use calamine::DataRef;

use crate::source::tables::text::NATIVE;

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

/// A `%` in quotes or after a backslash is only shown, and does not scale the number.
pub(super) fn is_percentage(cell: &DataRef, format: &str) -> bool {
    matches!(cell, DataRef::Int(_) | DataRef::Float(_))
        && format.contains('%')
        && format.replace("\\%", "").split('"').step_by(2).any(|part| part.contains('%'))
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
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            text.clone()
        }
        DataRef::SharedString(text) => (*text).into(),
        DataRef::Error(_) => "#N/A".into(),
        DataRef::DateTime(moment) if !(0.0..2_958_466.0).contains(&moment.as_f64()) => {
            moment.as_f64().to_string()
        }
        DataRef::DateTime(moment) if moment.is_duration() || moment.as_f64() < 1.0 => {
            let seconds = (moment.as_f64() * 86_400.0).round() as u64;
            format!("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
        }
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
