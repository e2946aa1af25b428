//! Statements, patterns and operators.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;
use swc_core::common::{Span, SyntaxContext};
use swc_core::ecma::ast::*;
use swc_core::ecma::atoms::Atom;
use swc_core::ecma::visit::{Visit, VisitWith};

use super::flow::{Callback, Flow};
use super::terms::Stance;
use super::{JsonUse, Sought, Wish, from_now, milliseconds_from_now};
use crate::Spec;
use crate::json::text_of;

/// Statements and expressions that are looked at, and how deep. A script's calls can multiply both.
const FUEL: usize = 50_000;
const MAX_DEPTH: usize = 64;
const MAX_DATES: usize = 8;
/// Bytes of a constant that is worth having in a mock.
const MAX_TEXT: usize = 300;

pub(super) struct Walker<'s> {
    pub spec: &'s Spec,
    undeclared: SyntaxContext,
    variables: FxHashMap<Id, Flow>,
    functions: FxHashMap<Span, Rc<Callback>>,
    /// The functions that are being followed, each with what it has returned so far.
    pub frames: Vec<(Rc<Callback>, Flow)>,
    pub stance: Stance,
    /// The group that terms are put in now, and how many there have been.
    pub group: Option<usize>,
    pub groups: usize,
    fuel: usize,
    depth: usize,
    pub found: Sought,
    /// The terms that no record is to pass after all, by their index.
    pub unwanted: FxHashSet<usize>,
}

fn key_name(key: &PropName) -> Option<Atom> {
    match key {
        PropName::Ident(name) => Some(name.sym.clone()),
        PropName::Str(text) => Some(text.value.to_atom_lossy().into_owned()),
        _ => None,
    }
}

fn last_statement(statement: &Stmt) -> &Stmt {
    match statement {
        Stmt::Block(block) => block.stmts.last().unwrap_or(statement),
        other => other,
    }
}

impl<'s> Walker<'s> {
    pub fn new(spec: &'s Spec, undeclared: SyntaxContext) -> Self {
        Self {
            spec,
            undeclared,
            variables: FxHashMap::default(),
            functions: FxHashMap::default(),
            frames: Vec::new(),
            stance: Stance::default(),
            group: None,
            groups: 0,
            fuel: FUEL,
            depth: 0,
            found: Sought::default(),
            unwanted: FxHashSet::default(),
        }
    }

    pub fn is_global(&self, name: &Ident) -> bool {
        name.ctxt == self.undeclared
    }

    /// Does `work` one level deeper, unless the walk has gone far enough.
    pub fn nested<T: Default>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        if self.fuel == 0 || self.depth >= MAX_DEPTH {
            return T::default();
        }
        self.fuel -= 1;
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }

    fn text(&mut self, text: &str) -> Flow {
        let date = text.get(..10).filter(|start| start.parse::<jiff::civil::Date>().is_ok());
        if let Some(date) = date
            && self.found.dates.len() < MAX_DATES
            && !self.found.dates.iter().any(|known| known == date)
        {
            self.found.dates.push(date.into());
        }
        if text.len() > MAX_TEXT { Flow::default() } else { Flow::constant(text) }
    }

    pub fn flow(&mut self, expression: &Expr) -> Flow {
        self.nested(|this| this.evaluate(expression))
    }

    fn evaluate(&mut self, expression: &Expr) -> Flow {
        match expression {
            Expr::Lit(Lit::Str(text)) => self.text(&text.value.to_atom_lossy()),
            Expr::Lit(Lit::Num(number)) => Flow::number(number.value),
            Expr::Lit(Lit::Bool(flag)) => Flow::constant(flag.value),
            Expr::Lit(Lit::Null(_)) => Flow::constant(Value::Null),
            Expr::Ident(name) if name.sym == "undefined" => Flow::constant(Value::Null),
            Expr::Lit(Lit::Regex(regex)) => {
                Flow { patterns: vec![regex.exp.to_string()], ..Flow::default() }
            }
            Expr::Tpl(template) => self.template(template),
            Expr::Ident(name) => self.variable(name),
            Expr::Paren(ParenExpr { expr, .. })
            | Expr::TsAs(TsAsExpr { expr, .. })
            | Expr::TsNonNull(TsNonNullExpr { expr, .. })
            | Expr::TsSatisfies(TsSatisfiesExpr { expr, .. })
            | Expr::TsConstAssertion(TsConstAssertion { expr, .. })
            | Expr::TsTypeAssertion(TsTypeAssertion { expr, .. })
            | Expr::Await(AwaitExpr { arg: expr, .. }) => self.flow(expr),
            Expr::Array(array) => {
                Flow::any_of(self.flows(array.elems.iter().flatten())).in_own_list()
            }
            Expr::Object(object) => self.object(object),
            Expr::Member(member) => self.member(member),
            Expr::OptChain(chain) => match &*chain.base {
                OptChainBase::Member(member) => self.member(member),
                OptChainBase::Call(call) => self.call(&call.callee, &call.args),
            },
            Expr::Call(CallExpr { callee: Callee::Expr(callee), args, .. }) => {
                self.call(callee, args)
            }
            Expr::New(new) => self.call(&new.callee, new.args.as_deref().unwrap_or_default()),
            Expr::Arrow(arrow) => self.function(arrow.span, || Callback::Arrow(arrow.clone())),
            Expr::Fn(it) => self.plain_function(&it.function),
            Expr::Cond(choice) => {
                self.flow(&choice.test);
                self.flow(&choice.cons).or(self.flow(&choice.alt))
            }
            Expr::Update(update) => {
                let counter = self.flow(&update.arg);
                self.note_use(&counter, JsonUse::Number);
                Flow::default()
            }
            Expr::Unary(unary) => self.unary(unary),
            Expr::Bin(binary) => self.binary(binary),
            Expr::Assign(assignment) => {
                let value = self.flow(&assignment.right);
                if let AssignTarget::Simple(SimpleAssignTarget::Member(target)) = &assignment.left {
                    let owner = self.flow(&target.obj);
                    let field = target.prop.as_ident().map(|name| self.field_of(&owner, &name.sym));
                    if assignment.op != op!("=")
                        && value.only_constant().is_some_and(Value::is_number)
                    {
                        self.note_use(&field.unwrap_or_default(), JsonUse::Number);
                    }
                }
                if let Some(name) = assignment.left.as_ident() {
                    self.add_to(name, value.clone());
                }
                value
            }
            other => {
                other.visit_children_with(self);
                Flow::default()
            }
        }
    }

    pub fn flows<'e>(&mut self, parts: impl IntoIterator<Item = &'e ExprOrSpread>) -> Vec<Flow> {
        let flow = |part: &ExprOrSpread| {
            let value = self.flow(&part.expr);
            if part.spread.is_some() { self.item_of(value) } else { value }
        };
        parts.into_iter().map(flow).collect()
    }

    fn function(&mut self, span: Span, copy: impl FnOnce() -> Callback) -> Flow {
        let callback = self.functions.entry(span).or_insert_with(|| Rc::new(copy()));
        Flow { function: Some(callback.clone()), ..Flow::default() }
    }

    fn plain_function(&mut self, function: &Function) -> Flow {
        self.function(function.span, || Callback::Function(function.clone()))
    }

    fn variable(&self, name: &Ident) -> Flow {
        if self.is_global(name) && (name.sym == "api" || name.sym == self.spec.scope().api_name()) {
            return Flow { api: Some(String::new()), ..Flow::default() };
        }
        self.variables.get(&name.to_id()).cloned().unwrap_or_default()
    }

    /// Notes that a variable can also hold this.
    pub fn add_to(&mut self, name: &Ident, value: Flow) {
        let known = self.variables.entry(name.to_id()).or_default();
        *known = std::mem::take(known).or(value);
    }

    fn template(&mut self, template: &Tpl) -> Flow {
        let parts: Vec<Flow> = template.exprs.iter().map(|part| self.flow(part)).collect();
        let known: Option<Vec<String>> = parts
            .iter()
            .map(|part| part.only_constant().filter(|it| !it.is_object()).map(text_of))
            .collect();
        let Some(known) = known else {
            return Flow::joined(parts);
        };
        let mut text = String::new();
        for (index, fixed) in template.quasis.iter().enumerate() {
            text += &fixed.raw;
            text += known.get(index).map_or("", String::as_str);
        }
        self.text(&text)
    }

    fn object(&mut self, object: &ObjectLit) -> Flow {
        let mut whole = Flow::default();
        for part in &object.props {
            let entry = match part {
                PropOrSpread::Spread(spread) => {
                    whole = whole.or(self.flow(&spread.expr));
                    continue;
                }
                PropOrSpread::Prop(prop) => match &**prop {
                    Prop::Shorthand(name) => Some((name.sym.clone(), self.variable(name))),
                    Prop::KeyValue(pair) => key_name(&pair.key).zip(Some(self.flow(&pair.value))),
                    _ => None,
                },
            };
            let entries = entry.map(|(key, value)| (key, Rc::new(value))).into_iter().collect();
            whole = whole.or(Flow { entries, ..Flow::default() });
        }
        whole
    }

    fn member(&mut self, member: &MemberExpr) -> Flow {
        let owner = self.flow(&member.obj);
        let key = match &member.prop {
            MemberProp::Ident(name) => return self.field_of(&owner, &name.sym),
            MemberProp::PrivateName(_) => return Flow::default(),
            MemberProp::Computed(key) => self.flow(&key.expr),
        };
        // A table of the script's own is looked up with a value of the data.
        self.equality(&key, &owner.keys());
        let names = key.constants.iter().filter_map(Value::as_str);
        let mut names = names.filter(|name| !name.starts_with(char::is_numeric)).peekable();
        if key.only_constant().is_some_and(Value::is_number) {
            return self.item_of(owner);
        } else if names.peek().is_none() || !key.fields.is_empty() {
            return self.looked_up(owner);
        }
        Flow::any_of(names.map(|name| self.field_of(&owner, &name.into())))
    }

    fn field_of(&mut self, owner: &Flow, name: &Atom) -> Flow {
        self.note_field(owner, name);
        owner.member(name)
    }

    fn unary(&mut self, unary: &UnaryExpr) -> Flow {
        if unary.op == op!("!") {
            self.negated(|this| this.test(&unary.arg));
            return Flow::default();
        }
        let value = self.flow(&unary.arg);
        match (unary.op, value.only_constant().and_then(Value::as_f64)) {
            (op!(unary, "-"), Some(number)) => Flow::number(-number),
            (op!(unary, "+"), _) => {
                self.note(&value.fields, &Wish::Numeric);
                value
            }
            _ => Flow::default(),
        }
    }

    fn binary(&mut self, binary: &BinExpr) -> Flow {
        if binary.op == op!("&&") {
            self.test(&binary.left);
            return self.test(&binary.right);
        }
        let left = self.flow(&binary.left);
        let right = self.flow(&binary.right);
        match binary.op {
            op!("===") | op!("==") => self.equality(&left, &right),
            op!("!==") | op!("!=") => self.negated(|this| this.equality(&left, &right)),
            op!("<") | op!("<=") => self.ordering(&left, &right),
            op!(">") | op!(">=") => self.ordering(&right, &left),
            op!("in") => self.equality(&left, &right.keys()),
            op!("||") | op!("??") => return left.or(right),
            operator => return self.arithmetic(operator, left, right),
        }
        Flow::default()
    }

    fn arithmetic(&mut self, operator: BinaryOp, left: Flow, right: Flow) -> Flow {
        if matches!(operator, op!(bin, "-") | op!("*") | op!("/") | op!("%")) {
            self.note_use(&left, JsonUse::Number);
            self.note_use(&right, JsonUse::Number);
        }
        let (Some(first), Some(second)) = (left.only_constant(), right.only_constant()) else {
            return Flow::joined([left, right]);
        };
        match (operator, first, milliseconds_from_now(first), second.as_f64()) {
            (op!(bin, "+"), Value::String(start), ..) => {
                self.text(&format!("{start}{}", text_of(second)))
            }
            (op!(bin, "+"), _, Some(now), Some(later)) => Flow::constant(from_now(now + later)),
            (op!(bin, "-"), _, Some(now), Some(earlier)) => Flow::constant(from_now(now - earlier)),
            (op!("*"), Value::Number(first), _, Some(second)) => {
                Flow::number(first.as_f64().unwrap_or_default() * second)
            }
            _ => Flow::default(),
        }
    }

    pub fn bind(&mut self, pattern: &Pat, value: Flow) {
        match pattern {
            Pat::Ident(name) => _ = self.variables.insert(name.to_id(), value),
            Pat::Array(array) => {
                let item = self.item_of(value);
                array.elems.iter().flatten().for_each(|part| self.bind(part, item.clone()));
            }
            Pat::Rest(rest) => self.bind(&rest.arg, value),
            Pat::Assign(with_default) => {
                let default = self.flow(&with_default.right);
                self.bind(&with_default.left, value.or(default));
            }
            Pat::Object(object) => {
                for part in &object.props {
                    match part {
                        ObjectPatProp::Assign(short) => {
                            let inner = self.field_of(&value, &short.key.sym);
                            self.variables.insert(short.key.to_id(), inner);
                        }
                        ObjectPatProp::KeyValue(pair) => {
                            let inner = key_name(&pair.key).map(|key| self.field_of(&value, &key));
                            self.bind(&pair.value, inner.unwrap_or_default());
                        }
                        ObjectPatProp::Rest(rest) => self.bind(&rest.arg, value.clone()),
                    }
                }
            }
            Pat::Invalid(_) | Pat::Expr(_) => {}
        }
    }

    /// Functions can be called before the place where they are declared.
    fn hoist<'n>(&mut self, statements: impl Iterator<Item = &'n Stmt>) {
        for declared in statements.filter_map(|it| it.as_decl()?.as_fn_decl()) {
            let function = self.plain_function(&declared.function);
            self.variables.insert(declared.ident.to_id(), function);
        }
    }

    pub fn returned(&mut self, expression: &Expr) {
        let value = self.flow(expression);
        if let Some((_, returns)) = self.frames.last_mut() {
            *returns = std::mem::take(returns).or(value);
        }
    }
}

impl Visit for Walker<'_> {
    fn visit_module_items(&mut self, items: &[ModuleItem]) {
        self.hoist(items.iter().filter_map(ModuleItem::as_stmt));
        items.visit_children_with(self);
    }

    fn visit_stmts(&mut self, statements: &[Stmt]) {
        self.hoist(statements.iter());
        statements.visit_children_with(self);
    }

    fn visit_stmt(&mut self, statement: &Stmt) {
        // What a function returns decides the test that its call stands in. Its other tests are its own.
        let stance = if statement.is_return_stmt() { self.stance } else { Stance::default() };
        self.nested(|this| this.with_stance(stance, |this| statement.visit_children_with(this)));
    }

    fn visit_expr(&mut self, expression: &Expr) {
        self.flow(expression);
    }

    /// Its body is walked at each call.
    fn visit_fn_decl(&mut self, _: &FnDecl) {}

    fn visit_var_declarator(&mut self, declarator: &VarDeclarator) {
        let value = declarator.init.as_ref().map(|value| self.flow(value)).unwrap_or_default();
        self.bind(&declarator.name, value);
    }

    fn visit_return_stmt(&mut self, statement: &ReturnStmt) {
        if let Some(value) = &statement.arg {
            self.returned(value);
        }
    }

    fn visit_if_stmt(&mut self, statement: &IfStmt) {
        let consequence = last_statement(&statement.cons);
        let gives_up =
            |it: &ReturnStmt| it.arg.as_ref().is_none_or(|value| value.is_lit() || value.is_tpl());
        let is_guard = consequence.is_throw();
        let is_negated = is_guard
            || consequence.is_continue_stmt()
            || consequence.as_return_stmt().is_some_and(gives_up);
        self.grouped(|this| {
            this.with_stance(Stance { is_negated, is_guard }, |this| this.test(&statement.test))
        });
        statement.cons.visit_with(self);
        statement.alt.visit_with(self);
    }

    fn visit_for_of_stmt(&mut self, statement: &ForOfStmt) {
        let list = self.flow(&statement.right);
        let each = self.item_of(list);
        if let Some(declarator) = statement.left.as_var_decl().and_then(|it| it.decls.first()) {
            self.bind(&declarator.name, each);
        }
        self.grouped(|this| statement.body.visit_with(this));
    }

    fn visit_switch_stmt(&mut self, statement: &SwitchStmt) {
        let subject = self.flow(&statement.discriminant);
        for case in &statement.cases {
            if let Some(test) = &case.test {
                let value = self.flow(test);
                self.equality(&subject, &value);
            }
            case.cons.visit_with(self);
        }
    }
}
