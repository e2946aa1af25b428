//! `serve` and `mcp`.

use std::process::ExitCode;

use standin::{Result, Server};
use tokio::net::TcpListener;

use crate::args::Serve;
use crate::config;
use crate::environment::variable;
use crate::output::{note, warn};
use crate::progress::Progress;
use crate::{authoring, environment, running};

pub async fn serve(flags: Serve, is_mcp: bool) -> Result<ExitCode> {
    let on_stdio = is_mcp && flags.listen.is_none();
    if on_stdio {
        flags.sources.expect_free_input("MCP")?;
    }
    let api = flags.sources.shape(&flags.sandbox).await?;
    api.expect_something()?;
    let mut server = Server::new(
        authoring::toolbox(&api, &flags.authoring)?,
        running::unattended(&api, &flags.running).await?,
    )
    .functions(flags.save_to.unwrap_or_else(|| environment::home().join("functions")))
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
    let names: Vec<String> = first.into_iter().chain(flags.also_model).collect();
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
            &api,
            &flags.authoring,
            record.clone(),
            &progress,
        )?);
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
    if on_stdio {
        return server.stdio_until(stop_signal()).await.map(|()| ExitCode::SUCCESS);
    }
    let address = flags.listen.unwrap_or_else(|| "127.0.0.1:7878".into());
    let failed =
        |error| config(format!("cannot listen on {address}: {error}; give another with --listen"));
    let listener = TcpListener::bind(&address).await.map_err(failed)?;
    let address = listener.local_addr().map_err(failed)?;
    if !address.ip().is_loopback() {
        warn("this address is not loopback, and there is no TLS; put a proxy with TLS before it");
    }
    let (server, made) =
        with_tokens(flags.host.iter().fold(server, |server, name| server.host(name)))?;
    let shutdown = stop_signal();
    note(&format!(
        "listening on http://{address}/{}",
        made.as_ref().map(|token| format!("#token={token}")).unwrap_or_default()
    ));
    if let Some(token) = made {
        note(&format!("STANDIN_TOKEN is not set, so the token is {token}"));
    }
    server.http(listener, shutdown).await.map(|()| ExitCode::SUCCESS)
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
