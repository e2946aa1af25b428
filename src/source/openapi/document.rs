//! Gets the document, and reads what it says of the whole API.

use std::path::Path;

use serde_json::Value;
use url::Url;

use super::security::Signature;
use super::send::Client;
use super::{OpenApi, files, yaml};
use crate::schema::Importer;
use crate::web;
use crate::{Error, ErrorKind, Result};

pub(super) const MAX_BYTES: usize = 256 << 20;

/// The document as one value, and what its user should know of it.
pub(super) async fn load(source: &OpenApi) -> Result<(Value, Vec<String>)> {
    let url = web::url(&source.location);
    let name = url.as_ref().map_or_else(|| source.location.clone(), web::public);
    let unreadable =
        |why: String| Error::new(ErrorKind::Source, format!("cannot read {name}: {why}"));
    let base = source.base_url.as_deref().and_then(web::url);
    let is_at_api = url.as_ref().zip(base).is_some_and(|(url, base)| url.origin() == base.origin());
    // Credentials are for the API, and a document is often kept elsewhere.
    let signature = is_at_api
        .then(|| Signature { authorization: source.credentials.fixed(), ..Signature::default() });
    let client = Client::new(&source.clone().max_reply(MAX_BYTES))?;
    let path = Path::new(&source.location);
    let text = match &url {
        Some(url) => client
            .download(url.clone(), signature.as_ref())
            .await
            .map_err(|error| unreadable(error.message().into()))?,
        None => crate::text::read(path)?,
    };
    let mut document = parse(&text).map_err(unreadable)?;
    let Some(version) = document.get("openapi").or(document.get("swagger")).map(super::style::text)
    else {
        return Err(unreadable(
            "it is no OpenAPI document: it has no `openapi` or `swagger` field".into(),
        ));
    };
    if !version.starts_with(['2', '3']) {
        return Err(unreadable(format!(
            "it has version {version}; OpenAPI 3 and Swagger 2 can be read"
        )));
    }
    if signature.is_some() {
        client.secrets.hide_in_schemas(&mut document);
    }
    let mut warnings = Vec::new();
    if version.split('.').nth(1).and_then(|it| it.parse::<u32>().ok()) > Some(2) {
        warnings.push(format!(
            "the document has version {version}, and what is newer than OpenAPI 3.2 is not read"
        ));
    }
    if let Some(home) = url.or_else(|| Url::from_file_path(path.canonicalize().ok()?).ok()) {
        warnings.extend(files::include(&mut document, home, &client).await);
    }
    Ok((document, warnings))
}

/// What stands behind any `$ref`s.
pub(super) fn follow<'d>(document: &'d Value, mut json: &'d Value) -> Result<&'d Value, String> {
    for _ in 0..32 {
        let Some(pointer) = json["$ref"].as_str() else { return Ok(json) };
        json = Importer::target_in(document, pointer).ok_or_else(|| {
            format!("its `$ref` to {} cannot be followed", files::as_written(pointer))
        })?;
    }
    Err("its references go round in a circle".into())
}

pub(super) fn parse(text: &str) -> Result<Value, String> {
    if !text.trim_start().starts_with('{') {
        return yaml::parse(text);
    }
    // YAML can start with a brace too.
    serde_json::from_str(text)
        .or_else(|error| yaml::parse(text).map_err(|_| format!("it is not JSON: {error}")))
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
