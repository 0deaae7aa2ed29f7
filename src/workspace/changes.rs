//! Which files a session changed, according to git.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use super::summing_up::summed_up;
use super::{BrainFile, Workspace};
use crate::document::{ListedFile, Session};
use crate::error::Result;
use crate::git::{Commit, Git, ObjectId, worktrees};
use crate::text::time::Time;

/// No session has more commits of its own.
const MOST_COMMITS: usize = 500;
/// About 20,000 files.
const LARGE_INDEX: u64 = 2 << 20;
/// About 700 files, whose status takes 3 ms.
const SMALL_INDEX: u64 = 64 << 10;
const MOST_ASKED_IN_HASTE: usize = 8;
/// A change in another worktree that is older than this is no longer being worked on.
const RECENT: Duration = Duration::from_secs(24 * 60 * 60);

/// Staged, unstaged and untracked files, from `root`. None outside git.
pub fn uncommitted(root: &Path) -> Result<BTreeSet<String>> {
    Git::open(root).map_or_else(|| Ok(BTreeSet::new()), |git| git.uncommitted())
}

/// Files Changed for a session that follows `earlier`, which are newest first. `paths` are the [`uncommitted`] ones.
/// A partial clone fetches the folders of the session's commits if it lacks them.
pub fn since_last_save(
    workspace: &Workspace,
    brain: &BrainFile,
    mut paths: BTreeSet<String>,
    earlier: &[&Session],
    started: Option<Time>,
) -> Result<Vec<ListedFile>> {
    let is_own = |path: &str| brain.owns(&workspace.root.join(path)) || path.contains(super::find::FOLDER);
    if let Some(git) = workspace.git() {
        git.allow_fetching();
        paths.extend(committed_since(git, earlier, started, is_own)?);
    }
    paths.retain(|path| !is_own(path) && !is_jj_bookkeeping(path));
    Ok(summed_up(paths))
}

/// Jujutsu keeps the sides of a conflict at these paths of the commit.
fn is_jj_bookkeeping(path: &str) -> bool {
    path.starts_with(".jjconflict-") || path == "JJ-CONFLICT-README"
}

/// The files that this branch is known to change, committed or not. They only order a briefing, which is worth
/// no error, no fetch and, in a large repository, no wait for the uncommitted ones.
pub fn on_branch(workspace: &Workspace) -> BTreeSet<String> {
    let Some(git) = workspace.git() else { return BTreeSet::new() };
    let mut paths = committed_on_branch(git);
    if git.index_size() <= LARGE_INDEX {
        paths.extend(git.uncommitted().unwrap_or_default());
    }
    paths
}

/// The same for a hook. Unless the repository is small, git is asked only about those of the `likely` files that were
/// written last, and since the last commit.
pub fn on_branch_in_haste(workspace: &Workspace, likely: impl FnOnce() -> BTreeSet<String>) -> BTreeSet<String> {
    let Some(git) = workspace.git().filter(|git| (SMALL_INDEX..=LARGE_INDEX).contains(&git.index_size())) else {
        return on_branch(workspace);
    };
    let committed_at = git.head_commit().ok().flatten().map_or(0, |head| head.time);
    let boundary = workspace.boundary();
    let mut written = Vec::new();
    for path in likely() {
        let file = boundary.metadata(&workspace.root.join(&path)).filter(|file| file.is_file());
        let age = file.and_then(|file| file.modified().ok()?.duration_since(UNIX_EPOCH).ok());
        written.extend(age.filter(|age| age.as_secs().cast_signed() >= committed_at).map(|age| (age, path)));
    }
    written.sort();
    let latest = written.into_iter().rev().take(MOST_ASKED_IN_HASTE).map(|(_, path)| path);
    let mut paths = committed_on_branch(git);
    paths.extend(latest.filter(|path| git.is_uncommitted(path).unwrap_or(false)));
    paths
}

fn committed_on_branch(git: &Git) -> BTreeSet<String> {
    let committed = || {
        let head = git.head()?;
        let fork = *git.fork_points(head).ok()?.first()?;
        git.changed_files(&[(Some(fork), head)]).ok()
    };
    BTreeSet::from_iter(git.without_fetching(committed).unwrap_or_default())
}

/// The repository's other worktrees in which `path` is known to have a recent change that is not committed.
pub fn in_other_worktrees(workspace: &Workspace, path: &str) -> Vec<PathBuf> {
    let is_changing = |tree: &Git| {
        let file = tree.root().join(path).symlink_metadata().ok().filter(|file| !file.is_dir());
        let age = file.and_then(|file| file.modified().ok()?.elapsed().ok());
        age.is_some_and(|age| age < RECENT) && tree.is_uncommitted(path).unwrap_or(false)
    };
    let others = workspace.git().map(worktrees::others).unwrap_or_default();
    others.into_iter().filter(is_changing).map(|tree| tree.root().to_owned()).collect()
}

/// Commits that were made on this branch, newest first.
struct OwnCommits {
    commits: Vec<Commit>,
    /// They go back to the commit at which an earlier session was saved.
    reach_a_save: bool,
}

/// Walks back from HEAD until it meets a commit whose id starts with one of `saved_at`, the default branch, or a
/// commit that is not `in_range`. Merges are left out, and what a pull or clone brought is stepped over.
fn own_commits(git: &Git, saved_at: &[&str], in_range: impl Fn(&Commit) -> bool) -> Result<OwnCommits> {
    let is_saved = |id: ObjectId| {
        let id = id.to_string();
        saved_at.iter().any(|short| id.starts_with(short))
    };
    let mut commits = Vec::new();
    let Some(head) = git.head().filter(|head| !is_saved(*head)) else {
        return Ok(OwnCommits { commits, reach_a_save: true });
    };
    let forks = git.fork_points(head)?;
    let arrivals = git.arrivals(MOST_COMMITS)?;
    let mut next = Some(head);
    let mut passed_a_merge = false;
    for _ in 0..MOST_COMMITS {
        let Some(id) = next else { break };
        if is_saved(id) {
            return Ok(OwnCommits { commits, reach_a_save: true });
        }
        // Once the default branch was merged in, the line may join it below the fork point.
        let mut is_shared = forks.contains(&id);
        for fork in &forks {
            is_shared = is_shared || (passed_a_merge && git.reaches(*fork, id)?);
        }
        let commit = git.commit(id)?;
        // What the last commit of a shallow clone changed cannot be told.
        if is_shared || !in_range(&commit) || git.is_shallow_end(id) {
            break;
        }
        let is_merge = commit.parents.len() > 1;
        passed_a_merge |= is_merge;
        next = arrivals.get(&id).copied().unwrap_or(commit.first_parent());
        if !arrivals.contains_key(&id) && !is_merge {
            commits.push(commit);
        }
    }
    Ok(OwnCommits { commits, reach_a_save: false })
}

/// The files that this branch's own commits changed since the last save, or else since the session `started`.
fn committed_since(
    git: &Git,
    earlier: &[&Session],
    started: Option<Time>,
    is_own: impl Fn(&str) -> bool,
) -> Result<Vec<String>> {
    let saved_at: Vec<&str> = earlier.iter().filter_map(|session| session.stamp.head.as_deref()).collect();
    let since = earlier.first().and_then(|last| last.time()).or(started).map(|time| time.timestamp());
    if since.is_none() && git.on_default_branch() {
        return Ok(Vec::new());
    }
    let is_recent = |commit: &Commit| since.is_none_or(|since| commit.time >= since);
    let own = own_commits(git, &saved_at, |commit| !saved_at.is_empty() || is_recent(commit))?;
    // After a rebase the commit of the last save is gone, and its time stands in for it.
    let commits = own.commits.iter().take_while(|commit| own.reach_a_save || is_recent(commit));
    let steps: Vec<_> = commits.map(|commit| (commit.first_parent(), commit.id)).collect();

    let listed: HashSet<&str> =
        earlier.iter().take(1).flat_map(|last| &last.files).map(|file| file.path.as_str()).collect();
    // By its own name, or by a folder that was summed up.
    let was_listed =
        |path: &str| listed.contains(path) || path.match_indices('/').any(|(at, _)| listed.contains(&path[..=at]));
    let mut paths = Vec::new();
    for step in &steps {
        let changed = git.answer_or_fetch(|| git.changed_files(&[*step]), || git.changed_files(&steps).map(drop))?;
        // The commit that carried the last save also carried the work which that save listed.
        let carried_save = !earlier.is_empty() && changed.iter().any(|path| is_own(path) && path.ends_with(".md"));
        paths.extend(changed.into_iter().filter(|path| !(carried_save && was_listed(path))));
        if carried_save && !own.reach_a_save {
            break;
        }
    }
    Ok(paths)
}
