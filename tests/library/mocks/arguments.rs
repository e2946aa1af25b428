//! A read's arguments count.

use serde_json::json;

use super::{described, lending, list, mock_of, read, record, text, value};

#[tokio::test]
async fn a_filter_gives_just_the_records_that_pass_it_and_at_least_one() {
    // Each value is worked out as the script runs, so the mock cannot have read it beforehand.
    let day = "it.taken.split('/').reverse().join('-')";
    for (filter, test) in [
        ("state: late('returned')", "it.state === late('returned')"),
        ("shelf: late('Attic')", "it.shelf === late('Attic')"),
        ("tag: late('rare')", "it.tags.includes(late('rare'))"),
        (
            "borrower_email: late('kim@example.org')",
            "it.borrower_email === late('kim@example.org')",
        ),
        ("q: late('sea stories')", "it.title.includes(late('sea stories'))"),
        ("min_fee: 3 * 3000", "it.fee >= 3 * 3000"),
        (
            "since: late('1999-02-01'), until: late('1999-02-03')",
            &format!("{day} >= late('1999-02-01') && {day} <= late('1999-02-03')"),
        ),
    ] {
        let code = format!(
            "const late = (text: string) => Array.from(text, (_, at) => String.fromCharCode(text.charCodeAt(at) + 0 * Math.random())).reduce((a, b) => `${{Math.random() > 2 ? 1 : ''}}${{a}}${{b}}`);
            const found = await api.loansSearch({{ {filter} }});
            const all = await api.loansSearch({{}});
            return [found.length > 0, found.length < all.length, JSON.stringify(found) === JSON.stringify(all.filter((it) => {test}))];"
        );
        assert_eq!(value(&lending(), &code).await, json!([true, true, true]), "{filter}");
    }
}

#[tokio::test]
async fn a_search_for_one_name_finds_one_whatever_the_seed() {
    let code = "const found = [];
        for (const name of 'ann,Al,Zoë Berg'.split(',')) found.push((await api.findMembers({ name })).map((it) => it.name.startsWith(name)));
        return found;";
    for seed in 0..20 {
        assert_eq!(
            value(&lending().seed(seed), code).await,
            json!([[true], [true], [true]]),
            "seed {seed}"
        );
    }
}

#[tokio::test]
async fn an_answer_that_was_given_stays_true() {
    let code = "const all = await api.loansSearch({});
        const none = await api.loansSearch({ shelf: String(Math.random()) });
        await api.loansGet({ loan_id: String(Math.random()) });
        return [none.length, JSON.stringify(all) === JSON.stringify(await api.loansSearch({}))];";
    assert_eq!(value(&lending(), code).await, json!([0, true]));

    let until_none = "const shelf = String(Math.random());
        let moved = 0;
        for (let found; (found = await api.loansSearch({ shelf })).length; moved++) await api.loansUpdate({ loan_id: found[0].loan_id, shelf: 'Out' });
        return moved;";
    assert_eq!(value(&lending(), until_none).await, 6);
}

#[tokio::test]
async fn a_list_is_sorted_as_the_call_or_the_description_says() {
    let code = "const fees = (await api.loansSearch({ sort: '-fee' })).map((it) => it.fee);
        return fees.length > 9 && fees.every((fee, at) => at === 0 || fees[at - 1] >= fee);";
    assert_eq!(value(&lending(), code).await, true);

    let mut tool = read("posts", json!({}), list(record(json!({ "created_at": text() }))));
    tool["description"] = "Newest first. Returns at most 7.".into();
    let code = "const times = (await api.posts()).map((it) => it.created_at);
        return [times.length, String(times) === String([...times].sort().reverse())];";
    assert_eq!(value(&mock_of([tool]), code).await, json!([7, true]));
}

#[tokio::test]
async fn a_series_has_the_days_that_were_asked_for() {
    let series = json!({ "type": "object", "description": "By YYYY-MM-DD.", "additionalProperties": { "type": "integer" } });
    let days = json!({ "from": described("YYYY-MM-DD"), "to": described("YYYY-MM-DD") });
    let mock = mock_of([read("rainfall", days, record(json!({ "millimetres": series })))]);
    let code = "const first = (await api.rainfall({ from: '2020-02-28', to: '2020-03-01' })).millimetres;
        return [Object.keys(first), Object.keys((await api.rainfall({ from: '2021-01-01', to: '2021-01-01' })).millimetres)];";
    assert_eq!(
        value(&mock, code).await,
        json!([["2020-02-28", "2020-02-29", "2020-03-01"], ["2021-01-01"]])
    );
}
