//! The commands on recorded runs.

use std::fmt::Write;
use std::process::ExitCode;
use std::time::Duration;

use serde_json::json;
use standin::{
    ApiCall, CallRecord, Error, ErrorKind, Journal, Remedy, Resolution, Result, Run, RunRecord,
    RunStatus, RunSummary, Runner, Script,
};

use crate::args::{Approve, CarryOn, Resolve, Runs};
use crate::output::{Output, confirm, is_interactive, note, print, printable, remedy, warn};
use crate::progress::Progress;
use crate::running::{journal, present, runner, user};
use crate::sources::Api;

const NO_RUNS: &str = "no runs are recorded";

pub fn runs(runs: &Runs, output: &Output) -> Result<ExitCode> {
    let journal = journal()?;
    if let Some(id) = &runs.id {
        let record = journal.run(&if id == "last" { last(&journal)? } else { id.clone() })?;
        return Ok(output.record(json!({ "run": record }), &describe(&record), &record.value));
    }
    if let Some(days) = runs.prune {
        return prune(&journal, days, output);
    }
    if runs.export {
        return export(&journal);
    }
    let all = journal.runs()?;
    Ok(if all.is_empty() {
        output.record(json!({ "runs": [] }), NO_RUNS, &json!([]))
    } else if output.is_for_people() {
        output.report("runs", &all.iter().map(listed).collect(), json!({}))
    } else {
        output.report("runs", &json!(all), json!({}))
    })
}

fn status_of(run: &RunSummary) -> String {
    match run.writes_undone {
        0 if run.denied => "denied".into(),
        0 => word(run.status),
        undone if undone == run.writes_made => "undone".into(),
        _ => "partly undone".into(),
    }
}

fn listed(run: &RunSummary) -> serde_json::Value {
    let writes = (run.writes_made > 0).then(|| run.progress());
    let asked_by = run.asked_by.as_ref().or(run.owner.as_ref());
    json!({ "id": run.id, "status": status_of(run), "started": run.started, "asked by": asked_by, "request": run.request, "writes": writes })
}

fn last(journal: &Journal) -> Result<String> {
    let newest = journal.runs()?.into_iter().next();
    newest
        .map(|run| run.id)
        .ok_or_else(|| crate::config(format!("{NO_RUNS}; a run that only reads leaves no record")))
}

fn prune(journal: &Journal, days: u32, output: &Output) -> Result<ExitCode> {
    let removed = journal.prune(Duration::from_secs(u64::from(days) * 24 * 3600))?;
    let can_be_resumed = |run: RunRecord| matches!(run.remedy, Some(Remedy::RaiseAndResume { .. }));
    let is_unfinished = |run: &&RunSummary| match run.status {
        RunStatus::Ok => false,
        RunStatus::Failed => journal.run(&run.id).is_ok_and(can_be_resumed),
        _ => true,
    };
    let unfinished = journal.runs()?.iter().filter(is_unfinished).count();
    let mut text = format!("removed {removed} run(s)");
    if unfinished > 0 {
        text += &format!("; {unfinished} that are unfinished stay, until `standin deny` ends them");
    }
    Ok(output.either(json!({ "removed": removed, "unfinished": unfinished }), &text))
}

fn export(journal: &Journal) -> Result<ExitCode> {
    let mut code = ExitCode::SUCCESS;
    for record in journal.export()? {
        match record {
            Ok(record) => {
                let printed = print(&json!(record).to_string(), ExitCode::SUCCESS);
                if printed != ExitCode::SUCCESS {
                    return Ok(printed);
                }
            }
            Err(error) => {
                warn(&format!("left out of the export: {}", error.problem().expose()));
                code = ExitCode::from(2);
            }
        }
    }
    Ok(code)
}

fn word(value: impl serde::Serialize) -> String {
    json!(value).as_str().unwrap_or_default().replace('_', " ")
}

fn describe(run: &RunRecord) -> String {
    let summary = &run.summary;
    let mut text =
        format!("run {}: {}\nbegan: {}\n", summary.id, status_of(summary), summary.started);
    add(&mut text, "ended", &run.ended);
    add(&mut text, "owner", &summary.owner);
    add(&mut text, "asked by", &summary.asked_by);
    add(&mut text, "writes", (summary.writes_made > 0).then(|| summary.progress()));
    add(&mut text, "request", &summary.request);
    add(&mut text, "source", &run.sources);
    add(&mut text, "input", &run.input);
    add(&mut text, "script", [format!("\n{}", run.script)]);
    for call in &run.calls {
        add(&mut text, &format!("call {}", call.id), [describe_call(call)]);
    }
    add(&mut text, "revision", (!run.waiting.is_empty()).then_some(run.revision));
    add(&mut text, "waiting", run.waiting.iter().map(ApiCall::text));
    add(&mut text, "log", &run.logs);
    add(&mut text, "warning", &run.warnings);
    let error =
        run.error.as_ref().map(|(_, problem)| remedy::with_remedy(problem, run.remedy.as_ref()));
    add(&mut text, "error", error);
    add(&mut text, "value", (!run.value.is_null()).then_some(&run.value));
    add(&mut text, "undo", &run.undone_by);
    printable(&text)
}

/// Adds a line for each value.
fn add(text: &mut String, label: &str, values: impl IntoIterator<Item = impl ToString>) {
    for value in values {
        _ = writeln!(text, "{label}: {}", value.to_string().trim_end().replace('\n', "\n    "));
    }
}

fn describe_call(call: &CallRecord) -> String {
    let mut text = format!("{}\n{}", call.call.text(), word(call.state));
    if let Some(result) = &call.result {
        text += &format!(": {result}");
    }
    if let Some((by, time)) = &call.approved {
        text += &format!("\napproved by {by} at {time}");
    }
    if let Some(time) = &call.sent {
        text += &format!("\nsent at {time}");
    }
    if call.undone {
        text += "\nundone";
    }
    if let Some((by, time)) = &call.resolved {
        text += &format!("\nresolved by {by} at {time}");
    }
    text
}

pub fn deny(id: &str, output: &Output) -> Result<ExitCode> {
    let record = journal()?.deny(id, &user())?;
    let error =
        Error::new(ErrorKind::Denied, format!("run {id} was denied; nothing more of it is sent"));
    Ok(output.failure_of_run(&error, Some(id), &record.made))
}

pub fn resolve(resolve: Resolve, output: &Output) -> Result<ExitCode> {
    let resolution =
        if resolve.applied { Resolution::Applied(resolve.result) } else { Resolution::NotApplied };
    let record = journal()?.resolve(&resolve.id, resolve.call, resolution, &user())?;
    let latest = record.calls.iter().max_by_key(|it| it.resolved.as_ref().map(|(_, time)| time));
    let write = printable(&latest.map(|it| it.call.text()).unwrap_or_default());
    let fate = if resolve.applied { "happened" } else { "did not happen" };
    let advice = match record.summary.status {
        RunStatus::UnknownOutcome => "another of its writes is still unknown".into(),
        _ => format!("`standin resume {}` carries it on", resolve.id),
    };
    Ok(output
        .either(json!({ "run": resolve.id }), &format!("recorded that {write} {fate}; {advice}")))
}

pub async fn approve(flags: Approve, output: &Output) -> Result<ExitCode> {
    let mut record = begun(&flags.run, output)?;
    let api = open(&flags.run, output).await?;
    match flags.revision {
        Some(revision) => record.revision = revision,
        // Nothing says that these are the calls which its user has seen.
        None if is_interactive() && !flags.run.running.yes && !record.waiting.is_empty() => {
            present(&record.waiting, &api.spec, Some(&record.summary.id));
            if !confirm(&format!("Make {} call(s)?", record.waiting.len()), false) {
                note("nothing was approved, and the run still waits");
                return Ok(ExitCode::from(3));
            }
        }
        None => {}
    }
    let approve = async |runner: Runner| runner.approve(&record, &user()).await;
    let (run, output) = with_runner(&flags.run, &api, output, approve).await?;
    Ok(output.run(&run))
}

pub async fn resume(flags: CarryOn, output: &Output) -> Result<ExitCode> {
    let id = begun(&flags, output)?.summary.id;
    let api = open(&flags, output).await?;
    let (run, output) =
        with_runner(&flags, &api, output, async |runner| runner.resume(&id).await).await?;
    Ok(output.run(&run))
}

pub async fn undo(flags: CarryOn, output: &Output) -> Result<ExitCode> {
    let id = journal()?.run(&flags.id)?.summary.id;
    let api = open(&flags, output).await?;
    let (run, output) =
        with_runner(&flags, &api, output, async |runner| runner.undo(&id, &user()).await).await?;
    if run.planned().is_none() {
        note(&format!("reversed {} write(s)", run.value().expose()));
    }
    Ok(output.run(&run))
}

/// The record of a run that is to be carried on.
fn begun(flags: &CarryOn, output: &Output) -> Result<RunRecord> {
    let record = journal()?.run(&flags.id)?;
    if flags.running.dry_run {
        let id = &flags.id;
        return Err(crate::config(format!(
            "a run that has begun has no dry run; `standin runs {id}` shows what it waits for"
        )));
    }
    output.about("script", &Script::new(&record.script));
    Ok(record)
}

async fn open(flags: &CarryOn, output: &Output) -> Result<Api> {
    crate::command_line::expect_nothing_hidden()?;
    let api = flags.sources.open(&flags.sandbox).await?;
    output.about_api(&api.spec);
    Ok(api)
}

/// Also gives the output that saves the run's value.
async fn with_runner(
    flags: &CarryOn,
    api: &Api,
    output: &Output,
    work: impl AsyncFnOnce(Runner) -> Result<Run>,
) -> Result<(Run, Output)> {
    let output = output.saving_to(flags.saving.destination(api)?);
    let progress = Progress::start("starting");
    Ok((work(runner(api, &flags.running, &progress).await?).await?, output))
}
