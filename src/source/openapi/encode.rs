//! A script's value as the bytes of a request's body.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;

use super::body::{Body, Form};
use super::media::essence;
use super::style::{encode, text};
use crate::ApiError;

const ANY_BYTES: &str = "application/octet-stream";

/// The media type, and the bytes.
pub(super) fn encode_body(body: &Body, value: &Value) -> Result<(String, Vec<u8>), ApiError> {
    let bytes = match (body.form, value) {
        (Form::Json, _) => value.to_string(),
        (Form::Multipart, _) => return multipart(body, value),
        (Form::UrlEncoded, Value::Object(fields)) => {
            let style = |name| body.styles.get(name).copied().unwrap_or_default();
            let pairs = fields.iter().flat_map(|(name, it)| style(name).pairs(name, it));
            pairs.collect::<Vec<_>>().join("&")
        }
        (Form::Sequence, Value::Array(items)) => {
            let start = if essence(&body.media).ends_with("seq") { "\u{1e}" } else { "" };
            items.iter().map(|item| format!("{start}{item}\n")).collect()
        }
        (Form::File, _) => {
            let file = File::read("body", value, Some(&body.media))?;
            let is_open = body.media.contains('*') || value["type"].is_string();
            return Ok((if is_open { file.media } else { body.media.clone() }, file.bytes));
        }
        _ => text(value),
    };
    Ok((body.media.clone(), bytes.into()))
}

struct File {
    name: String,
    media: String,
    bytes: Vec<u8>,
}

impl File {
    /// `allowed` is the document's list of media types, which may have patterns such as `image/*`.
    fn read(field: &str, value: &Value, allowed: Option<&String>) -> Result<Self, ApiError> {
        let not_base64 =
            |_| ApiError::invalid_argument(format!("{field} must be base64; use btoa(…)"));
        let bytes = BASE64_STANDARD
            .decode(text(value.get("content").unwrap_or(value)))
            .map_err(not_base64)?;
        let given_name = value["name"].as_str();
        let by_content = infer::get(&bytes);
        let by_name = given_name.and_then(|name| mime_guess::from_path(name).first_raw());
        let found = by_name.or(by_content.map(|it| it.mime_type()));
        let listed = allowed.into_iter().flat_map(|list| list.split(',')).map(str::trim);
        let listed: Vec<&str> = listed.filter(|it| *it != ANY_BYTES).collect();
        let is_allowed = |media: &&str| {
            listed.is_empty()
                || listed.iter().any(|it| media.starts_with(it.split('*').next().unwrap_or(it)))
        };
        let declared = listed.iter().copied().find(|it| !it.contains('*'));
        let media = value["type"]
            .as_str()
            .or(found.filter(is_allowed))
            .or(declared)
            .or(found)
            .unwrap_or(ANY_BYTES);
        if media.contains(char::is_control) {
            return Err(ApiError::invalid_argument(format!(
                "the type of {field} is no media type"
            )));
        }
        // Servers often judge a file by the end of its name.
        let name = match (given_name, by_content) {
            (Some(name), _) => name.into(),
            (None, Some(kind)) => format!("{field}.{}", kind.extension()),
            (None, None) => field.into(),
        };
        Ok(Self { name, media: media.into(), bytes })
    }
}

fn quoted(name: &str) -> String {
    let escape = |c: char| {
        if matches!(c, '"' | '\\') || c.is_control() { encode(&c.to_string()) } else { c.into() }
    };
    format!("\"{}\"", name.chars().map(escape).collect::<String>())
}

fn multipart(body: &Body, value: &Value) -> Result<(String, Vec<u8>), ApiError> {
    let boundary: String = std::iter::repeat_with(fastrand::alphanumeric).take(40).collect();
    let mut bytes = Vec::new();
    for (name, value) in value.as_object().into_iter().flatten() {
        let parts = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        let stated = body.part_types.get(name);
        for part in parts.iter().filter(|it| !it.is_null()) {
            let mut head =
                format!("--{boundary}\r\nContent-Disposition: form-data; name={}", quoted(name));
            let (media, content) = if body.files.contains(name) && !is_link(part) {
                let file = File::read(name, part, stated)?;
                head += &format!("; filename={}", quoted(&file.name));
                (Some(file.media), file.bytes)
            } else {
                let only =
                    stated.filter(|it| !it.contains([',', '*']) && !it.contains(char::is_control));
                let is_nested = part.is_object() || part.is_array();
                let usual = is_nested.then(|| "application/json".to_owned());
                (only.filter(|_| !is_link(part)).cloned().or(usual), text(part).into())
            };
            head.extend(media.map(|media| format!("\r\nContent-Type: {media}")));
            bytes.extend([head.as_bytes(), b"\r\n\r\n", &content, b"\r\n"].concat());
        }
    }
    bytes.extend(format!("--{boundary}--\r\n").bytes());
    Ok((format!("multipart/form-data; boundary={boundary}"), bytes))
}

/// A field may take a file or the URL of one. No base64 has a colon.
fn is_link(part: &Value) -> bool {
    part.as_str().is_some_and(|it| it.starts_with("https://") || it.starts_with("http://"))
}
