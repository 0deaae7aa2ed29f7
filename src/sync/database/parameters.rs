//! The `name=value` parameters of a database address, and what brain does with each.

use crate::error::{Error, Result};

/// The PostgreSQL driver reads these itself.
const FOR_THE_DRIVER: [&str; 18] = [
    "user",
    "password",
    "dbname",
    "host",
    "hostaddr",
    "port",
    "options",
    "application_name",
    "sslnegotiation",
    "channel_binding",
    "connect_timeout",
    "tcp_user_timeout",
    "keepalives",
    "keepalives_idle",
    "keepalives_interval",
    "keepalives_retries",
    "target_session_attrs",
    "load_balance_hosts",
];

/// Hosts put these in their addresses for other clients. Leaving one out makes no connection less safe.
const FOR_OTHER_CLIENTS: [&str; 21] = [
    // Prisma
    "schema",
    "pgbouncer",
    "connection_limit",
    "pool_timeout",
    "socket_timeout",
    "statement_cache_size",
    "max_connection_lifetime",
    "max_idle_connection_lifetime",
    "sslaccept",
    // Supabase and node-postgres
    "supa",
    "workaround",
    "pool_mode",
    "uselibpqcompat",
    // JDBC
    "currentSchema",
    "prepareThreshold",
    // libpq
    "client_encoding",
    "fallback_application_name",
    "gssencmode",
    "keepalives_count",
    "sslcompression",
    "sslsni",
];

/// An address, taken apart into what the driver reads and the TLS parameters, which it does not know.
#[derive(Default)]
pub struct Parameters {
    pub for_the_driver: String,
    pub sslmode: Option<String>,
    pub sslrootcert: Option<String>,
    pub sslcert: Option<String>,
    pub sslkey: Option<String>,
}

struct Parameter<'a> {
    name: &'a str,
    value: String,
    as_written: &'a str,
}

pub fn unreadable() -> Error {
    Error::new("BRAIN_DATABASE_URL is not an address that brain can read")
        .hint("Write postgres://USER:PASSWORD@HOST/DATABASE, with the password percent-encoded.")
}

impl Parameters {
    /// Reads a URL, or libpq's other form, `host=… user=…`.
    pub fn of(address: &str) -> Result<Self> {
        let is_url = ["postgres://", "postgresql://"].iter().any(|scheme| address.starts_with(scheme));
        if !is_url {
            return Self::classify(keyword_parameters(address)?, " ", false);
        }
        // As the driver has it, the password ends at the first `@`, and so may hold a `?`.
        let host_start = address.find('@').map_or(0, |at| at + 1);
        let (server, query) = address[host_start..].split_once('?').unwrap_or((&address[host_start..], ""));
        if server.contains('@') {
            return Err(unreadable());
        }
        let mut sorted = Self::classify(url_parameters(query)?, "&", query.contains('@'))?;
        sorted.for_the_driver = format!("{}{server}?{}", &address[..host_start], sorted.for_the_driver);
        Ok(sorted)
    }

    /// Keeps the TLS parameters, joins the driver's with `separator`, and refuses any that is unknown.
    ///
    /// What looks like a parameter can be the rest of a password that was not encoded. So the error does not name
    /// one that follows `password=`, or one that comes first when `may_be_password` is set.
    fn classify(parameters: Vec<Parameter>, separator: &str, mut may_be_password: bool) -> Result<Self> {
        let mut sorted = Self::default();
        let mut for_the_driver = Vec::new();
        for Parameter { name, value, as_written } in parameters {
            let value = Some(value).filter(|value| !value.is_empty());
            match (name, value.as_deref()) {
                ("sslmode", _) => sorted.sslmode = value,
                ("sslrootcert", _) => sorted.sslrootcert = value,
                ("sslcert", _) => sorted.sslcert = value,
                ("sslkey", _) => sorted.sslkey = value,
                ("ssl", Some("true" | "1" | "require")) => _ = sorted.sslmode.get_or_insert("require".into()),
                ("ssl", Some("false" | "0")) => _ = sorted.sslmode.get_or_insert("disable".into()),
                ("gssencmode", Some("require")) => return Err(unsupported("gssencmode=require")),
                _ if FOR_THE_DRIVER.contains(&name) => for_the_driver.push(as_written),
                _ if FOR_OTHER_CLIENTS.contains(&name) => {}
                _ if may_be_password => return Err(unsupported_after_password()),
                _ => return Err(unsupported(name)),
            }
            may_be_password = name == "password";
        }
        sorted.for_the_driver = for_the_driver.join(separator);
        Ok(sorted)
    }
}

fn unsupported(name: &str) -> Error {
    Error::new(format!("BRAIN_DATABASE_URL has the parameter `{name}`, which brain does not support"))
        .hint("Correct its spelling, or take it out.")
}

fn unsupported_after_password() -> Error {
    Error::new("BRAIN_DATABASE_URL has an unknown parameter right after the password, or as a part of it")
        .hint("Percent-encode the password, or take the parameter out.")
}

fn url_parameters(query: &str) -> Result<Vec<Parameter<'_>>> {
    let mut parameters = Vec::new();
    for as_written in query.split('&').filter(|part| !part.is_empty()) {
        let (name, value) = as_written.split_once('=').ok_or_else(unreadable)?;
        let value = percent_encoding::percent_decode_str(value).decode_utf8_lossy().into_owned();
        parameters.push(Parameter { name, value, as_written });
    }
    Ok(parameters)
}

fn keyword_parameters(address: &str) -> Result<Vec<Parameter<'_>>> {
    // A value is in single quotes or ends at a space, and a backslash protects the character after it.
    let parameter = regex::Regex::new(r"^(\w+)\s*=\s*(?:'((?:\\.|[^'\\])*)'|((?:\\.|[^\s\\])+))").expect("it is valid");
    let escape = regex::Regex::new(r"\\(.)").expect("it is valid");
    let mut parameters = Vec::new();
    let mut rest = address;
    while !rest.is_empty() {
        let (as_written, [name, value]) = parameter.captures(rest).ok_or_else(unreadable)?.extract();
        parameters.push(Parameter { name, value: escape.replace_all(value, "$1").into_owned(), as_written });
        rest = rest[as_written.len()..].trim_start();
    }
    Ok(parameters)
}
