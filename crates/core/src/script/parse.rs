//! Text to a syntax tree in one shape, with every name tied to its declaration.

use std::borrow::Cow;
use std::ops::Range;

use swc_core::common::{BytePos, GLOBALS, Globals, Mark, Span, Spanned, SyntaxContext};
use swc_core::ecma::ast::{EsVersion, Module};
use swc_core::ecma::parser::error::{Error, SyntaxError};
use swc_core::ecma::parser::{Lexer, Parser, StringInput, Syntax, TsSyntax};
use swc_core::ecma::transforms::base::resolver;
use swc_core::ecma::visit::VisitMutWith;

use super::{depth, shape};
use crate::limits::Limit;
use crate::{Diagnostic, ErrorKind, Limits, Place, Remedy, Severity};

/// A script as the body of an async function. It lives only inside [`with_parser`].
pub struct Parsed {
    pub module: Module,
    pub(super) unresolved: Mark,
    pub(super) top_level: Mark,
    /// What is wrong though the script could be read, such as an import.
    pub problems: Vec<Problem>,
    /// Whether it means the same inside a function.
    pub is_body: bool,
    /// What only a module can hold, and the word that takes its place in a function.
    module_syntax: Vec<(Span, &'static str)>,
}

impl Parsed {
    /// The source as a function's body for another tool to read, with no byte moved.
    pub fn as_function_body(&self, code: &str) -> String {
        let mut body = blank_wrapping(code).into_owned();
        for (span, word) in &self.module_syntax {
            let range =
                (span.lo.0 as usize).saturating_sub(1)..(span.hi.0 as usize).saturating_sub(1);
            let Some(spaces) = body.get(range.clone()).map(blank) else { continue };
            let word = if spaces.starts_with(&" ".repeat(word.len())) { word } else { "" };
            body.replace_range(range, &format!("{word}{}", &spaces[word.len()..]));
        }
        body
    }

    /// The context of every name that the script does not declare.
    pub fn undeclared(&self) -> SyntaxContext {
        SyntaxContext::empty().apply_mark(self.unresolved)
    }
}

/// A diagnostic that does not know its line yet.
#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    pub kind: ErrorKind,
    pub severity: Severity,
    pub span: Range<usize>,
    pub message: String,
    pub remedy: Option<Remedy>,
    pub known_fields: Vec<String>,
}

impl Problem {
    pub fn error(kind: ErrorKind, span: Span, message: impl Into<String>) -> Self {
        // swc counts bytes from 1, and keeps 0 for nodes that have no place.
        let offset = |position: BytePos| (position.0 as usize).saturating_sub(1);
        let span = offset(span.lo)..offset(span.hi);
        Self {
            kind,
            severity: Severity::Error,
            span,
            message: message.into(),
            remedy: None,
            known_fields: Vec::new(),
        }
    }

    /// What kept a script from being read at all.
    pub fn of(error: &crate::Error, at: usize) -> Self {
        Self {
            kind: error.kind(),
            severity: Severity::Error,
            span: at..at,
            message: error.problem().expose().into(),
            remedy: error.remedy().cloned(),
            known_fields: Vec::new(),
        }
    }

    pub fn locate(self, code: &str) -> Diagnostic {
        let Self { kind, severity, span, message, remedy, known_fields } = self;
        Diagnostic {
            severity,
            kind,
            message,
            place: place(code, span.start),
            span,
            remedy,
            known_fields,
        }
    }
}

pub fn place(code: &str, offset: usize) -> Place {
    let before = &code[..code.floor_char_boundary(offset)];
    let line = before.bytes().filter(|&byte| byte == b'\n').count() + 1;
    let column = before.rsplit('\n').next().unwrap_or_default().chars().count() + 1;
    Place { line: line as u32, column: column as u32 }
}

/// Runs `work` with the thread state that swc needs.
pub fn with_parser<T>(work: impl FnOnce() -> T) -> T {
    GLOBALS.set(&Globals::new(), work)
}

/// Needs [`depth::stack_needed`] bytes of stack.
pub fn parse(code: &str, has_input: bool, limits: &Limits) -> Result<Parsed, Problem> {
    let mut module = read(&blank_wrapping(code), TsSyntax::default()).map_err(syntax_problem)?;
    if let Some(span) = depth::deep_node(&module, limits.script_depth) {
        let span = Problem::error(ErrorKind::Limit, span, "").span;
        return Err(Problem { span, ..Problem::of(&limits.reached(Limit::ScriptDepth), 0) });
    }
    let module_syntax: Vec<_> = module.body.iter().filter_map(shape::module_syntax).collect();
    let has_shebang = module.shebang.is_some();
    let (problems, reshaped) = shape::normalise(&mut module, has_input);
    let is_body = !reshaped && !has_shebang && module_syntax.is_empty();
    let unresolved = Mark::new();
    let top_level = Mark::new();
    module.visit_mut_with(&mut resolver(unresolved, top_level, true));
    Ok(Parsed { module, unresolved, top_level, problems, is_body, module_syntax })
}

/// Parses a `.d.ts` file of our own.
pub fn parse_declarations(text: &str) -> Option<Module> {
    read(text, TsSyntax { dts: true, ..TsSyntax::default() }).ok()
}

pub(super) fn read(text: &str, syntax: TsSyntax) -> Result<Module, Error> {
    let input = StringInput::new(text, BytePos(1), BytePos(1 + text.len() as u32));
    let lexer = Lexer::new(Syntax::Typescript(syntax), EsVersion::latest(), input, None);
    let mut parser = Parser::new_from(lexer);
    let module = parser.parse_module();
    let mut errors = parser.take_errors();
    errors.retain(|error| !matches!(error.kind(), SyntaxError::ReturnNotAllowed));
    errors.extend(module.as_ref().err().cloned());
    errors.into_iter().min_by_key(|error| error.span().lo).map_or(module, Err)
}

pub(super) fn syntax_problem(error: Error) -> Problem {
    Problem::error(ErrorKind::Syntax, error.span(), format!("syntax: {}", error.kind().msg()))
}

fn blank(text: &str) -> String {
    text.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }).collect()
}

/// Overwrites a byte order mark and a Markdown fence with spaces, so that no offset moves.
fn blank_wrapping(code: &str) -> Cow<'_, str> {
    let body = code.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
    if !body.starts_with("```") && !code.starts_with('\u{feff}') {
        return code.into();
    }
    let mut inner = code.len() - body.len()..code.len();
    if body.starts_with("```") {
        let label =
            body.trim_start_matches('`').trim_start_matches(|c: char| c.is_ascii_alphabetic());
        inner.start = code.len() - label.len();
        if label.trim_end().ends_with("```") {
            inner.end = inner.start + label.trim_end().trim_end_matches('`').len();
        }
    }
    (blank(&code[..inner.start]) + &code[inner.clone()] + &blank(&code[inner.end..])).into()
}

/// The code without a fence or blank lines around it.
pub fn unfenced(code: &str) -> String {
    let code = blank_wrapping(code);
    let start = code.len() - code.trim_start().len();
    code[code[..start].rfind('\n').map_or(0, |newline| newline + 1)..].trim_end().to_owned()
}
