//! Decides whether the server's certificate is to be trusted.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::WebPkiSupportedAlgorithms;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use rustls_platform_verifier::BuilderVerifierExt;
use x509_cert::Certificate;
use x509_cert::der::Decode;
use x509_cert::der::oid::db::rfc4519::COMMON_NAME;
use x509_cert::der::oid::db::rfc5280::ID_CE_SUBJECT_ALT_NAME;
use x509_cert::name::{RdnSequence, RelativeDistinguishedName};

use crate::error::{Error, IoContext, Result};
use crate::net;

pub struct Tls {
    pub trust: Trust,
    pub client: Option<ClientCertificate>,
}

#[derive(Debug, PartialEq)]
pub enum Trust {
    /// The system's CAs. Anyone can get a certificate from those, so the name is always checked.
    System,
    /// The certificates in a PEM file, and no others.
    File { path: PathBuf, checks_name: bool },
}

/// PEM files, for a server that asks its clients for a certificate.
pub struct ClientCertificate {
    pub chain: PathBuf,
    pub key: PathBuf,
}

impl Tls {
    pub fn client_config(&self) -> Result<ClientConfig> {
        let cannot_start = |cause: rustls::Error| {
            Error::new(format!("TLS cannot start: {cause}"))
                .hint("Install the system's CA certificates, or add sslrootcert=FILE to BRAIN_DATABASE_URL.")
        };
        let builder = ClientConfig::builder_with_provider(net::cryptography())
            .with_safe_default_protocol_versions()
            .map_err(cannot_start)?;
        let builder = match &self.trust {
            Trust::System => builder.with_platform_verifier().map_err(cannot_start)?,
            Trust::File { path, checks_name } => {
                builder.dangerous().with_custom_certificate_verifier(Arc::new(PrivateCa::read(path, *checks_name)?))
            }
        };
        let Some(ClientCertificate { chain, key }) = &self.client else { return Ok(builder.with_no_client_auth()) };
        let unusable = |cause: &dyn std::fmt::Display| {
            Error::new(format!("Cannot use {} as `sslkey`: {cause}", key.display()))
                .hint("Give the private key of `sslcert`, in PEM form and without a passphrase.")
        };
        let private_key = PrivateKeyDer::from_pem_file(key).map_err(|cause| unusable(&cause))?;
        builder.with_client_auth_cert(certificates_in(chain)?, private_key).map_err(|cause| unusable(&cause))
    }
}

fn certificates_in(path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    let pem = std::fs::read(path).cannot("read the certificate file", path)?;
    match CertificateDer::pem_slice_iter(&pem).collect::<Result<Vec<_>, _>>() {
        Ok(certificates) if !certificates.is_empty() => Ok(certificates),
        _ => Err(Error::new(format!("{} holds no certificate in PEM form", path.display()))
            .hint("Download the certificate again from the database's host.")),
    }
}

/// The next step, if `failure` is the refusal of a certificate.
pub fn advice(failure: &postgres::Error) -> Option<&'static str> {
    let io_error = std::error::Error::source(failure)?.downcast_ref::<std::io::Error>()?;
    let rustls::Error::InvalidCertificate(fault) = io_error.get_ref()?.downcast_ref()? else { return None };
    Some(match fault {
        CertificateError::NotValidForName | CertificateError::NotValidForNameContext { .. } => {
            "Connect by the name in the certificate. With a CA of your own, \
             sslmode=verify-ca&sslrootcert=FILE checks only the issuer."
        }
        CertificateError::Expired | CertificateError::ExpiredContext { .. } => "Renew the server's certificate.",
        _ => {
            "Get the CA's certificate from the database's host, and add sslrootcert=FILE to BRAIN_DATABASE_URL. \
             The server's own must be X.509 version 3."
        }
    })
}

/// Checks a server against `sslrootcert`. Like libpq, and unlike a browser, it accepts a self-signed certificate that
/// is itself in the file, and a name that stands only in the subject. PostgreSQL's manual makes certificates that way.
#[derive(Debug)]
struct PrivateCa {
    certificates: Vec<CertificateDer<'static>>,
    roots: RootCertStore,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl PrivateCa {
    fn read(path: &Path, checks_name: bool) -> Result<Self> {
        let certificates = certificates_in(path)?;
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(certificates.iter().cloned());
        Ok(Self { certificates, roots, checks_name, algorithms: net::cryptography().signature_verification_algorithms })
    }
}

fn check_dates(certificate: &CertificateDer, now: UnixTime) -> Result<(), CertificateError> {
    let decoded = Certificate::from_der(certificate).map_err(|_| CertificateError::BadEncoding)?;
    let validity = decoded.tbs_certificate.validity;
    if now.as_secs() < validity.not_before.to_unix_duration().as_secs() {
        Err(CertificateError::NotValidYet)
    } else if now.as_secs() > validity.not_after.to_unix_duration().as_secs() {
        Err(CertificateError::Expired)
    } else {
        Ok(())
    }
}

/// Whether the certificate lists no names, and has `host` as its subject's common name.
fn is_named_by_subject(certificate: &CertificateDer, host: &str) -> bool {
    let Ok(decoded) = Certificate::from_der(certificate) else { return false };
    let content = decoded.tbs_certificate;
    if content.extensions.iter().flatten().any(|extension| extension.extn_id == ID_CE_SUBJECT_ALT_NAME) {
        return false;
    }
    let RdnSequence(subject) = &content.subject;
    let mut attributes = subject.iter().flat_map(|RelativeDistinguishedName(attributes)| attributes.iter());
    let common_name = attributes.find(|attribute| attribute.oid == COMMON_NAME);
    common_name.is_some_and(|name| name.value.value().eq_ignore_ascii_case(host.as_bytes()))
}

impl ServerCertVerifier for PrivateCa {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        intermediates: &[CertificateDer],
        host: &ServerName,
        _revocation_status: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let parsed = ParsedCertificate::try_from(certificate)?;
        if self.certificates.iter().any(|trusted| trusted[..] == certificate[..]) {
            check_dates(certificate, now)?;
        } else {
            verify_server_cert_signed_by_trust_anchor(&parsed, &self.roots, intermediates, now, self.algorithms.all)?;
        }
        if self.checks_name && !is_named_by_subject(certificate, &host.to_str()) {
            verify_server_name(&parsed, host)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        rustls::crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        rustls::crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
