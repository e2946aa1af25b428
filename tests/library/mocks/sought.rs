//! What a script looks for is there.

use serde_json::json;

use super::{integer, lending, list, mock_of, read, record, text, value};

#[tokio::test]
async fn some_records_pass_a_scripts_test_and_some_do_not() {
    let helpers = "const norm = (it: unknown) => String(it ?? '').trim().toLowerCase();
        const same = (a: unknown, b: string) => norm(a) === norm(b);
        function mentions(text: string, ...words: string[]) { return words.some((word) => norm(text).includes(word)); }
        const isUpstairs = ({ shelf }: { shelf: string }) => ['attic', 'loft'].includes(norm(shelf));
        const FINES: Record<string, number> = { Cellar: 2 };
        const dear = 9000;";
    for test in [
        "same(it.shelf, 'Window')",
        "mentions(it.title, 'whale', 'sea')",
        "isUpstairs(it)",
        "FINES[it.shelf] > 0",
        r"/^(north|n\.) wing \d+$/i.test(it.shelf)",
        "new RegExp('^annex').test(norm(it.shelf))",
        "it.borrower_email.endsWith('@school.edu')",
        "it.tags.some((tag) => same(tag, 'Signed'))",
        "it.borrower_email.split('@')[1] === 'school.edu'",
        "it.fee > dear",
        "same(it.shelf, 'Window') && it.fee > dear && it.state === 'cancelled' && !isUpstairs(it)",
    ] {
        let code = format!(
            "{helpers}
            const all = await api.loansSearch({{}});
            const found = all.filter((it) => {test});
            return [found.length > 0, found.length < all.length];"
        );
        assert_eq!(value(&lending(), &code).await, json!([true, true]), "{test}");
    }
}

#[tokio::test]
async fn what_would_only_make_a_script_throw_is_left_out() {
    let code = "for (const it of await api.loansSearch({})) if (it.fee < 0 || it.shelf === 'Lost') throw new Error('bad');
        return 1;";
    assert_eq!(value(&lending(), code).await, 1);
}

#[tokio::test]
async fn text_that_a_script_takes_apart_has_its_shape_in_every_record() {
    let code = r"return (await api.loansSearch({})).every((it) => it.shelf.match(/^row (\d+)-(\d+)$/) !== null);";
    assert_eq!(value(&lending(), code).await, true);
}

#[tokio::test]
async fn helpers_that_call_each_other_many_times_over_do_not_hold_up_a_test() {
    let helper = |level: usize| {
        format!(
            "const f{} = (it: string): boolean => it === '' || f{level}(it) || f{level}(it);\n",
            level + 1
        )
    };
    let helpers: String = (0..60).map(helper).collect();
    let code = format!("const f0 = (it: string) => it === 'x';\n{helpers}return f60('');");
    assert_eq!(value(&lending(), &code).await, true);
}

fn staff() -> standin::Mock {
    let person = record(json!({
        "id": integer(), "first_name": text(), "last_name": text(), "desk": text(), "role": { "enum": ["guest", "clerk"] },
        "left_on": { "type": ["string", "null"] }, "paid": { "type": "boolean" }, "locked": { "type": "boolean" }, "joined_at": text(),
    }));
    mock_of([read("people", json!({ "desk": text() }), list(person))])
}

#[tokio::test]
async fn a_script_that_expects_one_record_finds_one_that_passes_its_whole_test() {
    let code = "const one = <T>(all: T[]) => { if (all.length !== 1) throw new Error(`${all.length} found`); return all[0]; };
        const atDesk = one(await api.people({ desk: String(Math.random()) }));
        const all = await api.people();
        const named = (name: string) => one(all.filter((it) => `${it.first_name} ${it.last_name}` === name && it.role !== 'guest' && !it.left_on));
        return new Set([named('Ada Birch').id, named('Hugo Elm').id]).size + one(all.filter((it) => it.id === atDesk.id)).id * 0;";
    for seed in 0..8 {
        assert_eq!(value(&staff().seed(seed), code).await, 2, "seed {seed}");
    }
}

#[tokio::test]
async fn nulls_flags_and_times_from_the_clock_are_there_to_be_found() {
    for test in [
        "it.left_on === null",
        "!it.left_on",
        "it.paid && !it.locked",
        "Date.parse(it.joined_at) < Date.now() - 900 * 864e5",
    ] {
        let code = format!(
            "const all = await api.people();\nconst found = all.filter((it) => {test});\nreturn found.length > 0 && found.length < all.length;"
        );
        assert_eq!(value(&staff(), &code).await, true, "{test}");
    }
}

#[tokio::test]
async fn what_a_script_would_skip_as_done_is_not_there() {
    let code =
        "const isDone = (await api.loansSearch({})).some((it) => it.title.includes('Atlas'));
        if (isDone) return 'done';
        return 'to do';";
    assert_eq!(value(&lending(), code).await, "to do");
}
