//! The repository: its branches, origin and settings, and the `git` program for what libgit2 cannot do.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use git2::{Commit, Oid, Repository};

use crate::error::{Error, Result};

pub struct Git {
    pub(super) repo: Repository,
}

impl From<git2::Error> for Error {
    fn from(error: git2::Error) -> Self {
        Error::new(format!("git: {}", error.message())).hint("Check that `git status` works here.")
    }
}

/// The root of the repository around `dir` and the folder that its worktrees share, found without opening it.
pub fn discover(dir: &Path) -> Option<(PathBuf, PathBuf)> {
    dir.ancestors().find_map(|root| {
        let entry = root.join(".git");
        if fs::metadata(&entry).ok()?.is_dir() {
            return entry.join("HEAD").exists().then(|| (root.to_owned(), entry));
        }
        let own = linked_dir(root)?;
        let common = own.join(fs::read_to_string(own.join("commondir")).unwrap_or_default().trim());
        Some((root.to_owned(), dunce::canonicalize(common).ok()?))
    })
}

/// The git folder of a worktree or submodule.
fn linked_dir(root: &Path) -> Option<PathBuf> {
    Some(root.join(fs::read_to_string(root.join(".git")).ok()?.strip_prefix("gitdir:")?.trim()))
}

/// The branch that is checked out at `root`, read without opening the repository. `None` on a detached HEAD.
pub fn current_branch(root: &Path) -> Option<String> {
    let head = fs::read_to_string(linked_dir(root).unwrap_or_else(|| root.join(".git")).join("HEAD")).ok()?;
    Some(head.trim().strip_prefix("ref: refs/heads/")?.to_owned()).filter(|branch| branch != ".invalid")
}

/// Runs `git` in `root` and returns what it printed.
pub fn run(root: &Path, args: &[&str]) -> Result<Vec<u8>> {
    let output =
        Command::new("git").arg("--no-optional-locks").args(args).current_dir(root).stdin(Stdio::null()).output();
    let output = output
        .map_err(|cause| Error::new(format!("Cannot run git: {cause}")).hint("Install git and put it on the PATH."))?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(if output.stderr.is_empty() { &output.stdout } else { &output.stderr })
            .trim()
            .to_owned();
        let command = args.iter().find(|arg| !arg.starts_with('-')).unwrap_or(&"");
        return Err(Error::new(format!("`git {command}` failed: {said}")).hint("Mend the cause, then try again."));
    }
    Ok(output.stdout)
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
fn configure() {
    static CONFIGURED: std::sync::Once = std::sync::Once::new();
    // SAFETY: every use of libgit2 starts with this call, and other threads wait until the option is set.
    CONFIGURED.call_once(|| unsafe { git2::opts::strict_hash_verification(false) });
}

const DRIVER_KEY: &str = "merge.brain.driver";

impl Git {
    pub fn open(root: &Path) -> Option<Self> {
        configure();
        Repository::open(root).ok().map(|repo| Self { repo })
    }

    pub fn branch(&self) -> Option<String> {
        current_branch(self.repo.workdir()?)
    }

    pub(super) fn head_commit(&self) -> Option<Commit<'_>> {
        self.repo.head().ok()?.peel_to_commit().ok()
    }

    pub fn head(&self) -> Option<Oid> {
        self.repo.refname_to_id("HEAD").ok()
    }

    /// `origin/HEAD`, else `main`, else `master`, else the only branch.
    pub fn default_branch(&self) -> Option<String> {
        let origin = || {
            Some(
                self.repo
                    .find_reference("refs/remotes/origin/HEAD")
                    .ok()?
                    .symbolic_target()
                    .ok()??
                    .strip_prefix("refs/remotes/origin/")?
                    .to_owned(),
            )
        };
        let usual = || ["main", "master"].into_iter().find(|name| self.tips(name).next().is_some()).map(str::to_owned);
        let only = || {
            self.branch()
                .filter(|_| self.repo.branches(Some(git2::BranchType::Local)).is_ok_and(|all| all.count() <= 1))
        };
        origin().or_else(usual).or_else(only)
    }

    /// The commits that a branch is at, here and at the origin.
    pub(super) fn tips(&self, branch: &str) -> impl Iterator<Item = Oid> {
        ["refs/heads", "refs/remotes/origin"]
            .into_iter()
            .filter_map(move |prefix| self.repo.refname_to_id(&format!("{prefix}/{branch}")).ok())
    }

    pub fn on_default_branch(&self) -> bool {
        self.branch().is_some_and(|branch| Some(branch) == self.default_branch())
    }

    /// Whether the local `branch` has commits that are not checked out.
    pub fn lacks_work_of(&self, branch: &str) -> bool {
        let ends = self.repo.refname_to_id(&format!("refs/heads/{branch}")).ok().zip(self.head());
        ends.is_some_and(|(tip, head)| tip != head && !self.repo.graph_descendant_of(head, tip).unwrap_or(true))
    }

    /// The local and remote-tracking branches, and those that HEAD's reflog names in checkouts and merges.
    pub fn known_branch_names(&self) -> HashSet<String> {
        let mut names = HashSet::new();
        for reference in self.repo.references().into_iter().flatten().flatten() {
            let full = String::from_utf8_lossy(reference.name_bytes());
            let remote = || Some(full.strip_prefix("refs/remotes/")?.split_once('/')?.1);
            names.extend(full.strip_prefix("refs/heads/").or_else(remote).map(str::to_owned));
        }
        for entry in self.repo.reflog("HEAD").iter().flat_map(|log| log.iter()) {
            let message = String::from_utf8_lossy(entry.message_bytes().unwrap_or_default());
            if let Some(moved) = message.strip_prefix("checkout: moving from ") {
                names.extend(moved.split(" to ").map(str::to_owned));
            } else if let Some((merged, _)) = message.strip_prefix("merge ").and_then(|rest| rest.split_once(':')) {
                names.extend(merged.split(' ').map(str::to_owned));
            }
        }
        names.remove("HEAD");
        names
    }

    pub fn is_rebasing(&self) -> bool {
        ["rebase-merge", "rebase-apply"].iter().any(|name| self.repo.path().join(name).exists())
    }

    pub fn setting(&self, key: &str) -> Option<String> {
        self.repo.config().ok()?.get_string(key).ok()
    }

    /// Sets `key` for this clone alone.
    pub fn set(&self, key: &str, value: &str) -> Result<()> {
        Ok(self.repo.config()?.open_level(git2::ConfigLevel::Local)?.set_str(key, value)?)
    }

    pub fn origin_url(&self) -> Option<String> {
        self.setting("remote.origin.url")
    }

    /// The origin's address from the repository's own settings file, without the cost of opening it.
    pub fn origin_url_in(common_dir: &Path) -> Option<String> {
        configure();
        git2::Config::open(&common_dir.join("config")).ok()?.get_string("remote.origin.url").ok()
    }

    pub fn is_ignored(&self, path: &str) -> bool {
        self.repo.is_path_ignored(path).unwrap_or(false)
    }

    /// Whether a save has to register the merge driver. One that the user set up by hand is left alone.
    pub fn lacks_driver(&self, program: &Path) -> bool {
        self.setting(DRIVER_KEY).is_none_or(|current| current.starts_with("b='") && current != driver_command(program))
    }

    pub fn register_driver(&self, program: &Path) -> Result<()> {
        self.set(DRIVER_KEY, &driver_command(program))
    }
}

/// When a driver fails, git keeps our side alone and adds no markers. So every outcome but a clean
/// merge or marked conflicts, a missing program included, goes on to git's own merge.
fn driver_command(program: &Path) -> String {
    let program = super::files::slashed(program).replace('\'', r"'\''").replace('%', "%%");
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
