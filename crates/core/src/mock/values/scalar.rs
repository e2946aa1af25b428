//! One boolean, number or text for a spot.

use fastrand::Rng;
use serde_json::Value;

use super::date::{self, Timing};
use super::number::{Scale, number};
use super::profile::{Class, Profile};
use super::text::{TextKind, varied};
use super::{BLOCK, Spot, Values, pattern};
use crate::spec::{Kind, Schema};

/// Values that a field such as `status` takes, beside those that the script looks for.
const CATEGORIES: usize = 3;
const MAX_LENGTH: f64 = 4096.0;

impl Values {
    pub(super) fn scalar(&self, schema: &Schema, spot: Spot) -> Value {
        let profile = self.profile(schema, spot);
        let is_allowed = |value: &Value| profile.is_distinct || !self.is_forbidden(spot, value);
        if let Some(value) = self.sought_at(&profile, schema, spot).filter(is_allowed) {
            return value;
        }
        let of_row = |row| self.unsought(&profile, schema, Spot { row, ..spot });
        let mut value = (spot.row..spot.row + BLOCK)
            .map(of_row)
            .find(is_allowed)
            .unwrap_or_else(|| of_row(spot.row));
        // A row whose value is sought in just one other row takes the value that that row would have had.
        for _ in 0..profile.sought.len() {
            let Some((term, _)) =
                profile.sought.iter().find(|(term, own)| term.is_single && *own == value)
            else {
                break;
            };
            value = of_row(term.row);
        }
        value
    }

    /// One of `count` categories. Each shows in every `count` rows, in an order that differs between fields.
    pub(super) fn category(&self, count: usize, spot: Spot) -> usize {
        let round = spot.row / count;
        let shift =
            if round == 0 { 0 } else { self.rng(Spot { row: round, ..spot }).usize(..count) };
        (spot.row + shift) % count
    }

    fn unsought(&self, profile: &Profile, schema: &Schema, spot: Spot) -> Value {
        let mut rng = self.rng(spot);
        let referred =
            profile.refers_to.as_ref().and_then(|target| self.referred_value(target, spot));
        if let Some(value) = referred.and_then(|value| self.converted(schema, &value)) {
            return value;
        }
        let nth = match profile.class {
            _ if profile.is_distinct => spot.row,
            Class::Key | Class::Text(TextKind::Person | TextKind::Email | TextKind::Login) => {
                self.referred_row(spot)
            }
            _ if spot.is_fresh => 0,
            _ => self.category(CATEGORIES.max(profile.samples.len()), spot),
        };
        let natural = match &profile.class {
            Class::Flag => {
                return (!spot.is_fresh && self.category(2, spot) == 0).into();
            }
            _ if profile.has_only_samples => profile.samples[nth % profile.samples.len()].clone(),
            Class::Key => self.key(profile, schema, spot, nth),
            Class::Date(form, timing) => form.write(self.moment(*timing, form.has_time(), spot)),
            Class::Number(scale) => {
                match profile.samples.first().filter(|_| spot.row.is_multiple_of(BLOCK)) {
                    Some(sample) => sample.clone(),
                    None => number(scale.pick(schema, &mut rng)),
                }
            }
            Class::Text(kind) => self.text(profile, *kind, spot, nth).into(),
        };
        self.in_form(profile, schema, &natural)
            .unwrap_or_else(|| self.by_rules(profile, schema, &natural, nth))
    }

    fn moment(&self, timing: Timing, has_time: bool, spot: Spot) -> jiff::civil::DateTime {
        let today = self.hints.today;
        if spot.is_fresh && matches!(timing, Timing::Origin | Timing::Since) {
            return today.at(12, 0, 0, 0);
        }
        let mut rng = self.rng(Spot { name: "", ..spot });
        let day = date::day_of_row(self.hints.anchor(spot.row), spot.row, &mut rng);
        timing.moment(day, today, has_time, &mut rng)
    }

    fn key(&self, profile: &Profile, schema: &Schema, spot: Spot, nth: usize) -> Value {
        let serial = nth + 1;
        if schema.kind != Kind::String {
            let (least, _) = super::number::bounds(schema);
            return number(least.ceil().max(1.0) + nth as f64);
        }
        if let Some(kind) = schema.format().and_then(TextKind::of_format) {
            return kind.make("", nth, self.seed).into();
        }
        let stem = profile.words.stem().noun();
        let text = match (profile.samples.first().and_then(Value::as_str), profile.digits) {
            (Some(example), _) => {
                varied(example, nth).unwrap_or_else(|| format!("{example}{serial}"))
            }
            (None, Some(digits)) => format!("{serial:0digits$}"),
            _ if profile.words.ends("uuid guid") => TextKind::Uuid.make("", nth, self.seed),
            _ if profile.words.ends("sku") => format!("SKU-{serial}"),
            _ => format!(
                "{}-{serial}",
                [&stem, spot.owner, "id"].iter().find(|it| !it.is_empty()).unwrap_or(&"")
            ),
        };
        text.into()
    }

    fn text(&self, profile: &Profile, kind: TextKind, spot: Spot, nth: usize) -> String {
        if let Some(text) = profile
            .parsed_by
            .as_ref()
            .and_then(|rule| pattern::matching(rule, 0, &mut self.rng(spot)))
        {
            return text;
        }
        if let Some(digits) = profile.digits.filter(|_| kind != TextKind::Sentence) {
            return varied(&format!("1{}", "0".repeat(digits - 1)), nth).unwrap_or_default();
        }
        let samples: Vec<&str> = profile.samples.iter().filter_map(Value::as_str).collect();
        match samples.get(nth % samples.len().max(1)) {
            // People keep one name and one address in every field, so that those join.
            _ if matches!(kind, TextKind::Email | TextKind::Person) => {}
            Some(sample) if nth < samples.len() => return (*sample).into(),
            Some(sample) => match varied(sample, nth / samples.len()) {
                Some(text) => return text,
                None if !profile.is_distinct => return (*sample).into(),
                None if kind == TextKind::Label => return format!("{sample}{}", nth + 1),
                None => {}
            },
            None => {}
        }
        // The `name` of a product is the `product` or the `product_name` of an order.
        let label = profile.words.without("name title").0.join(" ");
        let is_bare = label.is_empty() || kind == TextKind::Slug;
        let label = if is_bare && !spot.owner.is_empty() {
            spot.owner
        } else if is_bare {
            "item"
        } else {
            &label
        };
        let text = kind.make(label, nth, self.seed);
        if profile.is_lower_case { text.to_lowercase() } else { text }
    }

    /// A value that keeps to the schema's rules, for a field whose natural value does not.
    fn by_rules(&self, profile: &Profile, schema: &Schema, natural: &Value, nth: usize) -> Value {
        let mut rng = Rng::with_seed(nth as u64);
        if schema.kind != Kind::String {
            return number(Scale::whole(nth as f64 + 1.0, nth as f64 + 1.0).pick(schema, &mut rng));
        }
        let length =
            |keyword| schema.number_rule(keyword).map(|length| length.min(MAX_LENGTH) as usize);
        let least = length("minLength").unwrap_or(0);
        let most = length("maxLength").unwrap_or(usize::MAX);
        let text = crate::json::text_of(natural);
        // The end is kept, since that is where texts of one kind differ.
        let count = text.chars().count();
        let ending = text.chars().skip(count.saturating_sub(most));
        let sized: String =
            ending.chain(std::iter::repeat_n('x', least.saturating_sub(count))).collect();
        let formatted =
            schema.format().and_then(TextKind::of_format).map(|kind| kind.make("", nth, self.seed));
        let rule = schema.rules.get("pattern").and_then(Value::as_str).unwrap_or_default();
        let extras = [3, 1, 0, 2, 8, 20, least as u32, (least as u32).saturating_sub(1)];
        let matching =
            extras.into_iter().filter_map(|extra| pattern::matching(rule, extra, &mut rng));
        let samples = profile.samples.iter().filter_map(|it| it.as_str().map(str::to_owned));
        let candidates = [sized.clone(), text.to_lowercase(), text.to_uppercase()].into_iter();
        let mut candidates =
            candidates.chain(formatted).chain(matching).chain(samples).map(Value::from);
        candidates.find(|it| self.fits(schema, it)).unwrap_or(sized.into())
    }
}
