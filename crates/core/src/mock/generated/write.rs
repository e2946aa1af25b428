//! Calls that write: they create, change and remove records.

use serde_json::{Map, Value};

use super::Answering;
use super::action::act;
use super::arguments::{Argument, Flattener, declared};
use super::record::{Origin, Presence, Record};
use super::role::Role;
use super::view::View;
use crate::ApiError;
use crate::mock::values::date::Timing;
use crate::mock::values::profile::Class;
use crate::mock::words::{Words, plain};
use crate::spec::Kind;

/// Gives a record the values of a write's arguments.
fn assign(view: &View, record: &mut Record, arguments: &[Argument]) {
    let value_of = |names: &str| arguments.iter().find(|it| it.words.without("new").is(names));
    // `update(id, field, value)` names its field.
    let named = value_of("field fieldname attribute property column")
        .and_then(|it| view.field_for(&Words::of(it.value.as_str()?)));
    if let (Some(field), Some(value)) = (named, value_of("value")) {
        return record.set(field, Some(value.value.clone()));
    }
    if let Some(last) = arguments.last().filter(|_| view.is_bare()) {
        record.set(view.fields()[0], Some(last.value.clone()));
    }
    for argument in arguments {
        let words = argument.words.without("new");
        let is_exact = |field: &str| plain(field) == words.joined();
        let is_taken = |field: &str| {
            !is_exact(field) && arguments.iter().any(|other| other.words.joined() == plain(field))
        };
        let near = || {
            view.field_near(&words).filter(|_| record.origin == Origin::Created && !words.is_key())
        };
        match view.field_for(&words).or_else(near).filter(|field| !is_taken(field)) {
            Some(field)
                if argument.value.is_null()
                    || view.adopt(record, field, &argument.value).is_some() =>
            {
                view.set(record, field, argument.value.clone());
            }
            Some(_) => {}
            None if argument.is_in_path || words.is_key() => {
                record.scope.insert(plain(&argument.name), argument.value.clone());
            }
            // Another method may show a field of this name.
            None => record.set(&argument.name, Some(argument.value.clone())),
        }
    }
}

impl<'v> Answering<'_, 'v> {
    /// `view` is the fullest of the resource, and `shown` the method's own.
    pub fn write(&mut self, view: &View<'v>, shown: Option<View<'v>>) -> Result<Value, ApiError> {
        let types = self.values.spec.types();
        let is_whole = |words: &Words, _: &_| {
            let holds_objects =
                |field| view.can_be(field, |kind| matches!(kind, Kind::Object(_) | Kind::Any));
            view.is_bare() || view.field_for(words).is_some_and(holds_objects)
        };
        let flattener = Flattener { types, method: self.method, is_whole };
        let arguments = flattener.flatten(self.arguments);
        let written = match self.plan.role {
            Role::Create => {
                batch(view, &arguments, &flattener).iter().map(|it| self.create(view, it)).collect()
            }
            role => {
                let (targets, rest) = self.targets(view, arguments.clone())?;
                for &index in &targets {
                    let record = &mut self.collection.records[index];
                    match role {
                        Role::Delete => record.presence = Presence::Deleted,
                        Role::Update => assign(view, record, &rest),
                        _ => act(view, record, &self.plan.words, &rest),
                    }
                    touch(view, record, &rest);
                }
                targets
            }
        };
        self.collection.is_changed = true;
        Ok(self.reply(view, shown, &written, &arguments))
    }

    fn create(&mut self, view: &View, arguments: &[Argument]) -> usize {
        let mut record = self.collection.blank(view);
        record.origin = Origin::Created;
        record.is_seen = true;
        // What the call could have said, and did not, is not made up.
        for param in declared(self.values.spec.types(), self.method) {
            let is_given = arguments.iter().any(|it| it.name == param.name);
            let Some(field) = view
                .field_for(&Words::of(param.name))
                .filter(|it| !is_given && view.key != Some(it))
            else {
                continue;
            };
            let default = param
                .schema
                .rules
                .get("default")
                .or(view.spot(field).and_then(|it| it.field.rules.get("default")));
            let is_the_servers = matches!(view.class(field), Some(Class::Date(..) | Class::Key))
                || Words::of(field).ends("status state slug");
            if default.is_some() || !is_the_servers {
                record.set(field, default.cloned());
            }
        }
        for field in view.fields().into_iter().filter(|field| comes_later(view, field)) {
            record.set(field, None);
        }
        assign(view, &mut record, arguments);
        // What was given as the reply is what has been created.
        for (name, value) in self.given_record().iter().flat_map(|it| it.as_object()).flatten() {
            record.set(view.field_for(&Words::of(name)).unwrap_or(name), Some(value.clone()));
        }
        // A key that the script chose is this record's alone.
        if let Some((key, own)) = view.key.and_then(|key| Some((key, view.cell(&record, key)?))) {
            let is_chosen = arguments.iter().any(|it| view.field_for(&it.words) == Some(key));
            let others = self.collection.records.iter_mut().filter(|_| is_chosen);
            others
                .filter(|it| {
                    it.with_scalar(key, |it| *it == own)
                        .unwrap_or_else(|| view.cell(it, key).as_ref() == Some(&own))
                })
                .for_each(|it| it.presence = Presence::Deleted);
        }
        self.collection.reserve_key(view, &record);
        self.collection.add(record)
    }

    fn given_record(&self) -> Option<&Value> {
        self.plan.layout.as_ref()?.path.iter().try_fold(self.given?, |value, name| value.get(name))
    }
}

/// The arguments of each record that a call creates. One that is given a list of records creates them all.
fn batch<'s, F: Fn(&Words, &Map<String, Value>) -> bool>(
    view: &View,
    arguments: &[Argument<'s>],
    flattener: &Flattener<'s, F>,
) -> Vec<Vec<Argument<'s>>> {
    // A record that is given as one value is given by its name.
    let fields_of = |item: &Value| match item {
        Value::Object(fields) => {
            fields.keys().any(|name| view.spot(name).is_some()).then(|| fields.clone())
        }
        name => view.spot("name").map(|_| Map::from_iter([("name".to_owned(), name.clone())])),
    };
    let is_records = |it: &&Argument| {
        let is_named_so = it.words.is("body records data") || it.words.noun() == view.noun;
        let is_alone = arguments.len() == 1 && it.value[0].is_object();
        (is_named_so || is_alone)
            && view.field_for(&it.words).is_none()
            && it.value.get(0).and_then(fields_of).is_some()
    };
    let Some(list) = arguments.iter().find(is_records) else { return vec![arguments.to_vec()] };
    let shared: Vec<Argument> =
        arguments.iter().filter(|it| it.name != list.name).cloned().collect();
    let each = |fields: Map<String, Value>| {
        let mut own = shared.clone();
        flattener.add(None, &fields, 2, &mut own);
        own
    };
    let items = list.value.as_array().into_iter().flatten().take(super::target::MAX_TARGETS);
    items.filter_map(fields_of).map(each).collect()
}

/// Whether a field may be null, and is about what happens to a record after it is created.
fn comes_later(view: &View, field: &str) -> bool {
    let Some(profile) =
        view.profile(field).filter(|_| view.can_be(field, |kind| *kind == Kind::Null))
    else {
        return false;
    };
    match profile.class {
        Class::Date(_, timing) => {
            timing != Timing::Origin && !profile.words.has("updated modified")
        }
        Class::Key => !profile.is_distinct && view.key != Some(field),
        _ => false,
    }
}

/// Notes that a record has changed, and when.
fn touch(view: &View, record: &mut Record, arguments: &[Argument]) {
    record.is_changed = true;
    let is_given =
        |field: &str| arguments.iter().any(|it| view.field_for(&it.words) == Some(field));
    for field in view
        .fields()
        .into_iter()
        .filter(|it| Words::of(it).has("updated modified") && !is_given(it))
    {
        if let Some(Class::Date(form, Timing::Since)) = view.class(field) {
            record.set(field, Some(form.write(view.values.hints.today.at(12, 0, 0, 0))));
        }
    }
}
