//! Which credentials go with an operation, and where, as the document's `security` says.

use indexmap::IndexMap;
use serde_json::{Map, Value};
use url::Url;

use super::OpenApi;
use super::document::follow;
use super::scheme::{Place, Scheme};
use super::tokens::Grant;
use crate::{Error, Result, web};

/// What its user has given a source to sign in with, besides headers.
#[derive(Clone, Default)]
pub(super) struct Credentials {
    /// The value of an `Authorization` header, for each of the two.
    pub bearer: Option<String>,
    pub basic: Option<String>,
    /// For whichever scheme an operation asks for.
    pub key: Option<String>,
    /// By the name of their scheme.
    pub keys: IndexMap<String, String>,
    pub oauth: Option<crate::source::OAuth>,
    /// Whether calls are signed elsewhere, or need not be.
    pub is_anonymous: bool,
}

/// What goes with one operation.
#[derive(Default)]
pub(super) struct Signature {
    pub keys: Vec<Key>,
    pub authorization: Option<Authorization>,
    /// What it needs and was not given, in words.
    pub lacking: Option<String>,
}

pub(super) struct Key {
    pub place: Place,
    pub name: String,
    pub value: String,
}

pub(super) enum Authorization {
    Fixed(String),
    Token(Grant),
}

/// Schemes that are needed together, each with its scopes.
type Requirement = Map<String, Value>;

pub(super) struct Security<'d> {
    source: &'d OpenApi,
    document: &'d Value,
    schemes: IndexMap<&'d str, Scheme<'d>>,
    /// The scheme of the key, for an operation that does not say.
    usual_key: Option<&'d str>,
}

impl Credentials {
    /// A bearer token or a password goes with every call.
    pub fn fixed(&self) -> Option<Authorization> {
        self.bearer.clone().or(self.basic.clone()).map(Authorization::Fixed)
    }
}

impl<'d> Security<'d> {
    pub fn new(source: &'d OpenApi, document: &'d Value) -> Result<Self> {
        let lists = [&document["components"]["securitySchemes"], &document["securityDefinitions"]];
        let schemes = lists.into_iter().filter_map(Value::as_object).flatten();
        let read = |json| follow(document, json).map_or(Scheme::Other, Scheme::read);
        let schemes = schemes.map(|(name, json)| (name.as_str(), read(json))).collect();
        let mut security = Self { source, document, schemes, usual_key: None };
        let given = &source.credentials;
        if given.key.is_some() {
            let nowhere =
                "the document has no `apiKey` scheme; give the key as a header or a bearer token";
            security.usual_key =
                Some(security.most_used_key().ok_or_else(|| Error::config(nowhere))?);
        }
        if let Some(name) = given.keys.keys().find(|name| security.key_scheme(name).is_none()) {
            let known: Vec<_> =
                security.schemes.keys().filter(|it| security.key_scheme(it).is_some()).collect();
            return Err(Error::config(format!(
                "there is a key for {name:?}, and the document's `apiKey` schemes are {known:?}"
            )));
        }
        if given
            .oauth
            .as_ref()
            .is_some_and(|it| it.client_id.is_none() || it.client_secret.is_none())
        {
            return Err(Error::config(
                "an OpenAPI source's `oauth` needs a `client_id` and a `client_secret`",
            ));
        }
        Ok(security)
    }

    /// Whether a parameter is one that a key goes in.
    pub fn has_key_in(&self, place: &str, name: &str) -> bool {
        self.schemes.values().any(|scheme| match (scheme, place) {
            (Scheme::Key(Place::Header, own), "header") => own.eq_ignore_ascii_case(name),
            (Scheme::Key(Place::Query, own), "query")
            | (Scheme::Key(Place::Cookie, own), "cookie") => *own == name,
            _ => false,
        })
    }

    /// Whether a path is where tokens are given out.
    pub fn is_token_path(&self, path: &str) -> bool {
        let path = path.trim_matches('/');
        let is_it = |scheme: &Scheme| matches!(scheme, Scheme::OAuth { url: Some(url), .. } if url.ends_with(path));
        !path.is_empty() && self.schemes.values().any(is_it)
    }

    fn key_scheme(&self, name: &str) -> Option<(Place, &'d str)> {
        match self.schemes.get(name)? {
            Scheme::Key(place, name) => Some((*place, name)),
            _ => None,
        }
    }

    fn most_used_key(&self) -> Option<&'d str> {
        let items = || self.document["paths"].as_object().into_iter().flat_map(Map::values);
        let uses =
            |name: &str, level: &Value| requirements(level).iter().any(|it| it.contains_key(name));
        let rank = |name: &'d str| {
            let operations = items().filter_map(Value::as_object).flat_map(Map::values);
            let count = operations.filter(|it| uses(name, it)).count();
            let place = self.key_scheme(name)?.0;
            Some((
                (self.is_filled(name), !uses(name, self.document), usize::MAX - count, place),
                name,
            ))
        };
        self.schemes
            .keys()
            .copied()
            .filter_map(rank)
            .min_by_key(|(rank, _)| *rank)
            .map(|(_, name)| name)
    }

    /// Whether a scheme has a credential that is plainly its own.
    fn is_filled(&self, name: &str) -> bool {
        let given = &self.source.credentials;
        let has_header = |name: &str| {
            self.source.headers.iter().any(|(own, _)| own.trim().eq_ignore_ascii_case(name))
        };
        let has_token = given.bearer.is_some() || given.oauth.is_some();
        match self.schemes.get(name) {
            _ if given.keys.contains_key(name) => true,
            Some(Scheme::Key(Place::Header, header)) => {
                has_header(header)
                    || header.eq_ignore_ascii_case("authorization")
                        && (has_token || given.basic.is_some())
            }
            Some(Scheme::Key(Place::Cookie, _)) => has_header("cookie"),
            Some(Scheme::Key(Place::Query, _)) => false,
            Some(Scheme::Basic) => given.basic.is_some() || has_header("authorization"),
            Some(Scheme::Bearer | Scheme::OAuth { .. }) => has_token || has_header("authorization"),
            Some(Scheme::Other) => has_header("authorization"),
            None => true,
        }
    }

    pub fn of(&self, operation: &Value, server: Option<&Url>) -> Result<Signature> {
        let given = &self.source.credentials;
        let level = if operation["security"].is_array() { operation } else { self.document };
        let mut alternatives = requirements(level);
        let is_optional = alternatives.is_empty() || alternatives.iter().any(|it| it.is_empty());
        alternatives.retain(|it| !it.is_empty());
        // A whole document says `security: []` only to quiet a linter.
        if alternatives.is_empty() && operation["security"].is_array() {
            return Ok(Signature { authorization: given.fixed(), ..Signature::default() });
        }
        let asked_key = self.scheme_for_key(&alternatives);
        let mut needs: Vec<String> =
            alternatives.iter().map(|it| self.needs(it, asked_key)).collect();
        needs.dedup();
        let is_met = needs.iter().any(String::is_empty);
        // Documents forget `security`, so an operation that is not met gets what the others get.
        let scheme_of_key = asked_key.or(self.usual_key.filter(|_| !is_met));
        Ok(Signature {
            keys: self.keys(&alternatives, scheme_of_key),
            authorization: self.authorization(&alternatives, server)?.or(given.fixed()),
            lacking: (!is_met && !is_optional).then(|| needs.join(", or ")),
        })
    }

    fn unfilled<'r>(&self, requirement: &'r Requirement) -> Vec<&'r str> {
        requirement.keys().map(String::as_str).filter(|name| !self.is_filled(name)).collect()
    }

    /// Where the key that has no scheme of its own does most good.
    fn scheme_for_key<'r>(&self, alternatives: &[&'r Requirement]) -> Option<&'r str> {
        self.source.credentials.key.as_ref()?;
        let mut open = Vec::new();
        for names in alternatives.iter().map(|it| self.unfilled(it)) {
            open.extend(
                names
                    .iter()
                    .filter_map(|name| Some((names.len(), self.key_scheme(name)?.0, *name))),
            );
        }
        open.into_iter().min_by_key(|(count, place, _)| (*count, *place)).map(|(.., name)| name)
    }

    /// What a requirement lacks, in words. It is empty if that is nothing.
    fn needs(&self, requirement: &Requirement, scheme_of_key: Option<&str>) -> String {
        let names =
            self.unfilled(requirement).into_iter().filter(|name| Some(*name) != scheme_of_key);
        names
            .filter_map(|name| Some(self.schemes.get(name)?.words(name)))
            .collect::<Vec<_>>()
            .join(" and ")
    }

    fn keys(&self, alternatives: &[&Requirement], scheme_of_key: Option<&str>) -> Vec<Key> {
        let given = &self.source.credentials;
        let is_asked = |name: &str| {
            alternatives.is_empty() || alternatives.iter().any(|it| it.contains_key(name))
        };
        let named = given
            .keys
            .iter()
            .map(|(name, key)| (name.as_str(), key))
            .filter(|(name, _)| is_asked(name));
        let key = |(scheme, value): (&str, &String)| {
            let (place, name) = self.key_scheme(scheme)?;
            Some(Key { place, name: name.into(), value: value.clone() })
        };
        scheme_of_key.zip(given.key.as_ref()).into_iter().chain(named).filter_map(key).collect()
    }

    fn authorization(
        &self,
        alternatives: &[&Requirement],
        server: Option<&Url>,
    ) -> Result<Option<Authorization>> {
        for (name, scopes) in alternatives.iter().copied().flatten() {
            let found = match self.schemes.get(name.as_str()) {
                Some(Scheme::Basic) => {
                    self.source.credentials.basic.clone().map(Authorization::Fixed)
                }
                Some(Scheme::Bearer | Scheme::OAuth { .. }) => self.token(name, scopes, server)?,
                _ => None,
            };
            if found.is_some() {
                return Ok(found);
            }
        }
        self.token("", &Value::Null, server)
    }

    /// A scheme that does not say where its tokens come from has those of the first that does.
    fn token(
        &self,
        scheme: &str,
        scopes: &Value,
        server: Option<&Url>,
    ) -> Result<Option<Authorization>> {
        let given = &self.source.credentials;
        let Some(client) = &given.oauth else {
            return Ok(given.bearer.clone().map(Authorization::Fixed));
        };
        let declared = self.schemes.get(scheme).into_iter().chain(self.schemes.values()).find_map(
            |it| match it {
                Scheme::OAuth { url, is_discovery } => Some(((*url)?, *is_discovery)),
                _ => None,
            },
        );
        let stated = client.token_url.as_deref().map(|url| (url, false));
        let unknown = || {
            Error::config(
                "the document does not say where to get a token; give `oauth` a `token_url`",
            )
        };
        let (url, is_discovery) = stated.or(declared).ok_or_else(unknown)?;
        let relative = || {
            Url::parse(&format!("{}/", server?.as_str().trim_end_matches('/'))).ok()?.join(url).ok()
        };
        let url = web::url(url).or_else(relative).ok_or_else(unknown)?;
        let is_at_home = server.is_some_and(|it| it.scheme() == "http" && it.host() == url.host());
        if url.scheme() != "https" && !is_at_home && stated.is_none() {
            return Err(Error::config(format!(
                "the document would have the client's secret sent to {} without TLS; give `oauth` a `token_url`",
                web::public(&url)
            )));
        }
        let asked = scopes.as_array().into_iter().flatten().filter_map(Value::as_str);
        let mut scopes: Vec<String> = if client.scopes.is_empty() {
            asked.map(str::to_owned).collect()
        } else {
            client.scopes.clone()
        };
        scopes.sort();
        Ok(Some(Authorization::Token(Grant { url, is_discovery, scopes })))
    }
}

/// Any one of them will do.
fn requirements(level: &Value) -> Vec<&Requirement> {
    level["security"].as_array().into_iter().flatten().filter_map(Value::as_object).collect()
}
