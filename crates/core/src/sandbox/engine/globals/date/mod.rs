//! The Rust half of `Date`: time zones, and reading dates from text.

mod parse;
mod zone;

use std::rc::Rc;
use std::sync::LazyLock;

use jiff::tz::{TimeZone, TimeZoneDatabase};
use rquickjs::{Object, Result};

use super::lines::Lines;
use super::natives::Natives;
use crate::sandbox::engine::runtime::Engine;
use zone::Zone;

static NAMES: LazyLock<Lines> = LazyLock::new(|| Lines::new(include_str!("zones.txt")));

/// See `DateNatives` in `natives.d.ts`.
pub(super) fn natives<'js>(engine: &Rc<Engine<'js>>) -> Result<Object<'js>> {
    let natives = Natives(engine, Object::new(engine.ctx.clone())?);
    let own = engine.setup.timezone.as_deref().and_then(named).unwrap_or(Zone(TimeZone::UTC));
    natives.1.set("name", engine.setup.timezone.as_deref().unwrap_or("UTC"))?;
    natives.add("parse", move |_, given| {
        Ok(parse::time(&given.text(0)?, &own).map_or(f64::NAN, |time| time as f64))
    })?;
    natives.add("zone", |engine, given| {
        named(&given.text(0)?).map(|zone| clock(engine, zone)).transpose()
    })?;
    natives.add("names", |engine, given| {
        NAMES.parse(&engine.ctx, &given.text(0)?.to_ascii_lowercase())
    })?;
    Ok(natives.1)
}

fn named(name: &str) -> Option<Zone> {
    TimeZoneDatabase::bundled().get(name).ok().map(Zone)
}

fn clock<'js>(engine: &Rc<Engine<'js>>, zone: Zone) -> Result<Object<'js>> {
    let clock = Natives(engine, Object::new(engine.ctx.clone())?);
    let zone = Rc::new(zone);
    let add = |name, body: fn(&Zone, i64, usize) -> Option<i64>| {
        let zone = zone.clone();
        clock.add(name, move |_, given| {
            let index = given.get::<Option<usize>>(1)?.unwrap_or_default();
            let found = zone::whole(given.get(0)?).and_then(|time| body(&zone, time, index));
            Ok(found.map_or(f64::NAN, |number| number as f64))
        })
    };
    add("offset", |zone, time, _| zone.offset(time))?;
    add("field", |zone, time, index| zone.fields(time)?.get(index).copied())?;
    add("instant", |zone, local, _| zone.instant(local))?;
    add("summer", |zone, time, _| zone.is_summer(time).map(i64::from))?;
    clock.add("fields", move |_, given| {
        Ok(zone::whole(given.get(0)?).and_then(|time| zone.fields(time)).map(Vec::from))
    })?;
    Ok(clock.1)
}
