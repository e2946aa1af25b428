//! `http` and `web`.

use std::time::Duration;

use serde_json::json;
use standin::toolkit::{Files, Http, Web, WebHit};
use standin::{ErrorKind, Runner};

use super::{answer, ask, folder, thrown, warnings};
use crate::fixture::SECRET;
use crate::server::{Canned, Server};
use crate::writes::{failed, run, value};

fn host(server: &Server) -> &str {
    server.url.trim_start_matches("http://")
}

fn redirect(to: &str) -> Canned {
    (302, format!("Location: {to}\r\n").leak(), String::new())
}

#[tokio::test]
async fn a_page_comes_as_markdown_through_a_redirect() {
    let html = format!(
        "<style>p {{}}</style><h1>News</h1><div>{SECRET}</div><div><a href=more>More</a></div><ul><li>a<li>b</ul>"
    );
    let server =
        Server::start(vec![redirect("/news/today"), (200, "Content-Type: text/html\r\n", html)]);
    let (kit, url) = (Http::new([host(&server)]).open().unwrap(), &server.url);
    let page = answer(&kit, &format!("return api.http.page('{url}');")).await;
    let lines: Vec<String> = page
        .as_str()
        .unwrap()
        .lines()
        .map(|it| Vec::from_iter(it.split_whitespace()).join(" "))
        .filter(|it| !it.is_empty())
        .collect();
    assert_eq!(lines, ["# News", SECRET, &format!("[More]({url}/news/more)"), "* a", "* b"]);
}

#[tokio::test]
async fn http_keeps_to_its_hosts_its_size_and_its_time() {
    let other = Server::start(vec![(200, "", "other".into())]);
    let server = Server::start(vec![
        redirect(&other.url),
        (200, "", "x".repeat(101)),
        (404, "", String::new()),
        redirect("/again"),
    ]);
    let (kit, get) = (Http::new([host(&server)]).max_reply(100).open().unwrap(), |url: &str| {
        format!("http.get('{url}')")
    });
    for expected in [json!("forbidden"), json!("too_large"), json!(404), json!("network")] {
        assert_eq!(thrown(&kit, &get(&server.url)).await, expected);
    }
    for url in [
        &other.url,
        &format!("http://{}@{}", host(&server), host(&other)),
        &format!("ftp://{}", host(&server)),
    ] {
        assert_eq!(thrown(&kit, &get(url)).await, "forbidden");
    }
    let by_name = host(&other).replace("127.0.0.1", "localhost");
    let (named, call) = (Http::new([&by_name]), get(&format!("http://{by_name}")));
    assert_eq!(thrown(&named.clone().open().unwrap(), &call).await, "network");
    assert!(other.requests().is_empty());
    assert_eq!(thrown(&named.allow_private().open().unwrap(), &call).await, "nothing");

    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = silent.local_addr().unwrap().to_string();
    let kit = Http::new([&address]).timeout(Duration::from_millis(100)).open().unwrap();
    assert_eq!(thrown(&kit, &get(&format!("http://{address}"))).await, "timeout");
}

#[tokio::test]
async fn each_provider_is_asked_in_its_own_way() {
    let reply = json!({ "results": [{ "title": "T", "url": "u", "content": "c" }], "organic_results": [{ "title": "T", "link": "u", "snippet": "c" }] });
    let server = Server::start(vec![(200, "", reply.to_string())]);
    let own = Web::custom(async |_| {
        Ok(vec![WebHit { title: "T".into(), url: "u".into(), snippet: "c".into() }])
    });
    for web in [Web::tavily("key-1"), Web::serpapi("key-2"), Web::searxng(&server.url), own] {
        let found =
            answer(&web.base_url(&server.url).open().unwrap(), "return api.web.search('a&b c');")
                .await;
        assert_eq!(found, json!([{ "title": "T", "url": "u", "snippet": "c" }]));
    }
    let [tavily, serpapi, searxng] = &server.requests()[..] else { panic!() };
    assert!(
        tavily.0.starts_with("POST /search ")
            && tavily.0.contains("Bearer key-1")
            && tavily.1 == r#"{"query":"a&b c","max_results":10}"#
    );
    assert!(
        serpapi.0.starts_with("GET /search.json?engine=google&q=a%26b+c&api_key=key-2 ")
            && searxng.0.starts_with("GET /search?q=a%26b+c&format=json ")
    );

    let refusing = Server::start(vec![(401, "", "bad key-2".into())]);
    let kit = Web::serpapi("key-2").base_url(&refusing.url).open().unwrap();
    let error = failed(
        ask(&kit, Runner::new(kit.live()), "return api.web.search('a');").await,
        ErrorKind::Api,
    );
    assert!(
        error.message().expose().contains("401") && !error.message().expose().contains("key-2")
    );
}

#[tokio::test]
async fn private_data_does_not_reach_the_network_unapproved() {
    let (server, root) =
        (Server::start(vec![(200, "", r#"{"results":[]}"#.into())]), folder(&[("a.txt", SECRET)]));
    let files = Files::new(root.path()).open().unwrap();
    let kit = files
        .merge(Http::new([host(&server)]).open().unwrap())
        .unwrap()
        .merge(Web::searxng(&server.url).open().unwrap())
        .unwrap();
    for call in ["web.search(text)".into(), format!("http.get('{}/' + text)", server.url)] {
        let code = format!("const text = await api.files.read('a.txt'); await api.{call};");
        failed(ask(&kit, Runner::new(kit.live()), &code).await, ErrorKind::Denied);
    }
    assert!(server.requests().is_empty());
    value(
        ask(
            &kit,
            Runner::new(kit.live()),
            "await api.web.search('public'); return api.files.read('a.txt');",
        )
        .await,
    );
}

#[tokio::test]
async fn a_providers_failure_is_no_empty_result() {
    let hit = json!([{ "title": "T", "url": "u", "content": "c" }]);
    let blocked = json!([["google", "CAPTCHA"]]);
    let search = async |web: fn(&str) -> Web, reply: serde_json::Value| {
        let server = Server::start(vec![(200, "", reply.to_string())]);
        let kit = web("key-3").base_url(&server.url).open().unwrap();
        run(&Runner::new(kit.live()), "return (await api.web.search('a')).length;").await
    };
    for (web, reply, words) in [
        (
            Web::searxng as fn(&str) -> Web,
            json!({ "results": [], "unresponsive_engines": blocked }),
            "google (CAPTCHA)",
        ),
        (
            Web::tavily,
            json!({ "results": [], "detail": { "error": "key-3 is over its limit" } }),
            "*** is over",
        ),
        (
            Web::serpapi,
            json!({ "organic_results": [], "search_metadata": { "status": "Processing" } }),
            "Processing",
        ),
        (
            Web::serpapi,
            json!({ "error": "try later", "search_metadata": { "status": "Error" } }),
            "try later",
        ),
    ] {
        assert!(
            failed(search(web, reply).await, ErrorKind::Api).message().expose().contains(words),
            "{words}"
        );
    }
    let partial = search(Web::searxng, json!({ "results": hit, "unresponsive_engines": blocked }))
        .await
        .unwrap();
    assert!(*partial.value().expose() == 1 && warnings(&partial).contains("google"));
    assert_eq!(
        value(search(Web::searxng, json!({ "results": [], "unresponsive_engines": [] })).await),
        0
    );
    assert_eq!(
        value(
            search(
                Web::serpapi,
                json!({ "error": "no results", "search_metadata": { "status": "Success" } })
            )
            .await
        ),
        0
    );
}

#[tokio::test]
async fn a_pages_tables_are_markdown_tables() {
    for (html, markdown) in [
        (
            "<b>Rates<table><caption>2026</caption><thead><tr><td>City<td>Fee</thead><tr><td><p>Oslo<p>North<td><i>1|2</i><br>net<tr><td>Rome</table>End",
            "**Rates**\n\n2026\n\n| City | Fee |\n| --- | --- |\n| Oslo North | *1\\|2* net |\n| Rome |  |\n\nEnd",
        ),
        (
            "<table><tr><th colspan=2>Where<th>N<tr><td rowspan=2>EU<td>a<td rowspan=2>1<tr><td>b</table>",
            "| Where |  | N |\n| --- | --- | --- |\n| EU | a | 1 |\n| EU | b | 1 |",
        ),
        (
            "<table><tr><th><h3>Plan</h3><th>Price<tr><td rowspan=0><pre>a</pre><td><span style='display: none'>7<span>0</span></span>10<sup>6</sup><tr><td><del>20</del> 15<table><tr><td>x<td>y</table></table>",
            "| Plan | Price |\n| --- | --- |\n| a | 10^6 |\n| a | ~~20~~ 15 x y |",
        ),
        (
            "<table><tr><th>A<th>B<tbody><tr><td rowspan=2>x<td>1<tr></tr><tr><td rowspan=9>y<td>2<sup>3</sup>5<tbody><tr><td>z<td>3</table>",
            "| A | B |\n| --- | --- |\n| x | 1 |\n| y | 2^3 5 |\n| z | 3 |",
        ),
        (
            "<table><tr><th>Banner<tr><td><h1><b><span hidden>k</b>Title</h1>Text</table>",
            "Banner\n\n# Title\n\nText",
        ),
        (
            "<table><tr><td><h2>Menu</h2><td><table><tr><th>Born<td>1990</table></table>",
            "## Menu\n\n|  |  |\n| --- | --- |\n| Born | 1990 |",
        ),
    ] {
        let server = Server::start(vec![(200, "Content-Type: text/html\r\n", html.into())]);
        let kit = Http::new([host(&server)]).open().unwrap();
        assert_eq!(
            answer(&kit, &format!("return api.http.page('{}');", server.url)).await,
            markdown
        );
    }
}
