//! What each read gave a script, for a runner that keeps that as evidence.

use std::collections::HashMap;

use serde::Serialize;
use serde_json::Value;

use super::Guard;
use crate::events::size;
use crate::host::{Outcome, Reply, Request};
use crate::source::{Batch, Groups};
use crate::{ApiCall, Effect, lock};

/// About the bytes of JSON that one run keeps.
const MAX_KEPT: usize = 64 << 20;

/// One read of a run, as its script got it. **It holds real data**, which `Debug` leaves out and serde does not.
#[derive(Clone, Serialize)]
#[non_exhaustive]
pub struct ReadResult {
    /// The method and its arguments.
    #[serde(flatten)]
    pub call: ApiCall,
    /// What it gave. Of a table, the rows that were fetched, or the groups that `summarize` gave.
    pub result: Value,
    /// The message of its error, if it failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

impl std::fmt::Debug for ReadResult {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ReadResult").field("call", &self.call).finish_non_exhaustive()
    }
}

#[derive(Default)]
pub(crate) struct Reads {
    pub list: Vec<ReadResult>,
    /// For each request, the read that its answer belongs to.
    index: HashMap<u64, usize>,
    kept: usize,
}

impl Reads {
    pub fn warning(&self) -> Option<String> {
        (self.kept > MAX_KEPT)
            .then(|| "the run read more than 64 MB, so not all of its reads are kept".into())
    }

    pub(super) fn note_answer(&mut self, id: u64, outcome: &Outcome) {
        let Some(&index) = self.index.get(&id).filter(|_| self.kept <= MAX_KEPT) else { return };
        let read = &mut self.list[index];
        match (outcome, &mut read.result) {
            (Err(fault), _) => read.error = Some(fault.0.message.clone()),
            (Ok(Reply::Batch(batch) | Reply::Groups(Groups { batch, .. })), Value::Array(rows)) => {
                self.kept += batch.cells.iter().map(size).sum::<usize>();
                rows.extend(
                    Batch::of_cells(batch.columns.clone(), batch.cells.clone()).into_values(),
                );
            }
            (Ok(Reply::Value(value)), result @ Value::Null) => {
                self.kept += size(value);
                *result = value.clone();
            }
            (Ok(Reply::Document(document)), result) => {
                self.kept += document.text().len();
                *result = document.parse().unwrap_or_default();
            }
            // A table's cursor, or its end.
            _ => {}
        }
    }
}

impl Guard {
    pub(super) fn keep_request(&self, id: u64, request: &Request) {
        let mut findings = lock(&self.findings);
        let reads = findings.reads.get_or_insert_default();
        match request {
            Request::Call { method, arguments } => {
                let own = self.settings.spec.method(*method);
                if own.effect == Effect::Read && own.javascript.is_none() && reads.kept <= MAX_KEPT
                {
                    let result =
                        if own.row().is_some() { Value::Array(Vec::new()) } else { Value::Null };
                    let call = self.describe(*method, arguments);
                    reads.kept += call.args.iter().map(size).sum::<usize>();
                    reads.index.insert(id, reads.list.len());
                    reads.list.push(ReadResult { call, result, error: None });
                }
            }
            Request::Next { rows, .. } | Request::Summarize { rows, .. } => {
                let table = reads.index.get(rows).copied();
                reads.index.extend(table.map(|index| (id, index)));
            }
            Request::Close { .. } => {}
        }
    }
}
