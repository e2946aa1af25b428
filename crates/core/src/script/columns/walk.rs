//! A script's statements and expressions, as a graph of its values.

use rustc_hash::FxHashMap;
use swc_core::common::SyntaxContext;
use swc_core::ecma::ast::*;
use swc_core::ecma::atoms::Atom;
use swc_core::ecma::visit::{Visit, VisitWith, noop_visit_type};

use super::graph::{Graph, Mark, Node, Slot};
use crate::Spec;
use crate::check::bare;
use crate::text::is_among;

/// Globals through which a script can reach rows, or change the built-ins, unseen.
const REFLECTIVE_GLOBALS: &str = "arguments Function globalThis Object Proxy Reflect Symbol";
const REFLECTIVE_FIELDS: &str = "__proto__ constructor prototype";
/// Globals that hold nothing, and that look into nothing when they are called.
const INERT_GLOBALS: &str = "undefined NaN Infinity Boolean Number String";

pub(super) struct Walker<'s> {
    pub spec: &'s Spec,
    undeclared: SyntaxContext,
    pub graph: Graph,
    variables: FxHashMap<Id, Node>,
    /// The rows of each table, by its index in the spec.
    pub rows: FxHashMap<usize, Node>,
    /// Where a `return` leads.
    result: Node,
    /// Whether the script does something that is not followed.
    pub is_lost: bool,
}

/// The field that a key names, if it is written out.
pub(super) fn literal_key(key: &Expr) -> Option<Atom> {
    match bare(key) {
        Expr::Lit(Lit::Str(text)) => text.value.as_str().map(Atom::from),
        Expr::Lit(Lit::Num(number)) => whole_key(number),
        _ => None,
    }
}

/// JavaScript and Rust write other numbers differently.
fn whole_key(number: &Number) -> Option<Atom> {
    (number.value.fract() == 0.0 && number.value < 1e15).then(|| number.value.to_string().into())
}

pub(super) fn member_name(prop: &MemberProp) -> Option<Atom> {
    match prop {
        MemberProp::Ident(name) => Some(name.sym.clone()),
        MemberProp::Computed(key) => literal_key(&key.expr),
        MemberProp::PrivateName(_) => None,
    }
}

impl<'s> Walker<'s> {
    pub fn new(spec: &'s Spec, undeclared: SyntaxContext) -> Self {
        let mut graph = Graph::default();
        let result = graph.marked(Mark::Escaped);
        let (variables, rows) = Default::default();
        Self { spec, undeclared, graph, variables, rows, result, is_lost: false }
    }

    pub fn give_up(&mut self) -> Node {
        self.is_lost = true;
        self.graph.node()
    }

    /// Its name, if it is a global.
    pub fn global<'e>(&self, expression: &'e Expr) -> Option<&'e str> {
        bare(expression).as_ident().filter(|it| it.ctxt == self.undeclared).map(|it| &*it.sym)
    }

    pub fn is_api(&self, global: &str) -> bool {
        global == "api" || global == self.spec.scope().api_name()
    }

    fn variable(&mut self, name: &Ident) -> Node {
        if name.ctxt != self.undeclared {
            return *self.variables.entry(name.to_id()).or_insert_with(|| self.graph.node());
        }
        if self.is_api(&name.sym) || is_among(&name.sym, REFLECTIVE_GLOBALS) {
            self.give_up()
        } else if is_among(&name.sym, INERT_GLOBALS) {
            self.graph.node()
        } else {
            self.graph.marked(Mark::Escaped)
        }
    }

    pub fn escape(&mut self, expression: &Expr) {
        let value = self.value(expression);
        self.graph.mark(value, Mark::Escaped);
    }

    /// A name of none is a computed one.
    fn field(&mut self, owner: Node, name: Option<Atom>) -> Node {
        match name {
            Some(name) if is_among(&name, REFLECTIVE_FIELDS) => self.give_up(),
            Some(name) => self.graph.slot(owner, Slot::Field(name)),
            None => self.graph.any_field(owner),
        }
    }

    fn member(&mut self, member: &MemberExpr) -> Node {
        let owner = self.value(&member.obj);
        member.prop.visit_with(self);
        self.field(owner, member_name(&member.prop))
    }

    fn property(&mut self, owner: Node, key: &PropName) -> Node {
        key.visit_with(self);
        let name = match key {
            PropName::Ident(name) => Some(name.sym.clone()),
            PropName::Str(text) => text.value.as_str().map(Atom::from),
            PropName::Num(number) => whole_key(number),
            PropName::Computed(key) => literal_key(&key.expr),
            PropName::BigInt(_) => None,
        };
        self.field(owner, name)
    }

    /// A promise is the same node as its value.
    pub fn value(&mut self, expression: &Expr) -> Node {
        match bare(expression) {
            Expr::Ident(name) => self.variable(name),
            Expr::Member(member) => self.member(member),
            Expr::Await(AwaitExpr { arg: inner, .. })
            | Expr::TsInstantiation(TsInstantiation { expr: inner, .. }) => self.value(inner),
            Expr::Call(CallExpr { callee: Callee::Expr(callee), args, .. }) => {
                self.call(callee, args)
            }
            Expr::New(new) => self.call(&new.callee, new.args.as_deref().unwrap_or_default()),
            Expr::OptChain(chain) => match &*chain.base {
                OptChainBase::Member(member) => self.member(member),
                OptChainBase::Call(call) => self.call(&call.callee, &call.args),
            },
            Expr::Array(array) => self.array(array),
            Expr::Object(object) => self.object(object),
            Expr::Arrow(arrow) => self.arrow(arrow),
            Expr::Fn(function) => self.function(function.ident.as_ref(), &function.function),
            Expr::Assign(assignment) => self.assignment(assignment),
            Expr::Bin(operation) => self.operation(operation),
            Expr::Cond(choice) => {
                self.value(&choice.test);
                self.either(&choice.cons, &choice.alt)
            }
            Expr::Seq(sequence) => {
                let start = self.graph.node();
                sequence.exprs.iter().fold(start, |_, each| self.value(each))
            }
            primitive @ (Expr::Lit(_) | Expr::Tpl(_) | Expr::Unary(_) | Expr::Update(_)) => {
                primitive.visit_children_with(self);
                self.graph.node()
            }
            _ => self.give_up(),
        }
    }

    fn either(&mut self, one: &Expr, other: &Expr) -> Node {
        let one = self.value(one);
        let other = self.value(other);
        self.graph.merge(one, other)
    }

    fn operation(&mut self, BinExpr { op, left, right, .. }: &BinExpr) -> Node {
        if matches!(op, op!("||") | op!("??")) {
            return self.either(left, right);
        }
        self.value(left);
        let last = self.value(right);
        match op {
            // Its left side is the result only if that is falsy, and so no object.
            op!("&&") => return last,
            op!("in") => _ = self.field(last, literal_key(left)),
            _ => {}
        }
        self.graph.node()
    }

    fn assignment(&mut self, AssignExpr { op, left, right, .. }: &AssignExpr) -> Node {
        let place = match left {
            AssignTarget::Simple(simple) => self.value(&Box::<Expr>::from(simple.clone())),
            AssignTarget::Pat(pattern) => self.pattern(&pattern.clone().into()),
        };
        let value = self.value(right);
        match op {
            op!("=") | op!("||=") | op!("&&=") | op!("??=") => self.graph.merge(place, value),
            _ => self.graph.node(),
        }
    }

    /// One argument or element. A spread stands for each of its items.
    pub fn element(&mut self, element: &ExprOrSpread) -> Node {
        let value = self.value(&element.expr);
        if element.spread.is_some() { self.graph.items(value) } else { value }
    }

    fn array(&mut self, array: &ArrayLit) -> Node {
        let list = self.graph.marked(Mark::List);
        let has_spread = array.elems.iter().flatten().any(|it| it.spread.is_some());
        for (position, element) in array.elems.iter().enumerate() {
            let Some(element) = element else { continue };
            let value = self.element(element);
            self.graph.put(list, if has_spread { Slot::Items } else { Slot::at(position) }, value);
        }
        list
    }

    fn object(&mut self, literal: &ObjectLit) -> Node {
        let object = self.graph.node();
        for property in &literal.props {
            let (place, value) = match property {
                // What is read of a copy is read of the original.
                PropOrSpread::Spread(spread) => (object, self.value(&spread.expr)),
                PropOrSpread::Prop(property) => match &**property {
                    Prop::Shorthand(name) => {
                        (self.field(object, Some(name.sym.clone())), self.variable(name))
                    }
                    Prop::KeyValue(it) => (self.property(object, &it.key), self.value(&it.value)),
                    _ => return self.give_up(),
                },
            };
            self.graph.merge(place, value);
        }
        object
    }

    /// What the pattern is given.
    fn pattern(&mut self, pattern: &Pat) -> Node {
        match pattern {
            Pat::Ident(name) => self.variable(name),
            Pat::Expr(place) => self.value(place),
            Pat::Assign(AssignPat { left, right, .. }) => {
                let place = self.pattern(left);
                let default = self.value(right);
                self.graph.merge(place, default)
            }
            Pat::Array(array) => self.array_pattern(array),
            Pat::Object(object) => self.object_pattern(object),
            Pat::Rest(_) | Pat::Invalid(_) => self.give_up(),
        }
    }

    fn array_pattern(&mut self, array: &ArrayPat) -> Node {
        let list = self.graph.node();
        for (position, element) in array.elems.iter().enumerate() {
            let (slot, value) = match element {
                Some(Pat::Rest(rest)) => {
                    let rest = self.pattern(&rest.arg);
                    self.graph.mark(rest, Mark::List);
                    (Slot::Items, self.graph.items(rest))
                }
                Some(element) => (Slot::at(position), self.pattern(element)),
                None => continue,
            };
            self.graph.put(list, slot, value);
        }
        list
    }

    fn object_pattern(&mut self, pattern: &ObjectPat) -> Node {
        let object = self.graph.node();
        for property in &pattern.props {
            let (place, value) = match property {
                ObjectPatProp::KeyValue(it) => {
                    (self.property(object, &it.key), self.pattern(&it.value))
                }
                ObjectPatProp::Rest(rest) => (object, self.pattern(&rest.arg)),
                ObjectPatProp::Assign(AssignPatProp { key, value, .. }) => {
                    let variable = self.variable(key);
                    if let Some(default) = value {
                        let default = self.value(default);
                        self.graph.merge(variable, default);
                    }
                    (self.field(object, Some(key.sym.clone())), variable)
                }
            };
            self.graph.merge(place, value);
        }
        object
    }

    fn define<'p>(
        &mut self,
        parameters: impl Iterator<Item = &'p Pat>,
        body: impl FnOnce(&mut Self),
    ) -> Node {
        let function = self.graph.marked(Mark::Defined);
        for (index, parameter) in parameters.enumerate() {
            let given = self.pattern(parameter);
            self.graph.put(function, Slot::Parameter(index), given);
        }
        let outer = std::mem::replace(&mut self.result, self.graph.slot(function, Slot::Result));
        body(self);
        self.result = outer;
        function
    }

    fn arrow(&mut self, arrow: &ArrowExpr) -> Node {
        self.define(arrow.params.iter(), |this| match &*arrow.body {
            ArrowFunctionBody::Expr(result) => this.give_back(result),
            block => block.visit_with(this),
        })
    }

    fn function(&mut self, name: Option<&Ident>, function: &Function) -> Node {
        self.is_lost |= function.is_generator;
        let parameters = function.params.iter().map(|it| &it.pat);
        let defined = self.define(parameters, |this| function.body.visit_with(this));
        let variable = name.map_or(defined, |name| self.variable(name));
        self.graph.merge(defined, variable)
    }

    fn give_back(&mut self, result: &Expr) {
        let value = self.value(result);
        self.graph.merge(self.result, value);
    }

    fn loop_variable(&mut self, head: &ForHead) -> Node {
        match head {
            ForHead::VarDecl(declared) if declared.decls.len() == 1 => {
                self.pattern(&declared.decls[0].name)
            }
            ForHead::Pat(pattern) => self.pattern(pattern),
            _ => self.give_up(),
        }
    }
}

impl Visit for Walker<'_> {
    noop_visit_type!();

    fn visit_expr(&mut self, expression: &Expr) {
        self.value(expression);
    }

    fn visit_var_declarator(&mut self, declared: &VarDeclarator) {
        let place = self.pattern(&declared.name);
        if let Some(start) = &declared.init {
            let value = self.value(start);
            self.graph.merge(place, value);
        }
    }

    fn visit_fn_decl(&mut self, declared: &FnDecl) {
        self.function(Some(&declared.ident), &declared.function);
    }

    fn visit_return_stmt(&mut self, statement: &ReturnStmt) {
        statement.arg.iter().for_each(|result| self.give_back(result));
    }

    fn visit_throw_stmt(&mut self, statement: &ThrowStmt) {
        self.escape(&statement.arg);
    }

    fn visit_catch_clause(&mut self, clause: &CatchClause) {
        if let Some(parameter) = &clause.param {
            let caught = self.pattern(parameter);
            self.graph.mark(caught, Mark::Escaped);
        }
        clause.body.visit_with(self);
    }

    fn visit_for_of_stmt(&mut self, statement: &ForOfStmt) {
        let each = self.loop_variable(&statement.left);
        let list = self.value(&statement.right);
        self.graph.put(list, Slot::Items, each);
        statement.body.visit_with(self);
    }

    fn visit_for_in_stmt(&mut self, statement: &ForInStmt) {
        self.loop_variable(&statement.left);
        let object = self.value(&statement.right);
        self.graph.any_field(object);
        statement.body.visit_with(self);
    }

    fn visit_class(&mut self, _: &Class) {
        self.is_lost = true;
    }

    fn visit_ts_module_decl(&mut self, _: &TsModuleDecl) {
        self.is_lost = true;
    }

    fn visit_module_decl(&mut self, _: &ModuleDecl) {
        self.is_lost = true;
    }
}
