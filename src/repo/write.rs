//! Writes a brain's files under its lock, in an order that a kill cannot make lose anything.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::BrainFile;
use super::files::{self, Durability, Markdown};
use super::find::FOLDER;
use crate::error::{Error, IoContext, Result};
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

    fn perform(&self) -> Result<()> {
        match &self.after {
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
    let mut bytes = if path.is_symlink() { Vec::new() } else { fs::read(path).unwrap_or_default() };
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

/// Performs `writes`, first keeping what [`undo`] needs.
pub fn perform(lock: &Lock, brain: &BrainFile, writes: &[Write]) -> Result<()> {
    let target = brain.target()?;
    let own = writes.iter().find(|write| write.path == target);
    if own.is_some() && fs::metadata(&target).is_ok_and(|file| file.permissions().readonly()) {
        return Err(Error::new(format!("{} is read-only", target.display())).hint("Make it writable, then try again."));
    }
    if let Some(before) = own.and_then(|write| write.before.as_ref()) {
        files::replace(&brain.backup(), before, Durability::Cached, &target)?;
    }
    let journal =
        serde_json::to_vec(&Journal::of(brain, &target, writes)).expect("a journal has only strings and numbers");
    files::replace(&journal_path(brain), &journal, Durability::Cached, &target)?;
    perform_for_good(lock, &target, writes)
}

/// Performs `writes` with no way back. Text moves from file to file, so new files come first and deletions last.
pub fn perform_for_good(_lock: &Lock, brain: &Path, writes: &[Write]) -> Result<()> {
    let mut ordered: Vec<&Write> = writes.iter().collect();
    ordered.sort_by_key(|write| (write.after.is_none(), write.path == brain));
    for (done, write) in ordered.iter().enumerate() {
        if let Err(error) = write.perform() {
            let untouched = !ordered[..done].iter().any(|earlier| earlier.path == brain) && !is_in_place(write);
            for created in ordered[..done].iter().filter(|earlier| untouched && earlier.before.is_none()) {
                let _ = fs::remove_file(&created.path);
            }
            return Err(error);
        }
    }
    Ok(())
}

fn is_in_place(write: &Write) -> bool {
    fs::read(&write.path).ok() == write.after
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

impl Journal {
    fn of(brain: &BrainFile, target: &Path, writes: &[Write]) -> Self {
        let digest = |bytes: &Option<Vec<u8>>| bytes.as_ref().map(hash);
        let untouched = || digest(&fs::read(target).ok());
        let own = writes.iter().find(|write| write.path == target);
        let entry = |write: &Write| JournalEntry {
            path: files::slashed(write.path.strip_prefix(brain.dir()).unwrap_or(&write.path)),
            before: write.before.clone().and_then(|bytes| Some(Markdown::decode(&write.path, bytes).ok()?.text)),
            after: digest(&write.after),
        };
        Self {
            version: JOURNAL_VERSION,
            brain: own
                .map_or_else(|| (untouched(), untouched()), |write| (digest(&write.before), digest(&write.after))),
            others: writes.iter().filter(|write| write.path != target).map(entry).collect(),
        }
    }
}

/// The writes that reverse the last one, if nothing has changed since.
pub fn undo(brain: &BrainFile) -> Result<Vec<Write>> {
    let journal = fs::read(journal_path(brain)).ok().and_then(|bytes| serde_json::from_slice::<Journal>(&bytes).ok());
    let journal = journal.filter(|journal| journal.version == JOURNAL_VERSION);
    let journal = journal.ok_or_else(|| {
        Error::new("There is no write to undo in this clone").hint("Earlier versions are in git's history.")
    })?;
    let changed = |path: &Path| {
        Error::new(format!(
            "{} has changed since the last write, so undoing it would lose those changes",
            path.display()
        ))
        .hint(format!("Compare it with {} and edit it by hand.", brain.backup().display()))
    };
    let current = |path: &Path, expected: Option<u64>| {
        Some(fs::read(path).ok()).filter(|bytes| bytes.as_ref().map(hash) == expected).ok_or_else(|| changed(path))
    };
    let (target, (before, after)) = (brain.target()?, journal.brain);
    let mut writes = Vec::new();
    let now = current(&target, after)?;
    if before != after {
        writes.push(Write {
            after: before.map_or(Ok(None), |_| current(&brain.backup(), before))?,
            before: now,
            path: target,
        });
    }
    for entry in journal.others {
        // The journal could have come with a clone, so it may name only the brain's own files.
        let path = brain.dir().join(&entry.path);
        let inside = !entry.path.contains("..")
            && files::is_markdown(&path)
            && [brain.pending_dir(), brain.compacted_dir()].iter().any(|dir| path.parent() == Some(dir));
        let before = if inside { current(&path, entry.after)? } else { return Err(changed(&path)) };
        writes.push(Write { path, before, after: entry.before.map(String::into_bytes) });
    }
    Ok(writes)
}
