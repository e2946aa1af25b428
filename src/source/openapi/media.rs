//! Media types, and a reply's body as a script's value.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use encoding_rs::Encoding;
use serde_json::Value;
use standin_core::text::charset_of;

use super::send::Response;
use crate::CallContext;
use crate::source::json::read_reply;
use crate::source::secrets::Secrets;

/// What a document promises of a reply.
#[derive(Default)]
pub(super) struct Expected {
    pub media: Option<String>,
    /// Whether it is a sequence of JSON values, which scripts get as a list.
    pub is_sequence: bool,
}

/// Without parameters, in lower case.
pub(super) fn essence(media: &str) -> String {
    media.split(';').next().unwrap_or_default().trim().to_lowercase()
}

pub(super) fn is_json(media: &str) -> bool {
    let essence = essence(media);
    essence.ends_with("/json") || essence.ends_with("+json") || essence == "*/*"
}

pub(super) fn is_json_sequence(media: &str) -> bool {
    ["jsonl", "ndjson", "json-seq", "jsonlines"].iter().any(|end| essence(media).ends_with(end))
}

pub(super) fn is_text(media: &str) -> bool {
    let essence = essence(media);
    // A workbook's type has "xml" in it, and is a zip archive.
    let is_office_file = essence.contains("openxmlformats") && !essence.ends_with("+xml");
    let kinds = ["xml", "json", "yaml", "html", "diff", "patch"];
    essence.starts_with("text/") || kinds.iter().any(|it| essence.contains(it)) && !is_office_file
}

/// JSON as it is, text as text, and anything else in base64.
pub(super) fn value_of(
    response: &Response,
    expected: &Expected,
    secrets: &Secrets,
    context: &CallContext,
) -> Value {
    let mut value = decoded(response, expected, secrets, context);
    secrets.hide_in(&mut value, context);
    value
}

fn decoded(
    response: &Response,
    expected: &Expected,
    secrets: &Secrets,
    context: &CallContext,
) -> Value {
    if response.bytes.is_empty() {
        return if expected.is_sequence { Value::Array(Vec::new()) } else { Value::Null };
    }
    let media = response.media();
    let promised = expected.media.as_deref();
    let start = response.bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&response.bytes);
    let is_mislabelled = promised.is_none_or(is_json)
        && start.trim_ascii_start().first().is_some_and(|it| b"{[".contains(it));
    let is_text = is_text(media)
        || promised.map_or(charset_of(media).is_some(), |it| is_text(it) && !is_json(it));
    let base64 = || {
        // A secret cannot be found once it is in base64.
        let mut text = str::from_utf8(&response.bytes).map_or(Value::Null, Value::from);
        secrets.hide_in(&mut text, context);
        BASE64_STANDARD.encode(text.as_str().map_or(&*response.bytes, str::as_bytes)).into()
    };
    if !is_text && !is_mislabelled {
        return base64();
    }
    if let Some(label) = charset_of(media).filter(|it| Encoding::for_label(it.as_bytes()).is_none())
    {
        context.warn(format!(
            "a reply is in the charset {label:?}, which is unknown, so its text may be garbled"
        ));
    }
    // JSON is UTF-8 by its standard, and some frameworks label everything as Latin-1.
    let is_utf8_json = is_json(media) && !start.is_ascii();
    let text = str::from_utf8(start)
        .ok()
        .filter(|_| is_utf8_json)
        .map_or_else(|| response.text(), str::to_owned);
    let parsed = if expected.is_sequence {
        let lines = text.split(if text.starts_with('\u{1e}') { '\u{1e}' } else { '\n' });
        lines.filter(|it| !it.trim().is_empty()).map(|line| read_reply(line, context)).collect()
    } else {
        (is_json(media) || is_mislabelled).then(|| read_reply(&text, context)).flatten()
    };
    parsed.unwrap_or_else(|| if is_text { text.into() } else { base64() })
}
