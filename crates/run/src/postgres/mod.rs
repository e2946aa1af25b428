//! Where a Postgres server is, and how to reach it, as `psql` would. No message here repeats the URL, which may hold a password.

mod certificate;
mod files;
mod settings;
mod tls;
mod verify;

use std::path::Path;
use std::time::Duration;

use tokio::task::AbortHandle;
use tokio_postgres::config::SslMode;
use tokio_postgres::{CancelToken, Client, Config, NoTls};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::{Error, ErrorKind, Result};
use settings::Settings;
use tls::Mode;

const CONNECT_TIME: Duration = Duration::from_secs(15);
/// Where distributions have a server's socket.
const SOCKET_FOLDERS: [&str; 2] = ["/var/run/postgresql", "/tmp"];

pub struct Address {
    /// They are tried in turn.
    hosts: Vec<Config>,
    mode: Mode,
    /// A mode that can do without TLS does so if it cannot be set up.
    tls: Result<MakeRustlsConnect>,
    timeout: Duration,
}

fn why(error: &tokio_postgres::Error) -> String {
    let cause = std::error::Error::source(error);
    let tls = cause.and_then(|it| it.downcast_ref::<std::io::Error>()?.get_ref()?.downcast_ref());
    match (error.as_db_error(), tls, cause) {
        (Some(said), ..) => said.message().to_owned(),
        (_, Some(refusal), _) => verify::explain(refusal),
        (.., Some(cause)) => format!("{error}: {cause}"),
        _ => error.to_string(),
    }
}

fn unusable(why: &str) -> Error {
    Error::new(ErrorKind::Source, format!("cannot use Postgres: {why}"))
}

pub fn failed(error: &tokio_postgres::Error) -> Error {
    unusable(&why(error))
}

/// What says which database a URL means, and is not in the URL itself.
pub fn place_from_outside(url: &str) -> String {
    Settings::read(url).map(|it| it.place_from_outside()).unwrap_or_default()
}

fn is_socket(host: &str) -> bool {
    cfg!(unix) && host.starts_with('/')
}

fn usual_host(port: &str) -> &'static str {
    let has_socket = |folder: &&str| Path::new(folder).join(format!(".s.PGSQL.{port}")).exists();
    SOCKET_FOLDERS.into_iter().find(has_socket).filter(|_| cfg!(unix)).unwrap_or("localhost")
}

/// One for each host.
fn configs(settings: &Settings, mode: Mode) -> Result<Vec<Config>> {
    let list = |key: &str| settings.get(key).unwrap_or_default().split(',').collect::<Vec<_>>();
    let (hosts, addresses, ports) = (list("host"), list("hostaddr"), list("port"));
    let count = hosts.len().max(addresses.len());
    if ports.len() != 1 && ports.len() != count {
        return Err(Error::config(format!(
            "Postgres has {count} host(s), and {} ports",
            ports.len()
        )));
    }
    let mut all = Vec::new();
    for index in 0..count {
        let [host, address] =
            [&hosts, &addresses].map(|it| it.get(index).copied().filter(|it| !it.is_empty()));
        let port =
            Some(ports[index.min(ports.len() - 1)]).filter(|it| !it.is_empty()).unwrap_or("5432");
        if host.is_none() && address.is_some() && mode == Mode::VerifyFull {
            return Err(Error::config(
                "Postgres's sslmode=verify-full needs a `host` beside `hostaddr`",
            ));
        }
        let host = host.or(address).unwrap_or_else(|| usual_host(port));
        let own = [("host", Some(host)), ("hostaddr", address), ("port", Some(port))];
        let mut config =
            settings.config(own.into_iter().filter_map(|(key, it)| Some((key, it?))))?;
        if config.get_password().is_none() {
            let name = if SOCKET_FOLDERS.contains(&host) { "localhost" } else { host };
            if let Some(password) = files::password(settings, name, port) {
                config.password(password);
            }
        }
        // Nothing crosses a network, so libpq uses no TLS there, whatever the mode.
        let has_no_tls = is_socket(host) && address.is_none() || mode == Mode::Disable;
        config.ssl_mode(if has_no_tls { SslMode::Disable } else { SslMode::Require });
        all.push(config);
    }
    Ok(all)
}

impl Address {
    pub fn new(url: &str) -> Result<Self> {
        let settings = Settings::read(url)?;
        let mode = Mode::of(&settings)?;
        let mut hosts = configs(&settings, mode)?;
        if settings.get("load_balance_hosts") == Some("random") {
            fastrand::shuffle(&mut hosts);
        }
        let timeout = hosts[0].get_connect_timeout().copied().unwrap_or(CONNECT_TIME);
        let tls = match hosts.iter().all(|it| it.get_ssl_mode() == SslMode::Disable) {
            true => Err(unusable("TLS is off")),
            false if mode >= Mode::Require => Ok(tls::connector(&settings, mode)?),
            false => tls::connector(&settings, mode),
        };
        Ok(Self { hosts, mode, tls, timeout })
    }

    pub async fn connect(&self) -> Result<(Client, AbortHandle)> {
        let mut reasons = Vec::new();
        for host in &self.hosts {
            let attempts: &[SslMode] = match self.mode {
                _ if host.get_ssl_mode() == SslMode::Disable => &[SslMode::Disable],
                Mode::Allow => &[SslMode::Disable, SslMode::Require],
                Mode::Prefer => &[SslMode::Prefer, SslMode::Disable],
                _ => &[SslMode::Require],
            };
            for &attempt in attempts {
                let tried = tokio::time::timeout(self.timeout, self.attempt(host, attempt)).await;
                match tried {
                    Ok(Ok(connected)) => return Ok(connected),
                    Ok(Err(why)) if reasons.contains(&why) => {}
                    Ok(Err(why)) => reasons.push(why),
                    Err(_) => {
                        reasons.push(format!(
                            "it did not answer within {} seconds",
                            self.timeout.as_secs()
                        ));
                        break;
                    }
                }
            }
        }
        Err(unusable(&reasons.join("; then: ")))
    }

    async fn attempt(&self, host: &Config, mode: SslMode) -> Result<(Client, AbortHandle), String> {
        let mut config = host.clone();
        config.ssl_mode(mode);
        if mode == SslMode::Disable {
            let (client, connection) = config.connect(NoTls).await.map_err(|error| why(&error))?;
            return Ok((client, tokio::spawn(connection).abort_handle()));
        }
        let tls = self.tls.clone().map_err(|error| error.to_string())?;
        let (client, connection) = config.connect(tls).await.map_err(|error| why(&error))?;
        Ok((client, tokio::spawn(connection).abort_handle()))
    }

    /// Asks the server to end what a connection is doing.
    pub fn cancel(&self, token: CancelToken) -> impl Future<Output = ()> + Send + use<> {
        let tls = self.tls.clone();
        let cancel = async move {
            match tls {
                Ok(tls) => token.cancel_query(tls).await,
                Err(_) => token.cancel_query(NoTls).await,
            }
        };
        async { _ = tokio::time::timeout(CONNECT_TIME, cancel).await }
    }
}
