//! Years or dates as the names of columns, as in a budget or a pivot table.

use csv::StringRecord;
use jiff::civil::Date;

use super::signs::{self, Row};
use super::{cell, cells, date, filled, number};
use crate::source::DateOrder;
use crate::source::tables::labels::is_familiar;

fn period(cell: &str, order: DateOrder) -> Option<Date> {
    match number::shown(cell).parse::<i16>() {
        Ok(year) => Date::new(year, 1, 1).ok().filter(|_| (1900..2100).contains(&year)),
        Err(_) => date::parse(cell, order).filter(|it| it.time.is_none()).map(|it| it.date),
    }
}

/// Amounts such as 2000 and 2050 are in order too, and are further apart.
fn precedes(earlier: &Date, later: &Date) -> bool {
    (1..=366).contains(&(earlier.duration_until(*later).as_hours() / 24))
}

/// Whether a row is labels, and then periods in order over cells that are no periods.
pub(super) fn are_named_in(row: &StringRecord, below: &[Row]) -> bool {
    let (values, words): (Vec<&str>, Vec<&str>) = filled(row).partition(|it| signs::is_value(it));
    let is_in_order = |order: DateOrder| {
        let periods: Option<Vec<Date>> = values.iter().map(|it| period(it, order)).collect();
        periods.is_some_and(|it| {
            it.is_sorted_by(precedes) || it.iter().rev().is_sorted_by(|a, b| precedes(a, b))
        })
    };
    let orders = [DateOrder::Mdy, DateOrder::Dmy];
    let columns = cells(row).enumerate().filter(|(_, it)| signs::is_value(it));
    let data = columns.flat_map(|(index, _)| below.iter().map(move |it| cell(&it.cells, index)));
    let (alike, unlike): (Vec<&str>, Vec<&str>) = data
        .filter(|it| signs::is_value(it))
        .partition(|it| orders.iter().any(|&order| period(it, order).is_some()));
    values.len() > 1
        && orders.into_iter().any(is_in_order)
        && alike.len() * 2 < unlike.len()
        && words.iter().filter(|it| is_familiar(it)).count() * 2 >= words.len()
}
