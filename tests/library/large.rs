//! APIs that are too large for a prompt.

use std::path::PathBuf;

use serde_json::{Value, json};
use standin::model::{Message, Model, Reply, Scripted};
use standin::source::OpenApi;
use standin::{Author, Mock, Script, Spec, Toolbox};

use crate::fixture::{call, generated};

#[tokio::test]
async fn past_the_budget_the_model_gets_an_outline_and_searches() {
    let search = |query| Reply::call("search", json!({ "query": query }));
    let model = Scripted::new([
        search("give money back, refunding"),
        search("Customer"),
        call("commit", "return api.stock();"),
    ]);
    Author::new(model.clone(), Toolbox::new(generated()).types_budget(500))
        .write("Zzz")
        .await
        .unwrap();
    let request = model.requests().pop().unwrap();
    let texts: Vec<&str> = request
        .messages
        .iter()
        .filter_map(|it| match it {
            Message::System(text) | Message::Tool { text, .. } => Some(text.as_str()),
            _ => None,
        })
        .collect();
    assert!(
        texts[0].contains("has 5 methods: orders, customer")
            && !texts[0].contains("interface")
            && request.tools.len() == 4
    );
    assert!(
        texts[1].contains("api.refund(orderId: number")
            && texts[2].starts_with("interface Customer {"),
        "{texts:?}"
    );
}

pub fn documents() -> PathBuf {
    std::env::var_os("STANDIN_DOCUMENTS")
        .expect("STANDIN_DOCUMENTS, a folder of published OpenAPI documents")
        .into()
}

pub async fn published(name: &str) -> Spec {
    OpenApi::new(documents().join(name).to_str().unwrap()).open().await.unwrap().spec().clone()
}

#[tokio::test]
#[ignore = "needs GitHub's and Stripe's documents"]
async fn plain_requests_find_their_method_among_the_first_five() {
    let github = published("github.json").await;
    let stripe = published("stripe-2022-04.json").await;
    let cases: Vec<Vec<&str>> = include_str!("../cases/search.tsv")
        .lines()
        .map(|line| line.split('\t').collect())
        .collect();
    let misses = cases.iter().filter(|case| {
        let spec = if case[0] == "github" { &github } else { &stripe };
        assert!(spec.methods().any(|it| it.name() == case[1]), "{case:?}");
        spec.search(case[2]).iter().take(5).all(|it| it.name() != case[1])
    });
    let misses: Vec<_> = misses.collect();
    println!("{} of {} found; missed: {misses:?}", cases.len() - misses.len(), cases.len());
    assert!(cases.len() == 30 && misses.len() <= 3);

    let model = Scripted::commits("return 1;");
    Author::new(model.clone(), Mock::generated(github))
        .write("Count the open issues of a repository")
        .await
        .unwrap();
    println!("the first prompt has {} bytes", model.body(&model.requests()[0]).len());
    assert!(model.body(&model.requests()[0]).len() < 9000);
}

/// A reply from each method. One whose record an earlier call deleted is called again on a fresh mock.
async fn answer_of_each(spec: Spec) -> Value {
    let call_each = Script::new(
        "const replies: any = {};
        for (const name of input as any) {
          try { replies[name] = await (api as any)[name]() ?? null; }
          catch (error: any) { if (error.code !== 'not_found') throw error; }
        }
        return replies;",
    );
    let names: Vec<String> = spec.methods().map(|it| it.name().to_owned()).collect();
    let mock = Mock::generated(spec);
    let mut replies = serde_json::Map::new();
    while replies.len() < names.len() {
        let left: Vec<&String> = names.iter().filter(|it| !replies.contains_key(*it)).collect();
        let round = mock.test_with(&call_each, &json!(left)).await.unwrap();
        assert!(round.value().get(left[0]).is_some(), "{} fails on a fresh mock", left[0]);
        replies.extend(round.value().as_object().unwrap().clone());
    }
    names.iter().map(|name| replies[name].clone()).collect()
}

#[tokio::test]
#[ignore = "needs published documents, and tsc"]
async fn each_published_document_gives_declarations_that_compile_and_a_mock_that_fits() {
    let entries: Vec<_> = std::fs::read_dir(documents()).unwrap().collect();
    assert!(!entries.is_empty());
    for entry in entries {
        let name = entry.unwrap().file_name().into_string().unwrap();
        let spec = published(&name).await;
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("api.d.ts"), spec.typescript()).unwrap();
        let mut tsc = std::process::Command::new("tsc");
        let said = tsc
            .args(["--noEmit", "--strict", "--lib", "esnext", "api.d.ts"])
            .current_dir(&folder)
            .output()
            .unwrap();
        assert!(said.status.success(), "{name}: {:.2000}", String::from_utf8_lossy(&said.stdout));

        // With no parameters, every operation can be called by one script.
        let mut json = spec.to_json();
        json["methods"].as_array_mut().unwrap().iter_mut().for_each(|it| it["params"] = json!([]));
        let answers = answer_of_each(Spec::from_json(&json).unwrap()).await;
        let results: Vec<&Value> =
            json["methods"].as_array().unwrap().iter().map(|it| &it["result"]).collect();
        let schema = json!({ "prefixItems": results, "$defs": json["$defs"] });
        let validator = jsonschema::draft202012::options()
            .should_validate_formats(true)
            .build(&schema)
            .unwrap();
        let misfits: Vec<String> = validator
            .iter_errors(&answers)
            .take(5)
            .map(|it| format!("{} {:.300}", it.instance_path(), it.to_string()))
            .collect();
        assert!(misfits.is_empty() && !results.is_empty(), "{name}: {misfits:#?}");
    }
}
