//! The checker.

use serde_json::json;
use standin::{Diagnostic, ErrorKind, Sandbox, Script, Severity, Spec};

use crate::cases::{self, assert_none};
use crate::fixture::{ShopApi, generated};
use crate::spec::returning;

async fn check(spec: &Spec, code: &str) -> Vec<Diagnostic> {
    Sandbox::new().check(spec, code).await
}

#[tokio::test]
async fn working_scripts_get_no_diagnostic_and_do_work() {
    let mut failures = Vec::new();
    for case in ["check/typed.ts", "check/plain.ts"].into_iter().flat_map(cases::read) {
        let found = check(&ShopApi::spec(), &case.code).await;
        failures.extend(found.iter().map(|found| format!("{}: {found}", case.name)));
        if let Err(error) = generated().test(&Script::new(&case.code)).await {
            failures.push(format!("{}: {error}", case.name));
        }
    }
    assert_none(&failures);
}

#[tokio::test]
async fn each_mistake_is_found_at_its_line_with_what_to_write() {
    let (mut failures, mut messages) = (Vec::new(), String::new());
    for case in cases::read("check/wrong.ts") {
        let found = check(&ShopApi::spec(), &case.code).await;
        messages.extend(found.iter().map(|found| format!("{found}\n")));
        for (mark, severity) in [("error", Severity::Error), ("warning", Severity::Warning)] {
            let marks = case.marks(mark);
            let found = || found.iter().filter(|found| found.severity == severity);
            let missed = marks.iter().filter(|(line, words)| {
                !found().any(|it| it.place.line == *line && it.message.contains(words))
            });
            failures.extend(
                missed.map(|(line, words)| format!("{}: line {line} lacks {words}", case.name)),
            );
            let unasked = found().filter(|it| marks.iter().all(|(line, _)| *line != it.place.line));
            failures.extend(unasked.map(|it| format!("{}: {it}", case.name)));
        }
    }
    assert_none(&failures);
    crate::snapshot::assert_file("tests/snapshots/diagnostics.txt", &messages);
}

#[tokio::test]
async fn input_is_typed_and_the_result_must_fit_the_output() {
    let object = |name: &str| json!({ "type": "object", "properties": { name: { "type": "number" } }, "required": [name] });
    let spec = ShopApi::spec().with_input(&object("total")).with_output(&object("fee"));
    for right in [
        "({ fee: input.total })",
        "function main(order) { return { fee: order.total }; }",
        "const out: Output = { fee: 1 };\nout",
    ] {
        assert_eq!(check(&spec, right).await, []);
    }
    for (wrong, words) in [
        ("return { fee: input.totl };", "`total`"),
        ("export default (input) => ({ fee: input.amount })", "`amount`"),
        ("return { fee: input.total.toFixed(2) };", "must be number"),
        ("async function main() { return input.total; }", "must be { fee: number }"),
        ("return { fees: 1 };", "did you mean `fee`"),
        ("const fee = 1;", "returns nothing"),
    ] {
        let found = check(&spec, wrong).await;
        assert!(
            found.len() == 1 && found[0].is_error() && found[0].message.contains(words),
            "{wrong}: {found:?}"
        );
    }
    assert!(check(&ShopApi::spec(), "input").await[0].message.contains("no input"));
}

#[tokio::test]
async fn people_get_an_excerpt_with_the_place_marked() {
    let code = "const é = await api.orders();\nreturn é[0].totl;";
    let excerpt = check(&ShopApi::spec(), code).await[0].excerpt(code, "a.ts", false);
    assert!(
        excerpt.contains("a.ts:2:13")
            && excerpt.contains("2 | return é[0].totl;\n  |             ^^^^"),
        "{excerpt}"
    );
}

#[tokio::test]
async fn it_ends_on_types_that_never_do() {
    let cycle = json!({ "$ref": "#/$defs/A", "$defs": { "A": { "anyOf": [{ "$ref": "#/$defs/B" }] }, "B": { "$ref": "#/$defs/A" } } });
    let doubling = |first: &str, step: &str| {
        let steps = (1..200)
            .map(|n| step.replace('$', &format!("x{}", n - 1)).replace('%', &format!("x{n}")));
        format!("{first}\n{}\n", steps.collect::<Vec<_>>().join("\n"))
    };
    for code in [
        "const a = await api.get(); a.b.c;".to_owned(),
        "type A = A | B; type B = A[] | B; const a: A = 1; a.b;".into(),
        "type N<T> = { next: N<N<T>>; both: N<[T, T]> }; let a: N<1>; const b: N<2> = a; b.next.both.next;".into(),
        "type P = Promise<P>; let p: P; await p; interface I extends I {} let i: I; i.a;".into(),
        "const f = <T,>(x: T) => f([x, x]); f(1); class A extends A {}".into(),
        doubling("const x0 = [1, 'a'];", "const % = [$, $];") + "const id = <T,>(x: T) => [x]; id(x199); const y: typeof x198 = x199; return x199;",
        doubling("const x0 = { a: 1 };", "const % = { a: $, b: $ };") + "return Math.random() ? x199 : x198;",
        doubling("type x0 = { a: 1 };", "type % = Partial<$> & Partial<$> | $;") + "let v: x199; v.a;",
        doubling("const x0 = new Map([[1, 1]]);", "const % = new Map([[$, $]]).set($, [$]);") + "x199.size;",
        doubling("const x0 = <T,>(v: T) => ({ a: v, b: v });", "const % = <T,>(v: T) => $($(v));") + "x199(1).a;",
    ] {
        let found = check(&returning(cycle.clone()), &format!("{code}\n;api.nope();")).await;
        assert!(found.iter().any(|it| it.message.contains("api.nope")), "{code:.80}: {found:?}");
    }
}

#[tokio::test]
async fn it_reads_a_256_kb_script_against_1200_methods_to_its_end() {
    let result =
        json!({ "type": "object", "properties": { "n": { "type": "number" } }, "required": ["n"] });
    let tools: Vec<_> = (0..1200)
        .map(|n| json!({ "name": format!("method{n}"), "outputSchema": result }))
        .collect();
    let line = |n: usize| {
        format!(
            "function f{n}() {{ return f{}() ?? [api.method{}()].map((it) => it); }}\n",
            n + 1,
            n % 1200
        )
    };
    let code = (0..3600).map(line).collect::<String>()
        + "function f3600() {}\nf0();\nreturn (await api.method1199()).m;";
    assert!(code.len() > 256 << 10);
    let found = check(&Spec::from_json(&tools.into()).unwrap(), &code).await;
    assert_eq!(
        found.iter().map(|it| (it.kind, it.place.line)).collect::<Vec<_>>(),
        [(ErrorKind::Type, 3603)],
        "{found:?}"
    );
}

#[tokio::test]
async fn the_built_ins_that_it_accepts_are_those_that_the_sandbox_has() {
    let listing = include_str!("../cases/check/built-ins.ts");
    let rehearsal = generated().test(&Script::new(listing)).await.unwrap();
    let (mut failures, lists) = (Vec::new(), rehearsal.value().as_object().unwrap());
    for (owner, names) in lists {
        for name in names.as_array().unwrap().iter().filter_map(|name| name.as_str()) {
            let found = check(&ShopApi::spec(), &format!("const it = {owner}{name};")).await;
            failures.extend(
                found.iter().map(|found| format!("the sandbox has {owner}{name}: {found}")),
            );
        }
    }
    let declarations = [
        include_str!("../../crates/core/src/check/language.d.ts"),
        include_str!("../../crates/core/src/check/sandbox.d.ts"),
        include_str!("../../crates/core/src/check/decimal.d.ts"),
    ]
    .concat();
    let declared = declarations
        .lines()
        .filter_map(|line| line.strip_prefix("declare const ")?.split_once(':'));
    failures.extend(
        declared
            .filter(|(name, _)| !lists[""].as_array().unwrap().contains(&json!(name)))
            .map(|(name, _)| format!("no global {name}")),
    );
    for (interface, owner) in [
        ("String", "'a'."),
        ("Array<T>", "[1]."),
        ("Map<K, V>", "new Map()."),
        ("Set<T>", "new Set()."),
        ("Date", "new Date()."),
        ("Decimal", "new Decimal(1)."),
    ] {
        let body = declarations
            .split(&format!("interface {interface} {{\n"))
            .nth(1)
            .unwrap()
            .split("\n}")
            .next()
            .unwrap();
        let members = body
            .lines()
            .filter_map(|line| line.trim().split(['(', '<', ':', '[']).next())
            .filter(|name| !name.is_empty());
        failures.extend(
            members
                .filter(|name| !lists[owner].as_array().unwrap().contains(&json!(name)))
                .map(|name| format!("no {owner}{name}")),
        );
    }
    assert_none(&failures);
}
