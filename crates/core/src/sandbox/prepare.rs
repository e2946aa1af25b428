//! The one parse that serves check, test and run.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use crate::check::{self, Returns, WriteCall};
use crate::limits::Limit;
use crate::script::{self, Literal, Problem, Program, Sought, depth};
use crate::{Diagnostic, ErrorKind, Limits, Spec};

/// All that is learnt from a script's text.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Prepared {
    pub diagnostics: Vec<Diagnostic>,
    /// There if it was asked for and nothing is an error.
    pub program: Option<Program>,
    pub compared_texts: Vec<String>,
    /// What it looks for in the data, for a mock to hold.
    pub sought: Sought,
    /// The methods that it names.
    pub methods: Vec<String>,
    /// All the names by which it can reach a field, unless it takes records whole.
    pub fields: Option<Vec<String>>,
    /// For each table of which that is certain: the only columns that it can read.
    pub columns: HashMap<String, Vec<String>>,
    pub writes: Vec<WriteCall>,
    /// None if it does not parse.
    pub literals: Option<Vec<Literal>>,
    /// The source as tsc can read it, if that was asked for.
    pub body: Option<String>,
    /// Whether it means the same inside a function.
    pub is_body: bool,
    pub returns: Returns,
}

/// Bytes of stack for following types, beside those for the script's own depth.
const CHECKER_STACK: usize = 8 << 20;

/// What is wanted of a script besides its diagnostics.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Wanted {
    pub program: bool,
    pub body: bool,
    pub checked: bool,
}

impl Prepared {
    /// What `check` doubts, each in a line.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.warnings_after(true)
    }

    /// The same for a run that is over. A doubt about its time or memory is settled, unless it has reached a limit.
    pub fn warnings_after(&self, has_reached_a_limit: bool) -> impl Iterator<Item = String> {
        let doubts = self.diagnostics.iter().filter(move |found| {
            !found.is_error() && (has_reached_a_limit || found.kind != ErrorKind::Limit)
        });
        doubts.map(|found| format!("line {}: {}", found.place.line, found.message))
    }

    pub fn refused(problem: Problem, code: &str) -> Self {
        Self { diagnostics: vec![problem.locate(code)], ..Self::default() }
    }
}

/// Refuses, without parsing, what is too long or plainly too deep.
pub(super) fn screen(code: &str, limits: &Limits) -> Option<Prepared> {
    let (limit, at) = if code.len() > limits.script_size {
        (Limit::ScriptSize, 0)
    } else {
        (Limit::ScriptDepth, depth::deep_text(code, limits.script_depth)?)
    };
    Some(Prepared::refused(Problem::of(&limits.reached(limit), at), code))
}

/// Checks a short script in this process, and waits for the result.
pub fn check_here(code: &str, spec: &Spec, limits: &Limits) -> Vec<Diagnostic> {
    if let Some(refused) = screen(code, limits) {
        return refused.diagnostics;
    }
    let wanted = Wanted { program: false, body: false, checked: true };
    let thread = std::thread::Builder::new().stack_size(CHECKER_STACK + depth::stack_needed(code));
    std::thread::scope(|scope| {
        let checker = thread.spawn_scoped(scope, || prepare(code, spec, limits, wanted));
        checker.ok()?.join().ok().map(|prepared| prepared.diagnostics)
    })
    .unwrap_or_default()
}

/// Needs [`depth::stack_needed`] bytes of stack.
pub(super) fn prepare(code: &str, spec: &Spec, limits: &Limits, wanted: Wanted) -> Prepared {
    script::with_parser(|| {
        let parsed = match script::parse(code, spec.input().is_some(), limits) {
            Ok(parsed) => parsed,
            Err(problem) => return Prepared::refused(problem, code),
        };
        let check::Findings {
            problems,
            compared_texts,
            methods,
            writes,
            returns,
            takes_whole_records,
        } = check::check(&parsed, spec);
        let diagnostics: Vec<_> = problems
            .into_iter()
            .filter(|_| wanted.checked)
            .map(|problem| problem.locate(code))
            .collect();
        let body = wanted.body.then(|| parsed.as_function_body(code));
        let is_body = parsed.is_body;
        let literals = Some(script::literals(&parsed, code, spec.scope().api_name()));
        let runs = wanted.program && !diagnostics.iter().any(Diagnostic::is_error);
        let sought = if runs { script::sought(&parsed, spec) } else { Sought::default() };
        let fields = (runs && !takes_whole_records).then(|| script::names_in(&parsed)).flatten();
        let columns = if runs { script::columns_read(&parsed, spec) } else { HashMap::new() };
        let program = runs.then(|| script::strip(parsed)).flatten();
        Prepared {
            diagnostics,
            program,
            compared_texts,
            sought,
            methods,
            fields,
            columns,
            writes,
            literals,
            body,
            is_body,
            returns,
        }
    })
}
