//! Records how a run stopped, and tells its caller the same.

use serde_json::Value;

use crate::guard::Findings;
use crate::journal::Log;
use crate::journal::entry::{End, Entry, now};
use crate::{Error, ErrorKind, Evidence, Remedy, Result, Run, Unmatched};

/// Bytes of a run's value that the journal keeps.
const MAX_VALUE: usize = 16 << 20;

/// A script that has ended, paused or failed.
pub(super) struct Stop {
    pub result: Result<Value>,
    pub altered: Option<String>,
    pub logs: Vec<String>,
    pub warnings: Vec<String>,
    pub unmatched: Vec<Unmatched>,
    pub evidence: Evidence,
    pub findings: Findings,
    pub passes_check: bool,
    pub is_dry: bool,
    pub records_all: bool,
}

pub(super) fn finish(log: &mut Log, mut stop: Stop) -> Result<Run> {
    if let Err(failure) = record(log, &mut stop) {
        let why = failure.problem().expose();
        stop.warnings.push(format!("the end of the run was not recorded: {why}"));
    }
    let mut facts = log.facts();
    facts.unmatched = stop.unmatched;
    if stop.is_dry || stop.result.is_ok() {
        facts.waiting = stop.findings.plan;
    }
    match stop.result {
        Ok(value) => Ok(Run {
            is_dry: stop.is_dry,
            facts,
            evidence: stop.evidence,
            reads: stop.findings.reads.map(|reads| reads.list).unwrap_or_default(),
            altered: stop.altered,
            ..Run::new(value, stop.logs, stop.warnings)
        }),
        Err(error) if !stop.passes_check => Err(error.of_run(facts)),
        Err(error) => Err(error.with_output(stop.logs, stop.warnings).of_run(facts)),
    }
}

/// Stores the run's last entry, if it gets one. What its caller is told may change with that.
fn record(log: &mut Log, stop: &mut Stop) -> Result<()> {
    let failure = stop.result.as_ref().err();
    let kind = failure.map(Error::kind);
    if log.state().unknown_writes().next().is_some() {
        let why = failure.map_or("a write was not answered", |error| error.problem().expose());
        stop.result = Err(log.unknown_outcome(why).at(failure.and_then(Error::place)));
        return log.store_last(Entry::Paused {
            calls: Vec::new(),
            logs: stop.logs.clone(),
            time: now(),
            unmatched: Vec::new(),
        });
    }
    // In these three cases the run stays as it was, for the right API or settings to carry on.
    if stop.findings.diverged && kind != Some(ErrorKind::Limit) {
        let message = "the script did not do what it did before, so nothing was sent; carry it on with the sources, functions and limits that it began with";
        stop.result = Err(Error::new(ErrorKind::Drift, message));
        log.drop_unstored();
        return Ok(());
    }
    if !stop.passes_check && !stop.records_all {
        log.drop_unstored();
        return Ok(());
    }
    let is_stored = log.stored_id().is_some();
    if is_stored && matches!(kind, Some(ErrorKind::Paused | ErrorKind::Source | ErrorKind::Config))
    {
        return Ok(());
    }
    let is_planned = kind.is_none() && !stop.findings.plan.is_empty();
    if is_planned || is_stored || stop.records_all {
        return store_end(log, stop, is_planned);
    }
    if log.state().applied_writes().next().is_some() {
        warn_against_repeating(stop);
    }
    Ok(())
}

fn store_end(log: &mut Log, stop: &mut Stop, is_planned: bool) -> Result<()> {
    let is_queued = log.state().order.is_some();
    let kept = stop.result.as_ref().ok().filter(|value| value.to_string().len() <= MAX_VALUE);
    let mut end = End {
        time: now(),
        value: kept.cloned().unwrap_or_default(),
        logs: stop.logs.clone(),
        warnings: stop.warnings.clone(),
        unmatched: stop.unmatched.clone(),
        evidence: stop.evidence.clone(),
        altered: stop.altered.clone(),
        // With no whole tape, it could not be replayed.
        is_final: stop.is_dry || log.check_room().is_err(),
        ..End::default()
    };
    // Whoever queued it has only the journal to read the value from.
    if is_queued && stop.result.is_ok() && kept.is_none() {
        stop.result =
            Err(Error::new(ErrorKind::Limit, "a worker's run may return 16 MB; return less"));
        end.is_final = true;
    } else if is_planned {
        log.drop_unstored_steps();
        // Its approval needs the unmatched terms and the warnings, and only whoever queued it needs the rest.
        if !is_queued {
            end = End { unmatched: end.unmatched, warnings: end.warnings, ..End::default() };
        }
        return log.store_last(Entry::Plan {
            calls: stop.findings.plan.clone(),
            clock: std::mem::take(&mut stop.findings.clock),
            remembered: std::mem::take(&mut stop.findings.remembered_for_plan),
            logs: stop.logs.clone(),
            end: (is_queued || !end.unmatched.is_empty() || !end.warnings.is_empty())
                .then(|| end.into()),
        });
    }
    if let Err(error) = &mut stop.result {
        if let Some(&Remedy::Raise(setting)) = error.remedy()
            && log.state().applied_writes().next().is_some()
            && !end.is_final
        {
            *error =
                error.clone().with_remedy(Remedy::RaiseAndResume { setting, run: log.id.clone() });
        }
        end.error = Some((error.kind(), error.problem().expose().into()));
        end.remedy = error.remedy().cloned();
        end.place = error.place();
    }
    log.store_last(Entry::End(end.into()))
}

/// Without a journal a run cannot be resumed, and "raise the limit" alone would have it write twice.
fn warn_against_repeating(stop: &mut Stop) {
    if stop.result.as_ref().is_err_and(|error| error.kind() == ErrorKind::Limit) {
        let warning = "the run has made writes, which running it again would repeat; with a journal it could be resumed";
        stop.warnings.push(warning.into());
    }
}
