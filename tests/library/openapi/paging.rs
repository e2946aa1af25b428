//! Lists in pages: getting them all, and the warnings when some are left.

use serde_json::{Value, json};
use standin::source::Paging;
use standin::{Runner, Script};

use super::paging_styles::{Answer, Asked, styles, with_headers, without_nulls};
use super::{document, ok, open};
use crate::server::Server;

/// What a script gives, and its warnings.
async fn run(
    arguments: &str,
    stated: Option<Value>,
    (total, size): (usize, usize),
    answer: Answer,
    code: &str,
) -> (Value, Vec<String>) {
    let parameter = |it: &str| {
        let (name, kind) = it.split_once(':').unwrap();
        let nullable = json!({ "anyOf": [{ "type": "integer" }, { "type": "null" }] });
        json!({ "name": name, "in": "query", "schema": if kind == "nullable" { nullable } else { json!({ "type": kind }) } })
    };
    let parameters: Value = arguments.split_whitespace().map(parameter).collect();
    let server = Server::answering(move |target, _| {
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let query = url::form_urlencoded::parse(query.as_bytes()).into_owned().collect();
        answer(&Asked { path: path.into(), query, total, size })
    });
    let stated = stated.map(|it| serde_json::from_value::<Paging>(it).unwrap());
    let set_up = |api: standin::source::OpenApi| {
        stated.into_iter().fold(api.base_url(&server.url), |api, it| api.paging("go", it))
    };
    let live = match open(&document("/x", "get", json!({ "parameters": parameters })), set_up).await
    {
        Ok(live) => live,
        Err(error) => return (Value::Null, vec![error.to_string()]),
    };
    match Runner::new(live).run(&Script::new(code)).await {
        Ok(run) => (run.value().expose().clone(), run.warnings().expose().to_vec()),
        Err(error) => (Value::Null, vec![error.message().expose().into()]),
    }
}

fn all_ids(path: &str) -> String {
    format!("return (await api.go({{ allPages: true }})){path}.map((it: any) => it.id);")
}

fn ids(count: usize) -> Value {
    (1..=count).collect()
}

#[track_caller]
fn assert_one_warning((value, warnings): (Value, Vec<String>), expected: Value, words: &str) {
    assert!(
        value == expected && warnings.len() == 1 && warnings[0].contains(words),
        "{value} {warnings:?}"
    );
}

#[tokio::test]
async fn every_style_gives_every_record_once_and_no_warning() {
    let mut rng = fastrand::Rng::with_seed(24);
    for (name, arguments, path, _, answer) in styles() {
        let random = (rng.usize(1..40), rng.usize(1..12));
        for counts in [(25, 10), (20, 10), (10, 10), (3, 10), (0, 10), random] {
            let found = run(arguments, None, counts, answer, &all_ids(path)).await;
            assert_eq!(found, (ids(counts.0), Vec::new()), "{name} {counts:?}");
        }
    }
}

#[tokio::test]
async fn a_first_page_warns_if_it_says_that_more_are_left() {
    for (name, arguments, path, says_more, answer) in styles() {
        let code = format!("return (await api.go()){path}.length;");
        let (_, warnings) = run(arguments, None, (25, 10), answer, &code).await;
        assert_eq!(warnings.len(), usize::from(says_more), "{name} {warnings:?}");
        let (_, warnings) = run(arguments, None, (3, 10), answer, &code).await;
        assert_eq!(warnings.len(), usize::from(name == "a link for ever"), "{name} {warnings:?}");
    }
}

#[tokio::test]
async fn pages_that_are_read_by_hand_warn_only_if_one_is_missed() {
    let style = |wanted| styles().into_iter().find(|it| it.0 == wanted).unwrap();
    for (name, calls, is_whole) in [
        ("Spring", "[{ page: 2 }, { page: 0 }, { page: 1 }]", true),
        ("Spring", "[{ page: 1 }, { page: 2 }]", false),
        ("Laravel", "[{}, { page: 2 }, { page: 3 }]", true),
        ("Laravel", "[{ page: 1 }, { page: 2 }]", false),
        ("WordPress", "[{}, { page: 2 }, { page: 3 }]", true),
        ("Jira", "[{ maxResults: 50 }, { startAt: 10 }, { startAt: 20, maxResults: 99 }]", true),
        ("Jira", "[{ maxResults: 20 }, { startAt: 20, maxResults: 20 }]", false),
        ("OData", "[{}, { $skip: 10 }, { $skip: 20 }]", true),
        ("Airtable", "[{}, { offset: 'token10' }, { offset: 'token20' }]", true),
        ("Airtable", "[{}, { offset: 'token10' }]", false),
        ("Airtable", "[{}, { allPages: true }]", true),
    ] {
        let (_, arguments, _, _, answer) = style(name);
        let code = format!("for (const it of {calls} as any[]) await api.go(it);\nreturn 1;");
        let (value, warnings) = run(arguments, None, (25, 10), answer, &code).await;
        assert_eq!(
            (value, warnings.is_empty()),
            (json!(1), is_whole),
            "{name} {calls} {warnings:?}"
        );
    }
}

#[tokio::test]
async fn a_way_that_is_unknown_still_warns_and_can_be_stated() {
    let salesforce: Answer = |it| {
        let start = it.path.rsplit('-').next().unwrap().parse().unwrap_or(0);
        let link = it.next(start, |at| format!("/x/01g-{at}"));
        without_nulls(
            json!({ "totalSize": it.total, "nextRecordsUrl": link, "records": it.rows(start) }),
        )
    };
    let own_token: Answer = |it| {
        ok(
            json!({ "has_more": it.token(it.at("resume")).is_some(), "data": it.rows(it.at("resume")), "at": { "token": it.token(it.at("resume")) } }),
        )
    };
    let by_id: Answer =
        |it| ok(json!({ "total_count": it.total, "data": it.rows(it.at("above")) }));
    let own_page: Answer = |it| {
        with_headers(format!("X-Total-Count: {}\r\n", it.total), it.rows(it.at("p") * it.size))
    };
    for (arguments, answer, path, stated) in [
        ("q:string", salesforce, ".records", json!({ "next": "nextRecordsUrl" })),
        ("resume:string", own_token, ".data", json!({ "next": "at.token", "cursor": "resume" })),
        ("above:integer", by_id, ".data", json!({ "key": "id", "cursor": "above" })),
        (
            "above:integer",
            by_id,
            ".data",
            json!({ "offset": "above", "total": "total_count", "items": "data" }),
        ),
        (
            "p:integer",
            own_page,
            "",
            json!({ "page": "p", "first_page": 0, "total": "header.X-Total-Count" }),
        ),
    ] {
        let first = run(
            arguments,
            None,
            (25, 10),
            answer,
            &format!("return (await api.go()){path}.length;"),
        )
        .await;
        assert_one_warning(first, json!(10), "state its `paging`");
        assert_eq!(
            run(arguments, Some(stated.clone()), (25, 10), answer, &all_ids(path)).await,
            (ids(25), Vec::new()),
            "{stated}"
        );
    }
    let by_hand = "for (const above of [undefined, 10, 20]) await api.go({ above });\nreturn 1;";
    assert_eq!(run("above:integer", None, (25, 10), by_id, by_hand).await, (json!(1), Vec::new()));
    let wrong = |stated| {
        run(
            "above:integer",
            Some(stated),
            (25, 10),
            by_id,
            "(await api.go({ allPages: true })).data.length",
        )
    };
    assert_one_warning(
        wrong(json!({ "offset": "abve" })).await,
        Value::Null,
        "its arguments are [\"above\"]",
    );
    assert_one_warning(
        wrong(json!({ "offset": "above", "total": "all" })).await,
        json!(25),
        "which its reply lacks",
    );
    assert_eq!(
        run(
            "above:integer",
            Some(json!({ "none": true })),
            (25, 10),
            by_id,
            "await api.go(); return 1;"
        )
        .await
        .1
        .len(),
        0
    );
}

#[tokio::test]
async fn all_pages_says_when_they_do_not_add_up() {
    let capped: Answer = |it| ok(json!({ "total": 500, "data": it.rows(it.page()) }));
    let refused: Answer = |it| {
        if it.page() >= 20 {
            (422, "", String::new())
        } else {
            ok(json!({ "data": it.rows(it.page()) }))
        }
    };
    let shifting: Answer = |it| {
        ok(
            json!({ "data": it.rows(if it.at("offset") == 10 { 9 } else { it.at("offset").min(19).max(it.at("offset").saturating_sub(1)) }) }),
        )
    };
    let no_way: Answer = |it| ok(json!({ "has_more": true, "data": it.rows(0) }));
    let two_lists: Answer =
        |it| ok(json!({ "data": { "cats": it.rows(it.at("offset")), "dogs": [{}] } }));
    for (arguments, answer, path, count, words) in [
        ("page:integer", capped, ".data", 25, "25 of the 500 records"),
        ("page:integer", refused, ".data", 20, "status 422"),
        ("offset:integer", shifting, ".data", 25, "two pages"),
        (
            "offset:integer",
            |it| ok(json!({ "data": it.rows(0) })),
            ".data",
            10,
            "the same records again",
        ),
        (
            "from:integer limit:integer",
            |it| ok(json!({ "data": it.rows(0) })),
            ".data",
            10,
            "it got one page of 10",
        ),
        ("cursor:string", no_way, ".data", 10, "the way to them is unknown"),
        ("offset:integer", two_lists, ".data.cats", 25, "may be `data.dogs`"),
    ] {
        assert_one_warning(
            run(arguments, None, (25, 10), answer, &all_ids(path)).await,
            ids(count),
            words,
        );
    }
    let text: Answer =
        |_| (200, "Content-Type: text/csv\r\nLink: </x?page=2>; rel=next\r\n", "a,b".into());
    assert_one_warning(
        run("page:integer", None, (0, 1), text, "api.go({ allPages: true })").await,
        Value::Null,
        "not JSON",
    );
    let keyed: Answer = |it| {
        without_nulls(
            json!({ "users": { it.at("cursor").to_string(): 1 }, "next_cursor": it.token(it.at("cursor")) }),
        )
    };
    let found = run("cursor:string", None, (25, 10), keyed, "api.go({ allPages: true })").await;
    assert_eq!(found, (json!({ "users": { "0": 1, "10": 1, "20": 1 } }), Vec::new()));
}

#[tokio::test]
async fn what_stands_beside_a_list_is_kept_and_is_not_that_of_a_page_past_the_last() {
    let answer: Answer = |it| {
        let is_empty = it.page() >= it.total;
        let skipped = Vec::from_iter((!is_empty).then_some(it.page()));
        ok(
            json!({ "data": it.rows(it.page()), "meta": { "skipped": skipped }, "sum": if is_empty { 0 } else { 7 } }),
        )
    };
    let code =
        "const { meta, sum } = await api.go({ allPages: true });\nreturn [meta.skipped, sum];";
    assert_eq!(
        run("page:integer", None, (25, 10), answer, code).await,
        (json!([[0, 10, 20], 7]), Vec::new())
    );
}

#[tokio::test]
async fn records_that_share_an_id_or_stand_under_theirs_all_come() {
    let readings: [Answer; 2] = [
        |it| {
            ok(it
                .rows(it.at("page") * it.size)
                .as_array()
                .unwrap()
                .iter()
                .map(|row| json!({ "id": "s1", "time": row["id"] }))
                .collect())
        },
        |it| {
            ok(it
                .rows(it.page())
                .as_array()
                .unwrap()
                .iter()
                .enumerate()
                .map(|(id, row)| json!({ "id": id, "time": row["id"] }))
                .collect())
        },
    ];
    for answer in readings {
        let found = run(
            "page:integer",
            None,
            (25, 10),
            answer,
            "(await api.go({ allPages: true })).map((it: any) => it.time)",
        )
        .await;
        assert_eq!(found, (ids(25), Vec::new()));
    }
    let by_id: Answer = |it| {
        let rows: serde_json::Map<_, _> = it
            .rows(it.page())
            .as_array()
            .unwrap()
            .iter()
            .map(|row| (row["id"].to_string(), row.clone()))
            .collect();
        ok(json!({ "data": rows, "total": it.total }))
    };
    let code = |all| format!("Object.keys((await api.go({{ allPages: {all} }})).data).length");
    assert_eq!(
        run("page:integer", None, (25, 10), by_id, &code(true)).await,
        (json!(25), Vec::new())
    );
    assert_one_warning(
        run("page:integer", None, (25, 10), by_id, &code(false)).await,
        json!(10),
        "allPages",
    );
}

#[tokio::test]
async fn one_records_own_total_is_no_sign_of_pages_and_its_cut_list_is() {
    let records: [Answer; 4] = [
        |it| ok(json!({ "totalSize": 102_912, "next": "/dashboard", "entries": it.rows(0) })),
        |it| {
            ok(
                json!({ "id": 7, "total": 2500, "next": "/orders/8", "done": false, "items": it.rows(0) }),
            )
        },
        |it| ok(json!({ "order": { "id": 7, "number": 12, "total": 2500, "items": it.rows(0) } })),
        |it| {
            ok(
                json!({ "total": 2500, "count": 40, "size": 3, "after": "abc123", "lines": it.rows(0) }),
            )
        },
    ];
    for answer in records {
        assert_eq!(
            run("", None, (3, 10), answer, "await api.go(); return 1;").await,
            (json!(1), Vec::new())
        );
    }
    let invoices: Answer = |it| {
        ok(
            json!({ "data": [{ "id": "in_1", "lines": { "data": it.rows(0), "has_more": true } }], "has_more": false }),
        )
    };
    for code in ["await api.go(); return 1;", "await api.go({ allPages: true }); return 1;"] {
        assert_one_warning(
            run("starting_after:string", None, (25, 10), invoices, code).await,
            json!(1),
            "first page of its `lines`",
        );
    }
}
