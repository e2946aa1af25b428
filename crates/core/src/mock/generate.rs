//! Data from a schema.
//!
//! Every value is a function of the seed, its field's name and the number of the entity that it
//! belongs to. No state is kept, yet lists and lookups agree, and keys of one name join.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use fastrand::Rng;
use serde_json::{Map, Value};

use super::hints::Hints;
use super::scalars::{self, Words};
use super::table;
use crate::Spec;
use crate::host::Backend;
use crate::source::{Arguments, Call, Output, Query};
use crate::spec::{Kind, Object, Rest, Schema};
use crate::{ApiError, CallContext};

/// Entities of each kind: the length of a method's list, and the range of every key.
const ENTITIES: usize = 8;
/// Values that a field such as `status` takes, beside those that the script looks for.
const CATEGORIES: usize = 3;
/// Past either, only what is required is made. That is how a recursive schema ends.
const SOFT_DEPTH: usize = 6;
const BUDGET: usize = 5000;
/// A schema that requires itself has no value at all; this is where it gets null.
const HARD_DEPTH: usize = 40;

/// What kind of data a generated mock holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum World {
    Typical,
    /// Every list that may be empty is.
    Empty,
    /// Everything that may be null or absent is.
    Nulls,
}

pub(super) struct Generated {
    pub spec: Spec,
    pub world: World,
    pub seed: u64,
    pub hints: Arc<Hints>,
}

impl Backend for Generated {
    fn prepare(
        &self,
        method: usize,
        arguments: Arguments,
        _: CallContext,
    ) -> Result<Call, ApiError> {
        let method = self.spec.method(method);
        let made = |arguments| self.value(&method.result, method.name(), arguments);
        let answer = match method.row() {
            Some(_) => Output::Rows(table::answer(
                made(&Arguments::new()),
                &Query::read(method, &arguments)?,
            )),
            None => Output::Value(made(&arguments)),
        };
        Ok(Box::pin(async { Ok(answer) }))
    }
}

impl Generated {
    /// A value of `schema` that answers a call with these arguments.
    pub fn value(&self, schema: &Schema, name: &str, arguments: &Arguments) -> Value {
        let mut asked = Vec::new();
        collect_scalars(arguments, 0, &mut asked);
        let key = asked.iter().find(|(words, _)| words.is_key());
        let entity = key.map_or(0, |(_, id)| entity_of(id));
        let mut maker = Maker { mock: self, asked, budget: BUDGET, within: Vec::new() };
        maker.value(schema, Spot { name, owner: "", entity, own_key: true, depth: 0, lists: 0 })
    }
}

fn collect_scalars<'v>(
    fields: &'v Map<String, Value>,
    depth: usize,
    found: &mut Vec<(Words, &'v Value)>,
) {
    for (name, value) in fields {
        match value {
            Value::Object(inner) if depth < 2 && name != "where" => {
                collect_scalars(inner, depth + 1, found)
            }
            Value::Object(_) | Value::Array(_) | Value::Null => {}
            _ => found.push((Words::of(name), value)),
        }
    }
}

/// The entity that an id names: the mock's own ids end in its number.
fn entity_of(id: &Value) -> usize {
    let text = id.as_str().map_or_else(|| id.to_string(), str::to_owned);
    let digits = &text[text.trim_end_matches(|c: char| c.is_ascii_digit()).len()..];
    digits.parse::<usize>().map_or(text.len(), |number| number.saturating_sub(1)) % ENTITIES
}

/// Where a value goes.
#[derive(Clone, Copy)]
struct Spot<'s> {
    name: &'s str,
    /// The name of the type or the field that holds it.
    owner: &'s str,
    entity: usize,
    /// Whether a key here is the entity's own, and no reference to another.
    own_key: bool,
    depth: usize,
    /// How many lists it is inside.
    lists: usize,
}

struct Maker<'m> {
    mock: &'m Generated,
    asked: Vec<(Words, &'m Value)>,
    budget: usize,
    /// The named types that are being made.
    within: Vec<&'m str>,
}

impl<'m> Maker<'m> {
    fn rng(&self, spot: Spot) -> Rng {
        let mut hasher = rustc_hash::FxHasher::default();
        (self.mock.seed, spot.name, spot.entity).hash(&mut hasher);
        Rng::with_seed(hasher.finish()).fork()
    }

    fn asked(&self, names: &str) -> Option<&'m Value> {
        self.asked
            .iter()
            .find(|(words, _)| names.split(' ').any(|name| name == words.joined()))
            .map(|(_, value)| *value)
    }

    fn sparing(&self, spot: Spot) -> bool {
        let repeats = |name: &&str| self.within.iter().filter(|other| *other == name).count() > 2;
        self.budget == 0 || spot.depth > SOFT_DEPTH || self.within.last().is_some_and(repeats)
    }

    fn value(&mut self, schema: &'m Schema, spot: Spot) -> Value {
        self.budget = self.budget.saturating_sub(1);
        let deeper = Spot { depth: spot.depth + 1, ..spot };
        match &schema.kind {
            _ if spot.depth + self.within.len() > HARD_DEPTH => Value::Null,
            Kind::Null | Kind::Never => Value::Null,
            Kind::Const(value) => value.clone(),
            // Nothing is known, and an object at least lets a script read on.
            Kind::Any if spot.depth == 0 => Map::new().into(),
            Kind::Any => format!("{} {}", spot.name, spot.entity + 1).into(),
            Kind::Ref(name) => {
                let Some(named) = self.mock.spec.types().get(name) else { return Value::Null };
                self.within.push(name);
                let value = self.value(named, Spot { owner: name, ..spot });
                self.within.pop();
                value
            }
            Kind::Union(members) => self.choice(members, spot),
            Kind::Tuple(parts) => {
                let part = |(index, part)| {
                    self.value(part, Spot { entity: spot.entity + index, ..deeper })
                };
                parts.iter().enumerate().map(part).collect()
            }
            Kind::Array(item) => self.list(schema, item, deeper),
            Kind::Object(object) => self.object(schema, object, deeper),
            Kind::Boolean | Kind::Integer | Kind::Number | Kind::String => {
                self.scalar(schema, spot)
            }
        }
    }

    fn choice(&mut self, members: &'m [Schema], spot: Spot) -> Value {
        let types = self.mock.spec.types();
        let (null, mut others): (Vec<&Schema>, Vec<_>) =
            members.iter().partition(|it| types.resolve(it).kind == Kind::Null);
        let spared = self.sparing(spot)
            || self.mock.world == World::Nulls
            || leads_on(&Words::of(spot.name));
        if others.is_empty() || !null.is_empty() && spared {
            return Value::Null;
        }
        let is_leaf = |member: &&Schema| {
            !matches!(types.resolve(member).kind, Kind::Object(_) | Kind::Union(_) | Kind::Tuple(_))
        };
        if self.sparing(spot) && others.iter().any(is_leaf) {
            others.retain(is_leaf);
        }
        let echo = self
            .echo(spot)
            .filter(|asked| others.iter().any(|it| it.kind == Kind::Const(Value::clone(asked))));
        // In turn, so that every choice shows.
        let turn = spot.entity + self.rng(Spot { entity: 0, ..spot }).usize(..others.len());
        echo.cloned().unwrap_or_else(|| self.value(others[turn % others.len()], spot))
    }

    fn count(&self, schema: &Schema, keywords: [&str; 2], spot: Spot) -> usize {
        let number = |names| self.asked(names).and_then(Value::as_f64);
        let later_page = number("page pagenumber").is_some_and(|page| page > 1.0)
            || number("offset skip").is_some_and(|offset| offset > 0.0)
            || self
                .asked("cursor after startingafter pagetoken nexttoken startcursor")
                .is_some_and(|at| at != "");
        let wanted = match spot.lists {
            _ if self.mock.world == World::Empty || self.sparing(spot) => 0,
            0 if later_page => 0,
            0 => number("limit perpage pagesize first")
                .map_or(ENTITIES, |limit| ENTITIES.min(limit as usize)),
            _ => self.rng(spot).usize(1..=3),
        };
        let [least, most] = keywords
            .map(|keyword| schema.number_rule(keyword).map(|limit| limit.min(1000.0) as usize));
        wanted.min(most.unwrap_or(usize::MAX)).max(least.unwrap_or(0).min(self.budget.max(16)))
    }

    /// The entities of a list: all of them for a method's own, and a few for one inside an entity.
    fn entities<'s>(
        &self,
        count: usize,
        spot: Spot<'s>,
    ) -> impl Iterator<Item = Spot<'s>> + use<'s> {
        let first = if spot.lists == 0 { 0 } else { self.rng(spot).usize(..ENTITIES) };
        let range = ENTITIES.max(count);
        (0..count).map(move |index| Spot {
            entity: (first + index) % range,
            own_key: true,
            lists: spot.lists + 1,
            ..spot
        })
    }

    fn list(&mut self, schema: &Schema, item: &'m Schema, spot: Spot) -> Value {
        let count = self.count(schema, ["minItems", "maxItems"], spot);
        let mut items: Vec<Value> = Vec::new();
        let unique = schema.rules.contains_key("uniqueItems");
        for spot in self.entities(if unique && count > 0 { count + ENTITIES } else { count }, spot)
        {
            let value = self.value(item, spot);
            if items.len() < count && !(unique && items.contains(&value)) {
                items.push(value);
            }
        }
        items.into()
    }

    fn object(&mut self, schema: &Schema, object: &'m Object, spot: Spot) -> Value {
        let own = own_key(object, if spot.owner.is_empty() { spot.name } else { spot.owner });
        let mut fields = Map::new();
        let least = schema.number_rule("minProperties").unwrap_or(0.0) as usize;
        for (name, field) in &object.fields {
            let spared =
                self.sparing(spot) || self.mock.world == World::Nulls || leads_on(&Words::of(name));
            if !(field.optional
                && (spared && fields.len() >= least || field.schema.kind == Kind::Never))
            {
                let inner = Spot { name, owner: "", own_key: own == Some(name), ..spot };
                fields.insert(name.clone(), self.value(&field.schema, inner));
            }
        }
        if let (Rest::Of(rest), true) = (&object.rest, object.fields.is_empty()) {
            let count = self.count(schema, ["minProperties", "maxProperties"], spot);
            for spot in self.entities(count, spot) {
                fields.insert(format!("id-{}", spot.entity + 1), self.value(rest, spot));
            }
        }
        fields.into()
    }

    /// What the call asked for, if it named this field: a lookup gets its id back, and a filter its value.
    fn echo(&self, spot: Spot) -> Option<&'m Value> {
        let words = Words::of(spot.name);
        let same = self.asked(&words.joined()).filter(|_| spot.depth <= 3 && spot.lists <= 1);
        let same = same.filter(|_| !(spot.own_key && spot.lists > 0 && words.joined() == "id"));
        let mut keys = self.asked.iter().filter(|(words, _)| words.is_key());
        let is_subject = spot.own_key && spot.lists == 0 && spot.depth <= 2 && words.is_key();
        same.or_else(|| keys.next_back().filter(|_| is_subject).map(|(_, id)| *id))
    }

    fn scalar(&mut self, schema: &Schema, spot: Spot) -> Value {
        let words = Words::of(spot.name);
        let valid = |value: &Value| fits(&self.mock.spec, schema, value);
        if let Some(asked) = self.echo(spot).filter(|asked| valid(asked)) {
            return asked.clone();
        }
        let mut sought = self.mock.hints.values(spot.name, schema);
        sought.retain(valid);
        let mut rng = self.rng(spot);
        let nth = if words.is_key() && !spot.own_key && spot.entity >= sought.len() {
            rng.usize(..ENTITIES)
        } else if words.is_distinct() || spot.own_key {
            spot.entity
        } else if !sought.is_empty() && spot.entity < sought.len().max(ENTITIES / 2) {
            // Half of the rows hold what is sought, so tests of several fields meet in one row.
            spot.entity % sought.len()
        } else {
            sought.len()
                + (spot.entity + self.rng(Spot { entity: 0, ..spot }).usize(..CATEGORIES))
                    % CATEGORIES
        };
        if let Some(value) = sought.get(nth) {
            return value.clone();
        }
        let today = self.mock.hints.today;
        let page_count =
            matches!(&*words.joined(), "totalpages" | "pagecount" | "pages" | "lastpage");
        let item_count = matches!(&*words.joined(), "totalcount" | "totalitems" | "totalresults");
        let count = if page_count {
            1
        } else if self.mock.world == World::Empty {
            0
        } else {
            ENTITIES
        };
        match schema.kind {
            Kind::Boolean => (!leads_on(&words) && nth % 2 == 0).into(),
            Kind::String if leads_on(&words) && valid(&"".into()) => "".into(),
            Kind::String => scalars::text(schema, &words, nth, today, &mut rng).into(),
            _ if (page_count || item_count) && spot.lists == 0 && valid(&count.into()) => {
                count.into()
            }
            _ => scalars::numeric(schema, &words, nth, today, &mut rng),
        }
    }
}

/// Whether a field points to a further page. The mock's first page is its last.
fn leads_on(words: &Words) -> bool {
    let joined = words.joined();
    matches!(
        &*joined,
        "next"
            | "cursor"
            | "after"
            | "hasmore"
            | "more"
            | "hasnext"
            | "continuationtoken"
            | "istruncated"
    ) || words.has("next") && words.has("page cursor token url uri link offset")
}

/// The field that identifies an object: `id`, or one named after its type, or a key that stands first.
fn own_key<'o>(object: &'o Object, owner: &str) -> Option<&'o String> {
    let owner = Words::of(owner).joined();
    let names_owner = |name: &&String| {
        Words::of(name).joined().strip_suffix("id").is_some_and(|stem| {
            !stem.is_empty() && owner.trim_end_matches('s') == stem.trim_end_matches('s')
        })
    };
    let names = || object.fields.keys();
    let first = names().next().filter(|name| Words::of(name).is_key());
    names()
        .find(|name| name.eq_ignore_ascii_case("id"))
        .or_else(|| names().find(names_owner))
        .or(first)
}

fn fits(spec: &Spec, schema: &Schema, value: &Value) -> bool {
    match (&schema.kind, value) {
        (Kind::Boolean, Value::Bool(_)) => true,
        (Kind::String, Value::String(_)) | (Kind::Number, Value::Number(_))
            if schema.rules.is_empty() =>
        {
            true
        }
        _ => spec.compile(schema).is_some_and(|validator| validator.is_valid(value)),
    }
}
