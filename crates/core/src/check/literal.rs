//! Array and object literals.

use swc_core::common::{Span, Spanned};
use swc_core::ecma::ast::*;
use swc_core::ecma::atoms::Atom;

use super::Checker;
use super::annotation::key_name;
use super::function::Callable;
use super::types::{Field, Literal, Object, Origin, Type};

/// A longer array literal does not remember which element is where.
const MAX_TUPLE: usize = 16;

pub(super) fn static_key(key: &PropName) -> Option<Atom> {
    match key {
        PropName::Ident(name) => Some(name.sym.clone()),
        PropName::Str(text) => Some(text.value.to_atom_lossy().into_owned()),
        PropName::Num(number) => Some(number.value.to_string().into()),
        PropName::Computed(key) => key_name(&key.expr, true),
        PropName::BigInt(_) => None,
    }
}

/// The key and the value of one field of an object literal.
pub(super) fn entry<'e>(object: &'e Expr, wanted: &str) -> Option<(Span, Option<&'e Expr>)> {
    let props =
        super::writes::bare(object).as_object()?.props.iter().filter_map(PropOrSpread::as_prop);
    props.rev().find_map(|prop| match &**prop {
        Prop::Shorthand(name) if name.sym == wanted => Some((name.span, None)),
        Prop::KeyValue(pair) if static_key(&pair.key)? == wanted => {
            Some((pair.key.span(), Some(&*pair.value)))
        }
        _ => None,
    })
}

impl<'a> Checker<'a> {
    pub fn array_literal(&mut self, node: &'a ArrayLit, context: Option<&Type>) -> Type {
        let each = context.and_then(|list| self.element(list));
        let mut spread = false;
        let mut read = |element: &'a Option<ExprOrSpread>| match element {
            None => Type::Undefined,
            Some(ExprOrSpread { spread: None, expr }) => self.expression_for(expr, each.as_ref()),
            Some(ExprOrSpread { expr, .. }) => {
                spread = true;
                let list = self.expression(expr);
                self.iterate(&list, expr.span(), false)
            }
        };
        let parts: Vec<Type> = node.elems.iter().map(&mut read).collect();
        if spread || parts.is_empty() || parts.len() > MAX_TUPLE {
            Type::array(Type::union(parts))
        } else {
            Type::Tuple(parts.into())
        }
    }

    pub fn object_literal(&mut self, node: &'a ObjectLit, context: Option<&Type>) -> Type {
        let copied = node.props.iter().any(PropOrSpread::is_spread);
        let mut object =
            Object { origin: Origin::Literal { id: node.span.lo.0, copied }, ..Object::default() };
        // `{}` is an accumulator, and will hold whatever is put in it.
        object.rest = node.props.is_empty().then_some(Type::Never);
        for prop in &node.props {
            let (key, value) = match prop {
                PropOrSpread::Spread(spread) => {
                    let value = self.spread_value(&spread.expr);
                    self.spread(&mut object, &value, spread.expr.span());
                    continue;
                }
                PropOrSpread::Prop(prop) => match &**prop {
                    Prop::Shorthand(name) | Prop::Assign(AssignProp { key: name, .. }) => {
                        object.fields.insert(name.sym.clone(), self.read(name).into());
                        continue;
                    }
                    Prop::KeyValue(pair) => {
                        let wanted = context
                            .zip(static_key(&pair.key))
                            .and_then(|(it, key)| self.field(it, &key));
                        (&pair.key, self.expression_for(&pair.value, wanted.as_ref()))
                    }
                    Prop::Method(it) => (
                        &it.key,
                        self.function(Callable::function(&it.function, Type::Any), None).into(),
                    ),
                    Prop::Getter(it) => (
                        &it.key,
                        self.function(Callable::function(&it.function, Type::Any), None).result,
                    ),
                    Prop::Setter(it) => {
                        self.function(Callable::function(&it.function, Type::Any), None);
                        (&it.key, Type::Any)
                    }
                },
            };
            match (static_key(key), key) {
                (Some(name), _) => _ = object.fields.insert(name, value.into()),
                (None, key) => {
                    key.as_computed().map(|key| self.key(&key.expr));
                    object.rest = Some(object.rest.take().unwrap_or(Type::Never).or(value));
                }
            }
        }
        object.into()
    }

    /// In `...(test ? { a } : {})`, the `{}` is no accumulator: it adds nothing, as `undefined` would.
    fn spread_value(&mut self, expression: &'a Expr) -> Type {
        match expression.unwrap_parens() {
            Expr::Object(object) if object.props.is_empty() => Type::Undefined,
            Expr::Cond(CondExpr { test, cons, alt, .. }) => {
                self.condition(test);
                let first = self.assuming(test, true, |this| this.spread_value(cons));
                first.or(self.assuming(test, false, |this| this.spread_value(alt)))
            }
            Expr::Bin(BinExpr { op: op!("??") | op!("||"), left, right, .. }) => {
                self.note_test(left);
                self.expression(left).or(self.spread_value(right))
            }
            Expr::Bin(BinExpr { op: op!("&&"), .. }) => {
                self.expression(expression).or(Type::Undefined)
            }
            _ => self.expression(expression),
        }
    }

    /// Copies the fields of `value` into `object`, as `...` does.
    pub fn spread(&mut self, object: &mut Object, value: &Type, span: Span) {
        let members = self.alternatives(value);
        if members.iter().all(Type::is_promise) {
            self.error(span, |_| super::messages::unawaited("this"));
        }
        let certain = members.len() == 1;
        for member in members.iter().filter(|it| !it.is_nullish() && !it.is_primitive()) {
            let Type::Object(source) = member else {
                object.rest = Some(Type::Any);
                object.fields.values_mut().for_each(|field| field.value = Type::Any);
                continue;
            };
            let source = self.with_writes(source);
            self.fuel = self.fuel.saturating_sub(source.fields.len() as u32);
            for (name, field) in source.fields.iter().filter(|_| self.fuel > 0) {
                let optional = field.optional || !certain;
                let merged = match object.fields.get(name) {
                    Some(earlier) if optional => {
                        Field { value: earlier.value.clone().or(field.value.clone()), ..*earlier }
                    }
                    _ => Field { value: field.value.clone(), optional },
                };
                object.fields.insert(name.clone(), merged);
            }
            if let Some(rest) = source.rest.clone().or((self.fuel == 0).then_some(Type::Any)) {
                object.rest = Some(object.rest.take().unwrap_or(Type::Never).or(rest));
            }
        }
    }

    pub fn literal(&mut self, node: &Lit) -> Type {
        let seen = |literal| Type::Literal(literal, super::types::Firmness::Seen);
        match node {
            Lit::Str(text) => seen(Literal::Text(text.value.to_atom_lossy().into_owned())),
            Lit::Num(number) => seen(Literal::Number(number.value)),
            Lit::Bool(flag) => seen(Literal::Flag(flag.value)),
            Lit::Null(_) => Type::Null,
            Lit::BigInt(_) => Type::BigInt,
            Lit::Regex(_) => Type::builtin("RegExp", []),
            Lit::JSXText(_) => Type::Any,
        }
    }
}
