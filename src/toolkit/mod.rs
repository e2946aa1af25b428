//! Ready-made APIs. Each is an ordinary source, so the checker, the gate, approvals and the journal apply.
//!
//! ```
//! use standin::toolkit::{Files, Notes};
//!
//! let kit = Files::new("docs").open()?.merge(Notes::new().open()?)?;
//! assert!(kit.mock().spec().typescript().contains("files: {"));
//! let runner = standin::Runner::new(kit.live());
//! # Ok::<(), standin::Error>(())
//! ```

mod agent;
mod ai;
mod docs;
mod fetch;
mod files;
mod folder;
mod html;
mod http;
mod left_out;
mod made_up;
mod markdown_table;
mod notes;
mod programs_run;
mod shell;
mod web;

pub use agent::Agent;
pub use ai::Ai;
pub use docs::Docs;
pub use files::Files;
pub use http::Http;
pub use notes::Notes;
pub use shell::Shell;
pub use web::{Web, WebHit};

use serde_json::Value;

use crate::schema::{Importer, SchemaCheck};
use crate::{ApiError, CallContext, Error, ErrorKind, Live, Mock, Result, Spec};

/// A real API with its stand-in.
#[derive(Clone, Debug)]
pub struct Toolkit {
    mock: Mock,
    live: Live,
    name: Option<String>,
}

impl Toolkit {
    fn new(name: &str, live: Live, mock: Mock) -> Self {
        Self { mock, live, name: Some(name.into()) }
    }

    /// For an author.
    pub fn mock(&self) -> Mock {
        match &self.name {
            Some(name) => self.mock.clone().named(name),
            None => self.mock.clone(),
        }
    }

    /// For a runner.
    pub fn live(&self) -> Live {
        match &self.name {
            Some(name) => self.live.clone().named(name),
            None => self.live.clone(),
        }
    }

    /// Puts it under `api.<name>`, in place of its usual name. Name toolkits before you merge them.
    pub fn named(self, name: &str) -> Self {
        Self { name: self.name.map(|_| name.into()), ..self }
    }

    /// Both on one `api`. They stay two sources.
    pub fn merge(self, other: Toolkit) -> Result<Self> {
        Ok(Self {
            mock: self.mock().merge(other.mock())?,
            live: self.live().merge(other.live())?,
            name: None,
        })
    }
}

fn config(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Config, message)
}

fn too_much(message: impl Into<String>) -> ApiError {
    ApiError::new("too_large", message)
}

/// None if it is no JSON Schema. A sample in place of one would let anything through.
fn check_of(schema: &Value) -> Option<SchemaCheck> {
    let keys = ["type", "properties", "enum", "const", "anyOf", "oneOf", "allOf", "$ref"];
    let is_schema = keys.iter().any(|key| schema.get(key).is_some());
    let (schema, types) = Importer::whole(schema);
    Spec::new(None, Vec::new(), types).schema_check(&schema).filter(|_| is_schema)
}

async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, ApiError> + Send + 'static,
) -> Result<T, ApiError> {
    tokio::task::spawn_blocking(work).await?
}

/// For a method that only reverses others.
fn expect_undo(context: &CallContext) -> Result<(), ApiError> {
    if context.is_undo() {
        Ok(())
    } else {
        Err(ApiError::new("forbidden", "only an undo may call this"))
    }
}
