//! Calls: choosing a signature, checking the arguments and working out the result.

use swc_core::common::{Span, Spanned};
use swc_core::ecma::ast::*;
use swc_core::ecma::atoms::Atom;

use super::Checker;
use super::fits::Strictness;
use super::function::Callable;
use super::generics::{Bindings, bind, bound};
use super::member::prop_name;
use super::messages::{describe, unawaited};
use super::types::{Author, Home, Origin, Signature, Type};
use super::writes::{as_call, as_member, grow};

struct Site<'a> {
    callee: &'a Expr,
    arguments: &'a [ExprOrSpread],
    type_arguments: Vec<Type>,
    span: Span,
}

impl<'a> Checker<'a> {
    pub fn call(
        &mut self,
        callee: &'a Expr,
        arguments: &'a [ExprOrSpread],
        type_arguments: Option<&TsTypeParamInstantiation>,
        span: Span,
    ) -> Type {
        let function = self.expression(callee);
        let site =
            Site { callee, arguments, type_arguments: self.written_all(type_arguments), span };
        let method = as_member(callee).and_then(|member| {
            Some((member, self.receivers.get(&member.span)?.clone(), prop_name(&member.prop)?))
        });
        if let Some((member, owner, name)) = &method
            && let Some(result) = self.call_of_summary(member, owner, name, arguments)
        {
            return result;
        }
        // A dictionary's entry could be a function, but one named like an array's method is a mistake.
        if let Some((member, owner, name)) = &method
            && self.is_dictionary(owner)
            && self.is_collection_method(name)
            && self.signature_of(&function).is_none()
            && self.written_to(Origin::Declared, name).is_none()
        {
            self.no_member(member.prop.span(), owner, name);
            return self.unchecked(arguments);
        }
        let sorts = method.as_ref().is_some_and(|(.., name)| name == "sort" || name == "toSorted");
        let was_in_comparator = self.is_in_comparator;
        self.is_in_comparator |= sorts;
        let (result, given) = self.invoke(&function, &site, false);
        self.is_in_comparator = was_in_comparator;
        if let Some((member, owner, name)) = &method {
            self.method_effects(member, owner, name, &site, &given);
            self.check_decimal_method(callee, owner, name, arguments.len());
        }
        let first = arguments.first().map(|it| &*it.expr).zip(given.first());
        let owner = method.as_ref().map(|(member, owner, _)| (&*member.obj, owner));
        self.decimal_as_number(callee, owner, first).unwrap_or(result)
    }

    pub fn construct(&mut self, node: &'a NewExpr) -> Type {
        let class = self.expression(&node.callee);
        let arguments = node.args.as_deref().unwrap_or_default();
        let type_arguments = self.written_all(node.type_args.as_deref());
        self.invoke(
            &class,
            &Site { callee: &node.callee, arguments, type_arguments, span: node.span },
            true,
        )
        .0
    }

    /// The one way to call it, if there is just one.
    pub fn signature_of(&mut self, subject: &Type) -> Option<Signature> {
        let members = self.alternatives(subject);
        let mut signatures = members.iter().flat_map(|member| match member {
            Type::Object(object) => &object.calls[..],
            _ => &[],
        });
        signatures.next().filter(|_| signatures.next().is_none()).cloned()
    }

    /// The result, and the arguments' types.
    fn invoke(&mut self, function: &Type, site: &Site<'a>, new: bool) -> (Type, Vec<Type>) {
        let mut members = self.alternatives(function);
        members.retain(|member| !member.is_nullish());
        let overloads = |member: &'_ Type| -> Option<Vec<Signature>> {
            let Type::Object(object) = member else { return None };
            Some(if new { object.constructs.clone() } else { object.calls.clone() })
                .filter(|it| !it.is_empty())
        };
        let mut callable: Vec<Vec<Signature>> = members.iter().filter_map(overloads).collect();
        if callable.is_empty() && members.iter().any(|member| !member.is_unknown()) {
            self.error(site.callee.span(), |this| this.not_callable(function, site.callee, new));
        }
        // Functions written in place are read once the signature gives their parameters a type.
        let mut given: Vec<Option<Type>> = Vec::new();
        for argument in site.arguments {
            let value =
                Callable::of(&argument.expr).is_none().then(|| self.expression(&argument.expr));
            given.push(match argument.spread {
                Some(_) => value.map(|list| self.iterate(&list, argument.expr.span(), false)),
                None => value,
            });
        }
        let chosen = match callable.pop().filter(|_| callable.is_empty()) {
            Some(overloads) => self.choose(overloads, &given),
            None => Signature { rest: Some(Type::Any), ..Signature::default() },
        };
        if let Author::Api(method) = chosen.author {
            self.note_api_call(method, site.span);
        }
        self.apply_signature(&chosen, site, given)
    }

    fn note_api_call(&mut self, method: usize, span: Span) {
        let called = self.spec.method(method);
        // swc counts bytes from 1.
        let span = (span.lo.0 as usize).saturating_sub(1)..(span.hi.0 as usize).saturating_sub(1);
        let call = super::WriteCall { method, span };
        let writes = called.effect != crate::Effect::Read && called.javascript.is_none();
        if writes && !self.writes.contains(&call) {
            self.writes.push(call);
        }
    }

    fn choose(&mut self, mut overloads: Vec<Signature>, given: &[Option<Type>]) -> Signature {
        let last = overloads.len() - 1;
        let suits = |signature: &Signature| {
            given.len() >= signature.required()
                && given.iter().enumerate().all(|(index, value)| {
                    match (signature.param(index), value) {
                        (None, _) => false,
                        (Some(wanted), Some(value)) => {
                            self.fits(value, wanted, Strictness::Script).is_ok()
                        }
                        (Some(_), None) => true,
                    }
                })
        };
        let index = overloads[..last].iter().position(suits).unwrap_or(last);
        overloads.swap_remove(index)
    }

    fn apply_signature(
        &mut self,
        signature: &Signature,
        site: &Site<'a>,
        given: Vec<Option<Type>>,
    ) -> (Type, Vec<Type>) {
        // After a spread, which argument meets which parameter is unknown, unless all are alike.
        let spread = site.arguments.iter().position(|argument| argument.spread.is_some());
        let param = |index: usize| {
            signature
                .param(index)
                .filter(|_| spread.is_none_or(|at| index < at || at >= signature.params.len()))
        };
        if spread.is_none() {
            self.count_arguments(signature, site);
        }
        let explicit = !site.type_arguments.is_empty();
        let mut bindings: Bindings = match explicit {
            true => bind(&signature.generics, &site.type_arguments),
            false if spread.is_some_and(|at| at < signature.params.len()) => {
                bind(&signature.generics, &[])
            }
            false => signature.generics.iter().map(|it| (it.clone(), Type::Never)).collect(),
        };
        for (index, value) in given.iter().enumerate().filter(|_| !explicit) {
            if let (Some(wanted), Some(value)) = (param(index), value) {
                self.infer(wanted, value, &mut bindings, 0);
            }
        }
        let mut values = Vec::with_capacity(given.len());
        for (index, value) in given.into_iter().enumerate() {
            let argument = &*site.arguments[index].expr;
            values.push(value.unwrap_or_else(|| {
                self.callback(argument, param(index), &mut bindings, explicit, site.span)
            }));
        }
        for (parameter, value) in &mut bindings {
            if let (Type::Never, Some(default)) = (&*value, &parameter.default) {
                *value = default.clone();
            }
        }
        for (index, value) in values.iter().enumerate() {
            if let Some(wanted) = param(index) {
                self.check_argument(signature, site, index, value, wanted, &bindings);
            }
        }
        if let (Some(guard), Some(subject)) = (&signature.guard, site.arguments.first()) {
            let narrowed = self.substitute(guard, &bindings);
            self.note_also(&subject.expr, narrowed);
            self.note_test(&subject.expr);
        }
        (self.substitute(&signature.result, &bindings), values)
    }

    /// Reads a function that is written as an argument.
    fn callback(
        &mut self,
        argument: &'a Expr,
        wanted: Option<&Type>,
        bindings: &mut Bindings,
        explicit: bool,
        call: Span,
    ) -> Type {
        let Some(callable) = Callable::of(argument) else { return Type::Any };
        let shape = match wanted {
            Some(Type::Parameter(parameter)) => Some(&parameter.constraint),
            other => other,
        };
        let shape = shape.and_then(|shape| self.signature_of(shape));
        // In a `reduce`, what the callback gives comes back as its first argument.
        let carried = shape.as_ref().filter(|_| !explicit).and_then(|shape| {
            match (shape.param(0), &shape.result) {
                (Some(Type::Parameter(first)), Type::Parameter(result))
                    if std::sync::Arc::ptr_eq(first, result) =>
                {
                    Some(first.clone())
                }
                _ => None,
            }
        });
        if let Some(slot) = carried.as_ref().and_then(|carried| bound(bindings, carried)) {
            grow(slot, self.learnt.accumulators.get(&call.hi).cloned().unwrap_or(Type::Never));
        }
        let context = shape
            .map(|shape| self.substitute(&shape.into(), bindings))
            .and_then(|it| self.signature_of(&it));
        let signature = self.function(callable, context.as_ref());
        if carried.is_some() {
            grow(
                self.learnt.accumulators.entry(call.hi).or_insert(Type::Never),
                signature.result.clone(),
            );
        }
        let function = signature.into();
        if let Some(wanted) = wanted.filter(|_| !explicit) {
            self.infer(wanted, &function, bindings, 0);
        }
        function
    }

    fn count_arguments(&mut self, signature: &Signature, site: &Site<'a>) {
        let count = site.arguments.len();
        if let Some((name, param)) =
            signature.params.get(count).filter(|_| count < signature.required())
        {
            let may_be_absent = self
                .alternatives(&param.value)
                .iter()
                .any(|it| matches!(it, Type::Undefined | Type::Any));
            if signature.author != Author::Script || !may_be_absent {
                self.error(site.span, |this| {
                    format!(
                        "{} needs the argument `{name}`: {}",
                        describe(site.callee),
                        this.show(&param.value)
                    )
                });
            }
        } else if let (Author::Api(_), Some(extra)) =
            (signature.author, site.arguments.get(signature.params.len()))
            && !extra.expr.is_ident_ref_to("undefined")
        {
            self.error(extra.expr.span(), |this| {
                format!(
                    "too many arguments; write {}{}",
                    describe(site.callee),
                    this.show_params(signature)
                )
            });
        }
    }

    fn check_argument(
        &mut self,
        signature: &Signature,
        site: &Site<'a>,
        index: usize,
        value: &Type,
        wanted: &Type,
        bindings: &Bindings,
    ) {
        let argument = &*site.arguments[index].expr;
        let strictness = match signature.author {
            Author::Api(method) if self.spec.method(method).coerces => Strictness::Builtin,
            Author::Api(_) => Strictness::Host,
            Author::Script => Strictness::Script,
            Author::Library => Strictness::Builtin,
        };
        let optional = signature.params.get(index).is_some_and(|(_, param)| param.optional);
        // What a parameter was inferred from fits it, so only its bound is left to check.
        let wanted = match wanted {
            Type::Parameter(parameter)
                if bindings.iter().any(|(own, _)| std::sync::Arc::ptr_eq(own, parameter)) =>
            {
                &parameter.constraint
            }
            other => other,
        };
        let wanted = self.substitute(wanted, bindings);
        if signature.author == Author::Script
            && wanted.is_unknown()
            && self.learnt.blind_writes
            && !value.is_unknown()
        {
            // The function may be the one that writes keys which cannot be seen.
            self.note_write(value, false, None, Type::Any);
        }
        let wanted = if optional { wanted.or(Type::Undefined) } else { wanted };
        let what = match signature.params.get(index) {
            Some((name, _)) if !name.is_empty() && signature.params.len() > 1 => {
                format!("`{name}` of {}", describe(site.callee))
            }
            _ => format!("the argument of {}", describe(site.callee)),
        };
        self.expect(value, &wanted, strictness, argument.span(), Some(argument), &what);
        if let Some(start) = signature.start {
            self.note_decimal_argument(start, index, (Some(argument), value));
        }
        if let Author::Api(method) = signature.author {
            self.note_arguments(value);
            self.check_decimal_query(method, value, argument.span());
        }
    }

    /// What a built-in method does besides giving a result.
    fn method_effects(
        &mut self,
        member: &'a MemberExpr,
        owner: &Type,
        name: &Atom,
        site: &Site<'a>,
        given: &[Type],
    ) {
        let first = given.first().cloned().unwrap_or_default();
        let subject = site.arguments.first().map(|argument| &*argument.expr);
        let members = self.alternatives(owner);
        let is_list = members.iter().any(|it| matches!(it, Type::Array(_) | Type::Tuple(_)));
        let is = |builtin: &str| members.iter().any(|it| it.is_builtin(builtin));
        let gives_promise = self.result_of(&first).is_promise();
        let undeclared = self.undeclared;
        let on_global = |global: &str| {
            member.obj.as_ident().is_some_and(|it| it.sym == global && it.ctxt == undeclared)
        };
        let prints = on_global("JSON") || on_global("console");
        let lists_fields = on_global("Object") && matches!(&**name, "keys" | "values" | "entries");
        // What is printed may hold records at any depth.
        self.takes_whole_records |=
            prints && name != "parse" && !given.iter().all(Type::is_primitive);
        if lists_fields {
            self.note_taken_whole(&first);
        }
        match name.as_str() {
            "push" | "unshift" if is_list => {
                self.note_also(&member.obj, Type::array(Type::union(given.to_vec())))
            }
            "fill" if is_list => self.note_also(&member.obj, Type::array(first.clone())),
            "splice" if is_list => {
                self.note_also(&member.obj, Type::array(Type::union(given.iter().skip(2).cloned())))
            }
            "add" if is("Set") => {
                self.note_also(&member.obj, Type::builtin("Set", [first.clone()]))
            }
            "set" if is("Map") && given.len() == 2 => {
                self.note_also(&member.obj, Type::Named("Map".into(), Home::Library, given.into()));
                self.learnt.tested.insert("get".into());
            }
            "has" if is("Map") => _ = self.learnt.tested.insert("get".into()),
            "assign" | "defineProperty" | "defineProperties" | "set"
                if on_global("Object") || on_global("Reflect") =>
            {
                self.note_write(&first, false, None, Type::Any);
            }
            "hasOwnProperty" | "hasOwn" => {
                if let Some(Type::Literal(key, _)) = given.last() {
                    self.note_probe(if given.len() > 1 { &first } else { owner }, key.key());
                }
            }
            "filter" | "find" | "findIndex" | "findLast" | "some" | "every" | "sort"
            | "toSorted"
                if is_list =>
            {
                if gives_promise {
                    self.error(site.span, |_| format!("`{name}` cannot wait for an async callback; await the values first, then {name} them"));
                }
                if let Some(Expr::Arrow(arrow)) = subject
                    && let ArrowFunctionBody::Expr(test) = &*arrow.body
                {
                    self.note_test(test.as_bin().map_or(test, |both| {
                        if both.op == op!("&&") { &both.right } else { test }
                    }));
                }
            }
            "forEach" if gives_promise => {
                let message = "`forEach` does not wait for an async callback; use `for (const x of …)` with `await`";
                self.warn(member.prop.span(), message.into());
            }
            "catch" if members.iter().any(Type::is_promise) => {
                let rejects = subject.and_then(Callable::of).is_some()
                    && (self.last_function_throws || gives_promise);
                let logs = subject.is_some_and(|handler| {
                    as_member(handler).is_some() && as_call(handler).is_none()
                });
                if !rejects && (logs || subject.and_then(Callable::of).is_some()) {
                    let message = "this `.catch` hides a failure, and the run would report success; remove it, or throw again";
                    self.warn(member.prop.span(), message.into());
                }
            }
            "includes" | "has" | "startsWith" | "endsWith" | "indexOf" => {
                subject
                    .iter()
                    .for_each(|subject| self.search((&member.obj, owner), (subject, &first)));
            }
            _ => {}
        }
        // These take anything, and make nonsense of a promise.
        let inspects =
            matches!(name.as_str(), "keys" | "values" | "entries" | "stringify" | "from");
        if let Some(subject) =
            subject.filter(|_| inspects && first.is_promise() && member.obj.is_ident())
        {
            self.error(subject.span(), |_| unawaited(&describe(subject)));
        }
    }
}
