//! What the toolkits' mocks share.

use std::sync::Arc;

use serde_json::{Value, json};
use standin_core::mock::MockContext;
use standin_core::source::{Handlers, Implementation};

use crate::{Api, Handler, Live, Mock};

const LINES: usize = 3;
const PARTS: usize = 6;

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

/// JSON as the script expects it in a field, or else a list of such records.
pub(super) fn json_text(
    context: &MockContext,
    field: &str,
    is_origin: impl Fn(&str) -> bool,
) -> String {
    let records = || (0..LINES).map(|row| record(context, row)).collect();
    context.json(field, is_origin, 0).unwrap_or_else(records).to_string()
}

/// Some lines for a field. They have the texts that the script looks for, and the parts that it splits them into.
pub(super) fn lines(context: &MockContext, field: &str) -> Vec<String> {
    let sought = context.sought_parts(field).into_iter();
    let Some(separator) = context.separator(field) else {
        return sought.chain([context.text("description", 0)]).collect();
    };
    let line = |(row, start): (usize, String)| {
        let rest = (1..PARTS).map(|part| (row * PARTS + part).to_string());
        Vec::from_iter([start].into_iter().chain(rest)).join(separator)
    };
    sought.chain((1..=LINES).map(|it| it.to_string())).enumerate().map(line).collect()
}

/// The mock of a source that is made of handlers. `make` gives as many, in the same order.
pub(super) fn mock_of_handlers(
    live: &Live,
    make: impl Fn(MockContext) -> Vec<Handler> + Send + Sync + 'static,
) -> Mock {
    let spec = live.spec().clone();
    Mock::varying(spec.clone(), move |context| Handlers { spec: spec.clone(), list: make(context) })
}

pub(super) fn mock_of_trait<A: Api<Service>, Service: Send + Sync + 'static>(
    api: A,
    make: impl Fn(MockContext) -> Service + Send + Sync + 'static,
) -> Mock {
    let spec = api.shape();
    Mock::varying(spec.clone(), move |context| {
        Implementation::<A, _>::new(spec.clone(), Arc::new(make(context)))
    })
}
