//! Where the server is and how to reach it: always with checked TLS, unless it is on this machine.

use std::net::IpAddr;
use std::path::PathBuf;
use std::time::Duration;

use postgres::config::{ChannelBinding, Host, SslMode, SslNegotiation};
use postgres::{Client, Config};

use super::parameters::{Parameters, unreadable};
use super::tls::{ClientCertificate, Tls, Trust};
use crate::error::{Error, Result};

/// How long to wait for a connection, unless the address says.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// A server that acknowledges nothing for this long is given up, so that a sync on a dead network ends.
const SILENCE_TIMEOUT: Duration = Duration::from_secs(60);
/// An idle connection is probed after this long, so that its loss is noticed during a slow statement too.
const PROBE_AFTER: Duration = Duration::from_secs(30);
const USUAL_PORT: u16 = 5432;

pub struct Address {
    config: Config,
    /// `None` only for a server on this machine.
    tls: Option<Tls>,
    /// The host, port and database, without the password.
    pub name: String,
}

/// What `sslmode` asks for.
#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Disabled,
    /// The address leaves the choice to brain.
    Unspecified,
    /// The certificate's issuer and name are checked. In libpq, only `verify-full` does both.
    Full,
    /// `verify-ca`.
    IssuerOnly,
}

impl Mode {
    fn named(name: &str) -> Option<Self> {
        match name {
            "disable" => Some(Self::Disabled),
            "allow" | "prefer" => Some(Self::Unspecified),
            "require" | "verify-full" => Some(Self::Full),
            "verify-ca" => Some(Self::IssuerOnly),
            _ => None,
        }
    }
}

impl Address {
    /// `variable` looks up libpq's environment variables, which stand in for what `url` leaves out.
    pub fn parse(url: &str, variable: &dyn Fn(&str) -> Option<String>) -> Result<Self> {
        let parameters = Parameters::of(url.trim())?;
        // The parser's own message may quote part of the password.
        let mut config: Config = parameters.for_the_driver.parse().map_err(|_| unreadable())?;
        if config.get_hosts().is_empty() {
            return Err(unreadable());
        }
        let tls = choose_tls(parameters, &config, variable)?;
        config.ssl_mode(if tls.is_some() { SslMode::Require } else { SslMode::Disable });
        if let Some(password) = variable("PGPASSWORD").filter(|_| config.get_password().is_none()) {
            config.password(password);
        }
        let wait = config.get_connect_timeout().copied().unwrap_or(CONNECT_TIMEOUT);
        config
            .connect_timeout(wait)
            .tcp_user_timeout(SILENCE_TIMEOUT)
            .keepalives_idle(PROBE_AFTER)
            .application_name("brain");
        Ok(Self { name: name_of(&config), config, tls })
    }

    pub(super) fn connect(&self) -> Result<Client> {
        let client = match &self.tls {
            None => self.config.connect(postgres::NoTls),
            Some(tls) => {
                let mut client_config = tls.client_config()?;
                if self.config.get_ssl_negotiation() == SslNegotiation::Direct {
                    client_config.alpn_protocols = vec![b"postgresql".to_vec()];
                }
                self.config.connect(tokio_postgres_rustls::MakeRustlsConnect::new(client_config))
            }
        };
        client.map_err(|cause| {
            let advice = super::tls::advice(&cause);
            let error = Error::from(cause).within(&self.name);
            Error { hint: advice.map(str::to_owned).or(error.hint), ..error }
        })
    }
}

fn name_of(config: &Config) -> String {
    let host_name = |host: &Host| match host {
        Host::Tcp(name) => name.clone(),
        #[cfg(unix)]
        Host::Unix(path) => path.display().to_string(),
    };
    let hosts: Vec<String> = config.get_hosts().iter().map(host_name).collect();
    let port = config.get_ports().first().unwrap_or(&USUAL_PORT);
    let database = config.get_dbname().or(config.get_user()).unwrap_or_default();
    format!("{}:{port}/{database}", hosts.join(","))
}

/// Names under `.localhost` do not count, as the driver leaves them to DNS.
fn is_on_this_machine(config: &Config) -> bool {
    let is_local = |host: &Host| match host {
        Host::Tcp(name) => name == "localhost" || name.parse::<IpAddr>().is_ok_and(|address| address.is_loopback()),
        #[cfg(unix)]
        Host::Unix(_) => true,
    };
    config.get_hosts().iter().all(is_local) && config.get_hostaddrs().iter().all(IpAddr::is_loopback)
}

/// The mode that the address asks for, else the one in `PGSSLMODE`.
fn requested_mode(parameters: &Parameters, variable: &dyn Fn(&str) -> Option<String>) -> Result<Mode> {
    if let Some(name) = &parameters.sslmode {
        return Mode::named(name).ok_or_else(|| {
            Error::new("BRAIN_DATABASE_URL has an `sslmode` that brain does not support")
                .hint("Use verify-full or verify-ca. For a private CA, add sslrootcert=FILE.")
        });
    }
    // The variable may be set for another database, so it never turns TLS off.
    let from_variable = variable("PGSSLMODE").and_then(|name| Mode::named(&name));
    Ok(from_variable.filter(|mode| *mode != Mode::Disabled).unwrap_or(Mode::Unspecified))
}

/// `None` for a plain connection, which only a server on this machine gets, and only if nothing asks for TLS.
fn choose_tls(
    parameters: Parameters,
    config: &Config,
    variable: &dyn Fn(&str) -> Option<String>,
) -> Result<Option<Tls>> {
    let mode = requested_mode(&parameters, variable)?;
    let implies_tls = parameters.sslrootcert.is_some()
        || parameters.sslcert.is_some()
        || config.get_channel_binding() == ChannelBinding::Require;
    match mode {
        Mode::Disabled if is_on_this_machine(config) => return Ok(None),
        Mode::Unspecified if is_on_this_machine(config) && !implies_tls => return Ok(None),
        Mode::Disabled => {
            return Err(
                Error::new("A remote team database needs TLS").hint("Take sslmode=disable out of BRAIN_DATABASE_URL.")
            );
        }
        Mode::Unspecified | Mode::Full | Mode::IssuerOnly => {}
    }
    certificates(parameters, mode, variable).map(Some)
}

/// Which certificates to trust, and which to show to the server.
fn certificates(parameters: Parameters, mode: Mode, variable: &dyn Fn(&str) -> Option<String>) -> Result<Tls> {
    let mut roots = parameters.sslrootcert;
    let client = match (parameters.sslcert, parameters.sslkey) {
        (Some(chain), Some(key)) => Some(ClientCertificate { chain: chain.into(), key: key.into() }),
        (None, None) => None,
        // Prisma's addresses name the CA with `sslcert`.
        (Some(file), None) if roots.is_none() => {
            roots = Some(file);
            None
        }
        _ => {
            return Err(Error::new("BRAIN_DATABASE_URL has only one of `sslcert` and `sslkey`")
                .hint("Give both for a client certificate, or neither."));
        }
    };
    let trust = match roots.or_else(|| variable("PGSSLROOTCERT")).filter(|roots| roots != "system") {
        Some(file) => Trust::File { path: PathBuf::from(file), checks_name: mode != Mode::IssuerOnly },
        None => Trust::System,
    };
    Ok(Tls { trust, client })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(url: &str) -> Result<Address> {
        Address::parse(url, &|_| None)
    }

    fn trust(url: &str) -> Trust {
        parse(url).unwrap().tls.unwrap().trust
    }

    #[test]
    fn the_addresses_that_hosts_hand_out_are_read_and_fully_checked() {
        for query in [
            "",
            "?sslmode=require&channel_binding=require&options=endpoint%3Dep-one",
            "?sslmode=require&supa=base-pooler.x",
            "?pgbouncer=true&connection_limit=1&pool_timeout=0&schema=public&sslaccept=accept_invalid_certs",
            "?sslmode=verify-full&sslrootcert=system",
            "?sslmode=verify-ca",
            "?sslmode=verify-ca&sslrootcert=system",
            "?sslmode=allow&gssencmode=disable&",
            "?ssl=true",
        ] {
            let url = format!("postgresql://me:pass?word@db.example:6543/shop{query}");
            let address = parse(&url).unwrap();
            assert_eq!(address.name, "db.example:6543/shop");
            assert_eq!(address.config.get_password(), Some(&b"pass?word"[..]));
            assert_eq!(trust(&url), Trust::System, "{query}");
        }
    }

    #[test]
    fn only_verify_ca_with_a_file_leaves_the_name_unchecked() {
        let file = |checks_name| Trust::File { path: "/my ca.pem".into(), checks_name };
        assert_eq!(trust("postgres://db.example?sslrootcert=/my%20ca.pem"), file(true));
        assert_eq!(trust("postgres://db.example?sslcert=/my%20ca.pem&sslmode=require"), file(true));
        assert_eq!(trust("postgres://db.example?sslrootcert=/my%20ca.pem&sslmode=verify-ca"), file(false));
        assert_eq!(trust("host=db.example sslrootcert = '/my ca.pem' sslmode=verify-ca"), file(false));
    }

    #[test]
    fn an_unknown_parameter_is_named_unless_it_may_be_part_of_the_password() {
        let message = |url: &str| parse(url).err().unwrap().message;
        assert!(message("postgres://me:hunter@db.example/shop?sslrootcrt=x").contains("`sslrootcrt`"));
        assert!(message("postgres://db.example/shop?password=x&user=me&sslcrl=x").contains("`sslcrl`"));
        for url in [
            "postgres://me:x@y?hunter=2@db.example/shop",
            "postgres://me:x@hunter@db.example/shop",
            "postgres://me:x@hunter/2@db.example/shop",
            "postgres://db.example/shop?password=x&hunter=2",
            "postgres://me:hunter/shop",
            "host=db.example password=x hunter=2",
        ] {
            assert!(!message(url).contains("hunter"), "{url}");
        }
    }
}
