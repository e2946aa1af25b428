//! The files toolkit loses no edit that someone else has made, and takes none of the run's own for one.
#![cfg(unix)]

use std::fs::{read, read_to_string, write};

use standin::ErrorKind;

use super::desk::Desk;
use super::warnings;
use crate::writes::{failed, paused, run, value};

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
async fn an_edit_is_safe_however_the_script_came_to_know_the_file() {
    for code in [
        "const text = await files.read('a.txt'); await files.write('z', ''); await files.read('a.txt'); await files.write('a.txt', text);",
        "await files.list(); await files.write('z', ''); await files.list(); await files.remove('a.txt');",
        "await files.list(); await files.write('z', ''); await files.read('a.txt'); await files.remove('a.txt');",
        "await files.list(); await files.write('z', ''); await files.search('edited'); await files.write('b.txt', '');",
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
    let runner = desk.runner_with("touch");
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
async fn a_program_hides_no_edit_of_anyone_elses_and_raises_no_alarm_of_its_own() {
    let after_an_edit = async |code: &str, is_dry: bool, edits: bool| {
        let desk = Desk::new(&[("a.txt", b"one")]);
        let runner = desk.runner_with("sh");
        let code = format!(
            "const files = api.files, sh = (line) => api.shell.run({{ program: 'sh', args: ['-c', line] }}); {code}"
        );
        let id = match is_dry {
            true => run(&runner.clone().dry_run(), &code).await.unwrap().id().unwrap().to_owned(),
            false => paused(run(&runner, &code).await).0,
        };
        if edits {
            desk.edit("a.txt");
        }
        let done = runner.allow_writes().approve(&desk.journal().run(&id).unwrap(), "Ada").await;
        done.map(|it| warnings(&it)).map_err(|it| it.kind())
    };
    for code in [
        "await files.write('t', 'x'); await sh('echo y > t'); await files.remove('t');",
        "await files.copy('a.txt', 'b'); await sh('echo y > a.txt'); await files.move('a.txt', 'c');",
        "await sh('cp a.txt t'); await files.list(); await files.move('t', 'u');",
        "await sh('cp a.txt t'); await files.remove('t');",
    ] {
        for is_dry in [false, true] {
            assert_eq!(after_an_edit(code, is_dry, false).await.as_deref(), Ok(""), "{code}");
        }
    }
    let stale = "const text = await files.read('a.txt'); await sh('true'); await files.search('edited'); await files.write('a.txt', text);";
    assert_eq!(after_an_edit(stale, false, true).await, Err(ErrorKind::Api));
    let planned = "await sh('true'); await files.list(); await files.remove('a.txt');";
    assert!(after_an_edit(planned, true, true).await.unwrap().contains("was changed"));
}

#[tokio::test]
async fn a_script_that_goes_through_a_list_works_on_a_file_as_it_then_finds_it() {
    let desk = Desk::new(&[("a.txt", b"a"), ("b.txt", b"b")]);
    let code = "for (const { path } of await api.files.list()) await api.files.write(path, await api.files.read(path) + '!');";
    let (id, _) = paused(run(&desk.runner(), code).await);
    desk.edit("b.txt");
    paused(desk.approve(&id).await);
    value(desk.approve(&id).await);
    assert_eq!(read(desk.path("b.txt")).unwrap(), b"edited!");
}
