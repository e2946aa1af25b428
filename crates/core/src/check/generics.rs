//! Type parameters: finding what they stand for, and putting that in their place.

use std::sync::Arc;

use super::Checker;
use super::types::{Field, Home, Object, Operator, Origin, Parameter, Signature, Type};

const MAX_DEPTH: usize = 12;

pub(super) type Bindings = Vec<(Arc<Parameter>, Type)>;

pub(super) fn bound<'b>(
    bindings: &'b mut Bindings,
    wanted: &Arc<Parameter>,
) -> Option<&'b mut Type> {
    bindings
        .iter_mut()
        .find(|(parameter, _)| Arc::ptr_eq(parameter, wanted))
        .map(|(_, value)| value)
}

/// Each parameter with its argument, else its default, else `any`.
pub(super) fn bind(generics: &[Arc<Parameter>], arguments: &[Type]) -> Bindings {
    let given = |index: usize, parameter: &Parameter| {
        arguments.get(index).or(parameter.default.as_ref()).cloned()
    };
    generics
        .iter()
        .enumerate()
        .map(|(index, it)| (it.clone(), given(index, it).unwrap_or_default()))
        .collect()
}

impl Checker<'_> {
    pub fn substitute(&mut self, subject: &Type, bindings: &Bindings) -> Type {
        if bindings.is_empty() { subject.clone() } else { self.replace(subject, bindings, 0) }
    }

    fn replace(&mut self, subject: &Type, bindings: &Bindings, depth: usize) -> Type {
        if depth > MAX_DEPTH || !self.step() {
            return Type::Any;
        }
        let mut each = |types: &[Type]| -> Vec<Type> {
            types.iter().map(|inner| self.replace(inner, bindings, depth + 1)).collect()
        };
        match subject {
            Type::Parameter(own) => {
                let found = bindings.iter().find(|(parameter, _)| Arc::ptr_eq(parameter, own));
                found.map_or(subject, |(_, value)| value).clone()
            }
            Type::Array(element) => Type::array(self.replace(element, bindings, depth + 1)),
            Type::Tuple(parts) => Type::Tuple(each(parts).into()),
            Type::Union(members) => Type::union(each(members)),
            Type::Named(name, home, arguments) if !arguments.is_empty() => {
                Type::Named(name.clone(), *home, each(arguments).into())
            }
            Type::Applied(operator, operands) => {
                let operands = each(operands);
                self.apply(*operator, operands)
            }
            Type::Object(object) if !matches!(object.origin, Origin::Spec { .. }) => {
                let mut object = Object::clone(object);
                for value in
                    object.fields.values_mut().map(|field| &mut field.value).chain(&mut object.rest)
                {
                    *value = self.replace(value, bindings, depth + 1);
                }
                for signature in object.calls.iter_mut().chain(&mut object.constructs) {
                    self.replace_in_signature(signature, bindings, depth + 1);
                }
                object.into()
            }
            _ => subject.clone(),
        }
    }

    fn replace_in_signature(&mut self, signature: &mut Signature, outer: &Bindings, depth: usize) {
        // Its own parameters may be bounded by the outer ones, and then are new parameters.
        let mut bindings = std::borrow::Cow::Borrowed(outer);
        for own in signature.generics.iter_mut().filter(|own| !own.constraint.is_unknown()) {
            let constraint = self.replace(&own.constraint, &bindings, depth);
            let fresh = Arc::new(Parameter {
                name: own.name.clone(),
                constraint,
                default: own.default.clone(),
            });
            bindings.to_mut().push((std::mem::replace(own, fresh.clone()), Type::Parameter(fresh)));
        }
        let params = signature.params.iter_mut().map(|(_, param)| &mut param.value);
        for value in params
            .chain(&mut signature.rest)
            .chain([&mut signature.result])
            .chain(&mut signature.guard)
        {
            *value = self.replace(value, &bindings, depth);
        }
    }

    /// Widens `bindings` so that `pattern` takes in `actual`.
    pub fn infer(&mut self, pattern: &Type, actual: &Type, bindings: &mut Bindings, depth: usize) {
        if depth > MAX_DEPTH / 2 || bindings.is_empty() || !self.step() {
            return;
        }
        let depth = depth + 1;
        match pattern {
            Type::Parameter(parameter) => {
                if let Some(value) = bound(bindings, parameter) {
                    *value = value.clone().or(actual.clone());
                }
            }
            Type::Array(element) => {
                let each = self.element(actual).unwrap_or_default();
                self.infer(element, &each, bindings, depth);
            }
            Type::Named(name, Home::Library, inner)
                if matches!(&**name, "Iterable" | "ArrayLike" | "AsyncIterable") =>
            {
                let each =
                    self.element(actual).or_else(|| self.async_element(actual)).unwrap_or_default();
                inner.iter().for_each(|inner| self.infer(inner, &each, bindings, depth));
            }
            Type::Union(members) => {
                let actual = actual.clone().present();
                // In `T | T[]`, an array speaks of the second.
                let mut shaped = members.iter().filter(|member| member.same_kind(&actual));
                match shaped.next().filter(|_| !matches!(actual, Type::Parameter(_))) {
                    Some(member) => self.infer(member, &actual, bindings, depth),
                    None => members
                        .iter()
                        .for_each(|member| self.infer(member, &actual, bindings, depth)),
                }
            }
            Type::Applied(_, operands) => {
                // `Record<K, V>` is the one worth solving. In the others, the parameters are unknown.
                let solved = match (pattern, &operands[..]) {
                    (Type::Applied(Operator::Record, _), [_, _]) => {
                        vec![Type::String, self.apply(Operator::ValueOf, vec![actual.clone()])]
                    }
                    _ => Vec::new(),
                };
                for (operand, actual) in operands.iter().zip(&solved) {
                    self.infer(operand, actual, bindings, depth);
                }
            }
            Type::Tuple(_) | Type::Named(..) | Type::Object(_) => {
                let members = if matches!(actual, Type::Named(..)) && same_name(pattern, actual) {
                    vec![actual.clone()]
                } else {
                    self.alternatives(actual)
                };
                for member in members.iter().filter(|member| !member.is_nullish()) {
                    self.infer_parts(pattern, member, bindings, depth);
                }
            }
            _ => {}
        }
    }

    fn infer_parts(
        &mut self,
        pattern: &Type,
        actual: &Type,
        bindings: &mut Bindings,
        depth: usize,
    ) {
        match (pattern, actual) {
            (Type::Tuple(parts), Type::Tuple(given)) => {
                parts
                    .iter()
                    .zip(given.iter())
                    .for_each(|(part, given)| self.infer(part, given, bindings, depth));
            }
            (Type::Named(_, _, parts), Type::Named(_, _, given)) if same_name(pattern, actual) => {
                parts
                    .iter()
                    .zip(given.iter())
                    .for_each(|(part, given)| self.infer(part, given, bindings, depth));
            }
            (Type::Named(_, Home::Script(_), arguments), _) if !arguments.is_empty() => {
                for body in self.alternatives(pattern) {
                    self.infer(&body, actual, bindings, depth);
                }
            }
            (Type::Tuple(parts) | Type::Named(_, _, parts), _) => {
                parts.iter().for_each(|part| self.infer(part, &Type::Any, bindings, depth));
            }
            (Type::Object(wanted), _) => {
                for (name, Field { value, .. }) in &wanted.fields {
                    if let Some(given) = self.field(actual, name) {
                        self.infer(value, &given, bindings, depth);
                    }
                }
                if let Some(rest) = &wanted.rest {
                    let given = self.apply(Operator::ValueOf, vec![actual.clone()]);
                    self.infer(rest, &given, bindings, depth);
                }
                if let Some(wanted) = wanted.calls.first() {
                    let result = self.result_of(actual);
                    self.infer(&wanted.result, &result, bindings, depth);
                }
            }
            _ => {}
        }
    }

    /// What a function gives, whatever it is called with.
    pub fn result_of(&mut self, function: &Type) -> Type {
        let Type::Object(object) = function else { return Type::Any };
        let [signature] = object.calls.as_slice() else { return Type::Any };
        self.substitute(&signature.result, &bind(&signature.generics, &[]))
    }
}

fn same_name(left: &Type, right: &Type) -> bool {
    matches!((left, right), (Type::Named(name, home, _), Type::Named(other, there, _)) if name == other && home == there)
}
