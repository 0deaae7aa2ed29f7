//! Pure helpers for text: decoding, Markdown escaping, normalising, dates and YAML.

pub mod emphasis;
pub mod escape;
mod excerpt;
mod inline;
pub mod mentions;
pub mod normalize;
mod quote;
pub mod shell;
pub mod subject;
pub mod time;
pub mod typed;
pub mod word_list;
pub mod yaml;

use std::borrow::Cow;
use std::ops::Range;

pub use excerpt::excerpt;
pub use quote::quoted;

use crate::error::{Error, Result};

pub const BOM: char = '\u{feff}';

pub fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes)
}

pub struct Decoded<'a> {
    pub text: Cow<'a, str>,
    pub was_utf16: bool,
}

/// Decodes a file that people edit.
pub fn decode(bytes: &[u8]) -> Result<Decoded<'_>> {
    let (text, encoding, malformed) = encoding_rs::UTF_8.decode(bytes);
    if malformed {
        let line = line_of(&text, text.find('\u{fffd}').unwrap_or(0));
        return Err(Error::new(format!("line {line} is not valid {}", encoding.name()))
            .hint("Convert the file to UTF-8, for example with `iconv -f latin1 -t utf-8`. It was left untouched."));
    }
    Ok(Decoded { text, was_utf16: encoding != encoding_rs::UTF_8 })
}

/// The one-based line that holds byte `at`.
pub fn line_of(text: &str, at: usize) -> usize {
    memchr::memchr_iter(b'\n', &text.as_bytes()[..at]).count() + 1
}

/// Answers many line-number questions about one text.
pub struct LineIndex {
    line_breaks: Vec<usize>,
}

impl LineIndex {
    pub fn new(text: &str) -> Self {
        Self { line_breaks: memchr::memchr_iter(b'\n', text.as_bytes()).collect() }
    }

    /// The one-based line that holds byte `at`.
    pub fn line(&self, at: usize) -> usize {
        self.line_breaks.partition_point(|&line_break| line_break < at) + 1
    }
}

/// Each line of `text[span]` with its offset in `text`. Lines keep their endings.
pub fn lines_at(text: &str, span: Range<usize>) -> impl Iterator<Item = (usize, &str)> {
    let mut next = span.start;
    text[span].split_inclusive('\n').map(move |line| {
        let start = next;
        next += line.len();
        (start, line)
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
    let is_unsafe = |character: char| match character {
        '\n' | '\t' => false,
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => true,
        _ => character.is_control(),
    };
    if text.contains(is_unsafe) {
        text.replace("\r\n", "\n").replace(is_unsafe, "\u{fffd}").into()
    } else {
        text.into()
    }
}

/// "$1.50", or "$0.0042" where whole cents would show nothing.
pub fn dollars(usd: f64) -> String {
    const HALF_A_CENT: f64 = 0.005;
    if usd > 0.0 && usd < HALF_A_CENT { format!("${:.4}", usd.max(0.0001)) } else { format!("${usd:.2}") }
}

/// `text` with a capital first letter.
pub fn capitalised(text: &str) -> String {
    let mut characters = text.chars();
    characters.next().map_or_else(String::new, |first| first.to_uppercase().chain(characters).collect())
}

/// "1 session", "2 sessions".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A fast hash that is the same on every machine and in every version, so it may be stored.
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
    let needs_quotes = |character: char| !character.is_ascii_alphanumeric() && !"/._-:".contains(character);
    if text.is_empty() || text.contains(needs_quotes) {
        format!("'{}'", text.replace('\'', r"'\''"))
    } else {
        text.to_owned()
    }
}
