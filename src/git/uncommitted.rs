//! Copies of a brain's files that are neither in this working tree nor in a commit.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use serde::Serialize;
use walkdir::WalkDir;

use super::{Git, ObjectId, worktrees};
use crate::error::{Error, Result};
use crate::files;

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

/// A regular file in the index.
pub struct StagedFile {
    pub path: String,
    pub id: ObjectId,
    /// It is one version of a file in conflict.
    pub is_unmerged: bool,
    /// HEAD has something else at its path.
    pub is_changed: bool,
}

/// The staged files at the paths that are `wanted`. Those that are unchanged and outside a sparse checkout are left
/// out: they are no work of this worktree, and a partial clone lacks their content.
pub fn staged_files(git: &Git, wanted: impl Fn(&str) -> bool) -> Result<Vec<StagedFile>> {
    let head = git.head_commit()?;
    // The files of each folder in HEAD, by name.
    let mut committed: HashMap<String, HashMap<String, ObjectId>> = HashMap::new();
    let mut found = Vec::new();
    for file in git.staged(wanted)?.into_iter().filter(|file| file.entry.kind.is_file()) {
        let (folder, name) = file.path.rsplit_once('/').unwrap_or(("", &file.path));
        if !committed.contains_key(folder) {
            let files = head.as_ref().map(|head| git.files_in(head, folder)).transpose()?;
            committed.insert(folder.to_owned(), files.into_iter().flatten().collect());
        }
        let is_changed = committed[folder].get(name) != Some(&file.entry.id);
        if is_changed || !file.is_skipped {
            found.push(StagedFile { path: file.path, id: file.entry.id, is_unmerged: file.stage != 0, is_changed });
        }
    }
    Ok(found)
}

fn staged_holding(git: &Git, paths: &[&Path], holds: &impl Fn(&[u8]) -> bool) -> Result<Vec<Version>> {
    let mut found = Vec::new();
    for file in staged_files(git, |staged| paths.iter().any(|path| Path::new(staged).starts_with(path)))? {
        if holds(&git.file_content(file.id, &file.path)?) {
            found.push(Version { worktree: git.root().to_owned(), path: file.path, staged: true });
        }
    }
    // A file in conflict is staged several times.
    found.dedup();
    Ok(found)
}

/// Only regular files are read, and no link is followed.
fn on_disk_holding(root: &Path, paths: &[&Path], holds: &impl Fn(&[u8]) -> bool) -> Result<Vec<Version>> {
    let mut regular = BTreeSet::new();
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
