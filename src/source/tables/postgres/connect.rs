//! Connections to a Postgres server. No message here repeats the URL, which may hold a password.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use percent_encoding::percent_decode_str;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use tokio::task::AbortHandle;
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres::{Client, Config};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::{Error, ErrorKind, Result};

const MAX_IDLE: usize = 8;
const CONNECT_TIME: Duration = Duration::from_secs(15);
/// Nothing outlives the transaction, so a pooler's other clients are left as they were.
const BEGIN: &str = "BEGIN READ ONLY; SET LOCAL TIME ZONE 'UTC'; SET LOCAL extra_float_digits = 3; \
    SET LOCAL IntervalStyle = 'iso_8601'";

pub(super) struct Server {
    config: Config,
    tls: MakeRustlsConnect,
    idle: Mutex<Vec<(Client, AbortHandle)>>,
}

/// A read-only transaction. Dropped before its end, it cancels its query and hangs up.
pub(super) struct Transaction {
    server: Arc<Server>,
    pub client: Arc<Client>,
    task: Option<AbortHandle>,
}

pub(super) fn failed(error: &tokio_postgres::Error) -> Error {
    let why = match (error.as_db_error(), std::error::Error::source(error)) {
        (Some(said), _) => said.message().to_owned(),
        (None, Some(cause)) => format!("{error}: {cause}"),
        (None, None) => error.to_string(),
    };
    let advice = match why.contains("TLS") {
        true => {
            "; name the server's authority with ?sslrootcert=FILE, or go without TLS with ?sslmode=disable"
        }
        false => "",
    };
    Error::new(ErrorKind::Source, format!("cannot read from Postgres: {why}{advice}"))
}

impl Server {
    pub fn new(url: &str) -> Result<Arc<Self>> {
        let wrong = |why: String| Error::new(ErrorKind::Config, format!("the Postgres URL {why}"));
        let (base, options) = url.split_once('?').unwrap_or((url, ""));
        let (mut kept, mut roots) = (Vec::new(), Vec::new());
        for option in options.split('&').filter(|option| !option.is_empty()) {
            match option.split_once('=') {
                Some(("sslmode", "verify-ca" | "verify-full")) => kept.push("sslmode=require"),
                Some(("sslrootcert", "system")) => {}
                Some(("sslrootcert", file)) => {
                    let file = percent_decode_str(file).decode_utf8_lossy();
                    let read = CertificateDer::pem_file_iter(&*file).and_then(Iterator::collect);
                    roots = read.map_err(|error| wrong(format!("names {file}: {error}")))?;
                }
                _ => kept.push(option),
            }
        }
        let form = "is malformed; write postgres://USER:PASSWORD@HOST:PORT/DATABASE";
        let mut config: Config =
            format!("{base}?{}", kept.join("&")).parse().map_err(|_| wrong(form.into()))?;
        if let (None, Ok(password)) = (config.get_password(), std::env::var("PGPASSWORD")) {
            config.password(password);
        }
        let is_local = |host: &Host| match host {
            Host::Tcp(name) => {
                name == "localhost"
                    || name.parse().is_ok_and(|it: std::net::IpAddr| it.is_loopback())
            }
            #[cfg(unix)]
            Host::Unix(_) => true,
        };
        // Such a server's certificate is self-signed as a rule, and nothing crosses a network.
        if config.get_ssl_mode() == SslMode::Prefer && config.get_hosts().iter().all(is_local) {
            config.ssl_mode(SslMode::Disable);
        }
        let tls = tls(roots, config.get_ssl_mode() == SslMode::Disable);
        let tls = tls.map_err(|error| wrong(format!("needs TLS, which cannot start: {error}")))?;
        Ok(Arc::new(Self { config, tls: MakeRustlsConnect::new(tls), idle: Mutex::default() }))
    }

    pub async fn begin(self: &Arc<Self>) -> Result<Transaction> {
        loop {
            let idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner).pop();
            let fresh = idle.is_none();
            let (client, task) = match idle {
                Some(idle) => idle,
                None => self.connect().await?,
            };
            let begun =
                Transaction { server: self.clone(), client: Arc::new(client), task: Some(task) };
            match begun.client.batch_execute(BEGIN).await {
                Ok(()) => return Ok(begun),
                Err(error) if fresh => return Err(failed(&error)),
                // The server may have closed it while it waited.
                Err(_) => {}
            }
        }
    }

    async fn connect(&self) -> Result<(Client, AbortHandle)> {
        let late = |_| Error::new(ErrorKind::Source, "Postgres did not answer within 15 seconds");
        let connected = tokio::time::timeout(CONNECT_TIME, self.config.connect(self.tls.clone()));
        let (client, connection) =
            connected.await.map_err(late)?.map_err(|error| failed(&error))?;
        Ok((client, tokio::spawn(connection).abort_handle()))
    }
}

fn tls(
    roots: Vec<CertificateDer<'static>>,
    unused: bool,
) -> Result<rustls::ClientConfig, rustls::Error> {
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let builder = rustls::ClientConfig::builder_with_provider(provider.clone());
    let builder = builder.with_safe_default_protocol_versions()?;
    if unused || !roots.is_empty() {
        let mut store = rustls::RootCertStore::empty();
        store.add_parsable_certificates(roots);
        return Ok(builder.with_root_certificates(store).with_no_client_auth());
    }
    let platform = Arc::new(rustls_platform_verifier::Verifier::new(provider)?);
    Ok(builder.dangerous().with_custom_certificate_verifier(platform).with_no_client_auth())
}

impl Transaction {
    /// Keeps the connection for the next call.
    pub async fn end(mut self) {
        if self.client.batch_execute("ROLLBACK").await.is_ok()
            && let Some(task) = self.task.take()
        {
            let (server, client) = (self.server.clone(), self.client.clone());
            drop(self);
            let mut idle = server.idle.lock().unwrap_or_else(PoisonError::into_inner);
            if let Some(client) = Arc::into_inner(client).filter(|_| idle.len() < MAX_IDLE) {
                idle.push((client, task));
            }
        }
    }
}

impl Drop for Transaction {
    fn drop(&mut self) {
        let Some(task) = self.task.take() else { return };
        task.abort();
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            let (token, tls) = (self.client.cancel_token(), self.server.tls.clone());
            runtime.spawn(async move {
                tokio::time::timeout(CONNECT_TIME, token.cancel_query(tls)).await
            });
        }
    }
}
