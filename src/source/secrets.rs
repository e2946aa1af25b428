//! Keeps credentials out of what a server sends back.

use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use serde_json::Value;

use crate::{CallContext, Error, ErrorKind, Result};

/// Anything shorter would be found in innocent text.
const SHORTEST: usize = 6;

#[derive(Clone, Default)]
pub(super) struct Secrets(Vec<String>);

impl Secrets {
    pub fn add(&mut self, secret: &str) {
        let encoded: String = url::form_urlencoded::byte_serialize(secret.as_bytes()).collect();
        self.0
            .extend([encoded, secret.to_owned()].into_iter().filter(|_| secret.len() >= SHORTEST));
    }

    /// Adds a header's or a variable's value, if its name says that it is a secret.
    pub fn consider(&mut self, name: &str, value: &str) {
        let name = name.to_lowercase();
        if ["auth", "key", "token", "secret", "cookie", "password", "credential"]
            .iter()
            .any(|it| name.contains(it))
        {
            self.add(value.rsplit(' ').next().unwrap_or(value));
            let cookies = value
                .split(';')
                .filter_map(|pair| pair.split_once('='))
                .filter(|_| name == "cookie");
            cookies.for_each(|(_, value)| self.add(value.trim()));
        }
    }

    pub fn headers(&mut self, given: &[(String, String)]) -> Result<HeaderMap> {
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

    pub fn hide(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, secret| text.replace(secret, "[secret]"))
    }

    /// Hides them in a reply, and has the run say so.
    pub fn hide_in(&self, value: &mut Value, context: &CallContext) {
        match value {
            Value::String(text) if self.0.iter().any(|secret| text.contains(secret)) => {
                *text = self.hide(text);
                context.warn("a reply held a credential, which the script got as [secret]");
            }
            _ if self.0.is_empty() => {}
            Value::Array(items) => items.iter_mut().for_each(|item| self.hide_in(item, context)),
            Value::Object(fields) => {
                if fields.keys().any(|key| self.hide(key) != *key) {
                    *fields = std::mem::take(fields)
                        .into_iter()
                        .map(|(key, field)| (self.hide(&key), field))
                        .collect();
                }
                fields.values_mut().for_each(|field| self.hide_in(field, context));
            }
            _ => {}
        }
    }
}
