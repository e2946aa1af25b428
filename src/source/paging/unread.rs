//! Warns of the pages that a script leaves unread, and withdraws the warning once it reads them.

use serde_json::Value;
use standin_core::json::text_of;

use super::ledger::{Ledger, Open, Passed, scalars};
use super::list::id_of;
use super::names::plain;
use super::next::{Here, Step, Way, query_of};
use super::signs::{Count, Signs};
use super::{ALL, Page, Pager};
use crate::CallContext;
use crate::source::Arguments;

/// A shorter token could be any argument.
const SHORTEST_TOKEN: usize = 4;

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

    /// Settles what a call goes on to, and gives the topic of that list.
    fn note_call(&self, arguments: &Arguments, context: &CallContext) -> Option<String> {
        if !Ledger::with(context, |ledger| ledger.has_open()) {
            return None;
        }
        let positions = scalars(self.params.positions().filter_map(|it| it.get(arguments)));
        let call = Passed {
            method: &plain(&self.method),
            values: &scalars(arguments.values()),
            positions: &positions,
        };
        Ledger::with(context, |ledger| ledger.go_on(&call, context))
    }

    /// After `allPages`, which gives its own warnings.
    pub(super) fn note_whole_list(&self, arguments: &Arguments, context: &CallContext) {
        let list = self.note_call(arguments, context).unwrap_or_else(|| self.list_topic(arguments));
        Ledger::with(context, |ledger| ledger.close(&list, context));
    }

    pub(super) fn note_page(
        &self,
        arguments: &Arguments,
        page: &Page,
        follows_links: bool,
        context: &CallContext,
    ) {
        let list = self.find_list(&page.value, self.params.size(arguments));
        let records = &list.as_ref().map(|it| it.records(&page.value)).unwrap_or_default();
        let signs = &self.signs(arguments, page, list.as_ref());
        let is_bare = page.value.is_array();
        let here =
            Here { arguments, signs, records, is_bare, way: None, before: None, follows_links };
        let step = self.step(&here);
        self.warn_of_inner_lists(&page.value, list.as_ref(), context);
        let continued = self.note_call(arguments, context);
        let is_counted = signs.total.or(signs.pages).is_some();
        if !self.params.has_position() && !is_counted && matches!(step, Step::End) {
            return;
        }

        let list = continued.unwrap_or_else(|| self.list_topic(arguments));
        let own_topic = self.page_topic(arguments, None);
        context.settle(&own_topic);
        let count = Ledger::with(context, |ledger| ledger.count(&list, &own_topic, records.len()));
        let shortfall = count.shortfall(signs.total, signs.pages);
        // One page's `total` may be just its own length.
        if is_counted && shortfall.is_none() && count.pages > 1 {
            return Ledger::with(context, |ledger| ledger.close(&list, context));
        }
        // No call has this topic, so only the ledger settles it.
        let rest_topic = format!("{own_topic} and on");
        let further =
            || format!("api.{} had a further page that the script did not read", self.method);
        let (topic, problem) = match (&step, shortfall) {
            // A stream's end gives back the token that it was asked with.
            (Step::Next(next), _)
                if records.is_empty() && next.arguments == *arguments && next.link.is_none() =>
            {
                return;
            }
            (Step::Next(next), _) if !next.is_guess => {
                let topic = Some(self.page_topic(&next.arguments, next.link.as_deref()))
                    .filter(|it| *it != own_topic);
                (topic.unwrap_or(rest_topic.clone()), further())
            }
            (Step::NoWay, _) => (rest_topic.clone(), further()),
            // A run that is carried on has lost its count.
            (_, Some((_, all))) if context.earlier_writes().is_none() => (
                list.clone(),
                format!("api.{} has {all}, and the script did not read every page", self.method),
            ),
            _ => return,
        };
        context.warn_about(&topic, format!("{problem}; {}", self.advice(&step)));
        // A total is settled by the count alone.
        let topic = if topic == list { rest_topic } else { topic };
        self.expect_continuation(&here, &step, count, (&topic, &list), context);
    }

    fn advice(&self, step: &Step) -> String {
        match step {
            _ if !self.reads => format!("if it only reads, list it in `reads` to get `{ALL}`"),
            _ if !self.offers_all => format!("state its `paging`, and then pass `{ALL}: true`"),
            Step::Next(_) => format!("pass `{ALL}: true` to get them all"),
            _ => format!("pass `{ALL}: true`, and state its `paging` if that misses them"),
        }
    }

    /// A script may go on by another way than the one that is known here.
    fn expect_continuation(
        &self,
        here: &Here,
        step: &Step,
        count: Count,
        (topic, list): (&str, &str),
        context: &CallContext,
    ) {
        let given = scalars(here.arguments.values());
        let open = |mut values: Vec<String>, method_part: String, is_position| {
            values.retain(|it| !given.contains(it));
            let open = Open {
                topic: topic.into(),
                list: Some(list.into()),
                values,
                method_part,
                is_position,
            };
            Ledger::with(context, |ledger| ledger.add(open));
        };
        open(tokens_of(here.signs), String::new(), false);
        let method = plain(&self.method);
        let last = here.records.last().copied();
        match step {
            // A script that finds page 1 to be the first page may well go on at page 2.
            Step::Next(next) if next.way == Way::NumberOne => open(vec!["2".into()], method, true),
            Step::Next(next) if self.params.has_position() && next.way == Way::Pointed => {
                open(scalars(last.and_then(id_of)), method, true);
            }
            Step::Next(_) if self.params.has_position() => {}
            _ => open(possible_positions(here.signs, last, &given, count.records), method, false),
        }
    }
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
    last: Option<&Value>,
    given: &[String],
    count: u64,
) -> Vec<String> {
    let mut values = scalars(
        signs.tokens.iter().map(|(_, it)| it).chain(last.map(|it| id_of(it).unwrap_or(it))),
    );
    values.extend(signs.link.iter().flat_map(|it| query_of(it)).map(|(_, value)| value));
    let numbers = given.iter().filter_map(|it| it.parse::<u64>().ok()).chain([1]);
    values.extend(numbers.map(|it| it.saturating_add(1)).chain([count]).map(|it| it.to_string()));
    values
}
