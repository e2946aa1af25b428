//! TLS as libpq's settings describe it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::client::danger::ServerCertVerifier;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::PrivateKeyDer;
use rustls::pki_types::pem::PemObject;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::version::{TLS12, TLS13};
use rustls::{ClientConfig, SupportedProtocolVersion};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::files;
use super::settings::Settings;
use super::verify::{Authorities, Verifier};
use crate::{Error, Result};

const PROTOCOLS: [&str; 4] = ["tlsv1", "tlsv1.1", "tlsv1.2", "tlsv1.3"];

/// `sslmode`, from the weakest to the strictest.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Mode {
    Disable,
    Allow,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

impl Mode {
    pub fn of(settings: &Settings) -> Result<Self> {
        let trusts_system = settings.get("sslrootcert") == Some("system");
        let mode = match settings.get("sslmode") {
            None if trusts_system => Self::VerifyFull,
            Some("disable") => Self::Disable,
            Some("allow") => Self::Allow,
            Some("prefer") | None => Self::Prefer,
            Some("require") => Self::Require,
            Some("verify-ca") => Self::VerifyCa,
            Some("verify-full") => Self::VerifyFull,
            Some(_) => {
                let all = "must be disable, allow, prefer, require, verify-ca or verify-full";
                return Err(settings.wrong("sslmode", all));
            }
        };
        if trusts_system && mode < Self::Require {
            let why = "must be verify-full with sslrootcert=system, since anyone can get a public certificate";
            return Err(settings.wrong("sslmode", why));
        }
        if settings.get("sslnegotiation") == Some("direct") && mode < Self::Require {
            return Err(
                settings.wrong("sslmode", "must be at least require with sslnegotiation=direct")
            );
        }
        Ok(if trusts_system { Self::VerifyFull } else { mode })
    }
}

pub(super) fn connector(settings: &Settings, mode: Mode) -> Result<MakeRustlsConnect> {
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let builder = ClientConfig::builder_with_provider(provider.clone());
    let builder = builder.with_protocol_versions(&versions(settings)?).map_err(cannot_start)?;
    let builder =
        builder.dangerous().with_custom_certificate_verifier(verifier(settings, mode, &provider)?);
    let mut config = match own_certificate(settings, &provider)? {
        Some(own) => builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(own))),
        None => builder.with_no_client_auth(),
    };
    config.enable_sni = settings.get("sslsni") != Some("0");
    config.alpn_protocols = vec![b"postgresql".into()];
    Ok(MakeRustlsConnect::new(config))
}

fn cannot_start(error: impl std::fmt::Display) -> Error {
    Error::config(format!("TLS for Postgres cannot start: {error}"))
}

fn versions(settings: &Settings) -> Result<Vec<&'static SupportedProtocolVersion>> {
    let position = |key: &str, usual: usize| match settings.get(key) {
        Some(name) => {
            let found = PROTOCOLS.iter().position(|it| it.eq_ignore_ascii_case(name));
            found.ok_or_else(|| settings.wrong(key, "must be TLSv1.2 or TLSv1.3"))
        }
        None => Ok(usual),
    };
    let allowed =
        position("ssl_min_protocol_version", 2)?..=position("ssl_max_protocol_version", 3)?;
    let versions = [(2, &TLS12), (3, &TLS13)].into_iter().filter(|(at, _)| allowed.contains(at));
    Ok(versions.map(|(_, version)| version).collect())
}

/// The file that a setting names, or else the one of this name in `~/.postgresql`.
fn file_of(settings: &Settings, key: &str, name: &str) -> Option<PathBuf> {
    settings.get(key).map(PathBuf::from).or(files::usual(&format!(".postgresql/{name}"), name))
}

fn read_pem<T: PemObject>(settings: &Settings, key: &str, path: &Path) -> Result<Vec<T>> {
    let wrong = |why: String| settings.wrong(key, &format!("is {}, which {why}", path.display()));
    let text = crate::text::read(path).map_err(|_| wrong("cannot be read".into()))?;
    let all: Result<Vec<T>, _> = T::pem_slice_iter(text.as_bytes()).collect();
    match all {
        Ok(all) if !all.is_empty() => Ok(all),
        _ if text.contains("ENCRYPTED") => {
            Err(wrong("has a password; save it without one, with `openssl pkey`".into()))
        }
        _ => Err(wrong("has nothing of that kind in PEM format".into())),
    }
}

fn verifier(
    settings: &Settings,
    mode: Mode,
    provider: &Arc<CryptoProvider>,
) -> Result<Arc<dyn ServerCertVerifier>> {
    let stated = settings.get("sslrootcert");
    let file = file_of(settings, "sslrootcert", "root.crt").filter(|_| stated != Some("system"));
    // libpq takes a file that is not there as no file, unless the mode needs it.
    let authorities = match file
        .filter(|it| it.exists() || stated.is_some() && mode >= Mode::VerifyCa)
    {
        Some(file) => {
            let revoked = file_of(settings, "sslcrl", "root.crl").filter(|it| it.exists());
            let revoked = revoked.map(|it| read_pem(settings, "sslcrl", &it)).transpose()?;
            let authorities =
                Authorities::new(read_pem(settings, "sslrootcert", &file)?, revoked, provider);
            Some(authorities.map_err(|why| {
                settings.wrong("sslrootcert", &format!("is {}, which {why}", file.display()))
            })?)
        }
        None if mode >= Mode::VerifyCa => {
            return Ok(Arc::new(
                rustls_platform_verifier::Verifier::new(provider.clone()).map_err(cannot_start)?,
            ));
        }
        None => None,
    };
    let algorithms = provider.signature_verification_algorithms;
    Ok(Arc::new(Verifier { authorities, checks_name: mode == Mode::VerifyFull, algorithms }))
}

fn own_certificate(settings: &Settings, provider: &CryptoProvider) -> Result<Option<CertifiedKey>> {
    let is_used = |file: &PathBuf| file.exists() && settings.get("sslcertmode") != Some("disable");
    let Some(file) = file_of(settings, "sslcert", "postgresql.crt").filter(is_used) else {
        return Ok(None);
    };
    let chain = read_pem(settings, "sslcert", &file)?;
    let key_file = file_of(settings, "sslkey", "postgresql.key").unwrap_or_default();
    let wrong =
        |why: &str| settings.wrong("sslkey", &format!("is {}, which {why}", key_file.display()));
    if files::is_shared(&key_file, true) {
        return Err(wrong("others can read; run `chmod 600` on it"));
    }
    let binary = || PrivateKeyDer::try_from(std::fs::read(&key_file).ok()?).ok();
    let key = read_pem(settings, "sslkey", &key_file).map(|mut all| all.swap_remove(0));
    let key = key.or_else(|error| binary().ok_or(error))?;
    let key = provider
        .key_provider
        .load_private_key(key)
        .map_err(|error| wrong(&format!("cannot be used: {error}")))?;
    let own = CertifiedKey::new(chain, key);
    // Any other error says only that the certificate is of X.509 version 1.
    if own.keys_match() == Err(rustls::InconsistentKeys::KeyMismatch.into()) {
        return Err(wrong("is not the key of the certificate in `sslcert`"));
    }
    Ok(Some(own))
}
