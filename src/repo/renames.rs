//! Where git says that a file or folder went.

use std::path::Path;

use git2::{Diff, DiffFindOptions};

use super::{Git, files};

/// How far back a missing file is looked for. Every save checks, so a deletion is seldom old.
const SEARCHED_COMMITS: usize = 1000;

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
    pub(super) fn is_outside_sparse_checkout(&self, path: &str) -> bool {
        self.setting("core.sparsecheckout").is_some_and(|value| value != "false")
            && self.head_commit().is_some_and(|head| super::history::entry_id(&head, path).is_some())
    }

    /// The path that `path` has now, through staged and committed renames.
    pub(super) fn follow(&self, path: &str, root: &Path) -> Option<String> {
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
