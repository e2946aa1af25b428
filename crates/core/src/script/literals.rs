//! Where a script's source has text, so that other text can be put there and stay text.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use swc_core::common::Span;
use swc_core::ecma::ast::{BinExpr, CallExpr, Callee, Expr, ExprOrSpread, Lit, NewExpr};
use swc_core::ecma::ast::{Regex, Str, TaggedTpl, TplElement};
use swc_core::ecma::visit::{Visit, VisitWith};

use super::Parsed;

/// A string, a stretch of a template between its `${…}`, or a regular expression.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Literal {
    pub span: Range<usize>,
    /// Whether it is read as a regular expression.
    pub is_pattern: bool,
    /// What ends it: a quote or a backtick. None where backslashes reach its reader as they are written.
    pub quote: Option<char>,
}

struct Finder<'c> {
    code: &'c str,
    api: &'c str,
    found: Vec<Literal>,
    is_pattern: bool,
    is_raw: bool,
}

/// In the order of the source.
pub fn literals(parsed: &Parsed, code: &str, api: &str) -> Vec<Literal> {
    let mut finder = Finder { code, api, found: Vec::new(), is_pattern: false, is_raw: false };
    parsed.module.visit_with(&mut finder);
    finder.found.sort_by_key(|it| it.span.start);
    finder.found.dedup_by_key(|it| it.span.start);
    finder.found
}

impl Finder<'_> {
    fn add(&mut self, span: Span, is_pattern: bool, quote: Option<char>) {
        let span = (span.lo.0 as usize).saturating_sub(1)..(span.hi.0 as usize).saturating_sub(1);
        if self.code.get(span.clone()).is_some_and(|text| !text.is_empty()) {
            self.found.push(Literal { span, is_pattern, quote });
        }
    }

    /// `api`, or a group of its methods.
    fn is_api(&self, owner: &Expr) -> bool {
        owner.as_member().map_or(owner, |group| &group.obj).is_ident_ref_to(self.api)
    }

    fn arguments(&mut self, callee: &Expr, arguments: &[ExprOrSpread]) {
        callee.visit_with(self);
        let takes_pattern = match callee {
            Expr::Member(member) => {
                ["match", "matchAll", "search"].iter().any(|it| member.prop.is_ident_with(it))
                    && !self.is_api(&member.obj)
            }
            other => other.is_ident_ref_to("RegExp"),
        };
        for (index, argument) in arguments.iter().enumerate() {
            self.is_pattern = takes_pattern && index == 0;
            argument.visit_with(self);
        }
        self.is_pattern = false;
    }
}

impl Visit for Finder<'_> {
    fn visit_expr(&mut self, expr: &Expr) {
        // What goes through a call first may be escaped there.
        let is_joined = matches!(
            expr,
            Expr::Lit(Lit::Str(_))
                | Expr::Tpl(_)
                | Expr::TaggedTpl(_)
                | Expr::Paren(_)
                | Expr::Bin(BinExpr { .. })
        );
        let outer = (self.is_pattern, self.is_raw);
        self.is_pattern &= is_joined;
        self.is_raw = false;
        expr.visit_children_with(self);
        (self.is_pattern, self.is_raw) = outer;
    }

    fn visit_call_expr(&mut self, call: &CallExpr) {
        match &call.callee {
            Callee::Expr(callee) => self.arguments(callee, &call.args),
            _ => call.visit_children_with(self),
        }
    }

    fn visit_new_expr(&mut self, new: &NewExpr) {
        self.arguments(&new.callee, new.args.as_deref().unwrap_or_default());
    }

    fn visit_tagged_tpl(&mut self, tagged: &TaggedTpl) {
        self.is_raw = tagged.tag.as_member().is_some_and(|it| it.prop.is_ident_with("raw"));
        tagged.visit_children_with(self);
    }

    fn visit_str(&mut self, text: &Str) {
        let quote = text.raw.as_ref().and_then(|raw| raw.chars().next());
        if quote.is_some() {
            self.add(text.span, self.is_pattern, quote);
        }
    }

    fn visit_tpl_element(&mut self, part: &TplElement) {
        self.add(part.span, self.is_pattern, (!self.is_raw).then_some('`'));
    }

    fn visit_regex(&mut self, regex: &Regex) {
        self.add(regex.span, true, None);
    }
}

impl Literal {
    /// `text` as it must be written inside this literal, to mean itself.
    pub fn escaped(&self, text: &str) -> String {
        let code_of = |letter: char| format!("\\u{:04x}", letter as u32);
        let breaks_line =
            |letter: char| letter.is_control() || matches!(letter, '\u{2028}' | '\u{2029}');
        let in_pattern = |letter: char| match letter {
            _ if breaks_line(letter) || letter == '`' => code_of(letter),
            _ if r"\^$.*+?()[]{}|/".contains(letter) => format!("\\{letter}"),
            _ => letter.into(),
        };
        let in_quotes = |letter: char| match letter {
            _ if breaks_line(letter) => code_of(letter),
            '$' | '{' if self.quote == Some('`') => format!("\\{letter}"),
            _ if letter == '\\' || Some(letter) == self.quote => format!("\\{letter}"),
            _ => letter.into(),
        };
        match (self.is_pattern, self.quote) {
            (true, None) => text.chars().map(in_pattern).collect(),
            (true, Some(_)) => {
                text.chars().map(in_pattern).collect::<String>().chars().map(in_quotes).collect()
            }
            (false, Some(_)) => text.chars().map(in_quotes).collect(),
            // `String.raw` knows no escapes.
            (false, None) => format!("${{{}}}", serde_json::Value::from(text)),
        }
    }
}
