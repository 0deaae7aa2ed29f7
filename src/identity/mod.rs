//! Which project a session, a note or a folder belongs to.
//!
//! A project is a clone with its worktrees, and the other clones of its origin. A folder's path alone proves
//! little, as folders are renamed, removed and used again. So a [`Place`] is tied to the clone that stood there.

mod checkout;
mod folder;
mod membership;
pub mod origin;
mod place;
mod strays;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

pub use checkout::CheckoutId;
use checkout::Memo;
pub use folder::{Folder, usual_spelling};
use membership::Signs;
pub use place::{Place, Tie};

use crate::files::repository::RepositoryFolders;
use crate::files::slashed;
use crate::git::Git;
use crate::text::hash;
use crate::workspace::Workspace;

/// The project around a folder, with what it was before.
#[derive(Debug, Clone)]
pub struct Identity {
    pub here: Place,
    former_origins: Vec<String>,
    /// Its other working trees and earlier locations.
    former_folders: Vec<String>,
    /// The id of its folder, which sessions from before `git init` have.
    folder_id: Option<CheckoutId>,
    common_dir: Option<PathBuf>,
}

/// A place with what its sessions say of it.
#[derive(Debug, Clone, Default)]
pub struct Visited {
    pub place: Place,
    /// When its latest session started, in milliseconds since the epoch.
    pub recency: i64,
    /// Of a stray place only: the branches of its sessions, and some files of the latest.
    pub branches: Vec<String>,
    pub files: Vec<String>,
}

impl Identity {
    /// Of the project around `folder`. Its clone is made to remember the folder and the origin.
    pub fn of(folder: &Path) -> Self {
        let here = Place::of(&slashed(folder), None);
        match RepositoryFolders::around(folder) {
            Some(RepositoryFolders { common_dir, .. }) => Self::in_clone(here, &common_dir, Memo::read(&common_dir)),
            None => Self::outside_git(here),
        }
    }

    /// As [`Self::of`] the workspace's base, without finding the repository or reading its settings again.
    pub fn of_workspace(workspace: &Workspace) -> Self {
        let Some(git) = workspace.git() else { return Self::of(workspace.base()) };
        let memo = Memo::read(git.common_dir());
        let here = Place::in_worktree(&slashed(workspace.base()), workspace.base(), git, memo.as_ref());
        Self::in_clone(here, git.common_dir(), memo)
    }

    /// As [`Self::of_workspace`], without writing to the clone, which a preview must not.
    pub fn as_remembered(workspace: &Workspace) -> Self {
        let here = Place::of_workspace(workspace);
        let Some(common_dir) = workspace.git().map(Git::common_dir) else { return Self::outside_git(here) };
        Self::with_memo(here, common_dir, Memo::read(common_dir).unwrap_or_else(|| Memo::new(common_dir)))
    }

    fn outside_git(here: Place) -> Self {
        let folder_id = CheckoutId::inborn(Path::new(here.root()));
        Self { here, former_origins: Vec::new(), former_folders: Vec::new(), folder_id, common_dir: None }
    }

    /// `stored` is the memo that the clone has now, which is brought up to date.
    fn in_clone(mut here: Place, common_dir: &Path, stored: Option<Memo>) -> Self {
        let mut memo = stored.clone().unwrap_or_else(|| Memo::new(common_dir));
        memo.add_origin(&here.origin);
        memo.add_folder(&here.repository);
        memo.add_folder(&here.worktree);
        if memo.store(common_dir, stored.as_ref()) {
            here.tie = Tie::Clone(memo.id);
        }
        Self::with_memo(here, common_dir, memo)
    }

    fn with_memo(here: Place, common_dir: &Path, memo: Memo) -> Self {
        Self {
            former_origins: memo.origins.into_iter().filter(|origin| *origin != here.origin).collect(),
            former_folders: memo.folders.into_iter().filter(|folder| *folder != here.repository).collect(),
            folder_id: CheckoutId::inborn(Path::new(here.root())),
            common_dir: Some(common_dir.to_owned()),
            here,
        }
    }

    /// As `host/path`, or the folder of an origin on this machine.
    pub fn origin(&self) -> Option<&str> {
        Some(self.here.origin.as_str()).filter(|origin| !origin.is_empty())
    }

    /// The origins that this clone had before, oldest first.
    pub fn former_origins(&self) -> &[String] {
        &self.former_origins
    }

    /// Whether a place belongs to this project, judged by itself. [`Self::select`] knows more.
    pub fn covers(&self, place: &Place) -> bool {
        Signs::of(self).cover(place)
    }

    /// The keys of those of `visited` that belong to this project. [`membership`] has the table of cases.
    ///
    /// Two things are known here that [`Self::covers`] cannot know from one place. All places of a clone or folder
    /// go together, and the latest decides. And a stray place may prove to be a removed worktree of ours, or to be
    /// an earlier project that had our folder.
    pub fn select(&self, visited: &HashMap<u64, Visited>) -> HashSet<u64> {
        let mut signs = Signs::of(self);
        for visit in visited.values() {
            signs.learn_from(&visit.place);
        }
        for folder in self.adopt_strays(visited) {
            signs.add_former_folder(&folder);
        }
        let is_ours_by_tie: HashMap<Tie, bool> =
            latest_places(visited).into_iter().map(|(tie, latest)| (tie, signs.cover(latest))).collect();

        let mut selected = HashSet::new();
        for (key, visit) in visited {
            let belongs = match is_ours_by_tie.get(&visit.place.tie) {
                Some(is_ours) => *is_ours,
                None => signs.cover(&visit.place) && !self.took_folder_from(visit),
            };
            if belongs {
                selected.insert(*key);
            }
        }
        selected
    }

    /// Whether `visit` was to another project, which had this one's folder before it.
    fn took_folder_from(&self, visit: &Visited) -> bool {
        let place = &visit.place;
        let last_started = UNIX_EPOCH + Duration::from_millis(visit.recency.max(0).unsigned_abs());
        place.is_stray()
            && Folder::of(place.root()) == Folder::of(self.here.root())
            && place.was_before(&self.here, last_started, &visit.files)
    }

    /// Returns the vanished folders that are newly found to have been this clone's worktrees, and remembers
    /// them, as their branches will be deleted one day. Git is asked only when there are new ones to examine.
    fn adopt_strays(&self, visited: &HashMap<u64, Visited>) -> Vec<String> {
        let Some(common_dir) = &self.common_dir else { return Vec::new() };
        let strays: Vec<&Visited> = visited.values().filter(|visit| visit.place.is_stray()).collect();
        if strays.is_empty() {
            return Vec::new();
        }
        let mut digest: u64 = 0;
        for stray in &strays {
            digest = digest.wrapping_add(stray.place.key() ^ hash(stray.branches.concat()));
        }
        let mut memo = Memo::read(common_dir).unwrap_or_else(|| Memo::new(common_dir));
        if memo.examined == digest {
            return Vec::new();
        }

        let repository = &self.here.repository;
        let known_branches = Git::open(Path::new(repository)).map(|git| git.known_branch_names()).unwrap_or_default();
        // Git goes on listing a worktree whose folder was simply deleted.
        let mut adopted: Vec<String> = listed_worktrees(common_dir).iter().map(|folder| slashed(folder)).collect();
        for stray in strays {
            if strays::was_worktree_of(repository, &known_branches, stray.place.root(), &stray.branches) {
                adopted.push(stray.place.root().to_owned());
            }
        }
        for folder in &adopted {
            memo.add_folder(folder);
        }
        memo.examined = digest;
        memo.store(common_dir, None);
        adopted
    }

    /// The folders of its working trees, past and present.
    pub fn folders(&self) -> impl Iterator<Item = &str> {
        let current = [self.here.worktree.as_str(), self.here.root()].into_iter().filter(|folder| !folder.is_empty());
        current.chain(self.former_folders.iter().map(String::as_str))
    }
}

/// The place at which each clone or folder was last seen.
pub fn latest_places(visited: &HashMap<u64, Visited>) -> HashMap<Tie, &Place> {
    let mut tied: Vec<&Visited> =
        visited.values().filter(|visit| matches!(visit.place.tie, Tie::Clone(_) | Tie::Folder(_))).collect();
    tied.sort_by_key(|visit| (visit.recency, visit.place.key()));
    tied.into_iter().map(|visit| (visit.place.tie, &visit.place)).collect()
}

/// The linked worktrees that git has on record, whether or not their folders are still there.
fn listed_worktrees(common_dir: &Path) -> Vec<PathBuf> {
    let records = std::fs::read_dir(common_dir.join("worktrees")).into_iter().flatten().flatten();
    let folder_of = |record: std::fs::DirEntry| {
        let dot_git = std::fs::read_to_string(record.path().join("gitdir")).ok()?;
        Some(record.path().join(dot_git.trim_end()).parent()?.to_owned())
    };
    records.filter_map(folder_of).collect()
}
