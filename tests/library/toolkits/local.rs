//! Files, programs, notes and documents.

use std::fs::{read, read_to_string, write};
use std::time::Duration;

use serde_json::json;
use standin::toolkit::{Docs, Files, Notes, Shell};
use standin::{ErrorKind, Journal, Runner};

use super::{answer, ask, folder, thrown};
use crate::fixture::SECRET;
use crate::writes::{failed, paused, run, value};

#[tokio::test]
async fn files_are_read_written_after_approval_and_put_back() {
    let root = folder(&[
        ("in/a.txt", &format!("one\r\nTwo {SECRET}")),
        ("in/b/c.txt", "\u{feff}two\r\n"),
        ("old.txt", "old"),
    ]);
    let (kit, journal) =
        (Files::new(root.path()).open().unwrap(), Journal::sqlite(root.path().join(".runs")));
    assert_eq!(
        answer(&kit, "return (await api.files.list('in')).map((it) => it.path);").await,
        json!(["in/a.txt", "in/b/c.txt"])
    );
    assert_eq!(
        answer(
            &kit,
            "return (await api.files.search('TWO')).map((it) => `${it.path}:${it.line}`);"
        )
        .await,
        json!(["in/a.txt:2", "in/b/c.txt:1"])
    );

    let runner = Runner::new(kit.live()).journal(journal.clone());
    let code = "const text = await api.files.read('in/a.txt');
        await Promise.all([api.files.write('out/new.txt', text), api.files.write('in/b/c.txt', 'x'), api.files.remove('old.txt')]);";
    let (id, _) = paused(ask(&kit, runner.clone(), code).await);
    assert!(!root.path().join("out").exists());
    runner.approve(&journal.run(&id).unwrap(), "Ada").await.unwrap();
    assert!(
        read_to_string(root.path().join("out/new.txt")).unwrap().contains(SECRET)
            && !root.path().join("old.txt").exists()
    );

    let runner = runner.allow_writes();
    value(runner.undo(&id, "Ada").await);
    assert_eq!(read_to_string(root.path().join("in/b/c.txt")).unwrap(), "\u{feff}two\r\n");
    assert!(root.path().join("old.txt").exists() && !root.path().join("out/new.txt").exists());

    let done = run(&runner, "await api.files.write('old.txt', 'new');").await.unwrap();
    write(root.path().join("old.txt"), "edited since").unwrap();
    failed(runner.undo(done.id().unwrap(), "Ada").await, ErrorKind::Api);
    assert_eq!(read_to_string(root.path().join("old.txt")).unwrap(), "edited since");
}

#[cfg(unix)]
#[tokio::test]
async fn no_path_or_link_leads_out_of_the_folder() {
    let top = folder(&[("secret.txt", SECRET), ("root/.env", SECRET), ("root/a.txt", "a")]);
    let (root, secret) = (top.path().join("root"), top.path().join("secret.txt"));
    for (target, link) in [
        ("../secret.txt", "out"),
        ("..", "up"),
        (".env", "hidden"),
        (secret.to_str().unwrap(), "whole"),
        ("../new.txt", "dangling"),
        ("a.txt", "inside"),
        (".", "loop"),
    ] {
        std::os::unix::fs::symlink(target, root.join(link)).unwrap();
    }
    write(root.join("image.png"), [0x89, 0, 0xff]).unwrap();
    let kit = Files::new(&root).open().unwrap();
    for path in [
        "../secret.txt",
        "a/../../secret.txt",
        secret.to_str().unwrap(),
        "out",
        "up/secret.txt",
        "up/new.txt",
        "whole",
        "dangling",
        ".env",
        "hidden",
        "loop/.env",
        ".git/hooks/x",
    ] {
        for call in [
            format!("read({path:?})"),
            format!("write({path:?}, 'x')"),
            format!("remove({path:?})"),
            format!("list({path:?})"),
        ] {
            assert_eq!(thrown(&kit, &format!("files.{call}")).await, "forbidden", "{call}");
        }
    }
    assert_eq!(
        answer(&kit, "return (await api.files.list()).map((it) => it.path);").await,
        json!(["a.txt", "image.png", "inside"])
    );
    assert_eq!(answer(&kit, "return api.files.search('zanzibar');").await, json!([]));
    for (call, code) in [
        ("read('none')", "not_found"),
        ("read('image.png')", "not_text"),
        ("write('image.png', '')", "not_text"),
        ("write('', '')", "failed"),
        ("remove('inside')", "failed"),
        ("restore({ path: 'b', before: '', stamp: '' })", "forbidden"),
        ("write('big', 'x'.repeat(17e6))", "too_large"),
    ] {
        assert_eq!(thrown(&kit, &format!("files.{call}")).await, code, "{call}");
    }
    assert!(read(&secret).unwrap() == SECRET.as_bytes() && !top.path().join("new.txt").exists());
}

#[cfg(unix)]
#[tokio::test]
async fn a_listed_program_gets_its_arguments_as_they_are_and_nothing_else() {
    let root = folder(&[]);
    let shell =
        Shell::new(["tee", "env", "sh"]).folder(root.path()).env("GIVEN", "1").max_reply(10_000);
    let (kit, tee) = (
        shell.clone().open().unwrap(),
        "return api.shell.run({ program: 'tee', args: ['a; $(b) *'], input: 'hi' });",
    );
    failed(ask(&kit, Runner::new(kit.live()), tee).await, ErrorKind::Denied);
    assert_eq!(
        answer(&kit, tee).await,
        json!({ "code": 0, "stdout": "hi", "stderr": "", "truncated": false })
    );
    assert_eq!(read(root.path().join("a; $(b) *")).unwrap(), b"hi");

    let names = "return (await api.shell.run({ program: 'env' })).stdout.match(/^\\w+/gm)?.sort();";
    assert_eq!(answer(&kit, names).await, json!(["GIVEN", "PATH"]));
    assert_eq!(
        answer(&shell.clone().wrapper(["env", "WRAPPED=1"]).open().unwrap(), names).await,
        json!(["GIVEN", "PATH", "WRAPPED"])
    );
    let loud = "const it = await api.shell.run({ program: 'sh', args: ['-c', 'sleep 600 & yes | head -c 3000000; exit 3'] }); return [it.code, it.stdout.length, it.truncated];";
    assert_eq!(answer(&kit, loud).await, json!([3, 10_000, true]));
    failed(
        run(
            &Runner::new(kit.live()).allow_writes(),
            "await api.shell.run(JSON.parse('{\"program\":\"./tee\"}'));",
        )
        .await,
        ErrorKind::Argument,
    );

    let hasty = Runner::new(shell.timeout(Duration::from_millis(200)).open().unwrap().live())
        .allow_writes();
    failed(run(&hasty, "await api.shell.run({ program: 'sh', args: ['-c', '(sleep 1.5; touch late) & wait'] });").await, ErrorKind::UnknownOutcome);
    tokio::time::sleep(Duration::from_secs(2)).await;
    assert!(!root.path().join("late").exists());
}

#[tokio::test]
async fn notes_last_across_scripts_and_in_a_checkpoint() {
    let root = folder(&[
        ("notes.json", include_str!("../../formats/notes-1.json")),
        ("other.json", "{}"),
        ("later.json", r#"{"standin_notes":2}"#),
    ]);
    let open = |name| Notes::new().checkpoint(root.path().join(name)).open();
    let kit = open("notes.json").unwrap();
    value(
        ask(
            &kit,
            Runner::new(kit.live()),
            "api.notes.set('next', (api.notes.get('last')?.id ?? 0) + 1);",
        )
        .await,
    );
    let again = open("notes.json").unwrap();
    assert_eq!(
        answer(&again, "return api.notes.keys().map((key) => api.notes.get(key));").await,
        json!([{ "id": 7, "tags": ["é"] }, 8])
    );
    assert!(read_to_string(root.path().join("notes.json")).unwrap().contains(r#"{"last":8}"#));
    assert_eq!(thrown(&again, "notes.set('big', 'x'.repeat(5e6))").await, "too_large");
    assert!(
        open("other.json").is_err()
            && open("later.json").unwrap_err().to_string().contains("upgrade")
    );

    let kit = Notes::new().open().unwrap();
    let runner = Runner::new(kit.live()).journal(Journal::sqlite(root.path().join("runs.db")));
    let done = run(&runner, "api.notes.set('a', 1); api.notes.set('a', 2);").await.unwrap();
    assert_eq!(answer(&kit, "return api.notes.get('a');").await, 2);
    runner.undo(done.id().unwrap(), "Ada").await.unwrap();
    assert_eq!(answer(&kit, "return api.notes.keys();").await, json!([]));
}

#[tokio::test]
async fn documents_are_found_by_section_and_only_changed_files_are_read_again() {
    let root = folder(&[
        (
            "d/terms.md",
            &format!(
                "# Returns\nHello.\n\n```sh\n# no heading\n```\n## Deadlines\nRefunds take a week. {SECRET}\n"
            ),
        ),
        ("d/web/faq.html", "<script>refunds</script><h1>Shipping</h1><p>Parcels &amp; crates"),
        ("d/plain.txt", "Crème brûlée\n返品は一週間です"),
    ]);
    let open =
        || Docs::new(root.path().join("d")).index(root.path().join("index.db")).open().unwrap();
    let find = async |query: &str| {
        answer(&open(), &format!("return (await api.docs.search({query:?})).map((it) => `${{it.file}}: ${{it.section}}`);")).await
    };
    assert_eq!(find("refund").await, json!(["terms.md: Returns > Deadlines"]));
    assert_eq!(find("\"parcel AND (NEAR* -:").await, json!(["web/faq.html: Shipping"]));
    assert_eq!(
        [find("creme").await, find("返品").await, find("").await],
        [json!(["plain.txt: "]), json!(["plain.txt: "]), json!([])]
    );

    // A change that keeps the size and the time goes unseen, which shows that the file was not read.
    let (faq, terms) = (root.path().join("d/web/faq.html"), root.path().join("d/terms.md"));
    let time = faq.metadata().unwrap().modified().unwrap();
    write(&faq, read_to_string(&faq).unwrap().replace("Parcels", "Letters")).unwrap();
    std::fs::File::options().write(true).open(&faq).unwrap().set_modified(time).unwrap();
    write(terms, "Vouchers\n===\nNone.").unwrap();
    std::fs::remove_file(root.path().join("d/plain.txt")).unwrap();
    assert_eq!(
        [find("refund creme letters").await, find("voucher").await],
        [json!([]), json!(["terms.md: Vouchers"])]
    );
}

#[cfg(unix)]
#[tokio::test]
async fn a_run_keeps_its_notes_across_a_pause_and_an_undo_keeps_a_files_mode() {
    use std::os::unix::fs::PermissionsExt;

    let root = folder(&[("key", "k")]);
    std::fs::set_permissions(root.path().join("key"), PermissionsExt::from_mode(0o600)).unwrap();
    let journal = Journal::sqlite(root.path().join(".runs"));
    let process = || {
        Runner::new(
            Files::new(root.path())
                .open()
                .unwrap()
                .merge(Notes::new().open().unwrap())
                .unwrap()
                .live(),
        )
        .journal(journal.clone())
    };
    let (id, _) = paused(
        run(
            &process(),
            "api.notes.set('n', 41); await api.files.remove('key'); return api.notes.get('n');",
        )
        .await,
    );
    assert_eq!(value(process().approve(&journal.run(&id).unwrap(), "Ada").await), 41);
    value(process().allow_writes().undo(&id, "Ada").await);
    assert_eq!(root.path().join("key").metadata().unwrap().permissions().mode() & 0o777, 0o600);
}
