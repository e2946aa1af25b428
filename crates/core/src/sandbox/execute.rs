//! One run of a prepared script, on a mock or for real.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use tokio::time::timeout;

use super::remote::Pipe;
use super::{Isolation, Prepared, Sandbox, Underway};
use crate::host::{Link, Record, validate};
use crate::limits::Limit;
use crate::meaning::{Report, WatchSetup};
use crate::sandbox::engine::{self, Ending, Halt, MethodSetup, RunSetup, ScriptError};
use crate::script::place;
use crate::{Effect, Error, ErrorKind, Place, Remedy, Result, Setting, Spec, check, diagnostic};

/// After the deadline, how long the engine has to say where the script was.
const GRACE: Duration = Duration::from_millis(100);

/// After the deadline, how long a write that is under way has to be answered. Giving up on it
/// leaves a person to find out whether it happened.
pub(crate) const WRITE_GRACE: Duration = Duration::from_secs(2);

/// What a script runs against.
pub struct Stage<'a> {
    pub spec: &'a Spec,
    /// The script's only way out.
    pub link: Box<dyn Link + Send>,
    /// That of the link's dispatcher.
    pub record: Arc<Record>,
    pub input: Option<&'a Value>,
    pub seed: u64,
    pub purpose: Purpose,
    /// For a real run, whose text tests are watched.
    pub meaning: Option<WatchSetup>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// On a mock, where reads of undeclared fields are reported.
    Test,
    Real,
    /// For real, with a script that the host wrote and that marks its progress.
    Undo,
}

/// What came of a run.
pub struct Executed {
    pub result: Result<Value>,
    /// The first part of the result that could not leave the sandbox as it was.
    pub altered: Option<String>,
    pub logs: Vec<String>,
    pub warnings: Vec<String>,
    /// What no data would cure: reads of fields that the schema lacks, and misshapen arguments.
    pub mistakes: Vec<Error>,
    /// Whether its error is one that the script raised with a `throw` of its own.
    pub threw_deliberately: bool,
    /// On a mock: the methods that wrote, each with the offset of its call in the script.
    pub write_sites: Vec<(usize, Option<usize>)>,
    pub watched: Report,
}

impl From<Error> for Executed {
    fn from(error: Error) -> Self {
        Self {
            result: Err(error),
            altered: None,
            logs: Vec::new(),
            warnings: Vec::new(),
            mistakes: Vec::new(),
            threw_deliberately: false,
            write_sites: Vec::new(),
            watched: Report::default(),
        }
    }
}

/// Stops the run when its caller stops waiting, however that comes about.
struct StopOnDrop<'a> {
    halt: Halt,
    record: Arc<Record>,
    spec: &'a Spec,
}

impl Drop for StopOnDrop<'_> {
    fn drop(&mut self) {
        self.halt.raise();
        self.record.cancel(self.spec);
    }
}

impl Sandbox {
    #[doc(hidden)]
    pub async fn execute(&self, code: &str, prepared: &Prepared, stage: Stage<'_>) -> Executed {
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
        let setup = RunSetup {
            javascript: program.javascript.clone(),
            patterns: program.patterns.iter().map(|(text, _)| text.clone()).collect(),
            methods: spec
                .methods()
                .map(|method| MethodSetup {
                    name: method.name.clone(),
                    delivery: method.delivery,
                    is_write: method.effect != Effect::Read && method.javascript.is_none(),
                    query_index: method.row().map_or(0, |_| method.own_params().count()),
                    columns: prepared.columns.get(&method.name).cloned(),
                })
                .collect(),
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
            watch: stage.purpose == Purpose::Test,
            marks: stage.purpose == Purpose::Undo,
            meaning: stage.meaning,
        };
        let stop = StopOnDrop { halt: Halt::default(), record: stage.record, spec };
        let ending = self.run(setup, stage.link, &stop).await;
        stop.record.seal();
        _ = timeout(WRITE_GRACE, stop.record.writes_finished()).await;
        let mut transcript = stop.record.close(spec);

        let offset =
            |at: Option<(u32, u32)>| at.and_then(|(line, column)| program.offset(line, column));
        let locate = |at| -> Option<Place> { offset(at).map(|offset| place(code, offset)) };
        let threw_deliberately = ending.result.as_ref().is_err_and(|error| error.is_deliberate);
        let result_place = || program.last_return.map(|offset| place(code, offset));
        let result = ending.result.map_err(
            |ScriptError {
                 kind,
                 mut message,
                 at,
                 request,
                 pattern,
                 remedy,
                 mistake,
                 code: api_code,
                 ..
             }| {
                if let Some(cause) = request.and_then(|id| transcript.causes.remove(&id)) {
                    message = format!("{message}: {cause}");
                }
                let pattern = pattern.and_then(|index| program.patterns.get(index));
                let at = pattern.map(|(_, offset)| place(code, *offset)).or(locate(at));
                Error::new(kind, message)
                    .with_remedy(remedy.map(|it| *it))
                    .with_mistake(mistake)
                    .with_code(api_code)
                    .at(at.or_else(|| result_place().filter(|_| kind == ErrorKind::Value)))
            },
        );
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
        Executed {
            result,
            altered: ending.altered,
            logs: transcript.logs,
            warnings,
            mistakes: strays.chain(misshapen).collect(),
            threw_deliberately,
            write_sites: ending.write_sites.iter().map(|it| (it.method, offset(it.at))).collect(),
            watched: ending.watched,
        }
    }

    async fn run(
        &self,
        setup: RunSetup,
        mut host: Box<dyn Link + Send>,
        stop: &StopOnDrop<'_>,
    ) -> Ending {
        let halt = stop.halt.clone();
        let started = match &self.isolation {
            Isolation::Thread => Underway::here(engine::STACK, move |sender| {
                engine::run(setup, host, halt, |ending| _ = sender.send(ending));
            }),
            Isolation::Process(workers) => {
                let in_worker = move |pipe: &mut Pipe| {
                    let ending = pipe.run(setup, &mut *host);
                    host.wind_down();
                    let ending = ending?;
                    // After a limit, the engine may be in any state.
                    let is_reusable =
                        !matches!(&ending.result, Err(ScriptError { kind: ErrorKind::Limit, .. }));
                    Ok((ending, is_reusable))
                };
                workers.start(in_worker).await
            }
        };
        let mut underway = match started {
            Ok(underway) => underway,
            Err(error) => return ScriptError::from(error).into(),
        };
        let mut ended = timeout(self.limits.time, &mut underway.result).await;
        if ended.is_err() {
            stop.halt.raise();
            stop.record.seal();
            ended = timeout(GRACE, &mut underway.result).await;
        }
        match ended {
            Ok(Ok(ending)) => ending,
            Ok(Err(_)) => {
                ScriptError::new(ErrorKind::Exception, "the sandbox crashed or was killed").into()
            }
            Err(_) => ScriptError::from(self.limits.reached(Limit::Time)).into(),
        }
    }
}

fn check_input(spec: &Spec, input: Option<&Value>) -> Result<()> {
    if spec.input().is_none() {
        return Ok(());
    }
    let refuse = |message| Error::new(ErrorKind::Argument, message);
    let input = input.ok_or_else(|| {
        refuse("the script needs an `input`".to_owned()).with_remedy(Remedy::Set(Setting::Input))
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
