//! Tool calls that a model wrote as text, because it or its server did not manage a real one.

use serde_json::{Map, Value};

use super::ToolCall;

/// Places at which a parse of JSON is tried. Each can run to the end of the text.
const MAX_TRIES: usize = 200;

/// The tool calls in a reply's text, in their order. One that is cut off is not among them.
///
/// It reads JSON, bare or in fences or tags, `NAME({…})`, `<function=NAME>` with JSON or
/// `<parameter=KEY>`, and `<invoke name="NAME">`. What is inside `<think>` is passed over, and so is
/// a fenced block in a language other than JSON or XML.
///
/// ```
/// let text = r#"Sure. <tool_call>{"name": "weather", "arguments": {"city": "Oslo"}}</tool_call>"#;
/// let calls = standin::model::calls_in_text(text);
/// assert_eq!((&*calls[0].name, &calls[0].arguments["city"]), ("weather", &"Oslo".into()));
/// ```
pub fn calls_in_text(text: &str) -> Vec<ToolCall> {
    let text = without_thinking(text);
    let mut calls = Vec::new();
    let mut at = 0;
    let mut tries = 0..MAX_TRIES;
    while let Some(offset) = text[at..].find(['{', '<', '`']) {
        let (before, rest) = text.split_at(at + offset);
        let mut length = 1;
        if let Some(block) = rest.strip_prefix("```") {
            let language = block.lines().next().unwrap_or_default().trim().to_lowercase();
            let is_code = ["ts", "js", "typescript", "javascript"].contains(&&*language);
            length =
                3 + if is_code { block.find("```").map_or(block.len(), |end| end + 3) } else { 0 };
        } else if let Some((call, used)) = tagged(rest) {
            calls.push(call);
            length = used;
        } else if rest.starts_with('{')
            && tries.next().is_some()
            && let Some((json, used)) = lenient_json(rest)
        {
            let count = calls.len();
            gather(&json, &mut calls);
            calls.extend(
                name_before(before)
                    .filter(|_| calls.len() == count)
                    .map(|name| ToolCall::new("", name, json)),
            );
            length = used;
        }
        at = before.len() + length;
    }
    calls
}

/// What follows a model's thoughts; nothing if they never end.
pub fn without_thinking(text: &str) -> &str {
    let ends =
        ["</think>", "</thinking>", "[/THINK]"].map(|end| text.find(end).map(|at| at + end.len()));
    match ends.into_iter().flatten().min() {
        Some(end) => &text[end..],
        None if ["<think>", "<thinking>", "[THINK]"]
            .iter()
            .any(|it| text.trim_start().starts_with(it)) =>
        {
            ""
        }
        None => text,
    }
}

/// The JSON that a text starts with, and its length. Strings may have raw line breaks and stray backslashes.
pub fn lenient_json(text: &str) -> Option<(Value, usize)> {
    let mut mended = String::new();
    let mut depth = 0_usize;
    let mut in_string = false;
    let mut characters = text.char_indices().peekable();
    while let Some((at, character)) = characters.next() {
        match (in_string, character) {
            (true, '\\') => match characters.next_if(|(_, next)| "\"\\/bfnrtu'".contains(*next)) {
                Some((_, '\'')) => mended.push('\''),
                escaped => mended.extend(['\\', escaped.map_or('\\', |(_, next)| next)]),
            },
            (true, '\0'..='\x1f') => mended += &format!("\\u{:04x}", character as u32),
            _ => {
                match (in_string, character) {
                    (_, '"') => in_string = !in_string,
                    (false, '{' | '[') => depth += 1,
                    (false, '}' | ']') => {
                        depth = depth.checked_sub(1)?;
                        mended.truncate(mended.trim_end().trim_end_matches(',').len());
                    }
                    _ => {}
                }
                mended.push(character);
            }
        }
        if depth == 0 && !in_string && !character.is_whitespace() {
            return Some((serde_json::from_str(&mended).ok()?, at + character.len_utf8()));
        }
    }
    None
}

fn gather(json: &Value, calls: &mut Vec<ToolCall>) {
    let first = |json: &Value, keys: &[&str]| keys.iter().find_map(|key| json.get(key)).cloned();
    if let Some(list) = json["tool_calls"].as_array() {
        return list.iter().for_each(|call| gather(call, calls));
    }
    let inner = if json["function"].is_object() { &json["function"] } else { json };
    let keys = ["arguments", "parameters", "args", "input", "action_input"];
    let Some(Value::String(name)) =
        first(inner, &["name", "tool", "tool_name", "function", "action"])
    else {
        return;
    };
    let flat = || json.get("code").map(|_| json.clone());
    if let Some(arguments) = first(inner, &keys).or_else(|| first(json, &keys)).or_else(flat) {
        let parsed = arguments
            .as_str()
            .and_then(lenient_json)
            .map(|(json, _)| json)
            .filter(Value::is_object);
        calls.push(ToolCall::new("", name, parsed.unwrap_or(arguments)));
    }
}

/// The name in `NAME({`, `NAME{`, `NAME[ARGS]{` or `<function=NAME>{`.
fn name_before(text: &str) -> Option<&str> {
    let is_name = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '-');
    let text = match text.trim_end().trim_end_matches(['>', '=']).rsplit_once("<function=") {
        Some((_, name)) if name.chars().all(is_name) => name,
        _ => text.trim_end_matches("[ARGS]").trim_end_matches('('),
    };
    Some(&text[text.trim_end_matches(is_name).len()..]).filter(|name| !name.is_empty())
}

/// The name in an opening tag such as `<function=NAME>` or `<invoke name="NAME">`, and what follows the tag.
fn opening<'t>(text: &'t str, tags: &[&str]) -> Option<(&'t str, &'t str)> {
    let rest = tags.iter().find_map(|tag| text.strip_prefix('<')?.strip_prefix(tag))?;
    let rest = rest.strip_prefix('=').or_else(|| rest.strip_prefix(" name="))?;
    let end = rest.bytes().take(100).position(|byte| byte == b'>')?;
    Some((rest[..end].trim_matches(['"', '\'']), &rest[end + 1..]))
}

fn tagged(text: &str) -> Option<(ToolCall, usize)> {
    let (name, mut rest) = opening(text, &["function", "invoke"])?;
    let mut arguments = Map::new();
    while let Some((key, inside)) = opening(rest.trim_start(), &["parameter"]) {
        let (value, after) = inside.split_once("</parameter>")?;
        arguments.insert(key.into(), value.trim_matches(['\r', '\n']).into());
        rest = after;
    }
    (!arguments.is_empty())
        .then(|| (ToolCall::new("", name, arguments.into()), text.len() - rest.len()))
}
