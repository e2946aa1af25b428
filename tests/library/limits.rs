//! Limits, calls in flight, and cancelling.

use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use standin::{ErrorKind, Limits, Script};

use crate::probe::{run, runner};

type Change = fn(&mut Limits);

const BREACHES: [(Change, &str, &str); 9] = [
    (|it| it.time = Duration::from_millis(20), "for (;;) {}", "Limits::time"),
    (
        |it| it.memory = 4 << 20,
        "const all = []; for (;;) all.push({ text: `${all.length}` });",
        "Limits::memory",
    ),
    (|it| it.stack = 256 << 10, "const f = () => f() + 1; return f();", "Limits::stack"),
    (|it| it.script_size = 5, "return 1;", "Limits::script_size"),
    (|it| it.script_depth = 3, "return 1 + 1 + 1 + 1 + 1;", "Limits::script_depth"),
    (|it| it.calls = 3, "for (;;) { try { api.echo(1); } catch {} }", "Limits::calls"),
    (
        |it| it.calls_in_flight = 3,
        "await Promise.all([1, 2, 3, 4].map(() => api.nap(9000)));",
        "Limits::calls_in_flight",
    ),
    (|it| it.log_size = 100, "for (;;) console.log();", "Limits::log_size"),
    (|it| it.result_size = 100, "return 'x'.repeat(101);", "Limits::result_size"),
];

#[tokio::test]
async fn each_limit_names_its_setting() {
    for (change, code, setting) in BREACHES {
        let error = runner(change).0.run(&Script::new(code)).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Limit, "{code}");
        assert!(
            error.message().expose().ends_with(&format!("raise {setting}")),
            "{}",
            error.message().expose()
        );
    }
}

#[tokio::test]
async fn deep_input_of_every_kind_is_refused_and_does_not_abort() {
    // The pattern hides the brackets after it from the quick scan.
    for unit in [
        "(", "[", "{a:", "!", "1+", "a=>", "a?b:", "`${", "a.", "if(a)", "new ", "a=", "-", "<a>",
        "a:",
    ] {
        for start in ["", "/`/;", "let a:"] {
            for count in [3000, 100_000] {
                let error = run(&format!("{start}{}", unit.repeat(count))).await.unwrap_err();
                assert!(
                    matches!(error.kind(), ErrorKind::Limit | ErrorKind::Syntax),
                    "{start}{unit}: {error}"
                );
            }
        }
    }
}

#[tokio::test]
async fn a_chain_of_labels_is_refused_before_it_is_parsed() {
    let error = run(&"a: b:\n".repeat(50_000)).await.unwrap_err();
    assert!(error.message().expose().contains("Limits::script_depth"), "{error}");
}

#[tokio::test]
async fn copies_held_for_the_host_count_as_memory() {
    let (runner, _) = runner(|limits| limits.memory = 16 << 20);
    let one_by_one = "for (let n = 0; n < 40; n++) api.echo('x'.repeat(1 << 20));";
    runner.run(&Script::new(one_by_one)).await.unwrap();
    let error = runner
        .run(&Script::new("api.echo(Array(40).fill('x'.repeat(1 << 20)))"))
        .await
        .unwrap_err();
    assert!(error.message().expose().contains("Limits::memory"));
}

#[tokio::test]
async fn calls_run_side_by_side_up_to_the_limit() {
    let (runner, counts) = runner(|limits| limits.concurrency = 4);
    let code = "Promise.all(Array.from({ length: 12 }, (_, n) => api.nap(200 - n)))";
    let run = runner.run(&Script::new(code)).await.unwrap();
    assert_eq!(
        (run.value().expose()[11].as_u64(), counts.most_at_once.load(SeqCst)),
        (Some(189), 4)
    );
}

#[tokio::test]
async fn a_call_that_nothing_awaits_is_seen_through_or_named() {
    let (runner, counts) = runner(|_| {});
    runner.run(&Script::new("void api.save(20);\nreturn 1;")).await.unwrap();
    assert_eq!(counts.finished.load(SeqCst), 1);

    let script = Script::new("void api.save(20);\nvoid api.nap(60_000);\nthrow new Error('x');");
    let error = runner.run(&script).await.unwrap_err();
    assert_eq!(counts.finished.load(SeqCst), 2);
    assert_eq!(error.warnings().expose(), ["the run ended with 1 call of api.nap unanswered"]);
}

#[tokio::test]
async fn a_write_that_the_deadline_cuts_off_is_named() {
    let (runner, _) = runner(|limits| limits.time = Duration::from_millis(500));
    let error = runner
        .run(&Script::new("console.log('before');\nawait api.save(60_000);"))
        .await
        .unwrap_err();
    assert_eq!((error.kind(), error.logs().expose().len()), (ErrorKind::UnknownOutcome, 1));
    assert!(error.message().expose().contains("Find out whether api.save(60000) happened"));
}

#[tokio::test]
async fn dropping_the_future_takes_the_api_away() {
    let (runner, counts) = runner(|_| {});
    let task =
        tokio::spawn(async move { runner.run(&Script::new("for (;;) await api.nap(1);")).await });
    while counts.finished.load(SeqCst) < 3 {
        tokio::time::sleep(Duration::from_millis(1)).await;
    }
    task.abort();
    _ = task.await;
    // The engine lets go of the implementation only once it has stopped.
    let stopped = async {
        while std::sync::Arc::strong_count(&counts) > 1 {
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(30), stopped).await.unwrap();
}

#[cfg(target_os = "linux")]
#[tokio::test]
#[ignore = "measures the whole process, so it must run alone"]
async fn ten_thousand_runs_leave_memory_flat() {
    let resident_kb = || {
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        status
            .split("VmRSS:")
            .nth(1)
            .unwrap()
            .split_whitespace()
            .next()
            .unwrap()
            .parse::<i64>()
            .unwrap()
    };
    let healthy = Script::new(
        "const a: any = { at: new Date(0) }; a.self = a; console.log(a); return api.echo([1]).length;",
    );
    let (plain, mut early) = (runner(|_| {}).0, 0);
    for index in 0..10_000 {
        if index % 10 == 0 {
            let (change, code, _) = BREACHES[index / 10 % BREACHES.len()];
            assert_eq!(
                runner(change).0.run(&Script::new(code)).await.unwrap_err().kind(),
                ErrorKind::Limit
            );
        } else {
            assert_eq!(*plain.run(&healthy).await.unwrap().value().expose(), 1);
        }
        early = if index <= 2000 { resident_kb() } else { early };
    }
    println!("resident: {early} KB after 2,000 runs, {} KB after 10,000", resident_kb());
    assert!(resident_kb() - early < 16 << 10);
}
