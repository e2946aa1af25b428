//! The routes that change the workspace or the glossary.

use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use axum::body::Body;
use futures_util::StreamExt;
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;

use super::api::ok;
use super::bodies::{Annotating, Meaning};
use super::request::RequestContext;
use super::workspace::{Change, Workspace};
use super::{blocking, config, lock, new_id};
use crate::{Error, Meant, Reason, Result};

const MAX_FILE: u64 = 4 << 30;
const MAX_NAME: usize = 200;
const MAX_DESCRIPTION: usize = 2000;
/// For each token, in memory.
const MAX_MEANINGS: usize = 1000;
/// How long the next piece of a file is waited for.
const PATIENCE: Duration = Duration::from_secs(30);

/// A file that is being received. It is removed unless it has been moved.
struct Received(PathBuf);

impl Drop for Received {
    fn drop(&mut self) {
        _ = std::fs::remove_file(&self.0);
    }
}

fn expect_file_name(name: &str) -> Result<()> {
    let is_odd = |c: char| c.is_control() || matches!(c, '/' | '\\' | ':');
    if name.is_empty() || name.starts_with('.') || name.contains(is_odd) || name.len() > MAX_NAME {
        return Err(config(format!(
            "a file's name may have {MAX_NAME} bytes, no dot at its start, and no slash or colon; rename it"
        )));
    }
    Ok(())
}

fn too_large() -> Error {
    config("a file that is added here may have 4 GB; give a larger one when the server is started")
}

async fn receive(body: Body, path: &Path) -> Result<()> {
    let failed = |error| config(format!("cannot keep the file: {error}"));
    let cut_off = || config("the file did not arrive whole; add it again");
    let mut file = tokio::fs::File::from_std(crate::text::private_file(path).map_err(failed)?);
    let mut pieces = body.into_data_stream();
    let mut size = 0;
    while let Some(piece) =
        tokio::time::timeout(PATIENCE, pieces.next()).await.map_err(|_| cut_off())?
    {
        let piece = piece.map_err(|_| cut_off())?;
        size += piece.len() as u64;
        if size > MAX_FILE {
            return Err(too_large());
        }
        file.write_all(&piece).await.map_err(failed)?;
    }
    file.flush().await.map_err(failed)
}

impl RequestContext {
    /// All tokens share the sources, so only one that sees everything may change them.
    pub fn workspace(&self) -> Result<&dyn Workspace> {
        let refusal = match &self.state.server.workspace {
            Some(workspace) if self.owner.is_none() => return Ok(&**workspace),
            Some(_) => "only the server's owner can change its sources",
            None => "this server's sources cannot be changed while it runs",
        };
        Err(Error::because(Reason::Forbidden, refusal))
    }

    async fn change(&self, change: Change) -> Result<()> {
        let _turn = self.state.changing.lock().await;
        let outdates_answers = match &change {
            Change::AddFile { name, .. } => self.workspace()?.choices().files.contains(name),
            other => matches!(other, Change::RemoveFile { .. }),
        };
        let api = self.workspace()?.change(change).await?;
        *lock(&self.state.changed_api) = Some(api);
        self.state.files_version.fetch_add(outdates_answers.into(), Relaxed);
        Ok(())
    }

    pub async fn add_file(&self, name: String, length: Option<u64>, body: Body) -> Result<Value> {
        let folder = self.workspace()?.choices().folder;
        expect_file_name(&name)?;
        if length > Some(MAX_FILE) {
            return Err(too_large());
        }
        let received = Received(folder.join(format!(".{}.part", new_id())));
        receive(body, &received.0).await?;
        self.change(Change::AddFile { name, received: received.0.clone() }).await?;
        ok(json!({}))
    }

    pub async fn remove_file(&self, name: String) -> Result<Value> {
        if !self.workspace()?.choices().files.contains(&name) {
            return Err(Error::because(
                Reason::NotFound,
                format!("no file {name:?} was added here"),
            ));
        }
        self.change(Change::RemoveFile { name }).await?;
        ok(json!({}))
    }

    pub async fn annotate(&self, table: &str, given: Annotating) -> Result<Value> {
        let Annotating { column, description, reveal } = given;
        let subject = column.as_ref().map_or(table.to_owned(), |it| format!("{table}.{it}"));
        // Only a column's own name gets past this, so no pattern can reveal others with it.
        self.toolbox().gate.mock.spec().with_description(&subject, "")?;
        if reveal.is_some() && column.is_none() {
            return Err(config("name the `column` to reveal"));
        }
        if let Some(words) = description {
            if words.chars().count() > MAX_DESCRIPTION {
                return Err(config(format!("a description may have {MAX_DESCRIPTION} characters")));
            }
            self.change(Change::Describe { subject: subject.clone(), words: words.trim().into() })
                .await?;
        }
        if let Some(is_revealed) = reveal {
            self.change(Change::Reveal { column: subject, is_revealed }).await?;
        }
        ok(json!({}))
    }

    /// It holds for this token's later runs. The owner's answer is also kept for later starts.
    pub async fn add_meaning(&self, Meaning { unmatched, values }: Meaning) -> Result<Value> {
        let meant = if values.is_empty() { Meant::Nothing } else { Meant::Values(values) };
        {
            let mut all = lock(&self.state.meanings);
            let own = all.entry(self.owner.clone()).or_default();
            if own.len() >= MAX_MEANINGS {
                return Err(config(format!(
                    "a token may give {MAX_MEANINGS} meanings until the server restarts"
                )));
            }
            own.push((unmatched.clone(), meant.clone()));
        }
        let context = self.clone();
        let keep = move || context.workspace()?.remember(&unmatched, &meant);
        let warnings = match blocking(keep).await {
            Err(error) if error.reason() != Some(Reason::Forbidden) => {
                vec![format!("{error}; your answer holds only until the server stops")]
            }
            _ => Vec::new(),
        };
        ok(json!({ "warnings": warnings }))
    }
}
