//! Copies of a brain's files that are neither in this working tree nor in a commit.

use std::path::{Path, PathBuf};

use serde::Serialize;
use walkdir::WalkDir;

use super::git::{Git, Staged};
use super::{files, worktrees};
use crate::error::{Error, Result};

/// A version of a file that the next commit of some worktree may take.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Version {
    /// The root of the worktree.
    pub worktree: PathBuf,
    /// From that root.
    pub path: String,
    /// It is in the worktree's index, rather than a file on disk.
    pub staged: bool,
}

/// The files at or under `paths`, which are from the root, that satisfy `holds`: as they are staged here, and as they
/// are staged or on disk in the repository's other worktrees.
pub fn holding(git: &Git, paths: &[String], holds: impl Fn(&[u8]) -> bool) -> Result<Vec<Version>> {
    // A brain outside the repository has no other copies.
    let paths: Vec<&Path> = paths.iter().map(Path::new).filter(|path| path.is_relative()).collect();
    let mut found = staged_holding(git, &paths, &holds)?;
    for other in worktrees::others(git) {
        found.extend(on_disk_holding(other.root(), &paths, &holds)?);
        found.extend(staged_holding(&other, &paths, &holds)?);
    }
    Ok(found)
}

/// Whether `file` is outside a sparse checkout and as HEAD has it. A partial clone may lack its content.
pub fn is_dormant(git: &Git, file: &Staged) -> Result<bool> {
    Ok(file.is_skipped && is_committed(git, file)?)
}

/// Whether HEAD has `file` as it is staged.
pub fn is_committed(git: &Git, file: &Staged) -> Result<bool> {
    let Some(head) = git.head_commit()? else { return Ok(false) };
    Ok(git.entry(&head, &file.path)?.is_some_and(|entry| entry.id == file.entry.id))
}

fn staged_holding(git: &Git, paths: &[&Path], holds: &impl Fn(&[u8]) -> bool) -> Result<Vec<Version>> {
    let mut found = Vec::new();
    for file in git.staged(|staged| paths.iter().any(|path| Path::new(staged).starts_with(path)))? {
        if file.entry.kind.is_file() && !is_dormant(git, &file)? && holds(&git.file_content(file.entry.id, &file.path)?)
        {
            found.push(Version { worktree: git.root().to_owned(), path: file.path, staged: true });
        }
    }
    // A file in conflict is staged several times.
    found.dedup();
    Ok(found)
}

/// Only regular files are read, and no link is followed.
fn on_disk_holding(root: &Path, paths: &[&Path], holds: &impl Fn(&[u8]) -> bool) -> Result<Vec<Version>> {
    let mut regular = std::collections::BTreeSet::new();
    for start in paths.iter().map(|path| root.join(path)) {
        if !dunce::canonicalize(&start).is_ok_and(|real| real == start) {
            continue;
        }
        for entry in WalkDir::new(start) {
            let entry = entry.map_err(|cause| {
                Error::new(format!("Cannot look into another worktree: {cause}")).hint("Check its permissions.")
            })?;
            if entry.file_type().is_file() {
                regular.insert(entry.into_path());
            }
        }
    }
    let mut found = Vec::new();
    for path in regular {
        if files::read_bytes(&path)?.is_some_and(|content| holds(&content)) {
            let path = files::slashed(path.strip_prefix(root).unwrap_or(&path));
            found.push(Version { worktree: root.to_owned(), path, staged: false });
        }
    }
    Ok(found)
}
