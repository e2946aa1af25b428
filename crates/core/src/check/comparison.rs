//! The values that a script compares fields with. An enum must have them.

use swc_core::common::{Span, Spanned};
use swc_core::ecma::ast::*;
use swc_core::ecma::atoms::Atom;

use super::Checker;
use super::member::prop_name;
use super::messages::describe;
use super::types::{Firmness, Literal, Origin, Type};
use super::writes::{as_call, as_member, bare, last_name};

const MAX_COMPARED_TEXTS: usize = 200;

/// The field that a value was read from.
#[derive(Clone)]
pub(super) struct Source {
    pub field: Atom,
}

type Side<'s> = (&'s Expr, &'s Type);

impl Checker<'_> {
    pub fn source(&mut self, expression: &Expr) -> Option<Source> {
        match bare(expression) {
            Expr::Ident(name) => return self.variables.get(&name.to_id())?.source.clone(),
            Expr::Bin(BinExpr { op: op!("??") | op!("||"), left, .. }) => return self.source(left),
            _ => {}
        }
        if let Some(member) = as_member(expression) {
            let owner = self.receivers.get(&member.span)?.clone();
            return self.source_in(&owner, &prop_name(&member.prop)?);
        }
        let (callee, arguments) = match bare(expression) {
            Expr::New(new) => (&*new.callee, new.args.as_deref()?),
            other => as_call(other)?,
        };
        let from_start = arguments
            .first()
            .is_some_and(|it| matches!(&*it.expr, Expr::Lit(Lit::Num(n)) if n.value == 0.0));
        let inner = match last_name(callee)?.as_str() {
            "String" | "Number" | "parseInt" | "parseFloat" | "Date" => &arguments.first()?.expr,
            "toLowerCase" | "toUpperCase" | "trim" | "toString" => &as_member(callee)?.obj,
            "slice" | "substring" | "substr" if from_start => &as_member(callee)?.obj,
            "getFullYear" | "getUTCFullYear" => &as_member(callee)?.obj,
            _ => return None,
        };
        self.source(inner)
    }

    pub fn source_in(&mut self, owner: &Type, field: &Atom) -> Option<Source> {
        let is_data = match self.alternatives(&owner.clone().present()).first()? {
            Type::Any => true,
            Type::Object(object) => matches!(
                object.origin,
                Origin::Spec { .. } | Origin::Declared | Origin::Literal { copied: true, .. }
            ),
            _ => false,
        };
        is_data.then(|| Source { field: field.clone() })
    }

    fn note_values(&mut self, values: &Type) {
        for part in values.parts() {
            if let Type::Literal(Literal::Text(text), _) = part
                && self.compared_texts.len() < MAX_COMPARED_TEXTS
            {
                self.compared_texts.push(text.to_string());
            }
        }
    }

    pub fn equality(&mut self, left: Side, right: Side, operator: BinaryOp) {
        for ((subject, kind), (other, value)) in [(left, right), (right, left)] {
            if value.is_nullish() {
                self.note_test(subject);
            }
            if value.is_primitive() {
                self.note_compared(subject);
                self.expect_value(kind, subject);
            }
            if self.source(subject).is_some() && self.source(other).is_none() {
                self.note_values(value);
            }
            let Type::Literal(literal, Firmness::Seen) = value else { continue };
            if matches!(operator, op!("===") | op!("!=="))
                || matches!(literal, Literal::Text(text) if text.parse::<f64>().is_err())
            {
                self.expect_possible(kind, subject, literal, other.span(), operator == op!("==="));
            }
        }
    }

    /// Reports a literal that a value of this type can never equal.
    fn expect_possible(
        &mut self,
        kind: &Type,
        subject: &Expr,
        literal: &Literal,
        span: Span,
        sought: bool,
    ) {
        let mut members = self.alternatives(kind);
        members.retain(|member| !member.is_nullish());
        let absent =
            |it: &Type| matches!(it, Type::Literal(own, Firmness::Declared) if own != literal);
        let other_kind = |it: &Type| {
            matches!(it, Type::Number | Type::String | Type::Boolean)
                && !it.same_kind(&literal.widened())
        };
        if members.is_empty() || matches!(literal, Literal::Flag(_)) {
        } else if members.iter().all(absent) {
            self.error(span, |this| {
                format!(
                    "{} is never {}; {}",
                    describe(subject),
                    literal.json(),
                    this.choices(literal, &members)
                )
            });
        } else if sought
            && members.iter().all(other_kind)
            && !matches!(&*literal.key(), "" | "NA" | "N/A" | "null")
            && crate::source::long_id(&literal.key()).is_none()
            && self.source(subject).is_some()
        {
            let message = format!(
                "{} is {}, so it is never {}",
                describe(subject),
                self.show(&members[0]),
                literal.json()
            );
            self.warn(span, message);
        }
    }

    pub fn ordering(&mut self, left: Side, right: Side) {
        for ((subject, _), (_, value)) in [(left, right), (right, left)] {
            if self.source(subject).is_some() && matches!(value, Type::Literal(..)) {
                self.note_values(value);
            }
            self.note_compared(subject);
        }
    }

    /// `haystack.includes(needle)` and its like.
    pub fn search(&mut self, (haystack, kind): Side, (needle, value): Side) {
        if self.source(haystack).is_some() {
            self.note_values(value);
        }
        if matches!(kind.widened(), Type::String | Type::Any) {
            return;
        }
        let each = self.element(kind).unwrap_or_default();
        if self.source(needle).is_some() && self.source(haystack).is_none() {
            self.note_values(&each);
        }
        if let (Type::Array(_), Type::Literal(literal, Firmness::Seen)) = (kind, value) {
            self.expect_possible(&each, haystack, literal, needle.span(), false);
        }
        // A list that is written in place is a row of comparisons.
        for part in each.parts().iter().filter(|_| bare(haystack).is_array()) {
            if let Type::Literal(literal, Firmness::Seen) = part {
                self.expect_possible(value, needle, literal, haystack.span(), false);
            }
        }
    }

    /// Notes the values in a table's `where`.
    pub fn note_arguments(&mut self, value: &Type) {
        let Type::Object(query) = value else { return };
        let Some(Type::Object(filter)) = query.fields.get(&Atom::from("where")).map(|it| &it.value)
        else {
            return;
        };
        for test in filter.fields.values() {
            let Type::Object(tests) = &test.value else {
                self.note_values(&test.value);
                continue;
            };
            for (name, operand) in &tests.fields {
                let values = if name == "in" {
                    self.element(&operand.value).unwrap_or_default()
                } else {
                    operand.value.clone()
                };
                self.note_values(&values);
            }
        }
    }
}
