//! Lists that come in pages.

use serde_json::{Value, json};
use standin::Mock;

use super::{described, integer, lending, list, mock_of, read, record, rehearse, text};

fn items() -> Value {
    list(record(json!({ "id": text(), "weight": integer() })))
}

fn paged(arguments: Value, result: Value) -> Mock {
    mock_of([read("parcels", arguments, result)])
}

#[tokio::test]
async fn each_style_has_several_pages_that_together_have_each_record_once() {
    let flag = json!({ "type": "boolean" });
    let maybe = json!({ "type": ["string", "null"] });
    let nested = record(json!({ "endCursor": maybe, "hasNextPage": flag }));
    // Each has what to pass after the reply `last`, or null at the end.
    for (arguments, result, next) in [
        (
            json!({ "cursor": text() }),
            json!({ "next_cursor": maybe }),
            "last.next_cursor ? { cursor: last.next_cursor } : null",
        ),
        (
            json!({ "pageToken": text() }),
            json!({ "nextPageToken": text() }),
            "last.nextPageToken ? { pageToken: last.nextPageToken } : null",
        ),
        (
            json!({ "after": text() }),
            json!({ "pageInfo": nested }),
            "last.pageInfo.hasNextPage ? { after: last.pageInfo.endCursor } : null",
        ),
        (
            json!({ "starting_after": text() }),
            json!({ "has_more": flag }),
            "last.has_more ? { starting_after: all.at(-1) } : null",
        ),
        (
            json!({ "after": text() }),
            json!({ "meta": record(json!({ "after_cursor": maybe })) }),
            "last.meta.after_cursor ? { after: last.meta.after_cursor } : null",
        ),
        (
            json!({ "offset": text() }),
            json!({ "offset": maybe }),
            "last.offset ? { offset: last.offset } : null",
        ),
        (
            json!({ "offset": integer() }),
            json!({}),
            "all.length < last.total ? { offset: all.length } : null",
        ),
        (json!({ "page": integer() }), json!({}), "last.data.length ? { page: pages + 1 } : null"),
        (
            json!({ "page": integer() }),
            json!({ "page": integer(), "total_pages": integer() }),
            "last.page < last.total_pages ? { page: last.page + 1 } : null",
        ),
        (
            json!({ "page": { "type": "integer", "default": 0 } }),
            json!({ "last": flag }),
            "last.last ? null : { page: pages }",
        ),
        (
            json!({ "page": integer() }),
            json!({ "next": maybe }),
            "last.next ? { page: Number(new URL(last.next).searchParams.get('page')) } : null",
        ),
    ] {
        let mut result = result;
        result["data"] = items();
        result["total"] = integer();
        let code = format!(
            "const all: string[] = [];
            let pages = 0, last: any;
            for (let asked: any = {{}}; asked; asked = {next}) {{
                last = await api.parcels(asked);
                all.push(...last.data.map((it: any) => it.id));
                pages++;
            }}
            console.log(pages);
            return [all.length, new Set(all).size, last.total];"
        );
        let rehearsal = rehearse(&paged(arguments, record(result)), &code).await;
        assert_eq!(*rehearsal.value(), json!([23, 23, 23]), "{next}");
        assert!(
            rehearsal.logs()[0].parse::<u8>().unwrap() > 2 && rehearsal.warnings().is_empty(),
            "{next}: {rehearsal:?}"
        );
    }
}

#[tokio::test]
async fn an_outcome_that_rests_on_some_pages_is_reported_and_no_other() {
    let mock = paged(
        json!({ "offset": integer(), "limit": integer() }),
        record(json!({ "data": items(), "total": integer() })),
    );
    let sum = |step: &str, limit: usize| {
        format!(
            "let sum = 0;
            for (let offset = 0; ; offset += {step}) {{
                const {{ data }} = await api.parcels({{ offset, limit: {limit} }});
                for (const it of data) sum += it.weight;
                if (data.length < {limit}) return sum;
            }}"
        )
    };
    for (code, words) in [
        ("return (await api.parcels({})).data.length;".to_owned(), Some("10 of the 23")),
        ("return (await api.parcels({ limit: 100 })).data.length;".into(), Some("100 of the 103")),
        (sum("10", 5), Some("13 of the 23")),
        (sum("4", 5), Some("twice")),
        ("await api.parcels({ limit: 1 });\nreturn (await api.parcels({ limit: 100 })).data.length;".into(), Some("100 of the 103")),
        (sum("5", 5).replace("for (const it", "if (data.length < 5) return sum;\nfor (const it"), Some("dropped the first or the last")),
        (sum("5", 5), None),
        (sum("100", 100), None),
        ("return (await api.parcels({})).total;".into(), None),
        ("return (await api.parcels({})).data[0].id;".into(), None),
        ("return (await api.parcels({ limit: 3 })).data;".into(), None),
    ] {
        let rehearsal = rehearse(&mock, &code).await;
        match words {
            Some(words) => {
                assert!(rehearsal.warnings().concat().contains(words), "{code}: {rehearsal:?}")
            }
            None => assert!(rehearsal.warnings().is_empty(), "{code}: {rehearsal:?}"),
        }
    }
}

#[tokio::test]
async fn writes_for_one_page_are_reported_and_a_cursor_outlives_its_record() {
    let one_page = "for (const { loan_id } of (await api.loansList({})).loans) await api.loansDelete({ loan_id });";
    assert_eq!(rehearse(&lending(), one_page).await.warnings().len(), 1);
    let all = "let cursor: string | undefined;
        do {
            const page = await api.loansList({ cursor });
            for (const { loan_id } of page.loans) await api.loansDelete({ loan_id });
            cursor = page.next_cursor ?? undefined;
        } while (cursor);
        return api.loansCount({});";
    let rehearsal = rehearse(&lending(), all).await;
    assert!(*rehearsal.value() == 0 && rehearsal.warnings().is_empty(), "{rehearsal:?}");
}

#[tokio::test]
async fn all_pages_gives_them_as_one() {
    let mock = paged(json!({ "page": integer(), "allPages": { "type": "boolean" } }), items());
    let whole = rehearse(&mock, "return (await api.parcels({ allPages: true })).length;").await;
    assert!(*whole.value() == 23 && whole.warnings().is_empty(), "{whole:?}");
    let first = rehearse(&mock, "return (await api.parcels({})).length;").await;
    assert!(first.warnings()[0].contains("`allPages: true`"), "{first:?}");
}

#[tokio::test]
async fn a_page_can_be_asked_for_backwards_or_far_past_the_end() {
    let arguments =
        json!({ "offset": integer(), "limit": described("At most 4."), "ending_before": text() });
    let mock = paged(
        arguments,
        record(
            json!({ "data": items(), "page": integer(), "previous": { "type": ["string", "null"] } }),
        ),
    );
    let code = "const second = await api.parcels({ offset: 4, limit: '9' });
        const before = await api.parcels({ ending_before: second.data[0].id, limit: '2' });
        return [second.data.length, second.previous, before.data.map((it) => it.id), (await api.parcels({ offset: 1e20, limit: '1' })).data];";
    assert_eq!(
        *rehearse(&mock, code).await.value(),
        json!([4, "https://example.com/?offset=0&limit=4", ["parcel-3", "parcel-4"], []])
    );
}
