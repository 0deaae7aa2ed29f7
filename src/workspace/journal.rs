//! The record of a brain's last write, from which it can be undone.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::BrainFile;
use super::write::Write;
use crate::error::{Error, Result};
use crate::files::{self, Markdown, Staged};
use crate::text::hash;

pub fn journal_path(brain: &BrainFile) -> PathBuf {
    files::with_suffix(&brain.path, "undo")
}

/// The last write, kept beside the brain. The brain's own earlier bytes are in its `.bak`.
#[derive(Serialize, Deserialize)]
pub(super) struct Journal {
    version: u32,
    /// The brain's hash before and after.
    brain: [Option<u64>; 2],
    others: Vec<JournalEntry>,
}

#[derive(Serialize, Deserialize)]
struct JournalEntry {
    /// From the brain's folder.
    path: String,
    before: Option<String>,
    after: Option<u64>,
}

impl JournalEntry {
    /// The journal could have come with a clone, so it may name only the brain's own files, and one that was
    /// joined to it.
    fn path_beside(&self, brain: &BrainFile) -> Result<PathBuf> {
        let path = brain.dir().join(&self.path);
        let own_folders = [brain.dir(), &brain.pending_dir(), &brain.compacted_dir()];
        let is_in_own_folder = path.parent().is_some_and(|folder| own_folders.contains(&folder));
        if self.path.contains("..") || !files::is_markdown(&path) || !is_in_own_folder {
            return Err(Error::new(format!("{} names a file that is not the brain's", journal_path(brain).display()))
                .hint("Delete it. Earlier versions of the brain are in git's history."));
        }
        Ok(path)
    }
}

const JOURNAL_VERSION: u32 = 1;

/// A journal holds the text of each pending file that a fold deleted, escaped, so it can outgrow a brain.
const MOST_JOURNAL_BYTES: u64 = 4 * files::MAX_BYTES;

fn digest(bytes: &Option<Vec<u8>>) -> Option<u64> {
    bytes.as_ref().map(hash)
}

impl Journal {
    pub(super) fn of(brain: &BrainFile, target: &Path, writes: &[Write]) -> Result<Self> {
        let hashes = match writes.iter().find(|write| write.path == target) {
            Some(write) => [digest(&write.before), digest(&write.after)],
            None => {
                let untouched = digest(&files::read_bytes(target)?);
                [untouched, untouched]
            }
        };
        let entry = |write: &Write| JournalEntry {
            path: files::slashed(write.path.strip_prefix(brain.dir()).unwrap_or(&write.path)),
            before: write.before.clone().and_then(|bytes| Some(Markdown::decode(&write.path, bytes).ok()?.text)),
            after: digest(&write.after),
        };
        let others = writes.iter().filter(|write| write.path != target).map(entry).collect();
        Ok(Self { version: JOURNAL_VERSION, brain: hashes, others })
    }

    fn read(path: &Path) -> Result<Self> {
        let journal = read_journal(path)?.and_then(|bytes| serde_json::from_slice::<Self>(&bytes).ok());
        journal.filter(|journal| journal.version == JOURNAL_VERSION).ok_or_else(|| {
            Error::new("There is no write to undo in this clone").hint("Earlier versions are in git's history.")
        })
    }

    /// The writes that reverse this one, if every file is still as it left it.
    fn reversed(self, brain: &BrainFile) -> Result<Vec<Write>> {
        let changed = |path: &Path| {
            let cause = "has changed since the last write, so undoing it would lose those changes";
            Error::new(format!("{} {cause}", path.display()))
                .hint(format!("Compare it with {} and edit it by hand.", brain.backup().display()))
        };
        let read_expecting = |path: &Path, expected: Option<u64>| {
            let bytes = files::read_bytes(path)?;
            if digest(&bytes) == expected { Ok(bytes) } else { Err(changed(path)) }
        };
        let target = brain.target()?;
        let [hash_before, hash_after] = self.brain;
        let current = read_expecting(&target, hash_after)?;
        let mut writes = Vec::new();
        if hash_before != hash_after {
            let earlier = match hash_before {
                None => None,
                Some(_) => read_expecting(&Staged::temporary(&brain.backup()), hash_before)
                    .or_else(|_| read_expecting(&brain.backup(), hash_before))?,
            };
            writes.push(Write { path: target, before: current, after: earlier });
        }
        for entry in self.others {
            let path = entry.path_beside(brain)?;
            let before = read_expecting(&path, entry.after)?;
            writes.push(Write { path, before, after: entry.before.map(String::into_bytes) });
        }
        Ok(writes)
    }
}

/// The bytes of the journal at `path`, or `None` if there is none.
pub fn read_journal(path: &Path) -> Result<Option<Vec<u8>>> {
    files::read(path, MOST_JOURNAL_BYTES, || Error::new("it is too large to be a journal").hint("Delete it."))
}

/// The writes that reverse the last one, if nothing has changed since.
pub fn undo(brain: &BrainFile) -> Result<Vec<Write>> {
    let path = journal_path(brain);
    // A staged journal fits the files only if its write was carried out.
    let staged = Journal::read(&Staged::temporary(&path)).and_then(|journal| journal.reversed(brain));
    staged.or_else(|_| Journal::read(&path)?.reversed(brain))
}
