//! A search through a whole table for each row of another.

use rustc_hash::{FxHashMap, FxHashSet};
use swc_core::common::Spanned;
use swc_core::ecma::ast::*;
use swc_core::ecma::visit::{Visit, VisitWith};

use super::{Cost, Tables, method_call};
use crate::check::messages::describe;
use crate::check::writes::{as_member, bare};
use crate::text::is_among;

/// Methods of a list whose result can be as long as the list.
const KEEP_LENGTH: &str = "filter map flatMap sort toSorted reverse toReversed concat";
/// Those that call back for each item.
const LOOPS: &str = "map flatMap filter forEach reduce some every sort toSorted";
const SEARCHES: &str = "find findLast findIndex filter some";

struct Searches<'p> {
    tables: Tables<'p>,
    /// The variables that hold an item for each row of a table.
    long_lists: FxHashSet<Id>,
    /// The variables that are declared inside a function or a loop, and so can differ from one search to the next.
    varying: FxHashSet<Id>,
    /// The loops over tables around the code in hand.
    depth: usize,
    /// The named function in hand, and the first search of each that has one.
    function: Option<Id>,
    by_function: FxHashMap<Id, Cost>,
    /// The names that are used in a loop over a table, and those that each named function uses.
    used_in_loops: Vec<Id>,
    used_by: FxHashMap<Id, Vec<Id>>,
    found: Vec<Cost>,
}

pub(super) fn find(tables: Tables, module: &Module) -> Vec<Cost> {
    let mut searches = Searches {
        tables,
        long_lists: Default::default(),
        varying: Default::default(),
        depth: 0,
        function: None,
        by_function: Default::default(),
        used_in_loops: Vec::new(),
        used_by: Default::default(),
        found: Vec::new(),
    };
    module.visit_with(&mut searches);
    while let Some(name) = searches.used_in_loops.pop() {
        searches.found.extend(searches.by_function.remove(&name));
        searches.used_in_loops.extend(searches.used_by.remove(&name).into_iter().flatten());
    }
    searches.found
}

fn awaited(expression: &Expr) -> &Expr {
    match bare(expression) {
        Expr::Await(inner) => awaited(&inner.arg),
        other => other,
    }
}

/// The variables that some code names.
#[derive(Default)]
struct Names(Vec<Id>);

impl Visit for Names {
    fn visit_ident(&mut self, name: &Ident) {
        self.0.push(name.to_id());
    }
}

fn names_in(code: &impl VisitWith<Names>) -> Vec<Id> {
    let mut names = Names::default();
    code.visit_with(&mut names);
    names.0
}

/// The two sides of each `===` that must hold for a test to pass.
fn equalities<'e>(test: &'e Expr, all: &mut Vec<(&'e Expr, &'e Expr)>) {
    match bare(test) {
        Expr::Bin(BinExpr { op: op!("&&"), left, right, .. }) => {
            equalities(left, all);
            equalities(right, all);
        }
        Expr::Bin(BinExpr { op: op!("===") | op!("=="), left, right, .. }) => {
            all.extend([(&**left, &**right), (right, left)]);
        }
        _ => {}
    }
}

/// A callback's first parameter, and what it ends by returning.
fn parameter_and_result(callback: &Expr) -> Option<(&Pat, &Expr)> {
    fn returned(body: &FunctionBody) -> Option<&Expr> {
        body.stmts.last()?.as_return_stmt()?.arg.as_deref()
    }
    match bare(callback) {
        Expr::Arrow(arrow) => match &*arrow.body {
            ArrowFunctionBody::Expr(result) => Some((arrow.params.first()?, result)),
            ArrowFunctionBody::FunctionBody(body) => Some((arrow.params.first()?, returned(body)?)),
        },
        Expr::Fn(FnExpr { function, .. }) => {
            Some((&function.params.first()?.pat, returned(function.body.as_ref()?)?))
        }
        _ => None,
    }
}

impl Searches<'_> {
    /// Whether it can be as long as a table. What a loop selects for one row is taken to be short.
    fn is_long(&self, list: &Expr) -> bool {
        match awaited(list) {
            Expr::Ident(name) => self.long_lists.contains(&name.to_id()),
            Expr::Array(array) => {
                array.elems.iter().flatten().any(|it| it.spread.is_some() && self.is_long(&it.expr))
            }
            call => match (self.tables.call(call), method_call(call)) {
                (Some((_, arguments)), _) => self.depth == 0 || arguments.is_empty(),
                (_, Some((owner, name, arguments))) => {
                    is_among(&name, KEEP_LENGTH)
                        && self.is_long(owner)
                        && (name != "filter" || self.varying_key(arguments).is_none())
                }
                _ => false,
            },
        }
    }

    fn varies(&self, value: &Expr) -> bool {
        names_in(value).iter().any(|name| self.varying.contains(name))
    }

    /// For `(c) => c.id === order.customerId`: the parameter, the key and what is looked up.
    fn varying_key<'e>(
        &self,
        arguments: &'e [ExprOrSpread],
    ) -> Option<(&'e Pat, &'e Expr, &'e Expr)> {
        let (parameter, test) = parameter_and_result(&arguments.first()?.expr)?;
        let own = names_in(parameter);
        let is_own = |side: &Expr| names_in(side).iter().any(|name| own.contains(name));
        let mut all = Vec::new();
        equalities(test, &mut all);
        let found = all
            .into_iter()
            .find(|(key, sought)| is_own(key) && !is_own(sought) && self.varies(sought));
        found.map(|(key, sought)| (parameter, key, sought))
    }

    /// What to write in the place of a search, if it is one that a key would answer.
    fn advice(&self, list: &str, name: &str, arguments: &[ExprOrSpread]) -> Option<String> {
        let text = |part: &Expr| describe(part).replace('`', "");
        if name == "includes" {
            let sought = text(&arguments.first().filter(|it| self.varies(&it.expr))?.expr);
            return Some(format!(
                "`const known = new Set({list})` before the loop, and `known.has({sought})` in it"
            ));
        }
        let (parameter, key, sought) =
            self.varying_key(arguments).filter(|_| is_among(name, SEARCHES))?;
        let (row, key) = match parameter.as_ident() {
            Some(row) => (row.sym.to_string(), text(key)),
            // Its parameter is taken apart, perhaps under other names.
            None => ("row".into(), "row.…".into()),
        };
        let sought = text(sought);
        let is_whole_test = parameter_and_result(&arguments[0].expr)
            .is_some_and(|(_, test)| bare(test).as_bin().is_some_and(|it| it.op != op!("&&")));
        let (index, lookup) = match name {
            "find" | "some" if is_whole_test => {
                // Of rows with one key a `Map` keeps the last, and `find` gives the first.
                let list =
                    if name == "find" { format!("{list}.toReversed()") } else { list.into() };
                let method = if name == "find" { "get" } else { "has" };
                (
                    format!("new Map({list}.map(({row}) => [{key}, {row}]))"),
                    format!("byKey.{method}({sought})"),
                )
            }
            _ => {
                let rest = if is_whole_test && name == "filter" {
                    String::new()
                } else {
                    format!(".{name}(…)")
                };
                (
                    format!("Map.groupBy({list}, ({row}) => {key})"),
                    format!("(byKey.get({sought}) ?? []){rest}"),
                )
            }
        };
        Some(format!("`const byKey = {index}` before the loop, and `{lookup}` in it"))
    }

    fn note_search(&mut self, call: &Expr, list: &Expr, name: &str, arguments: &[ExprOrSpread]) {
        let shown = describe(awaited(list)).replace('`', "");
        let Some(advice) = self.advice(&shown, name, arguments) else { return };
        let message = format!(
            "`{name}` goes through `{shown}` again for each row of a table, which takes minutes once both are long; write {advice}"
        );
        let search = Cost { span: call.span(), message };
        match &self.function {
            _ if self.depth > 0 => self.found.push(search),
            Some(function) => _ = self.by_function.entry(function.clone()).or_insert(search),
            None => {}
        }
    }

    /// Visits code that runs once for each item of a list.
    fn repeat(&mut self, is_long: bool, code: &impl VisitWith<Self>) {
        self.depth += usize::from(is_long);
        code.visit_with(self);
        self.depth -= usize::from(is_long);
    }

    fn declare(&mut self, pattern: &Pat, value: &Expr) {
        let all = method_call(awaited(value))
            .filter(|(owner, name, _)| owner.is_ident_ref_to("Promise") && name == "all");
        let listed = all.and_then(|(.., arguments)| arguments.first()).map_or(value, |it| &it.expr);
        match (pattern, bare(listed)) {
            (Pat::Array(names), Expr::Array(values)) => {
                for pair in names.elems.iter().zip(&values.elems) {
                    if let (Some(name), Some(value)) = pair {
                        self.declare(name, &value.expr);
                    }
                }
            }
            (Pat::Ident(name), _) if self.is_long(listed) => {
                _ = self.long_lists.insert(name.to_id())
            }
            _ => {}
        }
    }

    fn in_function(&mut self, name: &Ident, code: &impl VisitWith<Self>) {
        let outer = self.function.replace(name.to_id());
        code.visit_with(self);
        self.function = outer;
    }
}

impl Visit for Searches<'_> {
    fn visit_expr(&mut self, expression: &Expr) {
        if let Expr::Ident(name) = expression {
            if self.depth > 0 {
                self.used_in_loops.push(name.to_id());
            } else if let Some(function) = &self.function {
                self.used_by.entry(function.clone()).or_default().push(name.to_id());
            }
        }
        let is_call = matches!(expression, Expr::Call(_) | Expr::OptChain(_));
        let Some((owner, name, arguments)) = method_call(expression).filter(|_| is_call) else {
            return expression.visit_children_with(self);
        };
        let is_long = self.is_long(owner);
        if is_long {
            self.note_search(expression, owner, &name, arguments);
        }
        owner.visit_with(self);
        let is_over_a_table = match arguments.first() {
            Some(list) if name == "from" && owner.is_ident_ref_to("Array") => {
                self.is_long(&list.expr)
            }
            _ => is_long && is_among(&name, LOOPS),
        };
        for argument in arguments {
            let is_callback =
                matches!(bare(&argument.expr), Expr::Arrow(_) | Expr::Fn(_) | Expr::Ident(_));
            self.repeat(is_over_a_table && is_callback, argument);
        }
    }

    fn visit_var_declarator(&mut self, declared: &VarDeclarator) {
        let Some(value) = &declared.init else { return };
        match declared.name.as_ident() {
            Some(name) if matches!(bare(value), Expr::Arrow(_) | Expr::Fn(_)) => {
                self.in_function(name, value)
            }
            _ => value.visit_with(self),
        }
        if self.depth > 0 || self.function.is_some() {
            self.varying.extend(names_in(&declared.name));
        }
        self.declare(&declared.name, value);
    }

    fn visit_fn_decl(&mut self, declared: &FnDecl) {
        self.in_function(&declared.ident, &declared.function);
    }

    /// A parameter.
    fn visit_pat(&mut self, pattern: &Pat) {
        self.varying.extend(names_in(pattern));
    }

    fn visit_for_of_stmt(&mut self, statement: &ForOfStmt) {
        statement.right.visit_with(self);
        self.varying.extend(names_in(&statement.left));
        self.repeat(self.is_long(&statement.right), &statement.body);
    }

    fn visit_for_stmt(&mut self, statement: &ForStmt) {
        statement.init.visit_with(self);
        let bound =
            statement.test.as_deref().and_then(|test| as_member(&bare(test).as_bin()?.right));
        self.varying.extend(
            statement
                .init
                .iter()
                .filter_map(|it| it.as_var_decl())
                .flat_map(|it| &it.decls)
                .flat_map(|it| names_in(&it.name)),
        );
        self.repeat(bound.is_some_and(|it| self.is_long(&it.obj)), &statement.body);
    }
}
