//! What the toolkits' mocks share.

use serde_json::{Value, json};
use standin_core::mock::MockContext;
use standin_core::source::Handlers;

use crate::{Handler, Live, Mock};

/// For JSON or a table whose fields nobody has declared.
pub(super) fn record(context: &MockContext, row: usize) -> Value {
    let value = |field, schema| context.value(field, &schema, row);
    json!({
        "id": value("id", json!({ "type": "integer" })),
        "name": context.text("name", row),
        "date": value("date", json!({ "type": "string", "format": "date" })),
        "status": context.text("status", row),
        "amount": value("amount", json!({ "type": "number" })),
    })
}

/// A list of such records, as text.
pub(super) fn json_text(context: &MockContext) -> String {
    Value::from_iter((0..3).map(|row| record(context, row))).to_string()
}

/// Some lines for a field, with the texts that the script looks for in it.
pub(super) fn lines(context: &MockContext, field: &str) -> Vec<String> {
    let sought = context.sought_parts(field);
    sought.into_iter().chain([context.text("description", 0)]).collect()
}

/// The mock of a source that is made of handlers. `make` gives as many, in the same order.
pub(super) fn mock_of_handlers(
    live: &Live,
    make: impl Fn(MockContext) -> Vec<Handler> + Send + Sync + 'static,
) -> Mock {
    let spec = live.spec().clone();
    Mock::varying(spec.clone(), move |context| Handlers { spec: spec.clone(), list: make(context) })
}
