//! One check, from text to diagnostics.

use serde_json::json;
use standin::{Sandbox, Spec};

fn spec(methods: usize) -> Spec {
    let object = |fields: serde_json::Value| {
        let names: Vec<_> =
            fields.as_object().into_iter().flat_map(|fields| fields.keys().cloned()).collect();
        json!({ "type": "object", "properties": fields, "required": names })
    };
    let item = object(json!({ "sku": { "type": "string" }, "quantity": { "type": "integer" } }));
    let order = object(json!({
        "id": { "type": "integer" }, "total": { "type": "number" }, "status": { "enum": ["open", "shipped"] },
        "items": { "type": "array", "items": item },
    }));
    let tool = |n| {
        let (year, list) = (
            object(json!({ "year": { "type": "integer" } })),
            json!({ "type": "array", "items": order }),
        );
        json!({ "name": format!("orders{n}"), "inputSchema": year, "outputSchema": list })
    };
    Spec::from_json(&(0..methods).map(tool).collect()).expect("a tool list")
}

/// Ten lines, with `#` for a number.
const BLOCK: &str = include_str!("../block.txt");

pub async fn run() {
    let right: String = (0..4).map(|n| BLOCK.replace('#', &n.to_string())).collect();
    let wrong = right.replace("orders3({", "ordres3({").replacen("order.total", "order.totl", 1);
    for methods in [30, 1000] {
        let (spec, sandbox) = (spec(methods), Sandbox::new());
        for (label, code, errors) in [("right", &right, 0), ("with two mistakes", &wrong, 2)] {
            let time =
                crate::median(async || assert_eq!(sandbox.check(&spec, code).await.len(), errors))
                    .await;
            crate::report(&format!("check 40 lines {label}, {methods} methods"), time);
        }
    }
}
