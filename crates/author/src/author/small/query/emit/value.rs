//! Values. As in SQL, what is worked out from a null is null.

use super::super::tables::{Type, read};
use super::super::tree::{Aggregate, Expr, Function, Query};
use super::{Code, Emitter, MAX_EXPRESSION, Shape, bare, quoted};

impl Code {
    pub(super) fn certain(text: String) -> Self {
        Self { text, guards: Vec::new() }
    }

    fn nullable(text: String) -> Self {
        Self { guards: vec![format!("{text} != null")], text }
    }

    /// Code that is made of `parts`, and is null if one of them is.
    pub(super) fn of(parts: &[Code], text: String) -> Self {
        let guards: indexmap::IndexSet<_> = parts.iter().flat_map(|it| &it.guards).collect();
        Self { text, guards: guards.into_iter().cloned().collect() }
    }

    fn whole(self) -> String {
        match &self.guards[..] {
            [] => self.text,
            [only] if *only == format!("{} != null", self.text) => self.text,
            guards => format!("({} ? {} : null)", guards.join(" && "), bare(&self.text)),
        }
    }
}

impl Emitter<'_> {
    /// Code that can be run as it is.
    pub(super) fn value(&mut self, expr: &Expr) -> String {
        self.raw(expr).whole()
    }

    pub(super) fn number(&mut self, expr: &Expr) -> Code {
        match expr.kind() {
            Type::Number => self.raw(expr),
            _ => Code::nullable(format!("toNumber({})", bare(&self.value(expr)))),
        }
    }

    pub(super) fn text(&mut self, expr: &Expr) -> Code {
        let code = self.raw(expr);
        match expr.kind() {
            Type::Text | Type::Date => code,
            _ => Code { text: format!("String({})", bare(&code.text)), ..code },
        }
    }

    pub(super) fn raw(&mut self, expr: &Expr) -> Code {
        if self.is_too_long {
            return Code::default();
        }
        if let Some((_, code)) = self.known.iter().find(|(known, _)| known == expr) {
            return Code::nullable(code.clone());
        }
        if let Some(code) = self.of_group(expr) {
            return code;
        }
        let code = match expr {
            Expr::Null => Code::nullable("null".into()),
            Expr::Number(number) if *number < 0.0 => Code::certain(format!("({number})")),
            Expr::Number(number) => Code::certain(number.to_string()),
            Expr::Text(text) => Code::certain(quoted(text)),
            Expr::Boolean(truth) => Code::certain(truth.to_string()),
            Expr::Column(row, column) => {
                let row =
                    self.rows.iter().rfind(|(name, _)| name == row).map_or(row, |(_, code)| code);
                let text = format!("{row}{}", read(&column.path));
                if column.is_nullable { Code::nullable(text) } else { Code::certain(text) }
            }
            Expr::Aggregate { function, is_distinct, argument } => {
                self.aggregate(*function, *is_distinct, argument.as_deref())
            }
            Expr::Query(query) => {
                Code::nullable(self.constant_of(query, "value", |it| it.first_cell(query)))
            }
            Expr::Exists(_) | Expr::InQuery(..) => self.truth(expr),
            Expr::Call(function, arguments) => match self.call(function, arguments) {
                Some(code) => code,
                None => self.truth(expr),
            },
        };
        self.is_too_long |=
            code.guards.iter().chain([&code.text]).map(String::len).sum::<usize>() > MAX_EXPRESSION;
        if self.is_too_long { Code::default() } else { code }
    }

    /// A condition as a value, which is null if it is neither true nor false.
    fn truth(&mut self, condition: &Expr) -> Code {
        let holds = self.test(condition, true);
        if !condition
            .parts()
            .iter()
            .any(|it| matches!(it, Expr::Column(_, column) if column.is_nullable))
        {
            return Code::certain(holds);
        }
        Code::nullable(format!("({holds} || ({} ? false : null))", self.test(condition, false)))
    }

    /// A key of the group, or a column that must have one value in it. SQLite would take any.
    fn of_group(&mut self, expr: &Expr) -> Option<Code> {
        let group = self.group.as_ref()?;
        if group.keys.as_ref()?.contains(expr) {
            let group = self.group.take();
            let code = self.raw(expr);
            self.group = group;
            return Some(code);
        }
        let is_own = matches!(expr, Expr::Column(row, _) if group.names.contains(row));
        is_own.then(|| Code::nullable(format!("only({})", self.each_in_group(|it| it.value(expr)))))
    }

    /// The array of what `value` gives for each row of the group.
    fn each_in_group(&mut self, value: impl FnOnce(&mut Self) -> String) -> String {
        let Some(group) = self.group.take() else { return String::new() };
        let depth = self.rows.len();
        self.rows.extend(group.names.iter().map(|it| (it.clone(), it.clone())));
        let values = format!("{}.map(({}) => {})", group.rows, group.parameter, bare(&value(self)));
        self.rows.truncate(depth);
        self.group = Some(group);
        values
    }

    /// SQLite would take the first of several rows, and so give a wrong answer in silence.
    fn first_cell(&mut self, query: &Query) -> String {
        match query.has_one_row() {
            true => self.one(query, Shape::Cell),
            false => format!("only({})", self.all(query, Shape::Cell)),
        }
    }

    fn aggregate(
        &mut self,
        function: Aggregate,
        is_distinct: bool,
        argument: Option<&Expr>,
    ) -> Code {
        let Some(argument) = argument else {
            let rows = self.group.as_ref().map(|it| &*it.rows).unwrap_or_default();
            return Code::certain(format!("{rows}.length"));
        };
        let mut values = self.each_in_group(|emitter| match function {
            Aggregate::Sum | Aggregate::Mean | Aggregate::Median => {
                emitter.number(argument).whole()
            }
            _ => emitter.value(argument),
        });
        if is_distinct {
            values = format!("distinct({values})");
        }
        match function {
            Aggregate::Count => Code::certain(format!("present({values}).length")),
            Aggregate::Sum => Code::certain(format!("sum({values})")),
            Aggregate::Mean => Code::nullable(format!("mean({values})")),
            Aggregate::Median => Code::nullable(format!("median({values})")),
            Aggregate::Min => Code::nullable(format!("least({values})")),
            Aggregate::Max => Code::nullable(format!("greatest({values})")),
        }
    }

    /// None for a condition.
    fn call(&mut self, function: &Function, arguments: &[Expr]) -> Option<Code> {
        use Function::*;
        let parts: Vec<Code> = match function {
            And | Or | Not | IsNull | Equals | Compare(_) | Like(_) => return None,
            Case | Coalesce | NullIf => {
                return Some(Code::nullable(self.choice(function, arguments)));
            }
            Arithmetic(_) | Abs | Round | ToNumber | ToInteger => {
                arguments.iter().map(|it| self.number(it)).collect()
            }
            Length if arguments[0].kind() == Type::List => vec![self.raw(&arguments[0])],
            Days | FormatDate(_) | MoveDate(..) if arguments[0] == Expr::Text("now".into()) => {
                vec![Code::certain("new Date().toISOString()".into())]
            }
            Substring => {
                let text = self.text(&arguments[0]);
                [text].into_iter().chain(arguments[1..].iter().map(|it| self.number(it))).collect()
            }
            _ => arguments.iter().map(|it| self.text(it)).collect(),
        };
        let texts: Vec<&str> = parts.iter().map(|it| &*it.text).collect();
        let text = match (function, &texts[..]) {
            (Arithmetic(sign), [a, b]) => format!("({a} {sign} {b})"),
            (Concatenate, [a, b]) => format!("({a} + {b})"),
            (Abs, [it]) => format!("Math.abs({})", bare(it)),
            (Round, _) => format!("round({})", texts.join(", ")),
            (ToInteger, [it]) => format!("Math.trunc({})", bare(it)),
            (Length, [it]) => format!("[...{it}].length"),
            (Lower, [it]) => format!("{it}.toLowerCase()"),
            (Upper, [it]) => format!("{it}.toUpperCase()"),
            (Trim, [it]) => format!("{it}.trim()"),
            (Substring, _) => format!("substring({})", texts.join(", ")),
            (Replace, [it, old, new]) => format!("{it}.split({old}).join({new})"),
            (Days, [it]) => format!("(dateOf({it}).getTime() / 86400000)"),
            (MoveDate(Some(count), "day"), [it]) => format!("moved({it}, 0, {count})"),
            (MoveDate(Some(count), "month"), [it]) => format!("moved({it}, {count}, 0)"),
            (MoveDate(Some(count), _), [it]) => {
                format!("moved({it}, {}, 0)", i64::from(*count) * 12)
            }
            (MoveDate(None, "year"), [it]) => {
                format!("(dateOf({it}).toISOString().slice(0, 4) + \"-01-01\")")
            }
            (MoveDate(None, _), [it]) => {
                format!("(dateOf({it}).toISOString().slice(0, 7) + \"-01\")")
            }
            (FormatDate(format), [it]) => formatted(format, it, arguments[0].kind()),
            _ => texts[0].into(),
        };
        let mut code = Code::of(&parts, text);
        if matches!(function, Arithmetic("/" | "%"))
            && !matches!(arguments[1], Expr::Number(it) if it != 0.0)
        {
            code.guards.push(format!("{} !== 0", texts[1]));
        }
        Some(code)
    }

    fn choice(&mut self, function: &Function, arguments: &[Expr]) -> String {
        let parts: Vec<String> = match (function, arguments) {
            (Function::Coalesce, _) => {
                return format!(
                    "({})",
                    arguments.iter().map(|it| self.value(it)).collect::<Vec<_>>().join(" ?? ")
                );
            }
            (Function::NullIf, [value, other]) => {
                let is_equal =
                    self.test(&Function::Equals.of([value.clone(), other.clone()]), true);
                vec![format!("{is_equal} ? null"), self.value(value)]
            }
            _ => (arguments.chunks(2))
                .map(|pair| match pair {
                    [test, result] => format!("{} ? {}", self.test(test, true), self.value(result)),
                    _ => self.value(&pair[0]),
                })
                .collect(),
        };
        format!("({})", parts.join(" : "))
    }
}

fn formatted(format: &str, date: &str, kind: Type) -> String {
    let iso = format!("dateOf({date}).toISOString()");
    let day = if kind == Type::Date { date } else { &iso };
    if format.starts_with("%Y") && "%Y-%m-%d".starts_with(format) {
        return format!("{day}.slice(0, {})", format.len() + 2);
    }
    let mut pieces = format.split('%');
    let mut parts = vec![quoted(pieces.next().unwrap_or_default())];
    for piece in pieces {
        let (letter, rest) = piece.split_at(1);
        parts.push(match letter {
            "Y" => format!("{day}.slice(0, 4)"),
            "m" => format!("{day}.slice(5, 7)"),
            "d" => format!("{day}.slice(8, 10)"),
            "H" => format!("{iso}.slice(11, 13)"),
            "M" => format!("{iso}.slice(14, 16)"),
            _ => format!("String(dateOf({date}).getUTCDay())"),
        });
        parts.push(quoted(rest));
    }
    parts.retain(|it| it != "\"\"");
    if parts.is_empty() { "\"\"".into() } else { format!("({})", parts.join(" + ")) }
}
