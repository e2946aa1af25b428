//! Keeps credentials out of what a server sends back.

mod names;

use std::sync::{Arc, PoisonError, RwLock};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use serde_json::Value;

use crate::{CallContext, Error, ErrorKind, Result};

/// Anything shorter would be found in innocent text.
const SHORTEST: usize = 6;
/// A server that runs for months gets a token an hour. Past this many texts, old tokens are forgotten.
const MOST: usize = 400;
/// What a URL has escaped.
pub(super) const RESERVED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
/// The parts of a schema that are free text.
const PROSE: [&str; 6] = ["description", "summary", "title", "default", "example", "examples"];

/// Clones share what is added later.
#[derive(Clone, Default)]
pub(super) struct Secrets(Arc<RwLock<Vec<String>>>);

impl Secrets {
    /// It is also hidden as URLs, forms and JSON spell it.
    pub fn add(&self, secret: &str) {
        let in_url = utf8_percent_encode(secret, RESERVED).to_string();
        let in_form = url::form_urlencoded::byte_serialize(secret.as_bytes()).collect();
        let quoted = Value::from(secret).to_string();
        let in_json = &quoted[1..quoted.len() - 1];
        let mut all = self.0.write().unwrap_or_else(PoisonError::into_inner);
        for form in [in_url, in_form, in_json.replace('/', "\\/"), in_json.into(), secret.into()] {
            if secret.len() >= SHORTEST && !all.contains(&form) {
                all.push(form);
            }
        }
        // What was given at the start stays.
        while all.len() > MOST {
            all.remove(MOST / 2);
        }
    }

    /// Adds a header's or a variable's value if its name says that it is a secret, and a URL's password.
    pub fn consider(&self, name: &str, value: &str) {
        let value = value.trim();
        if let Some(password) = url::Url::parse(value).ok().as_ref().and_then(url::Url::password) {
            self.add(password);
            self.add(&percent_decode_str(password).decode_utf8_lossy());
        }
        // One variable may hold several headers.
        if let Ok(Value::Object(fields)) = serde_json::from_str(value) {
            fields
                .iter()
                .for_each(|(name, it)| self.consider(name, it.as_str().unwrap_or_default()));
        }
        if !names::is_secret(name, value) {
            return;
        }
        // The first of two words is a scheme, as `Bearer` is.
        self.add(value.split_once(' ').map_or(value, |(_, rest)| rest.trim()));
        if name.eq_ignore_ascii_case("cookie") {
            let cookies = value.split(';').filter_map(|pair| pair.split_once('='));
            cookies.for_each(|(_, value)| self.add(value.trim()));
        }
    }

    /// The same for a command's `--api-key X`, `--token=X` and `--header 'Authorization: X'`.
    #[cfg(feature = "mcp")]
    pub fn consider_arguments(&self, words: &[String]) {
        for (before, word) in words.iter().zip(words.iter().skip(1)) {
            let is_flags_value =
                before.starts_with("--") && !before.contains('=') && !word.starts_with('-');
            self.consider(if is_flags_value { before } else { "" }, word);
            if let Some((name, value)) =
                word.split_once(['=', ':']).filter(|(name, _)| !name.contains('/'))
            {
                self.consider(name, value);
            }
        }
    }

    /// Hides them in the descriptions and defaults of schemas, which a model is shown.
    pub fn hide_in_schemas(&self, schemas: &mut Value) {
        hide_in_prose(&self.all(), schemas, false);
    }

    pub fn headers(&self, given: &[(String, String)]) -> Result<HeaderMap> {
        let header = |(name, text): &(String, String)| {
            self.consider(name, text);
            let parsed =
                HeaderName::try_from(name.trim()).ok().zip(HeaderValue::try_from(text.trim()).ok());
            let wrong = || {
                Error::new(
                    ErrorKind::Config,
                    "a header or a credential has a character that HTTP does not allow",
                )
            };
            let (name, mut value) = parsed.ok_or_else(wrong)?;
            value.set_sensitive(true);
            Ok((name, value))
        };
        given.iter().map(header).collect()
    }

    fn all(&self) -> Vec<String> {
        self.0.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub fn hide(&self, text: &str) -> String {
        hide(&self.all(), text)
    }

    /// Hides them in a reply, and has the run say so.
    pub fn hide_in(&self, value: &mut Value, context: &CallContext) {
        let all = self.all();
        if !all.is_empty() {
            hide_in(&all, value, context);
        }
    }
}

fn hide(secrets: &[String], text: &str) -> String {
    secrets.iter().fold(text.to_owned(), |text, secret| text.replace(secret, "[secret]"))
}

fn hide_in(secrets: &[String], value: &mut Value, context: &CallContext) {
    let has_secret = |text: &String| secrets.iter().any(|secret| text.contains(secret));
    match value {
        Value::String(text) if has_secret(text) => {
            *text = hide(secrets, text);
            context.warn("a reply held a credential, which the script got as [secret]");
        }
        Value::Array(items) => items.iter_mut().for_each(|item| hide_in(secrets, item, context)),
        Value::Object(fields) => {
            if fields.keys().any(has_secret) {
                let old = std::mem::take(fields).into_iter();
                *fields = old.map(|(key, field)| (hide(secrets, &key), field)).collect();
            }
            fields.values_mut().for_each(|field| hide_in(secrets, field, context));
        }
        _ => {}
    }
}

fn hide_in_prose(secrets: &[String], value: &mut Value, is_prose: bool) {
    match value {
        Value::String(text) if is_prose => *text = hide(secrets, text),
        Value::Array(items) => {
            items.iter_mut().for_each(|item| hide_in_prose(secrets, item, is_prose))
        }
        Value::Object(fields) => {
            for (key, field) in fields {
                hide_in_prose(secrets, field, is_prose || PROSE.contains(&key.as_str()));
            }
        }
        _ => {}
    }
}
