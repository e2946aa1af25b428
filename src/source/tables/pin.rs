//! Types and descriptions from an edited spec, in place of the inferred ones.

use futures_util::StreamExt;
use serde_json::Value;

use super::Data;
use super::table::{Content, Table};
use crate::schema::{Kind, Rest, Schema, Types};
use crate::{Error, ErrorKind, Method, Result, Spec};

/// Named types are written out to this depth, and are `any` below it.
const MAX_DEPTH: usize = 12;

/// What a pin says a column holds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pinned {
    Text,
    Date,
    Number,
    Boolean,
}

impl Data {
    fn pin_of(&self, method: &str) -> Option<(&Spec, &Method)> {
        self.pins.iter().rev().find_map(|pin| Some((pin, pin.get(method)?)))
    }

    pub(super) fn has_pin(&self, table: &str) -> bool {
        self.pin_of(&self.method_name(table)).is_some()
    }

    pub(super) fn pinned(&self, table: &str, column: &str) -> Option<Pinned> {
        let (spec, method) = self.pin_of(&self.method_name(table))?;
        let Kind::Object(row) = &spec.types().resolve(method.row()?).kind else { return None };
        let alternatives = spec.types().alternatives(&row.fields.get(column)?.schema);
        let mut kinds = alternatives.iter().filter_map(|schema| match &schema.kind {
            Kind::String if schema.format().is_some_and(|it| it.contains("date")) => {
                Some(Pinned::Date)
            }
            Kind::String | Kind::Const(Value::String(_)) => Some(Pinned::Text),
            Kind::Number | Kind::Integer | Kind::Const(Value::Number(_)) => Some(Pinned::Number),
            Kind::Boolean => Some(Pinned::Boolean),
            _ => None,
        });
        kinds.next().filter(|first| kinds.all(|other| other == *first))
    }
}

/// Gives a table its pinned type, checks the data against that, and returns the method's description.
pub(super) async fn apply(data: &Data, name: &str, table: &mut Table) -> Result<Option<String>> {
    let Some((spec, method)) = data.pin_of(name) else { return Ok(None) };
    let refuse = |why: String| {
        let message =
            format!("api.{name} does not fit its spec file: {why}; mend the one or the other");
        Error::new(ErrorKind::Source, message)
    };
    if method.row().is_some() != matches!(table.content, Content::Rows(_)) {
        return Err(refuse("one is a table and the other is not".into()));
    }
    let mut pinned =
        written_out(method.row().unwrap_or(method.result()), spec.types(), 0, &mut 100_000);
    if let (Kind::Object(own), Kind::Object(pin)) = (&table.schema.kind, &mut pinned.kind) {
        let lacks = |(name, field): &(&String, &crate::schema::Field)| {
            !field.optional && !own.fields.contains_key(*name) && !matches!(own.rest, Rest::Of(_))
        };
        if let Some((column, _)) = pin.fields.iter().find(lacks) {
            return Err(refuse(format!("it has no column {column:?}")));
        }
        for (column, field) in &own.fields {
            let pinned =
                &mut pin.fields.entry(column.clone()).or_insert_with(|| field.clone()).schema;
            pinned.doc = pinned.doc.take().or_else(|| field.schema.doc.clone());
        }
    }
    if let Some(check) = spec.schema_check(&pinned).filter(|_| table.failure.is_none()) {
        // A database too large for an array may take hours to read through.
        let mut batches = table.content.whole().take(if table.large { 50 } else { usize::MAX });
        let mut number = 0;
        while let Some(batch) = batches.next().await {
            for row in batch?.into_values() {
                number += 1;
                let checked = check.check(&row, "");
                checked.map_err(|why| refuse(format!("in row {number}, {why}")).private())?;
            }
        }
    }
    table.schema = pinned;
    table.large |= method.is_large_table();
    Ok(method.doc().map(str::to_owned))
}

fn written_out(schema: &Schema, types: &Types, depth: usize, budget: &mut usize) -> Schema {
    *budget = budget.saturating_sub(1);
    if depth > MAX_DEPTH || *budget == 0 {
        return Schema::default();
    }
    let mut copy = types.resolve(schema).clone();
    copy.doc = schema.doc.clone().or(copy.doc);
    copy.parts_mut().for_each(|part| *part = written_out(part, types, depth + 1, budget));
    copy
}
