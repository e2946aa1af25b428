//! Turns a small model's draft into a whole script: adds the helpers that it calls, and mends what
//! can be mended for certain.

use super::super::helpers;
use super::super::names::{access, letters, plain};
use crate::Diagnostic;

/// Mistakes that are put right in one draft.
const MAX_MENDS: usize = 12;

pub(in super::super) fn with_helpers(code: &str) -> String {
    helpers::appended(code, include_str!("helpers.ts"))
}

/// `check` gives the diagnostics of a whole script.
pub(in super::super) async fn mended<F: Future<Output = Vec<Diagnostic>>>(
    mut code: String,
    check: impl Fn(String) -> F,
) -> String {
    for _ in 0..MAX_MENDS {
        let mut errors = check(with_helpers(&code)).await;
        errors.retain(Diagnostic::is_error);
        let Some(first) = errors.first() else { break };
        let mut better = errors.iter().find_map(|it| with_real_name(&code, it));
        for guess in if better.is_none() { guesses(&code, first) } else { Vec::new() } {
            let found = check(with_helpers(&guess)).await;
            if found.iter().all(|it| !it.is_error() || misreads_a_group(it)) {
                better = Some(guess);
            }
        }
        match better {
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
