//! The first entry of a new run.

use serde_json::Value;

use super::Execution;
use crate::journal::Log;
use crate::journal::entry::{Begin, Functions, VERSION, now};
use crate::{Runner, Script};

impl Begin {
    /// The saved functions are left for whoever checks the script.
    pub fn new(runner: &Runner, script: &Script, input: Option<&Value>) -> Self {
        let Runner { live, caller, .. } = runner;
        let is_queued = runner.queue.is_some();
        let is_users_api = runner.is_users_api;
        let owner = runner.journal.as_ref().and_then(|journal| journal.owner.clone());
        Self {
            standin_run: VERSION,
            time: now(),
            owner: owner.or_else(|| caller.user.clone().filter(|_| is_users_api)),
            request: script.request.clone(),
            source: script.source().into(),
            input_schema: script.input.clone(),
            output_schema: script.output.clone(),
            input: input.cloned().into_iter().collect(),
            seed: runner.new_seed(),
            timezone: runner.sandbox.timezone.clone(),
            sources: if is_queued && live.is_elsewhere {
                Vec::new()
            } else {
                live.binding_identities()
            },
            undoes: None,
            session: caller.session.clone(),
            history: caller.history.clone(),
            depth: caller.depth,
            doubts: script.doubts.clone(),
            methods: if is_queued { live.rules() } else { Default::default() },
            user: caller.user.clone(),
            asked_by: runner.asked_by.clone(),
            hidden: script.hidden.clone(),
            is_users_api,
            anonymous_sources: live.anonymous_sources(),
            dry_run: runner.is_dry,
            functions: None,
            glossary: runner.current_glossary(),
        }
    }
}

impl Runner {
    fn new_seed(&self) -> u64 {
        self.pinned.map_or_else(|| fastrand::u64(..), |(seed, _)| seed)
    }
}

impl Execution<'_> {
    pub fn begin(&self) -> Begin {
        let runner = self.runner;
        let mut begin = Begin::new(runner, self.script, self.input);
        // A worker notes its own.
        if runner.journal.is_some() && runner.queue.is_none() {
            begin.functions = Some(Functions::of(&runner.sandbox, self.loaded));
        }
        begin
    }

    pub fn log_of(&self, begin: Begin) -> Log {
        let runner = self.runner;
        let keeps_tape = !runner.is_dry && runner.can_wait() && !self.only_reads_freely();
        Log::new(begin, runner.journal.clone(), keeps_tape)
    }

    pub fn new_log(&self) -> Log {
        let runner = self.runner;
        if !runner.records_all && runner.queue.is_none() && self.only_reads_freely() {
            // It leaves nothing on disk, so its script and input need no copy.
            let glossary = runner.current_glossary();
            return Log::new(
                Begin { seed: runner.new_seed(), glossary, ..Begin::default() },
                None,
                false,
            );
        }
        self.log_of(self.begin())
    }
}
