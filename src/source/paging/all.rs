//! Gets every page of a list, and checks that the pages add up.

use std::collections::{HashMap, HashSet};

use serde_json::Value;
use standin_core::text::stable_hash;

use super::arguments::{Role, whole_number};
use super::list::{self, List, id_of};
use super::next::{Here, Next, Step, Way};
use super::signs::{Count, Signs, stated_field};
use super::{Fetch, Page, Pager};
use crate::source::Arguments;
use crate::{ApiError, CallContext};

const MAX_PAGES: usize = 1000;

/// The pages so far.
#[derive(Default)]
struct Gathered {
    whole: Value,
    list: Option<List>,
    count: Count,
    bytes: usize,
    /// The length of the longest page, and of the last.
    longest: u64,
    last: u64,
    /// Each record's id, with a hash of the record.
    records: HashMap<String, u64>,
    /// Hashes of whole pages, and of their lists.
    pages: HashSet<u64>,
    lists: HashSet<u64>,
    has_dropped: bool,
}

/// Why no further page was asked for.
enum Ending {
    /// Nothing says that there is one.
    NoMore,
    NoWay,
    /// One was tried, and refused with this status.
    Refused(u16),
}

impl Gathered {
    /// Whether a page has nothing that an earlier one lacked.
    fn is_repeat(&self, page: &Page, records: &[Value], by: &Next) -> bool {
        let is_known =
            |record| id_of(record).is_some_and(|id| self.records.contains_key(&id.to_string()));
        let is_same_list = || self.lists.contains(&hash(&records));
        match by.way {
            _ if records.is_empty() && self.list.is_some() => false,
            Way::NumberOne => is_same_list() || records.iter().any(is_known),
            _ if by.is_guess => {
                is_same_list() || !records.is_empty() && records.iter().all(is_known)
            }
            _ => self.pages.contains(&hash(&page.value)),
        }
    }

    fn add(&mut self, mut page: Page) {
        self.pages.insert(hash(&page.value));
        self.bytes += page.bytes;
        self.last = 0;
        if let Some(records) = self.list.as_ref().and_then(|it| it.records_mut(&mut page.value)) {
            self.lists.insert(hash(records));
            self.last = records.len() as u64;
            self.longest = self.longest.max(self.last);
            let keyed = |record: &Value| Some((id_of(record)?.to_string(), hash(record)));
            records
                .retain(|it| keyed(it).is_none_or(|(id, all)| self.records.get(&id) != Some(&all)));
            self.records.extend(records.iter().filter_map(keyed));
            self.has_dropped |= records.len() as u64 != self.last;
            self.count.records += records.len() as u64;
            self.count.pages += u64::from(self.last > 0);
        }
        list::join(&mut self.whole, page.value, self.list.as_ref().map(|it| &*it.path));
    }
}

impl Pager {
    pub(super) async fn all_pages<F: Fetch>(
        &self,
        fetch: &mut F,
        given: Arguments,
        context: &CallContext,
    ) -> Result<Value, ApiError> {
        let mut gathered = Gathered::default();
        let mut page = fetch.page(&given, None).await?;
        self.warn_of_missing_fields(&page, context);
        let mut reached_by = None::<Next>;
        let mut last_signs = Signs::default();
        let mut pages = 1..MAX_PAGES;
        let ending = loop {
            let arguments = reached_by.as_ref().map_or(&given, |it| &it.arguments);
            context.settle(
                self.page_topic(arguments, reached_by.as_ref().and_then(|it| it.link.as_deref())),
            );
            if gathered.count.records == 0 {
                let size = self.params.size(arguments);
                gathered.list = self.find_list(&page.value, size).or(gathered.list);
            }
            let list = gathered.list.as_ref();
            let records = list.map_or(&[][..], |it| it.records(&page.value));
            let repeated_by =
                reached_by.as_ref().filter(|by| gathered.is_repeat(&page, records, by));
            match repeated_by {
                None | Some(Next { way: Way::NumberOne, .. }) => {}
                Some(Next { is_guess: true, .. }) => break Ending::NoMore,
                Some(_) => return Err(stuck()),
            }
            let is_repeat = repeated_by.is_some();
            let mut signs = self.signs(arguments, &page, list);
            // A page past the last may count nothing, and some servers count only on the first.
            signs.total = signs.total.filter(|it| *it > 0).or(last_signs.total);
            signs.pages = signs.pages.filter(|it| *it > 0).or(last_signs.pages);
            last_signs = signs;
            let way = reached_by.as_ref().map(|it| it.way);
            let signs = &last_signs;
            let here = Here { arguments, signs, records, way, follows_links: F::FOLLOWS_LINKS };
            let step = match self.step(&here) {
                Step::Next(next) if self.is_spent(&here, &next, reached_by.as_ref()) => Step::End,
                step => step,
            };
            if matches!(step, Step::Next(_)) && !page.value.is_array() && !page.value.is_object() {
                return Err(one_by_one("its pages are not JSON, so they cannot be joined"));
            }
            if !is_repeat {
                self.warn_of_inner_lists(&page.value, list, context);
                gathered.add(page);
            }
            let next = match step {
                Step::Next(next) => next,
                Step::NoWay => break Ending::NoWay,
                Step::End => break Ending::NoMore,
            };
            if pages.next().is_none() || gathered.bytes > self.max_bytes {
                let megabytes = self.max_bytes >> 20;
                let why =
                    format!("it has more than {MAX_PAGES} pages or {megabytes} MB; ask for less");
                return Err(ApiError::new("too_large", why));
            }
            page = match fetch.page(&next.arguments, next.link.as_deref()).await {
                Ok(page) => page,
                Err(error) => match past_the_last(&error, &next) {
                    Some(ending) => break ending,
                    None => return Err(error),
                },
            };
            reached_by = Some(next);
        };
        let is_from_start = self.params.positions().all(|param| {
            let start = if param.role == Role::Number { 1 } else { 0 };
            param.get(&given).is_none_or(|it| whole_number(it).is_some_and(|at| at <= start))
        });
        let way = reached_by.map(|it| it.way);
        if !is_from_start {
            last_signs = Signs { total: None, pages: None, ..last_signs };
        }
        if let Some(doubt) = self.doubt(&gathered, &ending, &last_signs, way) {
            context.warn(format!(
                "`allPages` may have missed records of api.{}: {doubt}",
                self.method
            ));
        }
        if gathered.has_dropped {
            context.warn(format!(
                "some records of api.{} came on two pages, as when a list changes while it is read; each is given once",
                self.method
            ));
        }
        self.note_whole_list(&given, context);
        Ok(gathered.whole)
    }

    /// Some servers point on for ever. After an empty page, only a new token can still lead to records.
    fn is_spent(&self, here: &Here, next: &Next, reached_by: Option<&Next>) -> bool {
        let is_same = next.arguments == *here.arguments
            && next.link.as_ref() == reached_by.and_then(|it| it.link.as_ref());
        let is_counted = self.params.positions().any(|it| {
            it.role != Role::Cursor && it.get(&next.arguments).and_then(whole_number).is_some()
        });
        here.records.is_empty() && here.signs.more != Some(true) && (is_same || is_counted)
    }

    /// `way` led to the last page, unless that was the first.
    fn doubt(
        &self,
        gathered: &Gathered,
        ending: &Ending,
        signs: &Signs,
        way: Option<Way>,
    ) -> Option<String> {
        let count = gathered.count.records;
        let is_full = gathered.last >= signs.size.unwrap_or(gathered.longest);
        let rival =
            gathered.list.as_ref().and_then(|it| Some((it.path.join("."), it.rival.as_ref()?)));
        let is_silent = signs.more.is_none() && !signs.has_empty_next;
        let has_no_way = way.is_none()
            && self.params.positions().all(|it| it.role == Role::DoubtfulOffset)
            && self.params.has_position();
        Some(match (ending, gathered.count.shortfall(signs.total, signs.pages)) {
            (_, Some((read, all))) => {
                format!(
                    "it gave {read} of the {all} that the server counts; check the method's `paging`, or ask for less at a time"
                )
            }
            (Ending::NoWay, _) => {
                format!(
                    "after {count} the server said that more are left, and the way to them is unknown; state the method's `paging`"
                )
            }
            _ if signs.total.or(signs.pages).is_some() => return None,
            (Ending::Refused(status), _) if is_full => {
                format!(
                    "after {count} the server refused the next page with status {status}, which may be its limit; ask for less at a time"
                )
            }
            _ if let Some((chosen, rival)) = rival.filter(|_| way == Some(Way::Offset)) => {
                format!(
                    "it counted `{chosen}`, and the list in pages may be `{rival}`; state `items` in the method's `paging`"
                )
            }
            _ if has_no_way && is_silent && is_full && count > 0 => {
                format!(
                    "it got one page of {count}, and the way to the next is unknown; state the method's `paging`"
                )
            }
            _ => return None,
        })
    }

    /// A last page may lack `next`, and an empty one `items`.
    fn warn_of_missing_fields(&self, page: &Page, context: &CallContext) {
        let stated = &self.stated;
        let has_list = page.value.as_object().is_some_and(|it| it.values().any(Value::is_array));
        let items = stated.items.iter().filter(|_| has_list);
        for path in items.chain(&stated.total).chain(&stated.more) {
            if stated_field(page, path).is_none() {
                context.warn(format!(
                    "the `paging` of api.{} names the field {path:?}, which its reply lacks",
                    self.method
                ));
            }
        }
    }
}

/// Many servers answer a page past the last with an error. Some refuse pages past a limit in the same way.
fn past_the_last(error: &ApiError, asked: &Next) -> Option<Ending> {
    match error.status().filter(|_| asked.is_guess)? {
        404 | 416 => Some(Ending::NoMore),
        400 | 422 if asked.way == Way::NumberAsText => Some(Ending::NoMore),
        status @ (400 | 422) => Some(Ending::Refused(status)),
        _ => None,
    }
}

fn hash(value: &impl serde::Serialize) -> u64 {
    stable_hash(&serde_json::to_string(value).unwrap_or_default())
}

fn stuck() -> ApiError {
    one_by_one("the next page was the same as an earlier one")
}

fn one_by_one(why: &str) -> ApiError {
    ApiError::new("paging", format!("{why}; state its `paging`, or ask for the pages one by one"))
}
