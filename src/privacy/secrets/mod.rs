//! Finds credentials in text.
//!
//! `scan` undoes escapes and looks for the anchors of the `rules`, such as `ghp_`, `://` or `pass`. At each, the rule's
//! matcher finds the value that the surroundings point to, and `values` says whether it could be a credential: the
//! less the surroundings prove, the more it must look like one. Nothing is compiled or built at start-up.
//!
//! Invariants: time is linear in the text, a mark left by redaction is never part of a hit, and redacted text holds
//! no hit, whether it is plain or escaped as Markdown.

mod anchors;
mod calls;
mod commands;
mod cursor;
mod headers;
mod innocents;
mod keys;
mod logins;
mod names;
mod prose;
mod rules;
mod scan;
mod syntax;
mod tables;
#[cfg(test)]
mod tests;
mod values;
mod view;
mod vocabulary;
mod words;

use std::borrow::Cow;
use std::ops::Range;

pub use scan::find;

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
