//! Which expressions can be, or hold, a text that the script itself spells out.
//!
//! It follows variables and arguments with no regard to order. Taking one too many costs a little
//! time, since the watch looks at each term once more; missing one leaves that test unwatched.

use rustc_hash::{FxHashMap, FxHashSet};
use swc_core::ecma::ast::*;
use swc_core::ecma::atoms::Atom;
use swc_core::ecma::visit::{Visit, VisitWith};

/// Readings of the script. Each carries a text at least one helper further.
const MAX_READINGS: usize = 8;

#[derive(Default)]
pub(super) struct OwnTexts {
    variables: FxHashSet<Id>,
    /// The variables of each parameter of the script's functions, by the function's name. A rest
    /// parameter is the last.
    parameters: FxHashMap<Atom, Vec<Vec<Id>>>,
}

struct Bound(Vec<Id>);

impl Visit for Bound {
    fn visit_binding_ident(&mut self, node: &BindingIdent) {
        self.0.push(node.to_id());
    }

    fn visit_expr(&mut self, _: &Expr) {}
}

fn bound_by<Node: VisitWith<Bound>>(pattern: &Node) -> Vec<Id> {
    let mut bound = Bound(Vec::new());
    pattern.visit_with(&mut bound);
    bound.0
}

fn parameters_of(function: &Expr) -> Option<Vec<Vec<Id>>> {
    match function.unwrap_parens() {
        Expr::Arrow(arrow) => Some(arrow.params.iter().map(bound_by).collect()),
        Expr::Fn(it) => Some(it.function.params.iter().map(bound_by).collect()),
        _ => None,
    }
}

fn as_member(expression: &Expr) -> Option<&MemberExpr> {
    match expression.unwrap_parens() {
        Expr::OptChain(chain) => chain.base.as_member(),
        other => other.as_member(),
    }
}

impl OwnTexts {
    pub fn of(program: &Program) -> Self {
        let mut own = Self::default();
        for _ in 0..MAX_READINGS {
            let before = (own.variables.len(), own.parameters.len());
            program.visit_with(&mut own);
            if before == (own.variables.len(), own.parameters.len()) {
                break;
            }
        }
        own
    }

    pub fn can_be(&self, expression: &Expr) -> bool {
        let any = |arguments: &[ExprOrSpread]| arguments.iter().any(|it| self.can_be(&it.expr));
        let is_a_word = |text: &str| text.contains(char::is_alphanumeric);
        match expression {
            Expr::Lit(Lit::Str(text)) => is_a_word(&text.value.to_string_lossy()),
            Expr::Lit(Lit::Regex(_)) => true,
            Expr::Tpl(template) => {
                template.quasis.iter().any(|it| is_a_word(&it.raw))
                    || template.exprs.iter().any(|it| self.can_be(it))
            }
            Expr::Ident(name) => self.variables.contains(&name.to_id()),
            Expr::Paren(ParenExpr { expr, .. }) | Expr::Await(AwaitExpr { arg: expr, .. }) => {
                self.can_be(expr)
            }
            Expr::Array(array) => array.elems.iter().flatten().any(|it| self.can_be(&it.expr)),
            Expr::Object(object) => object.props.iter().any(|it| self.is_in_property(it)),
            Expr::Cond(choice) => self.can_be(&choice.cons) || self.can_be(&choice.alt),
            Expr::Bin(BinExpr {
                op: op!("??") | op!("||") | op!(bin, "+"), left, right, ..
            }) => self.can_be(left) || self.can_be(right),
            Expr::Member(member) => self.can_be(&member.obj),
            Expr::New(new) => any(new.args.as_deref().unwrap_or_default()),
            Expr::Call(CallExpr { callee: Callee::Expr(callee), args, .. }) => {
                self.is_given_by(callee, args)
            }
            Expr::OptChain(chain) => match &*chain.base {
                OptChainBase::Member(member) => self.can_be(&member.obj),
                OptChainBase::Call(call) => self.is_given_by(&call.callee, &call.args),
            },
            _ => false,
        }
    }

    fn is_in_property(&self, property: &PropOrSpread) -> bool {
        match property {
            PropOrSpread::Spread(spread) => self.can_be(&spread.expr),
            PropOrSpread::Prop(property) => match &**property {
                Prop::Shorthand(name) => self.variables.contains(&name.to_id()),
                Prop::KeyValue(entry) => self.can_be(&entry.value),
                _ => false,
            },
        }
    }

    /// A function is taken to give what it was given, and a method what it was called on.
    fn is_given_by(&self, callee: &Expr, arguments: &[ExprOrSpread]) -> bool {
        let is_static = |owner: &Expr| {
            owner.as_ident().is_some_and(|it| matches!(&*it.sym, "Object" | "Array"))
        };
        match as_member(callee) {
            Some(member) if !is_static(&member.obj) => self.can_be(&member.obj),
            _ => arguments.iter().any(|it| self.can_be(&it.expr)),
        }
    }

    fn parameters_by_name(&self, function: &Expr) -> Vec<Vec<Id>> {
        let name = match as_member(function) {
            Some(member) => member.prop.as_ident().map(|it| &it.sym),
            None => function.as_ident().map(|it| &it.sym),
        };
        parameters_of(function).or_else(|| self.parameters.get(name?).cloned()).unwrap_or_default()
    }

    /// Functions of one name are taken together.
    fn declare(&mut self, name: &Atom, parameters: Vec<Vec<Id>>) {
        let known = self.parameters.entry(name.clone()).or_default();
        known.resize(known.len().max(parameters.len()), Vec::new());
        for (known, variables) in known.iter_mut().zip(parameters) {
            let fresh: Vec<Id> = variables.into_iter().filter(|it| !known.contains(it)).collect();
            known.extend(fresh);
        }
    }

    fn follow_call(&mut self, callee: &Expr, arguments: &[ExprOrSpread]) {
        let parameters = self.parameters_by_name(callee);
        let own: Vec<bool> = arguments.iter().map(|it| self.can_be(&it.expr)).collect();
        for position in (0..own.len()).filter(|&position| own[position]) {
            self.variables.extend(
                parameters.get(position).or(parameters.last()).into_iter().flatten().cloned(),
            );
        }
        let Some(member) = as_member(callee) else { return };
        if self.can_be(&member.obj) {
            for callback in arguments {
                self.variables.extend(self.parameters_by_name(&callback.expr).concat());
            }
        }
        let adds = ["push", "add"].iter().any(|name| member.prop.is_ident_with(name));
        if let Some(list) = member.obj.as_ident().filter(|_| adds && own.contains(&true)) {
            self.variables.insert(list.to_id());
        }
    }
}

impl Visit for OwnTexts {
    fn visit_fn_decl(&mut self, node: &FnDecl) {
        self.declare(&node.ident.sym, node.function.params.iter().map(bound_by).collect());
        node.visit_children_with(self);
    }

    fn visit_method_prop(&mut self, node: &MethodProp) {
        if let Some(name) = node.key.as_ident() {
            self.declare(&name.sym, node.function.params.iter().map(bound_by).collect());
        }
        node.visit_children_with(self);
    }

    fn visit_key_value_prop(&mut self, node: &KeyValueProp) {
        if let Some((name, parameters)) = node.key.as_ident().zip(parameters_of(&node.value)) {
            self.declare(&name.sym, parameters);
        }
        node.visit_children_with(self);
    }

    fn visit_var_declarator(&mut self, node: &VarDeclarator) {
        if let Some(value) = &node.init {
            if let Some((name, parameters)) = node.name.as_ident().zip(parameters_of(value)) {
                self.declare(&name.sym, parameters);
            } else if self.can_be(value) {
                self.variables.extend(bound_by(&node.name));
            }
        }
        node.visit_children_with(self);
    }

    fn visit_assign_expr(&mut self, node: &AssignExpr) {
        if self.can_be(&node.right) {
            self.variables.extend(bound_by(&node.left));
        }
        node.visit_children_with(self);
    }

    fn visit_assign_pat(&mut self, node: &AssignPat) {
        if self.can_be(&node.right) {
            self.variables.extend(bound_by(&*node.left));
        }
        node.visit_children_with(self);
    }

    fn visit_for_of_stmt(&mut self, node: &ForOfStmt) {
        if self.can_be(&node.right) {
            self.variables.extend(bound_by(&node.left));
        }
        node.visit_children_with(self);
    }

    fn visit_call_expr(&mut self, node: &CallExpr) {
        if let Callee::Expr(callee) = &node.callee {
            self.follow_call(callee, &node.args);
        }
        node.visit_children_with(self);
    }

    fn visit_opt_call(&mut self, node: &OptCall) {
        self.follow_call(&node.callee, &node.args);
        node.visit_children_with(self);
    }
}
