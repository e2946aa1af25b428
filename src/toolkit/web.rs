//! Web search, through a provider.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use serde_json::{Value, json};
use url::Url;

use super::{Toolkit, config, fetch};
use crate::{ApiError, Effect, Handler, Live, Result};

const HITS: usize = 10;

type Search = dyn Fn(String) -> BoxFuture<'static, Result<Vec<WebHit>, ApiError>> + Send + Sync;

/// `api.web`: a search through a provider. It is a remote source.
#[derive(Clone)]
pub struct Web {
    provider: Provider,
    base_url: String,
    timeout: Duration,
}

#[derive(Clone)]
enum Provider {
    Tavily(String),
    SerpApi(String),
    SearXng,
    Own(Arc<Search>),
}

/// One result of a search.
#[standin::data]
#[derive(Clone, Debug)]
pub struct WebHit {
    /// The page's title.
    pub title: String,
    /// Its address.
    pub url: String,
    /// A few of its sentences.
    pub snippet: String,
}

impl Web {
    fn of(provider: Provider, base_url: &str) -> Self {
        Self { provider, base_url: base_url.into(), timeout: Duration::from_secs(30) }
    }

    /// Tavily, with its key.
    pub fn tavily(key: &str) -> Self {
        Self::of(Provider::Tavily(key.trim().into()), "https://api.tavily.com")
    }

    /// Google through SerpAPI, with its key.
    pub fn serpapi(key: &str) -> Self {
        Self::of(Provider::SerpApi(key.trim().into()), "https://serpapi.com")
    }

    /// A SearXNG server that has `json` among its `search.formats`.
    pub fn searxng(base_url: &str) -> Self {
        Self::of(Provider::SearXng, base_url)
    }

    /// A provider of your own, which is given the query.
    pub fn custom<F>(search: impl Fn(String) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<Vec<WebHit>, ApiError>> + Send + 'static,
    {
        Self::of(
            Provider::Own(Arc::new(move |query| Box::pin(search(query)))),
            "https://own.invalid",
        )
    }

    /// Replaces the provider's address.
    pub fn base_url(self, base_url: &str) -> Self {
        Self { base_url: base_url.into(), ..self }
    }

    /// Limits one search. The default is 30 seconds.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Checks the settings. Nothing is fetched.
    pub fn open(self) -> Result<Toolkit> {
        let base = crate::web::url(&format!("{}/", self.base_url.trim_end_matches('/')));
        let base = base.ok_or_else(|| {
            config("the search provider's base URL must begin with http:// or https://")
        })?;
        let client = crate::web::client()?;
        let identity = format!("search at {}", crate::web::public(&base));
        let search = Handler::new("search", Effect::Read, move |query: String| {
            self.provider.clone().search(client.clone(), base.clone(), query)
        });
        let search = search
            .doc("Searches the web for some words, and gives up to 10 pages, best first.")
            .timeout(self.timeout);
        Ok(Toolkit::new("web", Live::from_handlers([search])?.remote().identity(&identity)))
    }
}

impl Provider {
    async fn search(
        self,
        client: reqwest::Client,
        base: Url,
        query: String,
    ) -> Result<Vec<WebHit>, ApiError> {
        let get = |path, pairs: &[(&str, &str)]| {
            Ok::<_, ApiError>(client.get(Url::parse_with_params(base.join(path)?.as_str(), pairs)?))
        };
        let (request, [list, url, snippet]) = match self {
            Self::Own(search) => return search(query).await,
            Self::Tavily(key) => {
                let body = json!({ "query": query, "max_results": HITS });
                (
                    client.post(base.join("search")?).bearer_auth(key).json(&body),
                    ["results", "url", "content"],
                )
            }
            Self::SerpApi(key) => (
                get("search.json", &[("engine", "google"), ("q", &query), ("api_key", &key)])?,
                ["organic_results", "link", "snippet"],
            ),
            Self::SearXng => (
                get("search", &[("q", &query), ("format", "json")])?,
                ["results", "url", "content"],
            ),
        };
        let reply = fetch::json(request).await?;
        let text = |it: &Value| it.as_str().unwrap_or_default().to_owned();
        let hits = match reply[list].as_array() {
            Some(hits) => &**hits,
            // SerpAPI has no list when it found nothing.
            None if reply["search_metadata"]["status"] == "Success" => &[],
            None => {
                return Err(ApiError::new(
                    "network",
                    format!("the provider's reply has no `{list}`; check its key and its base URL"),
                ));
            }
        };
        Ok(hits
            .iter()
            .take(HITS)
            .map(|it| WebHit {
                title: text(&it["title"]),
                url: text(&it[url]),
                snippet: text(&it[snippet]),
            })
            .collect())
    }
}

impl std::fmt::Debug for Web {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Web").finish_non_exhaustive()
    }
}
