//! The repository, of whatever kind: the few things that can be asked of git, each answered by libgit2 where it
//! can answer, since that starts no process, and else by the `git` program. Nothing outside this folder uses libgit2.
//!
//! A question that neither can answer is an error, never "no" or "nothing". The exceptions return no `Result`, say so,
//! and fall on the side that changes least. Nothing is fetched before [`Git::allow_fetching`].

mod config;
mod fetch;
mod index;
mod objects;
mod program;
mod refs;
mod renames;
mod trees;
pub mod uncommitted;
pub mod worktrees;

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashSet;
use std::path::{Path, PathBuf};

pub use fetch::Depth;
use git2::Repository;
pub use index::{Staged, is_in_commit_hook};
pub use objects::{Commit, ObjectId};
pub use program::run;
pub use renames::Rename;
pub use trees::{Entry, EntryKind};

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

/// The root of the repository around `dir` and the folder that its worktrees share, found without opening it.
pub fn discover(dir: &Path) -> Option<(PathBuf, PathBuf)> {
    RepositoryFolders::around(dir).map(|found| (found.root, found.common_dir))
}

/// The branch that is checked out at `root`. `None` on a detached HEAD.
pub fn current_branch(root: &Path) -> Option<String> {
    Git::open(root)?.branch()
}

/// A remote's address as `host/path`, without scheme, credentials, port or `.git`. `None` for a local path.
pub fn plain_address(url: &str) -> Option<String> {
    let (authority, path) = match url.split_once("://") {
        Some(("file", _)) => return None,
        Some((_, rest)) => rest.rsplit('@').next()?.split_once('/')?,
        None => url.split_once(':').filter(|(host, _)| host.len() > 1 && !host.contains('/'))?,
    };
    let host = authority.rsplit('@').next()?.split(':').next()?.to_lowercase();
    let path = path.split(['?', '#']).next()?.trim_matches('/');
    Some(format!("{host}/{}", path.strip_suffix(".git").unwrap_or(path)))
}

/// The task that a branch is named after: `feature/task-123-login` gives `task-123`, `fix/42-crash` gives `42`.
pub fn task_of(branch: &str) -> Option<String> {
    let kinds = ["feature", "feat", "fix", "bugfix", "hotfix", "chore"];
    let versioned = ["release", "releases", "v", "version", "dependabot", "renovate", "worktree", "patch"];
    let parts: Vec<&str> = branch.split('/').collect();
    if parts.iter().any(|part| versioned.contains(&part.split('-').next().unwrap_or(part))) {
        return None;
    }
    parts.iter().rev().find_map(|part| {
        let words: Vec<&str> = part.split(['-', '_']).skip_while(|word| kinds.contains(word)).collect();
        let number = |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_digit());
        match words[..] {
            [first, second, ..] if number(first) && number(second) => None,
            [first, ..] if first.len() == 8 && chrono::NaiveDate::parse_from_str(first, "%Y%m%d").is_ok() => None,
            [first, ..] if number(first) => Some(first.to_owned()),
            [prefix, digits, ..] if number(digits) && prefix.starts_with(char::is_alphabetic) => {
                Some(format!("{prefix}-{digits}"))
            }
            _ => None,
        }
    })
}

/// Hashing each object again as it is read would double the time of a walk through history.
fn configure_library() {
    static CONFIGURED: std::sync::Once = std::sync::Once::new();
    // SAFETY: every use of libgit2 starts with this call, and other threads wait until the option is set.
    CONFIGURED.call_once(|| unsafe { git2::opts::strict_hash_verification(false) });
}

const DRIVER_KEY: &str = "merge.brain.driver";

impl Git {
    /// `None` if `root` is not the top of a worktree.
    pub fn open(root: &Path) -> Option<Self> {
        RepositoryFolders::at(root).map(Self::of)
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

    /// Whether a save has to register the merge driver. One that the user set up by hand is left alone.
    pub fn lacks_driver(&self, program: &Path) -> bool {
        self.setting(DRIVER_KEY).is_none_or(|current| current.starts_with("b='") && current != driver_command(program))
    }

    pub fn register_driver(&self, program: &Path) -> Result<()> {
        self.set(DRIVER_KEY, &driver_command(program))
    }
}

fn lossy(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// When a driver fails, git keeps our side alone and adds no markers. So every outcome but a clean
/// merge or marked conflicts, a missing program included, goes on to git's own merge.
fn driver_command(program: &Path) -> String {
    let program = crate::files::slashed(program).replace('\'', r"'\''").replace('%', "%%");
    format!(
        "b='{program}'; test -x \"$b\" || b=brain; \"$b\" merge-driver %O %A %B %L %P; s=$?; test $s = 0 && exit 0; \
         test $s = 1 && grep -q '^<<<<<<<' %A && exit 1; git merge-file -L ours -L base -L theirs --marker-size=%L %A %O %B || exit 1"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_of_one_repository_agree_and_hold_no_credentials() {
        for url in [
            "https://me:p/w@GitHub.com/acme/shop.git",
            "git@github.com:acme/shop.git",
            "ssh://git@github.com:22/acme/shop/",
        ] {
            assert_eq!(plain_address(url).as_deref(), Some("github.com/acme/shop"), "{url}");
        }
        assert_eq!(plain_address("../shop.git"), None);
    }

    #[test]
    fn tasks_come_from_branch_names() {
        let cases = [
            ("feature/task-123-login", Some("task-123")),
            ("SHOP-7", Some("SHOP-7")),
            ("fix/42-crash", Some("42")),
            ("fix-42", Some("42")),
            ("main", None),
            ("20260209-fish-completions", None),
            ("release/2026-01", None),
        ];
        for (branch, task) in cases {
            assert_eq!(task_of(branch).as_deref(), task, "{branch}");
        }
    }
}
