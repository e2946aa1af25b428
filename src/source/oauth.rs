//! An OAuth 2 client, as its user registered it with a service.

use std::collections::BTreeMap;

use serde::Deserialize;

/// An OAuth 2 client, for [`OpenApi::oauth`](super::OpenApi::oauth) or [`Mcp::oauth`](super::Mcp::oauth).
///
/// ```
/// let mut client = standin::source::OAuth::new("reports", "the-secret");
/// client.scopes = vec!["orders.read".into()];
/// ```
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct OAuth {
    /// Without one, an MCP server is asked to register a client.
    #[serde(alias = "client-id")]
    pub client_id: Option<String>,
    /// OpenAPI needs one.
    #[serde(alias = "client-secret")]
    pub client_secret: Option<String>,
    /// Replaces those that the document or the server asks for.
    pub scopes: Vec<String>,
    /// For OpenAPI: replaces the document's `tokenUrl`.
    #[serde(alias = "token-url")]
    pub token_url: Option<String>,
    /// For OpenAPI: further fields of the request for a token, such as `audience`.
    pub parameters: BTreeMap<String, String>,
    /// For MCP: the port of `http://127.0.0.1:PORT/callback`, where the browser returns. The default is any free one.
    pub port: Option<u16>,
    /// For MCP: lets the server name an authorization server on a private network.
    #[serde(alias = "allow-private")]
    pub allow_private: bool,
}

impl OAuth {
    /// A client with its id and its secret.
    pub fn new(client_id: impl Into<String>, client_secret: impl Into<String>) -> Self {
        Self {
            client_id: Some(client_id.into()),
            client_secret: Some(client_secret.into()),
            ..Self::default()
        }
    }
}

impl std::fmt::Debug for OAuth {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("OAuth").field("client_id", &self.client_id).finish_non_exhaustive()
    }
}
