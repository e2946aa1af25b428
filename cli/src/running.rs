//! The runner that the flags describe, and the person who approves its writes.

use std::path::Path;

use standin::{ApiCall, Decision, Journal, Result, Runner};

use crate::args::Running;
use crate::output::{ask, is_interactive, note, show_call};
use crate::progress::Progress;
use crate::sources::Api;

/// Where runs are kept, if not in this user's home.
pub fn shared_journal() -> Option<String> {
    crate::environment::variable("STANDIN_JOURNAL")
}

pub fn journal() -> Result<Journal> {
    let journal = match shared_journal() {
        Some(url) if url.contains("://") => Journal::postgres(&url)?,
        Some(file) => Journal::sqlite(file),
        None => Journal::sqlite(crate::environment::home().join("runs.db")),
    };
    // An empty key is a secret that failed to arrive, and no wish for clear text.
    match std::env::var_os("STANDIN_JOURNAL_KEY") {
        Some(_) => journal.encrypted_from_env(),
        None => Ok(journal),
    }
}

/// Whether workers carry the runs.
pub fn has_workers() -> bool {
    crate::environment::variable("STANDIN_QUEUE").is_some()
}

/// Who the audit trail names.
pub fn user() -> String {
    ["USER", "USERNAME", "LOGNAME"]
        .iter()
        .find_map(|name| std::env::var(name).ok())
        .unwrap_or_else(|| "the user".into())
}

/// One that never asks: what must wait pauses.
pub async fn unattended(api: &Api, running: &Running) -> Result<Runner> {
    let runner = if has_workers() {
        crate::cluster::runner(api).await?
    } else {
        Runner::new(api.live()?).journal(journal()?)
    };
    configured(runner.sandbox(api.sandbox.clone()), running, &api.folder)
}

/// `folder` is that of the settings.
pub fn configured(runner: Runner, running: &Running, folder: &Path) -> Result<Runner> {
    let mut runner = runner.glossary(crate::glossary::load(running, folder)?);
    if running.cache_reads {
        runner = runner.cache_reads();
    }
    if running.dry_run {
        runner = runner.dry_run();
    }
    let by = format!("{} (--yes)", user());
    if running.yes {
        runner = runner.allow_writes().on_approval(&by, async |_| Decision::ApproveMethods);
    }
    Ok(runner)
}

pub async fn runner(api: &Api, running: &Running, progress: &Progress) -> Result<Runner> {
    let runner = unattended(api, running)
        .await?
        .on_event(progress.of_runner())
        .on_event(crate::interrupt::watch);
    if !is_interactive() {
        return Ok(runner);
    }
    let (line, file) = (progress.share(), crate::glossary::path(running, &api.folder));
    let runner = runner.on_unmatched(move |term| {
        std::future::ready(line.aside(|| crate::glossary::ask(&term, &file)))
    });
    if running.yes {
        return Ok(runner);
    }
    let progress = progress.share();
    Ok(runner
        .on_approval(&user(), move |calls| std::future::ready(progress.aside(|| decide(&calls)))))
}

fn decide(calls: &[ApiCall]) -> Decision {
    calls.iter().for_each(|call| note(&show_call(call)));
    let subject =
        if calls.len() == 1 { "this call".into() } else { format!("these {} calls", calls.len()) };
    loop {
        match ask(&format!("Make {subject}? [y]es, [a]ll of this method, [n]o, [l]ater:"))
            .as_deref()
        {
            Some("y" | "yes") => return Decision::Approve,
            Some("a" | "all") => return Decision::ApproveMethods,
            Some("n" | "no") => return Decision::Deny,
            Some("l" | "later") | None => return Decision::Later,
            Some(_) => {}
        }
    }
}
