//! One way to sign in that a document declares.

use serde_json::{Map, Value};

pub(super) enum Scheme<'d> {
    Key(Place, &'d str),
    Basic,
    Bearer,
    OAuth {
        url: Option<&'d str>,
        is_discovery: bool,
    },
    /// Digest, a client certificate and the like.
    Other,
}

/// The best is first: a query ends up in logs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Place {
    Header,
    Cookie,
    Query,
}

impl<'d> Scheme<'d> {
    pub fn read(json: &'d Value) -> Self {
        let lower = |key: &str| json[key].as_str().unwrap_or_default().to_lowercase();
        match (&*lower("type"), &*lower("scheme"), json["name"].as_str()) {
            ("apikey", _, Some(name)) => match &*lower("in") {
                "query" => Self::Key(Place::Query, name),
                "cookie" => Self::Key(Place::Cookie, name),
                _ => Self::Key(Place::Header, name),
            },
            ("basic", ..) | ("http", "basic", _) => Self::Basic,
            ("http", "bearer", _) => Self::Bearer,
            ("openidconnect", ..) => {
                Self::OAuth { url: json["openIdConnectUrl"].as_str(), is_discovery: true }
            }
            ("oauth2", ..) => {
                let flows = json["flows"].as_object().into_iter().flat_map(Map::values);
                let mut flows =
                    [&json["flows"]["clientCredentials"], json].into_iter().chain(flows);
                Self::OAuth {
                    url: flows.find_map(|it| it["tokenUrl"].as_str()),
                    is_discovery: false,
                }
            }
            _ => Self::Other,
        }
    }

    pub fn words(&self, name: &str) -> String {
        match self {
            Self::Key(..) => format!("the API key {name:?}"),
            Self::Basic => "a user and a password".into(),
            Self::Bearer => "a bearer token".into(),
            Self::OAuth { .. } => "an OAuth client or a bearer token".into(),
            Self::Other => format!("{name:?} in a header"),
        }
    }
}
