//! Redaction by the built-in rules, the user's own patterns, and texts removed with `brain redact`.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::hash;
use super::secrets::{self, REDACTED};
use crate::error::{Error, Result};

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

impl Banned {
    pub fn of(text: &str) -> Option<Self> {
        Some(Self { first_byte: *text.as_bytes().first()?, length: text.len(), hash: hash(text) })
    }

    fn find<'a>(&self, text: &'a str) -> Option<&'a str> {
        memchr::memchr_iter(self.first_byte, text.as_bytes())
            .filter_map(|at| text.get(at..at + self.length))
            .find(|window| hash(window) == self.hash)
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
        for banned in &self.banned {
            if let Some(found) = banned.find(text) {
                *text = text.replace(found, REDACTED);
            }
        }
    }
}
