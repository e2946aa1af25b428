//! Gets the document, and reads what it says of the whole API.

use std::path::Path;

use serde_json::Value;
use url::Url;

use super::OpenApi;
use super::send::Client;
use crate::web;
use crate::{Error, ErrorKind, Result};

const MAX_BYTES: usize = 256 << 20;

pub(super) async fn load(source: &OpenApi) -> Result<Value> {
    let url = web::url(&source.location);
    let name = url.as_ref().map_or_else(|| source.location.clone(), web::public);
    let unreadable =
        |why: String| Error::new(ErrorKind::Source, format!("cannot read {name}: {why}"));
    let text = match url {
        Some(url) => {
            let mut source = source.clone().max_reply(MAX_BYTES);
            // Credentials are for the API, and a document is often kept elsewhere.
            if source
                .base_url
                .as_deref()
                .and_then(web::url)
                .is_none_or(|base| base.origin() != url.origin())
            {
                source.headers.clear();
            }
            let bytes = Client::new(&source, None, Default::default())?.download(url).await;
            crate::text::decode(&bytes.map_err(|error| unreadable(error.message().into()))?)
        }
        None => crate::text::read(Path::new(&source.location))?,
    };
    let document = parse(&text).map_err(unreadable)?;
    let version = |key: &str| {
        document.get(key).map(|it| it.as_str().map_or_else(|| it.to_string(), str::to_owned))
    };
    match version("openapi").or_else(|| version("swagger")) {
        Some(version) if version.starts_with(['2', '3']) => Ok(document),
        Some(version) => Err(unreadable(format!(
            "it has version {version}; OpenAPI 3 and Swagger 2 can be read"
        ))),
        None => Err(unreadable(
            "it is no OpenAPI document: it has no `openapi` or `swagger` field".into(),
        )),
    }
}

fn parse(text: &str) -> Result<Value, String> {
    if text.trim_start().starts_with('{') {
        return serde_json::from_str(text).map_err(|error| format!("it is not JSON: {error}"));
    }
    // The parser's frames are large, and it recurses.
    std::thread::scope(|scope| {
        let read = || {
            let mut budget = serde_saphyr::Budget::default();
            budget.max_events = 20_000_000;
            budget.max_nodes = 10_000_000;
            budget.max_total_scalar_bytes = MAX_BYTES;
            budget.max_depth = 100;
            budget.enforce_alias_anchor_ratio = false;
            let mut options = serde_saphyr::Options::default();
            // `NO` is a country, and `on` a word.
            (options.budget, options.strict_booleans, options.with_snippet) =
                (Some(budget), true, false);
            options.duplicate_keys = serde_saphyr::DuplicateKeyPolicy::LastWins;
            serde_saphyr::from_str_with_options(text, options)
                .map_err(|error| format!("it is neither JSON nor YAML: {error}"))
        };
        let thread = std::thread::Builder::new().stack_size(64 << 20).spawn_scoped(scope, read);
        thread
            .map_err(|error| error.to_string())?
            .join()
            .unwrap_or_else(|_| Err("the YAML parser failed".into()))
    })
}

/// Where each `apiKey` scheme goes, and under what name.
pub(super) fn key_schemes(document: &Value) -> impl Iterator<Item = (&str, &str)> {
    let schemes = [&document["components"]["securitySchemes"], &document["securityDefinitions"]];
    let keys = schemes
        .into_iter()
        .filter_map(Value::as_object)
        .flat_map(|all| all.values())
        .filter(|it| it["type"] == "apiKey");
    keys.filter_map(|scheme| scheme["in"].as_str().zip(scheme["name"].as_str()))
}

/// The first server of the innermost level that names any. A relative one needs a document at a URL.
pub(super) fn server(source: &OpenApi, levels: [&Value; 3]) -> Option<Url> {
    let document = levels[2];
    let home = web::url(&source.location);
    let text = match (
        levels.iter().find_map(|level| level["servers"].get(0)),
        document["host"].as_str(),
    ) {
        (Some(server), _) => {
            let fill = |url: String, (name, variable): (&String, &Value)| {
                let usual = super::style::text(&variable["default"]);
                url.replace(&format!("{{{name}}}"), source.variables.get(name).unwrap_or(&usual))
            };
            server["variables"]
                .as_object()
                .into_iter()
                .flatten()
                .fold(server["url"].as_str()?.to_owned(), fill)
        }
        (None, Some(host)) => {
            let schemes = document["schemes"].as_array().filter(|it| !it.is_empty());
            let plain = schemes
                .map_or(home.as_ref().is_some_and(|it| it.scheme() == "http"), |all| {
                    all.iter().all(|it| it != "https")
                });
            format!(
                "http{}://{host}{}",
                if plain { "" } else { "s" },
                document["basePath"].as_str().unwrap_or_default()
            )
        }
        (None, None) => document["basePath"].as_str().unwrap_or("/").into(),
    };
    web::url(&text).or_else(|| web::url(home?.join(&text).ok()?.as_str()))
}

/// Documentation as plain text.
pub(super) fn prose(parts: impl IntoIterator<Item = impl AsRef<str>>) -> Option<String> {
    let tags = ["<p>", "</p>", "<strong>", "</strong>", "<em>", "</em>"];
    let plain = |text: &str| {
        tags.iter().fold(text.replace("<code>", "`").replace("</code>", "`"), |text, tag| {
            text.replace(tag, "")
        })
    };
    let mut parts: Vec<String> = parts
        .into_iter()
        .map(|it| plain(it.as_ref()).trim().to_owned())
        .filter(|it| !it.is_empty())
        .collect();
    parts.dedup();
    (!parts.is_empty()).then(|| parts.join("\n"))
}
