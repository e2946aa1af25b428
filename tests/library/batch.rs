//! Many calls of a function, and two versions side by side.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use serde_json::{Value, json};
use standin::{Effect, ErrorKind, Function, Handler, Live, Runner, StreamExt};

fn function(code: &str) -> Function<u32, Value> {
    Function::parse(code).unwrap()
}

#[tokio::test]
async fn calls_are_kept_apart_and_come_in_order_whatever_each_does() {
    let code =
        "const it: any = globalThis; const before = [it.left, ([] as any).left, Decimal.rounding];
        it.left = (Array.prototype as any).left = input; Decimal.set({ rounding: 1 });
        if (input % 7 === 0) throw new Error('seven');
        if (input === 1) await new Promise((resolve) => setTimeout(resolve, 50));
        return [input, ...before.map(String)];";
    let outcomes = Runner::new(Live::default()).batch(&function(code), 0..200).await.unwrap();
    let found: Vec<_> =
        outcomes.map(|it| it.ok().map(|it| it.into_value().expose())).collect().await;
    let wanted = |input: u32| {
        (!input.is_multiple_of(7)).then(|| json!([input, "undefined", "undefined", "4"]))
    };
    assert_eq!(found, (0..200).map(wanted).collect::<Vec<_>>());
}

#[tokio::test]
async fn as_many_run_at_once_as_was_asked_and_a_wrong_function_calls_nothing() {
    let counts = Arc::new([AtomicUsize::new(0), AtomicUsize::new(0)]);
    let (own, barrier) = (counts.clone(), Arc::new(tokio::sync::Barrier::new(5)));
    let wait = Handler::new("wait", Effect::Read, move |(): ()| {
        let (own, barrier) = (own.clone(), barrier.clone());
        async move {
            own[1].fetch_max(own[0].fetch_add(1, SeqCst) + 1, SeqCst);
            barrier.wait().await;
            Ok(own[0].fetch_sub(1, SeqCst))
        }
    });
    let runner = Runner::new(Live::from_handlers([wait.timeout(Duration::from_secs(20))]).unwrap())
        .calls_at_once(5);
    let refused =
        runner.batch(&function("await api.wait(); api.gone();"), 0..20).await.err().unwrap();
    assert_eq!((refused.kind(), counts[1].load(SeqCst)), (ErrorKind::Type, 0));
    let outcomes = runner.batch(&function("return api.wait();"), 0..20).await.unwrap();
    assert!(outcomes.all(async |it| it.is_ok()).await);
    assert_eq!(counts[1].load(SeqCst), 5);
}

#[tokio::test]
async fn a_comparison_finds_other_values_writes_and_errors_and_makes_no_write() {
    let (runner, store) = crate::fixture::runner();
    let version = |quantity: &str, value: &str| {
        function(&format!(
            "const made = await api.place(1, [{{ sku: 'a', quantity: {quantity} }}]); return [made, Date.now(), Math.random(), {value}];"
        ))
    };
    let old = version("1", "0.3");
    let new = version(
        "input === 1 ? 2 : 1",
        "input === 2 ? 0.31 : input === 3 ? (null as any).x : 0.1 + 0.2",
    );
    let runner = runner.allow_writes();
    let comparisons = runner.compare(&old, &new, 0..5).await.unwrap();
    assert_eq!(
        comparisons.map(|it| it.differs()).collect::<Vec<_>>().await,
        [false, true, true, true, false]
    );
    let (old, new) = (version("1", "(null as any).x"), version("2", "(null as any).x"));
    assert!(runner.compare(&old, &new, [1]).await.unwrap().all(async |it| it.differs()).await);
    assert!(!store.calls().iter().any(|it| it.contains("place")));
}

#[tokio::test]
async fn slow_arithmetic_ends_at_the_deadline_and_leaves_no_thread_stuck() {
    let mut limits = standin::Limits::default();
    limits.time = Duration::from_millis(500);
    let runner = Runner::new(Live::default());
    let endless = function("for (;;) new Decimal('1.05').pow('0.37');");
    // It is checked under the usual limit.
    drop(runner.batch(&endless, 0..0).await.unwrap());
    let outcomes = runner
        .clone()
        .sandbox(standin::Sandbox::new().limits(limits))
        .batch(&endless, 0..4)
        .await
        .unwrap();
    assert!(outcomes.all(async |it| it.is_err_and(|error| error.kind() == ErrorKind::Limit)).await);
    tokio::time::sleep(Duration::from_millis(2500)).await;
    assert_eq!(runner.call(&function("return input;"), &1).await.unwrap().expose(), 1);
}
