//! Where a Postgres server is, and how to reach it. No message here repeats the URL, which may hold a password.

use std::sync::Arc;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use tokio::task::AbortHandle;
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres::{Client, Config};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::{Error, ErrorKind, Result};

pub const CONNECT_TIME: Duration = Duration::from_secs(15);

pub struct Address {
    config: Config,
    pub tls: MakeRustlsConnect,
}

pub fn failed(error: &tokio_postgres::Error) -> Error {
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
    Error::new(ErrorKind::Source, format!("cannot use Postgres: {why}{advice}"))
}

impl Address {
    pub fn new(url: &str) -> Result<Self> {
        let wrong = |why: String| Error::new(ErrorKind::Config, format!("the Postgres URL {why}"));
        let (base, options) = url.split_once('?').unwrap_or((url, ""));
        let mut kept = Vec::new();
        let mut roots = Vec::new();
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
        Ok(Self { config, tls: MakeRustlsConnect::new(tls) })
    }

    pub async fn connect(&self) -> Result<(Client, AbortHandle)> {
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
