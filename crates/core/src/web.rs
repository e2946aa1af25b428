//! What the HTTP clients share.

use std::time::Duration;

use reqwest::header::HeaderMap;

/// The wait that a server asks for: in milliseconds, in seconds, or as a date.
pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = |name: &str| Some(headers.get(name)?.to_str().ok()?.trim());
    let number = |name| text(name)?.parse::<f64>().ok();
    let until = || {
        let time =
            jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text("retry-after")?).ok()?;
        Some(time.duration_since(jiff::Timestamp::now()).as_secs_f64())
    };
    let seconds = number("retry-after-ms")
        .map(|it| it / 1000.0)
        .or_else(|| number("retry-after"))
        .or_else(until)?;
    Some(Duration::try_from_secs_f64(seconds.max(0.0)).unwrap_or(Duration::MAX))
}

/// Why a request failed, without its URL, which may hold a key.
pub fn cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes =
        std::iter::successors(Some(&error as &dyn std::error::Error), |&error| error.source());
    causes.last().map(ToString::to_string).unwrap_or_default()
}

/// A client that follows no redirect, which could carry a credential elsewhere.
pub fn client() -> crate::Result<reqwest::Client> {
    built(builder())
}

/// Reading the platform's certificates takes 10 ms, and plain HTTP to this machine needs none.
pub fn client_for(url: Option<&reqwest::Url>) -> crate::Result<reqwest::Client> {
    match url.filter(|url| url.scheme() == "http").and_then(reqwest::Url::host_str) {
        Some("localhost" | "127.0.0.1" | "[::1]") => built(builder().no_proxy().tls_certs_only([])),
        _ => client(),
    }
}

pub fn builder() -> reqwest::ClientBuilder {
    let builder = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none());
    // A write on a connection that the server has just closed would have an unknown outcome.
    let builder =
        builder.pool_idle_timeout(Duration::from_secs(2)).connect_timeout(Duration::from_secs(15));
    builder.user_agent(concat!("standin/", env!("CARGO_PKG_VERSION")))
}

pub fn built(builder: reqwest::ClientBuilder) -> crate::Result<reqwest::Client> {
    builder.build().map_err(|error| {
        crate::Error::new(crate::ErrorKind::Config, format!("cannot set up HTTP: {error}"))
    })
}

/// An `http` or `https` URL.
pub fn url(text: &str) -> Option<reqwest::Url> {
    reqwest::Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}

/// A URL without the parts that may hold a credential.
pub fn public(url: &reqwest::Url) -> String {
    let masked = |segment: &str| match segment.len() >= 12
        && segment.contains(|c: char| c.is_ascii_digit())
    {
        true => format!("#{:04x}", mark(segment.bytes())),
        false => segment.into(),
    };
    format!(
        "{}{}",
        url.origin().ascii_serialization(),
        url.path().trim_end_matches('/').split('/').map(masked).collect::<Vec<_>>().join("/")
    )
}

/// Enough of a text to tell it from another, and too little to find it out from.
pub fn mark(bytes: impl Iterator<Item = u8>) -> u16 {
    bytes.fold(0, |mark, byte| mark.wrapping_mul(31).wrapping_add(byte.into()))
}
