//! `chat`.

use std::process::ExitCode;
use std::sync::mpsc;

use rustyline::DefaultEditor;
use rustyline::error::ReadlineError;
use standin::{Error, ErrorKind, History, Mock, Response, Result, RunEvent};

use crate::args::Chat;
use crate::output::{Output, is_interactive, note, warn};
use crate::{asking, overwrite};

const COMMANDS: &str = "/reveal METHOD.COLUMN shares a column's values with the model. /hide TEXT keeps a text from it.";

pub async fn chat(mut chat: Chat, output: &Output) -> Result<ExitCode> {
    let mut api = chat.sources.open(&chat.sandbox).await?;
    api.expect_something()?;
    if let Some(file) = &chat.history {
        overwrite::expect_writable(file)?;
    }
    let history =
        chat.history.as_ref().filter(|path| path.exists()).map(History::load).transpose()?;
    let (assistant, hider, progress) =
        asking::assistant(&mut api, &chat.authoring, &chat.assisting, &chat.running, output)
            .await?;
    let (recorder, recorded) = mpsc::channel();
    let assistant = assistant.with_runner(assistant.runner().clone().on_event(move |event| {
        if let RunEvent::Recorded { run, .. } = event {
            _ = recorder.send(run.clone());
        }
    }));
    let mut session = assistant.resume_session(history.unwrap_or_default());
    let mut editor = is_interactive().then(DefaultEditor::new).and_then(Result::ok);
    progress.rest();
    if let Some(editor) = &mut editor {
        session
            .history()
            .turns()
            .iter()
            .for_each(|turn| _ = editor.add_history_entry(&turn.request));
        note("Ctrl-C stops a turn, and Ctrl-D ends the conversation.");
        note(COMMANDS);
    }
    let mut code = ExitCode::SUCCESS;
    while let Some(request) = next_request(&mut editor)? {
        if request.trim().is_empty() {
            continue;
        }
        if let Some(text) = argument_of("hide", &request) {
            code = match text {
                "" => output.failure(&crate::config("write /hide TEXT")),
                _ => {
                    hider.hide(text);
                    output.words("That text is kept from the model from now on.", &[]);
                    code
                }
            };
            continue;
        }
        if let Some(columns) = argument_of("reveal", &request) {
            match reveal(&mut chat, columns).await {
                Ok(mock) => {
                    session.set_author(assistant.author().with_mock(mock));
                    output.words(
                        &format!("The model sees the values of {columns} from now on."),
                        &[],
                    );
                }
                Err(error) => code = output.failure(&error),
            }
            continue;
        }
        // A mistyped `/hide` must not send its text.
        let command = request.trim().strip_prefix('/').and_then(|it| it.split(' ').next());
        if editor.is_some() && command.is_some_and(|it| it.chars().all(char::is_alphabetic)) {
            note(COMMANDS);
            continue;
        }
        if let Err(error) = hider.offer(&request, &progress).await {
            progress.rest();
            note(&error.to_string());
            continue;
        }
        progress.say("starting");
        let response = tokio::select! {
            response = session.say(request.trim()) => Some(response),
            _ = tokio::signal::ctrl_c(), if editor.is_some() => None,
        };
        progress.rest();
        let run_that_wrote = recorded.try_iter().last();
        match response {
            Some(Ok(Response::Answer(answer))) => _ = output.answer(&answer),
            Some(Ok(Response::Words(words))) => _ = output.words(&words, session.warnings()),
            Some(Err(error)) => code = output.failure(&error),
            _ => match run_that_wrote {
                Some(id) => warn(&format!(
                    "stopped in a run that writes; before you ask again, see what was sent with `standin runs {id}`"
                )),
                None => note("stopped"),
            },
        }
        if let Some(path) = &chat.history {
            session.history().save(path)?;
        }
    }
    // A person has seen each failure; a pipe's writer has only the exit code.
    Ok(if editor.is_some() { ExitCode::SUCCESS } else { code })
}

/// What follows `/command`, or `--command`, on a line.
fn argument_of<'l>(command: &str, line: &'l str) -> Option<&'l str> {
    let line = line.trim();
    let rest = line.strip_prefix('/').or_else(|| line.strip_prefix("--"))?.strip_prefix(command)?;
    let argument = rest.strip_prefix([' ', '=']).or(rest.is_empty().then_some(""))?.trim();
    let unquoted = ['"', '\''].iter().find_map(|&it| argument.strip_prefix(it)?.strip_suffix(it));
    Some(unquoted.unwrap_or(argument))
}

/// The mock of the same sources with more columns revealed. The real API stays as it is.
async fn reveal(chat: &mut Chat, columns: &str) -> Result<Mock> {
    if columns.is_empty() {
        return Err(crate::config("write /reveal METHOD.COLUMN"));
    }
    let mut sources = chat.sources.clone();
    sources.reveal.push(columns.into());
    let mock = sources.open(&chat.sandbox).await?.mock();
    chat.sources = sources;
    Ok(mock)
}

fn next_request(editor: &mut Option<DefaultEditor>) -> Result<Option<String>> {
    let failed = |error: &dyn std::fmt::Display| {
        Error::new(ErrorKind::Source, format!("cannot read the next request: {error}"))
    };
    let Some(editor) = editor else {
        return std::io::stdin().lines().next().transpose().map_err(|error| failed(&error));
    };
    match editor.readline("> ") {
        Ok(line) => {
            _ = editor.add_history_entry(&line);
            Ok(Some(line))
        }
        Err(ReadlineError::Interrupted) => Ok(Some(String::new())),
        Err(ReadlineError::Eof) => Ok(None),
        Err(error) => Err(failed(&error)),
    }
}
