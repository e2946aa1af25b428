//! What the files toolkit changes: exactly what was asked, only what the run has seen, and nothing in a dry run.
#![cfg(unix)]

use std::collections::BTreeMap;
use std::fs::{Permissions, read, read_to_string, write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde_json::json;
use standin::toolkit::{Files, Notes, Shell};
use standin::{ErrorKind, Journal, Run, Runner};

use super::{folder, warnings};
use crate::writes::{failed, paused, run, value};

const PDF: &[u8] = b"%PDF-1.4\n\xff\xfe\0";

struct Desk(tempfile::TempDir);

type Snapshot = BTreeMap<PathBuf, Option<(Vec<u8>, u32, SystemTime)>>;

fn snapshot(folder: &Path) -> Snapshot {
    let mut all = Snapshot::new();
    for path in folder.read_dir().unwrap().map(|it| it.unwrap().path()) {
        let about = path.metadata().unwrap();
        if about.is_dir() {
            all.extend(snapshot(&path));
        }
        let file = || (read(&path).unwrap(), about.permissions().mode(), about.modified().unwrap());
        all.insert(path.clone(), about.is_file().then(file));
    }
    all
}

impl Desk {
    fn new(files: &[(&str, &[u8])]) -> Self {
        let desk = Self(folder(&[("work/.keep", "")]));
        for (name, bytes) in files {
            std::fs::create_dir_all(desk.path(name).parent().unwrap()).unwrap();
            write(desk.path(name), bytes).unwrap();
            let file = std::fs::File::open(desk.path(name)).unwrap();
            file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(1_700_000_000)).unwrap();
            file.set_permissions(Permissions::from_mode(0o600)).unwrap();
        }
        desk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join("work").join(name)
    }

    fn snapshot(&self) -> Snapshot {
        snapshot(&self.0.path().join("work"))
    }

    fn journal(&self) -> Journal {
        Journal::sqlite(self.0.path().join("runs.db"))
    }

    /// As another process would have it.
    fn runner(&self) -> Runner {
        Runner::new(Files::new(self.path("")).open().unwrap().live()).journal(self.journal())
    }

    async fn approve(&self, id: &str) -> standin::Result<Run> {
        self.runner().approve(&self.journal().run(id).unwrap(), "Ada").await
    }

    async fn undo(&self, run: &Run) -> standin::Result<Run> {
        self.runner().allow_writes().undo(run.id().unwrap(), "Ada").await
    }

    /// With a time that is surely after the run's start.
    fn edit(&self, name: &str) {
        write(self.path(name), "edited").unwrap();
        let later = SystemTime::now() + Duration::from_secs(5);
        std::fs::File::open(self.path(name)).unwrap().set_modified(later).unwrap();
    }
}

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
async fn no_approval_loses_an_edit_of_a_file_that_the_run_has_seen() {
    let looks = ["read('./a.txt')", "read('link')", "list()", "search('one')"];
    for look in looks {
        for change in ["write('a.txt', 'new')", "remove('a.txt')", "move('a.txt', 'b.txt')"] {
            let desk = Desk::new(&[("a.txt", b"one")]);
            std::os::unix::fs::symlink("a.txt", desk.path("link")).unwrap();
            let code = format!("await api.files.{look}; await api.files.{change};");
            let (id, _) = paused(run(&desk.runner(), &code).await);
            desk.edit("a.txt");
            let error = failed(desk.approve(&id).await, ErrorKind::Api);
            assert!(error.message().expose().contains("has changed"), "{code}");
            assert_eq!(read_to_string(desk.path("a.txt")).unwrap(), "edited", "{code}");
        }
    }
    let desk = Desk::new(&[]);
    let code = "await api.files.read('a.txt').catch(() => api.files.write('a.txt', 'first'));";
    let (id, _) = paused(run(&desk.runner(), code).await);
    desk.edit("a.txt");
    assert!(
        failed(desk.approve(&id).await, ErrorKind::Api).message().expose().contains("appeared")
    );

    let (id, _) = paused(run(&desk.runner(), "await api.files.write('a.txt', 'blind');").await);
    desk.edit("a.txt");
    assert!(
        warnings(&desk.approve(&id).await.unwrap()).contains("was changed after the run began")
    );
}

#[tokio::test]
async fn a_runs_own_writes_and_a_new_time_alone_are_no_edits() {
    let desk = Desk::new(&[("a.txt", b"one")]);
    let code = "const text = await api.files.read('a.txt');
        await api.files.write('a.txt', text + '!');
        await api.files.move('a.txt', 'b.txt');
        await api.files.write('b.txt', text + '?');";
    let (id, _) = paused(run(&desk.runner(), code).await);
    write(desk.path("a.txt"), "one").unwrap();
    paused(desk.approve(&id).await);
    paused(desk.approve(&id).await);
    assert_eq!(warnings(&desk.approve(&id).await.unwrap()), "");
    assert_eq!(read_to_string(desk.path("b.txt")).unwrap(), "one?");
}

#[tokio::test]
async fn an_approved_plan_loses_only_what_its_dry_run_saw() {
    let plan = async |desk: &Desk, code: &str| {
        let id = run(&desk.runner().dry_run(), code).await.unwrap().id().unwrap().to_owned();
        desk.edit("a.txt");
        id
    };
    for change in ["write('a.txt', 'new')", "remove('a.txt')"] {
        let desk = Desk::new(&[("a.txt", b"one")]);
        let id =
            plan(&desk, &format!("await api.files.read('a.txt'); await api.files.{change};")).await;
        failed(desk.approve(&id).await, ErrorKind::Api);
        assert_eq!(read_to_string(desk.path("a.txt")).unwrap(), "edited");
    }
    // A write that has the edit in it is shown anew.
    let desk = Desk::new(&[("a.txt", b"one")]);
    let id =
        plan(&desk, "await api.files.write('a.txt', await api.files.read('a.txt') + '!');").await;
    paused(desk.approve(&id).await);
    value(desk.approve(&id).await);
    assert_eq!(read_to_string(desk.path("a.txt")).unwrap(), "edited!");
}

#[tokio::test]
async fn an_edited_file_keeps_its_encoding_and_its_mark() {
    let text = "交通費は月末までに精算してください。領収書が必要です。";
    let shift_jis = |text: &str| encoding_rs::SHIFT_JIS.encode(text).0.into_owned();
    let utf16 =
        |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let marked = |text: &str| format!("\u{feff}{text}").into_bytes();
    let forms: [&dyn Fn(&str) -> Vec<u8>; 3] = [&shift_jis, &utf16, &marked];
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
async fn an_edit_is_safe_however_the_script_came_to_know_the_file() {
    for code in [
        "const text = await files.read('a.txt'); await files.write('z', ''); await files.read('a.txt'); await files.write('a.txt', text);",
        "await files.list(); await files.write('z', ''); await files.list(); await files.remove('a.txt');",
        "await files.read('a.txt'); await files.write('a.txt', 'x').catch(() => files.write('a.txt', 'x'));",
        "if ((await files.list()).every((it) => it.path !== 'b.txt')) await files.write('b.txt', 'new');",
    ] {
        let desk = Desk::new(&[("a.txt", b"one")]);
        let (id, _) =
            paused(run(&desk.runner(), &format!("const files = api.files; {code}")).await);
        desk.edit("a.txt");
        desk.edit("b.txt");
        failed(
            desk.runner().allow_writes().approve(&desk.journal().run(&id).unwrap(), "Ada").await,
            ErrorKind::Api,
        );
        assert!(
            ["a.txt", "b.txt"].iter().all(|it| read(desk.path(it)).unwrap() == b"edited"),
            "{code}"
        );
    }

    let desk = Desk::new(&[("a.txt", b"one")]);
    let (id, _) = paused(
        run(
            &desk.runner(),
            "await api.files.copy('a.txt', 'b.txt'); await api.files.remove('a.txt');",
        )
        .await,
    );
    paused(desk.approve(&id).await);
    desk.edit("a.txt");
    failed(desk.approve(&id).await, ErrorKind::Api);

    let again = "const add = async () => api.files.write('b.txt', await api.files.read('b.txt') + '!'); await add().catch(add);";
    let (id, _) = paused(run(&desk.runner(), again).await);
    desk.edit("b.txt");
    paused(desk.approve(&id).await);
    value(desk.approve(&id).await);
    assert_eq!(read(desk.path("b.txt")).unwrap(), b"edited!");
}

#[tokio::test]
async fn a_plan_follows_a_file_through_a_move() {
    for (look, is_seen) in [("await api.files.list();", true), ("", false)] {
        let desk = Desk::new(&[("a.txt", b"one")]);
        let code = format!(
            "{look} await api.files.move('a.txt', 'b.txt'); await api.files.remove('b.txt');"
        );
        let plan = run(&desk.runner().dry_run(), &code).await.unwrap();
        write(desk.path("a.txt"), "edited").unwrap();
        let done = desk.approve(plan.id().unwrap()).await;
        assert_eq!(desk.path("b.txt").exists(), is_seen);
        assert_eq!(done.is_ok_and(|it| warnings(&it).contains("was changed")), !is_seen);
    }
}

#[tokio::test]
async fn what_a_runs_own_program_does_is_no_edit() {
    let desk = Desk::new(&[("a.txt", b"one"), ("b.txt", b"two")]);
    let kit = Files::new(desk.path("")).open().unwrap();
    let kit = kit.merge(Shell::new(["touch"]).folder(desk.path("")).open().unwrap()).unwrap();
    let runner = Runner::new(kit.live()).journal(desk.journal());
    let code = "await api.files.list();
        await api.shell.run({ program: 'touch', args: ['a.txt', 'made.txt'] });
        await api.files.remove('a.txt');
        await api.files.move('made.txt', 'kept.txt');";
    let plan = run(&runner.clone().dry_run(), code).await.unwrap();
    value(runner.approve(&desk.journal().run(plan.id().unwrap()).unwrap(), "Ada").await);
    assert_eq!(
        Vec::from_iter(desk.snapshot().into_keys()),
        [".keep", "b.txt", "kept.txt"].map(|it| desk.path(it))
    );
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
