//! A search through one table for each row of another.

use standin::source::Data;
use standin::{Live, Sandbox};

use super::{Folder, run};

const BOTH: &str = "const [orders, people] = await Promise.all([api.orders(), api.people()]);\n";

async fn shop(folder: &Folder) -> Live {
    folder.data("orders.csv", "id,buyer,total\n1,2,5\n2,2,7\n");
    folder.data("people.csv", "id,name\n1,Ada\n2,Bo\n");
    Data::new(folder.path("")).open().await.unwrap()
}

async fn findings(live: &Live, code: &str) -> String {
    let found = Sandbox::new().check(live.spec(), &format!("{BOTH}{code}")).await;
    assert!(found.iter().all(|it| !it.is_error()), "{found:?}");
    found.iter().map(|it| it.message.clone()).collect()
}

#[tokio::test]
async fn it_is_pointed_out_with_the_map_to_write() {
    let folder = Folder::new();
    let live = shop(&folder).await;
    let by_id = "`const byKey = new Map(people.toReversed().map((p) => [p.id, p]))` before the loop, and `byKey.get(";
    for (code, advice) in [
        ("return orders.map((o) => people.find((p) => p.id === o.buyer)?.name);", by_id),
        (
            "for (const { buyer } of orders.filter((o) => o.total > 1)) console.log(people.find((p) => buyer == p.id));",
            by_id,
        ),
        (
            "for (let i = 0; i < orders.length; i++) console.log(people.find((p) => p.id === orders[i].buyer));",
            by_id,
        ),
        (
            "for await (const o of api.orders()) console.log(people.find(function (p) { return p.id === o.buyer; }));",
            by_id,
        ),
        (
            "function name(id) { return people.find((p) => p.id === id)?.name; } const of = (o) => name(o.buyer); return orders.map(of);",
            by_id,
        ),
        ("return Array.from(orders, (o) => people.find((p) => p.id === o.buyer));", by_id),
        ("return people.filter((p) => !orders.some((o) => o.buyer === p.id));", "byKey.has(p.id)"),
        (
            "return people.map((p) => orders.filter((o) => o.buyer === p.id).length);",
            "Map.groupBy(orders, (o) => o.buyer)` before the loop, and `(byKey.get(p.id) ?? [])` in it",
        ),
        (
            "return people.map((p) => orders.find((o) => o.total > 5 && o.buyer === p.id));",
            "(byKey.get(p.id) ?? []).find(…)",
        ),
        (
            "const ids = orders.map((o) => o.buyer); return people.filter((p) => ids.includes(p.id));",
            "new Set(ids)",
        ),
    ] {
        let found = findings(&live, code).await;
        assert!(found.contains(advice), "{code}: {found}");
    }
}

#[tokio::test]
async fn a_search_that_is_made_a_few_times_or_in_a_short_list_is_not() {
    let folder = Folder::new();
    let live = shop(&folder).await;
    for code in [
        "const first = orders[0]; return people.find((p) => p.id === first.buyer);",
        "return orders.sort((a, b) => b.total - a.total).slice(0, 5).map((o) => people.find((p) => p.id === o.buyer));",
        "return api.orders({ limit: 3 }).map((o) => people.find((p) => p.id === o.buyer));",
        "return [1, 2].map((id) => people.find((p) => p.id === id));",
        "const wanted = [{ id: 1 }]; return orders.filter((o) => wanted.some((w) => w.id === o.buyer));",
        "const find = (id) => people.find((p) => p.id === id); return [find(1), orders.map((o) => o.total)];",
        "return people.filter((p) => p.name.includes('A'));",
        "const byId = new Map(people.map((p) => [p.id, p])); return orders.map((o) => byId.get(o.buyer));",
        "return people.map((p) => api.orders({ where: { buyer: p.id } }).find((o) => o.id === p.id));",
    ] {
        assert_eq!(findings(&live, code).await, "", "{code}");
    }
}

#[tokio::test]
async fn a_run_that_ends_in_time_does_not_warn_of_it() {
    let folder = Folder::new();
    let code =
        format!("{BOTH}return orders.map((o) => people.find((p) => p.id === o.buyer)?.name);");
    assert_eq!(
        run(&shop(&folder).await, &code).await,
        (serde_json::json!(["Bo", "Bo"]), String::new())
    );
}
