//! A file of questions whose answers are known.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::matching::Matching;
use crate::{Error, ErrorKind, Result};

/// A question, and its right answer.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct Task {
    /// Its name in reports.
    #[serde(default)]
    pub id: String,
    /// The group that it is counted in.
    #[serde(default)]
    pub level: String,
    /// The files that it is about.
    #[serde(default)]
    pub data: Vec<PathBuf>,
    /// The question.
    pub request: String,
    /// The answer. Numbers may differ by one part in a million.
    pub expected: Value,
    /// The TypeScript of a script that was written for it before.
    #[serde(default, deserialize_with = "text_or_nothing")]
    pub script: Option<String>,
    #[serde(flatten, deserialize_with = "Matching::read")]
    matching: Matching,
}

/// A task may have fields of its user's own, and one of those may be called `script`.
fn text_or_nothing<'d, D: Deserializer<'d>>(field: D) -> Result<Option<String>, D::Error> {
    Ok(Value::deserialize(field)?.as_str().map(Into::into))
}

impl Task {
    /// Whether this is its answer, by the rules that its line names under `match`.
    pub fn is_right(&self, answer: &Value) -> bool {
        self.matching.accepts(answer, &self.expected)
    }

    /// Reads a file with one task a line. Its paths count from its own folder.
    pub fn load(path: impl AsRef<Path>) -> Result<Vec<Self>> {
        let path = path.as_ref();
        let mut tasks = Vec::new();
        let unreadable = |why: String| {
            Error::new(ErrorKind::Source, format!("cannot read {}: {why}", path.display()))
        };
        let text = standin_core::text::read(path)?;
        for (line, number) in text
            .split(if text.contains('\n') { '\n' } else { '\r' })
            .zip(1..)
            .filter(|(line, _)| !line.trim().is_empty())
        {
            let mut task: Self = serde_json::from_str(line).map_err(|error| {
                unreadable(format!("line {number}: {}", error.to_string().replace(" line 1 ", " ")))
            })?;
            for file in task.data.iter_mut().filter(|file| !file.to_string_lossy().contains("://"))
            {
                *file = path.parent().unwrap_or(path).join(&file);
            }
            if task.id.is_empty() {
                task.id = number.to_string();
            }
            tasks.push(task);
        }
        if tasks.is_empty() { Err(unreadable("it has no tasks".into())) } else { Ok(tasks) }
    }
}
