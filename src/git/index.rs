//! The index and the working tree: what is staged, changed, ignored or left out by a sparse checkout.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use git2::{IndexEntryExtendedFlag, Repository, StatusOptions};

use super::program::malformed;
use super::rule_files::RULE_FILES;
use super::{Entry, EntryKind, Git, ObjectId, lossy};
use crate::error::Result;

/// Past this size of index, `git status` is faster than libgit2.
const SMALL_INDEX: u64 = 128 << 10;

/// One version of a file in the index.
#[derive(Debug, Clone)]
pub struct Staged {
    /// From the root.
    pub path: String,
    pub entry: Entry,
    /// 0, or in a conflict 1 for the base, 2 for ours and 3 for theirs.
    pub stage: u8,
    /// Git does not expect it in the working tree, as outside a sparse checkout.
    pub is_skipped: bool,
}

/// Whether `git commit` started this process. It tells its hooks which index it is about to commit.
pub fn is_in_commit_hook() -> bool {
    std::env::var_os("GIT_INDEX_FILE").is_some()
}

impl Git {
    /// The index that `git commit -a` or `git commit PATH` made for this commit. It is that of the worktree in which
    /// the process was started, and of no other.
    pub(super) fn index_given_by_git(&self) -> Option<PathBuf> {
        let given = std::env::var_os("GIT_INDEX_FILE")?;
        let root = Git::around(&dunce::canonicalize(".").ok()?)?.root;
        (root == self.root).then(|| root.join(given))
    }

    /// libgit2, if the index that it would read is the right one. On a split or sparse index it then fails.
    pub(super) fn library_for_index(&self) -> Option<&Repository> {
        self.library().filter(|_| self.index_given_by_git().is_none())
    }

    /// libgit2, if it sees the working tree as git does. It reports files outside a sparse checkout as deleted, and
    /// may have overlooked the setting that names the user's list of ignored files.
    fn library_for_status(&self) -> Option<&Repository> {
        const IGNORED: &str = "core.excludesfile";
        let repo = self.library_for_index().filter(|_| !self.is_sparse())?;
        (repo.config().ok()?.get_string(IGNORED).ok() == self.setting(IGNORED)).then_some(repo)
    }

    /// libgit2, if it can look at `path` without meeting a link in place of a rule file.
    fn library_for_path(&self, path: &str) -> Option<&Repository> {
        self.library_for_status().filter(|_| !self.has_linked_rules_above(path))
    }

    /// libgit2, if it can look at the whole working tree without meeting a link in place of a rule file.
    /// The links that came with a clone are all in the index.
    pub(super) fn library_for_tree(&self) -> Option<&Repository> {
        let repo = self.library_for_path(crate::files::BRAIN_FOLDER)?;
        let is_linked_rule = |file: git2::IndexEntry| {
            let name = file.path.rsplit(|byte| *byte == b'/').next().unwrap_or_default();
            EntryKind::of_mode(file.mode) == EntryKind::Link
                && RULE_FILES.iter().any(|rules| name.eq_ignore_ascii_case(rules.as_bytes()))
        };
        (!repo.index().ok()?.iter().any(is_linked_rule)).then_some(repo)
    }

    fn has_linked_rules_above(&self, path: &str) -> bool {
        let path = self.root.join(path);
        let mut folders = path.ancestors().take_while(|folder| folder.starts_with(&self.root));
        folders.any(|folder| folder.is_symlink() || RULE_FILES.iter().any(|name| folder.join(name).is_symlink()))
    }

    pub fn index_size(&self) -> u64 {
        self.own_dir.join("index").metadata().map_or(0, |index| index.len())
    }

    /// False only if no path in the index has `part` in it. It searches the index's bytes, which is many times quicker
    /// than reading its entries.
    pub fn index_may_hold(&self, part: &str) -> bool {
        // A split index keeps most of its entries in a shared file.
        let is_index = |name: &str| name == "index" || name.starts_with("sharedindex.");
        let holds = |path: &std::path::PathBuf| {
            let Ok(file) = std::fs::File::open(path) else { return false };
            // SAFETY: git replaces an index by renaming another over it, so the mapped file does not change.
            let Ok(bytes) = (unsafe { memmap2::Mmap::map(&file) }) else { return true };
            // Version 4 leaves out the start that a path shares with the one before, so only the end is sure to be
            // there. The root's own folder may account for one such end.
            let is_abridged = bytes.get(4..8) == Some(&4u32.to_be_bytes());
            let end = &part[part.floor_char_boundary(part.len() / 2)..];
            memchr::memmem::find(&bytes, part.as_bytes()).is_some()
                || (is_abridged && memchr::memmem::find_iter(&bytes, end.as_bytes()).nth(1).is_some())
        };
        let paths = crate::files::list(&self.own_dir);
        paths.iter().filter(|path| is_index(crate::files::file_name(path)) && path.is_file()).any(holds)
    }

    pub fn is_sparse(&self) -> bool {
        self.own_dir.join("info/sparse-checkout").exists() && self.is_on("core.sparsecheckout")
    }

    /// What the index holds at the paths that are `wanted`, in order of path.
    pub fn staged(&self, wanted: impl Fn(&str) -> bool) -> Result<Vec<Staged>> {
        let mut staged = Vec::new();
        if let Some(Ok(index)) = self.library_for_index().map(Repository::index) {
            for file in index.iter().filter(|file| wanted(&String::from_utf8_lossy(&file.path))) {
                staged.push(Staged {
                    path: lossy(&file.path),
                    entry: Entry { id: ObjectId(file.id), kind: EntryKind::of_mode(file.mode) },
                    // Git's index keeps the stage in these two bits of the flags.
                    stage: (file.flags >> 12 & 0b11) as u8,
                    is_skipped: IndexEntryExtendedFlag::from_bits_truncate(file.flags_extended).is_skip_worktree(),
                });
            }
            return Ok(staged);
        }
        for record in self.ask_list(&["ls-files", "-z", "-t", "--stage"], '\0')? {
            let (about, path) = record.split_once('\t').ok_or_else(|| malformed("index"))?;
            if wanted(path) {
                staged.push(parse_staged(about, path).ok_or_else(|| malformed("index"))?);
            }
        }
        Ok(staged)
    }

    /// What [`Self::uncommitted`] gives. This waits for ever on a pipe in place of a rule file.
    pub(super) fn look_for_uncommitted(&self) -> Result<BTreeSet<String>> {
        if self.index_size() < SMALL_INDEX
            && let Some(repo) = self.library_for_tree()
        {
            let mut options = StatusOptions::new();
            options.include_untracked(true).recurse_untracked_dirs(true).update_index(false);
            if let Ok(statuses) = repo.statuses(Some(&mut options)) {
                return Ok(statuses.iter().map(|entry| lossy(entry.path_bytes())).collect());
            }
        }
        self.status(&[])
    }

    /// Whether the file at `path` is staged, changed or untracked.
    pub fn is_uncommitted(&self, path: &str) -> Result<bool> {
        match self.library_for_path(path).map(|repo| repo.status_file(Path::new(path))) {
            Some(Ok(status)) => Ok(!status.is_empty() && !status.is_ignored()),
            _ => Ok(!self.status(&[path])?.is_empty()),
        }
    }

    pub(super) fn status(&self, paths: &[&str]) -> Result<BTreeSet<String>> {
        let command = ["--literal-pathspecs", "status", "--porcelain", "-z"];
        let options = ["--no-renames", "--untracked-files=all", "--ignore-submodules=dirty", "--"];
        let records = self.ask_list(&[&command[..], &options, paths].concat(), '\0')?;
        // Each starts with two letters and a space.
        Ok(records.iter().filter_map(|record| record.get(3..)).map(str::to_owned).collect())
    }

    /// Whether `path` is known to match a rule for ignored files.
    pub fn is_ignored(&self, path: &str) -> bool {
        match self.library_for_path(path).map(|repo| repo.is_path_ignored(path)) {
            Some(Ok(is_ignored)) => is_ignored,
            _ => matches!(self.ask_if_any(&["check-ignore", "--quiet", "--no-index", "--", path]), Ok(Some(_))),
        }
    }

    /// Whether `path` is committed, so that a sparse checkout may be why the working tree lacks it.
    pub fn is_outside_sparse_checkout(&self, path: &str) -> Result<bool> {
        if !self.is_sparse() {
            return Ok(false);
        }
        self.head_commit()?.map_or(Ok(false), |head| self.has_path(&head, path))
    }

    /// What `git add` and `git rm` need to take a file that lies outside a sparse checkout.
    pub fn flags_to_stage_anywhere(&self) -> &'static [&'static str] {
        if self.is_sparse() { &["--sparse"] } else { &[] }
    }

    /// Whether a sparse checkout makes `git add` refuse the file at `path`.
    pub fn refuses_to_add(&self, path: &str) -> bool {
        let adds = |flags: &[&str]| {
            self.ask(&[&["--literal-pathspecs", "add", "--dry-run"], flags, &["--", path]].concat()).is_ok()
        };
        self.is_sparse() && !adds(&[]) && adds(&["--sparse"])
    }
}

/// `about` is a letter for the file's state, its mode, its id and its stage.
fn parse_staged(about: &str, path: &str) -> Option<Staged> {
    let [state, mode, id, stage] = about.split(' ').collect::<Vec<_>>()[..] else { return None };
    let kind = EntryKind::of_mode(u32::from_str_radix(mode, 8).ok()?);
    Some(Staged {
        path: path.to_owned(),
        entry: Entry { id: ObjectId::parse(id).ok()?, kind },
        stage: stage.parse().ok()?,
        is_skipped: state == "S",
    })
}
