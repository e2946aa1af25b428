//! Sorts a folder of made-up mixed files into subfolders: first as a dry run, then for real, and
//! then back again with an undo. It needs no model: `cargo run --example tidy`.

use std::collections::BTreeMap;
use std::path::Path;

use standin::toolkit::Files;
use standin::{Journal, Runner, Script};

const FILES: [(&str, &[u8]); 7] = [
    ("Lease.PDF", b"%PDF-1.7\n\xe2\xe3\xcf\xd3\0"),
    ("beach.jpg", b"\xff\xd8\xff\xe0\0\x10JFIF"),
    ("budget.csv", b"\xef\xbb\xbfitem;cost\r\nrent;950\r\n"),
    ("menu.txt", b"cr\xe8me br\xfbl\xe9e\n"),
    ("setup", b"#!/bin/sh\n"),
    ("pictures/beach.jpg", b"\xff\xd8\xff\xe1\0\x10Exif"),
    ("scan.png", b"\x89PNG\r\n\x1a\n\0"),
];

type Failure = Box<dyn std::error::Error>;
/// Each file's bytes, by its path. A folder has none.
type Contents = BTreeMap<String, Option<Vec<u8>>>;

fn contents(root: &Path) -> Result<Contents, Failure> {
    let mut found = Contents::new();
    let mut folders = vec![root.to_owned()];
    while let Some(folder) = folders.pop() {
        for entry in folder.read_dir()? {
            let path = entry?.path();
            let name = path.strip_prefix(root)?.to_string_lossy().replace('\\', "/");
            found.insert(name, path.is_file().then(|| std::fs::read(&path)).transpose()?);
            folders.extend(path.is_dir().then_some(path));
        }
    }
    Ok(found)
}

fn show(title: &str, root: &Path) -> Result<Contents, Failure> {
    let now = contents(root)?;
    println!("{title}:");
    now.iter().filter(|(_, bytes)| bytes.is_some()).for_each(|(path, _)| println!("  {path}"));
    Ok(now)
}

/// Gives the folder as it is at first, after the dry run, after the approval and after the undo.
async fn tidy() -> Result<[Contents; 4], Failure> {
    let scratch = tempfile::tempdir()?;
    let root = &scratch.path().join("downloads");
    std::fs::create_dir_all(root.join("pictures"))?;
    FILES.iter().try_for_each(|(name, bytes)| std::fs::write(root.join(name), bytes))?;
    let at_first = show("At first", root)?;

    let kit = Files::new(root).open()?;
    let script = Script::new(include_str!("tidy.ts"));
    kit.mock().test(&script).await?;

    let journal = Journal::sqlite(scratch.path().join("runs.db"));
    let runner = Runner::new(kit.live()).journal(journal.clone());
    let plan = runner.clone().dry_run().run(&script).await?;
    println!("The dry run plans:");
    for call in plan.planned().into_iter().flat_map(|calls| calls.expose()) {
        println!("  {}", call.text());
    }
    let after_plan = contents(root)?;

    let id = plan.id().ok_or("there is nothing to move")?;
    runner.approve(&journal.run(id)?, "the example").await?;
    let sorted = show("Once it is approved", root)?;

    runner.allow_writes().undo(id, "the example").await?;
    Ok([at_first, after_plan, sorted, show("After the undo", root)?])
}

#[tokio::main]
async fn main() -> Result<(), Failure> {
    tidy().await.map(drop)
}

#[tokio::test]
async fn toolkits_sort_a_folder_after_a_dry_run_and_put_it_back() {
    let [at_first, after_plan, sorted, undone] = tidy().await.unwrap();
    assert_eq!(after_plan, at_first);
    assert_eq!(undone, at_first);
    let places = [
        "documents/Lease.PDF",
        "pictures/2 beach.jpg",
        "tables/budget.csv",
        "documents/menu.txt",
        "other/setup",
        "pictures/beach.jpg",
        "pictures/scan.png",
    ];
    for (place, (_, bytes)) in places.iter().zip(FILES) {
        assert_eq!(sorted[*place].as_deref(), Some(bytes), "{place}");
    }
    assert_eq!(sorted.values().flatten().count(), FILES.len());
}
