//! Lists, objects and unions.

use jiff::ToSpan;
use jiff::civil::Date;
use serde_json::{Map, Value};

use super::described::Described;
use super::placing::Placed;
use super::reference::CHILDREN;
use super::{BLOCK, SOFT_DEPTH, Spot, Values};
use crate::json::text_of;
use crate::mock::World;
use crate::mock::generated::{PageField, own_key};
use crate::mock::words::{Words, plain};
use crate::script::Wish;
use crate::spec::{Kind, Object, Rest, Schema};

/// A schema that requires itself has no value at all; this is where it gets null.
const HARD_DEPTH: usize = 40;
/// Steps of making or fitting one value, which unions and required fields can multiply.
const MAX_STEPS: usize = 200_000;
/// Entries of a dictionary that is keyed by day, unless a call names the days.
const USUAL_DAYS: i32 = 14;
const MAX_DAYS: usize = 800;

/// Makes one value, and keeps it from growing without end.
pub(in crate::mock) struct Maker<'v> {
    pub(super) values: &'v Values,
    /// Past this many values, only what is required is made.
    budget: usize,
    pub(super) steps: usize,
    /// The named types that are being made.
    within: Vec<&'v str>,
    /// The first and the last day that the call asks about.
    pub days: [Option<Date>; 2],
    /// Whether a field that is an id or a whole record is the record.
    pub expands: bool,
}

impl<'v> Maker<'v> {
    pub fn new(values: &'v Values, budget: usize) -> Self {
        Self {
            values,
            budget,
            steps: MAX_STEPS,
            within: Vec::new(),
            days: [None; 2],
            expands: false,
        }
    }

    fn is_sparing(&self, spot: Spot) -> bool {
        let repeats = |name: &&str| self.within.iter().filter(|other| *other == name).count() > 2;
        self.budget == 0 || spot.depth > SOFT_DEPTH || self.within.last().is_some_and(repeats)
    }

    /// Whether what may be null or absent here is.
    fn leaves_out(&self, spot: Spot) -> bool {
        self.is_sparing(spot)
            || self.values.world == World::Nulls
            || PageField::leads_on(spot.name)
            || self.values.is_sought_missing(spot)
    }

    /// The value of an object's field. None if it is absent.
    pub fn field(&mut self, optional: bool, spot: Spot<'_, 'v>) -> Option<Value> {
        let is_absent = optional && (self.leaves_out(spot) || spot.field.kind == Kind::Never);
        (!is_absent).then(|| self.value(spot.field, spot))
    }

    pub fn value(&mut self, schema: &'v Schema, spot: Spot<'_, 'v>) -> Value {
        self.budget = self.budget.saturating_sub(1);
        self.steps = self.steps.saturating_sub(1);
        let deeper = Spot { depth: spot.depth + 1, ..spot };
        match &schema.kind {
            _ if spot.depth + self.within.len() > HARD_DEPTH || self.steps == 0 => Value::Null,
            Kind::Null | Kind::Never => Value::Null,
            Kind::Const(value) => value.clone(),
            // Nothing is known, and an object at least lets a script read on.
            Kind::Any if spot.depth == 0 => Map::new().into(),
            Kind::Any => format!("{} {}", spot.name, spot.row + 1).into(),
            Kind::Ref(name) => {
                let Some(named) = self.values.spec.types().get(name) else { return Value::Null };
                self.within.push(name);
                let value = self.value(named, spot);
                self.within.pop();
                value
            }
            Kind::Union(members) => self.choice(members, spot),
            Kind::Tuple(parts) => {
                let part =
                    |(index, part)| self.value(part, Spot { row: spot.row + index, ..deeper });
                parts.iter().enumerate().map(part).collect()
            }
            Kind::Array(item) => self.list(schema, item, deeper),
            Kind::Object(object) => self.object(schema, object, deeper),
            Kind::Boolean if PageField::leads_on(spot.name) => false.into(),
            Kind::String
                if PageField::leads_on(spot.name) && self.values.fits(schema, &"".into()) =>
            {
                "".into()
            }
            Kind::Boolean | Kind::Integer | Kind::Number | Kind::String => {
                self.values.scalar(schema, spot)
            }
        }
    }

    fn choice(&mut self, members: &'v [Schema], spot: Spot<'_, 'v>) -> Value {
        let types = self.values.spec.types();
        let (null, mut others): (Vec<&Schema>, Vec<_>) =
            members.iter().partition(|it| types.resolve(it).kind == Kind::Null);
        let is_root = self.values.is_hierarchy(spot) && spot.row == 0;
        if others.is_empty() || !null.is_empty() && (self.leaves_out(spot) || is_root) {
            return Value::Null;
        }
        if let Some(id) = self.id_of_record(&mut others, spot) {
            return id;
        }
        let is_leaf = |member: &&Schema| {
            !matches!(types.resolve(member).kind, Kind::Object(_) | Kind::Union(_) | Kind::Tuple(_))
        };
        if self.is_sparing(spot) && others.iter().any(is_leaf) {
            others.retain(is_leaf);
        }
        let is_allowed = |it: &&Schema| !matches!(&it.kind, Kind::Const(value) if self.values.is_forbidden(spot, value));
        if others.iter().any(is_allowed) {
            others.retain(is_allowed);
        }
        let sought = self.sought_members(&others, spot);
        let chosen = match self.values.held(&sought, |(term, _)| term, spot) {
            Some((_, member)) => member,
            None if spot.is_fresh => others[0],
            // In turn, so that every choice shows.
            None => {
                let first = self.values.rng(Spot { row: 0, ..spot }).usize(..others.len());
                others[(first + self.values.category(others.len(), spot)) % others.len()]
            }
        };
        self.value(chosen, spot)
    }

    /// Where a field is an id or the record itself, it is the id unless the call asks for more.
    fn id_of_record(&self, members: &mut Vec<&'v Schema>, spot: Spot) -> Option<Value> {
        let text = members.iter().find(|it| it.kind == Kind::String)?;
        let key = members.iter().find_map(|member| match &member.kind {
            Kind::Ref(name) => self.values.key_of_type(name, self.values.referred_row(spot)),
            _ => None,
        })?;
        if self.expands && spot.depth <= 1 {
            members.retain(|it| it.kind != Kind::String);
            members.truncate(1);
            return None;
        }
        self.values.converted(text, &key)
    }

    /// The constants among these that the script looks for.
    fn sought_members(&self, members: &[&'v Schema], spot: Spot) -> Vec<(&'v Placed, &'v Schema)> {
        let mut found = Vec::new();
        for term in self.values.hints.placed(spot.name) {
            let is_sought = |member: &&&Schema| match (&member.kind, &term.wish) {
                (Kind::Const(Value::String(own)), Wish::Equals(Value::String(text))) => {
                    plain(own) == plain(text)
                }
                (Kind::Const(Value::String(own)), Wish::Contains(text)) => {
                    plain(own).contains(&plain(text))
                }
                (Kind::Const(own), Wish::Equals(value)) => own == value,
                _ => false,
            };
            found.extend(members.iter().find(is_sought).map(|member| (term, *member)));
        }
        found
    }

    fn count(&self, schema: &Schema, keywords: [&str; 2], spot: Spot) -> usize {
        let wanted = match spot.depth {
            _ if self.values.world == World::Empty || self.is_sparing(spot) => 0,
            1 => BLOCK,
            _ => self.values.rng(spot).usize(1..=3),
        };
        let [least, most] = keywords
            .map(|keyword| schema.number_rule(keyword).map(|limit| limit.min(1000.0) as usize));
        wanted.min(most.unwrap_or(usize::MAX)).max(least.unwrap_or(0).min(self.budget.max(16)))
    }

    /// The spots of a list's items. Their rows follow on from that of the record that has the list.
    fn items<'s>(
        &self,
        count: usize,
        spot: Spot<'s, 'v>,
    ) -> impl Iterator<Item = Spot<'s, 'v>> + use<'s, 'v> {
        let first = self.values.referred_row(spot);
        (0..count).map(move |index| Spot {
            row: first + index,
            is_item: true,
            is_further_item: index > 0 && spot.depth > 1,
            is_fresh: false,
            ..spot
        })
    }

    fn list(&mut self, schema: &Schema, item: &'v Schema, spot: Spot<'_, 'v>) -> Value {
        let count = self.count(schema, ["minItems", "maxItems"], spot);
        if matches!(&item.kind, Kind::Ref(name) if self.values.noun_of_type(name) == spot.owner)
            && schema.rules.is_empty()
        {
            // A record's children are those whose parent it is.
            let rows =
                (CHILDREN * spot.row + 1..3 * BLOCK).take(if count == 0 { 0 } else { CHILDREN });
            return rows
                .map(|row| self.value(item, Spot { row, is_item: true, is_fresh: false, ..spot }))
                .collect();
        }
        let least = schema.number_rule("minItems").unwrap_or(0.0) as usize;
        let is_unique = schema.rules.contains_key("uniqueItems");
        let field = if item.doc.is_some() || !item.rules.is_empty() { item } else { spot.field };
        let mut items: Vec<Value> = Vec::new();
        for spot in self.items(if is_unique && count > 0 { count + 2 * BLOCK } else { count }, spot)
        {
            let value = self.value(item, Spot { field, ..spot });
            // A list of tags has none twice, whether or not its schema says so.
            let is_repeat =
                (is_unique || value.is_string() && least == 0) && items.contains(&value);
            if items.len() < count && !is_repeat {
                items.push(value);
            }
        }
        items.into()
    }

    fn object(&mut self, schema: &Schema, object: &'v Object, spot: Spot<'_, 'v>) -> Value {
        let type_name = self.within.last().filter(|name| {
            self.values.spec.types().get(name).is_some_and(|named| std::ptr::eq(named, schema))
        });
        let owner = match type_name {
            Some(name) => self.values.noun_of_type(name),
            None => Words::of(spot.name).noun(),
        };
        let key = own_key(object, &owner, |_| false);
        // An object with a key of its own is another record, which this one refers to.
        let is_other_record = key.is_some() && spot.depth > 1 && !spot.is_item;
        let row = if is_other_record { self.values.referred_row(spot) } else { spot.row };
        let outer = Spot { row, is_fresh: spot.is_fresh && !is_other_record, ..spot };
        let least = schema.number_rule("minProperties").unwrap_or(0.0) as usize;
        let mut fields = Map::new();
        for (name, field) in &object.fields {
            let is_key = key == Some(name);
            let inner = Spot {
                is_key,
                is_own: is_key,
                ..Spot::of_field(name, &field.schema, &owner, outer)
            };
            let optional =
                field.optional && (fields.len() >= least || field.schema.kind == Kind::Never);
            fields.extend(self.field(optional, inner).map(|value| (name.clone(), value)));
        }
        if let (Rest::Of(rest), true) = (&object.rest, object.fields.is_empty()) {
            fields = self.dictionary(schema, rest, spot);
        }
        self.count_truly(object, key.is_some(), &mut fields);
        fields.into()
    }

    /// Makes a count that stands beside one list that list's length.
    fn count_truly(&self, object: &Object, has_key: bool, fields: &mut Map<String, Value>) {
        let mut lists = fields.values().filter_map(Value::as_array);
        let Some(length) = lists.next().filter(|_| lists.next().is_none()).map(Vec::len) else {
            return;
        };
        for (name, value) in fields.iter_mut().filter(|(_, value)| value.is_u64()) {
            let Some(field) = object.fields.get(name) else { continue };
            let schema = self.values.spec.types().resolve(&field.schema);
            let is_count = matches!(PageField::of(name), Some(PageField::Total | PageField::Count));
            if is_count
                && !(has_key && name == "total")
                && schema.kind == Kind::Integer
                && self.values.fits(schema, &length.into())
            {
                *value = length.into();
            }
        }
    }

    fn dictionary(
        &mut self,
        schema: &Schema,
        entry: &'v Schema,
        spot: Spot<'_, 'v>,
    ) -> Map<String, Value> {
        let count = self.count(schema, ["minProperties", "maxProperties"], spot);
        let described = Described::of(spot.field.doc.as_deref().or(schema.doc.as_deref()));
        let words = Words::of(spot.name);
        let is_daily = words.has("date dates day days daily")
            || described.says(&["by date", "by day", "per day"]);
        let form = described.date_layout().or(is_daily.then(super::date::DateForm::day));
        let mut entries = Map::new();
        if let Some(form) = form.filter(|_| count > 0 && schema.rules.is_empty()) {
            let [first, last] = self.days;
            let last = last.unwrap_or(self.values.hints.anchor(0).max(first.unwrap_or(Date::MIN)));
            let first = first.or(last.checked_sub(USUAL_DAYS.days()).ok()).unwrap_or(last);
            for (index, day) in
                first.series(1.day()).take_while(|day| *day <= last).take(MAX_DAYS).enumerate()
            {
                let key = form.write(day.at(0, 0, 0, 0)).as_str().unwrap_or_default().to_owned();
                let row = spot.row * BLOCK + index;
                entries.insert(key, self.value(entry, Spot { row, field: entry, ..spot }));
            }
            return entries;
        }
        let types = self.values.spec.types();
        for inner in self.items(count, Spot { field: entry, ..spot }) {
            let value = self.value(entry, inner);
            // Records are keyed by their own key.
            let key = match &types.resolve(entry).kind {
                Kind::Object(object) => {
                    own_key(object, &words.noun(), |_| false).and_then(|key| value.get(key))
                }
                _ => None,
            };
            let key = key.filter(|key| !key.is_null()).map(text_of);
            let key = key.filter(|key| !entries.contains_key(key));
            entries.insert(key.unwrap_or_else(|| format!("key-{}", inner.row + 1)), value);
        }
        entries
    }
}
