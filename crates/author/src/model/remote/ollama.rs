//! What is particular to Ollama: its variable for the address, and the size of its context.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use serde_json::Value;

use super::endpoint::Endpoint;
use super::{items, text};

/// Tokens, on a machine with less than 24 GB of video memory.
const USUAL_CONTEXT: u64 = 4096;

/// The base URL for a value of `OLLAMA_HOST`, read as Ollama's own client reads it.
pub(super) fn base_url(given: &str) -> String {
    let given = given.trim().trim_matches(['"', '\'']).trim();
    let (scheme, rest, usual_port) = match given.split_once("://") {
        Some(("http", rest)) => ("http", rest, 80),
        Some(("https", rest)) => ("https", rest, 443),
        Some((scheme, rest)) => (scheme, rest, 11434),
        None if given == "ollama.com" => ("https", given, 443),
        None => ("http", given, 11434),
    };
    let (address, path) = rest.split_once('/').unwrap_or((rest, ""));
    let is_bare_ipv6 = address.trim_matches(['[', ']']).parse::<Ipv6Addr>().is_ok();
    let (host, port) = match address.rsplit_once(':') {
        Some((host, port)) if !is_bare_ipv6 && !port.contains('@') => (host, port),
        _ => (address, ""),
    };
    // The variable also says where the server listens, and no client can connect to "anywhere".
    let host = match host.trim_matches(['[', ']']).parse() {
        Ok(IpAddr::V6(ip)) if ip.is_unspecified() => format!("[{}]", Ipv6Addr::LOCALHOST),
        Ok(IpAddr::V6(ip)) => format!("[{ip}]"),
        Ok(IpAddr::V4(ip)) if ip.is_unspecified() => Ipv4Addr::LOCALHOST.to_string(),
        _ if host.is_empty() => Ipv4Addr::LOCALHOST.to_string(),
        _ => host.into(),
    };
    let port: u16 = port.parse().unwrap_or(usual_port);
    let mut parts: Vec<&str> = path.split('/').filter(|part| !part.is_empty()).collect();
    if !parts.contains(&"v1") {
        parts.push("v1");
    }
    format!("{scheme}://{host}:{port}/{}", parts.join("/"))
}

/// Whether a reply is Ollama's, under whatever provider's name it was asked.
pub(super) fn wrote(reply: &Value) -> bool {
    reply["system_fingerprint"] == "fp_ollama"
}

/// The context that a model has just run with, in tokens. Ollama's cloud gives each its largest.
pub(super) async fn context_size(
    http: &reqwest::Client,
    endpoint: &Endpoint,
    model: &str,
) -> Option<u64> {
    if model.ends_with("cloud") || endpoint.origin() == "https://ollama.com" {
        return None;
    }
    let loaded = endpoint.look_up(http, "/api/ps").await.unwrap_or_default();
    let untagged = |name: &str| name.trim_end_matches(":latest").to_lowercase();
    let entry = items(&loaded["models"]).find(|it| untagged(text(&it["name"])) == untagged(model));
    let stated = entry.and_then(|entry| entry["context_length"].as_u64());
    Some(stated.filter(|size| *size > 0).unwrap_or(USUAL_CONTEXT))
}

#[cfg(test)]
mod tests {
    use super::base_url;

    #[test]
    fn every_form_of_the_host_gives_the_address_that_ollama_would_use() {
        for (given, url) in [
            ("box", "http://box:11434/v1"),
            ("box:1234", "http://box:1234/v1"),
            (":1234", "http://127.0.0.1:1234/v1"),
            ("box:", "http://box:11434/v1"),
            ("box:66000", "http://box:11434/v1"),
            ("0.0.0.0", "http://127.0.0.1:11434/v1"),
            ("http://0.0.0.0:1234/", "http://127.0.0.1:1234/v1"),
            ("::1", "http://[::1]:11434/v1"),
            ("[::1]", "http://[::1]:11434/v1"),
            ("[::]:1234", "http://[::1]:1234/v1"),
            (" \"box:1234\" ", "http://box:1234/v1"),
            ("' box '", "http://box:11434/v1"),
            ("http://box", "http://box:80/v1"),
            ("https://box", "https://box:443/v1"),
            ("https://me:pw@box", "https://me:pw@box:443/v1"),
            ("https://box/llm/", "https://box:443/llm/v1"),
            ("box/llm", "http://box:11434/llm/v1"),
            ("http://box:1234/v1", "http://box:1234/v1"),
            ("ollama.com", "https://ollama.com:443/v1"),
        ] {
            assert_eq!(base_url(given), url, "{given}");
        }
    }

    #[test]
    fn a_base_url_is_its_own_and_no_text_panics() {
        let pieces = ["http://", "box", ":", "1", "/", "[", "]", "::", "é", "0.0.0.0", "v1"];
        let mut rng = fastrand::Rng::with_seed(16);
        for _ in 0..2000 {
            let given: String =
                (0..rng.usize(..6)).map(|_| pieces[rng.usize(..pieces.len())]).collect();
            let url = base_url(&given);
            if crate::web::url(&url).is_some() {
                assert_eq!(base_url(&url), url, "{given}");
            }
        }
    }
}
