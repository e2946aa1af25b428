//! What the page changes, and where that is kept.
//!
//! Descriptions and meanings go to the files that every command reads. Added files and revealed columns go to a folder
//! in `STANDIN_HOME`, one for each set of sources, so that one project's data never turns up in another.

use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use standin::workspace::{Change, Choices};
use standin::{Error, Live, Meant, Mock, Result, Unmatched};

use crate::args::{SandboxFlags, Serve};
use crate::output::{remedy, warn};
use crate::settings::keep_description;
use crate::sources::{Additions, Api, Opened, Sources};
use crate::{config, environment, glossary};

const VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
struct Stored {
    standin_page: u64,
    #[serde(default)]
    revealed: Vec<String>,
}

pub struct Workspace {
    sources: Sources,
    sandbox: SandboxFlags,
    glossary: PathBuf,
    /// The file of the revealed columns.
    settings: PathBuf,
    folder: PathBuf,
    current: tokio::sync::Mutex<Current>,
    choices: Mutex<Choices>,
}

#[derive(Default)]
struct Current {
    additions: Additions,
    opened: Opened,
    /// The added files that are left out, each with why.
    failed: Vec<(PathBuf, String)>,
}

fn name_of(file: &Path) -> String {
    file.file_name().unwrap_or_default().to_string_lossy().into()
}

fn cannot(what: &str, file: &Path) -> impl Fn(std::io::Error) -> Error {
    let start = format!("cannot {what} {}", file.display());
    move |error| config(format!("{start}: {error}"))
}

fn read_revealed(file: &Path) -> Result<Vec<String>> {
    if !file.exists() {
        return Ok(Vec::new());
    }
    let unreadable = |why: String| config(format!("cannot read {}: {why}", file.display()));
    let stored: Stored = serde_json::from_str(&standin::text::read(file)?)
        .map_err(|error| unreadable(format!("{error}; remove it, and reveal its columns anew")))?;
    match stored.standin_page {
        VERSION => Ok(stored.revealed),
        other => Err(unreadable(format!(
            "it has format {other}, and this standin reads format {VERSION}; upgrade standin"
        ))),
    }
}

/// Files whose arrival a crash has cut off. A newer one may be another server's.
fn remove_leftovers(folder: &Path) {
    for file in folder.read_dir().into_iter().flatten().flatten() {
        let age =
            file.metadata().and_then(|it| it.modified()).ok().and_then(|it| it.elapsed().ok());
        if name_of(&file.path()).starts_with('.') && age > Some(Duration::from_secs(3600)) {
            _ = std::fs::remove_file(file.path());
        }
    }
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let files = folder.read_dir().into_iter().flatten().flatten().map(|it| it.path());
    let mut files: Vec<PathBuf> = files.filter(|it| !name_of(it).starts_with('.')).collect();
    // SQLite keeps these beside a database.
    files.retain(|it| ["-wal", "-shm", "-journal"].iter().all(|end| !name_of(it).ends_with(end)));
    files.sort();
    files
}

impl Workspace {
    /// An MCP client has another model than the page's, so what was added for one is not given to the other.
    pub async fn open(flags: &Serve, is_mcp: bool) -> Result<(Api, Self)> {
        let name =
            format!("{}{:016x}", if is_mcp { "mcp-" } else { "" }, flags.sources.fingerprint());
        let place = environment::home().join("pages").join(name);
        let place = std::path::absolute(&place).map_err(cannot("use", &place))?;
        let mut workspace = Self {
            sources: flags.sources.clone(),
            sandbox: flags.sandbox.clone(),
            glossary: PathBuf::new(),
            settings: place.join("page.json"),
            folder: place.join("files"),
            current: Default::default(),
            choices: Mutex::default(),
        };
        remove_leftovers(&workspace.folder);
        let mut current = Current::default();
        let mut api = workspace.with(&mut current, |_| {}).await?;
        // What was added must not keep the page from opening, since that is where it is removed.
        for file in files_in(&workspace.folder) {
            match workspace.with(&mut current, |it| it.files.push(file.clone())).await {
                Ok(with_it) => api = with_it,
                Err(error) => current.failed.push((file, remedy::message(&error))),
            }
        }
        let revealed = read_revealed(&workspace.settings)?;
        if !revealed.is_empty() {
            match workspace.with(&mut current, |it| it.revealed = revealed).await {
                Ok(with_them) => api = with_them,
                Err(error) => warn(&format!(
                    "{}; the columns that were revealed in the page are hidden again",
                    remedy::message(&error)
                )),
            }
        }
        api.warn();
        workspace.glossary = glossary::path(&flags.running, &api.folder);
        workspace.note(&current, &api);
        workspace.current = current.into();
        Ok((api, workspace))
    }

    /// Opens the API with the additions changed so. They stay as they were if that fails.
    async fn with(
        &self,
        current: &mut Current,
        change: impl FnOnce(&mut Additions),
    ) -> Result<Api> {
        let mut additions = current.additions.clone();
        change(&mut additions);
        let api = Box::pin(self.sources.open_with(&self.sandbox, &additions, &mut current.opened))
            .await?;
        // Another file of the same name must not find its column revealed.
        let is_there = |column: &String| api.spec.with_description(column, "").is_ok();
        additions.revealed.retain(is_there);
        current.additions = additions;
        Ok(api)
    }

    fn note(&self, current: &Current, api: &Api) {
        let mut choices = Choices::default();
        choices.folder = self.folder.canonicalize().unwrap_or_else(|_| self.folder.clone());
        let failed = current.failed.iter().map(|(file, _)| file);
        choices.files =
            current.additions.files.iter().chain(failed).map(|it| name_of(it)).collect();
        choices.revealed.clone_from(&current.additions.revealed);
        choices.descriptions = api.descriptions.iter().cloned().collect();
        choices.also_sent = api.extras.iter().map(|it| (*it).into()).collect();
        let problem =
            |(file, why): &(PathBuf, String)| format!("{} is not loaded: {why}", name_of(file));
        choices.problems = current.failed.iter().map(problem).collect();
        *self.choices.lock().unwrap_or_else(PoisonError::into_inner) = choices;
    }

    /// The file that it replaces comes back if this one cannot be read.
    async fn add_file(&self, current: &mut Current, name: &str, received: &Path) -> Result<Api> {
        let file = self.folder.join(name);
        let earlier = received.with_extension("earlier");
        let replaces = std::fs::rename(&file, &earlier).is_ok();
        let tables = current.opened.methods_of(&file);
        let without_it = current.opened.without(&file);
        let kept = std::mem::replace(&mut current.opened, without_it);
        let add = |additions: &mut Additions| {
            // Nobody has seen this file's values.
            additions
                .revealed
                .retain(|column| tables.iter().all(|it| !column.starts_with(&format!("{it}."))));
            if !additions.files.contains(&file) {
                additions.files.push(file.clone());
            }
        };
        let opened = match std::fs::rename(received, &file) {
            Ok(()) => self.with(current, add).await,
            Err(error) => Err(cannot("keep", &file)(error)),
        };
        _ = match (&opened, replaces) {
            (Ok(_), _) => std::fs::remove_file(&earlier),
            (Err(_), true) => std::fs::rename(&earlier, &file),
            (Err(_), false) => std::fs::remove_file(&file),
        };
        if opened.is_err() {
            current.opened = kept;
        }
        // Its user knows it by its name alone.
        let folder = format!("{}{}", self.folder.display(), std::path::MAIN_SEPARATOR);
        let api = opened.map_err(|error| config(remedy::message(&error).replace(&folder, "")))?;
        current.failed.retain(|(failed, _)| *failed != file);
        Ok(api)
    }

    async fn remove_file(&self, current: &mut Current, name: &str) -> Result<Api> {
        let file = self.folder.join(name);
        let api = self.with(current, |it| it.files.retain(|own| *own != file)).await?;
        current.failed.retain(|(failed, _)| *failed != file);
        if let Err(error) = std::fs::remove_file(&file) {
            current.failed.push((file, format!("its copy could not be deleted: {error}")));
        }
        Ok(api)
    }

    async fn make(&self, change: Change) -> Result<(Mock, Live)> {
        let current = &mut *self.current.lock().await;
        let revealed = current.additions.revealed.clone();
        let api = match change {
            Change::AddFile { name, received } => self.add_file(current, &name, &received).await?,
            Change::RemoveFile { name } => self.remove_file(current, &name).await?,
            Change::Describe { subject, words } => {
                keep_description(&self.sources.settings_file(), &subject, &words)?;
                self.with(current, |_| {}).await?
            }
            Change::Reveal { column, is_revealed } => {
                let change = |additions: &mut Additions| {
                    additions.revealed.retain(|it| *it != column);
                    additions.revealed.extend(is_revealed.then(|| column.clone()));
                };
                self.with(current, change).await?
            }
            _ => return Err(config("this command cannot make that change")),
        };
        if current.additions.revealed != revealed
            && let Err(error) = self.keep_revealed(&current.additions.revealed)
        {
            current.additions.revealed = revealed;
            return Err(error);
        }
        self.note(current, &api);
        Ok((api.mock(), api.live()?))
    }

    fn keep_revealed(&self, revealed: &[String]) -> Result<()> {
        standin::text::private_file(&self.settings).map_err(cannot("write", &self.settings))?;
        let stored = Stored { standin_page: VERSION, revealed: revealed.into() };
        standin::text::write_private(&self.settings, &format!("{:#}\n", serde_json::json!(stored)))
    }
}

impl standin::workspace::Workspace for Workspace {
    fn choices(&self) -> Choices {
        self.choices.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn change(
        &self,
        change: Change,
    ) -> Pin<Box<dyn Future<Output = Result<(Mock, Live)>> + Send + '_>> {
        Box::pin(self.make(change))
    }

    fn remember(&self, term: &Unmatched, meant: &Meant) -> Result<()> {
        // Two answers at once must not each write the file without the other.
        let _turn = self.choices.lock();
        glossary::keep(&self.glossary, term, meant)
    }
}
