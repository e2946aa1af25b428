//! What the files toolkit changes: exactly what was asked, and nothing in a dry run.
#![cfg(unix)]

use std::fs::{read, read_to_string, write};
use std::time::Duration;

use serde_json::json;
use standin::toolkit::{Files, Notes, Shell};
use standin::{ErrorKind, Runner};

use super::desk::{Desk, PDF};
use super::warnings;
use crate::writes::{failed, run, value};

#[tokio::test]
async fn any_file_is_moved_copied_and_removed_exactly_and_an_undo_leaves_no_trace() {
    let large = vec![b'x'; 17 << 20];
    let desk = Desk::new(&[
        ("a.pdf", PDF),
        ("b.csv", b"\xef\xbb\xbfa\r\n"),
        ("c.png", PDF),
        ("large.txt", &large),
        ("d.txt", b"caf\xe9"),
    ]);
    let before = desk.snapshot();
    let code = "await Promise.all([api.files.move('a.pdf', 'old/2024/a.pdf'), api.files.copy('b.csv', 'old/'), api.files.copy('c.png', 'c 2.png')]);
        for (const path of ['c.png', 'large.txt', 'd.txt']) await api.files.remove(path);
        await api.files.move('b.csv', './b.csv');
        return (await api.files.list()).map((it) => it.path);";
    let done = run(&desk.runner().allow_writes(), code).await.unwrap();
    assert_eq!(*done.value().expose(), json!(["b.csv", "c 2.png", "old/2024/a.pdf", "old/b.csv"]));
    assert!(warnings(&done).contains(".standin-trash"));
    let after = desk.snapshot();
    for (old, new) in [("a.pdf", "old/2024/a.pdf"), ("b.csv", "old/b.csv"), ("c.png", "c 2.png")] {
        assert_eq!(after[&desk.path(new)], before[&desk.path(old)], "{new}");
    }
    value(desk.undo(&done).await);
    assert!(desk.snapshot() == before);
}

#[tokio::test]
async fn the_trash_forgets_a_file_after_ninety_days() {
    let desk = Desk::new(&[
        ("a.pdf", PDF),
        (".standin-trash/2020-01-01/1/old.pdf", PDF),
        (".standin-trash/mine/b.pdf", PDF),
    ]);
    value(run(&desk.runner().allow_writes(), "await api.files.remove('a.pdf');").await);
    let kept: Vec<_> = desk.snapshot().into_keys().filter(|it| it.extension().is_some()).collect();
    assert_eq!(Vec::from_iter(kept.iter().map(|it| it.file_name().unwrap())), ["a.pdf", "b.pdf"]);
}

#[tokio::test]
async fn an_undo_takes_edits_back_with_a_moved_file_and_replaces_nothing() {
    let desk = Desk::new(&[("a.txt", b"a")]);
    let runner = desk.runner().allow_writes();
    let moved = run(&runner, "await api.files.move('a.txt', 'b.txt');").await.unwrap();
    desk.edit("b.txt");
    write(desk.path("a.txt"), "another").unwrap();
    failed(desk.undo(&moved).await, ErrorKind::Api);
    std::fs::remove_file(desk.path("a.txt")).unwrap();
    value(desk.undo(&moved).await);
    assert_eq!(read_to_string(desk.path("a.txt")).unwrap(), "edited");

    let copied = run(&runner, "await api.files.copy('a.txt', 'c.txt');").await.unwrap();
    write(desk.path("c.txt"), "worked on").unwrap();
    failed(desk.undo(&copied).await, ErrorKind::Api);
    std::fs::rename(desk.path("c.txt"), desk.path("aside.txt")).unwrap();
    value(desk.undo(&copied).await);
}

#[tokio::test]
async fn an_edited_file_keeps_its_encoding_and_its_mark() {
    let text = "交通費は月末までに精算してください。領収書が必要です。";
    let shift_jis = |text: &str| encoding_rs::SHIFT_JIS.encode(text).0.into_owned();
    let utf16 =
        |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let marked = |text: &str| format!("\u{feff}{text}").into_bytes();
    type Encode<'e> = &'e dyn Fn(&str) -> Vec<u8>;
    let forms: [Encode; 3] = [&shift_jis, &utf16, &marked];
    for (index, encode) in forms.into_iter().enumerate() {
        let desk = Desk::new(&[("a.txt", &encode(text))]);
        let before = desk.snapshot();
        let code = "const text = await api.files.read('a.txt'); await api.files.write('a.txt', text + '以上'); return text;";
        let done = run(&desk.runner().allow_writes(), code).await.unwrap();
        assert_eq!(*done.value().expose(), text);
        assert_eq!(warnings(&done).contains("Shift_JIS"), index == 0);
        assert_eq!(read(desk.path("a.txt")).unwrap(), encode(&format!("{text}以上")));
        value(desk.undo(&done).await);
        assert_eq!(desk.snapshot(), before);
    }
    let desk = Desk::new(&[("a.txt", b"\xe4\xf6")]);
    let runner =
        Runner::new(Files::new(desk.path("")).encoding("windows-1251").open().unwrap().live());
    let code = "const text = await api.files.read('a.txt'); return [text, await api.files.write('a.txt', '😀').catch((it) => it.code)];";
    assert_eq!(value(run(&runner.allow_writes(), code).await), json!(["дц", "encoding"]));
}

#[tokio::test]
async fn a_dry_run_sees_its_own_changes_and_no_other_run_does() {
    let desk = Desk::new(&[("a.pdf", PDF), ("b.txt", b"b")]);
    let before = desk.snapshot();
    let kit =
        Files::new(desk.path("")).open().unwrap().merge(Notes::new().open().unwrap()).unwrap();
    let kit = kit.merge(Shell::new(["touch"]).folder(desk.path("")).open().unwrap()).unwrap();
    let runner = Runner::new(kit.live().cache_reads(Duration::MAX)).journal(desk.journal());
    let look = "[(await api.files.list()).map((it) => it.path), await api.files.read('b.txt'), api.notes.get('n')]";
    let at_first = value(run(&runner, &format!("return {look};")).await);
    let code = format!(
        "api.notes.set('n', 1);
        await api.files.move('a.pdf', 'old/a.pdf');
        await api.files.write('b.txt', 'new');
        const clash = await api.files.copy('b.txt', 'old/a.pdf').catch((it) => it.code);
        const {{ code }} = await api.shell.run({{ program: 'touch', args: ['c'] }});
        return [{look}, api.notes.set('n', 2), clash, code];"
    );
    let plan = run(&runner.clone().dry_run(), &code).await.unwrap();
    assert_eq!(*plan.value().expose(), json!([[["b.txt", "old/a.pdf"], "new", 1], 1, "exists", 0]));
    assert!(warnings(&plan).contains("would fail"));
    assert_eq!(desk.snapshot(), before);
    assert_eq!(value(run(&runner, &format!("return {look};")).await), at_first);
    let done =
        runner.approve(&desk.journal().run(plan.id().unwrap()).unwrap(), "Ada").await.unwrap();
    assert_eq!(done.value().expose()[0][0], json!(["b.txt", "c", "old/a.pdf"]));
}

/// The same random calls go to the real folder, to a dry run of it and to the mock.
#[tokio::test]
async fn the_folder_its_dry_run_and_its_mock_agree_and_every_run_can_be_undone() {
    let paths = [
        "a.txt",
        "b.json",
        "x/a.txt",
        "x/y/c.txt",
        "x",
        "x/",
        "a.txt/d",
        "../e",
        ".env",
        "./b.json",
    ];
    for seed in 0..12 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut calls = Vec::new();
        for step in 0..25 {
            let [from, to] = [(); 2].map(|()| paths[random.usize(..paths.len())]);
            calls.push(match random.u8(..7) {
                0 | 1 => json!(["write", from, step.to_string()]),
                2 => json!(["move", from, to]),
                3 => json!(["copy", from, to]),
                4 => json!(["remove", from]),
                5 => json!(["read", from]),
                _ => json!(["list"]),
            });
        }
        let code = format!(
            "const files: any = api.files, said = [];
            for (const {{ path }} of await files.list().catch(() => [])) await files.remove(path);
            for (const [method, ...args] of JSON.parse({:?})) {{
              const answer = await files[method](...args).catch((error) => error.code);
              said.push(method === 'list' ? answer.map((it) => [it.path, it.bytes]) : answer.path ?? answer);
            }}
            return said;",
            json!(calls).to_string()
        );
        let desk = Desk::new(&[("first.pdf", PDF)]);
        let before = desk.snapshot();
        let kit = Files::new(desk.path("")).open().unwrap();
        let rehearsed = kit.mock().test(&standin::Script::new(&code)).await.unwrap();
        let planned = value(run(&desk.runner().dry_run(), &code).await);
        assert_eq!(desk.snapshot(), before);
        let done = run(&desk.runner().allow_writes(), &code).await.unwrap();
        assert_eq!(*done.value().expose(), planned, "{code}");
        assert_eq!(done.value().expose(), rehearsed.value(), "{code}");
        value(desk.undo(&done).await);
        assert_eq!(desk.snapshot(), before, "{code}");
    }
}

#[tokio::test]
async fn a_dry_run_shows_nothing_that_a_rule_or_a_hook_guards() {
    let desk = Desk::new(&[("a.txt", b"zanzibar")]);
    let live = || Files::new(desk.path("")).open().unwrap().live();
    let refusing = live().before_call(|call| match call.args[0] == "a.txt" {
        true => Err(standin::ApiError::new("private", "no")),
        false => Ok(()),
    });
    for (live, code) in [
        (live().rule("files.read", standin::Rule::Deny), "return api.files.remove('a.txt');"),
        (
            refusing,
            "await api.files.copy('a.txt', 'b.txt'); return api.files.read('b.txt').catch(() => '');",
        ),
    ] {
        assert!(
            !value(run(&Runner::new(live).dry_run(), code).await).to_string().contains("zanzibar")
        );
    }
}

#[tokio::test]
async fn a_stated_encoding_garbles_no_new_file_and_an_invalid_byte_is_told() {
    let desk = Desk::new(&[("a.txt", b"\xef\xbb\xbfa\xff")]);
    let runner =
        Runner::new(Files::new(desk.path("")).encoding("shift_jis").open().unwrap().live());
    let code = "await api.files.write('b.txt', '日本語'); return [await api.files.read('b.txt'), await api.files.read('a.txt')];";
    let done = run(&runner.allow_writes(), code).await.unwrap();
    assert_eq!(*done.value().expose(), json!(["日本語", "a\u{fffd}"]));
    assert!(warnings(&done).contains("has bytes that are not UTF-8"));
}
