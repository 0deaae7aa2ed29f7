//! The commit in which a claim's words arrived.

use std::path::Path;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::History;
use super::wording::{Letters, Wording};
use crate::error::Result;
use crate::evidence::Claim;
use crate::evidence::budget::Work;
use crate::files::{self, BRAIN_FOLDER};
use crate::git::{Entry, EntryKind, ObjectId};
use crate::workspace::find::PENDING;

/// Reading so many bytes of Markdown costs as much as an ordinary file from git.
const BYTES_PER_BLOB: usize = 12_000;
/// Beyond so many new commits, finding a claim's age anew costs less than reading each.
const MOST_CHECKED_IN_TURN: usize = 30;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Baseline {
    /// The claim is held against HEAD.
    Uncommitted,
    Committed {
        /// The claim is held against this commit and its first parent.
        arrived: ObjectId,
        /// The commit that brought it to HEAD's line of first parents: the same one, or a merge.
        landed: ObjectId,
    },
}

/// A file of a commit that states a claim.
struct Statement {
    commit: ObjectId,
    path: String,
}

impl History<'_> {
    /// Follows the claim's words back along first parents while its file has them. Where they end, it looks whether
    /// that commit only moved them from another file or merged them from a branch, and if so goes on from there.
    pub fn baseline(&self, claim: &Claim) -> Result<Baseline> {
        let wording = Wording::of(claim);
        let Some(mut path) = self.file_at_tip(claim, &wording)? else { return Ok(Baseline::Uncommitted) };
        let mut line = self.line_from(self.tip);
        let mut position = 0;
        let mut landed = None;
        loop {
            position = line.end_of_run(position, |commit| self.states(commit, &path, &wording))?;
            let oldest = line.at(position)?.unwrap_or(self.tip);
            let Some(earlier) = self.in_a_parent(oldest, &path, &wording)? else {
                return Ok(Baseline::Committed { arrived: oldest, landed: landed.unwrap_or(oldest) });
            };
            if line.at(position + 1)? == Some(earlier.commit) {
                position += 1;
            } else {
                landed.get_or_insert(oldest);
                line = self.line_from(earlier.commit);
                position = 0;
            }
            path = earlier.path;
        }
    }

    /// Whether the claim's file states it in each commit after `earlier`. False too if that commit is far back.
    pub fn is_stated_since(&self, claim: &Claim, earlier: ObjectId) -> Result<bool> {
        let wording = Wording::of(claim);
        let line = self.line_from(self.tip);
        for position in 0..MOST_CHECKED_IN_TURN {
            match line.at(position)? {
                Some(commit) if commit == earlier => return Ok(true),
                Some(commit) if self.states(commit, &claim.file, &wording)? => {}
                _ => break,
            }
        }
        Ok(false)
    }

    /// The claim's own file, or else another that it may have come from since: a file of the brains' folder, a
    /// pending file, or a neighbour that is no longer on disk.
    fn file_at_tip(&self, claim: &Claim, wording: &Wording) -> Result<Option<String>> {
        if self.states(self.tip, &claim.file, wording)? {
            return Ok(Some(claim.file.clone()));
        }
        let brains = claim.file.split_once(BRAIN_FOLDER).map(|(package, _)| format!("{package}{BRAIN_FOLDER}"));
        let own_folder = claim.file.rsplit_once('/').map_or("", |(folder, _)| folder);
        let mut folders = vec![brains.clone().unwrap_or_else(|| own_folder.to_owned())];
        while let Some(folder) = folders.pop() {
            let Some(entry) = self.entry(self.tip, &folder)? else { continue };
            for (name, child) in self.git.children(entry).unwrap_or_default() {
                let path = if folder.is_empty() { name } else { format!("{folder}/{name}") };
                let is_kin = brains.is_some() || path.split('/').any(|part| part == PENDING);
                if child.kind == EntryKind::Folder && is_kin {
                    folders.push(path);
                } else if is_markdown(&path, child)
                    && (is_kin || self.git.root().join(&path).symlink_metadata().is_err())
                    && wording.is_in(&*self.letters(child.id)?)
                {
                    return Ok(Some(path));
                }
            }
        }
        Ok(None)
    }

    /// Where a parent of `commit` has the words: at `path`, or in a Markdown file that `commit` changed or deleted.
    fn in_a_parent(&self, commit: ObjectId, path: &str, wording: &Wording) -> Result<Option<Statement>> {
        let parents = self.commit(commit)?.parents.clone();
        for &parent in &parents {
            if self.states(parent, path, wording)? {
                return Ok(Some(Statement { commit: parent, path: path.to_owned() }));
            }
        }
        for &parent in &parents {
            for version in self.files_unlike(parent, commit)?.iter() {
                if is_markdown(&version.path, version.entry) && wording.is_in(&*self.letters(version.entry.id)?) {
                    return Ok(Some(Statement { commit: parent, path: version.path.clone() }));
                }
            }
        }
        Ok(None)
    }

    fn states(&self, commit: ObjectId, path: &str, wording: &Wording) -> Result<bool> {
        match self.entry(commit, path)? {
            Some(entry) if entry.kind.is_file() => Ok(wording.is_in(&*self.letters(entry.id)?)),
            _ => Ok(false),
        }
    }

    /// Empty if the clone lacks the file.
    fn letters(&self, blob: ObjectId) -> Result<Rc<Letters>> {
        if let Some(letters) = self.letters.borrow().get(blob) {
            return Ok(letters);
        }
        let bytes = self.git.stored_blob(blob, files::MAX_BYTES as usize).unwrap_or_default();
        self.budget.spend(Work::Blob, 1 + bytes.len() / BYTES_PER_BLOB)?;
        let (text, _encoding, _is_malformed) = encoding_rs::UTF_8.decode(&bytes);
        let letters = Rc::new(Letters::of_file(&text));
        self.letters.borrow_mut().put(blob, letters.clone());
        Ok(letters)
    }
}

fn is_markdown(path: &str, entry: Entry) -> bool {
    entry.kind.is_file() && files::is_markdown(Path::new(path))
}
