//! One document's passages, whatever its format.

use encoding_rs::Encoding;

use crate::sections;
use crate::toolkit::folder::{MAX_TEXT, StoredText, extension};
use crate::toolkit::html;

/// Bytes of a PDF or docx file, most of which are pictures.
const MAX_PACKED: u64 = 256 << 20;
const NOT_READ: &str = if cfg!(feature = "documents") {
    "only Markdown, text, HTML, PDF and docx files are searched"
} else {
    "only Markdown, text and HTML files are searched; the feature `documents` adds PDF and docx"
};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Format {
    Markdown,
    Text,
    Html,
    #[cfg(feature = "documents")]
    Pdf,
    #[cfg(feature = "documents")]
    Docx,
}

#[derive(Default)]
pub(super) struct Document {
    /// Each with its section.
    pub passages: Vec<(String, String)>,
    /// What its user should know, such as that some pages are missing.
    pub doubt: Option<String>,
}

impl Document {
    pub fn add(&mut self, passages: Vec<sections::Passage>) {
        self.passages.extend(passages.into_iter().map(|it| (it.section, it.text.into())));
    }
}

impl Format {
    /// Or why the file is left out.
    pub fn of(path: &str) -> Result<Self, &'static str> {
        match &*extension(path) {
            "md" | "markdown" | "mdx" => Ok(Self::Markdown),
            "txt" | "text" | "rst" | "adoc" => Ok(Self::Text),
            "html" | "htm" => Ok(Self::Html),
            #[cfg(feature = "documents")]
            "pdf" => Ok(Self::Pdf),
            #[cfg(feature = "documents")]
            "docx" => Ok(Self::Docx),
            _ => Err(NOT_READ),
        }
    }

    pub fn max_bytes(self) -> u64 {
        if matches!(self, Self::Markdown | Self::Text | Self::Html) { MAX_TEXT } else { MAX_PACKED }
    }

    /// Or why the file is left out.
    pub fn read(
        self,
        path: &str,
        bytes: Vec<u8>,
        encoding: Option<&'static Encoding>,
    ) -> Result<Document, String> {
        let mut document = Document::default();
        match self {
            #[cfg(feature = "documents")]
            Self::Pdf => return super::pdf::read(path, bytes),
            #[cfg(feature = "documents")]
            Self::Docx => document.add(sections::of_markdown(&super::docx::to_markdown(bytes)?)),
            Self::Html => {
                let stated = html::stated_encoding(&bytes).or(encoding);
                let stored = StoredText::of(&bytes, stated).ok_or("it is not text")?;
                let markdown =
                    html::to_markdown(stored.text(), None).map_err(|it| it.to_string())?;
                document.add(sections::of_markdown(&markdown));
                document.doubt = stored.doubt(path);
            }
            Self::Markdown | Self::Text => {
                let stored = StoredText::of(&bytes, encoding).ok_or("it is not text")?;
                document.add(match self {
                    Self::Text => sections::of_text("", stored.text()),
                    _ => sections::of_markdown(stored.text()),
                });
                document.doubt = stored.doubt(path);
            }
        }
        Ok(document)
    }
}
