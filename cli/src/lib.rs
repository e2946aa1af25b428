//! The `standin` command, on the library's public API only. [`main_with`] gives it to your own API.

mod args;
mod asking;
mod authoring;
mod batch;
mod chat;
#[cfg_attr(not(feature = "temporal"), path = "no_cluster.rs")]
mod cluster;
mod command_line;
mod describe;
mod disclosure;
mod environment;
mod eval;
mod glossary;
mod hiding;
mod interrupt;
mod output;
mod overwrite;
mod progress;
mod repeats;
mod rpc;
mod running;
mod runs;
mod scripts;
mod search;
mod serve;
mod settings;
mod signature;
mod sources;
mod value;
mod workspace;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use standin::{Error, ErrorKind, Live, Mock, Result};

use args::{Arguments, Command};
use output::Output;

/// The command, with the sources that its flags give.
pub fn main() -> ExitCode {
    start(None::<(Mock, fn() -> std::future::Ready<Result<Live>>)>)
}

/// The whole command for your own API. Flags can add further sources.
///
/// Call it from a plain `main`, with nothing before it that a worker process should not do.
/// `live` is called only by the commands that run on the real API.
///
/// ```no_run
/// # #[standin::api] trait Shop { #[read] fn count(&self) -> u32; }
/// # struct Database;
/// # impl Shop for Database { fn count(&self) -> u32 { 1 } }
/// use standin::{Live, Mock};
///
/// fn main() -> std::process::ExitCode {
///     standin_cli::main_with(Mock::generated(ShopApi::spec()), async || Ok(Live::new(ShopApi, Database)))
/// }
/// ```
pub fn main_with(mock: Mock, live: impl AsyncFnOnce() -> Result<Live>) -> ExitCode {
    start(Some((mock, live)))
}

fn start(own: Option<(Mock, impl AsyncFnOnce() -> Result<Live>)>) -> ExitCode {
    standin::serve_if_worker();
    // Otherwise a thread's heap grows a page, and a system call, at a time.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it only tunes the allocator, and there is no other thread yet.
    unsafe {
        libc::mallopt(libc::M_TOP_PAD, 4 << 20);
        libc::mallopt(libc::M_MMAP_THRESHOLD, 4 << 20);
    }
    let arguments = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        Err(error) if error.use_stderr() && std::env::args_os().any(|word| word == "--json") => {
            let message = args::problem_of(&error);
            return Output::new(true, Default::default())
                .failure(&Error::new(ErrorKind::Config, message));
        }
        Err(error) => error.exit(),
    };
    let output = Output::new(arguments.json, arguments.format).explaining(arguments.explain);
    environment::load_dot_env();
    let mut builder = match arguments.command {
        Command::Serve(_)
        | Command::Open(_)
        | Command::Mcp(_)
        | Command::Rpc
        | Command::Worker(_)
        | Command::Batch(_)
        | Command::Compare(_) => tokio::runtime::Builder::new_multi_thread(),
        _ => tokio::runtime::Builder::new_current_thread(),
    };
    let runtime = match builder.enable_all().build() {
        Ok(runtime) => runtime,
        Err(error) => {
            return output
                .failure(&Error::new(ErrorKind::Config, format!("cannot start: {error}")));
        }
    };
    let code = runtime.block_on(async {
        // The checker gets ready on another core while the sources are read.
        if matches!(arguments.command, Command::Ask(_) | Command::Write(_) | Command::Check(_)) {
            tokio::spawn(async { standin::Sandbox::new().check(&Default::default(), "1").await });
            tokio::task::yield_now().await;
        }
        if let Some((mock, live)) = own {
            let live = if arguments.command.is_real() { Some(live().await?) } else { None };
            _ = sources::OWN.set((mock, live));
        }
        use Command::{Approve, Ask, Resume, Run, Undo};
        let is_one_run =
            matches!(arguments.command, Ask(_) | Run(_) | Approve(_) | Resume(_) | Undo(_));
        // It is large, and each future around it would hold a copy on the stack.
        let command = Box::pin(dispatch(arguments.command, &output));
        if is_one_run { interrupt::unless_stopped(command, &output).await } else { command.await }
    });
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
        Command::Search(flags) => search::search(flags, output).await,
        Command::Describe(flags) => describe::describe(flags, output).await,
        Command::Learn(learn) => sources::learn(learn, output).await,
        Command::Login(flags) => sources::login(flags, output).await,
        Command::Logout(flags) => sources::logout(&flags, output),
        Command::Runs(flags) => runs::runs(&flags, output),
        Command::Approve(flags) => runs::approve(flags, output).await,
        Command::Resume(flags) => runs::resume(flags, output).await,
        Command::Undo(flags) => runs::undo(flags, output).await,
        Command::Deny(flags) => runs::deny(&flags.id, output),
        Command::Resolve(flags) => runs::resolve(flags, output),
        Command::Serve(flags) => serve::serve(flags, serve::Mode::Http).await,
        Command::Open(flags) => serve::serve(flags.into(), serve::Mode::Browser).await,
        Command::Mcp(flags) => {
            serve::serve(flags.serve, serve::Mode::Mcp { has_page: !flags.no_page }).await
        }
        Command::Rpc => rpc::serve().await,
        Command::Completions { shell } => {
            let mut text = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "standin", &mut text);
            Ok(output.document("completions", &String::from_utf8_lossy(&text).into()))
        }
        Command::Worker(flags) => cluster::worker(flags).await,
        Command::Batch(flags) => batch::batch(flags, output).await,
        Command::Compare(flags) => batch::compare(flags, output).await,
        Command::Schedule(flags) => cluster::schedule(flags, output).await,
        Command::Eval(eval) => eval::eval(eval, output).await,
        Command::Check(check) => scripts::check(check, output).await,
        Command::Test(test) => scripts::test(test, output).await,
        Command::Run(run) => scripts::run(run, output).await,
        Command::Write(write) => authoring::write(write, output).await,
        Command::Ask(ask) => asking::ask(ask, output).await,
        Command::Chat(chat) => chat::chat(chat, output).await,
    }
}

fn config(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Config, message)
}
