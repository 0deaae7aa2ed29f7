//! The last resort: a value that looks like a credential, in the same sentence or statement as a word that announces
//! one. Either may come first, and any syntax may stand between them, so the value's own shape has to prove the most.

use std::ops::Range;

use super::cursor::{Cursor, REACH, Value, is_name_byte, is_quote};
use super::names::{Name, Role, is_about_something_else};
use super::values::{Demand, is_password_like};
use super::words::{Words, is_hex, words_of};

/// How many bytes may lie between the announcing word and the value.
const NEAR: usize = 72;

/// What a word leads one to expect. Each kind includes those before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Expected {
    /// Generated text that cannot be a digest.
    Key,
    /// Hexadecimal too.
    HexKey,
    /// What a person made up, too.
    Password,
}

/// The credentials near a name that is given none.
pub fn around_name(text: &str, name: &Name) -> Vec<Range<usize>> {
    /// Unlike "key" and "token", these are often said of a password.
    static OF_PASSWORDS: Words = Words::new("secret creds credentials auth keystore");
    static OF_HEX_KEYS: Words = Words::new("hmac jwt");
    let is_named = |stems: &Words| words_of(name.text).any(|word| stems.has(word));
    let expected = match name.role {
        Role::MaybePassword if !name.is_identifier => return Vec::new(),
        Role::Pin => return Vec::new(),
        // A program such as `htpasswd`, which takes a user's name.
        _ if name.text.ends_with("passwd") && text[name.span.end..].starts_with(' ') => return Vec::new(),
        _ if name.ends_path() => return Vec::new(),
        Role::Password | Role::MaybePassword => Expected::Password,
        _ if is_named(&OF_PASSWORDS) => Expected::Password,
        Role::Key => Expected::HexKey,
        _ if is_named(&OF_HEX_KEYS) => Expected::HexKey,
        _ => Expected::Key,
    };
    around(text, name.span.clone(), expected)
}

/// The credentials near a word for what is done with a password, such as "log in" or "unlock".
pub fn passwords(text: &str, anchor: Range<usize>) -> Vec<Range<usize>> {
    if starts_word(text, &anchor) { around(text, anchor, Expected::Password) } else { Vec::new() }
}

/// The credentials near a word for what is done with a key, such as "signing".
pub fn keys(text: &str, anchor: Range<usize>) -> Vec<Range<usize>> {
    if starts_word(text, &anchor) { around(text, anchor, Expected::HexKey) } else { Vec::new() }
}

/// A capital starts a word inside an identifier.
fn starts_word(text: &str, anchor: &Range<usize>) -> bool {
    Cursor::new(text, anchor.start).starts_word() || text.as_bytes()[anchor.start].is_ascii_uppercase()
}

/// Tries each word of the statement that has a digit or one of a password's signs, which few words do, and then a
/// value that has the next line to itself.
fn around(text: &str, announcer: Range<usize>, expected: Expected) -> Vec<Range<usize>> {
    let bytes = text.as_bytes();
    let earliest = announcer.start.saturating_sub(NEAR);
    let latest = bytes.len().min(announcer.end + NEAR);
    let line_start = memchr::memrchr(b'\n', &bytes[earliest..announcer.start]).map(|offset| earliest + offset);
    let line_end = memchr::memchr(b'\n', &bytes[announcer.end..latest]).map(|offset| announcer.end + offset);

    let mut found = Vec::new();
    let mut try_word = |word: Range<usize>| {
        let Some(value) = standing_alone(text, word).filter(|value| fits(*value, expected)) else { return };
        let after_announcer = text.get(announcer.end..value.start);
        let Some(between) = after_announcer.or(text.get(value.span().end..announcer.start)) else { return };
        if !ends_statement(between) && !is_explained(text, value) {
            found.push(value.span());
        }
    };
    let mut at = line_start.unwrap_or(earliest);
    while let Some(offset) = bytes.get(at..line_end.unwrap_or(latest)).and_then(first_telltale) {
        let word = word_at(text, at + offset);
        at = word.end;
        try_word(word);
    }
    if let Some(line_end) = line_end {
        let mut below = Cursor::new(text, line_end);
        below.skip_whitespace();
        let word = below.at..below.at + below.take(is_word_byte).len();
        below.eat_any(&["==", "="]);
        if below.ends_line() {
            try_word(word);
        }
    }
    found
}

/// The offset of the first digit, or sign that people put in passwords.
fn first_telltale(bytes: &[u8]) -> Option<usize> {
    let is_telltale = |byte: &u8| matches!(byte, b'0'..=b'9' | b'!' | b'#' | b'$' | b'%' | b'&' | b'@' | b'^');
    bytes.iter().position(is_telltale)
}

fn word_at(text: &str, at: usize) -> Range<usize> {
    let mut cursor = Cursor::new(text, at);
    let start = at - cursor.run_behind(is_word_byte).len();
    cursor.take(is_word_byte);
    start..cursor.at
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-./:+!#$%&*?@^~".contains(&byte)
}

/// The word at `span` less the sentence's punctuation, unless it is part of an expression or names a setting.
fn standing_alone(text: &str, span: Range<usize>) -> Option<Value<'_>> {
    const SHORTEST: usize = 8;
    if !(SHORTEST..REACH).contains(&span.len())
        || text[span.clone()].starts_with('/')
        || text[span.clone()].contains(':')
    {
        return None;
    }
    let mut after = Cursor::new(text, span.end);
    let is_padded = after.eat_any(&["==", "="]);
    let is_closed = after.peek().is_none_or(|byte| !byte.is_ascii_graphic() || b"\"'`,;)]}|.".contains(&byte))
        || after.ahead().starts_with("</");
    let is_quoted = text[..span.start].bytes().next_back().is_some_and(is_quote) && after.peek().is_some_and(is_quote);
    let opens_string = is_padded && !is_quoted && after.peek().is_some_and(is_quote);
    let is_in_brackets = text[..span.start].ends_with(['[', '{', '<', ']', '}', ')', '\\']);
    if !is_closed || opens_string || is_in_brackets {
        return None;
    }
    let whole = &text[span.start..after.at];
    let word = if is_quoted { whole } else { whole.trim_end_matches(['.', '?']) };
    let unbolded = word.strip_prefix("**").and_then(|word| word.strip_suffix("**"));
    let start = span.start + if unbolded.is_some() { "**".len() } else { 0 };
    let text = unbolded.unwrap_or(word);
    (text.len() >= SHORTEST).then_some(Value { text, start, is_quoted })
}

/// Whether `value` has the shape of what is `expected`, and not that of a commit, a machine or an identifier.
fn fits(value: Value, expected: Expected) -> bool {
    /// Shorter ones are mostly identifiers.
    const SHORTEST_KEY: usize = 19;
    const SHORTEST_HEX_KEY: usize = 32;
    const COMMIT_LENGTH: usize = 40;
    let text = value.text;
    if text.len() < SHORTEST_KEY && expected != Expected::Password {
        return false;
    }
    if is_hex(text) {
        let may_be_key = text.len() >= SHORTEST_HEX_KEY && !text.contains(['-', 'x']);
        let may_be_commit = text.len() == COMMIT_LENGTH && !value.is_quoted;
        return expected >= Expected::HexKey && may_be_key && !may_be_commit && Demand::Random.check(value).is_some();
    }
    // A pod or a machine: `auth-7d9f8c6b5d-x2k4q`.
    let is_resource = text.matches('-').count() >= 2 && !text.contains(char::is_uppercase);
    if is_resource || is_identifier(text) {
        return false;
    }
    let is_key = text.len() >= SHORTEST_KEY && Demand::RandomButNoDigest.check(value).is_some();
    is_key || (expected == Expected::Password && is_password_like(text) && Demand::Mixed.check(value).is_some())
}

/// Services put the kind of a thing before its identifier: `req_…`, `cus_…`. Their keys are longer.
fn is_identifier(text: &str) -> bool {
    const KIND_LENGTHS: Range<usize> = 2..6;
    const IDENTIFIER_LENGTHS: Range<usize> = 13..30;
    let Some((kind, identifier)) = text.split_once('_') else { return false };
    KIND_LENGTHS.contains(&kind.len())
        && IDENTIFIER_LENGTHS.contains(&identifier.len())
        && kind.bytes().all(|byte| byte.is_ascii_lowercase())
}

/// In a brain, a dash, a bar or a comment stands between texts that were redacted one by one.
fn ends_statement(between: &str) -> bool {
    ["—", "|", "<!--", "-->", "&&"].iter().any(|end| between.contains(end))
}

/// Near a value, these say that it is something else.
static OTHER_THINGS: Words = Words::new(
    "commit hash hashed hashes digest checksum fingerprint thumbprint sha md etag id ids uuid kid nonce branch ticket \
     public pub publishable trace revision build release issue ciphertext class module package",
);

/// These lead to a machine, a product or a person: "the password for …", "login fails in …".
static PLACES: Words = Words::new("for in on of at from by since after before into via");

/// Whether the words just before `value` give it another meaning: "commit …", `user=…`, `"requestId": "…"`.
fn is_explained(text: &str, value: Value) -> bool {
    const MOST_WORDS_BACK: usize = 4;
    let line = Cursor::new(text, value.start).line_behind();
    let own_text = line.rsplit(['—', '|']).next().unwrap_or(line);
    let label = names_backwards(own_text).next().unwrap_or_default();
    // In `login("user", "…")`, the first string is no label.
    let is_next_in_list = own_text.trim_end_matches([' ', '"', '\'']).ends_with([',', '/']);
    let is_labelled = !is_next_in_list && (is_about_something_else(label) || PLACES.has(label));
    // What stands before a call, as in `Hmac<Sha256>(…)`, does not describe its arguments.
    let argument = own_text.rsplit('(').next().unwrap_or(own_text);
    let mut words = names_backwards(argument).take(MOST_WORDS_BACK).flat_map(words_of);
    is_labelled || may_be_user(text, value) || words.any(|word| OTHER_THINGS.has(word))
}

/// A user's name comes before the password in a list: `('alice2026', …)`.
fn may_be_user(text: &str, value: Value) -> bool {
    let name = value.text.trim_end_matches(|character: char| character.is_ascii_digit());
    let opens_list = value.is_quoted && text[..value.start - 1].ends_with('(');
    opens_list && name.bytes().all(|byte| byte.is_ascii_lowercase()) && text[value.span().end + 1..].starts_with(',')
}

fn names_backwards(text: &str) -> impl Iterator<Item = &str> {
    text.rsplit(|character: char| !u8::try_from(character).is_ok_and(is_name_byte)).filter(|name| !name.is_empty())
}
