//! What a field holds, worked out once from its name, its schema and its description.

use serde_json::Value;

use super::date::{DateForm, Timing};
use super::described::Described;
use super::number::{Scale, numeric_value};
use super::placing::Placed;
use super::reference::Target;
use super::text::TextKind;
use super::{Spot, Values};
use crate::mock::words::Words;
use crate::script::Wish;
use crate::spec::{Kind, Schema};

#[derive(Clone, Debug, PartialEq)]
pub(in crate::mock) enum Class {
    /// It names a record, this one or another.
    Key,
    Date(DateForm, Timing),
    /// A number, or text that is one.
    Number(Scale),
    Text(TextKind),
    Flag,
}

pub(in crate::mock) struct Profile {
    pub class: Class,
    pub words: Words,
    /// Whether each record has its own, as with a name, and not one of a few, as with a status.
    pub is_distinct: bool,
    /// What its schema and its description give as its values.
    pub samples: Vec<Value>,
    /// Whether it has no others.
    pub has_only_samples: bool,
    /// The length of a text of digits.
    pub digits: Option<usize>,
    /// A regular expression that the script takes every value apart with.
    pub parsed_by: Option<String>,
    pub is_lower_case: bool,
    /// The field of other records whose values it has.
    pub refers_to: Option<Target>,
    /// The script's tests of it, each with a value that passes.
    pub sought: Vec<(Placed, Value)>,
}

impl Profile {
    /// Whether it says what its record is about.
    pub fn is_prose(&self) -> bool {
        self.class == Class::Text(TextKind::Sentence) || self.words.ends("title subject")
    }
}

fn says_date(words: &Words) -> Option<DateForm> {
    const EVENTS: &str = "created updated modified opened closed placed deleted expires";
    let is_day = words.ends("date day birthday birthdate dob deadline due")
        || words.0.len() > 1 && words.ends("on");
    if words.ends("datetime timestamp time")
        || words.0.len() > 1 && words.ends("at")
        || words.ends(EVENTS)
    {
        Some(DateForm::instant())
    } else if is_day || words.0.first().is_some_and(|first| first == "date") {
        Some(DateForm::day())
    } else {
        None
    }
}

/// The form of a number that is a moment.
fn epoch_form(words: &Words, schema: &Schema, described: &Described) -> Option<DateForm> {
    let is_said =
        described.says(&["unix", "epoch", "since 1970"]) || schema.format() == Some("unix-time");
    let is_named =
        says_date(words).is_some() && !words.ends("time day due") && !words.has("by per");
    if !is_said && !is_named {
        return None;
    }
    let is_fine = described.says(&["millisecond"]) || words.has("ms millis");
    Some(if is_fine { DateForm::Milliseconds } else { DateForm::Seconds })
}

fn text_date_form(words: &Words, described: &Described, example: Option<&str>) -> Option<DateForm> {
    let is_iso =
        described.says(&["iso 8601", "iso8601", "iso-8601", "rfc 3339", "rfc3339", "iso date"]);
    let standard = || match says_date(words) {
        _ if described.says(&["duration"]) => None,
        None if !described.says(&["time"]) => Some(DateForm::day()),
        form => form.or(Some(DateForm::instant())),
    };
    described
        .date_layout()
        .or_else(|| DateForm::of_example(example?))
        .or_else(|| is_iso.then(standard).flatten())
        .or_else(|| says_date(words).filter(|_| example.is_none()))
}

/// What the script's use of a text says of it, where nothing else does.
fn class_by_use(terms: &[Wish], words: &Words) -> Option<Class> {
    let dated = Class::Date(DateForm::day(), Timing::of(words));
    terms.iter().find_map(|wish| match wish {
        Wish::Dated => Some(dated.clone()),
        Wish::Above(Value::String(text)) | Wish::Below(Value::String(text)) => {
            DateForm::of_example(text).map(|form| Class::Date(form, Timing::of(words)))
        }
        Wish::Numeric | Wish::Above(Value::Number(_)) | Wish::Below(Value::Number(_)) => {
            Some(Class::Number(Scale::whole(1.0, 100.0)))
        }
        _ => None,
    })
}

impl Values {
    /// `schema` is a boolean, a number or a text. The field's own schema may lead to it through a union or a name.
    pub(super) fn work_out(&self, schema: &Schema, spot: Spot) -> Profile {
        let words = Words::of(spot.name).singular();
        let described = Described::of(spot.field.doc.as_deref().or(schema.doc.as_deref()));
        let choices = described.choices();
        let has_only_samples = !choices.is_empty();
        let mut samples: Vec<Value> = choices.into_iter().map(Value::from).collect();
        if samples.is_empty() {
            samples.extend(spot.field.rules.get("default").filter(|it| *it != "").cloned());
            samples.extend(spot.field.examples().iter().chain(schema.examples()).cloned());
            samples.extend(described.examples().into_iter().map(Value::from));
        }
        // What a generator of documents puts where no one gave an example.
        samples.retain(|sample| *sample != "string" && *sample != "");
        let mut samples: Vec<Value> =
            samples.iter().filter_map(|it| self.converted(schema, it)).collect();
        samples.dedup();

        let terms = self.hints.about(spot.name);
        let class = match schema.kind {
            Kind::Boolean => Class::Flag,
            Kind::String if has_only_samples && !samples.is_empty() => Class::Text(TextKind::Label),
            Kind::String => self.text_class(schema, spot, &described, samples.first()),
            _ => self.number_class(schema, spot, &described, samples.first()),
        };
        let parses = |wish: &Wish| match wish {
            Wish::Parses(pattern) if class == Class::Text(TextKind::Label) => Some(pattern.clone()),
            _ => None,
        };
        let refers_to = self
            .target(&words, &described, spot)
            .filter(|_| !matches!(class, Class::Flag | Class::Date(..)));
        let last_digits = words
            .0
            .last()
            .and_then(|word| word.strip_prefix("last")?.parse().ok())
            .filter(|count| (1..9).contains(count));
        let mut profile = Profile {
            is_distinct: spot.is_own
                || refers_to.is_none() && is_distinct(&class, &words, spot.owner),
            has_only_samples: has_only_samples && !samples.is_empty(),
            digits: described.digits().or(last_digits),
            is_lower_case: described.says(&["lowercase", "lower case", "lower-case"]),
            refers_to,
            parsed_by: terms.iter().find_map(parses).filter(|_| samples.is_empty()),
            sought: Vec::new(),
            class,
            words,
            samples,
        };
        profile.sought = self.sought_values(&profile, schema, spot);
        profile
    }

    fn number_class(
        &self,
        schema: &Schema,
        spot: Spot,
        described: &Described,
        sample: Option<&Value>,
    ) -> Class {
        let words = Words::of(spot.name);
        let is_reference = self.target(&words, described, spot).is_some();
        if spot.is_key || words.is_key() || is_reference || is_serial(&words, spot.owner) {
            return Class::Key;
        }
        if let Some(form) = epoch_form(&words, schema, described) {
            return Class::Date(form, Timing::of(&words));
        }
        let scale = Scale::of_name(&words, self.hints.anchor(0).year()).unwrap_or(Scale::ANY);
        let is_default =
            spot.field.rules.contains_key("default") && spot.field.examples().is_empty();
        let example = sample.and_then(numeric_value).filter(|_| !is_default && !words.ends("year"));
        Class::Number(scale.refined(described, example))
    }

    fn text_class(
        &self,
        schema: &Schema,
        spot: Spot,
        described: &Described,
        sample: Option<&Value>,
    ) -> Class {
        let words = Words::of(spot.name);
        let format = schema.format().unwrap_or_default();
        if let Some(form) = DateForm::of_format(format) {
            return Class::Date(form, Timing::of(&words));
        }
        if words.is_key() || described.names_a_key() || spot.field.references().is_some() {
            return Class::Key;
        }
        if let Some(kind) = TextKind::of_format(format) {
            return Class::Text(kind);
        }
        if let Some(form) = text_date_form(&words, described, sample.and_then(Value::as_str)) {
            return Class::Date(form, Timing::of(&words));
        }
        let kind = TextKind::of_name(&words.clone().singular(), spot.owner, described);
        let allows = |text: &str| self.fits(schema, &text.into());
        let is_decimal =
            format == "decimal" || allows("12.50") && !allows("a") && !allows("12.50a");
        let named = Scale::of_name(&words, self.hints.anchor(0).year());
        let example = sample.and_then(numeric_value);
        let is_worded = sample.is_some() && example.is_none()
            || words.ends("priority level position number day");
        match named {
            _ if is_decimal => {
                Class::Number(named.unwrap_or(Scale::ANY).refined(described, example))
            }
            Some(scale) if kind == TextKind::Label && !is_worded => {
                Class::Number(scale.refined(described, example))
            }
            _ if format.starts_with("int")
                || described.says(&[
                    "int64",
                    "integer",
                    "number as a string",
                    "numeric string",
                ]) =>
            {
                Class::Number(Scale::whole(1.0, 5000.0))
            }
            _ if kind == TextKind::Label && sample.is_none() => {
                class_by_use(self.hints.about(spot.name), &words).unwrap_or(Class::Text(kind))
            }
            _ => Class::Text(kind),
        }
    }
}

/// A record's own running number, as an issue has.
fn is_serial(words: &Words, owner: &str) -> bool {
    words.ends("number no") && (words.0.len() == 1 || words.stem().noun() == owner)
}

fn is_distinct(class: &Class, words: &Words, owner: &str) -> bool {
    const OWN: &str = "first last full given family display short legal user file email mail phone \
        mobile work home primary street node html external";
    // The `name` or the `customer_name` of a customer, and not its `company_name`.
    let stem = words.stem().without(OWN);
    let is_about_record = stem.0.is_empty() || stem.noun() == owner;
    match class {
        Class::Key => is_about_record && (words.is_key() || is_serial(words, owner)),
        Class::Text(TextKind::Url | TextKind::Sentence | TextKind::Uuid) => true,
        Class::Text(TextKind::Person) if !words.ends("name") => false,
        Class::Text(kind) => {
            is_about_record
                && (kind.identifies()
                    || words.ends("name title subject code key number reference token"))
        }
        Class::Date(..) | Class::Number(_) | Class::Flag => false,
    }
}
