//! Which records a call names.

use serde_json::Value;

use super::arguments::Argument;
use super::collection::Found;
use super::condition::Condition;
use super::record::Presence;
use super::role::Role;
use super::view::View;
use super::{Answering, filter, not_found};
use crate::ApiError;
use crate::mock::words::Words;

/// The records that one call changes. Each is looked for among all, and no deadline ends a call.
pub(super) const MAX_TARGETS: usize = 1000;

/// The condition of an argument that names one record. `item` is the one at the end of a path.
pub(super) fn identity(view: &View, argument: &Argument, item: Option<&str>) -> Option<Condition> {
    let field = view.field_for(&argument.words);
    let is_item = item == Some(&argument.name) && argument.is_in_path;
    let is_key = field.is_some() && field == view.key
        || field.is_none() && argument.words.is(view.noun) && !view.is_bare();
    if !(argument.is_scalar() && (is_item || is_key && item.is_none())) {
        return None;
    }
    let is_distinct = |field: &&str| view.profile(field).is_some_and(|it| it.is_distinct);
    let fields: Vec<&str> = match field
        .filter(|field| view.key == Some(field) || is_distinct(field))
    {
        Some(field) => vec![field],
        None => {
            let mut names = view.fields();
            names.retain(|it| {
                Words::of(it).ends("number login username slug name key code title token")
                    && is_distinct(it)
            });
            let at =
                if argument.words.ends("name username login slug title") { names.len() } else { 0 };
            names.splice(at..at, view.key);
            field.into_iter().chain(names).collect()
        }
    };
    Some(Condition::Identity {
        fields: fields.into_iter().map(str::to_owned).collect(),
        value: argument.value.clone(),
    })
}

impl<'v> Answering<'_, 'v> {
    /// The records that a call names, and its other arguments.
    pub fn targets(
        &mut self,
        view: &View,
        mut arguments: Vec<Argument<'v>>,
    ) -> Result<(Vec<usize>, Vec<Argument<'v>>), ApiError> {
        let item = self.plan.item.as_deref();
        let identities = |argument: &Argument| -> Option<Vec<Condition>> {
            let values = argument
                .value
                .as_array()
                .map_or(std::slice::from_ref(&argument.value), Vec::as_slice);
            let each = |value: &Value| {
                identity(
                    view,
                    &Argument {
                        value: value.clone(),
                        name: argument.name.clone(),
                        words: argument.words.clone(),
                        ..*argument
                    },
                    item,
                )
            };
            values
                .iter()
                .take(MAX_TARGETS)
                .map(each)
                .collect::<Option<Vec<_>>>()
                .filter(|all| !all.is_empty())
        };
        let named = arguments
            .iter()
            .enumerate()
            .find_map(|(at, argument)| Some((at, identities(argument)?)));
        let sought: Vec<Vec<Condition>> = match named {
            Some((at, identities)) => {
                arguments.remove(at);
                identities.into_iter().map(|one| vec![one]).collect()
            }
            None => {
                let (naming, rest) = self.split_naming(view, arguments);
                arguments = rest;
                vec![filter::conditions(view, &naming, true)]
            }
        };
        let mut found = Vec::new();
        for conditions in sought {
            found.push(match self.collection.find(view, &conditions) {
                Found::Record(index) => index,
                Found::Deleted if !self.upserts() => return Err(not_found(view.noun)),
                Found::Deleted | Found::Nothing => {
                    let index = self.collection.supply(view, &conditions);
                    if self.upserts() {
                        self.collection.records[index].presence = Presence::Listed;
                    }
                    index
                }
            });
        }
        Ok((found, arguments))
    }

    /// Whether the method makes the record that it does not find.
    fn upserts(&self) -> bool {
        let is_put = self.method.route.as_ref().is_some_and(|route| route.starts_with("PUT "));
        self.plan.role == Role::Update
            && (is_put || self.plan.words.has("set put save upsert create"))
    }

    /// For a call with no key: the arguments that say which record it means, and the others.
    fn split_naming(
        &self,
        view: &View,
        arguments: Vec<Argument<'v>>,
    ) -> (Vec<Argument<'v>>, Vec<Argument<'v>>) {
        let is_update = self.plan.role == Role::Update;
        let is_name = |it: &Argument| {
            let profile =
                view.field_for(&it.words.without("old")).and_then(|field| view.profile(field));
            profile.is_some_and(|it| it.is_distinct)
        };
        let count = arguments.len();
        // The only argument of an update is its new value.
        let first_name = arguments.iter().position(is_name).filter(|_| count > 1 || !is_update);
        let mut naming = Vec::new();
        let mut rest = Vec::new();
        for (at, argument) in arguments.into_iter().enumerate() {
            let names = match first_name {
                _ if self.plan.role == Role::Delete => true,
                _ if view.is_bare() => at + 1 < count || !is_update,
                _ if self.method.route.is_some() => argument.is_in_path,
                Some(first) => at == first,
                None => argument.words.is_key(),
            };
            if names {
                naming.push(Argument { words: argument.words.without("old"), ..argument });
            } else {
                rest.push(argument);
            }
        }
        (naming, rest)
    }
}
