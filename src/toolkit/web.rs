//! Web search, through a provider.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use serde_json::{Value, json};
use standin_core::mock::{MockContext, World};
use url::Url;

use super::{Toolkit, config, fetch, made_up};
use crate::{ApiError, CallContext, Effect, Handler, Live, Result};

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
        let search =
            Handler::with_context("search", Effect::Read, move |query: String, context| {
                self.provider.clone().search(client.clone(), base.clone(), query, context)
            });
        let search = search
            .doc("Searches the web for some words, and gives up to 10 pages, best first.")
            .timeout(self.timeout);
        let live = Live::from_handlers([search])?.remote().identity(&identity);
        let mock = made_up::mock_of_handlers(&live, |context| {
            let search =
                move |query: String| std::future::ready(Ok(made_up_hits(&query, &context)));
            vec![Handler::new("search", Effect::Read, search)]
        });
        Ok(Toolkit::new("web", live, mock))
    }
}

impl Provider {
    async fn search(
        self,
        client: reqwest::Client,
        base: Url,
        query: String,
        context: CallContext,
    ) -> Result<Vec<WebHit>, ApiError> {
        let get = |path, pairs: &[(&str, &str)]| {
            Ok::<_, ApiError>(client.get(Url::parse_with_params(base.join(path)?.as_str(), pairs)?))
        };
        let (request, [list, url, snippet]) = match &self {
            Self::Own(search) => return search(query).await,
            Self::Tavily(key) => {
                let body = json!({ "query": query, "max_results": HITS });
                (
                    client.post(base.join("search")?).bearer_auth(key).json(&body),
                    ["results", "url", "content"],
                )
            }
            Self::SerpApi(key) => (
                get("search.json", &[("engine", "google"), ("q", &query), ("api_key", key)])?,
                ["organic_results", "link", "snippet"],
            ),
            Self::SearXng => (
                get("search", &[("q", &query), ("format", "json")])?,
                ["results", "url", "content"],
            ),
        };
        let reply = fetch::json(request).await?;
        let hits = match (reply[list].as_array(), self.failure_in(&reply)) {
            (Some(hits), None) => &**hits,
            (Some(hits), Some(why)) if !hits.is_empty() => {
                context.warn(format!("a web search may have missed pages: {why}"));
                hits
            }
            (_, Some(why)) => {
                return Err(ApiError::new("provider", format!("the search failed: {why}")));
            }
            (None, None) if serpapi_has_succeeded(&reply) => &[],
            (None, None) => {
                let message =
                    format!("the provider's reply has no `{list}`; check its key and its base URL");
                return Err(ApiError::new("network", message));
            }
        };
        let text = |it: &Value| it.as_str().unwrap_or_default().to_owned();
        let hit = |it: &Value| WebHit {
            title: text(&it["title"]),
            url: text(&it[url]),
            snippet: text(&it[snippet]),
        };
        Ok(hits.iter().take(HITS).map(hit).collect())
    }

    /// What went wrong, though the reply's status says that nothing did.
    fn failure_in(&self, reply: &Value) -> Option<String> {
        let words = |it: &Value| it.as_str().map_or_else(|| it.to_string(), str::to_owned);
        // SearXNG gives each engine that failed as its name and the reason.
        let engines = reply["unresponsive_engines"].as_array().into_iter().flatten();
        let engines =
            Vec::from_iter(engines.map(|it| format!("{} ({})", words(&it[0]), words(&it[1]))));
        let said =
            [&reply["error"], &reply["detail"]["error"]].into_iter().find(|it| !it.is_null());
        let why = match (said, reply["search_metadata"]["status"].as_str()) {
            _ if !engines.is_empty() => format!("no answer came from {}", engines.join(", ")),
            _ if serpapi_has_succeeded(reply) => return None,
            (Some(said), _) => words(said),
            (None, Some(status)) => format!("its status is {status}"),
            (None, None) => return None,
        };
        let why = match self {
            Self::Tavily(key) | Self::SerpApi(key) if !key.is_empty() => why.replace(key, "***"),
            _ => why,
        };
        Some(crate::text::clip(&why, 300))
    }
}

/// When it has found nothing, it gives an `error` and no list.
fn serpapi_has_succeeded(reply: &Value) -> bool {
    reply["search_metadata"]["status"] == "Success"
}

/// They are on the site that the query or the script asks for, so that a script can go on to fetch them.
fn made_up_hits(query: &str, context: &MockContext) -> Vec<WebHit> {
    let site = query.split_whitespace().find_map(|word| word.strip_prefix("site:"));
    let sought = context.sought_parts("url").into_iter().chain(context.sought_wholes("hostname"));
    let as_site = |text: String| {
        let host = text.rsplit("//").next()?.trim_matches('/');
        let start = if host.starts_with('.') { "www" } else { "" };
        let url = crate::web::url(&format!("https://{start}{host}"))?;
        url.host_str()?.contains('.').then(|| url.as_str().trim_end_matches('/').to_owned())
    };
    let mut sites: Vec<String> = match site {
        Some(site) => Vec::from_iter(as_site(site.into())),
        None => sought.filter_map(as_site).collect(),
    };
    if sites.is_empty() {
        sites.push("https://example.com".into());
    }
    let hit = |row: usize| WebHit {
        title: context.text("title", row),
        url: format!("{}/page-{}", sites[row % sites.len()], row + 1),
        snippet: context.text("snippet", row),
    };
    (0..if context.world() == World::Empty { 0 } else { HITS }).map(hit).collect()
}

impl std::fmt::Debug for Web {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Web").finish_non_exhaustive()
    }
}
