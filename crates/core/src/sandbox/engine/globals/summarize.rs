//! `summarize` for rows that a script already holds.

use std::rc::Rc;

use rquickjs::{Array, Object, Result, Value};
use serde_json::Value as Json;

use crate::host::Fault;
use crate::sandbox::engine::from_js::Purpose;
use crate::sandbox::engine::runtime::Engine;
use crate::source::summary::no_column;
use crate::source::{Fold, Summary};
use crate::{ApiError, ErrorKind};

/// Rows between two looks at the clock.
const PULSE: usize = 4096;

impl<'js> Engine<'js> {
    /// A part of what `summarize` is given, as JSON.
    pub(super) fn for_summary(self: &Rc<Self>, value: &Value<'js>, name: &str) -> Result<Json> {
        if value.is_undefined() {
            return Ok(Json::Null);
        }
        let exported = self.export(value, name, Purpose::Summary)?;
        self.budget.refund(exported.held);
        Ok(exported.json)
    }

    pub(super) fn summarize_array(
        self: &Rc<Self>,
        rows: &Array<'js>,
        wanted: &Value<'js>,
    ) -> Result<Value<'js>> {
        let refuse = |message| self.throw(Fault::new(ErrorKind::Argument, message), None, None);
        let failed =
            |error: ApiError| self.throw(Fault::new(error.0.kind, error.message()), None, None);
        let summary = Summary::read(&self.for_summary(wanted, "options")?).map_err(refuse)?;
        let columns = summary.columns();
        let mut fold = Fold::new(&summary, &columns);
        let mut is_present = vec![rows.is_empty(); columns.len()];
        let mut cells = Vec::new();
        for (index, row) in rows.iter::<Value>().enumerate() {
            if index % PULSE == 0 {
                self.stopped().map_err(|failure| self.abort(failure))?;
            }
            let row = row?.into_object().ok_or_else(|| {
                refuse("`summarize` needs rows that are objects; `map` each value to one".into())
            })?;
            cells.clear();
            for (column, is_present) in columns.iter().zip(&mut is_present) {
                let cell: Value = row.get(column)?;
                *is_present = *is_present || row.contains_key(column)?;
                cells.push(self.for_summary(&cell, column)?);
            }
            fold.add(&cells).map_err(failed)?;
        }
        if let Some(absent) = is_present.iter().position(|it| !it) {
            let known: Vec<String> = rows.get::<Object>(0)?.keys().flatten().collect();
            return Err(refuse(no_column(&columns[absent], known.iter().map(String::as_str))));
        }
        let groups = fold.finish().and_then(|groups| summary.groups(groups)).map_err(failed)?;
        self.try_import_batch(&groups.batch)?.map_err(|harm| refuse(harm.explain("groups")))
    }
}
