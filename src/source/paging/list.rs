//! Which list of a reply is the one that comes in pages, and how pages are joined.

use serde_json::{Map, Value};

use super::names::{self, is_among, plain};
use super::{Pager, signs};

/// A list is looked for in objects this deep.
const MAX_DEPTH: usize = 4;

/// Where a reply has its list.
pub struct List {
    pub path: Vec<String>,
    /// The path of another list that it could as well be.
    pub rival: Option<String>,
}

impl List {
    pub fn records<'v>(&self, reply: &'v Value) -> Vec<&'v Value> {
        self.path
            .iter()
            .try_fold(reply, |outer, key| outer.get(key))
            .map(records_in)
            .unwrap_or_default()
    }

    pub fn records_mut<'v>(&self, reply: &'v mut Value) -> Option<&'v mut Vec<Value>> {
        self.path.iter().try_fold(reply, |outer, key| outer.get_mut(key))?.as_array_mut()
    }
}

impl Pager {
    /// `size` is that of a full page, if it is known.
    pub(super) fn find_list(&self, reply: &Value, size: Option<u64>) -> Option<List> {
        let mut found = Vec::new();
        collect_lists(reply, &mut Vec::new(), &mut found);
        if let Some(stated) = &self.stated.items {
            let (path, _) = found.into_iter().find(|(path, _)| path.join(".") == *stated)?;
            return Some(List { path, rival: None });
        }
        let method = plain(&self.method);
        let evidence = |(path, records): &Found| {
            let keys: Vec<String> = path.iter().map(|key| plain(key)).collect();
            let name = keys.last().map_or("", String::as_str);
            let is_aside = |key: &String| {
                (is_among(key, names::SIDE_LISTS) || names::is_list_of_links(key))
                    && !method.ends_with(key.as_str())
            };
            let in_envelope = keys.iter().rev().skip(1).any(|key| names::is_envelope(key));
            let is_named_by_method = name.len() > 3 && method.contains(name.trim_end_matches('s'));
            [
                !keys.iter().any(is_aside),
                is_among(name, names::LISTS),
                !in_envelope,
                is_named_by_method,
                !records.is_empty(),
                size == Some(records.len() as u64),
                records.first().is_some_and(|it| it.is_object()),
            ]
        };
        found.sort_by_cached_key(|it| std::cmp::Reverse((evidence(it), it.1.len())));
        let best = found.first()?;
        let is_rival = |it: &&Found| evidence(it) == evidence(best) && it.1.len() != best.1.len();
        let rival = found.iter().find(is_rival).map(|(path, _)| path.join("."));
        Some(List { path: best.0.clone(), rival })
    }
}

/// A list's path, and its records.
type Found<'v> = (Vec<String>, Vec<&'v Value>);

fn records_in(list: &Value) -> Vec<&Value> {
    match list {
        Value::Array(records) => records.iter().collect(),
        Value::Object(by_id) => by_id.values().collect(),
        _ => Vec::new(),
    }
}

/// Some APIs give their records in an object, each under its id.
fn is_by_id(fields: &Map<String, Value>) -> bool {
    !fields.is_empty()
        && fields.iter().all(|(key, it)| key.contains(char::is_numeric) && it.is_object())
}

fn collect_lists<'v>(value: &'v Value, path: &mut Vec<String>, found: &mut Vec<Found<'v>>) {
    match value {
        Value::Array(_) => found.push((path.clone(), records_in(value))),
        Value::Object(fields) if is_by_id(fields) => found.push((path.clone(), records_in(value))),
        Value::Object(fields) if path.len() < MAX_DEPTH => {
            for (key, inner) in fields {
                path.push(key.clone());
                collect_lists(inner, path, found);
                path.pop();
            }
        }
        _ => {}
    }
}

/// Adds a page to those before it. The list at `path` grows, and so does any other that a page does
/// not just repeat. What is said of the pages is the last page's.
pub fn join(all: &mut Value, page: Value, path: Option<&[String]>) {
    match (all, page) {
        (Value::Array(all), Value::Array(mut page)) => {
            if path.is_some_and(<[_]>::is_empty) || *all != page {
                all.append(&mut page);
            }
        }
        (Value::Object(all), Value::Object(page)) => {
            let inner_path = |key: &str| {
                path?.split_first().filter(|(first, _)| *first == key).map(|(_, rest)| rest)
            };
            let is_about_pages = |key: &str, earlier: &Value| {
                inner_path(key).is_none() && signs::is_about_pages(&plain(key), earlier)
            };
            all.retain(|key, earlier| page.contains_key(key) || !is_about_pages(key, earlier));
            for (key, value) in page {
                match all.get_mut(&key) {
                    Some(earlier) if !is_about_pages(&key, earlier) => {
                        join(earlier, value, inner_path(&key));
                    }
                    _ => _ = all.insert(key, value),
                }
            }
        }
        (Value::Array(_) | Value::Object(_), Value::Null) => {}
        // PHP writes an empty object so.
        (Value::Object(_), Value::Array(page)) if page.is_empty() => {}
        (all, page) => *all = page,
    }
}

/// Whether one is the other, read a moment later: a count or a time in it may have changed.
pub fn is_same_record(one: &Value, other: &Value) -> bool {
    let fields = one.as_object().filter(|_| id_of(one).is_some() && id_of(one) == id_of(other));
    fields.is_some_and(|fields| {
        let changed = fields.iter().filter(|(key, it)| other.get(key) != Some(it)).count();
        changed <= (fields.len() - 1) / 3
    })
}

/// What tells a record from the others.
pub fn id_of(record: &Value) -> Option<&Value> {
    let mut ids = ["id", "Id", "ID", "_id", "uuid", "gid"].iter().filter_map(|key| record.get(key));
    ids.find(|it| it.is_string() || it.is_number())
}
