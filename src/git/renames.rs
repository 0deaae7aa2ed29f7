//! Where git says that a file or folder went.

use git2::{Diff, DiffFindOptions, DiffOptions, Repository};

use super::{Commit, Depth, Git, ObjectId, lossy};
use crate::error::Result;

/// How far back a missing file is looked for. Every save checks, so a deletion is seldom old.
const SEARCHED_COMMITS: usize = 1000;

pub struct Rename {
    pub from: String,
    pub to: String,
}

impl Rename {
    /// What the file or folder `path` is called after this rename of it, or of a file in it.
    pub fn after(&self, path: &str) -> Option<String> {
        translate(path, &self.from, &self.to)
    }

    /// What it was called before.
    pub fn before(&self, path: &str) -> Option<String> {
        translate(path, &self.to, &self.from)
    }
}

fn translate(path: &str, from: &str, to: &str) -> Option<String> {
    let inside = from.strip_prefix(path).filter(|inside| inside.is_empty() || inside.starts_with('/'))?;
    to.strip_suffix(inside).map(str::to_owned)
}

fn find_with_library(repo: &Repository, old: &Commit, new: Option<&Commit>) -> Result<Vec<Rename>, git2::Error> {
    let old = repo.find_tree(old.tree.0)?;
    let diff = match new {
        Some(new) => repo.diff_tree_to_tree(Some(&old), Some(&repo.find_tree(new.tree.0)?), None)?,
        None => repo.diff_tree_to_index(Some(&old), Some(&repo.index()?), None)?,
    };
    renames_in(diff)
}

fn find_in_working_tree(repo: &Repository, old: &Commit) -> Result<Vec<Rename>, git2::Error> {
    let mut options = DiffOptions::new();
    options.include_untracked(true).recurse_untracked_dirs(true).ignore_submodules(true);
    renames_in(repo.diff_tree_to_workdir(Some(&repo.find_tree(old.tree.0)?), Some(&mut options))?)
}

fn renames_in(mut diff: Diff) -> Result<Vec<Rename>, git2::Error> {
    diff.find_similar(Some(DiffFindOptions::new().renames(true).for_untracked(true)))?;
    let path = |file: git2::DiffFile| lossy(file.path_bytes().unwrap_or_default());
    let renamed = diff.deltas().filter(|delta| delta.status() == git2::Delta::Renamed);
    Ok(renamed.map(|delta| Rename { from: path(delta.old_file()), to: path(delta.new_file()) }).collect())
}

impl Git {
    /// The renames from `old` to `new`, or to the index.
    pub fn renames(&self, old: &Commit, new: Option<&Commit>) -> Result<Vec<Rename>> {
        // libgit2 takes a file that a partial clone lacks for one that is like no other.
        let library = self.library_for_index().filter(|_| !self.is_partial());
        if let Some(Ok(renames)) = library.map(|repo| find_with_library(repo, old, new)) {
            return Ok(renames);
        }
        let old = old.tree.to_string();
        match new {
            Some(new) => self.ask_for_renames("diff-tree", &[&old, &new.tree.to_string()]),
            None => self.ask_for_renames("diff-index", &["--cached", &old]),
        }
    }

    /// The renames since `head` that are not committed yet. With git, those are the staged ones. jj has no staging,
    /// and takes the whole working tree for the next commit.
    fn uncommitted_renames(&self, head: &Commit) -> Result<Vec<Rename>> {
        if !self.root.join(".jj").is_dir() {
            return self.renames(head, None);
        }
        let library = self.library_for_tree().filter(|_| !self.is_partial());
        match library.map(|repo| find_in_working_tree(repo, head)) {
            Some(Ok(renames)) => Ok(renames),
            // Git knows the new files that jj has seen, which marks them as about to be added.
            _ => self.ask_for_renames("diff-index", &[&head.tree.to_string()]),
        }
    }

    fn ask_for_renames(&self, command: &str, versions: &[&str]) -> Result<Vec<Rename>> {
        let options = [command, "-r", "-z", "--find-renames", "--name-status", "--diff-filter=R"];
        let fields = self.ask_list(&[&options[..], versions, &["--"]].concat(), '\0')?;
        let (records, _) = fields.as_chunks();
        Ok(records.iter().map(|[_score, from, to]| Rename { from: from.clone(), to: to.clone() }).collect())
    }

    /// The path that `path` has now, through committed and uncommitted renames. `None` if it is gone.
    pub fn follow(&self, path: &str) -> Result<Option<String>> {
        let Some(head) = self.head_commit()? else { return Ok(None) };
        let fetch = || {
            let searched: Vec<ObjectId> = self.first_parents(head.id).take(SEARCHED_COMMITS).collect::<Result<_>>()?;
            self.fetch_paths(&searched, &[path.to_owned()], Depth::Name)
        };
        let Some(line) = self.answer_or_fetch(|| self.line_since_last_seen(&head, path), fetch)? else {
            return Ok(None);
        };
        let renamed = |path: &str, renames: Vec<Rename>| renames.iter().find_map(|rename| rename.after(path));
        let mut path = path.to_owned();
        for [old, new] in line.array_windows() {
            let fetch = || {
                let ids: Vec<ObjectId> = line.iter().map(|commit| commit.id).collect();
                self.fetch_paths(&ids, std::slice::from_ref(&path), Depth::Name)
            };
            if !self.answer_or_fetch(|| self.has_path(new, &path), fetch)? {
                let Some(next) = renamed(&path, self.renames(old, Some(new))?) else { return Ok(None) };
                path = next;
            }
        }
        if self.root.join(&path).exists() || self.is_outside_sparse_checkout(&path)? {
            return Ok(Some(path));
        }
        Ok(renamed(&path, self.uncommitted_renames(&head)?).filter(|moved| self.root.join(moved).exists()))
    }

    /// The commits from the last one that has `path` up to `head`, oldest first.
    fn line_since_last_seen(&self, head: &Commit, path: &str) -> Result<Option<Vec<Commit>>> {
        let mut line = Vec::new();
        for id in self.first_parents(head.id).take(SEARCHED_COMMITS) {
            let commit = self.commit(id?)?;
            let has_it = self.has_path(&commit, path)?;
            line.push(commit);
            if has_it {
                line.reverse();
                return Ok(Some(line));
            }
        }
        Ok(None)
    }
}
