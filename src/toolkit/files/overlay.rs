//! A tree with changes that are only in memory: the real folder in a dry run, or a made-up one on the mock.

use std::collections::BTreeMap;
use std::io::{Cursor, Read};
use std::sync::{Arc, Mutex};

use jiff::Timestamp;
use standin_core::lock;

use crate::ApiError;
use crate::toolkit::folder::{
    Assumed, Content, Entry, FileFacts, Listed, Tree, WritableTree, below, not_found,
};
use crate::toolkit::left_out::LeftOut;
use crate::toolkit::too_much;

/// Bytes that one dry run or one test may write.
const MAX_WRITTEN: u64 = 256 << 20;
const USUAL_MODE: u32 = 0o644;

#[derive(Clone)]
enum Stored {
    Bytes(Arc<[u8]>),
    /// As the base has the file at this path.
    InBase(String),
}

#[derive(Clone)]
enum Changed {
    File(Stored, FileFacts),
    Folder,
    Removed,
}

#[derive(Default)]
pub(super) struct Changes {
    by_path: Mutex<BTreeMap<String, Changed>>,
    written: Mutex<u64>,
}

pub(super) struct Overlay<'o> {
    pub base: &'o dyn Tree,
    pub changes: &'o Changes,
    pub now: Timestamp,
}

impl Overlay<'_> {
    fn changed(&self, path: &str) -> Option<Changed> {
        lock(&self.changes.by_path).get(path).cloned()
    }

    fn set(&self, path: &str, changed: Changed) {
        lock(&self.changes.by_path).insert(path.into(), changed);
    }

    fn stored(&self, path: &str) -> Result<(Stored, FileFacts), ApiError> {
        match self.changed(path) {
            Some(Changed::File(stored, facts)) => Ok((stored, facts)),
            Some(_) => Err(not_found(path)),
            None => Ok((Stored::InBase(path.into()), self.base.file(path)?)),
        }
    }
}

impl Tree for Overlay<'_> {
    fn resolve(&self, given: &str) -> Result<String, ApiError> {
        self.base.resolve(given)
    }

    fn is_link(&self, given: &str) -> bool {
        self.base.is_link(given)
    }

    fn assume(&self, path: &str, kind: Assumed) {
        if self.changed(path).is_none() {
            self.base.assume(path, kind);
        }
    }

    fn entry(&self, path: &str) -> Result<Entry, ApiError> {
        Ok(match self.changed(path) {
            Some(Changed::File(_, facts)) => Entry::File(facts),
            Some(Changed::Folder) => Entry::Folder,
            Some(Changed::Removed) => Entry::Missing,
            None => self.base.entry(path)?,
        })
    }

    fn open(&self, path: &str) -> Result<Box<dyn Read>, ApiError> {
        match self.stored(path)?.0 {
            Stored::Bytes(bytes) => Ok(Box::new(Cursor::new(bytes))),
            Stored::InBase(path) => self.base.open(&path),
        }
    }

    fn walk(&self, folder: &str, left_out: &mut LeftOut) -> Result<Vec<Listed>, ApiError> {
        let mut files = match self.base.entry(folder)? {
            Entry::Folder => self.base.walk(folder, left_out)?,
            _ => Vec::new(),
        };
        let changes = lock(&self.changes.by_path);
        files.retain_mut(|file| {
            match file.target.as_ref().and_then(|target| changes.get(target)) {
                Some(Changed::File(_, facts)) => {
                    file.facts = *facts;
                    true
                }
                Some(_) => false,
                None => !changes.contains_key(&file.path),
            }
        });
        for (path, changed) in changes.iter().filter(|(path, _)| below(folder, path).is_some()) {
            if let Changed::File(_, facts) = changed
                && !path.starts_with('.')
            {
                files.push(Listed { path: path.clone(), target: None, facts: *facts });
            }
        }
        Ok(files)
    }
}

impl WritableTree for Overlay<'_> {
    fn now(&self) -> Timestamp {
        self.now
    }

    fn put(
        &self,
        path: &str,
        content: Content,
        mode: Option<u32>,
        modified: Option<Timestamp>,
    ) -> Result<(), ApiError> {
        let (stored, bytes) = match content {
            Content::CopyOf(other) => self.stored(other).map(|(stored, it)| (stored, it.bytes))?,
            Content::Bytes(bytes) => {
                let mut written = lock(&self.changes.written);
                *written += bytes.len() as u64;
                if *written > MAX_WRITTEN {
                    return Err(too_much("a dry run or a test may write 256 MB"));
                }
                (Stored::Bytes(bytes.into()), bytes.len() as u64)
            }
        };
        let modified = modified.unwrap_or(self.now);
        let facts = FileFacts { bytes, modified, mode: mode.or(Some(USUAL_MODE)) };
        self.set(path, Changed::File(stored, facts));
        Ok(())
    }

    fn rename(&self, from: &str, to: &str) -> Result<(), ApiError> {
        let (stored, facts) = self.stored(from)?;
        self.set(to, Changed::File(stored, facts));
        self.remove(from)
    }

    fn remove(&self, path: &str) -> Result<(), ApiError> {
        self.set(path, Changed::Removed);
        Ok(())
    }

    fn make_folder(&self, path: &str) -> Result<(), ApiError> {
        self.set(path, Changed::Folder);
        Ok(())
    }

    fn remove_empty_folder(&self, path: &str) {
        if self.walk(path, &mut LeftOut::default()).is_ok_and(|files| files.is_empty()) {
            self.set(path, Changed::Removed);
        }
    }
}
