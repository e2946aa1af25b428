//! OpenAPI documents, against a server on loopback.

mod documents;
mod paging;
mod paging_styles;
mod replies;
mod security;

use serde_json::{Value, json};
use standin::source::OpenApi;
use standin::{ErrorKind, Live, Run, Runner, Script};

use crate::server::{Canned, Server};

async fn open(document: &str, set_up: impl FnOnce(OpenApi) -> OpenApi) -> standin::Result<Live> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, document).unwrap();
    set_up(OpenApi::new(file.path().to_str().unwrap())).open().await
}

fn document(path: &str, verb: &str, mut operation: Value) -> String {
    operation["operationId"] = "go".into();
    let schemes = json!({ "key": { "type": "apiKey", "in": "query", "name": "key" } });
    json!({ "openapi": "3.1.0", "paths": { path: { verb: operation } }, "components": { "securitySchemes": schemes } }).to_string()
}

async fn run(
    document: &str,
    code: &str,
    replies: Vec<Canned>,
) -> (standin::Result<Run>, Vec<(String, String)>) {
    let server = Server::start(replies);
    let live = open(document, |it| it.base_url(&server.url).bearer("hunter-22").max_reply(5000))
        .await
        .unwrap();
    (Runner::new(live).allow_writes().run(&Script::new(code)).await, server.requests())
}

fn ok(json: Value) -> Canned {
    (200, "Content-Type: application/json\r\n", json.to_string())
}

fn target(request: &(String, String)) -> &str {
    request.0.split(' ').nth(1).unwrap()
}

#[tokio::test]
async fn each_style_is_spelt_as_the_specification_has_it() {
    let (list, object) = ("['a b', 'c,d']", "{ r: 1, g: 2 }");
    for (place, style, explode, value, expected) in [
        ("path", "simple", false, list, "/x/a%20b,c%2Cd"),
        ("path", "simple", true, object, "/x/r=1,g=2"),
        ("path", "label", true, list, "/x/.a%20b.c%2Cd"),
        ("path", "matrix", false, object, "/x/;v=r,1,g,2"),
        ("path", "matrix", true, list, "/x/;v=a%20b;v=c%2Cd"),
        ("query", "form", true, object, "/x?r=1&g=2"),
        ("query", "form", false, object, "/x?v=r,1,g,2"),
        ("query", "spaceDelimited", false, "[1, 2]", "/x?v=1%202"),
        ("query", "pipeDelimited", false, "[1, 2]", "/x?v=1%7C2"),
        ("query", "deepObject", true, "{ a: [{ b: '&' }] }", "/x?v%5Ba%5D%5B0%5D%5Bb%5D=%26"),
        ("header", "simple", true, object, "\nv: r=1,g=2"),
        ("cookie", "form", true, "'a;b'", "\ncookie: v=a%3Bb"),
    ] {
        let parameter =
            json!({ "name": "v", "in": place, "style": style, "explode": explode, "schema": {} });
        let document = document(
            if place == "path" { "/x/{v}" } else { "/x" },
            "get",
            json!({ "parameters": [parameter] }),
        );
        let requests =
            run(&document, &format!("api.go({{ v: {value} }})"), vec![ok(json!(1))]).await.1;
        assert!(
            target(&requests[0]) == expected
                || expected.starts_with('\n') && requests[0].0.contains(expected),
            "{expected}: {requests:?}"
        );
    }
}

#[tokio::test]
async fn any_text_arrives_as_itself_in_a_path_a_query_and_a_form() {
    let parameters = json!([{ "name": "q", "in": "query" }]);
    let document = document(
        "/x/{p}/y",
        "post",
        json!({ "parameters": parameters, "requestBody": { "content": { "application/x-www-form-urlencoded": {} } } }),
    );
    let (pieces, mut rng) = (
        ["/", "..", "?", "#", "&", "=", "%2F", "+", " ", "é", "\r\n", "{p}", "\\"],
        fastrand::Rng::with_seed(8),
    );
    let texts: Vec<String> =
        (0..40).map(|_| (0..3).map(|_| pieces[rng.usize(..pieces.len())]).collect()).collect();
    let code = format!(
        "for (const it of {}) await api.go({{ p: it, q: it, body: {{ b: it }} }});",
        json!(texts)
    );
    let requests = run(&document, &code, vec![ok(json!(1))]).await.1;
    assert_eq!(requests.len(), texts.len());
    for (text, request) in texts.iter().zip(&requests) {
        let (segment, query) =
            target(request).strip_prefix("/x/").unwrap().split_once("/y?").unwrap();
        let pairs = format!("p={segment}&{query}&{}", request.1);
        let values: Vec<_> =
            url::form_urlencoded::parse(pairs.as_bytes()).map(|(_, value)| value).collect();
        assert!(values == [text.as_str(); 3] && !segment.contains('/'), "{request:?}");
    }
}

#[tokio::test]
async fn swagger_in_yaml_with_a_file_and_an_odd_operation() {
    let yaml = "swagger: '2.0'\nbasePath: /v2\npaths:\n  /bad:\n    get: {parameters: [{$ref: 'http://127.0.0.1:1/p'}]}\n  /pets/{id}/photo:\n    post:\n      parameters:\n        \
        - {name: photo, in: formData, type: file}\n        - {name: country, in: formData, type: string, enum: [NO, SE]}\n        \
        - {name: tags, in: query, type: array, items: {type: string}}\n      responses: {200: {description: ok}}\n";
    let server = Server::start(vec![(200, "", yaml.into()), ok(json!(1))]);
    let live = OpenApi::new(format!("{}/docs/api.yaml", server.url)).open().await.unwrap();
    assert!(live.warnings().expose()[0].starts_with("GET /bad is left out"));
    let code = "api.postPetsByIdPhoto({ id: '7', tags: ['a', 'b'], body: { photo: btoa('pixels'), country: 'NO' } })";
    Runner::new(live).allow_writes().run(&Script::new(code)).await.unwrap();
    let request = &server.requests()[1];
    assert_eq!(target(request), "/v2/pets/7/photo?tags=a,b");
    assert!(
        request.1.contains("filename=\"photo\"")
            && request.1.contains("\r\n\r\npixels\r\n")
            && request.1.contains("\r\n\r\nNO\r\n")
    );
    for text in ["{", "a: [", "title: none", &"[".repeat(100_000)] {
        assert_eq!(open(text, |it| it).await.unwrap_err().kind(), ErrorKind::Source);
    }
}

#[tokio::test]
async fn a_field_that_the_server_sets_need_not_be_sent() {
    let pet = json!({ "required": ["id", "name"], "properties": { "id": { "type": "integer", "readOnly": true }, "name": { "type": "string" } } });
    let content = json!({ "content": { "application/json": { "schema": pet } } });
    let document =
        document("/x", "put", json!({ "requestBody": content, "responses": { "200": content } }));
    let (done, _) =
        run(&document, "api.go({ body: { name: 'Rex' } })", vec![ok(json!({ "name": "Rex" }))])
            .await;
    assert!(done.unwrap().warnings().expose()[0].contains("\"id\" is a required"));
}

#[tokio::test]
async fn credentials_reach_neither_the_script_nor_another_host() {
    let document = document("/x", "get", json!({}));
    let elsewhere = Server::start(vec![ok(json!({ "echo": "Bearer hunter-22 swordfish" }))]);
    let home = Server::start(vec![(
        302,
        format!("Location: {}/y\r\n", elsewhere.url).leak(),
        String::new(),
    )]);
    let live =
        open(&document, |it| it.base_url(&home.url).bearer("hunter-22").api_key("swordfish"))
            .await
            .unwrap();
    let done = Runner::new(live).run(&Script::new("api.go()")).await.unwrap();
    assert_eq!(done.value().expose()["echo"], "Bearer [secret] [secret]");
    let (first, second) = (&home.requests()[0].0, &elsewhere.requests()[0].0);
    assert!(
        first.contains("?key=swordfish")
            && first.contains("hunter-22")
            && !second.contains("hunter")
            && !second.contains("sword")
    );
}

#[tokio::test]
async fn only_reads_are_retried_and_replies_are_capped() {
    let busy = || (503, "Retry-After: 0\r\n", "busy".to_owned());
    for (verb, replies, expected, sent) in [
        ("get", vec![busy(), ok(json!(1))], Ok(json!(1)), 2),
        ("get", vec![busy()], Ok(json!(503)), 3),
        ("post", vec![busy()], Err(ErrorKind::UnknownOutcome), 1),
        ("post", vec![(429, "Retry-After: 0\r\n", String::new())], Ok(json!(429)), 1),
        ("post", vec![(302, "Location: /y\r\n", String::new())], Err(ErrorKind::UnknownOutcome), 1),
        ("post", vec![(504, "", String::new())], Err(ErrorKind::UnknownOutcome), 1),
        ("get", vec![ok("x".repeat(6000).into())], Ok(json!("too_large")), 1),
    ] {
        let (done, requests) = run(
            &document("/x", verb, json!({})),
            "api.go().catch((it) => it.status ?? it.code)",
            replies,
        )
        .await;
        assert_eq!(
            (done.map(|it| it.into_value().expose()).map_err(|it| it.kind()), requests.len()),
            (expected, sent)
        );
    }
}

#[tokio::test]
async fn every_form_of_paging_is_followed_and_an_unread_page_is_warned_of() {
    let items = |id| json!([{ "id": id }]);
    for (parameter, first, last, second_target) in [
        (
            "page",
            (
                200,
                "Link: </x?page=2>; rel=\"next\", </x?page=2>; rel=\"last\"\r\n",
                items(1).to_string(),
            ),
            (200, "Link: </x>; rel=\"prev\"\r\n", items(2).to_string()),
            "/x?page=2",
        ),
        (
            "starting_after",
            ok(json!({ "data": items(1), "has_more": true })),
            ok(json!({ "data": items(2), "has_more": false })),
            "/x?starting_after=1",
        ),
        (
            "pageToken",
            ok(json!({ "data": items(1), "nextPageToken": "t" })),
            ok(json!({ "data": items(2) })),
            "/x?pageToken=t",
        ),
        (
            "cursor",
            ok(json!({ "data": items(1), "meta": { "next_cursor": "c" } })),
            ok(json!({ "data": items(2), "meta": { "next_cursor": "" } })),
            "/x?cursor=c",
        ),
        (
            "offset",
            ok(json!({ "data": items(1), "next": "/x?offset=1" })),
            ok(json!({ "data": items(2), "next": null })),
            "/x?offset=1",
        ),
    ] {
        let document =
            document("/x", "get", json!({ "parameters": [{ "name": parameter, "in": "query" }] }));
        let replies = vec![first, last];
        let (all, requests) = run(
            &document,
            "const all = await api.go({ allPages: true });\nall.data ?? all",
            replies.clone(),
        )
        .await;
        let all = all.unwrap();
        assert_eq!(
            (all.value().expose(), all.warnings().expose().len()),
            (&json!([{ "id": 1 }, { "id": 2 }]), 0),
            "{parameter}"
        );
        assert_eq!(requests.iter().map(target).collect::<Vec<_>>(), ["/x", second_target]);
        let by_hand = format!(
            "await api.go(); await api.go({{ {parameter}: '{}' }});",
            second_target.rsplit('=').next().unwrap()
        );
        for (code, warnings) in [("api.go()", 1), (&by_hand, 0)] {
            assert_eq!(
                run(&document, code, replies.clone()).await.0.unwrap().warnings().expose().len(),
                warnings,
                "{parameter}"
            );
        }
    }
    let counted = document(
        "/x",
        "get",
        json!({ "parameters": [{ "name": "page", "in": "query", "schema": { "type": "integer" } }] }),
    );
    for last in [json!([]), items(2)] {
        let done = run(
            &counted,
            "(await api.go({ allPages: true })).length",
            vec![ok(items(1)), ok(items(2)), ok(last)],
        )
        .await
        .0;
        assert_eq!(done.unwrap().into_value().expose(), 2);
    }
}

#[tokio::test]
async fn pages_are_joined_by_key_counted_from_their_start_and_kept_at_home() {
    let paged = |schema: Value| {
        document(
            "/x",
            "get",
            json!({ "parameters": [{ "name": "page", "in": "query", "schema": schema }] }),
        )
    };
    let link =
        |json: Value| (200, "Link: <http://127.0.0.1:1/x?from=2>; rel=next\r\n", json.to_string());
    let replies = vec![
        link(json!({ "in": { "a": [1] }, "b": [7, 8], "c": [0] })),
        ok(json!({ "in": { "a": [2, 3] }, "b": [], "c": [0] })),
    ];
    let (all, requests) =
        run(&paged(json!({})), "api.go({ allPages: true })", replies.clone()).await;
    assert_eq!(
        all.unwrap().into_value().expose(),
        json!({ "in": { "a": [1, 2, 3] }, "b": [7, 8], "c": [0] })
    );
    assert_eq!(target(&requests[1]), "/x?from=2");
    assert_eq!(
        run(&paged(json!({})), "api.go()", replies).await.0.unwrap().warnings().expose().len(),
        1
    );
    assert_eq!(
        run(&paged(json!({})), "api.go({ allPages: true })", vec![link(json!([1]))])
            .await
            .0
            .unwrap_err()
            .kind(),
        ErrorKind::Api
    );

    let from_zero = paged(json!({ "type": "integer", "default": 0 }));
    let replies = || {
        vec![
            ok(json!({ "content": [1], "totalPages": 2 })),
            ok(json!({ "content": [2], "last": true })),
        ]
    };
    assert_eq!(
        run(&from_zero, "api.go({ allPages: true })", replies())
            .await
            .1
            .iter()
            .map(target)
            .collect::<Vec<_>>(),
        ["/x", "/x?page=1"]
    );
    assert_eq!(
        run(&from_zero, "api.go()", replies()).await.0.unwrap().warnings().expose().len(),
        1
    );
}

#[tokio::test]
async fn an_approval_is_for_one_route_and_the_journal_has_no_key() {
    let (server, folder) = (Server::start(vec![ok(json!(1))]), tempfile::tempdir().unwrap());
    let journal = standin::Journal::sqlite(folder.path().join("runs.db"));
    let runner = async |path| {
        let live = open(&document(path, "post", json!({})), |it| {
            it.base_url(format!("{}/bot123-secret-key", server.url))
        })
        .await;
        Runner::new(live.unwrap()).journal(journal.clone())
    };
    let record = journal
        .run(runner("/pay").await.run(&Script::new("api.go()")).await.unwrap_err().run().unwrap())
        .unwrap();
    assert_eq!(
        runner("/other").await.approve(&record, "Ada").await.unwrap_err().kind(),
        ErrorKind::Drift
    );
    runner("/pay").await.approve(&record, "Ada").await.unwrap();
    let [(head, _)] = &server.requests()[..] else { panic!("one write") };
    assert!(
        head.contains(&format!("idempotency-key: {}-1", record.summary.id))
            && !json!(record).to_string().contains("secret")
    );
}
