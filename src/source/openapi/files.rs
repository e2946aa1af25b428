//! A document that is spread over several files, made into one.
//!
//! Only files beside or below the document are read, so that it cannot have others read or fetched.

use std::collections::HashMap;
use std::path::PathBuf;

use futures_util::{StreamExt, stream};
use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};
use url::Url;

use super::document::{MAX_BYTES, follow, parse};
use super::send::Client;
use crate::web;

const MAX_FILES: usize = 20_000;
const AT_ONCE: usize = 8;
/// The files that a warning names.
const NAMED: usize = 10;
/// The key of the document under which the other files are put.
const OTHERS: &str = "x-standin-files";
/// Objects whose keys are names, and not keywords.
const MAPS_OF_NAMES: [&str; 9] = [
    "properties",
    "schemas",
    "definitions",
    "$defs",
    "parameters",
    "headers",
    "responses",
    "requestBodies",
    "securitySchemes",
];
/// The specification has no `$ref` in these places, and bundlers take one.
const SECTIONS: [&str; 7] = [
    "/info",
    "/servers",
    "/paths",
    "/components",
    "/definitions",
    "/securityDefinitions",
    "/security",
];

const COMPONENTS: [&str; 7] = [
    "schemas",
    "parameters",
    "responses",
    "requestBodies",
    "securitySchemes",
    "pathItems",
    "mediaTypes",
];

struct Files {
    /// Where the document is.
    home: Url,
    /// The address that it gives itself, which its references may count from.
    own_address: Option<Url>,
    /// The pointer under which each file is put.
    places: HashMap<Url, String>,
    unread: Vec<Url>,
    /// Each reference that leads nowhere, with why.
    problems: Vec<String>,
}

/// Gives a warning if some files could not be read.
pub(super) async fn include(document: &mut Value, home: Url, client: &Client) -> Option<String> {
    let own_address = document["$self"].as_str().and_then(|it| home.join(it).ok());
    let places = HashMap::from([(home.clone(), String::new())]);
    let mut files =
        Files { home: home.clone(), own_address, places, unread: Vec::new(), problems: Vec::new() };
    files.rewrite(document, &home, false);
    let mut others = Map::new();
    let mut bytes = 0;
    while !files.unread.is_empty() {
        let folder = files.home.to_file_path().ok().and_then(|it| Some(it.parent()?.to_owned()));
        let read = |url: Url| async { (read(&url, folder.as_ref(), client).await, url) };
        let mut texts = stream::iter(std::mem::take(&mut files.unread)).map(read).buffered(AT_ONCE);
        while let Some((text, url)) = texts.next().await {
            bytes += text.as_ref().map_or(0, String::len);
            if bytes > MAX_BYTES {
                return Some(
                    "the files that the document refers to have more than 256 MB, and are left out"
                        .into(),
                );
            }
            match text.and_then(|text| parse(&text)) {
                Ok(mut content) => {
                    files.rewrite(&mut content, &url, false);
                    let mut parts = files.places[&url].rsplit('/').map(str::to_owned);
                    let name = parts.next().unwrap_or_default();
                    others.insert(
                        parts.next().unwrap_or_default(),
                        Map::from_iter([(name, content)]).into(),
                    );
                }
                Err(why) => files.problems.push(format!("{} ({why})", files.name_of(&url))),
            }
        }
    }
    if !others.is_empty() {
        document[OTHERS] = others.into();
        inline_sections(document);
    }
    let count = files.problems.len();
    if count > NAMED {
        files.problems.truncate(NAMED);
        files.problems.push("and more".into());
    }
    (count > 0).then(|| {
        format!(
            "{count} file(s) that `$ref`s lead to are not read, so what they describe is left out or counts as `any`: {}. A document that is bundled into one file needs none",
            files.problems.join(", ")
        )
    })
}

/// A reference as near to how it was written as is still known.
pub(super) fn as_written(pointer: &str) -> &str {
    let in_other_file =
        pointer.strip_prefix(&format!("#/{OTHERS}/")).and_then(|it| it.split_once('/'));
    in_other_file.map_or(pointer.trim_start_matches("./"), |(_, rest)| rest)
}

impl Files {
    /// Has every `$ref` in a part of a file point into the one document.
    fn rewrite(&mut self, value: &mut Value, file: &Url, has_names: bool) {
        match value {
            Value::Array(items) => {
                items.iter_mut().for_each(|item| self.rewrite(item, file, false))
            }
            Value::Object(fields) => {
                for (key, inner) in fields {
                    let is_prose = key.starts_with("x-")
                        || ["example", "examples", "description", "default", "tags"]
                            .contains(&key.as_str());
                    match inner {
                        Value::String(target) if key == "$ref" => {
                            if !target.starts_with('#') || *file != self.home {
                                *target =
                                    self.pointer(target, file).unwrap_or(format!("./{target}"));
                            }
                        }
                        _ if is_prose && !has_names => {}
                        _ => self.rewrite(
                            inner,
                            file,
                            !has_names && MAPS_OF_NAMES.contains(&key.as_str()),
                        ),
                    }
                }
            }
            _ => {}
        }
    }

    /// None if its file may not be read.
    fn pointer(&mut self, reference: &str, file: &Url) -> Option<String> {
        let (path, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        let mut url = file.join(path).ok()?;
        if let Some(own) = &self.own_address
            && let Some(relative) = own.make_relative(&url).filter(|it| !it.starts_with(['.', '/']))
            && web::url(path).is_some()
        {
            url = self.home.join(&relative).ok()?;
        }
        if !self.places.contains_key(&url) {
            if let Err(why) = self.expect_readable(&url) {
                let problem = format!("{} ({why})", self.name_of(&url));
                if !self.problems.contains(&problem) && self.problems.len() < MAX_FILES {
                    self.problems.push(problem);
                }
                return None;
            }
            // A schema that is a whole file is named after the last part of its pointer.
            let name = percent_decode_str(url.path().rsplit('/').next()?).decode_utf8_lossy();
            let name = name.split('.').next()?.replace(['%', '~'], "_");
            self.places.insert(url.clone(), format!("/{OTHERS}/{}/{name}", self.places.len()));
            self.unread.push(url.clone());
        }
        let slash = if fragment.is_empty() || fragment.starts_with('/') { "" } else { "/" };
        Some(format!("#{}{slash}{}", self.places[&url], fragment.trim_end_matches('/')))
    }

    fn expect_readable(&self, url: &Url) -> Result<(), &'static str> {
        let folder = self.home.join(".").map_err(|_| "the document is in no folder")?;
        let below = url.as_str().strip_prefix(folder.as_str());
        let below = below.ok_or("it is not beside or below the document")?.to_lowercase();
        if below.split('/').any(|part| part.starts_with('.'))
            || below.contains("%2e")
            || below.contains("%2f")
        {
            return Err("it is hidden");
        }
        // Any other URL beside a document may be a method of the API.
        if url.scheme() != "file"
            && ![".json", ".yaml", ".yml"].iter().any(|end| below.ends_with(end))
        {
            return Err("its name does not end in .json, .yaml or .yml");
        }
        if self.places.len() > MAX_FILES { Err("the limit is 20,000 files") } else { Ok(()) }
    }

    fn name_of(&self, url: &Url) -> String {
        let relative = self.home.make_relative(url).filter(|_| url.query().is_none());
        relative.unwrap_or_else(|| {
            if url.scheme() == "file" { url.path().into() } else { web::public(url) }
        })
    }
}

async fn read(url: &Url, folder: Option<&PathBuf>, client: &Client) -> Result<String, String> {
    let Some(folder) = folder else {
        // With no credentials, so that a document cannot have private data read for it.
        return client.download(url.clone(), None).await.map_err(|error| error.message().into());
    };
    let path = url.to_file_path().map_err(|()| "it is no path")?;
    let path = path.canonicalize().map_err(|error| error.to_string())?;
    if !folder.canonicalize().is_ok_and(|folder| path.starts_with(folder)) || !path.is_file() {
        return Err("it is no file beside or below the document".into());
    }
    crate::text::read(&path).map_err(|error| error.to_string())
}

/// All of one level are read before any is put in, or sections that refer to each other would multiply.
fn inline_sections(document: &mut Value) {
    let in_components = COMPONENTS.map(|kind| format!("/components/{kind}"));
    for level in [&SECTIONS.map(String::from)[..], &in_components] {
        let content = |pointer| {
            let section = document.pointer(pointer).filter(|it| it["$ref"].is_string())?;
            Some((pointer, follow(document, section).ok()?.clone()))
        };
        for (pointer, content) in
            level.iter().map(String::as_str).filter_map(content).collect::<Vec<_>>()
        {
            if let Some(place) = document.pointer_mut(pointer) {
                *place = content;
            }
        }
    }
}
