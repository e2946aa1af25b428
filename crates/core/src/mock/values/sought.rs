//! Values of a field that pass a script's tests of it.

use fastrand::Rng;
use jiff::ToSpan;
use serde_json::Value;

use super::date::{DateForm, iso_moment};
use super::number::{number, numeric_value};
use super::profile::{Class, Profile};
use super::{Spot, Values, pattern};
use crate::json::text_of;
use crate::script::{Term, Wish};
use crate::spec::Schema;

/// The most values that one field is given.
const MAX_VALUES: usize = 12;

/// Whether a test is for a missing value, which the world of nulls sees to, or asks for no filter.
fn is_no_value(value: &Value) -> bool {
    matches!(value.as_str(), Some("" | "NA" | "N/A" | "all" | "*"))
}

/// A moment of a day, a month or a year that a script names, or the nearest on one side of it.
fn moment_for(form: &DateForm, value: &Value, side: i32) -> Option<Value> {
    let text = text_of(value);
    let start = iso_moment(&text).or_else(|| form.read(value))?;
    let is_period =
        matches!(text.len(), 4 | 7 | 10) && start.time() == jiff::civil::Time::midnight();
    let moment = if is_period { start.date().at(12, 0, 0, 0) } else { start };
    Some(form.write(moment.checked_add(side.days()).ok()?))
}

/// The nearest round number on one side of a bound.
fn number_beside(profile: &Profile, term: &Term, bound: f64, side: f64) -> Option<Value> {
    let step = if bound.fract() == 0.0 { 1.0 } else { bound.abs() / 2.0 };
    let beside = bound + side * step;
    let is_signed = matches!(profile.class, Class::Number(scale) if scale.low < 0.0);
    // Data is above zero, unless the script is after what is not.
    let is_unlikely = beside < 0.0 && term.is_unwanted && !is_signed;
    (!is_unlikely && (bound != 0.0 || side < 0.0)).then(|| number(beside))
}

impl Values {
    pub(super) fn sought_values(
        &self,
        profile: &Profile,
        schema: &Schema,
        spot: Spot,
    ) -> Vec<Value> {
        let mut terms: Vec<&Term> = self.hints.about(spot.name).iter().collect();
        // A script asks for a customer by `customerId`, which the customer itself calls `id`.
        if spot.is_key && profile.words.0.len() == 1 {
            terms.extend(self.hints.about(&format!("{}{}", spot.owner, spot.name)));
        }
        let mut values = Vec::new();
        for (nth, term) in terms.into_iter().enumerate() {
            let value = self.satisfying(profile, term, nth).filter(|it| !is_no_value(it));
            let value = value.and_then(|value| self.in_form(profile, schema, &value));
            if let Some(value) =
                value.filter(|it| values.len() < MAX_VALUES && !values.contains(it))
            {
                values.push(value);
            }
        }
        values
    }

    fn satisfying(&self, profile: &Profile, term: &Term, nth: usize) -> Option<Value> {
        let side = if matches!(term.wish, Wish::Above(_)) { 1 } else { -1 };
        let value = match (&term.wish, &profile.class) {
            (Wish::Equals(value), Class::Date(form, _)) => moment_for(form, value, 0)?,
            (Wish::Contains(text), Class::Date(form, _)) => {
                moment_for(form, &text.as_str().into(), 0)?
            }
            (Wish::Above(bound) | Wish::Below(bound), Class::Date(form, _)) => {
                moment_for(form, bound, side)?
            }
            (Wish::Above(bound) | Wish::Below(bound), Class::Number(_)) => {
                number_beside(profile, term, numeric_value(bound)?, side.into())?
            }
            (Wish::Equals(value), _) => value.clone(),
            // A script that looks for a space or a comma takes the text apart.
            (Wish::Contains(text), _) if !text.contains(char::is_alphanumeric) => return None,
            (Wish::Contains(text), Class::Text(kind)) => kind.holding(text, nth, self.seed).into(),
            (Wish::Contains(text), _) => text.as_str().into(),
            (Wish::Matches(rule) | Wish::Parses(rule), Class::Text(kind)) => {
                let text = pattern::matching(rule, 0, &mut Rng::with_seed(self.seed))?;
                let text = Some(text).filter(|text| text.contains(char::is_alphanumeric))?;
                let is_anchored = rule.ends_with('$') && !text.starts_with(['@', '.']);
                if is_anchored { text.into() } else { kind.holding(&text, nth, self.seed).into() }
            }
            _ => return None,
        };
        // The description has the spelling, where the script has gone to lower case.
        let is_same = |sample: &&Value| {
            sample.as_str().zip(value.as_str()).is_some_and(|(a, b)| a.eq_ignore_ascii_case(b))
        };
        match profile.has_only_samples {
            true => profile.samples.iter().find(is_same).cloned(),
            false => Some(value),
        }
    }
}
