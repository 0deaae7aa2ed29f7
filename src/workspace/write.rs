//! Writes a brain's files under its lock, in an order that a kill cannot make lose anything.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use super::BrainFile;
use super::find::FOLDER;
use super::journal::{Journal, journal_path};
use crate::error::{Error, IoContext, Result};
use crate::files;
use crate::files::{Durability, Markdown, Staged};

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
pub struct Lock {
    /// Closing it releases the lock.
    _file: File,
}

impl Lock {
    pub fn take(brain: &BrainFile) -> Result<Self> {
        let lock = Self { _file: files::lock(&brain.dir().join(".brain.lock"))? };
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

/// Performs `writes`, and keeps what [`undo`](super::journal::undo) needs.
///
/// The backup and the journal are staged first and put in place last. So a write that fails leaves those of the
/// write before it, and one that is killed just before its end leaves its own, staged, where `undo` finds them.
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
            for write in replacements[..=at].iter().rev() {
                // A file that cannot be taken back may rely on the earlier ones, so those stay too.
                if write.take_back().is_err() {
                    break;
                }
            }
            return Err(error);
        }
    }
    for write in writes.iter().filter(|write| write.after.is_none()) {
        files::remove_if_present(&write.path).cannot("delete", &write.path)?;
    }
    Ok(())
}
