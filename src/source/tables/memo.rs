//! What a pass over a large file has found out, kept on disk for the next process. It never holds a value.
//!
//! A memo is only a short cut: one that is missing, damaged or out of date is worked out again.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::input::{Input, Version};

/// A smaller file is read in about the time that it takes to store its memo.
const SMALLEST_FILE: u64 = 1 << 20;
/// Older ones are removed, since their files may be long gone.
const LIFETIME: Duration = Duration::from_secs(30 * 24 * 3600);
const ENDING: &str = "shape";

/// Another build may read files by other rules, whatever its version number.
static PROGRAM: LazyLock<Option<Version>> =
    LazyLock::new(|| Some(Version::of(&std::env::current_exe().ok()?)));

pub(super) struct Memo {
    place: PathBuf,
    subject: PathBuf,
    version: Version,
    /// Whether any later change of the file would show in its time.
    is_settled: bool,
}

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    /// Of the file's version and the program's.
    mark: u64,
    found: T,
}

fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl Memo {
    /// `topic` is all that the finding depends on, besides the file. None if nothing is kept of this file.
    pub fn of(input: &Input, topic: impl Hash) -> Option<Self> {
        let folder = input.memos.as_deref()?;
        let subject = input.path.canonicalize().ok()?;
        let version = Version::of(&subject);
        input.expect_unchanged().ok().filter(|()| version.size() >= SMALLEST_FILE)?;
        let place = folder.join(format!("{:016x}.{ENDING}", hash_of((&subject, topic))));
        Some(Self { place, subject, version, is_settled: version.is_settled() })
    }

    fn mark(&self) -> Option<u64> {
        Some(hash_of((self.version, (*PROGRAM)?, env!("CARGO_PKG_VERSION"))))
    }

    pub fn load<T: DeserializeOwned>(&self) -> Option<T> {
        let stored: Stored<T> = serde_json::from_slice(&std::fs::read(&self.place).ok()?).ok()?;
        (stored.mark == self.mark()?).then_some(stored.found)
    }

    pub fn store(&self, found: &impl Serialize) {
        let is_current = self.is_settled && Version::of(&self.subject) == self.version;
        let stored = self.mark().filter(|_| is_current).map(|mark| Stored { mark, found });
        if let Some(Ok(json)) = stored.as_ref().map(serde_json::to_vec) {
            _ = crate::text::write_private_bytes(&self.place, &json);
            self.place.parent().into_iter().for_each(remove_old);
        }
    }

    /// What `work` has found before, or finds now.
    pub fn or_find<T: Serialize + DeserializeOwned, E>(
        memo: Option<Self>,
        work: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        let Some(memo) = memo else { return work() };
        memo.load().map_or_else(|| work().inspect(|found| memo.store(found)), Ok)
    }
}

/// Once for each process.
fn remove_old(folder: &Path) {
    static REMOVED: std::sync::Once = std::sync::Once::new();
    REMOVED.call_once(|| {
        for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
            let age = entry.metadata().ok().and_then(|it| it.modified().ok()?.elapsed().ok());
            if entry.path().extension().is_some_and(|it| it == ENDING) && age > Some(LIFETIME) {
                _ = std::fs::remove_file(entry.path());
            }
        }
    });
}
