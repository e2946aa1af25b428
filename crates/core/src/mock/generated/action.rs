//! Writes that are known only by their verb, such as `cancel` or `addLabel`.

use serde_json::Value;

use super::arguments::Argument;
use super::record::{Presence, Record};
use super::view::View;
use crate::mock::words::{Words, is_among, plain};
use crate::spec::Kind;

/// Verbs whose past tense is a state, for a `status` that lists no values.
const STATES: &str =
    "cancel close archive complete approve reject refund resolve publish ship deliver suspend";

fn state_after(verb: &str) -> String {
    match verb {
        "cancel" => "cancelled".into(),
        "ship" => "shipped".into(),
        _ => format!("{}ed", verb.trim_end_matches('e')),
    }
}

/// Whether a state or a flag is what a verb leads to: `closed` for `close`, and `open` for `reopen`.
pub(super) fn follows_from(state: &str, verb: &str) -> bool {
    let state = plain(state);
    let stem = verb.trim_end_matches('e');
    let is_synonym = match verb {
        "complete" | "finish" => state == "done",
        "resolve" => state == "solved",
        "pay" => state == "paid",
        "send" => state == "sent",
        "freeze" => state == "frozen",
        "hide" => state == "hidden",
        "reject" => is_among(&state, "denied declined"),
        _ => false,
    };
    is_synonym
        || stem.len() > 3 && (state.starts_with(stem) || verb.strip_prefix("re") == Some(&state))
}

/// Does what a method's verb says, where the record has a list, a flag or a state for it.
pub(super) fn act(view: &View, record: &mut Record, method: &Words, arguments: &[Argument]) {
    let is_list = |field: &&str| view.can_be(field, |kind| matches!(kind, Kind::Array(_)));
    for argument in arguments.iter().filter(|_| method.has("add remove delete")) {
        let Some(field) = view.field_for(&argument.words).filter(is_list) else { continue };
        let Some(Value::Array(named)) = view.adopt(record, field, &argument.value) else {
            continue;
        };
        let mut items =
            view.cell(record, field).and_then(|it| it.as_array().cloned()).unwrap_or_default();
        items.retain(|item| {
            !named
                .iter()
                .any(|it| it == item || it.get("name").is_some_and(|name| item["name"] == *name))
        });
        items.extend(named.into_iter().filter(|_| method.has("add")));
        record.set(field, Some(items.into()));
    }
    let mut verbs = method.without("add remove delete").without(view.noun).0;
    // The verb may be an argument, as in `decide(id, "approve")`.
    let choices =
        arguments.iter().filter(|it| it.words.ends("decision action outcome verdict status state"));
    verbs.extend(choices.filter_map(|it| it.value.as_str()).map(plain));
    let mut has_state = false;
    for field in view.fields() {
        let words = Words::of(field).without("is");
        if view.can_be(field, |kind| *kind == Kind::Boolean) {
            let undoes = |verb: &String| {
                verb.strip_prefix("un").is_some_and(|verb| follows_from(&words.joined(), verb))
            };
            let sets = |verb: &String| follows_from(&words.joined(), verb);
            if verbs.iter().any(|verb| sets(verb) || undoes(verb)) {
                record.set(
                    field,
                    Some((verbs.iter().any(sets) && !method.has("delete remove")).into()),
                );
                has_state = true;
            }
        } else if let Some(state) =
            state_for(view, field, &verbs).filter(|_| words.ends("status state"))
        {
            record.set(field, Some(state));
            has_state = true;
        }
    }
    if method.has("cancel archive") && !has_state {
        record.presence = Presence::Unlisted;
    }
}

/// The value of a field such as `status` that one of these verbs leads to.
fn state_for(view: &View, field: &str, verbs: &[String]) -> Option<Value> {
    let members = view.values.spec.types().alternatives(view.spot(field)?.field);
    let constants = members.into_iter().filter_map(|it| {
        if let Kind::Const(value) = &it.kind { Some(value.clone()) } else { None }
    });
    let profile = view.profile(field);
    let mut known =
        constants.chain(profile.iter().flat_map(|it| {
            it.samples.iter().chain(it.sought.iter().map(|(_, value)| value)).cloned()
        }));
    let found = known.find(|state| {
        verbs.iter().any(|verb| state.as_str().is_some_and(|state| follows_from(state, verb)))
    });
    let is_open = profile.as_ref().is_some_and(|it| !it.has_only_samples);
    found.or_else(|| {
        verbs
            .iter()
            .find(|verb| is_open && is_among(verb, STATES))
            .map(|verb| state_after(verb).into())
    })
}
