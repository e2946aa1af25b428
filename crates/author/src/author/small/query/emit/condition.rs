//! Conditions. As in SQL, a test of a null is neither true nor false.

use super::super::tables::Type;
use super::super::tree::{Expr, Function};
use super::{Code, Emitter, Shape, bare, quoted};

impl Emitter<'_> {
    /// Code that tells whether a condition is certainly `wanted`.
    pub(super) fn test(&mut self, expr: &Expr, wanted: bool) -> String {
        let code = match expr {
            Expr::Call(Function::Not, parts) => return self.test(&parts[0], !wanted),
            Expr::Call(function @ (Function::And | Function::Or), parts) => {
                let sign = if (*function == Function::And) == wanted { " && " } else { " || " };
                let parts: Vec<_> = parts.iter().map(|it| self.test(it, wanted)).collect();
                return format!("({})", parts.join(sign));
            }
            Expr::Call(Function::IsNull, parts) => return self.is_missing(&parts[0], wanted),
            Expr::Call(Function::Equals, parts) => match &parts[..] {
                [value, Expr::Text(text)] if text.is_empty() => {
                    return self.is_missing(value, wanted);
                }
                [value, Expr::Text(text)] | [Expr::Text(text), value] => self.has_text(value, text),
                _ => self.comparison(&parts[0], "===", &parts[1]),
            },
            Expr::Call(Function::Compare(sign), parts) => {
                self.comparison(&parts[0], sign, &parts[1])
            }
            Expr::Call(Function::Like(pattern), parts) if parts[0].kind() == Type::List => {
                let list = self.raw(&parts[0]);
                Code {
                    text: format!(
                        "{}.some((item) => {})",
                        list.text,
                        like("String(item)", pattern)
                    ),
                    ..list
                }
            }
            Expr::Call(Function::Like(pattern), parts) => {
                let value = self.text(&parts[0]);
                Code { text: like(&value.text, pattern), ..value }
            }
            Expr::InQuery(value, query) => {
                let value = self.raw(value);
                let set = self.constant_of(query, "listed", |it| {
                    format!("among({})", it.all(query, Shape::Cell))
                });
                Code { text: format!("{set}.has(keyOf({}))", bare(&value.text)), ..value }
            }
            Expr::Exists(query) => {
                let rows = self.constant_of(query, "found", |it| it.all(query, Shape::Array));
                Code::certain(format!("({rows}.length > 0)"))
            }
            _ => self.raw(expr),
        };
        let mut tests = code.guards;
        tests.push(if wanted { code.text } else { format!("!{}", code.text) });
        if let [only] = &tests[..] { only.clone() } else { format!("({})", tests.join(" && ")) }
    }

    /// People call an empty text missing too, and a model cannot see which the data has.
    fn is_missing(&mut self, expr: &Expr, wanted: bool) -> String {
        let value = self.value(expr);
        match (expr.kind(), wanted) {
            (Type::Text, true) => format!("!{value}"),
            (Type::Text, false) => format!("Boolean({})", bare(&value)),
            (Type::List, true) => format!("!{value}?.length"),
            (Type::List, false) => format!("Boolean({value}?.length)"),
            (_, true) => format!("({value} == null)"),
            (_, false) => format!("({value} != null)"),
        }
    }

    /// A model cannot know how the data spells a text, so the host decides.
    fn has_text(&mut self, expr: &Expr, text: &str) -> Code {
        if expr.kind() == Type::Date || matches!(expr, Expr::Call(Function::FormatDate(_), _)) {
            return self.comparison(expr, "===", &Expr::Text(text.into()));
        }
        let value = self.raw(expr);
        Code { text: format!("means({}, {})", bare(&value.text), quoted(text)), ..value }
    }

    fn comparison(&mut self, left: &Expr, sign: &str, right: &Expr) -> Code {
        let kinds = [left.kind(), right.kind()];
        let is_date_part =
            matches!(left, Expr::Call(Function::FormatDate(format), _) if format.len() == 2);
        let parts = match right {
            Expr::Text(text) if is_date_part && let Ok(number) = text.parse::<u32>() => {
                [self.number(left), self.raw(&Expr::Number(number.into()))]
            }
            // A day covers all its times, and a year all its days.
            Expr::Text(text) if kinds[0] == Type::Date => {
                let date = self.raw(left);
                let time =
                    if text.len() > 10 { r#".replace(" ", "T").concat("T00:00:00")"# } else { "" };
                let start = format!("{}{time}.slice(0, {})", date.text, text.len());
                [Code { text: start, ..date }, self.raw(right)]
            }
            _ if kinds[0] != kinds[1] && sign == "===" => [self.text(left), self.text(right)],
            _ if kinds.contains(&Type::Number) => [self.number(left), self.number(right)],
            _ if sign != "===" && kinds != [Type::Date; 2] => {
                let parts = [self.raw(left), self.raw(right)];
                let text = format!("(order({}, {}) {sign} 0)", parts[0].text, parts[1].text);
                let mut code = Code::of(&parts, text);
                code.guards.push(format!("rank({}) !== null", parts[0].text));
                return code;
            }
            _ => [self.raw(left), self.raw(right)],
        };
        Code::of(&parts, format!("({} {sign} {})", parts[0].text, parts[1].text))
    }
}

/// Only `%` is a wildcard: an underscore in a request is far more often meant as one.
fn like(value: &str, pattern: &str) -> String {
    let pattern = pattern.to_lowercase();
    let parts: Vec<&str> = pattern.split('%').collect();
    let (method, text) = match parts[..] {
        ["", text, ""] => ("includes", text),
        [text, ""] => ("startsWith", text),
        ["", text] => ("endsWith", text),
        _ => {
            let parts: Vec<_> = parts.into_iter().map(regex::escape).collect();
            let source = quoted(&format!("^{}$", parts.join(".*")));
            return format!("new RegExp({source}, \"is\").test({value})");
        }
    };
    format!("{value}.toLowerCase().{method}({})", quoted(text))
}
