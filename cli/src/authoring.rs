//! `write`, and the author that the flags describe.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use standin::model::{self, AnyModel, Remote};
use standin::{Author, Brief, Prompts, Result, Script, Toolbox};

use crate::args::{Authoring, Write};
use crate::disclosure::{Disclosed, Record, unwritable};
use crate::hiding::Hider;
use crate::output::{Output, is_interactive, note, printable, read_line};
use crate::overwrite;
use crate::progress::Progress;
use crate::sources::Api;

pub async fn write(write: Write, output: &Output) -> Result<ExitCode> {
    let mut sources = write.sources;
    sources.revised.clone_from(&write.update);
    let api = sources.shape(&write.sandbox).await?;
    let request = write.request.unwrap_or_default();
    let old = write.update.as_ref().map(Script::load).transpose()?;
    if write.signature.is_empty() && old.is_none() {
        api.expect_something()?;
    }
    let brief =
        old.as_ref().map_or_else(|| Brief::new(&request), |old| Brief::revise(old, &request));
    let brief = write.signature.brief(brief, old.as_ref())?;
    let file = write.output.or(write.update);
    if let Some(file) = &file {
        overwrite::expect_place_for_script(file, &api)?;
    }
    let (author, hider, progress) = start(&api, &write.authoring, output)?;
    hider.offer(&request, &progress).await?;
    let script = author.write(brief).await?;
    drop(progress);
    output.wrote(&script);
    if let Some(file) = &file {
        script.save(file)?;
    }
    Ok(match (old, file) {
        (Some(old), Some(file)) => output.revision(&old, &script, &file),
        (_, file) => output.script(&script, file.as_deref()),
    })
}

pub fn start(api: &Api, flags: &Authoring, output: &Output) -> Result<(Author, Hider, Progress)> {
    let name = model_name(flags);
    let progress = Progress::start("starting");
    let author =
        author(open_model(name, flags, &progress)?, api, flags, record(flags)?, &progress)?;
    let hider = Hider::new(api, &author, &flags.hide);
    let mut author = hider.apply(author).on_event(output.of_author());
    if is_interactive() {
        let line = progress.share();
        author = author.on_question(move |question| line.aside(|| put_to_user(question)));
    }
    Ok((author, hider, progress))
}

fn put_to_user(question: &str) -> Option<String> {
    note(&format!("The model asks: {}", printable(question)));
    read_line("Your answer, which the model is sent (Enter alone stops):")
}

pub fn record(flags: &Authoring) -> Result<Record> {
    if let Some(file) = &flags.show_prompts {
        overwrite::expect_place_for_prompts(file)?;
    }
    let create = |path: &PathBuf| match std::fs::File::create(path) {
        Ok(file) => Ok(Arc::new((path.clone(), file))),
        Err(error) => Err(unwritable(path, &error)),
    };
    flags.show_prompts.as_ref().map(create).transpose()
}

pub fn author(
    model: AnyModel,
    api: &Api,
    flags: &Authoring,
    record: Record,
    progress: &Progress,
) -> Result<Author> {
    let mut author =
        Author::new(Disclosed::new(model, api, record, progress), toolbox(api, flags)?)
            .max_turns(flags.max_turns.into());
    author = flags.hide.iter().chain(&api.hidden).fold(author, |author, text| author.hide(text));
    if flags.send_identifiers {
        author = author.send_identifiers();
    }
    if let Some(drafts) = flags.agreement {
        author = author.agreement(drafts);
    }
    if let Some(prices) = flags.prices {
        author = author.prices(prices);
    }
    Ok(author
        .context_budget(flags.context_budget.saturating_mul(1024))
        .on_event(progress.of_author()))
}

pub fn with_skills(tools: Toolbox, api: &Api) -> Result<Toolbox> {
    let tools = api.skills.iter().try_fold(tools, Toolbox::skills)?;
    tools.skill_warnings().iter().for_each(|it| crate::output::warn(it));
    Ok(tools)
}

pub fn toolbox(api: &Api, flags: &Authoring) -> Result<Toolbox> {
    let tools = api.guides.iter().fold(Toolbox::new(api.mock()), |tools, guide| tools.guide(guide));
    let mut tools = with_skills(tools, api)?;
    if let Some(folder) = &flags.prompts {
        tools = tools.prompts(Prompts::from_folder(folder)?);
    }
    let tools = tools.types_budget(flags.types_budget.saturating_mul(1024));
    Ok(if flags.hide_mock_output { tools.hide_mock_output() } else { tools })
}

/// The model to use, if there is one. A person at a terminal is offered the embedded one.
pub fn model_name(flags: &Authoring) -> Option<String> {
    let name = flags.model.clone().or_else(model::name_from_env);
    #[cfg(feature = "local")]
    if name.is_none() && is_interactive() {
        let cost = if model::Local::default().is_cached() {
            "it is downloaded already"
        } else {
            "a 6.2 GB download, once"
        };
        let question = format!(
            "No model is set up. Use the embedded one, which runs on this machine ({cost})?"
        );
        return crate::output::confirm(&question, true).then(|| "local".into());
    }
    name
}

#[cfg_attr(not(feature = "local"), expect(unused_variables))]
pub fn open_model(
    name: Option<String>,
    flags: &Authoring,
    progress: &Progress,
) -> Result<AnyModel> {
    let Some(name) = name else { return model::from_env() };
    if name == "local" || name.starts_with("local:") {
        #[cfg(feature = "local")]
        {
            let local =
                name.strip_prefix("local:").map_or_else(model::Local::default, model::Local::new);
            return Ok(AnyModel::new(local.on_progress(progress.of_local())));
        }
        #[cfg(not(feature = "local"))]
        return model::named(&name);
    }
    let mut remote = Remote::from_env(&name)?.retries(flags.model_retries);
    if let Some(timeout) = flags.model_timeout {
        remote = remote.timeout(timeout);
    }
    if let Some(options) = &flags.model_options {
        remote = remote.options(options.clone())?;
    }
    if let Some(api) = flags.model_api {
        remote = remote.api(api);
    }
    for header in &flags.model_header {
        let wrong = || crate::config("write --model-header as 'NAME: VALUE'");
        let (name, value) = header.split_once(':').ok_or_else(wrong)?;
        remote = remote.header(name, &standin::text::expand(value)?)?;
    }
    Ok(AnyModel::new(if flags.no_tools { remote.without_tools() } else { remote }))
}
