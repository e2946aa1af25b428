//! Declarations and destructuring.

use swc_core::common::Spanned;
use swc_core::ecma::ast::*;

use super::Checker;
use super::fits::Strictness;
use super::literal::static_key;
use super::types::{Firmness, Literal, Object, Origin, Type};
use super::variable::Binding;
use super::writes::Target;

pub(super) fn annotation_of(pattern: &Pat) -> Option<&TsTypeAnn> {
    match pattern {
        Pat::Ident(BindingIdent { type_ann, .. })
        | Pat::Array(ArrayPat { type_ann, .. })
        | Pat::Object(ObjectPat { type_ann, .. })
        | Pat::Rest(RestPat { type_ann, .. }) => type_ann.as_deref(),
        Pat::Assign(with_default) => annotation_of(&with_default.left),
        Pat::Invalid(_) | Pat::Expr(_) => None,
    }
}

/// Calls `visit` with each name that a pattern declares.
pub(super) fn each_name<'p>(pattern: &'p Pat, visit: &mut impl FnMut(&'p Ident)) {
    match pattern {
        Pat::Ident(name) => visit(name),
        Pat::Array(array) => array.elems.iter().flatten().for_each(|inner| each_name(inner, visit)),
        Pat::Object(object) => object.props.iter().for_each(|prop| match prop {
            ObjectPatProp::KeyValue(pair) => each_name(&pair.value, visit),
            ObjectPatProp::Assign(short) => visit(&short.key),
            ObjectPatProp::Rest(rest) => each_name(&rest.arg, visit),
        }),
        Pat::Rest(rest) => each_name(&rest.arg, visit),
        Pat::Assign(with_default) => each_name(&with_default.left, visit),
        Pat::Invalid(_) | Pat::Expr(_) => {}
    }
}

pub(super) fn binding_of(declaration: &VarDecl) -> Binding {
    match declaration.kind {
        VarDeclKind::Const => Binding::Const,
        VarDeclKind::Let => Binding::Let,
        VarDeclKind::Var => Binding::Var,
    }
}

impl<'a> Checker<'a> {
    pub fn declarator(&mut self, declarator: &'a VarDeclarator, binding: Binding) {
        let declared = self.annotated(annotation_of(&declarator.name));
        let mut value = Type::Undefined;
        if let Some(init) = &declarator.init {
            value = self.expression_for(init, declared.as_ref());
            if let Some(declared) = &declared {
                let what = declarator
                    .name
                    .as_ident()
                    .map_or("this".into(), |name| format!("`{}`", name.sym));
                self.expect(&value, declared, Strictness::Script, init.span(), Some(init), &what);
            }
        }
        let Pat::Ident(name) = &declarator.name else {
            return self.pattern(&declarator.name, &declared.unwrap_or(value), Some(binding));
        };
        let annotated = declared.is_some();
        // What it is given at once cannot be null just because its annotation allows that.
        let nullable = value.parts().iter().any(Type::is_nullish) && !value.is_nullish();
        let value = declared
            .map(|declared| if nullable { declared } else { declared.present() })
            .unwrap_or(value);
        self.declare(name, binding, value, annotated);
        let source = declarator.init.as_deref().and_then(|init| self.source(init));
        if let Some(variable) = self.variables.get_mut(&name.to_id()) {
            variable.source = source;
        }
    }

    /// Takes `value` apart into new variables, or with no `binding` into existing ones.
    pub fn pattern(&mut self, pattern: &'a Pat, value: &Type, binding: Option<Binding>) {
        match pattern {
            Pat::Ident(name) => self.give(name, value.clone(), binding, name.type_ann.is_some()),
            Pat::Array(array) => self.array_pattern(array, value, binding),
            Pat::Object(object) => self.object_pattern(object, value, binding),
            Pat::Rest(rest) => self.pattern(&rest.arg, value, binding),
            Pat::Assign(with_default) => {
                let value = self.or_default(
                    value.clone(),
                    Some(&with_default.right),
                    annotation_of(pattern).is_some(),
                );
                self.pattern(&with_default.left, &value, binding);
            }
            Pat::Expr(place) => _ = self.store(Target::of(place), value.clone(), place.span()),
            Pat::Invalid(_) => {}
        }
    }

    fn give(&mut self, name: &Ident, value: Type, binding: Option<Binding>, annotated: bool) {
        match binding {
            Some(binding) => self.declare(name, binding, value, annotated),
            None => _ = self.assign(name, value, Some(name.span)),
        }
    }

    fn or_default(&mut self, value: Type, default: Option<&'a Expr>, annotated: bool) -> Type {
        match default.map(|default| self.expression(default)) {
            Some(_) if annotated => value.present(),
            Some(default) => value.or(default).present(),
            None => value,
        }
    }

    pub fn array_pattern(&mut self, pattern: &'a ArrayPat, value: &Type, binding: Option<Binding>) {
        let element = self.iterate(value, pattern.span, false);
        let is_list =
            self.alternatives(value).iter().all(|it| matches!(it, Type::Tuple(_) | Type::Array(_)));
        for (index, inner) in pattern.elems.iter().enumerate() {
            let position = Type::Literal(Literal::Number(index as f64), Firmness::Seen);
            let part = match inner {
                None => continue,
                Some(Pat::Rest(_)) => Type::array(element.clone()),
                Some(_) if is_list => self.index(value, &position).unwrap_or_default(),
                Some(_) => element.clone(),
            };
            inner.iter().for_each(|inner| self.pattern(inner, &part, binding));
        }
    }

    pub fn object_pattern(
        &mut self,
        pattern: &'a ObjectPat,
        value: &Type,
        binding: Option<Binding>,
    ) {
        let mut taken = Vec::new();
        for prop in &pattern.props {
            let (key, name) = match prop {
                ObjectPatProp::Assign(short) => {
                    let part = self.access(value, &short.key.sym, short.key.span);
                    let part = self.or_default(part, short.value.as_deref(), false);
                    self.give(&short.key, part, binding, false);
                    (Some(short.key.sym.clone()), Some(&short.key))
                }
                ObjectPatProp::KeyValue(pair) => {
                    let key = static_key(&pair.key);
                    let part = match (&key, &pair.key) {
                        (Some(key), _) => self.access(value, key, pair.key.span()),
                        (None, PropName::Computed(key)) => {
                            let key = self.key(&key.expr);
                            self.index(value, &key).unwrap_or_default()
                        }
                        (None, _) => Type::Any,
                    };
                    self.pattern(&pair.value, &part, binding);
                    (key, pair.value.as_ident())
                }
                ObjectPatProp::Rest(rest) => {
                    let origin = Origin::Literal { id: rest.span.lo.0, copied: true };
                    let mut others = Object { origin, ..Object::default() };
                    self.spread(&mut others, value, rest.span);
                    others.fields.retain(|name, _| !taken.contains(name));
                    self.pattern(&rest.arg, &others.into(), binding);
                    continue;
                }
            };
            let source = key.as_ref().and_then(|key| self.source_in(value, key));
            if let Some(variable) = name.and_then(|name| self.variables.get_mut(&name.to_id())) {
                variable.source = source;
            }
            taken.extend(key);
        }
    }
}
