//! The files that a brain lists: under Key Files, and in each entry those that the session changed.

use super::listed::{HalvesMut, Listed};
use super::{Marks, Part, Wording};

/// A file, folder or glob.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ListedFile {
    pub path: String,
    /// A key file's role, or what a session did to the file. Empty if the brain does not say.
    pub note: String,
    /// It is struck through, because it no longer exists.
    pub is_removed: bool,
    pub marks: Marks,
}

impl ListedFile {
    pub fn new(path: impl Into<String>, note: impl Into<String>) -> Self {
        Self { path: path.into(), note: note.into(), ..Self::default() }
    }

    pub(super) fn of(line: &Wording) -> Self {
        Self { is_removed: line.removed, marks: line.marks.clone(), ..Self::new(&line.text, &line.detail) }
    }
}

impl Listed for ListedFile {
    fn part(&self) -> Part {
        Part::KeyFiles
    }

    fn head(&self) -> &str {
        &self.path
    }

    fn detail(&self) -> &str {
        &self.note
    }

    fn halves_mut(&mut self) -> HalvesMut<'_> {
        HalvesMut { head: &mut self.path, detail: Some(&mut self.note) }
    }

    fn line(&self) -> Wording {
        Wording { removed: self.is_removed, marks: self.marks.clone(), ..Wording::new(&self.path, &self.note) }
    }

    fn take_marks_of(&mut self, repeated: &Self) {
        self.marks.add_all(&repeated.marks);
    }
}

/// A key file that has moved.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Rename {
    pub from: String,
    pub to: String,
}

/// What makes two spellings of a path the same file.
pub fn path_key(path: &str) -> &str {
    path.trim_start_matches("./").trim_end_matches('/')
}
