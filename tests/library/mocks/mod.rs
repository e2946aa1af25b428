//! Generated mocks, and results that are given in their place.

mod arguments;
mod gate;
mod given;
mod paging;
mod published;
mod sought;
mod state;
mod values;

use serde_json::{Value, json};
use standin::{Mock, Rehearsal, Script, Spec};

/// An object that has all of these fields.
pub fn record(fields: Value) -> Value {
    let names: Vec<&String> = fields.as_object().unwrap().keys().collect();
    json!({ "type": "object", "required": names, "properties": fields })
}

pub fn list(item: Value) -> Value {
    json!({ "type": "array", "items": item })
}

pub fn text() -> Value {
    json!({ "type": "string" })
}

pub fn integer() -> Value {
    json!({ "type": "integer" })
}

pub fn described(doc: &str) -> Value {
    json!({ "type": "string", "description": doc })
}

/// An MCP tool whose arguments are all optional.
pub fn write(name: &str, arguments: Value, result: Value) -> Value {
    json!({ "name": name, "inputSchema": { "type": "object", "properties": arguments }, "outputSchema": result })
}

pub fn read(name: &str, arguments: Value, result: Value) -> Value {
    let mut tool = write(name, arguments, result);
    tool["annotations"] = json!({ "readOnlyHint": true });
    tool
}

pub fn mock_of(tools: impl IntoIterator<Item = Value>) -> Mock {
    let spec = Spec::from_json(&tools.into_iter().collect()).unwrap();
    Mock::generated(spec).today("2025-06-01").unwrap()
}

pub fn loan() -> Value {
    record(json!({
        "loan_id": text(),
        "title": text(),
        "borrower_email": text(),
        "state": { "enum": ["open", "returned", "cancelled"] },
        "shelf": text(),
        "fee": { "type": "number" },
        "taken": described("As DD/MM/YYYY."),
        "tags": list(text()),
    }))
}

/// A lending library, as MCP tools.
pub fn lending() -> Mock {
    let filters = json!({
        "q": text(), "state": text(), "shelf": text(), "borrower_email": text(), "tag": text(),
        "min_fee": { "type": "number" }, "since": text(), "until": text(), "sort": text(),
    });
    let page = record(
        json!({ "loans": list(loan()), "total": integer(), "next_cursor": { "type": ["string", "null"] } }),
    );
    let id = json!({ "loan_id": text() });
    let fields =
        json!({ "title": text(), "borrower_email": text(), "shelf": text(), "tags": list(text()) });
    let member = record(json!({ "id": integer(), "name": text(), "email": text() }));
    let done = || record(json!({ "ok": { "type": "boolean" } }));
    mock_of([
        read("loans_search", filters.clone(), list(loan())),
        read("loans_count", filters, integer()),
        read("loans_list", json!({ "cursor": text(), "limit": integer() }), page),
        read("loans_get", id.clone(), loan()),
        read("find_members", json!({ "name": text() }), list(member)),
        write("loans_create", fields, record(id.clone())),
        write("loans_update", json!({ "loan_id": text(), "shelf": text() }), loan()),
        write(
            "set_loan_field",
            json!({ "loan_id": text(), "field": text(), "value": text() }),
            done(),
        ),
        write("cancel_loan", id.clone(), done()),
        write("add_tag_to_loan", json!({ "loan_id": text(), "tag": text() }), done()),
        write("loans_delete", id, done()),
    ])
}

pub async fn rehearse(mock: &Mock, code: &str) -> Rehearsal {
    mock.test(&Script::new(code)).await.unwrap_or_else(|error| panic!("{error}\n{code}"))
}

pub async fn value(mock: &Mock, code: &str) -> Value {
    rehearse(mock, code).await.value().clone()
}
