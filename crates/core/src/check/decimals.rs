//! Decimals that are used as if they were numbers. JavaScript then joins, orders or rounds them
//! wrongly, and never fails.

use swc_core::common::{BytePos, Span, Spanned};
use swc_core::ecma::ast::*;
use swc_core::ecma::atoms::Atom;

use super::Checker;
use super::messages::describe;
use super::types::{Home, Literal, Type};
use super::writes::{as_call, as_member, bare, last_name};
use crate::spec::Kind;

/// Two aliases, which no spec can name. They travel through a script as any type does, and
/// whatever looks inside finds `string` and `number`.
pub(super) const TEXT: &str = "string";
pub(super) const FLOAT: &str = "number";

pub(super) fn alias(name: &str) -> Type {
    Type::Named(name.into(), Home::Spec, [].into())
}

/// What an operand is, as far as decimals go.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    /// A decimal as text, such as "12.50".
    Text,
    /// A `Decimal`.
    Object,
    /// What `Number` has made of either.
    Float,
    /// A text in the script that reads as a number.
    Numeral,
    /// Any other text.
    Words,
    Other,
}

/// An operand's type, and its expression if it has one of its own.
pub(super) type Operand<'s> = (Option<&'s Expr>, &'s Type);

impl Checker<'_> {
    fn marked_form(&mut self, value: &Type, depth: usize) -> Option<Form> {
        value.parts().iter().find_map(|part| match part {
            Type::Named(name, Home::Spec, _) if name == TEXT => Some(Form::Text),
            Type::Named(name, Home::Spec, _) if name == FLOAT => Some(Form::Float),
            Type::Named(name, Home::Spec, _) if depth < 4 => {
                let inner = self.spec_type(name);
                self.marked_form(&inner, depth + 1)
            }
            _ => part.is_builtin("Decimal").then_some(Form::Object),
        })
    }

    fn form(&mut self, (expression, value): Operand) -> Form {
        if let Some(form) = self.marked_form(value, 0) {
            return form;
        }
        let name = expression.and_then(|it| bare(it).as_ident());
        if let Some(form) = name.and_then(|it| self.decimal_parameters.get(&it.to_id())) {
            return *form;
        }
        let members = self.alternatives(&value.clone().present());
        let is_text = members.iter().all(|it| matches!(it.widened(), Type::String));
        // An annotation or an `any` hides where a value came from, and its field's name still tells.
        if (is_text || members.iter().any(Type::is_unknown))
            && let Some(expression) = expression.filter(|it| as_call(bare(it)).is_none())
            && let Some(source) = self.source(expression)
            && self.spec.is_decimal_text_field(&source.field)
        {
            return Form::Text;
        }
        let is_numeral = |it: &Type| matches!(it, Type::Literal(Literal::Text(text), _) if text.parse::<f64>().is_ok_and(f64::is_finite));
        match members.iter().all(is_numeral) {
            true => Form::Numeral,
            false if is_text => Form::Words,
            false => Form::Other,
        }
    }

    /// A function's body is read before its calls, so this asks for a second reading.
    pub fn note_decimal_argument(&mut self, function: BytePos, index: usize, argument: Operand) {
        if let form @ (Form::Text | Form::Object | Form::Float) = self.form(argument) {
            self.guessed |= self.learnt.decimal_arguments.insert((function, index), form).is_none();
        }
    }

    /// `given` is what a built-in passes to a callback there.
    pub fn note_decimal_parameter(
        &mut self,
        function: Span,
        index: usize,
        param: &Pat,
        given: Option<&Type>,
    ) {
        let passed = self.learnt.decimal_arguments.get(&(function.lo, index)).copied();
        let form = passed.or_else(|| self.marked_form(given?, 0));
        // One that is assigned to may hold something else by then.
        let name = param
            .as_ident()
            .map(|it| it.to_id())
            .filter(|it| !self.learnt.variables.contains_key(it));
        self.decimal_parameters.extend(name.zip(form));
    }

    /// Warns of an operator that goes wrong on these operands, and says whether it did.
    pub fn misuses_decimal(&mut self, operator: BinaryOp, sides: [Operand; 2], span: Span) -> bool {
        use Form::{Float, Numeral, Object, Text, Words};
        let forms = sides.map(|side| self.form(side));
        let first_of = |wanted: &[Form]| forms.iter().position(|form| wanted.contains(form));
        let all_of = |wanted: &[Form]| forms.iter().all(|form| wanted.contains(form));
        let Some(index) = first_of(&[Text, Object]).or_else(|| first_of(&[Float])) else {
            return false;
        };
        let form = forms[index];
        let other = sides[1 - index].1;
        let Some(method) = method_for(operator) else { return false };
        let harm = match operator {
            op!(bin, "+") if forms.contains(&Words) => return false,
            op!(bin, "+") if form != Float => "joins it as text",
            op!("<") | op!("<=") | op!(">") | op!(">=") => {
                match form == Text && all_of(&[Text, Numeral, Words]) {
                    true => "orders it as text, which puts \"100\" before \"90\"",
                    false => return false,
                }
            }
            op!("==") | op!("!=") | op!("===") | op!("!==") => {
                let is_strict = matches!(operator, op!("===") | op!("!=="));
                let is_number = matches!(other.widened(), Type::Number);
                match form {
                    Object
                        if all_of(&[Object])
                            || is_strict && (is_number || !forms.contains(&Form::Other)) =>
                    {
                        "tests for the same object"
                    }
                    Text if all_of(&[Text, Numeral]) && !sides.iter().any(is_padded) => {
                        "tells \"1.50\" from \"1.5\""
                    }
                    Text if is_strict && (is_number || forms.contains(&Object)) => {
                        "never finds it equal"
                    }
                    _ => return false,
                }
            }
            op!(bin, "-") if self.is_in_comparator => return false,
            _ => "computes in binary, which can be a cent off",
        };
        let name = sides[index].0.map_or("this".into(), describe);
        let (what, advice) = match form {
            Text => ("a decimal as text", format!("write `new Decimal(a).{method}(b)`")),
            Object => ("a Decimal", format!("write `a.{method}(b)`")),
            _ => (
                "a decimal made a number",
                format!("keep it a Decimal, and write `new Decimal(a).{method}(b)`"),
            ),
        };
        self.warn(span, format!("{name} is {what}, and `{operator}` {harm}; {advice}"));
        true
    }

    /// The type of a call that turns decimals into numbers. `owner` is what stands before its dot.
    pub fn decimal_as_number(
        &mut self,
        callee: &Expr,
        owner: Option<(&Expr, &Type)>,
        argument: Option<(&Expr, &Type)>,
    ) -> Option<Type> {
        let converts =
            |it: &Expr| last_name(it).is_some_and(|name| name == "Number" || name == "parseFloat");
        let (subject, value) = match last_name(callee)?.as_str() {
            "toNumber" => owner?,
            "map" if converts(argument?.0) => {
                let each = self.element(owner?.1)?;
                return self.marked_form(&each, 0).map(|_| Type::array(alias(FLOAT)));
            }
            _ => argument.filter(|_| converts(callee))?,
        };
        let is_decimal =
            matches!(self.form((Some(subject), value)), Form::Text | Form::Object | Form::Float);
        (is_decimal && !is_whole(subject)).then(|| alias(FLOAT))
    }

    /// The same for a unary `+` or `-`.
    pub fn signed_decimal(&mut self, operand: Operand) -> Option<Type> {
        matches!(self.form(operand), Form::Text | Form::Object | Form::Float).then(|| alias(FLOAT))
    }

    /// Warns of a built-in method that orders or rounds decimals wrongly.
    pub fn check_decimal_method(
        &mut self,
        callee: &Expr,
        owner: &Type,
        name: &str,
        arguments: usize,
    ) {
        let Some(member) = as_member(callee) else { return };
        let subject = (Some(&*member.obj), owner);
        let is_by_text = match name {
            "sort" | "toSorted" if arguments == 0 => {
                let each = self.element(owner).unwrap_or_default();
                matches!(self.form((None, &each)), Form::Text | Form::Object | Form::Float)
            }
            "localeCompare" => self.form(subject) == Form::Text,
            "toFixed" if self.form(subject) == Form::Float => {
                let message = "`toFixed` of a number rounds in binary, so 1.005 gives \"1.00\"; write `new Decimal(a).toFixed(2)`";
                return self.warn(member.prop.span(), message.into());
            }
            _ => false,
        };
        if is_by_text {
            let message = format!(
                "`{name}` orders decimals as text, which puts \"100\" before \"90\"; sort with `(a, b) => new Decimal(a).cmp(b)`"
            );
            self.warn(member.prop.span(), message);
        }
    }

    /// Warns of a table's query that tests or orders a column of decimals as text.
    pub fn check_decimal_query(&mut self, method: usize, query: &Type, span: Span) {
        let types = self.spec.types();
        let row = self.spec.method(method).row().map(|row| &types.resolve(row).kind);
        let (Some(Kind::Object(row)), Type::Object(query)) = (row, query) else { return };
        for part in ["where", "orderBy"] {
            let Some(given) = query.fields.get(&Atom::from(part)).map(|it| &it.value) else {
                continue;
            };
            let each = self.element(given).unwrap_or_else(|| given.clone());
            let named = each.parts().iter().flat_map(|it| match it {
                Type::Object(columns) => Vec::from_iter(columns.fields.keys()),
                _ => Vec::new(),
            });
            for column in named {
                if row
                    .fields
                    .get(column.as_str())
                    .is_some_and(|it| types.is_decimal_text(&it.schema))
                {
                    let message = format!(
                        "`{part}` takes the decimals of `{column}` for text, which puts \"100\" before \"90\"; read the rows, and compare with `new Decimal(a).cmp(b)`"
                    );
                    self.warn(span, message);
                }
            }
        }
    }
}

/// Whether it has a fixed number of places, so that equal amounts are equal texts.
fn is_padded((expression, _): &Operand) -> bool {
    let called = expression.and_then(|it| last_name(as_call(bare(it))?.0));
    called.is_some_and(|name| name == "toFixed")
}

/// Whether it has just been rounded to a whole number, which binary holds exactly.
fn is_whole(expression: &Expr) -> bool {
    let Some((callee, arguments)) = as_call(bare(expression)) else { return false };
    let has_no_places = arguments
        .first()
        .is_some_and(|it| matches!(&*it.expr, Expr::Lit(Lit::Num(n)) if n.value == 0.0));
    last_name(callee).is_some_and(|name| match name.as_str() {
        "round" | "floor" | "ceil" | "trunc" | "truncated" | "divToInt" | "dividedToIntegerBy" => {
            true
        }
        "toFixed" | "toDP" | "toDecimalPlaces" => has_no_places,
        _ => false,
    })
}

/// The method of `Decimal` that does what an operator was meant to.
fn method_for(operator: BinaryOp) -> Option<&'static str> {
    Some(match operator {
        op!(bin, "+") => "plus",
        op!(bin, "-") => "minus",
        op!("*") => "times",
        op!("/") => "div",
        op!("%") => "mod",
        op!("**") => "pow",
        op!("<") => "lt",
        op!("<=") => "lte",
        op!(">") => "gt",
        op!(">=") => "gte",
        op!("==") | op!("!=") | op!("===") | op!("!==") => "eq",
        _ => return None,
    })
}
