//! Keeps deep input from overflowing the stack. The parser recurses, and would abort the process.

use swc_core::common::{Span, Spanned};
use swc_core::ecma::ast::{Expr, Module, Pat, Stmt, TsType};
use swc_core::ecma::visit::{Visit, VisitWith};

/// Stack that is enough to parse, check and strip `code`, however it nests.
///
/// The quick scan below can be misled by a regular expression, so this bound does not rely on
/// it: it takes every bracket and every other byte for one more level.
pub fn stack_needed(code: &str) -> usize {
    let brackets = code.bytes().filter(|byte| b"([{<".contains(byte)).count();
    let marks = code.bytes().filter(u8::is_ascii_punctuation).count();
    brackets * (16 << 10) + marks * (4 << 10) + code.len() * 512
}

/// Where the text first nests too deep to be given to the parser.
pub fn deep_text(code: &str, limit: usize) -> Option<usize> {
    deep_bracket(code, limit).or_else(|| long_chain_of_labels(code, limit.max(MIN_CHAIN)))
}

/// A chain is sought inside strings too, so it must be longer than any real one there.
const MIN_CHAIN: usize = 1000;

/// In `a: a: a: …` the parser keeps an error for each pair of labels, and cannot be stopped.
fn long_chain_of_labels(code: &str, limit: usize) -> Option<usize> {
    let mut at = 0;
    let mut chain = 0;
    for part in code.split(':') {
        chain = if crate::spec::names::is_identifier(part.trim()) { chain + 1 } else { 0 };
        if chain > limit {
            return Some(at);
        }
        at += part.len() + 1;
    }
    None
}

/// Where brackets first nest deeper than `limit`, outside strings and comments.
fn deep_bracket(code: &str, limit: usize) -> Option<usize> {
    let bytes = code.as_bytes();
    let mut at = 0;
    let mut depth = 0_usize;
    let past = |from: usize, end: &str| code[from..].find(end).map_or(code.len(), |n| from + n + 1);
    while let Some(&byte) = bytes.get(at) {
        at += 1;
        match (byte, bytes.get(at)) {
            (b'(' | b'[' | b'{', _) if depth == limit => return Some(at - 1),
            (b'(' | b'[' | b'{', _) => depth += 1,
            (b')' | b']' | b'}', _) => depth = depth.saturating_sub(1),
            (b'\\', _) => at += 1,
            (b'/', Some(b'/')) => at = past(at, "\n"),
            (b'/', Some(b'*')) => at = past(at, "*/"),
            (b'"' | b'\'' | b'`', _) => {
                while let Some(&inner) = bytes.get(at) {
                    at += 1 + usize::from(inner == b'\\');
                    if inner == byte || inner == b'\n' && byte != b'`' {
                        break;
                    }
                }
            }
            _ => {}
        }
    }
    None
}

/// Where the tree first nests deeper than `limit`.
pub(super) fn deep_node(module: &Module, limit: usize) -> Option<Span> {
    let mut gauge = Gauge { left: limit, found: None, parent: Span::default() };
    module.visit_with(&mut gauge);
    gauge.found
}

struct Gauge {
    left: usize,
    found: Option<Span>,
    parent: Span,
}

impl Gauge {
    fn descend(&mut self, node: &impl VisitWith<Self>) {
        if self.left == 0 {
            self.found.get_or_insert(self.parent);
        } else {
            self.left -= 1;
            node.visit_children_with(self);
            self.left += 1;
        }
    }
}

impl Visit for Gauge {
    fn visit_stmt(&mut self, node: &Stmt) {
        self.parent = node.span();
        self.descend(node);
    }

    fn visit_expr(&mut self, node: &Expr) {
        self.descend(node);
    }

    fn visit_pat(&mut self, node: &Pat) {
        self.descend(node);
    }

    fn visit_ts_type(&mut self, node: &TsType) {
        self.descend(node);
    }
}
