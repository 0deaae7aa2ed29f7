//! HTTP and TLS, used only when the user has asked for something from the network.

use std::io::Read;
use std::sync::Arc;
use std::time::Duration;

use ureq::tls::{RootCerts, TlsConfig};

use crate::error::{Error, Result};

#[expect(
    deprecated,
    reason = "ring builds with a C compiler alone and adds nothing to start-up; it lacks only post-quantum key exchange"
)]
fn cryptography() -> Arc<rustls::crypto::CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

/// TLS that checks the server's certificate and name against the system's roots.
pub fn checked_tls() -> Result<rustls::ClientConfig> {
    let builder = rustls::ClientConfig::builder_with_provider(cryptography()).with_safe_default_protocol_versions();
    let builder = builder.and_then(rustls_platform_verifier::BuilderVerifierExt::with_platform_verifier);
    Ok(builder
        .map_err(|cause| {
            Error::new(format!("TLS cannot start: {cause}"))
                .hint("Install the system's CA certificates, or set SSL_CERT_FILE.")
        })?
        .with_no_client_auth())
}

pub fn is_loopback(host: &str) -> bool {
    host == "localhost"
        || host.trim_matches(['[', ']']).parse::<std::net::IpAddr>().is_ok_and(|address| address.is_loopback())
}

/// Trusts the system's certificates, and returns error statuses as responses.
pub fn agent(wait_for_answer: Duration) -> ureq::Agent {
    let tls =
        TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).unversioned_rustls_crypto_provider(cryptography());
    let config = ureq::Agent::config_builder()
        .tls_config(tls.build())
        .http_status_as_error(false)
        .user_agent(concat!("brain/", env!("CARGO_PKG_VERSION")));
    config
        .timeout_connect(Some(Duration::from_secs(15).min(wait_for_answer)))
        .timeout_recv_response(Some(wait_for_answer))
        .build()
        .into()
}

pub fn download(url: &str) -> Result<impl Read + use<>> {
    let failed = |cause: String| {
        Error::new(format!("Cannot download {url}: {cause}")).hint("Check the network, then try again.")
    };
    let response = agent(Duration::from_secs(300)).get(url).call().map_err(|cause| failed(cause.to_string()))?;
    if response.status().is_success() {
        Ok(response.into_body().into_reader())
    } else {
        Err(failed(response.status().to_string()))
    }
}

pub fn get_json(url: &str) -> Result<serde_json::Value> {
    let body = std::io::BufReader::new(download(url)?.take(64 << 20));
    serde_json::from_reader(body)
        .map_err(|cause| Error::new(format!("{url} did not give JSON: {cause}")).hint("Check the address."))
}
