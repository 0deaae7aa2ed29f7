//! Writes a brain's files under its lock, in an order that a kill cannot make lose anything.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::BrainFile;
use super::find::FOLDER;
use crate::error::{Error, IoContext, Result};
use crate::files;
use crate::files::{Durability, Markdown, Staged};
use crate::text::hash;

/// One file's change. `None` is a file that does not exist.
#[derive(Debug, Clone)]
pub struct Write {
    pub path: PathBuf,
    pub before: Option<Vec<u8>>,
    pub after: Option<Vec<u8>>,
}

impl Write {
    pub fn create(path: PathBuf, text: String) -> Self {
        Self { path, before: None, after: Some(text.into_bytes()) }
    }

    pub fn change(file: &Markdown, text: String) -> Self {
        Self { after: Some(text.into_bytes()), ..Self::delete(file) }
    }

    pub fn delete(file: &Markdown) -> Self {
        Self { path: file.path.clone(), before: Some(file.bytes().to_vec()), after: None }
    }

    /// Makes the file what it was before, if the write got as far as changing it.
    fn take_back(&self) -> Result<()> {
        if files::read_bytes(&self.path)? != self.after {
            return Ok(());
        }
        match &self.before {
            Some(bytes) => files::replace(&self.path, bytes, Durability::Synced, &self.path),
            None => files::remove_if_present(&self.path).cannot("delete", &self.path),
        }
    }
}

/// Held while a brain, its `archive/` or its `pending/` is written.
pub struct Lock(#[expect(dead_code, reason = "closing the file releases the lock")] File);

impl Lock {
    pub fn take(brain: &BrainFile) -> Result<Self> {
        let lock = Self(files::lock(&brain.dir().join(".brain.lock"))?);
        for (name, lines) in support_lines(brain) {
            add_lines(&brain.home.join(name), &lines)?;
        }
        Ok(lock)
    }
}

/// What git must be told about a brain's files.
fn support_lines(brain: &BrainFile) -> [(&'static str, Vec<String>); 2] {
    let own_name = || format!("/{}", files::file_name(&brain.path).replace(char::is_whitespace, "[[:space:]]"));
    let pattern = if brain.home.ends_with(FOLDER) { "*.md".into() } else { own_name() };
    let ignored = ["*.md.bak", "*.md.undo", "*.md*.tmp", ".brain.lock"].map(str::to_owned);
    [(".gitignore", ignored.into()), (".gitattributes", vec![format!("{pattern} merge=brain")])]
}

pub fn support_paths(brain: &BrainFile) -> impl Iterator<Item = PathBuf> {
    support_lines(brain).into_iter().map(|(name, _)| brain.home.join(name))
}

fn add_lines(path: &Path, lines: &[String]) -> Result<()> {
    // Git does not follow a link here, so a file takes its place.
    let mut bytes = if path.is_symlink() { Vec::new() } else { files::read_bytes(path)?.unwrap_or_default() };
    let present = String::from_utf8_lossy(&bytes).into_owned();
    let missing: String = lines
        .iter()
        .filter(|line| !present.lines().any(|old| old.trim() == *line))
        .map(|line| format!("{line}\n"))
        .collect();
    if missing.is_empty() {
        return Ok(());
    }
    if bytes.last().is_some_and(|last| *last != b'\n') {
        bytes.push(b'\n');
    }
    bytes.extend(missing.bytes());
    files::replace(path, &bytes, Durability::Cached, path)
}

/// Performs `writes`, and keeps what [`undo`] needs.
///
/// The backup and the journal are staged first and put in place last. So a write that fails leaves those of the
/// write before it, and one that is killed just before its end leaves its own, staged, where [`undo`] finds them.
pub fn perform(_lock: &Lock, brain: &BrainFile, writes: &[Write]) -> Result<()> {
    let target = brain.target()?;
    let own = writes.iter().find(|write| write.path == target);
    if own.is_some() && fs::metadata(&target).is_ok_and(|file| file.permissions().readonly()) {
        return Err(Error::new(format!("{} is read-only", target.display())).hint("Make it writable, then try again."));
    }
    let mut for_undo = Vec::new();
    if let Some(before) = own.and_then(|write| write.before.as_ref()) {
        for_undo.push(Staged::write(&brain.backup(), before, Durability::Cached, &target)?);
    }
    let journal = Journal::of(brain, &target, writes)?;
    let journal = serde_json::to_vec(&journal).expect("a journal has only strings and numbers");
    for_undo.push(Staged::write(&journal_path(brain), &journal, Durability::Cached, &target)?);

    perform_together(writes, Some(&target))?;
    for staged in for_undo {
        staged.put_in_place_or_leave();
    }
    Ok(())
}

/// Performs `writes` with no way back.
pub fn perform_for_good(_lock: &Lock, brain: &Path, writes: &[Write]) -> Result<()> {
    let brain_file = BrainFile::at(brain.to_owned());
    for path in [brain_file.backup(), journal_path(&brain_file)] {
        let left_behind = Staged::temporary(&path);
        files::remove_if_present(&left_behind).cannot("delete", &left_behind)?;
    }
    perform_together(writes, Some(brain))
}

/// Performs all of `writes`, or on a full disk none: every file is staged before any is replaced.
/// Text moves from file to file, so the other files come before `brain`, and deletions last.
pub fn perform_together(writes: &[Write], brain: Option<&Path>) -> Result<()> {
    let mut replacements: Vec<&Write> = writes.iter().filter(|write| write.after.is_some()).collect();
    replacements.sort_by_key(|write| Some(write.path.as_path()) == brain);
    let mut staged = Vec::new();
    for write in &replacements {
        let bytes = write.after.as_deref().unwrap_or_default();
        staged.push(Staged::write(&write.path, bytes, Durability::Synced, &write.path)?);
    }
    for (at, file) in staged.into_iter().enumerate() {
        if let Err(error) = file.put_in_place() {
            // This stops at a file that cannot be taken back, as that one may rely on the earlier ones.
            let _ = replacements[..=at].iter().rev().try_for_each(|write| write.take_back());
            return Err(error);
        }
    }
    for write in writes.iter().filter(|write| write.after.is_none()) {
        files::remove_if_present(&write.path).cannot("delete", &write.path)?;
    }
    Ok(())
}

pub fn journal_path(brain: &BrainFile) -> PathBuf {
    files::with_suffix(&brain.path, "undo")
}

/// The last write, kept beside the brain. The brain's own earlier bytes are in its `.bak`.
#[derive(Serialize, Deserialize)]
struct Journal {
    version: u32,
    /// The brain's hash before and after.
    brain: (Option<u64>, Option<u64>),
    others: Vec<JournalEntry>,
}

#[derive(Serialize, Deserialize)]
struct JournalEntry {
    /// From the brain's folder.
    path: String,
    before: Option<String>,
    after: Option<u64>,
}

const JOURNAL_VERSION: u32 = 1;

/// A journal holds the text of each pending file that a fold deleted, escaped, so it can outgrow a brain.
const MOST_JOURNAL_BYTES: u64 = 4 * files::MAX_BYTES;

fn digest(bytes: &Option<Vec<u8>>) -> Option<u64> {
    bytes.as_ref().map(hash)
}

impl Journal {
    fn of(brain: &BrainFile, target: &Path, writes: &[Write]) -> Result<Self> {
        let hashes = match writes.iter().find(|write| write.path == target) {
            Some(write) => (digest(&write.before), digest(&write.after)),
            None => {
                let untouched = digest(&files::read_bytes(target)?);
                (untouched, untouched)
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
        let (hash_before, hash_after) = self.brain;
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
            // The journal could have come with a clone, so it may name only the brain's own files, and one
            // that was joined to it.
            let path = brain.dir().join(&entry.path);
            let is_own = !entry.path.contains("..")
                && files::is_markdown(&path)
                && [brain.dir(), &brain.pending_dir(), &brain.compacted_dir()]
                    .iter()
                    .any(|dir| path.parent() == Some(dir));
            if !is_own {
                return Err(Error::new(format!(
                    "{} names a file that is not the brain's",
                    journal_path(brain).display()
                ))
                .hint("Delete it. Earlier versions of the brain are in git's history."));
            }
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
