//! Sends a script's text tests through the watch. `meaning.js` has the functions that take their place.
//!
//! Only a test of which one side can be a text of the script is changed, so a join runs as fast as ever.

mod lookups;
mod own_texts;
mod vocabulary;

use swc_core::common::{DUMMY_SP, Span};
use swc_core::ecma::ast::*;
use swc_core::ecma::atoms::Atom;
use swc_core::ecma::visit::{VisitMut, VisitMutWith};

use crate::meaning::Vocabulary;
use lookups::Lookups;
use own_texts::OwnTexts;
pub use vocabulary::names_in;

/// The name under which a script's JavaScript has those functions.
pub(super) const WATCH: &str = "__standinWatch";

/// The methods that test a text. Each has a function of its name, which takes the receiver first.
const TESTS: [&str; 10] = [
    "includes",
    "indexOf",
    "startsWith",
    "endsWith",
    "has",
    "get",
    "test",
    "exec",
    "match",
    "search",
];

/// Methods that never give null, so a `?.` before them means the same when it ends at them.
const TIDYINGS: [&str; 11] = [
    "toLowerCase",
    "toUpperCase",
    "trim",
    "normalize",
    "replace",
    "replaceAll",
    "toString",
    "split",
    "map",
    "slice",
    "join",
];

/// Changes the program, and gives what the watch must know of it. None if there is nothing to watch.
pub(super) fn instrument(program: &mut Program) -> Option<Vocabulary> {
    let vocabulary = vocabulary::of(program);
    let mut rewriter = Rewriter {
        own: OwnTexts::of(program),
        lookups: Lookups::of(program),
        vocabulary,
        has_a_test: false,
        is_inside_a_chain: false,
    };
    program.visit_mut_with(&mut rewriter);
    let Rewriter { vocabulary, has_a_test, .. } = rewriter;
    (has_a_test || vocabulary.uses_means || vocabulary.words.contains("where"))
        .then_some(vocabulary)
}

struct Rewriter {
    own: OwnTexts,
    lookups: Lookups,
    vocabulary: Vocabulary,
    has_a_test: bool,
    /// Whether the expression in hand is a link of `a?.b.c` that later links depend on.
    is_inside_a_chain: bool,
}

fn as_member(callee: &Expr) -> Option<(&MemberExpr, bool)> {
    match callee {
        Expr::Member(member) => Some((member, false)),
        Expr::OptChain(chain) => Some((chain.base.as_member()?, chain.optional)),
        _ => None,
    }
}

fn field_name(expression: &Expr) -> Option<String> {
    match &as_member(expression.unwrap_parens())?.0.prop {
        MemberProp::Ident(name) if !matches!(&*name.sym, "length" | "size") => {
            Some(name.sym.to_string())
        }
        MemberProp::Computed(key) => as_text(&key.expr).map(str::to_owned),
        _ => None,
    }
}

fn is_tidied(receiver: &Expr) -> bool {
    let call = receiver.as_opt_chain().and_then(|chain| chain.base.as_call());
    let method = call.and_then(|call| as_member(&call.callee)?.0.prop.as_ident());
    method.is_some_and(|name| TIDYINGS.contains(&&*name.sym))
}

fn as_text(expression: &Expr) -> Option<&str> {
    expression.as_lit()?.as_str()?.value.as_str()
}

/// The texts of `["a", "b"]`.
fn as_texts(expression: &Expr) -> Option<Vec<&str>> {
    let items = expression.as_array()?.elems.iter();
    items.map(|item| as_text(&item.as_ref().filter(|it| it.spread.is_none())?.expr)).collect()
}

/// What equal literals share, if this is `["a", "b"].includes` or `/a/.test`.
fn key_of_literal(receiver: &Expr, method: &str) -> Option<String> {
    match (receiver.unwrap_parens(), method) {
        (Expr::Lit(Lit::Regex(it)), "test") => Some(format!("/{}/{}", it.exp, it.flags)),
        (list, "includes") => Some(serde_json::Value::from(as_texts(list)?).to_string()),
        _ => None,
    }
}

/// Whether it is plainly no text of the data.
fn is_never_data(expression: &Expr) -> bool {
    match expression.unwrap_parens() {
        Expr::Ident(name) => name.sym == "undefined",
        Expr::Lit(_) | Expr::Unary(_) => true,
        _ => false,
    }
}

impl Rewriter {
    fn call(&mut self, name: &str, span: Span, arguments: Vec<Expr>) -> Expr {
        self.has_a_test = true;
        let obj = Ident::new_no_ctxt(WATCH.into(), span).into();
        let callee = Expr::from(MemberExpr {
            span,
            obj,
            prop: IdentName::new(Atom::from(name), span).into(),
        });
        let args = arguments.into_iter().map(Into::into).collect();
        CallExpr { span, callee: Callee::Expr(callee.into()), args, ..CallExpr::default() }.into()
    }

    /// A list of texts, which is made once however often the script comes to it.
    fn list<'t>(&mut self, texts: impl IntoIterator<Item = &'t str>) -> Expr {
        let json = serde_json::Value::from_iter(texts).to_string();
        self.call("list", DUMMY_SP, vec![json.into()])
    }

    /// The function for `left === right`, by which side can be the term.
    fn equality(&mut self, BinExpr { op, left, right, .. }: &BinExpr) -> Option<&'static str> {
        let is_strict = matches!(op, op!("===") | op!("!=="));
        if !is_strict && !matches!(op, op!("==") | op!("!=")) {
            return None;
        }
        if let Some((field, number)) = field_name(left).zip(right.as_lit().and_then(Lit::as_num))
            && number.value != 0.0
            && is_strict
        {
            self.vocabulary.numbers.push((field, number.value));
            return Some("equalsNumber");
        }
        let is_term = |own: &Expr, other: &Expr| self.own.can_be(own) && !is_never_data(other);
        match (is_strict, is_term(right, left), is_term(left, right)) {
            (_, false, false) => None,
            (false, ..) => Some("equalsLoosely"),
            (true, true, false) => Some("equals"),
            (true, ..) => Some("equalsEither"),
        }
    }

    /// The function and its arguments for `receiver.method(argument)`.
    fn method(&self, callee: &Expr, arguments: &[ExprOrSpread]) -> Option<(Atom, bool, [bool; 2])> {
        let (member, is_optional) = as_member(callee)?;
        let name = &member.prop.as_ident()?.sym;
        let [ExprOrSpread { spread: None, expr: argument }] = arguments else { return None };
        let is_a_guess = self.own.can_be(argument)
            && !(matches!(&**name, "get" | "has") && self.lookups.is_stored(argument));
        let own = [self.own.can_be(&member.obj), is_a_guess];
        let follows_an_option = callee.is_opt_chain() && !is_optional;
        let is_the_same = !follows_an_option || is_tidied(&member.obj);
        let is_api = member.obj.as_ident().is_some_and(|it| it.sym == "api");
        (TESTS.contains(&&**name) && own != [false; 2] && is_the_same && !is_api)
            .then(|| (name.clone(), callee.is_opt_chain(), own))
    }

    /// The function for the key of `object[key]`, and what it needs of the object.
    fn lookup(&mut self, member: &MemberExpr) -> Option<(&'static str, Expr)> {
        let object = member.obj.as_ident()?;
        let is_a_grouping = self.lookups.groupings.contains(&object.to_id());
        let term = match &member.prop {
            MemberProp::Ident(name) if is_a_grouping && !self.lookups.is_stored_name(&name.sym) => {
                Some(&name.sym)
            }
            MemberProp::Computed(ComputedPropName { expr: key, .. }) if is_a_grouping => {
                (self.own.can_be(key) && !self.lookups.is_stored(key)).then_some(None)?
            }
            MemberProp::Computed(key) if !key.expr.is_lit() => {
                let keys = self.lookups.tables.get(&object.to_id())?.clone();
                keys.iter().for_each(|key| vocabulary::add_text(&mut self.vocabulary, key));
                return Some(("choose", self.list(keys.iter().map(|key| &**key))));
            }
            _ => return None,
        };
        term.inspect(|term| vocabulary::add_text(&mut self.vocabulary, term));
        Some(("keyIn", object.clone().into()))
    }
}

/// `receiver?.call(arguments)`
fn optional_call(receiver: Expr, arguments: impl Iterator<Item = Expr>, span: Span) -> Expr {
    let link = |optional, base: OptChainBase| {
        Expr::from(OptChainExpr { span, optional, base: base.into() })
    };
    let member =
        MemberExpr { span, obj: receiver.into(), prop: IdentName::new("call".into(), span).into() };
    let callee = link(true, member.into()).into();
    let args = arguments.map(Into::into).collect();
    link(false, OptCall { span, callee, args, ..OptCall::default() }.into())
}

fn callee_and_arguments(node: &mut Expr) -> Option<(&mut Expr, &mut Vec<ExprOrSpread>, Span)> {
    match node {
        Expr::Call(CallExpr { callee: Callee::Expr(callee), args, span, .. }) => {
            Some((callee, args, *span))
        }
        Expr::OptChain(chain) if !chain.optional => {
            let call = chain.base.as_mut_call()?;
            Some((&mut call.callee, &mut call.args, call.span))
        }
        _ => None,
    }
}

impl VisitMut for Rewriter {
    fn visit_mut_expr(&mut self, node: &mut Expr) {
        let is_inside_a_chain = std::mem::take(&mut self.is_inside_a_chain) && node.is_opt_chain();
        // Decided first, since a call that has been changed no longer shows what it gives.
        let equality = node.as_bin().and_then(|binary| self.equality(binary));
        let method = callee_and_arguments(node).filter(|_| !is_inside_a_chain);
        let method = method.and_then(|(callee, arguments, _)| self.method(callee, arguments));
        // The first expression in a link is the link before it.
        self.is_inside_a_chain = node.as_opt_chain().is_some_and(|chain| !chain.optional);
        node.visit_mut_children_with(self);

        if let (Some(name), Expr::Bin(BinExpr { op, left, right, span })) = (equality, &mut *node) {
            let is_negated = matches!(op, op!("!==") | op!("!="));
            let span = *span;
            let call = self.call(name, span, vec![std::mem::take(left), std::mem::take(right)]);
            *node = if is_negated {
                UnaryExpr { span, op: op!("!"), arg: call.into() }.into()
            } else {
                call
            };
        } else if let Some((name, is_optional, own)) = method
            && let Some((callee, arguments, span)) = callee_and_arguments(node)
        {
            let receiver = match callee {
                Expr::OptChain(chain) => chain.base.as_mut_member(),
                other => other.as_mut_member(),
            };
            let (Some(member), Some(argument)) = (receiver, arguments.pop()) else { return };
            let receiver = std::mem::take(&mut *member.obj);
            if let Some(key) = key_of_literal(&receiver, &name).filter(|_| !own[1]) {
                *node =
                    self.call("passesLiteral", span, vec![key.into(), receiver, *argument.expr]);
                return;
            }
            let is_inert = argument.expr.is_lit() || argument.expr.is_ident();
            let given = [*argument.expr, own[0].into(), own[1].into()];
            *node = if is_optional && !is_inert {
                let around = self.call("around", span, vec![receiver]);
                optional_call(around, [name.into()].into_iter().chain(given), span)
            } else {
                let given = [receiver].into_iter().chain(given).chain([is_optional.into()]);
                let is_of_a_value = matches!(&*name, "includes" | "has") && !own[1];
                let name = if is_of_a_value { format!("{name}Value") } else { name.to_string() };
                self.call(&name, span, given.collect())
            };
        }
    }

    fn visit_mut_member_expr(&mut self, node: &mut MemberExpr) {
        // Decided first, as above.
        let lookup = self.lookup(node);
        node.visit_mut_children_with(self);
        let Some((name, other)) = lookup else { return };
        let key = match &mut node.prop {
            MemberProp::Computed(key) => std::mem::take(&mut *key.expr),
            MemberProp::Ident(key) => key.sym.clone().into(),
            MemberProp::PrivateName(_) => return,
        };
        let given = if name == "choose" { vec![key, other] } else { vec![other, key] };
        let expr = self.call(name, node.span, given).into();
        node.prop = MemberProp::Computed(ComputedPropName { span: node.span, expr });
    }

    fn visit_mut_switch_stmt(&mut self, node: &mut SwitchStmt) {
        node.visit_mut_children_with(self);
        let cases = node.cases.iter().filter_map(|case| case.test.as_deref());
        let texts: Vec<&str> = cases.filter_map(as_text).collect();
        if !texts.is_empty() && !is_never_data(&node.discriminant) {
            let terms = self.list(texts);
            let value = std::mem::take(&mut *node.discriminant);
            *node.discriminant = self.call("choose", node.span, vec![value, terms]);
        }
    }
}
