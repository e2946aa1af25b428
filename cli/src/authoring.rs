//! `write` and `ask`.

use std::path::Path;
use std::process::ExitCode;

use standin::model::{self, AnyModel};
use standin::{Author, Error, ErrorKind, Mock, Prompts, Result, Sandbox, Script};

use crate::args::{Ask, Authoring, Write};
use crate::disclosure::Disclosed;
use crate::output::Output;
use crate::progress::Progress;
use crate::sources::Api;

pub async fn write(write: Write, output: &mut Output) -> Result<ExitCode> {
    let api = write.sources.shape(&write.sandbox.limits()).await?;
    let file = write.output.as_deref();
    let script =
        author(&write.request, file, &api, &write.authoring, write.sandbox.sandbox()?, output)
            .await?;
    Ok(output.script(&script, file))
}

pub async fn ask(ask: Ask, output: &mut Output) -> Result<ExitCode> {
    let (api, sandbox) = (ask.sources.open(&ask.sandbox.limits()).await?, ask.sandbox.sandbox()?);
    let live = api.live()?;
    let script =
        author(&ask.request, ask.output.as_deref(), &api, &ask.authoring, sandbox.clone(), output)
            .await?;
    output.show_code(&script);
    crate::scripts::run_script(&script, live, &ask.running, sandbox, output).await
}

async fn author(
    request: &str,
    file: Option<&Path>,
    api: &Api,
    flags: &Authoring,
    sandbox: Sandbox,
    output: &mut Output,
) -> Result<Script> {
    // Found out now, before the model has been paid for a script that cannot be kept.
    let folder =
        file.and_then(Path::parent).filter(|folder| *folder != Path::new("") && !folder.is_dir());
    if let Some(file) = file.filter(|file| folder.is_some() || file.is_dir()) {
        let message =
            format!("cannot write {}: name a file in a folder that exists", file.display());
        return Err(Error::new(ErrorKind::Config, message));
    }
    let name = model_name(flags.model.clone())?;
    let progress = Progress::start("starting");
    let mock = Mock::generated(api.spec.clone()).sandbox(sandbox);
    let model = Disclosed::new(
        open_model(name, &progress)?,
        api,
        flags.show_prompts.as_deref(),
        &progress,
    )?;
    let mut author = Author::new(model, mock).max_turns(flags.max_turns.into());
    author = api.guides.iter().fold(author, |author, guide| author.guide(guide));
    if let Some(folder) = &flags.prompts {
        author = author.prompts(Prompts::from_folder(folder)?);
    }
    let script = author.on_event(progress.of_author()).write(request).await?;
    drop(progress);
    output.wrote(&script);
    file.map(|file| script.save(file)).transpose()?;
    Ok(script)
}

/// The model to use, if there is one. A person at a terminal is offered the embedded one.
fn model_name(given: Option<String>) -> Result<Option<String>> {
    let name = given.or_else(model::name_from_env);
    #[cfg(feature = "local")]
    if name.is_none() && crate::output::is_interactive() {
        let cost = if model::Local::default().is_cached() {
            "it is downloaded already"
        } else {
            "a 3.4 GB download, once"
        };
        let question = format!(
            "No model is set up. Use the embedded one, which runs on this machine ({cost})?"
        );
        return Ok(crate::output::confirm(&question).then(|| "local".into()));
    }
    Ok(name)
}

#[cfg_attr(not(feature = "local"), expect(unused_variables))]
fn open_model(name: Option<String>, progress: &Progress) -> Result<AnyModel> {
    match name.as_deref() {
        #[cfg(feature = "local")]
        Some(name) if name == "local" || name.starts_with("local:") => {
            let local =
                name.strip_prefix("local:").map_or_else(model::Local::default, model::Local::new);
            Ok(AnyModel::new(local.on_progress(progress.of_local())))
        }
        Some(name) => model::named(name),
        None => model::from_env(),
    }
}
