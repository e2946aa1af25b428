//! Local time over all of JavaScript's 547,000 years, of which jiff has 20,000.
//!
//! Times are milliseconds since 1970. A local time is what UTC would be with the same clock face.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::tz::{Offset, TimeZone};

pub(super) const DAY: i64 = 86_400_000;
/// The furthest that a `Date` is from 1970.
pub(super) const RANGE: i64 = 100_000_000 * DAY;
/// The calendar repeats after 400 years, weekdays included.
const CYCLE: i64 = 146_097 * DAY;

pub(super) struct Zone(pub TimeZone);

/// None for NaN, and for what is out of range in every zone.
pub(super) fn whole(time: f64) -> Option<i64> {
    (time.abs() <= (RANGE + DAY) as f64).then_some(time as i64)
}

/// The same second in a cycle that is near, yet beyond every zone's changes, and the years moved.
fn fold(time: i64) -> Option<(Timestamp, i64)> {
    let cycle = time.div_euclid(CYCLE);
    let moved = cycle - cycle.clamp(-2, 1);
    let second = (time - moved * CYCLE).div_euclid(1000);
    Some((Timestamp::from_second(second).ok()?, moved * 400))
}

fn face(time: i64) -> Option<(DateTime, i64)> {
    fold(time).map(|(near, years)| (Offset::UTC.to_datetime(near), years))
}

/// When a month, counted from 1, begins.
pub(super) fn month_start(year: i64, month: i64) -> Option<i64> {
    let near = Date::new(2000 + year.rem_euclid(400) as i16, month.try_into().ok()?, 1).ok()?;
    let start = Offset::UTC.to_timestamp(near.at(0, 0, 0, 0)).ok()?.as_millisecond();
    (year.div_euclid(400) - 5).checked_mul(CYCLE)?.checked_add(start)
}

impl Zone {
    pub fn offset(&self, time: i64) -> Option<i64> {
        Some(i64::from(self.0.to_offset(fold(time)?.0).seconds()) * 1000)
    }

    /// Year, month from 0, day, weekday from Sunday, hour, minute, second and millisecond.
    pub fn fields(&self, time: i64) -> Option<[i64; 8]> {
        let (local, years) = face(time + self.offset(time)?)?;
        Some([
            i64::from(local.year()) + years,
            (local.month() - 1).into(),
            local.day().into(),
            local.weekday().to_sunday_zero_offset().into(),
            local.hour().into(),
            local.minute().into(),
            local.second().into(),
            time.rem_euclid(1000),
        ])
    }

    /// A local time that is skipped or repeated takes the offset from before the change.
    pub fn instant(&self, local: i64) -> Option<i64> {
        let (face, _) = face(local)?;
        let shift = Offset::UTC.to_timestamp(face).ok()?.as_millisecond()
            - self.0.to_timestamp(face).ok()?.as_millisecond();
        Some(local - shift)
    }

    /// As V8 judges it to name the zone: outside 1970 to 2038, by a year with the same calendar.
    pub fn is_summer(&self, mut time: i64) -> Option<bool> {
        if !(0..=i64::from(i32::MAX) * 1000).contains(&time) {
            let (face, years) = face(time)?;
            let weekday = face.date().first_of_year().weekday().to_sunday_zero_offset();
            let alike = if face.in_leap_year() { 1956 } else { 1967 } + i64::from(weekday) * 12;
            time += month_start(2008 + (alike - 2008).rem_euclid(28), 1)?
                - month_start(i64::from(face.year()) + years, 1)?;
        }
        Some(self.0.to_offset_info(fold(time)?.0).dst().is_dst())
    }
}
