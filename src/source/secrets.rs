//! Keeps credentials out of what a server sends back.

use std::sync::{Arc, PoisonError, RwLock};

use heck::ToSnakeCase;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use serde_json::Value;

use crate::{CallContext, Error, ErrorKind, Result};

/// Anything shorter would be found in innocent text.
const SHORTEST: usize = 6;
/// A server that runs for months gets a token an hour. Past this many, old tokens are forgotten.
const MOST: usize = 200;

/// Words of a name that say that it is a secret's.
const WORDS: [&str; 10] = [
    "auth",
    "authorization",
    "authentication",
    "key",
    "keys",
    "pass",
    "pat",
    "jwt",
    "bearer",
    "creds",
];
/// The same for the end of a word, as in `PGPASSWORD`.
const ENDINGS: [&str; 16] = [
    "token",
    "secret",
    "secrets",
    "password",
    "passwd",
    "passphrase",
    "cookie",
    "credential",
    "credentials",
    "apikey",
    "accesskey",
    "secretkey",
    "privatekey",
    "authkey",
    "appkey",
    "licensekey",
];
/// After those words, these say that it is only about a secret, as `TOKEN_URL` is.
const ATTRIBUTES: [&str; 20] = [
    "url", "uri", "endpoint", "path", "file", "dir", "name", "type", "mode", "method", "scheme",
    "user", "username", "email", "host", "domain", "provider", "prefix", "limit", "timeout",
];
/// Before `key`, these say that it opens nothing.
const OTHER_KEYS: [&str; 9] =
    ["project", "space", "issue", "team", "sort", "partition", "primary", "public", "idempotency"];

/// Clones share what is added later.
#[derive(Clone, Default)]
pub(super) struct Secrets(Arc<RwLock<Vec<String>>>);

fn is_name_of_secret(name: &str) -> bool {
    let name = name.to_snake_case();
    let words: Vec<&str> =
        name.split('_').map(|it| it.trim_end_matches(char::is_numeric)).collect();
    let says_secret = |at: usize| {
        let is_other_key =
            words[at].starts_with("key") && at > 0 && OTHER_KEYS.contains(&words[at - 1]);
        WORDS.contains(&words[at]) && !is_other_key
            || ENDINGS.iter().any(|it| words[at].ends_with(it))
    };
    (0..words.len()).any(says_secret) && words.last().is_some_and(|last| !ATTRIBUTES.contains(last))
}

impl Secrets {
    pub fn add(&self, secret: &str) {
        let encoded: String = url::form_urlencoded::byte_serialize(secret.as_bytes()).collect();
        let mut all = self.0.write().unwrap_or_else(PoisonError::into_inner);
        for form in [encoded, secret.to_owned()] {
            if secret.len() >= SHORTEST && !all.contains(&form) {
                all.push(form);
            }
        }
        // What was given at the start stays.
        if all.len() > MOST {
            all.remove(MOST / 2);
        }
    }

    /// Adds a header's or a variable's value if its name says that it is a secret, and a URL's password.
    pub fn consider(&self, name: &str, value: &str) {
        let value = value.trim();
        if let Some(password) = url::Url::parse(value).ok().as_ref().and_then(url::Url::password) {
            self.add(&percent_encoding::percent_decode_str(password).decode_utf8_lossy());
        }
        if !is_name_of_secret(name) {
            return;
        }
        // The first of two words is a scheme, as `Bearer` is.
        self.add(value.split_once(' ').map_or(value, |(_, rest)| rest.trim()));
        if name.eq_ignore_ascii_case("cookie") {
            let cookies = value.split(';').filter_map(|pair| pair.split_once('='));
            cookies.for_each(|(_, value)| self.add(value.trim()));
        }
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

#[test]
fn a_name_is_a_secrets_by_its_words() {
    let secrets = "Authorization X-API-Key apiKey APIKEY GITHUB_PERSONAL_ACCESS_TOKEN PGPASSWORD DB_PASS x-auth-token
        Cookie OPENAI_API_KEY_2 TOKEN_PROD clientSecret Ocp-Apim-Subscription-Key AWS_SECRET_ACCESS_KEY GH_PAT AUTH_HEADER";
    let others = "GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL AUTHORITY KEYBOARD MONKEY MAX_TOKENS TOKENIZER JIRA_PROJECT_KEY
        AUTH_URL X-Auth-User TOKEN_FILE PATH SECRETARY KEYCLOAK_REALM PASSENGER";
    for name in secrets.split_whitespace().chain(others.split_whitespace()) {
        assert_eq!(
            is_name_of_secret(name),
            secrets.split_whitespace().any(|it| it == name),
            "{name}"
        );
    }
}
