//! Conditions, and what may be compared with what.

use super::super::tables::Type;
use super::super::tree::{Expr, Function};
use super::Parser;
use super::cursor::{Parsed, Stop, require};

const COMPARISONS: [&str; 7] = ["<=", ">=", "<>", "!=", "=", "<", ">"];
const MAX_LISTED: usize = 30;

impl Parser<'_> {
    pub(super) fn condition(&mut self) -> Parsed<Expr> {
        truth(self.expression()?)
    }

    pub(super) fn expression(&mut self) -> Parsed<Expr> {
        self.deeper(|parser| parser.joined("OR", Function::Or, Self::conjunction))
    }

    pub(super) fn conjunction(&mut self) -> Parsed<Expr> {
        self.joined("AND", Function::And, Self::negation)
    }

    fn joined(
        &mut self,
        word: &str,
        function: Function,
        part: fn(&mut Self) -> Parsed<Expr>,
    ) -> Parsed<Expr> {
        let first = part(self)?;
        if truth(first.clone()).is_err() || !self.cursor.sees(word)? {
            return Ok(first);
        }
        let mut parts = vec![first];
        while self.cursor.take(word)? {
            let next = truth(part(self)?)?;
            let is_checked = function == Function::And && !self.is_in_open_scope();
            require(!is_checked || !parts.iter().any(|it| asks_again(it, &next)))?;
            parts.push(next);
        }
        Ok(Expr::Call(function, parts))
    }

    fn negation(&mut self) -> Parsed<Expr> {
        if self.cursor.take("NOT")? {
            return Ok(Function::Not.of([truth(self.deeper(Self::negation)?)?]));
        }
        if self.cursor.take("EXISTS")? {
            self.cursor.expect("(")?;
            let query = self.query(None)?;
            return self.cursor.expect(")").map(|()| Expr::Exists(query));
        }
        let copying_tests = self.copying_tests;
        let value = self.sum()?;
        // `IN` and `BETWEEN` copy their value, so one inside another would double in size at each level.
        let can_be_copied = copying_tests == self.copying_tests;
        if let Some(sign) = self.cursor.choice(&COMPARISONS.map(|it| (it, it)))? {
            return compared(value, sign, self.sum()?);
        }
        let nulls = [("IS NULL", false), ("IS NOT NULL", true)];
        let (test, is_negated) = match self.cursor.choice(&nulls)? {
            Some(is_negated) => (Function::IsNull.of([value]), is_negated),
            None => {
                let is_negated = self.cursor.take("NOT")?;
                match self.test_of(&value)? {
                    Some(test) => {
                        require(can_be_copied)?;
                        self.copying_tests += 1;
                        (test, is_negated)
                    }
                    None => return require(!is_negated).map(|()| value),
                }
            }
        };
        Ok(if is_negated { Function::Not.of([test]) } else { test })
    }

    /// `IN`, `LIKE` or `BETWEEN`.
    fn test_of(&mut self, value: &Expr) -> Parsed<Option<Expr>> {
        let test = if self.cursor.take("IN")? {
            self.cursor.expect("(")?;
            let test = if self.cursor.sees("SELECT")? {
                let query = self.query(Some(1))?;
                let listed = &query.outputs()[0].expr;
                require(comparable(value, listed) && can_join(value, listed))?;
                Expr::InQuery(value.clone().into(), query)
            } else {
                let tests = self.several(|it| compared(value.clone(), "=", it.sum()?))?;
                require(tests.len() <= MAX_LISTED)?;
                Expr::Call(Function::Or, tests)
            };
            self.cursor.expect(")")?;
            test
        } else if self.cursor.take("LIKE")? {
            let pattern = self.cursor.text()?.ok_or(Stop::Wrong)?;
            match pattern.contains('%') {
                true => Function::Like(pattern).of([value.clone()]),
                false => compared(value.clone(), "=", Expr::Text(pattern))?,
            }
        } else if self.cursor.take("BETWEEN")? {
            let from = compared(value.clone(), ">=", self.sum()?)?;
            self.cursor.expect("AND")?;
            Function::And.of([from, compared(value.clone(), "<=", self.sum()?)?])
        } else {
            return Ok(None);
        };
        Ok(Some(test))
    }
}

/// Whether both say what one column equals, which is either a repeat or true of no row.
fn asks_again(first: &Expr, second: &Expr) -> bool {
    match (first, second) {
        (Expr::Call(Function::Equals, a), Expr::Call(Function::Equals, b)) => {
            let is_literal = |it: &Expr| matches!(it, Expr::Text(_) | Expr::Number(_));
            a[0] == b[0] && a[0].kind() != Type::List && is_literal(&a[1]) && is_literal(&b[1])
        }
        _ => false,
    }
}

pub(super) fn truth(expr: Expr) -> Parsed<Expr> {
    require(matches!(expr.kind(), Type::Boolean | Type::Unknown)).map(|()| expr)
}

fn compared(left: Expr, sign: &'static str, right: Expr) -> Parsed<Expr> {
    let is_equality = matches!(sign, "=" | "<>" | "!=");
    let right = as_type_of(&left, right, is_equality)?;
    require(right != Expr::Null && comparable(&left, &right))?;
    require(!is_equality || can_join(&left, &right))?;
    let test = match right {
        _ if !is_equality => return Ok(Function::Compare(sign).of([left, right])),
        // A model cannot know that just one row matches.
        Expr::Query(query) if !query.has_one_row() => Expr::InQuery(left.into(), query),
        _ => Function::Equals.of([left, right]),
    };
    Ok(if sign == "=" { test } else { Function::Not.of([test]) })
}

/// A literal in the type of what it is compared with.
fn as_type_of(other: &Expr, literal: Expr, is_equality: bool) -> Parsed<Expr> {
    Ok(match (other.kind(), literal) {
        (Type::Number, Expr::Text(text)) => {
            Expr::Number(text.parse().ok().filter(|it: &f64| it.is_finite()).ok_or(Stop::Wrong)?)
        }
        (Type::Number, Expr::Boolean(truth)) => Expr::Number(u8::from(truth).into()),
        (Type::Boolean, Expr::Number(number)) => Expr::Boolean(number != 0.0),
        (Type::Text, Expr::Boolean(truth)) => Expr::Text(truth.to_string()),
        (Type::Text, Expr::Number(number)) if is_equality => Expr::Text(number.to_string()),
        (Type::Date, Expr::Number(year)) => iso_date(year.to_string())?,
        (Type::Date, Expr::Text(text)) => iso_date(text)?,
        (_, literal) => literal,
    })
}

/// A year, a month, a day or a time, which covers all that lies in it.
fn iso_date(text: String) -> Parsed<Expr> {
    let text = text.replacen(' ', "T", 1);
    let shape = text.replace(|it: char| it.is_ascii_digit(), "0");
    let is_iso =
        "0000-00-00T00:00:00".starts_with(&shape) && [4, 7, 10, 16, 19].contains(&shape.len());
    require(is_iso).map(|()| Expr::Text(text))
}

/// Text may hold anything, so only numbers, dates and truths are kept apart.
pub(super) fn comparable(left: &Expr, right: &Expr) -> bool {
    let kinds = [left.kind(), right.kind()];
    kinds[0] == kinds[1] || kinds.contains(&Type::Text) || kinds.contains(&Type::Unknown)
}

/// False for the keys of two different tables, which are equal only by chance.
pub(super) fn can_join(left: &Expr, right: &Expr) -> bool {
    match (left, right) {
        (_, Expr::Column(..)) if [left.kind(), right.kind()].contains(&Type::List) => false,
        (_, Expr::Query(query)) => can_join(left, &query.outputs()[0].expr),
        (Expr::Column(_, left), Expr::Column(_, right)) => match (&left.key_of, &right.key_of) {
            (Some(a), Some(b)) => a == b || left.name.eq_ignore_ascii_case(&right.name),
            _ => true,
        },
        _ => true,
    }
}
