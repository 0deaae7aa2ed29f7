//! Finds credentials in text. One literal search finds candidates and small matchers judge them,
//! so no regular expression is compiled at start-up.

use std::borrow::Cow;
use std::ops::Range;

use super::lines_at;

pub const REDACTED: &str = "[redacted]";
/// On a line of a brain, says that the user chose to keep what looks like a secret.
pub const ALLOW_MARKER: &str = "<!-- brain:allow-secret -->";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Secret {
    pub span: Range<usize>,
    pub kind: &'static str,
}

/// Vendor prefixes: the kind, the least length of what follows, and the prefixes. The first that fits counts.
const VENDORS: &[(&str, usize, &[&str])] = &[
    ("GitHub token", 16, &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"]),
    ("GitLab token", 16, &["glpat-", "gldt-", "glrt-", "glptt-"]),
    ("API key", 16, &["sk-ant-", "sk-proj-", "sk-or-", "sk-svcacct-"]),
    ("API key", 20, &["sk-", "gsk_", "xai-", "pplx-", "r8_", "hf_", "lin_api_", "ntn_", "nvapi-", "figd_", "tvly-"]),
    ("Stripe key", 10, &["sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_"]),
    ("Supabase key", 12, &["sb_secret_", "sbp_"]),
    ("Slack token", 10, &["xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xoxe-", "xapp-", "hooks.slack.com/services/"]),
    ("webhook address", 20, &["discord.com/api/webhooks/"]),
    ("AWS key", 16, &["AKIA", "ASIA"]),
    ("Google key", 20, &["AIza", "GOCSPX-", "ya29."]),
    ("package token", 30, &["npm_", "pypi-", "rubygems_", "dckr_pat_"]),
    (
        "cloud token",
        20,
        &["dop_v1_", "doo_v1_", "hvs.", "shpat_", "shpss_", "sntrys_", "glsa_", "dp.pt.", "tskey-", "ATATT3"],
    ),
    ("SendGrid key", 40, &["SG."]),
    ("private key", 40, &["AGE-SECRET-KEY-"]),
];

type Matcher = fn(&str, Range<usize>) -> Option<Range<usize>>;

/// Other shapes: the kind, the matcher, and the literals that call it.
const SHAPES: &[(&str, Matcher, &[&str])] = &[
    ("password in a URL", url_password, &["://"]),
    ("private key", pem_block, &["-----BEGIN "]),
    ("JSON web token", web_token, &["eyJ"]),
    ("authorization header", bearer, &["Bearer ", "bearer ", "Basic "]),
    (
        "password",
        assigned_password,
        &["assword", "ASSWORD", "asswd", "ASSWD", "assphrase", "ASSPHRASE", "_PASS", "_PWD"],
    ),
    ("password on a command line", command_password, &[" -u ", " --user ", " -p"]),
    (
        "credential",
        assigned_key,
        &["ecret", "ECRET", "oken", "OKEN", "_key", "_KEY", "-key", "Key", "apikey", "APIKEY", "API key", "api key"],
    ),
];

/// For each [`opening`], whether a literal has it. It is made at compile time, as building an automaton would
/// take longer than the scan of a brain.
static OPENINGS: [bool; 1 << 13] = {
    const fn mark(table: &mut [bool], literals: &[&str]) {
        if let [literal, rest @ ..] = literals {
            table[opening(literal.as_bytes())] = true;
            mark(table, rest);
        }
    }
    let (mut table, mut row) = ([false; _], 0);
    while row < VENDORS.len() + SHAPES.len() {
        mark(&mut table, if row < VENDORS.len() { VENDORS[row].2 } else { SHAPES[row - VENDORS.len()].2 });
        row += 1;
    }
    table
};

/// A hash of the first three bytes, which every literal has.
const fn opening(bytes: &[u8]) -> usize {
    (u32::from_le_bytes([bytes[0], bytes[1], bytes[2], 0]).wrapping_mul(0x9e37_79b1) >> 19) as usize
}

/// The secret that a literal at `at` announces.
fn secret_at(text: &str, at: usize) -> Option<Secret> {
    let rest = &text.as_bytes()[at..];
    let hit = |literals: &[&str]| {
        let literal = literals.iter().find(|own| own.as_bytes()[0] == rest[0] && rest.starts_with(own.as_bytes()))?;
        Some(at..at + literal.len())
    };
    let vendor = VENDORS.iter().find_map(|&(kind, least, all)| Some((kind, vendor_key(text, hit(all)?, least))));
    let shape = || SHAPES.iter().find_map(|&(kind, judge, all)| Some((kind, judge(text, hit(all)?))));
    vendor.or_else(shape).and_then(|(kind, span)| Some(Secret { span: span?, kind }))
}

/// No credential but a key block is longer, and the bound keeps the scan linear.
const LONGEST: usize = 4096;

/// Every secret in `text`, in order and without overlaps.
pub fn find(text: &str) -> Vec<Secret> {
    let (mut found, mut at) = (Vec::new(), 0);
    while let Some(skipped) = text.as_bytes()[at..].windows(3).position(|bytes| OPENINGS[opening(bytes)]) {
        let secret = secret_at(text, at + skipped);
        at = secret.as_ref().map_or(at + skipped + 1, |secret| secret.span.end);
        found.extend(secret);
    }
    found
}

pub fn redact(text: &str) -> Cow<'_, str> {
    replace(text, &find(text), false)
}

/// The secrets of a document, less those on lines that carry [`ALLOW_MARKER`].
pub fn find_unmarked(text: &str) -> Vec<Secret> {
    let mut found = find(text);
    if !found.is_empty() && text.contains(ALLOW_MARKER) {
        let marked = lines_at(text, 0..text.len()).filter(|(_, line)| line.contains(ALLOW_MARKER));
        let marked: Vec<_> = marked.map(|(at, line)| at..at + line.len()).collect();
        found.retain(|secret| {
            let line = marked.get(marked.partition_point(|line| line.end <= secret.span.start));
            !line.is_some_and(|line| line.contains(&secret.span.start))
        });
    }
    found
}

/// A document as readers may see it: unmarked secrets hidden, every line where it was.
pub fn mask_document(text: &str) -> Cow<'_, str> {
    replace(text, &find_unmarked(text), true)
}

/// `text` with each of `secrets` replaced by [`REDACTED`].
pub fn replace<'a>(text: &'a str, secrets: &[Secret], keep_lines: bool) -> Cow<'a, str> {
    if secrets.is_empty() {
        return text.into();
    }
    let mut out = String::with_capacity(text.len());
    let mut at = 0;
    for Secret { span, .. } in secrets {
        out.extend([&text[at..span.start], REDACTED]);
        if keep_lines {
            out.extend(text[span.clone()].matches(['\r', '\n']));
        }
        at = span.end;
    }
    (out + &text[at..]).into()
}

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

fn vendor_key(text: &str, prefix: Range<usize>, least: usize) -> Option<Range<usize>> {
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
fn url_password(text: &str, slashes: Range<usize>) -> Option<Range<usize>> {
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

fn pem_block(text: &str, begin: Range<usize>) -> Option<Range<usize>> {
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

fn web_token(text: &str, start: Range<usize>) -> Option<Range<usize>> {
    if !starts_word(text, start.start) {
        return None;
    }
    let token = text[start.start..run(text, start.end, |byte| is_key_byte(byte) || byte == b'.')].trim_end_matches('.');
    (token.split('.').filter(|part| part.len() >= 8).count() >= 3).then_some(start.start..start.start + token.len())
}

fn bearer(text: &str, scheme: Range<usize>) -> Option<Range<usize>> {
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

fn assigned_password(text: &str, name: Range<usize>) -> Option<Range<usize>> {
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
        let next_two =
            || text[span.end + 1..].split([',', ';', '&', '\n']).next().unwrap_or_default().split(' ').take(2);
        if more.is_empty() || next_two().any(|word| word.contains(['=', ':'])) {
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
fn command_password(text: &str, flag: Range<usize>) -> Option<Range<usize>> {
    let before = &text[text.ceil_char_boundary(flag.start.saturating_sub(200))..flag.start];
    let command = before.rsplit(['\n', ';', '|', '&', '`']).next()?;
    let runs = |programs: &[&str]| programs.iter().any(|program| command.contains(program));
    let span = match &text[flag.clone()] {
        " -p" if command.ends_with("sshpass") => argument(text, run(text, flag.end, |byte| byte == b' ')),
        " -p" if runs(&["mysql", "mariadb"]) && !runs(&["docker run"]) => argument(text, flag.end),
        " -u " | " --user " if runs(&["curl"]) => {
            let pair = argument(text, flag.end);
            pair.start + text[pair.clone()].find(':')? + 1..pair.end
        }
        _ => return None,
    };
    (span.len() >= 4 && !is_reference(&text[span.clone()])).then_some(span)
}

fn assigned_key(text: &str, name: Range<usize>) -> Option<Range<usize>> {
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

fn has_letters_and_digits(value: &str) -> bool {
    value.bytes().any(|b| b.is_ascii_digit()) && value.bytes().any(|b| b.is_ascii_alphabetic())
}

/// Says how a password is handled rather than what it is.
fn names_a_method(value: &str) -> bool {
    let value = value.to_ascii_lowercase();
    ["argon2", "pbkdf2", "sha", "md5", "base64", "aes", "scram", "utf", "1password", "vec", "varchar"]
        .iter()
        .any(|name| value.starts_with(name))
}

/// Changes between letter case and digits as often as generated text does.
fn looks_random(value: &str) -> bool {
    let class = |byte: u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
    let pairs = value.as_bytes().windows(2).filter(|pair| pair.iter().all(u8::is_ascii_alphanumeric));
    let changes = pairs.filter(|pair| class(pair[0]) != class(pair[1])).count();
    let long_run = value
        .split(|c: char| !c.is_ascii_alphanumeric())
        .any(|run| run.len() >= 16 && run.bytes().filter(u8::is_ascii_digit).count() >= 4);
    long_run || (has_letters_and_digits(value) && changes * 4 >= value.len())
}

/// Made of words, as a variable or setting name is.
fn is_identifier(value: &str) -> bool {
    value.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_-./".contains(&byte))
        && value
            .split(['_', '-', '.', '/'])
            .all(|word| word.len() < 16 || word.bytes().filter(u8::is_ascii_uppercase).count() * 4 < word.len())
}

/// Stands for a secret without being one: a variable, a template slot, a path or a mask.
fn is_reference(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    let variable = value
        .strip_prefix('$')
        .is_some_and(|name| name.starts_with(['{', '(']) || name.bytes().all(|b| b.is_ascii_alphabetic() || b == b'_'));
    variable
        || value.starts_with(['<', '{', '[', '%', '…'])
        || ["./", "~/", "/run/", "/etc/", "your", "process.env", "os.env", "env."]
            .iter()
            .any(|start| lower.starts_with(start))
        || lower.bytes().all(|byte| b"*x.".contains(&byte))
        || ["password", "true", "false", "null", "none", "string"].contains(&lower.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_vendor_prefix_is_caught_with_a_dull_body_and_not_when_short() {
        for (_, _, prefixes) in VENDORS {
            for prefix in *prefixes {
                assert_eq!(redact(&format!("key {prefix}{}.", "A".repeat(40))), "key [redacted].", "{prefix}");
                assert_eq!(find(&format!("keys start with {prefix}abc")), [], "{prefix}");
            }
        }
    }

    #[test]
    fn shapes_are_redacted() {
        let pem = format!("-----BEGIN RSA {0}-----\nMIIEowIBAAKCAQEAxyzxyzxyz\n-----END RSA {0}-----", "PRIVATE KEY");
        let cases = [
            ("postgres://app:hunter2@db/shop", "postgres://app:[redacted]@db/shop"),
            ("amqp://u:p@ss@host/v", "amqp://u:[redacted]@host/v"),
            ("DB_PASSWORD=swordfish make", "DB_PASSWORD=[redacted] make"),
            (r#"{"password": "open sesame"}"#, r#"{"password": "[redacted]"}"#),
            ("the admin password is hunter2.", "the admin password is [redacted]."),
            ("aws_secret_access_key = wJalr9UtnFEMI/K7MDENG/bPx4fiCY", "aws_secret_access_key = [redacted]"),
            ("password=Tr0ub4dor&3xyz, then", "password=[redacted], then"),
            ("?password=hunter22&user=me", "?password=[redacted]&user=me"),
            ("Password=hunter22;User Id=sa", "Password=[redacted];User Id=sa"),
            ("mysql -u root -pS3cr3t db", "mysql -u root -p[redacted] db"),
            ("curl -s -u admin:Xk29dk https://x", "curl -s -u admin:[redacted] https://x"),
            ("sshpass -p 'open sesame' ssh", "sshpass -p '[redacted]' ssh"),
            ("login --password hunter22 now", "login --password [redacted] now"),
            ("?access_token=a1b2c3d4e5&x=1", "?access_token=[redacted]&x=1"),
            ("Authorization: Bearer abc123def456ghi", "Authorization: Bearer [redacted]"),
            ("jwt eyJhbGciOiJI.eyJzdWIiOiIx.c2lnbmF0dXJl", "jwt [redacted]"),
            (&format!("a {pem}\nb"), "a [redacted]\nb"),
        ];
        for (text, expected) in cases {
            assert_eq!(redact(text), expected);
            assert_eq!(redact(expected), expected, "redacting twice changes nothing");
        }
    }

    #[test]
    fn near_misses_are_kept() {
        let texts = [
            "commit 3eb6f2c585f5e1699204e3c3bdf7adc5c28cb376, id 550e8400-e29b-41d4-a716-446655440000",
            "postgres://app:${DB_PASSWORD}@db/shop and http://localhost:3000/@me",
            "Password: required. The password is hashed; password: Argon2id",
            "let token = self.next_token(); api_key=settings.API_KEY",
            "cache_key: 9f86d081884c7d659a2feaa0c55ad015",
            "task-management-and-planning-board sk-spinner-double-bounce-large npm_config_registry_and_some_more_words",
            "mysql -u root -p shop; docker run -u 1000:1000 mysql -p3306:3306; mkdir -p build; curl -u me:$TOKEN",
            "Send a Bearer token; Basic authentication is off",
            "Files start with -----BEGIN PRIVATE KEY----- here",
        ];
        for text in texts {
            assert_eq!(redact(text), text);
        }
    }

    #[test]
    fn a_marked_line_is_left_alone() {
        let text = format!("a://u:one1@h {ALLOW_MARKER}\nb://u:two2@h\n");
        assert_eq!(mask_document(&text), text.replace("two2", REDACTED));
    }
}
