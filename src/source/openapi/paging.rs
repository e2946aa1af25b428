//! Lists that come in pages: getting them all, and noticing when a script did not.

use reqwest::header::LINK;
use serde_json::{Value, json};
use url::Url;

use super::operation::Operation;
use super::request;
use super::send::{Client, Response};
use super::style::text;
use crate::ApiError;
use crate::host::{Arguments, Fault, notes};

/// The argument that asks for every page.
pub(super) const ALL: &str = "allPages";
const MAX_PAGES: usize = 1000;

// Names are compared in lower case and without punctuation.
const CURSOR_PARAMETERS: &str = "cursor startcursor pagetoken nexttoken nextpagetoken continuationtoken paginationtoken after marker";
const COUNTERS: &str = "page pagenumber offset skip startat";
const CURSOR_FIELDS: &str = "nextcursor nextpagetoken nexttoken continuationtoken nextmarker endcursor nextpage cursor after next";
const LINK_FIELDS: &str = "next nextpageuri nextpageurl nexturl nextlink odatanextlink nextpage";
const ENVELOPES: &str =
    "meta metadata responsemetadata pagination paging pageinfo links cursors next";

fn among(names: &str, name: &str) -> bool {
    let plain = name.replace(|c: char| !c.is_alphanumeric(), "").to_lowercase();
    names.split(' ').any(|it| it == plain)
}

/// The first of `names` that the operation takes, and whether that is in its body.
fn parameter<'o>(operation: &'o Operation, names: &str) -> Option<(&'o String, bool)> {
    let query = operation
        .parameters
        .iter()
        .filter(|(_, it)| it.place == "query")
        .map(|(key, _)| (key, false));
    let all =
        query.chain(operation.body.iter().flat_map(|body| &body.fields).map(|key| (key, true)));
    names.split(' ').find_map(|name| all.clone().find(|(key, _)| among(name, key)))
}

pub(super) fn is_paged<'j>(
    operation: &Operation,
    json: &'j Value,
    follow: impl Fn(&'j Value) -> Option<&'j Value>,
) -> bool {
    let has = |it: &Value, names| {
        it.as_object().is_some_and(|fields| fields.keys().any(|key| among(names, key)))
    };
    let reply = follow(&json["responses"]["200"]).unwrap_or(&Value::Null);
    let schema =
        follow(reply.get("schema").unwrap_or(&reply["content"]["application/json"]["schema"]));
    let takes = [CURSOR_PARAMETERS, COUNTERS, "startingafter"]
        .iter()
        .any(|names| parameter(operation, names).is_some());
    operation.reads
        && (takes
            || has(&reply["headers"], "link")
            || schema.is_some_and(|it| has(&it["properties"], LINK_FIELDS)))
}

/// The fields of a reply that have one of `names`, at its top or in an envelope.
fn fields<'v>(value: &'v Value, names: &str) -> Vec<&'v Value> {
    let all = || value.as_object().into_iter().flatten();
    let own = names
        .split(' ')
        .flat_map(|name| all().filter(move |(key, _)| among(name, key)))
        .map(|(_, it)| it);
    let inner =
        all().filter(|(key, _)| among(ENVELOPES, key)).flat_map(|(_, it)| fields(it, names));
    own.chain(inner).collect()
}

/// A page's list: the reply itself, or its longest array.
fn items(value: &mut Value) -> Option<&mut Vec<Value>> {
    match value {
        Value::Array(items) => Some(items),
        Value::Object(fields) => {
            fields.values_mut().filter_map(Value::as_array_mut).rev().max_by_key(|it| it.len())
        }
        _ => None,
    }
}

struct Next {
    arguments: Arguments,
    url: Option<Url>,
    /// Nothing said that there is more, and nothing said that there is not.
    is_guess: bool,
}

fn linked(response: &Response) -> Option<&str> {
    let links = response
        .headers
        .get_all(LINK)
        .iter()
        .filter_map(|it| it.to_str().ok())
        .flat_map(|it| it.split('<'));
    let is_next =
        |rest: &str| rest.split(|c: char| !c.is_alphanumeric()).any(|word| word == "next");
    links
        .filter_map(|link| link.split_once('>'))
        .find(|(_, rest)| is_next(rest))
        .map(|(url, _)| url)
}

fn next(
    operation: &Operation,
    given: &Arguments,
    here: &Url,
    response: &Response,
    page: &mut Value,
) -> Option<Next> {
    let (count, last_id) =
        items(page).map(|items| (items.len(), items.last().map(|it| it["id"].clone())))?;
    let more = fields(page, "hasmore hasnextpage hasnext more istruncated")
        .into_iter()
        .find_map(Value::as_bool);
    let links =
        fields(page, LINK_FIELDS).into_iter().filter_map(|it| it.as_str().or(it["href"].as_str()));
    let link = linked(response)
        .or_else(|| links.into_iter().find(|it| it.starts_with(['/', '?']) || it.contains("://")));
    let mut arguments = given.clone();
    if let Some(url) = link.and_then(|link| here.join(link).ok()) {
        let pairs = url.query_pairs().filter(|(name, _)| {
            [CURSOR_PARAMETERS, COUNTERS, "startingafter since"].iter().any(|it| among(it, name))
        });
        arguments.extend(pairs.map(|(name, value)| (name.into(), value.into())));
        return Some(Next { arguments, url: Some(url), is_guess: false });
    }
    let cursors = fields(page, CURSOR_FIELDS);
    let cursor =
        cursors.iter().find(|it| it.is_number() || it.as_str().is_some_and(|it| !it.is_empty()));
    let takes = |names| parameter(operation, names);
    let ((key, in_body), value, is_guess) = match (more, cursor) {
        (Some(false), _) => return None,
        (_, Some(&cursor)) => {
            (takes(CURSOR_PARAMETERS).or(takes(COUNTERS))?, cursor.clone(), false)
        }
        (Some(true), _) if takes("startingafter after").is_some() => {
            (takes("startingafter after")?, last_id?, false)
        }
        _ if count == 0 || !cursors.is_empty() || response.headers.contains_key(LINK) => {
            return None;
        }
        _ => {
            let (key, in_body) = takes(COUNTERS)
                .filter(|(key, in_body)| *in_body || operation.parameters[*key].is_number)?;
            let now =
                if in_body { given.get("body").and_then(|it| it.get(key)) } else { given.get(key) }
                    .and_then(Value::as_u64);
            let then = if among("page pagenumber", key) {
                now.unwrap_or(1).saturating_add(1)
            } else {
                now.unwrap_or(0).saturating_add(count as u64)
            };
            ((key, in_body), then.into(), more.is_none())
        }
    };
    let target = if in_body {
        arguments.entry("body").or_insert(json!({})).as_object_mut()?
    } else {
        &mut arguments
    };
    target.insert(key.clone(), value);
    Some(Next { arguments, url: None, is_guess })
}

/// The same for a page that the script asks for and for one that a reply points to.
fn page_key(name: &str, arguments: &Arguments) -> String {
    let mut parts: Vec<String> = arguments
        .iter()
        .filter(|(key, _)| *key != ALL)
        .map(|(key, it)| format!("{key}={}", text(it)))
        .collect();
    parts.sort();
    format!("page {name} {parts:?}")
}

pub(super) async fn fetch(
    client: &Client,
    operation: &Operation,
    name: &str,
    mut arguments: Arguments,
) -> Result<Value, Fault> {
    let all = !operation.parameters.contains_key(ALL) && arguments.get(ALL) == Some(&true.into());
    let (mut link, mut earlier, mut size, mut last_page) =
        (None::<Url>, Vec::new(), 0, None::<Value>);
    for _ in 0..MAX_PAGES {
        notes::settle(page_key(name, &arguments));
        let mut request = request::build(operation, &arguments)?;
        if link.as_ref().is_some_and(|link| link.origin() != request.url.origin()) {
            link = None;
        }
        request.url = link.take().unwrap_or(request.url);
        let here = request.url.clone();
        let response = client.send(request, operation.reads).await?;
        let mut page = client.value(&response, operation.accept.as_deref());
        let mut next = operation
            .reads
            .then(|| next(operation, &arguments, &here, &response, &mut page))
            .flatten();
        if !all {
            if let Some(next) = next.filter(|it| !it.is_guess) {
                let text = format!(
                    "api.{name} had a further page that the script did not read; pass `{ALL}: true` to get them all"
                );
                notes::warn(page_key(name, &next.arguments), text);
            }
            return Ok(page);
        }
        // A server that ignores what it is asked for gives the same page for ever.
        if last_page.replace(page.clone()).as_ref() == Some(&page) {
            items(&mut page).into_iter().for_each(Vec::clear);
            next = None;
        }
        size += response.bytes.len();
        let Some(list) = items(&mut page) else { return Ok(page) };
        match next {
            None => return Ok((list.splice(0..0, earlier).count(), page).1),
            Some(_) if size > client.max_reply => break,
            Some(next) => (arguments, link) = (next.arguments, next.url),
        }
        earlier.append(list);
    }
    Err(ApiError::new(
        "too_large",
        format!(
            "it has more than {MAX_PAGES} pages or {} MB; ask for less",
            client.max_reply >> 20
        ),
    )
    .into())
}
