//! The fields that stand beside a list, around it or in its headers, by their plain names.

use serde_json::Value;

use super::arguments::{Role, whole_number};
use super::list::id_of;
use super::names::{self, is_among, plain};

/// The keys under which an object named `next` has its URL.
const URL_KEYS: [&str; 4] = ["href", "url", "uri", "link"];
/// Starts of a header's name that say nothing of its meaning.
const HEADER_PREFIXES: [&str; 5] = ["x-pagination-", "pagination-", "x-wp-", "x-ms-", "x-"];

#[derive(Default)]
pub struct Fields(pub Vec<(String, Value)>);

/// Without a prefix such as `hydra:`.
fn name_of(key: &str) -> String {
    plain(key.rsplit(':').next().unwrap_or(key))
}

/// Whether an object is about the pages, by what is in it: it has no list, and a field that can mean nothing else.
fn has_paging_fields(object: &Value) -> bool {
    let fields = || object.as_object().into_iter().flatten();
    let is_telling = |(key, value): (&String, &Value)| {
        let name = name_of(key);
        [names::HAS_MORE, names::TOTALS, names::PAGE_COUNTS].iter().any(|it| is_among(&name, it))
            || name == "next"
            || names::is_next_token(&name)
            || has_paging_fields(value)
    };
    id_of(object).is_none() && !fields().any(|(_, it)| it.is_array()) && fields().any(is_telling)
}

impl Fields {
    /// `name` is the object's own. If the method `has_pages`, any object in it may be about them.
    pub fn add_object(&mut self, object: &Value, name: &str, has_pages: bool) {
        for (key, value) in object.as_object().into_iter().flatten() {
            let key = name_of(key);
            match value {
                Value::Array(links) if names::is_list_of_links(&key) => {
                    let is_next = |it: &&Value| it["rel"] == "next" || it["relation"] == "next";
                    self.add_link(links.iter().find(is_next));
                }
                Value::Array(_) => {}
                Value::Object(_)
                    if names::is_envelope(&key) || has_pages && has_paging_fields(value) =>
                {
                    self.add_link(Some(value).filter(|_| key.starts_with("next")));
                    let is_of_records = name == "paging" && key == "cursors";
                    self.add_object(
                        value,
                        if is_of_records { names::LAST_CURSOR } else { &key },
                        has_pages,
                    );
                }
                Value::Object(_) if !is_among(&key, names::NEXT_TOKENS) => {}
                _ if name == "total" && key == "value" => self.add("totalcount", value),
                _ if name == names::LAST_CURSOR && key == "after" => {
                    self.add(names::LAST_CURSOR, value)
                }
                // In `next: { offset: 20 }`, it is not this page's offset.
                _ if name.starts_with("next") && !key.starts_with("next") => {
                    if Role::of(&key).is_some_and(|role| role != Role::Size) {
                        self.add(&format!("next{key}"), value);
                    }
                }
                _ => self.add(&key, value),
            }
        }
    }

    fn add(&mut self, name: &str, value: &Value) {
        self.0.push((name.into(), value.clone()));
    }

    fn add_link(&mut self, object: Option<&Value>) {
        if let Some(url) =
            URL_KEYS.iter().find_map(|key| object?.get(key).filter(|it| it.is_string()))
        {
            self.add("nextlink", url);
        }
    }

    pub fn add_headers(&mut self, headers: &Value) {
        for (name, value) in headers.as_object().into_iter().flatten() {
            let text = value.as_str().unwrap_or_default();
            match name.as_str() {
                "link" => self.add_link_header(text),
                "content-range" if !text.starts_with("bytes") => {
                    let (range, total) = text.rsplit_once('/').unwrap_or_default();
                    let start = range.rsplit(' ').next().and_then(|it| it.split('-').next());
                    self.add("totalcount", &total.into());
                    self.add("offset", &start.and_then(|it| it.parse::<u64>().ok()).into());
                }
                _ => {
                    let short =
                        HEADER_PREFIXES.iter().find_map(|it| name.strip_prefix(it)).unwrap_or(name);
                    // What stands before these is a vendor's name.
                    let start = short.find("next-").or(short
                        .rfind("after")
                        .filter(|_| !name.contains("retry") && !name.contains("reset")));
                    let short = plain(&short[start.unwrap_or(0)..]);
                    self.add(if short == "total" { "totalcount" } else { &short }, value);
                }
            }
        }
    }

    /// It may as well lead to documentation. Sentry's `next` stays, and says `results="false"`.
    fn add_link_header(&mut self, header: &str) {
        let links = || header.split('<').filter_map(|link| link.split_once('>'));
        let has = |rest: &str, words| {
            rest.split(|c: char| !c.is_alphanumeric()).any(|it| is_among(it, words))
        };
        if links().any(|(_, rest)| has(rest, "next prev previous first last")) {
            let next =
                links().find(|(_, rest)| has(rest, "next") && !rest.contains("results=\"false\""));
            self.add("nextlink", &next.map(|(url, _)| url).into());
        }
    }

    /// Those with any of the names, in the order of the names.
    pub fn named<'f>(&'f self, names: &'f str) -> impl Iterator<Item = &'f (String, Value)> {
        names.split_whitespace().flat_map(|name| self.0.iter().filter(move |(own, _)| own == name))
    }

    pub fn number(&self, names: &str) -> Option<u64> {
        self.named(names).find_map(|(_, value)| whole_number(value))
    }

    pub fn flag(&self, names: &str) -> Option<bool> {
        self.named(names).find_map(|(_, value)| flag(value))
    }
}

pub fn flag(value: &Value) -> Option<bool> {
    value.as_bool().or_else(|| value.as_str()?.to_lowercase().parse().ok())
}
