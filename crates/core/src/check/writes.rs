//! What a script adds to its variables and objects, and which values it tests.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};
use swc_core::common::{BytePos, Spanned};
use swc_core::ecma::ast::*;
use swc_core::ecma::atoms::Atom;

use super::Checker;
use super::member::prop_name;
use super::types::{Field, Home, Object, Origin, Type};

/// What the first reading of a script hands to the second.
#[derive(Default)]
pub(super) struct Learnt {
    pub variables: FxHashMap<Id, Type>,
    /// By the object written to. A computed key has no name.
    objects: FxHashMap<Origin, IndexMap<Option<Atom>, Type>>,
    /// Fields written to an object that could be any.
    anywhere: FxHashMap<Atom, Type>,
    /// Fields written to `this`, which is never one of the API's objects.
    own: FxHashMap<Atom, Type>,
    /// Whether a computed key is written to an object that could be any.
    pub blind_writes: bool,
    /// What the callback of the `reduce` that ends here gives.
    pub accumulators: FxHashMap<BytePos, Type>,
    /// Names of variables and fields that are tested somewhere, so that null is taken to be handled.
    pub tested: FxHashSet<Atom>,
    /// Those of them that are tested for being there, and not only compared with a value.
    pub probed: FxHashSet<Atom>,
    /// The decimals that the script passes to its own functions, by the function's start and the parameter's index.
    pub decimal_arguments: FxHashMap<(BytePos, usize), super::decimals::Form>,
    /// Whether any class has a subclass, whose fields its methods might read.
    pub subclassed: bool,
}

pub(super) fn grow(slot: &mut Type, value: Type) {
    *slot = std::mem::take(slot).or(value);
}

/// An expression without its parentheses and casts.
pub(crate) fn bare(expression: &Expr) -> &Expr {
    match expression {
        Expr::Paren(ParenExpr { expr, .. })
        | Expr::TsAs(TsAsExpr { expr, .. })
        | Expr::TsNonNull(TsNonNullExpr { expr, .. })
        | Expr::TsSatisfies(TsSatisfiesExpr { expr, .. })
        | Expr::TsConstAssertion(TsConstAssertion { expr, .. })
        | Expr::TsTypeAssertion(TsTypeAssertion { expr, .. }) => bare(expr),
        other => other,
    }
}

/// `a.b` or `a?.b`.
pub(crate) fn as_member(expression: &Expr) -> Option<&MemberExpr> {
    match bare(expression) {
        Expr::Member(member) => Some(member),
        Expr::OptChain(chain) => chain.base.as_member(),
        _ => None,
    }
}

/// `a()` or `a?.()`.
pub(super) fn as_call(expression: &Expr) -> Option<(&Expr, &[ExprOrSpread])> {
    match bare(expression) {
        Expr::Call(call) => Some((call.callee.as_expr()?, &call.args)),
        Expr::OptChain(chain) => chain.base.as_call().map(|call| (&*call.callee, &call.args[..])),
        _ => None,
    }
}

/// The last name in a variable, a field or a call: what tests of it are remembered by.
pub(super) fn last_name(expression: &Expr) -> Option<Atom> {
    match bare(expression) {
        Expr::Ident(name) => Some(name.sym.clone()),
        Expr::Assign(AssignExpr { left, .. }) => Some(left.as_ident()?.sym.clone()),
        other => match as_member(other) {
            Some(member) => prop_name(&member.prop).or_else(|| last_name(&member.obj)),
            None => last_name(as_call(other)?.0),
        },
    }
}

impl<'a> Checker<'a> {
    /// Notes that the script looks at whether this value is there.
    pub fn note_test(&mut self, expression: &Expr) {
        self.learnt.probed.extend(last_name(expression));
        self.note_compared(expression);
    }

    /// Notes that it is compared with a value, which null is not equal to, above or below.
    pub fn note_compared(&mut self, expression: &Expr) {
        let Some(name) = last_name(expression) else { return };
        if let Some(source) = bare(expression)
            .as_ident()
            .and_then(|it| self.variables.get(&it.to_id())?.source.as_ref())
        {
            self.learnt.tested.insert(source.field.clone());
        }
        self.learnt.tested.insert(name);
    }

    /// Notes that `owner[name]` can hold `value`.
    pub fn note_write(&mut self, owner: &Type, is_this: bool, name: Option<Atom>, value: Type) {
        let value = if value.is_nullish() { Type::Never } else { value.present() };
        for member in self.alternatives(owner).into_iter().filter(|member| !member.is_nullish()) {
            let learnt = &mut self.learnt;
            let slot = match (&member, name.clone()) {
                (Type::Object(object), _)
                    if matches!(object.origin, Origin::Spec { .. } | Origin::Literal { .. }) =>
                {
                    learnt
                        .objects
                        .entry(object.origin)
                        .or_default()
                        .entry(name.clone())
                        .or_insert(Type::Never)
                }
                // A declared field keeps its type.
                (Type::Object(object), Some(name))
                    if object.fields.get(&name).is_some_and(|it| !it.value.is_unknown())
                        && !is_this =>
                {
                    continue;
                }
                (Type::Object(object), _) if object.rest.is_some() => continue,
                (Type::Array(_) | Type::Tuple(_), name)
                    if name.as_ref().is_none_or(|name| name == "length") =>
                {
                    continue;
                }
                (_, Some(name)) if is_this => learnt.own.entry(name).or_insert(Type::Never),
                (_, Some(name)) => learnt.anywhere.entry(name).or_insert(Type::Never),
                (_, None) => {
                    learnt.blind_writes |= !matches!(member, Type::Named(_, Home::Library, _));
                    continue;
                }
            };
            grow(slot, value.clone());
        }
    }

    /// Notes that what an expression names can also be of this type, as after a `push` or an `instanceof`.
    pub fn note_also(&mut self, place: &Expr, value: Type) {
        if let Expr::Ident(name) = bare(place) {
            grow(self.learnt.variables.entry(name.to_id()).or_insert(Type::Never), value);
        } else if let Some(member) = as_member(place)
            && let Some(owner) = self.receivers.get(&member.span()).cloned()
        {
            self.note_write(&owner, member.obj.is_this(), prop_name(&member.prop), value);
        }
    }

    /// What the script has written to a field of this name, on an object of this origin.
    pub fn written_to(&self, origin: Origin, name: &Atom) -> Option<Type> {
        let by_object =
            self.learnt.objects.get(&origin).and_then(|writes| writes.get(&Some(name.clone())));
        let own = self
            .learnt
            .own
            .get(name)
            .filter(|_| !matches!(origin, Origin::Spec { .. } | Origin::Library));
        [by_object, own, self.learnt.anywhere.get(name)]
            .into_iter()
            .flatten()
            .cloned()
            .reduce(Type::or)
    }

    /// What the script has written to it under computed keys.
    pub fn written_blindly(&self, origin: Origin) -> Option<Type> {
        self.learnt.objects.get(&origin)?.get(&None).cloned()
    }

    /// The object with all that the script adds to it.
    pub fn with_writes(&self, object: &Arc<Object>) -> Arc<Object> {
        let mut object = object.clone();
        for (name, value) in self.learnt.objects.get(&object.origin).into_iter().flatten() {
            let Object { fields, rest, .. } = Arc::make_mut(&mut object);
            let slot = match name {
                Some(name) => {
                    &mut fields
                        .entry(name.clone())
                        .or_insert(Field { value: Type::Never, optional: true })
                        .value
                }
                None => rest.get_or_insert(Type::Never),
            };
            *slot = std::mem::take(slot).or(value.clone()).present();
        }
        object
    }

    pub fn assignment(&mut self, node: &'a AssignExpr) -> Type {
        let replaces = matches!(node.op, op!("=") | op!("||=") | op!("??=") | op!("&&="));
        let simple = match &node.left {
            AssignTarget::Simple(simple) => simple,
            AssignTarget::Pat(pattern) => {
                let value = self.expression(&node.right);
                match pattern {
                    AssignTargetPat::Array(array) => self.array_pattern(array, &value, None),
                    AssignTargetPat::Object(object) => self.object_pattern(object, &value, None),
                    AssignTargetPat::Invalid(_) => {}
                }
                return value;
            }
        };
        let target = match simple {
            SimpleAssignTarget::Ident(name) => Target::Variable(name),
            SimpleAssignTarget::Member(member) => Target::Member(member),
            SimpleAssignTarget::Paren(ParenExpr { expr, .. })
            | SimpleAssignTarget::TsAs(TsAsExpr { expr, .. })
            | SimpleAssignTarget::TsNonNull(TsNonNullExpr { expr, .. }) => Target::of(expr),
            _ => Target::Other,
        };
        let value = self.expression(&node.right);
        if replaces {
            let before = self.store(target, value.clone(), node.right.span());
            return if node.op == op!("=") { value } else { before.present().or(value) };
        }
        self.expect_value(&value, &node.right);
        self.update(
            target,
            node.op.to_update().unwrap_or(BinaryOp::Add),
            (Some(&node.right), &value),
            node.span,
        )
    }

    /// `target += value` and its like, which read the target first.
    pub fn update(
        &mut self,
        target: Target<'a>,
        operator: BinaryOp,
        operand: super::decimals::Operand,
        span: swc_core::common::Span,
    ) -> Type {
        let before = match target {
            Target::Variable(name) => self.read(name),
            Target::Member(member) => self.member(member, false),
            Target::Other => Type::Any,
        };
        let after = match self.misuses_decimal(operator, [(None, &before), operand], span) {
            true => Type::Any,
            false => self.arithmetic(operator, &before, operand.1),
        };
        // Adding something unknown to a number is nearly always adding a number.
        let stored = if after.is_unknown() {
            Type::union(before.parts().iter().map(Type::widened))
        } else {
            after.clone()
        };
        match target {
            Target::Variable(name) => _ = self.assign(name, stored, None),
            Target::Member(member) if !before.is_unknown() => {
                let owner = self.receivers.get(&member.span).cloned().unwrap_or_default();
                self.note_write(&owner, member.obj.is_this(), prop_name(&member.prop), stored);
            }
            _ => {}
        }
        after
    }

    /// Writes a value, and returns what was there.
    pub fn store(&mut self, target: Target<'a>, value: Type, span: swc_core::common::Span) -> Type {
        let member = match target {
            Target::Variable(name) => return self.assign(name, value, Some(span)),
            Target::Member(member) => member,
            Target::Other => return Type::Any,
        };
        let mut owner = self.receiver(member, false);
        // A cast does not change which object is written to.
        if let Expr::Ident(name) = bare(&member.obj)
            && owner.is_unknown()
        {
            owner = self.value_of(name).unwrap_or_default();
        }
        let key = match &member.prop {
            MemberProp::Computed(key) => self.key(&key.expr),
            _ => Type::String,
        };
        let name = prop_name(&member.prop);
        let before = match &name {
            Some(name) => self.field(&owner, name),
            None => self.index(&owner, &key),
        };
        let is_list = self
            .alternatives(&owner)
            .iter()
            .any(|it| matches!(it, Type::Array(_) | Type::Tuple(_)));
        if is_list && member.prop.is_computed() {
            self.note_also(&member.obj, Type::array(value));
        } else {
            self.note_write(&owner, member.obj.is_this(), name, value);
        }
        before.unwrap_or(Type::Never)
    }
}

/// What is assigned to.
#[derive(Clone, Copy)]
pub(super) enum Target<'a> {
    Variable(&'a Ident),
    Member(&'a MemberExpr),
    Other,
}

impl<'a> Target<'a> {
    pub fn of(expression: &'a Expr) -> Self {
        match bare(expression) {
            Expr::Ident(name) => Self::Variable(name),
            Expr::Member(member) => Self::Member(member),
            _ => Self::Other,
        }
    }
}
