//! Child processes that never outlive their parent, however it ends.

use std::io;

use tokio::process::{Child, Command};

/// A shell that waits for its input to close, and then ends a child's process group. Dropping it closes that input.
pub(crate) struct Watchdog {
    _shell: Option<Child>,
}

#[cfg(unix)]
pub(crate) fn spawn(command: &mut Command) -> io::Result<(Child, Watchdog)> {
    use std::process::Stdio;

    let mut child = command.process_group(0).spawn()?;
    let watch = |group: u32| {
        let mut shell = Command::new("/bin/sh");
        shell.args([
            "-c",
            r#"read -r _; kill -s TERM -- "-$0" && sleep 0.5 && kill -s KILL -- "-$0""#,
            &group.to_string(),
        ]);
        shell
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
    };
    let shell = child.id().map(watch).transpose().inspect_err(|_| _ = child.start_kill())?;
    Ok((child, Watchdog { _shell: shell }))
}

#[cfg(not(unix))]
pub(crate) fn spawn(command: &mut Command) -> io::Result<(Child, Watchdog)> {
    Ok((command.kill_on_drop(true).spawn()?, Watchdog { _shell: None }))
}
