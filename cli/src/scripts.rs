//! `check`, `test` and `run`.

use std::io::Read;
use std::path::Path;
use std::process::ExitCode;

use standin::{Error, ErrorKind, Live, Mock, Result, Runner, Sandbox, Script};

use crate::args::{Check, Run, Running, Test};
use crate::output::Output;

fn load(path: &Path, output: &Output) -> Result<Script> {
    let script = if path == Path::new("-") {
        let mut text = String::new();
        let read = std::io::stdin().take(256 << 20).read_to_string(&mut text);
        read.map_err(|error| {
            Error::new(ErrorKind::Source, format!("cannot read standard input: {error}"))
        })?;
        Script::parse(&text)?
    } else {
        Script::load(path)?
    };
    output.about(&path.to_string_lossy(), &script);
    Ok(script)
}

pub async fn check(check: Check, output: &Output) -> Result<ExitCode> {
    let (api, sandbox) =
        (check.sources.shape(&check.sandbox.limits()).await?, check.sandbox.sandbox()?);
    let mut checked = Vec::new();
    for path in &check.files {
        let script = load(path, output)?;
        let diagnostics = sandbox.check(&api.spec, script.source()).await;
        if let Some(broken) = diagnostics.iter().find(|found| found.kind == ErrorKind::Config) {
            return Err(Error::new(broken.kind, &broken.message));
        }
        checked.push((path.to_string_lossy().into_owned(), script, diagnostics));
    }
    Ok(output.diagnostics(&checked))
}

pub async fn test(test: Test, output: &Output) -> Result<ExitCode> {
    let script = load(&test.file, output)?;
    let mock = Mock::generated(test.sources.shape(&test.sandbox.limits()).await?.spec);
    let rehearsal = mock.seed(test.seed).sandbox(test.sandbox.sandbox()?).test(&script).await?;
    Ok(output.value(rehearsal.value(), rehearsal.logs(), rehearsal.warnings()))
}

pub async fn run(run: Run, output: &Output) -> Result<ExitCode> {
    let script = load(&run.file, output)?;
    let live = run.sources.open(&run.sandbox.limits()).await?.live()?;
    let runner = runner(live, &run.running, run.sandbox.sandbox()?);
    let progress = crate::progress::Progress::start("running on the real data");
    let run = runner.run(&script).await?;
    drop(progress);
    Ok(output.value(run.value().expose(), run.logs().expose(), run.warnings().expose()))
}

pub fn runner(live: Live, running: &Running, sandbox: Sandbox) -> Runner {
    let runner = Runner::new(live).sandbox(sandbox);
    if running.yes { runner.allow_writes() } else { runner }
}
