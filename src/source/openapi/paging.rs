//! Lists that come in pages: getting them all, and noticing when a script did not.

use reqwest::header::LINK;
use serde_json::{Value, json};
use url::Url;

use super::operation::Operation;
use super::request;
use super::send::{Client, Response};
use super::style::text;
use crate::source::Arguments;
use crate::{ApiError, CallContext};

/// The argument that asks for every page.
pub(super) const ALL: &str = "allPages";
const MAX_PAGES: usize = 1000;

// Names are compared in lower case and without punctuation.
const CURSOR_PARAMETERS: &str = "cursor startcursor pagetoken nexttoken nextpagetoken continuationtoken paginationtoken after marker";
const COUNTERS: &str = "page pagenumber offset skip startat";
const CURSOR_FIELDS: &str = "nextcursor nextpagetoken nexttoken continuationtoken nextmarker endcursor nextpage cursor after next";
const LINK_FIELDS: &str = "next nextpageuri nextpageurl nexturl nextlink odatanextlink nextpage";
const ENVELOPES: &str =
    "meta metadata responsemetadata pagination paging pageinfo page links cursors next";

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
fn items(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        Value::Object(fields) => fields
            .iter()
            .filter(|(key, _)| !among(ENVELOPES, key))
            .map(|(_, it)| items(it))
            .rev()
            .max_by_key(|it| it.len())
            .unwrap_or_default(),
        _ => &[],
    }
}

/// Adds a page to those before it. Each list grows, unless every page repeats it; of the rest, the last page's stands.
fn join(all: &mut Value, page: Value) {
    match (all, page) {
        (Value::Array(all), Value::Array(mut page)) if *all != page => all.append(&mut page),
        (Value::Object(all), Value::Object(page)) => {
            all.retain(|key, earlier| {
                page.contains_key(key) || !items(earlier).is_empty() && !among(ENVELOPES, key)
            });
            page.into_iter()
                .for_each(|(key, value)| join(all.entry(key).or_insert(Value::Null), value));
        }
        (all, page) if page.is_null() && !items(all).is_empty() => {}
        (all, page) => *all = page,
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
    page: &Value,
) -> Option<Next> {
    let list = items(page);
    let flag = |names| fields(page, names).into_iter().find_map(Value::as_bool);
    let count = list.len();
    let more =
        flag("hasmore hasnextpage hasnext more istruncated").or(flag("last islast").map(|it| !it));
    let links =
        fields(page, LINK_FIELDS).into_iter().filter_map(|it| it.as_str().or(it["href"].as_str()));
    let link = linked(response).or_else(|| {
        links
            .into_iter()
            .filter(|_| {
                count > 0 || page.as_object().is_some_and(|it| it.values().any(Value::is_array))
            })
            .find(|it| it.starts_with(['/', '?']) || it.contains("://"))
    });
    let mut arguments = given.clone();
    if let Some(url) = link.and_then(|link| here.join(link).ok()) {
        let pairs = url.query_pairs().filter(|(name, _)| {
            [CURSOR_PARAMETERS, COUNTERS, "startingafter since"].iter().any(|it| among(it, name))
        });
        arguments.extend(pairs.map(|(name, value)| (name.into(), value.into())));
        return Some(Next {
            arguments,
            url: Some(at_home(&url, operation.server.as_ref()?, here)),
            is_guess: false,
        });
    }
    let cursors = fields(page, CURSOR_FIELDS);
    let cursor =
        cursors.iter().find(|it| it.is_number() || it.as_str().is_some_and(|it| !it.is_empty()));
    let takes = |names| parameter(operation, names);
    let ((key, in_body), value, is_guess) = match (more, cursor) {
        (Some(false), _) => return None,
        (Some(true), _) if given.keys().any(|key| among("endingbefore", key)) => {
            (takes("endingbefore")?, list.first()?["id"].clone(), false)
        }
        (_, Some(&cursor)) => {
            (takes(CURSOR_PARAMETERS).or(takes(COUNTERS))?, cursor.clone(), false)
        }
        (Some(true), _) if takes("startingafter after").is_some() => {
            (takes("startingafter after")?, list.last()?["id"].clone(), false)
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
            let number = |names| fields(page, names).into_iter().find_map(Value::as_u64);
            let (then, left) = if among("page pagenumber", key) {
                let first = operation
                    .parameters
                    .get(key)
                    .and_then(|it| it.first)
                    .or(number("number page currentpage").filter(|_| now.is_none()));
                let first = first.unwrap_or(1).min(1);
                let total = number("totalpages pagecount");
                let then = now.unwrap_or(first).saturating_add(1);
                (then, total.map(|total| then < total.saturating_add(first)))
            } else {
                let then = now.unwrap_or(0).saturating_add(count as u64);
                (then, number("total totalcount totalitems totalresults").map(|total| then < total))
            };
            // With a page's number given, it is not known whether they count from 0.
            if more.or(left) == Some(false) && now.is_none() {
                return None;
            }
            ((key, in_body), then.into(), more.or(left) != Some(true))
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
    context: &CallContext,
) -> Result<Value, ApiError> {
    let all = !operation.parameters.contains_key(ALL) && arguments.get(ALL) == Some(&true.into());
    let mut link = None::<Url>;
    let mut whole = Value::Null;
    let mut size = 0;
    let mut last_page = None::<Value>;
    let mut was_guess = false;
    for _ in 0..MAX_PAGES {
        context.settle(page_key(name, &arguments));
        let mut request = request::build(operation, &arguments)?;
        request.url = link.take().unwrap_or(request.url);
        if let Some(key) = context.idempotency_key().and_then(|key| key.parse().ok()) {
            request.headers.insert("idempotency-key", key);
        }
        let here = request.url.clone();
        let response = client.send(request, operation.reads).await?;
        let page = client.value(&response, operation.accept.as_deref(), context);
        let next =
            operation.reads.then(|| next(operation, &arguments, &here, &response, &page)).flatten();
        if !all {
            if let Some(next) = next.filter(|it| !it.is_guess) {
                let text = format!(
                    "api.{name} had a further page that the script did not read; pass `{ALL}: true` to get them all"
                );
                context.warn_about(
                    page_key(name, &next.arguments)
                        + if next.arguments == arguments { "+" } else { "" },
                    text,
                );
            }
            return Ok(page);
        }
        // A server that ignores what it is asked for gives the same page for ever.
        if last_page.replace(page.clone()).as_ref() == Some(&page) {
            let stuck = || {
                ApiError::new(
                    "paging",
                    "the next page was the same as the last; ask for the pages one by one",
                )
            };
            return if was_guess { Ok(whole) } else { Err(stuck()) };
        }
        size += response.bytes.len();
        join(&mut whole, page);
        match next {
            None => return Ok(whole),
            Some(_) if size > client.max_reply => break,
            Some(next) => (arguments, link, was_guess) = (next.arguments, next.url, next.is_guess),
        }
    }
    Err(ApiError::new(
        "too_large",
        format!(
            "it has more than {MAX_PAGES} pages or {} MB; ask for less",
            client.max_reply >> 20
        ),
    ))
}
