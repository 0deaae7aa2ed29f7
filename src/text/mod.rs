//! Pure helpers for text: decoding, Markdown escaping, normalising, dates and YAML.

pub mod escape;
pub mod mentions;
pub mod normalize;
pub mod time;
pub mod yaml;

use std::borrow::Cow;
use std::ops::Range;

use crate::error::{Error, Result};

pub const BOM: char = '\u{feff}';

/// Decodes a file that people edit. The flag is set when it was UTF-16.
pub fn decode(bytes: &[u8]) -> Result<(Cow<'_, str>, bool)> {
    let (text, encoding, malformed) = encoding_rs::UTF_8.decode(bytes);
    if malformed {
        let line = line_of(&text, text.find('\u{fffd}').unwrap_or(0));
        return Err(Error::new(format!("line {line} is not valid {}", encoding.name()))
            .hint("Convert the file to UTF-8, for example with `iconv -f latin1 -t utf-8`. It was left untouched."));
    }
    Ok((text, encoding != encoding_rs::UTF_8))
}

/// The one-based line that holds byte `at`.
pub fn line_of(text: &str, at: usize) -> usize {
    memchr::memchr_iter(b'\n', &text.as_bytes()[..at]).count() + 1
}

/// Answers many line-number questions about one text.
pub struct LineIndex(Vec<usize>);

impl LineIndex {
    pub fn new(text: &str) -> Self {
        Self(memchr::memchr_iter(b'\n', text.as_bytes()).collect())
    }

    pub fn line(&self, at: usize) -> usize {
        self.0.partition_point(|&newline| newline < at) + 1
    }
}

/// Each line of `text[span]` with its offset in `text`. Lines keep their endings.
pub fn lines_at(text: &str, span: Range<usize>) -> impl Iterator<Item = (usize, &str)> {
    text[span.clone()].split_inclusive('\n').scan(span.start, |at, line| {
        *at += line.len();
        Some((*at - line.len(), line))
    })
}

/// `span` without the whitespace at either end.
pub fn trim_span(text: &str, span: Range<usize>) -> Range<usize> {
    let slice = text[span.clone()].trim_end();
    let end = span.start + slice.len();
    end - slice.trim_start().len()..end
}

/// Replaces control characters and direction overrides, so that text cannot drive a terminal.
pub fn printable(text: &str) -> Cow<'_, str> {
    let unsafe_char = |c: char| {
        (c.is_control() && c != '\n' && c != '\t') || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if text.contains(unsafe_char) {
        text.replace("\r\n", "\n").replace(unsafe_char, "\u{fffd}").into()
    } else {
        text.into()
    }
}

/// `text` on one line, cut at a word to at most `limit` characters.
pub fn excerpt(text: &str, limit: usize) -> String {
    let mut out = String::new();
    let mut length = 0;
    for word in text.split_whitespace() {
        length += word.chars().count() + usize::from(!out.is_empty());
        if length > limit {
            if out.is_empty() {
                out.extend(word.chars().take(limit));
            }
            out.push('…');
            break;
        }
        if !out.is_empty() {
            out.push(' ');
        }
        out.push_str(word);
    }
    out
}

/// "1 session", "2 sessions".
pub fn dollars(usd: Option<f64>) -> String {
    usd.map_or("unpriced".into(), |usd| format!("${usd:.2}"))
}

pub fn count(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

pub fn hash(bytes: impl AsRef<[u8]>) -> u64 {
    xxhash_rust::xxh3::xxh3_64(bytes.as_ref())
}

/// The first `digits` hexadecimal digits of the hash.
pub fn short_hash(bytes: impl AsRef<[u8]>, digits: usize) -> String {
    format!("{:016x}", hash(bytes))[..digits].to_owned()
}

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex(&<sha2::Sha256 as sha2::Digest>::digest(bytes))
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// `text` as one word of a POSIX shell command.
pub fn shell_word(text: &str) -> String {
    let plain = !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "/._-:".contains(c));
    if plain { text.to_owned() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}
