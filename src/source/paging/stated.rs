//! Paging as its user states it, for an API that goes its own way.

use serde::Deserialize;
use serde_json::Value;

use super::arguments::whole_number;
use super::fields::flag;
use super::signs::{Signs, is_empty, is_url};
use super::{Page, Pager};
use crate::{Error, Method, Result};

/// How a method's list comes in pages. Set only what is not found by itself.
///
/// A field of a reply is a path such as `meta.next`, or `header.NAME`. An argument is its name, or
/// a path such as `body.cursor`.
///
/// ```
/// let mut paging = standin::source::Paging::default();
/// paging.next = Some("meta.resume_at".into());
/// paging.cursor = Some("resume".into());
/// ```
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Paging {
    /// The field that holds the list.
    pub items: Option<String>,
    /// The field that holds the next page's cursor, or its URL.
    pub next: Option<String>,
    /// The field of the last record that is the next page's cursor, such as `id`.
    pub key: Option<String>,
    /// The argument that takes the cursor.
    pub cursor: Option<String>,
    /// The argument that takes a page's number.
    pub page: Option<String>,
    /// The number of the first page.
    #[serde(alias = "first-page")]
    pub first_page: Option<u64>,
    /// The argument that takes the number of records to skip.
    pub offset: Option<String>,
    /// The field that counts the records of all pages.
    pub total: Option<String>,
    /// The field that is true while pages are left.
    pub more: Option<String>,
    /// Says that there are no pages, whatever a reply seems to say.
    pub none: bool,
}

/// Each with the pattern of its methods.
#[derive(Clone, Default)]
pub(in crate::source) struct Statements(pub Vec<(String, Paging)>);

impl Statements {
    /// Of several patterns that fit, the longest stands.
    pub fn of(&self, method: &Method) -> Paging {
        let fitting = self.0.iter().filter(|(pattern, _)| method.matches(pattern));
        let longest = fitting.max_by_key(|(pattern, _)| pattern.len());
        longest.map(|(_, paging)| paging.clone()).unwrap_or_default()
    }

    /// A misspelt pattern would state nothing.
    pub fn expect_to_fit(&self, methods: &[Method]) -> Result<()> {
        for (pattern, paging) in &self.0 {
            let wrong = |why: &str| Error::config(format!("the `paging` of {pattern:?} {why}"));
            if !methods.iter().any(|it| it.matches(pattern)) {
                return Err(wrong("fits no method of its source"));
            }
            let ways = [&paging.cursor, &paging.page, &paging.offset];
            if ways.into_iter().flatten().count() > 1 {
                return Err(wrong("can have only one of `cursor`, `page` and `offset`"));
            }
            if paging.key.is_some() && paging.cursor.is_none() {
                return Err(wrong("has a `key`, and needs the `cursor` argument that takes it"));
            }
        }
        Ok(())
    }
}

impl Pager {
    pub(super) fn add_stated(&self, signs: &mut Signs, page: &Page) {
        let stated = &self.stated;
        let field = |path: &Option<String>| stated_field(page, path.as_deref()?);
        let next = field(&stated.next);
        let counts = stated.page.is_some() || stated.offset.is_some() || stated.key.is_some();
        if next.is_some() || counts {
            // It still says that more is left, though the stated way leads there.
            signs.more = signs.more.or((next.is_none() && signs.says_more()).then_some(true));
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
    let part = |key: &str| value.get(key).or_else(|| value.get(key.parse::<usize>().ok()?));
    let inside = |(at, _): (usize, &str)| field_at(part(&path[..at])?, &path[at + 1..]);
    part(path).or_else(|| path.match_indices('.').find_map(inside))
}
