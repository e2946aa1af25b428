//! Carries on a run that is in the journal, or reverses it.

use serde_json::{Value, json};

use super::carry::Carrier;
use super::journal::entry::{End, Entry, Step, now};
use super::journal::log::Log;
use super::journal::refuse;
use super::{CallState, Journal, Run, RunRecord, RunStatus, Runner};
use crate::{ApiCall, Effect, ErrorKind, Private, Result, Script};

/// What an undo's script logs before each compensation, which the journal takes note of.
pub(super) const REVERSING: &str = "reversing call ";

/// The calls of the other run for which an undo has made a write.
fn reversed(undo: &Log) -> Vec<u64> {
    let (calls, mut current) = (undo.record().calls, None);
    let applied = |id: &u64| {
        calls.iter().any(|it| it.id == *id && it.sent.is_some() && it.state == CallState::Ok)
    };
    let each = |entry: &Entry| match entry {
        Entry::Reversing { call } => (current = Some(*call), None).1,
        Entry::Step(Step::Call { id, .. }) if applied(id) => current,
        _ => None,
    };
    undo.entries.iter().filter_map(each).collect()
}

impl Runner {
    /// Claims a run, if it began against the sources that this runner has.
    fn reopen(&self, id: &str) -> Result<Log> {
        let log = Log::claim(self.own_journal()?, id)?;
        self.expect_sources(&log).map(|()| log)
    }

    pub(super) fn expect_sources(&self, log: &Log) -> Result<()> {
        let id = &log.id;
        let is_new = log.begin.sources.is_empty()
            && log.order().is_some()
            && !log.entries.iter().any(|it| matches!(it, Entry::Taken { .. }));
        if self.queue.is_none() && !is_new && log.begin.sources != self.live.identities() {
            let (then, now) =
                (log.begin.sources.join(" and "), self.live.identities().join(" and "));
            return Err(refuse(format!(
                "run {id} began against [{then}], and this is [{now}]; give the same sources"
            )));
        }
        Ok(())
    }

    pub(super) fn own_journal(&self) -> Result<&Journal> {
        self.journal.as_ref().ok_or_else(|| {
            refuse("this runner has no journal; give it one with Runner::journal".into())
        })
    }

    /// Makes the calls that a paused or planned run waits for, and carries it on.
    ///
    /// `seen` is the record that `by` looked at. If the run has moved on since, nothing is approved.
    pub async fn approve(&self, seen: &RunRecord, by: &str) -> Result<Run> {
        self.carry_on(self.approved(seen, by)?).await
    }

    /// Claims a run, and notes the approval. It is not stored yet.
    pub(super) fn approved(&self, seen: &RunRecord, by: &str) -> Result<Log> {
        let mut log = self.reopen(&seen.summary.id)?;
        let record = log.expect(&[RunStatus::Paused, RunStatus::Planned])?;
        if record.revision != seen.revision {
            return Err(refuse(format!(
                "run {} has moved on; look at what it waits for now",
                log.id
            )));
        }
        let held = log.entries.iter().rev().find_map(|entry| {
            if let Entry::Paused { calls, .. } = entry { Some(calls.clone()) } else { None }
        });
        match held {
            Some(calls) => calls.into_iter().for_each(|call| {
                log.push(Entry::Approved { call, by: by.into(), time: now(), planned: None })
            }),
            None => log.push(Entry::PlanApproved { by: by.into(), time: now() }),
        }
        Ok(log)
    }

    /// Carries on a run that was interrupted or resolved. In a paused one, this runner's rules and approver decide anew.
    pub async fn resume(&self, id: &str) -> Result<Run> {
        let log = self.reopen(id)?;
        log.expect(&[RunStatus::Interrupted, RunStatus::Paused, RunStatus::Queued])?;
        self.carry_on(log).await
    }

    async fn carry_on(&self, log: Log) -> Result<Run> {
        Self { dry_run: log.is_dry(), records_all: log.is_dry(), ..self.clone() }.take_up(log).await
    }

    pub(super) async fn take_up(mut self, mut log: Log) -> Result<Run> {
        let (script, input) = (log.begin.script(), log.begin.input.first().cloned());
        if self.queue.is_none() && log.order().is_some() {
            log.push(Entry::Taken { sources: self.live.identities(), time: now() });
        }
        self.live = self.live.held_to(&log.begin.methods);
        self.sandbox.timezone.clone_from(&log.begin.timezone);
        (self.caller.session, self.caller.depth) = (log.begin.session.clone(), log.begin.depth);
        let loaded = self.sandbox.load(&self.live.spec, &script).await;
        let carrier =
            Carrier { runner: &self, script: &script, loaded: &loaded, input: input.as_ref() };
        if log.entries.iter().any(|it| matches!(it, Entry::Step(_))) {
            // A script that no longer checks must not end a run that has begun.
            if self.records_all && loaded.prepared.program.is_none() {
                return Err(refuse(format!(
                    "run {} no longer fits the API; give the sources and functions that it began with",
                    log.id
                )));
            }
        } else if self.dry_run || carrier.policy().is_moot(&loaded.spec) {
            log.stop_taping();
        }
        carrier.carry(Some(log)).await
    }

    /// Reverses a run's writes, newest first, in a run of its own that is approved and recorded like any other.
    ///
    /// Its warnings list the writes that have no compensation. What an earlier undo reversed is left out.
    pub async fn undo(&self, id: &str, by: &str) -> Result<Run> {
        let mut log = self.reopen(id)?;
        let record = log.expect(&[
            RunStatus::Ok,
            RunStatus::Failed,
            RunStatus::Paused,
            RunStatus::Interrupted,
        ])?;
        if self.dry_run && record.ended.is_none() {
            return Err(refuse(format!(
                "run {id} may still write; deny it before you plan its undo"
            )));
        }
        let (script, input) = self.reversal(&record, by)?;
        if input.as_array().is_some_and(Vec::is_empty) {
            let (value, logs, warnings) =
                (Private::new(0.into()), Private::default(), Private::new(script.doubts));
            return Ok(Run { value, logs, warnings, id: None, planned: None });
        }
        let loaded = self.sandbox.load(&self.live.spec, &script).await;
        let carrier =
            Carrier { runner: self, script: &script, loaded: &loaded, input: Some(&input) };
        let mut own = carrier.log();
        (own.begin.undoes, own.begin.sources) = (Some(id.into()), log.begin.sources.clone());
        own.entries = vec![Entry::Begin(own.begin.clone())];
        if loaded.prepared.program.is_some() {
            if record.ended.is_none() {
                log.push(Entry::End(
                    End {
                        time: now(),
                        error: Some((ErrorKind::Denied, format!("{by} undid it"))),
                        ..End::default()
                    }
                    .into(),
                ));
            }
            log.push(Entry::Undo { run: own.id.clone() });
            log.store(log.record().summary.status)?;
        }
        carrier.carry(Some(own)).await
    }

    /// The script that reverses what is left of a run, and its input.
    fn reversal(&self, record: &RunRecord, by: &str) -> Result<(Script, Value)> {
        let (mut done, journal) = (Vec::new(), self.own_journal()?);
        for earlier in &record.undone_by {
            match Log::read(journal, earlier).map(|undo| (undo.record().summary.status, undo)) {
                Ok((RunStatus::Ok | RunStatus::Failed, undo)) => done.extend(reversed(&undo)),
                // This undo takes the place of an earlier one's plan.
                Ok((RunStatus::Planned, _)) => _ = journal.deny(earlier, by)?,
                Ok(_) => {
                    return Err(refuse(format!(
                        "run {earlier} is undoing it already; approve, resume or deny that one"
                    )));
                }
                // It never wrote, so it was never recorded.
                Err(error) if error.kind() == ErrorKind::Config => {}
                Err(error) => return Err(error),
            }
        }
        let (mut code, mut input, mut doubts) = (String::new(), Vec::new(), Vec::new());
        let writes = record
            .calls
            .iter()
            .rev()
            .filter(|it| it.call.effect != Effect::Read && it.state == CallState::Ok);
        for write in writes.filter(|it| !done.contains(&it.id)) {
            let (spec, ApiCall { method, args, .. }) = (&self.live.spec, &write.call);
            if self.queue.is_some() && spec.find(method).is_none() {
                return Err(refuse(format!(
                    "to undo api.{method}, give the API's shape with --spec"
                )));
            }
            match spec.find(method).and_then(|index| spec.method(index).undo.as_deref()) {
                Some(line) if write.result.is_some() || !line.contains("result") => {
                    let case = format!(
                        "  if (method === {}) await ({});\n",
                        json!(method),
                        line.trim().trim_end_matches(';')
                    );
                    code += if code.contains(&case) { "" } else { &case };
                    input.push(json!({ "id": write.id, "method": method, "args": args, "result": write.result }));
                }
                Some(_) => doubts
                    .push(format!("not undone, since its result was lost: {}", write.call.text())),
                None => doubts.push(format!(
                    "not undone, since it has no compensation: {}",
                    write.call.text()
                )),
            }
        }
        let code = format!(
            "for (const {{ id, method, args, result }} of input) {{\n  console.log(\"{REVERSING}\" + id);\n{code}}}\nreturn input.length;"
        );
        let mut script = Script::new(code).taking_input();
        (script.request, script.doubts) = (Some(format!("Undo run {}", record.summary.id)), doubts);
        Ok((script, input.into()))
    }
}
