//! Calls that read: a list, one record, a count or a table.

use serde_json::Value;

use super::arguments::{Argument, Flattener, declared};
use super::collection::{Found, Length};
use super::condition::{Condition, comparable};
use super::envelope::{Envelope, Page};
use super::filter;
use super::layout::usual_member;
use super::order::order;
use super::paging::{MAX_SIZE, Pager, Start};
use super::record::{Presence, Record};
use super::target::identity;
use super::view::View;
use super::{Answering, not_found};
use crate::ApiError;
use crate::json::text_of;
use crate::mock::World;
use crate::mock::pages::Delivered;
use crate::mock::values::described::Described;
use crate::mock::values::text::TextKind;
use crate::mock::words::Words;
use crate::source::{Batch, Query, Rows, compare};
use crate::spec::Kind;

/// What the next page can be called, in the forms that a reply's field may need.
fn cursors_after(record: &Record) -> Vec<Value> {
    // Far from any key, since a cursor may be the key of the last record too.
    let number = 900_000_000 + record.row;
    vec![
        format!("cursor-{}", record.row).into(),
        number.into(),
        TextKind::Uuid.make("", number, 0).into(),
    ]
}

impl<'v> Answering<'_, 'v> {
    /// The call's arguments, and the defaults of the filters that it left out.
    fn read_arguments(&self, view: &View) -> Vec<Argument<'v>> {
        let types = self.values.spec.types();
        let is_whole = |_: &Words, object: &_| filter::is_tests(object);
        let mut arguments =
            Flattener { types, method: self.method, is_whole }.flatten(self.arguments);
        for param in declared(types, self.method) {
            let Some(value) = param.schema.rules.get("default") else { continue };
            let words = Words::of(param.name);
            let counts = words.is(filter::PRESENTATION) || view.field_for(&words).is_some();
            if counts && arguments.iter().all(|it| it.name != param.name) {
                arguments.push(Argument {
                    name: param.name.into(),
                    words,
                    value: value.clone(),
                    schema: Some(param.schema),
                    is_in_path: false,
                });
            }
        }
        arguments
    }

    /// Has a view show what the call asks for beside the records themselves.
    fn present(view: &mut View, arguments: &[Argument]) {
        view.days = filter::days(arguments);
        for argument in arguments.iter().filter(|it| it.words.is("expand include")) {
            let paths = text_of(&argument.value);
            view.expanded
                .extend(paths.split(|c: char| !c.is_alphanumeric() && c != '_').map(str::to_owned));
        }
    }

    pub fn table(&mut self, view: &View, query: &Query) -> Rows {
        let condition = |(field, test): &(String, _)| Condition::Where {
            field: field.clone(),
            test: Clone::clone(test),
        };
        let conditions: Vec<Condition> = query.tests.iter().map(condition).collect();
        let found = self.collection.look(view, &conditions, Length::Few);
        // A limit that cuts the rows short leaves open which others there are.
        if query.limit.is_none_or(|limit| limit > found.len()) {
            self.collection.note_answer(&conditions, &found);
        }
        let mut rows: Vec<(usize, Value)> = found
            .into_iter()
            .map(|index| (index, view.render(&self.collection.records[index])))
            .collect();
        query.arrange(&mut rows, |(_, row), column| &row[column]);
        rows.iter().for_each(|(index, _)| self.collection.records[*index].is_seen = true);
        Batch::of(rows.into_iter().map(|(_, row)| row).collect()).into()
    }

    pub fn count(&mut self, view: &View) -> Value {
        let conditions = filter::conditions(view, &self.read_arguments(view), false);
        let length = self.collection.longest_page.map_or(Length::Few, Length::Pages);
        let count = self.collection.list(view, &conditions, length).len();
        match super::layout::usual_object(self.values.spec.types(), &self.method.result) {
            Some(object) => object.fields.keys().map(|name| (name.clone(), count)).collect(),
            None => count.into(),
        }
    }

    pub fn one(&mut self, mut view: View<'v>) -> Result<Value, ApiError> {
        let arguments = self.read_arguments(&view);
        Self::present(&mut view, &arguments);
        let named = arguments.iter().find_map(|it| identity(&view, it, self.plan.item.as_deref()));
        let others = filter::conditions(&view, &arguments, true);
        let conditions = named.clone().map_or_else(|| others.clone(), |identity| vec![identity]);
        let types = self.values.spec.types();
        let payload =
            self.plan.layout.as_ref().and_then(|it| it.payload(types, &self.method.result));
        let may_be_null =
            payload.is_some_and(|it| types.alternatives(it).iter().any(|it| it.kind == Kind::Null));
        let is_sparse = self.values.world != World::Typical;
        let index = match self.collection.find(&view, &conditions) {
            Found::Record(index) if self.collection.records[index].is_written() => Some(index),
            Found::Deleted if !may_be_null => return Err(not_found(view.noun)),
            Found::Deleted => None,
            _ if may_be_null && is_sparse => None,
            Found::Record(index) => Some(index),
            Found::Nothing => {
                let scopes = others
                    .into_iter()
                    .filter(|it| named.is_some() && matches!(it, Condition::Scope { .. }));
                Some(
                    self.collection
                        .supply(&view, &conditions.into_iter().chain(scopes).collect::<Vec<_>>()),
                )
            }
        };
        let record = index.map(|index| view.render(&self.collection.records[index]));
        Ok(self.wrap(record.unwrap_or_default(), None))
    }

    pub fn list(&mut self, mut view: View<'v>) -> Result<Value, ApiError> {
        let types = self.values.spec.types();
        let mut arguments = self.read_arguments(&view);
        let pager = Pager::take(
            types,
            self.method,
            &mut arguments,
            |name| view.spot(name).is_some(),
            &mut self.collection.has_page_zero,
        );
        Self::present(&mut view, &arguments);
        let conditions = filter::conditions(&view, &arguments, false);
        let is_paged = pager.way_on().is_some();
        let length = match is_paged {
            _ if self.values.hints.expects_one(self.method.name()) => Length::One,
            true => Length::Pages(pager.size.min(MAX_SIZE)),
            false => Length::Few,
        };
        let found = self.collection.list(&view, &conditions, length);
        let order = order(&view, &arguments, self.method.doc());
        let found = self.sorted(&view, found, order);
        let before = self.place(&view, &found, &pager.start, order)?;

        let list = format!("{} {conditions:?}", self.method.name());
        let is_whole = pager.wants_all || self.pages.is_whole(&list);
        let most = match (is_paged, is_whole) {
            // The first page has had them all.
            (true, true) if before > 0 && !pager.wants_all => 0,
            (true, true) => usize::MAX,
            (true, false) => pager.size,
            (false, _) => pager.asked_size.unwrap_or(usize::MAX),
        };
        let (before, most) = match pager.start {
            Start::Before(_) => {
                let end = before.saturating_sub(1);
                (end.saturating_sub(pager.size), end.min(pager.size))
            }
            _ if most == 0 => (before.max(found.len()), 0),
            _ => (before, most),
        };
        let shown: Vec<usize> =
            found.iter().copied().skip(before).take(most.min(self.longest_list())).collect();
        if let Some(way_on) =
            pager.way_on().filter(|_| !pager.wants_all && !matches!(pager.start, Start::Before(_)))
        {
            let delivered = Delivered {
                matching: &found,
                shown: &shown,
                is_first: before == 0,
                is_changed: self.collection.is_changed,
                asked_size: pager.asked_size,
            };
            self.pages.note(list, self.method.name(), way_on, delivered);
        }
        let last = shown.last().map(|&index| &self.collection.records[index]);
        let page = Page {
            pager: &pager,
            before,
            length: shown.len(),
            total: found.len(),
            cursors: last.map(cursors_after).unwrap_or_default(),
        };
        Ok(self.wrap(self.rendered(&view, &shown).into(), Some(&page)))
    }

    /// A list that was given for this method, as writes have changed it. It has one page.
    pub fn given_list(&mut self, view: &View<'v>, given: &Value) -> Value {
        let mut arguments = self.read_arguments(view);
        let pager = Pager::take(
            self.values.spec.types(),
            self.method,
            &mut arguments,
            |name| view.spot(name).is_some(),
            &mut self.collection.has_page_zero,
        );
        let is_first = pager.start == Start::At(0);
        if is_first && !self.collection.is_changed {
            return given.clone();
        }
        let records = &self.collection.records;
        let all: Vec<usize> = (0..records.len())
            .filter(|&index| records[index].presence == Presence::Listed)
            .collect();
        let shown = if is_first { &all[..] } else { &[] };
        let page = Page {
            pager: &pager,
            before: all.len() - shown.len(),
            length: shown.len(),
            total: all.len(),
            cursors: Vec::new(),
        };
        self.wrap(self.rendered(view, shown).into(), Some(&page))
    }

    /// The most records that the method's schema and its description allow.
    fn longest_list(&self) -> usize {
        let types = self.values.spec.types();
        let list = self
            .plan
            .layout
            .as_ref()
            .and_then(|it| usual_member(types, it.payload(types, &self.method.result)?));
        let declared =
            list.and_then(|(list, _)| list.number_rule("maxItems")).map(|most| most as usize);
        declared
            .into_iter()
            .chain(Described::of(self.method.doc()).most_results())
            .min()
            .unwrap_or(usize::MAX)
    }

    pub fn rendered(&self, view: &View, indices: &[usize]) -> Vec<Value> {
        let mut items = Vec::new();
        for &index in indices {
            let item = view.render(&self.collection.records[index]);
            // There are only so many flags, or values of an enum.
            if !(view.is_bare() && items.contains(&item)) {
                items.push(item);
            }
        }
        items
    }

    pub fn wrap(&self, payload: Value, page: Option<&Page>) -> Value {
        let path = self.plan.layout.as_ref().map_or(&[][..], |layout| &layout.path);
        Envelope { values: self.values, page }.wrap(&self.method.result, path, payload)
    }

    fn sorted(
        &self,
        view: &View,
        mut found: Vec<usize>,
        order: Option<(&str, bool)>,
    ) -> Vec<usize> {
        let Some((field, descends)) = order else { return found };
        let key = |index: usize| {
            comparable(
                view,
                field,
                &view.cell(&self.collection.records[index], field).unwrap_or_default(),
            )
        };
        let mut keyed: Vec<(Value, usize)> =
            found.drain(..).map(|index| (key(index), index)).collect();
        keyed.sort_by(|a, b| compare(&a.0, &b.0).then(a.1.cmp(&b.1)));
        if descends {
            keyed.reverse();
        }
        keyed.into_iter().map(|(_, index)| index).collect()
    }

    /// How many of a list's records come before a page. A cursor keeps its place when its record has left the list.
    fn place(
        &self,
        view: &View,
        found: &[usize],
        start: &Start,
        order: Option<(&str, bool)>,
    ) -> Result<usize, ApiError> {
        let cursor = match start {
            Start::At(offset) => return Ok(*offset),
            Start::After(cursor) | Start::Before(cursor) => text_of(cursor),
        };
        let records = &self.collection.records;
        let has_key = |record: &Record| {
            view.key
                .and_then(|key| view.cell(record, key))
                .is_some_and(|key| text_of(&key) == cursor)
        };
        let has_cursor =
            |record: &Record| cursors_after(record).iter().any(|it| text_of(it) == cursor);
        let Some(last) =
            records.iter().position(has_cursor).or_else(|| records.iter().position(has_key))
        else {
            let message = format!("no page of this list has the cursor {cursor:?}");
            return Err(ApiError::new("invalid_cursor", message).with_status(400));
        };
        if let Some(at) = found.iter().position(|&index| index == last) {
            return Ok(at + 1);
        }
        let mut with_last: Vec<usize> = found.iter().copied().chain([last]).collect();
        with_last.sort();
        Ok(self
            .sorted(view, with_last, order)
            .iter()
            .position(|&index| index == last)
            .unwrap_or_default())
    }
}
