//! `summarize` for rows that a script already holds.

use std::rc::Rc;

use rquickjs::{Array, Function, Object, Result, Value};
use serde_json::Value as Json;

use crate::host::Fault;
use crate::sandbox::engine::from_js::Purpose;
use crate::sandbox::engine::runtime::Engine;
use crate::source::summary::{decimal_text, no_column};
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

    /// `date_text` gives a `Date` as text, and nothing for another object.
    pub(super) fn summarize_array(
        self: &Rc<Self>,
        rows: &Array<'js>,
        wanted: &Value<'js>,
        date_text: &Function<'js>,
    ) -> Result<Value<'js>> {
        let refuse = |message| self.throw(Fault::new(ErrorKind::Argument, message), None, None);
        let failed =
            |error: ApiError| self.throw(Fault::new(error.0.kind, error.message()), None, None);
        let summary = Summary::read(&self.for_summary(wanted, "options")?, &self.setup.limits)
            .map_err(refuse)?;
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
                let date: Option<String> =
                    if cell.is_object() { date_text.call((cell.clone(),))? } else { None };
                let is_other_object = cell.is_object() && date.is_none();
                let cell =
                    date.map_or_else(|| self.for_summary(&cell, column), |it| Ok(it.into()))?;
                // A `Decimal` leaves the engine as text, and 99 would be greater than 100.
                if is_other_object
                    && cell.is_string()
                    && let Some(measure) = summary.comparing(column)
                {
                    return Err(refuse(decimal_text(measure, column)));
                }
                cells.push(cell);
            }
            fold.add(&cells).map_err(failed)?;
        }
        if let Some(absent) = is_present.iter().position(|it| !it) {
            let known: Vec<String> = rows.get::<Object>(0)?.keys().flatten().collect();
            // It may be an optional field, which these rows happen to lack.
            let warning = no_column(&columns[absent], known.iter().map(String::as_str));
            if !self.warnings.borrow().contains(&warning) {
                self.warn(warning);
            }
        }
        let groups = fold.finish().and_then(|groups| summary.groups(groups)).map_err(failed)?;
        self.try_import_batch(&groups.batch)?.map_err(|harm| refuse(harm.explain("groups")))
    }
}
