//! Which list of a reply is the one that comes in pages, and how pages are joined.

use serde_json::Value;

use super::names::{self, among, plain};
use super::{Pager, signs};

/// A list is looked for in objects this deep.
const MAX_DEPTH: usize = 4;

/// Where a reply has its list.
#[derive(Clone)]
pub struct List {
    pub path: Vec<String>,
    /// The path of another list that it could as well be.
    pub rival: Option<String>,
}

impl List {
    pub fn records<'v>(&self, reply: &'v Value) -> &'v [Value] {
        let found = self.path.iter().try_fold(reply, |outer, key| outer.get(key));
        found.and_then(Value::as_array).map_or(&[], Vec::as_slice)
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
        let evidence = |(path, records): &(Vec<String>, &[Value])| {
            let keys: Vec<String> = path.iter().map(|key| plain(key)).collect();
            let name = keys.last().map_or("", String::as_str);
            let is_aside =
                |key: &String| among(names::SIDE_LISTS, key) && !method.ends_with(key.as_str());
            let in_envelope = keys.iter().rev().skip(1).any(|key| names::is_envelope(key));
            let is_named_by_method = name.len() > 3 && method.contains(name.trim_end_matches('s'));
            [
                !keys.iter().any(is_aside),
                among(names::LISTS, name),
                !in_envelope,
                is_named_by_method,
                !records.is_empty(),
                size == Some(records.len() as u64),
                records.first().is_some_and(Value::is_object),
            ]
        };
        found.sort_by_cached_key(|it| std::cmp::Reverse((evidence(it), it.1.len())));
        let best = found.first()?;
        let is_rival = |it: &&(Vec<String>, &[Value])| {
            evidence(it) == evidence(best) && it.1.len() != best.1.len()
        };
        let rival = found.iter().find(is_rival).map(|(path, _)| path.join("."));
        Some(List { path: best.0.clone(), rival })
    }
}

fn collect_lists<'v>(
    value: &'v Value,
    path: &mut Vec<String>,
    found: &mut Vec<(Vec<String>, &'v [Value])>,
) {
    match value {
        Value::Array(records) => found.push((path.clone(), records)),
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
        (all, page) => *all = page,
    }
}

/// What tells a record from the others.
pub fn id_of(record: &Value) -> Option<&Value> {
    let mut ids = ["id", "Id", "ID", "_id", "uuid", "gid"].iter().filter_map(|key| record.get(key));
    ids.find(|it| it.is_string() || it.is_number())
}
