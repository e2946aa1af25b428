//! Reverses a run's writes, with a script that the host writes from their compensations.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::execution::Execution;
use crate::journal::entry::{Entry, UNDO_MARK};
use crate::journal::{Log, OpenRun, RunState};
use crate::{Error, Reason, Remedy, Result, Run, RunStatus, Runner, Script, Setting, reopen};

/// What is left to reverse.
struct Reversal {
    script: Script,
    /// Each write, with its arguments and its result.
    writes: Vec<Value>,
    sources: Vec<String>,
}

pub(crate) async fn undo(runner: &Runner, id: &str, by: &str) -> Result<Run> {
    let is_dry = runner.is_dry;
    let original = reopen::claim(runner, id, move |log| {
        log.expect(&[RunStatus::Ok, RunStatus::Failed, RunStatus::Paused, RunStatus::Interrupted])?;
        if is_dry && log.state().end.is_none() {
            let message =
                format!("run {} may still write; deny it before you plan its undo", log.id);
            return Err(Error::because(Reason::Conflict, message));
        }
        Ok(())
    })
    .await?;
    let done = reverse(runner, &original, by.to_owned()).await;
    original.close().await;
    done
}

async fn reverse(runner: &Runner, original: &OpenRun, by: String) -> Result<Run> {
    // A source that keeps conversations apart must reverse the writes in that of the run.
    let begin = original.with(|log| Ok(log.state().begin.clone())).await?;
    let runner = &mut runner.clone();
    runner.caller.session.clone_from(&begin.session);
    runner.caller.history.clone_from(&begin.history);
    let reversal = {
        let runner = runner.clone();
        let by = by.clone();
        original.with(move |log| Reversal::of(&runner, log, &by)).await?
    };
    let Reversal { script, writes, sources } = reversal;
    if writes.is_empty() {
        return Ok(Run::new(0.into(), Vec::new(), script.doubts));
    }
    let loaded = runner.sandbox.load(runner.live.spec(), &script).await;
    let input = Value::Array(writes);
    let execution = Execution { runner, script: &script, loaded: &loaded, input: Some(&input) };
    let mut begin = execution.begin();
    begin.undoes = Some(original.log().id().into());
    begin.sources = sources;
    begin.asked_by = Some(by.clone());
    let own = execution.log_of(begin);
    if loaded.prepared.program.is_some() {
        let run = own.id.clone();
        let note = move |log: &mut Log| {
            if log.state().end.is_none() {
                log.push_denial(format!("{by} undid it"));
            }
            log.store_last(Entry::Undo { run })
        };
        original.with(note).await?;
    }
    execution.run_and_close(&own.open()).await
}

/// The calls of a run that its earlier undos have reversed.
fn reversed_already(runner: &Runner, state: &RunState, by: &str) -> Result<HashSet<u64>> {
    let journal = runner.own_journal()?;
    let mut reversed = HashSet::new();
    for earlier in &state.undone_by {
        let undo = match Log::read(journal, earlier) {
            Ok(undo) => undo,
            // It never wrote, so it was never recorded.
            Err(error) if error.reason() == Some(Reason::NotFound) => continue,
            Err(error) => return Err(error),
        };
        match undo.state().status() {
            RunStatus::Ok | RunStatus::Failed => {
                reversed.extend(undo.state().reversed_calls());
                // If it were resumed as well, it would repeat what this undo does.
                if undo.state().was_stopped_by_a_limit() {
                    journal.deny(earlier, by)?;
                }
            }
            // This undo takes the place of an earlier one's plan.
            RunStatus::Planned => _ = journal.deny(earlier, by)?,
            _ => {
                let message = format!(
                    "run {earlier} is undoing it already; approve, resume or deny that one"
                );
                return Err(Error::because(Reason::Conflict, message));
            }
        }
    }
    Ok(reversed)
}

impl Reversal {
    fn of(runner: &Runner, log: &Log, by: &str) -> Result<Self> {
        let reversed = reversed_already(runner, log.state(), by)?;
        let mut cases = String::new();
        let mut writes = Vec::new();
        let mut doubts = Vec::new();
        for write in log.state().applied_writes().rev() {
            let call = &write.record.call;
            if reversed.contains(&write.record.id) {
                continue;
            }
            let method = runner.live.spec().get(&call.method);
            if runner.queue.is_some() && method.is_none() {
                let message =
                    format!("to undo api.{}, the API's shape is needed here", call.method);
                return Err(Error::config(message).with_remedy(Remedy::Set(Setting::Spec)));
            }
            let result = write.record.result.as_ref().or(write.withheld.as_ref());
            match method.and_then(|method| method.undo.as_deref()) {
                None => doubts
                    .push(format!("not undone, since it has no compensation: {}", call.text())),
                Some(line) if result.is_none() && line.contains("result") => {
                    doubts.push(format!("not undone, since its result was lost: {}", call.text()));
                }
                Some(line) => {
                    let line = line.trim().trim_end_matches(';');
                    let case =
                        format!("  if (method === {}) await ({line});\n", json!(call.method));
                    if !cases.contains(&case) {
                        cases += &case;
                    }
                    writes.push(json!({ "id": write.record.id, "method": call.method, "args": call.args, "result": result }));
                }
            }
        }
        if runner.is_dry && !writes.is_empty() && log.state().was_stopped_by_a_limit() {
            doubts.push(format!("now that its undo is planned, run {} cannot be resumed", log.id));
        }
        let code = format!(
            "for (const {{ id, method, args, result }} of input) {{\n  {UNDO_MARK}\n{cases}}}\nreturn input.length;"
        );
        let mut script = Script::new(code).taking_input();
        script.request = Some(format!("Undo run {}", log.id));
        script.doubts = doubts;
        Ok(Self { script, writes, sources: log.state().sources.clone() })
    }
}
