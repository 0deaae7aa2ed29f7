//! Which files a session changed, according to git.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use git2::{Commit, Oid, StatusOptions};

use super::git::{self, Git};
use super::{BrainFile, Workspace};
use crate::document::{Fact, Session};
use crate::error::Result;
use crate::text::count;
use crate::text::time::Time;

/// Longer lists are summed up by folder.
const MOST_LISTED: usize = 30;
/// No session has more commits of its own.
const MOST_COMMITS: usize = 500;
/// Past this size of index, `git status` is faster than libgit2.
const SMALL_INDEX: u64 = 128 << 10;
/// About 20,000 files.
const LARGE_INDEX: u64 = 2 << 20;

/// Staged, unstaged and untracked files, from the root.
pub fn uncommitted(root: &Path, git: Option<&Git>) -> Result<BTreeSet<String>> {
    let small = |git: &&Git| git.index_size() < SMALL_INDEX;
    // libgit2 cannot read split and sparse indexes.
    if let Some(paths) = git.filter(small).and_then(|git| git.status().ok()) {
        return Ok(paths);
    }
    let output = git::run(
        root,
        &["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=dirty"],
    )?;
    Ok(output
        .split(|byte| *byte == 0)
        .filter_map(|entry| entry.get(3..))
        .map(|path| String::from_utf8_lossy(path).into_owned())
        .collect())
}

/// Files Changed for a session that follows `earlier`, which are newest first. `paths` are the [`uncommitted`] ones.
pub fn since_last_save(
    workspace: &Workspace,
    brain: &BrainFile,
    mut paths: BTreeSet<String>,
    earlier: &[&Session],
    started: Option<Time>,
) -> Vec<Fact> {
    let is_own = |path: &str| brain.owns(&workspace.root.join(path)) || path.contains(super::find::FOLDER);
    if let Some(git) = workspace.git() {
        paths.extend(git.committed_since(earlier, started, is_own));
    }
    paths.retain(|path| !is_own(path));
    summed_up(paths)
}

/// The files that this branch changes, committed or not. In a large repository only the committed ones, as
/// no briefing's order is worth the wait for the others.
pub fn on_branch(workspace: &Workspace) -> BTreeSet<String> {
    let is_large = workspace.git().is_some_and(|git| git.index_size() > LARGE_INDEX);
    let mut paths =
        if is_large { BTreeSet::new() } else { uncommitted(&workspace.root, workspace.git()).unwrap_or_default() };
    let committed = workspace.git().and_then(|git| {
        let fork = git.repo.find_commit(*git.fork_points().first()?).ok()?;
        Some(git.differences(Some(&fork), &git.head_commit()?))
    });
    paths.extend(committed.into_iter().flatten());
    paths
}

/// The repository's other worktrees in which `path` was changed within a day and is not committed.
pub fn in_other_worktrees(workspace: &Workspace, path: &str) -> Vec<PathBuf> {
    let Some(common) = &workspace.common_dir else { return Vec::new() };
    let folders = std::fs::read_dir(common.join("worktrees")).into_iter().flatten().flatten().map(|entry| entry.path());
    let linked =
        folders.filter_map(|folder| Some(folder.join(std::fs::read_to_string(folder.join("gitdir")).ok()?.trim_end())));
    let is_changing = |tree: &PathBuf| {
        let age = tree.join(path).metadata().ok().and_then(|file| file.modified().ok()?.elapsed().ok());
        let status = || git2::Repository::open(tree).and_then(|repo| repo.status_file(Path::new(path)));
        age.is_some_and(|age| age.as_secs() < 86_400)
            && status().is_ok_and(|status| !status.is_empty() && !status.is_ignored())
    };
    let trees = linked
        .chain(common.ends_with(".git").then(|| common.clone()))
        .filter_map(|dot_git| dunce::canonicalize(dot_git.parent()?).ok());
    trees.filter(|tree| *tree != workspace.root).filter(is_changing).collect()
}

impl Git {
    fn index_size(&self) -> u64 {
        self.repo.path().join("index").metadata().map_or(0, |index| index.len())
    }

    fn status(&self) -> Result<BTreeSet<String>, git2::Error> {
        let mut options = StatusOptions::new();
        options.include_untracked(true).recurse_untracked_dirs(true).update_index(false);
        if self.setting("core.sparsecheckout").is_some_and(|value| value != "false") {
            return Err(git2::Error::from_str("libgit2 reports files outside a sparse checkout as deleted"));
        }
        Ok(self
            .repo
            .statuses(Some(&mut options))?
            .iter()
            .map(|entry| String::from_utf8_lossy(entry.path_bytes()).into_owned())
            .collect())
    }

    fn differences(&self, old: Option<&Commit>, new: &Commit) -> Vec<String> {
        let mut paths = Vec::new();
        self.compare([old.map(Commit::tree_id), Some(new.tree_id())], "", &mut paths);
        paths
    }

    /// Adds the files in which two trees differ. libgit2's own diff would also read each folder that is the same.
    fn compare(&self, trees: [Option<Oid>; 2], folder: &str, paths: &mut Vec<String>) {
        let mut entries: BTreeMap<(String, bool), [Option<_>; 2]> = BTreeMap::new();
        for (side, tree) in
            trees.iter().enumerate().filter_map(|(side, id)| Some((side, self.repo.find_tree((*id)?).ok()?)))
        {
            for entry in &tree {
                let name = String::from_utf8_lossy(entry.name_bytes()).into_owned();
                let is_folder = entry.kind() == Some(git2::ObjectType::Tree);
                entries.entry((name, is_folder)).or_default()[side] = Some((entry.id(), entry.filemode()));
            }
        }
        for ((name, is_folder), sides) in entries.into_iter().filter(|(_, [old, new])| old != new) {
            match is_folder {
                true => self.compare(sides.map(|side| Some(side?.0)), &format!("{folder}{name}/"), paths),
                false => paths.push(format!("{folder}{name}")),
            }
        }
    }

    /// Where this branch last met the default one; none when it is the default.
    fn fork_points(&self) -> Vec<Oid> {
        let (Some(default), Some(head)) = (self.default_branch().filter(|_| !self.on_default_branch()), self.head())
        else {
            return Vec::new();
        };
        self.tips(&default).filter_map(|tip| self.repo.merge_base(head, tip).ok()).collect()
    }

    /// For each commit that a fast-forward or clone brought, the commit that was there before.
    fn arrivals(&self) -> HashMap<Oid, Oid> {
        let Ok(log) = self.repo.reflog("HEAD") else { return HashMap::new() };
        let arrived = |message: &str| {
            message.starts_with("clone:") || (message.contains(": Fast-forward") && !message.starts_with("cherry-pick"))
        };
        let entries = log.iter().take(MOST_COMMITS).filter(|entry| entry.message().ok().flatten().is_some_and(arrived));
        entries.map(|entry| (entry.id_new(), entry.id_old())).collect()
    }

    /// This branch's own commits, newest first, back to one whose id starts with one of `saved_at`.
    /// The flag says whether that one was reached.
    fn own_commits(&self, saved_at: &[&str], mut reaches: impl FnMut(&Commit) -> bool) -> (Vec<Commit<'_>>, bool) {
        let is_saved = |id: Oid| saved_at.iter().any(|short| id.to_string().starts_with(short));
        if self.head().is_none_or(is_saved) {
            return (Vec::new(), true);
        }
        let (forks, arrivals) = (self.fork_points(), self.arrivals());
        let (mut commits, mut next, mut merged) = (Vec::new(), self.head(), false);
        for _ in 0..MOST_COMMITS {
            let Some(commit) = next.and_then(|id| self.repo.find_commit(id).ok()) else { break };
            let id = commit.id();
            let shared = forks
                .iter()
                .any(|fork| *fork == id || (merged && self.repo.graph_descendant_of(*fork, id).unwrap_or(false)));
            if is_saved(id) || shared || !reaches(&commit) {
                return (commits, is_saved(id));
            }
            merged |= commit.parent_count() > 1;
            next = arrivals.get(&id).copied().or(commit.parent_id(0).ok());
            if !arrivals.contains_key(&id) && commit.parent_count() < 2 {
                commits.push(commit);
            }
        }
        (commits, false)
    }

    fn committed_since(
        &self,
        earlier: &[&Session],
        started: Option<Time>,
        is_own: impl Fn(&str) -> bool,
    ) -> Vec<String> {
        let saved_at: Vec<&str> = earlier.iter().filter_map(|session| session.stamp.head.as_deref()).collect();
        let since = earlier.first().and_then(|last| last.time()).or(started).map(|time| time.timestamp());
        if since.is_none() && self.on_default_branch() {
            return Vec::new();
        }
        let is_recent = |commit: &Commit| since.is_none_or(|since| commit.author().when().seconds() >= since);
        let (commits, reached_save) = self.own_commits(&saved_at, |commit| !saved_at.is_empty() || is_recent(commit));
        let listed: HashSet<&str> =
            earlier.iter().take(1).flat_map(|last| &last.files).map(|file| file.text.as_str()).collect();
        let was_listed =
            |path: &str| listed.contains(path) || path.match_indices('/').any(|(at, _)| listed.contains(&path[..=at]));
        let mut paths = Vec::new();
        // After a rebase the commit of the last save is gone, and its time stands in for it.
        for commit in commits.iter().take_while(|commit| reached_save || is_recent(commit)) {
            let changed = self.differences(commit.parent(0).ok().as_ref(), commit);
            // The commit that carried the last save also carried the work which that save listed.
            let carried_save = !earlier.is_empty() && changed.iter().any(|path| is_own(path) && path.ends_with(".md"));
            paths.extend(changed.into_iter().filter(|path| !(carried_save && was_listed(path))));
            if carried_save && !reached_save {
                break;
            }
        }
        paths
    }
}

/// The paths, with the most crowded folders replaced by a count until the list is short.
pub fn summed_up(paths: BTreeSet<String>) -> Vec<Fact> {
    let mut rows: BTreeMap<String, usize> = paths.into_iter().map(|path| (path, 1)).collect();
    let folder_at = |path: &str, depth: usize| match depth {
        0 => Some("./".to_owned()).filter(|_| Path::new(path).components().count() == 1 && !path.ends_with('/')),
        _ => path.match_indices('/').nth(depth - 1).map(|(at, _)| path[..=at].to_owned()),
    };
    for depth in (0..=4).rev() {
        let mut folders: BTreeMap<String, Vec<String>> = BTreeMap::new();
        for path in rows.keys() {
            if let Some(folder) = folder_at(path, depth) {
                folders.entry(folder).or_default().push(path.clone());
            }
        }
        let mut folders: Vec<_> =
            folders.into_iter().filter(|(_, inside)| inside.len() > 1 + usize::from(depth > 1) * 4).collect();
        folders.sort_by_key(|(_, inside)| std::cmp::Reverse(inside.len()));
        for (folder, inside) in folders {
            if rows.len() <= MOST_LISTED {
                break;
            }
            let files = inside.iter().filter_map(|path| rows.remove(path)).sum();
            rows.insert(folder, files);
        }
    }
    let rest: usize = rows.values().skip(2 * MOST_LISTED).sum();
    let rows = rows
        .into_iter()
        .take(2 * MOST_LISTED)
        .map(|(path, files)| Fact::new(path, if files > 1 { count(files, "file") } else { String::new() }));
    rows.chain((rest > 0).then(|| Fact::new("…", format!("{} in other folders", count(rest, "file"))))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_crowded_folder_is_summed_up() {
        let paths = (0..200).map(|n| format!("src/gen/{n}.rs")).chain(["src/main.rs".into(), "Cargo.toml".into()]);
        let rows: Vec<String> = summed_up(paths.collect()).iter().map(Fact::sentence).collect();
        assert_eq!(rows, ["Cargo.toml", "src/gen/ — 200 files", "src/main.rs"]);
    }
}
