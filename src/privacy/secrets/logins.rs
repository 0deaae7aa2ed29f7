//! A user and a password written together with a host.

use std::ops::Range;

use super::cursor::{Cursor, Value, is_name_byte};
use super::innocents::{is_placeholder, is_reference};
use super::values::{Demand, is_password_like};
use super::words::{Words, is_number};

fn is_address_byte(byte: u8) -> bool {
    byte > b' ' && !b"\"'`<>".contains(&byte)
}

/// What examples put in the place of a password.
static STAND_INS: Words = Words::new("password passwd pass pwd pw secret token apikey key x-oauth-basic x p bar");

/// The password of `scheme://user:password@host`, or the token of `scheme://token@host`.
pub fn in_url(text: &str, slashes: Range<usize>) -> Option<Range<usize>> {
    let address = Cursor::new(text, slashes.end).take_up_to(LONGEST_ADDRESS, is_address_byte);
    // Passwords are pasted with `@` and `/` unescaped, so the last `@` before the path ends them.
    let first = address.find('@')?;
    let host_end = address[first..].find(['/', '?', ',']).map_or(address.len(), |offset| first + offset);
    let (login, host) = address[..host_end].rsplit_once('@')?;
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    if user.contains(['/', '[', '?', '#']) || host.starts_with("sha256:") || login.contains("://") {
        return None;
    }
    let is_stand_in = STAND_INS.has(password) || password == user;
    if password.is_empty() || is_stand_in {
        return Demand::Random.check(Value { text: user, start: slashes.end, is_quoted: true });
    }
    let is_port = |port: &str| is_number(port) || is_reference(port);
    let has_port_and_path = password.split_once(['/', '?', '#', ';']).is_some_and(|(port, _)| is_port(port));
    let is_slot = password.starts_with('%') && password.len() == "%s".len();
    let is_variable =
        password.contains('_') && ["PASSWORD", "TOKEN", "PASS", "KEY"].iter().any(|end| password.ends_with(end));
    if has_port_and_path || is_slot || is_variable || is_reference(password) || is_placeholder(password) {
        return None;
    }
    let start = slashes.end + user.len() + 1;
    Some(start..start + password.len())
}

/// Cloud databases take a signed token of about a thousand bytes as the password.
const LONGEST_ADDRESS: usize = 2048;

/// The password of `user:password@tcp(host)`, `user:password@host` or Oracle's `user/password@host`.
pub fn without_scheme(text: &str, at_sign: usize) -> Option<Range<usize>> {
    let mut after = Cursor::new(text, at_sign + 1);
    after.eat("//");
    let host = after.take(|byte| is_name_byte(byte) || byte == b'.');
    let is_driver = ["tcp", "unix"].contains(&host) && after.eat("(");
    let has_port = after.eat(":") && is_number(after.take(|byte| byte.is_ascii_alphanumeric()));
    if host.is_empty() || host.starts_with("sha") {
        return None;
    }
    let word = Cursor::new(text, at_sign).run_behind(|byte| byte.is_ascii() && is_address_byte(byte));
    if !word.contains([':', '/']) || word.contains("://") || word.contains("mailto:") {
        return None;
    }
    let login = word.rsplit_once("thin:").or_else(|| word.split_once(['=', '('])).map_or(word, |(_, login)| login);
    let password = Value { text: login, start: at_sign - login.len(), is_quoted: true }.after(&[':', '/'])?;
    // Without a port it may be a package and its version, or a path and a mail address.
    let is_login = is_driver || has_port || (host.starts_with(char::is_alphabetic) && is_password_like(password.text));
    if !is_login {
        return None;
    }
    let demand = if is_driver || word.contains("thin:") { Demand::Chosen } else { Demand::Mixed };
    demand.check(password)
}

/// The last field of a `.pgpass` line, `host:port:database:user:password`. The anchor starts the port.
pub fn in_pgpass(text: &str, anchor: Range<usize>) -> Option<Range<usize>> {
    let mut cursor = Cursor::new(text, anchor.start + 1);
    let port = cursor.take(|byte| byte.is_ascii_digit() || byte == b'*');
    for _ in ["database", "user"] {
        let is_field = cursor.eat(":")
            && cursor
                .take(|byte| is_name_byte(byte) || byte == b'*')
                .contains(|character: char| character == '*' || character.is_alphabetic());
        if !is_field {
            return None;
        }
    }
    if !(port == "*" || port.len() == "5432".len()) || !cursor.eat(":") {
        return None;
    }
    Demand::Chosen.check(cursor.bare()).filter(|span| !text[span.clone()].contains(':') || port != "*")
}

/// The password of a bare `admin:password`. The anchor is the user and the colon or slash.
pub fn after_account(text: &str, anchor: Range<usize>) -> Option<Range<usize>> {
    let at_user = Cursor::new(text, anchor.start);
    let stands_alone = anchor.start == 0 || at_user.behind().ends_with([' ', '\n', '"', '\'', '`', '=']);
    let password = Cursor::new(text, anchor.end).bare();
    // A scope, a group or a tag is in small letters: `admin:org2`.
    let is_scope = password.text.bytes().all(|byte| is_name_byte(byte) && !byte.is_ascii_uppercase());
    if !stands_alone || is_scope || password.text.contains([':', '/', '@']) {
        return None;
    }
    Demand::Mixed.check(password)
}
