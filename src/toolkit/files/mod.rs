//! The files below one folder.

mod change;
mod made_up;
mod overlay;
mod read;
mod seen;
mod trash;
mod undo;

use std::path::PathBuf;
use std::sync::Arc;

use encoding_rs::Encoding;
use standin_core::mock::MockContext;
use standin_core::text::encoding_named;
use tokio::sync::RwLock;

use super::folder::{Folder, WritableTree};
use super::made_up::mock_of_trait;
use super::{Toolkit, blocking, expect_undo};
use crate::{ApiError, CallContext, Live, Result};
use made_up::MadeUpFolder;
use overlay::{Changes, Overlay};

/// `api.files`: lists, reads, searches, writes, moves and copies the files below one folder. Writes can be undone.
#[derive(Clone, Debug)]
pub struct Files {
    folder: PathBuf,
    encoding: Option<String>,
}

impl Files {
    /// The files below this folder, apart from hidden ones.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), encoding: None }
    }

    /// Reads text that is not Unicode in this encoding, such as `shift_jis`. By default it is detected.
    pub fn encoding(self, encoding: &str) -> Self {
        Self { encoding: Some(encoding.into()), ..self }
    }

    /// Opens the folder, which must exist.
    pub fn open(self) -> Result<Toolkit> {
        let folder = Folder::at(&self.folder)?;
        let encoding = self.encoding.as_deref().map(encoding_named).transpose()?;
        let identity = format!("the folder {}", folder.path.display());
        let real = Service::Real { folder: Arc::new(RwLock::new(folder)), encoding };
        let live = Live::new(FileSystemApi, real).identity(&identity).previews_writes();
        Ok(Toolkit::new("files", live, mock_of_trait(FileSystemApi, Service::mock)))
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

// A new field would be drift for strict saved scripts, so whatever else an undo needs goes in `stamp`.
#[standin::data]
struct FileChange {
    /// After a move or a copy, the new one.
    path: String,
    /// The text that was replaced or removed, if any.
    before: Option<String>,
    /// Its Unix permissions then.
    mode: Option<u32>,
    /// For an undo.
    stamp: String,
}

#[standin::api]
trait FileSystem {
    /// Every file below a folder, at any depth. With none, below the root. No method can reach a name that begins with a dot.
    #[read]
    async fn list(
        &self,
        #[context] context: &CallContext,
        folder: Option<String>,
    ) -> Result<Vec<FileInfo>, ApiError>;

    /// A file's text. Throws `not_found`, or `not_text` for a PDF, a picture and the like.
    #[read]
    async fn read(
        &self,
        #[context] context: &CallContext,
        path: String,
    ) -> Result<String, ApiError>;

    /// The lines of text files that hold `text`, in any case.
    #[read]
    async fn search(
        &self,
        #[context] context: &CallContext,
        #[validate(length(min = 1))] text: String,
        folder: Option<String>,
    ) -> Result<Vec<FileHit>, ApiError>;

    /// Makes or replaces a text file, and makes its folders.
    #[write(undo = restore)]
    async fn write(
        &self,
        #[context] context: &CallContext,
        path: String,
        text: String,
    ) -> Result<FileChange, ApiError>;

    /// Moves or renames a file of any kind, and makes its folders. `to` is its whole new path, or a folder that ends in `/`. Throws `exists`, and replaces nothing.
    #[write(undo = restore)]
    async fn r#move(
        &self,
        #[context] context: &CallContext,
        from: String,
        to: String,
    ) -> Result<FileChange, ApiError>;

    /// Copies a file in the same way.
    #[write(undo = restore)]
    async fn copy(
        &self,
        #[context] context: &CallContext,
        from: String,
        to: String,
    ) -> Result<FileChange, ApiError>;

    /// Removes a file of any kind.
    #[write(undo = restore)]
    async fn remove(
        &self,
        #[context] context: &CallContext,
        path: String,
    ) -> Result<FileChange, ApiError>;

    /// Not for scripts: only an undo may call it.
    #[write]
    async fn restore(
        &self,
        #[context] context: &CallContext,
        result: FileChange,
    ) -> Result<(), ApiError>;
}

enum Service {
    Real {
        /// Writes take turns in the order of their calls, so that each knows what it replaces.
        folder: Arc<RwLock<Folder>>,
        encoding: Option<&'static Encoding>,
    },
    Mock {
        base: Box<MadeUpFolder>,
        changes: Changes,
    },
}

/// One call, on whichever tree its run has.
struct FileCall<'c> {
    tree: &'c dyn WritableTree,
    /// Tells this folder's files from another's in the run's memory.
    root: &'c std::path::Path,
    encoding: Option<&'static Encoding>,
    context: &'c CallContext,
    /// A warning about made-up files would be taken for a doubt about the script.
    is_mock: bool,
}

impl FileCall<'_> {
    fn warn(&self, warnings: impl IntoIterator<Item = String>) {
        if !self.is_mock {
            warnings.into_iter().for_each(|it| self.context.warn(it));
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Access {
    Read,
    Write,
}

impl Service {
    fn mock(context: MockContext) -> Self {
        Self::Mock { base: Box::new(MadeUpFolder::new(context)), changes: Changes::default() }
    }

    async fn call<T: Send + 'static>(
        &self,
        context: &CallContext,
        access: Access,
        work: impl FnOnce(&FileCall) -> Result<T, ApiError> + Send + 'static,
    ) -> Result<T, ApiError> {
        let (folder, encoding) = match self {
            Self::Real { folder, encoding } => (folder.clone(), *encoding),
            // On no other thread, since what it makes up depends on the order of the calls.
            Self::Mock { base, changes } => {
                let tree = &Overlay { base: &**base, changes, now: base.now() };
                return work(&FileCall {
                    tree,
                    root: "".as_ref(),
                    encoding: None,
                    context,
                    is_mock: true,
                });
            }
        };
        let context = context.clone();
        let on_disk = move |folder: &Folder| {
            let call = FileCall {
                tree: folder,
                root: &folder.path,
                encoding,
                context: &context,
                is_mock: false,
            };
            if !context.is_dry_run() {
                return work(&call);
            }
            let changes = &*context.state::<Changes>();
            work(&FileCall { tree: &Overlay { base: folder, changes, now: folder.now() }, ..call })
        };
        if access == Access::Write {
            let folder = folder.write_owned().await;
            return blocking(move || on_disk(&folder)).await;
        }
        let folder = folder.read_owned().await;
        blocking(move || on_disk(&folder)).await
    }
}

impl FileSystem for Service {
    async fn list(
        &self,
        context: &CallContext,
        folder: Option<String>,
    ) -> Result<Vec<FileInfo>, ApiError> {
        self.call(context, Access::Read, move |call| call.list(&folder.unwrap_or_default())).await
    }

    async fn read(&self, context: &CallContext, path: String) -> Result<String, ApiError> {
        self.call(context, Access::Read, move |call| call.read(&path)).await
    }

    async fn search(
        &self,
        context: &CallContext,
        text: String,
        folder: Option<String>,
    ) -> Result<Vec<FileHit>, ApiError> {
        let folder = folder.unwrap_or_default();
        self.call(context, Access::Read, move |call| call.search(&text, &folder)).await
    }

    async fn write(
        &self,
        context: &CallContext,
        path: String,
        text: String,
    ) -> Result<FileChange, ApiError> {
        self.call(context, Access::Write, move |call| call.write(&path, &text)).await
    }

    async fn r#move(
        &self,
        context: &CallContext,
        from: String,
        to: String,
    ) -> Result<FileChange, ApiError> {
        self.call(context, Access::Write, move |call| call.move_file(&from, &to)).await
    }

    async fn copy(
        &self,
        context: &CallContext,
        from: String,
        to: String,
    ) -> Result<FileChange, ApiError> {
        self.call(context, Access::Write, move |call| call.copy(&from, &to)).await
    }

    async fn remove(&self, context: &CallContext, path: String) -> Result<FileChange, ApiError> {
        self.call(context, Access::Write, move |call| call.remove(&path)).await
    }

    async fn restore(&self, context: &CallContext, result: FileChange) -> Result<(), ApiError> {
        expect_undo(context)?;
        self.call(context, Access::Write, move |call| call.restore(result)).await
    }
}
