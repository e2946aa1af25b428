//! What a model's reply asks for.

use serde_json::Value;

use super::gate::Step;
use crate::model::{Reply, ToolCall};

/// Why a reply, or one call in it, cannot be acted on. The `notice` template puts it into words.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Lapse {
    NoCode,
    CutOff,
    UnknownTool,
    BadArguments,
}

pub(super) type Intent = Result<(Step, String), Lapse>;

pub(super) fn of_call(call: &ToolCall) -> Intent {
    let step =
        Step::ALL.into_iter().find(|step| step.name() == call.name).ok_or(Lapse::UnknownTool)?;
    match &call.arguments["code"] {
        Value::String(code) if !code.trim().is_empty() => Ok((step, code.clone())),
        _ => Err(Lapse::BadArguments),
    }
}

/// A reply that calls no tool commits its last fenced block of code.
pub(super) fn of_text(reply: &Reply) -> Intent {
    let (mut open, mut last): (Option<(usize, bool, Vec<&str>)>, _) = (None, None);
    for line in reply.text.lines() {
        let mark = line.trim();
        let (ticks, label) =
            (mark.len() - mark.trim_start_matches('`').len(), mark.trim_start_matches('`'));
        match &mut open {
            None if ticks >= 3 => {
                let language = label.trim().to_lowercase();
                open = Some((
                    ticks,
                    matches!(&*language, "" | "ts" | "typescript" | "js" | "javascript"),
                    Vec::new(),
                ));
            }
            Some((opened, ..)) if ticks >= *opened && label.is_empty() => {
                last = open
                    .take()
                    .filter(|(_, is_code, _)| *is_code)
                    .map(|(.., lines)| lines.join("\n"))
                    .or(last);
            }
            Some((.., lines)) => lines.push(line),
            None => {}
        }
    }
    match last {
        _ if open.is_some() => Err(Lapse::CutOff),
        Some(code) if !code.trim().is_empty() => Ok((Step::Commit, code)),
        _ => Err(if reply.cut_off { Lapse::CutOff } else { Lapse::NoCode }),
    }
}
