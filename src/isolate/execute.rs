//! One run of a prepared script against a backend, mock or real.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use tokio::runtime::Handle;
use tokio::time::timeout;

use super::remote::Pipe;
use super::{Isolation, Prepared, Sandbox, Underway};
use crate::host::{Backend, Clock, Dispatcher, Link, Record, validate};
use crate::limits::Limit;
use crate::sandbox::{self, Ending, Failure, Halt, Job};
use crate::script::place;
use crate::{Error, ErrorKind, Place, Result, Spec, check, diagnostic};

/// After the deadline, how long the engine has to say where the script was.
const GRACE: Duration = Duration::from_millis(100);

/// What a script runs against.
pub(crate) struct Stage<'a> {
    pub spec: &'a Spec,
    pub backend: Arc<dyn Backend>,
    pub input: Option<&'a Value>,
    pub clock: Clock,
    pub seed: u64,
    /// Puts something between the script and its host.
    pub between: Option<Between>,
}

pub(crate) type Between = Box<dyn FnOnce(Dispatcher) -> Box<dyn Link + Send> + Send>;

/// What came of a run.
pub(crate) struct Execution {
    pub result: Result<Value>,
    pub logs: Vec<String>,
    pub warnings: Vec<String>,
    /// What no data would cure: reads of fields that the schema lacks, and misshapen arguments.
    pub mistakes: Vec<Error>,
}

impl From<Error> for Execution {
    fn from(error: Error) -> Self {
        Self { result: Err(error), logs: Vec::new(), warnings: Vec::new(), mistakes: Vec::new() }
    }
}

/// Stops the run when its caller stops waiting, however that comes about.
struct Leash<'a> {
    halt: Halt,
    record: Arc<Record>,
    spec: &'a Spec,
}

impl Drop for Leash<'_> {
    fn drop(&mut self) {
        self.halt.raise();
        self.record.close(self.spec);
    }
}

impl Sandbox {
    pub(crate) async fn execute(
        &self,
        code: &str,
        prepared: &Prepared,
        stage: Stage<'_>,
    ) -> Execution {
        let Some(program) = &prepared.program else {
            let unprintable =
                || Error::new(ErrorKind::Syntax, "the script cannot be turned into JavaScript");
            return diagnostic::refusal(&prepared.diagnostics).unwrap_or_else(unprintable).into();
        };
        let spec = stage.spec;
        if let Err(error) = check_input(spec, stage.input) {
            return error.into();
        }
        let scope = spec.scope();
        let globals =
            scope.globals.iter().map(|(name, global)| (name.clone(), global.value.clone()));
        let job = Job {
            javascript: program.javascript.clone(),
            patterns: program.patterns.iter().map(|(text, _)| text.clone()).collect(),
            methods: spec.methods().map(|method| (method.name.clone(), method.delivery)).collect(),
            functions: spec
                .methods()
                .enumerate()
                .filter_map(|(index, it)| Some((index, it.javascript.clone()?)))
                .collect(),
            api_name: scope.api_name.clone(),
            globals: globals
                .chain(stage.input.map(|input| ("input".into(), input.clone())))
                .collect(),
            helpers: scope.helpers.iter().map(|it| it.javascript.clone()).collect(),
            limits: self.limits,
            seed: stage.seed,
            timezone: self.timezone.clone(),
            watch: matches!(stage.clock, Clock::Virtual(_)),
        };
        let leash = Leash { halt: Halt::default(), record: Arc::default(), spec };
        let (record, runtime) = (leash.record.clone(), Handle::current());
        let host =
            Dispatcher::new(spec.clone(), stage.backend, self.limits, stage.clock, record, runtime);
        let host = match stage.between {
            Some(between) => between(host),
            None => Box::new(host),
        };
        let ending = self.run(job, host, &leash).await;
        let mut transcript = leash.record.close(spec);

        let locate = |at: Option<(u32, u32)>| -> Option<Place> {
            at.and_then(|(line, column)| program.offset(line, column))
                .map(|offset| place(code, offset))
        };
        let result_place = || program.last_return.map(|offset| place(code, offset));
        let result =
            ending.result.map_err(|Failure { kind, mut message, at, request, pattern }| {
                if let Some(cause) = request.and_then(|id| transcript.causes.remove(&id)) {
                    message = format!("{message}: {cause}");
                }
                let pattern = pattern.and_then(|index| program.patterns.get(index));
                let at = pattern.map(|(_, offset)| place(code, *offset)).or(locate(at));
                Error::new(kind, message)
                    .at(at.or_else(|| result_place().filter(|_| kind == ErrorKind::Value)))
            });
        let result = result
            .and_then(|value| check_output(spec, value).map_err(|error| error.at(result_place())));
        let strays = ending.strays.into_iter().map(|stray| {
            let message = check::unknown_field(&stray.field, "this object", &stray.declared);
            Error::new(ErrorKind::Type, message).at(locate(stray.at))
        });
        let misshapen =
            transcript.misshapen.map(|message| Error::new(ErrorKind::Argument, message));
        let mut warnings = ending.warnings;
        warnings.append(&mut transcript.warnings);
        Execution {
            result,
            logs: transcript.logs,
            warnings,
            mistakes: strays.chain(misshapen).collect(),
        }
    }

    async fn run(&self, job: Job, mut host: Box<dyn Link + Send>, leash: &Leash<'_>) -> Ending {
        let limit = |message| Failure::new(ErrorKind::Limit, message).into();
        let halt = leash.halt.clone();
        let started = match &self.isolation {
            Isolation::Thread => Underway::here(sandbox::STACK, move |sender| {
                sandbox::run(job, host, halt, |ending| _ = sender.send(ending));
            }),
            Isolation::Process(workers) => {
                let in_worker = move |pipe: &mut Pipe| {
                    let ending = pipe.run(job, &mut *host);
                    host.wind_down();
                    // After a limit, the engine may be in any state.
                    let fit = |it: &Ending| {
                        !matches!(&it.result, Err(Failure { kind: ErrorKind::Limit, .. }))
                    };
                    ending.map(|ending| (fit(&ending), ending)).map(|(fit, ending)| (ending, fit))
                };
                workers.start(in_worker).await
            }
        };
        let mut job = match started {
            Ok(job) => job,
            Err(error) => return Failure::new(error.kind(), error.to_string()).into(),
        };
        let mut ended = timeout(self.limits.time, &mut job.result).await;
        if ended.is_err() {
            leash.halt.raise();
            leash.record.seal();
            ended = timeout(GRACE, &mut job.result).await;
        }
        match ended {
            Ok(Ok(ending)) => ending,
            Ok(Err(_)) => {
                Failure::new(ErrorKind::Exception, "the sandbox crashed or was killed").into()
            }
            Err(_) => limit(self.limits.explain(Limit::Time)),
        }
    }
}

fn check_input(spec: &Spec, input: Option<&Value>) -> Result<()> {
    if spec.input().is_none() {
        return Ok(());
    }
    let refuse = |message| Error::new(ErrorKind::Argument, message);
    let input = input.ok_or_else(|| {
        refuse("the script needs an `input`; give one with --input (Runner::run_with)".to_owned())
    })?;
    let checked =
        spec.input_validator().map(|validator| validate::check(validator, input, "input"));
    checked.unwrap_or(Ok(())).map_err(|breach| refuse(breach.message))
}

fn check_output(spec: &Spec, value: Value) -> Result<Value> {
    if let Some(validator) = spec.output_validator() {
        let checked = validate::check(validator, &value, "result");
        checked.map_err(|breach| Error::new(ErrorKind::Value, breach.message))?;
    }
    Ok(value)
}
