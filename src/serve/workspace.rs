//! Lets the page change what a [`Server`](crate::Server) serves: add files, and describe or reveal columns.
//!
//! The command has a [`Workspace`] that keeps these beside its own settings. A server without one serves a fixed API.

use std::collections::BTreeMap;
use std::path::PathBuf;

use futures_util::future::BoxFuture;

use crate::{Live, Meant, Mock, Result, Unmatched};

/// Whoever opened a server's sources, and can open them again with a change.
///
/// Only a token that sees every run may use it, and changes come one at a time.
pub trait Workspace: Send + Sync + 'static {
    /// What has been chosen so far.
    fn choices(&self) -> Choices;

    /// Makes a change and keeps it, and gives the whole API as it is then. If it fails, nothing may have changed.
    fn change(&self, change: Change) -> BoxFuture<'_, Result<(Mock, Live)>>;

    /// Keeps what a term means, for later starts.
    fn remember(&self, term: &Unmatched, meant: &Meant) -> Result<()>;
}

/// Something that a user has asked for in the page.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Change {
    /// Loads a file, in place of any added one of that name.
    AddFile {
        /// Its name, with no folder in it.
        name: String,
        /// A hidden file in [`Choices::folder`] that has its bytes. It is removed unless it has been moved.
        received: PathBuf,
    },
    /// Unloads an added file, and deletes its copy.
    RemoveFile {
        /// Its name.
        name: String,
    },
    /// Says what a table or a column holds.
    Describe {
        /// `METHOD` or `METHOD.COLUMN`.
        subject: String,
        /// None are left if this is empty.
        words: String,
    },
    /// Starts or stops sharing a column's values with models.
    Reveal {
        /// `METHOD.COLUMN`.
        column: String,
        /// Whether they are shared from now on.
        is_revealed: bool,
    },
}

/// What the page shows of a [`Workspace`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Choices {
    /// Where added files are kept.
    pub folder: PathBuf,
    /// Their names.
    pub files: Vec<String>,
    /// The columns that were revealed in the page, and can be hidden again there.
    pub revealed: Vec<String>,
    /// The user's words, by `METHOD` or `METHOD.COLUMN`.
    pub descriptions: BTreeMap<String, String>,
    /// What else of the user's goes to a model, such as "guides".
    pub also_sent: Vec<String>,
    /// What of all this could not be opened.
    pub problems: Vec<String>,
}
