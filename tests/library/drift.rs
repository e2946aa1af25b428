//! A saved script beside an API whose types have changed.

use serde_json::{Value, json};
use standin::{Effect, ErrorKind, Function, Handler, Live, Mock, Runner, Sandbox, Script, testing};

const SHARE: &str = "return (await api.plan({})).tiers.map((it) => 200 - 200 * Number(it.rate));";

fn plans(tier: Value, rate: Value) -> Live {
    let tiers = json!({ "type": "array", "items": { "type": "object", "properties": tier, "required": ["rate"] } });
    let result =
        json!({ "type": "object", "properties": { "tiers": tiers }, "required": ["tiers"] });
    let plan = Handler::new("plan", Effect::Read, move |_: Value| {
        std::future::ready(Ok(json!({ "tiers": [{ "rate": rate }] })))
    });
    Live::from_handlers([plan.schemas(json!({ "type": "object" }), result)]).unwrap()
}

fn with_rate(schema: Value) -> Live {
    plans(json!({ "rate": schema }), json!(15))
}

async fn saved(live: &Live, code: &str) -> Script {
    Sandbox::new().accept_types(live.spec(), &Script::new(code)).await.unwrap()
}

async fn warnings(live: &Live, script: &Script) -> String {
    Runner::new(live.clone()).run(script).await.unwrap().warnings().expose().join("\n")
}

async fn is_refused(live: &Live, script: &Script) -> bool {
    let done = Runner::new(live.clone()).sandbox(Sandbox::new().strict()).run(script).await;
    done.is_err_and(|error| error.kind() == ErrorKind::Drift)
}

#[tokio::test]
async fn a_changed_type_that_is_read_warns_and_strict_refuses_it_until_it_is_accepted() {
    for (then, now, words) in [
        (
            json!({ "type": "string" }),
            json!({ "type": "integer" }),
            "result.tiers[].rate was string, and is now integer",
        ),
        (
            json!({ "type": "number" }),
            json!({ "type": "integer" }),
            "was number, and is now integer",
        ),
        (
            json!({ "type": "number" }),
            json!({ "type": ["number", "null"] }),
            "is now null | number",
        ),
        (json!({ "enum": [15] }), json!({ "enum": [15, 20] }), "was 15, and is now 15 | 20"),
    ] {
        let (then, now) = (with_rate(then), with_rate(now));
        let script = saved(&then, SHARE).await;
        assert_eq!(
            (warnings(&then, &script).await, is_refused(&then, &script).await),
            (String::new(), false)
        );
        assert!(warnings(&now, &script).await.contains(words), "{words}");
        assert!(is_refused(&now, &script).await);
        let accepted = Sandbox::new().strict().accept_types(now.spec(), &script).await.unwrap();
        assert_eq!(
            (warnings(&now, &accepted).await, is_refused(&now, &accepted).await),
            (String::new(), false)
        );
    }
}

#[tokio::test]
async fn a_change_elsewhere_is_quiet_unless_strict_or_the_header_cannot_tell() {
    let tier = |name: &str| {
        plans(json!({ "rate": { "type": "number" }, "name": { "type": name } }), json!(1))
    };
    let script = saved(&tier("string"), SHARE).await;
    let now = tier("number");
    assert_eq!(warnings(&now, &script).await, "");
    assert!(is_refused(&now, &script).await);

    let text = script.to_string();
    let edited = Script::parse(&text.replace("Number(it.rate)", "Number(it.name ?? 0)")).unwrap();
    assert!(warnings(&now, &edited).await.contains("result.tiers[].name"));
    let older: String =
        text.split_inclusive('\n').filter(|it| !it.starts_with("// reads")).collect();
    assert!(warnings(&now, &Script::parse(&older).unwrap()).await.contains("api.plan changed"));
}

#[tokio::test]
async fn a_saved_function_that_has_drifted_warns_its_caller() {
    let share = saved(&with_rate(json!({ "type": "string" })), SHARE).await;
    let runner = Runner::new(with_rate(json!({ "type": "integer" })));
    let sandbox = Sandbox::new().function("share", share).unwrap();
    let caller = Script::new("return api.share();");
    let run = runner.clone().sandbox(sandbox.clone()).run(&caller).await.unwrap();
    assert!(run.warnings().expose()[0].contains("`share` may be out of date"));
    assert_eq!(
        runner.sandbox(sandbox.strict()).run(&caller).await.unwrap_err().kind(),
        ErrorKind::Drift
    );
}

#[tokio::test]
async fn a_function_that_a_lenient_runner_has_checked_is_still_refused_by_a_strict_one() {
    let share =
        Function::<(), Value>::from(saved(&with_rate(json!({ "type": "string" })), SHARE).await);
    let runner = Runner::new(with_rate(json!({ "type": "integer" })));
    assert_eq!(runner.call(&share, &()).await.unwrap().expose(), json!([-2800]));
    let strict = runner.sandbox(Sandbox::new().strict());
    assert_eq!(strict.call(&share, &()).await.unwrap_err().kind(), ErrorKind::Drift);
}

fn failure_of(check: impl FnOnce()) -> Option<String> {
    let panic = std::panic::catch_unwind(std::panic::AssertUnwindSafe(check)).err()?;
    Some(*panic.downcast::<String>().unwrap())
}

#[tokio::test]
async fn the_helpers_for_tests_fail_on_stale_files_and_drifted_functions() {
    let (then, now) =
        (with_rate(json!({ "type": "string" })), with_rate(json!({ "type": "integer" })));
    let folder = tempfile::tempdir().unwrap();
    let verify = |live: &Live| {
        failure_of(|| {
            testing::assert_functions(&Mock::generated(live.spec().clone()), folder.path())
        })
    };
    assert!(verify(&then).unwrap().contains("no .ts files"));
    saved(&then, SHARE).await.save(folder.path().join("share.ts")).unwrap();
    assert_eq!(verify(&then), None);
    assert!(verify(&now).unwrap().contains("share.ts: line 2: error: api.plan changed"));

    std::fs::write(folder.path().join("v1.0.d.ts"), then.spec().typescript().replace('\n', "\r\n"))
        .unwrap();
    std::fs::write(folder.path().join("v1.0.md"), then.spec().markdown()).unwrap();
    let compare = |live: &Live| {
        failure_of(|| testing::assert_api_files(live.spec(), folder.path().join("v1.0")))
    };
    assert_eq!(compare(&then), None);
    let is_updating = std::env::var_os("UPDATE_SNAPSHOTS").is_some();
    assert_eq!(compare(&now).is_some_and(|it| it.contains("is `rate: string;`")), !is_updating);
}

#[tokio::test]
async fn an_argument_that_changes_its_unit_or_its_place_warns() {
    use standin::schema::{Field, Kind};
    let bank = |params: &[(&str, Kind, bool)]| {
        let add = |method: standin::Method, (name, kind, optional): &(&str, Kind, bool)| {
            method.with_param(name, Field { schema: kind.clone().into(), optional: *optional })
        };
        standin::Spec::new(
            None,
            vec![params.iter().fold(standin::Method::new("pay", Effect::Write), add)],
            Default::default(),
        )
    };
    let (from, to) = (("from", Kind::Number, false), ("to", Kind::Number, false));
    let script = Script::new("await api.pay(1, 2);");
    let script =
        Sandbox::new().accept_types(&bank(&[from.clone(), to.clone()]), &script).await.unwrap();
    for (params, words) in [
        (vec![to.clone(), from.clone()], Some("its arguments were (from, to)")),
        (
            vec![from.clone(), ("to", Kind::Integer, false)],
            Some("arguments.to was number, and is now integer"),
        ),
        (vec![from, to, ("note", Kind::String, true)], None),
    ] {
        let found = Mock::generated(bank(&params)).verify(&script).await;
        assert_eq!(
            found.first().map(|it| it.message.contains(words.unwrap())),
            words.map(|_| true),
            "{found:?}"
        );
    }
}

#[tokio::test]
async fn strict_refuses_a_header_that_could_show_no_change() {
    let live = with_rate(json!({ "type": "number" }));
    let by_hand = Script::parse(&format!("// standin script, format 1\n\n{SHARE}")).unwrap();
    assert!(is_refused(&live, &by_hand).await && !is_refused(&live, &Script::new(SHARE)).await);
    assert_eq!(warnings(&live, &by_hand).await, "");
}

#[tokio::test]
async fn any_api_is_unchanged_beside_itself_however_its_types_lead_to_each_other() {
    let node = |kind: u32| json!({ "properties": { "kind": { "const": kind }, "left": { "$ref": "#/$defs/Node" }, "right": { "$ref": "#/$defs/Node" } } });
    let tree = json!({ "$ref": "#/$defs/Node", "$defs": { "Node": { "anyOf": (0..30).map(node).collect::<Value>() } } });
    for document in (0..40).map(crate::spec::random_document).chain([tree]) {
        let spec = crate::spec::returning(document);
        let call = format!("await api.{}()", spec.methods().next().unwrap().name());
        for code in
            [format!("console.log({call});"), format!("return [{call}, 'left', 'right', 'kind'];")]
        {
            let script = Sandbox::new().accept_types(&spec, &Script::new(code)).await.unwrap();
            let mock = Mock::generated(spec.clone()).sandbox(Sandbox::new().strict());
            assert_eq!(mock.verify(&script).await, [], "{script}");
        }
    }
}

#[tokio::test]
async fn a_change_past_what_a_header_records_still_warns() {
    let wide: fn(&str) -> Value = |last| {
        let field =
            |at| (format!("f{at:03}"), json!({ "type": if at < 149 { "string" } else { last } }));
        json!({ "type": "object", "properties": (0..150).map(field).collect::<Value>() })
    };
    let deep: fn(&str) -> Value = |last| {
        let wrap = |inner, _| json!({ "type": "object", "properties": { "next": inner } });
        (0..12).fold(json!({ "type": last }), wrap)
    };
    for document in [wide, deep] {
        let [then, now] = ["string", "integer"].map(|it| crate::spec::returning(document(it)));
        let name = then.methods().next().unwrap().name();
        let script = Script::new(format!("return Object.values(await api.{name}());"));
        let script = Sandbox::new().accept_types(&then, &script).await.unwrap();
        assert_eq!(Mock::generated(then).verify(&script).await, []);
        let found = Mock::generated(now).verify(&script).await;
        assert!(found[0].message.contains("more of its types than a header records"), "{found:?}");
    }
}
