//! A parsed script to JavaScript, with the way back to the lines as written.

use serde::{Deserialize, Serialize};
use swc_core::common::sync::Lrc;
use swc_core::common::{SourceMap, Spanned};
use swc_core::ecma::ast::{self, CallExpr, Callee, Expr, Ident, ModuleItem, Stmt, ThrowStmt};
use swc_core::ecma::codegen::text_writer::JsWriter;
use swc_core::ecma::codegen::{Config, Emitter};
use swc_core::ecma::transforms::base::fixer::fixer;
use swc_core::ecma::transforms::typescript;
use swc_core::ecma::visit::{VisitMut, VisitMutWith};

use super::Parsed;
use super::spread::{SPREAD, reroute};
use super::watched::{WATCH, instrument};

/// The function through which a script throws. It notes the place of what has no stack, and is told
/// whether the script raises an error of its own, as against passing on one that it caught.
const THROWN: &str = "__thrown";

/// What the sandbox runs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Program {
    /// An async function that takes `THROWN`.
    pub javascript: String,
    /// A line and a column of the JavaScript, from 0, and the source's offset for it. Sorted.
    marks: Vec<[u32; 3]>,
    /// The offset of the last statement, if that returns.
    pub last_return: Option<usize>,
    /// Each regular expression with its offset. The engine does not say where one that it refuses is.
    pub patterns: Vec<(String, usize)>,
}

impl Program {
    /// The source's offset for a line and column of the JavaScript, both from 1.
    pub fn offset(&self, line: u32, column: u32) -> Option<usize> {
        // The function's head takes the first line.
        let line = line.checked_sub(2)?;
        let column = column.saturating_sub(1);
        let after = self.marks.partition_point(|mark| (mark[0], mark[1]) <= (line, column));
        let before = after.checked_sub(1).map(|index| &self.marks[index]);
        let on_line =
            [before, self.marks.get(after)].into_iter().flatten().find(|mark| mark[0] == line);
        on_line.or(before).map(|mark| mark[2] as usize)
    }
}

pub fn strip(parsed: Parsed) -> Option<Program> {
    let last_return = match parsed.module.body.last() {
        Some(ModuleItem::Stmt(Stmt::Return(last))) => (last.span.lo.0 as usize).checked_sub(1),
        _ => None,
    };
    let config = typescript::Config { no_empty_export: true, ..Default::default() };
    let mut program = ast::Program::Module(parsed.module);
    program.mutate(typescript::typescript(config, parsed.unresolved, parsed.top_level));
    let mut marker = Marker::default();
    program.visit_mut_with(&mut marker);
    let vocabulary = instrument(&mut program);
    let spreads = reroute(&mut program);
    program.mutate(fixer(None));

    let mut text = Vec::new();
    let mut map = Vec::new();
    let files: Lrc<SourceMap> = Lrc::default();
    let writer = JsWriter::new(files.clone(), "\n", &mut text, Some(&mut map));
    let mut emitter = Emitter { cfg: Config::default(), cm: files, comments: None, wr: writer };
    emitter.emit_program(&program).ok()?;
    let placed =
        map.iter().filter(|(source, _)| !source.is_dummy() && !source.is_reserved_for_comments());
    let mut marks: Vec<[u32; 3]> =
        placed.map(|(source, at)| [at.line, at.col, source.0 - 1]).collect();
    marks.sort_by_key(|mark| (mark[0], mark[1]));
    let body = String::from_utf8(text).ok()?;
    let mut helpers = Vec::new();
    if let Some(vocabulary) = vocabulary {
        let json = serde_json::Value::from(serde_json::to_string(&vocabulary).ok()?);
        helpers.push((WATCH, format!("globalThis[Symbol.for('standin.watch')]({json})")));
    }
    if spreads {
        helpers.push((SPREAD, "globalThis[Symbol.for('standin.spread')]()".into()));
    }
    let (names, values): (Vec<&str>, Vec<String>) = helpers.into_iter().unzip();
    let javascript = match (names.join(", "), values.join(", ")) {
        (names, _) if names.is_empty() => format!("(async ({THROWN}) => {{\n{body}\n}})"),
        (names, values) => format!("(({THROWN}) => (async ({names}) => {{\n{body}\n}})({values}))"),
    };
    Some(Program { javascript, marks, last_return, patterns: marker.patterns })
}

#[derive(Default)]
struct Marker {
    patterns: Vec<(String, usize)>,
    is_in_catch: bool,
}

impl VisitMut for Marker {
    fn visit_mut_catch_clause(&mut self, node: &mut ast::CatchClause) {
        let was_in_catch = std::mem::replace(&mut self.is_in_catch, true);
        node.visit_mut_children_with(self);
        self.is_in_catch = was_in_catch;
    }

    fn visit_mut_call_expr(&mut self, node: &mut CallExpr) {
        node.callee.visit_mut_with(self);
        let method = node.callee.as_expr().and_then(|callee| callee.as_member());
        let was_in_catch = self.is_in_catch;
        self.is_in_catch |= method.is_some_and(|it| it.prop.is_ident_with("catch"));
        node.args.visit_mut_with(self);
        self.is_in_catch = was_in_catch;
    }

    fn visit_mut_regex(&mut self, node: &mut ast::Regex) {
        let offset = (node.span.lo.0 as usize).saturating_sub(1);
        self.patterns.push((format!("/{}/{}", node.exp, node.flags), offset));
    }

    fn visit_mut_throw_stmt(&mut self, node: &mut ThrowStmt) {
        node.visit_mut_children_with(self);
        let span = node.arg.span();
        let callee = Callee::Expr(Ident::new_no_ctxt(THROWN.into(), span).into());
        let is_deliberate = !self.is_in_catch && !node.arg.unwrap_parens().is_ident();
        let args = vec![std::mem::take(&mut node.arg).into(), Expr::from(is_deliberate).into()];
        *node.arg = Expr::Call(CallExpr { span, callee, args, ..CallExpr::default() });
    }
}
