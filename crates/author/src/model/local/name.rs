//! What a model's name refers to.

use std::path::{Path, PathBuf};
use std::{fmt, fs};

use super::{Local, safetensors, unreadable};
use crate::{Error, ErrorKind, Result};

/// Best first: Q6_K is nearly exact and has fast kernels, and Q8_0 may read prompts slowly.
const QUANTISATIONS: [&str; 12] = [
    "q6_k", "q4_k_m", "q5_k_m", "q8_0", "q5_k", "q4_k", "q5_0", "q4_0", "f16", "fp16", "bf16",
    "f32",
];

#[derive(Debug, PartialEq)]
pub(super) enum Source {
    Hub(Repo),
    Gguf(PathBuf),
    /// A folder.
    Safetensors(PathBuf),
}

#[derive(Debug, PartialEq)]
pub(super) struct Repo {
    pub owner: String,
    pub name: String,
    /// A GGUF file's name, or a part of it.
    pub file: Option<String>,
}

impl Source {
    /// A path that exists wins over a repository of the same name.
    pub fn resolve(name: &str) -> Result<Self> {
        let path = match (name.strip_prefix("~/"), std::env::home_dir()) {
            (Some(rest), Some(home)) => home.join(rest),
            _ => PathBuf::from(name),
        };
        if path.is_dir() {
            Self::in_folder(path)
        } else if path.is_file() && name.ends_with(".safetensors") {
            Ok(Self::Safetensors(Path::new(".").join(path).with_file_name("")))
        } else if path.is_file() {
            Ok(Self::Gguf(path))
        } else {
            Repo::parse(name).map(Self::Hub).ok_or_else(|| {
                wrong_name(format!(
                    "there is no model at `{name}`. Name a .gguf file, a folder of safetensors, \
                     or a Hugging Face repository such as {}",
                    Local::DEFAULT
                ))
            })
        }
    }

    fn in_folder(folder: PathBuf) -> Result<Self> {
        let entries = fs::read_dir(&folder).map_err(|error| unreadable(&folder, error))?;
        let files: Vec<_> =
            entries.filter_map(|entry| entry.ok()?.file_name().into_string().ok()).collect();
        if files.iter().any(|file| file == safetensors::SINGLE || file == safetensors::INDEX) {
            return Ok(Self::Safetensors(folder));
        }
        let file = best_gguf(&files, None).ok_or_else(|| {
            wrong_name(format!(
                "{} holds no model. Name a folder with {}, {} or a .gguf file",
                folder.display(),
                safetensors::SINGLE,
                safetensors::INDEX
            ))
        })?;
        Ok(Self::Gguf(folder.join(file)))
    }
}

impl Repo {
    fn parse(text: &str) -> Option<Self> {
        let (id, file) = text.split_once(':').map_or((text, None), |(id, file)| (id, Some(file)));
        let (owner, name) = id.split_once('/')?;
        let valid = is_plain(owner) && is_plain(name) && !is_gguf(name);
        (valid && file.is_none_or(is_plain_path)).then(|| Self {
            owner: owner.into(),
            name: name.into(),
            file: file.map(Into::into),
        })
    }
}

impl fmt::Display for Repo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.owner, self.name)
    }
}

/// The GGUF file that runs best, of those whose name holds `part`.
pub(super) fn best_gguf<'a>(files: &'a [String], part: Option<&str>) -> Option<&'a str> {
    let part = part.unwrap_or_default().to_lowercase();
    let ranked = files.iter().filter_map(|file| {
        let name = file.to_lowercase();
        let is_whole_model = is_gguf(&name) && !name.contains("-of-0") && !name.contains("mmproj");
        let rank = QUANTISATIONS.iter().position(|kind| name.contains(kind));
        (is_whole_model && name.contains(&part))
            .then(|| (rank.unwrap_or(usize::MAX), file.len(), file.as_str()))
    });
    ranked.min().map(|(.., file)| file)
}

pub(super) fn is_gguf(name: &str) -> bool {
    name.to_lowercase().ends_with(".gguf")
}

/// Whether it stays inside any folder that it is joined to.
pub(super) fn is_plain_path(path: &str) -> bool {
    path.split('/').all(is_plain)
}

fn is_plain(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}

pub(super) fn wrong_name(message: String) -> Error {
    Error::new(ErrorKind::Config, message)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repository_may_name_a_file() {
        let repo = |file: Option<&str>| {
            let file = file.map(Into::into);
            Source::Hub(Repo { owner: "Qwen".into(), name: "Qwen2.5-0.5B".into(), file })
        };
        assert_eq!(Source::resolve("Qwen/Qwen2.5-0.5B").unwrap(), repo(None));
        assert_eq!(Source::resolve("Qwen/Qwen2.5-0.5B:a/b.gguf").unwrap(), repo(Some("a/b.gguf")));
    }

    #[test]
    fn a_missing_path_is_not_taken_for_a_repository() {
        let names = ["", "llama", "./a", "../no", "/no/such", "a/b.gguf", "a/b/c", "a/b:", "é/\0"];
        for name in names.into_iter().chain(["a/b:../c.gguf", "a/b:/c.gguf", r"C:\a\b.gguf"]) {
            let error = Source::resolve(name).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Config);
            assert!(error.to_string().contains("there is no model at"), "{error}");
        }
    }

    #[test]
    fn of_many_gguf_files_the_best_whole_one_is_chosen() {
        let files = ["README.md", "m-f16.gguf", "m-IQ2_M.gguf", "m-Q4_K_M.gguf", "m-Q8_0.gguf"];
        let mut files = files.map(String::from).to_vec();
        files.push("m-Q6_K-00001-of-00002.gguf".into());
        assert_eq!(best_gguf(&files, None), Some("m-Q4_K_M.gguf"));
        files.extend(["m-Q6_K_L.gguf".into(), "m-Q6_K.gguf".into()]);
        assert_eq!(best_gguf(&files, None), Some("m-Q6_K.gguf"));
        assert_eq!(best_gguf(&files, Some("q8_0")), Some("m-Q8_0.gguf"));
        assert_eq!(best_gguf(&files, Some("Q3")), None);
    }
}
