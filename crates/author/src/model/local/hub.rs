//! Downloads from Hugging Face.
//!
//! Files go to a folder of ours and not to hf-hub's cache, whose lock gives up after ten seconds
//! and which would keep gigabytes that are never read again.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use hf_hub::progress::{DownloadEvent, Progress, ProgressEvent, ProgressHandler};
use hf_hub::repository::RepoTreeEntry;
use hf_hub::{HFClient, HFError, HFRepositorySync, RepoTypeModel};

use super::config::{CONFIG, Config};
use super::generation::{Generation, LocalProgress};
use super::name::{Repo, best_gguf, is_gguf, is_plain_path, wrong_name};
use super::safetensors::{self, INDEX, SINGLE};
use super::vocabulary::{Sources, TEMPLATE, TOKENIZER, TOKENIZER_CONFIG, Vocabulary};
use super::{cache, failure};
use crate::{Error, Result};

const SILENT_SECONDS: u64 = 60;
const BYTES_PER_REPORT: u64 = 1 << 20;

pub(super) enum Download {
    /// The folder now holds a model.
    Safetensors,
    Gguf(PathBuf),
}

pub(super) struct Hub<'a> {
    client: HFRepositorySync<RepoTypeModel>,
    repo: &'a Repo,
    folder: &'a Path,
    generation: &'a Generation,
}

impl<'a> Hub<'a> {
    pub fn new(
        repo: &'a Repo,
        endpoint: Option<&str>,
        folder: &'a Path,
        generation: &'a Generation,
    ) -> Result<Self> {
        let client = connect(endpoint).map_err(|error| {
            failure(format!("cannot download {repo}: {error}. Check HF_ENDPOINT and the proxy"))
        })?;
        Ok(Self { client: client.model(&repo.owner, &repo.name), repo, folder, generation })
    }

    pub fn download(&self) -> Result<Download> {
        if self.repo.file.is_none() && self.safetensors()? {
            return Ok(Download::Safetensors);
        }
        let file = match &self.repo.file {
            Some(file) if is_gguf(file) => file.clone(),
            part => self.choose_gguf(part.as_deref())?,
        };
        self.require(&file)?;
        self.fetch(TOKENIZER)?;
        Ok(Download::Gguf(self.folder.join(file)))
    }

    fn safetensors(&self) -> Result<bool> {
        if !(self.fetch(CONFIG)? && self.fetch(TOKENIZER)?) {
            return Ok(false);
        }
        self.fetch(TOKENIZER_CONFIG)?;
        if Sources::in_folder(self.folder)?.template.is_none() {
            self.fetch(TEMPLATE)?;
        }
        // What cannot run is refused before its weights are fetched.
        Config::in_folder(self.folder)?;
        Vocabulary::new(&Sources::in_folder(self.folder)?)?;

        if !(self.fetch(SINGLE)? || self.fetch(INDEX)?) {
            return Ok(false);
        }
        safetensors::files(self.folder)?.iter().try_for_each(|file| self.require(file))?;
        Ok(true)
    }

    fn choose_gguf(&self, part: Option<&str>) -> Result<String> {
        let entries = self.client.list_tree().recursive(true).send();
        let files: Vec<_> = (entries.map_err(|error| self.explain(error))?.into_iter())
            .filter_map(|entry| match entry {
                RepoTreeEntry::File { path, .. } => Some(path),
                RepoTreeEntry::Directory { .. } => None,
            })
            .filter(|path| is_gguf(path) && is_plain_path(path))
            .collect();
        best_gguf(&files, part).map(Into::into).ok_or_else(|| {
            wrong_name(if files.is_empty() {
                format!(
                    "{} has neither a GGUF file nor safetensors with {CONFIG} and {TOKENIZER}. \
                     Name a repository that has",
                    self.repo
                )
            } else {
                let repo = self.repo;
                let files = files.join(", ");
                format!("no whole model in {repo} fits that name. Its GGUF files are {files}")
            })
        })
    }

    fn require(&self, file: &str) -> Result<()> {
        if self.fetch(file)? {
            return Ok(());
        }
        Err(wrong_name(format!("Hugging Face has no {file} in {}. Check the name", self.repo)))
    }

    /// Whether the repository has `file`. If so, it is now in the folder.
    fn fetch(&self, file: &str) -> Result<bool> {
        self.generation.proceed()?;
        let target = self.folder.join(file);
        if target.is_file() {
            return Ok(true);
        }
        let meter = Meter {
            generation: self.generation.clone(),
            file: file.into(),
            next: AtomicU64::new(0),
        };
        let download = self.client.download_file().filename(file).progress(Progress::new(meter));
        match download.local_dir(self.folder.join(".unfinished")).send() {
            Ok(whole) => cache::rename(&whole, &target).map(|()| true),
            Err(HFError::EntryNotFound { .. }) => Ok(false),
            Err(error) => Err(self.explain(error)),
        }
    }

    fn explain(&self, error: HFError) -> Error {
        let repo = self.repo;
        match error {
            HFError::Io(error) => cache::unwritable(self.folder, error),
            // The hub does not tell a private repository from one that does not exist.
            HFError::RepoNotFound { .. }
            | HFError::AuthRequired { .. }
            | HFError::Forbidden { .. } => failure(format!(
                "Hugging Face has no model {repo}, or refuses it. Check the name; for a gated or \
                 private model, accept its licence and set HF_TOKEN"
            )),
            error => failure(format!(
                "cannot download {repo}: {}. Check the network and try again, or name a model \
                 on this machine by its path",
                root_cause(&error)
            )),
        }
    }
}

/// hf-hub's own client would wait for ever on a connection that has gone silent.
fn connect(endpoint: Option<&str>) -> hf_hub::HFResult<hf_hub::HFClientSync> {
    let seconds = std::env::var("HF_HUB_DOWNLOAD_TIMEOUT").ok().and_then(|text| text.parse().ok());
    let http = reqwest::Client::builder()
        .user_agent(concat!("standin/", env!("CARGO_PKG_VERSION")))
        .read_timeout(Duration::from_secs(seconds.unwrap_or(SILENT_SECONDS)))
        .build()?;
    let builder = HFClient::builder().client(http);
    match endpoint {
        Some(endpoint) => builder.endpoint(endpoint).build_sync(),
        None => builder.build_sync(),
    }
}

fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

struct Meter {
    generation: Generation,
    file: String,
    next: AtomicU64,
}

impl ProgressHandler for Meter {
    fn on_progress(&self, event: &ProgressEvent) {
        let ProgressEvent::Download(event) = event else { return };
        let (done, total) = match event {
            DownloadEvent::Start { total_bytes, .. } => (0, *total_bytes),
            DownloadEvent::AggregateProgress { bytes_completed, total_bytes, .. } => {
                (*bytes_completed, *total_bytes)
            }
            DownloadEvent::Progress { files } if !files.is_empty() => {
                (files[0].bytes_completed, files[0].total_bytes)
            }
            _ => return,
        };
        if done >= self.next.load(Relaxed) || done == total {
            self.next.store(done + BYTES_PER_REPORT, Relaxed);
            self.generation.report(LocalProgress::Downloading {
                file: self.file.clone(),
                done,
                total,
            });
        }
    }
}
