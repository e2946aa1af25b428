//! The `standin` command, on the library's public API only.

mod args;
mod asking;
mod authoring;
mod chat;
mod disclosure;
mod environment;
mod eval;
mod output;
mod progress;
mod running;
mod runs;
mod scripts;
mod settings;
mod signature;
mod sources;
mod value;

use std::process::ExitCode;

use clap::Parser;
use standin::{Error, ErrorKind, Result};

use args::{Arguments, Command};
use output::Output;

fn main() -> ExitCode {
    standin::serve_if_worker();
    let arguments = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        Err(error) if error.use_stderr() && std::env::args_os().any(|word| word == "--json") => {
            let text = error.to_string();
            let message =
                text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
            return Output::new(true, Default::default())
                .failure(&Error::new(ErrorKind::Config, message));
        }
        Err(error) => error.exit(),
    };
    let output = Output::new(arguments.json, arguments.format);
    environment::load_dot_env();
    let runtime = match tokio::runtime::Builder::new_current_thread().enable_all().build() {
        Ok(runtime) => runtime,
        Err(error) => {
            return output
                .failure(&Error::new(ErrorKind::Config, format!("cannot start: {error}")));
        }
    };
    let code = runtime.block_on(dispatch(arguments.command, &output));
    // A script that is stuck in the engine must not hold up the exit.
    runtime.shutdown_background();
    code.unwrap_or_else(|error| output.failure(&error))
}

async fn dispatch(command: Command, output: &Output) -> Result<ExitCode> {
    let shape = async |sources: sources::Sources| {
        sources
            .shape(&Default::default())
            .await
            .and_then(|api| api.expect_something().map(|()| api.seen()))
    };
    match command {
        Command::Types(sources) => {
            Ok(output.document("types", &shape(sources).await?.typescript().into()))
        }
        Command::Docs(sources) => {
            Ok(output.document("docs", &shape(sources).await?.markdown().into()))
        }
        Command::Spec(sources) => Ok(output.document("spec", &shape(sources).await?.to_json())),
        Command::Search(search) => {
            Ok(output
                .document("types", &shape(search.sources).await?.excerpt(&search.query).into()))
        }
        Command::Learn(learn) => sources::learn(learn, output).await,
        Command::Runs(flags) => runs::runs(&flags, output),
        Command::Approve(flags) => runs::carry_on(runs::Verb::Approve, flags, output).await,
        Command::Resume(flags) => runs::carry_on(runs::Verb::Resume, flags, output).await,
        Command::Undo(flags) => runs::carry_on(runs::Verb::Undo, flags, output).await,
        Command::Deny(flags) => runs::deny(&flags.id),
        Command::Resolve(flags) => runs::resolve(flags, output),
        Command::Eval(eval) => eval::eval(eval, output).await,
        Command::Check(check) => scripts::check(check, output).await,
        Command::Test(test) => scripts::test(test, output).await,
        Command::Run(run) => scripts::run(run, output).await,
        Command::Write(write) => authoring::write(write, output).await,
        Command::Ask(ask) => asking::ask(ask, output).await,
        Command::Chat(chat) => chat::chat(chat, output).await,
    }
}
