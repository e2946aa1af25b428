//! The pass over a JSON file that finds its shape.

use std::sync::atomic::Ordering::Relaxed;

use serde::{Deserialize, Serialize};
use standin_core::source::Document;

use super::keys::Position;
use super::shape::Shape;
use super::{Form, Json};
use crate::Result;
use crate::schema::{Kind, Object, Rest, Schema};
use crate::source::tables::blocks::Block;
use crate::source::tables::memo::Memo;
use crate::source::tables::{Size, parallel};

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Survey {
    pub shape: Shape,
    pub size: Size,
    /// As in [`Json`].
    pub changed: [bool; 3],
}

/// Whether it stands for keys that may be data. A shape has those.
fn hides_keys(schema: &Schema) -> bool {
    matches!(&schema.kind, Kind::Object(Object { rest: Rest::Of(entry), .. }) if entry.kind != Kind::Any)
        || schema.parts().any(hides_keys)
}

impl Json {
    fn survey(
        &self,
        position: Position,
        work: impl FnOnce(&mut Survey) -> Result<()>,
    ) -> Result<Survey> {
        let memo = self.file.memo(self.form);
        if let Some(known) = memo.as_ref().and_then(Memo::load) {
            return Ok(known);
        }
        let mut survey = Survey::default();
        work(&mut survey)?;
        survey.changed = self.changed.each_ref().map(|it| it.load(Relaxed));
        if let Some(memo) = memo.filter(|_| !hides_keys(&survey.shape.schema(position, &mut false)))
        {
            memo.store(&survey);
        }
        Ok(survey)
    }

    pub(super) fn survey_document(&self, document: &Document) -> Result<Survey> {
        self.survey(Position::Member, |Survey { shape, size, .. }| {
            let seen = match document.container() {
                Some(container) => shape.see_container(container, size, 0),
                None => document.parse().map(|value| shape.see(&value, size)),
            };
            // Only a parse of the whole says where the fault is.
            seen.map_err(|error| self.broken(document.parse().err().unwrap_or(error)))
        })
    }

    pub(super) fn survey_rows(&self) -> Result<Survey> {
        self.survey(Position::Row, |whole| {
            if self.form != Form::Lines {
                return self.rows(&mut |row| whole.see(row));
            }
            let work = |block: Result<Block>| {
                let mut part = Survey::default();
                self.lines_in(&block?, &mut |row| part.see(row)).map(|_| part)
            };
            let mut outcome = Ok(());
            parallel::in_order(self.lines()?, work, |part| {
                outcome = part.map(|part| {
                    whole.shape.join(&part.shape);
                    whole.size.add(part.size);
                });
                outcome.is_ok()
            });
            outcome
        })
    }
}

impl Survey {
    /// It always wants more.
    fn see(&mut self, row: &[serde_json::Value]) -> bool {
        self.shape.see(&row[0], &mut self.size);
        true
    }
}
