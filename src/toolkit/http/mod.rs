//! GET from a list of hosts.

mod mock;

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::header::{CONTENT_TYPE, LOCATION};
use standin_core::text::decode_reply;
use url::Url;

use super::{Toolkit, blocking, config, fetch, html, made_up};
use crate::{ApiError, Effect, Handler, Live, Result};

const MAX_REDIRECTS: usize = 10;

/// `api.http`: GET from a list of hosts, which is checked again at each redirect. It is a remote source.
///
/// No proxy is used, since the address that a name has could not then be checked.
#[derive(Clone, Debug)]
pub struct Http {
    hosts: Vec<String>,
    allows_private: bool,
    timeout: Duration,
    max_reply: usize,
}

#[standin::data]
#[serde(rename_all = "camelCase")]
struct HttpReply {
    /// After any redirects.
    url: String,
    content_type: String,
    text: String,
}

/// Whether an address is one of the open internet's.
fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(it) => !matches!(
            it.octets(),
            [0 | 10 | 127 | 224.., ..]
                | [100, 64..128, ..]
                | [169, 254, ..]
                | [172, 16..32, ..]
                | [192, 168, ..]
                | [192, 0, 0, _]
                | [198, 18..20, ..]
        ),
        // NAT64 stands for the IPv4 address at its end; Teredo and 6to4 hide one.
        IpAddr::V6(it) => match it.segments() {
            [0x64, 0xff9b, 0, 0, 0, 0, ..] => {
                is_public(IpAddr::from((it.to_bits() as u32).to_be_bytes()))
            }
            [0x2001, 0, ..] | [0x2002, ..] => false,
            [first, ..] => first & 0xe000 == 0x2000,
        },
    }
}

/// The connection goes to the very addresses that were checked.
struct PublicOnly;

impl Resolve for PublicOnly {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move {
            let found: Vec<SocketAddr> =
                tokio::net::lookup_host((name.as_str(), 0)).await?.collect();
            if !found.iter().all(|it| is_public(it.ip())) {
                return Err(
                    "that name has a private address; if that is meant, set `allow_private`".into(),
                );
            }
            Ok(Box::new(found.into_iter()) as Addrs)
        })
    }
}

/// One entry of the list.
struct Allowed {
    host: String,
    /// With none, the scheme's own.
    port: Option<u16>,
    /// It stands for the names below the host.
    below: bool,
}

impl Allowed {
    fn parse(entry: &str) -> Result<Self> {
        let rest = entry.strip_prefix("*.").unwrap_or(entry);
        let url = Url::parse(&format!("http://{rest}"))
            .ok()
            .filter(|_| !rest.contains(['/', '*', '@', '?', '#']));
        let port = rest.rsplit_once(':').and_then(|it| it.1.parse().ok());
        let allowed = url.and_then(|url| {
            Some(Self { host: url.host_str()?.into(), port, below: rest != entry })
        });
        allowed.ok_or_else(|| {
            config(format!(
                "{entry:?} is no host; write example.com, *.example.com or example.com:8443"
            ))
        })
    }

    fn admits(&self, url: &Url) -> bool {
        let before = url.host_str().and_then(|it| it.strip_suffix(&self.host));
        let port = if self.port.is_some() { url.port_or_known_default() } else { url.port() };
        before.is_some_and(|it| if self.below { it.ends_with('.') } else { it.is_empty() })
            && port == self.port
    }
}

#[derive(Clone)]
struct Hosts(Arc<[Allowed]>);

impl Hosts {
    fn expect(&self, url: &Url) -> Result<(), ApiError> {
        if matches!(url.scheme(), "http" | "https") && self.0.iter().any(|it| it.admits(url)) {
            return Ok(());
        }
        let origin = url.origin().ascii_serialization();
        Err(ApiError::new("forbidden", format!("{origin} is not among the allowed hosts")))
    }

    /// A script's URL, if it may be fetched.
    fn url(&self, given: &str) -> Result<Url, ApiError> {
        let url = crate::web::url(given)
            .ok_or_else(|| ApiError::new("forbidden", "give a whole http or https URL"))?;
        self.expect(&url).map(|()| url)
    }
}

struct Client {
    client: reqwest::Client,
    hosts: Hosts,
    max_reply: usize,
}

impl Client {
    async fn get(&self, given: &str) -> Result<(Url, HttpReply), ApiError> {
        let mut url = self.hosts.url(given)?;
        for _ in 0..=MAX_REDIRECTS {
            self.hosts.expect(&url)?;
            let response = self.client.get(url.clone()).send().await.map_err(fetch::unreachable)?;
            let header = |name| {
                Some(String::from_utf8_lossy(response.headers().get(name)?.as_bytes()).into_owned())
            };
            if let Some(next) = header(LOCATION).filter(|_| response.status().is_redirection()) {
                url = url
                    .join(&next)
                    .map_err(|_| ApiError::new("network", "a redirect leads to no URL"))?;
                continue;
            }
            let content_type = header(CONTENT_TYPE).unwrap_or_default();
            let text = decode(&fetch::body(response, self.max_reply).await?, &content_type);
            if text.contains('\0') {
                return Err(ApiError::new(
                    "not_text",
                    format!("the reply is {content_type:?}, and not text"),
                ));
            }
            return Ok((url.clone(), HttpReply { url: url.into(), content_type, text }));
        }
        Err(ApiError::new("network", "there were more than 10 redirects"))
    }

    async fn page(&self, given: &str) -> Result<String, ApiError> {
        let (url, HttpReply { content_type, text, .. }) = self.get(given).await?;
        match content_type.to_lowercase().contains("html") {
            true => {
                blocking(move || {
                    html::to_markdown(&text, Some(&url))
                        .map_err(|error| super::too_much(error.to_string()))
                })
                .await
            }
            false => Ok(text),
        }
    }
}

/// By the `charset` of the header, or else of a page's `<meta>`.
fn decode(bytes: &[u8], content_type: &str) -> String {
    let start = if content_type.contains("html") { &bytes[..bytes.len().min(1024)] } else { &[] };
    decode_reply(bytes, &format!("{content_type} {}", String::from_utf8_lossy(start)))
}

impl Http {
    /// Each host is `example.com`, `*.example.com` or `example.com:8443`. The model is shown the list.
    pub fn new(hosts: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            hosts: hosts.into_iter().map(Into::into).collect(),
            allows_private: false,
            timeout: Duration::from_secs(30),
            max_reply: fetch::MAX_REPLY,
        }
    }

    /// Lets the listed names have private addresses. An address that is itself listed is always allowed.
    pub fn allow_private(self) -> Self {
        Self { allows_private: true, ..self }
    }

    /// Limits one call, with its redirects. The default is 30 seconds.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Limits a reply's bytes. The default is 8 MB.
    pub fn max_reply(self, max_reply: usize) -> Self {
        Self { max_reply, ..self }
    }

    /// Checks the list. Nothing is fetched.
    pub fn open(self) -> Result<Toolkit> {
        if self.hosts.is_empty() {
            return Err(config("the http toolkit needs at least one host"));
        }
        let allowed = Hosts(self.hosts.iter().map(|it| Allowed::parse(it)).collect::<Result<_>>()?);
        let builder = crate::web::builder().no_proxy();
        let client = crate::web::built(if self.allows_private {
            builder
        } else {
            builder.dns_resolver(PublicOnly)
        })?;
        let one = Arc::new(Client { client, hosts: allowed.clone(), max_reply: self.max_reply });
        let hosts = self.hosts.join(", ");
        let other = one.clone();
        let get = Handler::new("get", Effect::Read, move |url: String| {
            let client = one.clone();
            async move { Ok(client.get(&url).await?.1) }
        });
        let page = Handler::new("page", Effect::Read, move |url: String| {
            let client = other.clone();
            async move { client.page(&url).await }
        });
        let get = get.doc(&format!("GETs a URL on one of these hosts: {hosts}. A status other than 2xx throws, with `status`."));
        let handlers = [get, page.doc("The page at such a URL, as Markdown.")]
            .map(|it| it.timeout(self.timeout));
        let live = Live::from_handlers(handlers)?.remote().identity(&format!("GET from {hosts}"));
        let mock =
            made_up::mock_of_handlers(&live, move |context| mock::handlers(&allowed, context));
        Ok(Toolkit::new("http", live, mock))
    }
}

#[test]
fn toolkits_tell_public_addresses_and_listed_hosts_from_others() {
    let private = "127.0.0.1 0.0.0.0 10.1.2.3 100.64.0.1 169.254.1.1 172.31.0.1 192.168.0.1 255.255.255.255 :: ::1 fd00::1 fe80::1 ::ffff:10.0.0.1 64:ff9b::7f00:1 2002:a00:1::";
    assert!(private.split(' ').all(|it| !is_public(it.parse().unwrap())));
    assert!(
        "203.0.113.5 172.32.0.1 2001:db8::1 64:ff9b::cb00:7105"
            .split(' ')
            .all(|it| is_public(it.parse().unwrap()))
    );
    let admits = |entry, url: &str| Allowed::parse(entry).unwrap().admits(&url.parse().unwrap());
    assert!(
        admits("Shop.test", "https://SHOP.test/x")
            && admits("*.shop.test", "http://a.b.shop.test")
            && admits("shop.test:80", "http://shop.test")
    );
    for url in [
        "http://myshop.test",
        "http://shop.test.evil.test",
        "http://shop.test@evil.test",
        "http://shop.test:81",
        "http://a.shop.test",
    ] {
        assert!(!admits("shop.test", url), "{url}");
    }
    assert!(
        !admits("*.shop.test", "http://myshop.test")
            && Allowed::parse("*").is_err()
            && Allowed::parse("https://shop.test").is_err()
    );
}
