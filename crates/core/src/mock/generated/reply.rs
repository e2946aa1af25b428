//! What a write gives back.

use serde_json::{Map, Value};

use super::Answering;
use super::action::follows_from;
use super::arguments::Argument;
use super::envelope::{AFFIRMATIONS, nothing};
use super::layout::{is_error_field, usual_object};
use super::role::Role;
use super::view::View;
use crate::mock::values::{Maker, Spot};
use crate::mock::words::Words;
use crate::spec::Kind;

impl<'v> Answering<'_, 'v> {
    /// `view` is the fullest of the resource, and `shown` the method's own.
    pub fn reply(
        &self,
        view: &View,
        shown: Option<View<'v>>,
        written: &[usize],
        arguments: &[Argument],
    ) -> Value {
        let Some(shown) = shown else {
            return self.values.whole(self.method.name(), &self.method.result);
        };
        if self.plan.layout.as_ref().is_some_and(|layout| layout.is_list) {
            let part = written.first().and_then(|&index| self.changed_list(view, index));
            return self.wrap(part.unwrap_or_else(|| self.rendered(&shown, written).into()), None);
        }
        let mut record = written
            .first()
            .map(|&index| self.collection.records[index].clone())
            .unwrap_or_default();
        let key = view
            .key
            .and_then(|key| view.cell(&record, key))
            .filter(|_| self.plan.role == Role::Create);
        let is_read = self.values.catalogue().resources[self.plan.resource].is_read;
        let is_stored = |field: &str| is_read && view.spot(field).is_some();
        if shown.is_bare() {
            // A write that gives one value gives the new key, or says that it worked.
            let told = key.into_iter().chain([true.into()]).filter(|_| {
                !(is_read && view.is_bare() && shown.can_be("", |kind| *kind != Kind::Boolean))
            });
            let told = told.filter_map(|it| shown.adopt(&record, "", &it)).next();
            return self.wrap(told.unwrap_or_else(|| shown.render(&record)), None);
        }
        for argument in arguments.iter().filter(|_| self.plan.role != Role::Create) {
            if let Some(field) = shown.field_for(&argument.words).filter(|field| !is_stored(field))
            {
                record.set(field, Some(argument.value.clone()));
            }
        }
        let Value::Object(mut fields) = shown.render(&record) else { return Value::Null };
        self.affirm(&shown, &mut fields, |field| {
            is_stored(field) && self.plan.role != Role::Delete
        });
        self.wrap(fields.into(), None)
    }

    /// The list inside a record that a write such as `addTags` gives, if it is one.
    fn changed_list(&self, view: &View, index: usize) -> Option<Value> {
        let layout = self.plan.layout.as_ref().filter(|_| self.plan.role == Role::Action)?;
        let names =
            layout.telling_name().into_iter().chain(self.plan.words.0.iter().map(String::as_str));
        let mut cells = names.filter_map(|name| {
            view.cell(&self.collection.records[index], view.field_for(&Words::of(name))?)
        });
        let schema = layout.payload(self.values.spec.types(), &self.method.result)?;
        Maker::new(self.values, 100).adopt(
            schema,
            &cells.find(Value::is_array)?,
            Spot::top("", schema),
        )
    }

    /// Has a reply say that the write worked, in the fields that are not the record's own.
    fn affirm(
        &self,
        shown: &View<'v>,
        fields: &mut Map<String, Value>,
        is_stored: impl Fn(&str) -> bool,
    ) {
        let types = self.values.spec.types();
        let record = self.plan.layout.as_ref().and_then(|it| it.record(types, &self.method.result));
        for (name, field) in record
            .and_then(|it| usual_object(types, it))
            .iter()
            .flat_map(|it| &it.fields)
            .filter(|(name, _)| !is_stored(name))
        {
            let words = Words::of(name).without("is was");
            let is_done = words.is(AFFIRMATIONS)
                || words.is("deleted removed sent")
                || self.plan.words.0.iter().any(|verb| follows_from(&words.joined(), verb));
            let spot = Spot { depth: 1, ..Spot::top(name, &field.schema) };
            let mut maker = Maker::new(self.values, 100);
            if is_error_field(name) {
                match nothing(&mut maker, field, spot) {
                    Some(empty) => _ = fields.insert(name.clone(), empty),
                    None => _ = fields.shift_remove(name),
                }
            } else if is_done && shown.can_be(name, |kind| *kind == Kind::Boolean) {
                fields.insert(name.clone(), true.into());
            } else if shown.key != Some(name)
                && !self.values.hints.about(name).is_empty()
                && words.ends("status state result code")
            {
                fields.insert(name.clone(), maker.value(&field.schema, spot));
            }
        }
    }
}
