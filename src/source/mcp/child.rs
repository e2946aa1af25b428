//! A server as a child process, which never outlives its parent.

use std::process::Stdio;
use std::sync::{Arc, Mutex};

use tokio::io::AsyncReadExt;
use tokio::process::{Child, ChildStdin, ChildStdout, Command};

use super::Mcp;

/// Without these, few programs start. The last three are Windows'.
const KEPT: [&str; 7] = ["PATH", "HOME", "TMPDIR", "LANG", "SYSTEMROOT", "APPDATA", "TEMP"];
/// Bytes at the end of its standard error that are kept, to quote.
const QUOTED: usize = 1000;

pub(super) struct Process {
    _child: Child,
    /// Waits for its input to close, as it does however this process ends, and then ends the child's group.
    _watchdog: Option<Child>,
    said: Arc<Mutex<Vec<u8>>>,
}

impl Process {
    pub fn start(server: &Mcp) -> Result<(Self, ChildStdout, ChildStdin), String> {
        let (program, arguments) = server.command.split_first().ok_or("its command is empty")?;
        let mut command = Command::new(program);
        command
            .args(arguments)
            .env_clear()
            .envs(KEPT.iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        command
            .envs(server.environment.clone())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        server.folder.iter().for_each(|folder| _ = command.current_dir(folder));
        #[cfg(unix)]
        command.process_group(0);
        let mut child = command
            .kill_on_drop(cfg!(not(unix)))
            .spawn()
            .map_err(|error| format!("it does not start: {error}"))?;
        let watchdog =
            child.id().map(watch).transpose().map_err(|error| {
                (child.start_kill(), format!("it cannot be watched: {error}")).1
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
        Ok((Self { _child: child, _watchdog: watchdog.flatten(), said }, output, input))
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

#[cfg(unix)]
fn watch(group: u32) -> std::io::Result<Option<Child>> {
    let mut command = Command::new("/bin/sh");
    command.args([
        "-c",
        r#"read -r _; kill -s TERM -- "-$0" && sleep 0.5 && kill -s KILL -- "-$0""#,
        &group.to_string(),
    ]);
    command
        .process_group(0)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .map(Some)
}

#[cfg(not(unix))]
fn watch(_: u32) -> std::io::Result<Option<Child>> {
    Ok(None)
}
