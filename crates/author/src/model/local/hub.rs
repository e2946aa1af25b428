//! Which files of a repository on Hugging Face make a model, and their download to a folder of ours.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use super::cache;
use super::config::{CONFIG, Config};
use super::generation::{Generation, LocalProgress};
use super::hub_client::HubClient;
use super::name::{Repo, best_gguf, is_gguf, is_plain_path, wrong_name};
use super::safetensors::{self, INDEX, SINGLE};
use super::vocabulary::{Sources, TEMPLATE, TOKENIZER, TOKENIZER_CONFIG, Vocabulary};
use crate::Result;

const BYTES_PER_REPORT: u64 = 1 << 20;

pub(super) enum Download {
    /// The folder now holds a model.
    Safetensors,
    Gguf(PathBuf),
}

pub(super) struct Hub<'a> {
    client: HubClient<'a>,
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
        Ok(Self { client: HubClient::new(repo, endpoint, generation)?, repo, folder, generation })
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
        let mut files = self.client.files()?;
        files.retain(|path| is_gguf(path) && is_plain_path(path));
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
        let Some(mut content) = self.client.file(file)? else { return Ok(false) };
        let unwritable = |error| cache::unwritable(self.folder, error);
        std::fs::create_dir_all(target.parent().unwrap_or(self.folder)).map_err(unwritable)?;
        let unfinished = self.folder.join(".unfinished-file");
        let mut copy = std::fs::File::create(&unfinished).map_err(unwritable)?;
        let total = content.content_length().unwrap_or(0);
        let mut done = 0;
        let mut part = Vec::new();
        loop {
            self.generation.report(LocalProgress::Downloading {
                file: file.into(),
                done,
                total: total.max(done),
            });
            self.generation.proceed()?;
            part.clear();
            // A body that ends before its stated length is an error too.
            let read = content.by_ref().take(BYTES_PER_REPORT).read_to_end(&mut part);
            if read.map_err(|error| self.client.unreachable(root_cause(&error)))? == 0 {
                break;
            }
            copy.write_all(&part).map_err(unwritable)?;
            done += part.len() as u64;
        }
        drop(copy);
        cache::rename(&unfinished, &target).map(|()| true)
    }
}

fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}
