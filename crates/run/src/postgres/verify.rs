//! Judges a server's certificate against the authorities in a file, as libpq does.
//!
//! The web's rules refuse what Postgres's own manual has people make: a self-signed certificate, one
//! of X.509 version 1, and one that has its host only as its common name.

use std::sync::Arc;

use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{self, CryptoProvider, WebPkiSupportedAlgorithms};
use rustls::pki_types::{CertificateDer, CertificateRevocationListDer, ServerName, UnixTime};
use rustls::{CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};

use super::certificate::Certificate;

const MAX_CHAIN: usize = 8;

#[derive(Debug)]
pub(super) struct Verifier {
    /// Without any, the connection is encrypted and its server is not identified.
    pub authorities: Option<Authorities>,
    pub checks_name: bool,
    pub algorithms: WebPkiSupportedAlgorithms,
}

#[derive(Debug)]
pub(super) struct Authorities {
    /// A chain must end at one that has signed itself. The others can be links in it.
    all: Vec<CertificateDer<'static>>,
    usual: Arc<WebPkiServerVerifier>,
    has_revocations: bool,
}

fn is_about_name(error: &Error) -> bool {
    use CertificateError::{NotValidForName, NotValidForNameContext};
    matches!(error, Error::InvalidCertificate(NotValidForName | NotValidForNameContext { .. }))
}

/// Why TLS failed, and the way out.
pub(super) fn explain(error: &Error) -> String {
    match error {
        _ if is_about_name(error) => {
            "its certificate is for another host; use the name that it has, or sslmode=verify-ca".into()
        }
        Error::InvalidCertificate(CertificateError::UnknownIssuer | CertificateError::BadSignature | CertificateError::Other(_)) => {
            "its certificate is from no authority that is trusted here; name the authority's file, or the certificate's own if it is self-signed, with ?sslrootcert=FILE".into()
        }
        other => format!("TLS failed: {other}"),
    }
}

impl Authorities {
    pub fn new(
        all: Vec<CertificateDer<'static>>,
        revoked: Option<Vec<CertificateRevocationListDer<'static>>>,
        provider: &Arc<CryptoProvider>,
    ) -> Result<Self, String> {
        let is_root = |der: &&CertificateDer| {
            Certificate::read(der)
                .is_ok_and(|it| it.is_self_issued() && it.expect_in_date(UnixTime::now()).is_ok())
        };
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(all.iter().filter(is_root).cloned());
        if roots.is_empty() {
            return Err(
                "has no root certificate that is in date; add the one that signed its others"
                    .into(),
            );
        }
        let has_revocations = revoked.is_some();
        let usual = WebPkiServerVerifier::builder_with_provider(roots.into(), provider.clone());
        let usual =
            usual.with_crls(revoked.unwrap_or_default()).enforce_revocation_expiration().build();
        let usual = usual.map_err(|error| format!("cannot be used with its `sslcrl`: {error}"))?;
        Ok(Self { all, usual, has_revocations })
    }

    /// The authorities from a certificate up to a root. The web's rules take any root for an authority, and libpq does not.
    fn chain_above(
        &self,
        own: &Certificate,
        sent: &[CertificateDer],
        now: UnixTime,
        algorithms: &WebPkiSupportedAlgorithms,
    ) -> Result<Vec<Certificate>, Error> {
        let read = |all: &[CertificateDer]| {
            all.iter().filter_map(|it| Certificate::read(it).ok()).collect::<Vec<_>>()
        };
        let trusted = read(&self.all);
        let sent = read(sent);
        let is_root = |it: &Certificate| it.is_self_issued() && trusted.contains(it);
        let mut chain = Vec::new();
        while chain.len() < MAX_CHAIN {
            let current = chain.last().unwrap_or(own);
            if is_root(current) {
                return Ok(chain);
            }
            let is_issuer = |it: &&Certificate| {
                it.may_issue(chain.len(), is_root(it))
                    && it.expect_in_date(now).is_ok()
                    && it.has_signed(current, algorithms)
            };
            let issuer = trusted
                .iter()
                .chain(&sent)
                .find(is_issuer)
                .ok_or(CertificateError::UnknownIssuer)?;
            chain.push(issuer.clone());
        }
        Err(CertificateError::UnknownIssuer.into())
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        der: &CertificateDer,
        sent: &[CertificateDer],
        host: &ServerName,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let Some(authorities) = &self.authorities else {
            return Ok(ServerCertVerified::assertion());
        };
        let own = Certificate::read(der)?;
        if self.checks_name && !own.is_for_host(host) {
            return Err(CertificateError::NotValidForName.into());
        }
        own.expect_in_date(now)?;
        if !own.is_for_servers() || !own.may_identify() {
            return Err(CertificateError::InvalidPurpose.into());
        }
        let chain = authorities.chain_above(&own, sent, now, &self.algorithms)?;
        let unchecked = |what: &str| {
            Err(Error::General(format!("{what} cannot be checked for a certificate of this kind")))
        };
        let is_unusual = own.is_version_1() || own.is_authority() || own.is_self_issued();
        // Only the web's rules check those, and only for alternative names.
        if chain.iter().any(Certificate::limits_names) && (is_unusual || !own.has_dns_names()) {
            return unchecked("its authority's limits on names");
        }
        if is_unusual {
            return match chain.iter().chain([&own]).any(Certificate::has_unknown_limit) {
                true => unchecked("a critical extension"),
                false if authorities.has_revocations => unchecked("`sslcrl`"),
                false => Ok(ServerCertVerified::assertion()),
            };
        }
        let links: Vec<CertificateDer> =
            sent.iter().cloned().chain(authorities.all.iter().cloned()).collect();
        match authorities.usual.verify_server_cert(der, &links, host, ocsp, now) {
            // It looks at the name last, so the chain is good.
            Err(error) if is_about_name(&error) => Ok(ServerCertVerified::assertion()),
            verdict => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        der: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let Some(old) = Certificate::read(der).ok().filter(Certificate::is_version_1) else {
            return crypto::verify_tls12_signature(message, der, signed, &self.algorithms);
        };
        let of_scheme =
            self.algorithms.mapping.iter().filter(|(scheme, _)| *scheme == signed.scheme);
        let mut algorithms = of_scheme.flat_map(|(_, algorithms)| *algorithms);
        match algorithms.any(|it| old.is_signer(*it, message, signed.signature())) {
            true => Ok(HandshakeSignatureValid::assertion()),
            false => Err(CertificateError::BadSignature.into()),
        }
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        der: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        match Certificate::read(der).ok().filter(Certificate::is_version_1) {
            Some(old) => crypto::verify_tls13_signature_with_raw_key(
                message,
                &old.public_key()?,
                signed,
                &self.algorithms,
            ),
            None => crypto::verify_tls13_signature(message, der, signed, &self.algorithms),
        }
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
