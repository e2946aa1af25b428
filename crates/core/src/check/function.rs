//! Functions: their parameters, their bodies and what they return.

use swc_core::common::{Span, Spanned};
use swc_core::ecma::ast::*;

use super::fits::Strictness;
use super::pattern::annotation_of;
use super::types::{Field, Object, Operator, Signature, Type};
use super::variable::Binding;
use super::writes::grow;
use super::{Checker, Returns};
use crate::script::{ends_in_log, returns_a_literal};

/// Functions that are read because another calls them. Past this, one waits for the end of its block.
const MAX_CHAIN: usize = 600;

/// The function whose body is being read.
#[derive(Default)]
pub(super) struct Frame {
    pub span: Span,
    pub this: Type,
    /// What `return` must give, if that is declared.
    pub expected: Option<Type>,
    pub is_async: bool,
    pub returns: Option<Type>,
    pub yields: Option<Type>,
    pub throws: bool,
}

/// The parts that functions, arrows, methods and constructors share.
pub(super) struct Callable<'a> {
    pub span: Span,
    pub generics: Option<&'a TsTypeParamDecl>,
    pub params: Vec<&'a Pat>,
    pub result: Option<&'a TsTypeAnn>,
    pub body: Body<'a>,
    pub is_async: bool,
    pub is_generator: bool,
    /// None for an arrow, which has its surroundings' `this`.
    pub this: Option<Type>,
}

pub(super) enum Body<'a> {
    Block(&'a [Stmt]),
    Expression(&'a Expr),
}

impl<'a> Callable<'a> {
    pub fn function(function: &'a Function, this: Type) -> Self {
        Self {
            span: function.span,
            generics: function.type_params.as_deref(),
            params: function.params.iter().map(|param| &param.pat).collect(),
            result: function.return_type.as_deref(),
            body: Body::Block(function.body.as_ref().map_or(&[], |body| &body.stmts)),
            is_async: function.is_async,
            is_generator: function.is_generator,
            this: Some(this),
        }
    }

    /// A function or an arrow that is written in place.
    pub fn of(expression: &'a Expr) -> Option<Self> {
        match expression.unwrap_parens() {
            Expr::Fn(function) => Some(Self::function(&function.function, Type::Any)),
            Expr::Arrow(arrow) => Some(Self {
                span: arrow.span,
                generics: arrow.type_params.as_deref(),
                params: arrow.params.iter().collect(),
                result: arrow.return_type.as_deref(),
                body: match &*arrow.body {
                    ArrowFunctionBody::FunctionBody(body) => Body::Block(&body.stmts),
                    ArrowFunctionBody::Expr(value) => Body::Expression(value),
                },
                is_async: arrow.is_async,
                is_generator: false,
                this: None,
            }),
            _ => None,
        }
    }
}

impl<'a> Checker<'a> {
    pub fn frame(&mut self) -> &mut Frame {
        if self.frames.is_empty() {
            self.frames.push(Frame::default());
        }
        let top = self.frames.len() - 1;
        &mut self.frames[top]
    }

    pub fn script(&mut self, body: &[&'a Stmt]) {
        let expected = self.spec.output().map(|schema| self.schema(schema));
        let frame = self.frame();
        frame.expected = expected;
        frame.is_async = true;
        self.block(body.iter().copied());
        if let Frame { returns: None, throws: false, expected: Some(expected), .. } = self.frame() {
            let expected = expected.clone();
            let end = body.last().map(Spanned::span).unwrap_or_default();
            if !self.alternatives(&expected).iter().any(|it| it.is_nullish() || it.is_unknown()) {
                self.error(end, |this| {
                    format!(
                        "the script returns nothing; end it with `return` and {}",
                        this.show(&expected)
                    )
                });
            }
        }
    }

    /// What the script gives, once [`script`](Self::script) has read it.
    pub fn returns(&mut self, module: &Module) -> Returns {
        let returned = self.frame().returns.clone().unwrap_or(Type::Undefined);
        let types = self.alternatives(&returned);
        // To throw or not may be how it answers.
        let throws = self.frame().throws;
        if types.iter().all(Type::is_nullish) {
            if throws { Returns::PerhapsNothing } else { Returns::Nothing }
        } else if !throws && returns_a_literal(module) {
            Returns::Literal
        } else if types.iter().any(Type::is_unknown) || ends_in_log(module) {
            Returns::PerhapsNothing
        } else {
            Returns::Value
        }
    }

    /// Reads a declared function's body, the first time that its type is needed.
    pub fn hoisted_function(&mut self, id: &Id) {
        let waiting = self.variables.get_mut(id).filter(|_| self.frames.len() < MAX_CHAIN);
        let Some(declaration) = waiting.and_then(|variable| variable.function.take()) else {
            return;
        };
        let callable = Callable::function(&declaration.function, Type::Any);
        // While its body is read, a recursive call sees only what is annotated.
        let outline = self.outline(&callable, None);
        self.declare(&declaration.ident, Binding::Var, constructible(outline), false);
        // It can be called from anywhere, so the tests around its first call say nothing.
        let narrowed = std::mem::take(&mut self.narrowed);
        let signature = self.function(callable, None);
        self.narrowed = narrowed;
        if let Some(variable) = self.variables.get_mut(id) {
            variable.value = Some(constructible(signature));
        }
    }

    /// A function's signature from its annotations, and from `context` where it has none.
    pub fn outline(&mut self, callable: &Callable<'a>, context: Option<&Signature>) -> Signature {
        let mut signature = Signature {
            generics: self.generics(callable.generics),
            start: Some(callable.span.lo),
            ..Signature::default()
        };
        for (index, &param) in callable.params.iter().enumerate() {
            let declared = self.annotated(annotation_of(param));
            if param.is_rest() {
                signature.rest =
                    Some(declared.and_then(|list| self.element(&list)).unwrap_or_default());
                continue;
            }
            let name = param.as_assign().map_or(param, |it| &it.left).as_ident();
            // Plain JavaScript leaves arguments out freely.
            let optional =
                declared.is_none() || param.is_assign() || name.is_some_and(|name| name.optional);
            let given = context.and_then(|context| context.param(index)).cloned();
            let value = declared.or(given).unwrap_or_default();
            signature.params.push((
                name.map(|name| name.sym.clone()).unwrap_or_default(),
                Field { value, optional },
            ));
        }
        let promised = callable.is_async && !callable.is_generator;
        let unknown = if promised { Type::builtin("Promise", [Type::Any]) } else { Type::Any };
        signature.result =
            self.annotated(callable.result).filter(|it| !it.is_unknown()).unwrap_or(unknown);
        signature.guard = self.guard(callable.result);
        signature
    }

    /// Reads a function. `context` is the signature that its place expects.
    pub fn function(&mut self, callable: Callable<'a>, context: Option<&Signature>) -> Signature {
        let mut signature = self.outline(&callable, context);
        let Callable { span, is_async, is_generator, .. } = callable;
        let expected = callable.result.filter(|_| !is_generator).map(|_| match is_async {
            true => self.awaited(&signature.result),
            false => signature.result.clone(),
        });
        let this = callable.this.unwrap_or_else(|| self.frame().this.clone());
        self.frames.push(Frame { span, this, expected, is_async, ..Frame::default() });
        for (index, &param) in callable.params.iter().enumerate() {
            let value = match signature.params.get(index) {
                Some((_, param)) => param.value.clone(),
                None => Type::array(signature.rest.clone().unwrap_or_default()),
            };
            self.pattern(param, &value, Some(Binding::Var));
            self.note_decimal_parameter(span, index, param, context.and_then(|it| it.param(index)));
        }
        match callable.body {
            Body::Block(statements) => self.block(statements.iter()),
            Body::Expression(value) => self.returned(Some(value)),
        }
        let frame = self.frames.pop().unwrap_or_default();
        self.last_function_throws = frame.throws;
        if callable.result.is_none() {
            let nothing = if frame.throws { Type::Never } else { Type::Undefined };
            let value = frame.returns.unwrap_or(nothing);
            signature.result = match (is_generator, is_async) {
                (true, false) => Type::builtin("Iterator", [frame.yields.unwrap_or_default()]),
                (true, true) => Type::builtin("AsyncIterator", [frame.yields.unwrap_or_default()]),
                (false, true) => Type::builtin("Promise", [value]),
                (false, false) => value,
            };
        }
        signature
    }

    pub fn returned(&mut self, expression: Option<&'a Expr>) {
        let expected = self.frame().expected.clone();
        let mut value =
            expression.map_or(Type::Undefined, |it| self.expression_for(it, expected.as_ref()));
        if self.frame().is_async && !matches!(value, Type::Parameter(_)) {
            value = self.apply(Operator::Awaited, vec![value]);
        }
        let is_script = self.frames.len() == 1;
        if let Some(expression) = expression {
            let span = expression.span();
            if is_script && self.holds_promise(&value, 0) {
                // The run refuses it, and can name the very path.
                self.warn(span, "the result holds a promise; `await` it, or use `await Promise.all(…)` on a list".into());
            } else if let Some(expected) = expected.filter(|it| !matches!(it, Type::Undefined)) {
                let strictness = if is_script { Strictness::Host } else { Strictness::Script };
                self.expect(&value, &expected, strictness, span, Some(expression), "the result");
            }
        }
        grow(self.frame().returns.get_or_insert(Type::Never), value);
    }

    fn holds_promise(&mut self, value: &Type, depth: usize) -> bool {
        let inner: Vec<Type> = match value {
            _ if depth > 3 || !self.step() => return false,
            Type::Array(each) => vec![Type::clone(each)],
            Type::Tuple(parts) => parts.to_vec(),
            Type::Object(object) if object.calls.is_empty() => {
                self.with_writes(object).fields.values().map(|field| field.value.clone()).collect()
            }
            other => return other.is_promise(),
        };
        inner.iter().any(|inner| self.holds_promise(inner, depth + 1))
    }

    pub fn yielded(&mut self, node: &'a YieldExpr) -> Type {
        let mut value = node.arg.as_ref().map_or(Type::Undefined, |value| self.expression(value));
        let is_async = self.frame().is_async;
        if node.delegate {
            value = self.iterate(&value, node.span, is_async);
        } else if is_async {
            value = self.awaited(&value);
        }
        grow(self.frame().yields.get_or_insert(Type::Never), value);
        Type::Any
    }
}

/// A `function` can also be called with `new`, and have anything hung on it.
fn constructible(signature: Signature) -> Type {
    let constructs = vec![Signature { rest: Some(Type::Any), ..Signature::default() }];
    Object { calls: vec![signature], constructs, ..Object::default() }.into()
}
