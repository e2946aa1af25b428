//! The arguments with which a call chooses its page.

use serde_json::{Value, json};

use super::Paging;
use super::names::{self, is_among, plain};
use crate::schema::{Kind, Schema, Types};
use crate::source::Arguments;
use crate::source::json::into_fields;
use crate::{Error, Result};

/// Arguments are looked for this deep, as in `body.page.cursor`.
const MAX_DEPTH: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// A token from the last reply.
    Cursor,
    /// The id of the last record.
    After,
    /// The id of the first record, for a list that is read backwards.
    Before,
    Number,
    Offset,
    /// An offset only if the reply says that records are left.
    DoubtfulOffset,
    Size,
}

pub struct Param {
    pub role: Role,
    path: Vec<String>,
    /// The last part of its path, as in [`names`].
    pub name: String,
    /// Whether its type allows no number.
    pub is_text: bool,
    pub default: Option<u64>,
    pub minimum: Option<u64>,
}

pub struct Params(Vec<Param>);

impl Role {
    pub fn of(name: &str) -> Option<Self> {
        let has = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
        Some(match name {
            "endingbefore" => Self::Before,
            _ if is_among(name, names::CURSOR_ARGUMENTS) => Self::Cursor,
            _ if has(&["cursor", "pagetoken", "continuation"]) => {
                let leads_back = has(&["prev", "before", "endcursor"]);
                return (!leads_back).then_some(Self::Cursor);
            }
            _ if is_among(name, names::AFTER_ARGUMENTS) => Self::After,
            _ if is_among(name, names::NUMBERS) => Self::Number,
            _ if is_among(name, names::OFFSETS) => Self::Offset,
            _ if is_among(name, names::DOUBTFUL_OFFSETS) => Self::DoubtfulOffset,
            _ if is_among(name, names::SIZES) || name == "count" => Self::Size,
            _ => return None,
        })
    }
}

impl Param {
    fn new(role: Role, path: Vec<String>, schema: &Schema, types: &Types) -> Self {
        let alternatives = types.alternatives(schema);
        let rule = |keyword: &str| {
            let mut schemas = [schema].into_iter().chain(alternatives.iter().copied());
            schemas.find_map(|it| whole_number(it.rules.get(keyword)?))
        };
        let takes_number =
            |it: &&Schema| matches!(it.kind, Kind::Integer | Kind::Number | Kind::Any);
        Self {
            role,
            name: plain(path.last().map_or("", String::as_str)),
            path,
            is_text: !alternatives.iter().any(takes_number),
            default: rule("default"),
            minimum: rule("minimum"),
        }
    }

    pub fn get<'a>(&self, arguments: &'a Arguments) -> Option<&'a Value> {
        let (first, rest) = self.path.split_first()?;
        let value = rest.iter().try_fold(arguments.get(first)?, |outer, key| outer.get(key));
        value.filter(|it| !it.is_null() && *it != "")
    }

    /// The same arguments with this one set, as text or as a number as its type asks.
    pub fn set(&self, arguments: &Arguments, value: Value) -> Arguments {
        let value = match value {
            Value::Number(number) if self.is_text => number.to_string().into(),
            other if self.role != Role::Cursor && !self.is_text => {
                whole_number(&other).map_or(other, Value::from)
            }
            other => other,
        };
        let mut changed = Value::Object(arguments.clone());
        let mut place = &mut changed;
        for key in &self.path {
            if !place.is_object() {
                *place = json!({});
            }
            place = &mut place[key];
        }
        *place = value;
        into_fields(changed)
    }
}

impl Params {
    pub fn of(given: &Schema, types: &Types, identifiers: &[&str]) -> Self {
        let mut found = Vec::new();
        for (path, schema) in fields(given, types) {
            let name = plain(&path[path.len() - 1]);
            let is_in_envelope = path.len() > 1 && plain(&path[path.len() - 2]) == "page";
            let role = if is_in_envelope && name == "number" { "page" } else { &name };
            let in_brackets = || Role::of(&plain(path[path.len() - 1].split_once('[')?.1));
            let is_about_pages = names::is_envelope(&name) || name.starts_with("searchcriteria");
            let Some(role) = Role::of(role).or_else(|| in_brackets().filter(|_| is_about_pages))
            else {
                continue;
            };
            let alternatives = types.alternatives(schema);
            let is_time = |it: &&Schema| it.format().is_some_and(|format| format.contains("date"));
            let is_flag_or_list = |it: &&Schema| match &it.kind {
                Kind::Object(object) => !object.fields.is_empty(),
                kind => matches!(kind, Kind::Boolean | Kind::Array(_)),
            };
            if !identifiers.contains(&&*path[0])
                && !alternatives
                    .iter()
                    .any(|it| role != Role::Cursor && is_time(it) || is_flag_or_list(it))
            {
                found.push(Param::new(role, path, schema, types));
            }
        }
        let has_size = found.iter().any(|it| it.role == Role::Size);
        // Beside a page's number and no size, some APIs call the size `offset`.
        if !has_size && found.iter().any(|it| it.role == Role::Number) {
            found.iter_mut().filter(|it| it.name == "offset").for_each(|it| it.role = Role::Size);
        }
        found.retain(|it| it.role != Role::DoubtfulOffset || has_size && !it.is_text);
        Self(found)
    }

    /// A stated argument is the only one that chooses a page.
    pub fn with_stated(
        mut self,
        stated: &Paging,
        given: &Schema,
        types: &Types,
        method: &str,
    ) -> Result<Self> {
        let cursor = if stated.key.is_some() { Role::After } else { Role::Cursor };
        let ways = [
            (&stated.cursor, cursor),
            (&stated.page, Role::Number),
            (&stated.offset, Role::Offset),
        ];
        for (name, role) in ways {
            let Some(name) = name else { continue };
            let all = fields(given, types);
            let Some((path, schema)) = all.iter().find(|(path, _)| path.join(".") == *name) else {
                let known: Vec<String> = all.iter().map(|(path, _)| path.join(".")).collect();
                return Err(Error::config(format!(
                    "the `paging` of {method} names the argument {name:?}, and its arguments are {known:?}"
                )));
            };
            self.0.retain(|it| it.role == Role::Size && it.path != *path);
            self.0.push(Param::new(role, path.clone(), schema, types));
        }
        Ok(self)
    }

    pub fn with_role(&self, role: Role) -> Option<&Param> {
        self.0.iter().find(|it| it.role == role)
    }

    /// Those that choose where a page begins.
    pub fn positions(&self) -> impl Iterator<Item = &Param> {
        self.0.iter().filter(|it| it.role != Role::Size)
    }

    pub fn position_named(&self, name: &str) -> Option<&Param> {
        self.positions().find(|it| it.name == name)
    }

    pub fn has_size_named(&self, name: &str) -> bool {
        self.0.iter().any(|it| it.role == Role::Size && it.name == name)
    }

    pub fn has_position(&self) -> bool {
        self.positions().next().is_some()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The records on a full page, if the call or the argument's default tells.
    pub fn size(&self, arguments: &Arguments) -> Option<u64> {
        let sizes = || self.0.iter().filter(|it| it.role == Role::Size);
        let asked = sizes().find_map(|it| whole_number(it.get(arguments)?));
        asked.or_else(|| sizes().find_map(|it| it.default)).filter(|size| *size > 0)
    }

    /// The arguments that say which list it is, each as `path=value`.
    pub fn others(&self, arguments: &Arguments) -> Vec<String> {
        let mut others = Vec::new();
        let mut pending: Vec<(Vec<String>, &Value)> =
            arguments.iter().map(|(key, value)| (vec![key.clone()], value)).collect();
        while let Some((path, value)) = pending.pop() {
            match value {
                _ if value.is_null() || self.0.iter().any(|it| it.path == path) => {}
                Value::Object(inner) => pending.extend(
                    inner.iter().map(|(key, it)| ([&path[..], &[key.into()]].concat(), it)),
                ),
                _ => others.push(format!("{}={value}", path.join("."))),
            }
        }
        others.sort();
        others
    }
}

/// Each argument with its path, the outermost first.
fn fields<'s>(given: &'s Schema, types: &'s Types) -> Vec<(Vec<String>, &'s Schema)> {
    let mut all = vec![(Vec::<String>::new(), given)];
    let mut index = 0;
    while let Some((path, schema)) = all.get(index).cloned() {
        index += 1;
        // Deeper down, `page` and `start` are filters and data, unless their object is about pages.
        let is_open = match &path[..] {
            [] | [_] => true,
            [.., name] => path.len() < MAX_DEPTH && names::is_envelope(&plain(name)),
        };
        for alternative in types.alternatives(schema).into_iter().filter(|_| is_open) {
            let Kind::Object(object) = &alternative.kind else { continue };
            let inner = object.fields.iter();
            all.extend(inner.map(|(key, it)| ([&path[..], &[key.into()]].concat(), &it.schema)));
        }
    }
    all.split_off(1)
}

/// Headers, and some APIs' fields, have their numbers as text.
pub fn whole_number(value: &Value) -> Option<u64> {
    let float = || value.as_f64().filter(|it| it.fract() == 0.0 && *it >= 0.0).map(|it| it as u64);
    value.as_u64().or_else(float).or_else(|| value.as_str()?.trim().parse().ok())
}
