//! What a model's reply asks for, healed in stages: a call written as text, the tool's name, the
//! argument's name, and its type.

use heck::ToSnakeCase;
use serde_json::Value;

use super::fences;
use super::gate::Step;
use crate::model::{Reply, ToolCall, calls_in_text, lenient_json, without_thinking};

/// Why a reply, or one call in it, cannot be acted on. The `notice` template puts it into words.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Lapse {
    NoCode,
    CutOff,
    UnknownTool,
    BadArguments,
}

/// A use of a tool.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Use {
    pub step: Step,
    /// The script, or the words of a search.
    pub code: String,
    /// What the model says that methods return in its test.
    pub mock: Option<Value>,
}

pub(super) type Intent = Result<Use, Lapse>;

pub(super) fn of_call(call: &ToolCall, cut_off: bool) -> Intent {
    // Some servers close the JSON of a call that ran out of tokens, so it can look whole.
    if cut_off {
        return Err(Lapse::CutOff);
    }
    let step = step(&call.name).ok_or(Lapse::UnknownTool)?;
    let code = code(&call.arguments, 0).filter(|code| !code.trim().is_empty());
    let mock = mock(&call.arguments).filter(|_| step == Step::Test);
    Ok(Use { step, code: code.ok_or(Lapse::BadArguments)?, mock })
}

/// JSON that was sent as text is read. Text that is no JSON is kept, for the mock to refuse.
fn mock(arguments: &Value) -> Option<Value> {
    let parsed = |value: &Value| {
        let json = value.as_str().and_then(|text| lenient_json(text.trim()));
        json.map_or_else(|| value.clone(), |(json, _)| json)
    };
    let given = parsed(parsed(arguments).get("mock")?);
    let is_empty =
        given.is_null() || given == "" || given.as_object().is_some_and(|it| it.is_empty());
    (!is_empty).then_some(given)
}

fn step(name: &str) -> Option<Step> {
    let name = name.split("<|").next()?.to_snake_case();
    let exact = |word: &str| match word {
        "submit" => Some(Step::Commit),
        "typecheck" => Some(Step::Check),
        _ => Step::ALL.into_iter().find(|step| step.name() == word),
    };
    let mut named = name.split('_').filter_map(exact);
    let near = |step: &Step| strsim::osa_distance(step.name(), &name) == 1 && name.len() > 4;
    named.next().filter(|_| named.next().is_none()).or_else(|| Step::ALL.into_iter().find(near))
}

fn code(arguments: &Value, depth: usize) -> Option<String> {
    match arguments {
        _ if depth > 4 => None,
        // Arguments that are no JSON at all may be the script itself, but broken JSON never is.
        Value::String(text) if text.trim_start().starts_with(['{', '"', '[']) => {
            match lenient_json(text) {
                Some((inner, length)) if length == text.trim_end().len() => code(&inner, depth + 1),
                _ => (depth > 0).then(|| text.clone()),
            }
        }
        Value::String(text) => Some(text.clone()),
        Value::Array(items) => match items.as_slice() {
            [only] => code(only, depth + 1),
            lines => Some(lines.iter().map(Value::as_str).collect::<Option<Vec<_>>>()?.join("\n")),
        },
        Value::Object(fields) => {
            const NAMES: [&str; 9] = [
                "code",
                "query",
                "script",
                "source",
                "typescript",
                "content",
                "arguments",
                "input",
                "value",
            ];
            let under =
                |name: &&str| fields.iter().find(|(key, _)| key.trim().eq_ignore_ascii_case(name));
            let (_, value) = NAMES
                .iter()
                .find_map(under)
                .or(fields.iter().next().filter(|_| fields.len() == 1))?;
            code(value, depth + 1)
        }
        _ => None,
    }
}

/// A reply that calls no tool may have a call in its text. Otherwise it commits its fenced script.
pub(super) fn of_text(reply: &Reply, api: &str) -> Intent {
    let text = without_thinking(&reply.text);
    let written = calls_in_text(text).into_iter().map(|call| of_call(&call, reply.cut_off));
    if let Some(intent) = written.rev().find(Result::is_ok) {
        return intent;
    }
    match fences::script(text, api) {
        _ if reply.cut_off => Err(Lapse::CutOff),
        Some(code) => Ok(Use { step: Step::Commit, code, mock: None }),
        None => Err(Lapse::NoCode),
    }
}

/// Whether a sentence ends in a question mark. Those in code, as in `a?.b`, `a ?? b` and `a ? b : c`, end none.
pub(super) fn is_question(words: &str) -> bool {
    let has_question = |line: &str| {
        let may_be_code = line.contains(" : ");
        line.match_indices('?').any(|(at, _)| {
            let before = &line[..at];
            let after =
                line[at + 1..].trim_start_matches(['*', '_', '"', '\'', ')', '”', '’', '»', '!']);
            let ends_a_sentence = after.starts_with(char::is_whitespace) && !before.ends_with('?');
            after.is_empty() || ends_a_sentence && !(may_be_code && before.ends_with(' '))
        })
    };
    words.contains(['？', '؟', '¿', '፧', '\u{37e}']) || words.lines().any(has_question)
}
