//! The requests of one call, a page at a time.

use reqwest::header::HeaderMap;
use serde_json::{Map, Value};
use url::Url;

use super::operation::Operation;
use super::send::Client;
use super::{media, request};
use crate::source::Arguments;
use crate::source::json::with_long_ids_as_numbers;
use crate::source::paging::{Fetch, Page};
use crate::{ApiError, CallContext, Method, Spec};

pub(super) struct Call<'c> {
    pub client: &'c Client,
    pub operation: &'c Operation,
    pub method: &'c Method,
    pub spec: &'c Spec,
    pub context: &'c CallContext,
    /// The URL of the last page, which a link counts from.
    pub here: Option<Url>,
}

impl Fetch for Call<'_> {
    const FOLLOWS_LINKS: bool = true;

    async fn page(&mut self, arguments: &Arguments, link: Option<&str>) -> Result<Page, ApiError> {
        let arguments = with_long_ids_as_numbers(arguments, self.method, self.spec);
        let mut request = request::build(self.operation, &arguments)?;
        if let (Some(link), Some(here), Some(server)) = (link, &self.here, &self.operation.server) {
            let no_url = |_| ApiError::new("paging", "the link to its next page is no URL");
            request.url = at_home(&here.join(link).map_err(no_url)?, server, here);
        }
        if let Some(key) = self.context.idempotency_key().and_then(|key| key.parse().ok()) {
            request.headers.insert("idempotency-key", key);
        }
        self.here = Some(request.url.clone());
        let response =
            self.client.send(request, self.operation.reads, &self.operation.signature).await?;
        let value = media::value_of(
            &response,
            &self.operation.expected,
            &self.client.secrets,
            self.context,
        );
        Ok(Page { value, headers: as_object(&response.headers), bytes: response.bytes.len() })
    }
}

/// A link's path and query on the server that was asked, which behind a proxy knows neither its own host nor its base path.
fn at_home(link: &Url, server: &Url, here: &Url) -> Url {
    let mut url = here.clone();
    let base = server.path().trim_end_matches('/');
    let lacks_base = !link.path().starts_with(base) && here.path().ends_with(link.path());
    url.set_path(if lacks_base { here.path() } else { link.path() });
    url.set_query(link.query());
    url
}

fn as_object(headers: &HeaderMap) -> Value {
    let joined = |name| {
        let values: Vec<&str> =
            headers.get_all(name).iter().filter_map(|it| it.to_str().ok()).collect();
        values.join(", ").into()
    };
    headers.keys().map(|name| (name.to_string(), joined(name))).collect::<Map<_, _>>().into()
}
