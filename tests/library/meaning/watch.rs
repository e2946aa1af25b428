use serde_json::json;
use standin::{Glossary, Runner};

use super::{accounts, asked, unmatched};

const HELPERS: &str = "const norm = (text: unknown) => String(text ?? '').trim().toLowerCase();
const is = (text: unknown, ...terms: string[]) => terms.some((term) => norm(text) === norm(term));
const has = (text: unknown, term: string) => norm(text).includes(term);\n";

#[tokio::test]
async fn a_guess_is_reported_however_it_is_written_and_the_glossary_settles_it() {
    let (live, _folder) = accounts().await;
    let settled = Runner::new(live.clone()).glossary(Glossary::new().means("active", ["A"]));
    let count = |test: &str| format!("rows.filter((it) => {test}).length");
    let tests = [
        "it.status === 'Active'",
        "'active' == norm(it.status)",
        "!(norm(it.status) !== 'active')",
        "is(it.status, 'Active', 'Live')",
        "has(it.status, 'active')",
        "it.status?.toUpperCase().startsWith('ACTIVE')",
        "/^active$/i.test(it.status ?? '')",
        "/^active$/gi.test(norm(it.status))",
        "['active'].includes(it.status!)",
        "norm(it.status).match(/\\bactive\\b/)",
        "['active', 'enabled'].includes(norm(it.status))",
        "it.status?.includes(norm('Active'))",
        "{ const rank: any = { active: 2, dormant: 1 }; return rank[norm(it.status)] === 2; }",
        "/^(active)(\\d*)/.exec(norm(it.status))?.[2].length !== undefined",
        "new Set(['active']).has(norm(it.status))",
        "{ switch (norm(it.status)) { case 'active': return true; default: return false; } }",
    ];
    let queries = ["'active'", "{ in: ['active', 'live'] }"];
    let queries = queries
        .map(|test| format!("(await api.accounts({{ where: {{ status: {test} }} }})).length"));
    let grouped = ["counts.active", "counts['Active']"].map(|lookup| {
        format!("(() => {{ const counts: any = {{}}; for (const it of rows) counts[it.status ?? ''] = (counts[it.status ?? ''] ?? 0) + 1; return {lookup} ?? 0; }})()")
    });
    for expression in tests.map(count).into_iter().chain(queries).chain(grouped) {
        let code = format!("{HELPERS}return {expression};");
        let run = asked(&Runner::new(live.clone()), "How many are active?", &code).await;
        assert_eq!(
            (run.value().expose(), unmatched(&run)),
            (&json!(0), vec!["active".into()]),
            "{expression}"
        );
        assert_eq!(run.unmatched().expose()[0].values, ["A", "I", "P"], "{expression}");
        let run = asked(&settled, "How many are active?", &code).await;
        assert_eq!(
            (run.value().expose(), run.warnings().expose()),
            (&json!(3), &[][..]),
            "{expression}"
        );
    }
}

#[tokio::test]
async fn a_right_script_raises_no_alarm() {
    let (live, _folder) = accounts().await;
    for (request, test) in [
        ("in France", "['France', 'FR', 'FRA'].includes(it.country)"),
        ("in France", "is(it.country, 'france') || is(it.country, 'fr')"),
        ("in France", "/^(france|fr)$/i.test(it.country)"),
        ("of Quill", "it.owner !== '' && norm(it.owner) !== 'n/a' && has(it.owner, 'quill')"),
        ("of Quill in FR", "it.owner === 'Quill' && it.country === 'FR'"),
        (
            "that are paid",
            "{ const paid: any = { Y: 1, Yes: 1, N: 0 }; return paid[it.paid] === 1; }",
        ),
        ("of Tomasz Quill", "has(it.owner, 'tomasz') || has(it.owner, 'quill')"),
        ("in all", "!/^(grand |career )?totals?$/.test(norm(it.owner))"),
        ("in the United Kingdom", "is(it.country, 'united kingdom', 'kingdom united', 'gb')"),
        ("with seats", "typeof it.seats === 'number'"),
    ] {
        let code = format!("{HELPERS}return rows.filter((it) => {test}).length;");
        let run = asked(&Runner::new(live.clone()), request, &code).await;
        assert_eq!(run.warnings().expose(), [""; 0], "{test}");
    }
}

#[tokio::test]
async fn what_a_match_left_out_or_took_in_is_pointed_out() {
    let (live, _folder) = accounts().await;
    let run = asked(
        &Runner::new(live),
        "in DE",
        "return rows.filter((it) => it.country === 'DE').length;",
    )
    .await;
    assert!(run.warnings().expose()[0].contains("left out what may be the same: \"de\" (1)"));

    let folder = crate::tables::Folder::new();
    let live =
        folder.data("accounts.csv", "id,status\n1,active\n2,inactive\n").open().await.unwrap();
    let run = asked(
        &Runner::new(live),
        "active",
        "return rows.filter((it) => it.status.includes('active')).length;",
    )
    .await;
    assert!(run.warnings().expose()[0].contains("something else: \"inactive\" (1)"));
}

#[tokio::test]
async fn a_watched_test_gives_what_javascript_does() {
    let (live, _folder) = accounts().await;
    let code = "const none: any = JSON.parse('null');
        const order: string[] = [];
        const note = (text: string) => (order.push(text), text);
        const sticky = /a/g;
        const own = { has(key: string) { return this.key + key; }, key: 'k' };
        return [
            none?.includes('a' + none.length) ?? 'skipped', none?.trim().startsWith('a') ?? 'skipped', none?.has('a').b ?? 'skipped',
            note('left') === note('right'), order, (1 as any) == '1', [NaN].includes(NaN), 'banana'.indexOf('a', 2),
            sticky.test('a'), sticky.test('a'), ['A', 'a'].map((it) => [/a/.test(it), /a/i.test(it), /a/g.test(it)]), own.has('x'), 'ab'.match(/(a)(b)/)?.[2], new Map([['a', 1]]).get('a'),
        ];";
    assert_eq!(
        *asked(&Runner::new(live), "", code).await.value().expose(),
        json!([
            "skipped",
            "skipped",
            "skipped",
            false,
            ["left", "right"],
            true,
            true,
            3,
            true,
            false,
            [[false, true, false], [true, true, true]],
            "kx",
            "b",
            1
        ])
    );
}

#[tokio::test]
async fn long_runs_of_watched_tests_count_what_plain_ones_do() {
    let mut rng = fastrand::Rng::with_seed(19);
    // The first column has few values, and the second more than a test remembers.
    let rows: String = (0..7000).map(|row| format!("t{},t{row}\n", rng.u8(..12))).collect();
    let folder = crate::tables::Folder::new();
    let live = folder.data("accounts.csv", format!("few,many\n{rows}")).open().await.unwrap();
    let runner = Runner::new(live);
    for test in [
        "cell === T1",
        "cell.includes(T1) !== cell.endsWith(T2)",
        "cell.indexOf(T1) === 0",
        "[T1, T2].includes(cell)",
        "(at === 3000 && list.push(T2), at === 6000 && list.shift(), list.includes(cell))",
        "(at === 3000 && set.add(T2), at === 6000 && set.delete(T1), set.has(cell))",
        "patterns[at % 2].test(cell)",
    ] {
        let code = format!(
            "return [rows.map((it) => it.few), rows.map((it) => it.many)].map((cells) => {{
                const [list, set, patterns] = [[T1], new Set([T1]), [new RegExp(T1), new RegExp(T2)]];
                return cells.filter((cell, at) => {test}).length;
            }});"
        );
        let with = |one, other| code.replace("T1", one).replace("T2", other);
        let watched = asked(&runner, "t1 t2", &with("'t1'", "'t2'")).await;
        let plain = asked(&runner, "t1 t2", &with("rows[1].many", "rows[2].many")).await;
        assert_eq!(watched.value().expose(), plain.value().expose(), "{test}");
        assert!(plain.evidence().expose().terms.is_empty(), "{test}");
        assert!(!watched.evidence().expose().terms.is_empty(), "{test}");
    }
}

#[tokio::test]
async fn a_spelling_that_was_left_out_can_be_taken_in_and_a_cell_of_tags_is_pointed_out() {
    let (live, _folder) = accounts().await;
    let runner = Runner::new(live).glossary(Glossary::new().means("DE", ["de"]));
    let code = "return [rows.filter((it) => it.country === 'DE').length, (await api.accounts({ where: { country: 'DE' } })).length];";
    let run = asked(&runner, "in DE", code).await;
    assert_eq!((run.value().expose(), run.warnings().expose().len()), (&json!([3, 3]), 0));

    let folder = crate::tables::Folder::new();
    let live = folder
        .data("accounts.csv", "id,tags\n1,vip\n2,beta;vip\n3,non-vip\n")
        .open()
        .await
        .unwrap();
    let run = asked(
        &Runner::new(live),
        "VIP",
        "return rows.filter((it) => means(it.tags, 'VIP')).length;",
    )
    .await;
    assert!(run.warnings().expose()[0].contains("the same: \"beta;vip\" (1);"));
}

#[tokio::test]
async fn a_match_in_one_table_says_nothing_of_another_that_spells_it_differently() {
    let (_, folder) = accounts().await;
    let data =
        folder.data("leads.csv", "id,status\n1,active\n2,lost\n").and(folder.path("accounts.csv"));
    let runner = Runner::new(data.open().await.unwrap());
    for test in ["means(it.status, 'active')", "it.status === 'active'"] {
        let code = format!(
            "return [await api.leads(), rows].map((all: any[]) => all.filter((it) => {test}).length);"
        );
        let run = asked(&runner, "active", &code).await;
        assert_eq!(
            run.unmatched().expose()[0].column.as_ref().unwrap().method,
            "accounts",
            "{test}"
        );
    }
}

#[tokio::test]
async fn the_glossary_leaves_a_count_by_value_alone() {
    let folder = crate::tables::Folder::new();
    let live = folder.data("accounts.csv", "id,status\n1,A\n2,active\n3,\n").open().await.unwrap();
    let runner = Runner::new(live).glossary(Glossary::new().means("active", ["A"]));
    let code = "const counts = new Map();
        for (const it of rows) { const key = it.status ?? 'unknown'; counts.set(key, (counts.get(key) ?? 0) + 1); }
        return counts;";
    assert_eq!(
        *asked(&runner, "by status", code).await.value().expose(),
        json!({ "A": 1, "active": 1, "unknown": 1 })
    );
}

#[tokio::test]
async fn a_category_that_is_the_term_with_more_words_is_pointed_out() {
    let folder = crate::tables::Folder::new();
    let rows = "Closed,Guinea\nClosed - dup,Guinea-Bissau\nNot yet closed,Guinea\nClosedown,Mali\n";
    let file = format!("stage,country\n{}", rows.repeat(2));
    let live = folder.data("accounts.csv", file).open().await.unwrap();
    for expression in [
        "rows.filter((it) => means(it.stage, 'closed') && means(it.country, 'Guinea'))",
        "rows.filter((it) => it.country === 'Guinea').concat(rows.filter((it) => it.stage.toLowerCase() === 'closed'))",
        "await api.accounts({ where: { stage: 'Closed' } })",
    ] {
        let code = format!("return ({expression}).length;");
        let run = asked(&Runner::new(live.clone()), "closed in Guinea", &code).await;
        let [warning] = run.warnings().expose() else { panic!("{expression}") };
        assert!(warning.contains("the same: \"Closed - dup\" (2);"), "{warning}");

        let settled = Glossary::new().never_means("closed", ["Closed - dup"]);
        let run = asked(&Runner::new(live.clone()).glossary(settled), "closed", &code).await;
        assert_eq!(run.warnings().expose(), [""; 0], "{expression}");
    }
}
