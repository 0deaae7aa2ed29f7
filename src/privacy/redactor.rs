//! Redaction by the built-in rules, the user's own patterns, and texts removed with `brain redact`.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::secrets::{self, REDACTED};
use crate::error::{Error, Result};
use crate::text::hash;

#[derive(Debug, Default)]
pub struct Redactor {
    patterns: Vec<regex::Regex>,
    banned: Vec<Banned>,
}

/// Recognises a text without holding it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Banned {
    first_byte: u8,
    length: usize,
    hash: u64,
}

/// From this length, a text is no less itself in another letter case. A shorter one could be part of any word.
const ANY_CASE: usize = 8;

impl Banned {
    pub fn of(text: &str) -> Option<Self> {
        let text = if text.len() >= ANY_CASE { text.to_ascii_lowercase() } else { text.to_owned() };
        Some(Self { first_byte: *text.as_bytes().first()?, length: text.len(), hash: hash(text) })
    }

    pub fn find(&self, text: &str) -> Option<usize> {
        let is_it = |window: &str| {
            hash(window) == self.hash
                || (self.length >= ANY_CASE
                    && window.bytes().any(|byte| byte.is_ascii_uppercase())
                    && hash(window.to_ascii_lowercase()) == self.hash)
        };
        let mut starts = memchr::memchr2_iter(self.first_byte, self.first_byte.to_ascii_uppercase(), text.as_bytes());
        starts.find(|at| text.get(*at..at + self.length).is_some_and(is_it))
    }

    pub fn remove_from(&self, text: &mut String) {
        let (mut kept, mut from) = (String::new(), 0);
        while let Some(at) = self.find(&text[from..]) {
            kept.extend([&text[from..from + at], REDACTED]);
            from += at + self.length;
        }
        text.replace_range(..from, &kept);
    }
}

impl Redactor {
    pub fn new(patterns: &[String], banned: Vec<Banned>) -> Result<Self> {
        let compile = |(number, pattern): (usize, &String)| {
            // The pattern itself may spell out a secret, so the message gives only its place.
            let refused = |cause: &str| {
                Error::new(format!("`redact` pattern {number} in the settings {cause}"))
                    .hint("Correct it; nothing is imported until then.")
            };
            let compiled = regex::Regex::new(pattern).map_err(|_| refused("is not a valid regular expression"))?;
            if compiled.is_match("") { Err(refused("matches empty text")) } else { Ok(compiled) }
        };
        Ok(Self { patterns: (1..).zip(patterns).map(compile).collect::<Result<_>>()?, banned })
    }

    pub fn apply(&self, text: &mut String) {
        if let Cow::Owned(redacted) = secrets::redact(text) {
            *text = redacted;
        }
        self.apply_own(text);
    }

    /// The user's rules alone.
    pub fn apply_own(&self, text: &mut String) {
        for pattern in self.patterns.iter().filter(|pattern| pattern.is_match(text)).collect::<Vec<_>>() {
            // A pattern must not eat into the mark that an earlier pass left.
            *text =
                text.split(REDACTED).map(|part| pattern.replace_all(part, REDACTED)).collect::<Vec<_>>().join(REDACTED);
        }
        self.banned.iter().for_each(|banned| banned.remove_from(text));
    }
}
