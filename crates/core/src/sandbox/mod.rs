//! Where scripts are parsed and run: away from the caller, who gets an answer on time whatever they do.

mod drift;
pub mod engine;
mod execute;
mod extras;
mod load;
#[cfg(target_os = "linux")]
mod lockdown;
mod pool;
mod prepare;
mod remote;
mod threads;
mod wire;
mod worker;

use std::path::{Path, PathBuf};
use std::time::Duration;

use tokio::sync::oneshot;

pub(crate) use execute::WRITE_GRACE;
pub use execute::{Executed, Purpose, Stage};
pub use load::Loaded;
pub use pool::{Isolation, Workers};
use prepare::Wanted;
pub use prepare::{Prepared, check_here};
pub use worker::serve_if_worker;

use crate::limits::Limit;
use crate::script::{Problem, depth};
use crate::{Diagnostic, Error, ErrorKind, Limits, Result, Spec};

/// The parser backtracks, and on some nested input takes exponential time.
const PARSE_TIME: Duration = Duration::from_secs(10);

/// The settings of every check and run: limits, isolation, time zone, checker, and what scripts have
/// besides the API. Give the same one to the [`Mock`](crate::Mock) and the [`Runner`](crate::Runner).
///
/// ```
/// let mut limits = standin::Limits::default();
/// limits.calls = 500;
/// let sandbox = standin::Sandbox::new().limits(limits).timezone("Europe/Berlin")?;
/// # Ok::<(), standin::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Sandbox {
    #[doc(hidden)]
    pub limits: Limits,
    #[doc(hidden)]
    pub timezone: Option<String>,
    tsc: Option<PathBuf>,
    /// Set only to measure what the checker adds.
    #[doc(hidden)]
    pub unchecked: bool,
    #[doc(hidden)]
    pub isolation: Isolation,
    pub(crate) is_strict: bool,
    extras: extras::Extras,
}

impl Sandbox {
    /// Default limits, in UTC.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets what one run may use.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Sets where scripts are parsed and run.
    pub fn isolation(self, isolation: Isolation) -> Self {
        Self { isolation, ..self }
    }

    /// Sets the time zone of scripts, by its IANA name. The host's own is never used.
    pub fn timezone(self, name: &str) -> Result<Self> {
        let zone = jiff::tz::TimeZoneDatabase::bundled().get(name).map_err(|_| {
            let message =
                format!("{name:?} is not a time zone; use a name such as Europe/Berlin or UTC");
            Error::new(ErrorKind::Config, message)
        })?;
        let timezone = zone.iana_name().filter(|&name| name != "UTC").map(str::to_owned);
        Ok(Self { timezone, ..self })
    }

    /// Has every check run the TypeScript compiler too. `program` is a path, or a name such as
    /// `tsc` to look up in `PATH`.
    ///
    /// It is far slower than the built-in checker, and refuses some JavaScript that works.
    pub fn tsc(self, program: impl AsRef<Path>) -> Result<Self> {
        let program = program.as_ref();
        let found = which::which(program).map_err(|_| {
            let message = format!(
                "cannot find {}; install it with `npm install -g typescript`",
                program.display()
            );
            Error::new(ErrorKind::Config, message)
        })?;
        Ok(Self { tsc: Some(found), ..self })
    }

    pub(crate) fn zone(&self) -> jiff::tz::TimeZone {
        let named = self
            .timezone
            .as_deref()
            .and_then(|name| jiff::tz::TimeZoneDatabase::bundled().get(name).ok());
        named.unwrap_or(jiff::tz::TimeZone::UTC)
    }

    /// Checks a script's types against a spec. Nothing is run.
    ///
    /// ```
    /// # #[standin::api]
    /// # trait Shop { #[read] async fn orders(&self) -> Vec<u32>; }
    /// # tokio::runtime::Runtime::new().unwrap().block_on(async {
    /// let found = standin::Sandbox::new().check(&ShopApi::spec(), "return api.order();").await;
    /// assert!(found[0].message.contains("`orders`"));
    /// # });
    /// ```
    pub async fn check(&self, spec: &Spec, code: &str) -> Vec<Diagnostic> {
        self.analyse(&self.spec(spec), code, false).await.diagnostics
    }

    /// Checks a script, and makes it ready to run if it passes.
    #[doc(hidden)]
    pub async fn prepare(&self, spec: &Spec, code: &str) -> Prepared {
        self.analyse(spec, code, true).await
    }

    async fn analyse(&self, spec: &Spec, code: &str, program: bool) -> Prepared {
        let mut prepared = self
            .parse(
                spec,
                code,
                Wanted { program, body: self.tsc.is_some(), checked: !self.unchecked },
            )
            .await;
        if let (Some(tsc), Some(body)) = (&self.tsc, prepared.body.take()) {
            let found = crate::check::tsc::check(tsc, spec, &body).await;
            for more in found.into_iter().take(50).map(|problem| problem.locate(code)) {
                // The built-in checker's message for the same line says more.
                if !prepared
                    .diagnostics
                    .iter()
                    .any(|own| own.is_error() && own.place.line == more.place.line)
                {
                    prepared.diagnostics.push(more);
                    prepared.program = None;
                }
            }
            prepared.diagnostics.sort_by_key(|found| found.place);
        }
        prepared
    }

    async fn parse(&self, spec: &Spec, code: &str, wanted: Wanted) -> Prepared {
        if let Some(refused) = prepare::screen(code, &self.limits) {
            return refused;
        }
        let text = code.to_owned();
        let spec = spec.clone();
        let limits = self.limits;
        let started = match &self.isolation {
            Isolation::Thread => Underway::here(depth::stack_needed(code), move |sender| {
                _ = sender.send(prepare::prepare(&text, &spec, &limits, wanted));
            }),
            Isolation::Process(workers) => {
                workers
                    .start(move |pipe| Ok((pipe.prepare(spec, text, limits, wanted)?, true)))
                    .await
            }
        };
        let error = match started {
            Err(error) => error,
            Ok(mut job) => {
                match tokio::time::timeout(limits.time.min(PARSE_TIME), &mut job.result).await {
                    Ok(Ok(prepared)) => return prepared,
                    Ok(Err(_)) => Error::new(
                        ErrorKind::Syntax,
                        "the parser crashed on this script; write it another way",
                    ),
                    Err(_) if limits.time < PARSE_TIME => limits.reached(Limit::Time),
                    Err(_) => Error::new(
                        ErrorKind::Limit,
                        format!("the script took more than {PARSE_TIME:?} to parse; nest it less"),
                    ),
                }
            }
        };
        Prepared::refused(Problem::of(&error, 0), code)
    }
}

/// A job on a thread or in a worker. Dropping it abandons the one, and kills the other.
struct Underway<T> {
    result: oneshot::Receiver<T>,
    _lease: Option<pool::Lease>,
    _running: threads::Running,
}

impl<T: Send + 'static> Underway<T> {
    fn here(stack: usize, work: impl FnOnce(oneshot::Sender<T>) + Send + 'static) -> Result<Self> {
        let (sender, result) = oneshot::channel();
        Ok(Self { result, _lease: None, _running: threads::spawn(stack, || work(sender))? })
    }
}
