//! One change to the code: a commit, or what is uncommitted.

use std::collections::BTreeSet;

use super::History;
use crate::error::Result;
use crate::evidence::budget::Work;
use crate::evidence::code::kinds::LARGEST_FILE;
use crate::evidence::listing::Listing;
use crate::git::ObjectId;

pub struct Step<'a, 'git> {
    pub history: &'a History<'git>,
    pub before: ObjectId,
    /// `None` for the working tree.
    pub after: Option<ObjectId>,
    /// The code as it is now.
    pub listing: &'a Listing,
    pub uncommitted: &'a BTreeSet<String>,
}

impl Step<'_, '_> {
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

    /// The files that it changed or added.
    pub fn written(&self) -> Result<Vec<String>> {
        Ok(match self.after {
            Some(after) => self.history.files_unlike(after, self.before)?.iter().map(|new| new.path.clone()).collect(),
            None => self.uncommitted.iter().filter(|path| self.listing.get(path).is_some()).cloned().collect(),
        })
    }

    pub fn added(&self) -> Result<Vec<String>> {
        let mut added = Vec::new();
        match self.after {
            Some(after) => {
                let replaced = self.history.files_unlike(self.before, after)?;
                let replaced: BTreeSet<&str> = replaced.iter().map(|old| old.path.as_str()).collect();
                added.extend(self.written()?.into_iter().filter(|path| !replaced.contains(path.as_str())));
            }
            None => {
                for path in self.written()? {
                    if self.history.entry(self.before, &path)?.is_none() {
                        added.push(path);
                    }
                }
            }
        }
        Ok(added)
    }
}

fn text_of(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|invalid| String::from_utf8_lossy(invalid.as_bytes()).into_owned())
}
