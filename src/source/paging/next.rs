//! The way from one page to the next.

use serde_json::Value;
use url::Url;

use super::Pager;
use super::arguments::{Param, Role, whole_number};
use super::list::id_of;
use super::names::{LAST_CURSOR, plain};
use super::signs::Signs;
use super::stated::field_at;
use crate::source::Arguments;

pub enum Step {
    Next(Next),
    /// The reply says that more is left, and there is no known way to it.
    NoWay,
    End,
}

pub struct Next {
    pub arguments: Arguments,
    pub link: Option<String>,
    pub way: Way,
    /// Nothing said that there is more, and nothing said that there is not.
    pub is_guess: bool,
    /// Whether it tries a number in an argument that may want a token.
    pub is_in_text: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Way {
    /// The reply gave a link or a token.
    Pointed,
    /// By the last record's id.
    AfterRecord,
    Offset,
    Number,
    /// Page 1, which is the first page again unless they count from 0.
    NumberOne,
}

/// A page, as far as it bears on the next.
pub struct Here<'h> {
    pub arguments: &'h Arguments,
    pub signs: &'h Signs,
    pub records: &'h [&'h Value],
    /// Whether the reply is the list itself.
    pub is_bare: bool,
    /// How it was reached, unless it is the first of its call.
    pub way: Option<Way>,
    /// The records before it, if every page from the first has been read.
    pub before: Option<u64>,
    pub follows_links: bool,
}

impl Next {
    fn new(arguments: Arguments, way: Way, is_guess: bool) -> Self {
        Self { arguments, link: None, way, is_guess, is_in_text: false }
    }
}

impl Pager {
    pub(super) fn step(&self, here: &Here) -> Step {
        let signs = here.signs;
        if signs.more == Some(false) {
            return Step::End;
        }
        if let Some(next) = signs.link.as_ref().and_then(|link| self.by_link(here, link)) {
            return Step::Next(next);
        }
        let says_more = signs.says_more();
        // Once a server has pointed the way, a count of ours would start from the wrong place.
        let may_count = here.way != Some(Way::Pointed) && !here.records.is_empty();
        let counted = || self.by_record(here, says_more).or_else(|| self.by_count(here, says_more));
        match self.by_token(here).or_else(|| may_count.then(counted).flatten()) {
            Some(next) if next.is_guess && signs.has_empty_next => Step::End,
            Some(next) => Step::Next(next),
            None if says_more => Step::NoWay,
            None => Step::End,
        }
    }

    fn by_link(&self, here: &Here, link: &str) -> Option<Next> {
        let mut arguments = here.arguments.clone();
        for (name, value) in query_of(link) {
            if let Some(param) = self.params.position_named(&plain(&name)) {
                arguments = param.set(&arguments, value.into());
            }
        }
        let link = here.follows_links.then(|| link.to_owned());
        let is_way = link.is_some() || arguments != *here.arguments;
        is_way.then_some(Next { link, ..Next::new(arguments, Way::Pointed, false) })
    }

    fn by_token(&self, here: &Here) -> Option<Next> {
        let params = &self.params;
        let by_name = |name: &str| {
            let short = name.strip_prefix("next").unwrap_or(name);
            params.position_named(name).or(params.position_named(short))
        };
        let by_role = |name: &str, token: &Value| {
            let own = Role::of(name.strip_prefix("next").unwrap_or(name));
            let counter = own.filter(|it| matches!(it, Role::Number | Role::Offset));
            let as_text = || params.positions().find(|it| it.is_text && token.is_string());
            let only = || params.positions().next().filter(|_| params.positions().count() == 1);
            counter
                .and_then(|role| params.with_role(role))
                .or(params.with_role(Role::Cursor))
                .or_else(as_text)
                .or_else(|| only().filter(|_| whole_number(token).is_some()))
        };
        let tokens = || here.signs.tokens.iter();
        let named = tokens().find_map(|it| Some((by_name(&it.0)?, it)));
        let (param, (name, token)) =
            named.or_else(|| tokens().find_map(|it| Some((by_role(&it.0, &it.1)?, it))))?;
        let is_guess = name == LAST_CURSOR && here.signs.more.is_none();
        let arguments = param.set(here.arguments, token.clone());
        (!is_guess || !here.records.is_empty()).then_some(Next::new(
            arguments,
            Way::Pointed,
            is_guess,
        ))
    }

    fn by_record(&self, here: &Here, says_more: bool) -> Option<Next> {
        let params = &self.params;
        let backwards =
            params.with_role(Role::Before).filter(|it| it.get(here.arguments).is_some());
        let (param, record) = match backwards {
            Some(before) => (before, *here.records.first()?),
            None => {
                // A reply that is only a list has no place for a token.
                let after = params.position_named("after").filter(|_| says_more || here.is_bare);
                (params.with_role(Role::After).or(after)?, *here.records.last()?)
            }
        };
        let has_counter =
            [Role::Number, Role::Offset].iter().any(|it| params.with_role(*it).is_some());
        if has_counter && param.get(here.arguments).is_none() {
            return None;
        }
        let id = match &self.stated.key {
            Some(key) => field_at(record, key)?,
            None => id_of(record)?,
        };
        let arguments = param.set(here.arguments, id.clone());
        Some(Next::new(arguments, Way::AfterRecord, !says_more))
    }

    fn by_count(&self, here: &Here, says_more: bool) -> Option<Next> {
        let is_token = |it: &Param| matches!(it.role, Role::Cursor | Role::After);
        // A filter may be called `after`, but then the pages have not been reached by it.
        let is_used =
            |it: &Param| is_token(it) && it.name != "after" && it.get(here.arguments).is_some();
        if self.params.positions().any(is_used) {
            return None;
        }
        let roles = [Role::Offset, Role::Number, Role::DoubtfulOffset];
        let counters = || roles.iter().filter_map(|role| self.params.with_role(*role));
        let echoed = counters().find(|it| it.role == Role::Number && here.signs.number.is_some());
        let used = counters().find(|it| it.get(here.arguments).is_some());
        let param = used.or(echoed).or(counters().next())?;
        let given = match param.get(here.arguments) {
            Some(value) => Some(whole_number(value)?),
            None => None,
        };
        let (position, way, is_left) = match param.role {
            Role::Number => self.next_number(here, param, given),
            _ => next_offset(here, param, given, says_more),
        };
        let is_guess = !says_more && is_left != Some(true);
        let is_doubtful =
            param.role == Role::DoubtfulOffset && here.signs.offset != Some(given.unwrap_or(0));
        if is_guess && (is_left == Some(false) || is_doubtful) {
            return None;
        }
        let is_in_text = param.is_text && given.is_none();
        let arguments = param.set(here.arguments, position.into());
        Some(Next { is_in_text, ..Next::new(arguments, way, is_guess) })
    }

    /// The next page's number, and whether the reply's counts say that it is there.
    fn next_number(
        &self,
        here: &Here,
        param: &Param,
        given: Option<u64>,
    ) -> (u64, Way, Option<bool>) {
        let signs = here.signs;
        let echo = signs.number.filter(|it| given.is_none() && *it <= 1);
        let declared = param.default.or(param.minimum.filter(|it| *it > 0));
        let first = self.stated.first_page.or(echo).or(declared).or(given.filter(|it| *it == 0));
        let now = given.or(first).unwrap_or(0);
        // With the first number unknown, the two counts of pages read may disagree.
        let is_left_after = |read: u64| {
            let size = signs.size.or(self.params.size(here.arguments));
            let full = size.map_or(0, |size| size.saturating_mul(read.saturating_sub(1)));
            let by_records = || {
                is_short_of_total(here, full)
                    .filter(|_| read == 1 || full > 0 || here.before.is_some())
            };
            signs.pages.map(|pages| read < pages).or_else(by_records)
        };
        let read_if = |first: u64| now.saturating_add(1).saturating_sub(first).max(1);
        let from_zero = is_left_after(read_if(first.unwrap_or(0)));
        let from_one = is_left_after(read_if(first.unwrap_or(1)));
        let is_left = from_zero.filter(|_| from_zero == from_one);
        let way = if now == 0 { Way::NumberOne } else { Way::Number };
        (now.saturating_add(1), way, is_left)
    }
}

/// The next page's offset, and whether the reply's counts say that it is there.
fn next_offset(
    here: &Here,
    param: &Param,
    given: Option<u64>,
    says_more: bool,
) -> (u64, Way, Option<bool>) {
    let echo = here.signs.offset;
    // Some servers state the next offset under the argument's own name.
    if let Some(next) = echo.filter(|it| says_more && *it > given.unwrap_or(0).max(1)) {
        return (next, Way::Offset, Some(true));
    }
    let first = param.default.or(param.minimum).or(echo.filter(|_| given.is_none())).unwrap_or(0);
    let now = given.unwrap_or(first.min(1));
    let is_left = is_short_of_total(here, now.saturating_sub(first.min(1)));
    (now.saturating_add(here.records.len() as u64), Way::Offset, is_left)
}

/// None if there is no total, or if it may be just this page's length.
fn is_short_of_total(here: &Here, before: u64) -> Option<bool> {
    let count = here.records.len() as u64;
    let may_be_full = here.signs.size.is_none_or(|size| count >= size);
    let total = here.signs.total.filter(|total| *total != count || !may_be_full)?;
    Some(here.before.unwrap_or(before).saturating_add(count) < total)
}

pub fn query_of(link: &str) -> Vec<(String, String)> {
    let url = Url::parse("http://localhost/").and_then(|base| base.join(link));
    url.map(|it| it.query_pairs().into_owned().collect()).unwrap_or_default()
}
