//! The folder where models are kept, each as one GGUF file.
//!
//! An entry is built under a lock and its file is renamed into place last, so a file that
//! exists is whole, and reading it needs neither the lock nor the network.

use std::fs::{self, File, TryLockError};
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, io, thread};

use rustc_hash::FxHasher;

use super::generation::{Generation, LocalProgress};
use super::hub::{Download, Hub};
use super::name::{Repo, Source};
use super::vocabulary::TOKENIZER;
use super::{failure, quantise, unreadable};
use crate::{Error, ErrorKind, Result};

const MODEL: &str = "model.gguf";
const UNFINISHED: &str = "model.part";

#[derive(Clone, Default)]
pub(super) struct Cache {
    pub root: Option<PathBuf>,
    /// The hub to fill it from, when not `HF_ENDPOINT` or huggingface.co.
    pub endpoint: Option<String>,
}

impl Cache {
    pub fn holds(&self, repo: &Repo) -> bool {
        self.entry_of(repo).is_ok_and(|entry| entry.join(MODEL).is_file())
    }

    /// The model's GGUF file, downloaded and quantised first if need be.
    pub fn prepare(&self, source: &Source, generation: &Generation) -> Result<PathBuf> {
        match source {
            Source::Gguf(file) => Ok(file.clone()),
            Source::Safetensors(folder) => self.prepare_folder(folder, generation),
            Source::Hub(repo) => self.prepare_repo(repo, generation),
        }
    }

    fn prepare_repo(&self, repo: &Repo, generation: &Generation) -> Result<PathBuf> {
        let entry = self.entry_of(repo)?;
        let downloads = entry.join("downloads");
        let file = build_once(&entry, MODEL, generation, |target| {
            match Hub::new(repo, self.endpoint.as_deref(), &downloads, generation)?.download()? {
                Download::Safetensors => {
                    quantise::run(&downloads, target, generation).map_err(|error| {
                        failure(format!("{error}. To download afresh, delete {}", entry.display()))
                    })
                }
                Download::Gguf(file) => {
                    if downloads.join(TOKENIZER).is_file() {
                        rename(&downloads.join(TOKENIZER), &entry.join(TOKENIZER))?;
                    }
                    rename(&file, target)
                }
            }
        })?;
        fs::remove_dir_all(downloads).ok();
        Ok(file)
    }

    fn prepare_folder(&self, folder: &Path, generation: &Generation) -> Result<PathBuf> {
        let (place, version) = fingerprint(folder).map_err(|error| unreadable(folder, error))?;
        let entry = self.models()?.join(format!("folder-{place:016x}"));
        build_once(&entry, &format!("{version:016x}.gguf"), generation, |target| {
            for old in fs::read_dir(&entry).into_iter().flatten().flatten() {
                if old.path().extension().is_some_and(|extension| extension == "gguf") {
                    fs::remove_file(old.path()).ok();
                }
            }
            quantise::run(folder, target, generation)
        })
    }

    fn entry_of(&self, repo: &Repo) -> Result<PathBuf> {
        let file = repo.file.iter().flat_map(|file| file.split('/'));
        let parts: Vec<_> = [&*repo.owner, &*repo.name].into_iter().chain(file).collect();
        Ok(self.models()?.join(parts.join("+")))
    }

    fn models(&self) -> Result<PathBuf> {
        let root = self.root.clone().or_else(|| variable("STANDIN_CACHE"));
        let root = root.or_else(|| Some(user_cache()?.join("standin"))).ok_or_else(|| {
            Error::new(ErrorKind::Config, "there is no folder to keep models in: set STANDIN_CACHE")
        })?;
        Ok(root.join("models"))
    }
}

fn build_once(
    entry: &Path,
    name: &str,
    generation: &Generation,
    build: impl FnOnce(&Path) -> Result<()>,
) -> Result<PathBuf> {
    let file = entry.join(name);
    if file.is_file() {
        return Ok(file);
    }
    let _lock = lock(entry, generation)?;
    if !file.is_file() {
        let unfinished = entry.join(UNFINISHED);
        build(&unfinished).inspect_err(|_| _ = fs::remove_file(&unfinished))?;
        rename(&unfinished, &file)?;
    }
    Ok(file)
}

/// The system releases it when its process ends, however that happens.
fn lock(entry: &Path, generation: &Generation) -> Result<File> {
    let file = fs::create_dir_all(entry)
        .and_then(|()| File::create(entry.join("lock")))
        .map_err(|error| unwritable(entry, error))?;
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::Error(error)) => return Err(unwritable(entry, error)),
            Err(TryLockError::WouldBlock) => generation.report(LocalProgress::Waiting),
        }
        thread::sleep(Duration::from_millis(200));
        generation.proceed()?;
    }
}

/// Syncs first, or a power cut could leave the new name on half a file.
pub(super) fn rename(from: &Path, to: &Path) -> Result<()> {
    let synced = File::options().write(true).open(from).and_then(|file| file.sync_all());
    synced
        .and_then(|()| to.parent().map_or(Ok(()), fs::create_dir_all))
        .and_then(|()| fs::rename(from, to))
        .map_err(|error| unwritable(to, error))
}

pub(super) fn unwritable(path: &Path, cause: impl std::fmt::Display) -> Error {
    failure(format!(
        "cannot write {}: {cause}. Make room there, or set STANDIN_CACHE to another folder",
        path.display()
    ))
}

/// Hashes of where a folder is, and of the sizes and dates of the model's files in it.
fn fingerprint(folder: &Path) -> io::Result<(u64, u64)> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let path = entry.path();
        let extension = path.extension().and_then(|extension| extension.to_str());
        if let Some("safetensors" | "json" | "jinja") = extension {
            let metadata = fs::metadata(&path)?;
            files.push((entry.file_name(), metadata.len(), metadata.modified().ok()));
        }
    }
    files.sort();
    Ok((hash(folder.canonicalize()?), hash(files)))
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = FxHasher::default();
    value.hash(&mut hasher);
    hasher.finish()
}

fn user_cache() -> Option<PathBuf> {
    if cfg!(windows) {
        return variable("LOCALAPPDATA");
    }
    let in_home = if cfg!(target_os = "macos") { "Library/Caches" } else { ".cache" };
    variable("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(in_home)))
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}
