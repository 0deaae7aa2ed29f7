//! Reaches the server: always with checked TLS, unless it is on this machine.

use std::time::Duration;

use postgres::config::{Host, SslMode};
use postgres::{Client, Config};

use crate::error::{Error, Result};
use crate::net;

pub struct Address {
    config: Config,
    /// The host, port and database, without the password.
    pub name: String,
}

impl Address {
    pub fn parse(url: &str, password: Option<&str>) -> Result<Self> {
        // Here `require` checks the certificate and the name, which is what libpq's stricter modes ask for.
        let url = url
            .trim()
            .replace("sslmode=verify-full", "sslmode=require")
            .replace("sslmode=verify-ca", "sslmode=require");
        // The parser's own message may quote part of the password.
        let mut config: Config = url.parse().ok().filter(|config: &Config| !config.get_hosts().is_empty() && !config.get_dbname().is_some_and(|name| name.contains('@'))).ok_or_else(|| {
            Error::new("BRAIN_DATABASE_URL is not an address that brain can read")
                .hint("Write postgres://USER:PASSWORD@HOST/DATABASE, with the password percent-encoded. For a private CA, set SSL_CERT_FILE.")
        })?;
        let hosts = config.get_hosts().iter().map(|host| match host {
            Host::Tcp(name) => (name.clone(), net::is_loopback(name)),
            #[cfg(unix)]
            Host::Unix(path) => (path.display().to_string(), true),
        });
        let (hosts, local): (Vec<String>, Vec<bool>) = hosts.collect();
        let is_local = !local.contains(&false) && config.get_hostaddrs().iter().all(std::net::IpAddr::is_loopback);
        config.ssl_mode(match (config.get_ssl_mode(), is_local) {
            (SslMode::Disable, false) => {
                return Err(Error::new("A remote team database needs TLS")
                    .hint("Take sslmode=disable out of BRAIN_DATABASE_URL."));
            }
            (SslMode::Disable | SslMode::Prefer, true) => SslMode::Disable,
            _ => SslMode::Require,
        });
        if let Some(password) = password.filter(|_| config.get_password().is_none()) {
            config.password(password);
        }
        let wait = config.get_connect_timeout().copied().unwrap_or(Duration::from_secs(10));
        config
            .connect_timeout(wait)
            .tcp_user_timeout(Duration::from_secs(60))
            .keepalives_idle(Duration::from_secs(30))
            .application_name("brain");
        let database = config.get_dbname().or(config.get_user()).unwrap_or_default();
        let name = format!("{}:{}/{database}", hosts.join(","), config.get_ports().first().unwrap_or(&5432));
        Ok(Self { config, name })
    }

    pub(super) fn connect(&self) -> Result<Client> {
        let client = match self.config.get_ssl_mode() {
            SslMode::Disable => self.config.connect(postgres::NoTls),
            _ => self.config.connect(tokio_postgres_rustls::MakeRustlsConnect::new(net::checked_tls()?)),
        };
        client.map_err(|cause| Error::from(cause).within(&self.name))
    }
}
