//! Paging as its user states it, for an API that goes its own way.

use serde::Deserialize;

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
