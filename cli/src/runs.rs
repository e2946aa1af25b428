//! The commands on recorded runs.

use std::fmt::Write;
use std::process::ExitCode;
use std::time::Duration;

use serde_json::{Value, json};
use standin::{Error, ErrorKind, Resolution, Result, RunRecord, RunStatus, Script};

use crate::args::{CarryOn, Resolve, Runs};
use crate::output::{Output, printable};
use crate::progress::Progress;
use crate::running::{journal, runner, user};

pub fn runs(runs: &Runs, output: &Output) -> Result<ExitCode> {
    let journal = journal()?;
    if let Some(id) = &runs.id {
        let record = journal.run(id)?;
        return Ok(output.either(json!({ "run": record }), &describe(&record)));
    }
    if let Some(days) = runs.prune {
        let count = journal.prune(Duration::from_secs(u64::from(days) * 24 * 3600))?;
        return Ok(output.either(json!({ "removed": count }), &format!("removed {count} run(s)")));
    }
    let all = journal.runs()?;
    if runs.export {
        let mut lines = all.iter().rev().map(|run| {
            Ok(crate::output::print(&json!(journal.run(&run.id)?).to_string(), ExitCode::SUCCESS))
        });
        return lines
            .find(|code| !matches!(code, Ok(ExitCode::SUCCESS)))
            .unwrap_or(Ok(ExitCode::SUCCESS));
    }
    Ok(if all.is_empty() {
        output.either(json!({ "runs": [] }), "no runs are recorded")
    } else {
        output.report("runs", &json!(all), json!({}))
    })
}

fn word(value: impl serde::Serialize) -> String {
    json!(value).as_str().unwrap_or_default().replace('_', " ")
}

fn describe(run: &RunRecord) -> String {
    let mut text = format!(
        "run {}: {}\nbegan: {}\n",
        run.summary.id,
        word(run.summary.status),
        run.summary.started
    );
    let mut line = |label: &str, value: &str| {
        _ = writeln!(text, "{label}: {}", value.trim_end().replace('\n', "\n    "))
    };
    run.ended.iter().for_each(|it| line("ended", it));
    run.summary.owner.iter().for_each(|it| line("owner", it));
    run.summary.request.iter().for_each(|it| line("request", it));
    run.sources.iter().for_each(|it| line("source", it));
    run.input.iter().for_each(|it| line("input", &it.to_string()));
    line("script", &format!("\n{}", run.script));
    for call in &run.calls {
        let mut story = format!("{}\n{}", call.call.text(), word(call.state));
        story.extend(call.result.iter().map(|it| format!(": {it}")));
        story
            .extend(call.approved.iter().map(|(by, time)| format!("\napproved by {by} at {time}")));
        story.extend(call.sent.iter().map(|time| format!("\nsent at {time}")));
        story
            .extend(call.resolved.iter().map(|(by, time)| format!("\nresolved by {by} at {time}")));
        line(&format!("call {}", call.id), &story);
    }
    run.waiting.iter().for_each(|it| line("waiting", &it.text()));
    run.logs.iter().for_each(|it| line("log", it));
    run.warnings.iter().for_each(|it| line("warning", it));
    run.error.iter().for_each(|(_, message)| line("error", message));
    Some(&run.value)
        .into_iter()
        .filter(|it| **it != Value::Null)
        .for_each(|it| line("value", &it.to_string()));
    run.undone_by.iter().for_each(|it| line("undo", it));
    printable(&text)
}

pub fn deny(id: &str) -> Result<ExitCode> {
    journal()?.deny(id, &user())?;
    Err(Error::new(ErrorKind::Denied, format!("run {id} was denied; nothing more of it is sent")))
}

pub fn resolve(resolve: Resolve, output: &Output) -> Result<ExitCode> {
    let resolution =
        if resolve.applied { Resolution::Applied(resolve.result) } else { Resolution::NotApplied };
    let advice =
        match journal()?.resolve(&resolve.id, resolve.call, resolution, &user())?.summary.status {
            RunStatus::UnknownOutcome => "another of its writes is still unknown".into(),
            _ => format!("`standin resume {}` carries it on", resolve.id),
        };
    Ok(output.either(json!({ "run": resolve.id }), &format!("recorded; {advice}")))
}

pub enum Verb {
    Approve,
    Resume,
    Undo,
}

pub async fn carry_on(verb: Verb, flags: CarryOn, output: &Output) -> Result<ExitCode> {
    let record = journal()?.run(&flags.id)?;
    if !matches!(verb, Verb::Undo) {
        if flags.running.dry_run {
            return Err(Error::new(
                ErrorKind::Config,
                format!(
                    "a run that has begun has no dry run; `standin runs {}` shows what it waits for",
                    flags.id
                ),
            ));
        }
        output.about("script", &Script::new(&record.script));
    }
    let api = flags.sources.open(&flags.sandbox).await?;
    let progress = Progress::start("starting");
    let runner = runner(&api, &flags.running, &progress).await?;
    let run = match verb {
        Verb::Approve => runner.approve(&record, &user()).await?,
        Verb::Resume => runner.resume(&flags.id).await?,
        Verb::Undo => runner.undo(&flags.id, &user()).await?,
    };
    drop(progress);
    if matches!(verb, Verb::Undo) && run.planned().is_none() {
        crate::output::note(&format!("reversed {} write(s)", run.value().expose()));
    }
    Ok(output.run(&run))
}
