//! Whether the files, folders and globs that a brain names still exist, and where they went.

use std::collections::HashMap;
use std::path::Path;

use git2::{Diff, DiffFindOptions};
use globset::GlobBuilder;
use walkdir::WalkDir;

use super::{Git, Workspace, files};
use crate::document::Fact;
use crate::plan::PathState;

/// How far back a missing file is looked for. Every save checks, so a deletion is seldom old.
const SEARCHED_COMMITS: usize = 1000;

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

/// The renames in `diff`, as old and new paths.
pub(super) fn renames(mut diff: Diff) -> Vec<(String, String)> {
    let _ = diff.find_similar(Some(DiffFindOptions::new().renames(true)));
    let renamed = diff.deltas().filter(|delta| delta.status() == git2::Delta::Renamed);
    renamed
        .filter_map(|delta| Some((files::slashed(delta.old_file().path()?), files::slashed(delta.new_file().path()?))))
        .collect()
}

/// Where `renames` take the file or folder `path`.
pub(super) fn destination<'a>(
    path: &str,
    renames: impl IntoIterator<Item = (&'a String, &'a String)>,
) -> Option<String> {
    renames.into_iter().find_map(|(old, new)| {
        let inside = old.strip_prefix(path).filter(|inside| inside.is_empty() || inside.starts_with('/'))?;
        new.strip_suffix(inside).map(str::to_owned)
    })
}

impl Git {
    fn is_outside_sparse_checkout(&self, path: &str) -> bool {
        self.setting("core.sparsecheckout").is_some_and(|value| value != "false")
            && self.head_commit().is_some_and(|head| super::history::entry_id(&head, path).is_some())
    }

    /// The path that `path` has now, through staged and committed renames.
    fn follow(&self, path: &str, root: &Path) -> Option<String> {
        let head = self.head_commit()?;
        let holds = |commit: &git2::Commit, path: &str| super::history::entry_id(commit, path).is_some();
        let mut line = vec![head.clone()];
        while !holds(line.last()?, path) {
            line.push(line.last()?.parent(0).ok().filter(|_| line.len() < SEARCHED_COMMITS)?);
        }
        let step = |path: &str, diff| destination(path, renames(diff).iter().map(|(old, new)| (old, new)));
        let mut path = path.to_owned();
        for pair in line.windows(2).rev() {
            if !holds(&pair[0], &path) {
                path = step(
                    &path,
                    self.repo
                        .diff_tree_to_tree(pair[1].tree().ok().as_ref(), pair[0].tree().ok().as_ref(), None)
                        .ok()?,
                )?;
            }
        }
        if !root.join(&path).exists() {
            path = step(&path, self.repo.diff_tree_to_index(head.tree().ok().as_ref(), None, None).ok()?)?;
        }
        root.join(&path).exists().then_some(path)
    }
}
