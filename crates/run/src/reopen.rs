//! Takes a run out of the journal to carry it on, if this runner may.

use std::sync::Arc;

use crate::execution::Execution;
use crate::journal::entry::{Entry, Functions, now};
use crate::journal::{Log, OpenRun, blocking};
use crate::{Error, Reason, Remedy, Result, Run, RunStatus, Runner, queue};

/// Claims a run that is this runner's to carry on, and has `prepare` look at it.
pub(crate) async fn claim(
    runner: &Runner,
    id: &str,
    prepare: impl FnOnce(&mut Log) -> Result<()> + Send + 'static,
) -> Result<Arc<OpenRun>> {
    let runner = runner.clone();
    let id = id.to_owned();
    blocking(move || {
        let mut log = Log::claim(runner.own_journal()?, &id)?;
        expect_user(&runner, &log)?;
        expect_sources(&runner, &log)?;
        prepare(&mut log)?;
        Ok(log.open())
    })
    .await
}

pub(crate) fn expect_user(runner: &Runner, log: &Log) -> Result<()> {
    let begin = &log.state().begin;
    let is_same_user = runner.is_users_api && runner.caller.user == begin.user;
    if !begin.is_users_api || is_same_user {
        return Ok(());
    }
    let message = format!(
        "run {} began with one user's own API, and this runner is not for that user; get one from Runner::for_user, with the `user` of the run's record",
        log.id
    );
    Err(Error::because(Reason::Forbidden, message))
}

pub(crate) fn expect_sources(runner: &Runner, log: &Log) -> Result<()> {
    let state = log.state();
    let is_for_any_worker = state.sources.is_empty() && !state.was_claimed && !state.has_steps;
    let ours = runner.live.binding_identities();
    if runner.queue.is_some() || is_for_any_worker && state.order.is_some() || state.sources == ours
    {
        return Ok(());
    }
    let message = format!(
        "run {} began against [{}], and this is [{}]; give the same sources",
        log.id,
        state.sources.join(" and "),
        ours.join(" and ")
    );
    Err(Error::because(Reason::Forbidden, message))
}

/// Claims a run, and notes an approval of what it waited for at `revision`. That is not stored yet.
pub(crate) async fn approved(
    runner: &Runner,
    id: &str,
    revision: usize,
    by: &str,
) -> Result<Arc<OpenRun>> {
    let by = by.to_owned();
    let glossary = runner.current_glossary();
    claim(runner, id, move |log| {
        log.expect(&[RunStatus::Paused, RunStatus::Planned])?;
        if log.state().revision != revision {
            let message = format!("run {} has moved on, so nothing was approved", log.id);
            let remedy = Remedy::ShowRun(log.id.clone());
            return Err(Error::because(Reason::Conflict, message).with_remedy(remedy));
        }
        let first = &log.state().begin.glossary;
        if log.state().unmatched().iter().any(|it| glossary.has_learnt(&it.term, first)) {
            let message = format!(
                "run {} chose its writes before one of its terms was given a meaning, so nothing was approved; deny it, and run the script again",
                log.id
            );
            return Err(Error::because(Reason::Conflict, message));
        }
        if log.state().status() == RunStatus::Planned {
            log.push(Entry::PlanApproved { by, time: now() });
            return Ok(());
        }
        let held: Vec<u64> = log.state().held_calls().map(|call| call.id).collect();
        for call in held {
            log.push(Entry::Approved { call, by: by.clone(), time: now(), planned: None });
        }
        Ok(())
    })
    .await
}

pub(crate) async fn resumed(runner: &Runner, id: &str) -> Result<Arc<OpenRun>> {
    claim(runner, id, |log| {
        if log.state().was_stopped_by_a_limit() {
            return Ok(());
        }
        log.expect(&[RunStatus::Interrupted, RunStatus::Paused, RunStatus::Queued])
    })
    .await
}

pub(crate) async fn carry_on_and_close(runner: &Runner, run: &Arc<OpenRun>) -> Result<Run> {
    if runner.queue.is_some() {
        // Whether it is a dry run is the run's own to say.
        return queue::run_elsewhere(&Runner { is_dry: false, ..runner.clone() }, run).await;
    }
    let done = carry_on(Runner { records_all: false, ..runner.clone() }, run).await;
    run.close().await;
    done
}

/// Carries a claimed run on in this process, with the settings that it began with.
pub(crate) async fn carry_on(mut runner: Runner, run: &Arc<OpenRun>) -> Result<Run> {
    let (begin, functions, is_dry) = run
        .with(|log| {
            let state = log.state();
            Ok((state.begin.clone(), state.functions.clone(), state.is_dry()))
        })
        .await?;
    runner.is_dry = is_dry;
    runner.records_all |= is_dry;
    runner.live = runner.live.renewed().await.unwrap_or(runner.live).held_to(&begin.methods);
    runner.sandbox.timezone.clone_from(&begin.timezone);
    if let Some(functions) = &functions {
        runner.sandbox = functions.restore(&runner.sandbox)?;
    }
    runner.caller.user.clone_from(&begin.user);
    runner.caller.session.clone_from(&begin.session);
    runner.caller.history.clone_from(&begin.history);
    runner.caller.depth = begin.depth;
    let mut script = begin.script();
    let ours = runner.live.anonymous_sources();
    let was_another =
        begin.anonymous_sources.iter().any(|it| it.is_of_this_process() && !ours.contains(it));
    if was_another && !runner.is_users_api && runner.queue.is_none() && begin.methods.is_empty() {
        script.doubts.push(ANOTHER_LIVE.into());
    }
    let loaded = runner.sandbox.load(runner.live.spec(), &script).await;
    let execution =
        Execution { runner: &runner, script: &script, loaded: &loaded, input: begin.input.first() };
    let claimed = Entry::Claimed {
        sources: runner.live.binding_identities(),
        functions: functions.is_none().then(|| Functions::of(&runner.sandbox, &loaded)),
        time: now(),
    };
    let needs_no_tape = is_dry || execution.only_reads_freely();
    // A script that no longer checks must not end a run that has begun.
    let would_end_it = runner.records_all && loaded.prepared.program.is_none();
    run.with(move |log| {
        if log.state().has_steps && would_end_it {
            return Err(Error::config(format!(
                "run {} no longer fits the API; give the sources and functions that it began with",
                log.id
            )));
        }
        if !log.state().has_steps && needs_no_tape {
            log.stop_taping();
        }
        log.push(claimed);
        Ok(())
    })
    .await?;
    execution.run(run).await
}

const ANOTHER_LIVE: &str = "this run began with another `Live`, and went on with this one's access; if each user has their own, use Runner::for_user, and otherwise give both the same Live::identity";
