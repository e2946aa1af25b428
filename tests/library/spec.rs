//! Specs, and the text made from them.

use serde_json::{Value, json};
use standin::{ErrorKind, Sandbox, Spec};

use crate::fixture::ShopApi;
use crate::snapshot;

pub fn returning(schema: Value) -> Spec {
    Spec::from_json(&json!([{ "name": "get", "annotations": { "readOnlyHint": true }, "outputSchema": schema }])).unwrap()
}

#[test]
fn a_trait_gives_declarations_and_docs_with_rules_and_defaults() {
    snapshot::assert_file("tests/snapshots/shop.d.ts", &ShopApi::spec().typescript());
    snapshot::assert_file("tests/snapshots/shop.md", &ShopApi::spec().markdown());
}

#[test]
fn openai_and_mcp_tool_lists_give_the_same_methods() {
    let schema =
        json!({ "type": "object", "properties": { "q": { "type": "string" } }, "required": ["q"] });
    let openai =
        json!([{ "type": "function", "function": { "name": "web-search", "parameters": schema } }]);
    let mcp = json!({ "tools": [{ "name": "web_search", "inputSchema": schema }] });
    let text = Spec::from_json(&openai).unwrap().typescript();
    assert_eq!(text, Spec::from_json(&mcp).unwrap().typescript());
    assert!(text.contains("@writes") && text.contains("webSearch(args: {"), "{text}");
}

#[test]
fn what_is_no_spec_is_refused_with_the_cause() {
    for (json, words) in [
        (json!({ "a": 1 }), "tools/list"),
        (json!([{ "description": "x" }]), "no \"name\""),
        (json!({ "standin": 99 }), "upgrade"),
        (
            json!({ "standin": 1, "methods": [{ "name": "a", "effect": "sometimes" }] }),
            "methods[0].effect",
        ),
    ] {
        let error = Spec::from_json(&json).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Source);
        assert!(error.to_string().contains(words), "{error}");
    }
}

#[tokio::test]
async fn odd_names_and_docs_cannot_break_out_of_the_declarations() {
    let odd = json!({ "type": "string", "description": "*/ throw 1; /*" });
    let spec = returning(
        json!({ "$ref": "#/$defs/Promise", "$defs": { "Promise": { "properties": { "a\"b\n": odd } } } }),
    );
    let text = spec.typescript();
    assert!(
        text.contains("interface PromiseData") && text.contains(r#""a\"b\n"?: string"#),
        "{text}"
    );
    assert_eq!(Sandbox::new().check(&spec, &text).await, []);
}

/// A schema of every construct, from a seed.
pub fn random_schema(rng: &mut fastrand::Rng, depth: u32) -> Value {
    let inner = |rng: &mut fastrand::Rng| random_schema(rng, depth + 1);
    let names = [
        "id",
        "name",
        "email",
        "created_at",
        "next_cursor",
        "a-b",
        "count",
        "rate",
        "status",
        "year",
    ];
    match rng.u8(0..if depth > 3 { 9 } else { 17 }) {
        0 => json!({ "type": "boolean" }),
        1 => {
            json!({ "type": "integer", "minimum": rng.i32(-50..2000), "maximum": rng.i32(2000..2005) })
        }
        2 => {
            json!({ "type": "number", "exclusiveMinimum": -rng.f64() - 3.0, "exclusiveMaximum": rng.f64() - 2.9 })
        }
        3 => json!({ "type": ["string", "null"], "minLength": rng.u8(0..30), "maxLength": 30 }),
        4 => {
            json!({ "type": "string", "format": rng.choice(["date", "date-time", "email", "uuid", "uri", "ipv4"]) })
        }
        5 => {
            json!({ "type": "string", "pattern": rng.choice([r"^[A-Z]{3}-\d+$", r"^(a|bc)\w*\.x$"]) })
        }
        6 => json!({ "enum": ["a", 2, null], "description": "Some." }),
        7 => json!({ "type": "integer", "multipleOf": rng.u16(1..900), "minimum": rng.u16(..) }),
        8 => json!({ "$ref": "#/$defs/Tree" }),
        9 => {
            json!({ "type": "array", "items": inner(rng), "minItems": rng.u8(0..3), "maxItems": 3 })
        }
        10 => json!({ "type": "array", "prefixItems": [inner(rng), inner(rng)] }),
        11 => json!({ "anyOf": [inner(rng), inner(rng)] }),
        12 => json!({ "type": "object", "additionalProperties": inner(rng) }),
        13 => {
            json!({ "allOf": [{ "$ref": "#/$defs/Tree" }, { "properties": { "more": inner(rng) }, "required": ["more"] }] })
        }
        _ => {
            let fields: serde_json::Map<_, _> =
                (0..3).map(|_| (names[rng.usize(..names.len())].into(), inner(rng))).collect();
            json!({ "type": "object", "required": fields.keys().skip(1).collect::<Vec<_>>(), "properties": fields })
        }
    }
}

pub fn random_document(seed: u64) -> Value {
    let kids = json!({ "type": "array", "items": { "$ref": "#/$defs/Tree" } });
    let tree = json!({ "type": "object", "required": ["kids"], "properties": { "kids": kids, "up": { "$ref": "#/$defs/Tree" } } });
    let value = random_schema(&mut fastrand::Rng::with_seed(seed), 0);
    json!({ "type": "object", "required": ["value"], "properties": { "value": value }, "$defs": { "Tree": tree } })
}

#[test]
fn any_spec_survives_its_file() {
    for spec in (0..300).map(|seed| returning(random_document(seed))).chain([ShopApi::spec()]) {
        let again = Spec::from_json(&spec.to_json()).unwrap();
        assert_eq!((again.to_json(), again.typescript()), (spec.to_json(), spec.typescript()));
    }
}

#[tokio::test]
async fn a_generated_mock_keeps_to_any_schema() {
    for seed in 0..200 {
        let document = random_document(seed);
        let mock = standin::Mock::generated(returning(document.clone())).seed(seed);
        let rehearsal = mock.test(&standin::Script::new("api.get()")).await.unwrap();
        let validator = jsonschema::draft202012::options()
            .should_validate_formats(true)
            .build(&document)
            .unwrap();
        if let Err(error) = validator.validate(rehearsal.value()) {
            panic!("seed {seed}: {error}\n{document}");
        }
    }
}
