//! `summarize`: its options against the type of the rows, and the type of its groups.

use swc_core::common::{Span, Spanned};
use swc_core::ecma::ast::{ExprOrSpread, MemberExpr};
use swc_core::ecma::atoms::Atom;

use super::member::prop_name;
use super::types::{Field, Literal, Object, Type};
use super::writes::{as_call, as_member};
use super::{Checker, decimals};
use crate::Limits;
use crate::source::summary::{decimal_text, no_date, no_number, not_plain};
use crate::source::{DatePart, Measure, Summary};

/// The one text that a value can be.
fn only_text(value: &Type) -> Option<&Atom> {
    if let Type::Literal(Literal::Text(text), _) = value { Some(text) } else { None }
}

/// The fields of a group, as far as they are known.
#[derive(Default)]
struct Fields(Object);

impl Fields {
    fn add(&mut self, name: impl Into<Atom>, value: Type) {
        self.0.fields.insert(name.into(), Field::from(value));
    }

    /// For a name that is computed.
    fn open(&mut self) {
        self.0.rest = Some(Type::Any);
    }
}

impl<'a> Checker<'a> {
    /// The result of a method's call, if that is `summarize`, or takes its groups for a promise.
    pub fn call_of_summary(
        &mut self,
        member: &MemberExpr,
        owner: &Type,
        name: &str,
        arguments: &'a [ExprOrSpread],
    ) -> Option<Type> {
        if name == "summarize" {
            let row = self.summarized_rows(owner)?;
            return Some(self.summarize(&row, arguments, member.span));
        }
        let (callee, _) =
            as_call(&member.obj).filter(|_| matches!(name, "then" | "catch" | "finally"))?;
        (matches!(owner, Type::Array(_)) && prop_name(&as_member(callee)?.prop)? == "summarize")
            .then(|| {
                let message =
                    "`summarize` gives its groups at once, and no promise; use them as an array";
                self.error(member.prop.span(), |_| message.into());
                self.unchecked(arguments)
            })
    }

    /// The type of its rows, if `summarize` can be called on it.
    fn summarized_rows(&mut self, owner: &Type) -> Option<Type> {
        let members = self.alternatives(&owner.clone().present());
        let is_table = |it: &Type| {
            matches!(it, Type::Array(_) | Type::Tuple(_)) || it.is_builtin("AsyncIterable")
        };
        members
            .iter()
            .all(is_table)
            .then(|| self.element(owner).or_else(|| self.async_element(owner)))?
    }

    fn summarize(&mut self, row: &Type, arguments: &'a [ExprOrSpread], call: Span) -> Type {
        let given: Vec<Type> = arguments.iter().map(|it| self.expression(&it.expr)).collect();
        let span = arguments.first().map_or(call, |it| it.expr.span());
        let members = self.alternatives(given.first().unwrap_or(&Type::Undefined));
        let options = match members.as_slice() {
            [Type::Object(options)] if options.calls.is_empty() => self.with_writes(options),
            [Type::Any] | [_, _, ..] => return Type::array(Type::Any),
            _ => {
                let example = Summary::EXAMPLE;
                return self
                    .error(span, |_| format!("`summarize` needs an object such as {example}"));
            }
        };
        let mut group = Fields::default();
        if options.rest.is_some() {
            group.open();
        }
        for (option, Field { value, .. }) in &options.fields {
            match (option.as_str(), Measure::named(option)) {
                ("by", _) => self.add_keys(&mut group, row, value, span),
                ("count", _)
                    if matches!(
                        value.widened(),
                        Type::Array(_) | Type::Tuple(_) | Type::String
                    ) =>
                {
                    self.refuse_option(option, span);
                }
                ("count", _) if matches!(value, Type::Literal(Literal::Flag(false), _)) => {}
                ("count", _) => group.add("count", Type::Number),
                (_, Some(measure)) => {
                    let figures = self.figures(measure, row, value, span);
                    group.add(option.clone(), figures.0.into());
                }
                _ => {
                    self.refuse_option(option, span);
                    group.open();
                }
            }
        }
        Type::array(group.0.into())
    }

    /// With the words that a run would have for it.
    fn refuse_option(&mut self, option: &str, span: Span) {
        if let Err(message) = Summary::read(&serde_json::json!({ option: [0] }), &Limits::default())
        {
            self.error(span, |_| message);
        }
    }

    /// Each thing that a list may hold. One item will do for a list.
    fn listed(&mut self, value: &Type) -> Vec<Type> {
        let each = |member: Type| match member {
            Type::Array(each) => each.parts().to_vec(),
            Type::Tuple(parts) => parts.iter().flat_map(Type::parts).cloned().collect(),
            other => vec![other],
        };
        self.alternatives(value).into_iter().flat_map(each).filter(|it| !it.is_nullish()).collect()
    }

    fn add_keys(&mut self, group: &mut Fields, row: &Type, keys: &Type, span: Span) {
        for key in self.listed(keys) {
            if let Some(column) = only_text(&key) {
                let cell = self.cell(row, column, span);
                group.add(column.clone(), cell);
                continue;
            }
            let Type::Object(parts) = key else {
                group.open();
                continue;
            };
            for (name, Field { value, .. }) in &parts.fields {
                let Some(part) = DatePart::named(name) else {
                    self.refuse_option("by", span);
                    group.open();
                    continue;
                };
                let key = self.date_key(part, row, value, span);
                group.add(name.clone(), key);
            }
        }
    }

    fn date_key(&mut self, part: DatePart, row: &Type, column: &Type, span: Span) -> Type {
        let key = if part == DatePart::Year { Type::Number } else { Type::String };
        let Some(column) = only_text(column) else { return key };
        let cell = self.cell(row, column, span);
        if !self.may_be(&cell, &Type::String) {
            return self.error(span, |_| no_date(part, column));
        }
        if self.alternatives(&cell).iter().any(Type::is_nullish) { key.or(Type::Null) } else { key }
    }

    /// A mean or an extreme of no values is null. That is left unsaid, as it is for the first of no rows.
    fn figures(&mut self, measure: Measure, row: &Type, columns: &Type, span: Span) -> Fields {
        let mut figures = Fields::default();
        for column in self.listed(columns) {
            let Some(column) = only_text(&column) else {
                if column.is_primitive() || column.is_unknown() {
                    figures.open();
                } else {
                    self.refuse_option(measure.name(), span);
                }
                continue;
            };
            let cell = self.cell(row, column, span);
            let is_decimal = |it: &Type| {
                it.is_builtin("Decimal")
                    || matches!(it, Type::Named(name, ..) if name == decimals::TEXT)
            };
            let figure = match measure {
                Measure::Distinct => Type::Number,
                _ if cell.parts().iter().any(is_decimal) => {
                    self.error(span, |_| decimal_text(measure, column))
                }
                Measure::Min | Measure::Max => cell,
                _ if self.may_be(&cell, &Type::Number) => Type::Number,
                _ => self.error(span, |_| no_number(measure, column)),
            };
            figures.add(column.clone(), figure);
        }
        figures
    }

    fn cell(&mut self, row: &Type, column: &Atom, span: Span) -> Type {
        let Some(cell) = self.field(row, column) else { return self.no_member(span, row, column) };
        let members = self.alternatives(&cell.clone().present());
        if members.iter().all(|it| matches!(it, Type::Array(_) | Type::Tuple(_) | Type::Object(_)))
        {
            return self.error(span, |_| not_plain(column));
        }
        cell
    }

    /// A `Date` and its like become text on their way.
    fn may_be(&mut self, cell: &Type, kind: &Type) -> bool {
        let members = self.alternatives(&cell.clone().present());
        members.iter().any(|it| !it.is_primitive() || it.widened().same_kind(kind))
    }
}
