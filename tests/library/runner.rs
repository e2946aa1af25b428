//! Real runs.

use standin::{ErrorKind, Script};

use crate::fixture::runner;

#[tokio::test]
async fn sync_and_async_methods_answer_and_null_fields_stay() {
    let code = "return [api.stock().tea.quantity, (await api.orders())[1].coupon, (await api.customer(2)).id];";
    let run = runner().0.run(&Script::new(code)).await.unwrap();
    assert_eq!(run.value().expose().to_string(), "[9,null,2]");
}

#[tokio::test]
async fn a_write_is_denied_unless_allowed_and_the_denial_cannot_be_caught() {
    let script = Script::new(
        "try { await api.place(1, [{ sku: 'a' }]); } catch {}\nreturn (await api.orders()).length;",
    );
    let (runner, store) = runner();
    let error = runner.run(&script).await.unwrap_err();
    assert_eq!(
        (error.kind(), error.place().unwrap().line, store.calls()),
        (ErrorKind::Denied, 1, vec![])
    );
    runner.allow_writes().run(&script).await.unwrap();
    assert_eq!(store.calls(), ["place", "orders"]);
}

#[tokio::test]
async fn a_write_that_needs_approval_is_denied_even_when_writes_are_allowed() {
    let (runner, store) = runner();
    let error = runner
        .allow_writes()
        .run(&Script::new("await api.refund(1, 'broken');"))
        .await
        .unwrap_err();
    assert_eq!((error.kind(), store.calls()), (ErrorKind::Denied, vec![]));
}

#[tokio::test]
async fn arguments_are_validated_on_the_host_whatever_the_types_say() {
    let (runner, store) = runner();
    for (call, words) in [
        ("customer(-1)", "id: -1"),
        ("customer(1.5)", "integer"),
        ("customer()", "\"id\" is a required"),
        ("customer(1, 2)", "at most 1"),
        ("orders({ limit: 500 })", "search.limit: 500"),
        ("orders({ status: 'lost' })", "search.status"),
    ] {
        let error =
            runner.run(&Script::new(format!("await (api as any).{call};"))).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Argument, "{call}");
        assert!(error.message().expose().contains(words), "{}", error.message().expose());
    }
    assert_eq!(store.calls(), [""; 0]);
}

#[tokio::test]
async fn a_script_that_does_not_check_makes_no_call() {
    let (runner, store) = runner();
    let error = runner.run(&Script::new("await api.orders();\napi.nope();")).await.unwrap_err();
    assert_eq!(
        (error.kind(), error.diagnostics().len(), store.calls()),
        (ErrorKind::Type, 1, vec![])
    );
}

#[tokio::test]
async fn no_run_sees_what_an_earlier_one_left() {
    let (runner, _) = runner();
    let script = Script::new(
        "const seen = [globalThis.mark, ([] as any).mark];\nglobalThis.mark = (Array as any).prototype.mark = 1;\nreturn seen.join();",
    );
    for _ in 0..2 {
        assert_eq!(
            *tokio::spawn({
                let (runner, script) = (runner.clone(), script.clone());
                async move { runner.run(&script).await }
            })
            .await
            .unwrap()
            .unwrap()
            .value()
            .expose(),
            ","
        );
    }
}
