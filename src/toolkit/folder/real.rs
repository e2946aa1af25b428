//! A folder on disk.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use cap_std::fs::{Dir, DirBuilder, Metadata, OpenOptions};
use jiff::Timestamp;

use super::{
    Content, Entry, FileFacts, Listed, Tree, WritableTree, failed, file_name, joined, outside,
    plain, plain_path,
};
use crate::toolkit::left_out::LeftOut;
use crate::toolkit::too_much;
use crate::{ApiError, Error, ErrorKind, Result};

const MAX_ENTRIES: usize = 200_000;

pub(in crate::toolkit) struct Folder {
    dir: Dir,
    pub path: PathBuf,
}

/// The root has no empty name on disk.
fn on_disk(path: &str) -> PathBuf {
    Path::new(".").join(path)
}

fn facts_of(file: &Metadata) -> FileFacts {
    #[cfg(unix)]
    let mode = Some(cap_std::fs::PermissionsExt::mode(&file.permissions()) & 0o777);
    #[cfg(not(unix))]
    let mode = None;
    let modified = file.modified().ok().and_then(|it| it.into_std().try_into().ok());
    FileFacts { bytes: file.len(), modified: modified.unwrap_or_default(), mode }
}

/// Such as setuid. With another owner they would give other rights.
#[cfg(unix)]
fn copy_special_bits(original: &std::fs::File, copy: &std::fs::File) -> io::Result<()> {
    use std::os::unix::fs::MetadataExt;
    let original = original.metadata()?;
    let own = copy.metadata()?;
    if original.mode() != own.mode() && (original.uid(), original.gid()) == (own.uid(), own.gid()) {
        copy.set_permissions(original.permissions())?;
    }
    Ok(())
}

impl Folder {
    pub fn at(given: &Path) -> Result<Self> {
        let opened = given.canonicalize().and_then(|path| {
            Ok(Self { dir: Dir::open_ambient_dir(&path, cap_std::ambient_authority())?, path })
        });
        opened.map_err(|error| {
            let message = format!("cannot open the folder {}: {error}", given.display());
            Error::new(ErrorKind::Source, message)
        })
    }

    fn linked_file(&self, path: &str) -> Option<Listed> {
        let target = self.resolve(path).ok()?;
        let facts = self.file(&target).ok()?;
        Some(Listed { path: path.into(), target: Some(target), facts })
    }
}

impl Tree for Folder {
    fn resolve(&self, given: &str) -> Result<String, ApiError> {
        let path = on_disk(&plain_path(given)?);
        let mut above = path.ancestors();
        let existing = above.find(|it| self.dir.symlink_metadata(it).is_ok());
        let existing = existing.unwrap_or(Path::new("."));
        let mut real = self.dir.canonicalize(existing).map_err(failed(given))?;
        real.extend(path.strip_prefix(existing)?);
        plain(&real).ok_or_else(|| outside(given))
    }

    fn is_link(&self, given: &str) -> bool {
        plain_path(given)
            .is_ok_and(|path| self.dir.symlink_metadata(path).is_ok_and(|it| it.is_symlink()))
    }

    fn entry(&self, path: &str) -> Result<Entry, ApiError> {
        use io::ErrorKind::{NotADirectory, NotFound};
        match self.dir.metadata(on_disk(path)) {
            Ok(found) if found.is_dir() => Ok(Entry::Folder),
            Ok(found) if found.is_file() => Ok(Entry::File(facts_of(&found))),
            // Opening a pipe would never end.
            Ok(_) => Err(ApiError::new("failed", format!("{path:?} is no ordinary file"))),
            Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Ok(Entry::Missing),
            Err(error) => Err(failed(path)(error)),
        }
    }

    fn open(&self, path: &str) -> Result<Box<dyn Read>, ApiError> {
        Ok(Box::new(self.dir.open(path).map_err(failed(path))?))
    }

    fn walk(&self, folder: &str, left_out: &mut LeftOut) -> Result<Vec<Listed>, ApiError> {
        self.dir.read_dir(on_disk(folder)).map_err(failed(folder))?;
        let mut files = Vec::new();
        let mut folders = vec![folder.to_owned()];
        let mut seen = 0;
        while let Some(folder) = folders.pop() {
            let entries = self.dir.read_dir(on_disk(&folder));
            let entries = entries.inspect_err(|error| left_out.add(&folder, error.to_string()));
            for entry in entries.into_iter().flatten().flatten() {
                seen += 1;
                if seen > MAX_ENTRIES {
                    return Err(too_much(
                        "there are more than 200,000 files; name a smaller folder",
                    ));
                }
                let name = entry.file_name();
                let path = joined(&folder, &name.to_string_lossy());
                match entry.metadata() {
                    _ if file_name(&path).starts_with('.') => {}
                    _ if name.to_str().is_none() => left_out.add(&path, "its name is not UTF-8"),
                    Ok(own) if own.is_dir() => folders.push(path),
                    Ok(own) if own.is_file() => {
                        files.push(Listed { path, target: None, facts: facts_of(&own) })
                    }
                    Ok(_) => match self.linked_file(&path) {
                        Some(file) => files.push(file),
                        None => left_out
                            .add(&path, "it is neither a file nor a link to a file in the folder"),
                    },
                    Err(error) => left_out.add(&path, error.to_string()),
                }
            }
        }
        Ok(files)
    }
}

impl WritableTree for Folder {
    fn now(&self) -> Timestamp {
        Timestamp::now()
    }

    #[cfg_attr(not(unix), expect(unused_variables))]
    fn put(
        &self,
        path: &str,
        content: Content,
        mode: Option<u32>,
        modified: Option<Timestamp>,
    ) -> Result<(), ApiError> {
        let draft = Path::new(path).with_file_name(format!(".standin-{:016x}", fastrand::u64(..)));
        let write = || {
            let options = OpenOptions::new().write(true).create_new(true).clone();
            let mut file = self.dir.open_with(&draft, &options)?.into_std();
            #[cfg(unix)]
            if let Some(mode) = mode {
                file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(mode & 0o777))?;
            }
            match content {
                Content::Bytes(bytes) => file.write_all(bytes)?,
                Content::CopyOf(other) => {
                    let mut original = self.dir.open(other)?.into_std();
                    io::copy(&mut original, &mut file)?;
                    #[cfg(unix)]
                    copy_special_bits(&original, &file)?;
                }
            }
            if let Some(modified) = modified {
                file.set_modified(modified.try_into().map_err(io::Error::other)?)?;
            }
            file.sync_all()?;
            self.dir.rename(&draft, &self.dir, path)
        };
        write().inspect_err(|_| _ = self.dir.remove_file(&draft)).map_err(failed(path))
    }

    fn rename(&self, from: &str, to: &str) -> Result<(), ApiError> {
        self.dir.rename(from, &self.dir, to).map_err(failed(from))
    }

    fn remove(&self, path: &str) -> Result<(), ApiError> {
        self.dir.remove_file(path).map_err(failed(path))
    }

    #[cfg_attr(not(unix), expect(unused_mut))]
    fn make_folder(&self, path: &str) -> Result<(), ApiError> {
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        if path.starts_with('.') {
            cap_std::fs::DirBuilderExt::mode(&mut builder, 0o700);
        }
        self.dir.create_dir_with(path, &builder).map_err(failed(path))
    }

    fn remove_empty_folder(&self, path: &str) {
        _ = self.dir.remove_dir(path);
    }

    fn sweep(&self, folder: &str, is_old: &dyn Fn(&str) -> bool) {
        // Behind a link there would be folders of the user's own.
        if !self.dir.symlink_metadata(folder).is_ok_and(|it| it.is_dir()) {
            return;
        }
        for entry in self.dir.read_dir(folder).into_iter().flatten().flatten() {
            if let Some(name) = entry.file_name().to_str().filter(|name| is_old(name)) {
                _ = self.dir.remove_dir_all(joined(folder, name));
            }
        }
    }
}
