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
    _watchdog: crate::child::Watchdog,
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
        let (mut child, watchdog) = crate::child::spawn(&mut command)
            .map_err(|error| format!("it does not start: {error}"))?;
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
        Ok((Self { _child: child, _watchdog: watchdog, said }, output, input))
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
