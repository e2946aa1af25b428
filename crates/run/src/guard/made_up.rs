//! Notices a planned write that passes on an id which the dry run has made up, since its approver would take it for real.

use std::collections::HashMap;

use serde_json::Value;

use super::Guard;
use crate::ApiCall;

/// The ids in made-up answers, each with the method that gave it.
#[derive(Default)]
pub(super) struct MadeUp(HashMap<Value, String>);

fn each_single<'v>(value: &'v Value, name: &'v str, visit: &mut impl FnMut(&'v str, &'v Value)) {
    match value {
        Value::Array(items) => items.iter().for_each(|it| each_single(it, name, visit)),
        Value::Object(fields) => fields.iter().for_each(|(name, it)| each_single(it, name, visit)),
        Value::Number(_) | Value::String(_) => visit(name, value),
        _ => {}
    }
}

/// A value with no name is a whole answer, or a whole argument.
fn may_be_an_id(name: &str) -> bool {
    let name = name.to_lowercase();
    name.is_empty()
        || ["id", "ids", "number", "key", "ref", "reference", "token", "url"]
            .iter()
            .any(|it| name.ends_with(it))
}

impl Guard {
    /// Takes each call of a plan with its made-up answer.
    pub(super) fn note_made_up(&mut self, call: &ApiCall, answer: &Value) {
        let mut passed = Vec::new();
        for argument in &call.args {
            each_single(argument, "", &mut |name, value| passed.push((name, value)));
        }
        // A small number may be an amount by chance.
        let mut suspects =
            passed.iter().filter(|(name, value)| value.is_string() || may_be_an_id(name));
        if let Some(origin) = suspects.find_map(|(_, value)| self.made_up.0.get(value))
            && *origin != call.method
        {
            self.dispatcher.record().context.warn(format!(
                "api.{} seems to be given an id from the answer of api.{origin}, which is made up in this plan; with the real id it waits for approval again",
                call.method
            ));
        }
        each_single(answer, "", &mut |name, value| {
            if may_be_an_id(name) && passed.iter().all(|(_, own)| *own != value) {
                self.made_up.0.insert(value.clone(), call.method.clone());
            }
        });
    }
}
