//! The models that a server has, for a user who named one that it lacks.

use serde_json::Value;

use super::endpoint::Endpoint;
use super::providers::Dialect;
use super::{items, text};
use crate::text::clip;

/// Names in one message. Some servers have hundreds.
const SHOWN: usize = 30;

/// Names the server's models, nearest first, unless it gives no list or has `model` after all.
pub(super) async fn advice(
    http: &reqwest::Client,
    endpoint: &Endpoint,
    model: &str,
) -> Option<String> {
    let route =
        if endpoint.provider.dialect == Dialect::Anthropic { "/v1/models" } else { "/models" };
    let json = endpoint.look_up(http, route).await?;
    let today = jiff::Timestamp::now().strftime("%F").to_string();
    let is_served =
        |entry: &&Value| entry["shutdown_date"].as_str().is_none_or(|day| *day > *today);
    let mut names: Vec<String> = items(json.get("data")?)
        .filter(is_served)
        .map(|entry| clip(text(&entry["id"]).trim_start_matches("models/"), 100))
        .filter(|name| !name.is_empty())
        .collect();
    if names.iter().any(|name| name == model) && endpoint.provider.dialect != Dialect::Azure {
        return None;
    }
    names.sort_by_cached_key(|name| (-1e6 * strsim::jaro_winkler(name, model)) as i64);
    let mut list = endpoint.redact(&names[..names.len().min(SHOWN)].join(", "));
    if names.len() > SHOWN {
        list += &format!(" and {} more", names.len() - SHOWN);
    }
    Some(match endpoint.provider.dialect {
        _ if names.is_empty() => "the server lists no models".into(),
        Dialect::Azure => {
            format!(
                "name one of your deployments; the models that can be deployed there are {list}"
            )
        }
        _ => format!("name one of the models that it has: {list}"),
    })
}
