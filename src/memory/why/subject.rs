//! What `why` was asked about: a file under all its names, an identifier, or some words.

use std::path::Path;

use crate::error::Result;
use crate::evidence;
use crate::memory::provenance::Provenance;
use crate::memory::unsaved::Note;
use crate::memory::{Brain, reach};
use crate::plan::PathState;
use crate::text::mentions::names_file;
use crate::text::normalize::fold;
use crate::workspace::{Workspace, paths};

pub enum Subject {
    /// Its name now, then its earlier names.
    Paths(Vec<String>),
    /// With the files that define it, if it is an identifier.
    Words { words: Vec<String>, defined_in: Vec<String> },
}

impl Subject {
    pub fn read(workspace: &Workspace, typed: &str, brains: &[Brain], history: Option<&Provenance>) -> Result<Self> {
        let Some(path) = as_path(workspace, typed, brains) else {
            let bare = |word: &str| word.trim_matches(['`', '"', '.', ',', '?', '*']).to_owned();
            let words = fold(typed.trim_end_matches("()")).split_whitespace().map(bare).collect();
            let defined_in = match as_identifier(typed) {
                Some(name) => evidence::files_defining(workspace, name)?,
                None => Vec::new(),
            };
            return Ok(Self::Words { words, defined_in });
        };
        let current = match paths::state(workspace, &path, true) {
            Some(PathState::Renamed(now)) => now,
            _ => path.clone(),
        };
        let mut names = vec![current.clone()];
        if let Some(history) = history {
            names.extend(history.earlier_names(&current)?);
        }
        if !names.contains(&path) {
            names.push(path);
        }
        Ok(Self::Paths(names))
    }

    pub fn is_named_in(&self, text: &str) -> bool {
        match self {
            Self::Paths(paths) => paths.iter().any(|path| names_file(text, path)),
            Self::Words { words, .. } => {
                let text = fold(text);
                words.iter().all(|word| starts_a_word(&text, word))
            }
        }
    }

    pub fn is_in_note(&self, note: &Note) -> bool {
        let is_in_scope = note.about.iter().any(|scope| self.covers(scope) || self.is_named_in(scope));
        match self {
            Self::Paths(paths) => is_in_scope || paths.iter().any(|path| note.is_about(path)),
            Self::Words { .. } => is_in_scope || self.is_named_in(&note.sentence()),
        }
    }

    /// Whether a file, folder or glob that the brain lists is the subject, holds it or lies in it.
    pub fn covers(&self, listed: &str) -> bool {
        let Self::Paths(paths) = self else { return false };
        reach::overlaps(listed, paths)
    }
}

/// `typed` from the repository's root, if it exists, a brain lists it, or it looks like a path.
fn as_path(workspace: &Workspace, typed: &str, brains: &[Brain]) -> Option<String> {
    let from_here = workspace.relative(&workspace.absolute(Path::new(typed)));
    for path in [from_here.as_str(), typed.trim_end_matches('/')] {
        let exists = || paths::is_present(&workspace.boundary(), &workspace.root.join(path));
        if !path.is_empty() && (exists() || brains.iter().any(|brain| lists(brain, path))) {
            return Some(path.to_owned());
        }
    }
    (typed.contains('/') && !typed.contains(' ')).then(|| typed.to_owned())
}

/// The last part of `typed`, if that is one word that is written as code: `net_total`, `Order`, `Order::close`, `close()`.
fn as_identifier(typed: &str) -> Option<&str> {
    let whole = typed.trim_matches('`').trim_end_matches("()");
    let name = whole.rsplit(['.', ':']).next()?;
    let is_word = !name.is_empty() && name.chars().all(|next| next.is_alphanumeric() || next == '_');
    let is_code = name != typed || reach::is_compound(name) || name.starts_with(char::is_uppercase);
    (is_word && is_code && !whole.contains(' ')).then_some(name)
}

fn lists(brain: &Brain, path: &str) -> bool {
    let changed = brain.model.sessions.iter().flat_map(|session| &session.files);
    changed.chain(&brain.model.key_files).any(|file| file.path == path)
}

fn starts_a_word(text: &str, word: &str) -> bool {
    text.match_indices(word).any(|(start, _)| !text[..start].ends_with(|last: char| last.is_ascii_alphanumeric()))
}
