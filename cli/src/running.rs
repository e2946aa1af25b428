//! The runner that the flags describe, and the person who approves its writes.

use std::path::Path;

use standin::{ApiCall, Decision, Journal, Result, Runner, Spec};

use crate::args::Running;
use crate::output::{ask, is_interactive, note, show_call, warn};
use crate::progress::Progress;
use crate::repeats::Earlier;
use crate::sources::Api;
use crate::value::show_calls;

/// Where runs are kept, if not in this user's home.
pub fn shared_journal() -> Option<String> {
    crate::environment::variable("STANDIN_JOURNAL")
}

pub fn journal() -> Result<Journal> {
    journal_at(shared_journal())
}

/// `place` is a file or a Postgres URL. With none, it is this user's own.
pub fn journal_at(place: Option<String>) -> Result<Journal> {
    let journal = match place {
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
    let mut runner = runner.glossary(crate::glossary::load(running, folder)?).asked_by(&user());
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
    let spec = api.spec.clone();
    let approver =
        move |calls: Vec<ApiCall>| std::future::ready(progress.aside(|| decide(&calls, &spec)));
    Ok(runner.on_approval(&user(), approver))
}

/// Shows calls to the person who is about to approve them. `run` is theirs.
pub fn present(calls: &[ApiCall], spec: &Spec, run: Option<&str>) {
    let earlier = Earlier::besides(run);
    note(&show_calls(calls, spec, &earlier.made_each(calls)));
    earlier.warnings(calls).iter().for_each(|it| warn(it));
}

fn decide(calls: &[ApiCall], spec: &Spec) -> Decision {
    present(calls, spec, crate::interrupt::writing_run().as_deref());
    let subject =
        if calls.len() == 1 { "this call".into() } else { format!("these {} calls", calls.len()) };
    loop {
        match ask(&format!(
            "Make {subject}? [y]es, [a]ll of this method, [n]o, [s]how in full, [l]ater:"
        ))
        .as_deref()
        {
            Some("y" | "yes") => return Decision::Approve,
            Some("a" | "all") => return Decision::ApproveMethods,
            Some("n" | "no") => return Decision::Deny,
            Some("l" | "later") | None => return Decision::Later,
            Some("s" | "show") => calls.iter().for_each(|call| note(&show_call(call))),
            Some(_) => {}
        }
    }
}
