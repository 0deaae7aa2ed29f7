//! The matchers. Each is given the place of a literal, and returns that of the secret, if there is one.

use std::ops::Range;

use super::values::{has_letters_and_digits, is_identifier, is_reference, looks_random, names_a_method};

/// No credential but a key block is longer, and the bound keeps the scan linear.
const LONGEST: usize = 4096;

fn run(text: &str, from: usize, allowed: impl Fn(u8) -> bool) -> usize {
    let length = text.as_bytes()[from..].iter().take(LONGEST).take_while(|&&byte| allowed(byte)).count();
    text.floor_char_boundary(from + length)
}

fn is_key_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-'
}

/// A word starts here, or follows an escape such as `\n` or `%20` in quoted output.
fn starts_word(text: &str, at: usize) -> bool {
    match &text.as_bytes()[..at] {
        [.., b'\\', b'n' | b't' | b'r'] | [.., b'%', _, _] | [] => true,
        [.., last] => !last.is_ascii_alphanumeric(),
    }
}

pub fn vendor_key(text: &str, prefix: Range<usize>, least: usize) -> Option<Range<usize>> {
    if !starts_word(text, prefix.start) {
        return None;
    }
    let name = &text[prefix.clone()];
    let extra = name.bytes().last().filter(|last| b"./".contains(last));
    let end = run(text, prefix.end, |byte| is_key_byte(byte) || Some(byte) == extra);
    let body = text[prefix.end..end].trim_end_matches('.');
    // A short prefix also starts ordinary names, such as `sk-spinner-double-bounce`, made of short words.
    let words = name.len() <= 5 && body.split(['-', '_', '.']).all(|word| word.len() < 16);
    let wrong_case =
        matches!(name, "AKIA" | "ASIA") && !body.bytes().all(|b| b.is_ascii_uppercase() || b.is_ascii_digit());
    (body.len() >= least && !wrong_case && (!words || looks_random(body)))
        .then_some(prefix.start..prefix.end + body.len())
}

/// The password of `scheme://user:password@host`.
pub fn url_password(text: &str, slashes: Range<usize>) -> Option<Range<usize>> {
    let end = run(text, slashes.end, |byte| byte > b' ' && !b"\"'`<>".contains(&byte));
    let address = &text[slashes.end..end];
    let (user, rest) = address.split_once(':').filter(|(user, _)| !user.contains(['/', '[', '?']))?;
    // Passwords are pasted with `@` and `/` unescaped; a port followed by a path is not one.
    let first = rest.find('@')?;
    let host_end = rest[first..].find(['/', '?', ',']).map_or(rest.len(), |n| first + n);
    let password = &rest[..rest[..host_end].rfind('@')?];
    let port = password
        .split_once(['/', '?', '#'])
        .is_some_and(|(port, _)| port.bytes().all(|b| b.is_ascii_digit()) || is_reference(port));
    let start = slashes.end + user.len() + 1;
    (!port && !is_reference(password)).then_some(start..start + password.len())
}

pub fn pem_block(text: &str, begin: Range<usize>) -> Option<Range<usize>> {
    let label_end = run(text, begin.end, |byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b' ');
    if !text[begin.end..label_end].contains("PRIVATE KEY") {
        return None;
    }
    let body = run(text, label_end, |byte| byte == b'-');
    let window = &text[body..text.floor_char_boundary(body + 4 * LONGEST)];
    let is_base64 = |c: char| c.is_ascii_alphanumeric() || "+/=".contains(c);
    let end = match window.find("-----END ") {
        Some(at) => run(text, body + at + 9, |byte| byte.is_ascii_uppercase() || byte == b' ' || byte == b'-'),
        // A block that was cut short ends with its last line of key material.
        None => {
            let words = window.split_inclusive(|c| !is_base64(c));
            body + words.take_while(|word| word.len() <= 3 || word.len() > 16).map(str::len).sum::<usize>()
        }
    };
    let has_material = text[body..end].split(|c| !is_base64(c)).any(|word| word.len() >= 8);
    has_material.then(|| begin.start..begin.start + text[begin.start..end].trim_end().len())
}

pub fn web_token(text: &str, start: Range<usize>) -> Option<Range<usize>> {
    if !starts_word(text, start.start) {
        return None;
    }
    let token = text[start.start..run(text, start.end, |byte| is_key_byte(byte) || byte == b'.')].trim_end_matches('.');
    (token.split('.').filter(|part| part.len() >= 8).count() >= 3).then_some(start.start..start.start + token.len())
}

pub fn bearer(text: &str, scheme: Range<usize>) -> Option<Range<usize>> {
    let end = run(text, scheme.end, |byte| is_key_byte(byte) || b".+/=~".contains(&byte));
    let token = text[scheme.end..end].trim_end_matches('.');
    let in_header = text[..scheme.start].trim_end_matches([' ', ':', '"', '\'']).ends_with("uthorization");
    let secret =
        (in_header && token.len() >= 12 && !is_identifier(token)) || (token.len() >= 20 && looks_random(token));
    secret.then_some(scheme.end..scheme.end + token.len())
}

/// How a value is attached to the name before it.
#[derive(PartialEq)]
enum Binding {
    /// `name="value"`, `name: 'value'`.
    Quoted,
    /// `NAME=value`.
    Tight,
    /// `name: value`, `name = value`, `name is value`: also the shape of prose and code.
    Loose,
}

fn assigned(text: &str, name_end: usize) -> Option<(Range<usize>, Binding)> {
    let sign = run(text, name_end, |byte| b"\"'`*\\ ".contains(&byte));
    let rest = &text[sign..];
    let spaced = text[name_end..sign].ends_with(' ');
    let width = match rest.as_bytes() {
        [b':', b':', ..] | [b'=', b'=', ..] => return None,
        [b':', b'=', ..] | [b'=', b'>', ..] => 2,
        [b':' | b'=', ..] => 1,
        [b'i', b's', b' ', ..] if spaced => 2,
        _ => return None,
    };
    let gap = run(text, sign + width, |byte| b" \t*\\".contains(&byte));
    if let Some(&quote) = text.as_bytes().get(gap).filter(|byte| b"\"'`".contains(byte)) {
        let end = run(text, gap + 1, |byte| byte != quote && byte != b'\n' && byte != b'\\');
        let prose = quote == b'`' || rest.starts_with('i');
        return Some((gap + 1..end, if prose { Binding::Loose } else { Binding::Quoted }));
    }
    let end = run(text, gap, is_bare_byte);
    let value = text[gap..end].trim_end_matches(['.', ')', '}', ':']);
    let tight = rest.starts_with('=') && !spaced && gap == sign + 1;
    Some((gap..gap + value.len(), if tight { Binding::Tight } else { Binding::Loose }))
}

pub fn assigned_password(text: &str, name: Range<usize>) -> Option<Range<usize>> {
    let is_flag = text[..name.start].ends_with("--p") && text[name.end..].starts_with(' ');
    let (span, binding) = match assigned(text, name.end) {
        None if is_flag => (argument(text, name.end + 1), Binding::Loose),
        found => found?,
    };
    let span = if text[..span.start].ends_with(['"', '\'', '`']) { span } else { with_signs(text, span) };
    let value = &text[span.clone()];
    let shouted = text[name].bytes().all(|byte| !byte.is_ascii_lowercase());
    let plausible = match binding {
        Binding::Quoted => true,
        Binding::Tight if shouted => true,
        _ => {
            value.len() >= 6
                && has_letters_and_digits(value)
                && !value.contains([' ', '(', '['])
                && !names_a_method(value)
        }
    };
    (plausible && value.len() >= 4 && !is_reference(value)).then_some(span)
}

/// Takes in a sign that is part of a password, as in `Tr0ub4dor&3`, but not one that starts the next setting.
fn with_signs(text: &str, mut span: Range<usize>) -> Range<usize> {
    while span.len() < LONGEST && text[span.end..].starts_with([',', ';', '&', '|']) {
        let more = &text[span.end + 1..run(text, span.end + 1, is_bare_byte)];
        let more = more.trim_end_matches(['.', ')', '}', ':']);
        // A connection string's keys have spaces, as `User Id=` does.
        let is_key_byte = |byte| is_key_byte(byte) || (byte == b' ' && text.as_bytes()[span.end] == b';');
        if more.is_empty() || text[run(text, span.end + 1, is_key_byte)..].starts_with(['=', ':']) {
            break;
        }
        span.end += 1 + more.len();
    }
    span
}

fn is_bare_byte(byte: u8) -> bool {
    byte > b' ' && !b"\"'`,;&|<\\".contains(&byte)
}

/// The word of a command line that starts at `from`, without its quotes.
fn argument(text: &str, from: usize) -> Range<usize> {
    let quote = text.as_bytes().get(from).copied().filter(|byte| b"\"'".contains(byte));
    let start = from + usize::from(quote.is_some());
    start..run(text, start, |byte| {
        quote.map_or(byte > b' ' && !b"\"'`;|".contains(&byte), |quote| byte != quote && byte != b'\n')
    })
}

/// The password of `curl -u user:password`, `mysql -ppassword` or `sshpass -p password`.
pub fn command_password(text: &str, flag: Range<usize>) -> Option<Range<usize>> {
    let before = &text[text.ceil_char_boundary(flag.start.saturating_sub(200))..flag.start];
    let command = before.rsplit(['\n', ';', '|', '`']).next()?.rsplit("&& ").next()?;
    let runs = |programs: &[&str]| {
        let mut words =
            command.split([' ', '(', '"', '\'']).map(|word| word.rsplit_once("bin/").map_or(word, |(_, name)| name));
        words.any(|word| programs.contains(&word))
    };
    let span = match &text[flag.clone()] {
        " -p" if command.ends_with("sshpass") => argument(text, run(text, flag.end, |byte| byte == b' ')),
        " -p"
            if runs(&["mysql", "mysqldump", "mysqladmin", "mariadb", "mariadb-dump"])
                && !runs(&["run", "ssh", "find"]) =>
        {
            argument(text, flag.end)
        }
        " -u " | " --user " if runs(&["curl"]) => {
            let pair = argument(text, flag.end);
            pair.start + text[pair.clone()].find(':')? + 1..pair.end
        }
        _ => return None,
    };
    (span.len() >= 4 && !is_reference(&text[span.clone()])).then_some(span)
}

pub fn assigned_key(text: &str, name: Range<usize>) -> Option<Range<usize>> {
    let (span, binding) = assigned(text, name.end)?;
    let value = &text[span.clone()];
    let before = text.as_bytes()[..name.start].iter().rev().take(40).take_while(|&&byte| is_key_byte(byte)).count();
    let name = text[name.start - before..name.end].to_ascii_lowercase();
    let guarded = [
        "secret",
        "token",
        "api",
        "access",
        "private",
        "auth",
        "account",
        "signing",
        "encryption",
        "master",
        "license",
        "service",
    ];
    if !guarded.iter().any(|word| name.contains(word))
        || is_reference(value)
        || value.contains([' ', '(', '['])
        || value.contains("://")
    {
        return None;
    }
    let plausible = match binding {
        Binding::Loose => value.len() >= 16 && looks_random(value),
        _ => value.len() >= 8 && has_letters_and_digits(value) || value.len() >= 16 && !is_identifier(value),
    };
    plausible.then_some(span)
}
