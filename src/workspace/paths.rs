//! Whether the files, folders and globs that a brain names still exist, and where they went.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use globset::GlobBuilder;
use walkdir::WalkDir;

use super::Workspace;
use crate::document::ListedFile;
use crate::files;
use crate::files::confine::Boundary;
use crate::plan::PathState;
use crate::text::mentions::is_glob;

/// Folders that are large and hold none of the project's own files.
const UNSEARCHED: [&str; 3] = [".git", "node_modules", "target"];

/// The state of each key file that can be judged from this clone.
pub fn states(workspace: &Workspace, key_files: impl Iterator<Item = ListedFile>) -> HashMap<String, PathState> {
    key_files.filter_map(|file| Some((file.path.clone(), state(workspace, &file.path, !file.is_removed)?))).collect()
}

/// `None` for an address, a path outside the project, and a file that git ignores: other clones lack those.
/// With `follow`, git is asked where a missing file went.
pub fn state(workspace: &Workspace, written: &str, follow: bool) -> Option<PathState> {
    let slashed = written.replace('\\', "/");
    let boundary = workspace.boundary();
    let exists = |path: &str| {
        let is_in = |base: &Path| is_present(&boundary, &base.join(path)) || matches_any(&boundary, base, path);
        is_in(workspace.base()) || is_in(&workspace.root)
    };
    // `src/a.rs:40` and `docs/a.md#setup` name a place in a file.
    let path = slashed.split([':', '#']).next().unwrap_or_default().trim_start_matches("./");
    if slashed.contains(":/") || slashed.starts_with(['~', '$', '%']) || slashed.contains("../") || path.is_empty() {
        return None;
    }
    if exists(written.trim_start_matches('/')) || exists(path.trim_start_matches('/')) {
        return Some(PathState::Present);
    }
    if path.starts_with('/') || boundary.resolve(&workspace.base().join(path)).is_err() {
        return None;
    }
    state_of_absent(workspace, path, follow)
}

/// What git knows about `path`, which is from the base and not in the working tree.
fn state_of_absent(workspace: &Workspace, path: &str, follow: bool) -> Option<PathState> {
    let Some(git) = workspace.git() else { return Some(PathState::Missing) };
    let from_root = workspace.relative(&workspace.base().join(path));
    if git.is_ignored(&from_root) || git.is_outside_sparse_checkout(&from_root).ok()? {
        return None;
    }
    let moved = if follow { git.follow(from_root.trim_end_matches('/')).ok()? } else { None };
    let Some(moved) = moved else { return Some(PathState::Missing) };
    // A file that left its package is named from the root.
    let mut renamed = workspace.root.join(&moved).strip_prefix(workspace.base()).map_or(moved, files::slashed);
    if path.ends_with('/') {
        renamed.push('/');
    }
    Some(PathState::Renamed(renamed))
}

/// Whether there is anything at `path`. A link counts, wherever it leads, but nothing behind one that leads outside.
pub fn is_present(boundary: &Boundary, path: &Path) -> bool {
    match (path.parent().map(|folder| boundary.resolve(folder)), path.file_name()) {
        (Some(Ok(folder)), Some(name)) => folder.join(name).symlink_metadata().is_ok(),
        _ => boundary.metadata(path).is_some(),
    }
}

/// The files under `base` that `pattern` matches. Only the folders that it can reach are read, and a link is
/// followed only in the part of the pattern before its first wildcard.
pub fn matching(boundary: &Boundary, base: &Path, pattern: &str) -> impl Iterator<Item = PathBuf> + use<> {
    let pattern = pattern.trim_end_matches('/');
    let glob = GlobBuilder::new(pattern).literal_separator(true).build().ok().map(|glob| glob.compile_matcher());
    let fixed: Vec<&str> = pattern.split('/').take_while(|part| !is_glob(part)).collect();
    let depth = if pattern.contains("**") { usize::MAX } else { pattern.split('/').count() - fixed.len() };
    let start = Some(base.join(fixed.join("/"))).filter(|start| boundary.resolve(start).is_ok());
    let is_searched =
        |entry: &walkdir::DirEntry| entry.depth() == 0 || !UNSEARCHED.iter().any(|name| entry.file_name() == *name);
    let walk = start.map(|start| WalkDir::new(start).max_depth(depth).into_iter().filter_entry(is_searched));
    let base = base.to_owned();
    let is_match = move |path: &PathBuf| match (&glob, path.strip_prefix(&base)) {
        (Some(glob), Ok(inside)) => glob.is_match(inside),
        _ => false,
    };
    let readable = walk.into_iter().flatten().filter_map(Result::ok);
    readable.map(walkdir::DirEntry::into_path).filter(is_match)
}

fn matches_any(boundary: &Boundary, base: &Path, pattern: &str) -> bool {
    let has_match = |pattern: &str| matching(boundary, base, pattern).next().is_some();
    // As in `.gitignore`, a pattern with no folder matches at any depth.
    is_glob(pattern) && (has_match(pattern) || (!pattern.contains('/') && has_match(&format!("**/{pattern}"))))
}
