//! Gets every page of a list.

use std::ops::ControlFlow;

use serde_json::Value;

use super::arguments::{Role, whole_number};
use super::gathered::Gathered;
use super::next::{Here, Next, Step, Way};
use super::signs::Signs;
use super::{Fetch, Page, Pager};
use crate::source::Arguments;
use crate::{ApiError, CallContext};

const MAX_PAGES: usize = 1000;
/// After this many in a row, a link to yet another page is not believed.
const MAX_EMPTY_PAGES: usize = 3;

/// The way through one list's pages.
#[derive(Default)]
pub(super) struct Walk {
    pub gathered: Gathered,
    /// Those of the latest page, and how that was reached unless it is the first.
    pub signs: Signs,
    pub reached_by: Option<Next>,
    pub is_from_start: bool,
    /// Whether a second page has been asked for.
    pub has_tried: bool,
    /// In a row, up to the latest.
    empty_pages: usize,
}

/// Why no further page was asked for.
pub(super) enum Ending {
    /// Nothing says that there is one.
    NoMore,
    NoWay,
    /// One was tried, and refused with this status.
    Refused(u16),
    /// One was tried, and the same records came.
    Ignored,
}

impl Pager {
    pub(super) async fn all_pages<F: Fetch>(
        &self,
        fetch: &mut F,
        given: Arguments,
        context: &CallContext,
    ) -> Result<Value, ApiError> {
        let mut page = fetch.page(&given, None).await?;
        self.warn_of_missing_fields(&page, context);
        let mut walk = Walk { is_from_start: self.is_start(&given), ..Walk::default() };
        let mut pages = 1..MAX_PAGES;
        let ending = loop {
            let next = match self.take_page(&mut walk, &given, page, F::FOLLOWS_LINKS, context)? {
                ControlFlow::Continue(next) => next,
                ControlFlow::Break(ending) => break ending,
            };
            if pages.next().is_none() || walk.gathered.bytes > self.max_bytes {
                let megabytes = self.max_bytes >> 20;
                let why =
                    format!("it has more than {MAX_PAGES} pages or {megabytes} MB; ask for less");
                return Err(ApiError::new("too_large", why));
            }
            walk.has_tried = true;
            page = match fetch.page(&next.arguments, next.link.as_deref()).await {
                Ok(page) => page,
                Err(error) => break past_the_last(&error, &next).ok_or(error)?,
            };
            walk.reached_by = Some(next);
        };
        self.warn_of_doubts(&walk, &ending, context);
        self.note_whole_list(&given, context);
        Ok(walk.gathered.whole)
    }

    fn is_start(&self, arguments: &Arguments) -> bool {
        self.params.positions().all(|param| {
            let start = if param.role == Role::Number { 1 } else { 0 };
            param.get(arguments).is_none_or(|it| whole_number(it).is_some_and(|at| at <= start))
        })
    }

    /// Adds a page to the walk, and says where that goes next.
    fn take_page(
        &self,
        walk: &mut Walk,
        given: &Arguments,
        page: Page,
        follows_links: bool,
        context: &CallContext,
    ) -> Result<ControlFlow<Ending, Next>, ApiError> {
        let Walk { gathered, reached_by, .. } = walk;
        let arguments = reached_by.as_ref().map_or(given, |it| &it.arguments);
        let link = reached_by.as_ref().and_then(|it| it.link.as_deref());
        let way = reached_by.as_ref().map(|it| it.way);
        context.settle(self.page_topic(arguments, link));
        if gathered.count.records == 0 {
            gathered.list =
                self.find_list(&page.value, self.params.size(arguments)).or(gathered.list.take());
        }
        let list = gathered.list.as_ref();
        let records = &list.map(|it| it.records(&page.value)).unwrap_or_default();
        let repeated_by = reached_by.as_ref().filter(|by| gathered.is_repeat(&page, records, by));
        match repeated_by {
            None | Some(Next { way: Way::NumberOne, .. }) => {}
            Some(Next { is_guess: false, .. }) => {
                return Err(one_by_one("the next page was the same as an earlier one"));
            }
            Some(Next { way: Way::Offset | Way::AfterRecord, .. }) if records.len() > 1 => {
                return Ok(ControlFlow::Break(Ending::Ignored));
            }
            Some(_) => return Ok(ControlFlow::Break(Ending::NoMore)),
        }
        let is_repeat = repeated_by.is_some();

        let mut signs = self.signs(arguments, &page, list);
        // A page past the last may count nothing, and some servers count only on the first.
        signs.total = signs.total.filter(|it| *it > 0).or(walk.signs.total);
        signs.pages = signs.pages.filter(|it| *it > 0).or(walk.signs.pages);
        walk.signs = signs;
        walk.empty_pages =
            if list.is_some() && records.is_empty() { walk.empty_pages + 1 } else { 0 };
        let before =
            walk.is_from_start.then_some(if is_repeat { 0 } else { gathered.count.records });
        let is_bare = page.value.is_array();
        let here =
            Here { arguments, signs: &walk.signs, records, is_bare, way, before, follows_links };
        let next = match self.step(&here) {
            Step::Next(next) if self.is_spent(&here, link, &next, walk.empty_pages) => {
                ControlFlow::Break(Ending::NoMore)
            }
            Step::Next(_) if !is_bare && !page.value.is_object() => {
                return Err(one_by_one("its pages are not JSON, so they cannot be joined"));
            }
            Step::Next(next) => ControlFlow::Continue(next),
            // Some servers link to a next page from every page, and a stated count has met the end.
            Step::NoWay if walk.empty_pages > 0 && way.is_some_and(|it| it != Way::Pointed) => {
                ControlFlow::Break(Ending::NoMore)
            }
            Step::NoWay => ControlFlow::Break(Ending::NoWay),
            Step::End => ControlFlow::Break(Ending::NoMore),
        };
        // What a page past the last says, such as a total of 0, is not true of the list.
        let is_past_end = walk.empty_pages > 0 && reached_by.as_ref().is_some_and(|it| it.is_guess);
        if !is_repeat && !is_past_end {
            self.warn_of_inner_lists(&page.value, list, context);
            gathered.add(page, way);
        }
        Ok(next)
    }

    /// Some servers point on for ever, and others leave a page empty whose records are hidden.
    fn is_spent(&self, here: &Here, link: Option<&str>, next: &Next, empty_pages: usize) -> bool {
        let is_same = next.arguments == *here.arguments && next.link.as_deref() == link;
        let is_counted = self.params.positions().any(|it| {
            it.role != Role::Cursor && it.get(&next.arguments).and_then(whole_number).is_some()
        });
        let is_short = here.before.zip(here.signs.total).is_some_and(|(read, total)| read < total);
        let is_endless = is_counted && empty_pages >= MAX_EMPTY_PAGES && !is_short;
        empty_pages > 0 && here.signs.more != Some(true) && (is_same || is_endless)
    }
}

/// Many servers answer a page past the last with an error. Some refuse pages past a limit in the same way.
fn past_the_last(error: &ApiError, asked: &Next) -> Option<Ending> {
    match error.status().filter(|_| asked.is_guess)? {
        404 | 416 => Some(Ending::NoMore),
        400 | 422 if asked.is_in_text => Some(Ending::NoMore),
        status @ (400 | 422) => Some(Ending::Refused(status)),
        _ => None,
    }
}

fn one_by_one(why: &str) -> ApiError {
    ApiError::new("paging", format!("{why}; state its `paging`, or ask for the pages one by one"))
}
