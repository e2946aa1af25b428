//! The engine passes at most 65,534 arguments, so `Math.max(...column)` would pass on the mock and
//! fail on a long table. Such calls go through `spread.js`, which makes them in parts.

use swc_core::common::Span;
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
    let is_named = |name: &&str| match &method.prop {
        MemberProp::Computed(key) => {
            matches!(&*key.expr, Expr::Lit(Lit::Str(text)) if text.value == *name)
        }
        plain => plain.is_ident_with(name),
    };
    VARIADIC.into_iter().find(is_named)
}

/// Whether a function that is called on nothing may be one of them, as in `(high ? Math.max : Math.min)(…)`.
fn may_be_variadic(callee: &Expr) -> bool {
    let is_either =
        |it: &Expr| it.as_member().and_then(variadic_name).is_some() || may_be_variadic(it);
    match callee.unwrap_parens() {
        Expr::Ident(name) => VARIADIC.contains(&&*name.sym),
        Expr::Cond(choice) => is_either(&choice.cons) || is_either(&choice.alt),
        _ => false,
    }
}

fn spreads(arguments: &[ExprOrSpread]) -> bool {
    arguments.iter().any(|it| it.spread.is_some())
}

fn as_list(span: Span, arguments: &mut Vec<ExprOrSpread>) -> ExprOrSpread {
    Expr::Array(ArrayLit { span, elems: arguments.drain(..).map(Some).collect() }).into()
}

impl Rerouter {
    fn helper(&mut self, span: Span, name: &str, args: Vec<ExprOrSpread>) -> CallExpr {
        self.has_changed = true;
        let obj = Ident::new_no_ctxt(SPREAD.into(), span).into();
        let helper = MemberExpr { span, obj, prop: IdentName::new(name.into(), span).into() };
        CallExpr { span, callee: Callee::Expr(helper.into()), args, ..CallExpr::default() }
    }

    /// `list.push(...more)` becomes `SPREAD.on(list).push([...more])`, and so does `list?.push(...more)`.
    fn wrap(&mut self, method: &mut MemberExpr, arguments: &mut Vec<ExprOrSpread>) {
        let Some(name) = variadic_name(method).filter(|_| spreads(arguments)) else { return };
        let receiver = vec![std::mem::take(&mut method.obj).into(), Expr::from(name).into()];
        *method.obj = self.helper(method.span, "on", receiver).into();
        *arguments = vec![as_list(method.span, arguments)];
    }
}

impl VisitMut for Rerouter {
    fn visit_mut_call_expr(&mut self, call: &mut CallExpr) {
        call.visit_mut_children_with(self);
        let Some(callee) = call.callee.as_mut_expr() else { return };
        if may_be_variadic(callee) && spreads(&call.args) {
            let list = as_list(call.span, &mut call.args);
            let args = vec![std::mem::take(callee).into(), Expr::undefined(call.span).into(), list];
            *call = self.helper(call.span, "apply", args);
        } else if let Expr::Member(method) = &mut **callee {
            let is_applied = method.prop.is_ident_with("apply")
                && method.obj.as_member().and_then(variadic_name).is_some();
            if is_applied && call.args.len() == 2 && !spreads(&call.args) {
                call.args.insert(0, std::mem::take(&mut method.obj).into());
                *call = self.helper(call.span, "apply", std::mem::take(&mut call.args));
            } else {
                self.wrap(method, &mut call.args);
            }
        }
    }

    fn visit_mut_opt_chain_expr(&mut self, chain: &mut OptChainExpr) {
        chain.visit_mut_children_with(self);
        if let (false, OptChainBase::Call(call)) = (chain.optional, &mut *chain.base)
            && let Expr::OptChain(OptChainExpr { optional: true, base, .. }) = &mut *call.callee
            && let OptChainBase::Member(method) = &mut **base
        {
            self.wrap(method, &mut call.args);
        }
    }
}
