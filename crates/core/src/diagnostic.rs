//! One finding of `check`, for people and for models.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use serde::{Deserialize, Serialize};

use crate::{Error, ErrorKind, Place, Remedy};

/// Whether a finding stops the script.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Severity {
    /// Something that will go wrong.
    Error,
    /// Something that may go wrong.
    Warning,
}

/// One finding of `check`. `Display` gives it in one line, [`excerpt`](Self::excerpt) with its source.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Diagnostic {
    /// Whether it stops the script.
    pub severity: Severity,
    /// `Syntax`, `Type` or `Drift`; `Value` for an example that fails;
    /// `Limit` for a script too large or deep to read, or in a warning too slow for long tables; `Config` if a worker or
    /// the compiler could not be started.
    pub kind: ErrorKind,
    /// What is wrong, and what to write instead.
    pub message: String,
    /// Where it starts.
    pub place: Place,
    /// The bytes of the script that it is about.
    pub span: Range<usize>,
    /// What else its user can do. `Display` adds it to the message, in the library's words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub remedy: Option<Remedy>,
    /// If it is about a field that an object lacks: those that the object has.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub known_fields: Vec<String>,
}

impl Diagnostic {
    /// Whether it stops the script.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// The finding above the lines of `code` that it is about, with the place marked.
    pub fn excerpt(&self, code: &str, file: &str, colour: bool) -> String {
        let level = if self.is_error() { Level::ERROR } else { Level::WARNING };
        let start = code.floor_char_boundary(self.span.start);
        let end = code.ceil_char_boundary(self.span.end).max(start);
        let snippet =
            Snippet::source(code).path(file).annotation(AnnotationKind::Primary.span(start..end));
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
        renderer.render(&[level.primary_title(&self.message).element(snippet)])
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let severity = if self.is_error() { "error" } else { "warning" };
        write!(f, "line {}: {severity}: {}", self.place.line, self.message)?;
        match &self.remedy {
            Some(remedy) => write!(f, "; {remedy}"),
            None => Ok(()),
        }
    }
}

/// The error that refuses a script, if any of its diagnostics is one.
pub fn refusal(diagnostics: &[Diagnostic]) -> Option<Error> {
    let first = diagnostics.iter().find(|found| found.is_error())?;
    let error = Error::new(first.kind, &first.message).with_remedy(first.remedy.clone());
    Some(match first.kind {
        ErrorKind::Config => error,
        _ => error.at(Some(first.place)).with_diagnostics(diagnostics.to_vec()),
    })
}
