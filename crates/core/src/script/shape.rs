//! Models write a script in many shapes. Each becomes the body of an async function.

use swc_core::common::util::take::Take;
use swc_core::common::{Span, Spanned};
use swc_core::ecma::ast::*;
use swc_core::ecma::atoms::Atom;
use swc_core::ecma::visit::{Visit, VisitWith};

use super::Problem;
use crate::ErrorKind;

/// Leaves only statements, which `return` the script's result. The flag says whether it had to add that.
pub(super) fn normalise(module: &mut Module, has_input: bool) -> (Vec<Problem>, bool) {
    let mut body = Vec::new();
    let mut problems = Vec::new();
    let mut default = None;
    for item in module.body.take() {
        match item {
            ModuleItem::Stmt(statement) => body.push(statement),
            ModuleItem::ModuleDecl(item) => match unwrap(item) {
                Unwrapped::Statement(statement) => body.push(statement),
                Unwrapped::Default(declaration, value) => {
                    body.extend(declaration);
                    default = Some(value);
                }
                Unwrapped::Import(span) => problems.push(Problem::error(
                    ErrorKind::Type,
                    span,
                    "a script cannot import anything; remove the import and use the global `api` and plain JavaScript",
                )),
                Unwrapped::Nothing => {}
            },
        }
    }
    body.retain(|statement| !is_ambient(statement));
    let added = add_return(&mut body, default, has_input);
    module.body = body.into_iter().map(ModuleItem::Stmt).collect();
    module.shebang = None;
    (problems, added)
}

/// A model's own `declare const api` must not hide the real one.
fn is_ambient(statement: &Stmt) -> bool {
    match statement {
        Stmt::Decl(Decl::Var(variables)) => variables.declare,
        Stmt::Decl(Decl::Fn(function)) => function.declare,
        Stmt::Decl(Decl::Class(class)) => class.declare,
        _ => false,
    }
}

/// The part of an item that a function's body cannot hold, and the word to put in its place.
pub(super) fn module_syntax(item: &ModuleItem) -> Option<(Span, &'static str)> {
    let (kept, word) = match item {
        ModuleItem::Stmt(statement) => return is_ambient(statement).then(|| (item.span(), "")),
        ModuleItem::ModuleDecl(ModuleDecl::ExportDecl(export)) => (export.decl.span(), ""),
        ModuleItem::ModuleDecl(ModuleDecl::ExportDefaultExpr(export)) => {
            (export.expr.span(), "return")
        }
        ModuleItem::ModuleDecl(ModuleDecl::ExportDefaultDecl(export)) => {
            let named = export.decl.as_fn_expr().is_some_and(|function| function.ident.is_some());
            (export.decl.span(), if named { "" } else { "return" })
        }
        ModuleItem::ModuleDecl(_) => return Some((item.span(), "")),
    };
    Some((item.span().with_hi(kept.lo), word))
}

enum Unwrapped {
    Statement(Stmt),
    Default(Option<Stmt>, Box<Expr>),
    Import(Span),
    Nothing,
}

fn unwrap(item: ModuleDecl) -> Unwrapped {
    match item {
        ModuleDecl::ExportDecl(export) => Unwrapped::Statement(export.decl.into()),
        ModuleDecl::ExportDefaultExpr(ExportDefaultExpr { expr, .. })
        | ModuleDecl::TsExportAssignment(TsExportAssignment { expr, .. }) => {
            Unwrapped::Default(None, expr)
        }
        ModuleDecl::ExportDefaultDecl(export) => match export.decl {
            DefaultDecl::Fn(FnExpr { ident: Some(ident), function }) => {
                let declaration = FnDecl { ident: ident.clone(), declare: false, function };
                Unwrapped::Default(Some(Decl::Fn(declaration).into()), ident.into())
            }
            DefaultDecl::Fn(function) => Unwrapped::Default(None, function.into()),
            DefaultDecl::Class(class) => Unwrapped::Default(None, class.into()),
            DefaultDecl::TsInterfaceDecl(interface) => {
                Unwrapped::Statement(Decl::TsInterface(interface).into())
            }
        },
        ModuleDecl::Import(import) => {
            let is_type = |part: &ImportSpecifier| part.is_type_only();
            let only_types = !import.specifiers.is_empty() && import.specifiers.iter().all(is_type);
            if import.type_only || only_types {
                Unwrapped::Nothing
            } else {
                Unwrapped::Import(import.span)
            }
        }
        ModuleDecl::ExportNamed(export) if export.src.is_none() || export.type_only => {
            Unwrapped::Nothing
        }
        other => Unwrapped::Import(other.span()),
    }
}

fn add_return(body: &mut Vec<Stmt>, default: Option<Box<Expr>>, has_input: bool) -> bool {
    // Functions and types are hoisted, so they may follow the statement that is really last.
    let last = body.iter().rposition(|statement| {
        !matches!(
            statement,
            Stmt::Empty(_) | Stmt::Decl(Decl::Fn(_) | Decl::TsInterface(_) | Decl::TsTypeAlias(_))
        )
    });
    let mut uses = Uses::default();
    body.visit_with(&mut uses);
    let called_by_hand = |value: &Expr| value.as_ident().is_some_and(|name| uses.has(&name.sym));
    let ends_in_value = last.filter(|&last| body[last].is_expr());
    let default = default.filter(|value| !(called_by_hand(value) && ends_in_value.is_some()));
    let mut names = body.iter_mut().filter_map(|statement| Some(declared_function(statement)?.0));
    let main = names.find(|name| name.sym == "main" && !uses.has(&name.sym));

    let mut value = if let Some(value) = default {
        value
    } else if let Some(main) = main.filter(|_| !uses.returns) {
        main.into()
    } else if let Some(last) = ends_in_value {
        let Stmt::Expr(statement) = body.remove(last) else { return false };
        match *statement.expr {
            Expr::Unary(UnaryExpr { op: UnaryOp::Void, arg, .. }) => arg,
            other => other.into(),
        }
    } else {
        let declared =
            body.iter_mut().filter_map(|statement| Some(declared_function(statement)?.0));
        match declared.filter(|name| !uses.has(&name.sym)).last() {
            Some(unused) if !uses.returns => unused.into(),
            _ => return false,
        }
    };

    let span = value.span();
    let shared = called_by_hand(&value);
    let entry = match value.unwrap_parens_mut() {
        Expr::Ident(name) => {
            let mut declared = body.iter_mut().filter_map(declared_function);
            declared.find(|(own, _)| own.sym == name.sym).map(|(_, params)| params)
        }
        other => function_params(other),
    };
    if let Some(params) = entry {
        let args = arguments(params, shared, has_input, span);
        let callee = Callee::Expr(ParenExpr { span, expr: value }.into());
        value = CallExpr { span, callee, args, ..CallExpr::default() }.into();
    }
    body.push(ReturnStmt { span, arg: Some(value) }.into());
    true
}

enum Params<'a> {
    Function(&'a mut Vec<Param>),
    Arrow(&'a mut Vec<Pat>),
}

fn function_params(value: &mut Expr) -> Option<Params<'_>> {
    match value {
        Expr::Fn(function) => Some(Params::Function(&mut function.function.params)),
        Expr::Arrow(arrow) => Some(Params::Arrow(&mut arrow.params)),
        _ => None,
    }
}

fn declared_function(statement: &mut Stmt) -> Option<(Ident, Params<'_>)> {
    match statement {
        Stmt::Decl(Decl::Fn(declaration)) => {
            Some((declaration.ident.clone(), Params::Function(&mut declaration.function.params)))
        }
        Stmt::Decl(Decl::Var(variables)) => {
            let VarDeclarator { name: Pat::Ident(name), init, .. } = variables.decls.last_mut()?
            else {
                return None;
            };
            Some((name.id.clone(), function_params(init.as_mut()?)?))
        }
        _ => None,
    }
}

/// What the entry function is called with. A parameter named `api` or `input` is dropped, so that
/// the name means the global and keeps its type; any other gets the input.
fn arguments(mut params: Params, shared: bool, has_input: bool, span: Span) -> Vec<ExprOrSpread> {
    let named = |pattern: &Pat, name: &str| pattern.as_ident().is_some_and(|own| own.sym == name);
    let kept =
        |pattern: &Pat| shared || !(named(pattern, "api") || has_input && named(pattern, "input"));
    let patterns: Vec<&Pat> = match &mut params {
        Params::Function(params) => {
            params.retain(|param| kept(&param.pat));
            params.iter().map(|param| &param.pat).collect()
        }
        Params::Arrow(params) => {
            params.retain(kept);
            params.iter().collect()
        }
    };
    let global = |pattern: &&Pat| {
        if named(pattern, "api") { Some("api") } else { has_input.then_some("input") }
    };
    let names = patterns.iter().map_while(global);
    names.map(|name| Expr::Ident(Ident::new_no_ctxt(name.into(), span)).into()).collect()
}

/// The names that a script mentions, and whether it returns at its top level.
#[derive(Default)]
struct Uses {
    names: rustc_hash::FxHashSet<Atom>,
    returns: bool,
    functions: usize,
}

impl Uses {
    fn has(&self, name: &Atom) -> bool {
        self.names.contains(name)
    }
}

impl Visit for Uses {
    fn visit_expr(&mut self, node: &Expr) {
        match node {
            Expr::Ident(name) => _ = self.names.insert(name.sym.clone()),
            _ => node.visit_children_with(self),
        }
    }

    fn visit_prop(&mut self, node: &Prop) {
        match node {
            Prop::Shorthand(name) => _ = self.names.insert(name.sym.clone()),
            _ => node.visit_children_with(self),
        }
    }

    fn visit_function_body(&mut self, node: &FunctionBody) {
        self.functions += 1;
        node.visit_children_with(self);
        self.functions -= 1;
    }

    fn visit_return_stmt(&mut self, node: &ReturnStmt) {
        self.returns |= self.functions == 0;
        node.visit_children_with(self);
    }
}
