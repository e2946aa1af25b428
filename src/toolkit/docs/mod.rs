//! Full-text search of a folder of documents.

#[cfg(feature = "documents")]
mod docx;
mod index;
#[cfg(feature = "documents")]
mod lines;
mod mock;
#[cfg(feature = "documents")]
mod pdf;
mod read;
mod words;

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use standin_core::lock;
use standin_core::text::encoding_named;

use super::folder::Folder;
use super::{Toolkit, blocking, made_up};
use crate::{ApiError, CallContext, Live, Result};
use index::Index;

const USUAL_LIMIT: u16 = 10;

/// `api.docs`: searches a folder of documents by section. The passages are real data.
///
/// It reads Markdown, text and HTML, and with the feature `documents` PDF and docx. A run warns of every other file.
#[derive(Clone, Debug)]
pub struct Docs {
    folder: PathBuf,
    index: Option<PathBuf>,
    encoding: Option<String>,
}

impl Docs {
    /// The documents below this folder, apart from hidden ones.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), index: None, encoding: None }
    }

    /// Keeps the index in this file, so that a later process reads only the files that have changed. **It holds their text.**
    pub fn index(self, file: impl Into<PathBuf>) -> Self {
        Self { index: Some(file.into()), ..self }
    }

    /// Reads text that is not Unicode in this encoding, such as `shift_jis`. By default it is detected.
    pub fn encoding(self, encoding: &str) -> Self {
        Self { encoding: Some(encoding.into()), ..self }
    }

    /// Opens the folder. Its files are read at the first search.
    pub fn open(self) -> Result<Toolkit> {
        let folder = Folder::at(&self.folder)?;
        let encoding = self.encoding.as_deref().map(encoding_named).transpose()?;
        let identity = format!("the documents in {}", folder.path.display());
        let real = Real(Arc::new(Index::new(folder, encoding, self.index).into()));
        let live = Live::new(LibraryApi, real).identity(&identity);
        Ok(Toolkit::new("docs", live, made_up::mock_of_trait(LibraryApi, mock::MadeUp)))
    }
}

#[standin::data]
struct Passage {
    file: String,
    /// The headings above it, such as `Returns > Deadlines`. In a PDF, `Page 3`.
    section: String,
    text: String,
}

#[standin::api]
trait Library {
    /// The passages of the documents that fit some words, best first: 10, unless `limit` says otherwise.
    #[read]
    async fn search(
        &self,
        #[context] context: &CallContext,
        query: String,
        #[validate(range(min = 1, max = 1000))] limit: Option<u16>,
    ) -> Result<Vec<Passage>, ApiError>;
}

struct Real(Arc<Mutex<Index>>);

impl Library for Real {
    async fn search(
        &self,
        context: &CallContext,
        query: String,
        limit: Option<u16>,
    ) -> Result<Vec<Passage>, ApiError> {
        let index = self.0.clone();
        let context = context.clone();
        blocking(move || lock(&index).search(&query, limit.unwrap_or(USUAL_LIMIT), &context)).await
    }
}
