//! The generated mock: a small world of records that is inferred from a spec.
//!
//! The [`Catalogue`] says which methods share records and what each does. A call's arguments become
//! conditions on a [`Collection`] of them, and a [`View`] gives them the shape of its method's result.

mod action;
mod arguments;
mod catalogue;
mod collection;
mod condition;
mod envelope;
mod filter;
mod fixtures;
mod layout;
mod order;
mod paging;
mod plant;
mod read;
mod record;
mod reply;
mod role;
mod target;
mod view;
mod write;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::FxHashMap;
use serde_json::Value;

pub(super) use layout::own_key;
pub(super) use paging::PageField;
pub(super) use view::View;

use super::Setup;
use super::pages::Pages;
use super::values::Values;
use crate::host::Backend;
use crate::source::Test;
use crate::source::{Arguments, Call, Output, Query};
use crate::spec::{Kind, Types};
use crate::{ApiError, CallContext, Method, Spec, lock};
pub(super) use catalogue::Catalogue;
use catalogue::Plan;
use collection::Collection;
use role::Role;

/// What is worked out of a spec at its first use, and kept for every test against it.
#[derive(Default)]
pub(crate) struct Inferred {
    catalogue: OnceLock<Catalogue>,
    /// By the text of their rules.
    pub(super) validators: Mutex<HashMap<String, Option<Arc<jsonschema::Validator>>>>,
}

impl Inferred {
    /// `spec` is the one that has this.
    pub(super) fn catalogue(&self, spec: &Spec) -> &Catalogue {
        self.catalogue.get_or_init(|| Catalogue::of(spec))
    }
}

impl std::fmt::Debug for Inferred {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Inferred").finish_non_exhaustive()
    }
}

/// One test's world.
pub(super) struct Generated {
    setup: Setup,
    state: Mutex<State>,
}

struct State {
    values: Values,
    /// By resource. Each is made at its first use.
    collections: FxHashMap<usize, Collection>,
    /// The script of the conversation that made the last call.
    script: usize,
}

/// One call that is being answered.
struct Answering<'c, 'v> {
    values: &'v Values,
    method: &'v Method,
    plan: &'v Plan,
    arguments: &'c Arguments,
    /// What the user or the model says that the method returns.
    given: Option<&'c Value>,
    collection: &'c mut Collection,
    pages: &'c Pages,
}

fn not_found(noun: &str) -> ApiError {
    let noun = if noun.is_empty() { "record" } else { noun };
    ApiError::new("not_found", format!("this {noun} has been deleted")).with_status(404)
}

impl Generated {
    pub fn new(spec: Spec, setup: Setup) -> Self {
        let values = Values::new(spec, setup.world, setup.seed, setup.hints.clone());
        let mut state = State { values, collections: FxHashMap::default(), script: 0 };
        state.take_in(&setup.given);
        Self { setup, state: Mutex::new(state) }
    }

    pub fn answer(&self, index: usize, arguments: &Arguments) -> Result<Output, ApiError> {
        let mut state = lock(&self.state);
        let State { values, collections, script } = &mut *state;
        if *script != self.setup.pages.script() {
            *script = self.setup.pages.script();
            collections.values_mut().for_each(Collection::forget_answers);
        }
        let spec = &values.spec;
        let method = spec.method(index);
        let plan = values.catalogue().plan(index);
        let given = self.setup.given.get(index);
        let collection = collections
            .entry(plan.resource)
            .or_insert_with(|| Collection::made_up(values, plan.resource));
        let mut call = Answering {
            values,
            method,
            plan,
            arguments,
            given,
            collection,
            pages: &self.setup.pages,
        };
        let own = View::of_method(values, index);
        let fullest = || View::of_resource(values, plan.resource);
        let is_list = plan.layout.as_ref().is_some_and(|layout| layout.is_list);
        let made_up = || values.whole(method.name(), &method.result);
        let value = match (plan.role, own, given) {
            (Role::Read, Some(view), None) if method.row().is_some() => {
                let mut query = Query::read(method, arguments)?;
                query.tests.extend(tests_of_own_arguments(values.spec.types(), method, arguments));
                return Ok(call.table(&view, &query).into());
            }
            (Role::Read, None, None) if method.row().is_some() => {
                return super::given::answer(method, &made_up(), arguments);
            }
            (Role::Read, Some(view), Some(given)) if is_list && method.row().is_none() => {
                call.given_list(&view, given)
            }
            (Role::Read | Role::Count, _, Some(given)) => {
                return super::given::answer(method, given, arguments);
            }
            (Role::Read, Some(view), None) if is_list => call.list(view)?,
            (Role::Read, Some(view), None) => call.one(view)?,
            (Role::Read, None, None) => made_up(),
            (Role::Count, ..) => fullest().map_or_else(made_up, |view| call.count(&view)),
            (_, own, _) => {
                let reply = fullest().map(|view| call.write(&view, own)).transpose()?;
                given.cloned().or(reply).unwrap_or_else(made_up)
            }
        };
        Ok(Output::Value(value))
    }
}

/// A table that is asked for one `memberId` gives rows that have it.
fn tests_of_own_arguments(
    types: &Types,
    method: &Method,
    arguments: &Arguments,
) -> Vec<(String, Test)> {
    let Some(Kind::Object(row)) = method.row().map(|row| &types.resolve(row).kind) else {
        return Vec::new();
    };
    let plain = |name: &str| name.replace('_', "").to_lowercase();
    let test = |(name, _): (&String, _)| {
        let column = row.fields.keys().find(|column| plain(column) == plain(name))?;
        let value =
            arguments.get(name).filter(|it| it.is_string() || it.is_number() || it.is_boolean())?;
        Some((column.clone(), Test::equals(value)))
    };
    method.own_params().filter_map(test).collect()
}

impl Backend for Generated {
    fn prepare(
        &self,
        method: usize,
        arguments: Arguments,
        _: CallContext,
    ) -> Result<Call, ApiError> {
        let answer = self.answer(method, &arguments);
        Ok(Box::pin(async { answer }))
    }
}
