//! The values that a script compares fields with. An enum must have them, and a real run warns if its data does not.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use swc_core::common::{Span, Spanned};
use swc_core::ecma::ast::*;
use swc_core::ecma::atoms::Atom;

use super::Checker;
use super::member::prop_name;
use super::messages::describe;
use super::types::{Firmness, Literal, Origin, Type};
use super::writes::{as_call, as_member, bare, last_name};

const MAX_COMPARISONS: usize = 200;

/// A field, and a value from the script that it is compared with.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    /// The spec's type that has the field, if that is known.
    pub owner: Option<String>,
    pub field: String,
    pub relation: Relation,
    pub tidying: Tidying,
    pub value: Value,
    /// Where the value stands in the script.
    pub offset: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Relation {
    Equals,
    /// Equal as a table's `where` has it.
    Selects,
    /// Equal once the field is converted or tidied.
    Resembles,
    StartsWith,
    Contains,
    /// Less or greater.
    Orders,
}

/// What a script does to a field's text before it compares it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Tidying {
    /// Whether it goes to upper case or to lower, if to either.
    upper: Option<bool>,
    trimmed: bool,
}

impl Tidying {
    fn then(self, method: &str) -> Self {
        match method {
            "toLowerCase" => Self { upper: Some(false), ..self },
            "toUpperCase" => Self { upper: Some(true), ..self },
            "trim" => Self { trimmed: true, ..self },
            _ => self,
        }
    }

    pub fn apply(self, text: &str) -> String {
        let text = if self.trimmed { text.trim() } else { text };
        match self.upper {
            Some(true) => text.to_uppercase(),
            Some(false) => text.to_lowercase(),
            None => text.into(),
        }
    }
}

/// The field that a value was read from.
#[derive(Clone)]
pub(super) struct Source {
    owner: Option<Atom>,
    pub field: Atom,
    /// What equality with the value says of the field.
    relation: Relation,
    tidying: Tidying,
}

impl Source {
    fn new(owner: Option<Atom>, field: &Atom) -> Self {
        Self {
            owner,
            field: field.clone(),
            relation: Relation::Equals,
            tidying: Tidying::default(),
        }
    }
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
        let name = last_name(callee)?;
        let (inner, relation) = match name.as_str() {
            "String" | "Number" | "parseInt" | "parseFloat" | "Date" => {
                (&arguments.first()?.expr, Relation::Resembles)
            }
            "toLowerCase" | "toUpperCase" | "trim" | "toString" => {
                (&as_member(callee)?.obj, Relation::Resembles)
            }
            "slice" | "substring" | "substr" if from_start => {
                (&as_member(callee)?.obj, Relation::StartsWith)
            }
            "getFullYear" | "getUTCFullYear" => (&as_member(callee)?.obj, Relation::StartsWith),
            _ => return None,
        };
        let source = self.source(inner)?;
        let relation =
            if source.relation == Relation::StartsWith { source.relation } else { relation };
        Some(Source { relation, tidying: source.tidying.then(name.as_str()), ..source })
    }

    pub fn source_in(&mut self, owner: &Type, field: &Atom) -> Option<Source> {
        let owner = match self.alternatives(&owner.clone().present()).first()? {
            Type::Any => None,
            Type::Object(object) => match object.origin {
                Origin::Spec { .. } => object.name.clone(),
                Origin::Declared | Origin::Literal { copied: true, .. } => None,
                _ => return None,
            },
            _ => return None,
        };
        Some(Source::new(owner, field))
    }

    fn note_values(&mut self, source: &Source, relation: Relation, values: &Type, span: Span) {
        for part in values.parts() {
            if let Type::Literal(literal, _) = part
                && self.comparisons.len() < MAX_COMPARISONS
            {
                self.comparisons.push(Comparison {
                    owner: source.owner.as_ref().map(Atom::to_string),
                    field: source.field.to_string(),
                    relation,
                    tidying: source.tidying,
                    value: literal.json(),
                    offset: (span.lo.0 as usize).saturating_sub(1),
                });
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
            if let Some(source) = self.source(subject).filter(|_| self.source(other).is_none()) {
                self.note_values(&source, source.relation, value, other.span());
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
        for ((subject, _), (other, value)) in [(left, right), (right, left)] {
            if let Some(source) =
                self.source(subject).filter(|_| matches!(value, Type::Literal(..)))
            {
                self.note_values(&source, Relation::Orders, value, other.span());
            }
            self.note_compared(subject);
        }
    }

    /// `haystack.includes(needle)` and its like.
    pub fn search(&mut self, method: &str, (haystack, kind): Side, (needle, value): Side) {
        if let Some(source) = self.source(haystack) {
            let relation =
                if method == "startsWith" { Relation::StartsWith } else { Relation::Contains };
            self.note_values(&source, relation, value, needle.span());
        }
        if matches!(kind.widened(), Type::String | Type::Any) {
            return;
        }
        let each = self.element(kind).unwrap_or_default();
        if let Some(source) = self.source(needle).filter(|_| self.source(haystack).is_none()) {
            self.note_values(&source, source.relation, &each, haystack.span());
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
    pub fn note_arguments(&mut self, method: usize, position: usize, value: &Type, span: Span) {
        let (0, Type::Object(query)) = (position, value) else { return };
        let Some(Type::Object(filter)) = query.fields.get(&Atom::from("where")).map(|it| &it.value)
        else {
            return;
        };
        let mut owner = None;
        self.spec
            .method(method)
            .result
            .each_ref(&mut |name| owner = owner.take().or(Some(Atom::from(name))));
        for (field, test) in &filter.fields {
            let source = Source::new(owner.clone(), field);
            let Type::Object(tests) = &test.value else {
                self.note_values(&source, Relation::Selects, &test.value, span);
                continue;
            };
            for (name, operand) in &tests.fields {
                let values = if name == "in" {
                    self.element(&operand.value).unwrap_or_default()
                } else {
                    operand.value.clone()
                };
                let relation = if matches!(&**name, "in" | "ne") {
                    Relation::Selects
                } else {
                    Relation::Orders
                };
                self.note_values(&source, relation, &values, span);
            }
        }
    }
}
