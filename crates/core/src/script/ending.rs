//! How a script ends, where that shows that it computes its answer only to print it.

use swc_core::ecma::ast::*;
use swc_core::ecma::visit::{Visit, VisitWith};

/// Whether its only `return`, or that of the function that it ends by calling, gives a number or a text as written.
pub fn returns_a_literal(module: &Module) -> bool {
    let Some(mut value) = only_return(module) else { return false };
    if let Expr::Await(waiting) = &value {
        value = waiting.arg.unwrap_parens().clone();
    }
    if let Expr::Call(CallExpr { callee: Callee::Expr(callee), .. }) = &value {
        let mut functions =
            module.body.iter().filter_map(|item| item.as_stmt()?.as_decl()?.as_fn_decl());
        let called = functions.find(|it| callee.unwrap_parens().is_ident_ref_to(&*it.ident.sym));
        match called.and_then(|it| only_return(&it.function.body.as_ref()?.stmts)) {
            Some(inner) => value = inner,
            None => return false,
        }
    }
    match value {
        Expr::Tpl(template) => template.exprs.is_empty(),
        other => matches!(other, Expr::Lit(Lit::Num(_) | Lit::Str(_))),
    }
}

fn only_return(body: &impl VisitWith<OwnReturns>) -> Option<Expr> {
    let mut returns = OwnReturns(Vec::new());
    body.visit_with(&mut returns);
    returns.0.pop().filter(|_| returns.0.is_empty())?
}

/// What a body returns, apart from the functions inside it.
struct OwnReturns(Vec<Option<Expr>>);

impl Visit for OwnReturns {
    fn visit_function_body(&mut self, _: &FunctionBody) {}

    fn visit_return_stmt(&mut self, statement: &ReturnStmt) {
        self.0.push(statement.arg.as_ref().map(|value| value.unwrap_parens().clone()));
    }
}

/// Whether the script, or one of its functions, can end in a call such as `console.log`.
pub fn ends_in_log(module: &Module) -> bool {
    let mut search = Search(last_logs(module.body.iter().filter_map(ModuleItem::as_stmt)));
    module.visit_with(&mut search);
    search.0
}

struct Search(bool);

impl Visit for Search {
    fn visit_function_body(&mut self, body: &FunctionBody) {
        self.0 |= last_logs(body.stmts.iter());
        body.visit_children_with(self);
    }
}

fn last_logs<'a>(mut statements: impl DoubleEndedIterator<Item = &'a Stmt>) -> bool {
    let last = statements.rfind(|it| !matches!(it, Stmt::Empty(_) | Stmt::Decl(Decl::Fn(_))));
    last.is_some_and(logs)
}

fn logs(statement: &Stmt) -> bool {
    match statement {
        Stmt::Expr(ExprStmt { expr, .. }) | Stmt::Return(ReturnStmt { arg: Some(expr), .. }) => {
            is_log(expr)
        }
        Stmt::Block(block) => last_logs(block.stmts.iter()),
        Stmt::Try(attempt) => last_logs(attempt.block.stmts.iter()),
        Stmt::If(choice) => logs(&choice.cons) || choice.alt.as_deref().is_some_and(logs),
        Stmt::For(ForStmt { body, .. })
        | Stmt::ForIn(ForInStmt { body, .. })
        | Stmt::ForOf(ForOfStmt { body, .. })
        | Stmt::While(WhileStmt { body, .. }) => logs(body),
        _ => false,
    }
}

/// A log, or a call such as `forEach` or `then` that is given one to make.
fn is_log(expression: &Expr) -> bool {
    match expression.unwrap_parens() {
        Expr::Member(member) => {
            let is_a_complaint =
                member.prop.is_ident_with("error") || member.prop.is_ident_with("warn");
            member.obj.is_ident_ref_to("console") && !is_a_complaint
        }
        Expr::Call(call) => {
            let callee = call.callee.as_expr().into_iter();
            callee.chain(call.args.iter().map(|it| &it.expr)).any(|part| is_log(part))
        }
        Expr::Arrow(arrow) => matches!(&*arrow.body, ArrowFunctionBody::Expr(body) if is_log(body)),
        Expr::Await(waiting) => is_log(&waiting.arg),
        _ => false,
    }
}
