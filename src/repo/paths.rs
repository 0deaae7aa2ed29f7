//! Whether the files, folders and globs that a brain names still exist, and where they went.

use std::collections::HashMap;
use std::path::Path;

use globset::GlobBuilder;
use walkdir::WalkDir;

use super::{Workspace, files};
use crate::document::Fact;
use crate::plan::PathState;

/// The state of each key file that can be judged from this clone.
pub fn states<'a>(workspace: &Workspace, key_files: impl Iterator<Item = &'a Fact>) -> HashMap<String, PathState> {
    key_files.filter_map(|file| Some((file.text.clone(), state(workspace, &file.text, !file.removed)?))).collect()
}

/// `None` for an address, a path outside the project, and a file that git ignores: other clones lack those.
pub fn state(workspace: &Workspace, written: &str, follow: bool) -> Option<PathState> {
    let slashed = written.replace('\\', "/");
    let exists = |path: &str| {
        [workspace.base(), &workspace.root]
            .iter()
            .any(|base| base.join(path).symlink_metadata().is_ok() || matches_any(base, path))
    };
    // `src/a.rs:40` and `docs/a.md#setup` name a place in a file.
    let path = slashed.split([':', '#']).next().unwrap_or_default().trim_start_matches("./");
    if slashed.contains(":/") || slashed.starts_with(['~', '$', '%']) || slashed.contains("../") || path.is_empty() {
        return None;
    }
    if exists(written.trim_start_matches('/')) || exists(path.trim_start_matches('/')) {
        return Some(PathState::Present);
    }
    let Some(git) = workspace.git() else { return (!path.starts_with('/')).then_some(PathState::Missing) };
    let from_root = workspace.relative(&workspace.base().join(path));
    if path.starts_with('/') || git.is_ignored(&from_root) || git.is_outside_sparse_checkout(&from_root) {
        return None;
    }
    let moved = follow.then(|| git.follow(from_root.trim_end_matches('/'), &workspace.root)).flatten();
    let moved = moved
        .map(|to| workspace.root.join(to))
        .map(|to| files::slashed(to.strip_prefix(workspace.base()).unwrap_or(Path::new(&workspace.relative(&to)))));
    Some(moved.map_or(PathState::Missing, |to| PathState::Renamed(to + if path.ends_with('/') { "/" } else { "" })))
}

pub fn is_glob(path: &str) -> bool {
    path.contains(['*', '?', '[', '{'])
}

/// The files under `base` that `pattern` matches. Only the folders that it can reach are read.
pub fn matching(base: &Path, pattern: &str) -> impl Iterator<Item = std::path::PathBuf> + use<> {
    let pattern = pattern.trim_end_matches('/');
    let glob = GlobBuilder::new(pattern).literal_separator(true).build().ok().map(|glob| glob.compile_matcher());
    let fixed: Vec<&str> = pattern.split('/').take_while(|part| !is_glob(part)).collect();
    let depth = if pattern.contains("**") { usize::MAX } else { pattern.split('/').count() - fixed.len() };
    let base = base.to_owned();
    let walk = WalkDir::new(base.join(fixed.join("/"))).max_depth(depth).into_iter();
    let walk = walk.filter_entry(|entry| {
        entry.depth() == 0 || ![".git", "node_modules", "target"].iter().any(|name| entry.file_name() == *name)
    });
    walk.flatten().map(walkdir::DirEntry::into_path).filter(move |path| {
        glob.as_ref().zip(path.strip_prefix(&base).ok()).is_some_and(|(glob, path)| glob.is_match(path))
    })
}

fn matches_any(base: &Path, pattern: &str) -> bool {
    // As in `.gitignore`, a pattern with no folder matches at any depth.
    is_glob(pattern)
        && (matching(base, pattern).next().is_some()
            || (!pattern.contains('/') && matching(base, &format!("**/{pattern}")).next().is_some()))
}
