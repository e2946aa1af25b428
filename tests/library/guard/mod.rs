//! The one door to the real API: rules, outcomes and the journal where they meet.

mod errors;
mod outcomes;
mod rules;
mod sources;
mod states;
mod storage;

use standin::{ApiCall, Private};

fn texts(calls: Private<&[ApiCall]>) -> Vec<String> {
    calls.expose().iter().map(ApiCall::text).collect()
}
