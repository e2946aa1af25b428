//! Results that are given in place of the mock's own.

use serde_json::{Value, json};
use standin::{ErrorKind, Mock};

use super::{lending, value};
use crate::fixture::{ShopApi, Store};
use crate::tables::Folder;

fn loan(id: &str, title: &str) -> Value {
    json!({ "loan_id": id, "title": title, "borrower_email": "a@example.com", "state": "open", "shelf": "A", "fee": 1, "taken": "01/02/2003", "tags": [] })
}

#[tokio::test]
async fn a_given_list_is_the_same_for_any_call_and_other_methods_have_its_records() {
    let page = json!({ "loans": [loan("x", "Emma"), loan("y", "Kim")], "total": 2, "next_cursor": "more" });
    let mock = lending().returning(&json!({ "loans_list": page })).unwrap();
    assert_eq!(value(&mock, "return api.loansList({ limit: 1 });").await, page);
    let code = "const titles = async (cursor?: string) => (await api.loansList({ cursor })).loans.map((it) => it.title);
        const before = [await titles('more'), (await api.loansGet({ loan_id: 'y' })).title, await api.loansCount({ q: 'nothing' })];
        await api.loansDelete({ loan_id: 'x' });
        await api.loansCreate({ title: 'New' });
        return [...before, await titles()];";
    assert_eq!(value(&mock, code).await, json!([[], "Kim", 0, ["Kim", "New"]]));
}

#[tokio::test]
async fn a_tables_given_rows_obey_its_query() {
    let folder = Folder::new();
    let spec = folder.data("sizes.csv", "width\n1\n").open().await.unwrap().spec().clone();
    let rows = json!({ "sizes": [{ "width": 5 }, { "width": 9 }, { "width": 7 }] });
    let mock = Mock::generated(spec).returning(&rows).unwrap();
    let code = "return [api.sizes({ where: { width: { gt: 5 } }, orderBy: { width: 'asc' } }), api.sizes({ where: { width: 4 } })];";
    assert_eq!(value(&mock, code).await, json!([[{ "width": 7 }, { "width": 9 }], []]));
}

#[tokio::test]
async fn results_follow_their_methods_through_names_merges_and_cuts_and_the_last_stands() {
    let shop = Mock::new(ShopApi, || Store::new("made up"))
        .returning(&json!({ "place": 7, "orders": [] }))
        .unwrap();
    let both = lending().named("desk").merge(shop).unwrap().only(|it| !it.matches("*search"));
    let mock = both.returning(&json!({ "desk.loansCount": 3, "place": 8 })).unwrap();
    let code = "return [await api.desk.loansCount({}), await api.place(1, [{ sku: 'a' }]), await api.orders(), (await api.customer(1)).id];";
    assert_eq!(value(&mock, code).await, json!([3, 8, [], 1]));
}

#[test]
fn results_that_fit_no_method_are_refused_with_the_place() {
    for (results, words) in [
        (json!([1]), "must be a JSON object"),
        (json!({ "loansGet": { "titel": "Emma" } }), "did you mean \"title\""),
        (json!({ "loanCount": 1 }), "did you mean `loansCount`"),
        (json!({ "loansSearch": [loan("x", "Emma"), { "title": 1 }] }), "loansSearch[1]"),
    ] {
        let error = lending().returning(&results).unwrap_err();
        assert!(error.kind() == ErrorKind::Config && error.to_string().contains(words), "{error}");
    }
}

#[tokio::test]
async fn given_rows_and_made_up_ones_join_either_way() {
    let folder = Folder::new();
    let sql = "CREATE TABLE ports (id INTEGER PRIMARY KEY); CREATE TABLE trips (origin INTEGER REFERENCES ports);";
    let mock = Mock::generated(folder.sqlite(sql).open().await.unwrap().spec().clone());
    let code = "const ids = api.ports().map((it) => it.id);\nreturn api.trips().every((it) => ids.includes(it.origin!));";
    for given in [
        json!({ "ports": [{ "id": 501 }] }),
        json!({ "trips": [{ "origin": 502 }, { "origin": 2 }] }),
    ] {
        assert_eq!(value(&mock.clone().returning(&given).unwrap(), code).await, true, "{given}");
    }
}
