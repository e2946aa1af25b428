//! Which credentials go where.

use serde_json::{Value, json};
use standin::source::{OAuth, OpenApi};
use standin::{ErrorKind, Live, Remedy, Runner, Script, Setting};

use super::{ok, open};
use crate::server::Server;

/// `operations` has each method's `security`, or null.
async fn secured(
    server: &Server,
    general: Value,
    operations: Value,
    set_up: impl FnOnce(OpenApi) -> OpenApi,
) -> standin::Result<Live> {
    let schemes = json!({
        "admin": { "type": "apiKey", "in": "query", "name": "admin_key" },
        "key": { "type": "apiKey", "in": "header", "name": "X-Key" },
        "basic": { "type": "http", "scheme": "basic" },
        "bearer": { "type": "http", "scheme": "Bearer" },
        "oauth": { "type": "oauth2", "flows": { "clientCredentials": { "tokenUrl": "/token" } } },
        "oidc": { "type": "openIdConnect", "openIdConnectUrl": "/discover" },
    });
    let path = |(name, security): (&String, &Value)| {
        let verb = if name == "pay" { "post" } else { "get" };
        (format!("/{name}"), json!({ verb: { "operationId": name, "security": security } }))
    };
    let paths: Value = operations.as_object().unwrap().iter().map(path).collect();
    let document = json!({ "openapi": "3.1.0", "security": general, "paths": paths, "components": { "securitySchemes": schemes } });
    open(&document.to_string(), |it| set_up(it.base_url(&server.url))).await
}

/// The query and the credentials' headers of each request.
fn credentials(server: &Server) -> Vec<String> {
    let of_one = |(head, _): (String, String)| {
        let query = head.split(' ').nth(1).unwrap().split('?').nth(1);
        let headers =
            head.lines().filter(|it| it.starts_with("x-key") || it.starts_with("authorization"));
        query.into_iter().chain(headers).collect::<Vec<_>>().join(" ")
    };
    server.requests().into_iter().map(of_one).collect()
}

async fn call(live: Live, code: &str) -> standin::Result<Value> {
    Ok(Runner::new(live).allow_writes().run(&Script::new(code)).await?.into_value().expose())
}

#[tokio::test]
async fn security_says_where_each_credential_goes() {
    type SetUp = fn(OpenApi) -> OpenApi;
    let key: SetUp = |it| it.api_key("one");
    let keys: SetUp = |it| it.api_key_for("key", "one").api_key_for("admin", "two");
    let both: SetUp = |it| it.basic("a", "b").bearer("t");
    for (general, own, set_up, expected) in [
        (json!([{ "key": [] }]), Value::Null, key, "x-key: one"),
        (Value::Null, json!([{ "key": [] }]), key, "x-key: one"),
        (json!([{ "key": [] }]), json!([{ "admin": [] }]), key, "admin_key=one"),
        (Value::Null, json!([{ "admin": [] }, { "key": [] }]), key, "x-key: one"),
        (Value::Null, Value::Null, key, "x-key: one"),
        (json!([{ "key": [] }]), json!([]), key, ""),
        (json!([]), Value::Null, key, "x-key: one"),
        (Value::Null, json!([{ "admin": [], "key": [] }]), keys, "admin_key=two x-key: one"),
        (Value::Null, json!([{ "key": [] }]), keys, "x-key: one"),
        (
            Value::Null,
            json!([{ "admin": [], "key": [] }]),
            |it| it.header("X-Key", "one").api_key("two"),
            "admin_key=two x-key: one",
        ),
        (Value::Null, json!([{ "basic": [] }]), both, "authorization: Basic YTpi"),
        (Value::Null, json!([{ "bearer": [] }]), both, "authorization: Bearer t"),
        (
            Value::Null,
            json!([{ "bearer": [] }]),
            |it| it.bearer("t").api_key("one"),
            "authorization: Bearer t",
        ),
    ] {
        let server = Server::start(vec![ok(json!(1))]);
        let live = secured(&server, general.clone(), json!({ "go": own }), set_up).await.unwrap();
        assert_eq!(live.check_credentials().await.unwrap(), [""; 0]);
        call(live, "api.go()").await.unwrap();
        assert_eq!(credentials(&server), [expected], "{general} {own}");
    }
}

#[tokio::test]
async fn missing_credentials_are_named_without_a_call() {
    let server = Server::start(vec![(401, "", "Who?".into())]);
    let live = async |set_up: fn(OpenApi) -> OpenApi| {
        let operations = json!({ "go": null, "health": [], "maybe": [{}, { "key": [] }] });
        secured(&server, json!([{ "key": [], "admin": [] }, { "bearer": [] }]), operations, set_up)
            .await
    };
    let some = live(|it| it).await.unwrap();
    assert!(some.check_credentials().await.unwrap()[0].starts_with("1 of the 3 methods"));
    let error = some.clone().only(|it| it.name() == "go").check_credentials().await.unwrap_err();
    assert_eq!(error.remedy(), Some(&Remedy::Set(Setting::Credentials)));
    assert!(
        error
            .to_string()
            .contains(r#"needs the API key "key" and the API key "admin", or a bearer token"#),
        "{error}"
    );
    assert_eq!(
        live(|it| it.api_key("one")).await.unwrap().check_credentials().await.unwrap().len(),
        1
    );
    assert_eq!(live(OpenApi::anonymous).await.unwrap().check_credentials().await.unwrap().len(), 0);
    assert_eq!(
        live(|it| it.api_key_for("kye", "one")).await.unwrap_err().kind(),
        ErrorKind::Config
    );
    assert_eq!(server.requests().len(), 0);
    let said = call(some, "api.go().catch((it) => [it.status, it.message])").await.unwrap();
    assert!(said[0] == 401 && said[1].as_str().unwrap().contains("or a bearer token"), "{said}");
}

#[tokio::test]
async fn a_token_is_shared_by_calls_and_renewed_when_it_expires_or_is_refused() {
    for (life, refusals, tokens) in [(json!("3600"), 0, 1), (json!(0.5), 0, 3), (Value::Null, 1, 2)]
    {
        let mut given = 0;
        let mut refusals = 0..refusals;
        let server = Server::answering(move |path, _| match path {
            "/token" => {
                given += 1;
                ok(
                    json!({ "access_token": format!("minted-{given}"), "expires_in": life, "scope": ["a"] }),
                )
            }
            _ if refusals.next().is_some() => (401, "", String::new()),
            _ => ok(json!(format!("minted-{given}"))),
        });
        let mut client = OAuth::new("id", "the-secret");
        client.parameters.insert("audience".into(), "a&b".into());
        let live = secured(
            &server,
            json!([{ "oauth": ["b", "a"] }]),
            json!({ "go": null, "pay": null }),
            |it| it.oauth(client),
        )
        .await;
        let code = "return [await api.pay(), ...await Promise.all([api.go(), api.go()])];";
        assert_eq!(
            call(live.unwrap(), code).await.unwrap(),
            json!(["[secret]", "[secret]", "[secret]"])
        );
        let asked: Vec<_> =
            server.requests().into_iter().filter(|(head, _)| head.contains("/token")).collect();
        assert_eq!(asked.len(), tokens);
        assert_eq!(asked[0].1, "grant_type=client_credentials&scope=a+b&audience=a%26b");
        assert!(asked[0].0.contains("Basic aWQ6dGhlLXNlY3JldA=="));
    }
}

#[tokio::test]
async fn a_refused_client_is_found_before_any_call_and_its_secret_is_not_quoted() {
    let server = Server::start(vec![(
        401,
        "",
        json!({ "error": "invalid_client", "error_description": "not the-secret" }).to_string(),
    )]);
    let live = secured(&server, json!([{ "oauth": [] }]), json!({ "pay": null }), |it| {
        it.oauth(OAuth::new("id", "the-secret"))
    });
    let live = live.await.unwrap();
    let error = live.check_credentials().await.unwrap_err().to_string();
    assert!(error.contains("invalid_client: not [secret]"), "{error}");
    // The write never left, so its error can be caught.
    assert_eq!(call(live, "api.pay().catch((it) => it.code)").await.unwrap(), "sign_in");
    // Once with the secret in a header, once with it in the form, and not again for a while.
    assert!(
        server.requests().len() == 2
            && server.requests().iter().all(|(head, _)| head.starts_with("POST /token"))
    );
}

#[tokio::test]
async fn the_token_endpoint_is_discovered() {
    let tokens = Server::start(vec![ok(json!({ "access_token": "minted-1" }))]);
    let endpoint = format!("{}/token", tokens.url);
    let server = Server::start(vec![ok(json!({ "token_endpoint": endpoint })), ok(json!(1))]);
    let live = secured(&server, json!([{ "oidc": [] }]), json!({ "go": null }), |it| {
        it.oauth(OAuth::new("id", "the-secret"))
    });
    call(live.await.unwrap(), "api.go()").await.unwrap();
    assert_eq!(credentials(&server), ["", "authorization: Bearer minted-1"]);
}
