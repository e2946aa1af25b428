//! A call's arguments as an HTTP request.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use reqwest::header::{ACCEPT, CONTENT_TYPE, COOKIE, HeaderMap, HeaderName, HeaderValue};
use serde_json::Value;
use url::Url;

use super::operation::{Body, Operation, is_json};
use super::style::{encode, text};
use crate::source::Arguments;
use crate::{ApiError, Error, Remedy, Setting, WriteOutcome};

#[derive(Clone)]
pub(super) struct Request {
    pub verb: reqwest::Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Option<Vec<u8>>,
}

pub(super) fn build(operation: &Operation, arguments: &Arguments) -> Result<Request, ApiError> {
    let nowhere = || {
        let error = Error::config("the OpenAPI document names no whole server URL");
        ApiError::fatal(error.with_remedy(Remedy::Set(Setting::BaseUrl)))
            .with_outcome(WriteOutcome::NotSent)
    };
    let mut url = operation.server.clone().ok_or_else(nowhere)?;
    // Some documents tell operations on one path apart by a fragment or a fixed query.
    let template = operation.path.split('#').next().unwrap_or_default();
    let (template, fixed) = template.split_once('?').unwrap_or((template, ""));
    let mut path = template.to_owned();
    let mut headers = HeaderMap::new();
    let mut cookies = Vec::new();
    let mut query: Vec<String> = url
        .query()
        .into_iter()
        .chain([fixed])
        .filter(|it| !it.is_empty())
        .map(str::to_owned)
        .collect();
    let mut header = |name: &str, value: String| {
        let parsed = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
        parsed
            .map(|(name, value)| _ = headers.insert(name, value))
            .ok_or_else(|| ApiError::invalid_argument(format!("{name} cannot be sent as a header")))
    };
    for (parameter, value) in
        operation.parameters.iter().filter_map(|(key, it)| Some((it, arguments.get(key)?)))
    {
        let name = &parameter.name;
        let style = parameter.style;
        match &*parameter.place {
            "path" => {
                let segment = style.path(name, value);
                // Each would make it the path of another operation.
                if matches!(&*segment, "" | "." | "..") {
                    return Err(ApiError::invalid_argument(format!(
                        "{name} cannot be {segment:?}"
                    )));
                }
                path = path.replace(&format!("{{{name}}}"), &segment);
            }
            "header" if !value.is_null() => header(name, style.header(value))?,
            "cookie" => cookies.extend(style.pairs(name, value)),
            _ => query.extend(style.pairs(name, value)),
        }
    }
    if !cookies.is_empty() {
        header(COOKIE.as_str(), cookies.join("; "))?;
    }
    operation.accept.iter().try_for_each(|media| header(ACCEPT.as_str(), media.clone()))?;
    let given = operation.body.as_ref().zip(arguments.get("body"));
    let body = given.map(|(body, value)| encode_body(body, value)).transpose()?;
    body.iter().try_for_each(|(media, _)| header(CONTENT_TYPE.as_str(), media.clone()))?;
    url.set_path(&format!("{}/{}", url.path().trim_end_matches('/'), path.trim_start_matches('/')));
    url.set_query(Some(&*query.join("&")).filter(|it| !it.is_empty()));
    Ok(Request { verb: operation.verb.clone(), url, headers, body: body.map(|(_, bytes)| bytes) })
}

fn file(name: &str, value: &Value) -> Result<Vec<u8>, ApiError> {
    BASE64_STANDARD
        .decode(text(value))
        .map_err(|_| ApiError::invalid_argument(format!("{name} must be base64; use btoa(…)")))
}

fn encode_body(body: &Body, value: &Value) -> Result<(String, Vec<u8>), ApiError> {
    let fields = value.as_object().into_iter().flatten();
    let bytes = if is_json(&body.media) {
        value.to_string().into()
    } else if body.media.starts_with("multipart/") {
        return multipart(body, fields);
    } else if body.media.contains("urlencoded") && value.is_object() {
        let pairs = fields.flat_map(|(name, it)| {
            body.styles.get(name).copied().unwrap_or_default().pairs(name, it)
        });
        pairs.collect::<Vec<_>>().join("&").into()
    } else if body.files.is_empty() {
        text(value).into()
    } else {
        file("body", value)?
    };
    Ok((body.media.clone(), bytes))
}

fn multipart<'v>(
    body: &Body,
    fields: impl Iterator<Item = (&'v String, &'v Value)>,
) -> Result<(String, Vec<u8>), ApiError> {
    let boundary: String = std::iter::repeat_with(fastrand::alphanumeric).take(40).collect();
    let mut bytes = Vec::new();
    for (name, value) in fields {
        let quoted: String = name
            .chars()
            .map(|c| if c == '"' || c.is_control() { encode(&c.to_string()) } else { c.into() })
            .collect();
        for part in value
            .as_array()
            .map_or(std::slice::from_ref(value), Vec::as_slice)
            .iter()
            .filter(|it| !it.is_null())
        {
            let (more, content) = match part {
                _ if body.files.contains(name) => (
                    format!("; filename=\"{quoted}\"\r\nContent-Type: application/octet-stream"),
                    file(name, part)?,
                ),
                Value::Object(_) | Value::Array(_) => {
                    ("\r\nContent-Type: application/json".into(), part.to_string().into())
                }
                _ => (String::new(), text(part).into()),
            };
            bytes.extend(format!("--{boundary}\r\nContent-Disposition: form-data; name=\"{quoted}\"{more}\r\n\r\n").bytes());
            bytes.extend(content.into_iter().chain(*b"\r\n"));
        }
    }
    bytes.extend(format!("--{boundary}--\r\n").bytes());
    Ok((format!("multipart/form-data; boundary={boundary}"), bytes))
}
