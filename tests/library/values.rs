//! Scripts' shapes, globals and values.

use std::time::Duration;

use serde_json::{Value, json};
use standin::{ErrorKind, Mock, Script};

use crate::cases::{self, assert_none};
use crate::probe::{ProbeApi, run, runner};

#[tokio::test]
async fn every_case_gives_what_its_marks_say() {
    let mut runs = Vec::new();
    for case in cases::SANDBOX.into_iter().flat_map(cases::read) {
        let time = Duration::from_secs(if case.code.contains("Limits::time") { 1 } else { 60 });
        let (runner, _) = runner(|limits| (limits.time, limits.memory) = (time, 32 << 20));
        runs.push(case.judge(runner.run(&Script::new(&case.code)).await));
    }
    assert_none(&runs.into_iter().flatten().collect::<Vec<_>>());
}

#[tokio::test]
async fn every_shape_means_the_same_on_the_mock() {
    for case in cases::read("sandbox/shapes.ts") {
        let rehearsal =
            Mock::generated(ProbeApi::spec()).test(&Script::new(&case.code)).await.unwrap();
        assert_eq!(rehearsal.value().to_string(), case.marks("gives")[0].1, "{}", case.name);
    }
}

#[tokio::test]
async fn on_the_mock_time_is_virtual_and_chance_is_seeded() {
    let code = "const start = Date.now();\nawait new Promise((done) => setTimeout(done, 86_400_000));\n\
        while (Date.now() < start + 86_400_010) {}\nreturn [new Date().toISOString().slice(0, 16), Math.random(), crypto.randomUUID()];";
    let mock = Mock::generated(ProbeApi::spec()).today("2024-02-28").unwrap();
    let value = async |mock: &Mock| mock.test(&Script::new(code)).await.unwrap().value().clone();
    let first = value(&mock).await;
    assert_eq!((&first[0], &first), (&json!("2024-02-29T12:00"), &value(&mock).await));
    assert_ne!(first, value(&mock.seed(2)).await);
}

#[tokio::test]
async fn arguments_arrive_unharmed() {
    for (code, expected) in [
        (
            "api.echo({ at: new Date(0), tags: new Set(['a']), by: new Map([['k', null]]), gone: undefined })",
            json!({ "at": "1970-01-01T00:00:00.000Z", "tags": ["a"], "by": { "k": null } }),
        ),
        (
            "[api.digits(2 ** 40), api.digits(2 ** 53), api.digits(2n ** 64n - 1n)]",
            json!(["1099511627776", "9007199254740992", "18446744073709551615"]),
        ),
        ("api.grow(api.grow({ kind: 'Dot' }))", json!({ "kind": "Circle", "radius": 2 })),
        (
            "api.readings('9007199254740992', '0.1')",
            json!([{ "id": 9_007_199_254_740_992_u64, "level": 0.1 }]),
        ),
        (
            "const it = api.echo(JSON.parse('{\"__proto__\":{\"a\":1}}'));\n[Object.keys(it), it.a ?? 0]",
            json!([["__proto__"], 0]),
        ),
    ] {
        assert_eq!(run(code).await.unwrap().into_value().expose(), expected, "{code}");
    }
}

#[tokio::test]
async fn what_would_be_harmed_in_a_call_is_refused_with_its_path() {
    for (code, words) in [
        ("api.echo({ a: [NaN] })", "api.echo: arguments[0].a[0] is NaN"),
        ("api.echo([undefined])", "arguments[0][0] is undefined"),
        ("api.echo({ '\\ud800': 1 })", "half of a character"),
        ("api.echo(new Date(NaN))", "invalid Date"),
        (
            "await api.readings('9007199254740993', '1')",
            "api.readings: result[0].id is 9007199254740993",
        ),
        ("await api.readings('1', 'NaN')", "api.readings: its result holds NaN at [0].level"),
        ("api.nest(200)", "nests more than 100 deep"),
    ] {
        let error = run(&format!("\n{code}; return 1;")).await.unwrap_err();
        assert_eq!(
            (error.kind(), error.place().map(|it| it.line)),
            (ErrorKind::Value, Some(2)),
            "{code}"
        );
        assert!(error.message().expose().contains(words), "{}", error.message().expose());
    }
}

fn random_json(rng: &mut fastrand::Rng, depth: u32) -> Value {
    let text = |rng: &mut fastrand::Rng| {
        (0..rng.usize(..6))
            .map(|_| if rng.bool() { rng.char(..) } else { rng.char('\0'..='z') })
            .collect::<String>()
    };
    match rng.u8(..if depth > 4 { 5 } else { 7 }) {
        0 => json!(rng.bool().then(|| rng.bool())),
        1 => json!(rng.i64(-(1 << 53)..=1 << 53) >> rng.u8(..53)),
        2 => json!((rng.f64() - 0.5) * 10f64.powi(rng.i32(-300..10))),
        3 | 4 => json!(text(rng)),
        5 => (0..rng.usize(..5)).map(|_| random_json(rng, depth + 1)).collect(),
        _ => Value::Object(
            (0..rng.usize(..5)).map(|_| (text(rng), random_json(rng, depth + 1))).collect(),
        ),
    }
}

#[tokio::test]
async fn any_json_crosses_out_and_in_and_out_again_unchanged() {
    let mut rng = fastrand::Rng::with_seed(4);
    let values: Value = (0..1000).map(|_| random_json(&mut rng, 0)).collect();
    let code = format!("api.echo(JSON.parse({}))", Value::from(values.to_string()));
    assert_eq!(run(&code).await.unwrap().into_value().expose(), values);
}

#[tokio::test]
async fn a_methods_failure_timeout_or_panic_fails_that_call_and_nothing_else() {
    let code = "const calls = [api.readings('x', '1'), api.hang(), api.panic(false), api.panic(true), api.nap(1)];\n\
        (await Promise.allSettled(calls)).map((it) => it.reason?.code ?? it.value)";
    assert_eq!(
        run(code).await.unwrap().into_value().expose(),
        json!(["internal", "timeout", "panic", "panic", 1])
    );
    let error = run("await api.nap(1);\nawait api.panic(true);\nreturn 1;").await.unwrap_err();
    assert_eq!((error.kind(), error.place().unwrap().line), (ErrorKind::Api, 2));
    assert!(error.message().expose().ends_with("oh no"));
}
