//! `open`, `serve` and `mcp`.

use std::process::ExitCode;

use standin::{Result, Server};
use tokio::net::TcpListener;

use crate::args::Serve;
use crate::config;
use crate::environment::variable;
use crate::output::{note, warn};
use crate::progress::Progress;
use crate::sources::Api;
use crate::workspace::Workspace;
use crate::{authoring, environment, running};

const USUAL_ADDRESS: &str = "127.0.0.1:7878";
const ANY_PORT: &str = "127.0.0.1:0";

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Http,
    /// The same, and it opens the page.
    Browser,
    Mcp {
        has_page: bool,
    },
}

pub async fn serve(flags: Serve, mode: Mode) -> Result<ExitCode> {
    let is_mcp = matches!(mode, Mode::Mcp { .. });
    let on_stdio = is_mcp && flags.listen.is_none();
    if on_stdio {
        flags.sources.expect_free_input("MCP")?;
    }
    // A file that one replica was given would be missing from the others, and from the workers.
    let is_one_of_many =
        running::has_workers() || running::shared_journal().is_some_and(|it| it.contains("://"));
    let (api, workspace) = if is_one_of_many {
        (flags.sources.shape(&flags.sandbox).await?, None)
    } else {
        let (api, workspace) = Workspace::open(&flags, is_mcp).await?;
        (api, Some(workspace))
    };
    if is_mcp || is_one_of_many {
        api.expect_something()?;
    }
    let mut server = server(&flags, &api, is_mcp).await?;
    if let Some(workspace) = workspace {
        server = server.workspace(workspace);
    }
    match mode {
        Mode::Mcp { has_page } if on_stdio => serve_stdio(server, &flags, has_page).await?,
        _ => serve_http(server, &flags, mode == Mode::Browser).await?,
    }
    Ok(ExitCode::SUCCESS)
}

async fn server(flags: &Serve, api: &Api, is_mcp: bool) -> Result<Server> {
    let mut server = Server::new(
        authoring::toolbox(api, &flags.authoring)?,
        running::unattended(api, &flags.running).await?,
    )
    .functions(flags.save_to.clone().unwrap_or_else(|| environment::home().join("functions")))
    .owner_name(&running::user())
    .repair(flags.repair.unwrap_or(0))
    .queue(flags.queue)
    .memory_budget(flags.memory_budget.saturating_mul(1 << 20));
    let first = if is_mcp {
        flags.authoring.model.clone().or_else(standin::model::name_from_env)
    } else {
        authoring::model_name(&flags.authoring)
    };
    let record = authoring::record(&flags.authoring)?;
    let progress = Progress::hidden();
    let names: Vec<String> = first.into_iter().chain(flags.also_model.clone()).collect();
    let mut providers = names.iter().map(|name| name.split(':').next());
    let provider = providers.next();
    // A header may be a credential, which must not go to another's server.
    if !flags.authoring.model_header.is_empty() && providers.any(|other| Some(other) != provider) {
        return Err(crate::config(
            "--model-header needs models of one provider; give each its own variable, such as OPENAI_CUSTOM_HEADERS",
        ));
    }
    for name in names {
        let model = authoring::open_model(Some(name), &flags.authoring, &progress)?;
        server = server.author(authoring::author(
            model,
            api,
            &flags.authoring,
            record.clone(),
            &progress,
        )?);
    }
    // A server with nowhere to write can still answer questions.
    let store = running::journal()?.key_value_store()?;
    match tokio::task::block_in_place(|| store.keys("")) {
        Ok(_) => server = server.keep_conversations(),
        Err(error) => warn(&format!("{error}; conversations last only until the server stops")),
    }
    if flags.share_results {
        server = server.share_results();
    }
    if running::shared_journal().is_some() {
        server = server.shared();
    }
    if flags.sandbox.asks_for_threads() {
        server = server.without_workers();
    }
    Ok(flags.host.iter().fold(server, |server, name| server.host(name)))
}

async fn serve_stdio(server: Server, flags: &Serve, has_page: bool) -> Result<()> {
    if !has_page {
        return server.stdio_until(stop_signal()).await;
    }
    // The same sources get the same port, so that the links in an old chat still work.
    let usual = format!("127.0.0.1:{}", 20_000 + flags.sources.fingerprint() % 10_000);
    match listen_on_first_free(&[&usual, ANY_PORT]).await {
        Ok(listener) => {
            // Clients keep standard error in logs, so a token that had to be made is not printed.
            let (server, _) = with_tokens(server.browser(webbrowser::open))?;
            server.stdio_and_http(listener, stop_signal()).await
        }
        Err(error) => {
            warn(&format!("there is no page, since no port could be had: {error}"));
            server.stdio_until(stop_signal()).await
        }
    }
}

async fn listen_on_first_free(addresses: &[&str]) -> std::io::Result<TcpListener> {
    let mut listener = Err(std::io::ErrorKind::AddrNotAvailable.into());
    for address in addresses {
        if listener.is_err() {
            listener = TcpListener::bind(address).await;
        }
    }
    listener
}

async fn serve_http(mut server: Server, flags: &Serve, opens_page: bool) -> Result<()> {
    let addresses = match flags.listen.as_deref() {
        Some(given) => vec![given],
        None if opens_page => vec![USUAL_ADDRESS, ANY_PORT],
        None => vec![USUAL_ADDRESS],
    };
    let failed = |error| {
        config(format!("cannot listen on {}: {error}; give another with --listen", addresses[0]))
    };
    let listener = listen_on_first_free(&addresses).await.map_err(failed)?;
    let address = listener.local_addr().map_err(failed)?;
    if !address.ip().is_loopback() {
        warn("this address is not loopback, and there is no TLS; put a proxy with TLS before it");
    }
    if opens_page {
        let advise = |_: &std::io::Error| {
            warn("no browser could be opened; open the address above yourself")
        };
        server = server
            .browser(move |address| webbrowser::open(address).inspect_err(advise))
            .open_page();
    }
    let (server, made) = with_tokens(server)?;
    let shutdown = stop_signal();
    note(&format!(
        "listening on http://{address}/{}",
        made.as_ref().map(|token| format!("#token={token}")).unwrap_or_default()
    ));
    if opens_page {
        note("Leave this running while you use the page. Ctrl-C stops it.");
    } else if let Some(token) = made {
        note(&format!("STANDIN_TOKEN is not set, so the token is {token}"));
    }
    server.http(listener, shutdown).await
}

/// With the token that had to be made, if none is set.
fn with_tokens(mut server: Server) -> Result<(Server, Option<String>)> {
    let own = variable("STANDIN_TOKEN");
    let named = variable("STANDIN_TOKENS").unwrap_or_default();
    let mut secrets: Vec<&str> = own.as_deref().into_iter().collect();
    for entry in named.split([' ', ',', '\n']).filter(|it| !it.is_empty()) {
        let (name, secret) = entry
            .split_once(':')
            .ok_or_else(|| config("write STANDIN_TOKENS as NAME:TOKEN,NAME:TOKEN"))?;
        if secrets.contains(&secret) {
            return Err(config(format!("the token of {name} is another's too; give each its own")));
        }
        secrets.push(secret);
        server = server.named_token(name, secret);
    }
    if secrets.iter().any(|secret| secret.len() < 16) {
        warn("a token of fewer than 16 characters can be guessed");
    }
    let random = || {
        getrandom::u64()
            .map_err(|error| config(format!("cannot make a token: {error}; set STANDIN_TOKEN")))
    };
    let made = if secrets.is_empty() {
        Some(format!("{:016x}{:016x}", random()?, random()?))
    } else {
        None
    };
    Ok((own.iter().chain(&made).fold(server, |server, secret| server.token(secret)), made))
}

/// A second signal ends the process at once.
pub fn stop_signal() -> impl Future<Output = ()> + Send + use<> {
    let signal = crate::interrupt::signal();
    async move {
        signal.await;
        note("stopping after the work under way; press Ctrl-C again to stop at once");
        tokio::spawn(async { tokio::signal::ctrl_c().await.map(|()| std::process::exit(130)) });
    }
}
