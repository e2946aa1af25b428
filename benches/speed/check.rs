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

const BLOCK: &str = r#"const orders# = await api.orders#({ year: 2024 });
const open# = orders#.filter((order) => order.status === "open" && order.total > 10);
const units# = new Map<string, number>();
for (const { items } of open#) {
  for (const item of items) units#.set(item.sku, (units#.get(item.sku) ?? 0) + item.quantity);
}
const top# = [...units#].map(([sku, count]) => ({ sku, count })).sort((a, b) => b.count - a.count);
const sum# = open#.reduce((sum, order) => sum + order.total, 0);
const line# = `${top#.slice(0, 3).map((it) => it.sku.toUpperCase()).join(", ")}: ${sum#.toFixed(2)}`;
console.log(line#);
"#;

pub async fn run() {
    let right: String = (0..4).map(|n| BLOCK.replace('#', &n.to_string())).collect();
    let wrong = right.replace("orders3({", "ordres3({").replacen("order.total", "order.totl", 1);
    for methods in [30, 1000] {
        let (spec, sandbox) = (spec(methods), Sandbox::new());
        for (label, code, errors) in [("right", &right, 0), ("with two mistakes", &wrong, 2)] {
            let time =
                crate::median(async || assert_eq!(sandbox.check(&spec, code).await.len(), errors))
                    .await;
            println!("check, 40 lines {label}, {methods} methods: {time:.2?}");
        }
    }
}
