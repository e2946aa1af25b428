//! A folder that no path or link leads out of. Hidden files, such as `.env` and `.git`, count as outside it.
//!
//! The real one is a [`Folder`]. A mock and a dry run have others, and so the toolkit's rules are written once.

mod real;
mod text;

use std::io::{self, Read};
use std::path::{Component, Path};

use jiff::Timestamp;

pub(super) use real::Folder;
pub(super) use text::{StoredText, encoded};

use super::left_out::LeftOut;
use super::too_much;
use crate::ApiError;

/// Bytes of a file that is read or written as text.
pub(super) const MAX_TEXT: u64 = 16 << 20;
const MAX_PATH: usize = 4096;

#[derive(Clone, Copy)]
pub(super) struct FileFacts {
    pub bytes: u64,
    pub modified: Timestamp,
    /// Its Unix permissions.
    pub mode: Option<u32>,
}

/// What is at a path.
#[derive(Clone, Copy)]
pub(super) enum Entry {
    Missing,
    Folder,
    File(FileFacts),
}

pub(super) struct Listed {
    pub path: String,
    /// Where it leads, if it is a link.
    pub target: Option<String>,
    pub facts: FileFacts,
}

/// What a script takes a path for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Assumed {
    File,
    Folder,
}

/// Files and folders. A path has `/` between its parts and no link in it, and the root's is empty.
pub(super) trait Tree {
    /// The path that a script's text leads to. Its end need not exist.
    fn resolve(&self, given: &str) -> Result<String, ApiError> {
        plain_path(given)
    }

    fn is_link(&self, _given: &str) -> bool {
        false
    }

    /// Tells it that the script expects something at a path. A mock then makes that up.
    fn assume(&self, _path: &str, _kind: Assumed) {}

    fn entry(&self, path: &str) -> Result<Entry, ApiError>;

    fn open(&self, path: &str) -> Result<Box<dyn Read>, ApiError>;

    /// Every file below a folder, in any order. Links to folders are not followed.
    fn walk(&self, folder: &str, left_out: &mut LeftOut) -> Result<Vec<Listed>, ApiError>;

    /// Fails unless there is a file.
    fn file(&self, path: &str) -> Result<FileFacts, ApiError> {
        match self.entry(path)? {
            Entry::File(facts) => Ok(facts),
            Entry::Folder => Err(is_a_folder(path)),
            Entry::Missing => Err(not_found(path)),
        }
    }

    /// `most` is a whole number of megabytes.
    fn read(&self, path: &str, most: u64) -> Result<Vec<u8>, ApiError> {
        let too_large = || too_much(format!("{path:?} is larger than {} MB", most >> 20));
        if self.file(path)?.bytes > most {
            return Err(too_large());
        }
        let mut bytes = Vec::new();
        self.open(path)?.take(most + 1).read_to_end(&mut bytes).map_err(failed(path))?;
        if bytes.len() as u64 > most { Err(too_large()) } else { Ok(bytes) }
    }
}

pub(super) enum Content<'c> {
    Bytes(&'c [u8]),
    CopyOf(&'c str),
}

/// Each change is made whole or not at all, and none looks at what it replaces.
pub(super) trait WritableTree: Tree {
    fn now(&self) -> Timestamp;

    fn put(
        &self,
        path: &str,
        content: Content,
        mode: Option<u32>,
        modified: Option<Timestamp>,
    ) -> Result<(), ApiError>;

    fn rename(&self, from: &str, to: &str) -> Result<(), ApiError>;

    fn remove(&self, path: &str) -> Result<(), ApiError>;

    /// A hidden one is for its owner alone.
    fn make_folder(&self, path: &str) -> Result<(), ApiError>;

    /// Leaves one that is not empty.
    fn remove_empty_folder(&self, path: &str);

    /// Removes the folders in a folder whose names `is_old` accepts, with all that they hold.
    fn sweep(&self, _folder: &str, _is_old: &dyn Fn(&str) -> bool) {}
}

fn outside(path: &str) -> ApiError {
    let message = format!(
        "{path:?} is outside the folder, hidden or not permitted; give a relative path in which no name begins with a dot"
    );
    ApiError::new("forbidden", message)
}

pub(super) fn not_found(path: &str) -> ApiError {
    ApiError::new("not_found", format!("there is no {path:?}"))
}

pub(super) fn is_a_folder(path: &str) -> ApiError {
    ApiError::new("failed", format!("{path:?} is a folder; name a file"))
}

pub(super) fn failed(path: &str) -> impl Fn(io::Error) -> ApiError {
    move |error| match error.kind() {
        io::ErrorKind::NotFound => not_found(path),
        io::ErrorKind::PermissionDenied => outside(path),
        _ => ApiError::new("failed", format!("cannot use {path:?}: {error}")),
    }
}

/// None unless it is relative, and has no `..` and nothing hidden.
fn plain(path: &Path) -> Option<String> {
    let name = |part| match part {
        Component::Normal(name) => name.to_str().filter(|name| !name.starts_with('.')),
        _ => None,
    };
    let parts = path.components().filter(|part| *part != Component::CurDir);
    Some(parts.map(name).collect::<Option<Vec<&str>>>()?.join("/"))
}

pub(super) fn plain_path(given: &str) -> Result<String, ApiError> {
    plain(Path::new(given)).filter(|_| given.len() <= MAX_PATH).ok_or_else(|| outside(given))
}

pub(super) fn joined(folder: &str, rest: &str) -> String {
    if folder.is_empty() { rest.into() } else { format!("{folder}/{rest}") }
}

/// The part of a path that is below a folder, if it lies there.
pub(super) fn below<'p>(folder: &str, path: &'p str) -> Option<&'p str> {
    if folder.is_empty() { Some(path) } else { path.strip_prefix(folder)?.strip_prefix('/') }
}

/// The folders above a path, outermost first, without the root.
pub(super) fn folders_above(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end])
}

pub(super) fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// In lower case, and empty if there is none.
pub(super) fn extension(path: &str) -> String {
    file_name(path).rsplit_once('.').map(|(_, end)| end.to_lowercase()).unwrap_or_default()
}
