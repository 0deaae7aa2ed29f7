//! The repository, of whatever kind: the few things that can be asked of git, each answered by libgit2 where it
//! can answer, since that starts no process, and else by the `git` program. Nothing outside this folder uses libgit2.
//!
//! A question that neither can answer is an error, never "no" or "nothing". The exceptions return no `Result`, say so,
//! and fall on the side that changes least. Nothing is fetched before [`Git::allow_fetching`].

mod config;
mod driver;
mod fetch;
mod index;
mod names;
mod objects;
mod program;
mod refs;
mod renames;
mod rule_files;
mod trees;
pub mod uncommitted;
mod versions;
pub mod worktrees;

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashSet;
use std::path::{Path, PathBuf};

pub use driver::merges_by_lines;
pub use fetch::Depth;
use git2::Repository;
pub use index::{Staged, is_in_commit_hook};
pub use names::{plain_address, task_of};
pub use objects::{Commit, ObjectId};
pub use program::run;
pub use renames::Rename;
pub use trees::{Entry, EntryKind};
pub use versions::{FileVersion, WorkingFile, WorkingFiles};

use crate::error::Result;
use crate::files::repository::{RepositoryFolders, read_git_file};

/// One worktree of a repository. Each part is read when it is first needed.
pub struct Git {
    root: PathBuf,
    /// This worktree's own git folder, with its HEAD and index.
    own_dir: PathBuf,
    /// The git folder that all worktrees share.
    common_dir: PathBuf,
    library: OnceCell<Option<Repository>>,
    /// The objects of a repository that libgit2 refuses to open.
    bare_store: OnceCell<Option<git2::Odb<'static>>>,
    /// The commits whose parents a shallow clone lacks.
    shallow_ends: OnceCell<HashSet<ObjectId>>,
    config: RefCell<Option<config::Config>>,
    may_fetch: Cell<bool>,
}

/// The branch that is checked out at `root`. `None` on a detached HEAD.
pub fn current_branch(root: &Path) -> Option<String> {
    Git::open(root)?.branch()
}

/// Hashing each object again as it is read would double the time of a walk through history.
fn configure_library() {
    static CONFIGURED: std::sync::Once = std::sync::Once::new();
    // SAFETY: every use of libgit2 starts with this call, and other threads wait until the option is set.
    CONFIGURED.call_once(|| unsafe { git2::opts::strict_hash_verification(false) });
}

impl Git {
    /// `None` if `root` is not the top of a worktree.
    pub fn open(root: &Path) -> Option<Self> {
        RepositoryFolders::at(root).map(Self::of)
    }

    /// The nearest worktree that `dir` lies in.
    pub fn around(dir: &Path) -> Option<Self> {
        RepositoryFolders::around(dir).map(Self::of)
    }

    fn of(RepositoryFolders { root, own_dir, common_dir }: RepositoryFolders) -> Self {
        Self {
            root,
            own_dir,
            common_dir,
            library: OnceCell::new(),
            bare_store: OnceCell::new(),
            shallow_ends: OnceCell::new(),
            config: RefCell::new(None),
            may_fetch: Cell::new(false),
        }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn common_dir(&self) -> &Path {
        &self.common_dir
    }

    /// `None` if libgit2 refuses the repository, as it does for every extension that it does not know.
    fn library(&self) -> Option<&Repository> {
        let open = || {
            configure_library();
            Repository::open(&self.root).ok()
        };
        self.library.get_or_init(open).as_ref()
    }

    /// Fails, in git's own words, if neither libgit2 nor `git` can read the repository.
    pub fn ensure_readable(&self) -> Result<()> {
        match self.library() {
            Some(_) => Ok(()),
            None => self.ask(&["rev-parse", "--git-dir"]).map(drop),
        }
    }

    pub fn is_rebasing(&self) -> bool {
        ["rebase-merge", "rebase-apply"].iter().any(|name| self.own_dir.join(name).exists())
    }
}

fn lossy(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
