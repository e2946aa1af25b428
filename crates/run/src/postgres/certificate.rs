//! What an X.509 certificate says.

use std::net::IpAddr;

use rustls::CertificateError;
use rustls::crypto::WebPkiSupportedAlgorithms;
use rustls::pki_types::{
    CertificateDer, ServerName, SignatureVerificationAlgorithm, SubjectPublicKeyInfoDer, UnixTime,
};
use x509_cert::der::oid::AssociatedOid;
use x509_cert::der::oid::db::{rfc4519, rfc5280};
use x509_cert::der::{Decode, Encode};
use x509_cert::ext::pkix::name::GeneralName;
use x509_cert::ext::pkix::{
    BasicConstraints, ExtendedKeyUsage, KeyUsage, NameConstraints, SubjectAltName,
};

#[derive(Clone, PartialEq)]
pub(super) struct Certificate(x509_cert::Certificate);

impl Certificate {
    pub fn read(der: &CertificateDer) -> Result<Self, CertificateError> {
        x509_cert::Certificate::from_der(der).map(Self).map_err(|_| CertificateError::BadEncoding)
    }

    fn extension<'c, T: Decode<'c> + AssociatedOid>(&'c self) -> Option<T> {
        Some(self.0.tbs_certificate.get::<T>().ok()??.1)
    }

    pub fn is_version_1(&self) -> bool {
        self.0.tbs_certificate.version == x509_cert::Version::V1
    }

    pub fn is_self_issued(&self) -> bool {
        self.0.tbs_certificate.issuer == self.0.tbs_certificate.subject
    }

    pub fn is_authority(&self) -> bool {
        self.extension::<BasicConstraints>().is_some_and(|it| it.ca)
    }

    pub fn expect_in_date(&self, now: UnixTime) -> Result<(), CertificateError> {
        let validity = self.0.tbs_certificate.validity;
        match now.as_secs() {
            now if now < validity.not_before.to_unix_duration().as_secs() => {
                Err(CertificateError::NotValidYet)
            }
            now if now > validity.not_after.to_unix_duration().as_secs() => {
                Err(CertificateError::Expired)
            }
            _ => Ok(()),
        }
    }

    pub fn is_for_servers(&self) -> bool {
        self.extension::<ExtendedKeyUsage>()
            .is_none_or(|it| it.0.contains(&rfc5280::ID_KP_SERVER_AUTH))
    }

    /// Whether its key may be used in a handshake.
    pub fn may_identify(&self) -> bool {
        self.extension::<KeyUsage>()
            .is_none_or(|it| it.digital_signature() || it.key_encipherment() || it.key_agreement())
    }

    pub fn limits_names(&self) -> bool {
        self.0
            .tbs_certificate
            .extensions
            .iter()
            .flatten()
            .any(|it| it.extn_id == NameConstraints::OID)
    }

    pub fn has_unknown_limit(&self) -> bool {
        let known =
            [BasicConstraints::OID, KeyUsage::OID, ExtendedKeyUsage::OID, SubjectAltName::OID];
        self.0
            .tbs_certificate
            .extensions
            .iter()
            .flatten()
            .any(|it| it.critical && !known.contains(&it.extn_id))
    }

    pub fn has_dns_names(&self) -> bool {
        self.extension::<SubjectAltName>()
            .is_some_and(|all| all.0.iter().any(|it| matches!(it, GeneralName::DnsName(_))))
    }

    /// Whether it may stand above a server's certificate, with `below` other authorities between them.
    pub fn may_issue(&self, below: usize, is_root: bool) -> bool {
        let usage = self.extension::<KeyUsage>();
        let is_authority = match self.extension::<BasicConstraints>() {
            Some(it) => it.ca && it.path_len_constraint.is_none_or(|most| below <= most.into()),
            None => is_root && (self.is_version_1() || usage.is_some()),
        };
        is_authority && usage.is_none_or(|it| it.key_cert_sign()) && self.is_for_servers()
    }

    pub fn has_signed(&self, other: &Self, algorithms: &WebPkiSupportedAlgorithms) -> bool {
        let (Ok(message), Ok(kind)) =
            (other.0.tbs_certificate.to_der(), other.0.signature_algorithm.to_der())
        else {
            return false;
        };
        let mut fitting = algorithms.all.iter().filter(|it| kind.ends_with(&it.signature_alg_id()));
        self.0.tbs_certificate.subject == other.0.tbs_certificate.issuer
            && fitting.any(|it| self.is_signer(*it, &message, other.0.signature.raw_bytes()))
    }

    pub fn is_signer(
        &self,
        algorithm: &dyn SignatureVerificationAlgorithm,
        message: &[u8],
        signature: &[u8],
    ) -> bool {
        let key = &self.0.tbs_certificate.subject_public_key_info;
        key.algorithm.to_der().is_ok_and(|kind| kind.ends_with(&algorithm.public_key_alg_id()))
            && algorithm
                .verify_signature(key.subject_public_key.raw_bytes(), message, signature)
                .is_ok()
    }

    pub fn public_key(&self) -> Result<SubjectPublicKeyInfoDer<'static>, CertificateError> {
        let der = self.0.tbs_certificate.subject_public_key_info.to_der();
        der.map(Into::into).map_err(|_| CertificateError::BadEncoding)
    }

    /// The common name counts only if it has no alternative name of the host's kind.
    pub fn is_for_host(&self, host: &ServerName) -> bool {
        let host = host.to_str().to_lowercase();
        let address = host.parse().ok().map(|address| match address {
            IpAddr::V4(address) => address.octets().to_vec(),
            IpAddr::V6(address) => address.octets().to_vec(),
        });
        let mut has_its_kind = false;
        for name in self.extension::<SubjectAltName>().map(|it| it.0).unwrap_or_default() {
            match name {
                GeneralName::DnsName(name) if fits(name.as_bytes(), &host) => return true,
                GeneralName::IpAddress(own) if address.as_deref() == Some(own.as_bytes()) => {
                    return true;
                }
                GeneralName::DnsName(_) => has_its_kind |= address.is_none(),
                GeneralName::IpAddress(_) => has_its_kind |= address.is_some(),
                _ => {}
            }
        }
        let mut parts = self.0.tbs_certificate.subject.0.iter().flat_map(|it| it.0.iter());
        !has_its_kind
            && parts
                .find(|it| it.oid == rfc4519::CN)
                .is_some_and(|it| fits(it.value.value(), &host))
    }
}

/// A `*.` at the start of a name stands for one label.
fn fits(name: &[u8], host: &str) -> bool {
    let parent =
        host.split_once('.').filter(|(label, _)| !label.is_empty()).map(|(_, parent)| parent);
    match name.strip_prefix(b"*.").zip(parent) {
        Some((rest, parent)) => rest.eq_ignore_ascii_case(parent.as_bytes()),
        None => name.eq_ignore_ascii_case(host.as_bytes()),
    }
}
