//! Text files below one folder.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use super::folder::{Folder, MAX_FILE, modified};
use super::{Toolkit, blocking, expect_undo, too_much, warn_of};
use crate::{ApiError, CallContext, Live, Result};

const MAX_HITS: usize = 10_000;
/// Bytes of a line that a hit quotes.
const QUOTED: usize = 1000;

/// `api.files`: lists, reads, searches and writes text files below one folder. Writes can be undone.
#[derive(Clone, Debug)]
pub struct Files(PathBuf);

impl Files {
    /// The files below this folder, apart from hidden ones.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self(folder.into())
    }

    /// Opens the folder, which must exist.
    pub fn open(self) -> Result<Toolkit> {
        let folder = Folder::open(&self.0)?;
        let identity = format!("the folder {}", folder.path.display());
        let live = Live::new(FileSystemApi, Real(Arc::new((folder, Mutex::default()))));
        Ok(Toolkit::new("files", live.identity(&identity)))
    }
}

#[standin::data]
struct FileInfo {
    /// From the root, with `/` between folders.
    path: String,
    bytes: u64,
    #[schemars(extend("format" = "date-time"))]
    modified: String,
}

#[standin::data]
struct FileHit {
    path: String,
    /// From 1.
    line: usize,
    text: String,
}

#[standin::data]
struct FileChange {
    path: String,
    /// Null if there was no such file.
    before: Option<String>,
    /// Its Unix permissions then.
    mode: Option<u32>,
    /// Tells whether the file has changed since.
    stamp: String,
}

#[standin::api]
trait FileSystem {
    /// Every file below a folder, at any depth. With none, below the root.
    #[read]
    async fn list(
        &self,
        #[context] context: &CallContext,
        folder: Option<String>,
    ) -> Result<Vec<FileInfo>, ApiError>;

    /// A file's text. Throws `not_found`.
    #[read]
    async fn read(&self, path: String) -> Result<String, ApiError>;

    /// The lines that hold `text`, in any case.
    #[read]
    async fn search(
        &self,
        #[context] context: &CallContext,
        #[validate(length(min = 1))] text: String,
        folder: Option<String>,
    ) -> Result<Vec<FileHit>, ApiError>;

    /// Makes or replaces a file, and makes its folders.
    #[write(undo = restore)]
    async fn write(&self, path: String, text: String) -> Result<FileChange, ApiError>;

    /// Removes a file.
    #[write(undo = restore)]
    async fn remove(&self, path: String) -> Result<FileChange, ApiError>;

    /// Not for scripts: only an undo may call it.
    #[write]
    async fn restore(
        &self,
        #[context] context: &CallContext,
        result: FileChange,
    ) -> Result<(), ApiError>;
}

/// Writes take turns, so that each knows what it replaced.
struct Real(Arc<(Folder, Mutex<()>)>);

fn stamp(text: Option<&str>) -> String {
    text.map(|text| format!("{:016x}", crate::text::stable_hash(text))).unwrap_or_default()
}

impl Real {
    async fn with<T: Send + 'static>(
        &self,
        context: &CallContext,
        work: impl FnOnce(&Folder, &mut Vec<String>) -> Result<T, ApiError> + Send + 'static,
    ) -> Result<T, ApiError> {
        let own = self.0.clone();
        let mut skipped = Vec::new();
        let (done, skipped) = blocking(move || Ok((work(&own.0, &mut skipped)?, skipped))).await?;
        warn_of(skipped, context);
        Ok(done)
    }

    async fn change(
        &self,
        path: String,
        text: Option<String>,
        back_from: Option<(String, Option<u32>)>,
    ) -> Result<FileChange, ApiError> {
        if text.as_ref().is_some_and(|it| it.len() > MAX_FILE) {
            return Err(too_much("a file may have 16 MB"));
        }
        let own = self.0.clone();
        blocking(move || {
            let folder = &own.0;
            let _turn = own.1.lock().unwrap_or_else(PoisonError::into_inner);
            let not_text = |_| {
                ApiError::new(
                    "not_text",
                    format!(
                        "{path:?} is not UTF-8, so it could not be put back; choose another path"
                    ),
                )
            };
            let before = match folder.read(&path) {
                Ok(bytes) => Some(String::from_utf8(bytes).map_err(not_text)?),
                Err(error) if error.code() == "not_found" => None,
                Err(error) => return Err(error),
            };
            if back_from.as_ref().is_some_and(|it| it.0 != stamp(before.as_deref())) {
                return Err(ApiError::new(
                    "changed",
                    format!("{path:?} has changed since, and was left as it is"),
                ));
            }
            let mode = folder.mode(&path);
            folder.put(&path, text.as_deref(), mode.or(back_from.and_then(|it| it.1)))?;
            Ok(FileChange { path, before, mode, stamp: stamp(text.as_deref()) })
        })
        .await
    }
}

impl FileSystem for Real {
    async fn list(
        &self,
        context: &CallContext,
        below: Option<String>,
    ) -> Result<Vec<FileInfo>, ApiError> {
        let files = self
            .with(context, move |folder, skipped| folder.walk(&below.unwrap_or_default(), skipped))
            .await?;
        Ok(files
            .into_iter()
            .map(|(path, file)| FileInfo {
                path,
                bytes: file.len(),
                modified: format!("{:.0}", modified(&file)),
            })
            .collect())
    }

    async fn read(&self, path: String) -> Result<String, ApiError> {
        let own = self.0.clone();
        blocking(move || own.0.text(&path)).await
    }

    async fn search(
        &self,
        context: &CallContext,
        text: String,
        below: Option<String>,
    ) -> Result<Vec<FileHit>, ApiError> {
        self.with(context, move |folder, skipped| {
            let wanted = text.to_lowercase();
            let mut hits = Vec::new();
            for (path, _) in folder.walk(&below.unwrap_or_default(), skipped)? {
                let whole = folder.text(&path).unwrap_or_else(|error| {
                    skipped.extend((error.code() != "not_text").then(|| format!("a file: {}", error.message())));
                    String::new()
                });
                let lines = whole.lines().zip(1..).filter(|(text, _)| text.to_lowercase().contains(&wanted));
                let found = lines.map(|(text, line)| FileHit { path: path.clone(), line, text: crate::text::clip(text, QUOTED) });
                hits.extend(found.take(MAX_HITS + 1));
                if hits.len() > MAX_HITS {
                    return Err(too_much("more than 10,000 lines hold that; search for more text, or in a smaller folder"));
                }
            }
            Ok(hits)
        })
        .await
    }

    async fn write(&self, path: String, text: String) -> Result<FileChange, ApiError> {
        self.change(path, Some(text), None).await
    }

    async fn remove(&self, path: String) -> Result<FileChange, ApiError> {
        self.change(path, None, None).await
    }

    async fn restore(
        &self,
        context: &CallContext,
        FileChange { path, before, mode, stamp }: FileChange,
    ) -> Result<(), ApiError> {
        expect_undo(context)?;
        self.change(path, before, Some((stamp, mode))).await.map(drop)
    }
}
