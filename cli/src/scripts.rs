//! `check`, `test` and `run`.

use std::io::Read;
use std::path::Path;
use std::process::ExitCode;

use serde_json::Value;
use standin::{Diagnostic, Error, ErrorKind, Result, Script};

use crate::args::{Check, Run, Test};
use crate::output::{Output, note, printable};
use crate::progress::Progress;
use crate::sources::{Api, Sources};

fn load(path: &Path, input: Option<&Value>, sources: &Sources, output: &Output) -> Result<Script> {
    let script = if path == Path::new("-") {
        sources.expect_free_input("the script")?;
        let mut bytes = Vec::new();
        let read = std::io::stdin().take(256 << 20).read_to_end(&mut bytes);
        read.map_err(|error| {
            Error::new(ErrorKind::Source, format!("cannot read standard input: {error}"))
        })?;
        Script::parse(&standin::text::decode(&bytes))?
    } else {
        Script::load(path)?
    };
    output.about(&path.to_string_lossy(), &script);
    Ok(crate::signature::typed(script, input))
}

pub async fn check(check: Check, output: &Output) -> Result<ExitCode> {
    let api = check.sources.shape(&check.sandbox).await?;
    let mock = api.mock();
    let mut checked = Vec::new();
    for given in &check.files {
        let files = if given.is_dir() { Script::find(given)? } else { vec![given.clone()] };
        if files.is_empty() {
            return Err(Error::new(
                ErrorKind::Source,
                format!("{} has no .ts files", given.display()),
            ));
        }
        for path in files {
            let mut script = load(&path, check.input.as_ref(), &check.sources, output)?;
            let mut diagnostics = mock.verify(&script).await;
            if check.accept && !diagnostics.iter().any(Diagnostic::is_error) {
                script = accept(&api, script, &path).await?;
                diagnostics = mock.verify(&script).await;
            }
            if let Some(broken) = diagnostics.iter().find(|found| found.kind == ErrorKind::Config) {
                return Err(
                    Error::new(broken.kind, &broken.message).with_remedy(broken.remedy.clone())
                );
            }
            checked.push((path.to_string_lossy().into_owned(), script, diagnostics));
        }
    }
    Ok(output.diagnostics(&checked))
}

async fn accept(api: &Api, script: Script, path: &Path) -> Result<Script> {
    if path == Path::new("-") {
        return Err(crate::config("--accept changes a file, so give the script as one"));
    }
    let is_helper = api.helpers.iter().any(|it| it.canonicalize().ok() == path.canonicalize().ok());
    let accepted = api.sandbox.accept_types(&api.spec, &script).await?;
    if is_helper || accepted.to_string() == script.to_string() {
        return Ok(script);
    }
    accepted.save(path)?;
    note(&printable(&format!("recorded today's types in {}", path.display())));
    Ok(accepted)
}

pub async fn test(test: Test, output: &Output) -> Result<ExitCode> {
    let script = load(&test.file, test.input.as_ref(), &test.sources, output)?;
    let mock = test.sources.shape(&test.sandbox).await?.mock().seed(test.seed);
    let rehearsal = match &test.input {
        Some(input) => mock.test_with(&script, input).await?,
        None => mock.test(&script).await?,
    };
    Ok(output.rehearsal(&rehearsal))
}

pub async fn run(run: Run, output: &Output) -> Result<ExitCode> {
    let script = load(&run.file, run.input.as_ref(), &run.sources, output)?;
    let api = run.sources.open(&run.sandbox).await?;
    output.about_api(&api.spec);
    let output = output.saving_to(run.saving.destination(&api)?);
    if api.spec.methods().any(|it| it.effect() != standin::Effect::Read) && !run.running.dry_run {
        crate::repeats::before_running(&script, run.input.as_ref())?;
    }
    if crate::running::has_workers() && run.sandbox.sets_limits() {
        crate::output::warn("the run has the limits of its worker; set them on `standin worker`");
    }
    if crate::running::has_workers() && run.sandbox.is_strict() {
        return Err(crate::config(
            "the workers check the script, so give --strict to `standin worker`",
        ));
    }
    let progress = Progress::start("starting");
    let runner = crate::running::runner(&api, &run.running, &progress).await?;
    let done = match &run.input {
        Some(input) => runner.run_with(&script, input).await?,
        None => runner.run(&script).await?,
    };
    drop(progress);
    Ok(output.run(&done))
}
