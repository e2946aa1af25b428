//! The engine passes at most 65,534 arguments, so `Math.max(...column)` would pass on the mock and
//! fail on a long table. Such calls go through `spread.js`, which makes them in parts.

use swc_core::ecma::ast::*;
use swc_core::ecma::visit::{VisitMut, VisitMutWith};

/// The name under which a script's JavaScript has the functions of `spread.js`.
pub(super) const SPREAD: &str = "__standinSpread";

/// The built-in methods that take any number of arguments.
const VARIADIC: [&str; 10] = [
    "max",
    "min",
    "hypot",
    "push",
    "unshift",
    "splice",
    "concat",
    "assign",
    "fromCharCode",
    "fromCodePoint",
];

/// Changes the program, and says whether there was anything to change.
pub(super) fn reroute(program: &mut Program) -> bool {
    let mut rerouter = Rerouter { has_changed: false };
    program.visit_mut_with(&mut rerouter);
    rerouter.has_changed
}

struct Rerouter {
    has_changed: bool,
}

fn variadic_name(method: &MemberExpr) -> Option<&'static str> {
    VARIADIC.into_iter().find(|name| method.prop.is_ident_with(name))
}

impl VisitMut for Rerouter {
    fn visit_mut_call_expr(&mut self, call: &mut CallExpr) {
        call.visit_mut_children_with(self);
        let Some(Expr::Member(method)) = call.callee.as_mut_expr().map(|it| &mut **it) else {
            return;
        };
        let spreads = call.args.iter().any(|it| it.spread.is_some());
        let is_applied = method.prop.is_ident_with("apply")
            && method.obj.as_member().and_then(variadic_name).is_some();
        let helper = match variadic_name(method) {
            Some(name) if spreads => {
                let elems = call.args.drain(..).map(Some).collect();
                let list = Expr::Array(ArrayLit { span: call.span, elems });
                let receiver = std::mem::take(&mut method.obj);
                call.args = vec![receiver.into(), Expr::from(name).into(), list.into()];
                "call"
            }
            None if is_applied => {
                call.args.insert(0, std::mem::take(&mut method.obj).into());
                "apply"
            }
            _ => return,
        };
        *method.obj = Ident::new_no_ctxt(SPREAD.into(), method.span).into();
        method.prop = IdentName::new(helper.into(), method.span).into();
        self.has_changed = true;
    }
}
