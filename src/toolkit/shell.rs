//! Programs from a list, with no shell between.

use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use standin_core::mock::MockContext;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};

use super::{Toolkit, config, made_up, programs_run};
use crate::schema::{argument_schema, result_schema};
use crate::{ApiError, CallContext, Effect, Handler, Live, Result};

/// `api.shell`: runs listed programs with a list of arguments. Every call is a write.
///
/// The list limits programs and not their arguments: `git`, `find` or `python` can start anything.
/// For those, use a [`wrapper`](Self::wrapper), or read each call before you approve it.
#[derive(Clone)]
pub struct Shell {
    programs: Vec<String>,
    wrapper: Vec<String>,
    folder: PathBuf,
    environment: Vec<(String, String)>,
    timeout: Duration,
    max_reply: usize,
}

#[standin::data]
#[serde(deny_unknown_fields)]
struct ShellCall {
    program: String,
    /// Passed as they are: nothing is split, expanded or piped.
    #[serde(default)]
    args: Vec<String>,
    /// Its standard input.
    input: Option<String>,
}

#[standin::data]
struct ShellResult {
    /// 0 is success. Null if a signal ended it.
    code: Option<i32>,
    stdout: String,
    stderr: String,
    /// Whether the output was too long, and cut.
    truncated: bool,
}

/// Reads to the end, so that the program is not held up, and keeps the start.
async fn start_of(pipe: Option<impl AsyncRead + Unpin>, most: usize) -> (String, bool) {
    let (Some(mut pipe), mut bytes) = (pipe, Vec::new()) else { return Default::default() };
    _ = (&mut pipe).take(most as u64).read_to_end(&mut bytes).await;
    let more = tokio::io::copy(&mut pipe, &mut tokio::io::sink()).await.unwrap_or(0);
    // Half a character would make all of it look like another encoding.
    if let Err(error) = std::str::from_utf8(&bytes)
        && error.error_len().is_none()
        && more > 0
    {
        bytes.truncate(error.valid_up_to());
    }
    (crate::text::decode(&bytes), more > 0)
}

impl ShellResult {
    fn success(stdout: String) -> Self {
        Self { code: Some(0), stdout, stderr: String::new(), truncated: false }
    }

    /// Every program succeeds, and prints what the script expects of it.
    fn made_up(context: &MockContext) -> Self {
        let output = if context.is_parsed_as_json("stdout") {
            made_up::json_text(context, "stdout", |_| true)
        } else if context.is_read_as_number("stdout") && context.separator("stdout").is_none() {
            "3".into()
        } else {
            made_up::lines(context, "stdout").join("\n")
        };
        Self::success(output + "\n")
    }
}

impl Shell {
    /// Each program is a name on `PATH`, or a path. The model is shown the list.
    pub fn new(programs: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let programs = programs.into_iter().map(Into::into).collect();
        let wrapper = Vec::new();
        let environment = Vec::new();
        Self {
            programs,
            wrapper,
            folder: ".".into(),
            environment,
            timeout: Duration::from_secs(30),
            max_reply: 1 << 20,
        }
    }

    /// Puts a command before each program's, such as `bwrap … --` or `docker run -i --rm IMAGE`.
    pub fn wrapper(self, command: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { wrapper: command.into_iter().map(Into::into).collect(), ..self }
    }

    /// Where programs start. The default is the current folder.
    pub fn folder(self, folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), ..self }
    }

    /// Sets a variable. Otherwise a program gets only `PATH`.
    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.environment.push((name.into(), value.into()));
        self
    }

    /// Then the program and its children are killed, and the write's outcome is unknown. The default is 30 seconds.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Limits the bytes that are kept of each output. The default is 1 MB.
    pub fn max_reply(self, max_reply: usize) -> Self {
        Self { max_reply, ..self }
    }

    /// Checks the settings. Nothing is started.
    pub fn open(self) -> Result<Toolkit> {
        if self.programs.is_empty() {
            return Err(config("the shell toolkit needs at least one program"));
        }
        let folder = super::folder::Folder::at(&self.folder)?.path;
        let identity = format!("programs in {}", folder.display());
        let mut call = argument_schema::<ShellCall>();
        let shell = Arc::new(Self { folder, ..self });
        // The host validates every call against this.
        call["properties"]["program"]["enum"] = json!(shell.programs);
        let timeout = shell.timeout;
        let run = Handler::with_context("run", Effect::Write, move |call, context| {
            shell.clone().run(call, context)
        });
        let run = run
            .schemas(call, result_schema::<ShellResult>())
            .doc("Runs a program to its end. A `code` other than 0 does not throw.");
        let live =
            Live::from_handlers([run.timeout(timeout)])?.identity(&identity).previews_writes();
        let mock = made_up::mock_of_handlers(&live, |context| {
            let run = move |_: ShellCall| std::future::ready(Ok(ShellResult::made_up(&context)));
            vec![Handler::new("run", Effect::Write, run)]
        });
        Ok(Toolkit::new("shell", live, mock))
    }

    async fn run(
        self: Arc<Self>,
        ShellCall { program, args, input }: ShellCall,
        context: CallContext,
    ) -> Result<ShellResult, ApiError> {
        if !self.programs.contains(&program) {
            return Err(ApiError::new(
                "forbidden",
                format!("{program:?} is not among the allowed programs"),
            ));
        }
        let number = programs_run::note_start(&context);
        if context.is_dry_run() {
            context.warn("a dry run starts no program, so the script went on as if each had succeeded and printed nothing");
            return Ok(ShellResult::success(String::new()));
        }
        let mut words = self.wrapper.iter().chain([&program]).chain(&args);
        let first = words.next().unwrap_or(&program);
        let mut command = tokio::process::Command::new(first);
        let kept = ["PATH", "SYSTEMROOT"]
            .into_iter()
            .filter_map(|name| Some((name, std::env::var_os(name)?)));
        command
            .args(words)
            .current_dir(&self.folder)
            .env_clear()
            .envs(kept)
            .envs(self.environment.clone());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let (mut child, watchdog) = crate::child::spawn(&mut command)
            .map_err(|error| ApiError::new("failed", format!("{first} does not start: {error}")))?;
        let stdin = child.stdin.take();
        let stdout = child.stdout.take();
        let stderr = child.stderr.take();
        let feed = async { stdin?.write_all(input?.as_bytes()).await.ok() };
        // What it left running would hold the pipes open.
        let end = async {
            let status = child.wait().await;
            drop(watchdog);
            status
        };
        let (_, status, (stdout, cut), (stderr, also_cut)) = futures_util::future::join4(
            feed,
            end,
            start_of(stdout, self.max_reply),
            start_of(stderr, self.max_reply),
        )
        .await;
        programs_run::note_end(&context, number);
        let status = status.map_err(|error| {
            ApiError::unknown_outcome(format!("{first} was started, and then lost: {error}"))
        })?;
        Ok(ShellResult { code: status.code(), stdout, stderr, truncated: cut || also_cut })
    }
}

impl std::fmt::Debug for Shell {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Shell").field("programs", &self.programs).finish_non_exhaustive()
    }
}
