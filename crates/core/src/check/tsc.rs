//! The real TypeScript compiler as a second opinion, for users who have it.

use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use super::library::SANDBOX;
use crate::script::Problem;
use crate::{ErrorKind, Severity, Spec};

const TIME: Duration = Duration::from_secs(60);

/// Not strict, which would refuse plain JavaScript. Nothing is resolved, so a script cannot make
/// the compiler read another file and quote it to the model.
const CONFIG: &str = r#"{
  "compilerOptions": {
    "strict": false, "noEmit": true, "noResolve": true, "skipLibCheck": true,
    "target": "esnext", "module": "esnext", "lib": ["esnext"], "types": []
  },
  "files": ["sandbox.d.ts", "api.d.ts", "script.ts"]
}"#;

/// A model is told of `summarize` only for tables, and the sandbox gives it to every array.
const ARRAYS: &str = "\ninterface Array<T> { summarize(options: any): any[] }\n";

/// `body` is the script as a function's body, with every byte where it was written.
pub async fn check(program: &Path, spec: &Spec, body: &str) -> Vec<Problem> {
    let body = body.replace("@ts-", "@ts_");
    let failed = |why: String| {
        let message = format!(
            "cannot run {}: {why}; install it with `npm install -g typescript`",
            program.display()
        );
        vec![Problem::of(&crate::Error::config(message), 0)]
    };
    match compile(program, spec, &body).await {
        Ok((true, _)) => Vec::new(),
        Ok((false, output)) => {
            match output.lines().filter_map(|line| problem(line, &body)).collect::<Vec<_>>() {
                found if found.is_empty() => {
                    failed(output.lines().next().unwrap_or("it failed without a word").into())
                }
                found => found,
            }
        }
        Err(error) => failed(error.to_string()),
    }
}

struct KillOnDrop(Child);

impl Drop for KillOnDrop {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

async fn compile(program: &Path, spec: &Spec, body: &str) -> std::io::Result<(bool, String)> {
    let folder = tempfile::tempdir()?;
    let script = format!("export {{}}; async function script() {{\n{body}\n}}\n");
    for (name, text) in [
        ("tsconfig.json", CONFIG),
        ("sandbox.d.ts", SANDBOX),
        ("api.d.ts", &(spec.typescript() + ARRAYS)),
        ("script.ts", &script),
    ] {
        std::fs::write(folder.path().join(name), text)?;
    }
    let log = folder.path().join("output");
    let output = std::fs::File::create(&log)?;
    let mut command = Command::new(program);
    command.args(["--project", ".", "--pretty", "false"]).current_dir(&folder);
    let mut child = KillOnDrop(
        command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output).spawn()?,
    );
    let start = Instant::now();
    while start.elapsed() < TIME {
        if let Some(status) = child.0.try_wait()? {
            return Ok((
                status.success(),
                String::from_utf8_lossy(&std::fs::read(log)?).into_owned(),
            ));
        }
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
    Err(std::io::Error::other(format!("it took more than {TIME:?}")))
}

/// Reads `script.ts(2,5): error TS2339: …`.
fn problem(line: &str, body: &str) -> Option<Problem> {
    let (position, message) = line.strip_prefix("script.ts(")?.split_once("): error ")?;
    let (line, column) = position.split_once(',')?;
    // The function's head takes the first line, and tsc counts columns in UTF-16.
    let mut line = line.parse::<usize>().ok()?.saturating_sub(2);
    let mut column = column.parse::<usize>().ok()?;
    let reached = body.char_indices().find(|&(at, letter)| {
        let breaks = matches!(letter, '\n' | '\u{2028}' | '\u{2029}')
            || letter == '\r' && !body[at..].starts_with("\r\n");
        match line {
            0 => column = column.saturating_sub(letter.len_utf16()),
            _ => line -= usize::from(breaks),
        }
        column == 0
    });
    let start = reached.map_or(body.len(), |(at, _)| at);
    let word = body[start..].find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(0);
    Some(Problem {
        remedy: None,
        known_fields: Vec::new(),
        kind: ErrorKind::Type,
        severity: Severity::Error,
        span: start..start + word,
        message: message.into(),
    })
}
