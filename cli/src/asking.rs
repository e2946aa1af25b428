//! `ask`, and the assistant that it shares with `chat`.

use std::process::ExitCode;

use standin::{Assistant, Error, ErrorKind, Result};

use crate::args::{Ask, Assisting, Authoring, Running};
use crate::authoring;
use crate::hiding::Hider;
use crate::output::{Output, confirm, is_interactive};
use crate::progress::Progress;
use crate::sources::Api;

pub async fn ask(ask: Ask, output: &Output) -> Result<ExitCode> {
    let mut api = ask.sources.open(&ask.sandbox).await?;
    if ask.signature.is_empty() {
        api.expect_something()?;
    }
    let brief = ask.signature.brief(ask.request.as_str().into(), None)?;
    if let Some(file) = &ask.output {
        crate::overwrite::expect_place_for_script(file, &api)?;
    }
    let output = &output.saving_to(ask.saving.destination(&api)?);
    let (assistant, hider, progress) =
        assistant(&mut api, &ask.authoring, &ask.assisting, &ask.running, output).await?;
    hider.offer(&ask.request, &progress).await?;
    let assistant = assistant
        .on_script(move |script| ask.output.as_ref().map_or(Ok(()), |file| script.save(file)));
    let answer = match &ask.signature.input {
        Some(input) => assistant.ask_with(brief, input).await?,
        None => assistant.ask(brief).await?,
    };
    drop(progress);
    Ok(output.answer(&answer))
}

pub async fn assistant(
    api: &mut Api,
    flags: &Authoring,
    assisting: &Assisting,
    running: &Running,
    output: &Output,
) -> Result<(Assistant, Hider, Progress)> {
    let review = assisting.review;
    if review && !is_interactive() {
        return Err(Error::new(
            ErrorKind::Config,
            "--review needs a terminal; use `write`, read the script, then `run`",
        ));
    }
    if !crate::running::has_workers() {
        api.live()?.check_credentials().await?.iter().for_each(|it| crate::output::warn(it));
    }
    if assisting.share_results {
        api.shared.push("the real results".into());
    } else if assisting.repair.is_some() {
        api.shared.push("the kind and place of a real run's error".into());
    }
    let (author, hider, progress) = authoring::start(api, flags, output)?;
    output.about_api(&api.spec);
    let output = output.clone();
    let line = progress.share();
    let assistant = Assistant::new(author, crate::running::runner(api, running, &progress).await?)
        .on_script(move |script| {
            output.wrote(script);
            let agreed = line.aside(|| {
                output.show_code(script, review);
                !review || confirm("Run it?", false)
            });
            if agreed {
                Ok(())
            } else {
                Err(Error::new(ErrorKind::Denied, "the script was not run"))
            }
        });
    Ok((assisting.apply(assistant), hider, progress))
}

impl Assisting {
    pub fn apply(&self, assistant: Assistant) -> Assistant {
        let assistant = assistant.repair(self.repair.unwrap_or(0));
        match (self.in_words, self.share_results) {
            (true, _) => assistant.in_words(),
            (_, true) => assistant.share_results(),
            _ => assistant,
        }
    }
}
