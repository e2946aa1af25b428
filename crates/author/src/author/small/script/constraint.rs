//! Holds a model to TypeScript that checks, while it writes.
//!
//! The checker reads only whole scripts. So the text so far is closed with the brackets that it
//! lacks, and checked after each name that follows a dot and after each statement.

use super::super::names::{letters, plain};
use super::finish;
use crate::author::gate::Gate;
use crate::model::{Constraint, Fit};
use crate::sandbox::check_here;
use crate::{Diagnostic, ErrorKind, Limits, Spec};

/// `start` is the code that the reply is begun with.
pub(super) fn of(gate: &Gate, start: String) -> Constraint {
    let spec = gate.spec.clone();
    let is_checked = !gate.mock.sandbox.unchecked;
    let name = if is_checked { "a script that checks" } else { "a script" };
    Constraint::new(name, move |written| match written.split_once("```") {
        Some((code, _)) if !is_checked || is_whole(&format!("{start}{code}"), &spec) => Fit::Whole,
        None if !is_checked || can_go_on(&format!("{start}{written}"), &spec) => Fit::Start,
        _ => Fit::Wrong,
    })
}

pub(super) fn errors(code: &str, spec: &Spec) -> Vec<Diagnostic> {
    let mut found = check_here(&finish::with_helpers(code), spec, &Limits::default());
    found.retain(Diagnostic::is_error);
    found
}

fn is_whole(code: &str, spec: &Spec) -> bool {
    errors(&finish::mended(code, spec), spec).is_empty()
}

fn can_go_on(code: &str, spec: &Spec) -> bool {
    let trimmed = code.trim_end();
    let Some(closers) = closers(trimmed) else { return true };
    if trimmed.ends_with(';') && closers.starts_with('}') {
        let whole = finish::mended(&format!("{trimmed}{closers}"), spec);
        let written = whole.len() - closers.len();
        // What it lacks, such as a function or a `return`, may still come.
        let is_final =
            |it: &Diagnostic| it.kind == ErrorKind::Syntax || !it.known_fields.is_empty();
        return !errors(&whole, spec).iter().any(|it| is_final(it) && it.span.end <= written);
    }
    last_name_may_exist(code, spec)
}

fn last_name_may_exist(code: &str, spec: &Spec) -> bool {
    let Some((before, rest)) = code.rsplit_once('.') else { return true };
    let length = rest.find(|it: char| !it.is_alphanumeric() && it != '_' && it != '$');
    let name = &rest[..length.unwrap_or(rest.len())];
    let start = before.len() + 1;
    let known = &code[..start + name.len()];
    // A name that lies further back was looked at when it ended.
    let is_recent = !name.is_empty() && rest.len() - name.len() < 8;
    let Some(closers) = closers(known).filter(|_| is_recent) else { return true };
    let found = errors(&format!("{known}{closers}"), spec);
    let Some(error) = found.iter().find(|it| it.span.start == start && it.kind == ErrorKind::Type)
    else {
        return true;
    };
    let mut fields = error.known_fields.iter().flat_map(|it| [letters(it), letters(&plain(it))]);
    match length {
        Some(_) => fields.any(|it| it == letters(name)),
        None => error.known_fields.is_empty() || fields.any(|it| it.starts_with(&letters(name))),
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
