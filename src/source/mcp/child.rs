//! A server as a child process, which never outlives its parent.

use std::ffi::OsString;
use std::process::Stdio;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWrite};
use tokio::process::{Child, ChildStdout, Command};
use tokio_util::io::InspectWriter;

use super::Mcp;

/// Without these, few programs start.
const KEPT: &str = if cfg!(windows) {
    "PATH PATHEXT COMSPEC SYSTEMROOT SYSTEMDRIVE WINDIR TEMP TMP HOME HOMEDRIVE HOMEPATH USERNAME USERPROFILE \
    APPDATA LOCALAPPDATA PROGRAMDATA PROGRAMFILES PROGRAMFILES(X86) PROCESSOR_ARCHITECTURE LANG"
} else {
    "PATH HOME TMPDIR LANG SYSTEMROOT APPDATA TEMP"
};
/// How long a server that has hung up is given to end.
const ENDING: Duration = Duration::from_secs(2);
/// Bytes at the end of its standard error that are kept, to quote.
const QUOTED: usize = 1000;

pub(super) struct Process {
    child: tokio::sync::Mutex<Child>,
    _watchdog: crate::child::Watchdog,
    said: Arc<Mutex<Vec<u8>>>,
    written: Arc<AtomicU64>,
    /// Our end of its standard input, to ask what is still in that pipe.
    #[cfg(unix)]
    pipe: std::os::fd::OwnedFd,
}

/// Windows itself finds only `.exe` files, and `npx` is `npx.cmd`.
fn found(program: &str, server: &Mcp) -> OsString {
    if !cfg!(windows) {
        return program.into();
    }
    let given = server.environment.iter().rfind(|(name, _)| name.eq_ignore_ascii_case("PATH"));
    let paths = given.map(|(_, paths)| paths.into()).or(std::env::var_os("PATH"));
    let folder =
        std::env::current_dir().unwrap_or_default().join(server.folder.clone().unwrap_or_default());
    which::which_in(program, paths, folder).map_or(program.into(), OsString::from)
}

impl Process {
    pub fn start(
        server: &Mcp,
    ) -> Result<(Self, ChildStdout, impl AsyncWrite + Send + Unpin + use<>), String> {
        let (program, arguments) = server.command.split_first().ok_or("its command is empty")?;
        let mut command = Command::new(found(program, server));
        command
            .args(arguments)
            .env_clear()
            .envs(KEPT.split(' ').filter_map(|name| Some((name, std::env::var_os(name)?))));
        command
            .envs(server.environment.clone())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        server.folder.iter().for_each(|folder| _ = command.current_dir(folder));
        let (mut child, watchdog) = crate::child::spawn(&mut command).map_err(|error| {
            let advice = if program.contains(' ') {
                "; its arguments go in `args`, apart from its `command`"
            } else {
                ""
            };
            format!("it does not start: {error}{advice}")
        })?;
        let (Some(output), Some(input), Some(mut errors)) =
            (child.stdout.take(), child.stdin.take(), child.stderr.take())
        else {
            return Err("it has no pipes".into());
        };
        let said = Arc::<Mutex<Vec<u8>>>::default();
        let tail = said.clone();
        tokio::spawn(async move {
            let mut chunk = [0; 4096];
            while let Ok(length @ 1..) = errors.read(&mut chunk).await {
                let Ok(mut tail) = tail.lock() else { break };
                tail.extend(&chunk[..length]);
                let excess = tail.len().saturating_sub(QUOTED);
                tail.drain(..excess);
            }
        });
        let process = Self {
            child: child.into(),
            _watchdog: watchdog,
            said,
            written: Arc::default(),
            #[cfg(unix)]
            pipe: std::os::fd::AsFd::as_fd(&input)
                .try_clone_to_owned()
                .map_err(|error| error.to_string())?,
        };
        let written = process.written.clone();
        let count = move |bytes: &[u8]| _ = written.fetch_add(bytes.len() as u64, Ordering::SeqCst);
        Ok((process, output, InspectWriter::new(input, count)))
    }

    /// To its standard input, so far.
    pub fn bytes_written(&self) -> u64 {
        self.written.load(Ordering::SeqCst)
    }

    /// Whether it has ended, and had read no more than this many bytes.
    pub async fn has_ended_before(&self, position: u64) -> bool {
        let ended =
            tokio::time::timeout(ENDING, async { self.child.lock().await.wait().await }).await;
        #[cfg(unix)]
        let unread = rustix::io::ioctl_fionread(&self.pipe).unwrap_or(0);
        #[cfg(not(unix))]
        let unread = 0;
        matches!(ended, Ok(Ok(_))) && self.bytes_written().saturating_sub(unread) <= position
    }

    /// What it last wrote to its standard error, for the end of a message.
    pub fn last_words(&self) -> String {
        let said = self
            .said
            .lock()
            .map(|it| String::from_utf8_lossy(&it).trim().to_owned())
            .unwrap_or_default();
        if said.is_empty() { said } else { format!(". It said: {said}") }
    }
}
