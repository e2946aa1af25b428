//! Names: declaring, reading and assigning them.

use swc_core::common::Span;
use swc_core::ecma::ast::{FnDecl, Ident};

use super::Checker;
use super::comparison::Source;
use super::fits::Strictness;
use super::types::Type;
use super::writes::grow;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Binding {
    Const,
    Let,
    /// A `var`, a parameter or a function: it can be declared again, and read at any time.
    Var,
}

pub(super) struct Variable<'a> {
    pub binding: Binding,
    /// None until its declaration is reached.
    pub value: Option<Type>,
    pub annotated: bool,
    /// Where the function that declares it starts.
    pub frame: Span,
    /// A function whose body has not been read yet.
    pub function: Option<&'a FnDecl>,
    /// The field that its value was read from.
    pub source: Option<Source>,
}

impl<'a> Checker<'a> {
    /// Makes a name known from the start of its block.
    pub fn reserve(&mut self, name: &Ident, binding: Binding) -> Option<&mut Variable<'a>> {
        let frame = self.frame().span;
        let fresh = Variable {
            binding,
            value: None,
            annotated: false,
            frame,
            function: None,
            source: None,
        };
        if let Some(earlier) = self.variables.insert(name.to_id(), fresh)
            && (earlier.binding != Binding::Var || binding != Binding::Var)
        {
            self.error(name.span, |_| {
                format!("`{}` is already declared; rename one of them", name.sym)
            });
        }
        self.variables.get_mut(&name.to_id())
    }

    pub fn declare(&mut self, name: &Ident, binding: Binding, value: Type, annotated: bool) {
        match self.variables.get_mut(&name.to_id()) {
            Some(Variable { value: Some(_), .. }) => {
                grow(self.learnt.variables.entry(name.to_id()).or_insert(Type::Never), value);
            }
            Some(variable) => (variable.value, variable.annotated) = (Some(value), annotated),
            None => {
                self.reserve(name, binding);
                self.declare(name, binding, value, annotated);
            }
        }
    }

    /// A name's type, without judging the use. None if there is no such name.
    pub fn value_of(&mut self, name: &Ident) -> Option<Type> {
        let id = name.to_id();
        if name.ctxt == self.undeclared {
            let value = match &*name.sym {
                "api" => Type::Api("".into()),
                "input" => self.schema(self.spec.input()?),
                "undefined" => Type::Undefined,
                "arguments" if self.frames.len() > 1 => Type::Any,
                other if other == self.spec.scope().api_name() => Type::Api("".into()),
                other => {
                    return self.given(other).or_else(|| self.library.global(&name.sym).cloned());
                }
            };
            return Some(value.or(self.learnt.variables.get(&id).cloned().unwrap_or(Type::Never)));
        }
        self.hoisted_function(&id);
        let Some(Variable { value: Some(value), .. }) = self.variables.get(&id) else {
            return Some(Type::Any);
        };
        Some(match self.learnt.variables.get(&id) {
            // It may start as null, and control flow is not followed.
            Some(written) => value.clone().or(written.clone()).present(),
            None => value.clone(),
        })
    }

    pub fn read(&mut self, name: &Ident) -> Type {
        let frame = self.frame().span;
        if let Some(variable) = self.variables.get(&name.to_id())
            && variable.value.is_none()
            && variable.binding != Binding::Var
            && variable.frame == frame
        {
            return self.error(name.span, |_| {
                format!("`{}` is used before its declaration; declare it first", name.sym)
            });
        }
        match self.narrowed_type(name).or_else(|| self.value_of(name)) {
            Some(value) if self.learnt.tested.contains(&name.sym) => value.present(),
            Some(value) => value,
            None => self.error(name.span, |this| this.unknown_name(&name.sym)),
        }
    }

    /// Assigns to a variable, and returns what it held. With a `span`, the value must fit its annotation.
    pub fn assign(&mut self, name: &Ident, value: Type, span: Option<Span>) -> Type {
        let Some(before) = self.value_of(name) else {
            return self.error(name.span, |this| match span {
                Some(_) => format!("`{0}` is not declared; write `let {0}` first", name.sym),
                None => this.unknown_name(&name.sym),
            });
        };
        let variable = self.variables.get(&name.to_id());
        if variable.is_some_and(|variable| variable.binding == Binding::Const) {
            self.error(name.span, |_| {
                format!("`{}` is a constant; declare it with `let` to change it", name.sym)
            });
        } else if let Some(Variable { annotated: true, value: Some(declared), .. }) = variable {
            if let Some(span) = span {
                self.expect(
                    &value,
                    &declared.clone(),
                    Strictness::Script,
                    span,
                    None,
                    &format!("`{}`", name.sym),
                );
            }
            self.learnt.variables.entry(name.to_id()).or_insert(Type::Never);
        } else {
            grow(self.learnt.variables.entry(name.to_id()).or_insert(Type::Never), value);
        }
        before
    }
}
