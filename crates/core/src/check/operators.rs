//! What a type stands for: names looked up, and operators such as `Awaited` and `keyof` worked out.

use super::Checker;
use super::generics::bind;
use super::types::{Field, Firmness, Home, Object, Operator, Origin, Type};

/// Aliases of aliases that are followed.
const MAX_DEPTH: usize = 16;

impl Operator {
    /// The operator of this name. Some exist only for the library's own declarations.
    pub(super) fn named(name: &str, in_library: bool) -> Option<Self> {
        Some(match name {
            "Awaited" => Self::Awaited,
            "Exclude" => Self::Exclude,
            "Extract" => Self::Extract,
            "NonNullable" => Self::NonNullable,
            "Omit" => Self::Omit,
            "Parameters" => Self::Parameters,
            "Partial" => Self::Partial,
            "Pick" => Self::Pick,
            "Record" => Self::Record,
            "ReturnType" => Self::ReturnType,
            _ if !in_library => return None,
            "AwaitedEach" => Self::AwaitedEach,
            "SettledEach" => Self::SettledEach,
            "Element" => Self::Element,
            "Flat" => Self::Flat,
            "Narrowed" => Self::Narrowed,
            "ValueOf" => Self::ValueOf,
            _ => return None,
        })
    }
}

impl Checker<'_> {
    /// What a value of this type can be: no unions, parameters or names but the library's.
    pub fn alternatives(&mut self, subject: &Type) -> Vec<Type> {
        let mut found = Vec::new();
        self.gather(subject, &mut found);
        if found.is_empty() || found.iter().any(Type::is_unknown) { vec![Type::Any] } else { found }
    }

    fn gather(&mut self, subject: &Type, found: &mut Vec<Type>) {
        if self.nesting > MAX_DEPTH || !self.step() {
            return found.push(Type::Any);
        }
        self.nesting += 1;
        let next = match subject {
            Type::Never => None,
            Type::Union(members) => {
                members.iter().for_each(|member| self.gather(member, found));
                None
            }
            Type::Named(name, Home::Spec, _) => Some(self.spec_type(name)),
            Type::Named(name, Home::Script(context), arguments) => {
                let (generics, body) = self.definition(&(name.clone(), *context));
                Some(self.substitute(&body, &bind(&generics, arguments)))
            }
            // What is passed may have more fields than the bound names.
            Type::Parameter(parameter) => {
                Some(Type::union(self.alternatives(&parameter.constraint).iter().map(opened)))
            }
            Type::Applied(operator, operands) => Some(self.evaluate(*operator, operands)),
            other => {
                found.push(other.clone());
                None
            }
        };
        if let Some(next) = next {
            self.gather(&next, found);
        }
        self.nesting -= 1;
    }

    /// Works an operator out, unless it must wait for a type parameter.
    pub fn apply(&mut self, operator: Operator, operands: Vec<Type>) -> Type {
        let waits = |operand: &Type| {
            operand.parts().iter().any(|it| matches!(it, Type::Parameter(_) | Type::Applied(..)))
        };
        let deciding = if matches!(operator, Operator::Record | Operator::Mapped) {
            operands.len().min(1)
        } else {
            operands.len()
        };
        if operands[..deciding].iter().any(waits) {
            Type::Applied(operator, operands.into())
        } else {
            self.evaluate(operator, &operands)
        }
    }

    fn evaluate(&mut self, operator: Operator, operands: &[Type]) -> Type {
        let operand = |index: usize| operands.get(index).cloned().unwrap_or_default();
        let first = operand(0);
        let second = operand(1);
        match operator {
            Operator::Awaited => self.awaited(&first),
            Operator::AwaitedEach => self.each(&first, |_, value| value),
            Operator::SettledEach => {
                self.each(&first, |_, value| Type::builtin("PromiseSettledResult", [value]))
            }
            Operator::Element => self.element(&first).unwrap_or_default(),
            Operator::Flat => self.over(&first, |this, member| match member {
                Type::Array(_) | Type::Tuple(_) => this.element(&member).unwrap_or_default(),
                other => other,
            }),
            Operator::Index => self.index(&first, &second).unwrap_or_default(),
            Operator::KeyOf => self.over(&first, |this, member| this.keys(&member)),
            Operator::ValueOf => self.over(&first, |this, member| this.values(&member)),
            Operator::Merge => self.merge(operands),
            Operator::Narrowed => match &second {
                Type::Object(test) => test.calls.first().and_then(|test| test.guard.clone()),
                _ => None,
            }
            .unwrap_or_else(|| first.present()),
            Operator::NonNullable => Type::union(self.alternatives(&first)).present(),
            Operator::Exclude => self.select(&first, &second, false),
            Operator::Extract => self.select(&first, &second, true),
            Operator::Mapped => self.mapped(&first, &second, &operand(2)),
            Operator::Parameters => {
                match self.signature_of(&first).filter(|it| it.rest.is_none()) {
                    Some(signature) => {
                        Type::Tuple(signature.params.into_iter().map(|(_, it)| it.value).collect())
                    }
                    None => Type::Any,
                }
            }
            Operator::ReturnType => self.over(&first, |this, member| this.result_of(&member)),
            Operator::Partial => {
                self.reshape(&first, |_, field| Some(Field { optional: true, ..field.clone() }))
            }
            Operator::Pick | Operator::Omit => match self.literal_keys(&second) {
                Some(keys) => self.reshape(&first, |name, field| {
                    (keys.iter().any(|key| key == name) == (operator == Operator::Pick))
                        .then(|| field.clone())
                }),
                None => Type::Any,
            },
            Operator::Record => match self.literal_keys(&first) {
                Some(keys) => {
                    let field = Field { value: second, optional: false };
                    Object {
                        fields: keys.into_iter().map(|key| (key, field.clone())).collect(),
                        ..Object::default()
                    }
                    .into()
                }
                None => Type::dictionary(second),
            },
        }
    }

    fn mapped(&mut self, keys: &Type, value: &Type, key: &Type) -> Type {
        let (Some(names), Type::Parameter(key)) = (self.literal_keys(keys), key) else {
            return Type::dictionary(Type::Any);
        };
        let mut object = Object::default();
        for name in names {
            let bindings =
                bind(std::slice::from_ref(key), &[Type::text(name.clone(), Firmness::Declared)]);
            object.fields.insert(name, self.substitute(value, &bindings).into());
        }
        object.into()
    }

    fn over(&mut self, subject: &Type, mut change: impl FnMut(&mut Self, Type) -> Type) -> Type {
        let members = self.alternatives(subject);
        Type::union(members.into_iter().map(|member| change(self, member)).collect::<Vec<_>>())
    }

    pub fn awaited(&mut self, subject: &Type) -> Type {
        let settle = |part: &Type| match part {
            Type::Named(_, _, inner) if part.is_promise() => {
                self.awaited(&inner.first().cloned().unwrap_or_default())
            }
            Type::Named(_, Home::Script(_), _) if self.nesting < MAX_DEPTH => {
                let members = self.alternatives(part);
                if !members.iter().any(Type::is_promise) {
                    return part.clone();
                }
                self.nesting += 4;
                let settled = self.awaited(&Type::union(members));
                self.nesting -= 4;
                settled
            }
            Type::Object(object)
                if object.fields.keys().any(|name| name == "then")
                    && !matches!(object.origin, Origin::Spec { .. }) =>
            {
                Type::Any
            }
            other => other.clone(),
        };
        Type::union(subject.parts().iter().map(settle).collect::<Vec<_>>())
    }

    /// What `Promise.all` and its like make of a list.
    fn each(&mut self, list: &Type, wrap: impl Fn(&mut Self, Type) -> Type) -> Type {
        let settle = |this: &mut Self, promise: &Type| {
            let value = this.awaited(promise);
            wrap(this, value)
        };
        match list {
            Type::Tuple(parts) => {
                Type::Tuple(parts.iter().map(|part| settle(self, part)).collect())
            }
            _ => {
                let element = self.element(list).unwrap_or_default();
                Type::array(settle(self, &element))
            }
        }
    }

    fn keys(&mut self, subject: &Type) -> Type {
        let Type::Object(object) = subject else { return Type::Any };
        let object = self.with_writes(object);
        match object.rest {
            Some(_) => Type::Any,
            None => Type::of_members(
                object
                    .fields
                    .keys()
                    .map(|name| Type::text(name.clone(), Firmness::Declared))
                    .collect(),
            ),
        }
    }

    fn values(&mut self, subject: &Type) -> Type {
        match subject {
            Type::Object(object) => {
                let object = self.with_writes(object);
                Type::union(
                    object.fields.values().map(|field| &field.value).chain(&object.rest).cloned(),
                )
                .present()
            }
            Type::Null | Type::Undefined => Type::Never,
            Type::Array(_) | Type::Tuple(_) => self.element(subject).unwrap_or_default(),
            _ => Type::Any,
        }
    }

    /// The fields that a type of keys names, if it is nothing but literals.
    pub fn literal_keys(&mut self, keys: &Type) -> Option<Vec<swc_core::ecma::atoms::Atom>> {
        let key = |member: &Type| match member {
            Type::Literal(literal, _) => Some(literal.key()),
            _ => None,
        };
        self.alternatives(keys).iter().map(key).collect()
    }

    fn reshape(&mut self, subject: &Type, keep: impl Fn(&str, &Field) -> Option<Field>) -> Type {
        self.over(subject, |_, member| {
            let Type::Object(object) = member else { return Type::Any };
            let fields = object
                .fields
                .iter()
                .filter_map(|(name, field)| Some((name.clone(), keep(name, field)?)));
            Object { fields: fields.collect(), rest: object.rest.clone(), ..Object::default() }
                .into()
        })
    }

    /// An intersection. Of two fields of one name, the later stands unless it is `any`.
    fn merge(&mut self, parts: &[Type]) -> Type {
        // `(A | B) & C` is `A & C | B & C`.
        if let [first, rest @ ..] = parts
            && let members @ [_, _, ..] = self.alternatives(first).as_slice()
        {
            let each = |member: &Type| self.merge(&[std::slice::from_ref(member), rest].concat());
            return Type::union(members.iter().map(each).collect::<Vec<_>>());
        }
        let mut merged = Object::default();
        for part in parts {
            let members = self.alternatives(part);
            let [Type::Object(object)] = members.as_slice() else { return Type::Any };
            for (name, field) in &object.fields {
                if !(field.value.is_unknown() && merged.fields.contains_key(name)) {
                    merged.fields.insert(name.clone(), field.clone());
                }
            }
            merged.rest = object.rest.clone().or(merged.rest);
            merged.calls.extend_from_slice(&object.calls);
        }
        merged.into()
    }
}

fn opened(subject: &Type) -> Type {
    match subject {
        Type::Object(object) if object.rest.is_none() && object.calls.is_empty() => {
            Object { rest: Some(Type::Any), origin: Origin::Declared, ..Object::clone(object) }
                .into()
        }
        other => other.clone(),
    }
}
