//! What is written can be read.

use serde_json::json;
use standin::model::Scripted;
use standin::source::OpenApi;
use standin::{Assistant, Author, Mock, Spec};

use super::{integer, lending, list, mock_of, read, record, text, value, write};
use crate::author::feedback;
use crate::fixture::{call, generated, runner};
use crate::tables::Folder;

#[tokio::test]
async fn a_record_is_created_listed_changed_and_removed() {
    let code = "const count = await api.loansCount({});
        const { loan_id } = await api.loansCreate({ title: 'Emma', shelf: 'B2' });
        const listed = (await api.loansSearch({})).filter((it) => it.title === 'Emma');
        await api.loansUpdate({ loan_id, shelf: 'C3' });
        await api.setLoanField({ loan_id, field: 'title', value: 'Persuasion' });
        await api.addTagToLoan({ loan_id, tag: 'rare' });
        const { ok } = await api.cancelLoan({ loan_id });
        const { title, shelf, tags, state, taken } = await api.loansGet({ loan_id });
        await api.loansDelete({ loan_id });
        const status = await api.loansGet({ loan_id }).then(() => 200, (error) => error.status);
        return [listed.map((it) => it.state), ok, title, shelf, tags, state, taken, status, (await api.loansCount({})) - count];";
    assert_eq!(
        value(&lending(), code).await,
        json!([["open"], true, "Persuasion", "C3", ["rare"], "cancelled", "01/06/2025", 404, 0])
    );
}

#[tokio::test]
async fn each_test_starts_afresh_and_the_seed_decides_the_data() {
    let code = "const all = await api.loansSearch({});
        await api.loansDelete({ loan_id: all[0].loan_id });
        return all;";
    let first = value(&lending(), code).await;
    assert_eq!(first, value(&lending(), code).await);
    assert_ne!(first, value(&lending().seed(2), code).await);
}

#[tokio::test]
async fn a_traits_write_with_no_noun_is_known_by_its_arguments() {
    let code = "const id = await api.place(3, [{ sku: 'tea' }]);
        const order = (await api.orders()).find((it) => it.id === id)!;
        return [order.customerId, order.items, order.status, (await api.customer(order.customerId)).id];";
    assert_eq!(
        value(&generated(), code).await,
        json!([3, [{ "sku": "tea", "quantity": 1 }], "open", 3])
    );
}

#[tokio::test]
async fn a_store_of_values_gives_back_what_was_set() {
    let mock = mock_of([
        read("get_price", json!({ "sku": text() }), json!({ "type": ["integer", "null"] })),
        write("set_price", json!({ "sku": text(), "cents": integer() }), json!({ "type": "null" })),
        write("delete_price", json!({ "sku": text() }), json!({ "type": "boolean" })),
    ]);
    let code = "const other = await api.getPrice({ sku: 'b' });
        await api.setPrice({ sku: 'a', cents: 7 });
        const set = await api.getPrice({ sku: 'a' });
        return [set, await api.deletePrice({ sku: 'a' }), await api.getPrice({ sku: 'a' }), other === await api.getPrice({ sku: 'b' })];";
    assert_eq!(value(&mock, code).await, json!([7, true, null, true]));
}

#[tokio::test]
async fn removing_a_part_of_a_record_leaves_the_record() {
    let note = record(json!({ "id": integer(), "labels": list(text()) }));
    let mock = mock_of([
        read("get_note", json!({ "id": integer() }), note),
        write("remove_label", json!({ "note_id": integer(), "label": text() }), list(text())),
    ]);
    let code = "const { labels } = await api.getNote({ id: 1 });
        const left = await api.removeLabel({ note_id: 1, label: labels[0] });
        return [left, (await api.getNote({ id: 1 })).labels].map((it) => String(it) === String(labels.slice(1)));";
    assert_eq!(value(&mock, code).await, json!([true, true]));
}

#[tokio::test]
async fn records_belong_to_their_path_in_a_document_and_in_its_spec_file() {
    let json = |schema| json!({ "content": { "application/json": { "schema": schema } } });
    let card = record(json!({ "number": integer(), "text": text() }));
    let body = json(record(json!({ "text": text() })));
    let document = json!({ "openapi": "3.0.0", "paths": {
        "/boards/{board}/cards": {
            "get": { "operationId": "a", "responses": { "200": json(list(card.clone())) } },
            "post": { "operationId": "b", "requestBody": body, "responses": { "201": json(record(json!({ "data": card }))) } },
        },
        "/boards/{board}/cards/{card_number}": {
            "get": { "operationId": "c", "responses": { "200": json(card.clone()) } },
            "delete": { "operationId": "d", "responses": { "204": {} } },
        },
    } });
    let folder = Folder::new();
    std::fs::write(folder.path("api.json"), document.to_string()).unwrap();
    let live = OpenApi::new(folder.path("api.json").to_str().unwrap()).open().await.unwrap();
    let code = "const { data } = await api.b({ board: 'x', body: { text: 'Buy milk' } });
        const one = { board: 'x', card_number: String(data.number) };
        const has = async (board: string) => (await api.a({ board })).some((it) => it.number === data.number);
        const before = [(await api.c(one)).text, await has('x'), await has('y')];
        await api.d(one);
        return [...before, await has('x')];";
    for spec in [live.spec().clone(), Spec::from_json(&live.spec().to_json()).unwrap()] {
        assert_eq!(
            value(&Mock::generated(spec), code).await,
            json!(["Buy milk", true, false, false])
        );
    }
}

#[tokio::test]
async fn a_conversations_next_script_finds_what_the_last_one_wrote() {
    let look = "return (await api.orders()).filter((it) => it.items.some((item) => item.sku === 'tea')).length;";
    let model = Scripted::new([
        call("commit", "await api.orders();\nreturn api.place(1, [{ sku: 'tea' }]);"),
        call("test", look),
        call("commit", look),
    ]);
    let author = Author::new(model.clone(), generated());
    let mut session = Assistant::new(author, runner().0.allow_writes()).session();
    session.say("Order tea").await.unwrap();
    session.say("How many orders have tea?").await.unwrap();
    let told = model.requests().pop().unwrap();
    assert!(feedback(&told).ends_with("Result on the mock: 1"), "{}", feedback(&told));
}

#[tokio::test]
async fn a_write_whose_noun_is_also_a_verb_of_reading_writes() {
    let named =
        || record(json!({ "id": integer(), "name": text(), "archived": { "type": "boolean" } }));
    let mock = mock_of([
        read("get_list", json!({ "id": integer() }), named()),
        write("rename_list", json!({ "id": integer(), "name": text() }), named()),
        write("archive_list", json!({ "id": integer() }), named()),
    ]);
    let code = "await api.renameList({ id: 2, name: 'Z' });\nawait api.archiveList({ id: 2 });\nreturn api.getList({ id: 2 });";
    assert_eq!(value(&mock, code).await, json!({ "id": 2, "name": "Z", "archived": true }));
}
