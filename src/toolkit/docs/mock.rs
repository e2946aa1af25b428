//! Made-up passages, each of which has the words that were searched for.

use standin_core::mock::{MockContext, World};

use super::{Library, Passage, USUAL_LIMIT};
use crate::toolkit::folder::extension;
use crate::toolkit::made_up;
use crate::{ApiError, CallContext};

const FILES: [&str; 3] = ["guide.md", "rules/policy.md", "questions.txt"];
const PASSAGES: usize = 12;

pub(super) struct MadeUp(pub MockContext);

impl Library for MadeUp {
    async fn search(
        &self,
        _: &CallContext,
        query: String,
        limit: Option<u16>,
    ) -> Result<Vec<Passage>, ApiError> {
        let context = &self.0;
        let as_file = |part: String| match part {
            _ if part.starts_with('.') => format!("manual{part}"),
            _ if part.ends_with('/') => format!("{part}manual.md"),
            _ => part,
        };
        let mut files = Vec::from_iter(context.sought_wholes("file"));
        files.extend(context.sought_parts("file").into_iter().map(as_file));
        files.extend(FILES.map(String::from));
        let sections = Vec::from_iter(context.sought_parts("section"));
        let passage = |row: usize| {
            let file = files[row % files.len()].clone();
            let section = match &*extension(&file) {
                "pdf" => format!("Page {}", row + 1),
                _ => sections.get(row).cloned().unwrap_or_else(|| context.text("title", row)),
            };
            let sought = made_up::lines(context, "text").join(" ");
            Passage {
                file,
                section,
                text: format!("{} {query}. {sought}", context.text("description", row + 1)),
            }
        };
        let is_empty = context.world() == World::Empty || query.trim().is_empty();
        let count = if is_empty { 0 } else { PASSAGES.min(limit.unwrap_or(USUAL_LIMIT).into()) };
        Ok((0..count).map(passage).collect())
    }
}
