//! What a reply says of the pages after it.

use serde_json::Value;

use super::arguments::{Role, whole_number};
use super::list::{List, id_of};
use super::names::{self, among, plain};
use super::{Page, Pager};
use crate::schema::{Kind, Schema, Types};
use crate::source::Arguments;

/// The keys under which an object named `next` has its URL.
const URL_KEYS: [&str; 4] = ["href", "url", "uri", "link"];
/// Starts of a header's name that say nothing of its meaning.
const HEADER_PREFIXES: [&str; 5] = ["x-pagination-", "pagination-", "x-wp-", "x-ms-", "x-"];

#[derive(Default)]
pub struct Signs {
    /// The next page's URL.
    pub link: Option<String>,
    /// What may lead to the next page, each with its field's name. The surest is first.
    pub tokens: Vec<(String, Value)>,
    /// Whether it has a place for a link or a token, and leaves that empty.
    pub has_empty_next: bool,
    pub more: Option<bool>,
    /// The records of all pages.
    pub total: Option<u64>,
    pub pages: Option<u64>,
    /// This page's own number, offset and greatest size.
    pub number: Option<u64>,
    pub offset: Option<u64>,
    pub size: Option<u64>,
}

/// What has been read of a list. Empty pages do not count.
#[derive(Clone, Copy, Default)]
pub struct Count {
    pub records: u64,
    pub pages: u64,
}

impl Count {
    /// If it is less than a reply counts: the number read, and the reply's number with its unit.
    pub fn shortfall(self, total: Option<u64>, pages: Option<u64>) -> Option<(u64, String)> {
        match (total, pages) {
            (Some(total), _) if self.records < total => {
                Some((self.records, format!("{total} records")))
            }
            // An empty list has one page.
            (None, Some(pages)) if self.pages.max(1) < pages => {
                Some((self.pages, format!("{pages} pages")))
            }
            _ => None,
        }
    }
}

/// The fields that stand beside a list, around it or in its headers, by their plain names.
#[derive(Default)]
struct Fields(Vec<(String, Value)>);

impl Fields {
    fn add_object(&mut self, object: &Value, name: &str) {
        for (key, value) in object.as_object().into_iter().flatten() {
            let key = plain(key);
            match value {
                Value::Array(links) if among("link links", &key) => {
                    let is_next = |it: &&Value| it["rel"] == "next" || it["relation"] == "next";
                    self.0.extend(links.iter().find(is_next).and_then(url_in).map(next_link));
                }
                Value::Array(_) => {}
                Value::Object(_) if names::is_envelope(&key) => {
                    let is_next = key.starts_with("next");
                    self.0.extend(url_in(value).filter(|_| is_next).map(next_link));
                    self.add_object(value, &key);
                }
                Value::Object(_) if !among(names::NEXT_TOKENS, &key) => {}
                _ if name == "total" && key == "value" => self.add("totalcount", value),
                // In `next: { offset: 20 }`, it is not this page's offset.
                _ if name.starts_with("next") && !key.starts_with("next") => {
                    let is_token = Role::of(&key).is_some_and(|role| role != Role::Size);
                    self.0.extend(is_token.then(|| (format!("next{key}"), value.clone())));
                }
                _ => self.add(&key, value),
            }
        }
    }

    fn add(&mut self, name: &str, value: &Value) {
        self.0.push((name.into(), value.clone()));
    }

    fn add_headers(&mut self, headers: &Value) {
        for (name, value) in headers.as_object().into_iter().flatten() {
            let text = value.as_str().unwrap_or_default();
            match name.as_str() {
                "link" if text.contains("rel") => {
                    self.add("nextlink", &next_in_header(text).into())
                }
                "content-range" if !text.starts_with("bytes") => {
                    let (range, total) = text.rsplit_once('/').unwrap_or_default();
                    let start = range.rsplit(' ').next().and_then(|it| it.split('-').next());
                    self.add("totalcount", &total.into());
                    self.add("offset", &start.and_then(|it| it.parse::<u64>().ok()).into());
                }
                _ => {
                    let short = HEADER_PREFIXES.iter().find_map(|it| name.strip_prefix(it));
                    let short = plain(short.unwrap_or(name));
                    self.add(if short == "total" { "totalcount" } else { &short }, value);
                }
            }
        }
    }

    /// Those with any of the names, in the order of the names.
    fn named<'f>(&'f self, names: &'f str) -> impl Iterator<Item = &'f (String, Value)> {
        names.split(' ').flat_map(|name| self.0.iter().filter(move |(own, _)| own == name))
    }

    fn number(&self, names: &str) -> Option<u64> {
        self.named(names).find_map(|(_, value)| whole_number(value))
    }

    fn flag(&self, names: &str) -> Option<bool> {
        self.named(names).find_map(|(_, value)| flag(value))
    }
}

impl Pager {
    pub(super) fn signs(&self, arguments: &Arguments, page: &Page, list: Option<&List>) -> Signs {
        let mut fields = Fields::default();
        fields.add_headers(&page.headers);
        let mut scopes = vec![&page.value];
        for key in list.and_then(|it| it.path.split_last()).map_or(&[][..], |(_, outer)| outer) {
            scopes.push(&scopes[scopes.len() - 1][key]);
        }
        for scope in scopes.into_iter().take_while(|it| self.is_listing(it)) {
            fields.add_object(scope, "");
        }
        let count = list.map_or(0, |it| it.records(&page.value).len()) as u64;
        let mut signs = self.usual_signs(&fields, arguments, list.map(|_| count));
        self.add_stated(&mut signs, page);
        signs
    }

    /// One record's `total` and `next` are its own.
    pub(super) fn is_listing(&self, reply: &Value) -> bool {
        self.params.has_position() || id_of(reply).is_none()
    }

    /// `count` is the length of the list, if there is one.
    fn usual_signs(&self, fields: &Fields, arguments: &Arguments, count: Option<u64>) -> Signs {
        let number = fields.number(names::NUMBERS).or(fields.number("number"));
        let offset = fields.number(names::OFFSETS).or(fields.number("start"));
        let size = fields.number(names::SIZES);
        let has_echo =
            fields.number("page currentpage offset skip startat limit perpage pagesize").is_some();
        let has_pages = count.is_some() && (!self.params.is_empty() || has_echo);
        let doubtful = |names: &'static str| if has_pages { names } else { "" };

        let sure_links = fields.named(names::NEXT_LINKS).filter_map(|(_, it)| it.as_str());
        let other_links = fields.named("next nextpage").filter_map(|(_, it)| it.as_str());
        let other_links = other_links.filter(|it| count.is_some() && is_url(it));
        let link = sure_links.chain(other_links).find(|it| !it.is_empty()).map(str::to_owned);

        let is_sure = |name: &str| {
            let rest = name.strip_prefix("next").unwrap_or_default();
            among(names::NEXT_TOKENS, name) || Role::of(rest).is_some_and(|it| it != Role::Size)
        };
        let is_echo = |name: &str, value: &Value| match name {
            "offset" | "page" if whole_number(value).is_some() => true,
            _ => self.params.positions().any(|it| it.get(arguments) == Some(value)),
        };
        let sure = fields.0.iter().filter(|(name, _)| is_sure(name));
        let others = fields.named(doubtful(names::DOUBTFUL_TOKENS));
        let places: Vec<_> = sure.chain(others.filter(|(name, it)| !is_echo(name, it))).collect();
        let is_token = |value: &Value| !is_empty(value) && !value.as_str().is_some_and(is_url);
        let tokens = places.iter().filter(|(_, it)| is_token(it)).map(|&it| it.clone()).collect();
        let is_left_empty = |(name, value): &(String, Value)| {
            is_empty(value) && !among("offset page cursor pagetoken after marker", name)
        };
        let has_empty_next =
            places.into_iter().chain(fields.named(names::NEXT_LINKS)).any(is_left_empty);

        let is_cut = count.and(fields.flag(names::IS_CUT)).filter(|is_cut| *is_cut);
        let more = is_cut
            .or(fields.flag(names::HAS_MORE))
            .or(fields.flag(doubtful("more next")))
            .or(fields.flag(doubtful(names::IS_LAST)).map(|is_last| !is_last));

        // A `count` is as often this page's length, or its greatest.
        let asked = self.params.size(arguments);
        let counted = fields.number(doubtful("count")).filter(|it| Some(*it) > count);
        let total = fields.number(names::TOTALS).or(fields.number(doubtful("total")));
        Signs {
            link,
            tokens,
            has_empty_next,
            more,
            total: count.and(total.or(counted.filter(|it| Some(*it) != asked))),
            pages: count
                .and(fields.number(names::PAGE_COUNTS).or(fields.number(doubtful("pages")))),
            number,
            offset,
            size: size.or(asked).filter(|size| *size > 0),
        }
    }

    fn add_stated(&self, signs: &mut Signs, page: &Page) {
        let stated = &self.stated;
        let field = |path: &Option<String>| stated_field(page, path.as_deref()?);
        let next = field(&stated.next);
        let counts = stated.page.is_some() || stated.offset.is_some() || stated.key.is_some();
        if next.is_some() || counts {
            signs.link = None;
            signs.tokens.clear();
            signs.has_empty_next = false;
        }
        match next {
            None => signs.has_empty_next |= stated.next.is_some(),
            Some(empty) if is_empty(empty) => signs.has_empty_next = true,
            Some(Value::String(url)) if stated.cursor.is_none() && is_url(url) => {
                signs.link = Some(url.clone());
            }
            Some(token) => {
                let name = self.params.positions().next().map(|it| format!("next{}", it.name));
                signs.tokens.push((name.unwrap_or_default(), token.clone()));
                signs.more = None;
            }
        }
        signs.total = field(&stated.total).and_then(whole_number).or(signs.total);
        signs.more = field(&stated.more).and_then(flag).or(signs.more);
    }
}

/// A key may have a dot in it, as `@odata.count` has.
pub fn stated_field<'p>(page: &'p Page, path: &str) -> Option<&'p Value> {
    let header = || page.headers.get(path.strip_prefix("header.")?.to_lowercase());
    field_at(&page.value, path).or_else(header)
}

pub fn field_at<'v>(value: &'v Value, path: &str) -> Option<&'v Value> {
    let inside = |(at, _): (usize, &str)| field_at(value.get(&path[..at])?, &path[at + 1..]);
    value.get(path).or_else(|| path.match_indices('.').find_map(inside))
}

/// Whether a field of a reply says something of its pages, and holds no records.
pub fn is_about_pages(name: &str, value: &Value) -> bool {
    match value {
        Value::Array(_) => among("link links", name),
        Value::Object(_) => names::is_envelope(name) || among(names::NEXT_TOKENS, name),
        _ => [names::NEXT_LINKS, names::NEXT_TOKENS, names::DOUBTFUL_TOKENS]
            .iter()
            .any(|names| among(names, name)),
    }
}

/// Whether a reply's type has a field for the next page's URL.
pub fn is_link_declared(result: &Schema, types: &Types) -> bool {
    let fields = |schema| {
        let objects = types.alternatives(schema).into_iter().filter_map(|it| match &it.kind {
            Kind::Object(object) => Some(&object.fields),
            _ => None,
        });
        objects.flatten().map(|(key, it)| (plain(key), &it.schema)).collect::<Vec<_>>()
    };
    let is_link = |name: &str| among(names::NEXT_LINKS, name) || among("next nextpage", name);
    fields(result).into_iter().any(|(name, schema)| {
        is_link(&name)
            || names::is_envelope(&name) && fields(schema).iter().any(|it| is_link(&it.0))
    })
}

fn flag(value: &Value) -> Option<bool> {
    value.as_bool().or_else(|| value.as_str()?.to_lowercase().parse().ok())
}

/// The ways in which APIs write that there is no next page.
fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(_) => true,
        Value::String(text) => matches!(text.as_str(), "" | "0" | "-1" | "null"),
        Value::Number(number) => number.as_i64().is_some_and(|it| it <= 0),
        Value::Array(parts) => parts.is_empty(),
        Value::Object(parts) => parts.is_empty(),
    }
}

/// A token in base64 may start with a slash too, but has no question mark.
fn is_url(text: &str) -> bool {
    let is_path = text.starts_with('/') && !text.contains(['+', '=']);
    text.contains("://") || text.contains('?') || is_path
}

fn url_in(object: &Value) -> Option<&Value> {
    URL_KEYS.iter().find_map(|key| object.get(key).filter(|it| it.is_string()))
}

fn next_link(url: &Value) -> (String, Value) {
    ("nextlink".into(), url.clone())
}

/// The URL that a `Link` header has as `rel="next"`. Sentry's stays, and says `results="false"`.
fn next_in_header(header: &str) -> Option<&str> {
    let is_next = |rest: &str| {
        let mut words = rest.split(|c: char| !c.is_alphanumeric());
        words.any(|word| word == "next") && !rest.contains("results=\"false\"")
    };
    let mut links = header.split('<').filter_map(|link| link.split_once('>'));
    links.find(|(_, rest)| is_next(rest)).map(|(url, _)| url)
}
