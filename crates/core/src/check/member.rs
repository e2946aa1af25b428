//! Reading fields, elements and methods.

use swc_core::common::{Span, Spanned};
use swc_core::ecma::ast::*;
use swc_core::ecma::atoms::Atom;

use super::Checker;
use super::annotation::key_name;
use super::generics::bind;
use super::messages::{describe, unawaited};
use super::types::{Home, Literal, Object, Origin, Type};
use super::writes::last_name;

pub(super) fn prop_name(prop: &MemberProp) -> Option<Atom> {
    match prop {
        MemberProp::Ident(name) => Some(name.sym.clone()),
        MemberProp::PrivateName(name) => Some(format!("#{}", name.name).into()),
        MemberProp::Computed(key) if matches!(&*key.expr, Expr::Lit(Lit::Num(_))) => None,
        MemberProp::Computed(key) => key_name(&key.expr, true),
    }
}

impl<'a> Checker<'a> {
    /// Reads the part before the dot.
    pub fn receiver(&mut self, node: &'a MemberExpr, optional: bool) -> Type {
        let owner = self.expression(&node.obj);
        if optional {
            self.note_test(&node.obj);
        } else {
            self.maybe_null(&owner, &node.obj);
        }
        self.receivers.insert(node.span, owner.clone());
        owner
    }

    pub fn member(&mut self, node: &'a MemberExpr, optional: bool) -> Type {
        let owner = self.receiver(node, optional);
        // As in `rows.map(Object.values)`.
        self.takes_whole_records |=
            node.obj.is_ident_ref_to("Object") || node.obj.is_ident_ref_to("JSON");
        if let Some(name) = prop_name(&node.prop) {
            // A script that tests for a field may read it where a narrowed value lacks it.
            let is_probe =
                self.learnt.probed.contains(&name) && self.field(&owner, &name).is_none();
            let whole = node.obj.as_ident().filter(|_| is_probe).and_then(|it| self.value_of(it));
            return self.access(&whole.unwrap_or(owner), &name, node.prop.span());
        }
        let Some(key) = node.prop.as_computed().map(|key| self.key(&key.expr)) else {
            return Type::Any;
        };
        if !key.parts().iter().all(|it| matches!(it, Type::Literal(..) | Type::Number)) {
            self.note_taken_whole(&owner);
        }
        match (self.index(&owner, &key), &key) {
            (Some(value), _) => value.present(),
            (None, Type::Literal(Literal::Text(name), _)) => {
                self.access(&owner, name, node.prop.span())
            }
            (None, _) if owner.is_promise() => {
                self.error(node.obj.span(), |_| unawaited(&describe(&node.obj)))
            }
            (None, _) => {
                self.error(node.span, |this| this.not_a_list(&owner, &describe(&node.obj)))
            }
        }
    }

    /// Notes a use of every field of a value, if that can be a record of the data.
    pub fn note_taken_whole(&mut self, value: &Type) {
        let may_be_a_record = |it: &Type| match it {
            Type::Object(object) => {
                !object.fields.is_empty()
                    && !matches!(object.origin, Origin::Literal { copied: false, .. })
            }
            other => matches!(other, Type::Any | Type::Parameter(_)),
        };
        self.takes_whole_records |= self.alternatives(value).iter().any(may_be_a_record);
    }

    /// A computed key.
    pub fn key(&mut self, key: &'a Expr) -> Type {
        let value = self.expression(key);
        self.expect_value(&value, key);
        value
    }

    pub fn maybe_null(&mut self, value: &Type, expression: &Expr) {
        let Type::Union(members) = value else { return };
        let Some(absent) = members.iter().find(|member| member.is_nullish()) else { return };
        if last_name(expression).is_none_or(|name| !self.learnt.tested.contains(&name)) {
            let word = if matches!(absent, Type::Null) { "null" } else { "undefined" };
            self.warn(
                expression.span(),
                format!(
                    "{} may be {word}; test it first, or use `?.` or `??`",
                    describe(expression)
                ),
            );
        }
    }

    /// Reads a field, or reports that there is none.
    pub fn access(&mut self, owner: &Type, name: &Atom, span: Span) -> Type {
        match self.field(owner, name) {
            Some(value)
                if name == "length"
                    && self.is_dictionary(owner)
                    && !matches!(value.widened(), Type::Number | Type::Any) =>
            {
                self.no_member(span, owner, name)
            }
            Some(value) if self.learnt.tested.contains(name) => value.present(),
            Some(value) => value,
            None => self.no_member(span, owner, name),
        }
    }

    /// Whether it is an object that is keyed by data, and has no named fields.
    pub fn is_dictionary(&mut self, subject: &Type) -> bool {
        let keyed = |it: &Type| matches!(it, Type::Object(object) if object.fields.is_empty() && object.rest.is_some());
        self.alternatives(subject).iter().filter(|it| !it.is_nullish()).all(keyed)
            && !subject.is_nullish()
    }

    /// The type of a field, if any alternative of `owner` has it.
    pub fn field(&mut self, owner: &Type, name: &Atom) -> Option<Type> {
        self.across(owner, |this, member| this.own_field(member, name))
    }

    fn across(
        &mut self,
        owner: &Type,
        mut read: impl FnMut(&mut Self, &Type) -> Option<Type>,
    ) -> Option<Type> {
        let mut members = self.alternatives(owner);
        members.retain(|member| !member.is_nullish());
        if members.is_empty() {
            // Only null so far: something is assigned later.
            self.guessed = true;
            return Some(Type::Any);
        }
        // Every value of an enum has the same methods.
        members.dedup_by(|left, right| {
            left.is_primitive() && left.widened().same_kind(&right.widened())
        });
        members.iter().filter_map(|member| read(self, member)).reduce(Type::or)
    }

    fn own_field(&mut self, owner: &Type, name: &Atom) -> Option<Type> {
        let found = match owner {
            Type::Any => return Some(Type::Any),
            Type::Api(prefix) => self.api_member(prefix, name),
            Type::Object(object) => return self.object_field(object, name),
            _ if matches!(&**name, "then" | "catch" | "finally") && self.may_be_rows(owner) => {
                return self.own_field(&Type::builtin("Promise", [owner.clone()]), name);
            }
            _ => self.interface_of(owner).and_then(|(interface, arguments)| {
                self.builtin_field(&interface, &arguments, name)
            }),
        };
        let inherited = || self.library.interface("Object")?.body.fields.get(name);
        found
            .or_else(|| inherited().map(|field| field.value.clone()))
            .or_else(|| self.written_to(Origin::Library, name))
    }

    fn object_field(&mut self, object: &Object, name: &Atom) -> Option<Type> {
        let written = self.written_to(object.origin, name);
        let blind = self.written_blindly(object.origin);
        if let Some(field) = object.fields.get(name) {
            let value = field.value.clone();
            return Some(match written.into_iter().chain(blind).reduce(Type::or) {
                Some(written) => value.or(written).present(),
                None if field.optional && matches!(object.origin, Origin::Spec { .. }) => {
                    value.or(Type::Undefined)
                }
                None => value,
            });
        }
        let callable = !(object.calls.is_empty() && object.constructs.is_empty());
        let inherited =
            callable.then(|| self.builtin_field(&"Function".into(), &[], name)).flatten();
        let inherited = inherited.or_else(|| self.builtin_field(&"Object".into(), &[], name));
        inherited.or_else(|| {
            [written, blind, object.rest.clone()].into_iter().flatten().reduce(Type::or)
        })
    }

    /// The library's interface for a value that is no plain object.
    pub fn interface_of(&mut self, subject: &Type) -> Option<(Atom, Vec<Type>)> {
        let plain = |name: &str| Some((name.into(), Vec::new()));
        match subject.widened() {
            Type::String => plain("String"),
            Type::Number => plain("Number"),
            Type::Boolean => plain("Boolean"),
            Type::BigInt => plain("BigInt"),
            Type::Symbol => plain("Symbol"),
            Type::Array(each) => Some(("Array".into(), vec![Type::clone(&each)])),
            Type::Tuple(parts) => Some(("Array".into(), vec![Type::union(parts.iter().cloned())])),
            Type::Named(name, Home::Library, arguments) => Some((name, arguments.to_vec())),
            _ => None,
        }
    }

    fn builtin_field(&mut self, interface: &Atom, arguments: &[Type], name: &Atom) -> Option<Type> {
        let Some(interface) = self.library.interface(interface) else {
            return Some(Type::Any);
        };
        let field = interface.body.fields.get(name).map(|field| &field.value);
        // An interface that any name can be read from says so with `any`; numbers index the others.
        let field = field.or(interface.body.rest.as_ref().filter(|rest| rest.is_unknown()))?;
        Some(self.substitute(field, &bind(&interface.generics, arguments)))
    }

    /// The type of `owner[key]`. None if that can only be undefined.
    pub fn index(&mut self, owner: &Type, key: &Type) -> Option<Type> {
        let keys = self.alternatives(key);
        self.across(owner, |this, member| match (member, keys.as_slice()) {
            (Type::Tuple(parts), [Type::Literal(Literal::Number(position), _)])
                if (*position as usize) < parts.len() =>
            {
                Some(parts[*position as usize].clone())
            }
            (_, [Type::Literal(Literal::Text(name), _)]) => this.own_field(member, name),
            (
                Type::Array(_) | Type::Tuple(_) | Type::String | Type::Literal(Literal::Text(_), _),
                _,
            ) => this.element(member),
            (Type::Object(object), _) => {
                let object = this.with_writes(object);
                let numeric = keys.iter().all(|key| matches!(key.widened(), Type::Number));
                let named = |key: &Type| match key {
                    Type::Literal(literal, _) => {
                        object.fields.get(&literal.key()).map(|field| field.value.clone())
                    }
                    _ => None,
                };
                let is_row = matches!(object.origin, Origin::Spec { .. })
                    && !object
                        .fields
                        .keys()
                        .any(|name| name.starts_with(|c: char| c.is_ascii_digit()));
                match (keys.iter().map(named).collect::<Option<Vec<_>>>(), &object.rest) {
                    (Some(values), _) => Some(Type::union(values)),
                    (None, Some(rest)) => Some(
                        Type::union(object.fields.values().map(|it| it.value.clone()))
                            .or(rest.clone()),
                    ),
                    (None, None) => (!(numeric && is_row)).then_some(Type::Any),
                }
            }
            (Type::Named(name, Home::Library, _), _) => {
                let rest =
                    this.library.interface(name).and_then(|interface| interface.body.rest.clone());
                let indexed_by_mistake =
                    member.is_promise() || matches!(&**name, "Set" | "Iterator" | "AsyncIterable");
                rest.or((!indexed_by_mistake).then_some(Type::Any))
            }
            _ => Some(Type::Any),
        })
    }

    /// What iterating gives. None if no alternative can be iterated.
    pub fn element(&mut self, list: &Type) -> Option<Type> {
        self.across(list, |this, member| match member {
            Type::Any => Some(Type::Any),
            Type::Array(each) => Some(Type::clone(each)),
            Type::Tuple(parts) => Some(Type::union(parts.iter().cloned())),
            Type::String | Type::Literal(Literal::Text(_), _) => Some(Type::String),
            _ => this.yielded_by(member, "@@iterator"),
        })
    }

    pub fn async_element(&mut self, list: &Type) -> Option<Type> {
        self.across(list, |this, member| this.yielded_by(member, "@@asyncIterator"))
    }

    fn yielded_by(&mut self, subject: &Type, method: &str) -> Option<Type> {
        let method = Atom::from(method);
        if let Type::Object(object) = subject
            && !object.fields.contains_key(&method)
        {
            // Only an object that is open to everything may have one unseen.
            let unknown = matches!(object.rest, Some(Type::Any))
                && object.origin == Origin::Declared
                && !object.fields.is_empty();
            return unknown
                .then_some(Type::Any)
                .or_else(|| self.written_to(object.origin, &method).map(|_| Type::Any));
        }
        let method = self.own_field(subject, &method)?;
        Some(match self.result_of(&method) {
            Type::Named(_, Home::Library, arguments) => {
                arguments.first().cloned().unwrap_or_default()
            }
            _ => Type::Any,
        })
    }

    /// What a loop or a spread takes from `list`, or a report that it cannot.
    pub fn iterate(&mut self, list: &Type, span: Span, awaits: bool) -> Type {
        let plain = self.element(list).map(|each| if awaits { self.awaited(&each) } else { each });
        match (plain, self.async_element(list)) {
            (Some(each), _) => each,
            (None, Some(each)) if awaits => each,
            _ if list.is_promise() => self.error(span, |_| unawaited("this")),
            _ => self.error(span, |this| this.not_a_list(list, "this")),
        }
    }
}
