//! Worker processes, as their host keeps them.

use std::ffi::OsString;
use std::io::{self, BufReader, Read, Seek};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::remote::Pipe;
use super::{Underway, wire};
use crate::lock;
use crate::{Error, ErrorKind, Result};

/// A container or a login can be slow.
const START_TIME: Duration = Duration::from_secs(60);
const MAX_IDLE: usize = 8;

/// Where scripts are parsed and run.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub enum Isolation {
    /// On a thread of this process. It is the fastest, but a script that is stuck inside one
    /// built-in can only be abandoned, and a crash of the engine would be the host's.
    #[default]
    Thread,
    /// In worker processes, which are killed at the deadline. They have no environment, and on
    /// Linux no files or network.
    Process(Workers),
}

/// A pool of worker processes, started as they are needed. Clones share it.
///
/// ```no_run
/// use standin::{Isolation, Sandbox, Workers};
///
/// fn main() -> standin::Result<()> {
///     standin::serve_if_worker();
///     let sandbox = Sandbox::new().isolation(Isolation::Process(Workers::this_program()?));
///     Ok(())
/// }
/// ```
#[derive(Clone)]
pub struct Workers {
    command: Vec<OsString>,
    environment: Vec<(OsString, OsString)>,
    reuse: usize,
    places: Arc<Semaphore>,
    idle: Arc<Mutex<Vec<Worker>>>,
}

struct Worker {
    process: Arc<Process>,
    pipe: Pipe,
    jobs: usize,
}

/// A child that does not outlive its handle.
struct Process(Mutex<Option<Child>>);

impl Process {
    fn kill(&self) {
        let Some(mut child) = lock(&self.0).take() else { return };
        #[cfg(target_os = "linux")]
        // SAFETY: the child leads a group of its own, and its id stays ours until it is waited for.
        unsafe {
            libc::kill(-(child.id() as i32), libc::SIGKILL);
        }
        _ = child.kill();
        _ = child.wait();
    }

    fn is_alive(&self) -> bool {
        let mut slot = lock(&self.0);
        slot.take_if(|child| !matches!(child.try_wait(), Ok(None)));
        slot.is_some()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

/// A job in a worker. Dropping it before the job ends kills the worker.
pub(super) struct Lease {
    busy: Arc<Mutex<Option<Arc<Process>>>>,
    _place: Option<OwnedSemaphorePermit>,
}

impl Drop for Lease {
    fn drop(&mut self) {
        lock(&self.busy).take().inspect(|process| process.kill());
    }
}

impl Workers {
    /// Workers that are copies of this program, whose `main` must begin with
    /// [`serve_if_worker`](crate::serve_if_worker).
    pub fn this_program() -> Result<Self> {
        let refuse = |why: String| {
            Error::new(ErrorKind::Config, format!("cannot use this program as a worker: {why}"))
        };
        if std::env::args_os().nth(1).is_some_and(|first| first == wire::ARGUMENT) {
            return Err(refuse("call standin::serve_if_worker() at the start of main".into()));
        }
        Ok(Self::command([std::env::current_exe().map_err(|error| refuse(error.to_string()))?]))
    }

    /// Workers that a command starts, such as `["docker", "run", "-i", "--rm", "IMAGE", "standin"]`.
    ///
    /// `--standin-worker` is added to it. It must end in the `standin` command, or in a program that
    /// calls [`serve_if_worker`](crate::serve_if_worker), of the same version as this library.
    pub fn command(words: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        let command = words.into_iter().map(Into::into).collect();
        let places = Arc::new(Semaphore::new(64));
        Self { command, environment: Vec::new(), reuse: 1000, places, idle: Arc::default() }
    }

    /// Gives the command a variable, such as the `SSH_AUTH_SOCK` that `ssh` needs. It has no others.
    pub fn env(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.environment.push((name.into(), value.into()));
        Self { idle: Arc::default(), ..self }
    }

    /// Limits the workers that are busy at once; further jobs wait. The default is 64.
    pub fn at_most(self, workers: usize) -> Self {
        Self { places: Arc::new(Semaphore::new(workers.clamp(1, Semaphore::MAX_PERMITS))), ..self }
    }

    /// Limits the checks and runs that one worker does. The default is 1,000; with 1, no two share a process.
    pub fn reuse(self, jobs: usize) -> Self {
        Self { reuse: jobs, ..self }
    }

    /// Starts `job`, which talks to a worker and says whether that is fit for another.
    pub(super) async fn start<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut Pipe) -> io::Result<(T, bool)> + Send + 'static,
    ) -> Result<Underway<T>> {
        let place = self.places.clone().acquire_owned().await.ok();
        let spare =
            std::iter::from_fn(|| lock(&self.idle).pop()).find(|worker| worker.process.is_alive());
        let mut worker = match spare {
            Some(worker) => worker,
            None => self.hire().await?,
        };
        let busy = Arc::new(Mutex::new(Some(worker.process.clone())));
        let held = busy.clone();
        let idle = self.idle.clone();
        let reuse = self.reuse;
        let mut underway = Underway::here(0, move |sender| {
            let Ok((result, fit)) = job(&mut worker.pipe) else { return };
            worker.jobs += 1;
            if fit
                && worker.jobs < reuse
                && lock(&idle).len() < MAX_IDLE
                && lock(&held).take().is_some()
            {
                lock(&idle).push(worker);
            }
            _ = sender.send(result);
        })?;
        underway._lease = Some(Lease { busy, _place: place });
        Ok(underway)
    }

    async fn hire(&self) -> Result<Worker> {
        let name = self.command.first().cloned().unwrap_or_default();
        let failed = |why: String| {
            Error::new(
                ErrorKind::Config,
                format!("cannot start the worker {}: {why}", name.display()),
            )
        };
        let mut errors = tempfile::tempfile().ok();
        let mut command =
            Command::new(which::which(&name).map_err(|error| failed(error.to_string()))?);
        command
            .args(self.command.iter().skip(1))
            .arg(wire::ARGUMENT)
            .env_clear()
            .envs(self.environment.clone());
        let stderr = errors
            .as_ref()
            .and_then(|file| file.try_clone().ok())
            .map_or(Stdio::null(), Stdio::from);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(stderr);
        #[cfg(target_os = "linux")]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let mut child = command.spawn().map_err(|error| failed(error.to_string()))?;
        let ends = child.stdin.take().zip(child.stdout.take());
        let process = Arc::new(Process(Mutex::new(Some(child))));
        let (input, output) = ends.ok_or_else(|| failed("it has no pipes".into()))?;

        let mut greeting = Underway::here(0, move |sender| {
            let mut output = BufReader::new(output);
            _ = sender
                .send(wire::receive::<String>(&mut output, 256).map(|greeting| (greeting, output)));
        })?;
        let why = match tokio::time::timeout(START_TIME, &mut greeting.result).await {
            Ok(Ok(Ok((greeting, output)))) if greeting == wire::GREETING => {
                return Ok(Worker { process, pipe: Pipe { input, output, spec: None }, jobs: 0 });
            }
            Ok(Ok(Ok((greeting, _)))) => format!("it is a {greeting}, and a {} is needed", wire::GREETING),
            Ok(_) => "it did not answer as one; the command must end in `standin`, or in a program that calls serve_if_worker()".into(),
            Err(_) => format!("it did not answer within {START_TIME:?}"),
        };
        let mut said = Vec::new();
        errors
            .as_mut()
            .map(|file| file.rewind().and_then(|()| file.take(500).read_to_end(&mut said)));
        Err(failed(match String::from_utf8_lossy(&said).trim() {
            "" => why,
            said => format!("{why}. It said: {said}"),
        }))
    }
}

impl std::fmt::Debug for Workers {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Workers").field("program", &self.command.first()).finish_non_exhaustive()
    }
}
