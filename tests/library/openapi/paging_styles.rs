//! Servers that give a list in pages, in the styles of real services.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::ok;
use crate::server::Canned;

/// One request to a server that has `total` records, `size` to a page.
pub struct Asked {
    pub path: String,
    pub query: HashMap<String, String>,
    pub total: usize,
    pub size: usize,
}

impl Asked {
    /// The digits at the end of an argument, so that a token can be `t10`.
    pub fn number(&self, name: &str) -> Option<usize> {
        self.query.get(name)?.trim_start_matches(|c: char| !c.is_numeric()).parse().ok()
    }

    pub fn at(&self, name: &str) -> usize {
        self.number(name).unwrap_or(0)
    }

    /// Where a page begins, if pages count from 1.
    pub fn page(&self) -> usize {
        (self.number("page").unwrap_or(1).max(1) - 1) * self.size
    }

    pub fn rows(&self, start: usize) -> Value {
        (start..self.total.min(start + self.size)).map(|id| json!({ "id": id + 1 })).collect()
    }

    pub fn next(&self, start: usize, form: impl Fn(usize) -> String) -> Option<String> {
        (start + self.size < self.total).then(|| form(start + self.size))
    }

    pub fn token(&self, start: usize) -> Option<String> {
        self.next(start, |at| format!("token{at}"))
    }

    pub fn pages(&self) -> usize {
        self.total.div_ceil(self.size).max(1)
    }
}

pub fn without_nulls(mut reply: Value) -> Canned {
    reply.as_object_mut().unwrap().retain(|_, it| !it.is_null());
    ok(reply)
}

pub fn with_headers(headers: String, reply: Value) -> Canned {
    (200, headers.leak(), reply.to_string())
}

pub type Answer = fn(&Asked) -> Canned;

/// Each has a name, its arguments (`name:type`), the path of its list, and whether its first page says that more are left.
pub fn styles() -> Vec<(&'static str, &'static str, &'static str, bool, Answer)> {
    vec![
        ("FastAPI", "page:nullable", "", false, |it| ok(it.rows(it.page()))),
        ("from zero", "page:integer", "", false, |it| ok(it.rows(it.at("page") * it.size))),
        ("pages as text", "page:string", "", false, |it| ok(it.rows(it.page()))),
        ("the last page for ever", "page:integer", "", false, |it| {
            ok(it.rows(it.page().min((it.pages() - 1) * it.size)))
        }),
        ("404 past the last", "page:integer", "", false, |it| {
            match it.page() > 0 && it.page() >= it.total {
                true => (404, "", String::new()),
                false => ok(it.rows(it.page())),
            }
        }),
        ("Airtable", "offset:string", ".records", true, |it| match it.query.get("offset") {
            Some(offset) if !offset.starts_with("token") => (422, "", String::new()),
            _ => without_nulls(
                json!({ "records": it.rows(it.at("offset")), "offset": it.token(it.at("offset")) }),
            ),
        }),
        ("Asana", "offset:string limit:integer", ".data", true, |it| {
            let next = it
                .token(it.at("offset"))
                .map(|token| json!({ "offset": token, "path": format!("/x?offset={token}") }));
            ok(json!({ "data": it.rows(it.at("offset")), "next_page": next }))
        }),
        ("OData", "$skip:integer $top:integer", ".value", true, |it| {
            let link = it.next(it.at("$skip"), |at| format!("https://inner.example/x?$skip={at}"));
            without_nulls(json!({ "value": it.rows(it.at("$skip")), "@odata.nextLink": link }))
        }),
        ("Laravel", "page:integer", ".data", true, |it| {
            ok(
                json!({ "data": it.rows(it.page()), "meta": { "current_page": it.page() / it.size + 1, "last_page": it.pages() } }),
            )
        }),
        ("Spring", "page:integer size:integer", ".content", true, |it| {
            let page = it.at("page");
            ok(
                json!({ "content": it.rows(page * it.size), "number": page, "totalPages": it.pages(), "sort": [] }),
            )
        }),
        ("Kubernetes", "continue:string limit:integer", ".items", true, |it| {
            ok(
                json!({ "items": it.rows(it.at("continue")), "metadata": { "continue": it.token(it.at("continue")).unwrap_or_default() } }),
            )
        }),
        ("JSON:API", "offset:integer", ".data", true, |it| {
            let included: Value =
                (0..30).map(|id| json!({ "id": format!("{}-{id}", it.at("offset")) })).collect();
            ok(
                json!({ "included": included, "data": it.rows(it.at("offset")), "meta": { "total": it.total } }),
            )
        }),
        ("WordPress", "page:integer", "", true, |it| {
            match it.page() > 0 && it.page() >= it.total {
                true => (400, "", String::new()),
                false => with_headers(
                    format!("X-WP-Total: {}\r\nX-WP-TotalPages: {}\r\n", it.total, it.pages()),
                    it.rows(it.page()),
                ),
            }
        }),
        ("PostgREST", "offset:string", "", true, |it| {
            with_headers(
                format!("Content-Range: {}-99/{}\r\n", it.at("offset"), it.total),
                it.rows(it.at("offset")),
            )
        }),
        ("Jira", "startAt:integer maxResults:integer", ".issues", true, |it| {
            ok(
                json!({ "startAt": it.at("startAt"), "maxResults": it.size, "total": it.total, "issues": it.rows(it.at("startAt")) }),
            )
        }),
        ("SCIM", "startIndex:integer count:integer", ".Resources", true, |it| {
            let start = it.number("startIndex").unwrap_or(1);
            ok(
                json!({ "schemas": ["list"], "totalResults": it.total, "startIndex": start, "Resources": it.rows(start - 1) }),
            )
        }),
        ("Solr", "start:integer rows:integer", ".response.docs", true, |it| {
            ok(
                json!({ "response": { "numFound": it.total, "start": it.at("start"), "docs": it.rows(it.at("start")) } }),
            )
        }),
        ("Stripe", "starting_after:string", ".data", true, |it| {
            let start = it.at("starting_after");
            ok(json!({ "data": it.rows(start), "has_more": it.token(start).is_some() }))
        }),
        ("Relay", "after:string", ".data.orders.nodes", true, |it| {
            let info = json!({ "hasNextPage": it.token(it.at("after")).is_some(), "endCursor": format!("c{}", it.at("after") + it.size) });
            ok(
                json!({ "data": { "orders": { "nodes": it.rows(it.at("after")), "pageInfo": info } } }),
            )
        }),
        ("FHIR", "_page:integer", ".entry", true, |it| {
            let next = it
                .next(it.at("from"), |at| format!("/x?from={at}"))
                .map(|url| json!({ "relation": "next", "url": url }));
            let links: Value =
                [json!({ "relation": "self", "url": "/x" })].into_iter().chain(next).collect();
            ok(
                json!({ "id": "bundle", "total": it.total, "link": links, "entry": it.rows(it.at("from")) }),
            )
        }),
        ("an empty page between", "pageToken:string", ".files", true, |it| {
            match it.query.get("pageToken") {
                Some(token) if token.starts_with("token") => {
                    ok(json!({ "nextPageToken": format!("again{}", it.at("pageToken")) }))
                }
                _ => without_nulls(
                    json!({ "files": it.rows(it.at("pageToken")), "nextPageToken": it.token(it.at("pageToken")) }),
                ),
            }
        }),
        ("a token like a path", "marker:string", ".files", true, |it| {
            ok(
                json!({ "files": it.rows(it.at("marker")), "next_marker": it.next(it.at("marker"), |at| format!("/f?/{at}")) }),
            )
        }),
        ("a link to the manual", "offset:integer", "", false, |it| {
            with_headers("Link: </docs>; rel=\"describedby\"\r\n".into(), it.rows(it.at("offset")))
        }),
        ("a field that changes", "page:integer", "", false, |it| {
            let aged =
                |row: &Value| json!({ "id": row["id"], "a": 1, "b": 2, "age": it.query.len() });
            ok(it.rows(it.page()).as_array().unwrap().iter().map(aged).collect())
        }),
        ("a token for later changes", "pageToken:string", ".items", true, |it| {
            let next = it.token(it.at("pageToken"));
            without_nulls(
                json!({ "items": it.rows(it.at("pageToken")), "nextSyncToken": next.is_none().then_some("sync0"), "nextPageToken": next }),
            )
        }),
        ("Lever", "offset:string", ".data", true, |it| match it.query.get("offset") {
            Some(offset) if !offset.starts_with("token") => (400, "", String::new()),
            _ => ok(json!({ "data": it.rows(it.at("offset")), "next": it.token(it.at("offset")) })),
        }),
        ("Etherscan", "page:integer offset:integer", ".result", false, |it| {
            ok(json!({ "result": it.rows(it.page()) }))
        }),
        ("GoCardless", "after:string", ".events", true, |it| {
            ok(
                json!({ "events": it.rows(it.at("after")), "meta": { "cursors": { "after": it.token(it.at("after")) } } }),
            )
        }),
        ("OpenStack", "marker:string", ".servers", true, |it| {
            let links = it
                .token(it.at("marker"))
                .map(|token| json!([{ "rel": "next", "href": format!("/x?marker={token}") }]));
            without_nulls(json!({ "servers": it.rows(it.at("marker")), "servers_links": links }))
        }),
        ("Cloudflare", "page:integer", ".result", true, |it| {
            ok(json!({ "result": it.rows(it.page()), "result_info": { "total_count": it.total } }))
        }),
        ("S3", "continuation-token:string", ".Contents", true, |it| {
            let start = it.at("continuation-token");
            without_nulls(
                json!({ "ContinuationToken": it.query.get("continuation-token"), "NextContinuationToken": it.token(start), "Contents": it.rows(start) }),
            )
        }),
        ("Intercom", "starting_after:string", ".data", true, |it| {
            let next = it
                .token(it.at("starting_after"))
                .map(|token| json!({ "page": 2, "starting_after": token }));
            ok(json!({ "data": it.rows(it.at("starting_after")), "pages": { "next": next } }))
        }),
        ("a vendor's header", "page:string", "", true, |it| match it.query.get("page") {
            Some(page) if !page.starts_with("token") => (400, "", String::new()),
            _ => with_headers(
                it.token(it.at("page"))
                    .map(|token| format!("opc-next-page: {token}\r\n"))
                    .unwrap_or_default(),
                it.rows(it.at("page")),
            ),
        }),
        ("a cursor that includes its record", "since_id:integer", "", false, |it| {
            ok(it.rows(it.at("since_id").saturating_sub(usize::from(it.size > 1))))
        }),
        ("a hidden page", "page:integer", "", true, |it| {
            let page = it.number("page").unwrap_or(1);
            let start = (page / 2) * it.size;
            let link = (start + (page % 2) * it.size < it.total)
                .then(|| format!("Link: <?page={}>; rel=next\r\n", page + 1));
            with_headers(
                link.unwrap_or("Link: <?page=1>; rel=first\r\n".into()),
                if page % 2 == 0 { json!([]) } else { it.rows(start) },
            )
        }),
        ("a link for ever", "page:integer", ".data", true, |it| {
            ok(
                json!({ "data": it.rows(it.page()), "next": format!("?page={}", it.page() / it.size + 2) }),
            )
        }),
    ]
}
