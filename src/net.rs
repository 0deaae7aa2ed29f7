//! HTTP and TLS, used only when the user has asked for something from the network.

use std::io::Read;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use ureq::http::Uri;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{DefaultConnector, NextTimeout};
use url::Url;

use crate::error::{Error, Result};

/// More than this many in a row is taken for a loop.
const MOST_REDIRECTS: usize = 10;
/// A server that is up accepts a connection well within this time.
const WAIT_FOR_CONNECTION: Duration = Duration::from_secs(15);
/// A mirror may fetch a whole model before it starts to answer.
const WAIT_FOR_DOWNLOAD: Duration = Duration::from_secs(300);
/// Far more than any list of prices, and little enough to hold in memory.
const MOST_JSON_BYTES: u64 = 64 << 20;

#[expect(
    deprecated,
    reason = "ring builds with a C compiler alone and adds nothing to start-up; it lacks only post-quantum key exchange"
)]
pub fn cryptography() -> Arc<rustls::crypto::CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

/// Whether `host`, a name or an address, means this machine.
pub fn is_loopback(host: &str) -> bool {
    if let Ok(address) = host.trim_matches(['[', ']']).parse::<IpAddr>() {
        // Servers print 0.0.0.0 as their address, and a connection to it stays on this machine.
        return address.to_canonical().is_loopback() || address.is_unspecified();
    }
    // The system reads `127.1` as 127.0.0.1.
    let is_short_address = host.starts_with("127.") && host.split('.').all(|part| part.parse::<u32>().is_ok());
    is_short_address || is_localhost(host)
}

/// `localhost` and every name under it, which RFC 6761 reserves for loopback.
fn is_localhost(host: &str) -> bool {
    let last_label = host.trim_end_matches('.').rsplit('.').next();
    last_label.is_some_and(|label| label.eq_ignore_ascii_case("localhost"))
}

/// Answers for the `localhost` names itself. Some systems would ask DNS, which could lead off the machine.
#[derive(Debug)]
struct LocalhostResolver;

impl Resolver for LocalhostResolver {
    fn resolve(
        &self,
        uri: &Uri,
        config: &ureq::config::Config,
        timeout: NextTimeout,
    ) -> Result<ResolvedSocketAddrs, ureq::Error> {
        if !uri.host().is_some_and(is_localhost) {
            return DefaultResolver::default().resolve(uri, config, timeout);
        }
        let usual_port = if uri.scheme_str() == Some("https") { 443 } else { 80 };
        let port = uri.port_u16().unwrap_or(usual_port);
        let mut addresses = self.empty();
        addresses.push(SocketAddr::new(Ipv4Addr::LOCALHOST.into(), port));
        addresses.push(SocketAddr::new(Ipv6Addr::LOCALHOST.into(), port));
        Ok(addresses)
    }
}

/// A client for the server at `url`. It trusts the system's certificates, and returns error statuses as responses.
///
/// It uses the proxy that the environment names, unless the server is on this machine. As that choice holds for one
/// server only, it follows no redirect.
pub fn agent(url: &str, wait_for_answer: Duration) -> ureq::Agent {
    let is_local = url.parse::<Uri>().is_ok_and(|uri| uri.host().is_some_and(is_loopback));
    let tls =
        TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).unversioned_rustls_crypto_provider(cryptography());
    let config = ureq::Agent::config_builder()
        .proxy(if is_local { None } else { ureq::Proxy::try_from_env() })
        .max_redirects(0)
        .tls_config(tls.build())
        .http_status_as_error(false)
        .user_agent(concat!("brain/", env!("CARGO_PKG_VERSION")))
        .timeout_connect(Some(WAIT_FOR_CONNECTION.min(wait_for_answer)))
        .timeout_recv_response(Some(wait_for_answer));
    ureq::Agent::with_parts(config.build(), DefaultConnector::default(), LocalhostResolver)
}

pub fn download(url: &str) -> Result<impl Read + use<>> {
    let failed = |cause: &dyn std::fmt::Display| {
        Error::new(format!("Cannot download {url}: {cause}")).hint("Check the network, then try again.")
    };
    let mut current = url.to_owned();
    for _ in 0..=MOST_REDIRECTS {
        let response = agent(&current, WAIT_FOR_DOWNLOAD).get(&current).call().map_err(|cause| failed(&cause))?;
        let status = response.status();
        if status.is_success() {
            return Ok(response.into_body().into_reader());
        }
        match response.headers().get("location").and_then(|location| location.to_str().ok()) {
            Some(location) if status.is_redirection() => {
                current = redirected(&current, location)
                    .map_err(|cause| failed(&format!("it redirects to an invalid address ({cause})")))?;
            }
            _ => return Err(failed(&status)),
        }
    }
    Err(failed(&"it redirects too often"))
}

/// The address that `location` stands for in an answer to `url`.
fn redirected(url: &str, location: &str) -> Result<String, url::ParseError> {
    Ok(Url::parse(url)?.join(location)?.into())
}

pub fn get_json(url: &str) -> Result<serde_json::Value> {
    let body = std::io::BufReader::new(download(url)?.take(MOST_JSON_BYTES));
    serde_json::from_reader(body)
        .map_err(|cause| Error::new(format!("{url} did not give JSON: {cause}")).hint("Check the address."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn loopback_is_known_in_every_spelling() {
        let names = ["localhost", "LocalHost.", "llm.localhost"];
        let addresses = ["127.0.0.1", "127.8.9.10", "127.1", "[::1]", "::1", "[::ffff:127.0.0.1]", "0.0.0.0"];
        for host in names.into_iter().chain(addresses) {
            assert!(is_loopback(host), "{host}");
        }
        for host in ["localhost.example.com", "notlocalhost", "127.example.com", "192.0.2.1", "[2001:db8::1]", ""] {
            assert!(!is_loopback(host), "{host}");
        }
    }

    #[test]
    fn a_redirect_may_be_relative() {
        for (location, expected) in [
            ("http://b.example/x", "http://b.example/x"),
            ("//b.example/x", "https://b.example/x"),
            ("/x?to=http://b.example", "https://a.example:8/x?to=http://b.example"),
            ("x", "https://a.example:8/models/x"),
            ("../x", "https://a.example:8/x"),
            ("?v=2", "https://a.example:8/models/one?v=2"),
        ] {
            assert_eq!(redirected("https://a.example:8/models/one?v=1", location).unwrap(), expected);
        }
    }
}
