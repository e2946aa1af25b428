//! Warns of the pages that a script leaves unread, and withdraws the warning once it reads them.

use std::collections::{HashMap, VecDeque};
use std::sync::{Mutex, PoisonError};

use serde_json::Value;
use standin_core::json::text_of;

use super::list::{List, id_of};
use super::names::{self, among, plain};
use super::next::{Here, Step, Way, query_of};
use super::signs::{Count, Signs};
use super::{ALL, Page, Pager};
use crate::CallContext;
use crate::source::Arguments;

/// The warnings of one run that a later call can withdraw by other means than its paging arguments.
const MAX_OPEN: usize = 1000;
/// A shorter token could be any argument.
const SHORTEST_TOKEN: usize = 4;

/// What one run has read.
#[derive(Default)]
struct Ledger {
    /// By the topic of their list.
    counts: HashMap<String, Count>,
    open: VecDeque<Open>,
}

/// Records that are left. A call goes on to them if it passes a value that their page pointed to.
struct Open {
    topic: String,
    /// The list that such a call adds to.
    list: Option<String>,
    values: Vec<String>,
    /// What that call's method has in its plain name.
    method_part: String,
}

impl Ledger {
    fn add(&mut self, open: Open) {
        self.open.push_front(open);
        self.open.truncate(MAX_OPEN);
    }

    /// Settles what a call goes on to, and gives the list of that.
    fn go_on(
        &mut self,
        method: &str,
        arguments: &Arguments,
        context: &CallContext,
    ) -> Option<String> {
        let given = if self.open.is_empty() { Vec::new() } else { scalars(arguments.values()) };
        let method = plain(method);
        let mut list = None;
        self.open.retain(|open| {
            let is_continued = method.contains(&open.method_part)
                && open.values.iter().any(|it| given.contains(it));
            if is_continued {
                context.settle(&open.topic);
                list = list.take().or(open.list.clone());
            }
            !is_continued
        });
        list
    }
}

impl Pager {
    fn list_topic(&self, arguments: &Arguments) -> String {
        format!("list {} {} {:?}", self.source, self.method, self.params.others(arguments))
    }

    /// The same for a page that the script asks for and for one that a reply points to.
    pub(super) fn page_topic(&self, arguments: &Arguments, link: Option<&str>) -> String {
        let positions: Vec<_> =
            self.params.positions().map(|it| it.get(arguments).map(text_of)).collect();
        let link = link.filter(|_| positions.iter().all(Option::is_none));
        format!("{} at {positions:?} {link:?}", self.list_topic(arguments))
    }

    pub(super) fn note_page(
        &self,
        arguments: &Arguments,
        page: &Page,
        follows_links: bool,
        context: &CallContext,
    ) {
        let list = self.find_list(&page.value, self.params.size(arguments));
        let records = list.as_ref().map_or(&[][..], |it| it.records(&page.value));
        let signs = self.signs(arguments, page, list.as_ref());
        let step = self.step(&Here { arguments, signs: &signs, records, way: None, follows_links });
        self.warn_of_inner_lists(&page.value, list.as_ref(), context);

        let ledger = context.shared::<Mutex<Ledger>>();
        let mut ledger = ledger.lock().unwrap_or_else(PoisonError::into_inner);
        let own_topic = self.page_topic(arguments, None);
        if self.params.has_position() {
            context.settle(&own_topic);
        }
        let continued = ledger.go_on(&self.method, arguments, context);
        if self.params.is_empty()
            && signs.total.or(signs.pages).is_none()
            && matches!(step, Step::End)
        {
            return;
        }
        let list_topic = continued.unwrap_or_else(|| self.list_topic(arguments));
        let count = ledger.counts.entry(list_topic.clone()).or_default();
        count.records += records.len() as u64;
        count.pages += u64::from(!records.is_empty());
        let count = *count;
        // The count does not last over a pause.
        let is_carried_on = context.earlier_writes().is_some();
        let missing = count.shortfall(signs.total, signs.pages);
        if signs.total.or(signs.pages).is_some() && missing.is_none() {
            context.settle(&list_topic);
        }

        let further =
            format!("api.{} had a further page that the script did not read", self.method);
        let has_way = matches!(step, Step::Next(_)) && self.offers_all;
        let (topic, problem) = match (step, missing) {
            (Step::Next(next), _) if !next.is_guess => {
                let topic = self.page_topic(&next.arguments, next.link.as_deref());
                // A script that finds page 1 to be the first page may well go on at page 2.
                if next.way == Way::NumberOne {
                    let method_part = plain(&self.method);
                    let values = vec!["2".into()];
                    ledger.add(Open { topic: topic.clone(), list: None, values, method_part });
                }
                (if topic == own_topic { topic + " again" } else { topic }, further)
            }
            (Step::NoWay, _) => (format!("{own_topic} and on"), further),
            (_, Some((_, all))) if !is_carried_on => {
                let problem = format!(
                    "api.{} has {all}, and the script did not read every page",
                    self.method
                );
                (list_topic.clone(), problem)
            }
            _ => return,
        };
        let advice = match (has_way, self.reads, self.offers_all) {
            (_, false, _) => format!("if it only reads, list it in `reads` to get `{ALL}`"),
            (true, ..) => format!("pass `{ALL}: true` to get them all"),
            (_, _, true) => {
                format!("pass `{ALL}: true`, and state its `paging` if that misses them")
            }
            _ => format!("state its `paging`, and then pass `{ALL}: true`"),
        };
        context.warn_about(&topic, format!("{problem}; {advice}"));

        // A total is settled by the count alone.
        let topic = if topic == list_topic { format!("{own_topic} and on") } else { topic };
        let given = scalars(arguments.values());
        let mut open = |mut values: Vec<String>, method_part: String| {
            values.retain(|it| !given.contains(it));
            ledger.add(Open {
                topic: topic.clone(),
                list: Some(list_topic.clone()),
                values,
                method_part,
            });
        };
        open(tokens_of(&signs), String::new());
        if !self.params.has_position() {
            open(possible_positions(&signs, records, &given, count.records), plain(&self.method));
        }
    }

    /// After `allPages`, which gives its own warnings.
    pub(super) fn note_whole_list(&self, arguments: &Arguments, context: &CallContext) {
        let ledger = context.shared::<Mutex<Ledger>>();
        let mut ledger = ledger.lock().unwrap_or_else(PoisonError::into_inner);
        let list_topic = self.list_topic(arguments);
        ledger.go_on(&self.method, arguments, context);
        for open in ledger.open.iter().filter(|it| it.list.as_ref() == Some(&list_topic)) {
            context.settle(&open.topic);
        }
        context.settle(list_topic);
    }

    /// A record may hold the first page of a list of its own, as an invoice holds its lines.
    pub(super) fn warn_of_inner_lists(
        &self,
        reply: &Value,
        list: Option<&List>,
        context: &CallContext,
    ) {
        let records = match list {
            Some(list) if self.is_listing(reply) => list.records(reply),
            _ => std::slice::from_ref(reply),
        };
        for record in records {
            let Some(name) = cut_list_in(record) else { continue };
            let id = id_of(record).map(text_of);
            let topic = format!("inner list {} {} {name} {id:?}", self.source, self.method);
            let text = format!(
                "a record from api.{} holds only the first page of its `{name}`; another method may list them all",
                self.method
            );
            context.warn_about(&topic, text);
            let ledger = context.shared::<Mutex<Ledger>>();
            let method_part = plain(name).trim_end_matches('s').into();
            let open = Open { topic, list: None, values: Vec::from_iter(id), method_part };
            ledger.lock().unwrap_or_else(PoisonError::into_inner).add(open);
        }
    }
}

/// The name of a field that has a list, and says that the list goes on.
fn cut_list_in(record: &Value) -> Option<&str> {
    let says_more = |(key, value): (&String, &Value)| match value {
        Value::Bool(true) => among(names::HAS_MORE, &plain(key)),
        Value::String(url) => {
            key.starts_with("next") && among(names::NEXT_LINKS, &plain(key)) && !url.is_empty()
        }
        Value::Object(info) => {
            key == "pageInfo" && info.get("hasNextPage") == Some(&Value::Bool(true))
        }
        _ => false,
    };
    record.as_object()?.iter().find_map(|(key, value)| {
        if let Some(name) = key.strip_suffix("@odata.nextLink").filter(|it| !it.is_empty()) {
            return Some(name);
        }
        let fields = value.as_object()?;
        let is_cut = fields.iter().any(says_more) && fields.values().any(Value::is_array);
        is_cut.then_some(key.as_str()).or_else(|| cut_list_in(value))
    })
}

/// What any method may be given to go on, as Salesforce's `queryMore` is given the end of a link.
fn tokens_of(signs: &Signs) -> Vec<String> {
    let mut tokens: Vec<String> = signs.tokens.iter().map(|(_, it)| text_of(it)).collect();
    if let Some(link) = &signs.link {
        tokens.push(link.clone());
        tokens.extend(link.rsplit('/').next().map(str::to_owned));
        tokens.extend(query_of(link).into_iter().map(|(_, value)| value));
    }
    tokens.retain(|it| it.len() >= SHORTEST_TOKEN);
    tokens
}

/// What the same method may be given to go on, in an argument that is not known to choose a page.
fn possible_positions(
    signs: &Signs,
    records: &[Value],
    given: &[String],
    count: u64,
) -> Vec<String> {
    let mut values =
        scalars(signs.tokens.iter().map(|(_, it)| it).chain(records.last().and_then(id_of)));
    values.extend(signs.link.iter().flat_map(|it| query_of(it)).map(|(_, value)| value));
    let numbers = given.iter().filter_map(|it| it.parse::<u64>().ok()).chain([1]);
    values.extend(numbers.map(|it| it.saturating_add(1)).chain([count]).map(|it| it.to_string()));
    values
}

/// The texts and numbers among some values, and in their objects.
fn scalars<'v>(values: impl Iterator<Item = &'v Value>) -> Vec<String> {
    let mut found = Vec::new();
    let mut pending: Vec<&Value> = values.collect();
    while let Some(value) = pending.pop() {
        match value {
            Value::Object(fields) => pending.extend(fields.values()),
            Value::String(_) | Value::Number(_) => found.push(text_of(value)),
            _ => {}
        }
    }
    found
}
