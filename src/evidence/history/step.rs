//! One change to the code: a commit, or what is uncommitted.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeSet;

use foldhash::HashMap;

use super::History;
use crate::error::Result;
use crate::evidence::budget::Work;
use crate::evidence::code::kinds::{self, LARGEST_FILE};
use crate::evidence::listing::Listing;
use crate::git::ObjectId;

/// One commit often takes many names away, so what is asked of the whole change is worked out once.
pub struct Step<'a, 'git> {
    pub history: &'a History<'git>,
    pub before: ObjectId,
    /// `None` for the working tree.
    pub after: Option<ObjectId>,
    /// The code as it is now.
    pub listing: &'a Listing,
    pub uncommitted: &'a BTreeSet<String>,
    files: OnceCell<ChangedFiles>,
    /// Where each removed file that has been asked about went.
    pub new_places: RefCell<HashMap<String, Option<String>>>,
}

#[derive(Default)]
pub struct ChangedFiles {
    /// Changed or added.
    pub written: Vec<String>,
    pub added: Vec<String>,
    pub removed: Vec<String>,
    /// Some of the written code is missing from a partial clone.
    pub has_unseen_code: bool,
}

impl<'a, 'git> Step<'a, 'git> {
    pub fn new(
        history: &'a History<'git>,
        after: Option<ObjectId>,
        listing: &'a Listing,
        uncommitted: &'a BTreeSet<String>,
    ) -> Result<Self> {
        let parent = after.map(|id| history.commit(id)).transpose()?.and_then(|commit| commit.first_parent());
        let before = parent.unwrap_or(history.tip);
        Ok(Self {
            history,
            before,
            after,
            listing,
            uncommitted,
            files: OnceCell::new(),
            new_places: RefCell::default(),
        })
    }

    pub fn text_before(&self, path: &str) -> Result<Option<String>> {
        self.text_in(self.before, path)
    }

    pub fn text_after(&self, path: &str) -> Result<Option<String>> {
        self.after.map_or_else(|| self.text_now(path), |after| self.text_in(after, path))
    }

    /// `None` for a file that is no code.
    pub fn text_now(&self, path: &str) -> Result<Option<String>> {
        self.history.budget.spend(Work::File, 1)?;
        Ok(self.listing.get(path).and_then(|file| file.source().read(self.history.git)).map(text_of))
    }

    fn text_in(&self, commit: ObjectId, path: &str) -> Result<Option<String>> {
        self.history.budget.spend(Work::Blob, 1)?;
        let entry = self.history.entry(commit, path)?.filter(|entry| entry.kind.is_file());
        Ok(entry.and_then(|entry| self.history.git.stored_blob(entry.id, LARGEST_FILE)).map(text_of))
    }

    pub fn files(&self) -> Result<&ChangedFiles> {
        if let Some(files) = self.files.get() {
            return Ok(files);
        }
        let mut files = self.after.map_or_else(|| self.uncommitted_files(), |after| self.committed_files(after))?;
        self.history.budget.spend(Work::Listed, files.written.len())?;
        files.has_unseen_code = files.written.iter().any(|path| {
            let blob = self.listing.get(path).filter(|file| file.is_code).and_then(|file| file.blob);
            blob.is_some_and(|id| !self.history.git.has_object(id))
        });
        Ok(self.files.get_or_init(|| files))
    }

    fn committed_files(&self, after: ObjectId) -> Result<ChangedFiles> {
        let paths_unlike = |commit, other| -> Result<BTreeSet<String>> {
            Ok(self.history.files_unlike(commit, other)?.iter().map(|version| version.path.clone()).collect())
        };
        let new = paths_unlike(after, self.before)?;
        let old = paths_unlike(self.before, after)?;
        Ok(ChangedFiles {
            added: new.difference(&old).cloned().collect(),
            removed: old.difference(&new).cloned().collect(),
            written: new.into_iter().collect(),
            has_unseen_code: false,
        })
    }

    fn uncommitted_files(&self) -> Result<ChangedFiles> {
        let mut files = ChangedFiles::default();
        for path in self.uncommitted.iter().filter(|path| !kinds::is_of_a_brain(path)) {
            if self.listing.get(path).is_none() {
                files.removed.push(path.clone());
                continue;
            }
            files.written.push(path.clone());
            if self.history.entry(self.before, path)?.is_none() {
                files.added.push(path.clone());
            }
        }
        Ok(files)
    }
}

fn text_of(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|invalid| String::from_utf8_lossy(invalid.as_bytes()).into_owned())
}
