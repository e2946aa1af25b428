//! The Rust half of `Intl`: locale data, and collation by ICU4X.

use std::rc::Rc;
use std::sync::LazyLock;

use icu_collator::options::{AlternateHandling, CaseLevel, CollatorOptions, Strength};
use icu_collator::preferences::{CollationCaseFirst, CollationNumericOrdering};
use icu_collator::{Collator, CollatorPreferences};
use icu_locale_core::Locale;
use rquickjs::{Exception, Function, Object, Result, Value};

use super::lines::Lines;
use super::natives::{Given, Natives};
use crate::sandbox::engine::runtime::Engine;

static DATA: LazyLock<Lines> = LazyLock::new(|| Lines::new(include_str!("locales.txt")));

/// See `IntlNatives` in `natives.d.ts`.
pub(super) fn natives<'js>(engine: &Rc<Engine<'js>>) -> Result<Object<'js>> {
    let natives = Natives(engine, Object::new(engine.ctx.clone())?);
    natives.add("data", |engine, given| DATA.parse(&engine.ctx, &given.text(0)?))?;
    natives.add("collator", collator)?;
    Ok(natives.1)
}

fn collator<'js>(engine: &Rc<Engine<'js>>, given: Given<'_, 'js>) -> Result<Function<'js>> {
    let uncovered = || Exception::throw_range(&engine.ctx, "this locale has no collation");
    let locale = Locale::try_from_str(&given.text(0)?).map_err(|_| uncovered())?;
    let mut preferences = CollatorPreferences::from(locale);
    let mut options = CollatorOptions::default();
    let sensitivity = given.text(1)?;
    options.strength = Some(match sensitivity.as_str() {
        "base" | "case" => Strength::Primary,
        "accent" => Strength::Secondary,
        _ => Strength::Tertiary,
    });
    options.case_level = (sensitivity == "case").then_some(CaseLevel::On);
    preferences.case_first = match given.text(2)?.as_str() {
        "upper" => Some(CollationCaseFirst::Upper),
        "lower" => Some(CollationCaseFirst::Lower),
        _ => None,
    };
    preferences.numeric_ordering = given.get::<bool>(3)?.then_some(CollationNumericOrdering::True);
    options.alternate_handling = given.get::<bool>(4)?.then_some(AlternateHandling::Shifted);
    let collator = Collator::try_new(preferences, options).map_err(|_| uncovered())?;
    // Sorting calls this millions of times, so it goes without `Natives` and copies no ASCII text.
    engine.function(move |engine, arguments| {
        let text = |index| {
            engine
                .argument(arguments, index)
                .get::<rquickjs::Coerced<rquickjs::String>>()?
                .0
                .to_cstring()
        };
        let order = collator.compare_utf8(text(0)?.as_bytes(), text(1)?.as_bytes());
        Ok(Value::new_int(engine.ctx.clone(), order as i32))
    })
}
