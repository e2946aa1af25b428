//! A folder of private files with a journal beside it.
#![cfg(unix)]

use std::collections::BTreeMap;
use std::fs::{Permissions, read, write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use standin::toolkit::{Files, Shell};
use standin::{Journal, Run, Runner};

use super::folder;

pub const PDF: &[u8] = b"%PDF-1.4\n\xff\xfe\0";

pub struct Desk(tempfile::TempDir);

pub type Snapshot = BTreeMap<PathBuf, Option<(Vec<u8>, u32, SystemTime)>>;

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
    pub fn new(files: &[(&str, &[u8])]) -> Self {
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

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join("work").join(name)
    }

    pub fn snapshot(&self) -> Snapshot {
        snapshot(&self.0.path().join("work"))
    }

    pub fn journal(&self) -> Journal {
        Journal::sqlite(self.0.path().join("runs.db"))
    }

    /// As another process would have it.
    pub fn runner(&self) -> Runner {
        Runner::new(Files::new(self.path("")).open().unwrap().live()).journal(self.journal())
    }

    /// One that can also start a program in the folder.
    pub fn runner_with(&self, program: &str) -> Runner {
        let shell = Shell::new([program]).folder(self.path("")).open().unwrap();
        let kit = Files::new(self.path("")).open().unwrap().merge(shell).unwrap();
        Runner::new(kit.live()).journal(self.journal())
    }

    pub async fn approve(&self, id: &str) -> standin::Result<Run> {
        self.runner().approve(&self.journal().run(id).unwrap(), "Ada").await
    }

    pub async fn undo(&self, run: &Run) -> standin::Result<Run> {
        self.runner().allow_writes().undo(run.id().unwrap(), "Ada").await
    }

    /// With a time that is surely after the run's start.
    pub fn edit(&self, name: &str) {
        write(self.path(name), "edited").unwrap();
        let later = SystemTime::now() + Duration::from_secs(5);
        std::fs::File::open(self.path(name)).unwrap().set_modified(later).unwrap();
    }
}
