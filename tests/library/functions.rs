//! Saved scripts as functions.

use serde_json::json;
use standin::model::Scripted;
use standin::{Author, Brief, ErrorKind, Function, Live, Mock, Runner, Sandbox, Script, Spec};

use crate::fixture::{SECRET, ShopApi, Store, call, generated, runner};

const ABOVE: &str = "return (await api.orders()).filter((it) => it.total > input).length;";

async fn above() -> Function<f64, u32> {
    let written = Author::new(Scripted::commits(ABOVE), generated())
        .function::<f64, u32>("Orders above")
        .await;
    Function::parse(&written.unwrap().script().to_string()).unwrap()
}

fn renamed(from: &str, to: &str) -> Mock {
    let text = ShopApi::spec().to_json().to_string().replace(from, to);
    Mock::generated(Spec::from_json(&text.parse().unwrap()).unwrap())
}

#[tokio::test]
async fn examples_must_pass_and_held_out_ones_are_never_shown() {
    let drafts = ["return input + 1;", "return 20;", "return input * 2;"];
    let model = Scripted::new(drafts.map(|code| call("commit", code)));
    let author = Author::new(model.clone(), generated());
    let double =
        author.function::<u32, u32>("Double").example(10, 20).held_out(4321, 8642).await.unwrap();
    assert_eq!(double.script().code(), drafts[2]);
    let seen = format!("{:?}", model.requests());
    assert!(
        seen.contains("it must give 20, and it gives 11") && seen.contains("1 held-out"),
        "{seen}"
    );
    assert!(!seen.contains("4321") && !seen.contains("8642"));

    let broken = Script::parse(&double.script().to_string().replace("* 2", "* 3")).unwrap();
    let lines: Vec<u32> =
        generated().verify(&broken).await.iter().map(|it| it.place.line).collect();
    assert_eq!(lines, [5, 6]);
    let model = Scripted::commits(drafts[2]);
    let revised =
        Author::new(model.clone(), generated()).write(Brief::revise(&broken, "")).await.unwrap();
    assert_eq!(revised.to_string(), double.script().to_string());
    let seen = format!("{:?}", model.requests());
    assert!(seen.contains("it gives 30") && !seen.contains("4321"), "{seen}");
}

#[tokio::test]
async fn input_and_output_are_validated_and_the_live_api_can_differ_per_call() {
    let (above, (runner, first)) = (above().await, runner());
    let tenant = Store::new("other");
    assert_eq!(
        runner
            .with_live(Live::new(ShopApi, tenant.clone()))
            .call(&above, &5.0)
            .await
            .unwrap()
            .expose(),
        2
    );
    assert_eq!((first.calls().len(), tenant.calls().len()), (0, 1));

    let wrong = Function::<&str, u32>::from(above.script().clone());
    let error = runner.call(&wrong, &SECRET).await.unwrap_err();
    assert!(
        error.kind() == ErrorKind::Argument
            && !error.to_string().contains(SECRET)
            && first.calls().is_empty()
    );
    assert_eq!(runner.call(&above, &f64::NAN).await.unwrap_err().kind(), ErrorKind::Value);
    let negative =
        Function::<f64, u32>::parse(&above.script().to_string().replace("return", "return -1 *"))
            .unwrap();
    assert_eq!(runner.call(&negative, &5.0).await.unwrap_err().kind(), ErrorKind::Value);
}

#[tokio::test]
async fn a_change_of_the_api_is_drift_only_if_the_script_no_longer_checks() {
    let script = above().await.script().clone();
    let kinds = async |mock: Mock, script: &Script| {
        mock.verify(script).await.iter().map(|it| it.kind).collect::<Vec<_>>()
    };
    assert_eq!(kinds(renamed("coupon", "voucher"), &script).await, []);
    assert_eq!(kinds(renamed("\"total\"", "\"sum\""), &script).await, [ErrorKind::Drift]);
    assert_eq!(kinds(renamed("\"orders\"", "\"sales\""), &script).await, [ErrorKind::Drift]);
    let edited = Script::parse(&script.to_string().replace("it.total", "it.totl")).unwrap();
    assert_eq!(kinds(generated(), &edited).await, [ErrorKind::Type]);
    let error = Runner::new(Live::default()).run_with(&script, &json!(1)).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Drift);
}

#[tokio::test]
async fn a_folder_of_functions_is_called_inside_the_sandbox() {
    let folder = tempfile::tempdir().unwrap();
    above().await.script().save(folder.path().join("orders-above.ts")).unwrap();
    Script::new("return api.place(1, [{ sku: 'a' }]);")
        .save(folder.path().join("reorder.ts"))
        .unwrap();
    let sandbox = Sandbox::new().functions(folder.path()).unwrap();
    assert!(
        sandbox
            .spec(&ShopApi::spec())
            .typescript()
            .contains("ordersAbove(input: number): Promise<number>;")
    );
    let runner = runner().0.sandbox(sandbox.clone());
    let run = async |code| {
        runner
            .run(&Script::new(code))
            .await
            .map(|it| it.into_value().expose())
            .map_err(|it| it.kind())
    };
    assert_eq!(
        run("return Promise.all([5, 15].map((n) => api.ordersAbove(n)));").await,
        Ok(json!([2, 1]))
    );
    assert_eq!(run("return api.ordersAbove('5' as any);").await, Err(ErrorKind::Argument));
    assert_eq!(run("return api.reorder();").await, Err(ErrorKind::Denied));
    let drifted = renamed("\"total\"", "\"sum\"").sandbox(sandbox);
    assert_eq!(
        drifted.test(&Script::new("return api.ordersAbove(1);")).await.unwrap_err().kind(),
        ErrorKind::Drift
    );
}
