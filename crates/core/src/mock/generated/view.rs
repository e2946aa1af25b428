//! The shape in which one method shows a record.

use std::sync::Arc;

use jiff::ToSpan;
use jiff::civil::Date;
use serde_json::{Map, Value};

use super::layout::{own_key, usual_object};
use super::record::{Cell, Origin, Record};
use crate::mock::values::date::Timing;
use crate::mock::values::profile::{Class, Profile};
use crate::mock::values::{Maker, Spot, Values};
use crate::mock::words::{Words, plain};
use crate::spec::{Kind, Object, Rest, Schema};

/// Values that are made for one field of a record. The rows that only fill further pages get fewer.
const BUDGET: usize = 300;
const LATE_BUDGET: usize = 20;
const LATE_ROWS: usize = 24;
/// Where a record that is no object keeps its value.
const WHOLE: &str = "";

/// A resource's records as one method gives them.
pub(in crate::mock) struct View<'v> {
    pub(super) values: &'v Values,
    schema: &'v Schema,
    /// The kinds of object that a record can be. With none, it is one value.
    variants: Vec<&'v Object>,
    /// What such a value is called.
    name: &'v str,
    pub(super) noun: &'v str,
    is_list: bool,
    pub key: Option<&'v str>,
    /// The resource's fullest view, if this is another. A record's key comes from there.
    fullest: Option<Box<View<'v>>>,
    /// The first and the last day that the call asks about.
    pub(super) days: [Option<Date>; 2],
    /// Fields that the call wants as whole records, and not as their ids.
    pub(super) expanded: Vec<String>,
}

fn address(schema: &Schema) -> usize {
    std::ptr::from_ref(schema) as usize
}

/// A value that was written or made for another shape, as this field shows it. None if it is absent.
fn reshaped<'v>(
    maker: &mut Maker<'v>,
    value: Value,
    spot: Spot<'_, 'v>,
    optional: bool,
) -> Option<Value> {
    let kept = if value.is_null() {
        let empties = [Value::Null, Value::Array(Vec::new()), false.into(), 0.into()];
        empties
            .into_iter()
            .find(|empty| maker.adopt(spot.field, empty, spot).as_ref() == Some(empty))
    } else if maker.expands {
        None
    } else {
        maker.adopt(spot.field, &value, spot)
    };
    if optional && value.is_null() {
        return kept;
    }
    kept.or_else(|| Some(maker.value(spot.field, spot)))
}

impl<'v> View<'v> {
    pub fn of_resource(values: &'v Values, resource: usize) -> Option<Self> {
        Self::of_method(values, values.catalogue().resources[resource].fullest)
    }

    /// None if the method's result has no known shape.
    pub(super) fn of_method(values: &'v Values, index: usize) -> Option<Self> {
        let spec = &values.spec;
        let catalogue = values.catalogue();
        let plan = catalogue.plan(index);
        let resource = &catalogue.resources[plan.resource];
        let layout = plan.layout.as_ref()?;
        let schema = layout.record(spec.types(), &spec.method(index).result)?;
        let object = |it: &'v Schema| usual_object(spec.types(), it);
        let variants: Vec<&Object> = match layout.is_list {
            true => spec.types().alternatives(schema).into_iter().filter_map(object).collect(),
            false => object(schema).into_iter().collect(),
        };
        let is_other =
            |noun: &str| catalogue.by_noun(noun).is_some_and(|other| other != plan.resource);
        let method_name = spec.method(index).name.rsplit('.').next().unwrap_or_default();
        Some(Self {
            values,
            schema,
            key: variants
                .first()
                .and_then(|it| own_key(it, &resource.noun, is_other))
                .map(String::as_str),
            variants,
            name: layout.telling_name().unwrap_or(if plan.words.has("by for of") {
                &resource.noun
            } else {
                method_name
            }),
            noun: &resource.noun,
            is_list: layout.is_list,
            fullest: (resource.fullest != index)
                .then(|| Self::of_method(values, resource.fullest).map(Box::new))
                .flatten(),
            days: [None; 2],
            expanded: Vec::new(),
        })
    }

    /// Whether a record is one value, such as an address, and no object.
    pub(super) fn is_bare(&self) -> bool {
        self.variants.is_empty()
    }

    pub(super) fn fields(&self) -> Vec<&'v str> {
        let mut names: Vec<&str> = self
            .variants
            .first()
            .map_or(vec![WHOLE], |it| it.fields.keys().map(String::as_str).collect());
        for name in self.variants.iter().skip(1).flat_map(|it| it.fields.keys()) {
            if !names.contains(&name.as_str()) {
                names.push(name);
            }
        }
        names
    }

    /// Where a field of the first row is.
    pub fn spot(&self, field: &str) -> Option<Spot<'v, 'v>> {
        if self.is_bare() {
            let spot = Spot {
                owner: self.noun,
                is_own: self.is_list,
                ..Spot::top(self.name, self.schema)
            };
            return (field == WHOLE).then_some(spot);
        }
        let (name, found) = self.variants.iter().find_map(|it| it.fields.get_key_value(field))?;
        let is_key = self.key == Some(field);
        Some(Spot {
            owner: self.noun,
            depth: 1,
            is_key,
            is_own: is_key,
            ..Spot::top(name, &found.schema)
        })
    }

    /// The boolean, number or text that a field holds, alone or in a list.
    pub fn scalar_schema(&self, field: &str) -> Option<&'v Schema> {
        let types = self.values.spec.types();
        let items = |it: &'v Schema| match &it.kind {
            Kind::Array(item) => types.alternatives(item),
            _ => vec![it],
        };
        let mut members = types.alternatives(self.spot(field)?.field).into_iter().flat_map(items);
        members.find(|it| {
            matches!(it.kind, Kind::Boolean | Kind::Integer | Kind::Number | Kind::String)
        })
    }

    pub(super) fn profile(&self, field: &str) -> Option<Arc<Profile>> {
        Some(self.values.profile(self.scalar_schema(field)?, self.spot(field)?))
    }

    pub(super) fn class(&self, field: &str) -> Option<Class> {
        self.profile(field).map(|profile| profile.class.clone())
    }

    pub(super) fn can_be(&self, field: &str, test: impl Fn(&Kind) -> bool) -> bool {
        let types = self.values.spec.types();
        self.spot(field)
            .is_some_and(|spot| types.alternatives(spot.field).iter().any(|it| test(&it.kind)))
    }

    /// The field that an argument of this name is plainly about: `petId` is a pet's `id`.
    pub fn field_for(&self, words: &Words) -> Option<&'v str> {
        let fields: Vec<(String, &str)> =
            self.fields().into_iter().map(|it| (plain(it), it)).collect();
        let exact = |wanted: &str| {
            fields
                .iter()
                .find(|(own, _)| !wanted.is_empty() && own == wanted)
                .map(|(_, field)| *field)
        };
        let joined = words.joined();
        let singular = words.clone().singular().joined();
        let spellings = [
            joined.clone(),
            singular.clone(),
            format!("{joined}s"),
            singular.strip_prefix(self.noun).unwrap_or_default().to_owned(),
            format!("{}{singular}", self.noun),
            format!("{singular}id"),
            format!("{singular}ids"),
            if words.is_key() { words.stem().joined() } else { String::new() },
            if words.ends("ids") { format!("{}s", words.stem().joined()) } else { String::new() },
        ];
        let names_record =
            words.is_key() && (words.0.len() == 1 || words.stem().noun() == self.noun);
        spellings
            .iter()
            .find_map(|it| exact(it))
            .or(self.key.filter(|key| names_record && self.is_of_record(key)))
    }

    /// Whether a key is the record's. A reply can have one of its own, as a transfer between accounts does.
    fn is_of_record(&self, key: &str) -> bool {
        let stem = Words::of(key).stem().noun();
        self.fullest.is_none() || stem.is_empty() || stem == self.noun
    }

    /// What `field_for` finds, or else the one field whose name begins or ends with these words.
    pub(super) fn field_near(&self, words: &Words) -> Option<&'v str> {
        self.field_for(words).or_else(|| {
            let is_near = |field: &&str| {
                let own = Words::of(field).0;
                own.starts_with(&words.0) || own.ends_with(&words.0) && !words.is("id name type")
            };
            let mut near = self.fields().into_iter().filter(is_near);
            near.next().filter(|_| !words.0.is_empty() && near.next().is_none())
        })
    }

    fn maker(&self, record: &Record) -> Maker<'v> {
        let mut maker = Maker::new(
            self.values,
            if record.row < LATE_ROWS || record.is_written() { BUDGET } else { LATE_BUDGET },
        );
        maker.days = self.days;
        maker
    }

    /// The kind of object that a record is: the one that its tags say, or else each in turn.
    fn variant(&self, record: &Record) -> Option<&'v Object> {
        let cells = record.cells.borrow();
        let agrees = |object: &&&Object| {
            object.fields.iter().all(|(name, field)| match (&field.schema.kind, cells.get(name)) {
                (Kind::Const(tag), Some(Cell { value: Some(value), .. })) => tag == value,
                _ => true,
            })
        };
        if self.variants.len() < 2 {
            return self.variants.first().copied();
        }
        let first =
            if record.origin == Origin::MadeUp { record.row % self.variants.len() } else { 0 };
        let mut in_turn = self.variants.iter().cycle().skip(first).take(self.variants.len());
        in_turn.find(agrees).or(self.variants.first()).copied()
    }

    /// A record's value of a field. None if it is absent.
    pub(super) fn cell(&self, record: &Record, field: &str) -> Option<Value> {
        let spot = Spot {
            row: record.row,
            is_fresh: record.origin == Origin::Created,
            ..self.spot(field)?
        };
        let (spot, optional) = match self.variant(record) {
            Some(object) => object
                .fields
                .get(field)
                .map(|it| (Spot { field: &it.schema, ..spot }, it.optional))?,
            None => (spot, false),
        };
        let mut maker = self.maker(record);
        maker.expands = self.expanded.iter().any(|it| it == field);
        let known = record.cells.borrow().get(field).cloned();
        let shared_key = || {
            let fullest =
                self.fullest.as_ref().filter(|_| spot.is_key && self.is_of_record(field))?;
            Some(Cell { value: Some(fullest.cell(record, fullest.key?)?), fits: None })
        };
        let Some(cell) = shared_key().or(known) else {
            let is_left_out = optional && record.origin == Origin::Given;
            let value = if is_left_out {
                None
            } else {
                maker
                    .field(optional && !(spot.is_key && record.is_written()), spot)
                    .map(|it| self.in_sequence(record, field, it))
            };
            // A series depends on the days that the call asks about, and an expansion on the call.
            if !maker.expands
                && (self.days == [None; 2] || !value.as_ref().is_some_and(Value::is_object))
            {
                let cell = Cell { value: value.clone(), fits: Some(address(spot.field)) };
                record.cells.borrow_mut().insert(field.into(), cell);
            }
            return value;
        };
        if cell.fits == Some(address(spot.field)) && !maker.expands {
            return cell.value;
        }
        reshaped(&mut maker, cell.value.unwrap_or_default(), spot, optional)
    }

    /// A made-up date that would come before its record's start is moved to just after that.
    fn in_sequence(&self, record: &Record, field: &str, value: Value) -> Value {
        let moved = || {
            let Class::Date(form, timing @ (Timing::End | Timing::Since)) = self.class(field)?
            else {
                return None;
            };
            let before = if timing == Timing::End { Timing::Start } else { Timing::Origin };
            let start = self.fields().into_iter().find_map(|other| match self.class(other)? {
                Class::Date(form, own) if own == before => form.read(&self.cell(record, other)?),
                _ => None,
            })?;
            let is_sought = !self.values.hints.placed(field).is_empty();
            let later =
                start.checked_add(if form.has_time() { 1.hour() } else { 2.days() }).ok()?;
            let is_early = form.read(&value)?.date() < start.date()
                || form.has_time() && form.read(&value)? < start;
            self.adopt(record, field, &form.write(later)).filter(|_| is_early && !is_sought)
        };
        let is_scalar = value.is_string() || value.is_number();
        is_scalar.then(moved).flatten().unwrap_or(value)
    }

    /// Sets a field. If that is the id of another record, and this one shows that record too, it follows.
    pub(super) fn set(&self, record: &mut Record, field: &str, value: Value) {
        let words = Words::of(field);
        let whole = self
            .field_for(&words.stem())
            .filter(|it| words.ends("id") && words.0.len() > 1 && *it != field);
        if let Some(whole) =
            whole.filter(|it| self.can_be(it, |kind| matches!(kind, Kind::Object(_))))
        {
            let mut shown = if value.is_null() { None } else { self.cell(record, whole) };
            if let Some(id) = shown.as_mut().and_then(|it| it.get_mut("id")) {
                *id = value.clone();
            }
            record.set(whole, shown);
        }
        record.set(field, Some(value));
    }

    /// `value` as a field would hold it. None if it cannot.
    pub(super) fn adopt(&self, record: &Record, field: &str, value: &Value) -> Option<Value> {
        let spot = Spot { row: record.row, ..self.spot(field)? };
        self.maker(record).adopt(spot.field, value, spot)
    }

    pub(super) fn render(&self, record: &Record) -> Value {
        let Some(object) = self.variant(record) else {
            return self.cell(record, WHOLE).unwrap_or_default();
        };
        let shown = |name: &String| Some((name.clone(), self.cell(record, name)?));
        let mut fields: Map<String, Value> = object.fields.keys().filter_map(shown).collect();
        if let (Rest::Of(rest), Origin::Given) = (&object.rest, record.origin) {
            for (name, cell) in
                record.cells.borrow().iter().filter(|(name, _)| !object.fields.contains_key(*name))
            {
                let spot = Spot::top(name, rest);
                fields.extend(
                    cell.value
                        .as_ref()
                        .and_then(|it| self.maker(record).adopt(rest, it, spot))
                        .map(|it| (name.clone(), it)),
                );
            }
        }
        fields.into()
    }

    /// The record that a given value is.
    pub(super) fn given(&self, row: usize, value: &Value) -> Record {
        let mut record = Record { origin: Origin::Given, ..Record::made_up(row) };
        match value.as_object().filter(|_| !self.is_bare()) {
            Some(fields) => {
                fields.iter().for_each(|(name, value)| record.set(name, Some(value.clone())))
            }
            None => record.set(WHOLE, Some(value.clone())),
        }
        record
    }
}
