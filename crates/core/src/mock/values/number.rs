//! Numbers that suit a field's name, its description and its rules.

use fastrand::Rng;
use serde_json::Value;

use super::described::Described;
use crate::mock::words::Words;
use crate::spec::{Kind, Schema};

/// The numbers that a field would naturally hold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::mock) struct Scale {
    pub low: f64,
    pub high: f64,
    /// Decimal places.
    pub places: i32,
    pub is_money: bool,
}

pub(in crate::mock) fn number(value: f64) -> Value {
    if value.fract() == 0.0 && value.abs() < 9e15 { (value as i64).into() } else { value.into() }
}

/// A number, or text that is one.
pub(in crate::mock) fn numeric_value(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.trim().parse().ok().filter(|it: &f64| it.is_finite()))
}

impl Scale {
    pub const ANY: Self = Self { low: 1.0, high: 500.0, places: 2, is_money: false };
    const MONEY: Self = Self { low: 5.0, is_money: true, ..Self::ANY };

    pub fn whole(low: f64, high: f64) -> Self {
        Self { low, high, places: 0, is_money: false }
    }

    fn fractional(low: f64, high: f64) -> Self {
        Self { low, high, ..Self::ANY }
    }

    /// None if the name does not say that it is a number.
    pub fn of_name(words: &Words, year: i16) -> Option<Self> {
        const MONEY: &str = "price amount total subtotal cost balance fee salary wage revenue \
            income budget tax premium deductible spend spent";
        const COUNTS: &str = "count quantity qty num stock units days nights seats rank position";
        let year = f64::from(year);
        Some(if words.ends("year") {
            Self::whole(year - 2.0, year)
        } else if words.ends("month") {
            Self::whole(1.0, 12.0)
        } else if words.ends("age") {
            Self::whole(18.0, 80.0)
        } else if words.ends("rating stars priority level") {
            Self::whole(1.0, 5.0)
        } else if words.has("percent percentage pct") {
            Self::whole(1.0, 100.0)
        } else if words.ends("rate ratio share discount probability fraction confidence") {
            Self::fractional(0.05, 0.95)
        } else if words.has(COUNTS) || words.ends("number day hours") {
            Self::whole(1.0, 12.0)
        } else if words.has("duration minutes seconds views visits") {
            Self::whole(10.0, 90.0)
        } else if words.has("lat latitude lon lng longitude") {
            Self { places: 4, ..Self::fractional(-80.0, 80.0) }
        } else if words.has("cents") {
            Self::whole(500.0, 50_000.0)
        } else if words.has(MONEY) {
            Self::MONEY
        } else {
            return None;
        })
    }

    /// The same where the description or an example says more.
    pub fn refined(self, described: &Described, example: Option<f64>) -> Self {
        if let Some((low, high)) = described.range() {
            let is_whole = low.fract() == 0.0 && high.fract() == 0.0 && high - low > 1.0;
            return Self { low, high, places: if is_whole { self.places } else { 2 }, ..self };
        }
        if let Some(digits) = described.digits().filter(|digits| *digits < 16) {
            return Self::whole(10f64.powi(digits as i32 - 1), 10f64.powi(digits as i32) - 1.0);
        }
        if described.says(&["negative for", "negative if", "negative when", "negative means"]) {
            return Self { low: -self.high, ..self };
        }
        match example.filter(|example| *example > 0.0) {
            Some(example) if example.fract() == 0.0 && !self.is_money => {
                Self::whole((example / 2.0).ceil(), (example * 1.5).ceil())
            }
            Some(example) => {
                Self { low: example / 2.0, high: example * 1.5, places: self.places.max(2), ..self }
            }
            None if described.says(&["cents", "smallest currency unit"]) => {
                Self::whole(500.0, 50_000.0)
            }
            None => self,
        }
    }

    /// One of its numbers that the schema allows. Where the two do not meet, the schema decides.
    pub fn pick(self, schema: &Schema, rng: &mut Rng) -> f64 {
        let is_integer = schema.kind == Kind::Integer;
        let (least, most) = bounds(schema);
        let width = (self.high - self.low).max(1.0);
        let (low, high) = match (self.low.max(least), self.high.min(most)) {
            (low, high) if low <= high => (low, high),
            _ if least > self.high => (least, most.min(least + width)),
            _ => (least.max(most - width), most),
        };
        let multiple = schema.number_rule("multipleOf");
        // Dividing by a whole number gives the nearest float to a decimal, and multiplying by 0.01 does not.
        let steps_in_one = match multiple {
            Some(step) => 1.0 / step,
            None if is_integer => 1.0,
            None => 10f64.powi(self.places),
        };
        let at = |steps: f64| match multiple {
            Some(step) if step >= 1.0 => steps * step,
            _ => steps / steps_in_one,
        };
        let first = (low * steps_in_one).ceil();
        let last = (high * steps_in_one).floor();
        if first <= last {
            at(first + (rng.f64() * (last - first + 1.0)).floor())
        } else if !is_integer && multiple.is_none() {
            low.midpoint(high)
        } else if at(first) <= most {
            at(first)
        } else {
            at(last)
        }
    }

    pub fn text(self, number: f64) -> String {
        format!("{number:.*}", self.places as usize)
    }
}

/// The least and the greatest number that a schema allows.
pub(in crate::mock) fn bounds(schema: &Schema) -> (f64, f64) {
    let rule = |keyword| schema.number_rule(keyword);
    let above = rule("exclusiveMinimum").map(|limit| limit.next_up().max(limit + 1e-9));
    let below = rule("exclusiveMaximum").map(|limit| limit.next_down().min(limit - 1e-9));
    let least = above.into_iter().chain(rule("minimum")).fold(f64::MIN, f64::max);
    let most = below.into_iter().chain(rule("maximum")).fold(f64::MAX, f64::min);
    (least, most)
}
