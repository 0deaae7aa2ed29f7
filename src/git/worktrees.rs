//! The worktrees of a repository.

use std::fs;
use std::path::{Path, PathBuf};

use super::Git;

/// The roots of the worktrees that share `common_dir` and still exist, the main one first.
pub fn roots(common_dir: &Path) -> Vec<PathBuf> {
    // Each path here is that of a worktree's `.git`.
    let mut entries = vec![common_dir.to_owned()];
    for record in fs::read_dir(common_dir.join("worktrees")).into_iter().flatten().flatten() {
        if let Ok(entry) = fs::read_to_string(record.path().join("gitdir")) {
            entries.push(record.path().join(entry.trim_end()));
        }
    }
    let roots = entries.iter().filter_map(|entry| dunce::canonicalize(entry.parent()?).ok());
    roots.filter(|root| is_root_of(common_dir, root)).collect()
}

/// The repository's worktrees other than that of `git`.
pub fn others(git: &Git) -> Vec<Git> {
    let mut roots = roots(git.common_dir());
    // A submodule's git folder lies outside its main worktree, which its settings name.
    if !git.common_dir().ends_with(".git")
        && let Some(main) = git.setting("core.worktree")
    {
        roots.extend(dunce::canonicalize(git.common_dir().join(main)));
    }
    roots.iter().filter(|root| *root != git.root()).filter_map(|root| Git::open(root)).collect()
}

/// Git keeps its record of a worktree that was deleted by hand, and another repository may have taken the folder.
pub fn is_root_of(common_dir: &Path, root: &Path) -> bool {
    Git::open(root).is_some_and(|found| found.common_dir() == common_dir)
}
