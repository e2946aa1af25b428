//! Gives a script what it was given before, in the same order, for as long as it does the same.

use std::collections::{HashMap, HashSet, VecDeque};
use std::hash::{DefaultHasher, Hasher};

use futures_util::{StreamExt, TryFutureExt, TryStreamExt, stream};
use indexmap::IndexMap;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::host::{Outcome, Reply, Request};
use crate::journal::entry::Step;
use crate::source::{Batch, Call, Output, Rows};
use crate::{ApiCall, ApiError, Error, ErrorKind};

/// The script did not do what it did before.
pub(super) struct Diverged;

pub(super) struct Replay {
    pub steps: VecDeque<Step>,
    /// What was started and has not been answered.
    pub open: IndexMap<u64, Request>,
    /// Tables that the script has not read to their end, by the id of their call.
    pub tables: HashMap<u64, Table>,
}

pub(super) struct Table {
    pub method: usize,
    pub arguments: Vec<Vec<Value>>,
    seen: Seen,
}

/// The rows that a script has been given.
#[derive(Clone, Default)]
struct Seen {
    count: usize,
    hash: DefaultHasher,
    /// A script is not given those that it cannot read.
    columns: HashSet<String>,
}

impl Seen {
    fn add(&mut self, rows: &[Value]) {
        self.count += rows.len();
        rows.iter().for_each(|row| self.hash.write(row.to_string().as_bytes()));
        for column in rows.iter().filter_map(Value::as_object).flat_map(|row| row.keys()) {
            if !self.columns.contains(column) {
                self.columns.insert(column.clone());
            }
        }
    }
}

impl Replay {
    pub fn new(steps: VecDeque<Step>) -> Self {
        Self { steps, open: IndexMap::new(), tables: HashMap::new() }
    }

    /// `call` is the request as people see it, if it is one.
    pub fn start(
        &mut self,
        id: u64,
        request: Request,
        call: Option<&ApiCall>,
        is_table: bool,
    ) -> Result<Option<Outcome>, Diverged> {
        match (self.steps.pop_front(), &request, call) {
            (Some(Step::Call { id: then, call: was }), _, Some(is))
                if then == id
                    && (&was.method, &was.args, &was.route)
                        == (&is.method, &is.args, &is.route) => {}
            (Some(Step::Next { id: then, rows: was }), Request::Next { rows, .. }, _)
                if then == id && was == *rows => {}
            (
                Some(Step::Summarize { id: then, rows: was, summary: asked }),
                Request::Summarize { rows, summary },
                _,
            ) if then == id && was == *rows && asked == *summary => {}
            (Some(Step::Close { id: then, rows: was }), Request::Close { rows }, _)
                if then == id && was == *rows =>
            {
                _ = self.tables.remove(rows)
            }
            _ => return Err(Diverged),
        }
        if let (Request::Call { method, arguments }, true) = (&request, is_table) {
            self.tables.insert(
                id,
                Table { method: *method, arguments: arguments.clone(), seen: Seen::default() },
            );
        }
        self.open.insert(id, request);
        match self.steps.pop_front_if(
            |step| matches!(step, Step::Answer { id: own, at_once: true, .. } if *own == id),
        ) {
            Some(Step::Answer { outcome, .. }) => self.answer(id, &outcome).map(Some),
            _ => Ok(None),
        }
    }

    pub fn wait(&mut self) -> Result<Option<(u64, Outcome)>, Diverged> {
        match self.steps.pop_front() {
            Some(Step::Answer { id, outcome, .. }) => Ok(Some((id, self.answer(id, &outcome)?))),
            Some(Step::Timer) => Ok(None),
            _ => Err(Diverged),
        }
    }

    pub fn now(&mut self) -> Result<f64, Diverged> {
        let Some(Step::Now(now, times)) = self.steps.pop_front() else { return Err(Diverged) };
        if times > 1 {
            self.steps.push_front(Step::Now(now, times - 1));
        }
        Ok(now)
    }

    fn answer(&mut self, id: u64, stored: &RawValue) -> Result<Outcome, Diverged> {
        let read = || serde_json::from_str::<Outcome>(stored.get()).map_err(|_| Diverged);
        let outcome = read()?;
        match (self.open.shift_remove(&id).ok_or(Diverged)?, &outcome) {
            (Request::Next { rows, .. }, Ok(Reply::Batch(_))) => {
                if let (Some(table), Ok(Reply::Batch(batch))) =
                    (self.tables.get_mut(&rows), read()?)
                {
                    table.seen.add(&batch.into_values());
                }
            }
            (Request::Next { rows, .. } | Request::Summarize { rows, .. }, _) => {
                _ = self.tables.remove(&rows)
            }
            (_, Err(_)) => _ = self.tables.remove(&id),
            _ => {}
        }
        Ok(outcome)
    }
}

impl Table {
    /// The rows that the script has yet to see: the table is read again, and must begin as it did.
    pub fn rest(self, call: Call) -> Rows {
        let changed = || {
            let message = "a table that the script was half-way through has changed since";
            ApiError::fatal(Error::new(ErrorKind::Drift, message))
        };
        let rest = async move {
            let Output::Rows(mut rows) = call.await? else { return Err(changed()) };
            let mut seen = Seen::default();
            let mut unseen = Vec::new();
            while seen.count < self.seen.count {
                let mut batch = rows.try_next().await?.ok_or_else(changed)?.into_values();
                unseen = batch.split_off(batch.len().min(self.seen.count - seen.count));
                for row in batch.iter_mut().filter_map(Value::as_object_mut) {
                    row.retain(|column, _| self.seen.columns.contains(column));
                }
                seen.add(&batch);
            }
            if seen.hash.finish() != self.seen.hash.finish() {
                return Err(changed());
            }
            Ok(stream::iter((!unseen.is_empty()).then(|| Ok(Batch::of(unseen)))).chain(rows))
        };
        Rows::from_batches(rest.try_flatten_stream())
    }
}
