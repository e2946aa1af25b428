//! `chat`.

use std::borrow::Cow;
use std::process::ExitCode;
use std::sync::mpsc;

use rustyline::DefaultEditor;
use rustyline::error::ReadlineError;
use standin::{Answer, Error, ErrorKind, History, Mock, Response, Result, RunEvent};

use crate::args::Chat;
use crate::output::{Output, is_interactive, note, warn};
use crate::sources::{Api, from_home};
use crate::{asking, overwrite};

const COMMANDS: &str = "\
/save FILE             saves the last answer as .csv, .json or .xlsx
/script [FILE]         shows the last script, or saves it for `standin run`
/reveal METHOD.COLUMN  shares a column's values with the model
/hide TEXT             keeps a text from the model
/help                  shows this list
exit                   ends the conversation";

/// A line that is not for the model.
enum Command<'l> {
    Exit,
    Help,
    Hide(&'l str),
    Reveal(&'l str),
    Save(&'l str),
    Script(&'l str),
}

impl<'l> Command<'l> {
    fn of(line: &'l str, is_typed: bool) -> Option<Self> {
        let word = line.trim().trim_start_matches('/').to_lowercase();
        let name = line.trim().strip_prefix('/').and_then(|it| it.split(' ').next());
        // A mistyped `/hide` must not send its text.
        let is_unknown = is_typed && name.is_some_and(|it| it.chars().all(char::is_alphabetic));
        None.or(argument_of("hide", line).map(Self::Hide))
            .or(argument_of("reveal", line).map(Self::Reveal))
            .or(argument_of("save", line).map(Self::Save))
            .or(argument_of("script", line).map(Self::Script))
            .or(matches!(&*word, "exit" | "quit").then_some(Self::Exit))
            .or((word == "help" || is_unknown).then_some(Self::Help))
    }
}

pub async fn chat(mut chat: Chat, output: &Output) -> Result<ExitCode> {
    chat.sources.expect_free_input("the requests")?;
    let mut api = chat.sources.open(&chat.sandbox).await?;
    api.expect_something()?;
    let output = &output.saving_to(chat.saving.destination(&api)?);
    if let Some(file) = &chat.history {
        overwrite::expect_writable(file)?;
    }
    let history = match &chat.history {
        Some(file) if file.exists() => History::load(file)?.with_id(),
        Some(_) => History::default().with_id(),
        None => History::default(),
    };
    let (assistant, hider, progress) =
        asking::assistant(&mut api, &chat.authoring, &chat.assisting, &chat.running, output)
            .await?;
    let (recorder, recorded) = mpsc::channel();
    let assistant = assistant.with_runner(assistant.runner().clone().on_event(move |event| {
        if let RunEvent::Recorded { run, .. } = event {
            _ = recorder.send(run.clone());
        }
    }));
    let mut session = assistant.resume_session(history);
    let mut editor = is_interactive().then(DefaultEditor::new).and_then(Result::ok);
    progress.rest();
    if let Some(editor) = &mut editor {
        session
            .history()
            .turns()
            .iter()
            .for_each(|turn| _ = editor.add_history_entry(&turn.request));
        note("/help lists the commands. Ctrl-C stops a turn, and `exit` ends the conversation.");
    }
    let mut code = ExitCode::SUCCESS;
    let mut last = None::<Box<Answer>>;
    while let Some(request) = next_request(&mut editor)? {
        if request.trim().is_empty() {
            continue;
        }
        if let Some(command) = Command::of(&request, editor.is_some()) {
            let said = match command {
                Command::Exit => break,
                Command::Help => Ok(COMMANDS.into()),
                Command::Hide("") => Err(crate::config("write /hide TEXT")),
                Command::Hide(text) => {
                    hider.hide(text);
                    Ok("That text is kept from the model from now on.".into())
                }
                Command::Reveal(columns) => reveal(&mut chat, columns).await.map(|mock| {
                    session.set_author(assistant.author().with_mock(mock));
                    format!("The model sees the values of {columns} from now on.")
                }),
                Command::Save(file) => save(file, last.as_deref(), &chat, &api),
                Command::Script(file) => script(file, last.as_deref(), &api),
            };
            match said {
                Ok(words) => _ = output.words(&words, &[]),
                Err(error) => code = output.failure(&error),
            }
            continue;
        }
        if let Cow::Owned(now) = assistant.runner().up_to_date().await
            && now.live().spec().typescript() != assistant.runner().live().spec().typescript()
        {
            warn(
                "the columns or their types have changed since this conversation began, and the model knows the old ones; if its scripts fail, start again",
            );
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
        // An older answer must not be saved as that of a request which failed.
        last = last.filter(|_| matches!(response, Some(Ok(_))));
        match response {
            Some(Ok(Response::Answer(answer))) => {
                output.answer(&answer);
                last = Some(answer);
            }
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

fn expect_answer(last: Option<&Answer>) -> Result<&Answer> {
    last.ok_or_else(|| {
        crate::config("there is no answer yet, or the last request failed; ask something first")
    })
}

fn save(file: &str, last: Option<&Answer>, chat: &Chat, api: &Api) -> Result<String> {
    if file.is_empty() {
        return Err(crate::config("write /save FILE, such as /save answer.xlsx"));
    }
    let file = &from_home(file);
    if file.exists()
        && chat
            .history
            .as_ref()
            .is_some_and(|it| it.canonicalize().ok() == file.canonicalize().ok())
    {
        return Err(crate::config(format!(
            "{} has the conversation; name another file",
            file.display()
        )));
    }
    let destination = chat.saving.destination_at(file, api)?;
    let warnings = destination.write(expect_answer(last)?.run.value().expose())?;
    warnings.iter().for_each(|it| warn(it));
    Ok(destination.saved())
}

fn script(file: &str, last: Option<&Answer>, api: &Api) -> Result<String> {
    let script = &expect_answer(last)?.script;
    if file.is_empty() {
        return Ok(script.code().into());
    }
    overwrite::expect_place_for_script(&from_home(file), api)?;
    script.save(from_home(file)).map(|()| format!("saved {file}"))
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
