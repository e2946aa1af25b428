//! Turns a small model's draft into a whole script: adds the helpers that it calls, and mends what
//! can be mended for certain.

use super::super::helpers;
use super::super::names::{access, letters, plain};
use super::constraint::errors;
use crate::{Diagnostic, Spec};

/// Mistakes that are put right in one draft.
const MAX_MENDS: usize = 12;

pub(in super::super) fn with_helpers(code: &str) -> String {
    helpers::appended(code, include_str!("helpers.ts"))
}

pub(in super::super) fn mended(code: &str, spec: &Spec) -> String {
    let mut code = code.to_owned();
    for _ in 0..MAX_MENDS {
        let found = errors(&code, spec);
        let guess = || {
            let mut guesses = guesses(&code, found.first()?).into_iter();
            guesses.rfind(|guess| errors(guess, spec).iter().all(misreads_a_group))
        };
        match found.iter().find_map(|it| with_real_name(&code, it)).or_else(guess) {
            Some(better) => code = better,
            None => break,
        }
    }
    code
}

/// The code before the dot of the field that an error is about, that field, and the rest.
fn around<'c>(code: &'c str, error: &Diagnostic) -> Option<(&'c str, &'c str, &'c str)> {
    let before = code.get(..error.span.start)?.strip_suffix('.')?;
    Some((before, code.get(error.span.clone())?, code.get(error.span.end..)?))
}

fn misreads_a_group(error: &Diagnostic) -> bool {
    error.known_fields == ["key", "rows"]
}

/// What was probably meant where the helpers were mixed up. One counts only if it leaves no other error.
fn guesses(code: &str, error: &Diagnostic) -> Vec<String> {
    let one_row =
        code.replace("topBy(", "maxBy(").replace("bottomBy(", "minBy(").replace(", 1).", ").");
    let key = around(code, error).filter(|_| misreads_a_group(error));
    [one_row]
        .into_iter()
        .filter(|it| it != code)
        .chain(key.map(|(before, _, after)| format!("{before}.key{after}")))
        .collect()
}

/// The code with a field's real name, if just one differs only in case or punctuation, or was shown as this.
fn with_real_name(code: &str, error: &Diagnostic) -> Option<String> {
    let (before, wrong, after) = around(code, error)?;
    let is_meant = |name: &&String| letters(name) == letters(wrong) || plain(name) == wrong;
    let mut meant = error.known_fields.iter().filter(is_meant);
    let right = meant.next().filter(|_| meant.next().is_none())?;
    let object = before.trim_end_matches('?');
    Some(format!("{object}{}{after}", access(right, before.ends_with('?'))))
}
