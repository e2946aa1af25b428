//! A folder that no path or link leads out of. Hidden files, such as `.env` and `.git`, count as outside it.

use std::io::{self, Read, Write};
use std::path::{Component, Path, PathBuf};

use cap_std::fs::{Dir, Metadata, OpenOptions};

use super::too_much;
use crate::{ApiError, Error, ErrorKind, Result};

pub(super) const MAX_FILE: usize = 16 << 20;
const MAX_ENTRIES: usize = 200_000;

pub(super) struct Folder {
    dir: Dir,
    pub path: PathBuf,
}

fn outside(path: &str) -> ApiError {
    ApiError::new(
        "forbidden",
        format!(
            "{path:?} is outside the folder, hidden or not permitted; give a relative path with no `..`"
        ),
    )
}

fn failed(path: &str) -> impl Fn(io::Error) -> ApiError {
    move |error| match error.kind() {
        io::ErrorKind::NotFound => ApiError::new("not_found", format!("there is no {path:?}")),
        io::ErrorKind::PermissionDenied => outside(path),
        _ => ApiError::new("failed", format!("cannot use {path:?}: {error}")),
    }
}

fn is_plain(path: &Path) -> bool {
    path.components().all(|part| match part {
        Component::Normal(name) => !name.as_encoded_bytes().starts_with(b"."),
        other => other == Component::CurDir,
    })
}

impl Folder {
    pub fn open(given: &Path) -> Result<Self> {
        let opened = given.canonicalize().and_then(|path| {
            Ok(Self { dir: Dir::open_ambient_dir(&path, cap_std::ambient_authority())?, path })
        });
        opened.map_err(|error| {
            Error::new(
                ErrorKind::Source,
                format!("cannot open the folder {}: {error}", given.display()),
            )
        })
    }

    /// Where a path leads, through links. Its end need not exist.
    fn resolve(&self, given: &str) -> Result<PathBuf, ApiError> {
        let path = Path::new(".").join(given);
        if !is_plain(&path) || given.len() > 4096 {
            return Err(outside(given));
        }
        let existing = path
            .ancestors()
            .find(|it| self.dir.symlink_metadata(it).is_ok())
            .unwrap_or(Path::new("."));
        let mut real = self.dir.canonicalize(existing).map_err(failed(given))?;
        real.extend(path.strip_prefix(existing)?);
        if is_plain(&real) { Ok(real) } else { Err(outside(given)) }
    }

    pub fn read(&self, given: &str) -> Result<Vec<u8>, ApiError> {
        let path = self.resolve(given)?;
        let mut bytes = Vec::new();
        // Opening a pipe would never end.
        if !self.dir.metadata(&path).map_err(failed(given))?.is_file() {
            return Err(ApiError::new("failed", format!("{given:?} is no file")));
        }
        self.dir
            .open(&path)
            .and_then(|file| file.take(MAX_FILE as u64 + 1).read_to_end(&mut bytes))
            .map_err(failed(given))?;
        if bytes.len() > MAX_FILE {
            Err(too_much(format!("{given:?} is larger than 16 MB")))
        } else {
            Ok(bytes)
        }
    }

    pub fn text(&self, given: &str) -> Result<String, ApiError> {
        let text = crate::text::decode(&self.read(given)?);
        if text.contains('\0') {
            Err(ApiError::new("not_text", format!("{given:?} is not text")))
        } else {
            Ok(text)
        }
    }

    #[cfg_attr(not(unix), expect(unused_variables))]
    pub fn mode(&self, given: &str) -> Option<u32> {
        #[cfg(unix)]
        return self
            .dir
            .metadata(given)
            .ok()
            .map(|it| cap_std::fs::PermissionsExt::mode(&it.permissions()) & 0o777);
        #[cfg(not(unix))]
        None
    }

    /// Replaces a file whole or not at all; with no text, removes it.
    #[cfg_attr(not(unix), expect(unused_variables))]
    pub fn put(&self, given: &str, text: Option<&str>, mode: Option<u32>) -> Result<(), ApiError> {
        let path = self.resolve(given)?;
        if text.is_none() && self.dir.symlink_metadata(given).is_ok_and(|it| it.is_symlink()) {
            return Err(ApiError::new(
                "failed",
                format!("{given:?} is a link, which could not be put back"),
            ));
        }
        let Some(text) = text else { return self.dir.remove_file(&path).map_err(failed(given)) };
        let draft = path.with_file_name(format!(".standin-{:016x}", fastrand::u64(..)));
        let write = || {
            path.parent()
                .map(|parent| self.dir.create_dir_all(Path::new(".").join(parent)))
                .transpose()?;
            let mut file =
                self.dir.open_with(&draft, OpenOptions::new().write(true).create_new(true))?;
            #[cfg(unix)]
            mode.map(|mode| {
                file.set_permissions(cap_std::fs::PermissionsExt::from_mode(mode & 0o777))
            })
            .transpose()?;
            file.write_all(text.as_bytes())?;
            file.sync_all()?;
            self.dir.rename(&draft, &self.dir, &path)
        };
        write().inspect_err(|_| _ = self.dir.remove_file(&draft)).map_err(failed(given))
    }

    /// Every file below a folder, by path. Links to folders are not followed. What cannot be listed goes to `skipped`.
    pub fn walk(
        &self,
        below: &str,
        skipped: &mut Vec<String>,
    ) -> Result<Vec<(String, Metadata)>, ApiError> {
        self.dir.read_dir(self.resolve(below)?).map_err(failed(below))?;
        let start: String = below
            .split('/')
            .filter(|it| !matches!(*it, "" | "."))
            .map(|it| format!("{it}/"))
            .collect();
        let mut files = Vec::new();
        let mut folders = vec![start];
        let mut seen = 0;
        while let Some(folder) = folders.pop() {
            let entries = self
                .dir
                .read_dir(format!("./{folder}"))
                .inspect_err(|error| skipped.push(format!("{folder:?}: {error}")));
            for entry in entries.into_iter().flatten().flatten() {
                seen += 1;
                if seen > MAX_ENTRIES {
                    return Err(too_much(
                        "there are more than 200,000 files; name a smaller folder",
                    ));
                }
                let path = match entry.file_name().into_string() {
                    Ok(name) if name.starts_with('.') => continue,
                    Ok(name) => format!("{folder}{name}"),
                    Err(name) => {
                        skipped.push(format!("{name:?}: its name is not UTF-8"));
                        continue;
                    }
                };
                match entry.metadata() {
                    Ok(own) if own.is_dir() => folders.push(path + "/"),
                    Ok(own) if own.is_file() => files.push((path, own)),
                    _ => {
                        let target =
                            self.resolve(&path).ok().and_then(|real| self.dir.metadata(real).ok());
                        files.extend(target.filter(Metadata::is_file).map(|it| (path, it)));
                    }
                }
            }
        }
        files.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(files)
    }
}

pub(super) fn modified(file: &Metadata) -> jiff::Timestamp {
    file.modified().ok().and_then(|it| it.into_std().try_into().ok()).unwrap_or_default()
}
