//! A call's arguments as an HTTP request.

use reqwest::header::{ACCEPT, CONTENT_TYPE, COOKIE, HeaderMap, HeaderName, HeaderValue};
use url::Url;

use super::encode::encode_body;
use super::operation::Operation;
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
            "cookie" => cookies.extend(style.cookies(name, value)?),
            "querystring" => query.push(style.whole_query(value)),
            _ => query.extend(style.pairs(name, value)),
        }
    }
    if !cookies.is_empty() {
        header(COOKIE.as_str(), cookies.join("; "))?;
    }
    operation.expected.media.iter().try_for_each(|media| header(ACCEPT.as_str(), media.clone()))?;
    let given = operation.body.as_ref().zip(arguments.get("body"));
    let body = given.map(|(body, value)| encode_body(body, value)).transpose()?;
    body.iter().try_for_each(|(media, _)| header(CONTENT_TYPE.as_str(), media.clone()))?;
    url.set_path(&format!("{}/{}", url.path().trim_end_matches('/'), path.trim_start_matches('/')));
    url.set_query(Some(&*query.join("&")).filter(|it| !it.is_empty()));
    Ok(Request { verb: operation.verb.clone(), url, headers, body: body.map(|(_, bytes)| bytes) })
}
