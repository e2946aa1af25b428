//! The objects that a script uses to look things up, where a key can be a guess as well as a test can.

use rustc_hash::{FxHashMap, FxHashSet};
use swc_core::common::EqIgnoreSpan;
use swc_core::ecma::ast::*;
use swc_core::ecma::atoms::Atom;
use swc_core::ecma::visit::{Visit, VisitWith};

/// Keys under which a script stores something. Any more are not told from those that it only reads.
const MAX_STORED: usize = 200;

#[derive(Default)]
pub(super) struct Lookups {
    /// Those whose keys the script spells out, as in `{ low: 1, high: 3 }`.
    pub tables: FxHashMap<Id, Vec<Atom>>,
    /// Those whose keys come from data, as in `counts[row.status]++`.
    pub groupings: FxHashSet<Id>,
    stored: Vec<Expr>,
    stored_names: FxHashSet<Atom>,
}

fn is_empty_object(expression: &Expr) -> bool {
    expression.unwrap_parens().as_object().is_some_and(|it| it.props.is_empty())
}

fn is_a_grouping(value: &Expr) -> bool {
    let Some(call) = value.as_call() else { return is_empty_object(value) };
    let method = call.callee.as_expr().and_then(|it| it.as_member()?.prop.as_ident());
    match method.map(|it| &*it.sym) {
        Some("groupBy" | "fromEntries" | "create") => true,
        Some("reduce") => call.args.get(1).is_some_and(|start| is_empty_object(&start.expr)),
        _ => false,
    }
}

fn keys_of(value: &Expr) -> Option<Vec<Atom>> {
    let key = |property: &PropOrSpread| match &property.as_prop()?.as_key_value()?.key {
        PropName::Ident(name) => Some(name.sym.clone()),
        PropName::Str(text) => Some(text.value.as_str()?.into()),
        _ => None,
    };
    let keys: Vec<Atom> = value.as_object()?.props.iter().map(key).collect::<Option<_>>()?;
    (2..=32).contains(&keys.len()).then_some(keys)
}

impl Lookups {
    pub fn of(program: &Program) -> Self {
        let mut lookups = Self::default();
        program.visit_with(&mut lookups);
        lookups
    }

    /// Whether the script also stores under this key. Looking it up first is then no guess.
    pub fn is_stored(&self, key: &Expr) -> bool {
        self.stored.len() >= MAX_STORED || self.stored.iter().any(|it| it.eq_ignore_span(key))
    }

    pub fn is_stored_name(&self, name: &Atom) -> bool {
        self.stored_names.contains(name)
    }

    fn store(&mut self, key: &Expr) {
        if self.stored.len() < MAX_STORED {
            self.stored.push(key.clone());
        }
    }

    fn store_in(&mut self, member: Option<&MemberExpr>) {
        match member.map(|it| &it.prop) {
            Some(MemberProp::Computed(key)) => self.store(&key.expr),
            Some(MemberProp::Ident(name)) => _ = self.stored_names.insert(name.sym.clone()),
            _ => {}
        }
    }
}

impl Visit for Lookups {
    fn visit_var_declarator(&mut self, node: &VarDeclarator) {
        if let Some((name, value)) = node.name.as_ident().zip(node.init.as_deref()) {
            let value = value.unwrap_parens();
            self.tables.extend(keys_of(value).map(|keys| (name.to_id(), keys)));
            self.groupings.extend(is_a_grouping(value).then(|| name.to_id()));
        }
        node.visit_children_with(self);
    }

    fn visit_assign_expr(&mut self, node: &AssignExpr) {
        self.store_in(node.left.as_simple().and_then(|it| it.as_member()));
        node.visit_children_with(self);
    }

    fn visit_update_expr(&mut self, node: &UpdateExpr) {
        self.store_in(node.arg.as_member());
        node.visit_children_with(self);
    }

    fn visit_call_expr(&mut self, node: &CallExpr) {
        let member = node.callee.as_expr().and_then(|it| it.as_member());
        let name = member.and_then(|it| it.prop.as_ident());
        if let Some((name, key)) = name.zip(node.args.first())
            && matches!(&*name.sym, "set" | "add")
        {
            self.store(&key.expr);
        }
        // `counts.hasOwnProperty(key)` looks up no term.
        self.stored_names.extend(name.map(|it| it.sym.clone()));
        node.visit_children_with(self);
    }
}
