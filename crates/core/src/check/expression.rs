//! Expressions, and the operators among them.

use swc_core::common::Spanned;
use swc_core::ecma::ast::*;

use super::Checker;
use super::fits::Strictness;
use super::function::Callable;
use super::messages::{describe, unawaited};
use super::types::{Firmness, Literal, Origin, Type};
use super::writes::{Target, bare};

impl<'a> Checker<'a> {
    pub fn expression(&mut self, node: &'a Expr) -> Type {
        self.expression_for(node, None)
    }

    /// `context` is the type that its place expects. It gives functions their parameters' types.
    pub fn expression_for(&mut self, node: &'a Expr, context: Option<&Type>) -> Type {
        let value = match node {
            Expr::Ident(name) => self.read(name),
            Expr::Lit(literal) => self.literal(literal),
            Expr::This(_) => self.frame().this.clone(),
            Expr::Array(array) => self.array_literal(array, context),
            Expr::Object(object) => self.object_literal(object, context),
            Expr::Fn(_) | Expr::Arrow(_) => {
                let context = context.and_then(|context| self.signature_of(context));
                Callable::of(node)
                    .map(|it| self.function(it, context.as_ref()).into())
                    .unwrap_or_default()
            }
            Expr::Class(class) => self.class(&class.class, class.ident.as_ref()),
            Expr::Member(member) => self.member(member, false),
            Expr::Call(call) => match &call.callee {
                Callee::Expr(callee) => {
                    self.call(callee, &call.args, call.type_args.as_deref(), call.span)
                }
                Callee::Super(_) => self.unchecked(&call.args),
                Callee::Import(_) => self.error(call.span, |_| {
                    "a script cannot import anything; use the global `api`".into()
                }),
            },
            Expr::OptChain(chain) => match &*chain.base {
                OptChainBase::Member(member) => self.member(member, chain.optional),
                OptChainBase::Call(call) => {
                    self.call(&call.callee, &call.args, call.type_args.as_deref(), call.span)
                }
            },
            Expr::New(new) => self.construct(new),
            Expr::Assign(assignment) => self.assignment(assignment),
            Expr::Update(update) => self.update(
                Target::of(&update.arg),
                BinaryOp::Sub,
                (None, &Type::Number),
                update.span,
            ),
            Expr::Unary(unary) => self.unary(unary),
            Expr::Bin(binary) => self.binary(binary, context),
            Expr::Cond(choice) => {
                self.condition(&choice.test);
                let first = self.assuming(&choice.test, true, |this| {
                    this.expression_for(&choice.cons, context)
                });
                first.or(self.assuming(&choice.test, false, |this| {
                    this.expression_for(&choice.alt, context)
                }))
            }
            Expr::Seq(sequence) => {
                sequence.exprs.iter().fold(Type::Any, |_, step| self.expression(step))
            }
            Expr::Tpl(template) => self.template(template),
            Expr::TaggedTpl(tagged) => {
                self.expression(&tagged.tag);
                tagged.tpl.exprs.iter().for_each(|part| _ = self.expression(part));
                Type::Any
            }
            Expr::Await(wait) => {
                let value = self.expression(&wait.arg);
                self.awaited(&value)
            }
            Expr::Yield(node) => self.yielded(node),
            Expr::Paren(ParenExpr { expr, .. })
            | Expr::TsConstAssertion(TsConstAssertion { expr, .. })
            | Expr::TsInstantiation(TsInstantiation { expr, .. }) => {
                self.expression_for(expr, context)
            }
            Expr::TsNonNull(node) => self.expression(&node.expr).present(),
            Expr::TsSatisfies(TsSatisfiesExpr { expr, type_ann, .. }) => {
                let wanted = self.written(type_ann);
                let value = self.expression_for(expr, Some(&wanted));
                self.expect(&value, &wanted, Strictness::Script, expr.span(), Some(expr), "this");
                value
            }
            Expr::TsAs(TsAsExpr { expr, type_ann, .. })
            | Expr::TsTypeAssertion(TsTypeAssertion { expr, type_ann, .. }) => {
                self.cast(expr, type_ann)
            }
            _ => Type::Any,
        };
        if matches!(value, Type::Never) { Type::Any } else { value }
    }

    pub fn unchecked(&mut self, arguments: &'a [ExprOrSpread]) -> Type {
        arguments.iter().for_each(|argument| _ = self.expression(&argument.expr));
        Type::Any
    }

    /// A cast is believed, unless the API says otherwise: it changes nothing about the data.
    fn cast(&mut self, expression: &'a Expr, written: &TsType) -> Type {
        let wanted = self.written(written);
        let value = self.expression_for(expression, Some(&wanted));
        let inner = self.element(&value).unwrap_or_else(|| value.clone());
        let is_the_apis = |it: &Type| matches!(it, Type::Object(object) if matches!(object.origin, Origin::Spec { .. }) && object.rest.is_none());
        let known = value.is_promise() || self.alternatives(&inner).iter().all(is_the_apis);
        if known && self.fits(&value, &wanted, Strictness::Script).is_err() {
            value
        } else {
            wanted
        }
    }

    fn template(&mut self, template: &'a Tpl) -> Type {
        for part in &template.exprs {
            let value = self.expression(part);
            self.expect_value(&value, part);
        }
        match template.quasis.as_slice() {
            [TplElement { cooked: Some(text), .. }] => {
                Type::text(text.to_atom_lossy().into_owned(), Firmness::Seen)
            }
            _ => Type::String,
        }
    }

    /// Refuses a promise where its value is meant.
    pub fn expect_value(&mut self, value: &Type, expression: &Expr) {
        if value.is_promise() {
            self.error(expression.span(), |_| unawaited(&describe(expression)));
        }
    }

    /// An expression whose truth is tested.
    pub fn condition(&mut self, node: &'a Expr) -> Type {
        let value = self.expression(node);
        // A variable may be a cache that holds a promise or nothing.
        if super::writes::as_call(node).is_some_and(|(callee, _)| {
            super::writes::last_name(callee).is_none_or(|name| name != "get")
        }) {
            self.expect_value(&value, node);
        } else if let Expr::Ident(name) = bare(node)
            && self.variables.get(&name.to_id()).is_some_and(|it| {
                it.binding == super::variable::Binding::Const
                    && it.value.as_ref().is_some_and(Type::is_promise)
            })
            && !self.learnt.tested.contains(&swc_core::ecma::atoms::Atom::from("get"))
        {
            self.expect_value(&value, node);
        }
        match bare(node) {
            Expr::Bin(BinExpr { op: op!("&&") | op!("||"), right, .. }) => self.note_test(right),
            _ => self.note_test(node),
        }
        value
    }

    fn unary(&mut self, node: &'a UnaryExpr) -> Type {
        match node.op {
            op!("!") => {
                self.condition(&node.arg);
                Type::Boolean
            }
            op!("typeof") => {
                self.note_test(&node.arg);
                if !node.arg.is_ident() {
                    self.expression(&node.arg);
                }
                Type::String
            }
            op!("void") => {
                self.expression(&node.arg);
                Type::Undefined
            }
            op!("delete") => {
                if let Some(member) = node.arg.as_member() {
                    let owner = self.receiver(member, false);
                    member.prop.as_computed().map(|key| self.key(&key.expr));
                    self.note_write(
                        &owner,
                        false,
                        super::member::prop_name(&member.prop),
                        Type::Any,
                    );
                }
                Type::Boolean
            }
            _ => {
                let value = self.expression(&node.arg);
                self.expect_value(&value, &node.arg);
                if let Some(number) = self.signed_decimal((Some(&node.arg), &value)) {
                    return number;
                }
                match (node.op, value) {
                    (op!(unary, "-"), Type::Literal(Literal::Number(number), firm)) => {
                        Type::Literal(Literal::Number(-number), firm)
                    }
                    (_, Type::BigInt) => Type::BigInt,
                    _ => Type::Number,
                }
            }
        }
    }

    fn binary(&mut self, node: &'a BinExpr, context: Option<&Type>) -> Type {
        if let op!("&&") | op!("||") | op!("??") = node.op {
            let left = self.expression_for(&node.left, context);
            self.note_test(&node.left);
            if let Expr::Bin(BinExpr { op: op!("&&") | op!("||"), right, .. }) = bare(&node.left) {
                self.note_test(right);
            }
            let read_right = |this: &mut Self| this.expression_for(&node.right, context);
            let right = match node.op {
                op!("??") => read_right(self),
                operator => self.assuming(&node.left, operator == op!("&&"), read_right),
            };
            return match node.op {
                op!("&&") if matches!(left, Type::Boolean) => left.or(right),
                op!("&&") => right,
                _ if left.is_nullish() => Type::Any,
                _ => left.present().or(right),
            };
        }
        let left = self.expression(&node.left);
        let right = self.expression(&node.right);
        let sides = [(&*node.left, &left), (&*node.right, &right)];
        let operands = sides.map(|(side, value)| (Some(side), value));
        let is_misused = self.misuses_decimal(node.op, operands, node.span);
        match node.op {
            op!(bin, "+") if is_misused => return Type::Number,
            op!("instanceof") => {
                let made = self.alternatives(&right).iter().find_map(|class| match class {
                    Type::Object(class) => class.constructs.first().cloned(),
                    _ => None,
                });
                let made = made.map(|it| {
                    self.substitute(&it.result, &super::generics::bind(&it.generics, &[]))
                });
                self.note_also(&node.left, made.unwrap_or_default());
                self.note_test(&node.left);
            }
            op!("in") => {
                self.expect_value(&right, &node.right);
                if let Type::Literal(name, _) = &left {
                    self.note_probe(&right, name.key());
                }
            }
            op!("==") | op!("!=") | op!("===") | op!("!==") => {
                self.equality(sides[0], sides[1], node.op)
            }
            _ => {
                for (index, (side, value)) in sides.into_iter().enumerate() {
                    self.expect_value(value, side);
                    if node.op != op!(bin, "+")
                        || matches!(sides[1 - index].1.widened(), Type::Number)
                    {
                        self.expect_scalar(value, side);
                    }
                }
                if !matches!(node.op, op!("<") | op!("<=") | op!(">") | op!(">=")) {
                    return self.arithmetic(node.op, &left, &right);
                }
                self.ordering(sides[0], sides[1]);
            }
        }
        Type::Boolean
    }

    /// After `"name" in owner`, the field can be read.
    pub fn note_probe(&mut self, owner: &Type, name: swc_core::ecma::atoms::Atom) {
        if self.field(owner, &name).is_none() {
            self.note_write(owner, false, Some(name.clone()), Type::Any);
        }
        self.learnt.tested.insert(name);
    }

    /// Refuses one of the API's rows, or a list of them, where a number is meant.
    fn expect_scalar(&mut self, value: &Type, expression: &Expr) {
        let is_list = matches!(value, Type::Array(_));
        let inner = if is_list { self.element(value).unwrap_or_default() } else { value.clone() };
        if !inner.is_primitive()
            && self.alternatives(&inner).iter().all(
                |it| matches!(it, Type::Object(it) if matches!(it.origin, Origin::Spec { .. })),
            )
        {
            let advice = if is_list {
                "use its `.length`, or loop over it"
            } else {
                "use one of its fields"
            };
            self.error(expression.span(), |this| {
                format!("{} is {}, not a number; {advice}", describe(expression), this.show(value))
            });
        }
    }

    pub fn arithmetic(&mut self, operator: BinaryOp, left: &Type, right: &Type) -> Type {
        let all = |value: &Type, kind: Type| {
            value.parts().iter().all(|it| it.is_nullish() || it.widened().same_kind(&kind))
        };
        let text = |value: &Type| all(value, Type::String) && !value.is_nullish();
        if operator == op!(bin, "+") && (text(left) || text(right)) {
            Type::String
        } else if matches!((left, right), (Type::BigInt, _) | (_, Type::BigInt)) {
            Type::BigInt
        } else if operator != op!(bin, "+") || all(left, Type::Number) && all(right, Type::Number) {
            Type::Number
        } else {
            Type::Any
        }
    }
}
