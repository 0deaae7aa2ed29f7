//! Keeps a look at the whole working tree from waiting for ever on a pipe in place of a file such as `.gitignore`.
//!
//! The index does not list an untracked one, and a search for it before each look would double the time of every
//! look. So the look runs on a thread of its own, and the search starts only when the answer is late.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use walkdir::WalkDir;

use super::Git;
use crate::error::{Error, Result};
use crate::files::repository::RepositoryFolders;
use crate::{files, parallel};

/// Files that libgit2 reads from the working tree even through a link, which git itself never follows.
pub(super) const RULE_FILES: [&str; 3] = [".gitignore", ".gitattributes", ".gitmodules"];
/// Longer than a look takes in all but the largest repositories.
const PATIENCE: Duration = Duration::from_secs(2);

/// What stands in place of a rule file, and may never answer a read.
enum Obstacle {
    /// A link to a pipe or device. It holds up libgit2, but not git.
    Link,
    /// The pipe or device itself, which holds up both.
    Special(PathBuf),
}

impl Git {
    /// Staged, unstaged and untracked files, from the root.
    pub fn uncommitted(&self) -> Result<BTreeSet<String>> {
        let for_thread = Git::of(RepositoryFolders {
            root: self.root.clone(),
            own_dir: self.own_dir.clone(),
            common_dir: self.common_dir.clone(),
        });
        for_thread.may_fetch.set(self.may_fetch.get());
        let (sender, answer) = mpsc::channel();
        let look = parallel::beside(move || _ = sender.send(for_thread.look_for_uncommitted()));
        match answer.recv_timeout(PATIENCE) {
            Ok(paths) => return paths,
            Err(RecvTimeoutError::Disconnected) => return self.look_for_uncommitted(),
            Err(RecvTimeoutError::Timeout) => {}
        }
        match find_obstacle(&self.root, || look.is_finished()) {
            Some(Obstacle::Link) => self.status(&[]),
            Some(Obstacle::Special(path)) => Err(Error::new(format!("{} is not an ordinary file", path.display()))
                .hint("Git would wait on it for ever. Delete it, or put a file in its place.")),
            None => answer.recv().unwrap_or_else(|_| self.look_for_uncommitted()),
        }
    }
}

/// The worst obstacle below `root`. The search ends with `None` as soon as the look `has_ended` by itself.
fn find_obstacle(root: &Path, has_ended: impl Fn() -> bool) -> Option<Obstacle> {
    let mut found = None;
    for entry in WalkDir::new(root).into_iter().filter_entry(|entry| entry.file_name() != ".git").flatten() {
        if has_ended() {
            return None;
        }
        let path = entry.path();
        let is_special = || path.metadata().is_ok_and(|target| !target.is_file() && !target.is_dir());
        if RULE_FILES.contains(&files::file_name(path)) && is_special() {
            if !entry.file_type().is_symlink() {
                return Some(Obstacle::Special(path.to_owned()));
            }
            found = Some(Obstacle::Link);
        }
    }
    found
}
