//! Holds a model to TypeScript that checks, while it writes.
//!
//! The checker reads only whole scripts. So the text so far is closed with the brackets that it
//! lacks, and checked after each name that follows a dot and after each statement.

use std::future::ready;

use futures_util::FutureExt;

use super::super::names::{letters, plain};
use super::finish;
use crate::author::gate::Gate;
use crate::model::{Constraint, Fit};
use crate::sandbox::check_here;
use crate::{Diagnostic, ErrorKind, Isolation, Limits, Spec};

const FENCE: &str = "```";
/// A name that lies further back than this was looked at when it ended.
const RECENT_BYTES: usize = 8;

/// `start` is the code that the reply is begun with.
pub(super) fn of(gate: &Gate, start: String) -> Constraint {
    let sandbox = &gate.mock.sandbox;
    // With worker processes, no model's code is parsed in this one. Drafts are then only checked whole.
    if sandbox.unchecked || !matches!(sandbox.isolation, Isolation::Thread) {
        let fit = |written: &str| if written.contains(FENCE) { Fit::Whole } else { Fit::Start };
        return Constraint::new("a script", fit);
    }
    let checker = Checker { spec: gate.spec.clone(), limits: sandbox.limits };
    Constraint::new("a script that checks", move |written| match written.split_once(FENCE) {
        Some((code, _)) if checker.passes(format!("{start}{code}")) => Fit::Whole,
        None if checker.can_go_on(&format!("{start}{written}")) => Fit::Start,
        _ => Fit::Wrong,
    })
}

struct Checker {
    spec: Spec,
    limits: Limits,
}

impl Checker {
    fn errors(&self, code: &str) -> Vec<Diagnostic> {
        let mut found = check_here(&finish::with_helpers(code), &self.spec, &self.limits);
        found.retain(Diagnostic::is_error);
        found
    }

    fn mended(&self, code: String) -> String {
        let check = |code: String| ready(check_here(&code, &self.spec, &self.limits));
        finish::mended(code, check).now_or_never().unwrap_or_default()
    }

    fn passes(&self, code: String) -> bool {
        self.errors(&self.mended(code)).is_empty()
    }

    fn can_go_on(&self, code: &str) -> bool {
        let trimmed = code.trim_end();
        let Some(closers) = closers(trimmed) else { return true };
        if !trimmed.ends_with(';') || !closers.starts_with('}') {
            return self.last_name_may_exist(code);
        }
        let whole = self.mended(format!("{trimmed}{closers}"));
        let written = whole.len() - closers.len();
        // What it lacks, such as a function or a `return`, may still come.
        let is_final =
            |it: &Diagnostic| it.kind == ErrorKind::Syntax || !it.known_fields.is_empty();
        !self.errors(&whole).iter().any(|it| is_final(it) && it.span.end <= written)
    }

    fn last_name_may_exist(&self, code: &str) -> bool {
        let Some((before, rest)) = code.rsplit_once('.') else { return true };
        let length = rest.find(|it: char| !it.is_alphanumeric() && it != '_' && it != '$');
        let name = &rest[..length.unwrap_or(rest.len())];
        let start = before.len() + 1;
        let known = &code[..start + name.len()];
        let is_recent = !name.is_empty() && rest.len() - name.len() <= RECENT_BYTES;
        let Some(closers) = closers(known).filter(|_| is_recent) else { return true };
        let found = self.errors(&format!("{known}{closers}"));
        let is_about_it = |it: &&Diagnostic| it.span.start == start && it.kind == ErrorKind::Type;
        let Some(error) = found.iter().find(is_about_it) else { return true };
        if length.is_none()
            && before.rsplit([' ', '(', '[']).next() == Some(self.spec.scope().api_name())
        {
            return self.spec.methods().any(|it| it.name.starts_with(name));
        }
        let mut fields =
            error.known_fields.iter().flat_map(|it| [letters(it), letters(&plain(it))]);
        match length {
            Some(_) => fields.any(|it| it == letters(name)),
            None => {
                error.known_fields.is_empty() || fields.any(|it| it.starts_with(&letters(name)))
            }
        }
    }
}

/// The brackets that close `code`. None inside a text or a comment.
fn closers(code: &str) -> Option<String> {
    let mut open = Vec::new();
    let mut letters = code.chars();
    while let Some(letter) = letters.next() {
        match letter {
            '(' => open.push(')'),
            '[' => open.push(']'),
            '{' => open.push('}'),
            ')' | ']' | '}' => _ = open.pop(),
            '"' | '\'' | '`' => loop {
                match letters.next()? {
                    '\\' => _ = letters.next(),
                    end if end == letter => break,
                    _ => {}
                }
            },
            '/' if letters.as_str().starts_with('/') => _ = letters.find(|it| *it == '\n')?,
            _ => {}
        }
    }
    Some(open.into_iter().rev().collect())
}
