//! Calls that write: they create, change and remove records.

use serde_json::{Map, Value};

use super::arguments::{Argument, Flattener, declared};
use super::collection::Found;
use super::condition::Condition;
use super::envelope::{AFFIRMATIONS, nothing};
use super::layout::{is_error_field, usual_object};
use super::role::Role;
use super::view::{Origin, Presence, Record, View};
use super::{Answering, filter, not_found};
use crate::ApiError;
use crate::mock::values::date::Timing;
use crate::mock::values::profile::Class;
use crate::mock::values::{Maker, Spot};
use crate::mock::words::{Words, is_among, plain};
use crate::spec::Kind;

/// Verbs whose past tense is a state, for a `status` that lists no values.
const STATES: &str =
    "cancel close archive complete approve reject refund resolve publish ship deliver suspend";

fn state_after(verb: &str) -> String {
    match verb {
        "cancel" => "cancelled".into(),
        "ship" => "shipped".into(),
        _ => format!("{}ed", verb.trim_end_matches('e')),
    }
}

/// Whether a state or a flag is what a verb leads to: `closed` for `close`, and `open` for `reopen`.
fn follows_from(state: &str, verb: &str) -> bool {
    let state = plain(state);
    let stem = verb.trim_end_matches('e');
    stem.len() > 3 && (state.starts_with(stem) || verb.strip_prefix("re") == Some(&state))
}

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
                record.set(field, Some(argument.value.clone()));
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
                .filter(|it| view.cell(it, key).as_ref() == Some(&own))
                .for_each(|it| it.presence = Presence::Deleted);
        }
        self.collection.add(record)
    }

    fn given_record(&self) -> Option<&Value> {
        self.plan.layout.as_ref()?.path.iter().try_fold(self.given?, |value, name| value.get(name))
    }

    /// The records that a call names, and its other arguments.
    fn targets(
        &mut self,
        view: &View,
        mut arguments: Vec<Argument<'v>>,
    ) -> Result<(Vec<usize>, Vec<Argument<'v>>), ApiError> {
        let item = self.plan.item.as_deref();
        let identities = |argument: &Argument| -> Option<Vec<Condition>> {
            let values = argument
                .value
                .as_array()
                .map_or(std::slice::from_ref(&argument.value), Vec::as_slice);
            let each = |value: &Value| {
                filter::identity(view, &Argument { value: value.clone(), ..argument.clone() }, item)
            };
            values.iter().map(each).collect::<Option<Vec<_>>>().filter(|all| !all.is_empty())
        };
        let named = arguments
            .iter()
            .enumerate()
            .find_map(|(at, argument)| Some((at, identities(argument)?)));
        let sought: Vec<Vec<Condition>> = match named {
            Some((at, identities)) => {
                arguments.remove(at);
                identities.into_iter().map(|identity| vec![identity]).collect()
            }
            None => {
                let (naming, rest) = self.split_naming(view, arguments);
                arguments = rest;
                vec![filter::conditions(view, &naming, true)]
            }
        };
        let mut found = Vec::new();
        for conditions in sought {
            found.push(match self.collection.find(view, &conditions) {
                Found::Record(index) => index,
                Found::Deleted if !self.upserts() => return Err(not_found(view.noun)),
                Found::Deleted | Found::Nothing => {
                    let index = self.collection.supply(view, &conditions);
                    if self.upserts() {
                        self.collection.records[index].presence = Presence::Listed;
                    }
                    index
                }
            });
        }
        Ok((found, arguments))
    }

    /// Whether the method makes the record that it does not find.
    fn upserts(&self) -> bool {
        let is_put = self.method.route.as_ref().is_some_and(|route| route.starts_with("PUT "));
        self.plan.role == Role::Update
            && (is_put || self.plan.words.has("set put save upsert create"))
    }

    /// For a call with no key: the arguments that say which record it means, and the others.
    fn split_naming(
        &self,
        view: &View,
        arguments: Vec<Argument<'v>>,
    ) -> (Vec<Argument<'v>>, Vec<Argument<'v>>) {
        let is_update = self.plan.role == Role::Update;
        let last = arguments.len().saturating_sub(1);
        let is_name = |it: &Argument| {
            view.field_for(&it.words.without("old"))
                .and_then(|field| view.profile(field))
                .is_some_and(|it| it.is_distinct)
        };
        let first_name = arguments
            .iter()
            .position(is_name)
            .filter(|_| (last > 0 || !is_update) && self.method.route.is_none());
        let names = |at: usize, argument: &Argument| match self.plan.role {
            Role::Delete => true,
            _ if view.is_bare() => at < last || !is_update,
            _ => {
                argument.is_in_path
                    || first_name == Some(at)
                    || first_name.is_none()
                        && argument.words.is_key()
                        && self.method.route.is_none()
            }
        };
        let (naming, rest): (Vec<_>, Vec<_>) =
            arguments.into_iter().enumerate().partition(|(at, it)| names(*at, it));
        let renamed =
            |(_, it): (usize, Argument<'v>)| Argument { words: it.words.without("old"), ..it };
        (naming.into_iter().map(renamed).collect(), rest.into_iter().map(|(_, it)| it).collect())
    }

    fn reply(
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
            return self.wrap(self.rendered(&shown, written).into(), None);
        }
        let mut record = written
            .first()
            .map(|&index| self.collection.records[index].clone())
            .unwrap_or_default();
        let key = view
            .key
            .and_then(|key| view.cell(&record, key))
            .filter(|_| self.plan.role == Role::Create);
        let is_read = self.values.spec.inferred().catalogue(&self.values.spec).resources
            [self.plan.resource]
            .is_read;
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

/// The arguments of each record that a call creates. One that is given a list of records creates them all.
fn batch<'s, F: Fn(&Words, &Map<String, Value>) -> bool>(
    view: &View,
    arguments: &[Argument<'s>],
    flattener: &Flattener<'s, F>,
) -> Vec<Vec<Argument<'s>>> {
    let is_records = |it: &&Argument| {
        let mut items = it.value.as_array().into_iter().flatten();
        let is_record = |item: &Value| {
            item.as_object().is_some_and(|it| it.keys().any(|name| view.spot(name).is_some()))
        };
        let is_named_so = it.words.is("body records data")
            || it.words.noun() == view.noun
            || arguments.len() == 1;
        is_named_so && view.field_for(&it.words).is_none() && items.next().is_some_and(is_record)
    };
    let Some(list) = arguments.iter().find(is_records) else { return vec![arguments.to_vec()] };
    let each = |item: &Map<String, Value>| {
        let mut own: Vec<Argument> =
            arguments.iter().filter(|it| it.name != list.name).cloned().collect();
        flattener.add(None, item, 2, &mut own);
        own
    };
    list.value.as_array().into_iter().flatten().filter_map(Value::as_object).map(each).collect()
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

/// Does what a method's verb says, where the record has a list, a flag or a state for it.
fn act(view: &View, record: &mut Record, method: &Words, arguments: &[Argument]) {
    let is_list = |field: &&str| view.can_be(field, |kind| matches!(kind, Kind::Array(_)));
    for argument in arguments.iter().filter(|_| method.has("add remove delete")) {
        let Some(field) = view.field_for(&argument.words).filter(is_list) else { continue };
        let Some(Value::Array(named)) = view.adopt(record, field, &argument.value) else {
            continue;
        };
        let mut items =
            view.cell(record, field).and_then(|it| it.as_array().cloned()).unwrap_or_default();
        items.retain(|item| {
            !named
                .iter()
                .any(|it| it == item || it.get("name").is_some_and(|name| item["name"] == *name))
        });
        items.extend(named.into_iter().filter(|_| method.has("add")));
        record.set(field, Some(items.into()));
    }
    let verbs = method.without("add remove delete").without(view.noun).0;
    let mut has_state = false;
    for field in view.fields() {
        let words = Words::of(field).without("is");
        if view.can_be(field, |kind| *kind == Kind::Boolean) {
            let undoes = |verb: &String| {
                verb.strip_prefix("un").is_some_and(|verb| follows_from(&words.joined(), verb))
            };
            let sets = |verb: &String| follows_from(&words.joined(), verb);
            if verbs.iter().any(|verb| sets(verb) || undoes(verb)) {
                record.set(
                    field,
                    Some((verbs.iter().any(sets) && !method.has("delete remove")).into()),
                );
                has_state = true;
            }
        } else if let Some(state) =
            state_for(view, field, &verbs).filter(|_| words.ends("status state"))
        {
            record.set(field, Some(state));
            has_state = true;
        }
    }
    if method.has("cancel archive") && !has_state {
        record.presence = Presence::Unlisted;
    }
}

/// The value of a field such as `status` that one of these verbs leads to.
fn state_for(view: &View, field: &str, verbs: &[String]) -> Option<Value> {
    let members = view.values.spec.types().alternatives(view.spot(field)?.field);
    let constants = members.into_iter().filter_map(|it| {
        if let Kind::Const(value) = &it.kind { Some(value.clone()) } else { None }
    });
    let profile = view.profile(field);
    let mut known =
        constants.chain(profile.iter().flat_map(|it| it.samples.iter().chain(&it.sought).cloned()));
    let found = known.find(|state| {
        verbs.iter().any(|verb| state.as_str().is_some_and(|state| follows_from(state, verb)))
    });
    let is_open = profile.as_ref().is_some_and(|it| !it.has_only_samples);
    found.or_else(|| {
        verbs
            .iter()
            .find(|verb| is_open && is_among(verb, STATES))
            .map(|verb| state_after(verb).into())
    })
}
