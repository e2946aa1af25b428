//! The Rust half of `meaning.js` and `where.js`, and what the engine tells the watch.

use std::cell::RefCell;

use rquickjs::{Error, Object, Result, Value};
use serde_json::from_str;

use super::natives::Natives;
use crate::host::Reply;
use crate::meaning::{Column, Report, Room, Watch};
use crate::sandbox::engine::RunSetup;
use crate::sandbox::engine::runtime::Engine;
use crate::source::Piece;
use crate::spec::Delivery;

pub(in crate::sandbox::engine) struct Watching<'js> {
    watch: Watch,
    /// For each test, the objects in which the script's side counts its values.
    tallies: Vec<Vec<Object<'js>>>,
    /// Whether the watch has seen anything since the host was last told its doubts.
    has_changed: bool,
    has_told_a_doubt: bool,
    /// While a summary is awaited: the columns whose values an earlier one of the same rows has counted.
    pub counted: Vec<String>,
}

impl Watching<'_> {
    pub fn new(setup: &RunSetup) -> RefCell<Self> {
        let watch = Watch::new(setup.meaning.clone().unwrap_or_default());
        RefCell::new(Self {
            watch,
            tallies: Vec::new(),
            has_changed: false,
            has_told_a_doubt: false,
            counted: Vec::new(),
        })
    }

    /// No JavaScript runs for this, so it works after the script has been stopped.
    fn count(&mut self) {
        for (test, tallies) in self.tallies.iter().enumerate() {
            let count = |tally: &Object| tally.get::<_, f64>("count").unwrap_or(1.0) as u64;
            self.watch.set_counts(test, tallies.iter().map(count));
        }
    }
}

pub(super) fn natives(host: &Natives) -> Result<()> {
    host.add("learn", |engine, given| {
        if engine.setup.meaning.is_some() {
            let vocabulary = from_str(&given.text(0)?).map_err(|_| Error::Unknown)?;
            engine.watching.borrow_mut().watch.learn(vocabulary);
        }
        Ok(())
    })?;
    host.add("openTest", |engine, given| {
        let relation = serde_json::from_value(given.text(0)?.into()).map_err(|_| Error::Unknown)?;
        let terms: Vec<rquickjs::String> = given.get(1)?;
        let terms: Vec<String> =
            terms.iter().map(|it| it.to_string_lossy()).collect::<Result<_>>()?;
        let Watching { watch, tallies, has_changed, .. } = &mut *engine.watching.borrow_mut();
        let test = watch.open(relation, &terms).inspect(|_| tallies.push(Vec::new()));
        *has_changed |= test.is_some();
        Ok(test.map(|test| vec![test, watch.decides(test).into()]))
    })?;
    host.add("meet", |engine, given| {
        let (test, value, tally): (usize, _, Object) =
            (given.get(0)?, given.text(1)?, given.get(2)?);
        let found = usize::try_from(tally.get::<_, i32>("found")?).ok();
        let Watching { watch, tallies, has_changed, .. } = &mut *engine.watching.borrow_mut();
        let (found, is_kept) = watch.meet(test, &value, found);
        tally.set("found", found.map_or(-1, |term| term as i32))?;
        *has_changed |= is_kept;
        if let Some(tallies) = tallies.get_mut(test).filter(|_| is_kept) {
            tallies.push(tally);
            return Ok("kept");
        }
        Ok(if watch.room(test) == Room::None { "none" } else { "hits" })
    })?;
    host.add("warnOfKeys", |engine, given| {
        let warning = format!(
            "the glossary gives several values for {:?}, and the script looks up only one of them; have it use `means`",
            given.text(0)?
        );
        if !engine.warnings.borrow().contains(&warning) {
            engine.warn(warning);
        }
        Ok(())
    })?;
    host.add("isInGlossary", |engine, given| {
        let is_text = given.get::<Value>(0)?.is_string();
        Ok(is_text && engine.watching.borrow().watch.is_in_glossary(&given.text(0)?))
    })?;
    host.add("select", |engine, given| {
        let method = engine.setup.methods.get(given.get::<usize>(0)?).ok_or(Error::Unknown)?;
        let column = Column::new(&method.name, &given.text(1)?);
        let values = from_str(&given.text(2)?).unwrap_or_default();
        engine.watching.borrow_mut().watch.select(column, values);
        Ok(())
    })
}

impl Engine<'_> {
    /// Shows the watch an answer that the script is about to get.
    pub fn show_watch(&self, method: usize, reply: &Reply) {
        let own = &self.setup.methods[method];
        let is_function = self.setup.functions.iter().any(|(index, _)| *index == method);
        if self.setup.meaning.is_none() || own.is_write || is_function {
            return;
        }
        let Watching { watch, has_changed, has_told_a_doubt, counted, .. } =
            &mut *self.watching.borrow_mut();
        // New rows can end a doubt, but only a test begins one.
        *has_changed |= *has_told_a_doubt;
        match (reply, own.delivery) {
            (Reply::Batch(batch), _) => watch.see_batch(&own.name, batch),
            (Reply::Groups(groups), _) => watch.see_groups(&own.name, groups, counted),
            // Its pieces have been shown.
            (Reply::Document(_), _) => watch.see_table(&own.name),
            (Reply::Value(value), Delivery::Value | Delivery::Promise) => {
                watch.see_value(&own.name, value)
            }
            // A table's call gives a cursor, and its end gives null.
            (Reply::Value(cursor), _) if !cursor.is_null() => watch.see_table(&own.name),
            (Reply::Value(_), _) => {}
        }
    }

    /// The same for a piece of a document, which lies in this field.
    pub fn show_watch_a_piece(&self, method: usize, field: Option<&str>, piece: Piece) {
        let members = match piece {
            _ if self.setup.meaning.is_none() => return,
            Piece::Items(items) => items.into(),
            Piece::Fields(fields) => fields.into(),
            Piece::Large(..) => return,
        };
        let name = &self.setup.methods[method].name;
        self.watching.borrow_mut().watch.see_piece(name, field, &members);
    }

    /// Before a write: tells the host which terms of `means` have matched nothing so far.
    pub fn tell_doubts(&self) {
        let watching = &mut *self.watching.borrow_mut();
        let may_differ = watching.watch.has_used_means();
        if self.setup.meaning.is_some() && may_differ && std::mem::take(&mut watching.has_changed) {
            watching.count();
            let doubts = watching.watch.doubts();
            watching.has_told_a_doubt = !doubts.is_empty();
            self.link.borrow_mut().doubt(doubts);
        }
    }

    pub fn watch_report(&self) -> Report {
        let watching = &mut *self.watching.borrow_mut();
        if self.setup.meaning.is_none() {
            return Report::default();
        }
        watching.count();
        watching.watch.report()
    }
}
