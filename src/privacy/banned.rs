//! Texts that were removed with `brain redact`, and must not come back.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::text::{escape, hash};

/// From this length, a text is no less itself in another letter case. A shorter one could be part of any word.
const ANY_CASE: usize = 8;

/// Recognises a text without holding it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Banned {
    first_byte: u8,
    length: usize,
    hash: u64,
}

impl Banned {
    /// One for each way in which `text` may be written.
    pub fn every_form_of(text: &str) -> Vec<Self> {
        written_forms(text).iter().filter_map(|form| Self::of(form)).collect()
    }

    fn of(text: &str) -> Option<Self> {
        let text = if text.len() >= ANY_CASE { text.to_ascii_lowercase() } else { text.to_owned() };
        Some(Self { first_byte: *text.as_bytes().first()?, length: text.len(), hash: hash(text) })
    }

    /// Each place where the text stands in `text`.
    pub(super) fn find_in<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
        let starts = memchr::memchr2_iter(self.first_byte, self.first_byte.to_ascii_uppercase(), text.as_bytes());
        starts
            .map(|start| start..start + self.length)
            .filter(|span| text.get(span.clone()).is_some_and(|window| self.is(window)))
    }

    fn is(&self, window: &str) -> bool {
        if self.length >= ANY_CASE && window.bytes().any(|byte| byte.is_ascii_uppercase()) {
            hash(window.to_ascii_lowercase()) == self.hash
        } else {
            hash(window) == self.hash
        }
    }
}

/// `text` as it was typed and in each way that Markdown or JSON may have escaped it, longest first.
pub fn written_forms(text: &str) -> Vec<String> {
    let mut forms = vec![text.to_owned(), escape::cell(text)];
    for encode in [escape::encode, escape::encode_head] {
        // A character that opens a block is escaped only at the start of a line.
        let at_line_start = encode(text);
        let within_line = encode(&format!("x{text}")).split_off(1);
        forms.extend([escape::cell(&at_line_start), escape::cell(&within_line), at_line_start, within_line]);
    }
    let quoted = serde_json::Value::from(text).to_string();
    forms.push(quoted[1..quoted.len() - 1].to_owned());
    forms.push(text.replace('\n', "\r\n"));
    forms.push(text.replace('\n', "\n> "));
    forms.sort_by(|a, b| b.len().cmp(&a.len()).then(a.cmp(b)));
    forms.dedup();
    forms
}
