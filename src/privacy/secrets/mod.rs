//! Finds credentials in text. One literal search finds candidates and small matchers judge them,
//! so no regular expression is compiled at start-up.

mod shapes;
mod values;

use std::borrow::Cow;
use std::ops::Range;

use shapes::{
    assigned_key, assigned_password, bearer, command_password, pem_block, url_password, vendor_key, web_token,
};

use crate::text::lines_at;

pub const REDACTED: &str = "[redacted]";
/// On a line of a brain, says that the user chose to keep what looks like a secret.
pub const ALLOW_MARKER: &str = "<!-- brain:allow-secret -->";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Secret {
    pub span: Range<usize>,
    pub kind: &'static str,
    /// Only its surroundings suggest a credential, so the same word elsewhere may well be innocent.
    pub is_doubtful: bool,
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
    vendor.or_else(shape).and_then(|(kind, span)| Some(Secret { span: span?, kind, is_doubtful: false }))
}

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
            ("DB_PASSWORD=Tr0ub4dor&3xyz next: go", "DB_PASSWORD=[redacted] next: go"),
            ("curl 'https://x/?a=1&b=2' -u bob:S3cret", "curl 'https://x/?a=1&b=2' -u bob:[redacted]"),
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
            "ls /var/lib/mysql -print; ssh mysql-host -p2222",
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
