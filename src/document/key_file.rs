//! The entries of Key Files.

use super::Fact;

/// A file, folder or glob that matters to the project.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct KeyFile<'a> {
    pub path: &'a str,
    /// Why it matters. Empty if the brain does not say.
    pub role: &'a str,
    /// It is struck through, because it no longer exists.
    pub is_removed: bool,
}

impl<'a> KeyFile<'a> {
    /// The key file that a line of Key Files states.
    pub fn of(fact: &'a Fact) -> Self {
        Self { path: &fact.text, role: &fact.detail, is_removed: fact.removed }
    }
}

/// A key file that has moved.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Rename {
    pub from: String,
    pub to: String,
}

/// What makes two spellings of a path the same key file.
pub fn path_key(path: &str) -> &str {
    path.trim_start_matches("./").trim_end_matches('/')
}
