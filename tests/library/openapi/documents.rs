//! Documents in several files, and what OpenAPI 3.2 adds.

use serde_json::json;
use standin::source::OpenApi;
use standin::{ErrorKind, Runner, Sandbox, Script};

use super::{document, ok, open, run, target};
use crate::server::Server;

const FILES: [(&str, &str); 6] = [
    (
        "api/main.yaml",
        "openapi: 3.0.0\npaths: {$ref: paths.yaml}\ncomponents:\n  schemas:\n    Tag: {type: string, enum: [new]}",
    ),
    (
        "api/paths.yaml",
        "/pets:\n  get: {$ref: 'pets/list it.yml'}\n/lost:\n  get: {$ref: absent.yml}",
    ),
    (
        "api/pets/list it.yml",
        "operationId: listPets\nx-codeSamples: [{$ref: no-matter.yml}]\nparameters: [{$ref: '../shared.json#/status'}]\n\
        responses: {200: {content: {application/json: {schema: {$ref: pet.yml}}}}}",
    ),
    (
        "api/shared.json",
        r##"{"status": {"name": "status", "in": "query", "schema": {"$ref": "#/Status"}}, "Status": {"enum": ["sold"]}}"##,
    ),
    (
        "api/pets/pet.yml",
        "properties:\n  mother: {$ref: pet.yml}\n  age: {type: integer, maximum: 18446744073709552000}\n  x-tag: {$ref: '../main.yaml#/components/schemas/Tag'}\n  \
        above: {$ref: ../../private.yml}\n  hidden: {$ref: ../.hidden/private.yml}\n  far: {$ref: 'http://127.0.0.1:1/private.yml'}",
    ),
    ("private.yml", "enum: [classified]"),
];

#[tokio::test]
async fn files_beside_and_below_a_document_are_read_and_others_are_named() {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in FILES.into_iter().chain([("api/.hidden/private.yml", FILES[5].1)]) {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    let server = Server::answering(|path, _| {
        match FILES.iter().find(|(name, _)| path[1..].replace("%20", " ") == *name) {
            Some((_, text)) => (200, "", (*text).into()),
            None => (404, "", String::new()),
        }
    });
    for home in [folder.path().to_str().unwrap(), &server.url] {
        let live = OpenApi::new(format!("{home}/api/main.yaml")).open().await.unwrap();
        let types = live.spec().typescript();
        for part in ["listPets(", "status?: Status", "\"sold\"", "mother?: Pet", "\"x-tag\"?: Tag"]
        {
            assert!(types.contains(part), "{part}: {types}");
        }
        assert!(!types.contains("classified"));
        let warnings = live.warnings().expose().join("\n");
        for part in [
            "GET /lost is left out",
            "4 file(s)",
            "../private.yml (it is not beside",
            "(it is hidden)",
        ] {
            assert!(warnings.contains(part), "{part}: {warnings}");
        }
    }
    assert!(server.requests().iter().all(|(head, _)| !head.contains("private")));
}

#[tokio::test]
async fn a_document_cannot_have_its_api_called_or_itself_multiplied() {
    let components: serde_json::Map<_, _> =
        (0..40).map(|at| (format!("kind{at}"), json!({ "$ref": "#/components" }))).collect();
    let paths = json!({ "/a": { "$ref": "me" }, "/b": { "$ref": "other.json" } });
    let text = json!({ "openapi": "3.0.0", "info": { "title": "For hunter-22" }, "paths": paths, "components": components });
    let server = Server::start(vec![ok(text), ok(json!({ "get": {} }))]);
    let source =
        OpenApi::new(format!("{}/api.json", server.url)).base_url(&server.url).bearer("hunter-22");
    let types = source.open().await.unwrap().spec().typescript();
    assert!(types.contains("getB(") && types.contains("For [secret]"), "{types}");
    let seen: Vec<_> = server
        .requests()
        .iter()
        .map(|it| (target(it).to_owned(), it.0.contains("hunter")))
        .collect();
    assert_eq!(seen, [("/api.json".into(), true), ("/other.json".into(), false)]);
}

#[cfg(unix)]
#[tokio::test]
async fn a_link_does_not_lead_out_of_a_documents_folder() {
    let (folder, elsewhere) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    std::fs::write(elsewhere.path().join("get.yml"), "operationId: classified").unwrap();
    std::os::unix::fs::symlink(elsewhere.path(), folder.path().join("link")).unwrap();
    let path = folder.path().join("api.yml");
    std::fs::write(&path, "openapi: 3.0.0\npaths: {/x: {get: {$ref: link/get.yml}}}").unwrap();
    let live = OpenApi::new(path.to_str().unwrap()).open().await.unwrap();
    assert_eq!((live.spec().methods().len(), live.warnings().expose().len()), (0, 2));
}

#[tokio::test]
async fn what_version_3_2_adds_is_followed_or_named() {
    let filter = json!({ "schema": { "properties": { "a": { "type": "string" }, "b": { "type": "array" } } } });
    let lines =
        json!({ "content": { "application/jsonl": { "$ref": "#/components/mediaTypes/Lines" } } });
    let paths = json!({
        "/x": {
            "additionalOperations": { "COPY": { "operationId": "copy", "requestBody": lines, "responses": { "200": lines } } },
            "get": { "operationId": "find", "parameters": [
                { "name": "filter", "in": "querystring", "content": { "application/x-www-form-urlencoded": filter } },
                { "name": "taste", "in": "cookie", "style": "cookie", "schema": { "type": "string" } },
            ] },
            "put": { "requestBody": { "content": { "multipart/mixed": { "prefixEncoding": [] } } } },
            "post": { "responses": { "200": { "content": { "text/event-stream": { "itemSchema": {} } } } } },
        }
    });
    let types = json!({ "Lines": { "itemSchema": { "type": "integer" } } });
    let text = json!({ "openapi": "3.2.0", "paths": paths, "components": { "mediaTypes": types } })
        .to_string();
    let server = Server::start(vec![
        ok(json!(1)),
        (200, "Content-Type: application/jsonl\r\n", "3\n4\n".into()),
    ]);
    let live = open(&text, |it| it.base_url(&server.url)).await.unwrap();
    let warnings = live.warnings().expose().join("\n");
    assert!(
        warnings.contains("PUT /x is left out") && warnings.contains("POST /x gives a stream"),
        "{warnings}"
    );
    let code = "await api.find({ filter: { a: '&', b: [1, 2] }, taste: 'a%20b/c' });\nreturn api.copy({ body: [1, 2] });";
    let done = Runner::new(live).allow_writes().run(&Script::new(code)).await.unwrap();
    assert_eq!(done.value().expose(), &json!([3, 4]));
    let [find, copy] = &server.requests()[..] else { panic!("two requests") };
    assert!(
        target(find) == "/x?a=%26&b=1&b=2" && find.0.contains("cookie: taste=a%20b/c"),
        "{find:?}"
    );
    assert!(copy.0.starts_with("COPY /x") && copy.1 == "1\n2\n", "{copy:?}");
    let newer = open(&text.replace("3.2.0", "3.3.0"), |it| it).await.unwrap();
    assert!(newer.warnings().expose().join("").contains("newer than OpenAPI 3.2"));
}

#[tokio::test]
async fn arguments_that_standin_has_added_are_no_drift() {
    let form =
        json!({ "schema": { "properties": { "file": { "type": "string", "format": "binary" } } } });
    let script = Script::parse(include_str!("../../formats/script-remote-1.ts")).unwrap();
    for (kind, has_drifted) in [("string", false), ("boolean", true)] {
        let parameters =
            json!([{ "name": "continue", "in": "query", "schema": { "type": ["string", kind] } }]);
        let find = json!({ "operationId": "find", "parameters": parameters, "requestBody": { "content": { "application/json": {} } } });
        let upload = json!({ "operationId": "upload", "requestBody": { "content": { "multipart/form-data": form } } });
        let text =
            json!({ "openapi": "3.1.0", "paths": { "/a": { "get": find, "post": upload } } });
        let server = Server::start(vec![ok(json!(1))]);
        let live = open(&text.to_string(), |it| it.base_url(&server.url)).await.unwrap();
        let done =
            Runner::new(live).sandbox(Sandbox::new().strict()).allow_writes().run(&script).await;
        assert_eq!(done.err().map(|it| it.kind()), has_drifted.then_some(ErrorKind::Drift));
    }
}

#[tokio::test]
async fn a_get_sends_its_body_if_it_is_given_one() {
    let body = json!({ "required": true, "content": { "application/json": {} } });
    let document = document("/x", "get", json!({ "requestBody": body }));
    let (done, requests) =
        run(&document, "await api.go({ body: [1] }); await api.go();", vec![ok(json!(1))]).await;
    assert!(done.is_ok());
    assert_eq!(requests.iter().map(|it| &*it.1).collect::<Vec<_>>(), ["[1]", ""]);
}

#[tokio::test]
async fn a_file_is_uploaded_as_one_however_its_form_is_composed() {
    let file = json!({ "type": "string", "format": "binary" });
    let form = |field| json!({ "type": "object", "properties": { "up": field } });
    let pdf = "btoa('%PDF-1')";
    let as_pdf = "filename=\"up.pdf\"\r\nContent-Type: application/pdf\r\n\r\n%PDF-1\r\n";
    for (schema, stated, value, expected) in [
        (form(json!({ "anyOf": [file, { "type": "null" }] })), None, pdf, as_pdf),
        (
            form(
                json!({ "anyOf": [{ "type": "array", "items": { "allOf": [file] } }, { "type": "null" }] }),
            ),
            None,
            "[btoa('%PDF-1')]",
            as_pdf,
        ),
        (
            json!({ "allOf": [form(file.clone()), { "properties": { "note": {} } }] }),
            None,
            pdf,
            as_pdf,
        ),
        (
            json!({ "oneOf": [form(file.clone()), { "type": "null" }] }),
            Some("image/*, application/pdf"),
            pdf,
            as_pdf,
        ),
        (
            form(json!({})),
            Some("image/png"),
            "btoa('x')",
            "filename=\"up\"\r\nContent-Type: image/png\r\n\r\nx\r\n",
        ),
        (
            form(json!({ "type": "string", "contentMediaType": "text/csv" })),
            None,
            "btoa('x')",
            "Content-Type: text/csv\r\n\r\nx\r\n",
        ),
        (
            form(file.clone()),
            None,
            "{ content: '', name: 'a\"\\r\\n.txt' }",
            "filename=\"a%22%0D%0A.txt\"\r\nContent-Type: text/plain",
        ),
        (form(file.clone()), None, "{ content: '', type: 'a/b' }", "Content-Type: a/b"),
        (
            form(json!({ "anyOf": [file, { "type": "string" }] })),
            None,
            "'https://example.com/a'",
            "name=\"up\"\r\n\r\nhttps://example.com/a",
        ),
    ] {
        let content = json!({ "multipart/form-data": { "schema": schema, "encoding": { "up": { "contentType": stated } } } });
        let document = document("/x", "post", json!({ "requestBody": { "content": content } }));
        let (done, requests) =
            run(&document, &format!("api.go({{ body: {{ up: {value} }} }})"), vec![ok(json!(1))])
                .await;
        done.unwrap_or_else(|error| panic!("{schema}: {}", error.message().expose()));
        assert!(requests[0].1.contains(expected), "{schema}: {}", requests[0].1);
    }
}
