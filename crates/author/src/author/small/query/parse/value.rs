//! Values: literals, arithmetic and calls.

use super::super::tables::Type;
use super::super::tree::{Aggregate, Expr, Function};
use super::Parser;
use super::cursor::{Parsed, Stop, require};

const AGGREGATES: [(&str, Aggregate); 6] = [
    ("COUNT(", Aggregate::Count),
    ("SUM(", Aggregate::Sum),
    ("AVG(", Aggregate::Mean),
    ("MEDIAN(", Aggregate::Median),
    ("MIN(", Aggregate::Min),
    ("MAX(", Aggregate::Max),
];

/// Each with the fewest and the most arguments that it takes.
const FUNCTIONS: [(&str, (Function, usize, usize)); 14] = [
    ("ABS(", (Function::Abs, 1, 1)),
    ("ROUND(", (Function::Round, 1, 2)),
    ("LENGTH(", (Function::Length, 1, 1)),
    ("LOWER(", (Function::Lower, 1, 1)),
    ("UPPER(", (Function::Upper, 1, 1)),
    ("TRIM(", (Function::Trim, 1, 1)),
    ("SUBSTR(", (Function::Substring, 2, 3)),
    ("SUBSTRING(", (Function::Substring, 2, 3)),
    ("REPLACE(", (Function::Replace, 3, 3)),
    ("COALESCE(", (Function::Coalesce, 2, 5)),
    ("IFNULL(", (Function::Coalesce, 2, 2)),
    ("NULLIF(", (Function::NullIf, 2, 2)),
    ("julianday(", (Function::Days, 1, 1)),
    ("JULIANDAY(", (Function::Days, 1, 1)),
];

const DATE_PARTS: [(&str, &str); 5] = [
    ("YEAR(", "%Y"),
    ("MONTH(", "%m"),
    ("DAY(", "%d"),
    ("DATE(", "%Y-%m-%d"),
    ("date(", "%Y-%m-%d"),
];

const CASTS: [(&str, Function); 6] = [
    ("REAL", Function::ToNumber),
    ("FLOAT", Function::ToNumber),
    ("NUMERIC", Function::ToNumber),
    ("INTEGER", Function::ToInteger),
    ("INT", Function::ToInteger),
    ("TEXT", Function::ToText),
];

impl Parser<'_> {
    pub(super) fn sum(&mut self) -> Parsed<Expr> {
        self.operations(&["+", "-", "||"], Self::product)
    }

    fn product(&mut self) -> Parsed<Expr> {
        self.operations(&["*", "/", "%"], Self::value)
    }

    fn operations(
        &mut self,
        signs: &[&'static str],
        operand: fn(&mut Self) -> Parsed<Expr>,
    ) -> Parsed<Expr> {
        let signs: Vec<_> = signs.iter().map(|it| (*it, *it)).collect();
        let depth = self.depth;
        let mut result = operand(self)?;
        while let Some(sign) = self.cursor.choice(&signs)? {
            self.depth += 1;
            let right = self.deeper(operand)?;
            result = match (sign, result.kind(), right.kind()) {
                ("||", ..) => Function::Concatenate.of([result, right]),
                ("-", Type::Date, Type::Date) => {
                    Function::Arithmetic(sign).of([result, right].map(|it| Function::Days.of([it])))
                }
                (_, Type::Date, _) | (_, _, Type::Date) => return Err(Stop::Wrong),
                _ => Function::Arithmetic(sign).of([result, right]),
            };
        }
        self.depth = depth;
        Ok(result)
    }

    fn value(&mut self) -> Parsed<Expr> {
        let words =
            [("NULL", Expr::Null), ("TRUE", Expr::Boolean(true)), ("FALSE", Expr::Boolean(false))];
        if let Some(number) = self.cursor.number()? {
            Ok(Expr::Number(number))
        } else if self.cursor.take("-")? {
            self.cursor.number()?.map(|it| Expr::Number(-it)).ok_or(Stop::Wrong)
        } else if let Some(text) = self.cursor.text()? {
            Ok(Expr::Text(text))
        } else if let Some(word) = self.cursor.choice(&words)? {
            Ok(word)
        } else if self.cursor.take("CASE")? {
            self.case()
        } else {
            let was_in_brackets = std::mem::replace(&mut self.scope().is_in_brackets, true);
            let inner = self.in_brackets()?;
            self.scope().is_in_brackets = was_in_brackets;
            match inner {
                Some(inner) => self.cursor.expect(")").map(|()| inner),
                None => self.column(),
            }
        }
    }

    /// A call or a bracket, up to where it closes.
    fn in_brackets(&mut self) -> Parsed<Option<Expr>> {
        let inner = if self.cursor.take("(")? {
            match self.cursor.sees("SELECT")? {
                true => Expr::Query(self.query(Some(1))?),
                false => self.expression()?,
            }
        } else if self.scope().allows_aggregates
            && let Some(function) = self.cursor.choice(&AGGREGATES)?
        {
            self.aggregate(function)?
        } else if let Some((function, fewest, most)) = self.cursor.choice(&FUNCTIONS)? {
            let arguments = self.several(Self::expression)?;
            require((fewest..=most).contains(&arguments.len()))?;
            Expr::Call(function, arguments)
        } else if let Some(format) = self.cursor.choice(&DATE_PARTS)? {
            let part = self.date_as(format.into())?;
            if format.len() == 2 { Function::ToNumber.of([part]) } else { part }
        } else if self.cursor.take("strftime(")? || self.cursor.take("STRFTIME(")? {
            let format = self.cursor.text()?.ok_or(Stop::Wrong)?;
            require(
                format.split('%').skip(1).all(|it| it.starts_with(['Y', 'm', 'd', 'H', 'M', 'w'])),
            )?;
            self.cursor.expect(",")?;
            self.date_as(format)?
        } else if self.cursor.take("CAST(")? {
            let value = self.expression()?;
            self.cursor.expect("AS")?;
            self.cursor.choice(&CASTS)?.ok_or(Stop::Wrong)?.of([value])
        } else {
            return Ok(None);
        };
        Ok(Some(inner))
    }

    fn date_as(&mut self, format: String) -> Parsed<Expr> {
        let mut date = self.expression()?;
        require(!matches!(date.kind(), Type::Number | Type::Boolean))?;
        require(
            !matches!(&date, Expr::Text(text) if text != "now" && !text.starts_with(char::is_numeric)),
        )?;
        let depth = self.depth;
        while self.cursor.take(",")? {
            self.depth += 1;
            let text = self.deeper(|it| it.cursor.text())?;
            date = text.as_deref().and_then(date_move).ok_or(Stop::Wrong)?.of([date]);
        }
        self.depth = depth;
        Ok(Function::FormatDate(format).of([date]))
    }

    fn aggregate(&mut self, function: Aggregate) -> Parsed<Expr> {
        if function == Aggregate::Count && self.cursor.take("*")? {
            return Ok(Expr::Aggregate { function, is_distinct: false, argument: None });
        }
        let is_distinct = self.cursor.take("DISTINCT")?;
        self.scope().allows_aggregates = false;
        let argument = self.expression()?;
        self.scope().allows_aggregates = true;
        let adds = matches!(function, Aggregate::Sum | Aggregate::Mean | Aggregate::Median);
        require(!adds || argument.kind() != Type::Date)?;
        Ok(Expr::Aggregate { function, is_distinct, argument: Some(argument.into()) })
    }

    fn case(&mut self) -> Parsed<Expr> {
        let mut parts = Vec::new();
        while self.cursor.take("WHEN")? {
            parts.push(self.condition()?);
            self.cursor.expect("THEN")?;
            parts.push(self.expression()?);
        }
        require(!parts.is_empty())?;
        parts.push(if self.cursor.take("ELSE")? { self.expression()? } else { Expr::Null });
        self.cursor.expect("END").map(|()| Expr::Call(Function::Case, parts))
    }
}

/// A modifier of SQLite's, such as `-30 days` or `start of month`.
fn date_move(text: &str) -> Option<Function> {
    let (amount, unit) = text.rsplit_once(' ')?;
    let unit = ["day", "month", "year"].into_iter().find(|it| unit.trim_end_matches('s') == *it)?;
    match amount {
        "start of" => (unit != "day").then_some(Function::MoveDate(None, unit)),
        _ => Some(Function::MoveDate(Some(amount.parse().ok()?), unit)),
    }
}
