//! What a test says of a variable in the code that it guards: which members of a union are left.

use swc_core::ecma::ast::*;
use swc_core::ecma::atoms::Atom;

use super::Checker;
use super::member::prop_name;
use super::types::{Literal, Type};
use super::writes::{as_member, bare};

/// Variables, each with the type that it has here. A later entry stands over an earlier one.
pub(super) type Narrowed = Vec<(Id, Type)>;

/// What a test asks of a variable.
enum Question {
    /// `it.field === value`, or `it.field` alone for a flag.
    Tag(Atom, Literal),
    /// `"field" in it`.
    Has(Atom),
    /// `typeof it === "name"`.
    Kind(Atom),
}

fn literal_of(expression: &Expr) -> Option<Literal> {
    match bare(expression).as_lit()? {
        Lit::Str(text) => Some(Literal::Text(text.value.to_atom_lossy().into_owned())),
        Lit::Bool(flag) => Some(Literal::Flag(flag.value)),
        _ => None,
    }
}

/// What `subject === value` asks.
fn question_of(subject: &Expr, value: Literal) -> Option<(&Ident, Question)> {
    if let (Expr::Unary(UnaryExpr { op: op!("typeof"), arg, .. }), Literal::Text(name)) =
        (bare(subject), &value)
    {
        return Some((arg.unwrap_parens().as_ident()?, Question::Kind(name.clone())));
    }
    let member = as_member(subject)?;
    Some((member.obj.unwrap_parens().as_ident()?, Question::Tag(prop_name(&member.prop)?, value)))
}

/// Whether what follows a statement is reached only if it was not.
pub(super) fn leaves(statement: &Stmt) -> bool {
    match statement {
        Stmt::Block(block) => block.stmts.last().is_some_and(leaves),
        other => {
            matches!(other, Stmt::Return(_) | Stmt::Throw(_) | Stmt::Continue(_) | Stmt::Break(_))
        }
    }
}

impl Checker<'_> {
    /// Reads some code that runs only if `test` came out as `holds`.
    pub fn assuming<T>(
        &mut self,
        test: &Expr,
        holds: bool,
        read: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let before = self.narrowed.len();
        self.assume(test, holds);
        let result = read(self);
        self.narrowed.truncate(before);
        result
    }

    /// The same until the end of the block.
    pub fn assume(&mut self, test: &Expr, holds: bool) {
        match bare(test) {
            _ if !self.step() => {}
            Expr::Unary(UnaryExpr { op: op!("!"), arg, .. }) => self.assume(arg, !holds),
            Expr::Bin(BinExpr { op, left, right, .. }) => match op {
                op!("&&") | op!("||") if holds == (*op == op!("&&")) => {
                    self.assume(left, holds);
                    self.assume(right, holds);
                }
                op!("===") | op!("!==") => {
                    self.assume_equal(left, right, holds == (*op == op!("===")))
                }
                op!("in") => {
                    if let (Some(Literal::Text(field)), Some(name)) =
                        (literal_of(left), right.unwrap_parens().as_ident())
                    {
                        self.narrow(name, &Question::Has(field), holds);
                    }
                }
                _ => {}
            },
            other => {
                if let Some((name, question)) = question_of(other, Literal::Flag(true)) {
                    self.narrow(name, &question, holds);
                }
            }
        }
    }

    pub fn assume_equal(&mut self, subject: &Expr, value: &Expr, holds: bool) {
        if let Some((name, question)) =
            literal_of(value).and_then(|value| question_of(subject, value))
        {
            self.narrow(name, &question, holds);
        }
    }

    fn narrow(&mut self, name: &Ident, question: &Question, holds: bool) {
        // One that is assigned to may have changed since the test.
        if self.learnt.variables.contains_key(&name.to_id()) {
            return;
        }
        let Some(whole) = self.narrowed_type(name).or_else(|| self.value_of(name)) else { return };
        let mut members = self.alternatives(&whole);
        let count = members.len();
        members.retain(|member| self.answer(member, question) != Some(!holds));
        if members.len() < count && members.iter().any(|member| !member.is_nullish()) {
            self.narrowed.push((name.to_id(), Type::of_members(members)));
        }
    }

    pub fn narrowed_type(&self, name: &Ident) -> Option<Type> {
        let id = name.to_id();
        self.narrowed.iter().rfind(|(own, _)| *own == id).map(|(_, narrowed)| narrowed.clone())
    }

    /// How a value of this type answers, if all its values answer alike.
    fn answer(&mut self, member: &Type, question: &Question) -> Option<bool> {
        match (question, member) {
            (Question::Kind(name), _) => {
                let own = match member.widened() {
                    Type::String => "string",
                    Type::Number => "number",
                    Type::Boolean => "boolean",
                    Type::Array(_) | Type::Tuple(_) => "object",
                    Type::Object(object)
                        if object.calls.is_empty() && !object.fields.is_empty() =>
                    {
                        "object"
                    }
                    _ => return None,
                };
                Some(name == own)
            }
            (Question::Has(field), Type::Object(object)) => match object.fields.get(field) {
                Some(found) => (!found.optional).then_some(true),
                None => self.field(member, field).is_none().then_some(false),
            },
            (Question::Tag(field, wanted), Type::Object(_)) => {
                let tag = self.field(member, field)?;
                let answer = |it: &Type| match it {
                    // A text that is not `true` may still count as true.
                    Type::Literal(own, _) if own.widened().same_kind(&wanted.widened()) => {
                        Some(own == wanted)
                    }
                    _ => None,
                };
                let answers: Vec<bool> =
                    self.alternatives(&tag).iter().map(answer).collect::<Option<_>>()?;
                answers.iter().all(|it| *it == answers[0]).then(|| answers[0])
            }
            _ => None,
        }
    }

    /// `Extract<subject, pattern>`, or `Exclude` if not `keeps`. A member that may or may not fit stays.
    pub fn select(&mut self, subject: &Type, pattern: &Type, keeps: bool) -> Type {
        let patterns = self.alternatives(pattern);
        let [Type::Object(pattern)] = patterns.as_slice() else { return subject.clone() };
        let tags: Option<Vec<Question>> = pattern
            .fields
            .iter()
            .map(|(name, field)| match &field.value {
                Type::Literal(value, _) => Some(Question::Tag(name.clone(), value.clone())),
                _ => None,
            })
            .collect();
        let Some(tags) = tags else { return subject.clone() };
        let mut members = self.alternatives(subject);
        members.retain(|member| {
            let answers: Vec<Option<bool>> =
                tags.iter().map(|tag| self.answer(member, tag)).collect();
            if keeps {
                !answers.contains(&Some(false))
            } else {
                answers.iter().any(|it| *it != Some(true))
            }
        });
        if members.is_empty() { subject.clone() } else { Type::of_members(members) }
    }
}
