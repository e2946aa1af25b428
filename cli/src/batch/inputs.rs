//! A file of inputs, one JSON value on each line.

use std::path::Path;

use serde::de::IgnoredAny;
use serde_json::Value;
use standin::{Error, ErrorKind, Result};

const ADVICE: &str = "put one whole JSON value on each line, and nothing else";

/// A line that is not blank.
pub struct Line {
    /// Counted from 1, as an editor does.
    pub number: usize,
    text: Box<str>,
}

impl Line {
    pub fn is_json(&self) -> bool {
        self.input().is_ok()
    }

    pub fn input(&self) -> Result<Value> {
        serde_json::from_str(&self.text).map_err(|_| {
            Error::new(ErrorKind::Argument, format!("line {} is not JSON; {ADVICE}", self.number))
        })
    }
}

pub fn refuse(path: &Path, why: &str) -> Error {
    Error::new(ErrorKind::Source, format!("{}: {why}; nothing was run", path.display()))
}

/// A file of another kind is refused whole, since some of its lines could pass for inputs.
pub fn read(path: &Path, most: usize) -> Result<Vec<Line>> {
    let text = standin::text::read(path)?.replace("\r\n", "\n");
    let numbered = text.split(['\n', '\r']).zip(1..).filter(|(line, _)| !line.trim().is_empty());
    let lines: Vec<Line> =
        numbered.take(most + 1).map(|(text, number)| Line { number, text: text.into() }).collect();
    if lines.is_empty() || lines.len() > most {
        return Err(refuse(path, &format!("it must have 1 to {most} lines")));
    }
    let broken = lines.iter().filter(|line| !line.is_json()).count();
    let is_spread_out =
        || serde_json::Deserializer::from_str(&text).into_iter::<IgnoredAny>().all(|it| it.is_ok());
    if broken > 0 && (2 * broken > lines.len() || is_spread_out()) {
        return Err(refuse(path, &format!("it is not JSON Lines; {ADVICE}")));
    }
    Ok(lines)
}
