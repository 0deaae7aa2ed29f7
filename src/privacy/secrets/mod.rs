//! Finds credentials in text.
//!
//! `scan` undoes escapes and looks for the anchors of the `rules`, such as `ghp_`, `://` or `pass`. At each, the rule's
//! matcher finds the value that the surroundings point to, and `values` says whether it could be a credential: the
//! less the surroundings prove, the more it must look like one. Where no syntax binds a value to a name,
//! `nearby` tries the other words of the statement. Nothing is compiled or built at start-up.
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
mod nearby;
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
pub(super) use view::View;

use super::Hit;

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

/// By the built-in rules alone. This is for messages, which may be about the settings that the other rules come from.
pub fn redact(text: &str) -> Cow<'_, str> {
    let hits: Vec<Hit> = find(text).into_iter().map(Hit::from).collect();
    Hit::replace_all(text, &hits)
}
