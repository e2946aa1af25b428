//! Calls: of the script's own functions, of built-ins that test a value, and of the API.

use std::rc::Rc;

use serde_json::Value;
use swc_core::ecma::ast::*;
use swc_core::ecma::atoms::Atom;
use swc_core::ecma::visit::VisitWith;

use super::flow::{Callback, Flow};
use super::terms::MAX_TERMS;
use super::walk::Walker;
use super::{Wish, from_now, result_field};
use crate::spec::Kind;
use crate::text::is_among;

fn as_member(callee: &Expr) -> Option<&MemberExpr> {
    match callee.unwrap_parens() {
        Expr::Member(member) => Some(member),
        Expr::OptChain(chain) => chain.base.as_member(),
        _ => None,
    }
}

fn containing(value: &Value) -> Wish {
    match value {
        Value::String(text) => Wish::Contains(text.clone()),
        other => Wish::Equals(other.clone()),
    }
}

impl Walker<'_> {
    pub fn call(&mut self, callee: &Expr, arguments: &[ExprOrSpread]) -> Flow {
        let method = as_member(callee).and_then(|it| Some((&*it.obj, &it.prop.as_ident()?.sym)));
        let Some((owner, name)) = method else {
            let function = self.flow(callee);
            let given = self.flows(arguments);
            return match callee.as_ident().filter(|name| self.is_global(name)) {
                Some(global) => self.global(&global.sym, given),
                None => self.apply(&function, given),
            };
        };
        let receiver = self.flow(owner);
        let given = self.flows(arguments);
        let function = receiver.member(name);
        self.note_method(&receiver, name);
        let is_json = given.first().is_some_and(|it| it.json_lists == Some(0));
        match owner.as_ident() {
            _ if function.api.is_some() || function.function.is_some() => {
                self.apply(&function, given)
            }
            Some(global) if self.is_global(global) && global.sym == "JSON" && name == "parse" => {
                self.parsed_as_json(Flow::any_of(given))
            }
            Some(global)
                if is_json && global.sym == "Object" && is_among(name, "values entries keys") =>
            {
                self.values_of(&given[0], name)
            }
            Some(global) if is_json && global.sym == "Array" && name == "isArray" => {
                self.item_of(Flow::any_of(given))
            }
            Some(global) if self.is_global(global) && global.sym != "input" => {
                self.global(&global.sym, given)
            }
            Some(variable) if matches!(&**name, "push" | "add" | "unshift") => {
                self.add_to(variable, Flow::any_of(given).in_own_list());
                Flow::default()
            }
            _ => self.built_in(receiver, name, given),
        }
    }

    fn apply(&mut self, function: &Flow, given: Vec<Flow>) -> Flow {
        if let Some(path) = &function.api {
            return self.api_call(path.trim_end_matches('.'), &given);
        }
        let Some(callback) = function.function.clone() else {
            return self.unknown_function(given);
        };
        if self.frames.iter().any(|(followed, _)| Rc::ptr_eq(followed, &callback)) {
            return Flow::any_of(given);
        }
        let params: Vec<&Pat> = match &*callback {
            Callback::Arrow(arrow) => arrow.params.iter().collect(),
            Callback::Function(function) => function.params.iter().map(|it| &it.pat).collect(),
        };
        for (index, param) in params.into_iter().enumerate() {
            let count = if param.is_rest() { given.len() } else { 1 };
            self.bind(param, Flow::any_of(given.iter().skip(index).take(count).cloned()));
        }
        self.frames.push((callback.clone(), Flow::default()));
        match &*callback {
            Callback::Function(function) => function.body.visit_with(self),
            Callback::Arrow(arrow) => match &*arrow.body {
                ArrowFunctionBody::FunctionBody(body) => body.visit_with(self),
                ArrowFunctionBody::Expr(value) => self.returned(value),
            },
        }
        self.frames.pop().map(|(_, returns)| returns).unwrap_or_default()
    }

    /// It is taken to give what it was given, changed in some way that does not matter.
    fn unknown_function(&mut self, given: Vec<Flow>) -> Flow {
        let first = given.first().cloned().unwrap_or_default();
        for callback in given.iter().filter(|it| it.function.is_some()) {
            self.apply(callback, vec![first.clone()]);
        }
        Flow::any_of(given)
    }

    /// A global function, or a method of a global such as `Date.parse`.
    fn global(&mut self, name: &Atom, given: Vec<Flow>) -> Flow {
        let first = given.first().cloned().unwrap_or_default();
        match &**name {
            "Number" | "BigInt" | "parseInt" | "parseFloat" if first.is_joined => {}
            "Number" | "BigInt" | "parseInt" | "parseFloat" => {
                self.note(&first.fields, &Wish::Numeric)
            }
            "Date" if given.len() == 1 && first.is_joined => {}
            "Date" if given.len() == 1 => self.note(&first.fields, &Wish::Dated),
            "Date" if given.is_empty() => return Flow::constant(from_now(0.0)),
            "RegExp" => {
                let patterns = first.constants.iter().filter_map(Value::as_str).map(str::to_owned);
                return Flow { patterns: patterns.collect(), ..Flow::default() };
            }
            "means" => {
                self.pair(&first, &given.get(1).cloned().unwrap_or_default(), |term| {
                    Wish::Equals(term.clone())
                });
                return Flow::default();
            }
            "Date" | "console" => return Flow::default(),
            _ => {
                // One of the host's helpers, which may be a test.
                if let [subject, other] = given.as_slice()
                    && name.starts_with(char::is_lowercase)
                {
                    self.pair(subject, other, containing);
                }
                return self.unknown_function(given);
            }
        }
        first
    }

    fn built_in(&mut self, receiver: Flow, name: &Atom, given: Vec<Flow>) -> Flow {
        let first = given.first().cloned().unwrap_or_default();
        if first.function.is_some() {
            let before = self.found.terms.len();
            let item = if is_among(name, "then catch") {
                receiver.clone()
            } else {
                receiver.clone().item()
            };
            let (result, group) =
                self.grouped(|this| this.apply(&first, vec![item.clone(), item.clone()]));
            return match &**name {
                "map" => Flow { groups: receiver.groups, ..result.in_own_list() },
                "flatMap" => Flow { groups: receiver.groups, ..self.item_of(result).in_own_list() },
                "then" | "reduce" => Flow { groups: receiver.groups, ..result },
                "find" | "findLast" => item,
                "some" => Flow { exists: before..self.found.terms.len(), ..Flow::default() },
                "filter" => Flow { groups: vec![group], ..receiver },
                _ => receiver,
            };
        }
        match &**name {
            "includes" | "indexOf" | "startsWith" | "endsWith" => {
                self.pair(&receiver, &first, containing);
                self.pair(&first, &receiver, |value| Wish::Equals(value.clone()));
            }
            "has" | "get" | "localeCompare" => self.equality(&receiver, &first),
            "test" | "search" => self.matching(&receiver.or(first), false),
            "match" | "matchAll" | "exec" => self.matching(&receiver.or(first), true),
            "concat" => return receiver.or(first),
            // A part of a date says nothing of what the whole would be, but for its year.
            "getMonth" | "getUTCMonth" | "getDate" | "getUTCDate" | "getDay" | "getUTCDay"
            | "getHours" | "getUTCHours" => {}
            "split" => {
                self.note_separator(&receiver, &first);
                return Flow::joined([receiver]);
            }
            _ => return receiver,
        }
        Flow::default()
    }

    fn note_separator(&mut self, text: &Flow, separator: &Flow) {
        let Some(separator) = separator.only_constant().and_then(Value::as_str) else { return };
        for field in &text.fields {
            if self.found.separators.len() < MAX_TERMS {
                self.found.separators.push((field.to_string(), separator.into()));
            }
        }
    }

    /// `both` has the fields and the regular expressions.
    fn matching(&mut self, both: &Flow, takes_parts: bool) {
        for pattern in &both.patterns {
            let has_numbers = pattern.contains("\\d") || pattern.contains("0-9");
            let wish = if takes_parts && has_numbers { Wish::Parses } else { Wish::Matches };
            self.note(&both.fields, &wish(pattern.clone()));
        }
    }

    /// What a read asks for is sought as if the script had tested for it itself.
    fn api_call(&mut self, name: &str, given: &[Flow]) -> Flow {
        let Some(method) = self.spec.get(name) else { return Flow::default() };
        if method.effect != crate::Effect::Read {
            given.iter().for_each(|value| self.note_written(value));
            return Flow::default();
        }
        // Its group is its own, since a script that expects one record of it may loop over others.
        let outer = self.group.take();
        let ((), group) = self.grouped(|this| {
            for (param, value) in method.params.fields.keys().zip(given) {
                this.argument(&param.as_str().into(), value);
            }
        });
        self.group = outer;
        if self.found.reads.len() < MAX_TERMS {
            self.found.reads.push((name.into(), group));
        }
        let text = (method.result.kind == Kind::String).then(|| result_field(name).into());
        let origin = given.first().and_then(|it| Some(it.only_constant()?.as_str()?.to_owned()));
        Flow { fields: Vec::from_iter(text), origin, groups: vec![group], ..Flow::default() }
    }

    fn note_written(&mut self, value: &Flow) {
        for text in value.constants.iter().filter_map(Value::as_str) {
            if self.found.written.len() < MAX_TERMS {
                self.found.written.push(text.into());
            }
        }
        for (_, inner) in &value.entries {
            self.nested(|this| this.note_written(inner));
        }
    }

    fn argument(&mut self, name: &Atom, value: &Flow) {
        let field = Flow { fields: vec![name.clone()], ..Flow::default() };
        self.pair(&field, value, |value| Wish::Equals(value.clone()));
        for (key, inner) in &value.entries {
            match &**key {
                "gt" | "gte" => self.pair(&field, inner, |value| Wish::Above(value.clone())),
                "lt" | "lte" => self.pair(&field, inner, |value| Wish::Below(value.clone())),
                "in" | "ne" | "means" => self.nested(|this| this.argument(name, inner)),
                "orderBy" => {}
                _ => self.nested(|this| this.argument(key, inner)),
            }
        }
    }
}
