//! What is right, and too slow or too big for a table of real size. A mock's few rows never show it.

mod arrays;
mod searches;

use swc_core::common::{Span, SyntaxContext};
use swc_core::ecma::ast::{Expr, ExprOrSpread, Ident, Prop, PropOrSpread};

use super::member::prop_name;
use super::writes::{as_call, as_member, bare};
use crate::script::{Parsed, Problem};
use crate::{ErrorKind, Method, Severity, Spec};

const MAX_FOUND: usize = 3;

struct Cost {
    span: Span,
    message: String,
}

/// Each is a warning of the kind `Limit`.
pub(super) fn problems(parsed: &Parsed, spec: &Spec) -> Vec<Problem> {
    if spec.methods().all(|it| it.row().is_none()) {
        return Vec::new();
    }
    let tables = Tables { spec, undeclared: parsed.undeclared() };
    let mut found = arrays::find(tables, &parsed.module);
    found.extend(searches::find(tables, &parsed.module));
    found.sort_by_key(|it| it.span.lo);
    let problem = |Cost { span, message }| Problem {
        severity: Severity::Warning,
        ..Problem::error(ErrorKind::Limit, span, message)
    };
    found.into_iter().take(MAX_FOUND).map(problem).collect()
}

/// `owner.name(arguments)`.
fn method_call(expression: &Expr) -> Option<(&Expr, String, &[ExprOrSpread])> {
    let (callee, arguments) = as_call(expression)?;
    let member = as_member(callee)?;
    Some((&member.obj, prop_name(&member.prop)?.to_string(), arguments))
}

fn has_limit(arguments: &[ExprOrSpread]) -> bool {
    let Some(Expr::Object(query)) = arguments.last().map(|it| bare(&it.expr)) else { return false };
    query.props.iter().filter_map(PropOrSpread::as_prop).any(|property| match &**property {
        Prop::KeyValue(it) => it.key.as_ident().is_some_and(|key| key.sym == "limit"),
        Prop::Shorthand(key) => key.sym == "limit",
        _ => false,
    })
}

/// Tells the calls of tables from others.
#[derive(Clone, Copy)]
struct Tables<'s> {
    spec: &'s Spec,
    undeclared: SyntaxContext,
}

impl<'s> Tables<'s> {
    fn path(self, callee: &Expr) -> Option<String> {
        let member = as_member(callee)?;
        let name = prop_name(&member.prop)?;
        let is_api = |it: &Ident| {
            it.ctxt == self.undeclared
                && (it.sym == "api" || it.sym == self.spec.scope().api_name())
        };
        match bare(&member.obj) {
            Expr::Ident(owner) => is_api(owner).then(|| name.to_string()),
            group => Some(format!("{}.{name}", self.path(group)?)),
        }
    }

    /// The table that it reads with no `limit`, and the call's arguments.
    fn call(self, expression: &Expr) -> Option<(&'s Method, &[ExprOrSpread])> {
        let (callee, arguments) = as_call(expression)?;
        let method = self.spec.get(&self.path(callee)?).filter(|it| it.row().is_some())?;
        (!has_limit(arguments)).then_some((method, arguments))
    }
}
