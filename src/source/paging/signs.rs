//! What a reply says of the pages after it.

use serde_json::Value;

use super::arguments::{Role, whole_number};
use super::fields::Fields;
use super::list::{List, id_of};
use super::names::{self, is_among, plain};
use super::{Page, Pager};
use crate::source::Arguments;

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
    /// This page's own number, offset and greatest size. The size that was asked for may be more than a server gives.
    pub number: Option<u64>,
    pub offset: Option<u64>,
    pub size: Option<u64>,
}

impl Signs {
    /// Whether it points to a next page, or says that there is one.
    pub fn says_more(&self) -> bool {
        let has_token = self.tokens.iter().any(|(name, _)| name != names::LAST_CURSOR);
        self.more.unwrap_or(self.link.is_some() || has_token)
    }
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

impl Pager {
    pub(super) fn signs(&self, arguments: &Arguments, page: &Page, list: Option<&List>) -> Signs {
        let mut fields = Fields::default();
        fields.add_headers(&page.headers);
        let mut scopes = vec![&page.value];
        for key in list.and_then(|it| it.path.split_last()).map_or(&[][..], |(_, outer)| outer) {
            scopes.push(&scopes[scopes.len() - 1][key]);
        }
        for scope in scopes.into_iter().take_while(|it| self.is_listing(it)) {
            fields.add_object(scope, "", self.params.has_position());
        }
        let count = list.map_or(0, |it| it.records(&page.value).len()) as u64;
        let mut signs = self.usual_signs(&fields, arguments, list.map(|_| count));
        if page.value.as_str().is_some_and(|text| self.is_named_at_end(text)) {
            signs.more = signs.more.or(Some(true));
        }
        self.add_stated(&mut signs, page);
        signs
    }

    /// One record's `total` and `next` are its own.
    pub(super) fn is_listing(&self, reply: &Value) -> bool {
        self.params.has_position() || id_of(reply).is_none()
    }

    /// A tool that answers in prose ends with something like "use cursor X for more".
    fn is_named_at_end(&self, text: &str) -> bool {
        let last_line = plain(text.trim_end().lines().last().unwrap_or_default());
        let is_named = self.params.positions().any(|it| last_line.contains(&it.name));
        is_named
            && (last_line.contains("more") || last_line.contains("next"))
            && !last_line.contains("nomore")
    }

    /// The fields that hold a token if there is a next page, the surest first.
    fn places_of_tokens<'f>(
        &self,
        fields: &'f Fields,
        arguments: &Arguments,
        has_pages: bool,
    ) -> Vec<&'f (String, Value)> {
        let is_sent =
            |value: &Value| self.params.positions().any(|it| it.get(arguments) == Some(value));
        let takes_cursor = self
            .params
            .positions()
            .any(|it| it.role == Role::Cursor || it.is_text && it.role != Role::Number)
            || fields.flag(names::HAS_MORE).is_some();
        let is_place = |(name, value): &&(String, Value)| match name.as_str() {
            "offset" | "page" if whole_number(value).is_some() => false,
            // With no cursor to put it in, it is as likely the title of the next chapter.
            "next" => {
                has_pages
                    && (takes_cursor
                        || !value.is_string()
                        || is_empty(value)
                        || whole_number(value).is_some())
            }
            _ if name.starts_with("next") => {
                is_among(name, names::NEXT_TOKENS)
                    || has_pages
                        && (names::is_next_token(name)
                            || self.params.position_named(&name["next".len()..]).is_some())
            }
            "scrollid" => true,
            _ if is_sent(value) => false,
            _ => {
                is_among(name, names::NEXT_TOKENS)
                    || has_pages
                        && (is_among(name, names::DOUBTFUL_TOKENS) || name == names::LAST_CURSOR)
            }
        };
        let mut places: Vec<_> = fields.0.iter().filter(is_place).collect();
        let rank = |name: &str| names::DOUBTFUL_TOKENS.split(' ').position(|it| it == name);
        places.sort_by_key(|(name, _)| {
            (name == names::LAST_CURSOR, rank(name), !name.starts_with("next"))
        });
        places
    }

    /// `count` is the length of the list, if there is one.
    fn usual_signs(&self, fields: &Fields, arguments: &Arguments, count: Option<u64>) -> Signs {
        let number = fields.number(names::NUMBERS).or(fields.number("number"));
        let offset = fields.number(names::OFFSETS).or(fields.number("start"));
        let size = fields.number(names::SIZES);
        let has_echo =
            fields.number("page currentpage offset skip startat limit perpage pagesize").is_some();
        let page = self.params.with_role(Role::Number).and_then(|it| it.get(arguments));
        let is_web_page = page.and_then(Value::as_str).is_some_and(|it| it.starts_with('/'));
        let has_pages = count.is_some() && !is_web_page && (!self.params.is_empty() || has_echo);
        let doubtful = |names: &'static str| if has_pages { names } else { "" };

        let sure_links = fields.named(names::NEXT_LINKS).filter_map(|(_, it)| it.as_str());
        let other_links = fields.named("next nextpage").filter_map(|(_, it)| it.as_str());
        let other_links = other_links
            .filter(|it| count.is_some() && is_url(it) && (has_pages || it.contains('?')));
        let link = sure_links.chain(other_links).find(|it| !it.is_empty()).map(str::to_owned);

        let places = self.places_of_tokens(fields, arguments, has_pages);
        let is_token = |value: &Value| {
            !is_empty(value) && (link.is_none() || value.as_str() != link.as_deref())
        };
        let tokens = places.iter().filter(|(_, it)| is_token(it)).map(|&it| it.clone()).collect();
        let is_left_empty = |(name, value): &(String, Value)| {
            is_empty(value) && !is_among(name, "offset page cursor pagetoken after marker")
        };
        let has_empty_next =
            places.into_iter().chain(fields.named(names::NEXT_LINKS)).any(is_left_empty);

        let is_cut = count.and(fields.flag(names::IS_CUT)).filter(|is_cut| *is_cut);
        let more = is_cut
            .or(fields.flag(names::HAS_MORE))
            .or(fields.flag(doubtful("more next")))
            .or(fields.flag(doubtful(names::IS_LAST)).map(|is_last| !is_last));

        // A `count` is as often this page's length, or its greatest.
        let is_size = |it: &u64| {
            self.params.has_size_named("count")
                && (offset.is_some() || Some(*it) == self.params.size(arguments))
        };
        let counted = fields
            .number(doubtful("found rowcount count"))
            .filter(|it| Some(*it) > count && !is_size(it));
        let total = fields.number(names::TOTALS).or(fields.number(doubtful("total totalsize")));
        Signs {
            link,
            tokens,
            has_empty_next,
            more,
            total: count.and(total.or(counted)),
            pages: count
                .and(fields.number(names::PAGE_COUNTS).or(fields.number(doubtful("pages")))),
            number,
            offset,
            size: size.filter(|size| *size > 0),
        }
    }
}

/// Whether a field of a reply says something of its pages, and holds no records.
pub fn is_about_pages(name: &str, value: &Value) -> bool {
    match value {
        Value::Array(_) => names::is_list_of_links(name),
        Value::Object(fields) => {
            let has_list =
                fields.iter().any(|(key, it)| it.is_array() && !is_about_pages(&plain(key), it));
            names::is_envelope(name) && !has_list || is_among(name, names::NEXT_TOKENS)
        }
        _ => [names::NEXT_LINKS, names::NEXT_TOKENS, names::DOUBTFUL_TOKENS]
            .iter()
            .any(|names| is_among(name, names)),
    }
}

/// The ways in which APIs write that there is no next page.
pub fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(_) => true,
        Value::String(text) => matches!(text.as_str(), "" | "0" | "-1" | "null"),
        Value::Number(number) => number.as_i64().is_some_and(|it| it <= 0),
        Value::Array(parts) => parts.is_empty(),
        Value::Object(parts) => parts.is_empty(),
    }
}

/// A token in base64 may start with a slash too, but has no question mark.
pub fn is_url(text: &str) -> bool {
    let is_path = text.starts_with('/') && !text.contains(['+', '=']);
    text.contains("://") || text.contains('?') || is_path
}
