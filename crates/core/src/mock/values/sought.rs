//! Values of a field that pass a script's tests of it.

use fastrand::Rng;
use jiff::ToSpan;
use serde_json::Value;

use super::date::{DateForm, iso_moment};
use super::number::{number, numeric_value};
use super::placing::{Placed, held_by};
use super::profile::{Class, Profile};
use super::text::TextKind;
use super::{Spot, Values, pattern};
use crate::json::text_of;
use crate::script::Wish;
use crate::spec::Schema;

/// Whether a test is for an empty text, or asks for no filter.
fn is_no_value(value: &Value) -> bool {
    matches!(value.as_str(), Some("" | "all" | "*"))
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

/// A round number on one side of a bound. `side` says which, and by how many steps.
fn number_beside(profile: &Profile, term: &Placed, bound: f64, side: f64) -> Option<Value> {
    let step = if bound.fract() == 0.0 { 1.0 } else { bound.abs() / 8.0 };
    let beside = bound + side * step;
    let is_signed = matches!(profile.class, Class::Number(scale) if scale.low < 0.0);
    // Data is above zero, unless the script is after what is not.
    let is_unlikely = beside < 0.0 && (term.is_unwanted || bound > 0.0) && !is_signed;
    (!is_unlikely && (bound != 0.0 || side < 0.0 || is_signed)).then(|| number(beside))
}

impl Values {
    /// The terms about a field that a value of it can pass, each with such a value.
    pub(super) fn sought_values(
        &self,
        profile: &Profile,
        schema: &Schema,
        spot: Spot,
    ) -> Vec<(Placed, Value)> {
        let mut terms: Vec<&Placed> = self.hints.placed(spot.name).iter().collect();
        // A script asks for a customer by `customerId`, which the customer itself calls `id`.
        if spot.is_key && profile.words.0.len() == 1 {
            terms.extend(self.hints.placed(&format!("{}{}", spot.owner, spot.name)));
        }
        let mut found: Vec<(Placed, Value)> = Vec::new();
        for term in terms {
            let Some(value) = self.satisfying(profile, schema, term, 1) else { continue };
            let is_taken = |(other, own): &(Placed, Value)| {
                other.row == term.row || profile.is_distinct && *own == value
            };
            // Many records can be about one matter, and only one has a name.
            let is_topic =
                profile.is_prose() && matches!(term.wish, Wish::Contains(_) | Wish::Matches(_));
            if !found.iter().any(is_taken) {
                found.push((
                    Placed {
                        is_single: term.is_single || profile.is_distinct && !is_topic,
                        ..term.clone()
                    },
                    value,
                ));
            }
        }
        found
    }

    /// The sought value that a row has, if any. Away from its own row, one that passes a bound lies further from it.
    pub(super) fn sought_at(
        &self,
        profile: &Profile,
        schema: &Schema,
        spot: Spot,
    ) -> Option<Value> {
        let (term, value) = self.held(&profile.sought, |(term, _)| term, spot)?;
        let is_bound = matches!(term.wish, Wish::Above(_) | Wish::Below(_));
        let further = (is_bound && spot.row != term.row)
            .then(|| self.satisfying(profile, schema, term, 2 + spot.row as i32 % 7));
        further.flatten().or_else(|| Some(value.clone()))
    }

    pub(super) fn held<'t, T>(
        &self,
        terms: &'t [T],
        placed: impl Fn(&T) -> &Placed,
        spot: Spot,
    ) -> Option<&'t T> {
        if terms.is_empty() || spot.is_fresh || spot.is_further_item {
            return None;
        }
        held_by(terms, placed, spot.row, self.rng(spot).usize(..))
    }

    pub(super) fn is_forbidden(&self, spot: Spot, value: &Value) -> bool {
        !spot.is_fresh
            && self.hints.placed(spot.name).iter().any(|term| term.forbids(spot.row, value))
    }

    /// Whether the script looks for a row in which this field is null or absent, and this is one.
    pub(super) fn is_sought_missing(&self, spot: Spot) -> bool {
        let terms = self.hints.placed(spot.name);
        let has_other_value = terms.iter().any(|it| it.row == spot.row && it.wish != Wish::Missing);
        !spot.is_key
            && !has_other_value
            && self.held(terms, |term| term, spot).is_some_and(|it| it.wish == Wish::Missing)
    }

    /// `distance` is how many steps beyond a bound it lies.
    fn satisfying(
        &self,
        profile: &Profile,
        schema: &Schema,
        term: &Placed,
        distance: i32,
    ) -> Option<Value> {
        let side = if matches!(term.wish, Wish::Above(_)) { distance } else { -distance };
        let nth = term.row;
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
            (Wish::Missing, Class::Flag) => false.into(),
            (Wish::Present, Class::Flag) => true.into(),
            (Wish::Equals(Value::String(part)), Class::Text(TextKind::Email))
                if part.contains('.') =>
            {
                TextKind::Email.holding(part, nth, self.seed).into()
            }
            (Wish::Equals(value), _) => value.clone(),
            (Wish::Contains(mark), _)
                if profile.is_prose() && matches!(mark.as_str(), "?" | "!") =>
            {
                format!("Is it so{mark}").into()
            }
            // A script that looks for a space or a comma takes the text apart.
            (Wish::Contains(text), _) if !text.contains(char::is_alphanumeric) => return None,
            (Wish::Contains(text), Class::Text(kind)) => kind.holding(text, nth, self.seed).into(),
            (Wish::Contains(text), _) => text.as_str().into(),
            (Wish::Matches(rule), Class::Text(kind)) => {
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
        let value =
            if profile.has_only_samples { profile.samples.iter().find(is_same)? } else { &value };
        self.in_form(profile, schema, value).filter(|it| !is_no_value(it))
    }
}
