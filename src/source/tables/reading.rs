//! The settings that say how text tables are read.

use serde::Deserialize;

/// How text tables are read. What is not set is worked out from the file.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Reading {
    /// A label such as `utf-8`, `windows-1252` or `shift_jis`.
    pub encoding: Option<String>,
    /// What stands between cells.
    pub delimiter: Option<char>,
    /// What stands before a number's fraction.
    pub decimal: Option<Decimal>,
    /// How `03/04/2024` is read.
    pub dates: Option<DateOrder>,
    /// The line of the header, from 1, or 0 if there is none. All its cells are then taken for names, **which a model sees**.
    pub header_row: Option<u64>,
}

/// A decimal mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Decimal {
    /// `1,200.50`
    Point,
    /// `1.200,50`
    Comma,
}

/// The order of a date's parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum DateOrder {
    /// Day first.
    Dmy,
    /// Month first.
    Mdy,
    /// A year of two digits first.
    Ymd,
}

impl Reading {
    /// These settings, and `other`'s where these are not set.
    pub(super) fn or(&self, other: &Self) -> Self {
        Self {
            encoding: self.encoding.clone().or_else(|| other.encoding.clone()),
            delimiter: self.delimiter.or(other.delimiter),
            decimal: self.decimal.or(other.decimal),
            dates: self.dates.or(other.dates),
            header_row: self.header_row.or(other.header_row),
        }
    }
}
